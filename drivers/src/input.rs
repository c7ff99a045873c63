//! virtio-input: keyboards, mice and tablets.

use bytemuck::{Pod, Zeroable, pod_read_unaligned};
use virtio_drivers::transport::Transport;

use crate::device::{Device, Queues};
use crate::ring::Ring;
use crate::{Error, Kernel};

/// The code of the left mouse button in [`Event::Key`].
pub const BUTTON_LEFT: u16 = 0x110;
/// The code of the right mouse button.
pub const BUTTON_RIGHT: u16 = 0x111;
/// The code of the middle mouse button.
pub const BUTTON_MIDDLE: u16 = 0x112;

const BUFFERS: usize = 64;

const KEY: u16 = 1;
const RELATIVE: u16 = 2;
const ABSOLUTE: u16 = 3;
const RELATIVE_WHEEL: u16 = 8;
/// Older devices report the wheel as two buttons.
const BUTTON_GEAR_DOWN: u16 = 0x150;
const BUTTON_GEAR_UP: u16 = 0x151;

const CONFIG_SELECT: usize = 0;
const CONFIG_SUBSELECT: usize = 1;
const CONFIG_SIZE: usize = 2;
const CONFIG_DATA: usize = 8;
const SELECT_AXIS_RANGE: u8 = 0x12;

/// A direction on the screen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Axis {
    /// To the right.
    X,
    /// Down.
    Y,
}

/// Something that the user did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    /// A key or button went down or up. Repeats are left out.
    Key {
        /// Linux's code for it, as in `input-event-codes.h`.
        code: u16,
        /// Whether it is down now.
        pressed: bool,
    },
    /// A mouse moved by some distance.
    Moved(Axis, i32),
    /// A tablet points at a place, from 0 at one edge of the screen to 65,535 at the other.
    Pointed(Axis, u16),
    /// The wheel turned by some notches; away from the user is positive.
    Wheel(i32),
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct RawEvent {
    kind: u16,
    code: u16,
    value: i32,
}

struct InputQueues<K: Kernel>(Ring<K::Hal, BUFFERS>);

impl<K: Kernel> Queues<K> for InputQueues<K> {
    const FEATURES: u64 = 0;
    type Plan = ();

    fn new(transport: &mut K::Transport, _features: u64, (): ()) -> Result<Self, Error> {
        Ring::for_receiving(transport, 0, size_of::<RawEvent>()).map(Self)
    }

    fn kick(&mut self, transport: &mut K::Transport, again: bool) {
        self.0.kick(transport, again);
    }
}

impl<K: Kernel> InputQueues<K> {
    fn next(&mut self) -> Result<Option<RawEvent>, Error> {
        let Some(done) = self.0.take_back()? else { return Ok(None) };
        if done.len != size_of::<RawEvent>() {
            return Err(Error::Broken("cut an input event short"));
        }
        let event = pod_read_unaligned(self.0.reply(done));
        self.0.receive_into(done.slot)?;
        Ok(Some(event))
    }
}

/// A virtio-input device of any kind.
pub struct Input<K: Kernel> {
    device: Device<K, InputQueues<K>>,
    /// The least and greatest value of each absolute axis that the device has.
    ranges: [Option<(i64, i64)>; 2],
}

impl<K: Kernel> Input<K> {
    /// Resets the device and starts it.
    pub fn new(kernel: K, transport: K::Transport) -> Result<Self, Error> {
        let mut device = Device::start(kernel, transport, ())?;
        let ranges = [axis_range(&mut device.transport, Axis::X)?, axis_range(&mut device.transport, Axis::Y)?];
        Ok(Self { device, ranges })
    }

    /// Whether the device points at places, as opposed to moving by distances.
    pub fn is_tablet(&self) -> bool {
        self.ranges.iter().all(Option::is_some)
    }

    /// The next event, if one is waiting. Call it until there is none: a device drops events when it has 64 waiting.
    pub fn poll(&mut self) -> Result<Option<Event>, Error> {
        // Bounded, in case the device never stops sending events that mean nothing to us.
        for _ in 0..BUFFERS {
            let Some(raw) = self.device.with(InputQueues::next)? else { break };
            if let Some(event) = self.decode(raw) {
                return Ok(Some(event));
            }
        }
        self.device.kick();
        Ok(None)
    }

    fn decode(&self, RawEvent { kind, code, value }: RawEvent) -> Option<Event> {
        let axis = [Axis::X, Axis::Y].get(usize::from(code)).copied();
        match (kind, code, value) {
            (KEY, BUTTON_GEAR_UP, _) => (value == 1).then_some(Event::Wheel(1)),
            (KEY, BUTTON_GEAR_DOWN, _) => (value == 1).then_some(Event::Wheel(-1)),
            (KEY, _, 0 | 1) => Some(Event::Key { code, pressed: value == 1 }),
            (RELATIVE, RELATIVE_WHEEL, _) => Some(Event::Wheel(value)),
            (RELATIVE, ..) => Some(Event::Moved(axis?, value)),
            (ABSOLUTE, ..) => {
                let (least, greatest) = self.ranges[axis? as usize]?;
                let place = (i64::from(value).clamp(least, greatest) - least) * 0xffff / (greatest - least);
                Some(Event::Pointed(axis?, place as u16))
            }
            _ => None,
        }
    }
}

fn axis_range(transport: &mut impl Transport, axis: Axis) -> Result<Option<(i64, i64)>, Error> {
    transport.write_config_space(CONFIG_SELECT, SELECT_AXIS_RANGE)?;
    transport.write_config_space(CONFIG_SUBSELECT, axis as u8)?;
    if transport.read_config_space::<u8>(CONFIG_SIZE)? < 8 {
        return Ok(None);
    }
    let least: i32 = transport.read_config_space(CONFIG_DATA)?;
    let greatest: i32 = transport.read_config_space(CONFIG_DATA + 4)?;
    Ok((least < greatest).then_some((least.into(), greatest.into())))
}
