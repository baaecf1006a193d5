//! Evaluates a metric for one dispatch after another, and pools them.

use crate::Flags;
use crate::choose::{Binding, Clock, Gather};
use crate::recipe::Recipe;
use std::sync::Arc;
use wavetally_engine::{EvaluateError, Pool, SLOT_BYTES, Scratch, Value, Values};
use wavetally_formats::import::Dispatch;

/// The memory in which one binding is evaluated.
pub struct Bench {
    slots: Vec<[u8; SLOT_BYTES]>,
    /// The duration, the dispatch count, and the given columns.
    parameters: Vec<f64>,
    scratch: Scratch,
}

impl Bench {
    pub fn new(Binding { recipe, given, .. }: &Binding) -> Self {
        Self {
            slots: vec![[0; SLOT_BYTES]; recipe.program.buffer_bytes() / SLOT_BYTES],
            parameters: vec![1.0; 2 + given.len()],
            scratch: recipe.program.scratch(),
        }
    }

    /// Evaluates one slice, with `value` giving the value at a position in a record. The flags are
    /// for counts that are not whole numbers.
    #[inline(always)]
    pub fn evaluate<'a>(
        &'a mut self,
        binding: &'a Binding,
        gathers: &[Gather],
        duration: f64,
        value: impl Fn(usize, usize) -> f64,
    ) -> Result<(Values<'a>, Flags), EvaluateError> {
        let mut flags = Flags::default();
        for &Gather { slot, record, at, is_first } in gathers {
            let real = value(record, at);
            let mut count = real as u64;
            if count.cast_signed() as f64 != real {
                count = real.round() as u64;
                flags |= Flags::IMPOSSIBLE.when(real < 0.0);
                flags |= Flags::ESTIMATED.when(real.fract() != 0.0);
            }
            let slot = &mut self.slots[slot];
            let before = if is_first { 0 } else { u64::from_le_bytes(*slot) };
            *slot = before.saturating_add(count).to_le_bytes();
        }
        self.parameters[0] = duration;
        for (parameter, (record, positions)) in self.parameters[2..].iter_mut().zip(&binding.given)
        {
            *parameter = positions.clone().map(|at| value(*record, at)).sum();
        }
        let (program, buffer) = (&binding.recipe.program, self.slots.as_flattened());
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
    fn add(&mut self, one: f64) {
        if !one.is_nan() {
            // The bounds are NaN at first, and then lose each comparison.
            self.min = if self.min < one { self.min } else { one };
            self.max = if self.max > one { self.max } else { one };
            (self.total, self.count) = (self.total + one, self.count + 1);
        }
    }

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
        let spreads = self.spreads.iter_mut();
        match values.get(0) {
            Some(Value::Reals(reals)) => spreads.zip(reals).for_each(|(all, &one)| all.add(one)),
            Some(Value::Counts(counts)) => {
                spreads.zip(counts).for_each(|(all, &one)| all.add(one as f64))
            }
            None => {}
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
