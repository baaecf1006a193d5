//! A plain, high-priority queue of our own.

use crate::packet::{FENCED, IN_ORDER, barrier};
use crate::signal::Progress;
use crate::sys::*;
use crate::{Error, Gpu, Runtime};
use std::ffi::c_void;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::time::{Duration, Instant};
use wavetally_engine::collect::Packet;

const SLOTS: u32 = 256;

#[derive(Debug)]
pub struct PrivateQueue {
    runtime: Runtime,
    queue: *mut hsa_queue_t,
    failed: Box<AtomicBool>,
    progress: Progress,
    written: u64,
    batches: u64,
}

// SAFETY: ROCr's queues belong to no thread, and only `&mut self` writes to this one.
unsafe impl Send for PrivateQueue {}

/// Without a callback, ROCr aborts the process when a queue fails.
unsafe extern "C" fn on_error(_: hsa_status_t, _: *mut hsa_queue_t, failed: *mut c_void) {
    // SAFETY: the flag outlives the queue.
    unsafe { &*failed.cast::<AtomicBool>() }.store(true, Ordering::Relaxed);
}

impl PrivateQueue {
    pub fn new(gpu: &Gpu) -> Result<Self, Error> {
        let (runtime, progress) = (gpu.runtime.clone(), Progress::new(&gpu.runtime)?);
        let (failed, mut queue) = (Box::new(AtomicBool::new(false)), std::ptr::null_mut());
        let (flag, kind, any) = (failed.as_ptr().cast(), HSA_QUEUE_TYPE_MULTI, u32::MAX);
        // SAFETY: `queue` is writable, and the flag is boxed beside the queue.
        unsafe {
            let agent = gpu.agent();
            call!(
                runtime,
                core.hsa_queue_create_fn(
                    agent,
                    SLOTS,
                    kind,
                    Some(on_error),
                    flag,
                    any,
                    any,
                    &mut queue
                )
            )?;
            // At normal priority samples only come a little later.
            let _ = call!(
                runtime,
                amd.hsa_amd_queue_set_priority_fn(queue, HSA_AMD_QUEUE_PRIORITY_HIGH)
            );
        }
        Ok(Self { runtime, queue, failed, progress, written: 0, batches: 0 })
    }

    pub fn submit(&mut self, packets: &[Packet]) -> Result<(), Error> {
        let core = &self.runtime.tables().core;
        let (Some(read_index), Some(reserve), Some(ring)) = (
            core.hsa_queue_load_read_index_scacquire_fn,
            core.hsa_queue_add_write_index_relaxed_fn,
            core.hsa_signal_store_screlease_fn,
        ) else {
            return Err(Error::MissingFunction("hsa_queue_add_write_index_relaxed"));
        };
        let end = self.written + packets.len() as u64 + 1;
        // SAFETY: the queue lives as long as `self`.
        let (queue, read) = unsafe { (*self.queue, read_index(self.queue)) };
        if end - read > queue.size.into() || self.failed.load(Ordering::Relaxed) {
            return Err(Error::QueueStopped);
        }
        let closing = barrier(IN_ORDER | FENCED, 0, self.progress.0.handle);
        // SAFETY: we are the only writer, and the slots are free as just checked. Each header goes
        // last, since it hands the slot to the GPU.
        unsafe {
            let first = reserve(self.queue, end - self.written);
            for (index, packet) in (first..).zip(packets.iter().chain([&closing])) {
                let slot =
                    queue.base_address.byte_add((index % u64::from(queue.size)) as usize * 64);
                slot.byte_add(4).copy_from(packet.0[4..].as_ptr().cast(), 60);
                let header = packet.0.as_ptr().cast::<u32>().read_unaligned();
                AtomicU32::from_ptr(slot.cast()).store(header, Ordering::Release);
            }
            ring(queue.doorbell_signal, end as i64 - 1);
        }
        (self.written, self.batches) = (end, self.batches + 1);
        Ok(())
    }

    pub fn drain(&self, timeout: Duration) -> Result<bool, Error> {
        let start = Instant::now();
        while !self.progress.reaches(self.batches, timeout.saturating_sub(start.elapsed())) {
            if self.failed.load(Ordering::Relaxed) {
                return Err(Error::QueueStopped);
            }
            if start.elapsed() >= timeout {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

impl Drop for PrivateQueue {
    fn drop(&mut self) {
        // SAFETY: the queue is ours. Its signal and flag are dropped after it.
        let _ = unsafe { call!(self.runtime, core.hsa_queue_destroy_fn(self.queue)) };
    }
}
