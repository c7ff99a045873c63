//! Gathers what the user did since the last frame, from any keyboard, mouse, tablet or serial terminal.

use embedded_graphics::geometry::Size;
use smalti_drivers::input::{Axis, BUTTON_LEFT, BUTTON_RIGHT, Event};
use smalti_render::glam::IVec2;

/// A terminal never says that a key was let go, so each of its keys counts as held for this long.
const TAP_NS: u64 = 120_000_000;
/// A button that goes up before the pointer has moved this many pixels makes a click and no drag.
const CLICK_SLOP: u32 = 4;

/// What a key or button means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Key {
    Forward,
    Back,
    StepLeft,
    StepRight,
    Up,
    Down,
    Left,
    Right,
    Jump,
    Sink,
    Fly,
    Break,
    Place,
    Reset,
    Overlay,
    Tiles,
    Checksum,
    Quit,
    /// One of the keys 1 to 9, counted from zero.
    Digit(u8),
}

/// Each key's Linux key code, its byte on a terminal, and its meaning.
const KEYS: [(u16, Option<u8>, Key); 21] = [
    (17, Some(b'w'), Key::Forward),
    (31, Some(b's'), Key::Back),
    (30, Some(b'a'), Key::StepLeft),
    (32, Some(b'd'), Key::StepRight),
    (13, Some(b'+'), Key::Forward),
    (12, Some(b'-'), Key::Back),
    (103, None, Key::Up),
    (108, None, Key::Down),
    (105, None, Key::Left),
    (106, None, Key::Right),
    (57, Some(b' '), Key::Jump),
    (46, Some(b'c'), Key::Sink),
    (42, None, Key::Sink),
    (33, Some(b'f'), Key::Fly),
    (16, Some(b'q'), Key::Break),
    (18, Some(b'e'), Key::Place),
    (19, Some(b'r'), Key::Reset),
    (35, Some(b'h'), Key::Overlay),
    (20, Some(b't'), Key::Tiles),
    (25, Some(b'p'), Key::Checksum),
    (1, None, Key::Quit),
];

impl Key {
    /// The meaning of a terminal's byte.
    pub fn typed(byte: u8) -> Option<Self> {
        match byte {
            b'1'..=b'9' => Some(Self::Digit(byte - b'1')),
            _ => KEYS.iter().find(|key| key.1 == Some(byte)).map(|key| key.2),
        }
    }

    fn with_code(code: u16) -> Option<Self> {
        match code {
            2..=10 => Some(Self::Digit(code as u8 - 2)),
            _ => KEYS.iter().find(|key| key.0 == code).map(|key| key.2),
        }
    }
}

/// What happened once.
#[derive(Default)]
pub struct Gestures {
    /// Keys that went down, and clicks as [`Key::Break`] and [`Key::Place`].
    pub presses: heapless::Vec<Key, 64>,
    /// How far a mouse moved, in its own units, whatever its buttons did.
    pub mouse: IVec2,
    /// How far the pointer moved with the left button down, in pixels.
    pub left_drag: IVec2,
    /// The same with the right button.
    pub right_drag: IVec2,
    /// Notches away from the user.
    pub wheel: i32,
}

/// The state of the keys and the pointer.
#[derive(Default)]
pub struct Input {
    /// What has happened since the last frame.
    pub gestures: Gestures,
    /// Where the pointer is, in pixels, once it has moved.
    pub pointer: Option<IVec2>,
    /// Whether the pointer was last moved by a tablet, as opposed to a mouse.
    pub is_pointing: bool,
    has_pointed: [bool; 2],
    /// The keys that are down, and the time at which each will count as up.
    held: heapless::LinearMap<Key, u64, 32>,
    /// The button that is down, and how far the pointer has gone since.
    button: Option<(u16, u32)>,
}

impl Input {
    /// Starts a new frame.
    pub fn expire(&mut self, now_ns: u64) {
        self.gestures = Gestures::default();
        self.held.retain(|_, until| *until > now_ns);
    }

    /// Takes a key from the terminal.
    pub fn tap(&mut self, key: Key, now_ns: u64) {
        self.press(key, now_ns + TAP_NS);
    }

