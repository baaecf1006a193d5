//! One pass over the dispatches, and the statistics that it gives.

use super::inputs::Inputs;
use super::moments::{Moments, MomentsList};
use super::reals;
use crate::expr::Statistic;
use crate::vectorize::vectorize;
use crate::{EvaluateError, Program, Scratch};
use alloc::vec::Vec;
use core::cmp::Ordering;

#[derive(Debug)]
pub struct Round {
    /// Computes each operand.
    program: Program,
    tallies: Vec<Tally>,
    /// For each operand, those of each instance.
    moments: MomentsList,
}

/// The statistics wanted of one operand.
#[derive(Debug, Default)]
pub struct Tally {
    /// Each with the parameter that receives it.
    wanted: Vec<(Statistic, usize)>,
    /// For each dispatch, the value of each instance; only if moments do not suffice.
    values: Option<Vec<f64>>,
}

impl Tally {
    pub fn want(&mut self, statistic: Statistic, parameter: usize) {
        self.wanted.push((statistic, parameter));
        if matches!(statistic, Statistic::StdDev | Statistic::Quantile(_)) {
            self.values.get_or_insert_default();
        }
    }
}

impl Round {
    pub fn new(program: Program, tallies: Vec<Tally>, instances: usize) -> Self {
        Self { program, moments: MomentsList::new(tallies.len() * instances), tallies }
    }

    /// Adds the first `dispatches` of a batch.
    pub fn add(
        &mut self,
        inputs: &Inputs,
        dispatches: usize,
        scratch: &mut Scratch,
    ) -> Result<(), EvaluateError> {
        if dispatches == 0 {
            return Ok(());
        }
        let Self { program, tallies, moments } = self;
        let instances = inputs.instances();
        let parameter = |at| inputs.of(at, dispatches);
        let batch =
            program.evaluate_columns(dispatches * instances, |_| &[], parameter, scratch)?;
        for (at, (tally, values)) in tallies.iter_mut().zip(batch.columns().map(reals)).enumerate()
        {
            match instances {
                1 => moments.add_all(at, values),
                _ => vectorize(
                    program.processor(),
                    #[inline(always)]
                    || moments.add_each(at * instances, values),
                ),
            }
            if let Some(kept) = &mut tally.values {
                kept.extend_from_slice(values);
            }
        }
        Ok(())
    }

    /// Gives each statistic its value.
    pub fn conclude(self, inputs: &mut Inputs) {
        let instances = inputs.instances();
        let mut values = Vec::new();
        for (at, tally) in self.tallies.iter().enumerate() {
            for instance in 0..instances {
                let moments = self.moments.get(at * instances + instance);
                values.clear();
                if let Some(kept) = &tally.values {
                    values.extend(kept.chunks_exact(instances).map(|each| each[instance]));
                }
                if moments.count < values.len() as f64 {
                    values.retain(|value| !value.is_nan());
                }
                let mut values = PartlySorted { values: &mut values, least: 0 };
                for &(statistic, parameter) in &tally.wanted {
                    let value = value_of(statistic, moments, &mut values);
                    inputs.set_statistic(parameter, instance, value);
                }
            }
        }
    }
}

fn value_of(statistic: Statistic, moments: Moments, values: &mut PartlySorted<'_>) -> f64 {
    let Moments { count, sum, min, max } = moments;
    let mean = sum / count;
    match statistic {
        _ if count == 0.0 => f64::NAN,
        Statistic::Sum => sum,
        Statistic::Mean => mean,
        Statistic::Min => min,
        Statistic::Max => max,
        Statistic::StdDev => {
            let squares: f64 = values.values.iter().map(|x| (x - mean) * (x - mean)).sum();
            libm::sqrt(squares / (count - 1.0))
        }
        Statistic::Quantile(_) if min == max => min,
        Statistic::Quantile(share) => values.quantile(share),
    }
}

struct PartlySorted<'a> {
    values: &'a mut [f64],
    /// The first so many are known to be the least, so a higher quantile lies among the rest.
    least: usize,
}

impl PartlySorted<'_> {
    /// Interpolates linearly between the two nearest values.
    fn quantile(&mut self, share: f64) -> f64 {
        let rank = share * (self.values.len() - 1) as f64;
        let position = rank as usize;
        let first = if position >= self.least { self.least } else { 0 };
        self.least = position;
        // None is NaN, and this is quicker than `total_cmp`.
        let order = |a: &f64, b: &f64| a.partial_cmp(b).unwrap_or(Ordering::Equal);
        let (_, &mut below, above) =
            self.values[first..].select_nth_unstable_by(position - first, order);
        match rank - libm::trunc(rank) {
            0.0 => below,
            fraction => {
                below + (above.iter().copied().fold(f64::INFINITY, f64::min) - below) * fraction
            }
        }
    }
}
