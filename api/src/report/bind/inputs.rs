//! What the metrics of a query read of a dispatch. Each input is read once, however many need it.

use super::launch_fact::LaunchFact;
use hashbrown::HashMap;
use std::collections::BTreeSet;
use std::ops::Range;
use wavetally_engine::Flags;
use wavetally_formats::import::{DispatchBatch, JoinedDispatch, Numbers};

/// To add up one short stretch takes about as long as a running total of this many values.
const VALUES_FOR_A_STRETCH: usize = 16;

/// The values of one row that add up to one count.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Addends {
    pub row: usize,
    stretches: Vec<Range<usize>>,
    /// Set if there is just one value, which spares a look at `stretches`.
    only: Option<usize>,
}

impl Addends {
    pub fn of(row: usize, positions: Range<usize>) -> Self {
        let mut addends = Self::default();
        positions.for_each(|at| addends.push(row, at));
        addends
    }

    pub fn push(&mut self, row: usize, at: usize) {
        self.row = row;
        self.only = self.stretches.is_empty().then_some(at);
        match self.stretches.last_mut() {
            Some(last) if last.end == at => last.end += 1,
            _ => self.stretches.push(at..at + 1),
        }
    }

    fn positions(&self) -> impl Iterator<Item = usize> {
        self.stretches.iter().cloned().flatten()
    }

    /// The count, unless it has outgrown 64 bits.
    #[inline]
    pub fn count(&self, values: &Numbers) -> Option<u64> {
        let mut sum = 0;
        for stretch in &self.stretches {
            sum += values.count_sum(stretch.clone());
        }
        sum.try_into().ok()
    }

    /// Flags for values that were no counts, and for a count that is too large.
    pub fn flags(&self, values: &Numbers) -> Flags {
        let too_large = Flags::IMPOSSIBLE.when(self.count(values).is_none());
        self.stretches.iter().fold(too_large, |flags, it| flags | values.count_flags(it.clone()))
    }
}

/// Whose timestamps give a metric its duration.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Clock {
    Row(usize),
    /// The mean of those of these rows that have times, in whole nanoseconds, as `Evaluator` has it.
    Rows(Vec<usize>),
    Dispatch,
}

/// A parameter of a program that differs from one dispatch to the next.
#[derive(Clone, Debug, PartialEq)]
pub enum Parameter {
    Duration(Clock),
    /// The sum of some values of a row, times a factor.
    Opaque(usize, Range<usize>, f64),
    Launch(LaunchFact),
}

impl Parameter {
    /// NaN if `dispatch` lacks it.
    #[inline(always)]
    pub fn of(&self, dispatch: JoinedDispatch<'_>) -> f64 {
        let rows = dispatch.rows();
        let value = match self {
            Self::Duration(Clock::Dispatch) => dispatch.duration(),
            Self::Duration(Clock::Row(row)) => rows.get(*row).and_then(|row| row.duration()),
            Self::Duration(Clock::Rows(own)) => {
                let timed = own.iter().filter_map(|&row| rows.get(row)?.duration());
                let (total, count) = (timed.clone().sum::<f64>(), timed.count());
                (count > 0).then(|| (total / count as f64).floor())
            }
            Self::Opaque(row, positions, factor) => {
                rows.get(*row).map(|row| factor * row.values.real_sum(positions.clone()))
            }
            Self::Launch(fact) => Some(fact.of(&rows[0].shape, rows[0].resources())),
        };
        value.unwrap_or(f64::NAN)
    }
}

/// A column for each of the [`Inputs`], with a value for each of some dispatches.
pub struct InputColumns {
    pub counts: Vec<Vec<u64>>,
    pub parameters: Vec<Vec<f64>>,
    /// Room for the running totals of one row.
    totals: Vec<u64>,
}

#[derive(Default)]
pub struct Inputs {
    pub addends: Vec<Addends>,
    positions: HashMap<Addends, usize>,
    /// How many stretches the addends of several values have.
    stretches: usize,
    /// The positions of the values that fill a slot, and so give it [flags](Addends::flags).
    in_slots: BTreeSet<usize>,
    pub parameters: Vec<Parameter>,
}

impl Inputs {
    pub fn empty_columns(&self) -> InputColumns {
        InputColumns {
            counts: vec![Vec::new(); self.addends.len()],
            parameters: vec![Vec::new(); self.parameters.len()],
            totals: Vec::new(),
        }
    }

    pub fn count_position(&mut self, addends: &Addends) -> usize {
        *self.positions.entry(addends.clone()).or_insert_with(|| {
            self.addends.push(addends.clone());
            self.stretches += if addends.only.is_some() { 0 } else { addends.stretches.len() };
            self.addends.len() - 1
        })
    }

    pub fn slot_position(&mut self, addends: &Addends) -> usize {
        self.in_slots.extend(addends.positions());
        self.count_position(addends)
    }

    pub fn parameter_position(&mut self, parameter: &Parameter) -> usize {
        self.parameters.iter().position(|known| known == parameter).unwrap_or_else(|| {
            self.parameters.push(parameter.clone());
            self.parameters.len() - 1
        })
    }

