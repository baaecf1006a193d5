//! Callbacks, and the calls that drive them.

use super::{
    Choice, CollectError, Collector, Dispatch, Failure, HalError, HalErrorKind, Kernel, Launcher,
    Outcome, Record, Trace,
};
use core::time::Duration;

/// A profiler's callbacks. Each dispatch that it chooses ends as one record or one failure.
pub trait Tool {
    /// What to measure of a dispatch that is about to be queued; `None` leaves it alone.
    fn dispatch(&mut self, dispatch: &Dispatch, kernel: &Kernel) -> Option<Choice>;

    /// Takes a measurement, which is only lent.
    fn record(&mut self, record: &Record<'_>);

    /// Learns that a dispatch will have no record.
    fn failure(&mut self, failure: Failure);

    /// Takes a thread trace, if it chose any.
    fn trace(&mut self, _trace: Trace) {}
}

impl Outcome<'_> {
    /// Calls the callback that it belongs to.
    pub fn deliver(self, tool: &mut (impl Tool + ?Sized)) {
        match self {
            Self::Record(record) => tool.record(&record),
            Self::Failure(failure) => tool.failure(failure),
            Self::Trace(trace) => tool.trace(trace),
            Self::Late => {}
        }
    }
}

impl<H: Launcher> Collector<H> {
    /// Runs a dispatch, measured as `tool` chooses. One that cannot be measured runs all the same;
    /// an error means that it did not run.
    pub fn dispatch(
        &mut self,
        dispatch: &Dispatch,
        kernel: &Kernel,
        tool: &mut (impl Tool + ?Sized),
    ) -> Result<(), CollectError> {
        let Some(choice) = tool.dispatch(dispatch, kernel) else {
            return Ok(self.hal.launch(dispatch, None)?);
        };
        let failure = |error| Failure { dispatch: *dispatch, user_data: choice.user_data, error };
        let launch =
            self.begin(dispatch, choice).map_err(|error| tool.failure(failure(error))).ok();
        let Err(error) = self.hal.launch(dispatch, launch.as_ref()) else { return Ok(()) };
        if let Some(launch) = launch {
            self.cancel(launch.ticket)?;
            tool.failure(failure(error.clone().into()));
        }
        Err(self.backend_failed(error, tool))
    }

    /// Delivers the dispatches that have finished, without waiting.
    pub fn poll(&mut self, tool: &mut (impl Tool + ?Sized)) -> Result<(), CollectError> {
        while self.deliver_next(Duration::ZERO, tool)? {}
        Ok(())
    }

    /// Delivers every dispatch in flight, unless `timeout` passes with none finishing. The rest
    /// then stay in flight: wait again, or [`give_up`](Self::give_up).
    pub fn wait(
        &mut self,
        timeout: Duration,
        tool: &mut (impl Tool + ?Sized),
    ) -> Result<(), CollectError> {
        while self.in_flight() > 0 {
            if !self.deliver_next(timeout, tool)? {
                return Err(CollectError::Timeout);
            }
        }
        Ok(())
    }

    fn deliver_next(
        &mut self,
        timeout: Duration,
        tool: &mut (impl Tool + ?Sized),
    ) -> Result<bool, CollectError> {
        let next = self.hal.next_finished(timeout).map_err(|e| self.backend_failed(e, tool))?;
        let Some((ticket, timing)) = next else { return Ok(false) };
        self.complete(ticket, timing)?.deliver(tool);
        Ok(true)
    }

    fn backend_failed(&mut self, error: HalError, tool: &mut (impl Tool + ?Sized)) -> CollectError {
        let lost = error.kind() == HalErrorKind::DeviceLost;
        let error = error.into();
        if lost {
            self.device_lost(&error, |failure| tool.failure(failure));
        }
        error
    }
}
