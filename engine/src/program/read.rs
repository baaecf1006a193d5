//! The first half of an evaluation: all that touches the counts, in buffers or in columns.

use super::fold::{Fold, FoldKind};
use super::folder::Folder;
use super::folders::{LOW_HALF_MASK, LargeExtreme, LargeSum, Slot, SmallExtreme, SmallSum};
use super::view::Stretch;
use super::{Program, Scratch};
use crate::vectorize::{vectorize, with_short_vectors};
use alloc::vec::Vec;
use pulp::Simd;

/// The counts of one slot in every dispatch of a batch.
type Columns<'a, 'c> = &'a dyn Fn(usize) -> &'c [u64];

/// How many dispatches of a column are folded at a time.
const STRIP: usize = 128;

/// Each fold reads this much of the buffers in turn, so that the next finds them in the cache.
pub const READ_BYTES: usize = 16 << 10;

impl Program {
    /// It is compiled apart for an array of one buffer, which saves setting up its loops.
    #[inline]
    pub(super) fn read_buffers<'b>(&self, buffers: impl AsRef<[&'b [u8]]>, scratch: &mut Scratch) {
        let Scratch { numbers, counts, .. } = scratch;
        with_short_vectors(self.processor, ReadBuffers { program: self, buffers, numbers, counts });
    }

    pub(super) fn read_columns(&self, columns: Columns<'_, '_>, len: usize, scratch: &mut Scratch) {
        if len == 0 {
            return;
        }
        vectorize(
            self.processor,
            #[inline(always)]
            || {
                for read in &self.reads {
                    let results = &mut scratch.numbers[read.start * len..];
                    read.run(pulp::Scalar, InColumns { columns, len }, results);
                }
                for copy in &self.copies {
                    copy.read_columns(columns, len, &mut scratch.counts);
                }
            },
        );
    }
}

struct ReadBuffers<'a, B> {
    program: &'a Program,
    buffers: B,
    numbers: &'a mut [f64],
    counts: &'a mut [u64],
}

impl<'b, B: AsRef<[&'b [u8]]>> pulp::WithSimd for ReadBuffers<'_, B> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { program, buffers, numbers, counts } = self;
        let buffers = buffers.as_ref();
        let (mut first, len) = (0, buffers.len());
        for buffers in buffers.chunks(program.read_at_once) {
            for read in &program.reads {
                let results = &mut numbers[read.start * len + first * read.size..];
                read.run(simd, InBuffers { buffers, len }, results);
            }
            for copy in &program.copies {
                copy.read_buffers(buffers, first, len, counts);
            }
            first += buffers.len();
        }
    }
}

/// Where the counts of a fold are.
trait Counts: Copy {
    /// Fills `results`, and returns the union of [`Folder::bits`] over all that it read.
    fn fold<F: Folder<Item = Slot>>(self, read: &CountFold, folder: F, results: &mut [f64]) -> u64;
}

/// Some of the buffers of a batch of `len`.
#[derive(Clone, Copy)]
struct InBuffers<'a> {
    buffers: &'a [&'a [u8]],
    len: usize,
}

impl Counts for InBuffers<'_> {
    #[inline(always)]
    fn fold<F: Folder<Item = Slot>>(self, read: &CountFold, folder: F, results: &mut [f64]) -> u64 {
        let slots = self.buffers.iter().map(|buffer| buffer.as_chunks().0);
        read.fold.run(folder, slots, results, (read.size == 1).then_some(self.len))
    }
}

#[derive(Clone, Copy)]
struct InColumns<'a, 'c> {
    columns: Columns<'a, 'c>,
    len: usize,
}

impl Counts for InColumns<'_, '_> {
    /// Counts are combined exactly, so their order may differ from that in a buffer's fold.
    #[inline(always)]
    fn fold<F: Folder<Item = Slot>>(self, read: &CountFold, folder: F, results: &mut [f64]) -> u64 {
        let (Self { columns, len }, size, mut seen) = (self, read.size, 0);
        let mut load = |count: &u64| {
            seen |= folder.bits(count.to_le_bytes());
            folder.load(count.to_le_bytes())
        };
        for (at, position) in read.fold.positions.iter().enumerate() {
            let results = &mut results[if size == 1 { at * len } else { at }..];
            let column = |offset: &u32| columns((position + offset) as usize);
            if let [only] = &read.fold.offsets[..] {
                spread(column(only).iter().map(|count| F::finish(load(count))), size, results);
                continue;
            }
            for first in (0..len).step_by(STRIP) {
                let states = &mut [F::EMPTY; STRIP][..STRIP.min(len - first)];
                for offset in &read.fold.offsets {
                    for (state, count) in states.iter_mut().zip(&column(offset)[first..]) {
                        *state = F::merge(*state, load(count));
                    }
                }
                spread(states.iter().map(|&it| F::finish(it)), size, &mut results[first * size..]);
            }
        }
        seen
    }
}

