//! A multiport console with one client, which loses what QEMU's loses.

use std::collections::VecDeque;

use virtio_drivers::transport::DeviceType;

use crate::{Device, Fault, Queues};

const DEVICE_READY: u8 = 0;
const DEVICE_ADD: u8 = 1;
const PORT_READY: u8 = 3;
const PORT_OPEN: u8 = 6;
const PORT_NAME: u8 = 7;

/// The model of a console.
#[derive(Default)]
pub struct Console {
    /// The names of ports 1 and up. The client connects to the last.
    names: Vec<&'static str>,
    news: Vec<Vec<u8>>,
    has_client: bool,
    is_open: bool,
    /// What the client has sent and the guest has no buffer for yet.
    pub to_guest: VecDeque<u8>,
    /// What the client has received.
    pub from_guest: Vec<u8>,
    /// Whether the client has stopped reading. A buffer taken meanwhile is never returned.
    pub is_stalled: bool,
    /// Whether the client leaves as soon as the guest writes.
    pub leaves_on_write: bool,
}

impl Console {
    /// A console with ports of these names, numbered from 1. The client connects to the last.
    pub fn new(names: &[&'static str]) -> Self {
        Self { names: names.to_vec(), ..Self::default() }
    }

    /// A client connects or leaves.
    pub fn set_client(&mut self, is_there: bool) {
        self.has_client = is_there;
        self.to_guest.clear();
        self.tell(self.port(), PORT_OPEN, is_there, "");
    }

    fn port(&self) -> u8 {
        self.names.len() as u8
    }

    fn tell(&mut self, port: u8, event: u8, value: bool, name: &str) {
        self.news.push([&[port, 0, 0, 0, event, 0, value.into(), 0], name.as_bytes()].concat());
    }

    fn obey(&mut self, port: u8, event: u8) {
        match event {
            DEVICE_READY => (1..=self.port()).for_each(|port| self.tell(port, DEVICE_ADD, true, "")),
            PORT_READY => {
                self.tell(port, PORT_NAME, true, &format!("{}\0", self.names[usize::from(port) - 1]));
                if port == self.port() && self.has_client {
                    self.tell(port, PORT_OPEN, true, "");
                }
            }
            PORT_OPEN => self.is_open |= port == self.port(),
            _ => panic!("unknown control event {event}"),
        }
    }
}

impl Device for Console {
    const KIND: DeviceType = DeviceType::Console;
    const FEATURES: u64 = 1 << 1;

    fn config(&self) -> Vec<u8> {
        vec![0, 0, 0, 0, 31, 0, 0, 0]
    }

    fn reset(&mut self, _fault: Option<Fault>) {
        self.is_open = false;
        self.news.clear();
    }

    fn work(&mut self, queues: &mut Queues) {
        let receive = 2 * u16::from(self.port()) + 2;
        for chain in queues.take_all(3) {
            self.obey(chain.request[0], chain.request[4]);
            queues.answer(chain, vec![]);
        }
        for chain in queues.take_all(receive + 1) {
            if self.leaves_on_write {
                self.set_client(false);
            } else if !self.is_stalled {
                self.from_guest.extend(chain.request.iter().filter(|_| self.has_client));
                queues.answer(chain, vec![]);
            }
        }
        for message in self.news.drain(..) {
            if let Some(chain) = queues.take(2) {
                queues.answer(chain, message);
            }
        }
        while self.is_open
            && !self.to_guest.is_empty()
            && let Some(chain) = queues.take(receive)
        {
            // Uneven, as reads from a socket are.
            let len = chain.room().min(self.to_guest.len() * 2 / 3 + 1);
            queues.answer(chain, self.to_guest.drain(..len).collect());
        }
    }
}
