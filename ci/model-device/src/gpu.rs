//! A 2D virtio-gpu with two outputs, whose screens change only on a flush.

use std::collections::BTreeMap;

use virtio_drivers::transport::DeviceType;
use zerocopy::IntoBytes;

use crate::{Device, Fault, Queues, memory};

const OK: u32 = 0x1100;
const UNSPECIFIED: u32 = 0x1200;
const OUT_OF_MEMORY: u32 = 0x1201;
const BAD_OUTPUT: u32 = 0x1202;
const BAD_RESOURCE: u32 = 0x1203;
const BAD_PARAMETER: u32 = 0x1205;

const HEADER_WORDS: usize = 6;
const OUTPUTS: usize = 2;

/// Rows of `0x00RRGGBB` pixels.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Image {
    /// The length of a row.
    pub width: usize,
    /// The rows, top first.
    pub pixels: Vec<u32>,
}

/// Left, top, width and height.
type Rect = [usize; 4];

fn pixels_of([left, top, width, height]: Rect) -> impl Iterator<Item = (usize, usize)> {
    (top..top + height).flat_map(move |y| (left..left + width).map(move |x| (x, y)))
}

struct Resource {
    /// Which byte of a pixel holds red, green and blue.
    channels: [usize; 3],
    image: Image,
    backing: Vec<(u64, usize)>,
}

impl Resource {
    fn check(&self, [left, top, width, height]: Rect) -> Result<(), u32> {
        let fits = left + width <= self.image.width && (top + height) * self.image.width <= self.image.pixels.len();
        if fits { Ok(()) } else { Err(BAD_PARAMETER) }
    }
}

struct Output {
    resource: u32,
    rect: Rect,
    screen: Image,
}

/// The model of a GPU.
#[derive(Default)]
pub struct Gpu {
    resources: BTreeMap<u32, Resource>,
    outputs: [Option<Output>; OUTPUTS],
    window: (u32, u32),
    events: u32,
    fault: Option<Fault>,
    /// How many pixels all resources may have together.
    pub most_pixels: usize,
    /// The cursor's image, if it has one.
    pub cursor: Option<Image>,
    /// Where the cursor is.
    pub cursor_place: (u32, u32),
    /// The left, top, width and height of the last flush.
    pub last_flush: [usize; 4],
}

impl Gpu {
    /// A device whose first output prefers this size. With no size, only its EDID has a preference: 800 by 600.
    pub fn new(width: u32, height: u32) -> Self {
        Self { window: (width, height), most_pixels: 64 << 20, ..Self::default() }
    }

    /// What an output shows, unless it is off.
    pub fn screen(&self, output: usize) -> Option<Image> {
        self.outputs[output].as_ref().map(|output| output.screen.clone())
    }

    /// How many resources there are.
    pub fn resource_count(&self) -> usize {
        self.resources.len()
    }

    /// Does what a user does by dragging the window's corner.
    pub fn resize_window(&mut self, width: u32, height: u32) {
        (self.window, self.events) = ((width, height), 1);
    }

    fn has(&self, fault: Fault) -> bool {
        self.fault == Some(fault)
    }

    fn resource(&mut self, id: u32) -> Result<&mut Resource, u32> {
        self.resources.get_mut(&id).ok_or(BAD_RESOURCE)
    }

    fn reply(&mut self, request: &[u32]) -> Vec<u8> {
        let (header, body) = request.split_at(HEADER_WORDS);
        let (kind, body) = match (self.run(header[0], body), self.fault) {
            (_, Some(Fault::RefusesEverything)) => (UNSPECIFIED, vec![]),
            (Err(BAD_RESOURCE), Some(Fault::UnknownResourceAccepted))
            | (Err(BAD_OUTPUT), Some(Fault::UnknownOutputAccepted)) => (OK, vec![]),
            (Err(BAD_PARAMETER), Some(Fault::ScanoutRectangleUnchecked)) if header[0] == 0x103 => (OK, vec![]),
            (result, _) => result.unwrap_or_else(|error| (error, vec![])),
        };
        let fence = match self.fault {
            Some(Fault::FenceIdLost) => [header[1], 0, 0],
            Some(Fault::FenceIdTruncated) => [header[1], header[2], 0],
            Some(Fault::FenceLostOnError) if kind >= UNSPECIFIED => [0; 3],
            _ => [header[1], header[2], header[3]],
        };
        [kind.as_bytes(), fence.as_bytes(), &[0; 8], &body].concat()
    }

