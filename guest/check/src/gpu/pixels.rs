//! What reaches the screen. Each case puts up pictures and asks whether they are there.

use smalti_drivers::Kernel;
use smalti_drivers::gpu::wire::Format;
use smalti_drivers::gpu::{Gpu, Rect};

use super::rig::{FORMATS, FRAME_BYTES, Picture, Rig, WHOLE, paint};
use crate::outcome::{Outcome, Stop};
use crate::{Answer, Pattern, Prompt, Source, Suite};

const PART: Rect = Rect { x: 37, y: 21, width: 68, height: 50 };
/// Someone may have to take a screenshot by hand.
const ANSWER_PATIENCE: u64 = 24;

pub fn check<K: Kernel>(rig: &mut Rig<'_, K>) {
    rig.case("pixels/update", "5.7.6.2", update);
    rig.case("pixels/first-flush", "5.7.6.3", first_flush);
    for (format, name) in FORMATS {
        rig.case(name, "5.7.6.8", |rig| show_new(rig, format, WHOLE).map(drop));
    }
    rig.case("pixels/transfer-offset", "5.7.6.8", transfer_offset);
    rig.case("pixels/transfer-rectangle", "5.7.6.8", transfer_rectangle);
    rig.case("pixels/flush-rectangle", "5.7.6.8", flush_rectangle);
    rig.case("pixels/scattered-backing", "5.7.6.1", scattered_backing);
    rig.case("pixels/detach-and-attach", "5.7.6.8", detach_and_attach);
    rig.case("pixels/flip", "5.7.6.3", flip);
    rig.case("pixels/scanout-rectangle", "5.7.6.8", scanout_rectangle);
    rig.case("pixels/change-of-size", "5.7.6.8", change_of_size);
    rig.case("pixels/two-outputs-apart", "5.7.6.4", two_outputs_apart);
    rig.case("pixels/two-outputs-one-resource", "5.7.6.4", two_outputs_one_resource);
    rig.case("pixels/switch-off", "5.7.6.8", switch_off);
    rig.case("pixels/off-and-on-at-once", "5.7.6.8", off_and_on_at_once);
    rig.case("pixels/after-reset", "2.4", after_reset);
}

/// Asks whether a picture is on the screen.
pub fn ask(suite: &Suite<'_>, prompt: Prompt<'_>) -> Outcome<bool> {
    let machine = suite.machine;
    suite.say(format_args!("{prompt}"));
    let deadline_ns = machine.now_ns().saturating_add(suite.patience_ns().saturating_mul(ANSWER_PATIENCE));
    loop {
        require!(machine.now_ns() < deadline_ns, "no answer came on the serial port");
        match machine.read_serial().map(Answer::from_byte) {
            Some(Some(Answer::Skip)) => return Err(Stop::Skipped("the output cannot be seen")),
            Some(Some(answer)) => return Ok(answer == Answer::Yes),
            // Such as the end of a line.
            Some(None) => {}
            None => machine.sleep_until(deadline_ns),
        }
    }
}

fn shows<K: Kernel>(rig: &Rig<'_, K>, scanout: u32, pattern: Pattern) -> Outcome<bool> {
    ask(rig.suite, Prompt { scanout, checksum: pattern.checksum(), source: Source::Pattern(pattern) })
}

fn expect<K: Kernel>(rig: &Rig<'_, K>, scanout: u32, pattern: Pattern, what: &str) -> Outcome {
    require!(shows(rig, scanout, pattern)?, "output {scanout} does not show {what}");
    Ok(())
}

fn show_new<K: Kernel>(rig: &mut Rig<'_, K>, format: Format, size: Rect) -> Outcome<Picture> {
    let pattern = Pattern { window: size, ..rig.new_pattern() };
    let picture = rig.upload(format, pattern)?;
    rig.show(0, picture.resource, size)?;
    expect(rig, 0, pattern, "the picture that was transferred").map(|()| picture)
}

/// A new picture that is on the first output, unless the device is at fault.
fn shown<K: Kernel>(rig: &mut Rig<'_, K>) -> Outcome<Picture> {
    let picture = rig.picture()?;
    rig.show(0, picture.resource, WHOLE).map(|()| picture)
}

