//! Reads a whole column or row of plain numbers, eight at a time.
//!
//! A tool writes all of a column in one way: with or without quotes, and with so many places after
//! the point. The cells that are written as the first one is are read in vectors, and any other by
//! itself.

use super::Numbers;
use super::number;
use fearless_simd::{Level, dispatch, i16x32, i32x16, prelude::*, u8x16, u8x64, u16x32, u64x8};
use std::ops::Range;
use wavetally_engine::Number;

/// The values of up to sixteen digits, with zeros before them.
type Digits = [u8; MOST_DIGITS];

const MOST_DIGITS: usize = 16;
const AT_ONCE: usize = 8;
/// Stands for a cell that is written in another way.
const NO_DIGITS: Digits = [u8::MAX; MOST_DIGITS];
/// What those give. Sixteen digits are far less.
pub const NO_VALUE: u64 = u64::MAX;

/// How a cell is written.
#[derive(Clone, Copy)]
struct Style {
    /// 1 if it has a quote at each end.
    quotes: usize,
    /// The digits after its point; 0 if it has none.
    places: usize,
}

/// The memory for reading one column after another.
#[derive(Default)]
pub struct DecimalColumn {
    wholes: Vec<Digits>,
    fractions: Vec<Digits>,
    fraction_values: Vec<u64>,
}

impl DecimalColumn {
    /// Overwrites `numbers` with `cells`, up to one that is not [plain](number::plain). Each is given
    /// by its place in `text`, with any quotes.
    #[inline(always)]
    pub fn read(
        &mut self,
        (level, text): (Level, &[u8]),
        cells: impl ExactSizeIterator<Item = Range<usize>> + Clone,
        numbers: &mut Numbers,
    ) {
        numbers.clear();
        let Some(first) = cells.clone().next() else { return };
        let style = Style::of(&text[first]);
        let is_done = dispatch!(level, simd => {
            self.copy_digits(simd, text, cells.clone(), style);
            let are_sound = add_up(simd, &self.wholes, &mut numbers.counts);
            let has_fractions = style.places > 0 && {
                self.fraction_values.clear();
                add_up(simd, &self.fractions, &mut self.fraction_values);
                self.fraction_values.iter().fold(0, |all, fraction| all | fraction) != 0
            };
            are_sound && !has_fractions
        });
        numbers.counts.truncate(cells.len());
        if !is_done {
            self.read_rest(text, cells, style, numbers);
        }
    }

    /// Appends the `cells` of a row to `counts`, and says whether each is digits alone or with `.0`.
    /// Any other is appended as [`NO_VALUE`].
    #[inline]
    pub fn append_row(
        &mut self,
        (level, text): (Level, &[u8]),
        cells: impl ExactSizeIterator<Item = Range<usize>>,
        point_is_decimal: bool,
        counts: &mut Vec<u64>,
    ) -> bool {
        let new_len = counts.len() + cells.len();
        // pandas, and so rocprof-compute, writes some columns with one 0 after a point.
        let digits = cells.map(|cell| {
            let ends_in_zero = point_is_decimal & (text[..cell.end].last_chunk() == Some(b".0"));
            cell.start..cell.end - 2 * usize::from(ends_in_zero)
        });
        let are_sound = dispatch!(level, simd => {
            self.copy_digits(simd, text, digits, Style { quotes: 0, places: 0 });
            add_up(simd, &self.wholes, counts)
        });
        counts.truncate(new_len);
        are_sound
    }

