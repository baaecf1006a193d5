//! The thread that follows the dispatches of one queue, in order.

use super::station::{Chosen, Station};
use crate::signal::{Progress, Signal, Waiter};
use crate::sys::hsa_amd_profiling_dispatch_time_t;
use crate::{Error, Runtime};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{Receiver, Sender};
use std::sync::{Arc, OnceLock};
use std::time::Duration;
use wavetally_engine::collect::Timing;

/// How soon a waiting follower notices that its queue has gone.
const SLICE: Duration = Duration::from_millis(20);

/// The signals of one dispatch. Both are 1 until it is under way.
pub struct Signals {
    /// The dispatch's own completion signal.
    pub done: Signal,
    /// Holds a serialised dispatch back until its turn.
    pub gate: Option<Signal>,
}

impl Signals {
    pub fn new(runtime: &Runtime, gated: bool) -> Result<Self, Error> {
        Ok(Self {
            done: Signal::new(runtime, 1, if gated { Waiter::Gpu } else { Waiter::Host })?,
            gate: gated.then(|| Signal::new(runtime, 1, Waiter::Gpu)).transpose()?,
        })
    }
}

pub struct Job {
    /// `None` for a dispatch that is not measured.
    pub chosen: Option<Chosen>,
    pub signals: Signals,
    /// Whether its last packet reports to [`Status::progress`].
    pub closed: bool,
}

/// What a lane and its follower share.
pub struct Status {
    /// Counts arrivals at a gate, and closing barriers.
    pub progress: Progress,
    pub pending: AtomicU64,
    /// Once the lane has closed, whether its queue was destroyed.
    destroyed: OnceLock<bool>,
}

impl Status {
    pub fn new(progress: Progress) -> Self {
        Self { progress, pending: AtomicU64::new(0), destroyed: OnceLock::new() }
    }

    pub fn close(&self, destroyed: bool) {
        self.destroyed.get_or_init(|| destroyed);
    }

    /// Whether `reached` came true before the lane closed.
    fn wait(&self, reached: impl Fn(Duration) -> bool) -> bool {
        while self.destroyed.get().is_none() {
            if reached(SLICE) {
                return true;
            }
        }
        reached(Duration::ZERO)
    }
}

pub struct Follower {
    station: Arc<Station>,
    status: Arc<Status>,
    used: Sender<Signals>,
    /// The progress that has been waited for.
    seen: u64,
}

impl Follower {
    pub fn new(station: Arc<Station>, status: Arc<Status>, used: Sender<Signals>) -> Self {
        Self { station, status, used, seen: 0 }
    }

    pub fn run(mut self, jobs: Receiver<Job>) {
        for job in jobs {
            let measured = job.chosen.is_some();
            if self.follow(&job) {
                self.deliver(job);
            } else if self.status.destroyed.get() == Some(&true) {
                job.chosen.into_iter().for_each(|c| self.station.end(c, Err(Error::Abandoned)));
            } else {
                // The GPU may still reach its packets.
                std::mem::forget(job);
            }
            self.status.pending.fetch_sub(1, Ordering::Release);
            self.station.pending.fetch_sub(measured.into(), Ordering::Release);
        }
    }

    /// Sees a dispatch through, and says whether it finished.
    fn follow(&mut self, job: &Job) -> bool {
        let Self { station, status, seen, .. } = self;
        let mut progresses = || {
            *seen += 1;
            status.wait(|timeout| status.progress.reaches(*seen, timeout))
        };
        match &job.signals.gate {
            Some(gate) => {
                progresses() && {
                    let _turn = station.turnstile.enter();
                    gate.store(0);
                    progresses()
                }
            }
            None if job.closed => progresses(),
            None if job.chosen.is_some() => status.wait(|t| job.signals.done.falls_to(0, t)),
            None => true,
        }
    }

    fn deliver(&self, Job { chosen, signals, .. }: Job) {
        let timed = chosen.map(|chosen| (chosen, self.timing(&signals.done)));
        signals.gate.iter().chain([&signals.done]).for_each(|signal| signal.store(1));
        let _ = self.used.send(signals);
        if let Some((chosen, timing)) = timed {
            self.station.end(chosen, timing);
        }
    }

    fn timing(&self, done: &Signal) -> Result<Timing, Error> {
        let (gpu, mut ticks) = (&self.station.gpu, hsa_amd_profiling_dispatch_time_t::default());
        let runtime = &gpu.runtime;
        // SAFETY: the signal is alive, and `ticks` is writable.
        unsafe {
            call!(
                runtime,
                amd.hsa_amd_profiling_get_dispatch_time_fn(gpu.agent(), done.raw(), &mut ticks)
            )
        }?;
        let [start_ns, end_ns] = [ticks.start, ticks.end].map(|ticks| runtime.nanoseconds(ticks));
        Ok(Timing { start_ns, end_ns, observed_ns: runtime.now_ns() })
    }
}
