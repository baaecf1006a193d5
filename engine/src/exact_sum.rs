//! A sum of floats that does not depend on the order or the grouping of its terms.

use crate::small_count;
use crate::vectorize::{detected, vectorize};
use alloc::{boxed::Box, vec::Vec};

/// Fewer terms than this are added one by one.
const SEVERAL_TERMS: usize = 4;
/// For fewer than this, it does not pay to choose the widest vectors.
const MANY_TERMS: usize = 24;

/// This many counts below 2^52 cannot overflow 64 bits.
const COUNTS_AT_ONCE: usize = 1 << 12;

const LANES: usize = 8;

/// The exact sum of some floats, which is rounded only when it is read.
///
/// Each addition's rounding error is itself a float, and is kept. Whole numbers up to 2^53 leave
/// none, and nearly all other sums fit in two floats.
#[derive(Clone, Debug, Default)]
pub struct ExactSum {
    high: f64,
    low: f64,
    /// What those two cannot hold, as an [expansion](grow).
    #[expect(clippy::box_collection, reason = "it is nearly always absent, and sums are many")]
    rest: Option<Box<Vec<f64>>>,
}

/// The rounded sum, and what rounding has lost (Knuth's two-sum).
#[inline]
fn two_sum(a: f64, b: f64) -> (f64, f64) {
    let sum = a + b;
    let of_b = sum - a;
    (sum, (a - (sum - of_b)) + (b - of_b))
}

/// Adds `term` to an expansion: floats that ascend in size, and of which no two share a binary digit.
fn grow(expansion: &mut Vec<f64>, mut term: f64) {
    expansion.retain_mut(|part| {
        (term, *part) = two_sum(term, *part);
        *part != 0.0
    });
    if term != 0.0 {
        expansion.push(term);
    }
}

/// Two floats that have the sum of `terms`, if those are all counts.
#[inline(always)]
fn sum_counts(terms: &[f64]) -> Option<[f64; 2]> {
    if small_count::from_real(*terms.last()?).1 != 0 {
        return None;
    }
    let (mut sum, mut flaws) = (0u64, 0);
    for &term in terms {
        let (count, own_flaws) = small_count::from_real(term);
        (sum, flaws) = (sum.wrapping_add(count), flaws | own_flaws);
    }
    (flaws == 0).then_some([(sum >> 32 << 32) as f64, f64::from(sum as u32)])
}

/// Sums that run side by side, and the terms left over. There are none if one needs a third float.
#[inline(always)]
fn sum_in_lanes(terms: &[f64]) -> Option<([[f64; LANES]; 2], &[f64])> {
    let (rows, rest) = terms.as_chunks::<LANES>();
    let (mut high, mut low, mut flaws) = ([0.0; LANES], [0.0; LANES], [0; LANES]);
    for row in rows {
        for lane in 0..LANES {
            let (lost, lost_again);
            (high[lane], lost) = two_sum(high[lane], row[lane]);
            (low[lane], lost_again) = two_sum(low[lane], lost);
            flaws[lane] |= lost_again.abs().to_bits();
        }
    }
    (flaws == [0; LANES]).then_some(([high, low], rest))
}

impl ExactSum {
    /// The sum of nothing.
    pub const ZERO: Self = Self { high: 0.0, low: 0.0, rest: None };

    /// Adds one term.
    #[inline]
    pub fn add(&mut self, term: f64) {
        let lost;
        (self.high, lost) = two_sum(self.high, term);
        if lost != 0.0 && self.high.is_finite() {
            let lost_again;
            (self.low, lost_again) = two_sum(self.low, lost);
            if lost_again != 0.0 {
                self.keep(lost_again);
            }
        }
    }

    /// Adds every term. It is the same as adding each, and faster.
    #[inline]
    pub fn add_all(&mut self, terms: &[f64]) {
        match terms.len() {
            MANY_TERMS.. => self.add_many(terms),
            SEVERAL_TERMS.. if let Some(parts) = sum_counts(terms) => self.extend(parts),
            _ => self.extend(terms.iter().copied()),
        }
    }

    fn add_many(&mut self, terms: &[f64]) {
        vectorize(
            detected(),
            #[inline(always)]
            || {
                for terms in terms.chunks(COUNTS_AT_ONCE) {
                    if let Some(parts) = sum_counts(terms) {
                        self.extend(parts);
                    } else if let Some((parts, rest)) = sum_in_lanes(terms) {
                        self.extend(parts.as_flattened().iter().chain(rest).copied());
                    } else {
                        self.extend(terms.iter().copied());
                    }
                }
            },
        );
    }

    #[cold]
    fn keep(&mut self, lost: f64) {
        grow(self.rest.get_or_insert_default(), lost);
    }

    /// Adds every term of `other`.
    #[inline]
    pub fn merge(&mut self, other: &Self) {
        other.parts().for_each(|part| self.add(part));
    }

