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

#[derive(Clone, Debug)]
pub enum Step {
    /// A stretch of operations on single numbers.
    Scalars(Vec<(Binary, u32, u32)>),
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
            for (at, &(binary, left, right)) in (at..).zip(operations) {
                numbers[at] = binary.apply(numbers[left as usize], numbers[right as usize]);
            }
            return at + operations.len();
        }
        let (known, results) = numbers.split_at_mut(at);
        let results = &mut results[..self.results()];
        match self {
            Self::Scalars(_) => {}
            &Self::Vector { binary, operands, .. } => {
                binary.specialize(Zip { operands, known, results });
            }
            Self::Choose { operands, .. } => {
                for (i, result) in results.iter_mut().enumerate() {
                    let value = |operand: Operand| {
                        known[operand.start as usize + if operand.repeated { 0 } else { i }]
                    };
                    *result = choose(value(operands[0]), value(operands[1]), value(operands[2]));
                }
            }
            Self::Fold(fold) => fold_reals(fold, known, results),
            Self::Gather(positions) => {
                for (result, &position) in results.iter_mut().zip(positions) {
                    *result = known[position as usize];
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

    #[inline(always)]
    pub fn results(&self) -> usize {
        match self {
            Self::Scalars(operations) => operations.len(),
            Self::Vector { len, .. } | Self::Choose { len, .. } => *len,
            Self::Fold(fold) => fold.results,
            Self::Gather(positions) | Self::Populated { order: positions, .. } => positions.len(),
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
        let [left, right] = self.operands;
        let (lefts, rights) =
            (&self.known[left.start as usize..], &self.known[right.start as usize..]);
        if left.repeated {
            let left = lefts[0];
            for (result, &right) in self.results.iter_mut().zip(rights) {
                *result = operation(left, right);
            }
        } else if right.repeated {
            let right = rights[0];
            for (result, &left) in self.results.iter_mut().zip(lefts) {
                *result = operation(left, right);
            }
        } else {
            for ((result, &left), &right) in self.results.iter_mut().zip(lefts).zip(rights) {
                *result = operation(left, right);
            }
        }
    }
}
