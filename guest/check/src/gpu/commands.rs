//! Commands that must succeed, judged by their replies alone.

use bytemuck::bytes_of;
use smalti_drivers::Kernel;
use smalti_drivers::gpu::wire::{
    CURSOR_SIDE, Command, CreateResource, Cursor, FEATURE_EDID, FEATURE_VIRGL, FLAG_FENCE, Flush, Format, Header,
    MAX_SCANOUTS, MOVE_CURSOR, OK_NODATA, UPDATE_CURSOR, UnrefResource,
};
use smalti_drivers::gpu::{Gpu, Rect, Request, Ticket};

use super::rig::{FORMATS, FRAME_BYTES, Rig, WHOLE};
use crate::Pattern;
use crate::outcome::{Outcome, Stop};

pub fn check<K: Kernel>(rig: &mut Rig<'_, K>) {
    rig.case("gpu/configuration", "5.7.4", configuration);
    rig.case("gpu/display-info", "5.7.6.8", display_info);
    rig.case("gpu/edid", "5.7.6.8", edid);
    rig.case("gpu/create-and-destroy", "5.7.6.8", |rig| create_and_destroy(rig, WHOLE, 3));
    rig.case("gpu/formats", "5.7.6.8", formats);
    rig.case("gpu/fence-echo", "5.7.6.7", |rig| fence_echo(rig, 0, true));
    rig.case("gpu/fence-on-error", "5.7.6.7", |rig| fence_echo(rig, 0, false));
    rig.case("gpu/fence-order", "5.7.6.5", fence_order);
    rig.case("gpu/split-request", "2.7.4", split_request);
    rig.case("gpu/transfer-and-flush", "5.7.6.2", transfer_and_flush);
    rig.case("gpu/many-backing-entries", "5.7.6.1", many_backing_entries);
    rig.case("gpu/detach-and-attach", "5.7.6.8", detach_and_attach);
    rig.case("gpu/flip", "5.7.6.3", flip);
    rig.case("gpu/two-outputs", "5.7.6.4", two_outputs);
    rig.case("gpu/switch-off", "5.7.6.8", switch_off);
    rig.case("gpu/cursor-image", "5.7.6.6", |rig| cursor(rig, 0));
    rig.case("gpu/cursor-moves", "5.7.6.10", |rig| cursor(rig, 100));
    rig.case("gpu/command-order", "5.7.6.1", command_order);
    rig.case("long/resource-churn", "5.7.6.8", |rig| create_and_destroy(rig, Rect::sized(1024, 1024), 2000));
}

fn configuration<K: Kernel>(rig: &mut Rig<'_, K>) -> Outcome {
    let outputs = rig.gpu().scanout_count()?;
    require!((1..=MAX_SCANOUTS as u32).contains(&outputs), "num_scanouts is {outputs}");
    let [edid, virgl] = [FEATURE_EDID, FEATURE_VIRGL].map(|bit| if rig.gpu().has_feature(bit) { "yes" } else { "no" });
    rig.suite.observe(format_args!("outputs: {outputs}, EDID: {edid}, VirGL: {virgl}"));
    Ok(())
}

fn display_info<K: Kernel>(rig: &mut Rig<'_, K>) -> Outcome {
    let count = rig.gpu().scanout_count()?;
    for (number, output) in (0..).zip(rig.gpu().display_info()?).filter(|(_, output)| output.enabled != 0) {
        require!(number < count, "output {number} is enabled, but num_scanouts is {count}");
        require!(!output.rect.is_empty(), "output {number} is enabled, but has no size");
        rig.suite.observe(format_args!("output {number} prefers {}x{}", output.rect.width, output.rect.height));
    }
    Ok(())
}

