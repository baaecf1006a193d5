//! One slice of one metric, pooled over dispatches.

use super::spread::Spread;
use super::stored_sum;
use crate::report::bind::{BoundMetric, CompiledMetric, LaunchFacts};
use serde::{Deserialize, Serialize};
use std::ops::Range;
use std::sync::Arc;
use wavetally_engine::{Batch, Coordinates, EvaluateError, ExactSum, Flags, Pool, Scratch, Value};

#[derive(Clone, Debug)]
pub struct MetricSum {
    pub slice: Coordinates,
    pub compiled: Arc<CompiledMetric>,
    /// One for each of its numbers.
    pub spreads: Vec<Spread>,
    pool: Pool,
    flags: Flags,
    is_averaged: bool,
    /// Set if its spreads stay empty.
    is_pooled_only: bool,
    /// How many dispatches it stands for besides those that were measured.
    unmeasured: u64,
    is_scaled: bool,
}

/// What a [`MetricSum`] has gathered, without what its bound metric gives.
#[derive(Serialize, Deserialize)]
pub struct StoredMetric {
    spreads: Vec<Spread>,
    terms: Vec<Vec<f64>>,
    counts: Vec<u128>,
    dispatches: u64,
    flags: u32,
    unmeasured: u64,
    is_scaled: bool,
}

impl MetricSum {
    pub fn new(bound: &BoundMetric, slice: Coordinates) -> Self {
        Self {
            slice,
            compiled: bound.compiled.clone(),
            spreads: vec![Spread::EMPTY; bound.compiled.shape().size()],
            pool: bound.compiled.program.pool(),
            flags: Flags::NONE,
            is_averaged: bound.is_averaged,
            is_pooled_only: bound.is_pooled_only,
            unmeasured: 0,
            is_scaled: false,
        }
    }

    pub fn store(self) -> StoredMetric {
        // Each field is named, so that a new one cannot be forgotten.
        let Self {
            spreads,
            pool,
            flags,
            unmeasured,
            is_scaled,
            slice: _,
            compiled: _,
            is_averaged: _,
            is_pooled_only: _,
        } = self;
        let (terms, counts) = pool.totals();
        let (terms, counts) = (terms.iter().map(stored_sum::parts).collect(), counts.to_vec());
        let dispatches = pool.dispatches();
        StoredMetric { spreads, terms, counts, dispatches, flags: flags.0, unmeasured, is_scaled }
    }

    /// This new sum with what was stored, unless that is of another metric.
    pub fn restore(mut self, stored: StoredMetric) -> Option<Self> {
        let StoredMetric { spreads, terms, counts, dispatches, flags, unmeasured, is_scaled } =
            stored;
        let terms = terms.into_iter().map(ExactSum::from_iter).collect();
        self.pool.restore(terms, counts, dispatches).ok()?;
        let fits = spreads.len() == self.spreads.len();
        fits.then_some(Self { spreads, flags: Flags(flags), unmeasured, is_scaled, ..self })
    }

    pub fn clear(&mut self) {
        self.spreads.fill(Spread::EMPTY);
        self.pool.clear();
        self.flags = Flags::NONE;
    }

    pub fn add_flags(&mut self, flags: Flags) {
        self.flags |= flags;
    }

    /// Adds some dispatches of a `batch` of `bound`. `counts` are those of a bare column, which the
    /// batch has only as floats.
    #[inline]
    pub fn add(
        &mut self,
        bound: &BoundMetric,
        batch: Batch<'_>,
        dispatches: Range<usize>,
        counts: Option<&[u64]>,
    ) -> Result<(), EvaluateError> {
        let size = self.spreads.len();
        let numbers = dispatches.start * size..dispatches.end * size;
        match (batch.column(0).filter(|_| !self.is_pooled_only), counts) {
            (Some(Value::Reals(reals)), Some(counts)) => {
                self.add_bare_column(&reals[numbers.clone()], &counts[numbers]);
            }
            (Some(Value::Reals(reals)), None) => self.add_reals(&reals[numbers], 1),
            (Some(Value::Counts(counts)), _) => {
                each_spread(&mut self.spreads, &counts[numbers], Spread::add_counts);
            }
            (None, _) => {}
        }
        self.add_own_flags(bound, batch, dispatches.clone());
        self.pool.add_batch(batch, dispatches)
    }

    #[inline]
    fn add_reals(&mut self, reals: &[f64], times: u64) {
        each_spread(&mut self.spreads, reals, Spread::add_reals);
        if self.is_averaged {
            let weigh = |spread: &mut Spread, reals: &[f64]| {
                reals.iter().for_each(|&real| spread.weigh(real, times));
            };
            each_spread(&mut self.spreads, reals, weigh);
        }
    }

