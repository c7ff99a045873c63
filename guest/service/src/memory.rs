//! Carves the guest's free RAM into blocks that give themselves back. There is no global allocator: every request
//! names its region and can fail.
#![allow(unsafe_code)]

use core::alloc::Layout;
use core::cell::RefCell;
use core::marker::PhantomData;
use core::ops::{Deref, DerefMut};
use core::ptr::NonNull;
use core::{iter, slice};

use bytemuck::Pod;
use linked_list_allocator::Heap;

/// Blocks start and end on cache lines, which also keeps every gap between them large enough to be used again.
const LINE: usize = 64;

/// No free stretch of memory is long enough.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("out of memory: {needed} bytes are needed in one piece, and {free} are free")]
pub struct OutOfMemory {
    /// The size of the request in bytes.
    pub needed: usize,
    /// All free bytes, in however many pieces.
    pub free: usize,
}

/// A borrowed region of RAM, handed out first fit.
pub struct Memory<'m> {
    gaps: RefCell<Heap>,
    region: PhantomData<&'m mut [u8]>,
}

impl<'m> Memory<'m> {
    /// Manages `region`, without touching more than its first bytes.
    pub fn new(region: &'m mut [u8]) -> Self {
        let start = region.as_ptr().align_offset(LINE).min(region.len());
        let region = &mut region[start..];
        let gaps = match region.len() / LINE * LINE {
            0 => Heap::empty(),
            // SAFETY: the bytes are borrowed exclusively for 'm, which neither this value nor a block outlives.
            size => unsafe { Heap::new(region.as_mut_ptr(), size) },
        };
        Self { gaps: RefCell::new(gaps), region: PhantomData }
    }

    /// The size of the region in bytes.
    pub fn total_bytes(&self) -> usize {
        self.gaps.borrow().size()
    }

    /// The bytes that no block holds.
    pub fn free_bytes(&self) -> usize {
        self.gaps.borrow().free()
    }

    /// Takes `len` items with whatever contents the memory has, which costs no time however many they are.
    pub fn reserve<T: Pod>(&self, len: usize) -> Result<Block<'_, T>, OutOfMemory> {
        let mut block = self.empty(len, false)?;
        block.len = len;
        Ok(block)
    }

    /// Takes `most` bytes, or nearly as many as there are in one piece, but no fewer than `least`.
    pub fn reserve_up_to(&self, least: usize, most: usize) -> Result<Block<'_, u8>, OutOfMemory> {
        let shrinking = iter::successors(Some(most.min(self.free_bytes())), |size| Some(size - size.div_ceil(16)));
        shrinking
            .take_while(|&size| size > least)
            .find_map(|size| self.reserve(size).ok())
            .map_or_else(|| self.reserve(least), Ok)
    }

    /// Takes `len` copies of `value`.
    pub fn filled<T: Clone>(&self, len: usize, value: T) -> Result<Block<'_, T>, OutOfMemory> {
        let mut block = self.list(len)?;
        block.extend(iter::repeat_n(value, len));
        Ok(block)
    }

    /// Takes an empty block with room to [`push`](Block::push) `capacity` items.
    pub fn list<T>(&self, capacity: usize) -> Result<Block<'_, T>, OutOfMemory> {
        self.empty(capacity, true)
    }

    fn empty<T>(&self, capacity: usize, may_have_padding: bool) -> Result<Block<'_, T>, OutOfMemory> {
        let needed = size_of::<T>().saturating_mul(capacity);
        let error = OutOfMemory { needed, free: self.free_bytes() };
        let layout = Layout::from_size_align(needed.max(1), align_of::<T>().max(LINE)).map_err(|_| error)?;
        let layout = layout.pad_to_align();
        let start = self.gaps.borrow_mut().allocate_first_fit(layout).map_err(|()| error)?;
        Ok(Block {
            start: start.cast(),
            len: 0,
            capacity,
            layout,
            may_have_padding,
            gaps: &self.gaps,
            items: PhantomData,
        })
    }
}

/// A slice of [`Memory`], given back when dropped.
pub struct Block<'m, T> {
    start: NonNull<T>,
    len: usize,
    capacity: usize,
    layout: Layout,
    may_have_padding: bool,
    gaps: &'m RefCell<Heap>,
    items: PhantomData<T>,
}

// SAFETY: a shared block gives access to its items alone; `gaps` is used only when the block is dropped.
unsafe impl<T: Sync> Sync for Block<'_, T> {}

impl<T> Block<'_, T> {
    /// Appends an item.
    ///
    /// # Panics
    /// If the block is full.
    pub fn push(&mut self, item: T) {
        assert!(self.len < self.capacity, "a block of {} items is full", self.capacity);
        // SAFETY: the place lies inside the block and holds no item yet.
        unsafe { self.start.add(self.len).write(item) };
        self.len += 1;
    }
}

impl<T> Extend<T> for Block<'_, T> {
    fn extend<I: IntoIterator<Item = T>>(&mut self, items: I) {
        items.into_iter().for_each(|item| self.push(item));
    }
}

impl<T> Deref for Block<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: the block owns `len` items, each either pushed or plain data over initialised bytes.
        unsafe { slice::from_raw_parts(self.start.as_ptr(), self.len) }
    }
}

impl<T> DerefMut for Block<'_, T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as in `deref`, and the block is borrowed exclusively.
        unsafe { slice::from_raw_parts_mut(self.start.as_ptr(), self.len) }
    }
}

impl<T> Drop for Block<'_, T> {
    fn drop(&mut self) {
        // SAFETY: the items are valid and are not used again.
        unsafe { core::ptr::drop_in_place::<[T]>(&mut **self) };
        if self.may_have_padding {
            // SAFETY: the bytes lie inside the block. Clearing padding keeps all free memory initialised for `reserve`.
            unsafe { self.start.write_bytes(0, self.len) };
        }
        // SAFETY: the block came from these gaps with this layout.
        unsafe { self.gaps.borrow_mut().deallocate(self.start.cast(), self.layout) };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_keep_their_contents_and_freed_ones_join_up() {
        let mut region = vec![0; 1 << 16];
        let memory = Memory::new(&mut region[1..]);
        let mut blocks: Vec<_> = (0..40).map(|n| (n, memory.filled(n * 7, n).unwrap())).collect();
        blocks.retain(|(n, _)| n % 3 == 0);
        blocks.extend((1..20).map(|n| (n, memory.filled(n * 11, n).unwrap())));
        assert!(blocks.iter().all(|(n, block)| block.iter().all(|item| item == n)));
        drop(blocks);
        assert_eq!(memory.reserve::<u8>(memory.total_bytes()).unwrap().len(), memory.total_bytes());
    }

    #[test]
    fn impossible_sizes_are_errors() {
        let mut region = [0; 1024];
        assert!(Memory::new(&mut region[..3]).reserve::<u8>(1).is_err());
        let memory = Memory::new(&mut region);
        for len in [1024, usize::MAX / 8, usize::MAX] {
            assert_eq!(memory.reserve::<u32>(len).err().map(|error| error.free), Some(memory.total_bytes()));
        }
    }

    #[test]
    fn a_list_drops_its_items() {
        let mut region = [0; 1024];
        let memory = Memory::new(&mut region);
        let mut list = memory.list(2).unwrap();
        list.push(memory.reserve::<u8>(100).unwrap());
        drop(list);
        assert_eq!(memory.free_bytes(), memory.total_bytes());
    }
}
