//! What all drivers share: starting a device, waiting for it, and resetting it when it fails.
#![allow(unsafe_code)]

use virtio_drivers::PAGE_SIZE;
use virtio_drivers::transport::{DeviceStatus, Transport};

use crate::ring::Ring;
use crate::{Error, Kernel};

const VERSION_1: u64 = 1 << 32;

/// How long a device may be silent before it is notified again. Some lose a notification across a pause.
const REMINDER_NS: u64 = 100_000_000;
/// How often to look for the end of a reset, which raises no interrupt.
const RESET_POLL_NS: u64 = 1_000_000;

/// The queues of one kind of device, and the state that a reset wipes with them.
pub(crate) trait Queues<K: Kernel>: Sized {
    /// The features to accept, if they are offered.
    const FEATURES: u64;
    /// What setting up needs to know.
    type Plan: Copy;

    fn new(transport: &mut K::Transport, features: u64, plan: Self::Plan) -> Result<Self, Error>;

    /// Kicks every ring.
    fn kick(&mut self, transport: &mut K::Transport, again: bool);
}

/// A device that is started on demand, and stopped by any fault.
pub(crate) struct Device<K: Kernel, Q: Queues<K>> {
    pub kernel: K,
    pub transport: K::Transport,
    pub plan: Q::Plan,
    /// The features agreed at the last start.
    pub features: u64,
    /// How often the running device has been stopped.
    pub resets: u32,
    queues: Option<Q>,
}

impl<K: Kernel, Q: Queues<K>> Device<K, Q> {
    pub(crate) fn start(kernel: K, transport: K::Transport, plan: Q::Plan) -> Result<Self, Error> {
        let mut device = Self { kernel, transport, plan, features: 0, resets: 0, queues: None };
        device.with(|_| Ok(()))?;
        Ok(device)
    }

    /// The queues, unless the device is stopped.
    pub(crate) fn running(&mut self) -> Option<&mut Q> {
        self.queues.as_mut()
    }

    /// Uses the queues, starting the device first if need be, and stopping it if `action` finds it at fault.
    pub(crate) fn with<T>(&mut self, action: impl FnOnce(&mut Q) -> Result<T, Error>) -> Result<T, Error> {
        let result = match &mut self.queues {
            Some(queues) => action(queues),
            None => self.set_up().and_then(action),
        };
        result.map_err(|error| self.fail(error))
    }

    /// Stops the device if `error` is its fault.
    pub(crate) fn fail(&mut self, error: Error) -> Error {
        if matches!(error, Error::Timeout | Error::Broken(_)) && self.queues.is_some() {
            // The first fault is the one to report.
            self.stop().ok();
        }
        error
    }

    /// Resets the device and frees its queues.
    pub(crate) fn stop(&mut self) -> Result<(), Error> {
        let queues = self.queues.take();
        self.resets = self.resets.wrapping_add(queues.is_some().into());
        self.transport.set_status(DeviceStatus::empty());
        let mut patience = Patience::new(&self.kernel, self.kernel.timeout_ns());
        while !self.transport.get_status().is_empty() {
            if !patience.rest(&self.kernel, RESET_POLL_NS) {
                // The device may yet write to these pages, so nobody else may have them.
                core::mem::forget(queues);
                return Err(Error::Broken("did not finish its reset"));
            }
        }
        Ok(())
    }

    /// Notifies the device of new buffers.
    pub(crate) fn kick(&mut self) {
        if let Some(queues) = &mut self.queues {
            queues.kick(&mut self.transport, false);
        }
    }

    /// Rests until `look` finds something, for as long as a device may take.
    pub(crate) fn wait<T>(&mut self, look: impl FnMut(&mut Q) -> Result<Option<T>, Error>) -> Result<T, Error> {
        self.wait_for(self.kernel.timeout_ns(), look)
    }