    /// Fills `wholes`, and `fractions` if the style has them. Both get whole vectors.
    #[inline(always)]
    fn copy_digits<S: Simd>(
        &mut self,
        simd: S,
        text: &[u8],
        cells: impl ExactSizeIterator<Item = Range<usize>>,
        Style { quotes, places }: Style,
    ) {
        let count = cells.len();
        for digits in [&mut self.wholes, &mut self.fractions] {
            digits.resize(count.next_multiple_of(AT_ONCE), [0; MOST_DIGITS]);
            digits[count..].fill([0; MOST_DIGITS]);
        }
        let wholes = self.wholes[..count].iter_mut().zip(cells);
        if quotes == 0 && places == 0 {
            for (whole, written) in wholes {
                *whole = digits_in(simd, text, written);
            }
            return;
        }
        for ((whole, written), fraction) in wholes.zip(&mut self.fractions) {
            let is_quoted = text[written.start] == b'"';
            let end = written.end.wrapping_sub(quotes);
            let mut whole_end = end;
            let mut is_alike = usize::from(is_quoted) == quotes;
            if places > 0 {
                whole_end = end.wrapping_sub(places + 1);
                is_alike &= text.get(whole_end) == Some(&b'.');
                *fraction = digits_in(simd, text, whole_end.wrapping_add(1)..end);
            }
            *whole = match is_alike {
                true => digits_in(simd, text, written.start + quotes..whole_end),
                false => NO_DIGITS,
            };
        }
    }

    /// Mends the values of the cells that have a fraction or another style.
    #[inline(never)]
    fn read_rest(
        &self,
        text: &[u8],
        cells: impl Iterator<Item = Range<usize>>,
        style: Style,
        numbers: &mut Numbers,
    ) {
        let Numbers { counts, reals } = numbers;
        for (at, (count, written)) in counts.iter_mut().zip(cells).enumerate() {
            let fraction = if style.places > 0 { self.fraction_values[at] } else { 0 };
            let quotient = match (*count, fraction) {
                (NO_VALUE, _) | (_, NO_VALUE) => None,
                (_, 0) => continue,
                (whole, _) => number::exact_quotient(whole, fraction, style.places),
            };
            // It is no whole number, and its whole part is known.
            if let Some(real) = quotient {
                reals.push((at, real));
                *count += u64::from(real - *count as i64 as f64 >= 0.5);
                continue;
            }
            *count = match by_itself(text, written) {
                Some(number) => Numbers::note(reals, at, number),
                None => return counts.truncate(at),
            };
        }
    }
}

impl Style {
    fn of(cell: &[u8]) -> Self {
        let content = cell.strip_suffix(b"\"").unwrap_or(cell);
        let places = content.iter().rev().position(|&byte| byte == b'.').unwrap_or(0);
        Self { quotes: cell.len() - content.len(), places }
    }
}

fn by_itself(text: &[u8], written: Range<usize>) -> Option<Number> {
    let quotes = usize::from(matches!(text[written.clone()], [b'"', .., b'"']));
    number::plain(&text[written.start + quotes..], written.len() - 2 * quotes, true)
}

/// Bytes that are no digits come out above 9.
#[inline(always)]
fn digits_in<S: Simd>(simd: S, text: &[u8], digits: Range<usize>) -> Digits {
    /// The sixteen bytes from place `n` on keep the last `n + 1` of a window.
    const MASKS: [u8; 2 * MOST_DIGITS - 1] = {
        let mut masks = [u8::MAX; 2 * MOST_DIGITS - 1];
        *masks.first_chunk_mut().unwrap() = [0; MOST_DIGITS - 1];
        masks
    };
    let after_first = digits.end.wrapping_sub(digits.start).wrapping_sub(1);
    // In 32 bits, one comparison checks both ends of the window.
    let start = (digits.end as u32).wrapping_sub(MOST_DIGITS as u32) as usize;
    if after_first >= MOST_DIGITS || start + MOST_DIGITS > text.len() {
        std::hint::cold_path();
        return NO_DIGITS;
    }
    let window = u8x16::from_slice(simd, &text[start..start + MOST_DIGITS]);
    let mask = u8x16::from_slice(simd, &MASKS[after_first..][..MOST_DIGITS]);
    ((window ^ b'0') & mask).into()
}

