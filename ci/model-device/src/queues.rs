//! The device's side of split virtqueues.

use std::collections::BTreeMap;

use crate::{Fault, memory};

const DESCRIPTOR_BYTES: u64 = 16;
const NEXT: u64 = 1;
const WRITE: u64 = 2;

#[derive(Default)]
pub(crate) struct Ring {
    pub size: u16,
    pub descriptors: u64,
    pub available: u64,
    pub used: u64,
    pub next_available: u16,
    pub next_used: u16,
}

/// A descriptor chain that the device holds.
pub(crate) struct Chain {
    queue: u16,
    head: u16,
    pub request: Vec<u8>,
    reply: Option<(u64, usize)>,
}

impl Chain {
    pub fn room(&self) -> usize {
        self.reply.map_or(0, |(_, len)| len)
    }
}

/// The queues that the driver has set up, and the fault that is switched on.
#[derive(Default)]
pub struct Queues {
    pub(crate) rings: BTreeMap<u16, Ring>,
    pub(crate) fault: Option<Fault>,
    pub(crate) answers: Vec<(Chain, Vec<u8>)>,
}

impl Queues {
    pub(crate) fn has(&self, fault: Fault) -> bool {
        self.fault == Some(fault)
    }

    pub(crate) fn take(&mut self, queue: u16) -> Option<Chain> {
        let ring = self.rings.get_mut(&queue)?;
        let published = memory::read_number(ring.available + 2, 2) as u16;
        let waiting = match self.fault {
            Some(Fault::StallsAtWrap) => published.saturating_sub(ring.next_available),
            Some(Fault::StallsWhenFull) if queue == 0 => published.wrapping_sub(ring.next_available) % (ring.size / 2),
            _ => published.wrapping_sub(ring.next_available),
        };
        if waiting == 0 {
            return None;
        }
        let head = memory::read_number(ring.available + 4 + 2 * u64::from(ring.next_available % ring.size), 2);
        ring.next_available = ring.next_available.wrapping_add(1);
        let mut chain = Chain { queue, head: head as u16, request: Vec::new(), reply: None };
        let mut next = Some(head);
        while let Some(index) = next {
            assert!(index < ring.size.into());
            let at = ring.descriptors + DESCRIPTOR_BYTES * index;
            let (address, len) = (memory::read_number(at, 8), memory::read_number(at + 8, 4) as usize);
            let flags = memory::read_number(at + 12, 2);
            next = (flags & NEXT != 0).then(|| memory::read_number(at + 14, 2));
            if flags & WRITE != 0 {
                assert!(chain.reply.replace((address, len)).is_none());
            } else if index == head || self.fault != Some(Fault::FirstDescriptorOnly) {
                chain.request.extend(memory::read(address, len));
            }
            if self.fault == Some(Fault::ScribblesOnDescriptors) {
                memory::write(at, &[0xff; DESCRIPTOR_BYTES as usize]);
            }
        }
        Some(chain)
    }

    pub(crate) fn take_all(&mut self, queue: u16) -> Vec<Chain> {
        std::iter::from_fn(|| self.take(queue)).collect()
    }

    pub(crate) fn answer(&mut self, chain: Chain, mut reply: Vec<u8>) {
        reply.truncate(chain.room());
        self.answers.push((chain, reply));
    }

    /// Returns the answered chains to the driver, and says whether there were any.
    pub(crate) fn publish(&mut self) -> bool {
        let mut answers = std::mem::take(&mut self.answers);
        if self.has(Fault::AnswersOutOfOrder) {
            answers.reverse();
        }
        for (Chain { queue, head, reply: place, .. }, reply) in &answers {
            let (id, len) = (u32::from(*head), reply.len() as u32);
            match (place, self.fault) {
                (None, _) | (_, Some(Fault::WritesNothing)) => {}
                (Some((address, room)), Some(Fault::WritesNoise)) => memory::write(*address, &vec![0xa5; *room]),
                (Some((address, _)), _) => memory::write(*address, reply),
            }
            let entries = match self.fault {
                Some(Fault::ImpossibleId) => vec![(0x7fff, len)],
                Some(Fault::UnheldId) => vec![(id + 1, len)],
                Some(Fault::ReturnsTwice) => vec![(id, len); 2],
                Some(Fault::HugeLength) => vec![(id, u32::MAX)],
                Some(Fault::TinyLength) => vec![(id, 1)],
                _ => vec![(id, len)],
            };
            let jump = if self.has(Fault::IndexJumps) { 1000 } else { 0 };
            let ring = self.rings.get_mut(queue).unwrap();
            for (id, len) in entries {
                let at = ring.used + 4 + 8 * u64::from(ring.next_used % ring.size);
                memory::write(at, &[id.to_le_bytes(), len.to_le_bytes()].concat());
                ring.next_used = ring.next_used.wrapping_add(1);
            }
            memory::write(ring.used + 2, &ring.next_used.wrapping_add(jump).to_le_bytes());
        }
        !answers.is_empty()
    }
}
