//! What a program computes, and the memory that it computes in.

use super::{Program, aligned::Aligned, view::Stretch};
use crate::Shape;
use alloc::sync::Arc;
use core::ops::Range;

/// One metric of a [`Program`](crate::Program).
#[derive(Clone, Debug)]
pub struct Output {
    pub(super) name: Arc<str>,
    pub(super) shape: Arc<Shape>,
    pub(super) is_count: bool,
    pub(super) place: Stretch,
}

impl Output {
    /// The text by which it was asked for.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its dimensions.
    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    /// Whether its values are [`Value::Counts`].
    pub fn is_count(&self) -> bool {
        self.is_count
    }
}

/// Working memory. Each thread needs its own, and can use it with any program that it fits.
#[derive(Clone, Debug, Default)]
pub struct Scratch {
    pub(super) numbers: Aligned<f64>,
    pub(super) counts: Aligned<u64>,
    /// The constants that `numbers` starts with, so that only a change of program copies them.
    pub(super) constants: Arc<[f64]>,
    /// How many dispatches they are laid out for.
    pub(super) len: usize,
}

/// The numbers of one metric, in the order of [`Shape::coordinates`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value<'a> {
    /// A bare counter, or a selection from one, exactly as counted.
    Counts(&'a [u64]),
    /// Anything computed. NaN stands for undefined.
    Reals(&'a [f64]),
}

impl<'a> Value<'a> {
    /// The numbers, one by one.
    #[inline]
    pub fn numbers(self) -> impl Iterator<Item = Number> + 'a {
        let (counts, reals): (&[u64], &[f64]) = match self {
            Self::Counts(counts) => (counts, &[]),
            Self::Reals(reals) => (&[], reals),
        };
        counts.iter().copied().map(Number::Count).chain(reals.iter().copied().map(Number::Real))
    }

    /// The numbers as `f64`. Counts above 2^53 are rounded.
    pub fn to_f64s(self) -> impl Iterator<Item = f64> + 'a {
        self.numbers().map(Number::real)
    }
}

/// One number of a [`Value`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    /// An exact count.
    Count(u64),
    /// Anything computed. NaN stands for undefined.
    Real(f64),
}

impl Number {
    /// No value.
    pub const UNDEFINED: Self = Self::Real(f64::NAN);

    /// The nearest `f64`.
    #[inline]
    pub fn real(self) -> f64 {
        match self {
            Self::Count(count) => count as f64,
            Self::Real(real) => real,
        }
    }
}

/// The value of every metric of a program for several dispatches. It borrows the [`Scratch`].
#[derive(Clone, Copy, Debug)]
pub struct Batch<'a> {
    pub(super) program: &'a Program,
    pub(super) scratch: &'a Scratch,
}

impl<'a> Batch<'a> {
    /// How many dispatches it holds.
    #[inline]
    pub fn dispatches(&self) -> usize {
        self.scratch.len
    }

    /// The metric at this position in the program, for every dispatch. One with dimensions has all
    /// its numbers for the first dispatch, then all for the second, and so on.
    #[inline]
    pub fn column(&self, position: usize) -> Option<Value<'a>> {
        self.program.outputs.get(position).map(|output| self.of(output, 0..self.dispatches()))
    }

    /// The [`column`](Self::column) of each metric.
    #[inline]
    pub fn columns(self) -> impl ExactSizeIterator<Item = Value<'a>> {
        self.program.outputs.iter().map(move |output| self.of(output, 0..self.dispatches()))
    }

    /// The values of one dispatch.
    #[inline]
    pub fn row(self, dispatch: usize) -> Option<Values<'a>> {
        (dispatch < self.dispatches()).then_some(Values { batch: self, dispatch })
    }

    /// The values of each dispatch.
    #[inline]
    pub fn rows(self) -> impl ExactSizeIterator<Item = Values<'a>> {
        (0..self.dispatches()).map(move |dispatch| Values { batch: self, dispatch })
    }

    #[inline]
    fn of(&self, output: &Output, dispatches: Range<usize>) -> Value<'a> {
        let (start, size) =
            (output.place.in_batch(self.dispatches()).start, output.place.len as usize);
        let range = start + dispatches.start * size..start + dispatches.end * size;
        if output.is_count {
            Value::Counts(&self.scratch.counts[range])
        } else {
            Value::Reals(&self.scratch.numbers[range])
        }
    }
}

/// The value of every metric of a program for one buffer. It borrows the [`Scratch`].
#[derive(Clone, Copy, Debug)]
pub struct Values<'a> {
    pub(super) batch: Batch<'a>,
    pub(super) dispatch: usize,
}

impl<'a> Values<'a> {
    /// The value of the metric at this position in the program.
    #[inline]
    pub fn get(&self, position: usize) -> Option<Value<'a>> {
        self.batch.program.outputs.get(position).map(|output| self.of(output))
    }

    /// Each metric with its value.
    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&'a Output, Value<'a>)> + use<'a> {
        let values = *self;
        self.batch.program.outputs.iter().map(move |output| (output, values.of(output)))
    }

    #[inline]
    fn of(&self, output: &Output) -> Value<'a> {
        self.batch.of(output, self.dispatch..self.dispatch + 1)
    }
}