fn transfer_and_flush<K: Kernel>(rig: &mut Rig<'_, K>, resource: u32, offset: usize) -> Outcome {
    rig.transfer(resource, WHOLE, offset)?;
    rig.flush(resource, WHOLE)
}

/// Puts a new pattern in a picture's backing, transfers it and flushes.
fn repaint<K: Kernel>(rig: &mut Rig<'_, K>, picture: Picture) -> Outcome<Pattern> {
    let pattern = rig.new_pattern();
    paint(rig.backing(picture.backing), Format::Bgrx, pattern);
    transfer_and_flush(rig, picture.resource, 0).map(|()| pattern)
}

fn update<K: Kernel>(rig: &mut Rig<'_, K>) -> Outcome {
    let picture = show_new(rig, Format::Bgrx, WHOLE)?;
    let pattern = repaint(rig, picture)?;
    expect(rig, 0, pattern, "the second picture")
}

fn first_flush<K: Kernel>(rig: &mut Rig<'_, K>) -> Outcome {
    let picture = rig.picture()?;
    rig.show_with_one_flush(0, picture.resource, WHOLE)?;
    expect(rig, 0, picture.pattern, "a new scanout after one flush")
}

/// With a rectangle at (0, 0), every known device takes the offset as the place in the backing to start from.
fn transfer_offset<K: Kernel>(rig: &mut Rig<'_, K>) -> Outcome {
    let (resource, backing) = (rig.create(Format::Bgrx, WHOLE)?, rig.reserve(2 * FRAME_BYTES)?);
    let patterns = [rig.new_pattern(), rig.new_pattern()];
    for (frame, pattern) in rig.backing(backing).chunks_mut(FRAME_BYTES).zip(patterns) {
        paint(frame, Format::Bgrx, pattern);
    }
    rig.attach(resource, backing)?;
    rig.transfer(resource, WHOLE, FRAME_BYTES)?;
    rig.show(0, resource, WHOLE)?;
    expect(rig, 0, patterns[1], "the pixels that start at the transfer's offset")
}

/// Elsewhere devices disagree, and the specification's words fit neither, so either reading passes.
fn transfer_rectangle<K: Kernel>(rig: &mut Rig<'_, K>) -> Outcome {
    let corner = 4 * (PART.y * WHOLE.width + PART.x) as usize;
    let readings = [(corner, "is that of its first pixel, as in QEMU"), (0, "is that of the picture, as in crosvm")];
    for (offset, reading) in readings {
        let Picture { resource, backing, pattern } = shown(rig)?;
        paint(rig.backing(backing), Format::Bgrx, Pattern { patch: WHOLE, ..pattern });
        rig.transfer(resource, PART, offset)?;
        rig.flush(resource, WHOLE)?;
        if shows(rig, 0, Pattern { patch: PART, ..pattern })? {
            rig.suite.observe(format_args!("a rectangle's offset {reading}"));
            return Ok(());
        }
        rig.switch_off(0)?;
    }
    Err(Stop::failed("the transfer does not change just its rectangle, by either reading of the offset"))
}

fn flush_rectangle<K: Kernel>(rig: &mut Rig<'_, K>) -> Outcome {
    let Picture { resource, backing, pattern } = shown(rig)?;
    let patched = Pattern { patch: PART, ..pattern };
    paint(rig.backing(backing), Format::Bgrx, patched);
    rig.transfer(resource, WHOLE, 0)?;
    rig.flush(resource, PART)?;
    expect(rig, 0, patched, "the change within the flushed rectangle")
}

/// Pieces that end in mid-row, with gaps between them, in falling order of address.
fn scattered_backing<K: Kernel>(rig: &mut Rig<'_, K>) -> Outcome {
    const PIECE_BYTES: usize = 4100;
    let (resource, pattern) = (rig.create(Format::Bgrx, WHOLE)?, rig.new_pattern());
    let mut whole = rig.suite.memory.reserve(FRAME_BYTES)?;
    paint(&mut whole, Format::Bgrx, pattern);
    let backing = rig.reserve(2 * FRAME_BYTES + PIECE_BYTES)?;
    let mut entries = heapless::Vec::<_, { FRAME_BYTES.div_ceil(PIECE_BYTES) }>::new();
    for (piece, place) in whole.chunks(PIECE_BYTES).zip(rig.backing(backing).rchunks_mut(2 * PIECE_BYTES)) {
        place[..piece.len()].copy_from_slice(piece);
        entries.extend([Gpu::<K>::memory_entry(&place[..piece.len()])?]);
    }
    rig.gpu().attach_backing(resource, &entries)?;
    rig.transfer(resource, WHOLE, 0)?;
    rig.show(0, resource, WHOLE)?;
    expect(rig, 0, pattern, "the entries of the backing end to end")
}