    fn run(&mut self, command: u32, body: &[u32]) -> Result<(u32, Vec<u8>), u32> {
        let rect = || [0, 1, 2, 3].map(|index| body[index] as usize);
        match (command, body) {
            (0x100, _) => return Ok((0x1101, self.display_info())),
            (0x101, &[id, format, width, height]) => self.create(id, format, width, height)?,
            (0x102, &[id, _]) => self.destroy(id)?,
            (0x103, &[_, _, _, _, output, id]) => self.set_scanout(rect(), output as usize, id)?,
            (0x104, &[_, _, _, _, id, _]) => self.flush(rect(), id)?,
            (0x105, &[_, _, _, _, offset, _, id, _]) => self.transfer(rect(), offset as usize, id)?,
            (0x106, &[id, count, ref entries @ ..]) if entries.len() == 4 * count as usize => {
                self.attach(id, entries)?
            }
            (0x107, &[id, _]) if self.has(Fault::DetachIgnored) => _ = self.resource(id)?,
            (0x107, &[id, _]) => self.resource(id)?.backing.clear(),
            (0x10a, &[output, _]) if (output as usize) < OUTPUTS => return Ok((0x1104, self.edid())),
            _ => return Err(UNSPECIFIED),
        }
        Ok((OK, vec![]))
    }

    fn display_info(&self) -> Vec<u8> {
        let mut info = vec![0, 0, self.window.0, self.window.1, (self.window.0 > 0).into(), 0];
        info.resize(if self.has(Fault::DisplayInfoShort) { 6 } else { 6 * 16 }, 0);
        info.as_bytes().to_vec()
    }

    fn edid(&self) -> Vec<u8> {
        let mut block = [0_u8; 1024];
        block[1..7].fill(0xff);
        block[54..62].copy_from_slice(&[0xa0, 0x0f, 0x20, 0x00, 0x31, 0x58, 0x1c, 0x20]);
        let error = self.has(Fault::EdidChecksumWrong).into();
        block[127] = block.iter().fold(error, |sum: u8, &byte| sum.wrapping_sub(byte));
        [[128_u32, 0].as_bytes(), &block].concat()
    }

    fn create(&mut self, id: u32, format: u32, width: u32, height: u32) -> Result<(), u32> {
        let channels = match format {
            _ if self.has(Fault::FormatIgnored) => [2, 1, 0],
            67 if self.has(Fault::RedAndBlueSwapped) => [2, 1, 0],
            1 | 2 => [2, 1, 0],
            3 | 4 => [1, 2, 3],
            67 | 134 => [0, 1, 2],
            68 | 121 => [3, 2, 1],
            _ => return Err(BAD_PARAMETER),
        };
        if id == 0 || self.resources.contains_key(&id) {
            return Err(BAD_RESOURCE);
        }
        let taken: usize = self.resources.values().map(|resource| resource.image.pixels.len()).sum();
        if taken + width as usize * height as usize > self.most_pixels {
            return Err(OUT_OF_MEMORY);
        }
        let image = Image { width: width as usize, pixels: vec![0; width as usize * height as usize] };
        self.resources.insert(id, Resource { channels, image, backing: Vec::new() });
        Ok(())
    }

    fn destroy(&mut self, id: u32) -> Result<(), u32> {
        if self.has(Fault::KeepsShownResources) && self.outputs.iter().flatten().any(|output| output.resource == id) {
            return Err(UNSPECIFIED);
        }
        self.outputs.iter_mut().for_each(|output| _ = output.take_if(|output| output.resource == id));
        self.resources.remove(&id).map(drop).ok_or(BAD_RESOURCE)
    }

    fn attach(&mut self, id: u32, entries: &[u32]) -> Result<(), u32> {
        let most = if self.has(Fault::FirstBackingEntryOnly) { 1 } else { usize::MAX };
        let entries =
            entries.chunks(4).map(|entry| (u64::from(entry[0]) | u64::from(entry[1]) << 32, entry[2] as usize));
        self.resource(id)?.backing.extend(entries.take(most));
        Ok(())
    }

