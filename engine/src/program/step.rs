//! The arithmetic that follows the reading of buffers. Each step appends its results to the
//! numbers before it, and reads only those.

use super::arithmetic::{Binary, Specialized, choose};
use super::fold::Fold;
use super::folders::fold_reals;
use super::view::Stretch;
use alloc::{boxed::Box, vec::Vec};

#[derive(Clone, Debug)]
pub enum Step {
    /// A stretch of operations on single numbers.
    Scalars(Vec<(Binary, u32, u32)>),
    /// One operand has a number for each result. Each number of the other serves `times` in a row.
    Vector { binary: Binary, operands: [Stretch; 2], times: usize },
    /// The condition has a number for each result. So has each value, or else one for them all.
    Choose { condition: Stretch, values: [Stretch; 2] },
    /// Makes one value from another, a dispatch at a time.
    Reshape(Stretch, Reshape),
}

/// Its positions count from the first number of its operand.
#[derive(Clone, Debug)]
pub enum Reshape {
    Fold(Box<Fold>),
    /// Copies the numbers at these positions.
    Gather(Vec<u32>),
    /// Repeats the number at each of these positions so many times.
    Repeat(Vec<u32>, usize),
    /// Copies a counter, making undefined the first `empty` zeros met in `order`.
    Populated {
        order: Vec<u32>,
        empty: u32,
    },
}

impl Step {
    /// Computes the numbers from `at` on for `len` dispatches, and returns where they end.
    #[inline(always)]
    pub fn run(&self, numbers: &mut [f64], at: usize, len: usize) -> usize {
        let (known, results) = numbers.split_at_mut(at * len);
        let results = &mut results[..self.results() * len];
        let of = |operand: Stretch| &known[operand.in_batch(len)];
        match *self {
            // Compiled apart, since a loop over one dispatch would only set itself up.
            Self::Scalars(ref operations) if len == 1 => run_scalars(operations, numbers, at, 1),
            Self::Scalars(ref operations) => run_scalars(operations, numbers, at, len),
            Self::Vector { binary, operands: [left, right], times } => {
                binary.specialize(Broadcast { left: of(left), right: of(right), results, times });
            }
            Self::Choose { condition, values } => {
                choose_each(of(condition), values.map(of), results, condition.len as usize);
            }
            Self::Reshape(operand, ref reshape) => {
                let size = operand.len as usize;
                reshape.run((0..len).map(|at| &of(operand)[at * size..][..size]), results);
            }
        }
        at + self.results()
    }

    #[inline(always)]
    fn results(&self) -> usize {
        match self {
            Self::Scalars(operations) => operations.len(),
            Self::Vector { operands: [left, right], .. } => left.len.max(right.len) as usize,
            Self::Choose { condition, .. } => condition.len as usize,
            Self::Reshape(_, reshape) => reshape.results(),
        }
    }
}

impl Reshape {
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

    #[inline(always)]
    fn run<'a>(&self, operands: impl Iterator<Item = &'a [f64]> + Clone, results: &mut [f64]) {
        if let Self::Fold(fold) = self {
            return fold_reals(fold, operands, results);
        }
        let size = self.results();
        for (dispatch, operand) in operands.enumerate() {
            self.copy(operand, &mut results[dispatch * size..][..size]);
        }
    }

    #[inline(always)]
    fn copy(&self, operand: &[f64], results: &mut [f64]) {
        match self {
            Self::Fold(_) => {}
            Self::Gather(positions) => {
                for (result, &position) in results.iter_mut().zip(positions) {
                    *result = operand[position as usize];
                }
            }
            Self::Repeat(positions, times) => {
                for (results, &position) in results.chunks_exact_mut(*times).zip(positions) {
                    let (quads, rest) = results.as_chunks_mut();
                    quads.fill([operand[position as usize]; 4]);
                    rest.fill(operand[position as usize]);
                }
            }
            Self::Populated { order, empty } => {
                results.copy_from_slice(operand);
                let zeros = order.iter().filter(|&&position| operand[position as usize] == 0.0);
                for &position in zeros.take(*empty as usize) {
                    results[position as usize] = f64::NAN;
                }
            }
        }
    }

    #[inline(always)]
    fn results(&self) -> usize {
        match self {
            Self::Fold(fold) => fold.results(),
            Self::Repeat(positions, times) => positions.len() * times,
            Self::Gather(positions) | Self::Populated { order: positions, .. } => positions.len(),
        }
    }
}

