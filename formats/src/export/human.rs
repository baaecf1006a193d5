//! Numbers as people read them.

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
        return format!("{value:.*}", (3.0 - size.log10().floor()) as usize);
    }
    let digits = format!("{size:.0}");
    let groups = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy);
    let sign = if value < 0.0 { "-" } else { "" };
    format!("{sign}{}", groups.collect::<Vec<_>>().join(","))
}

/// A time in the unit that suits it; empty if there is none.
pub fn time(nanoseconds: Option<f64>) -> String {
    let Some(nanoseconds) = nanoseconds else { return String::new() };
    let units = [(1e9, "s"), (1e6, "ms"), (1e3, "us")];
    let (scale, unit) = units.into_iter().find(|unit| nanoseconds >= unit.0).unwrap_or((1.0, "ns"));
    format!("{} {unit}", number(nanoseconds / scale))
}

/// A percentage to one decimal; empty if there is none.
pub fn percent(percent: Option<f64>) -> String {
    percent.filter(|percent| !percent.is_nan()).map(|p| format!("{p:.1}%")).unwrap_or_default()
}
