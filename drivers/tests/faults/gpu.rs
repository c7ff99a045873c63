use std::cell::Cell;

use smalti_drivers::gpu::wire::{Flush, Format, GetDisplayInfo, Refusal};
use smalti_drivers::gpu::{Gpu, Rect, Scanout};
use smalti_drivers::{Error, Kernel};
use smalti_model_device::{self as model, Bus, Fault, HeapDma, live_dma_pages};

use crate::{HOSTILE, Simulated};

const WIDTH: u32 = 40;
const HEIGHT: u32 = 30;
const PIXELS: usize = (WIDTH * HEIGHT) as usize;
const WHOLE: Rect = Rect::sized(WIDTH, HEIGHT);

/// A scanout with two frames attached.
struct Rig {
    bus: Bus<model::Gpu>,
    scanout: Scanout<Simulated<model::Gpu>>,
    frames: Vec<u32>,
    count: u32,
}

fn picture(number: u32) -> Vec<u32> {
    (0..PIXELS as u32).map(|index| index + (number << 12)).collect()
}

fn open(bus: &Bus<model::Gpu>) -> Result<Gpu<Simulated<model::Gpu>>, Error> {
    Gpu::new(Simulated(bus.clone()), bus.clone())
}

impl Rig {
    fn new() -> Self {
        let bus = Bus::new(model::Gpu::new(640, 480));
        let (mut scanout, frames) = (Scanout::new(open(&bus).unwrap()), vec![0; 2 * PIXELS]);
        scanout.attach(WIDTH, HEIGHT, &frames).unwrap();
        Self { bus, scanout, frames, count: 0 }
    }

    fn present(&mut self, pixels: &[u32], damage: Rect) -> Result<(), Error> {
        self.count += 1;
        let frame = self.count as usize % 2;
        self.frames[frame * PIXELS..][..PIXELS].copy_from_slice(pixels);
        self.scanout.present(frame, damage)
    }

    fn show(&mut self, number: u32) -> Result<(), Error> {
        self.present(&picture(number), WHOLE).and_then(|()| self.scanout.finish())
    }

    fn screen(&self) -> Option<Vec<u32>> {
        self.bus.with(|gpu| gpu.screen(0)).map(|image| image.pixels)
    }
}

#[test]
fn presenting_overlaps_the_next_frame_on_devices_with_harmless_habits() {
    use Fault::*;
    let habits = [Late, AnswersOutOfOrder, LosesNotifications, ScribblesOnDescriptors, CrosvmOffsets];
    for habit in habits.map(Some).into_iter().chain([None]) {
        let mut rig = Rig::new();
        rig.bus.set_fault(habit);
        for number in 0..50 {
            rig.present(&picture(number), WHOLE).unwrap();
            assert_eq!(rig.screen(), number.checked_sub(1).map(picture), "{habit:?}");
        }
        rig.scanout.finish().unwrap();
        assert_eq!((rig.screen(), rig.scanout.gpu().resets()), (Some(picture(49)), 0), "{habit:?}");
    }
}

#[test]
fn only_the_clipped_damage_is_flushed_on_qemu_and_crosvm() {
    for habit in [None, Some(Fault::CrosvmOffsets)] {
        let mut rig = Rig::new();
        rig.bus.set_fault(habit);
        let mut pixels = picture(1);
        rig.present(&pixels, Rect::sized(1, 1)).unwrap();
        pixels[12 * WIDTH as usize + 35] = 0xff_ffff;
        rig.present(&pixels, Rect { x: 30, y: 10, width: u32::MAX, height: 5 }).unwrap();
        rig.present(&pixels, Rect { x: 99, y: 99, width: 5, height: 5 }).unwrap();
        rig.scanout.finish().unwrap();
        assert_eq!((rig.screen(), rig.bus.with(|gpu| gpu.last_flush)), (Some(pixels), [30, 10, 10, 5]));
    }
}

#[test]
fn a_hostile_device_gives_an_error_and_the_picture_and_cursor_come_back() {
    use Fault::*;
    for fault in HOSTILE.into_iter().chain([WritesNothing, WritesNoise, RefusesEverything, FenceIdLost]) {
        let mut rig = Rig::new();
        rig.scanout.set_cursor(Some(&[0xff12_3456; 64 * 64]), (1, 2)).unwrap();
        rig.show(1).unwrap();
        let pages = live_dma_pages();
        rig.bus.set_fault(Some(fault));
        assert!(rig.show(2).is_err(), "{fault:?}");
        rig.bus.set_fault(None);
        rig.present(&picture(3), Rect::sized(1, 1)).and_then(|()| rig.scanout.finish()).unwrap();
        assert_eq!(rig.screen(), Some(picture(3)), "{fault:?}");
        let (cursor, resources) = rig.bus.with(|gpu| (gpu.cursor.take().unwrap(), gpu.resource_count()));
        assert_eq!((cursor.pixels[0], resources, live_dma_pages()), (0x12_3456, 2, pages), "{fault:?}");
    }
    assert_eq!(live_dma_pages(), 0);
}

#[test]
fn a_device_that_stays_hostile_never_hangs_the_driver() {
    for fault in HOSTILE.into_iter().chain([Fault::WritesNoise, Fault::RefusesEverything]) {
        let mut rig = Rig::new();
        rig.bus.set_fault(Some(fault));
        assert!((0..5).all(|number| rig.show(number).is_err()), "{fault:?}");
        assert!(rig.scanout.preferred_size().is_err() && rig.scanout.gpu().edid(0).is_err(), "{fault:?}");
    }
}

