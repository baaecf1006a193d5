//! Starts, drains and stops a device's sampler.

use super::{CodeObject, PcConfiguration, PcSample, PcSettings, RingSlot};
use crate::collect::{CollectError, Collector, Hal, PcSampler, Service, Ticket};
use alloc::vec::Vec;

const SERVICE: Service = Service::PcSampling;
const NOT_STARTED: CollectError = CollectError::NotStarted(SERVICE);

/// Samples for delivery.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PcBatch {
    /// In the order in which they came.
    pub samples: Vec<PcSample>,
    /// Samples dropped since the last batch. ROCr's share of this is a lower bound.
    pub lost: u64,
}

#[derive(Debug)]
pub(in crate::collect) struct Sampling {
    settings: PcSettings,
    records: Vec<u8>,
    waiting: PcBatch,
}

fn sampler(hal: &mut impl Hal) -> Result<&mut dyn PcSampler, CollectError> {
    let arch = &hal.device().arch;
    if !arch.starts_with("gfx9") {
        let why = alloc::format!("the records of {arch} are not documented; use a gfx9 device");
        return Err(CollectError::NotSupported(SERVICE, why));
    }
    hal.pc_sampler().ok_or_else(|| SERVICE.not_in_backend())
}

impl<H: Hal> Collector<H> {
    /// The ways in which the device can sample now.
    pub fn pc_configurations(&mut self) -> Result<Vec<PcConfiguration>, CollectError> {
        sampler(&mut self.hal)?.configurations().map_err(|error| SERVICE.refused(error))
    }

    /// Checks the settings and starts sampling. Dispatches may still be timed meanwhile.
    pub fn start_pc_sampling(&mut self, settings: PcSettings) -> Result<(), CollectError> {
        if !settings.opted_in {
            return Err(CollectError::NotOptedIn);
        }
        self.admit(SERVICE)?;
        settings.check(&self.pc_configurations()?)?;
        sampler(&mut self.hal)?.start(&settings).map_err(|error| SERVICE.refused(error))?;
        self.sampling =
            Some(Sampling { settings, records: Vec::new(), waiting: PcBatch::default() });
        Ok(())
    }

    /// Notes where code is loaded, also before sampling starts.
    pub fn load_code_object(&mut self, object: CodeObject) {
        self.pc_decoder.load(object);
    }

    /// Forgets a code object, after decoding the samples that may lie in it.
    pub fn unload_code_object(&mut self, id: u64) -> Result<(), CollectError> {
        let flushed = if self.sampling.is_some() { self.flush_sampler() } else { Ok(()) };
        self.pc_decoder.unload(id);
        flushed
    }

    /// Ties the samples of a ring slot to a dispatch that has begun, before its packet can run.
    /// If samples of the slot's last dispatch may be outstanding, they are flushed first.
    pub fn bind_ring_slot(&mut self, ticket: Ticket, slot: RingSlot) -> Result<(), CollectError> {
        let dispatch = *self.flying(ticket).ok_or(CollectError::UnknownTicket)?;
        self.sampling.as_ref().ok_or(NOT_STARTED)?;
        let flushed = if self.pc_decoder.is_bound(slot) { self.flush_sampler() } else { Ok(()) };
        self.pc_decoder.bind(slot, ticket, &dispatch);
        flushed
    }

    /// The samples that the backend has so far, once they reach the watermark.
    pub fn poll_pc_samples(&mut self) -> Result<Option<PcBatch>, CollectError> {
        let sampling = self.decode_arrivals()?;
        let is_due = sampling.waiting.samples.len() >= sampling.settings.watermark.max(1);
        Ok(is_due.then(|| core::mem::take(&mut sampling.waiting)))
    }

    /// Every sample taken so far.
    pub fn flush_pc_samples(&mut self) -> Result<PcBatch, CollectError> {
        self.flush_sampler()?;
        Ok(core::mem::take(&mut self.decode_arrivals()?.waiting))
    }

    /// Stops, and gives the last samples. After an error they are kept for another attempt.
    pub fn stop_pc_sampling(&mut self) -> Result<PcBatch, CollectError> {
        self.sampling.as_ref().ok_or(NOT_STARTED)?;
        sampler(&mut self.hal)?.stop()?;
        let last = core::mem::take(&mut self.decode_arrivals()?.waiting);
        self.sampling = None;
        self.pc_decoder.keep_bound(|_| false);
        Ok(last)
    }

    /// Afterwards a dispatch that had ended has no samples to come, so its slot is free.
    fn flush_sampler(&mut self) -> Result<(), CollectError> {
        self.sampling.as_ref().ok_or(NOT_STARTED)?;
        let flushed = sampler(&mut self.hal)?.flush();
        self.decode_arrivals()?;
        flushed?;
        let flights = &self.flights;
        self.pc_decoder.keep_bound(|ticket| Self::find(flights, ticket).is_some());
        Ok(())
    }

    fn decode_arrivals(&mut self) -> Result<&mut Sampling, CollectError> {
        let sampling = self.sampling.as_mut().ok_or(NOT_STARTED)?;
        let Sampling { settings, records, waiting } = sampling;
        records.clear();
        let lost = sampler(&mut self.hal)?.take(records);
        let samples = self.pc_decoder.decode(settings.method, records);
        let room = settings.capacity.saturating_sub(waiting.samples.len());
        let dropped = samples.len().saturating_sub(room) as u64;
        waiting.lost = waiting.lost.saturating_add(lost).saturating_add(dropped);
        waiting.samples.extend(samples.take(room));
        Ok(sampling)
    }
}
