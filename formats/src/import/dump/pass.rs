//! Turns the measurements of one pass in one run into rows.

use crate::dump::Measurement;
use crate::import::{Cause, Column, Columns, LaunchShape, Row, Tables};
use std::ops::Range;
use wavetally_engine::Placement;

/// A profile's id and a position in its passes; `None` for dispatches that were only timed.
pub type PassId = Option<(u32, usize)>;

pub fn pass_id(measurement: &Measurement<'_>) -> PassId {
    measurement.counts.map(|counts| (counts.profile.id, counts.pass))
}

/// What the rows of one kernel in one run share.
#[derive(Clone, Copy)]
pub struct KernelFacts {
    /// Its number in the [`Tables`].
    pub number: usize,
    /// Its number over all runs of the dump.
    pub common_id: u64,
    /// VGPRs, accumulation VGPRs and SGPRs; NaN if the kernel is not described.
    pub registers: [f64; 3],
}

#[derive(Clone)]
pub struct PassReader {
    pub columns: usize,
    pub pass: usize,
    pub foreign_passes: usize,
    /// The slots of the values, stretch by stretch, with the mask of their valid bits.
    stretches: Vec<(Range<usize>, u64)>,
    is_rotated: bool,
}

impl PassReader {
    pub fn new(all: &[Placement], is_rotated: bool, tables: &mut Tables) -> Result<Self, Cause> {
        let usable = || all.iter().filter(|placement| !placement.follows_wrong_register);
        let column = |Placement { counter, shape, .. }: &Placement| Column {
            width: shape.size(),
            shape: Some(shape.clone().into()),
            ..Column::new(&counter.name, 0)
        };
        let list = usable().map(column).collect();
        let columns = tables.columns(Columns { is_dump: true, ..Columns::new(list) })?;
        let mut stretches = Vec::new();
        for placement in usable() {
            let slots: Vec<_> = placement.slots().collect();
            let stretch = |run: &[usize]| (run[0]..run[0] + run.len(), placement.mask());
            stretches.extend(slots.chunk_by(|a, b| a + 1 == *b).map(stretch));
        }
        Ok(Self { columns, pass: 0, foreign_passes: 0, stretches, is_rotated })
    }

    /// Overwrites all of `row` but its process and range.
    pub fn fill(&self, row: &mut Row, measurement: &Measurement<'_>, kernel: KernelFacts) {
        let Measurement { device, header, counts } = measurement;
        let slots = counts.map_or(&[][..], |counts| counts.buffer.as_chunks().0);
        row.values.clear();
        for (stretch, mask) in &self.stretches {
            let counts = slots[stretch.clone()].iter().map(|&slot| u64::from_le_bytes(slot) & mask);
            row.values.counts.extend(counts);
        }
        let dispatch = header.dispatch.unwrap_or_default();
        let [vgprs, agprs, sgprs] = kernel.registers;
        row.id = header.number();
        row.gpu = device.0.into();
        row.queue = dispatch.queue;
        row.thread = dispatch.thread;
        row.correlation = dispatch.correlation;
        row.kernel = kernel.number;
        row.shape = LaunchShape {
            grid: dispatch.grid.map(u64::from),
            workgroup: dispatch.workgroup.map(u64::from),
        };
        row.resources =
            [dispatch.lds_bytes.into(), dispatch.scratch_bytes.into(), vgprs, agprs, sgprs];
        row.columns = self.columns;
        row.flags = header.flags;
        row.is_rotated = self.is_rotated;
        row.pass = self.pass;
        row.foreign_passes = self.foreign_passes;
        row.round = (!self.is_rotated).then_some((kernel.common_id, header.round));
        row.set_times(header.start_ns, header.end_ns);
    }
}
