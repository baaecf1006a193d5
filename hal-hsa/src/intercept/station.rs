//! What the queues of one GPU share.

use super::kernels::{self, Kernels};
use super::turnstile::Turnstile;
use super::{Attachment, Host, Ids, Order};
use crate::sys::*;
use crate::{Error, Gpu, HsaHal, lock};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, Once};
use wavetally_engine::collect::*;

pub struct Station {
    pub gpu: Gpu,
    pub turnstile: Turnstile,
    /// Measured dispatches that are not yet over.
    pub pending: AtomicU64,
    host: Arc<dyn Host>,
    ids: Arc<Ids>,
    asked: Once,
    choosing: AtomicBool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    kernels: Kernels,
    collector: Option<Collector<HsaHal>>,
    attachment: Option<Attachment>,
}

/// A dispatch that has begun, as needed to report its failure.
pub struct Chosen {
    pub ticket: Ticket,
    dispatch: Dispatch,
    user_data: u64,
}

impl Station {
    pub fn new(gpu: Gpu, host: Arc<dyn Host>, ids: Arc<Ids>) -> Self {
        let (turnstile, pending, state) = Default::default();
        Self {
            gpu,
            turnstile,
            pending,
            host,
            ids,
            asked: Once::new(),
            choosing: true.into(),
            state,
        }
    }

    pub fn trouble(&self, error: &Error) {
        let _ = catch_unwind(AssertUnwindSafe(|| self.host.trouble(&self.gpu, error)));
    }

    /// Runs code that calls the host. If that panics, the tool is dropped and never called again.
    fn guarded<T>(&self, action: impl FnOnce(&mut State) -> Option<T>) -> Option<T> {
        catch_unwind(AssertUnwindSafe(|| action(&mut lock(&self.state)))).unwrap_or_else(|_| {
            self.stop_choosing();
            std::mem::forget(lock(&self.state).attachment.take());
            self.trouble(&Error::Panicked);
            None
        })
    }

    /// How a new queue is to be run, and the packet that it must start with. `None` leaves it alone.
    pub fn attach(&self) -> Result<Option<(Order, Option<Packet>)>, Error> {
        let mut outcome = Ok(());
        self.asked.call_once(|| {
            outcome = HsaHal::new(&self.gpu).map(|hal| {
                self.guarded(|state| {
                    let collector = state.collector.insert(Collector::new(hal));
                    state.attachment = self.is_choosing().then(|| self.host.attach(collector))?;
                    Some(())
                });
            });
        });
        outcome?;
        let State { collector: Some(collector), attachment: Some(attachment), .. } =
            &mut *lock(&self.state)
        else {
            return Ok(None);
        };
        let enable =
            (attachment.order == Order::Concurrent).then(|| collector.hal_mut().enable_packet());
        Ok(Some((attachment.order, enable.transpose()?)))
    }

    pub fn load(&self, executable: hsa_executable_t) {
        match kernels::symbols(&self.gpu, executable) {
            Ok(symbols) => lock(&self.state).kernels.load(executable.handle, symbols),
            Err(error) => self.trouble(&error),
        }
    }

    pub fn unload(&self, executable: hsa_executable_t) {
        lock(&self.state).kernels.unload(executable.handle);
    }

    fn is_choosing(&self) -> bool {
        self.choosing.load(Ordering::Acquire)
    }

    pub fn stop_choosing(&self) {
        self.choosing.store(false, Ordering::Release);
    }

    /// Numbers a dispatch and offers it to the tool. `ready` says whether it could be measured.
    pub fn begin(
        &self,
        mut dispatch: Dispatch,
        descriptor: u64,
        ready: Result<(), Error>,
    ) -> Option<(Chosen, Launch)> {
        self.guarded(|State { kernels, collector, attachment }| {
            let attachment = attachment.as_mut().filter(|_| self.is_choosing());
            let (collector, Attachment { tool, order }) = collector.as_mut().zip(attachment)?;
            let kernel = kernels.at(descriptor, &self.gpu, &self.ids);
            (dispatch.id, dispatch.kernel) = (self.ids.dispatch(), kernel.id);
            let choice = tool.dispatch(&dispatch, kernel)?;
            let user_data = choice.user_data;
            let launch = ready.map_err(Into::into).and_then(|()| {
                let launch = collector.begin(&dispatch, choice)?;
                if launch.exclusive && *order != Order::Serialised {
                    collector.cancel(launch.ticket)?;
                    return Err(Error::NotSerialised.into());
                }
                Ok(launch)
            });
            let launch = launch
                .map_err(|error| tool.failure(Failure { dispatch, user_data, error }))
                .ok()?;
            self.pending.fetch_add(1, Ordering::Relaxed);
            Some((Chosen { ticket: launch.ticket, dispatch, user_data }, launch))
        })
    }

    /// Ends a dispatch whose buffer the GPU will not write to again.
    pub fn end(
        &self,
        Chosen { ticket, dispatch, user_data }: Chosen,
        timing: Result<Timing, Error>,
    ) {
        self.guarded(|State { collector, attachment, .. }| {
            let collector = collector.as_mut()?;
            let outcome = match timing {
                Ok(timing) => collector.complete(ticket, timing),
                Err(error) => collector.cancel(ticket).and(Err(error.into())),
            };
            let outcome = outcome
                .unwrap_or_else(|error| Outcome::Failure(Failure { dispatch, user_data, error }));
            outcome.deliver(&mut *attachment.as_mut()?.tool);
            Some(())
        });
    }

    /// Reports what is still in flight as failed, and drops the tool.
    pub fn detach(&self) {
        self.guarded(|State { collector, attachment, .. }| {
            let (collector, mut attachment) = collector.as_mut().zip(attachment.take())?;
            collector.give_up(&Error::Abandoned.into(), |failure| attachment.tool.failure(failure));
            // An error means that no counters were left running, or that they cannot be stopped.
            collector.stop().ok()
        });
    }

    /// Gives ROCr back all that the GPU is done with.
    pub fn release(&self) {
        lock(&self.state).collector = None;
    }
}
