//! Every thread that reads or decodes is started here. Queues are bounded, and so is memory.

use std::collections::VecDeque;
use std::sync::mpsc::{Receiver, SyncSender, channel, sync_channel};
use std::sync::{Mutex, OnceLock};
use std::thread::{JoinHandle, ScopedJoinHandle};
use std::{io, mem, thread};

/// Past this, threads only wait for the one that takes their results.
const MOST_THREADS: usize = 16;

/// How many jobs, with their output, [`in_order`] holds for each thread.
pub const JOBS_PER_THREAD: usize = 2;

/// How many threads are worth starting.
pub fn available() -> usize {
    // Finding out reads several files.
    static CORES: OnceLock<usize> = OnceLock::new();
    *CORES.get_or_init(|| thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS))
}

/// Runs `produce` on a thread, at most `depth` items ahead. It should end when a send fails.
pub fn ahead<T: Send + 'static>(
    depth: usize,
    produce: impl FnOnce(SyncSender<T>) + Send + 'static,
) -> io::Result<Receiver<T>> {
    let (sender, receiver) = sync_channel(depth);
    thread::Builder::new().spawn(move || produce(sender))?;
    Ok(receiver)
}

/// Runs `produce` on a thread, and hands what it sends to `consume` on this one. Once that has
/// failed, so does each send, and its error is the result.
pub fn pipeline<Item: Send, T: Send, E: Send + From<io::Error>>(
    produce: impl FnOnce(SyncSender<Item>) -> Result<T, E> + Send,
    consume: impl FnMut(Item) -> io::Result<()>,
) -> Result<T, E> {
    let (sender, items) = sync_channel(JOBS_PER_THREAD);
    thread::scope(|scope| {
        let producer = thread::Builder::new().spawn_scoped(scope, || produce(sender))?;
        let consumed = items.into_iter().try_for_each(consume);
        let produced = output_of(producer);
        consumed?;
        produced
    })
}

/// A thread that adds batches of items to a state, while its owner makes the next ones.
pub struct Consumer<Item, State> {
    batch: Vec<Item>,
    /// `None` once the thread has been told to end.
    sender: Option<SyncSender<Vec<Item>>>,
    /// Batches come back, since memory is freed most quickly by the thread that took it.
    returned: Receiver<Vec<Item>>,
    thread: Option<JoinHandle<io::Result<State>>>,
}

impl<Item: Send + 'static, State: Send + 'static> Consumer<Item, State> {
    /// Starts the thread. It stops at the first item that fails.
    pub fn new(mut state: State, add: fn(&mut State, &Item) -> io::Result<()>) -> io::Result<Self> {
        let (sender, batches) = sync_channel::<Vec<Item>>(JOBS_PER_THREAD);
        let (give_back, returned) = channel();
        let thread = thread::Builder::new().spawn(move || {
            for batch in batches {
                batch.iter().try_for_each(|item| add(&mut state, item))?;
                let _ = give_back.send(batch);
            }
            Ok(state)
        })?;
        Ok(Self { batch: Vec::new(), sender: Some(sender), returned, thread: Some(thread) })
    }

    /// Adds an item, and hands the batch on if that makes `batch_len`. An error is an earlier item's.
    pub fn push(&mut self, item: Item, batch_len: usize) -> io::Result<()> {
        self.batch.push(item);
        if self.batch.len() >= batch_len && !self.send() { self.join().map(drop) } else { Ok(()) }
    }

    /// The state, with every item added.
    pub fn finish(mut self) -> io::Result<State> {
        self.send();
        self.join()
    }

    fn send(&mut self) -> bool {
        let mut spare = self.returned.try_recv().unwrap_or_default();
        spare.clear();
        let batch = mem::replace(&mut self.batch, spare);
        self.sender.as_ref().is_some_and(|sender| sender.send(batch).is_ok())
    }

    fn join(&mut self) -> io::Result<State> {
        self.sender = None;
        let ended = self.thread.take().and_then(|thread| thread.join().ok());
        ended.unwrap_or_else(|| Err(io::Error::other("the thread that writes has stopped")))
    }
}

