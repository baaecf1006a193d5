//! Formulas in the panel language, which reduce columns of numbers over all dispatches.

use crate::expr::{Statistic, Syntax};
use crate::resolve::graph::NodeId;
use crate::{EvaluateError, Fault, Layout, Metric, MetricError, Program, Resolver, Scratch, Value};
use alloc::collections::{BTreeMap, BTreeSet};
use alloc::{sync::Arc, vec, vec::Vec};
use core::cmp::Ordering;

/// Dispatches are evaluated this many at a time. With more, the thousands of numbers of some panels
/// would not stay in a core's cache.
const BATCH: usize = 32;

/// A statistic over dispatches. To the formulas that use it, it is one more parameter.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pending {
    pub statistic: Statistic,
    pub operand: NodeId,
    /// How many rounds over the dispatches must come before its own.
    pub round: usize,
}

impl Resolver<'_> {
    /// Checks a formula in the panel language. Each name that does not start with `$` is a column,
    /// and gets `prefix` put before it.
    pub fn panel_formula(&mut self, text: &str, prefix: &str) -> Result<Metric, MetricError> {
        let metric = self.metric_in(text, Syntax::Panel, prefix)?;
        match self.graph.timing(metric.node).is_of_each_dispatch {
            true => Err(MetricError::of_request(Fault::NotReduced, text)),
            false => Ok(metric),
        }
    }

    /// The same for several statistics of one expression, which is read once.
    pub fn panel_statistics(
        &mut self,
        text: &str,
        prefix: &str,
        statistics: &[Statistic],
    ) -> Result<Vec<Metric>, MetricError> {
        let operand = self.resolve(text, Syntax::Panel, prefix)?;
        let terms =
            self.across(&operand, statistics).map_err(|it| MetricError::of_request(it, text))?;
        let name = Arc::<str>::from(text);
        Ok(terms.into_iter().map(|term| self.named(name.clone(), term)).collect())
    }

    /// The columns that a panel formula reads.
    pub fn columns(&self, formula: &Metric) -> Result<Vec<&str>, MetricError> {
        let parameters = self.parameters_behind([self.own(formula)?.node]);
        let columns = parameters.into_iter().filter(|index| !self.pending.contains_key(index));
        Ok(columns.map(|index| self.parameter_names[index].as_str()).collect())
    }

    /// The columns that [`Series::push`] takes, in order, for a series that was compiled here.
    pub fn series_columns<'s>(&'s self, series: &Series) -> impl Iterator<Item = &'s str> {
        series
            .columns
            .iter()
            .filter_map(|&index| self.parameter_names.get(index))
            .map(|name| &**name)
    }

    /// Compiles panel formulas, to be fed one dispatch at a time.
    pub fn compile_series<'m>(
        &self,
        formulas: impl IntoIterator<Item = &'m Metric>,
    ) -> Result<Series, MetricError> {
        let formulas: Vec<_> = formulas.into_iter().collect();
        let last = self.compile(formulas.iter().copied(), &Layout::default())?;
        let parameters = self.parameters_behind(formulas.iter().map(|formula| formula.node));
        let mut by_round = BTreeMap::<usize, Vec<_>>::new();
        let mut columns = Vec::new();
        for index in parameters {
            match self.pending.get(&index) {
                Some(&pending) => by_round.entry(pending.round).or_default().push((index, pending)),
                None => columns.push(index),
            }
        }
        let inputs = Inputs::new(self.parameter_names.len(), &columns);
        let later = by_round.values().skip(1).flatten().map(|(_, pending)| pending.operand);
        let kept = self.parameters_of(later).filter_map(|index| inputs.column_of(index)).collect();
        let rounds: Vec<_> =
            by_round.values().map(|all| self.round(all)).collect::<Result<_, _>>()?;
        Ok(Series {
            columns,
            kept,
            kept_values: Vec::new(),
            dispatches: 0,
            inputs,
            rounds,
            last,
            scratch: Scratch::default(),
        })
    }

    fn round(&self, statistics: &[(usize, Pending)]) -> Result<Round, MetricError> {
        let mut operands = BTreeMap::<NodeId, Tally>::new();
        for &(parameter, Pending { statistic, operand, .. }) in statistics {
            let tally = operands.entry(operand).or_default();
            tally.wanted.push((statistic, parameter));
            tally.keeps_values |= matches!(statistic, Statistic::StdDev | Statistic::Quantile(_));
        }
        let metrics: Vec<_> =
            operands.keys().map(|&node| self.named(Arc::default(), node.into())).collect();
        let program = self.compile(&metrics, &Layout::default())?;
        Ok(Round { program, tallies: operands.into_values().collect(), values: Vec::new() })
    }

    /// The parameters that `roots` use, and those that the statistics among them use in turn.
    fn parameters_behind(&self, roots: impl IntoIterator<Item = NodeId>) -> BTreeSet<usize> {
        let mut found = BTreeSet::new();
        let mut roots: Vec<_> = roots.into_iter().collect();
        while !roots.is_empty() {
            let new = self.parameters_of(roots).filter(|&parameter| found.insert(parameter));
            roots = new.filter_map(|index| Some(self.pending.get(&index)?.operand)).collect();
        }
        found
    }
}