    /// Rests until `look` finds something. After any error from waiting, the device is stopped.
    pub(crate) fn wait_for<T>(
        &mut self,
        timeout_ns: u64,
        mut look: impl FnMut(&mut Q) -> Result<Option<T>, Error>,
    ) -> Result<T, Error> {
        let mut patience = Patience::new(&self.kernel, timeout_ns);
        let mut reminders = 0;
        loop {
            let found = self.with(&mut look)?;
            self.kick();
            if let Some(found) = found {
                return Ok(found);
            }
            if patience.spent_ns / REMINDER_NS > reminders {
                reminders += 1;
                self.remind()?;
            } else if !patience.rest(&self.kernel, REMINDER_NS) {
                return Err(self.fail(Error::Timeout));
            }
        }
    }

    /// Has the device read `payload` where it lies, after `parts`, and waits until `look` says that it has.
    pub(crate) fn send_in_place<T, const N: usize>(
        &mut self,
        ring: fn(&mut Q) -> &mut Ring<K::Hal, N>,
        (slot, parts, payload, reply_len): (usize, &[&[u8]], &[u8], usize),
        timeout_ns: u64,
        look: impl FnMut(&mut Q) -> Result<Option<T>, Error>,
    ) -> Result<T, Error> {
        // SAFETY: before this function returns, the slot is back or the ring is gone.
        self.with(|queues| unsafe { ring(queues).lend_with(slot, parts, payload, reply_len) })?;
        let result = self.wait_for(timeout_ns, look);
        if self.running().is_some_and(|queues| ring(queues).is_lent(slot)) {
            self.stop()?;
        }
        result
    }

    fn remind(&mut self) -> Result<(), Error> {
        if self.transport.get_status().contains(DeviceStatus::DEVICE_NEEDS_RESET) {
            return Err(self.fail(Error::Broken("asked to be reset")));
        }
        if let Some(queues) = &mut self.queues {
            queues.kick(&mut self.transport, true);
        }
        Ok(())
    }

    /// `Transport::begin_init` would neither wait for the reset nor check that the features were accepted.
    fn set_up(&mut self) -> Result<&mut Q, Error> {
        self.stop()?;
        self.transport.set_status(DeviceStatus::ACKNOWLEDGE);
        self.transport.set_status(DeviceStatus::ACKNOWLEDGE | DeviceStatus::DRIVER);
        self.features = self.transport.read_device_features() & (Q::FEATURES | VERSION_1);
        self.transport.write_driver_features(self.features);
        self.transport.set_status(DeviceStatus::ACKNOWLEDGE | DeviceStatus::DRIVER | DeviceStatus::FEATURES_OK);
        if self.features & VERSION_1 != 0 && !self.transport.get_status().contains(DeviceStatus::FEATURES_OK) {
            return Err(Error::Broken("refused features that it had offered"));
        }
        self.transport.set_guest_page_size(PAGE_SIZE as u32);
        let queues = self.queues.insert(Q::new(&mut self.transport, self.features, self.plan)?);
        self.transport.finish_init();
        queues.kick(&mut self.transport, false);
        Ok(queues)
    }
}

impl<K: Kernel, Q: Queues<K>> Drop for Device<K, Q> {
    fn drop(&mut self) {
        self.stop().ok();
    }
}

/// Time spent waiting. A jump of the clock, as when the machine was paused, counts as one short rest.
struct Patience {
    spent_ns: u64,
    limit_ns: u64,
    last_ns: u64,
}

impl Patience {
    fn new(kernel: &impl Kernel, limit_ns: u64) -> Self {
        Self { spent_ns: 0, limit_ns, last_ns: kernel.now_ns() }
    }

    /// Rests for up to `most_ns`, or says that the time is up.
    fn rest(&mut self, kernel: &impl Kernel, most_ns: u64) -> bool {
        if self.spent_ns >= self.limit_ns {
            return false;
        }
        kernel.rest(self.last_ns.saturating_add(most_ns));
        let now_ns = kernel.now_ns();
        self.spent_ns += now_ns.saturating_sub(self.last_ns).min(most_ns);
        self.last_ns = now_ns;
        true
    }
}
