//! Rings and fence ids at their limits, and resets.

use smalti_drivers::Kernel;
use smalti_drivers::gpu::wire::{Flush, Format};
use smalti_drivers::gpu::{Gpu, Rect, Ticket};

use super::commands::{creation, fence_echo};
use super::errors::answer;
use super::rig::{Rig, WHOLE};
use crate::outcome::Outcome;

type Tickets = heapless::Vec<Ticket, 64>;

pub fn check<K: Kernel>(rig: &mut Rig<'_, K>) {
    rig.case("gpu/full-ring", "2.7.6", |rig| batches(rig, 4, Gpu::<K>::SLOTS));
    // One short of a full ring: an odd number, so that the wrap falls inside a batch.
    let batch = Gpu::<K>::SLOTS - 1;
    rig.case("gpu/index-wrap", "2.7.6", |rig| batches(rig, (1 << 16) / batch + 2, batch));
    rig.case("gpu/reset-and-start", "2.4", reset_and_start);
    rig.case("gpu/reset-forgets-resources", "2.4", reset_forgets_resources);
    rig.case("gpu/reset-while-busy", "2.4", reset_while_busy);
    // QEMU's GL device never answers this one, and loses later fences even after a reset.
    rig.case("gpu/fence-64-bits", "5.7.6.7", |rig| fence_echo(rig, 0x5a << 40, true));
}

/// Submits commands that cost the host next to nothing.
fn submit<K: Kernel>(rig: &mut Rig<'_, K>, resource: u32, count: usize) -> Outcome<Tickets> {
    let flush = Flush { rect: Rect::sized(1, 1), resource, padding: 0 };
    Ok((0..count).map(|_| rig.gpu().submit(&flush)).collect::<Result<_, _>>()?)
}

fn batches<K: Kernel>(rig: &mut Rig<'_, K>, batches: usize, size: usize) -> Outcome {
    let resource = rig.create(Format::Bgrx, WHOLE)?;
    for _ in 0..batches {
        // All are waited for even after an error, to free their slots.
        let tickets = submit(rig, resource, size)?;
        tickets.into_iter().map(|ticket| rig.gpu().finish(ticket).map(drop)).fold(Ok(()), Result::and)?;
    }
    Ok(())
}

fn reset_and_start<K: Kernel>(rig: &mut Rig<'_, K>) -> Outcome {
    (0..2).try_for_each(|_| {
        rig.gpu().reset()?;
        let resource = rig.picture()?.resource;
        rig.show(0, resource, WHOLE)
    })
}

/// A driver that starts afresh uses the same ids again.
fn reset_forgets_resources<K: Kernel>(rig: &mut Rig<'_, K>) -> Outcome {
    let resource = rig.picture()?.resource;
    rig.gpu().reset()?;
    let refusal = answer(rig, &creation(resource, WHOLE))?;
    require!(refusal.is_none(), "the id of a resource from before the reset cannot be used again");
    Ok(())
}

fn reset_while_busy<K: Kernel>(rig: &mut Rig<'_, K>) -> Outcome {
    let resource = rig.create(Format::Bgrx, WHOLE)?;
    submit(rig, resource, 8)?;
    rig.gpu().kick();
    rig.gpu().reset()?;
    batches(rig, 2, 8)
}
