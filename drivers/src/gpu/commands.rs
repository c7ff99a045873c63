//! Commands that take more than sending one struct.

use bytemuck::{cast_slice, pod_read_unaligned};

use super::wire::{
    AttachBacking, Command, CreateResource, FEATURE_EDID, Format, GetDisplayInfo, GetEdid, MAX_SCANOUTS, MemoryEntry,
    Output, UnrefResource,
};
use super::{Gpu, Request};
use crate::ring::device_address;
use crate::{Error, Kernel};

const EVENTS_READ: usize = 0;
const EVENTS_CLEAR: usize = 4;
const SCANOUT_COUNT: usize = 8;
const EVENT_DISPLAY: u32 = 1;

/// What the specification suggests when the device has no preference.
const FALLBACK_SIZE: (u32, u32) = (1024, 768);

impl<K: Kernel> Gpu<K> {
    /// How many outputs the device says it has.
    pub fn scanout_count(&self) -> Result<u32, Error> {
        self.read_config(SCANOUT_COUNT)
    }

    /// Whether the outputs have changed, as when a window is resized, since this was last asked.
    pub fn take_display_event(&mut self) -> Result<bool, Error> {
        let has_changed = self.read_config(EVENTS_READ)? & EVENT_DISPLAY != 0;
        if has_changed {
            self.write_config(EVENTS_CLEAR, EVENT_DISPLAY)?;
        }
        Ok(has_changed)
    }

    /// The state and preferred size of each output.
    pub fn display_info(&mut self) -> Result<[Output; MAX_SCANOUTS], Error> {
        let info = self.call(&GetDisplayInfo {})?;
        if info.len() < GetDisplayInfo::REPLY_BYTES {
            return Err(self.fail("cut its display info short"));
        }
        Ok(pod_read_unaligned(info))
    }

    /// An output's EDID.
    pub fn edid(&mut self, scanout: u32) -> Result<heapless::Vec<u8, 1024>, Error> {
        if !self.has_feature(FEATURE_EDID) {
            return Err(Error::Unsupported("EDID"));
        }
        let reply = self.call(&GetEdid { scanout, padding: 0 })?.split_at_checked(8);
        let edid = reply.and_then(|(start, rest)| rest.get(..pod_read_unaligned::<u32>(&start[..4]) as usize));
        let edid = edid.and_then(|edid| edid.try_into().ok());
        edid.ok_or_else(|| self.fail("gave an EDID size beyond its reply"))
    }

    /// The width and height that suit the first output: from display info, else from EDID, else 1024 by 768.
    pub fn preferred_size(&mut self) -> Result<(u32, u32), Error> {
        let [first, ..] = self.display_info()?;
        if first.enabled != 0 && !first.rect.is_empty() {
            return Ok((first.rect.width, first.rect.height));
        }
        match self.edid(0) {
            Ok(edid) => Ok(native_size(&edid).unwrap_or(FALLBACK_SIZE)),
            Err(Error::Unsupported(_) | Error::Refused { .. }) => Ok(FALLBACK_SIZE),
            Err(error) => Err(error),
        }
    }

    /// Makes a 2D resource with no backing, and returns its id.
    pub fn create_resource(&mut self, format: Format, width: u32, height: u32) -> Result<u32, Error> {
        let resource = self.next_resource();
        self.call(&CreateResource { resource, format: format as u32, width, height })?;
        Ok(resource)
    }

    /// Destroys a resource, and waits until the device has let go of its backing.
    pub fn destroy_resource(&mut self, resource: u32) -> Result<(), Error> {
        self.call_fenced(&UnrefResource { resource, padding: 0 })
    }

    /// Describes a piece of backing to the device. It must not be empty, nor 4 GiB or more.
    pub fn memory_entry(bytes: &[u8]) -> Result<MemoryEntry, Error> {
        let length = u32::try_from(bytes.len()).ok().filter(|&length| length > 0);
        let length = length.ok_or(Error::Misuse("a piece of backing is empty, or 4 GiB or more"))?;
        Ok(MemoryEntry { address: device_address::<K::Hal>(bytes), length, padding: 0 })
    }

    /// Makes `entries`, end to end, a resource's backing. 2D commands only read it, and only during a transfer.
    pub fn attach_backing(&mut self, resource: u32, entries: &[MemoryEntry]) -> Result<(), Error> {
        self.call_with(&AttachBacking { resource, entries: entries.len() as u32 }, cast_slice(entries)).map(drop)
    }

    /// Sends a command and waits until its work is done, not just accepted.
    pub fn call_fenced<'a>(&mut self, request: impl Into<Request<'a>>) -> Result<(), Error> {
        let fence = self.next_fence();
        self.call(request.into().fenced(fence)).map(drop)
    }

    fn fail(&mut self, how: &'static str) -> Error {
        self.reset().err().unwrap_or(Error::Broken(how))
    }
}

/// The size in an EDID's first detailed timing, which is the display's own.
fn native_size(edid: &[u8]) -> Option<(u32, u32)> {
    let timing = edid.get(54..72).filter(|timing| timing[..2] != [0, 0])?;
    let active = |low: usize| u32::from(timing[low]) | u32::from(timing[low + 2] >> 4) << 8;
    Some((active(2), active(5))).filter(|&(width, height)| width > 0 && height > 0)
}
