//! Tells whether cells are plain numbers, without reading them.

use super::split::{STRIDE, SimpleRow};
use fearless_simd::{prelude::*, u8x64};
use std::ops::Range;

/// Whether each of `columns` is digits, perhaps with a point among them and quotes around them.
/// Commas must part the cells.
#[inline(always)]
pub fn are_decimals<S: Simd>(simd: S, row: SimpleRow<'_>, columns: &Range<usize>) -> bool {
    let written = row.written(columns);
    // The last cell may end with the line, so its end is given by its place.
    let length = written.end - written.start - 1;
    let (whole, rest) = (length / STRIDE, length % STRIDE);
    let strides = row.text[written.start..].as_chunks::<STRIDE>().0;
    let last = u8x64::load_array_ref(simd, &strides[whole]);
    if whole == 0 && are_counts(last, 1 << rest) {
        return true;
    }
    let mut seen = Seen::default();
    for bytes in &strides[..whole] {
        seen.add(u8x64::load_array_ref(simd, bytes), 0);
    }
    seen.add(last, 1 << rest);
    // A comma within quotes makes one cell too many.
    seen.faults == 0 && seen.cells as usize == columns.len()
}

/// The usual case, which takes half the work: cells of digits alone, the last of which ends at the
/// bit `last_end`.
#[inline(always)]
fn are_counts<S: Simd>(bytes: u8x64<S>, last_end: u64) -> bool {
    let ends = bytes.simd_eq(b',').to_bitmask() | last_end;
    let digits = (bytes - b'0').simd_le(9).to_bitmask();
    let sound = digits & !last_end | ends & digits << 1;
    !sound & (last_end | (last_end - 1)) == 0
}

/// What the strides so far have shown.
#[derive(Default)]
struct Seen {
    cells: u32,
    faults: u64,
    /// 1 if the cell that is still open has had one.
    had_point: u64,
    had_digit: u64,
}

impl Seen {
    /// `last_end` has the bit at which the last cell ends, if that is in this stride.
    #[inline(always)]
    fn add<S: Simd>(&mut self, bytes: u8x64<S>, last_end: u64) {
        let is_within = last_end | last_end.wrapping_sub(1);
        let digits = (bytes - b'0').simd_le(9).to_bitmask();
        let points = bytes.simd_eq(b'.').to_bitmask();
        let ends = bytes.simd_eq(b',').to_bitmask() | last_end;
        let others = !(digits | points | ends | bytes.simd_eq(b'"').to_bitmask());
        let after_point = carry_to_end(points, ends, &mut self.had_point);
        let after_digit = carry_to_end(digits, ends, &mut self.had_digit);
        // A cell as long as a stride might be too large for a float.
        let faults = others | after_point & points | ends & !after_digit | u64::from(ends == 0);
        self.faults |= faults & is_within;
        self.cells += (ends & is_within).count_ones();
    }
}

/// Sets the end of each cell that has one of `bits`, and in each cell those bits but the first.
/// `carrying_add` does the same, but its carry is a `bool`, which is slower here.
#[inline(always)]
fn carry_to_end(bits: u64, ends: u64, carry: &mut u64) -> u64 {
    let sum = u128::from(!ends) + u128::from(bits) + u128::from(*carry);
    *carry = (sum >> 64) as u64;
    sum as u64
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::import::split::SplitLines;
    use fearless_simd::{Level, dispatch};
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    fn is_decimal(cell: &str) -> bool {
        let (whole, fraction) = cell.trim_matches('"').split_once('.').unwrap_or((cell, ""));
        let digits = format!("{}{fraction}", whole.trim_matches('"'));
        !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit())
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 2000, ..Config::default() })]

        #[test]
        fn decimals_are_told_as_cell_by_cell(
            cells in prop::collection::vec(
                prop_oneof![30 => "[0-9]{1,20}(\\.[0-9]{0,12})?", 3 => "\"[0-9.,]{0,4}\"", 2 => "[0-9.e -]{0,5}"],
                1..24,
            ),
            first in 0..3usize,
        ) {
            let line = format!("a,b,{}", cells.join(","));
            let text = format!("{line}\n\n{}", "1".repeat(STRIDE));
            let columns = (2 + first).min(1 + cells.len())..2 + cells.len();
            let mut split = SplitLines::default();
            let found = dispatch!(Level::new(), simd => {
                split.split(simd, text.as_bytes(), 0..line.len() + 1, b',', 1);
                are_decimals(simd, split.row(text.as_bytes(), &split.lines[0]), &columns)
            });
            prop_assert_eq!(found, cells[columns.start - 2..].iter().all(|cell| is_decimal(cell)));
        }
    }
}
