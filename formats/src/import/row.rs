//! One dispatch, as one pass of one file has it.

use std::{fmt, ops::Range, sync::Arc};
use wavetally_engine::{Flags, Number};

/// The size of a launch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LaunchShape {
    /// Work-items along x, y and z. A file that keeps only their product has that as x.
    pub grid: [u64; 3],
    /// The same for one workgroup.
    pub workgroup: [u64; 3],
}

impl LaunchShape {
    /// The work-items of the grid and of one workgroup, which is all that some files keep.
    #[inline]
    pub fn sizes(&self) -> [u64; 2] {
        [self.grid, self.workgroup].map(|[x, y, z]| x.wrapping_mul(y).wrapping_mul(z))
    }
}

impl fmt::Display for LaunchShape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if *self == Self::default() {
            return f.write_str("shape not recorded");
        }
        let [grid, workgroup] = [self.grid, self.workgroup].map(|size| match size {
            [x, 1, 1] => x.to_string(),
            [x, y, z] => format!("{x}x{y}x{z}"),
        });
        write!(f, "grid {grid}, workgroup {workgroup}")
    }
}

/// Where and when a dispatch ran, on the clock of its rank's spans.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Occurrence {
    /// Its process, as [`Visit`](super::spans::Visit) numbers it.
    pub process: u64,
    /// The number that the file gives its GPU.
    pub gpu: u64,
    /// The same for its queue.
    pub queue: u64,
    /// That of the call that launched it; 0 if not recorded.
    pub correlation: u64,
    /// When it began.
    pub start_ns: u64,
    /// When it ended.
    pub end_ns: u64,
}

/// The values of a row. Nearly all are counts, and those stay exact.
#[derive(Clone, Debug, Default)]
pub struct Numbers {
    /// Every value, rounded to a count.
    pub(super) counts: Vec<u64>,
    /// The values that are no counts, by position.
    pub(super) reals: Vec<(usize, f64)>,
}

impl Numbers {
    /// Adds a value. A float that is a whole number becomes a count.
    #[inline]
    pub fn push(&mut self, number: Number) {
        let count = Self::note(&mut self.reals, self.counts.len(), number);
        self.counts.push(count);
    }

    /// Lists `number` at its position unless it is a whole number, and gives it rounded to a count.
    #[inline]
    pub(super) fn note(reals: &mut Vec<(usize, f64)>, position: usize, number: Number) -> u64 {
        let real = match number {
            Number::Count(count) => return count,
            Number::Real(real) => real,
        };
        let floor = real as u64;
        if floor as f64 != real {
            reals.push((position, real));
        }
        // Without SSE4, `round` is a call.
        floor.saturating_add(u64::from(real - floor as f64 >= 0.5))
    }

    /// Removes the values from position `len` on.
    pub(super) fn truncate(&mut self, len: usize) {
        self.counts.truncate(len);
        while self.reals.pop_if(|(at, _)| *at >= len).is_some() {}
    }

    /// Removes every value.
    pub fn clear(&mut self) {
        self.counts.clear();
        self.reals.clear();
    }

    pub(super) fn len(&self) -> usize {
        self.counts.len()
    }

    /// The value at a position that the row's columns give.
    #[inline]
    pub fn get(&self, position: usize) -> Number {
        match self.reals.binary_search_by_key(&position, |&(at, _)| at) {
            Ok(found) => Number::Real(self.reals[found].1),
            Err(_) => Number::Count(self.counts[position]),
        }
    }

    /// Every value, rounded to a count.
    #[inline]
    pub fn counts(&self) -> &[u64] {
        &self.counts
    }

    /// Adds each value to the sum at its position.
    pub(super) fn add_to(&self, sums: &mut [f64]) {
        let mut next = 0;
        let add_counts = |sums: &mut [f64], counts: &[u64]| {
            sums.iter_mut().zip(counts).for_each(|(sum, &count)| *sum += count as f64);
        };
        for &(at, real) in &self.reals {
            add_counts(&mut sums[next..at], &self.counts[next..at]);
            sums[at] += real;
            next = at + 1;
        }
        add_counts(&mut sums[next..], &self.counts[next..]);
    }

    /// Whether any value is no count.
    #[inline]
    pub fn has_reals(&self) -> bool {
        !self.reals.is_empty()
    }

    /// The sum of some values, whatever they are.
    #[inline]
    pub fn real_sum(&self, positions: Range<usize>) -> f64 {
        match &self.counts[positions.clone()] {
            _ if self.has_reals() => positions.map(|position| self.get(position).real()).sum(),
            &[only] => only as f64,
            _ => self.count_sum(positions) as f64,
        }
    }

