//! Numbers as profilers write them, and as spreadsheets write them back.

use std::cell::Cell;
use wavetally_engine::Number;

/// A spreadsheet shows numbers from here up with an exponent, and saves what it shows.
const ROUNDED_FROM: f64 = 1e11;
const ZEROS: u64 = u64::from_le_bytes([b'0'; 8]);
const NOT_A_NUMBER: &str = "is not a number; correct the cell or remove the row";
pub const AMBIGUOUS: &str = "could have a decimal or a thousands separator; save the file with \
                         commas between cells and no thousands separators";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Parsed {
    Blank,
    Whole(u64),
    Real(f64),
    /// Written with an exponent that stands for digits that are lost.
    Rounded(f64),
}

impl Parsed {
    #[inline]
    pub fn real(self) -> f64 {
        match self {
            Self::Blank => f64::NAN,
            Self::Whole(whole) => whole as f64,
            Self::Real(real) | Self::Rounded(real) => real,
        }
    }
}

/// Digits, perhaps with a point among them: nearly every cell of a profile. The cell is the first
/// `length` bytes of `text`, which is read more quickly if it goes on.
#[inline(always)]
pub fn plain(text: &[u8], length: usize, point_is_decimal: bool) -> Option<Number> {
    match short_decimal(text, length, point_is_decimal) {
        Some(number) => Some(number),
        None => any_plain(&text[..length], point_is_decimal),
    }
}

/// The same for an id or a timestamp, which is a count and seldom has a point.
#[inline(always)]
pub fn plain_count(text: &[u8], length: usize, point_is_decimal: bool) -> Option<u64> {
    if let Some(count) = digits_alone(text, length) {
        return Some(count);
    }
    match any_plain(&text[..length], point_is_decimal)? {
        Number::Count(count) => Some(count),
        Number::Real(_) => None,
    }
}

/// Up to sixteen digits on each side of the point, if they can be made a float without rounding twice.
#[inline(always)]
fn short_decimal(text: &[u8], length: usize, point_is_decimal: bool) -> Option<Number> {
    // pandas, and so rocprof-compute, writes most counts with one 0 after a point.
    let ends_in_zero = point_is_decimal && text.get(..length)?.ends_with(b".0");
    if let Some(count) = digits_alone(text, length - 2 * usize::from(ends_in_zero)) {
        return Some(Number::Count(count));
    }
    let digits = leading_digit_count(text.first_chunk()?).min(length);
    let whole = digits_alone(text, digits)?;
    if digits == length || text[digits] != b'.' || !point_is_decimal {
        return None;
    }
    let places = length - digits - 1;
    let fraction = digits_alone(&text[digits + 1..], places)?;
    match fraction {
        0 => Some(Number::Count(whole)),
        _ => exact_quotient(whole, fraction, places).map(Number::Real),
    }
}

/// A quotient of two floats that are exact is rounded as the decimal would be.
pub fn exact_quotient(whole: u64, mut fraction: u64, mut places: usize) -> Option<f64> {
    // rocprof v1 pads each fraction with zeros.
    if places > 4 && fraction.is_multiple_of(10_000) {
        (fraction, places) = (fraction / 10_000, places - 4);
    }
    let scale = *POWERS_OF_TEN.get(places)?;
    let scaled = whole.checked_mul(scale)?.checked_add(fraction)?;
    (scaled < 1 << f64::MANTISSA_DIGITS).then(|| scaled as i64 as f64 / scale as i64 as f64)
}

const POWERS_OF_TEN: [u64; 16] = {
    let (mut powers, mut at) = ([1; 16], 1);
    while at < powers.len() {
        powers[at] = 10 * powers[at - 1];
        at += 1;
    }
    powers
};

#[inline(never)]
fn any_plain(cell: &[u8], point_is_decimal: bool) -> Option<Number> {
    let (whole, rest) = cell.split_at(cell.iter().take_while(|byte| byte.is_ascii_digit()).count());
    // rocprofv3 writes all that is below 1 with an exponent.
    let (before_exponent, is_scaled) = match rest {
        [before @ .., b'e', b'-', _, _] => (before, true),
        _ => (rest.strip_suffix(b"e+00").unwrap_or(rest), false),
    };
    let fraction = match before_exponent {
        [b'.', fraction @ ..] if point_is_decimal => fraction,
        _ if rest.is_empty() => rest,
        _ => return None,
    };
    let with_digit =
        |value: u64, digit: &u8| value.checked_mul(10)?.checked_add((digit - b'0').into());
    if !whole.is_empty()
        && !is_scaled
        && fraction.iter().all(|&byte| byte == b'0')
        && let Some(count) = whole.iter().try_fold(0, with_digit)
    {
        return Some(Number::Count(count));
    }
    let is_plain = fraction.iter().all(u8::is_ascii_digit);
    let real: f64 = str::from_utf8(cell).ok().filter(|_| is_plain)?.parse().ok()?;
    real.is_finite().then_some(Number::Real(real))
}

