//! Sums, minima and maxima: of counts, fast while they are small and exact always; and of reals.

use super::fold::{Fold, FoldKind};
use super::folder::Folder;
use super::lanes::{self, extreme};
use crate::SLOT_BYTES;
use crate::small_count::{self, BIAS, biased};
use pulp::Simd;

pub type Slot = [u8; SLOT_BYTES];

pub const LOW_HALF_MASK: u64 = u32::MAX as u64;

/// Folds computed numbers, skipping undefined ones.
#[inline(always)]
pub fn fold_reals<'a>(
    fold: &Fold,
    inputs: impl Iterator<Item = &'a [f64]> + Clone,
    results: &mut [f64],
) {
    match fold.kind {
        FoldKind::Sum => fold.run(RealSum::<false>, inputs.clone(), results, None),
        FoldKind::Defined => fold.run(RealSum::<true>, inputs.clone(), results, None),
        FoldKind::Min => fold.run(RealExtreme::<false>, inputs.clone(), results, None),
        FoldKind::Max => fold.run(RealExtreme::<true>, inputs.clone(), results, None),
    };
    let is_extreme = matches!(fold.kind, FoldKind::Min | FoldKind::Max);
    if is_extreme && results.iter().fold(false, |any, result| any | result.is_infinite()) {
        mark_undefined(fold, inputs, results);
    }
}

/// Makes each result undefined that has no defined number. [`RealExtreme`] leaves those infinite.
#[inline(never)]
fn mark_undefined<'a>(fold: &Fold, inputs: impl Iterator<Item = &'a [f64]>, results: &mut [f64]) {
    for (reals, results) in inputs.zip(results.chunks_mut(fold.results())) {
        for (result, position) in results.iter_mut().zip(&fold.positions) {
            if fold.offsets.iter().all(|offset| reals[(position + offset) as usize].is_nan()) {
                *result = f64::NAN;
            }
        }
    }
}

/// It adds whole slots, or their low halves, which cannot be large. So it needs no mask in the one
/// case, and no test in the other.
#[derive(Clone, Copy)]
pub struct SmallSum<S, const LOW_HALF: bool>(pub S);

impl<S: Simd, const LOW_HALF: bool> Folder for SmallSum<S, LOW_HALF> {
    type Item = Slot;
    type State = u64;
    const EMPTY: u64 = 0;

    #[inline(always)]
    fn load(self, slot: Slot) -> u64 {
        u64::from_le_bytes(slot) & if LOW_HALF { LOW_HALF_MASK } else { u64::MAX }
    }

    #[inline(always)]
    fn merge(left: u64, right: u64) -> u64 {
        left.wrapping_add(right)
    }

    #[inline(always)]
    fn finish(sum: u64) -> f64 {
        small_count::to_real(sum)
    }

    #[inline(always)]
    fn load_each<const N: usize>(self, slots: &[Slot], seen: &mut [u64; N]) -> [u64; N] {
        let mut counts = [0; N];
        for lane in 0..N {
            counts[lane] = u64::from_le_bytes(slots[lane]);
        }
        if LOW_HALF {
            return lanes::and(self.0, counts, [LOW_HALF_MASK; N]);
        }
        *seen = lanes::or(self.0, *seen, counts);
        counts
    }

    #[inline(always)]
    fn merge_each<const N: usize>(self, left: [u64; N], right: [u64; N]) -> [u64; N] {
        lanes::add(self.0, left, right)
    }

    #[inline(always)]
    fn bits(self, slot: Slot) -> u64 {
        if LOW_HALF { 0 } else { u64::from_le_bytes(slot) }
    }
}

/// It and the folders after it hold the mask of a slot's valid bits.
#[derive(Clone, Copy)]
pub struct SmallExtreme<S, const MAX: bool>(pub u64, pub S);

impl<S: Simd, const MAX: bool> Folder for SmallExtreme<S, MAX> {
    type Item = Slot;
    type State = f64;
    const EMPTY: f64 = if MAX { 0.0 } else { f64::INFINITY };

    #[inline(always)]
    fn load(self, slot: Slot) -> f64 {
        biased(self.bits(slot))
    }

    #[inline(always)]
    fn merge(left: f64, right: f64) -> f64 {
        extreme::<MAX>(left, right)
    }

    #[inline(always)]
    fn merge_each<const N: usize>(self, left: [f64; N], right: [f64; N]) -> [f64; N] {
        lanes::extremes::<S, N, MAX>(self.1, left, right)
    }

    #[inline(always)]
    fn finish(extreme: f64) -> f64 {
        extreme - BIAS
    }

    #[inline(always)]
    fn bits(self, slot: Slot) -> u64 {
        u64::from_le_bytes(slot) & self.0
    }
}

#[derive(Clone, Copy)]
pub struct LargeSum(pub u64);

impl Folder for LargeSum {
    type Item = Slot;
    type State = u128;
    const EMPTY: u128 = 0;

    fn load(self, slot: Slot) -> u128 {
        (u64::from_le_bytes(slot) & self.0).into()
    }

    fn merge(left: u128, right: u128) -> u128 {
        left + right
    }

    fn finish(sum: u128) -> f64 {
        sum as f64
    }
}

#[derive(Clone, Copy)]
pub struct LargeExtreme<const MAX: bool>(pub u64);

impl<const MAX: bool> Folder for LargeExtreme<MAX> {
    type Item = Slot;
    type State = u64;
    const EMPTY: u64 = if MAX { 0 } else { u64::MAX };

    fn load(self, slot: Slot) -> u64 {
        u64::from_le_bytes(slot) & self.0
    }

    fn merge(left: u64, right: u64) -> u64 {
        if MAX { left.max(right) } else { left.min(right) }
    }

    fn finish(extreme: u64) -> f64 {
        extreme as f64
    }
}

/// Adds up the defined numbers, or a 1 for each.
#[derive(Clone, Copy)]
struct RealSum<const ONES: bool>;

impl<const ONES: bool> Folder for RealSum<ONES> {
    type Item = f64;
    type State = f64;
    const EMPTY: f64 = 0.0;

    #[inline(always)]
    fn load(self, real: f64) -> f64 {
        let addend = if ONES { 1.0 } else { real };
        if real.is_nan() { 0.0 } else { addend }
    }

    #[inline(always)]
    fn merge(left: f64, right: f64) -> f64 {
        left + right
    }

    #[inline(always)]
    fn finish(sum: f64) -> f64 {
        sum
    }
}

/// It takes an undefined number for the infinity that cannot win.
#[derive(Clone, Copy)]
struct RealExtreme<const MAX: bool>;

impl<const MAX: bool> Folder for RealExtreme<MAX> {
    type Item = f64;
    type State = f64;
    const EMPTY: f64 = if MAX { f64::NEG_INFINITY } else { f64::INFINITY };

    #[inline(always)]
    fn load(self, real: f64) -> f64 {
        extreme::<MAX>(real, Self::EMPTY)
    }

    #[inline(always)]
    fn merge(left: f64, right: f64) -> f64 {
        extreme::<MAX>(left, right)
    }

    #[inline(always)]
    fn finish(extreme: f64) -> f64 {
        extreme
    }
}
