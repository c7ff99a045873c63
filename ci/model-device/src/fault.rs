//! The ways in which a model device can misbehave.

/// One departure from how QEMU's devices behave.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// Answers each notification two seconds late. Allowed.
    Late,
    /// Returns each batch of buffers in reverse order. Allowed.
    AnswersOutOfOrder,
    /// Misses every other notification.
    LosesNotifications,
    /// Never answers.
    Silent,
    /// Stops, and sets the status bit that asks for a reset.
    NeedsReset,
    /// Stays silent, ignores resets and keeps its rings.
    NeverResets,
    /// Clears FEATURES_OK.
    RefusesFeatures,
    /// Returns an id beyond the ring.
    ImpossibleId,
    /// Returns an id that starts no chain.
    UnheldId,
    /// Returns every buffer twice.
    ReturnsTwice,
    /// Reports four billion bytes written.
    HugeLength,
    /// Reports one byte written.
    TinyLength,
    /// Moves the used index a thousand entries too far.
    IndexJumps,
    /// Writes nothing, yet reports the full length.
    WritesNothing,
    /// Fills replies with noise.
    WritesNoise,
    /// Overwrites the descriptors that it has read.
    ScribblesOnDescriptors,
    /// Compares ring indices without wrapping, and so stops at 65,535.
    StallsAtWrap,
    /// Takes a ring with every descriptor in use for an empty one.
    StallsWhenFull,
    /// Reads only the first descriptor of a request.
    FirstDescriptorOnly,

    /// Adds a rectangle's place to the transfer offset, as crosvm does. Allowed.
    CrosvmOffsets,
    /// Will not destroy a resource that is being shown, as vhost-device-gpu will not.
    KeepsShownResources,
    /// Answers every command with an error.
    RefusesEverything,
    /// Transfers from the start of the backing, whatever the offset.
    OffsetIgnored,
    /// Transfers the whole resource, whatever the rectangle.
    TransferRectangleIgnored,
    /// Flushes the top left corner instead of the rectangle.
    FlushOriginIgnored,
    /// Swaps red and blue in the RGBA format.
    RedAndBlueSwapped,
    /// Takes every format for BGRX.
    FormatIgnored,
    /// Uses only the first entry of a backing.
    FirstBackingEntryOnly,
    /// Keeps the old backing after a detach.
    DetachIgnored,
    /// Goes on showing the first resource that an output was given.
    FlipIgnored,
    /// Shows the top left corner of a resource instead of the scanout rectangle.
    ScanoutOriginIgnored,
    /// Sends everything to the first output.
    OutputNumberIgnored,
    /// Leaves an output on when it is switched off.
    SwitchOffIgnored,
    /// Never looks at the cursor queue.
    CursorQueueDead,
    /// Answers fences with id zero.
    FenceIdLost,
    /// Keeps only the low half of a fence id.
    FenceIdTruncated,
    /// Leaves the fence out of error replies.
    FenceLostOnError,
    /// Carries out each batch of commands from last to first.
    RunsOutOfOrder,
    /// Answers OK to commands on resources that do not exist.
    UnknownResourceAccepted,
    /// Answers OK to outputs that do not exist.
    UnknownOutputAccepted,
    /// Answers OK to a scanout rectangle outside its resource.
    ScanoutRectangleUnchecked,
    /// Gives display info for one output instead of sixteen.
    DisplayInfoShort,
    /// Gives an EDID with a wrong checksum.
    EdidChecksumWrong,
    /// Keeps its resources over a reset.
    ResetKeepsResources,
}