    /// A few floats that have the same exact sum.
    #[inline]
    pub fn parts(&self) -> impl Iterator<Item = f64> + '_ {
        let rest = self.rest.iter().flat_map(|rest| rest.iter().copied());
        [self.high, self.low].into_iter().filter(|&part| part != 0.0).chain(rest)
    }

    /// The nearest float.
    #[inline]
    pub fn value(&self) -> f64 {
        match self.rest.is_some() && self.high.is_finite() {
            true => self.rounded_expansion(),
            false => self.high + self.low,
        }
    }

    #[cold]
    fn rounded_expansion(&self) -> f64 {
        let mut expansion = Vec::new();
        self.parts().for_each(|part| grow(&mut expansion, part));
        let (mut sum, mut lost) = (0.0, 0.0);
        while lost == 0.0
            && let Some(part) = expansion.pop()
        {
            (sum, lost) = two_sum(sum, part);
        }
        // If that was a tie between two floats, the smaller parts decide it.
        let leans_on = expansion.last().is_some_and(|&next| (next > 0.0) == (lost > 0.0));
        let neighbour = sum + 2.0 * lost;
        if leans_on && neighbour - sum == 2.0 * lost { neighbour } else { sum }
    }
}

impl From<f64> for ExactSum {
    fn from(term: f64) -> Self {
        Self { high: term, ..Self::ZERO }
    }
}

impl Extend<f64> for ExactSum {
    fn extend<I: IntoIterator<Item = f64>>(&mut self, terms: I) {
        terms.into_iter().for_each(|term| self.add(term));
    }
}

impl FromIterator<f64> for ExactSum {
    fn from_iter<I: IntoIterator<Item = f64>>(terms: I) -> Self {
        let mut sum = Self::ZERO;
        sum.extend(terms);
        sum
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sum(terms: &[f64]) -> f64 {
        ExactSum::from_iter(terms.iter().copied()).value()
    }

    #[test]
    fn it_is_the_rounded_sum_of_wide_integers_in_any_order_and_grouping() {
        for seed in 0..300u64 {
            let term = |at: u64| {
                let bits = (at + 100 * seed).wrapping_mul(0x9e37_79b9_7f4a_7c15);
                i128::from(bits as i64 >> (11 + bits % 53)) << ((bits >> 8) % 68)
            };
            let whole: Vec<i128> = (1..50).map(term).collect();
            let expected = whole.iter().sum::<i128>() as f64;
            let mut terms: Vec<f64> = whole.iter().map(|&term| term as f64).collect();
            assert_eq!(sum(&terms), expected, "seed {seed}");
            terms.reverse();
            let mut merged = ExactSum::ZERO;
            for chunk in terms.chunks(1 + seed as usize % 9) {
                merged.merge(&chunk.iter().copied().collect());
            }
            assert_eq!(merged.value(), expected, "seed {seed}");
        }
    }

    #[test]
    fn adding_all_at_once_loses_nothing() {
        let kinds: [fn(u64) -> f64; 6] = [
            |bits| (bits >> 12) as f64,
            |bits| (bits >> 11) as f64,
            |bits| (bits >> 40) as f64 + if bits % 97 == 0 { 0.1 } else { 0.0 },
            |bits| (bits as i64 >> 20) as f64 / 7.0,
            |bits| (bits as i64) as f64 * libm::exp2((bits % 400) as f64 - 200.0),
            |bits| if bits % 50 == 0 { f64::INFINITY } else { 1.0 },
        ];
        for (kind, term) in kinds.into_iter().enumerate() {
            for len in [0, 1, 4, 23, 24, 101, 1024, 20_001] {
                let terms: Vec<f64> =
                    (1..=len).map(|at: u64| term(at.wrapping_mul(0x9e37_79b9_7f4a_7c15))).collect();
                let mut all = ExactSum::ZERO;
                all.add_all(&terms);
                assert_eq!(all.value(), sum(&terms), "kind {kind}, {len} terms");
                if all.value().is_finite() {
                    all.extend(terms.iter().map(|term| -term));
                    assert_eq!(all.value(), 0.0, "kind {kind}, {len} terms");
                }
            }
        }
    }

    #[test]
    fn the_smallest_term_decides_a_tie() {
        let even = (1u64 << 53) as f64;
        assert_eq!(sum(&[even, 1.0, 1e-60]), even + 2.0);
        assert_eq!(sum(&[even, 1.0, -1e-60]), even);
        assert_eq!(sum(&[1e100, 1.0, 1e-100, -1e100, -1.0]), 1e-100);
    }

    #[test]
    fn what_is_not_finite_carries_on() {
        assert_eq!(sum(&[0.1, 0.2, f64::INFINITY, 0.3]), f64::INFINITY);
        assert!(sum(&[0.1, f64::NAN, 0.3]).is_nan());
    }
}
