//! What a backend does. It checks no state: the [`Collector`](super::Collector) has done that.

use super::{Dispatch, HalError, Launch, Ticket, Timing};
use crate::{Counter, Device, Layout};
use core::time::Duration;

/// One AQL packet, ready for a queue.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Packet(pub [u8; 64]);

/// The packets of one pass, bound to one buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Packets {
    /// Zeroes the counters and starts them.
    pub start: Packet,
    /// Copies the counts since the start into the buffer. It must come before `stop`.
    pub read: Packet,
    /// Stops the counters.
    pub stop: Packet,
}

/// The backend's name for an output buffer and its packets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BufferId(pub u64);

/// The counters of one GPU.
///
/// A buffer that is never released may still be written by the GPU, so a backend must not free it,
/// even when it is dropped.
pub trait Hal {
    /// The GPU, with its live topology.
    fn device(&self) -> &Device;

    /// Makes a buffer, and packets that count `counters`, in this order, into it.
    fn prepare(
        &mut self,
        counters: &[Counter],
        layout: &Layout,
    ) -> Result<(BufferId, Packets), HalError>;

    /// Lends the bytes of a buffer whose read packet has run, laid out as `prepare` was told.
    fn results(&mut self, buffer: BufferId) -> Result<&[u8], HalError>;

    /// Frees a buffer and its packets, of which none is in a queue.
    fn release(&mut self, buffer: BufferId);
}

/// A queue of the backend's own, for packets that surround no dispatch.
pub trait Queue: Hal {
    /// Queues packets, to run in order. After an error none of them runs.
    fn submit(&mut self, packets: &[Packet]) -> Result<(), HalError>;

    /// Whether all that was submitted has run, within `timeout`.
    fn drain(&mut self, timeout: Duration) -> Result<bool, HalError>;

    /// Takes the driver's profiler lock. Without it, other processes may not be counted.
    fn lock_device(&mut self) -> bool;

    /// Gives back a lock that was taken.
    fn unlock_device(&mut self);
}

/// A backend that runs dispatches itself, instead of intercepting them.
pub trait Launcher: Hal {
    /// Queues a dispatch, among the packets of `launch` if there is one. After an error none runs.
    fn launch(&mut self, dispatch: &Dispatch, launch: Option<&Launch>) -> Result<(), HalError>;

    /// Any one launch that has finished and was not yet reported, waiting up to `timeout` for it.
    fn next_finished(&mut self, timeout: Duration) -> Result<Option<(Ticket, Timing)>, HalError>;
}