    /// Takes an event from a device.
    pub fn apply(&mut self, event: Event, screen: Size) {
        let size = IVec2::new(screen.width as i32, screen.height as i32);
        let direction = |axis| if axis == Axis::X { IVec2::X } else { IVec2::Y };
        match event {
            Event::Key { code: code @ (BUTTON_LEFT | BUTTON_RIGHT), pressed } => {
                let was_still =
                    self.button.take().is_some_and(|(down, distance)| down == code && distance < CLICK_SLOP);
                self.button = pressed.then_some((code, 0));
                // A mouse aims all the time, so its buttons can act at once.
                if if self.is_pointing { !pressed && was_still } else { pressed } {
                    self.press(if code == BUTTON_LEFT { Key::Break } else { Key::Place }, 0);
                }
            }
            Event::Key { code, pressed } => match Key::with_code(code) {
                Some(key) if pressed => self.press(key, u64::MAX),
                // It still counts for this frame, so that the briefest press does something.
                Some(key) => self.held.get_mut(&key).into_iter().for_each(|until| *until = 0),
                None => {}
            },
            Event::Moved(axis, distance) => {
                let motion = direction(axis) * distance.clamp(-size.x, size.x);
                self.is_pointing = false;
                self.gestures.mouse += motion;
                self.move_pointer(motion, size);
            }
            Event::Pointed(axis, place) => {
                self.is_pointing = true;
                // Where a tablet first points says nothing of how it moved, even with a button down.
                if !core::mem::replace(&mut self.has_pointed[axis as usize], true) {
                    self.pointer.get_or_insert_default()[axis as usize] =
                        (size[axis as usize] * i32::from(place)) >> 16;
                }
                self.move_pointer(
                    direction(axis) * (((size * i32::from(place)) >> 16) - self.pointer.unwrap_or_default()),
                    size,
                );
            }
            Event::Wheel(notches) => self.gestures.wheel += notches.clamp(-16, 16),
        }
    }

    /// 1 while only `positive` is held, -1 while only `negative` is, else 0.
    pub fn axis(&self, negative: Key, positive: Key) -> f32 {
        f32::from(i8::from(self.held.contains_key(&positive)) - i8::from(self.held.contains_key(&negative)))
    }

    /// Whether any key is down.
    pub fn is_any_held(&self) -> bool {
        !self.held.is_empty()
    }

    fn press(&mut self, key: Key, until_ns: u64) {
        // Nobody presses 64 keys in one frame, and there are fewer than 32 to hold.
        let _ = self.gestures.presses.push(key);
        let _ = self.held.insert(key, until_ns);
    }

    fn move_pointer(&mut self, motion: IVec2, size: IVec2) {
        self.pointer = Some((self.pointer.unwrap_or_default() + motion).min(size - 1).max(IVec2::ZERO));
        if let Some((code, distance)) = &mut self.button {
            *distance = distance.saturating_add(motion.abs().element_sum() as u32);
            let drag = if *code == BUTTON_LEFT { &mut self.gestures.left_drag } else { &mut self.gestures.right_drag };
            *drag += motion;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after(events: &[Event]) -> Input {
        let mut input = Input::default();
        events.iter().for_each(|&event| input.apply(event, Size::new(256, 256)));
        input
    }

    #[test]
    fn a_tablet_either_clicks_or_drags() {
        let [down, up] = [true, false].map(|pressed| Event::Key { code: BUTTON_LEFT, pressed });
        let (x, y) =
            (|pixel: u16| Event::Pointed(Axis::X, pixel << 8), |pixel: u16| Event::Pointed(Axis::Y, pixel << 8));
        let click = after(&[x(100), y(50), down, x(101), up]);
        assert_eq!((click.pointer, &click.gestures.presses[..]), (Some(IVec2::new(101, 50)), &[Key::Break][..]));
        let drag = after(&[x(100), down, y(50), x(120), y(45), up, x(200)]);
        assert_eq!((drag.gestures.left_drag, drag.gestures.presses.len()), (IVec2::new(20, -5), 0));
    }

    #[test]
    fn the_briefest_press_counts_for_one_frame() {
        let mut input = after(&[true, false].map(|pressed| Event::Key { code: 17, pressed }));
        assert_eq!(input.axis(Key::Back, Key::Forward), 1.0);
        input.expire(1);
        assert!(!input.is_any_held());
    }
}
