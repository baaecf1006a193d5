//! Metrics over many dispatches: each formula is applied to its summed terms, so that a rate is
//! total bytes over total time and not a mean of rates.

use super::{Batch, EvaluateError, Program, Scratch, Values};
use crate::ExactSum;
use alloc::{sync::Arc, vec, vec::Vec};
use core::ops::Range;

/// Running totals of all that one program reads: its parameters and its reduced or bare counters.
///
/// They are exact, so the order in which dispatches are added and pools are merged does not matter.
#[derive(Clone, Debug)]
pub struct Pool {
    /// Tells which program this belongs to.
    constants: Arc<[f64]>,
    terms: Vec<ExactSum>,
    counts: Vec<u128>,
    dispatches: u64,
}

impl Pool {
    /// How many dispatches were added.
    pub fn dispatches(&self) -> u64 {
        self.dispatches
    }

    /// Forgets every dispatch.
    pub fn clear(&mut self) {
        self.terms.fill(ExactSum::ZERO);
        // An empty list points at no memory, which makes glibc's AVX-512 `memset` very slow.
        if !self.counts.is_empty() {
            self.counts.fill(0);
        }
        self.dispatches = 0;
    }

    /// Adds the dispatch that these values came from.
    #[inline]
    pub fn add(&mut self, values: Values<'_>) -> Result<(), EvaluateError> {
        self.add_times(values, 1)
    }

    /// Adds this many dispatches that all gave these values.
    #[inline]
    pub fn add_times(&mut self, values: Values<'_>, times: u64) -> Result<(), EvaluateError> {
        let one = values.dispatch..values.dispatch + 1;
        self.add_each(values.batch, one, times)
    }

    /// Adds some dispatches of a batch.
    #[inline]
    pub fn add_batch(
        &mut self,
        batch: Batch<'_>,
        range: Range<usize>,
    ) -> Result<(), EvaluateError> {
        if range.start > range.end || range.end > batch.dispatches() {
            return Err(EvaluateError::OutsideBatch);
        }
        self.add_each(batch, range, 1)
    }

    /// `times` is 1 unless `range` is one dispatch.
    #[inline(always)]
    fn add_each(
        &mut self,
        batch: Batch<'_>,
        range: Range<usize>,
        times: u64,
    ) -> Result<(), EvaluateError> {
        let Batch { program, scratch } = batch;
        self.check(&program.constants)?;
        let (numbers, len) = (&scratch.numbers[..], batch.dispatches());
        for (total, term) in self.terms.iter_mut().zip(&program.terms) {
            let at = |dispatch| term.in_batch(len, dispatch);
            match range.len() {
                1 => total.add(numbers[at(range.start)] * times as f64),
                _ if term.of.len == 1 => total.add_all(&numbers[at(range.start)..at(range.end)]),
                _ => total.extend(range.clone().map(|dispatch| numbers[at(dispatch)])),
            }
        }
        for place in program.copies.iter().map(|copy| copy.place) {
            for (total, count) in self.counts[place.range()].iter_mut().zip(place.elements()) {
                let counts = range.clone().map(|at| scratch.counts[count.in_batch(len, at)]);
                *total += counts.map(u128::from).sum::<u128>() * u128::from(times);
            }
        }
        self.dispatches += range.len() as u64 * times;
        Ok(())
    }

    /// Adds every dispatch of another pool of the same program.
    pub fn merge(&mut self, other: &Self) -> Result<(), EvaluateError> {
        self.check(&other.constants)?;
        self.terms.iter_mut().zip(&other.terms).for_each(|(total, more)| total.merge(more));
        self.counts.iter_mut().zip(&other.counts).for_each(|(total, count)| *total += count);
        self.dispatches += other.dispatches;
        Ok(())
    }

    /// Multiplies every total, so that the dispatches that were added stand for more.
    pub fn scale(&mut self, factor: f64) {
        self.terms.iter_mut().for_each(|total| *total = (total.value() * factor).into());
        self.counts.iter_mut().for_each(|total| *total = (*total as f64 * factor + 0.5) as u128);
    }

    /// Its totals, for storing: those of the terms, and those of the bare counters.
    pub fn totals(&self) -> (&[ExactSum], &[u128]) {
        (&self.terms, &self.counts)
    }

    /// Takes the [`totals`](Self::totals) of a pool of the same metrics and layout.
    pub fn restore(
        &mut self,
        terms: Vec<ExactSum>,
        counts: Vec<u128>,
        dispatches: u64,
    ) -> Result<(), EvaluateError> {
        if (terms.len(), counts.len()) != (self.terms.len(), self.counts.len()) {
            return Err(EvaluateError::ForeignPool);
        }
        (self.terms, self.counts, self.dispatches) = (terms, counts, dispatches);
        Ok(())
    }

    #[inline]
    fn check(&self, constants: &Arc<[f64]>) -> Result<(), EvaluateError> {
        Arc::ptr_eq(&self.constants, constants).then_some(()).ok_or(EvaluateError::ForeignPool)
    }
}

impl Program {
    /// An empty pool for this program.
    pub fn pool(&self) -> Pool {
        Pool {
            constants: self.constants.clone(),
            terms: vec![ExactSum::ZERO; self.first_step - self.constants.len()],
            counts: vec![0; self.counts],
            dispatches: 0,
        }
    }

    /// Computes every metric from the totals of a pool.
    pub fn evaluate_pool<'a>(
        &'a self,
        pool: &Pool,
        scratch: &'a mut Scratch,
    ) -> Result<Values<'a>, EvaluateError> {
        pool.check(&self.constants)?;
        self.prepare(1, scratch)?;
        let terms = &mut scratch.numbers[self.constants.len()..self.first_step];
        terms.iter_mut().zip(&pool.terms).for_each(|(term, total)| *term = total.value());
        for (count, &total) in scratch.counts.iter_mut().zip(&pool.counts) {
            *count = total.try_into().map_err(|_| EvaluateError::CountTooLarge)?;
        }
        self.compute_one(&mut scratch.numbers);
        Ok(Values { batch: Batch { program: self, scratch }, dispatch: 0 })
    }
}