/// Appends the values of `all`, and says whether none is [`NO_VALUE`].
#[inline(always)]
fn add_up<S: Simd>(simd: S, all: &[Digits], values: &mut Vec<u64>) -> bool {
    let mut are_sound = true;
    for eight in all.as_chunks::<AT_ONCE>().0 {
        let (first, second) = eight.as_flattened().split_at(AT_ONCE / 2 * MOST_DIGITS);
        let (first, second) = (u8x64::from_slice(simd, first), u8x64::from_slice(simd, second));
        // Neighbours are joined four times over.
        let fours = by_fours(simd, first).saturating_narrow(by_fours(simd, second));
        let weights = i16x32::from_fn(simd, |at| if at % 2 == 0 { 10_000 } else { 1 });
        let eights: u64x8<S> = fours.pairwise_dot_product(weights).bitcast();
        values.extend_from_slice(&*((eights & u64::from(u32::MAX)) * 100_000_000 + (eights >> 32)));
        if first.max(second).simd_gt(9).any_true() {
            are_sound = false;
            for (value, digits) in values.iter_mut().rev().zip(eight.iter().rev()) {
                if u8x16::load_array_ref(simd, digits).simd_gt(9).any_true() {
                    *value = NO_VALUE;
                }
            }
        }
    }
    are_sound
}

/// The value of each four digits.
#[inline(always)]
fn by_fours<S: Simd>(simd: S, digits: u8x64<S>) -> i32x16<S> {
    let pairs: u16x32<S> = digits.bitcast();
    let twos: i16x32<S> = ((pairs * (10 << 8 | 1)) >> 8).bitcast();
    twos.pairwise_dot_product(i16x32::from_fn(simd, |at| if at % 2 == 0 { 100 } else { 1 }))
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    /// Cells that are mostly of one style.
    fn column() -> impl Strategy<Value = Vec<String>> {
        let styles = ["", "", "\\.0", "\\.(000000|[0-9]{6})", "\\.[0-9]{4}0{6}", "\\.[0-9]{17}"];
        (prop::sample::select(styles.to_vec()), any::<bool>()).prop_flat_map(
            |(fraction, quoted)| {
                let quote = if quoted { "\"" } else { "" };
                let usual = format!("{quote}([0-9]{{1,7}}|[0-9]{{1,21}}){fraction}{quote}");
                let usual = prop::string::string_regex(&usual).unwrap();
                let odd = "[0-9]{0,3}|[0-9]\\.[0-9]{0,7}|\"[0-9.]{0,8}\"|[0-9./:é]{0,8}";
                prop::collection::vec(prop_oneof![12 => usual, 1 => odd], 0..40)
            },
        )
    }

    /// The cells joined by commas, and the place of each.
    fn written(cells: &[String]) -> (String, Vec<Range<usize>>) {
        let (mut text, mut places) = (String::new(), Vec::new());
        for cell in cells {
            places.push(text.len()..text.len() + cell.len());
            text += &format!("{cell},");
        }
        (text, places)
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 2000, ..Config::default() })]

        #[test]
        fn a_column_is_read_as_each_of_its_cells_is(cells in column()) {
            let (text, places) = written(&cells);
            let each = cells.iter().map(|cell| cell.trim_matches('"').as_bytes());
            let expected: Numbers = each.map_while(|it| number::plain(it, it.len(), true)).collect();
            for level in [Level::new(), Level::baseline()] {
                let mut found = Numbers::default();
                DecimalColumn::default().read((level, text.as_bytes()), places.iter().cloned(), &mut found);
                prop_assert_eq!((&found.counts, &found.reals), (&expected.counts, &expected.reals));
            }
        }

        #[test]
        fn a_row_has_the_count_of_each_cell_that_is_digits(cells in column(), point_is_decimal: bool) {
            let (text, places) = written(&cells);
            let count = |(cell, place): (&String, &Range<usize>)| {
                let digits = cell.strip_suffix(".0").filter(|_| point_is_decimal).unwrap_or(cell);
                let fits = digits.len() <= MOST_DIGITS && place.start + digits.len() >= MOST_DIGITS;
                digits.parse().ok().filter(|_| fits).unwrap_or(NO_VALUE)
            };
            let expected = Vec::from_iter(cells.iter().zip(&places).map(count));
            for level in [Level::new(), Level::baseline()] {
                let (mut found, text) = (vec![7], (level, text.as_bytes()));
                let mut reader = DecimalColumn::default();
                let are_sound = reader.append_row(text, places.iter().cloned(), point_is_decimal, &mut found);
                prop_assert_eq!((found[0], &found[1..]), (7, &expected[..]));
                prop_assert_eq!(are_sound, !expected.contains(&NO_VALUE));
            }
        }
    }
}