    fn set_scanout(&mut self, mut rect: Rect, mut output: usize, id: u32) -> Result<(), u32> {
        let is_on = self.outputs.get(output).ok_or(BAD_OUTPUT)?.is_some();
        if id != 0 {
            self.resource(id)?.check(rect)?;
            if rect[2].min(rect[3]) < 16 {
                return Err(BAD_PARAMETER);
            }
        }
        match self.fault {
            Some(Fault::SwitchOffIgnored) if id == 0 => return Ok(()),
            Some(Fault::FlipIgnored) if id != 0 && is_on => return Ok(()),
            Some(Fault::ScanoutOriginIgnored) => rect[..2].fill(0),
            Some(Fault::OutputNumberIgnored) => output = 0,
            _ => {}
        }
        let screen = Image { width: rect[2], pixels: vec![0; rect[2] * rect[3]] };
        self.outputs[output] = (id != 0).then_some(Output { resource: id, rect, screen });
        Ok(())
    }

    fn flush(&mut self, mut rect: Rect, id: u32) -> Result<(), u32> {
        self.resource(id)?.check(rect)?;
        if self.has(Fault::FlushOriginIgnored) {
            rect[..2].fill(0);
        }
        self.last_flush = rect;
        let image = &self.resources[&id].image;
        for output in self.outputs.iter_mut().flatten().filter(|output| output.resource == id) {
            for ((x, y), pixel) in pixels_of(output.rect).zip(&mut output.screen.pixels) {
                if x.wrapping_sub(rect[0]) < rect[2] && y.wrapping_sub(rect[1]) < rect[3] {
                    *pixel = image.pixels[y * image.width + x];
                }
            }
        }
        Ok(())
    }

    fn transfer(&mut self, mut rect: Rect, mut offset: usize, id: u32) -> Result<(), u32> {
        let fault = self.fault;
        let resource = self.resource(id)?;
        resource.check(rect)?;
        if resource.backing.is_empty() {
            return Err(UNSPECIFIED);
        }
        let width = resource.image.width;
        match fault {
            Some(Fault::OffsetIgnored) => offset = 0,
            Some(Fault::CrosvmOffsets) => offset += 4 * (rect[1] * width + rect[0]),
            Some(Fault::TransferRectangleIgnored) if rect[..2] != [0, 0] => {
                (rect, offset) = ([0, 0, width, resource.image.pixels.len() / width], 0);
            }
            _ => {}
        }
        let backing: Vec<u8> = resource.backing.iter().flat_map(|&(address, len)| memory::read(address, len)).collect();
        for (x, y) in pixels_of(rect) {
            let start = offset + 4 * ((y - rect[1]) * width + x - rect[0]);
            let [red, green, blue] = resource.channels.map(|byte| backing.get(start + byte).copied().unwrap_or(0));
            resource.image.pixels[y * width + x] = u32::from_be_bytes([0, red, green, blue]);
        }
        Ok(())
    }
}

fn words(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
}

impl Device for Gpu {
    const KIND: DeviceType = DeviceType::GPU;
    const FEATURES: u64 = 1 << 1;

    fn config(&self) -> Vec<u8> {
        [self.events, 0, OUTPUTS as u32, 0].as_bytes().to_vec()
    }

    fn configure(&mut self, offset: usize, bytes: &[u8]) {
        assert_eq!(offset, 4, "only events_clear may be written");
        self.events &= !words(bytes)[0];
    }

    fn reset(&mut self, fault: Option<Fault>) {
        if fault != Some(Fault::ResetKeepsResources) {
            *self = Self::new(self.window.0, self.window.1);
        }
    }

    fn work(&mut self, queues: &mut Queues) {
        self.fault = queues.fault;
        let mut commands = queues.take_all(0);
        if self.has(Fault::RunsOutOfOrder) {
            commands.reverse();
        }
        for chain in commands {
            let reply = self.reply(&words(&chain.request));
            queues.answer(chain, reply);
        }
        if self.has(Fault::CursorQueueDead) {
            return;
        }
        for chain in queues.take_all(1) {
            let [kind, _, _, _, _, _, _, x, y, _, id, _, _, _] = words(&chain.request)[..] else { panic!("no cursor") };
            self.cursor_place = (x, y);
            if kind == 0x300 {
                self.cursor = self.resources.get(&id).map(|resource| resource.image.clone());
            }
            queues.answer(chain, vec![]);
        }
    }
}
