//! Turns the sums of one metric into flagged values.

use super::aggregate::{MetricOutcome, MetricSum, Spread, Time};
use super::bind::RequestedMetric;
use super::results::MetricValue;
use super::soundness::{Breach, is_out_of_range};
use std::sync::Arc;
use wavetally_engine::{Coordinates, Flags, Number};

/// The total of some dispatches is no more than that of all.
pub fn flag_partial_totals(values: &mut [MetricValue], outcome: &MetricOutcome<'_>, time: &Time) {
    if outcome.coverage() < time.dispatches {
        let amounts = values.iter_mut().filter(|value| value.is_amount);
        amounts.for_each(|value| value.flags |= Flags::AT_LEAST);
    }
}

pub fn empty(request: &RequestedMetric, unit: Arc<str>) -> MetricValue {
    MetricValue {
        metric: request.text.clone(),
        split: request.split,
        coordinates: Coordinates::default(),
        value: Number::UNDEFINED,
        range: [Number::UNDEFINED; 2],
        dispatches: 0,
        unit,
        percent_of_peak: None,
        percent_of_measured_peak: None,
        median: None,
        unmeasured: 0,
        is_amount: false,
        section: request.section,
        flags: Flags::NONE,
    }
}

/// One number of one sum.
pub struct Part<'a> {
    coordinates: Coordinates,
    sum: &'a MetricSum,
    pooled: f64,
    spread: &'a Spread,
}

/// A value for each place in the GPU. `parts` is room to use again.
pub fn values<'a>(
    outcome: &'a MetricOutcome<'_>,
    breaches: &[Breach],
    parts: &mut Vec<Part<'a>>,
) -> impl Iterator<Item = MetricValue> {
    parts.clear();
    for sum in outcome.sums.iter() {
        let shape = sum.compiled.shape();
        for (within, (pooled, spread)) in shape.coordinates().zip(sum.values().zip(&sum.spreads)) {
            let coordinates = match shape.is_scalar() {
                true => sum.slice,
                false => sum.slice.iter().chain(within.iter()).collect(),
            };
            parts.push(Part { coordinates, sum, pooled, spread });
        }
    }
    parts.sort_by_key(|part| part.coordinates);
    let places = parts.chunk_by(|a, b| a.coordinates == b.coordinates);
    places.map(move |parts| combined(outcome.request, parts, breaches))
}

/// One value from that of each program that has served. Only amounts combine exactly.
fn combined(request: &RequestedMetric, parts: &[Part<'_>], breaches: &[Breach]) -> MetricValue {
    let compiled = &parts[0].sum.compiled;
    let mut value =
        MetricValue { coordinates: parts[0].coordinates, ..empty(request, compiled.unit.clone()) };
    let mut spread = Spread::EMPTY;
    for Part { sum, spread: own, pooled, .. } in parts {
        let is_blamed = breaches.iter().any(|breach| breach.spoils(&sum.compiled, *pooled));
        value.flags |= sum.flags() | Flags::IMPOSSIBLE.when(is_blamed);
        value.dispatches += sum.dispatches();
        value.unmeasured += sum.coverage() - sum.dispatches();
        spread.merge(own);
    }
    value.value = match (spread.exact_total(), parts) {
        (Some(total), _) => Number::Count(total),
        (None, [only]) => Number::Real(only.pooled),
        _ if compiled.properties.adds_over_time => {
            Number::Real(parts.iter().map(|part| part.pooled).sum())
        }
        _ if spread.range()[0] == spread.range()[1] => spread.range()[0],
        _ => {
            value.flags |= Flags::ESTIMATED;
            let weighted = parts.iter().map(|part| part.pooled * part.sum.dispatches() as f64);
            Number::Real(weighted.sum::<f64>() / value.dispatches as f64)
        }
    };
    value.range = spread.range();
    value.is_amount = compiled.properties.adds_over_time;
    value.flags |= Flags::IMPOSSIBLE.when(is_out_of_range(compiled, &value));
    value.percent_of_peak = compiled.peak.map(|peak| 100.0 * value.value.real() / peak);
    value
}
