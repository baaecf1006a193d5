//! Converts counts below 2^52 to and from `f64`, without a branch.
//!
//! Such a count, set into the mantissa of 2^52, gives 2^52 plus the count. That converts whole
//! vectors on processors that have no instruction for it.

use crate::SLOT_BYTES;
use crate::vectorize::{detected, vectorize};

pub(crate) const BIAS: f64 = (1u64 << 52) as f64;

#[inline(always)]
pub(crate) fn biased(count: u64) -> f64 {
    f64::from_bits(count | BIAS.to_bits())
}

/// The bits that make a count too large for [`to_real`]; 0 if there are none.
#[inline(always)]
pub fn excess(count: u64) -> u64 {
    count >> 52
}

/// The value of a count that has no [`excess`].
#[inline(always)]
pub fn to_real(count: u64) -> f64 {
    biased(count) - BIAS
}

/// `real` as a count, and error bits that are 0 only if it is a whole number from 0 to below 2^52.
/// A loop can combine the error bits with `|`, and test them once.
#[inline(always)]
pub fn from_real(real: f64) -> (u64, u64) {
    let biased = real + BIAS;
    let count = biased.to_bits() ^ BIAS.to_bits();
    (count, excess(count) | ((biased - BIAS).to_bits() ^ real.to_bits()))
}

/// Turns slots that hold the bits of reals into counts. Unless it returns `true`, some were no
/// small counts, and are lost.
pub fn from_reals(slots: &mut [[u8; SLOT_BYTES]]) -> bool {
    let mut are_counts = false;
    vectorize(
        detected(),
        #[inline(always)]
        || {
            let mut flaws = 0;
            for slot in slots.iter_mut() {
                let (count, own_flaws) = from_real(f64::from_le_bytes(*slot));
                (*slot, flaws) = (count.to_le_bytes(), flaws | own_flaws);
            }
            are_counts = flaws == 0;
        },
    );
    are_counts
}