/// Compiled panel formulas and their running statistics.
///
/// Memory grows with the dispatches only for quantiles, deviations and nested statistics.
#[derive(Debug)]
pub struct Series {
    /// The parameter that each column is.
    columns: Vec<usize>,
    /// The columns that later rounds need again, and their values in every dispatch.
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
        self.push_many(1, |_, column| row[column])
    }

    /// Adds several dispatches, which is quicker. `value` gives the number of a dispatch in a column.
    pub fn push_many(
        &mut self,
        dispatches: usize,
        value: impl Fn(usize, usize) -> f64,
    ) -> Result<(), EvaluateError> {
        let mut first = 0;
        while first < dispatches {
            let at = self.dispatches % BATCH;
            let len = (BATCH - at).min(dispatches - first);
            for (column, batch) in self.inputs.columns.iter_mut().enumerate() {
                for (dispatch, number) in (first..).zip(&mut batch[at..at + len]) {
                    *number = value(dispatch, column);
                }
            }
            for at in at..at + len {
                let kept = self.kept.iter().map(|&column| self.inputs.columns[column][at]);
                self.kept_values.extend(kept);
            }
            first += len;
            self.dispatches += len;
            if let Some(round) = self.rounds.first_mut().filter(|_| at + len == BATCH) {
                round.add(&self.inputs, BATCH, &mut self.scratch)?;
            }
        }
        Ok(())
    }

    /// The value of each formula; NaN where it is undefined.
    pub fn finish(mut self) -> Result<Vec<f64>, EvaluateError> {
        let (inputs, scratch) = (&mut self.inputs, &mut self.scratch);
        for (position, mut round) in self.rounds.into_iter().enumerate() {
            for dispatch in 0..if position == 0 { 0 } else { self.dispatches } {
                let (row, at) = (&self.kept_values[dispatch * self.kept.len()..], dispatch % BATCH);
                for (&column, &value) in self.kept.iter().zip(row) {
                    inputs.columns[column][at] = value;
                }
                if at + 1 == BATCH {
                    round.add(inputs, BATCH, scratch)?;
                }
            }
            round.add(inputs, self.dispatches % BATCH, scratch)?;
            round.conclude(&mut inputs.parameters);
        }
        let batch = self.last.evaluate_columns(1, |_| &[], |at| inputs.of(at, 1), scratch)?;
        Ok(batch.columns().flat_map(Value::to_f64s).collect())
    }
}

/// What the programs of a series read.
#[derive(Debug)]
struct Inputs {
    parameters: Vec<Input>,
    /// The numbers of each column in a batch.
    columns: Vec<[f64; BATCH]>,
}

#[derive(Clone, Copy, Debug)]
enum Input {
    /// Its position among the columns.
    Column(usize),
    /// Its value, once its round is over.
    Statistic(f64),
}

impl Inputs {
    /// For `count` parameters, of which these are the `columns`.
    fn new(count: usize, columns: &[usize]) -> Self {
        let mut parameters = vec![Input::Statistic(f64::NAN); count];
        for (column, &parameter) in columns.iter().enumerate() {
            parameters[parameter] = Input::Column(column);
        }
        Self { parameters, columns: vec![[0.0; BATCH]; columns.len()] }
    }

    fn column_of(&self, parameter: usize) -> Option<usize> {
        if let Input::Column(column) = self.parameters[parameter] { Some(column) } else { None }
    }

