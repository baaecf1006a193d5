//! Writes a dump from any backend.

use super::{DeviceId, DumpWriter};
use wavetally_engine::collect::{Choice, Dispatch, Failure, Kernel, Record, Tool, Trace};

/// A [`Tool`] that writes down all that passes through it to another.
///
/// A failed write does not disturb collection: [`DumpWriter::finish`] reports it.
pub struct Recording<'a, T: ?Sized> {
    /// The dump.
    pub writer: &'a DumpWriter,
    /// The GPU whose collector calls this.
    pub device: DeviceId,
    /// Chooses what to measure.
    pub tool: &'a mut T,
}

impl<T: Tool + ?Sized> Tool for Recording<'_, T> {
    fn dispatch(&mut self, dispatch: &Dispatch, kernel: &Kernel) -> Option<Choice> {
        self.tool.dispatch(dispatch, kernel).inspect(|_| drop(self.writer.add_kernel(kernel)))
    }

    fn record(&mut self, record: &Record<'_>) {
        let _ = self.writer.record(self.device, record);
        self.tool.record(record);
    }

    fn failure(&mut self, failure: Failure) {
        let _ = self.writer.failure(self.device, &failure);
        self.tool.failure(failure);
    }

    fn trace(&mut self, trace: Trace) {
        let _ = self.writer.trace(self.device, &trace);
        self.tool.trace(trace);
    }
}
