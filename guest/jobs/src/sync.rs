//! The primitives under the queue. This crate's unit tests put loom's in their place, to explore every interleaving.

#[cfg(not(test))]
pub(crate) use core::sync::atomic::{AtomicBool, AtomicUsize};
#[cfg(test)]
pub(crate) use loom::sync::atomic::{AtomicBool, AtomicUsize};

/// Defines a function that is `const` except under loom, whose constructors are not.
macro_rules! const_fn {
    ($(#[$doc:meta])* $visibility:vis fn $($rest:tt)*) => {
        #[cfg(not(test))]
        $(#[$doc])* $visibility const fn $($rest)*
        #[cfg(test)]
        $(#[$doc])* $visibility fn $($rest)*
    };
}
pub(crate) use const_fn;

/// A value that one core uses at a time.
#[cfg(not(test))]
pub(crate) struct Locked<T>(critical_section::Mutex<core::cell::RefCell<T>>);

#[cfg(not(test))]
impl<T> Locked<T> {
    pub(crate) const fn new(value: T) -> Self {
        Self(critical_section::Mutex::new(core::cell::RefCell::new(value)))
    }

    pub(crate) fn with<R>(&self, action: impl FnOnce(&mut T) -> R) -> R {
        critical_section::with(|section| action(&mut self.0.borrow_ref_mut(section)))
    }
}

#[cfg(test)]
pub(crate) struct Locked<T>(loom::sync::Mutex<T>);

#[cfg(test)]
impl<T> Locked<T> {
    pub(crate) fn new(value: T) -> Self {
        Self(loom::sync::Mutex::new(value))
    }

    pub(crate) fn with<R>(&self, action: impl FnOnce(&mut T) -> R) -> R {
        action(&mut self.0.lock().unwrap())
    }
}