    /// The values of a parameter in the first `len` dispatches of the batch, or one for all.
    fn of(&self, parameter: usize, len: usize) -> &[f64] {
        match &self.parameters[parameter] {
            Input::Column(column) => &self.columns[*column][..len],
            Input::Statistic(value) => core::slice::from_ref(value),
        }
    }
}

/// One pass over the dispatches.
#[derive(Debug)]
struct Round {
    /// Computes each operand.
    program: Program,
    tallies: Vec<Tally>,
    /// Each batch in turn, of each tally that keeps its values. One list for each tally would spend
    /// most of its time growing.
    values: Vec<[f64; BATCH]>,
}

impl Round {
    /// Adds the first `len` dispatches of a batch.
    fn add(
        &mut self,
        inputs: &Inputs,
        len: usize,
        scratch: &mut Scratch,
    ) -> Result<(), EvaluateError> {
        let batch =
            self.program.evaluate_columns(len, |_| &[], |at| inputs.of(at, len), scratch)?;
        for (tally, column) in self.tallies.iter_mut().zip(batch.columns()) {
            let values = if let Value::Reals(values) = column { values } else { &[] };
            let defined = values.iter().copied().filter(|value| !value.is_nan());
            tally.moments = defined.fold(tally.moments, Moments::with);
            if tally.keeps_values {
                self.values.push_mut([f64::NAN; BATCH])[..values.len()].copy_from_slice(values);
            }
        }
        Ok(())
    }

    /// Gives each statistic its value.
    fn conclude(self, parameters: &mut [Input]) {
        let (keeping, others): (Vec<_>, Vec<_>) =
            self.tallies.iter().partition(|tally| tally.keeps_values);
        others.iter().for_each(|tally| tally.conclude(&mut [], parameters));
        let mut values = Vec::new();
        for (position, tally) in keeping.iter().enumerate() {
            values.clear();
            let batches = self.values[position..].iter().step_by(keeping.len());
            batches.for_each(|batch| values.extend_from_slice(batch));
            values.retain(|value| !value.is_nan());
            tally.conclude(&mut values, parameters);
        }
    }
}

#[derive(Clone, Copy, Debug)]
struct Moments {
    count: f64,
    sum: f64,
    min: f64,
    max: f64,
}

impl Default for Moments {
    fn default() -> Self {
        Self { count: 0.0, sum: 0.0, min: f64::INFINITY, max: f64::NEG_INFINITY }
    }
}

impl Moments {
    fn with(self, value: f64) -> Self {
        Self {
            count: self.count + 1.0,
            sum: self.sum + value,
            min: if value < self.min { value } else { self.min },
            max: if value > self.max { value } else { self.max },
        }
    }
}

/// The statistics wanted of one operand, each with the parameter that receives it.
#[derive(Debug, Default)]
struct Tally {
    wanted: Vec<(Statistic, usize)>,
    moments: Moments,
    keeps_values: bool,
}

impl Tally {
    fn conclude(&self, values: &mut [f64], parameters: &mut [Input]) {
        let Moments { count, sum, min, max } = self.moments;
        let mean = sum / count;
        for &(statistic, parameter) in &self.wanted {
            let value = match statistic {
                _ if count == 0.0 => f64::NAN,
                Statistic::Sum => sum,
                Statistic::Mean => mean,
                Statistic::Min => min,
                Statistic::Max => max,
                Statistic::StdDev => {
                    let squares: f64 = values.iter().map(|x| (x - mean) * (x - mean)).sum();
                    libm::sqrt(squares / (count - 1.0))
                }
                Statistic::Quantile(_) if min == max => min,
                Statistic::Quantile(share) => quantile(values, share),
            };
            parameters[parameter] = Input::Statistic(value);
        }
    }
}

/// Interpolates linearly between the two nearest of some values.
fn quantile(values: &mut [f64], share: f64) -> f64 {
    let rank = share * (values.len() - 1) as f64;
    // None is NaN, and this is quicker than `total_cmp`.
    let order = |a: &f64, b: &f64| a.partial_cmp(b).unwrap_or(Ordering::Equal);
    let (_, &mut below, above) = values.select_nth_unstable_by(rank as usize, order);
    match rank - libm::trunc(rank) {
        0.0 => below,
        fraction => {
            below + (above.iter().copied().fold(f64::INFINITY, f64::min) - below) * fraction
        }
    }
}
