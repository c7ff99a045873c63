use smalti_drivers::Error;
use smalti_drivers::input::{Axis, BUTTON_LEFT, Event, Input};
use smalti_model_device::{self as model, Bus, Fault};

use crate::Simulated;

type Driver = Input<Simulated<model::Input>>;

fn open(range: Option<[i32; 2]>) -> (Bus<model::Input>, Driver) {
    let bus = Bus::new(model::Input { range, ..Default::default() });
    (bus.clone(), Input::new(Simulated(bus.clone()), bus).unwrap())
}

fn send(bus: &Bus<model::Input>, input: &mut Driver, events: &[(u16, u16, i32)]) -> Result<Vec<Event>, Error> {
    bus.with(|device| device.events.extend(events));
    bus.work();
    std::iter::from_fn(|| input.poll().transpose()).collect()
}

#[test]
fn keys_buttons_motion_and_wheel_are_decoded_round_and_round_the_ring() {
    let (bus, mut input) = open(None);
    let raw =
        [(1, 30, 1), (1, 30, 2), (0, 0, 0), (1, 0x110, 0), (2, 1, -4), (2, 8, 1), (1, 0x150, 1), (3, 0, 5), (9, 9, 9)];
    let events = [
        Event::Key { code: 30, pressed: true },
        Event::Key { code: BUTTON_LEFT, pressed: false },
        Event::Moved(Axis::Y, -4),
        Event::Wheel(1),
        Event::Wheel(-1),
    ];
    assert!(!input.is_tablet());
    (0..100).for_each(|_| assert_eq!(send(&bus, &mut input, &raw).unwrap(), events));
}

#[test]
fn a_tablet_is_scaled_by_its_own_range() {
    let (bus, mut input) = open(Some([-100, 100]));
    let events = send(&bus, &mut input, &[(3, 0, -100), (3, 1, 0), (3, 0, i32::MAX), (3, 2, 0)]).unwrap();
    assert!(input.is_tablet() && !open(Some([5, 5])).1.is_tablet());
    assert_eq!(events, [Event::Pointed(Axis::X, 0), Event::Pointed(Axis::Y, 32767), Event::Pointed(Axis::X, 65535)]);
}

#[test]
fn impossible_ids_and_lengths_give_an_error_and_the_device_comes_back() {
    for fault in [Fault::ImpossibleId, Fault::HugeLength, Fault::TinyLength, Fault::IndexJumps] {
        let (bus, mut input) = open(None);
        bus.set_fault(Some(fault));
        assert!(matches!(send(&bus, &mut input, &[(2, 0, 1)]), Err(Error::Broken(_))), "{fault:?}");
        bus.set_fault(None);
        assert_eq!(input.poll(), Ok(None));
        assert_eq!(send(&bus, &mut input, &[(2, 0, 2)]).unwrap(), [Event::Moved(Axis::X, 2)]);
    }
}