/// A fold of counts. Its results are one value, or each a value of its own.
#[derive(Clone, Debug)]
pub struct CountFold {
    fold: Fold,
    /// Where the first value starts.
    start: usize,
    /// The numbers in each value.
    size: usize,
    /// The bits of a slot that the hardware writes.
    mask: u64,
    /// The bits that, set in any count, could take a result past 2^52.
    large: u64,
}

impl CountFold {
    pub fn new(fold: Fold, start: usize, size: usize, mask: u64) -> Self {
        let addends = if fold.kind == FoldKind::Sum { fold.offsets.len() } else { 1 };
        Self {
            fold,
            start,
            size,
            mask,
            large: u64::MAX << (52 - addends.next_power_of_two().ilog2()),
        }
    }

    #[inline(always)]
    fn run(&self, simd: impl Simd, counts: impl Counts, results: &mut [f64]) {
        let seen = match self.fold.kind {
            FoldKind::Min => counts.fold(self, SmallExtreme::<_, false>(self.mask, simd), results),
            FoldKind::Max => counts.fold(self, SmallExtreme::<_, true>(self.mask, simd), results),
            _ if self.mask == u64::MAX => counts.fold(self, SmallSum::<_, false>(simd), results),
            // Low halves grow large only by their number.
            _ => counts.fold(self, SmallSum::<_, true>(simd), results) | LOW_HALF_MASK,
        };
        if seen & self.large != 0 {
            self.run_on_large_counts(counts, results);
        }
    }

    #[cold]
    #[inline(never)]
    fn run_on_large_counts(&self, counts: impl Counts, results: &mut [f64]) {
        match self.fold.kind {
            FoldKind::Min => counts.fold(self, LargeExtreme::<false>(self.mask), results),
            FoldKind::Max => counts.fold(self, LargeExtreme::<true>(self.mask), results),
            _ => counts.fold(self, LargeSum(self.mask), results),
        };
    }
}

/// A bare counter, which is output as it is.
#[derive(Clone, Debug)]
pub struct CountCopy {
    pub slots: Vec<Stretch>,
    /// The bits of a slot that the hardware writes.
    pub mask: u64,
    /// Where it goes among the counts.
    pub place: Stretch,
}

impl CountCopy {
    #[inline(always)]
    fn read_buffers(&self, buffers: &[&[u8]], first: usize, len: usize, counts: &mut [u64]) {
        let mut at = self.place.in_batch(len).start + first * self.place.len as usize;
        for buffer in buffers {
            let slots = buffer.as_chunks().0;
            for run in &self.slots {
                for (count, &slot) in counts[at..].iter_mut().zip(&slots[run.range()]) {
                    *count = u64::from_le_bytes(slot) & self.mask;
                }
                at += run.len as usize;
            }
        }
    }

    #[inline(always)]
    fn read_columns(&self, columns: Columns<'_, '_>, len: usize, counts: &mut [u64]) {
        let counts = &mut counts[self.place.in_batch(len)];
        for (at, slot) in self.slots.iter().flat_map(|run| run.range()).enumerate() {
            let column = columns(slot).iter().map(|count| count & self.mask);
            spread(column, self.place.len as usize, &mut counts[at..]);
        }
    }
}

/// Writes a column to every `stride`th place.
#[inline(always)]
fn spread<T>(column: impl Iterator<Item = T>, stride: usize, places: &mut [T]) {
    if stride == 1 {
        for (place, number) in places.iter_mut().zip(column) {
            *place = number;
        }
    } else {
        for (place, number) in places.iter_mut().step_by(stride).zip(column) {
            *place = number;
        }
    }
}
