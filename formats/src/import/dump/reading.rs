//! Turns the measurements of one pass in one run into records.

use super::PassId;
use crate::dump::{Measurement, StoredRun};
use crate::import::model::Shared;
use crate::import::{Cause, Launch, Record};
use std::ops::Range;
use wavetally_engine::{Placement, small_count};

/// The kernel name that samples of a whole device go under.
const DEVICE_WIDE: &str = "(device-wide)";

#[derive(Clone)]
pub struct Reading {
    pub columns: usize,
    pub pass: usize,
    pub foreign_passes: usize,
    /// The slots of the values, stretch by stretch, with the mask of their valid bits.
    stretches: Vec<(Range<usize>, u64)>,
    is_rotated: bool,
}

pub fn pass_id(measurement: &Measurement<'_>) -> PassId {
    measurement.counts.map(|counts| (counts.profile.id, counts.pass))
}

impl Reading {
    pub fn new(all: &[Placement], is_rotated: bool, shared: &mut Shared) -> Result<Self, Cause> {
        let sound = || all.iter().filter(|placement| !placement.follows_wrong_register);
        let columns = shared.columns_of(sound().map(|p| (&*p.counter.name, p.shape.size())))?;
        let mut stretches = Vec::new();
        for placement in sound() {
            let slots: Vec<_> = placement.slots().collect();
            let stretch = |run: &[usize]| (run[0]..run[0] + run.len(), placement.mask());
            stretches.extend(slots.chunk_by(|a, b| a + 1 == *b).map(stretch));
        }
        Ok(Self { columns, pass: 0, foreign_passes: 0, stretches, is_rotated })
    }

    /// Fills `values` by `convert`, and returns the union of the bits of all the counts.
    #[inline]
    fn fill(&self, buffer: &[u8], values: &mut Vec<f64>, convert: impl Fn(u64) -> f64) -> u64 {
        let mut bits = 0;
        values.clear();
        for (slots, mask) in &self.stretches {
            values.extend(buffer.as_chunks().0[slots.clone()].iter().map(|&slot| {
                let count = u64::from_le_bytes(slot) & mask;
                bits |= count;
                convert(count)
            }));
        }
        bits
    }

    /// `values` is room to use again.
    pub fn record(
        &self,
        run: &StoredRun,
        Measurement { device, header, counts }: Measurement<'_>,
        mut values: Vec<f64>,
        shared: &mut Shared,
    ) -> Record {
        let buffer = counts.map_or(&[][..], |counts| counts.buffer);
        if small_count::excess(self.fill(buffer, &mut values, small_count::to_real)) != 0 {
            self.fill(buffer, &mut values, |count| count as f64);
        }
        let dispatch = header.dispatch.unwrap_or_default();
        let name = header.dispatch.map_or(DEVICE_WIDE, |launch| run.kernel_name(launch.kernel));
        let registers = run.kernels.get(&dispatch.kernel).map(|k| [k.vgprs, k.agprs, k.sgprs]);
        let [vgprs, agprs, sgprs] = registers.map_or([f64::NAN; 3], |counts| counts.map(f64::from));
        let [lds, scratch] = [dispatch.lds_bytes, dispatch.scratch_bytes].map(f64::from);
        let mut record = Record {
            id: header.dispatch.map_or(header.round, |dispatch| dispatch.id),
            gpu: device.0.into(),
            kernel: shared.kernel(name.as_bytes()),
            launch: Launch {
                grid: dispatch.grid.map(u64::from),
                workgroup: dispatch.workgroup.map(u64::from),
                resources: [lds, scratch, vgprs, agprs, sgprs],
            },
            columns: self.columns,
            values,
            process: run.number.into(),
            is_rotated: self.is_rotated,
            pass: self.pass,
            foreign_passes: self.foreign_passes,
            ..Record::default()
        };
        record.set_times(header.start_ns, header.end_ns);
        record
    }
}
