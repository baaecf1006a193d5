//! Numbers as people read them.

/// A count with the noun that suits it, such as `1 pass` or `2 passes`.
pub fn counted(count: u64, [one, several]: [&str; 2]) -> String {
    format!("{} {}", number(count as f64), if count == 1 { one } else { several })
}

/// `value` to four significant digits, or whole with its thousands marked; empty if it is NaN.
pub fn number(value: f64) -> String {
    let size = value.abs();
    if value.is_nan() {
        return String::new();
    }
    if size != 0.0 && !(1e-3..1e15).contains(&size) {
        return format!("{value:.3e}");
    }
    if size < 1000.0 && value.fract() != 0.0 {
        let decimals = (3.0 - size.log10().floor()) as usize;
        return marked(value, (size * 10f64.powi(decimals as i32)).round_ties_even(), decimals);
    }
    marked(value, size.round_ties_even(), 0)
}

/// `digits`, of which the last are `decimals`, with the sign of `value`.
fn marked(value: f64, digits: f64, decimals: usize) -> String {
    let (mut buffer, mut text) = (itoa::Buffer::new(), String::with_capacity(24));
    let digits = buffer.format(digits as u64);
    let (whole, fraction) = digits.split_at(digits.len().saturating_sub(decimals));
    text.extend((value < 0.0).then_some('-').into_iter().chain(whole.is_empty().then_some('0')));
    for (left, digit) in (0..whole.len()).rev().zip(whole.chars()) {
        text.push(digit);
        text.extend((left > 0 && left % 3 == 0).then_some(','));
    }
    text.extend((decimals > 0).then_some('.'));
    text.extend(std::iter::repeat_n('0', decimals - fraction.len()));
    text + fraction
}

/// A unit, and how many of a smaller one it holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scale<'a> {
    /// The name of the unit.
    pub unit: &'a str,
    /// What values in the smaller unit are divided by.
    pub divisor: f64,
}

/// Runs of units, each of which holds so many of the one before.
const UNITS: [(f64, &[&str]); 6] = [
    (1000.0, &["ns", "us", "ms", "s"]),
    (1024.0, &["bytes", "KiB", "MiB", "GiB", "TiB"]),
    (1000.0, &["FLOP", "kFLOP", "MFLOP", "GFLOP", "TFLOP", "PFLOP"]),
    (1000.0, &["GB/s", "TB/s"]),
    (1000.0, &["GFLOP/s", "TFLOP/s", "PFLOP/s"]),
    (1000.0, &["GOP/s", "TOP/s", "POP/s"]),
];

impl<'a> Scale<'a> {
    /// The largest multiple of `unit` of which `value` is at least one.
    pub fn suiting(value: f64, unit: &'a str) -> Self {
        let mut scale = Self { unit, divisor: 1.0 };
        for (step, names) in UNITS {
            for &larger in names.iter().skip_while(|&&name| name != unit).skip(1) {
                if value.abs() >= scale.divisor * step {
                    scale = Self { unit: larger, divisor: scale.divisor * step };
                }
            }
        }
        scale
    }
}

/// `value` in the multiple of `unit` that suits it, with that unit.
pub fn quantity(value: f64, unit: &str) -> String {
    let Scale { unit, divisor } = Scale::suiting(value, unit);
    format!("{} {unit}", number(value / divisor))
}

/// A time in the unit that suits it; empty if there is none.
pub fn time(nanoseconds: Option<f64>) -> String {
    nanoseconds.map(|nanoseconds| quantity(nanoseconds, "ns")).unwrap_or_default()
}

/// A percentage to one decimal; empty if there is none.
pub fn percent(percent: Option<f64>) -> String {
    percent.filter(|percent| !percent.is_nan()).map(|p| format!("{p:.1}%")).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    #[test]
    fn quantities_are_in_the_unit_that_suits_them() {
        let cases = [
            (1023.0, "bytes", "1,023 bytes"),
            (8192.0, "KiB", "8 MiB"),
            (729_000.0, "GFLOP/s", "729 TFLOP/s"),
            (4e12, "ns", "4,000 s"),
            (5e6, "waves", "5,000,000 waves"),
        ];
        for (value, unit, text) in cases {
            assert_eq!(super::quantity(value, unit), text);
        }
    }

    #[test]
    fn numbers_have_four_digits_or_are_whole() {
        let cases = [
            (0.0, "0"),
            (-0.001_234_56, "-0.001235"),
            (0.5, "0.5000"),
            (12.345_67, "12.35"),
            (999.0, "999"),
            (-1_234_567.8, "-1,234,568"),
            (1e15, "1.000e15"),
        ];
        cases.into_iter().for_each(|(value, text)| assert_eq!(super::number(value), text));
    }
}
