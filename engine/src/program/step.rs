//! The arithmetic that follows the reading of a buffer. Each step appends its results to the
//! numbers before it, and reads only those.

use super::arithmetic::{Binary, Specialized, choose};
use super::fold::Fold;
use super::folders::fold_reals;
use alloc::{boxed::Box, vec::Vec};

/// Where an operand's numbers start, and whether a single one stands for them all.
#[derive(Clone, Copy, Debug)]
pub struct Operand {
    pub start: u32,
    pub repeated: bool,
}

const LONG_RUN: usize = 24;

#[derive(Clone, Debug)]
pub enum Step {
    /// A stretch of operations on single numbers.
    Scalars(Vec<(Binary, u32, u32)>),
    /// A long stretch of one operation on single numbers, which need not be chosen each time.
    Alike(Binary, Vec<[u32; 2]>),
    /// A stretch of conditionals on single numbers: the condition and the two values.
    Choices(Vec<[u32; 3]>),
    Vector {
        binary: Binary,
        operands: [Operand; 2],
        len: usize,
    },
    Choose {
        operands: [Operand; 3],
        len: usize,
    },
    Fold(Box<Fold>),
    /// Copies the numbers at these positions.
    Gather(Vec<u32>),
    /// Repeats the number at each of these positions so many times.
    Repeat(Vec<u32>, usize),
    /// Copies a counter, making undefined the first `empty` zeros met in `order`.
    Populated {
        start: usize,
        order: Vec<u32>,
        empty: u32,
    },
}

impl Step {
    /// Writes its results from `numbers[at]` on, and returns where they end.
    #[inline(always)]
    pub fn run(&self, numbers: &mut [f64], at: usize) -> usize {
        if let Self::Scalars(operations) = self {
            run_scalars(operations, numbers, at);
            return at + operations.len();
        }
        if let Self::Alike(binary, operands) = self {
            binary.specialize(Alike { operands, numbers, first: at });
            return at + operands.len();
        }
        let (known, results) = numbers.split_at_mut(at);
        let results = &mut results[..self.results()];
        match self {
            Self::Scalars(_) | Self::Alike(..) => {}
            Self::Choices(choices) => {
                for (result, operands) in results.iter_mut().zip(choices) {
                    let [condition, then, otherwise] = operands.map(|at| known[at as usize]);
                    *result = choose(condition, then, otherwise);
                }
            }
            &Self::Vector { binary, operands, .. } => {
                binary.specialize(Zip { operands, known, results });
            }
            &Self::Choose { operands: [condition, then, otherwise], .. } => {
                // Two passes of the two-operand loop, which is vectorized for every mix of operands.
                Zip { operands: [condition, otherwise], known, results }.run(|_, value| value);
                Zip { operands: [condition, then], known, results }.update(choose);
            }
            Self::Fold(fold) => fold_reals(fold, known, results),
            Self::Gather(positions) => {
                for (result, &position) in results.iter_mut().zip(positions) {
                    *result = known[position as usize];
                }
            }
            Self::Repeat(positions, times) => {
                for (results, &position) in results.chunks_exact_mut(*times).zip(positions) {
                    let (quads, rest) = results.as_chunks_mut();
                    quads.fill([known[position as usize]; 4]);
                    rest.fill(known[position as usize]);
                }
            }
            Self::Populated { start, order, empty } => {
                let counts = &known[*start..][..results.len()];
                results.copy_from_slice(counts);
                let zeros = order.iter().filter(|&&position| counts[position as usize] == 0.0);
                for &position in zeros.take(*empty as usize) {
                    results[position as usize] = f64::NAN;
                }
            }
        }
        at + self.results()
    }

    /// Copies the numbers at `positions`, reading only once one that is spread over a dimension.
    pub fn gather(positions: Vec<u32>) -> Self {
        let repeats = || positions.chunk_by(|a, b| a == b);
        match repeats().map(<[u32]>::len).max() {
            Some(times @ 4..) if repeats().all(|same| same.len() == times) => {
                Self::Repeat(repeats().map(|same| same[0]).collect(), times)
            }
            _ => Self::Gather(positions),
        }
    }

    /// The same work, with long runs of one operation as steps of their own.
    pub fn split_by_operation(self) -> Vec<Self> {
        let Self::Scalars(operations) = &self else { return Vec::from([self]) };
        let mut steps = Vec::new();
        for run in operations.chunk_by(|a, b| a.0 == b.0) {
            match steps.last_mut() {
                _ if run.len() >= LONG_RUN => {
                    steps
                        .push(Self::Alike(run[0].0, run.iter().map(|&(_, a, b)| [a, b]).collect()));
                }
                Some(Self::Scalars(mixed)) => mixed.extend(run),
                _ => steps.push(Self::Scalars(run.into())),
            }
        }
        steps
    }

    #[inline(always)]
    pub fn results(&self) -> usize {
        match self {
            Self::Scalars(operations) => operations.len(),
            Self::Alike(_, operands) => operands.len(),
            Self::Choices(choices) => choices.len(),
            Self::Vector { len, .. } | Self::Choose { len, .. } => *len,
            Self::Fold(fold) => fold.results,
            Self::Repeat(positions, times) => positions.len() * times,
            Self::Gather(positions) | Self::Populated { order: positions, .. } => positions.len(),
        }
    }
}

#[inline(always)]
pub fn run_scalars(operations: &[(Binary, u32, u32)], numbers: &mut [f64], first: usize) {
    for (at, &(binary, left, right)) in (first..).zip(operations) {
        numbers[at] = binary.apply(numbers[left as usize], numbers[right as usize]);
    }
}

struct Alike<'a> {
    operands: &'a [[u32; 2]],
    numbers: &'a mut [f64],
    first: usize,
}

impl Specialized for Alike<'_> {
    type Output = ();

    #[inline(always)]
    fn run(self, operation: impl Fn(f64, f64) -> f64 + Copy) {
        for (at, &[left, right]) in (self.first..).zip(self.operands) {
            self.numbers[at] = operation(self.numbers[left as usize], self.numbers[right as usize]);
        }
    }
}

struct Zip<'a> {
    operands: [Operand; 2],
    known: &'a [f64],
    results: &'a mut [f64],
}

impl Specialized for Zip<'_> {
    type Output = ();

    #[inline(always)]
    fn run(self, operation: impl Fn(f64, f64) -> f64 + Copy) {
        self.update(|left, right, _| operation(left, right));
    }
}

impl Zip<'_> {
    /// Sets each result from its two operands and its present value.
    #[inline(always)]
    fn update(self, operation: impl Fn(f64, f64, f64) -> f64) {
        let [left, right] = self.operands;
        let (lefts, rights) =
            (&self.known[left.start as usize..], &self.known[right.start as usize..]);
        let results = self.results.iter_mut();
        let (first_left, first_right) = (lefts[0], rights[0]);
        match (left.repeated, right.repeated) {
            (true, true) => results.for_each(|out| *out = operation(first_left, first_right, *out)),
            (true, false) => {
                for (out, &right) in results.zip(rights) {
                    *out = operation(first_left, right, *out);
                }
            }
            (false, true) => {
                for (out, &left) in results.zip(lefts) {
                    *out = operation(left, first_right, *out);
                }
            }
            (false, false) => {
                for ((out, &left), &right) in results.zip(lefts).zip(rights) {
                    *out = operation(left, right, *out);
                }
            }
        }
    }
}