    fn add_bare_column(&mut self, reals: &[f64], counts: &[u64]) {
        let is_count = |(&real, &count): (&f64, &u64)| count as f64 == real && count < u64::MAX;
        match reals.iter().zip(counts).all(is_count) {
            true => self.spreads[0].add_counts(counts),
            false => self.add_reals(reals, 1),
        }
    }

    #[inline]
    fn add_own_flags(&mut self, bound: &BoundMetric, batch: Batch<'_>, dispatches: Range<usize>) {
        self.flags |= bound.flags;
        if let Some(Value::Reals(cappings)) = batch.column(1)
            && cappings.len() == batch.dispatches()
            && cappings[dispatches].iter().any(|&capped| capped > 0.0)
        {
            self.flags |= bound.flags_if_capped;
        }
    }

    /// Adds this many dispatches of a metric that reads only their `launch`, unless that lacks a fact.
    pub fn add_launch(
        &mut self,
        bound: &BoundMetric,
        launch: &LaunchFacts,
        times: u64,
        scratch: &mut Scratch,
    ) -> Result<(), EvaluateError> {
        let Some(batch) = bound.evaluate_launch(launch, scratch)? else { return Ok(()) };
        self.add_own_flags(bound, batch, 0..1);
        if let Some(Value::Reals(reals)) = batch.column(0) {
            self.add_reals(reals, times);
        }
        batch.rows().try_for_each(|values| self.pool.add_times(values, times))
    }

    /// Adds the dispatches of `other`, and says so, if it is the same slice of the same program.
    pub fn absorb(&mut self, other: &Self) -> bool {
        let is_alike = self.slice == other.slice && self.pool.merge(&other.pool).is_ok();
        if is_alike {
            self.spreads.iter_mut().zip(&other.spreads).for_each(|(own, more)| own.merge(more));
            self.flags |= other.flags;
            self.unmeasured += other.unmeasured;
            self.is_scaled |= other.is_scaled;
        }
        is_alike
    }

    pub fn dispatches(&self) -> u64 {
        self.pool.dispatches()
    }

    /// How many dispatches it stands for.
    pub fn coverage(&self) -> u64 {
        self.dispatches() + self.unmeasured
    }

    /// Scales its totals, so that it stands for `unmeasured` more dispatches. A ratio stays as it is.
    pub fn scale(&mut self, factor: f64, unmeasured: u64) {
        let before: Vec<_> = self.values().collect();
        self.pool.scale(factor);
        self.unmeasured += unmeasured;
        self.is_scaled = true;
        if !self.is_averaged {
            self.spreads.iter_mut().for_each(|spread| spread.scale(factor));
        }
        let has_changed = |(old, new): (&f64, f64)| (new - old).abs() > 1e-9 * old.abs();
        let is_amount = before.iter().zip(self.values()).any(has_changed);
        self.flags |= Flags::ESTIMATED.when(is_amount || self.compiled.properties.adds_over_time);
    }

    pub fn flags(&self) -> Flags {
        // A mean of equal values is exact, whatever their weights.
        let varies = || self.spreads.iter().any(Spread::varies);
        self.flags | Flags::ESTIMATED.when(self.is_averaged && varies())
    }

    /// The pooled value of each of its numbers.
    pub fn values(&self) -> impl Iterator<Item = f64> {
        let program = &self.compiled.program;
        let needs_pool = self.dispatches() > 1 || self.is_scaled || self.is_pooled_only;
        let pooled = (needs_pool && !self.is_averaged).then(|| {
            match program.evaluate_pool(&self.pool, &mut program.scratch()).map(|all| all.get(0)) {
                Ok(Some(value)) => value.to_f64s().collect(),
                // A bare count has outgrown 64 bits.
                _ => self.spreads.iter().map(Spread::total).collect::<Vec<_>>(),
            }
        });
        self.spreads.iter().enumerate().map(move |(at, spread)| match &pooled {
            Some(values) => values[at],
            None if self.is_averaged => spread.mean(),
            // It has one dispatch.
            None => spread.least(),
        })
    }
}

/// Hands each spread its own of `numbers`, which has those of one dispatch after another.
#[inline(always)]
fn each_spread<T>(spreads: &mut [Spread], numbers: &[T], add: impl Fn(&mut Spread, &[T])) {
    if let [only] = spreads {
        return add(only, numbers);
    }
    for of_dispatch in numbers.chunks(spreads.len().max(1)) {
        for (spread, one) in spreads.iter_mut().zip(of_dispatch) {
            add(spread, std::slice::from_ref(one));
        }
    }
}
