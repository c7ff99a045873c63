//! Remembers which meshes and textures the host has, by the address of their words.

use core::ops::{DerefMut, Range};

use bytemuck::{Pod, Zeroable};

/// One mesh or texture on the host.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Copy3d {
    /// The texture, or the mesh's vertices.
    pub resource: u32,
    /// The mesh's indices; zero for a texture.
    pub indices: u32,
    pub vertex_count: u32,
    /// The last frame that wrote the vertices.
    pub written_in: u32,
}

/// Room to note one mesh or texture that the host has.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Slot {
    /// Zero if the slot is free.
    address: usize,
    copy: Copy3d,
}

/// A hash table with linear probing, which is never more than half full.
pub(crate) struct Resident<S> {
    slots: S,
    len: usize,
}

impl<S: DerefMut<Target = [Slot]>> Resident<S> {
    pub fn new(mut slots: S) -> Self {
        slots.fill(Slot::zeroed());
        Self { slots, len: 0 }
    }

    /// Whether there is room for one more mesh and its texture.
    pub fn has_room(&self) -> bool {
        2 * (self.len + 2) <= self.slots.len()
    }

    /// The copy of `words`, which `make` supplies if there is none yet. That needs [room](Self::has_room).
    pub fn get_or_insert<E>(
        &mut self,
        words: &[u32],
        make: impl FnOnce() -> Result<Copy3d, E>,
    ) -> Result<&mut Copy3d, E> {
        let address = words.as_ptr().addr();
        let place = self.place_of(address);
        let slot = &mut self.slots[place];
        if slot.address == 0 {
            *slot = Slot { address, copy: make()? };
            self.len += 1;
        }
        Ok(&mut slot.copy)
    }

    /// Removes all whose words start at `addresses`, and hands each to `removed`.
    pub fn remove(&mut self, addresses: Range<usize>, mut removed: impl FnMut(Copy3d)) {
        let Some(free) = self.slots.iter().position(|slot| slot.address == 0).filter(|_| self.len != 0) else { return };
        // Going round from a free slot, each survivor can be placed again after all that its search passes.
        for place in (free..self.slots.len()).chain(0..free) {
            let slot = core::mem::replace(&mut self.slots[place], Slot::zeroed());
            if slot.address != 0 && addresses.contains(&slot.address) {
                self.len -= 1;
                removed(slot.copy);
            } else if slot.address != 0 {
                let place = self.place_of(slot.address);
                self.slots[place] = slot;
            }
        }
    }

    /// The slot that holds `address`, or else the free one that would.
    fn place_of(&self, address: usize) -> usize {
        let hash = (address as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32;
        let mut place = ((hash * self.slots.len() as u64) >> 32) as usize;
        while ![0, address].contains(&self.slots[place].address) {
            place = if place + 1 == self.slots.len() { 0 } else { place + 1 };
        }
        place
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn removing_a_range_leaves_all_others_findable() {
        let (memory, mut slots) = ([0; 4096], [Slot::zeroed(); 64]);
        for step in 1..100 {
            let mut table = Resident::new(&mut slots[..]);
            let starts: Vec<usize> = (0..31).map(|index| index * index * step % 4001).collect();
            for &start in &starts {
                assert!(table.has_room());
                let copy = Copy3d { resource: start as u32, ..Copy3d::default() };
                table.get_or_insert::<()>(&memory[start..], || Ok(copy)).unwrap();
            }
            let (freed, address) = (1000..2500, |start: usize| memory[start..].as_ptr().addr());
            table.remove(address(freed.start)..address(freed.end), |copy| {
                assert!(freed.contains(&(copy.resource as usize)))
            });
            for &start in &starts {
                let found = table.get_or_insert(&memory[start..], || Err(())).ok().map(|copy| copy.resource as usize);
                assert_eq!(found, Some(start).filter(|start| !freed.contains(start)));
            }
        }
    }
}
