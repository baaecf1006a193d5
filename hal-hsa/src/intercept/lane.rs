//! Rewrites the packets of one queue.

use super::follower::{Follower, Job, Signals, Status};
use super::station::Station;
use super::{Order, drain};
use crate::packet::{FENCED, IN_ORDER, as_dispatch, barrier, from_dispatch};
use crate::signal::Progress;
use crate::sys::hsa_kernel_dispatch_packet_t;
use crate::{Error, lock};
use std::cell::Cell;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use wavetally_engine::collect::{Dispatch, Packet};

thread_local! {
    /// 0 on ROCr's handler thread, which passes on what other threads queued when a ring is full.
    // SAFETY: `gettid` has no preconditions.
    pub static THREAD: Cell<u64> = Cell::new(unsafe { libc::gettid() } as u64);
}

pub struct Lane {
    station: Arc<Station>,
    status: Arc<Status>,
    order: Order,
    queue: u64,
    /// ROCr rewrites a queue on one thread at a time, so nobody waits for this while it rings.
    writing: Mutex<Writing>,
}

struct Writing {
    packets: Vec<Packet>,
    /// Goes before everything else.
    first: Option<Packet>,
    jobs: Option<Sender<Job>>,
    spare: Receiver<Signals>,
}

impl Lane {
    pub fn start(
        station: &Arc<Station>,
        queue: u64,
        order: Order,
        first: Option<Packet>,
    ) -> Result<(Self, JoinHandle<()>), Error> {
        let status = Arc::new(Status::new(Progress::new(&station.gpu.runtime)?));
        let ((jobs, inbox), (used, spare)) = (channel(), channel());
        let follower = Follower::new(station.clone(), status.clone(), used);
        let thread = thread::Builder::new().name("wavetally".into()).spawn(|| follower.run(inbox));
        let thread = thread.map_err(|error| Error::Thread(error.to_string()))?;
        let writing = Mutex::new(Writing { packets: Vec::new(), first, jobs: Some(jobs), spare });
        Ok((Self { station: station.clone(), status, order, queue, writing }, thread))
    }

    /// Calls `write` once: after a full ring, a second call would upset ROCr's bookkeeping.
    pub fn rewrite(&self, packets: &[Packet], first_index: u64, write: impl FnOnce(&[Packet])) {
        let mut writing = lock(&self.writing);
        let writing = &mut *writing;
        writing.packets.clear();
        writing.packets.extend(writing.first.take());
        for (index, packet) in (first_index..).zip(packets) {
            if as_dispatch(packet)
                .and_then(|dispatch| self.surround(writing, dispatch, index))
                .is_none()
            {
                writing.packets.push(*packet);
            }
        }
        write(&writing.packets);
    }

    fn describe(&self, packet: &hsa_kernel_dispatch_packet_t, index: u64) -> Dispatch {
        let workgroup = [packet.workgroup_size_x, packet.workgroup_size_y, packet.workgroup_size_z];
        Dispatch {
            correlation: index,
            queue: self.queue,
            thread: THREAD.get(),
            grid: [packet.grid_size_x, packet.grid_size_y, packet.grid_size_z],
            workgroup: workgroup.map(u32::from),
            lds_bytes: packet.group_segment_size,
            scratch_bytes: packet.private_segment_size,
            enqueued_ns: self.station.gpu.runtime.now_ns(),
            ..Dispatch::default()
        }
    }

    /// Writes a dispatch with our packets around it, or nothing if it is to go as it is.
    fn surround(
        &self,
        writing: &mut Writing,
        packet: hsa_kernel_dispatch_packet_t,
        index: u64,
    ) -> Option<()> {
        let Writing { packets, jobs, spare, .. } = writing;
        let (jobs, gated) = (jobs.as_ref()?, self.order == Order::Serialised);
        let signals = spare.try_recv().or_else(|_| Signals::new(&self.station.gpu.runtime, gated));
        let ready = signals.as_ref().map(drop).map_err(Error::clone);
        let begun = self.station.begin(self.describe(&packet, index), packet.kernel_object, ready);
        let signals = signals.inspect_err(|error| self.station.trouble(error)).ok()?;
        let (chosen, launch) = begun.unzip();

        let progress = self.status.progress.0.handle;
        if let Some(gate) = &signals.gate {
            packets.extend([barrier(IN_ORDER, 0, progress), barrier(IN_ORDER, gate.handle, 0)]);
        }
        if let Some((launch, markers)) = &launch {
            packets.extend(launch.before.iter().chain(markers));
        }
        let closed = match &launch {
            Some((launch, _)) if gated || !launch.after.is_empty() => {
                counted(packets, packet, &launch.after, signals.done.handle, progress)
            }
            Some(_) => timed(packets, packet, signals.done.handle, progress),
            None => {
                packets.push(from_dispatch(packet));
                packets.extend(gated.then(|| barrier(IN_ORDER, 0, progress)));
                gated
            }
        };
        self.status.pending.fetch_add(1, Ordering::Relaxed);
        // The follower takes jobs for as long as there is a sender.
        let _ = jobs.send(Job { chosen, signals, closed });
        Some(())
    }

    pub fn drain(&self) {
        drain(|| self.status.pending.load(Ordering::Acquire));
    }

    /// Lets the follower end. `destroyed` says that the GPU will run no more of this queue.
    pub fn close(&self, destroyed: bool) {
        self.status.close(destroyed);
        lock(&self.writing).jobs = None;
    }
}

/// The dispatch gets our signal, for its timestamps, and the application's moves to a barrier.
fn counted(
    packets: &mut Vec<Packet>,
    mut packet: hsa_kernel_dispatch_packet_t,
    after: &[Packet],
    done: u64,
    progress: u64,
) -> bool {
    let theirs = std::mem::replace(&mut packet.completion_signal.handle, done);
    packet.header |= IN_ORDER;

    packets.push(from_dispatch(packet));
    packets.extend((theirs != 0).then(|| barrier(IN_ORDER | FENCED, 0, theirs)));
    packets.extend(after);
    packets.push(barrier(IN_ORDER | FENCED, 0, progress));
    true
}

/// Adds no ordering of its own, and no packet unless the application has a signal to be told.
fn timed(
    packets: &mut Vec<Packet>,
    mut packet: hsa_kernel_dispatch_packet_t,
    done: u64,
    progress: u64,
) -> bool {
    let theirs = std::mem::replace(&mut packet.completion_signal.handle, done);
    packets.push(from_dispatch(packet));
    if theirs != 0 {
        // The second says when the first no longer needs our signal.
        packets.extend([barrier(FENCED, done, theirs), barrier(0, 0, progress)]);
    }
    theirs != 0
}
