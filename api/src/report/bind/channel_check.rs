//! Checks a profile's instance columns against the device, and against its own totals.

use super::inventory::{CounterColumn, Inventory};
use crate::Diagnostic;
use crate::checks::invariants::ABOUT_ONE;
use crate::report::aggregate::stored_sum;
use wavetally_engine::ExactSum;
use wavetally_formats::import::{DispatchBatch, Row};

/// Counters that a kernel repeats closely from run to run, unlike stalls and levels.
const REPEATABLE: [&str; 3] = ["TCC_REQ", "TCC_HIT", "TCC_MISS"];

#[derive(Clone, Default)]
pub struct ChannelCheck {
    incomplete: Option<CounterColumn>,
    /// The instances and the total of one counter, each with its sum so far.
    pairs: Vec<[(CounterColumn, ExactSum); 2]>,
}

impl ChannelCheck {
    pub fn new(Inventory { counters, .. }: &Inventory) -> Self {
        let pair = |name: &str| {
            let mut complete =
                counters.iter().filter(|it| it.counter.name == name && it.is_complete);
            let instances = complete.clone().find(|column| column.values.len() > 1)?;
            let total = complete.find(|column| column.values.len() == 1)?;
            Some([instances, total].map(|column| (column.clone(), ExactSum::ZERO)))
        };
        let incomplete = counters.iter().find(|column| !column.is_complete).cloned();
        Self { incomplete, pairs: REPEATABLE.into_iter().filter_map(pair).collect() }
    }

    #[inline]
    pub fn add(&mut self, rows: &[Row]) {
        for (column, sum) in self.pairs.iter_mut().flatten() {
            let values = &rows[column.origin.row].values;
            sum.add(column.values.iter().map(|&(_, at)| values.get(at).real()).sum());
        }
    }

    /// Adds the dispatches at `places` in `batch`.
    pub fn add_batch(&mut self, batch: &mut DispatchBatch<'_>, places: &[u32]) {
        for (column, sum) in self.pairs.iter_mut().flatten() {
            let sums = batch.real_sums(column.values.iter().map(|&(_, at)| at));
            match places.len() == sums.len() {
                true => sum.add_all(sums),
                false => sum.extend(places.iter().map(|&place| sums[place as usize])),
            }
        }
    }

    /// Adds the sums of `other`, which is of the same columns.
    pub fn merge(&mut self, other: &Self) {
        let pairs = self.pairs.iter_mut().flatten().zip(other.pairs.iter().flatten());
        pairs.for_each(|((_, own), (_, more))| own.merge(more));
    }

    pub fn store(&self) -> Vec<Vec<f64>> {
        self.pairs.iter().flatten().map(|(_, sum)| stored_sum::parts(sum)).collect()
    }

    /// The same check, with the sums that were stored.
    pub fn restore(&self, stored: Vec<Vec<f64>>) -> Self {
        let mut check = self.clone();
        let pairs = check.pairs.iter_mut().flatten().zip(stored);
        pairs.for_each(|((_, sum), parts)| *sum = ExactSum::from_iter(parts));
        check
    }

    pub fn report(self, diagnostics: &mut Vec<Diagnostic>) {
        if let Some(CounterColumn { counter, shape, values, .. }) = self.incomplete {
            let all = shape.size().max(values.len());
            diagnostics.push(Diagnostic::SomeInstances(counter, values.len(), all));
        }
        for [(column, instances), (_, total)] in self.pairs {
            let ratio = instances.value() / total.value();
            if !ratio.is_nan() && !ABOUT_ONE.contains(&ratio) {
                diagnostics.push(Diagnostic::InstancesDisagree(column.counter, ratio));
            }
        }
    }
}
