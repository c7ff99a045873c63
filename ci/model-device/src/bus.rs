//! The registers and the clock of a model device.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use virtio_drivers::transport::{DeviceStatus, DeviceType, InterruptStatus, Transport};
use virtio_drivers::{Error, PhysAddr};
use zerocopy::{FromBytes, Immutable, IntoBytes};

use crate::queues::Ring;
use crate::{Fault, Queues};

const VERSION_1: u64 = 1 << 32;
const LATE_NS: u64 = 2_000_000_000;
const WORK_NS: u64 = 10_000;

/// What one kind of device does.
pub trait Device {
    /// Its type.
    const KIND: DeviceType;
    /// The features that it offers.
    const FEATURES: u64;

    /// Its configuration space.
    fn config(&self) -> Vec<u8>;
    /// A write to that space.
    fn configure(&mut self, _offset: usize, _bytes: &[u8]) {}
    /// Forgets what the driver did.
    fn reset(&mut self, _fault: Option<Fault>) {}
    /// Takes buffers from the queues and answers them.
    fn work(&mut self, queues: &mut Queues);
}

struct State<D> {
    device: D,
    queues: Queues,
    status: DeviceStatus,
    now_ns: u64,
    /// When the device will look at its queues, if it has been notified.
    due_ns: Option<u64>,
    notifications: u64,
}

/// A handle on a model device: the driver's transport, and the test's way in.
pub struct Bus<D>(Arc<Mutex<State<D>>>);

impl<D> Clone for Bus<D> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<D: Device> Bus<D> {
    /// A sound device that has just been reset.
    pub fn new(device: D) -> Self {
        let (queues, status) = Default::default();
        Self(Arc::new(Mutex::new(State { device, queues, status, now_ns: 0, due_ns: None, notifications: 0 })))
    }

    /// Switches a fault on in place of any other, or all off.
    pub fn set_fault(&self, fault: Option<Fault>) {
        self.state().queues.fault = fault;
    }

    /// Looks at or changes the device.
    pub fn with<R>(&self, action: impl FnOnce(&mut D) -> R) -> R {
        action(&mut self.state().device)
    }

    /// The simulated clock.
    pub fn now_ns(&self) -> u64 {
        self.state().now_ns
    }

    /// Lets time pass until the device has answered something, or until `deadline_ns`.
    pub fn rest(&self, deadline_ns: u64) {
        let mut state = self.state();
        let due_ns = state.due_ns.take_if(|due_ns| *due_ns <= deadline_ns);
        let end_ns = due_ns.filter(|_| state.work()).unwrap_or(deadline_ns);
        state.now_ns = state.now_ns.max(end_ns);
    }

    /// Has the device work now, notified or not.
    pub fn work(&self) {
        self.state().work();
    }

    fn state(&self) -> MutexGuard<'_, State<D>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<D: Device> State<D> {
    fn work(&mut self) -> bool {
        match self.queues.fault {
            Some(Fault::NeedsReset) => self.status |= DeviceStatus::DEVICE_NEEDS_RESET,
            Some(Fault::Silent | Fault::NeverResets) => {}
            _ if self.status.contains(DeviceStatus::DRIVER_OK) => self.device.work(&mut self.queues),
            _ => {}
        }
        self.queues.publish()
    }
}

impl<D: Device> Transport for Bus<D> {
    fn device_type(&self) -> DeviceType {
        D::KIND
    }

    fn read_device_features(&mut self) -> u64 {
        D::FEATURES | VERSION_1
    }

    fn write_driver_features(&mut self, features: u64) {
        assert!(features & VERSION_1 != 0 && features & !(D::FEATURES | VERSION_1) == 0);
    }

    fn max_queue_size(&mut self, _queue: u16) -> u32 {
        64
    }

    fn notify(&mut self, _queue: u16) {
        let mut state = self.state();
        assert!(state.status.contains(DeviceStatus::DRIVER_OK), "notified before DRIVER_OK");
        state.notifications += 1;
        if !(state.queues.has(Fault::LosesNotifications) && state.notifications % 2 == 1) {
            let due_ns = state.now_ns + if state.queues.has(Fault::Late) { LATE_NS } else { WORK_NS };
            state.due_ns.get_or_insert(due_ns);
        }
    }

    fn get_status(&self) -> DeviceStatus {
        self.state().status
    }

    fn set_status(&mut self, mut status: DeviceStatus) {
        let state = &mut *self.state();
        match state.queues.fault {
            Some(Fault::NeverResets) if status.is_empty() => return,
            Some(Fault::RefusesFeatures) => status.remove(DeviceStatus::FEATURES_OK),
            fault if status.is_empty() => {
                state.device.reset(fault);
                state.queues.rings.clear();
                state.due_ns = None;
            }
            _ => {}
        }
        state.status = status;
    }

    fn set_guest_page_size(&mut self, _size: u32) {}

    fn requires_legacy_layout(&self) -> bool {
        false
    }

    fn queue_set(&mut self, queue: u16, size: u32, descriptors: PhysAddr, available: PhysAddr, used: PhysAddr) {
        let ring = Ring { size: size as u16, descriptors, available, used, ..Ring::default() };
        self.state().queues.rings.insert(queue, ring);
    }

    fn queue_unset(&mut self, queue: u16) {
        self.state().queues.rings.remove(&queue);
    }

    fn queue_used(&mut self, queue: u16) -> bool {
        self.state().queues.rings.contains_key(&queue)
    }

    fn ack_interrupt(&mut self) -> InterruptStatus {
        InterruptStatus::empty()
    }

    fn read_config_generation(&self) -> u32 {
        0
    }

    fn read_config_space<T: FromBytes + IntoBytes>(&self, offset: usize) -> Result<T, Error> {
        let config = self.state().device.config();
        let value = config.get(offset..).and_then(|bytes| T::read_from_prefix(bytes).ok());
        Ok(value.ok_or(Error::ConfigSpaceTooSmall)?.0)
    }

    fn write_config_space<T: IntoBytes + Immutable>(&mut self, offset: usize, value: T) -> Result<(), Error> {
        self.state().device.configure(offset, value.as_bytes());
        Ok(())
    }
}
