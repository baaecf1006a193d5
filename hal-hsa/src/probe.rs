//! A kernel that does nothing, so that the waves of a grid are all there is to count.

use crate::memory::{Allocation, Place};
use crate::packet::{FENCED, IN_ORDER, from_dispatch};
use crate::sys::*;
use crate::{Error, HsaHal};
use std::{mem::ManuallyDrop, time::Duration};
use wavetally_engine::collect::*;

/// `s_endpgm` on gfx9.
const END_PROGRAM: u32 = 0xBF81_0000;
/// Code starts on such a boundary. The descriptor before it asks for the fewest registers.
const ENTRY: usize = 256;
const ENTRY_FIELD: usize = 16;
const PAGE: usize = 4096;
const TIMEOUT: Duration = Duration::from_secs(10);

/// Runs an empty kernel on a GPU, to check its counters against a known answer.
#[derive(Debug)]
pub struct Probe {
    /// Never freed, since after a timeout the GPU may still run it.
    code: ManuallyDrop<Allocation>,
}

impl Probe {
    /// Puts the kernel where the GPU can run it, as ROCr does with its own.
    pub fn new(hal: &HsaHal) -> Result<Self, Error> {
        hal.gpu.check_countable()?;
        let code = Allocation::new(&hal.gpu, Place::Commands, PAGE)?;
        // SAFETY: the page is ours, on the host and aligned.
        let words = unsafe { &mut *code.address().cast::<[u32; PAGE / 4]>() };
        words[ENTRY_FIELD / 4] = ENTRY as u32;
        words[ENTRY / 4..].fill(END_PROGRAM);
        Ok(Self { code: ManuallyDrop::new(code) })
    }

    /// Counts the first pass of `profile` over `groups` workgroups of `group_size` work-items.
    pub fn run<'a>(
        &self,
        collector: &'a mut Collector<HsaHal>,
        profile: ProfileId,
        groups: u32,
        group_size: u16,
    ) -> Result<Record<'a>, CollectError> {
        let kernel = from_dispatch(hsa_kernel_dispatch_packet_t {
            header: HSA_PACKET_TYPE_KERNEL_DISPATCH as u16 | IN_ORDER | FENCED,
            setup: 1,
            workgroup_size_x: group_size,
            workgroup_size_y: 1,
            workgroup_size_z: 1,
            grid_size_x: groups.saturating_mul(group_size.into()),
            grid_size_y: 1,
            grid_size_z: 1,
            kernel_object: self.code.address() as u64,
            ..Default::default()
        });
        let choice = Choice { measure: Measure::Counters(profile, Passes::Only(0)), user_data: 0 };
        let launch = collector.begin(&Dispatch::default(), choice)?;
        if let Err(error) =
            collector.hal_mut().submit(&[&*launch.before, &[kernel], &launch.after].concat())
        {
            collector.cancel(launch.ticket)?;
            return Err(error.into());
        }
        if !collector.hal_mut().drain(TIMEOUT)? {
            return Err(CollectError::Timeout);
        }
        match collector.complete(launch.ticket, Timing::default())? {
            Outcome::Record(record) => Ok(record),
            Outcome::Failure(failure) => Err(failure.error),
            _ => Err(CollectError::Timeout),
        }
    }
}