/// The bytes that are no digits have their highest bit set, and so may those after them.
#[inline(always)]
fn other_than_digits(ones: u64) -> u64 {
    (ones.wrapping_add(0x7676_7676_7676_7676) | ones) & 0x8080_8080_8080_8080
}

#[inline(always)]
fn leading_digit_count(window: &[u8; 16]) -> usize {
    let count = |bytes: &[u8; 8]| {
        other_than_digits(u64::from_le_bytes(*bytes) ^ ZEROS).trailing_zeros() as usize / 8
    };
    let [first, second] = window.as_chunks().0 else { return 0 };
    match count(first) {
        8 => 8 + count(second),
        fewer => fewer,
    }
}

/// The first `count` bytes of `text`, if they are up to sixteen digits and `text` goes on.
#[inline(always)]
fn digits_alone(text: &[u8], count: usize) -> Option<u64> {
    let window: &[u8; 16] = text.first_chunk()?;
    match count {
        1..=8 => leading_digits(*window.first_chunk()?, count),
        9..=16 => {
            let high = leading_digits(*window.first_chunk()?, count - 8)?;
            Some(high * 100_000_000 + leading_digits(*window[count - 8..].first_chunk()?, 8)?)
        }
        _ => None,
    }
}

/// The first `count` of eight digits, by joining neighbours three times over.
#[inline(always)]
fn leading_digits(bytes: [u8; 8], count: usize) -> Option<u64> {
    let ones = (u64::from_le_bytes(bytes) ^ ZEROS) << (8 * (8 - count));
    if other_than_digits(ones) != 0 {
        return None;
    }
    let twos = (ones.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (twos.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    Some(fours.wrapping_mul(10_000 << 32 | 1) >> 32)
}

/// Any cell. Until the file's `decimal` mark is known, `1.234` may be a fraction or a thousand; a
/// cell that can be read in only one way settles the mark.
pub fn parse(cell: &[u8], decimal: &Cell<Option<char>>) -> Result<Parsed, &'static str> {
    let text = str::from_utf8(cell).map_err(|_| NOT_A_NUMBER)?.trim().trim_matches('"');
    let blanks = ["", "nan", "-nan", "na", "n/a", "#n/a", "null", "none"];
    if blanks.iter().any(|blank| text.eq_ignore_ascii_case(blank)) {
        return Ok(Parsed::Blank);
    }
    let is_ready = decimal.get() == Some('.');
    let text =
        if is_ready && text.parse::<f64>().is_ok() { text } else { &ungroup(text, decimal)? };
    let (digits, fraction) = text.split_once('.').unwrap_or((text, ""));
    if let (Ok(whole), true) = (digits.parse(), fraction.bytes().all(|byte| byte == b'0')) {
        return Ok(Parsed::Whole(whole));
    }
    let real: f64 = text.parse().map_err(|_| NOT_A_NUMBER)?;
    let lost_digits = text.split_once(['e', 'E']).is_some_and(|(mantissa, exponent)| {
        let kept = mantissa.split_once('.').map_or(0, |(_, fraction)| fraction.len());
        exponent.parse().is_ok_and(|exponent: usize| exponent > kept)
    });
    Ok(match real {
        _ if !real.is_finite() => Parsed::Blank,
        ROUNDED_FROM.. if lost_digits => Parsed::Rounded(real),
        _ => Parsed::Real(real),
    })
}

/// `text` with no thousands separators, and a point before its fraction.
fn ungroup(text: &str, decimal: &Cell<Option<char>>) -> Result<String, &'static str> {
    let is_mark = |c: char| ",.'".contains(c) || c.is_whitespace();
    let marks: Vec<char> = text.chars().filter(|&c| is_mark(c)).collect();
    let mut groups: Vec<&str> = text.split(is_mark).collect();
    let is_thousand = |group: &&str| group.len() == 3 && group.bytes().all(|b| b.is_ascii_digit());
    let could_be_grouped = |groups: &[&str]| {
        let first = groups[0].trim_start_matches('-');
        let leads = (1..=3).contains(&first.len()) && !first.starts_with('0');
        leads && groups[1..].iter().all(is_thousand)
    };
    let has_fraction = match marks[..] {
        [',' | '.'] if !could_be_grouped(&groups) => true,
        [only @ (',' | '.')] => only == decimal.get().ok_or(AMBIGUOUS)?,
        [_] => false,
        [.., before, last] => before != last,
        [] => false,
    };
    let fraction = groups.pop_if(|_| has_fraction);
    if groups.len() > 1 && !could_be_grouped(&groups) {
        return Err(NOT_A_NUMBER);
    }
    let shown = match marks.last() {
        Some(&last @ (',' | '.')) if has_fraction => Some(last),
        Some('.') => Some(','),
        Some(',') => Some('.'),
        _ => None,
    };
    decimal.set(decimal.get().or(shown));
    Ok(groups.concat() + &fraction.map(|digits| format!(".{digits}")).unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::{Parsed::*, *};

    /// The same whether or not digits follow the cell.
    fn plain_number(cell: &[u8], point_is_decimal: bool) -> Option<Number> {
        let followed = super::plain(&[cell, &[b'7'; 24]].concat(), cell.len(), point_is_decimal);
        assert_eq!(followed, super::plain(cell, cell.len(), point_is_decimal));
        followed
    }

    fn plain(cell: &[u8], point_is_decimal: bool) -> Option<u64> {
        match plain_number(cell, point_is_decimal)? {
            Number::Count(count) => Some(count),
            Number::Real(_) => None,
        }
    }

    #[test]
    fn a_plain_decimal_is_what_the_general_parser_makes_of_it() {
        for seed in 1..20_000u64 {
            let bits = seed.wrapping_mul(0x9e37_79b9_7f4a_7c15);
            let digits = format!("{bits:020}{:020}", bits.rotate_left(17));
            let (whole, places, zeros) = (seed % 23, seed / 23 % 17, seed / 391 % 9);
            let (whole, rest) = digits.split_at(whole as usize);
            let text =
                format!("{whole}.{}{}", &rest[..places as usize], "0".repeat(zeros as usize));
            let expected = match parse(text.as_bytes(), &Cell::new(Some('.'))) {
                Ok(Whole(count)) => Some(Number::Count(count)),
                other => other.ok().map(|it| Number::Real(it.real())),
            };
            assert_eq!(plain_number(text.as_bytes(), true), expected, "{text}");
        }
    }

    #[test]
    fn every_spelling_gives_its_value() {
        let cases = [
            ("18446744073709551615", true, Whole(u64::MAX)),
            (" 16384.000000", true, Whole(16384)),
            ("16384,000000", false, Whole(16384)),
            ("16,384", true, Whole(16384)),
            ("1.234.567,5", false, Real(1_234_567.5)),
            ("1\u{a0}234,5", false, Real(1234.5)),
            ("0,125", false, Real(0.125)),
            ("1.048576E+06", true, Real(1_048_576.0)),
            ("8,1097E+14", false, Rounded(8.1097e14)),
            ("n/a", true, Blank),
        ];
        for (text, point_is_decimal, expected) in cases {
            let decimal = Cell::new(point_is_decimal.then_some('.'));
            assert_eq!(parse(text.as_bytes(), &decimal), Ok(expected), "{text}");
        }
    }

    #[test]
    fn a_clear_cell_settles_the_doubtful_ones_after_it() {
        for (clear, expected) in [("1.048.576", 16384.0), ("0,5", 16384.0), ("7.25", 16.384)] {
            let decimal = Cell::new(None);
            parse(clear.as_bytes(), &decimal).unwrap();
            assert_eq!(parse(b"16.384", &decimal).map(Parsed::real), Ok(expected));
        }
    }

    #[test]
    fn plain_digits_of_any_length_agree_with_the_standard_parser() {
        for digits in ["9091827364554637281", "9999999999999999999"] {
            for text in (1..=digits.len()).map(|length| &digits[..length]) {
                assert_eq!(plain(text.as_bytes(), true), text.parse().ok());
                assert_eq!(plain(format!("{text}.000000").as_bytes(), true), text.parse().ok());
                for stray in [":", "/", "é", ".5"] {
                    assert_eq!(plain(format!("{text}{stray}0000000").as_bytes(), true), None);
                }
            }
        }
    }

    #[test]
    fn zeros_after_the_point_are_plain_in_any_spelling() {
        for (text, expected) in [("0.00000000e+00", Some(0)), ("12.0", Some(12)), ("1.0e+01", None)]
        {
            assert_eq!(plain(text.as_bytes(), true), expected, "{text}");
        }
        assert_eq!(plain_number(b"85.312500", true), Some(Number::Real(85.3125)));
        assert_eq!(plain_number(b"5.00000000e-01", true), Some(Number::Real(0.5)));
        assert_eq!([b"1.2.3", b"1,2.5"].map(|text| plain_number(text, true)), [None; 2]);
    }

    #[test]
    fn doubtful_cells_are_refused() {
        assert_eq!(parse(b"16.384", &Cell::new(None)), Err(AMBIGUOUS));
        assert_eq!(parse(b"16,384", &Cell::new(None)), Err(AMBIGUOUS));
        assert_eq!(plain(b"16.000", false), None);
        for text in ["1,2,3", "about 5", "#REF!", "1 2", ".", ","] {
            assert_eq!(parse(text.as_bytes(), &Cell::new(Some('.'))), Err(NOT_A_NUMBER), "{text}");
        }
    }
}
