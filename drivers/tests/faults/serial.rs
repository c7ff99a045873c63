use smalti_drivers::Error;
use smalti_drivers::serial::Serial;
use smalti_model_device::{Bus, Console, live_dma_pages};

use crate::{HOSTILE, Simulated};

const SECOND_NS: u64 = 1_000_000_000;

struct Rig {
    bus: Bus<Console>,
    serial: Serial<Simulated<Console>>,
}

fn noise(len: usize) -> Vec<u8> {
    (0..len as u32).map(|index| (index.wrapping_mul(2_654_435_761) >> 24) as u8).collect()
}

impl Rig {
    fn new(ports: &[&'static str]) -> Self {
        let bus = Bus::new(Console::new(ports));
        Self { serial: Serial::new(Simulated(bus.clone()), bus.clone(), "smalti").unwrap(), bus }
    }

    fn connected() -> Self {
        let mut rig = Self::new(&["smalti"]);
        rig.bus.with(|console| console.set_client(true));
        assert_eq!(rig.settle(), Ok(true));
        rig
    }

    /// Lets driver and device talk for a while.
    fn settle(&mut self) -> Result<bool, Error> {
        (0..40).try_fold(false, |_, _| {
            self.bus.work();
            self.serial.is_connected()
        })
    }

    fn receive(&mut self, bytes: &[u8], buffer_len: usize) -> Result<Vec<u8>, Error> {
        self.bus.with(|console| console.to_guest.extend(bytes));
        let (mut received, mut buffer) = (Vec::new(), vec![0; buffer_len]);
        loop {
            self.bus.work();
            match self.serial.read(&mut buffer)? {
                0 => return Ok(received),
                len => received.extend(&buffer[..len]),
            }
        }
    }

    fn sent(&self) -> Vec<u8> {
        self.bus.work();
        self.bus.with(|console| std::mem::take(&mut console.from_guest))
    }
}

#[test]
fn bytes_arrive_whole_in_both_directions_whatever_their_sizes() {
    let mut rig = Rig::connected();
    for (total, piece) in [(100, 1), (30_000, 7), (600_000, 4096), (600_000, 4097), (5 << 20, 5 << 20)] {
        let bytes = noise(total);
        assert!(rig.receive(&bytes, piece).unwrap() == bytes);
        bytes.chunks(piece).for_each(|piece| rig.serial.write(piece, SECOND_NS).unwrap());
        assert!(rig.sent() == bytes);
    }
}

#[test]
fn the_port_is_found_by_name_among_many() {
    let mut rig = Rig::new(&[["other"; 29].as_slice(), &["smalti"]].concat());
    rig.bus.with(|console| console.set_client(true));
    assert_eq!(rig.settle(), Ok(true));
    assert_eq!(rig.receive(b"hello", 9).unwrap(), b"hello");

    let mut rig = Rig::new(&["smalti2"]);
    rig.bus.with(|console| console.set_client(true));
    assert_eq!(rig.settle(), Ok(false));
    assert_eq!(rig.serial.write(b"hello", SECOND_NS), Err(Error::Disconnected));
}

#[test]
fn nothing_of_one_client_reaches_the_next_and_nothing_leaks() {
    let mut rig = Rig::connected();
    let pages = live_dma_pages();
    for _ in 0..50 {
        rig.bus.with(|console| console.to_guest.extend(b"half a message"));
        rig.bus.work();
        assert_eq!(rig.serial.read(&mut [0; 2]), Ok(2));
        rig.bus.with(|console| [false, true].map(|is_there| console.set_client(is_there)));
        assert_eq!(rig.settle(), Err(Error::Disconnected));
        assert_eq!(rig.settle(), Ok(true));
        assert_eq!(rig.receive(b"hello", 99).unwrap(), b"hello");
    }
    assert_eq!(live_dma_pages(), pages);
}

#[test]
fn a_write_ends_when_the_client_leaves_or_stops_reading() {
    for (leaves, error) in [(true, Error::Disconnected), (false, Error::Timeout)] {
        let mut rig = Rig::connected();
        rig.bus.with(|console| (console.leaves_on_write, console.is_stalled) = (leaves, true));
        assert_eq!(rig.serial.write(&noise(100_000), SECOND_NS), Err(error));
        rig.bus.with(|console| {
            (console.leaves_on_write, console.is_stalled) = (false, false);
            console.set_client(true);
        });
        assert_eq!(rig.settle(), Ok(true));
        rig.serial.write(b"again", SECOND_NS).unwrap();
        assert_eq!(rig.sent(), b"again");
    }
}

#[test]
fn a_hostile_device_gives_an_error_and_the_port_comes_back() {
    for fault in HOSTILE {
        let mut rig = Rig::connected();
        rig.bus.set_fault(Some(fault));
        // News, data and a write, so that every queue is used.
        rig.bus.with(|console| console.set_client(true));
        let result = rig.receive(b"hello", 99).and_then(|_| rig.serial.write(&noise(9000), SECOND_NS));
        assert!(matches!(result, Err(Error::Timeout | Error::Broken(_))), "{fault:?}: {result:?}");
        rig.bus.set_fault(None);
        rig.bus.with(|console| console.set_client(true));
        assert_eq!(rig.settle(), Ok(true), "{fault:?}");
        assert_eq!(rig.receive(b"again", 99).unwrap(), b"again");
    }
    assert_eq!(live_dma_pages(), 0);
}