fn edid<K: Kernel>(rig: &mut Rig<'_, K>) -> Outcome {
    const BLOCK_BYTES: usize = 128;
    if !rig.gpu().has_feature(FEATURE_EDID) {
        return Err(Stop::Skipped("EDID is not offered"));
    }
    let edid = rig.gpu().edid(0)?;
    require!(edid.starts_with(&[0, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0]), "the EDID lacks its header");
    let blocks = 1 + usize::from(edid.get(BLOCK_BYTES - 2).copied().unwrap_or(0));
    require!(edid.len() >= blocks * BLOCK_BYTES, "{} bytes cannot hold an EDID of {blocks} blocks", edid.len());
    for (number, block) in edid.chunks(BLOCK_BYTES).take(blocks).enumerate() {
        let sum = block.iter().fold(0_u8, |sum, &byte| sum.wrapping_add(byte));
        require!(sum == 0, "block {number} of the EDID has a wrong checksum");
    }
    Ok(())
}

/// An id can be used again, and the host's memory comes back.
fn create_and_destroy<K: Kernel>(rig: &mut Rig<'_, K>, size: Rect, rounds: u32) -> Outcome {
    let resource = rig.gpu().next_resource();
    for _ in 0..rounds {
        rig.gpu().call(&creation(resource, size))?;
        rig.gpu().call(&UnrefResource { resource, padding: 0 })?;
    }
    Ok(())
}

fn formats<K: Kernel>(rig: &mut Rig<'_, K>) -> Outcome {
    for (format, _) in FORMATS {
        let created = rig.create(format, WHOLE);
        require!(!matches!(created, Err(Stop::Failed(_))), "{format:?} (format {}) is refused", format as u32);
        created?;
    }
    Ok(())
}

/// The header in one descriptor and the rest in another.
fn split_request<K: Kernel>(rig: &mut Rig<'_, K>) -> Outcome {
    let resource = rig.gpu().next_resource();
    let command = creation(rig.adopt(resource), WHOLE);
    rig.gpu().call_with(Request { body: &[], ..Request::from(&command) }, bytes_of(&command))?;
    rig.flush(resource, WHOLE)
}

fn transfer_and_flush<K: Kernel>(rig: &mut Rig<'_, K>) -> Outcome {
    let resource = rig.picture()?.resource;
    rig.show(0, resource, WHOLE)?;
    let last_pixel = Rect { x: WHOLE.width - 1, y: WHOLE.height - 1, width: 1, height: 1 };
    rig.transfer(resource, last_pixel, 0)?;
    rig.flush(resource, last_pixel)
}

/// About as many as the pages of a 1280x800 screen.
fn many_backing_entries<K: Kernel>(rig: &mut Rig<'_, K>) -> Outcome {
    const ENTRIES: usize = 1000;
    let (resource, backing) = (rig.create(Format::Bgrx, WHOLE)?, rig.reserve(FRAME_BYTES)?);
    let mut entries = rig.suite.memory.list(ENTRIES)?;
    for piece in rig.backing(backing).chunks(FRAME_BYTES.div_ceil(ENTRIES)) {
        entries.push(Gpu::<K>::memory_entry(piece)?);
    }
    rig.gpu().attach_backing(resource, &entries)?;
    rig.transfer(resource, WHOLE, 0)
}

fn detach_and_attach<K: Kernel>(rig: &mut Rig<'_, K>) -> Outcome {
    let picture = rig.picture()?;
    for _ in 0..3 {
        rig.detach(picture.resource)?;
        rig.attach(picture.resource, picture.backing)?;
        rig.transfer(picture.resource, WHOLE, 0)?;
    }
    Ok(())
}

fn flip<K: Kernel>(rig: &mut Rig<'_, K>) -> Outcome {
    let pictures = [rig.picture()?, rig.picture()?];
    (0..6).try_for_each(|frame| rig.show(0, pictures[frame % 2].resource, WHOLE))
}

fn two_outputs<K: Kernel>(rig: &mut Rig<'_, K>) -> Outcome {
    rig.require_two_outputs()?;
    let resource = rig.picture()?.resource;
    (0..2).try_for_each(|scanout| rig.show(scanout, resource, WHOLE))
}

fn switch_off<K: Kernel>(rig: &mut Rig<'_, K>) -> Outcome {
    let resource = rig.picture()?.resource;
    rig.show(0, resource, WHOLE)?;
    rig.switch_off(0)?;
    rig.show(0, resource, WHOLE)
}

