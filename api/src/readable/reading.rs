//! One value in human units, with marks for its flags.

use crate::{Flags, MetricValue};
use wavetally_formats::human::{Scale, number};

/// The mark of each flag, and what it means. A missing value has no number to mark.
const MARKS: [(Flags, char, &str); 9] = [
    (Flags::IMPOSSIBLE, '!', "impossible: do not use"),
    (Flags::AT_LEAST, '+', "at-least: the truth is no smaller"),
    (Flags::ESTIMATED, '~', "estimated"),
    (Flags::CROSS_PASS, '*', "cross-pass: from several runs"),
    (Flags::CONCURRENT, '&', "concurrent: overlapping kernels count too"),
    (Flags::TIME_REPAIRED, '@', "time-repaired: timestamps were moved"),
    (Flags::WRAPPED, '^', "wrapped: a counter overflowed"),
    (Flags::RESET, '#', "reset: earlier counts are lost"),
    (Flags::UNLOCKED, '?', "unlocked: other processes may be missed"),
];

/// A character for each of `flags`.
pub fn marks(flags: Flags) -> String {
    MARKS.iter().filter(|(flag, ..)| flags.contains(*flag)).map(|&(_, mark, _)| mark).collect()
}

/// The mark of each of `flags`, with its meaning.
pub fn legend(flags: Flags) -> Vec<String> {
    let used = MARKS.iter().filter(|(flag, ..)| flags.contains(*flag));
    used.map(|(_, mark, meaning)| format!("{mark} {meaning}")).collect()
}

/// A value as people read it. An amount is that of one dispatch.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Reading {
    /// The number, or else `missing` or `undefined`.
    pub number: String,
    /// The unit that the number and the range are in.
    pub unit: String,
    /// The percent of its peak, or the value itself if that is a percent.
    pub share: Option<f64>,
    /// The least and the greatest value of one dispatch; empty if those look the same.
    pub range: String,
}

impl Reading {
    /// In the unit that suits the value.
    pub fn new(value: &MetricValue) -> Self {
        Self::in_scale(value, Self::scale(value))
    }

    /// The unit that suits the value.
    pub fn scale(value: &MetricValue) -> Scale<'_> {
        Scale::suiting(for_one_dispatch(value), value.unit.trim_end_matches("/dispatch"))
    }

    /// In the given unit, so that it can stand beside others.
    pub fn in_scale(value: &MetricValue, scale: Scale<'_>) -> Self {
        let real = for_one_dispatch(value);
        let shown = |real: f64| match scale.unit {
            "%" if real.abs() < 1000.0 => format!("{real:.1}"),
            _ => number(real / scale.divisor),
        };
        if real.is_nan() {
            let word = if value.flags.contains(Flags::MISSING) { "missing" } else { "undefined" };
            return Self {
                number: word.into(),
                unit: String::new(),
                share: None,
                range: String::new(),
            };
        }
        let [least, most] = value.range.map(|end| end.real());
        let ends = (value.dispatches > 1 && least < most).then(|| [least, most].map(shown));
        let range = match ends {
            Some([least, most]) if least != most => [&least, " to ", &most].concat(),
            _ => String::new(),
        };
        // An expression does not say whether it adds up, but only a total passes every dispatch.
        let is_total =
            value.unit.is_empty() && value.stands_for() > 1 && real > 1.001 * most && least >= 0.0;
        Self {
            number: shown(real),
            unit: if is_total { "in all" } else { scale.unit }.into(),
            share: value.percent_of_peak.or((scale.unit == "%").then_some(real)),
            range,
        }
    }
}

fn for_one_dispatch(value: &MetricValue) -> f64 {
    value.value.real() / if value.is_amount { value.stands_for().max(1) as f64 } else { 1.0 }
}
