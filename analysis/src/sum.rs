//! Evaluates a metric for one dispatch after another, and pools them.

use crate::Flags;
use crate::choose::{Binding, Clock, Gather};
use crate::recipe::Recipe;
use std::sync::Arc;
use wavetally_engine::{EvaluateError, Pool, SLOT_BYTES, Scratch, Values};
use wavetally_formats::import::Dispatch;

/// The memory that evaluation needs.
#[derive(Default)]
pub struct Bench {
    slots: Vec<[u8; SLOT_BYTES]>,
    parameters: Vec<f64>,
    scratch: Scratch,
}

impl Bench {
    pub fn fit(&mut self, recipe: &Recipe) {
        recipe.program.fit(&mut self.scratch);
    }

    /// Evaluates one slice, with `value` giving the value at a position in a record. The flags are
    /// for counts that are not whole numbers.
    #[inline]
    pub fn evaluate<'a>(
        &'a mut self,
        binding: &'a Binding,
        gathers: &[Gather],
        duration: f64,
        value: impl Fn(usize, usize) -> f64,
    ) -> Result<(Values<'a>, Flags), EvaluateError> {
        let (program, mut flags) = (&binding.recipe.program, Flags::default());
        self.slots.clear();
        self.slots.resize(program.buffer_bytes() / SLOT_BYTES, [0; SLOT_BYTES]);
        for &Gather { slot, record, at } in gathers {
            let real = value(record, at);
            let mut count = real as u64;
            if count as f64 != real {
                count = real.round() as u64;
                flags |= if real < 0.0 { Flags::IMPOSSIBLE } else { Flags::ESTIMATED };
            }
            let slot = &mut self.slots[slot];
            *slot = u64::from_le_bytes(*slot).saturating_add(count).to_le_bytes();
        }
        self.parameters.clear();
        self.parameters.extend([duration, 1.0]);
        for (record, positions) in &binding.given {
            self.parameters.push(positions.clone().map(|at| value(*record, at)).sum());
        }
        let buffer = self.slots.as_flattened();
        Ok((program.evaluate_with(buffer, &self.parameters, &mut self.scratch)?, flags))
    }
}

/// The values that one number has taken in single dispatches. Undefined ones are left out.
#[derive(Clone, Copy, Debug)]
pub struct Spread {
    pub min: f64,
    pub max: f64,
    total: f64,
    count: u64,
}

impl Spread {
    pub const EMPTY: Self = Self { min: f64::NAN, max: f64::NAN, total: 0.0, count: 0 };

    #[inline]
    pub fn merge(&mut self, other: Self) {
        (self.min, self.max) = (self.min.min(other.min), self.max.max(other.max));
        (self.total, self.count) = (self.total + other.total, self.count + other.count);
    }
}

/// One slice of one metric, over some dispatches.
#[derive(Clone, Debug)]
pub struct Sum {
    pub recipe: Arc<Recipe>,
    pub spreads: Vec<Spread>,
    pool: Pool,
    flags: Flags,
    is_averaged: bool,
}

impl Sum {
    pub fn new(binding: &Binding) -> Self {
        let Binding { recipe, flags, is_averaged, .. } = binding;
        let (pool, spreads) = (recipe.program.pool(), vec![Spread::EMPTY; recipe.shape().size()]);
        Self { recipe: recipe.clone(), spreads, pool, flags: *flags, is_averaged: *is_averaged }
    }

    /// Adds `dispatch`, unless it lacks a duration that is needed.
    #[inline]
    pub fn add(
        &mut self,
        binding: &Binding,
        gathers: &[Gather],
        dispatch: Dispatch<'_>,
        bench: &mut Bench,
    ) -> Result<(), EvaluateError> {
        let records = dispatch.records();
        let duration = match binding.clock {
            Clock::Unused => Some(0.0),
            Clock::Record(record) => records[record].duration(),
            Clock::Dispatch => dispatch.duration(),
        };
        let Some(duration) = duration else { return Ok(()) };
        let value = |record: usize, at: usize| records[record].values[at];
        let (values, flags) = bench.evaluate(binding, gathers, duration, value)?;
        self.flags |= flags;
        if let Some(value) = values.get(0) {
            for (spread, one) in self.spreads.iter_mut().zip(value.to_f64s()) {
                if !one.is_nan() {
                    spread.merge(Spread { min: one, max: one, total: one, count: 1 });
                }
            }
        }
        self.pool.add(values)
    }

    /// Adds the dispatches of `other`, and says so, if it has the same recipe.
    pub fn absorb(&mut self, other: &Self) -> bool {
        let is_alike = self.pool.merge(&other.pool).is_ok();
        if is_alike {
            self.spreads.iter_mut().zip(&other.spreads).for_each(|(own, &more)| own.merge(more));
            self.flags |= other.flags;
        }
        is_alike
    }

    pub fn dispatches(&self) -> u64 {
        self.pool.dispatches()
    }

    pub fn flags(&self) -> Flags {
        self.flags | Flags::ESTIMATED.when(self.is_averaged && self.dispatches() > 1)
    }

    /// The pooled value of each of its numbers.
    pub fn values(&self) -> Vec<f64> {
        let spreads = self.spreads.iter();
        if self.is_averaged || self.dispatches() == 1 {
            return spreads.map(|spread| spread.total / spread.count as f64).collect();
        }
        let program = &self.recipe.program;
        match program.evaluate_pool(&self.pool, &mut program.scratch()).map(|all| all.get(0)) {
            Ok(Some(value)) => value.to_f64s().collect(),
            // A bare count has outgrown 64 bits.
            _ => spreads.map(|spread| spread.total).collect(),
        }
    }
}