fn detach_and_attach<K: Kernel>(rig: &mut Rig<'_, K>) -> Outcome {
    let first = shown(rig)?;
    let second = Picture { backing: rig.reserve(FRAME_BYTES)?, ..first };
    rig.detach(first.resource)?;
    rig.attach(second.resource, second.backing)?;
    let pattern = repaint(rig, second)?;
    expect(rig, 0, pattern, "the pixels of the new backing")
}

fn flip<K: Kernel>(rig: &mut Rig<'_, K>) -> Outcome {
    let (first, second) = (shown(rig)?, shown(rig)?);
    let hidden = repaint(rig, first)?;
    expect(rig, 0, second.pattern, "the resource that it was flipped to")?;
    rig.show(0, first.resource, WHOLE)?;
    expect(rig, 0, hidden, "the resource that was updated while hidden")
}

fn scanout_rectangle<K: Kernel>(rig: &mut Rig<'_, K>) -> Outcome {
    let picture = rig.picture()?;
    rig.show(0, picture.resource, PART)?;
    expect(rig, 0, Pattern { window: PART, ..picture.pattern }, "just the scanout's rectangle")
}

fn change_of_size<K: Kernel>(rig: &mut Rig<'_, K>) -> Outcome {
    [Rect::sized(324, 203), Rect::sized(96, 120)].into_iter().try_for_each(|size| {
        let resource = show_new(rig, Format::Bgrx, size)?.resource;
        rig.switch_off(0)?;
        Ok(rig.gpu().destroy_resource(resource)?)
    })
}

fn two_outputs_apart<K: Kernel>(rig: &mut Rig<'_, K>) -> Outcome {
    rig.require_two_outputs()?;
    let pictures = [shown(rig)?, rig.picture()?];
    rig.show(1, pictures[1].resource, WHOLE)?;
    (0..).zip(pictures).try_for_each(|(scanout, picture)| expect(rig, scanout, picture.pattern, "its own resource"))
}

/// Overlapping parts of one resource, both brought up to date by one flush.
fn two_outputs_one_resource<K: Kernel>(rig: &mut Rig<'_, K>) -> Outcome {
    rig.require_two_outputs()?;
    let (picture, parts) = (rig.picture()?, [Rect::sized(100, 100), Rect { x: 56, width: 92, ..WHOLE }]);
    (0..).zip(parts).try_for_each(|(scanout, part)| rig.show(scanout, picture.resource, part))?;
    let pattern = repaint(rig, picture)?;
    (0..).zip(parts).try_for_each(|(scanout, window)| expect(rig, scanout, Pattern { window, ..pattern }, "its part"))
}

/// What an output that is off looks like is open, but it must not follow its resource any more.
fn switch_off<K: Kernel>(rig: &mut Rig<'_, K>) -> Outcome {
    let picture = shown(rig)?;
    rig.switch_off(0)?;
    let pattern = repaint(rig, picture)?;
    require!(!shows(rig, 0, pattern)?, "an output that was switched off still follows its resource");
    rig.show(0, picture.resource, WHOLE)?;
    expect(rig, 0, pattern, "its resource after being switched on again")
}

fn off_and_on_at_once<K: Kernel>(rig: &mut Rig<'_, K>) -> Outcome {
    let picture = shown(rig).and_then(|_| rig.picture())?;
    rig.switch_off_at_once(0)?;
    rig.show(0, picture.resource, WHOLE)?;
    // The picture must also stay.
    rig.settle();
    expect(rig, 0, picture.pattern, "a resource that was set just after switching off")
}

fn after_reset<K: Kernel>(rig: &mut Rig<'_, K>) -> Outcome {
    shown(rig)?;
    rig.gpu().reset()?;
    show_new(rig, Format::Bgrx, WHOLE).map(drop)
}
