//! Formulas in the panel language, which reduce columns of numbers over all dispatches.

mod compile;
mod inputs;
mod moments;
mod round;

pub(crate) use compile::Pending;

use crate::{EvaluateError, Program, Scratch, Value};
use alloc::vec::Vec;
use inputs::Inputs;
use round::Round;

/// Compiled panel formulas and their running statistics.
///
/// Memory grows with the dispatches only for quantiles, deviations and nested statistics.
#[derive(Debug)]
pub struct Series {
    /// The parameter that each column is.
    columns: Vec<usize>,
    /// The columns that later rounds need again, and their numbers in every dispatch.
    kept: Vec<usize>,
    kept_values: Vec<f64>,
    dispatches: usize,
    inputs: Inputs,
    rounds: Vec<Round>,
    last: Program,
    scratch: Scratch,
}

impl Series {
    /// Adds a dispatch: a number for each column, NaN where it has none.
    pub fn push(&mut self, row: &[f64]) -> Result<(), EvaluateError> {
        if row.len() < self.columns.len() {
            return Err(EvaluateError::MissingParameter(row.len()));
        }
        self.push_many(1, |_, column| &row[column..=column])
    }

    /// Adds several dispatches, which is quicker. `numbers` gives those of a dispatch in a column:
    /// one for each instance, or one for them all.
    pub fn push_many<'n>(
        &mut self,
        dispatches: usize,
        numbers: impl Fn(usize, usize) -> &'n [f64],
    ) -> Result<(), EvaluateError> {
        let batch = self.inputs.batch_len();
        let mut first = 0;
        while first < dispatches {
            let at = self.dispatches % batch;
            let len = (batch - at).min(dispatches - first);
            for column in 0..self.columns.len() {
                self.inputs.fill(column, at..at + len, |row| numbers(first + row, column))?;
            }
            for at in at..at + len {
                for &column in &self.kept {
                    self.kept_values.extend_from_slice(self.inputs.of_dispatch(column, at));
                }
            }
            first += len;
            self.dispatches += len;
            if let Some(round) = self.rounds.first_mut().filter(|_| at + len == batch) {
                round.add(&self.inputs, batch, &mut self.scratch)?;
            }
        }
        Ok(())
    }

    /// The value of each formula, for one instance after another; NaN where it is undefined.
    pub fn finish(mut self) -> Result<Vec<f64>, EvaluateError> {
        let (inputs, scratch) = (&mut self.inputs, &mut self.scratch);
        let (batch, instances) = (inputs.batch_len(), inputs.instances());
        for (position, mut round) in self.rounds.into_iter().enumerate() {
            // The first round has had its whole batches as they came.
            let dispatches = if position == 0 { 0 } else { self.dispatches };
            let mut kept_values = self.kept_values.chunks(instances);
            for at in (0..dispatches).map(|dispatch| dispatch % batch) {
                for (&column, numbers) in self.kept.iter().zip(&mut kept_values) {
                    inputs.fill(column, at..at + 1, |_| numbers)?;
                }
                if at + 1 == batch {
                    round.add(inputs, batch, scratch)?;
                }
            }
            round.add(inputs, self.dispatches % batch, scratch)?;
            round.conclude(inputs);
        }
        let results =
            self.last.evaluate_columns(instances, |_| &[], |at| inputs.of(at, 1), scratch)?;
        let columns = Vec::from_iter(results.columns().map(reals));
        let of_instance = |instance: usize| columns.iter().map(move |column| column[instance]);
        Ok((0..instances).flat_map(of_instance).collect())
    }
}

/// Panel formulas read no counter, so no value of theirs is a count.
fn reals(value: Value<'_>) -> &[f64] {
    if let Value::Reals(values) = value { values } else { &[] }
}
