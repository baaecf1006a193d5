//! The engine's `Hal`, on one GPU.

use crate::aqlprofile::Aqlprofile;
use crate::driver::{LockError, ProfilerLock};
use crate::memory::Allocation;
use crate::pass::{Moves, Pass};
use crate::queue::PrivateQueue;
use crate::services::{Sampling, Stream, Traces};
use crate::{Error, Gpu};
use hashbrown::HashMap;
use std::mem::ManuallyDrop;
use std::{fmt, sync::Arc, time::Duration};
use wavetally_engine::collect::*;
use wavetally_engine::{Counter, Device, Layout, SLOT_BYTES};

/// How to read a buffer as the engine laid it out.
enum Reading {
    Direct,
    Gathered { moves: Moves, bytes: usize },
}

/// The counters of one GPU, through ROCr and aqlprofile.
///
/// aqlprofile is opened when the first pass is prepared, and a queue is made when one is first
/// needed, so timing alone needs neither.
pub struct HsaHal {
    pub(crate) gpu: Gpu,
    device: Device,
    queue: Option<PrivateQueue>,
    /// Dropped after the queue, which may hold this packet.
    enable: Option<(Packet, Allocation)>,
    lock: Option<Result<ProfilerLock, LockError>>,
    readings: HashMap<Vec<Counter>, Arc<Reading>>,
    /// A pass that was never released may yet be written to, so it is never freed.
    passes: HashMap<u64, (ManuallyDrop<Pass>, Arc<Reading>)>,
    prepared: u64,
    gathered: Vec<u8>,
    pub(crate) sampling: Sampling,
    pub(crate) traces: Traces,
    pub(crate) stream: Option<Stream>,
}

impl fmt::Debug for HsaHal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HsaHal").field("gpu", &self.gpu).finish_non_exhaustive()
    }
}

impl HsaHal {
    /// Fails if the GPU's architecture is unknown.
    pub fn new(gpu: &Gpu) -> Result<Self, Error> {
        Ok(Self {
            gpu: gpu.clone(),
            device: gpu.device()?,
            queue: None,
            enable: None,
            lock: None,
            readings: HashMap::new(),
            passes: HashMap::new(),
            prepared: 0,
            gathered: Vec::new(),
            sampling: Sampling::default(),
            traces: Traces::default(),
            stream: None,
        })
    }

    /// The GPU.
    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    /// Why device-wide counts may miss other processes, if they may.
    pub fn lock_error(&self) -> Option<LockError> {
        self.lock.as_ref()?.as_ref().err().copied()
    }

    /// A packet to send once on each of your queues, if counters are started on another.
    /// It is valid for as long as `self`.
    pub fn enable_packet(&mut self) -> Result<Packet, Error> {
        let enable = match self.enable.take() {
            Some(enable) => enable,
            None => Aqlprofile::enable_packet(&self.gpu)?,
        };
        Ok(self.enable.insert(enable).0)
    }

    pub(crate) fn next_buffer(&mut self) -> BufferId {
        self.prepared += 1;
        BufferId(self.prepared)
    }

    /// Checks our layout against the library's, the first time that these counters are prepared.
    fn reading(
        &mut self,
        pass: &mut Pass,
        counters: &[Counter],
        layout: &Layout,
    ) -> Result<Arc<Reading>, Error> {
        if let Some(reading) = self.readings.get(counters) {
            return Ok(reading.clone());
        }
        let (moves, bytes) = (pass.locate(layout)?, layout.buffer_bytes());
        let agrees =
            pass.output().len() == bytes && moves.iter().all(|(ours, theirs)| ours == theirs);
        let reading =
            Arc::new(if agrees { Reading::Direct } else { Reading::Gathered { moves, bytes } });
        self.readings.insert(counters.into(), reading.clone());
        Ok(reading)
    }
}

impl Hal for HsaHal {
    fn device(&self) -> &Device {
        &self.device
    }

    fn prepare(
        &mut self,
        counters: &[Counter],
        layout: &Layout,
    ) -> Result<(BufferId, Packets), HalError> {
        let (mut pass, packets) = Pass::new(&self.gpu, &self.device, counters)?;
        let reading = self.reading(&mut pass, counters, layout)?;
        let id = self.next_buffer();
        self.passes.insert(id.0, (ManuallyDrop::new(pass), reading));
        Ok((id, packets))
    }

    fn results(&mut self, buffer: BufferId) -> Result<&[u8], HalError> {
        let (pass, reading) = self.passes.get(&buffer.0).ok_or(Error::Released)?;
        let Reading::Gathered { moves, bytes } = &**reading else { return Ok(pass.output()) };
        self.gathered.clear();
        self.gathered.resize(*bytes, 0);
        let from = pass.output().as_chunks::<SLOT_BYTES>().0;
        let to = self.gathered.as_chunks_mut().0;
        moves.iter().for_each(|&(ours, theirs)| to[ours] = from[theirs]);
        Ok(&self.gathered)
    }

    fn release(&mut self, buffer: BufferId) {
        drop(self.passes.remove(&buffer.0).map(|(pass, _)| ManuallyDrop::into_inner(pass)));
    }

    fn pc_sampler(&mut self) -> Option<&mut dyn PcSampler> {
        Some(self)
    }

    fn tracer(&mut self) -> Option<&mut dyn Tracer> {
        Some(self)
    }

    fn streamer(&mut self) -> Option<&mut dyn Streamer> {
        Some(self)
    }
}

impl Queue for HsaHal {
    fn submit(&mut self, packets: &[Packet]) -> Result<(), HalError> {
        // This queue needs no enable packet: every start packet writes the same register.
        let queue = self.queue.take().map_or_else(|| PrivateQueue::new(&self.gpu), Ok)?;
        Ok(self.queue.insert(queue).submit(packets)?)
    }

    fn drain(&mut self, timeout: Duration) -> Result<bool, HalError> {
        Ok(self.queue.as_ref().map_or(Ok(true), |queue| queue.drain(timeout))?)
    }

    fn lock_device(&mut self) -> bool {
        self.lock.insert(self.gpu.lock()).is_ok()
    }

    fn unlock_device(&mut self) {
        self.lock = None;
    }
}