#[inline(always)]
pub fn run_scalars(
    operations: &[(Binary, u32, u32)],
    numbers: &mut [f64],
    first: usize,
    len: usize,
) {
    for (at, &(binary, left, right)) in (first..).zip(operations) {
        let (known, results) = numbers.split_at_mut(at * len);
        let of = |start: u32| &known[Stretch { start, len: 1 }.in_batch(len)];
        binary.specialize(Zip { left: of(left), right: of(right), results: &mut results[..len] });
    }
}

/// Operands that have a number for each result.
struct Zip<'a> {
    left: &'a [f64],
    right: &'a [f64],
    results: &'a mut [f64],
}

impl Specialized for Zip<'_> {
    type Output = ();

    #[inline(always)]
    fn run(self, operation: impl Fn(f64, f64) -> f64 + Copy) {
        for ((out, &left), &right) in self.results.iter_mut().zip(self.left).zip(self.right) {
            *out = operation(left, right);
        }
    }
}

/// Operands of which one may have just one number for `times` results in a row.
struct Broadcast<'a> {
    left: &'a [f64],
    right: &'a [f64],
    results: &'a mut [f64],
    times: usize,
}

impl Specialized for Broadcast<'_> {
    type Output = ();

    #[inline(always)]
    fn run(self, operation: impl Fn(f64, f64) -> f64 + Copy) {
        let Self { left, right, results, times } = self;
        if left.len() < right.len() {
            with_repeated(left, right, results, times, operation);
        } else if right.len() < left.len() {
            with_repeated(right, left, results, times, |right, left| operation(left, right));
        } else {
            Zip { left, right, results }.run(operation);
        }
    }
}

#[inline(always)]
fn with_repeated(
    repeated: &[f64],
    others: &[f64],
    results: &mut [f64],
    times: usize,
    operation: impl Fn(f64, f64) -> f64,
) {
    for (at, &one) in repeated.iter().enumerate() {
        let row = at * times..(at + 1) * times;
        for (out, &other) in results[row.clone()].iter_mut().zip(&others[row]) {
            *out = operation(one, other);
        }
    }
}

#[inline(always)]
fn choose_each(
    conditions: &[f64],
    [then, otherwise]: [&[f64]; 2],
    results: &mut [f64],
    size: usize,
) {
    let are_repeated = (then.len() < results.len(), otherwise.len() < results.len());
    let size = if are_repeated == (false, false) { results.len().max(1) } else { size };
    for (at, results) in results.chunks_mut(size).enumerate() {
        let row = at * size..(at + 1) * size;
        let results = results.iter_mut().zip(&conditions[row.clone()]);
        match are_repeated {
            (false, false) => {
                for (((out, &condition), &then), &otherwise) in results.zip(then).zip(otherwise) {
                    *out = choose(condition, then, otherwise);
                }
            }
            (false, true) => {
                let otherwise = otherwise[at];
                for ((out, &condition), &then) in results.zip(&then[row]) {
                    *out = choose(condition, then, otherwise);
                }
            }
            (true, false) => {
                let then = then[at];
                for ((out, &condition), &otherwise) in results.zip(&otherwise[row]) {
                    *out = choose(condition, then, otherwise);
                }
            }
            (true, true) => {
                let (then, otherwise) = (then[at], otherwise[at]);
                for (out, &condition) in results {
                    *out = choose(condition, then, otherwise);
                }
            }
        }
    }
}
