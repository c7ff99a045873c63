//! Carving typed values out of lent bytes.
#![allow(unsafe_code, reason = "bytes become values here, and nowhere else")]

use bytemuck::Pod;

/// Hands out pieces of a byte slice, front to back. Values placed in it are never dropped.
///
/// ```
/// let mut memory = [0; 64];
/// let mut arena = smalti_render::Arena::new(&mut memory);
/// assert_eq!(arena.filled(3, |index| index as u32 * 2).unwrap(), [0, 2, 4]);
/// assert!(arena.plain::<u64>(8).is_none());
/// ```
#[derive(Debug, Default)]
pub struct Arena<'m> {
    free: &'m mut [u8],
}

impl<'m> Arena<'m> {
    /// An arena over `memory`, whose contents become unspecified.
    pub fn new(memory: &'m mut [u8]) -> Self {
        Self { free: memory }
    }

    /// How many bytes are left.
    #[inline]
    pub fn remaining(&self) -> usize {
        self.free.len()
    }

    /// The next `len` bytes that start at a multiple of `align`, a power of two.
    #[inline(always)]
    pub fn bytes(&mut self, len: usize, align: usize) -> Option<&'m mut [u8]> {
        let padding = self.free.as_ptr().addr().wrapping_neg() & (align - 1);
        self.free.split_off_mut(..padding.checked_add(len)?).map(|bytes| &mut bytes[padding..])
    }

    /// `count` values that hold whatever the memory held. It costs nothing, however many.
    #[inline(always)]
    pub fn plain<T: Pod>(&mut self, count: usize) -> Option<&'m mut [T]> {
        self.bytes(size_of::<T>().checked_mul(count)?, align_of::<T>()).map(bytemuck::cast_slice_mut)
    }

    /// `count` values made by `make`, which is given each one's index.
    #[inline(always)]
    pub fn filled<T>(&mut self, count: usize, mut make: impl FnMut(usize) -> T) -> Option<&'m mut [T]> {
        let first: *mut T = self.bytes(size_of::<T>().checked_mul(count)?, align_of::<T>())?.as_mut_ptr().cast();
        for index in 0..count {
            // SAFETY: the bytes are ours alone, aligned, and enough for `count` values.
            unsafe { first.add(index).write(make(index)) };
        }
        // SAFETY: it does nothing. The compiler must assume that it wrote the padding within the values,
        // so the lender never gets undefined bytes back.
        unsafe { core::arch::asm!("/* {} */", in(reg) first.expose_provenance(), options(nostack, preserves_flags)) };
        // SAFETY: all `count` values were just written, and the bytes are borrowed for `'m`.
        Some(unsafe { core::slice::from_raw_parts_mut(first, count) })
    }

    /// Moves one value in.
    #[inline(always)]
    pub fn place<T>(&mut self, value: T) -> Option<&'m mut T> {
        let mut value = Some(value);
        self.filled(1, |_| value.take().expect("made once"))?.first_mut()
    }

    /// All the bytes that are left.
    pub fn rest(self) -> &'m mut [u8] {
        self.free
    }
}
