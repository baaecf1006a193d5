//! Does jobs on all cores and delivers their text in order, holding only a job or two a core.

use anyhow::Result;
use std::sync::mpsc::sync_channel;
use std::thread;

/// Past this, threads only wait for the one that writes.
const MOST_THREADS: usize = 16;

fn most_threads() -> usize {
    thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS)
}

/// How many jobs, with their text, are held at once.
pub fn most_jobs() -> usize {
    2 * most_threads()
}

/// Gives each of `jobs` to a worker made by `new_worker`, and the text that it made to `deliver`.
///
/// The text of everything before the first failed job is delivered.
pub fn run<Job: Send, Worker: FnMut(Job, &mut Vec<u8>) -> Result<()>>(
    mut jobs: impl Iterator<Item = Result<Job>>,
    new_worker: impl Fn() -> Worker + Sync,
    mut deliver: impl FnMut(&[u8]) -> Result<()>,
) -> Result<()> {
    let threads = most_threads().min(jobs.size_hint().1.unwrap_or(usize::MAX)).max(1);
    thread::scope(|scope| {
        let spawn = |_| {
            let (job_sender, job_receiver) = sync_channel::<(Result<Job>, Vec<u8>)>(2);
            let (text_sender, text_receiver) = sync_channel(2);
            let new_worker = &new_worker;
            scope.spawn(move || {
                let mut work = new_worker();
                for (job, mut text) in job_receiver {
                    text.clear();
                    let outcome = job.and_then(|job| work(job, &mut text));
                    // Nobody listens once another job has failed.
                    let _ = text_sender.send((outcome, text));
                }
            });
            (job_sender, text_receiver)
        };
        let lanes: Vec<_> = (0..threads).map(spawn).collect();
        let (mut sent, mut delivered) = (0, 0);
        let mut spare = Vec::new();
        loop {
            while sent - delivered < 2 * threads
                && let Some(job) = jobs.next()
            {
                // A worker that is gone has panicked, which the scope reports.
                let _ = lanes[sent % threads].0.send((job, std::mem::take(&mut spare)));
                sent += 1;
            }
            if delivered == sent {
                return Ok(());
            }
            let (outcome, text) = lanes[delivered % threads].1.recv()?;
            deliver(&text)?;
            outcome?;
            (delivered, spare) = (delivered + 1, text);
        }
    })
}
