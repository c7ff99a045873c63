//! Wrong commands. The specification does not say which error each gets, so the code is only observed.

use bytemuck::cast_slice;
use smalti_drivers::gpu::wire::{
    AttachBacking, CreateResource, DetachBacking, Flush, Format, Header, MAX_SCANOUTS, OK_NODATA, Refusal, SetScanout,
    Transfer, UnrefResource,
};
use smalti_drivers::gpu::{Gpu, Rect, Request};
use smalti_drivers::{Error, Kernel};

use super::commands::creation;
use super::rig::{FRAME_BYTES, Rig, WHOLE};
use crate::outcome::Outcome;

/// One pixel too far to the right, one too far down, and one whose right edge wraps round to lie inside.
const OUTSIDE: [(Rect, &str); 3] = [
    (Rect { x: 1, ..WHOLE }, "past the right edge"),
    (Rect { y: 1, ..WHOLE }, "past the bottom"),
    (Rect { x: u32::MAX - 15, width: 64, ..WHOLE }, "that wraps past 2^32"),
];

pub fn check<K: Kernel>(rig: &mut Rig<'_, K>) {
    rig.case("gpu/error-unknown-command", "5.7.6.7", unknown_command);
    rig.case("gpu/error-resource-id-destroy", "5.7.6.7", |rig| {
        let resource = rig.gpu().next_resource();
        must_refuse(rig, "destroying an unknown resource", &UnrefResource { resource, padding: 0 })
    });
    rig.case("gpu/error-resource-id-backing", "5.7.6.7", unknown_resource_backing);
    rig.case("gpu/error-resource-id-transfer", "5.7.6.7", |rig| {
        let transfer = Transfer { rect: WHOLE, resource: rig.gpu().next_resource(), ..Transfer::default() };
        must_refuse(rig, "a transfer to an unknown resource", &transfer)
    });
    rig.case("gpu/error-resource-id-flush", "5.7.6.7", |rig| {
        let resource = rig.gpu().next_resource();
        must_refuse(rig, "flushing an unknown resource", &Flush { rect: WHOLE, resource, padding: 0 })
    });
    rig.case("gpu/error-resource-id-scanout", "5.7.6.7", |rig| {
        let resource = rig.gpu().next_resource();
        must_refuse(rig, "showing an unknown resource", &SetScanout { rect: WHOLE, scanout: 0, resource })
    });
    rig.case("gpu/error-scanout-id", "5.7.6.7", |rig| {
        let resource = rig.picture()?.resource;
        must_refuse(rig, "output 16", &SetScanout { rect: WHOLE, scanout: MAX_SCANOUTS as u32, resource })
    });
    rig.case("gpu/error-scanout-rectangle", "5.7.6.8", scanout_rectangle);
    rig.case("gpu/error-transfer-rectangle", "5.7.6.8", transfer_rectangle);
    rig.case("gpu/error-create", "5.7.6.8", bad_creations);
}

/// The device's refusal, if it refuses.
pub fn answer<'r, K: Kernel>(rig: &mut Rig<'_, K>, request: impl Into<Request<'r>>) -> Outcome<Option<Refusal>> {
    refusal(rig.gpu().call(request).map(drop))
}

fn refusal(result: Result<(), Error>) -> Outcome<Option<Refusal>> {
    match result {
        Err(Error::Refused { reason, .. }) => Ok(Some(reason)),
        other => Ok(other.map(|()| None)?),
    }
}

fn observe<K: Kernel>(rig: &Rig<'_, K>, what: impl core::fmt::Display, refusal: Option<Refusal>) {
    match refusal {
        Some(refusal) => rig.suite.observe(format_args!("{what}: {refusal}")),
        None => rig.suite.observe(format_args!("{what}: accepted")),
    }
}

fn require_refusal<K: Kernel>(rig: &Rig<'_, K>, what: impl core::fmt::Display, refusal: Option<Refusal>) -> Outcome {
    require!(refusal.is_some(), "{what} is accepted");
    observe(rig, what, refusal);
    Ok(())
}

fn must_refuse<'r, K: Kernel>(rig: &mut Rig<'_, K>, what: &str, request: impl Into<Request<'r>>) -> Outcome {
    let refusal = answer(rig, request)?;
    require_refusal(rig, what, refusal)
}

fn unknown_command<K: Kernel>(rig: &mut Rig<'_, K>) -> Outcome {
    let header = Header { kind: 0x01ff, ..Header::default() };
    must_refuse(rig, "command 0x01ff", Request { header, body: &[], reply_kind: OK_NODATA, reply_bytes: 0 })
}

fn unknown_resource_backing<K: Kernel>(rig: &mut Rig<'_, K>) -> Outcome {
    let (resource, backing) = (rig.gpu().next_resource(), rig.reserve(FRAME_BYTES)?);
    let entries = [Gpu::<K>::memory_entry(rig.backing(backing))?];
    let attached = rig.gpu().call_with(&AttachBacking { resource, entries: 1 }, cast_slice(&entries)).map(drop);
    require_refusal(rig, "attaching to an unknown resource", refusal(attached)?)?;
    must_refuse(rig, "detaching from an unknown resource", &DetachBacking { resource, padding: 0 })
}

fn scanout_rectangle<K: Kernel>(rig: &mut Rig<'_, K>) -> Outcome {
    let resource = rig.picture()?.resource;
    rig.show(0, resource, WHOLE)?;
    // A device that took the rectangle that wraps might read far outside the resource when it next draws.
    OUTSIDE[..2].iter().try_for_each(|&(rect, place)| {
        let refusal = answer(rig, &SetScanout { rect, scanout: 0, resource })?;
        require_refusal(rig, format_args!("a scanout {place}"), refusal)
    })
}

/// The specification does not call these errors, so a device passes by answering at all.
fn transfer_rectangle<K: Kernel>(rig: &mut Rig<'_, K>) -> Outcome {
    let resource = rig.picture()?.resource;
    for (rect, place) in OUTSIDE {
        let refusal = answer(rig, &Transfer { rect, resource, ..Transfer::default() })?;
        observe(rig, format_args!("a transfer {place}"), refusal);
    }
    let refusal = answer(rig, &Flush { rect: OUTSIDE[0].0, resource, padding: 0 })?;
    observe(rig, "a flush past the right edge", refusal);
    rig.detach(resource)?;
    let refusal = answer(rig, &Transfer { rect: WHOLE, resource, ..Transfer::default() })?;
    observe(rig, "a transfer with no backing", refusal);
    Ok(())
}

/// Nor these.
fn bad_creations<K: Kernel>(rig: &mut Rig<'_, K>) -> Outcome {
    let (taken, free) = (rig.create(Format::Bgrx, WHOLE)?, rig.gpu().next_resource());
    let creations = [
        ("an id that is taken", creation(taken, WHOLE)),
        ("id 0", creation(0, WHOLE)),
        ("an unknown format", CreateResource { format: 0xffff, ..creation(rig.adopt(free), WHOLE) }),
    ];
    for (what, creation) in creations {
        let refusal = answer(rig, &creation)?;
        observe(rig, what, refusal);
    }
    Ok(())
}
