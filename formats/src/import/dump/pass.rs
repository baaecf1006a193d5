//! Turns the measurements of one pass in one run into rows.

use crate::dump::Measurement;
use crate::import::{Cause, Column, Columns, LaunchShape, Row, Tables};
use fearless_simd::{Level, dispatch};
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
    /// How many slots those have.
    width: usize,
    level: Level,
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
        let slots = usable().flat_map(|it| it.slots().map(|slot| (slot, it.mask())));
        let slots = Vec::from_iter(slots);
        let neighbours = slots.chunk_by(|&(slot, mask), &next| next == (slot + 1, mask));
        let stretches = neighbours.map(|all| (all[0].0..all[0].0 + all.len(), all[0].1)).collect();
        let (width, level) = (slots.len(), Level::new());
        Ok(Self { columns, pass: 0, foreign_passes: 0, stretches, width, level, is_rotated })
    }

    #[inline(always)]
    fn copy_counts(&self, slots: &[[u8; 8]], counts: &mut Vec<u64>) {
        counts.resize(self.width, 0);
        let mut rest = &mut counts[..];
        for &(ref stretch, mask) in &self.stretches {
            let own = rest.split_off_mut(..stretch.len()).unwrap_or_default();
            for (count, &slot) in own.iter_mut().zip(&slots[stretch.clone()]) {
                *count = u64::from_le_bytes(slot) & mask;
            }
        }
    }

    /// Overwrites all of `row` but its process and range.
    pub fn fill(&self, row: &mut Row, measurement: &Measurement<'_>, kernel: KernelFacts) {
        let Measurement { device, header, counts } = measurement;
        let slots = counts.map_or(&[][..], |counts| counts.buffer.as_chunks().0);
        row.values.reals.clear();
        dispatch!(self.level, _simd => self.copy_counts(slots, &mut row.values.counts));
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
