//! Times work beside a yardstick, taking turns so that both meet the same noise.

use std::time::{Duration, Instant};

const ROUNDS: usize = 25;
const BATCH: Duration = Duration::from_millis(2);

/// Nanoseconds for one call: the best of several batches.
pub fn nanoseconds(work: impl FnMut()) -> f64 {
    let mut batch = batch_of(work);
    (0..ROUNDS).map(|_| batch()).fold(f64::INFINITY, f64::min)
}

/// Nanoseconds for one call of `work` and for one of `yardstick`.
pub fn beside(work: impl FnMut(), yardstick: impl FnMut()) -> (f64, f64) {
    beside_in_rounds(ROUNDS, work, yardstick)
}

/// The same with fewer rounds, for work that takes seconds.
pub fn beside_in_rounds(rounds: usize, work: impl FnMut(), yardstick: impl FnMut()) -> (f64, f64) {
    let (mut work, mut yardstick) = (batch_of(work), batch_of(yardstick));
    (0..rounds).fold((f64::INFINITY, f64::INFINITY), |best, _| {
        (best.0.min(work()), best.1.min(yardstick()))
    })
}

/// Prints one line of a benchmark's table.
pub fn report(name: &str, (ours, yardstick): (f64, f64), target: Option<f64>) {
    let target = target.map(|most| format!("  (at most {most})")).unwrap_or_default();
    let (time, ratio) = (readable(ours), ours / yardstick);
    println!("{name:<48} {time:>10} {ratio:>7.2} x {:>9}{target}", readable(yardstick));
}

pub fn readable(nanoseconds: f64) -> String {
    let units = [(1e9, "s"), (1e6, "ms"), (1e3, "us")];
    let (scale, unit) = units.into_iter().find(|unit| nanoseconds >= unit.0).unwrap_or((1.0, "ns"));
    format!("{:.2} {unit}", nanoseconds / scale)
}

fn batch_of(mut work: impl FnMut()) -> impl FnMut() -> f64 {
    let mut time = move |calls: u32| {
        let start = Instant::now();
        (0..calls).for_each(|_| work());
        start.elapsed()
    };
    let mut calls = 1;
    while time(calls) < BATCH {
        calls *= 2;
    }
    move || time(calls).as_nanos() as f64 / f64::from(calls)
}

/// A wrapping sum of a buffer with one AVX2 accumulator, not unrolled.
#[cfg(target_arch = "x86_64")]
pub fn plain_sum(buffer: &[u8]) -> u64 {
    use std::arch::{asm, x86_64::__m256i};

    #[target_feature(enable = "avx2")]
    fn sum_vectors(vectors: &[[u8; 32]]) -> [u64; 4] {
        let std::ops::Range { start, end } = vectors.as_ptr_range();
        let sum: __m256i;
        // SAFETY: the loop reads `start..end` only. It is assembly so that nothing unrolls it.
        unsafe {
            asm!(
                "vpxor {sum}, {sum}, {sum}",
                "cmp {at}, {end}",
                "je 3f",
                ".p2align 5",
                "2:",
                "vpaddq {sum}, {sum}, [{at}]",
                "add {at}, 32",
                "cmp {at}, {end}",
                "jne 2b",
                "3:",
                sum = out(ymm_reg) sum,
                at = inout(reg) start => _,
                end = in(reg) end,
                options(nostack, readonly),
            );
            std::mem::transmute(sum)
        }
    }

    assert!(is_x86_feature_detected!("avx2"), "the yardstick needs AVX2");
    let (vectors, rest) = buffer.as_chunks();
    // SAFETY: AVX2 was just detected.
    unsafe { sum_vectors(vectors) }.into_iter().fold(sum_slots(rest), u64::wrapping_add)
}

#[cfg(not(target_arch = "x86_64"))]
pub fn plain_sum(buffer: &[u8]) -> u64 {
    sum_slots(buffer)
}

fn sum_slots(bytes: &[u8]) -> u64 {
    bytes.as_chunks().0.iter().map(|&slot| u64::from_le_bytes(slot)).fold(0, u64::wrapping_add)
}
