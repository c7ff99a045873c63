//! Device registers.

/// A block of memory-mapped registers.
#[derive(Clone, Copy)]
pub struct Registers(u64);

impl Registers {
    /// # Safety
    ///
    /// A device must be at `base`, and be mapped whenever the block is used, at offsets that the device has.
    pub const unsafe fn new(base: u64) -> Self {
        Self(base)
    }

    pub fn read<T>(self, offset: u64) -> T {
        // SAFETY: promised to `new`.
        unsafe { ((self.0 + offset) as *const T).read_volatile() }
    }

    pub fn write<T>(self, offset: u64, value: T) {
        // SAFETY: promised to `new`.
        unsafe { ((self.0 + offset) as *mut T).write_volatile(value) }
    }
}
