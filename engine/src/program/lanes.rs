//! Operations on a few slots at once, in the processor's own vectors.
//!
//! The compiler would find most of these itself, but loses them on small changes to a loop.

use pulp::Simd;

#[inline(always)]
pub fn and<S: Simd, const N: usize>(simd: S, left: [u64; N], right: [u64; N]) -> [u64; N] {
    zip::<S, N>(left, right, |a, b| simd.and_u64s(a, b), |a, b| a & b)
}

#[inline(always)]
pub fn or<S: Simd, const N: usize>(simd: S, left: [u64; N], right: [u64; N]) -> [u64; N] {
    zip::<S, N>(left, right, |a, b| simd.or_u64s(a, b), |a, b| a | b)
}

#[inline(always)]
pub fn add<S: Simd, const N: usize>(simd: S, left: [u64; N], right: [u64; N]) -> [u64; N] {
    zip::<S, N>(left, right, |a, b| simd.add_u64s(a, b), u64::wrapping_add)
}

/// The larger of two numbers, or the smaller.
#[inline(always)]
pub fn extreme<const MAX: bool>(left: f64, right: f64) -> f64 {
    if (MAX && left > right) || (!MAX && left < right) { left } else { right }
}

/// The same, lane by lane, for numbers that are not NaN.
#[inline(always)]
pub fn extremes<S: Simd, const N: usize, const MAX: bool>(
    simd: S,
    mut left: [f64; N],
    right: [f64; N],
) -> [f64; N] {
    let (lefts, rights) = (S::as_mut_simd_f64s(&mut left), S::as_simd_f64s(&right));
    for (left, &right) in lefts.0.iter_mut().zip(rights.0) {
        *left = if MAX { simd.max_f64s(*left, right) } else { simd.min_f64s(*left, right) };
    }
    for (left, &right) in lefts.1.iter_mut().zip(rights.1) {
        *left = extreme::<MAX>(*left, right);
    }
    left
}

/// `single` is for lanes that fill no vector.
#[inline(always)]
fn zip<S: Simd, const N: usize>(
    mut left: [u64; N],
    right: [u64; N],
    vector: impl Fn(S::u64s, S::u64s) -> S::u64s,
    single: impl Fn(u64, u64) -> u64,
) -> [u64; N] {
    let (lefts, rights) = (S::as_mut_simd_u64s(&mut left), S::as_simd_u64s(&right));
    for (left, &right) in lefts.0.iter_mut().zip(rights.0) {
        *left = vector(*left, right);
    }
    for (left, &right) in lefts.1.iter_mut().zip(rights.1) {
        *left = single(*left, right);
    }
    left
}