#[test]
fn pages_stay_with_a_device_that_will_not_reset() {
    let mut rig = Rig::new();
    rig.bus.set_fault(Some(Fault::NeverResets));
    assert_eq!(rig.show(1), Err(Error::Timeout));
    assert_eq!(rig.show(2), Err(Error::Broken("did not finish its reset")));
    drop(rig.scanout);
    // The device wakes up and answers the first frame. The model panics if that lands in freed memory.
    rig.bus.set_fault(None);
    rig.bus.work();
    assert!(rig.bus.with(|gpu| gpu.screen(0)).is_some());
}

#[test]
fn refused_features_are_an_error() {
    let bus = Bus::new(model::Gpu::new(640, 480));
    bus.set_fault(Some(Fault::RefusesFeatures));
    assert_eq!(open(&bus).err(), Some(Error::Broken("refused features that it had offered")));
}

#[test]
fn a_pause_of_the_whole_machine_is_no_timeout() {
    /// Its first rest lasts an hour, in which the device does nothing either.
    struct Paused(Bus<model::Gpu>, Cell<u64>);

    impl Kernel for Paused {
        type Hal = HeapDma;
        type Transport = Bus<model::Gpu>;

        fn now_ns(&self) -> u64 {
            self.0.now_ns() + self.1.get()
        }

        fn rest(&self, deadline_ns: u64) {
            match self.1.replace(3_600_000_000_000) {
                0 => {}
                pause_ns => self.0.rest(deadline_ns - pause_ns),
            }
        }
    }

    let bus = Bus::new(model::Gpu::new(640, 480));
    assert_eq!(Gpu::new(Paused(bus.clone(), Cell::new(0)), bus).unwrap().preferred_size(), Ok((640, 480)));
}

#[test]
fn a_thousand_resizes_leak_nothing() {
    let mut rig = Rig::new();
    rig.bus.set_fault(Some(Fault::KeepsShownResources));
    assert_eq!(rig.scanout.preferred_size(), Ok((640, 480)));
    let pages = live_dma_pages();
    for step in 0..1000 {
        rig.bus.with(|gpu| gpu.resize_window(16 + step % 23, 16 + step % 13));
        let (width, height) = rig.scanout.preferred_size().unwrap();
        rig.scanout.attach(width, height, &rig.frames).unwrap();
        rig.scanout.present(1, Rect::sized(width, height)).and_then(|()| rig.scanout.finish()).unwrap();
        assert_eq!(rig.screen().unwrap().len() as u32, (16 + step % 23) * (16 + step % 13));
    }
    let resources = rig.bus.with(|gpu| gpu.resource_count());
    assert_eq!((resources, live_dma_pages(), rig.scanout.gpu().resets()), (1, pages, 0));
}

#[test]
fn the_old_picture_stays_until_the_new_one_unless_the_host_lacks_room_for_both() {
    let mut rig = Rig::new();
    rig.show(1).unwrap();
    rig.scanout.attach(WIDTH, HEIGHT, &rig.frames).unwrap();
    assert_eq!(rig.screen(), Some(picture(1)));
    rig.bus.with(|gpu| gpu.most_pixels = PIXELS);
    rig.scanout.attach(WIDTH, HEIGHT, &rig.frames).unwrap();
    assert_eq!((rig.screen(), rig.show(2), rig.screen()), (None, Ok(()), Some(picture(2))));
    rig.scanout.switch_off().unwrap();
    assert_eq!((rig.screen(), rig.bus.with(|gpu| gpu.resource_count())), (None, 0));
}

#[test]
fn the_cursor_moves_past_a_full_queue_and_hides() {
    let mut rig = Rig::new();
    rig.scanout.set_cursor(Some(&[7; 64 * 64]), (0, 0)).unwrap();
    (0..100).for_each(|x| rig.scanout.move_cursor(x, 5).unwrap());
    rig.bus.work();
    assert_eq!(rig.bus.with(|gpu| (gpu.cursor_place, gpu.cursor.is_some())), ((99, 5), true));
    rig.scanout.set_cursor(None, (0, 0)).unwrap();
    assert_eq!(rig.bus.with(|gpu| (gpu.resource_count(), gpu.cursor.is_some())), (1, false));
}

#[test]
fn the_size_comes_from_edid_when_no_output_is_enabled() {
    assert_eq!(open(&Bus::new(model::Gpu::new(0, 0))).unwrap().preferred_size(), Ok((800, 600)));
}

#[test]
fn a_picture_too_small_to_show_is_still_presented() {
    let mut rig = Rig::new();
    rig.scanout.attach(1, 1, &rig.frames).unwrap();
    assert_eq!((rig.show(0), rig.screen()), (Ok(()), None));
    assert!(matches!(rig.scanout.attach(0, 5, &rig.frames), Err(Error::Misuse(_))));
    assert!(matches!(rig.scanout.present(0, WHOLE), Err(Error::Misuse(_))));
}

#[test]
fn refusals_name_their_cause_and_tickets_do_not_outlive_a_reset() {
    let mut gpu = open(&Bus::new(model::Gpu::new(640, 480))).unwrap();
    let refusal = Error::Refused { command: 0x101, reason: Refusal::OUT_OF_MEMORY };
    assert_eq!(gpu.create_resource(Format::Bgrx, 1 << 16, 1 << 16), Err(refusal));
    let mut tickets: Vec<_> = (0..32).map(|_| gpu.submit(&Flush::default()).unwrap()).collect();
    assert_eq!(gpu.call(&GetDisplayInfo {}), Err(Error::Busy));
    gpu.reset().unwrap();
    assert!(gpu.display_info().is_ok());
    assert_eq!(gpu.finish(tickets.remove(0)), Err(Error::Abandoned));
}
