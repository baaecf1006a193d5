//! Samples counted by address.

use super::{PcSample, STALL_REASONS};
use alloc::vec::Vec;
use hashbrown::HashMap;

/// An instruction, as run by one kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct PcAddress {
    /// `None` for samples that could not be tied to a dispatch.
    pub kernel: Option<u64>,
    /// As in [`PcSample`].
    pub code_object: u64,
    /// As in [`PcSample`].
    pub offset: u64,
}

/// One word, which hashes in a third of the time.
impl core::hash::Hash for PcAddress {
    #[inline]
    fn hash<H: core::hash::Hasher>(&self, state: &mut H) {
        let kernel = self.kernel.unwrap_or_default();
        state.write_u64(self.offset ^ self.code_object.rotate_left(48) ^ kernel.rotate_left(28));
    }
}

/// The samples at one place.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PcBin {
    /// How many there were.
    pub samples: u64,
    /// Of the stochastic ones, those that did not issue, by position in [`STALL_REASONS`].
    pub stalls: [u64; STALL_REASONS.len()],
}

impl PcBin {
    /// Counts one sample, which may have stalled.
    #[inline]
    pub fn add(&mut self, stall_reason: Option<usize>) {
        self.samples += 1;
        if let Some(count) = stall_reason.and_then(|reason| self.stalls.get_mut(reason)) {
            *count += 1;
        }
    }

    /// Adds the samples of another.
    pub fn merge(&mut self, other: &Self) {
        self.samples += other.samples;
        self.stalls.iter_mut().zip(other.stalls).for_each(|(total, count)| *total += count);
    }
}

/// A histogram, whose memory grows only with the number of distinct addresses.
#[derive(Clone, Debug, Default)]
pub struct PcBins {
    bins: HashMap<PcAddress, PcBin>,
    invalid: u64,
}

impl PcBins {
    /// Counts one sample.
    #[inline]
    pub fn add(&mut self, sample: &PcSample) {
        if !sample.is_valid() {
            self.invalid += 1;
            return;
        }
        let kernel = sample.dispatch.map(|(_, kernel)| kernel);
        let address = PcAddress { kernel, code_object: sample.code_object, offset: sample.offset };
        let reason = sample.snapshot.and_then(|snapshot| snapshot.stall_reason());
        self.bins.entry(address).or_default().add(reason);
    }

    /// Stochastic samples that caught no wave, and are in no bin.
    pub fn invalid(&self) -> u64 {
        self.invalid
    }

    /// The bins, ordered by address.
    pub fn sorted(&self) -> Vec<(PcAddress, PcBin)> {
        let mut bins: Vec<_> = self.bins.iter().map(|(&address, &bin)| (address, bin)).collect();
        bins.sort_unstable_by_key(|&(address, _)| address);
        bins
    }
}
