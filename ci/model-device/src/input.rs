//! A tablet that also has keys and a wheel.

use std::collections::VecDeque;

use virtio_drivers::transport::DeviceType;
use zerocopy::IntoBytes;

use crate::{Device, Queues};

/// The model of an input device.
#[derive(Default)]
pub struct Input {
    /// The least and greatest value of both absolute axes, if it has them.
    pub range: Option<[i32; 2]>,
    /// The type, code and value of events that the driver has yet to get.
    pub events: VecDeque<(u16, u16, i32)>,
}

impl Device for Input {
    const KIND: DeviceType = DeviceType::Input;
    const FEATURES: u64 = 0;

    fn config(&self) -> Vec<u8> {
        let size = if self.range.is_some() { 20 } else { 0 };
        [&[0, 0, size, 0, 0, 0, 0, 0], self.range.unwrap_or_default().as_bytes()].concat()
    }

    fn work(&mut self, queues: &mut Queues) {
        while let Some(&(kind, code, value)) = self.events.front()
            && let Some(chain) = queues.take(0)
        {
            queues.answer(chain, [kind.as_bytes(), code.as_bytes(), value.as_bytes()].concat());
            self.events.pop_front();
        }
    }
}