impl<Item, State> Drop for Consumer<Item, State> {
    fn drop(&mut self) {
        self.sender = None;
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

/// Gives each job to one of up to `threads` workers, and hands their outputs to `deliver` in the
/// order of the jobs. It stops after the output of the first job that fails.
///
/// A worker gets an output that `deliver` has had before, so that its memory is used again.
pub fn in_order<Job: Send, Output: Default + Send, E: Send, Worker>(
    threads: usize,
    jobs: impl Iterator<Item = Job>,
    new_worker: impl Fn() -> Worker + Sync,
    mut deliver: impl FnMut(&mut Output) -> Result<(), E>,
) -> Result<(), E>
where
    Worker: FnMut(Job, &mut Output) -> Result<(), E>,
{
    let most_jobs = jobs.size_hint().1.unwrap_or(usize::MAX);
    if most_jobs < 2 {
        return on_this_thread(jobs, new_worker(), deliver);
    }
    let (queue, queued) = channel::<(Job, Output, SyncSender<_>)>();
    let queued = Mutex::new(queued);
    let mut jobs = jobs.fuse();
    let work = || {
        let mut worker = new_worker();
        while let Some((job, mut output, reply)) = queued.lock().ok().and_then(|it| it.recv().ok())
        {
            let outcome = worker(job, &mut output);
            // Nobody listens once another job has failed.
            let _ = reply.send((outcome, output));
        }
    };
    thread::scope(|scope| {
        // Dropping it, on every way out, ends the workers.
        let queue = queue;
        let spawn = |_| thread::Builder::new().spawn_scoped(scope, work);
        let started = (0..threads.min(most_jobs)).flat_map(spawn).count();
        if started == 0 {
            return on_this_thread(jobs, new_worker(), deliver);
        }
        let mut spare = Output::default();
        let mut replies = VecDeque::new();
        loop {
            for job in jobs.by_ref().take(JOBS_PER_THREAD * started - replies.len()) {
                let (reply, replied) = sync_channel(1);
                let _ = queue.send((job, mem::take(&mut spare), reply));
                replies.push_back(replied);
            }
            // A worker that does not reply has panicked, which the scope reports.
            let Some(Ok((outcome, output))) = replies.pop_front().map(|it| it.recv()) else {
                return Ok(());
            };
            spare = output;
            deliver(&mut spare).and(outcome)?;
        }
    })
}

fn on_this_thread<Job, Output: Default, E>(
    mut jobs: impl Iterator<Item = Job>,
    mut worker: impl FnMut(Job, &mut Output) -> Result<(), E>,
    mut deliver: impl FnMut(&mut Output) -> Result<(), E>,
) -> Result<(), E> {
    let mut output = Output::default();
    jobs.try_for_each(|job| {
        let outcome = worker(job, &mut output);
        deliver(&mut output).and(outcome)
    })
}

/// [`in_order`] on all cores, for work that keeps nothing from one job to the next.
pub fn map_in_order<Job: Send, Output: Send, E: Send>(
    jobs: impl Iterator<Item = Job>,
    work: impl Fn(Job) -> Result<Output, E> + Sync,
    mut deliver: impl FnMut(Output) -> Result<(), E>,
) -> Result<(), E> {
    let worker = |job, output: &mut Option<Output>| work(job).map(|done| *output = Some(done));
    in_order(available(), jobs, || worker, |output| output.take().map_or(Ok(()), &mut deliver))
}

/// Does `here` on this thread, and meanwhile `there` on another, if one can be started.
pub fn join<A, B: Send>(here: impl FnOnce() -> A, there: impl Fn() -> B + Sync) -> (A, B) {
    thread::scope(|scope| {
        let other = thread::Builder::new().spawn_scoped(scope, &there);
        (here(), other.map_or_else(|_| there(), output_of))
    })
}

fn output_of<T>(thread: ScopedJoinHandle<'_, T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// The output of each of a few short jobs, in order. This thread works too, and none waits for
/// another, since waking a thread can take as long as a job.
pub fn map<Job: Send, Output: Send>(
    jobs: impl ExactSizeIterator<Item = Job> + Send,
    work: impl Fn(Job) -> Output + Sync,
) -> Vec<Output> {
    let threads = available().min(jobs.len());
    let jobs = Mutex::new(jobs.enumerate());
    let take_jobs = || {
        let own = std::iter::from_fn(|| jobs.lock().ok()?.next());
        Vec::from_iter(own.map(|(position, job)| (position, work(job))))
    };
    let mut done = thread::scope(|scope| {
        let spawn = |_| thread::Builder::new().spawn_scoped(scope, take_jobs);
        let others = Vec::from_iter((1..threads).flat_map(spawn));
        let mut done = take_jobs();
        done.extend(others.into_iter().flat_map(output_of));
        done
    });
    done.sort_by_key(|&(position, _)| position);
    done.into_iter().map(|(_, output)| output).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_jobs_give_their_outputs_in_order() {
        for count in [0, 1, 2, 500] {
            let slow_double = |job: u32| {
                thread::yield_now();
                2 * job
            };
            assert_eq!(map(0..count, slow_double), Vec::from_iter((0..count).map(|it| 2 * it)));
        }
    }

    fn keep_below_1000(kept: &mut Vec<u32>, &item: &u32) -> io::Result<()> {
        kept.push(item);
        if item < 1000 { Ok(()) } else { Err(io::ErrorKind::StorageFull.into()) }
    }

    #[test]
    fn a_pipeline_keeps_the_order_and_stops_with_the_error_of_its_consumer() {
        let run = |count: u32| {
            let mut kept = Vec::new();
            let produce = |sender: SyncSender<u32>| {
                (0..count).try_for_each(|item| sender.send(item)).map_err(io::Error::other)
            };
            (pipeline(produce, |item| keep_below_1000(&mut kept, &item)), kept)
        };
        let (outcome, kept) = run(1000);
        assert_eq!((outcome.ok(), kept), (Some(()), Vec::from_iter(0..1000)));
        let (outcome, kept) = run(u32::MAX);
        assert_eq!((outcome.unwrap_err().kind(), kept.len()), (io::ErrorKind::StorageFull, 1001));
    }

    #[test]
    fn a_consumer_takes_every_item_in_order() {
        let mut consumer = Consumer::new(Vec::new(), keep_below_1000).unwrap();
        (0..1000).for_each(|item| consumer.push(item, 7).unwrap());
        assert_eq!(consumer.finish().unwrap(), Vec::from_iter(0..1000));
    }

    #[test]
    fn a_consumer_gives_its_error_to_a_later_push_or_at_the_end() {
        let mut consumer = Consumer::new(Vec::new(), keep_below_1000).unwrap();
        let error = (0..2000).try_for_each(|item| consumer.push(item, 7)).unwrap_err();
        assert_eq!(error.kind(), io::ErrorKind::StorageFull);

        let mut consumer = Consumer::new(Vec::new(), keep_below_1000).unwrap();
        consumer.push(1000, 7).unwrap();
        assert_eq!(consumer.finish().unwrap_err().kind(), io::ErrorKind::StorageFull);
    }
}