    /// Appends the counts of `dispatch`, and says whether any may have [flags](Addends::flags).
    #[inline(always)]
    pub fn read_counts(&self, dispatch: JoinedDispatch<'_>, columns: &mut InputColumns) -> bool {
        let rows = dispatch.rows();
        if let [row] = rows
            && self.stretches * VALUES_FOR_A_STRETCH > row.values.counts().len()
            && self.read_by_totals(row.values.counts(), columns).is_some()
        {
            return row.values.has_reals();
        }
        let mut is_too_large = false;
        for (addends, column) in self.addends.iter().zip(&mut columns.counts) {
            let values = &rows[addends.row].values;
            column.push(match addends.only {
                Some(position) => values.counts()[position],
                None => addends.count(values).unwrap_or_else(|| {
                    is_too_large = true;
                    u64::MAX
                }),
            });
        }
        is_too_large || rows.iter().any(|row| row.values.has_reals())
    }

    /// Takes each stretch as the difference of two running totals, which is quicker if there are
    /// many. It appends nothing if the total of all `counts` may outgrow 64 bits.
    #[inline(never)]
    fn read_by_totals(&self, counts: &[u64], columns: &mut InputColumns) -> Option<()> {
        columns.totals.resize(counts.len() + 1, 0);
        let (totals, mut so_far, mut bits) = (&mut columns.totals[..], 0u64, 0);
        for (total, &count) in totals[1..].iter_mut().zip(counts) {
            so_far = so_far.wrapping_add(count);
            bits |= count;
            *total = so_far;
        }
        // No count is greater than `bits`.
        bits.checked_mul(counts.len() as u64)?;
        for (addends, column) in self.addends.iter().zip(&mut columns.counts) {
            column.push(addends.stretches.iter().map(|it| totals[it.end] - totals[it.start]).sum());
        }
        Some(())
    }

    /// Appends the parameters of `dispatch`.
    #[inline(always)]
    pub fn read_parameters(&self, dispatch: JoinedDispatch<'_>, columns: &mut [Vec<f64>]) {
        for (parameter, column) in self.parameters.iter().zip(columns) {
            column.push(parameter.of(dispatch));
        }
    }

    /// Reads the values of `batch` that the counts are made of, and says whether any count may have
    /// [flags](Addends::flags).
    pub fn check_batch(&self, batch: &mut DispatchBatch<'_>) -> bool {
        batch.read_values(self.addends.iter().flat_map(Addends::positions));
        let values = batch.values();
        let bound = |position: usize| values[position].counts().iter().fold(0, |all, it| all | it);
        let may_overflow = |addends: &Addends| {
            addends.only.is_none()
                && addends.positions().map(bound).try_fold(0, u64::checked_add).is_none()
        };
        self.in_slots.iter().any(|&at| values[at].has_reals())
            || self.addends.iter().any(may_overflow)
    }

    /// Appends the counts of the dispatches at `places` in a batch that has been
    /// [checked](Self::check_batch), and has no flags.
    pub fn read_batch_counts(
        &self,
        batch: &DispatchBatch<'_>,
        places: &[u32],
        columns: &mut [Vec<u64>],
    ) {
        for (addends, column) in self.addends.iter().zip(columns) {
            let first = column.len();
            let mut terms = addends.positions().map(|at| batch.values()[at].counts());
            match terms.next() {
                Some(counts) => append_picked(counts, places, column),
                None => column.resize(first + places.len(), 0),
            }
            for counts in terms {
                column[first..]
                    .iter_mut()
                    .zip(places)
                    .for_each(|(sum, &at)| *sum += counts[at as usize]);
            }
        }
    }

    /// The same for their parameters. `of_launch` gives those of some dispatch with a launch number.
    pub fn read_batch_parameters<'a>(
        &self,
        (batch, places): (&mut DispatchBatch<'_>, &[u32]),
        of_launch: impl Fn(u32) -> &'a [f64],
        columns: &mut [Vec<f64>],
    ) {
        for (at, (parameter, column)) in self.parameters.iter().zip(columns).enumerate() {
            match parameter {
                // With one row, all clocks are the same.
                Parameter::Duration(_) => append_picked(batch.durations(), places, column),
                Parameter::Opaque(_, positions, factor) => {
                    let sums = batch.real_sums(positions.clone());
                    column.extend(places.iter().map(|&place| factor * sums[place as usize]));
                }
                Parameter::Launch(_) => {
                    let numbers = batch.launch_numbers();
                    column
                        .extend(places.iter().map(|&place| of_launch(numbers[place as usize])[at]));
                }
            }
        }
    }
}

/// `places` ascend.
fn append_picked<T: Copy>(all: &[T], places: &[u32], column: &mut Vec<T>) {
    match places.len() == all.len() {
        true => column.extend_from_slice(all),
        false => column.extend(places.iter().map(|&place| all[place as usize])),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn running_totals_give_each_count_unless_they_might_overflow() {
        let mut inputs = Inputs::default();
        let mut apart = Addends::of(0, 0..2);
        apart.push(0, 3);
        for addends in [apart, Addends::of(0, 1..4), Addends::of(0, 2..3), Addends::default()] {
            inputs.count_position(&addends);
        }
        let mut columns = inputs.empty_columns();
        assert_eq!(inputs.read_by_totals(&[1, 20, 300, 4000], &mut columns), Some(()));
        assert_eq!(inputs.read_by_totals(&[u64::MAX, 1, 0, 0], &mut columns), None);
        assert_eq!(columns.counts, [[4021], [4320], [300], [0]]);
    }
}
