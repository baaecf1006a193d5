//! Runs a series on a thread of its own, while the next dispatches are read.

use anyhow::{Result, anyhow};
use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread::{self, JoinHandle};
use wavetally_engine::{EvaluateError, Series};

/// Dispatches are handed over once they fill this many numbers, or are this many.
const BATCH: usize = 32 << 10;

#[derive(Default)]
struct Batch {
    numbers: Vec<f64>,
    dispatches: usize,
}

pub struct Worker {
    batch: Batch,
    batches: SyncSender<Batch>,
    thread: JoinHandle<Result<Vec<f64>, EvaluateError>>,
}

impl Worker {
    pub fn start(mut series: Series) -> Result<Self> {
        let (batches, received) = sync_channel::<Batch>(16);
        let thread = thread::Builder::new().spawn(move || {
            let width = series.columns().len();
            for Batch { numbers, dispatches } in received {
                (0..dispatches)
                    .try_for_each(|row| series.push(&numbers[row * width..][..width]))?;
            }
            series.finish()
        })?;
        Ok(Self { batch: Batch::default(), batches, thread })
    }

    pub fn push(&mut self, row: &[f64]) {
        self.batch.numbers.extend_from_slice(row);
        self.batch.dispatches += 1;
        if self.batch.numbers.len().max(self.batch.dispatches) >= BATCH {
            let next =
                Batch { numbers: Vec::with_capacity(self.batch.numbers.len()), dispatches: 0 };
            // If the thread has stopped, `finish` says why.
            let _ = self.batches.send(std::mem::replace(&mut self.batch, next));
        }
    }

    pub fn finish(self) -> Result<Vec<f64>> {
        let _ = self.batches.send(self.batch);
        drop(self.batches);
        Ok(self.thread.join().map_err(|_| anyhow!("the thread that runs the panels failed"))??)
    }
}