/// Screenshots leave the cursor out, so all that can be seen is that its commands are taken.
fn cursor<K: Kernel>(rig: &mut Rig<'_, K>, moves: u32) -> Outcome {
    let screen = rig.picture()?.resource;
    rig.show(0, screen, WHOLE)?;
    let resource = rig.upload(Format::Bgra, Pattern::new(0, CURSOR_SIDE, CURSOR_SIDE))?.resource;
    let cursor = Cursor { x: 20, y: 30, resource, hot: [3, 5], ..Cursor::default() };
    rig.gpu().send_cursor(UPDATE_CURSOR, &cursor)?;
    (0..moves).try_for_each(|x| rig.gpu().send_cursor(MOVE_CURSOR, &Cursor { x, ..cursor }))?;
    rig.gpu().send_cursor(UPDATE_CURSOR, &Cursor { resource: 0, ..cursor })?;
    Ok(rig.gpu().finish_cursor()?)
}

pub fn creation(resource: u32, size: Rect) -> CreateResource {
    CreateResource { resource, format: Format::Bgrx as u32, width: size.width, height: size.height }
}

/// Sends a fenced flush, of a resource that exists or not, and looks at the fence in its reply.
pub fn fence_echo<K: Kernel>(rig: &mut Rig<'_, K>, high_bits: u64, exists: bool) -> Outcome {
    let resource = if exists { rig.create(Format::Bgrx, WHOLE)? } else { rig.gpu().next_resource() };
    let fence = rig.gpu().next_fence() | high_bits;
    let ticket = rig.gpu().submit(Request::from(&Flush { rect: WHOLE, resource, padding: 0 }).fenced(fence))?;
    require_echo(rig.gpu().wait(ticket)?.header, fence)
}

fn require_echo(reply: Header, fence: u64) -> Outcome {
    require!(reply.flags & FLAG_FENCE != 0, "the reply to a fenced command lacks the fence flag");
    require!(reply.fence == fence, "fence {fence:#x} came back as {:#x}", reply.fence);
    Ok(())
}

/// Each of several fences in flight comes back on its own command. The specification leaves their order open.
fn fence_order<K: Kernel>(rig: &mut Rig<'_, K>) -> Outcome {
    let flush = Flush { rect: WHOLE, resource: rig.create(Format::Bgrx, WHOLE)?, padding: 0 };
    let mut sent = heapless::Vec::<(Ticket, u64), 8>::new();
    while !sent.is_full() {
        let fence = rig.gpu().next_fence();
        sent.extend([(rig.gpu().submit(Request::from(&flush).fenced(fence))?, fence)]);
    }
    let mut replies = heapless::Vec::<_, 8>::new();
    for (ticket, fence) in sent {
        let reply = rig.gpu().wait(ticket)?;
        replies.extend([(reply.order, reply.header, fence)]);
    }
    let order = if replies.is_sorted_by_key(|reply| reply.0) { "in" } else { "out of" };
    rig.suite.observe(format_args!("fences come back {order} order"));
    replies.into_iter().try_for_each(|(_, header, fence)| require_echo(header, fence))
}

/// Commands that depend on each other, sent without waiting in between, as Linux sends them.
fn command_order<K: Kernel>(rig: &mut Rig<'_, K>) -> Outcome {
    let resource = rig.gpu().next_resource();
    rig.adopt(resource);
    let tickets = [
        (CreateResource::KIND, rig.gpu().submit(&creation(resource, WHOLE))?),
        (Flush::KIND, rig.gpu().submit(&Flush { rect: WHOLE, resource, padding: 0 })?),
        (UnrefResource::KIND, rig.gpu().submit(&UnrefResource { resource, padding: 0 })?),
    ];
    for (command, reply) in tickets.map(|(kind, ticket)| (kind, rig.gpu().wait(ticket).map(|reply| reply.header.kind)))
    {
        let reply = reply?;
        require!(reply == OK_NODATA, "in a batch of create, flush and destroy, {command:#06x} got reply {reply:#06x}");
    }
    Ok(())
}
