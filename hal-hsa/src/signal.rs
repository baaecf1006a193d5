//! Signals: counters that a GPU decrements and waits on.

use crate::sys::*;
use crate::{Error, Runtime};
use std::time::Duration;

/// Destroyed when dropped, so whoever drops it must know that no packet still names it.
#[derive(Debug)]
pub struct Signal {
    runtime: Runtime,
    pub handle: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Waiter {
    /// Takes one of the process's 4,096 driver events, to sleep on.
    Host,
    Gpu,
}

impl Signal {
    pub fn new(runtime: &Runtime, value: i64, waiter: Waiter) -> Result<Self, Error> {
        let kind = if waiter == Waiter::Gpu { HSA_AMD_SIGNAL_AMD_GPU_ONLY.into() } else { 0 };
        let (mut signal, anyone) = (hsa_signal_t::default(), std::ptr::null());
        // SAFETY: `signal` is writable, and no consumers are listed.
        unsafe {
            call!(runtime, amd.hsa_amd_signal_create_fn(value, 0, anyone, kind, &mut signal))
        }?;
        Ok(Self { runtime: runtime.clone(), handle: signal.handle })
    }

    pub fn raw(&self) -> hsa_signal_t {
        hsa_signal_t { handle: self.handle }
    }

    pub fn store(&self, value: i64) {
        if let Some(store) = self.runtime.tables().core.hsa_signal_store_screlease_fn {
            // SAFETY: the signal lives as long as `self`.
            unsafe { store(self.raw(), value) }
        }
    }

    /// Whether the value fell to `value` or below. ROCr may return before `timeout` has passed.
    pub fn falls_to(&self, value: i64, timeout: Duration) -> bool {
        let (below, ticks) = (HSA_SIGNAL_CONDITION_LT, self.runtime.ticks(timeout));
        self.runtime.tables().core.hsa_signal_wait_scacquire_fn.is_some_and(|wait| {
            // SAFETY: the signal lives as long as `self`.
            unsafe { wait(self.raw(), below, value + 1, ticks, HSA_WAIT_STATE_BLOCKED) <= value }
        })
    }
}

impl Drop for Signal {
    fn drop(&mut self) {
        // SAFETY: the signal is ours and is destroyed once. A failure only leaks it.
        let _ = unsafe { call!(self.runtime, core.hsa_signal_destroy_fn(self.raw())) };
    }
}

/// Counts the packets that have completed with one signal.
#[derive(Debug)]
pub struct Progress(pub Signal);

impl Progress {
    const START: i64 = 1 << 62;

    pub fn new(runtime: &Runtime) -> Result<Self, Error> {
        Signal::new(runtime, Self::START, Waiter::Host).map(Self)
    }

    pub fn reaches(&self, packets: u64, timeout: Duration) -> bool {
        self.0.falls_to(Self::START - packets as i64, timeout)
    }
}