    /// The sum of some values, each rounded to a count.
    #[inline(always)]
    pub fn count_sum(&self, positions: Range<usize>) -> u128 {
        let counts = &self.counts[positions];
        // Unlike a sum in 128 bits, this is vectorized. No count is greater than `bits`.
        let (mut sum, mut bits) = (0u64, 0);
        for &count in counts {
            sum = sum.wrapping_add(count);
            bits |= count;
        }
        match bits.checked_mul(counts.len() as u64) {
            Some(_) => sum.into(),
            None => counts.iter().map(|&count| u128::from(count)).sum(),
        }
    }

    /// Flags if one of these values is fractional or negative, though it is to serve as a count.
    pub fn count_flags(&self, positions: Range<usize>) -> Flags {
        let first = self.reals.partition_point(|&(at, _)| at < positions.start);
        let reals = self.reals[first..].iter().take_while(|&&(at, _)| at < positions.end);
        reals.fold(Flags::NONE, |flags, &(_, real)| {
            flags | Flags::ESTIMATED.when(real.fract() != 0.0) | Flags::IMPOSSIBLE.when(real < 0.0)
        })
    }
}

impl FromIterator<Number> for Numbers {
    fn from_iter<I: IntoIterator<Item = Number>>(all: I) -> Self {
        let all = all.into_iter();
        let mut numbers = Self { counts: Vec::with_capacity(all.size_hint().0), reals: Vec::new() };
        all.for_each(|number| numbers.push(number));
        numbers
    }
}

/// One dispatch, as one pass of one file has it.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Row {
    /// The number that the file gives it.
    pub id: u64,
    /// The number that the file gives its GPU.
    pub gpu: u64,
    /// The number that the file gives its queue; 0 if not recorded.
    pub queue: u64,
    /// What [`Tables::kernel`](super::Tables::kernel) gave.
    pub kernel: usize,
    /// The size of its launch.
    pub shape: LaunchShape,
    /// What [`Tables::columns`](super::Tables::columns) gave.
    pub columns: usize,
    /// A value for each of those. None is NaN: a blank cell gives the row fewer columns.
    pub values: Numbers,
    /// What a reader of its values should know.
    pub flags: Flags,
    /// LDS bytes, scratch bytes, VGPRs, accumulation VGPRs and SGPRs; NaN if not recorded.
    pub(super) resources: [f64; 5],
    pub(super) process: u64,
    /// The host thread and the correlation id of its launch; 0 if not recorded.
    pub(super) thread: u64,
    pub(super) correlation: u64,
    /// The path of the range that it was launched in.
    pub(super) range: Option<Arc<str>>,
    /// Its place on its rank's timeline, if that is asked for.
    pub(super) launch: Option<Box<Occurrence>>,
    /// When it began, in nanoseconds; 0 if not recorded.
    pub(super) start: u64,
    /// The end less the start, as written.
    pub(super) span: f64,
    pub(super) has_rounded_times: bool,
    /// Set if its run took turns among passes, so that its partners are other dispatches.
    pub(super) is_rotated: bool,
    /// Set if it has no partner in the pass that its kernel's time is taken from.
    pub(super) is_repeat: bool,
    /// Its nanoseconds in a trace of the same program.
    pub(super) traced_ns: Option<f64>,
    /// Which of its source's passes it is from.
    pub(super) pass: usize,
    /// How many of its file's passes never counted on its GPU, and so give it no partner.
    pub(super) foreign_passes: usize,
    /// A dump's number for the kernel, and its round. They tell exactly which rows are partners.
    pub(super) round: Option<(u64, u64)>,
}

impl Row {
    /// Its nanoseconds, unless its timestamps are absent or useless.
    #[inline]
    pub fn duration(&self) -> Option<f64> {
        (self.span > 0.0 && !self.has_rounded_times).then_some(self.span)
    }

    /// LDS bytes, scratch bytes, VGPRs, accumulation VGPRs and SGPRs; NaN if not recorded.
    #[inline]
    pub fn resources(&self) -> &[f64; 5] {
        &self.resources
    }

    /// Its process, host thread and correlation id; 0 if not recorded.
    pub fn origin(&self) -> [u64; 3] {
        [self.process, self.thread, self.correlation]
    }

    /// Its start and end in nanoseconds, unless they are absent or useless.
    pub fn times(&self) -> Option<[u64; 2]> {
        self.duration().map(|ns| [self.start, self.start.saturating_add(ns as u64)])
    }

    /// Sets its timestamps, in nanoseconds.
    #[inline]
    pub fn set_times(&mut self, start: u64, end: u64) {
        self.start = start;
        self.has_rounded_times = false;
        self.span =
            end.checked_signed_diff(start).map_or(end as f64 - start as f64, |ns| ns as f64);
    }
}
