//! What the programs of a series read: a batch of each column, and the statistics that are known.
//!
//! A batch is several dispatches of the only instance, or else every instance of one dispatch.

use crate::EvaluateError;
use alloc::{vec, vec::Vec};
use core::ops::Range;

/// With more, the thousands of numbers of some panels would not stay in a core's cache.
const DISPATCHES_AT_ONCE: usize = 32;

#[derive(Debug)]
pub struct Inputs {
    instances: usize,
    /// For each parameter, its position among the columns, unless it is a statistic.
    column_of: Vec<Option<usize>>,
    /// A batch of each column.
    columns: Vec<f64>,
    /// The value of each parameter for each instance, once its round is over.
    statistics: Vec<f64>,
}

impl Inputs {
    /// For `count` parameters, of which these are the `columns`.
    pub fn new(count: usize, columns: &[usize], instances: usize) -> Self {
        let mut column_of = vec![None; count];
        for (column, &parameter) in columns.iter().enumerate() {
            column_of[parameter] = Some(column);
        }
        let statistics = vec![f64::NAN; count * instances];
        let mut inputs = Self { instances, column_of, columns: Vec::new(), statistics };
        inputs.columns = vec![0.0; columns.len() * inputs.batch_len() * instances];
        inputs
    }

    pub fn instances(&self) -> usize {
        self.instances
    }

    /// The dispatches in a batch.
    pub fn batch_len(&self) -> usize {
        if self.instances == 1 { DISPATCHES_AT_ONCE } else { 1 }
    }

    pub fn column_of(&self, parameter: usize) -> Option<usize> {
        self.column_of[parameter]
    }

    /// Where some dispatches of the batch lie in a column.
    fn place(&self, column: usize, dispatches: Range<usize>) -> Range<usize> {
        let first = column * self.batch_len();
        (first + dispatches.start) * self.instances..(first + dispatches.end) * self.instances
    }

    /// Overwrites some dispatches of the batch in a column. `numbers` counts from the first of them.
    #[inline]
    pub fn fill<'n>(
        &mut self,
        column: usize,
        dispatches: Range<usize>,
        numbers: impl Fn(usize) -> &'n [f64],
    ) -> Result<(), EvaluateError> {
        let (place, instances) = (self.place(column, dispatches), self.instances);
        for (dispatch, room) in self.columns[place].chunks_exact_mut(instances).enumerate() {
            match (numbers(dispatch), room) {
                (&[one], [only]) => *only = one,
                (&[one], room) => room.fill(one),
                (each, room) if each.len() == instances => room.copy_from_slice(each),
                (other, _) => {
                    return Err(EvaluateError::ColumnLength {
                        given: other.len(),
                        dispatches: instances,
                    });
                }
            }
        }
        Ok(())
    }

    /// The number of each instance in one dispatch of the batch.
    pub fn of_dispatch(&self, column: usize, dispatch: usize) -> &[f64] {
        &self.columns[self.place(column, dispatch..dispatch + 1)]
    }

    /// The values of a parameter in the first `dispatches` of the batch, or one for all of them.
    pub fn of(&self, parameter: usize, dispatches: usize) -> &[f64] {
        match self.column_of[parameter] {
            Some(column) => &self.columns[self.place(column, 0..dispatches)],
            None => &self.statistics[parameter * self.instances..][..self.instances],
        }
    }

    pub fn set_statistic(&mut self, parameter: usize, instance: usize, value: f64) {
        self.statistics[parameter * self.instances + instance] = value;
    }
}
