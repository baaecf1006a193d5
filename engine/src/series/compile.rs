//! Checks panel formulas, and sorts their statistics into rounds.

use super::Series;
use super::inputs::Inputs;
use super::round::{Round, Tally};
use crate::expr::{Statistic, Syntax};
use crate::resolve::graph::NodeId;
use crate::{Fault, Layout, Metric, MetricError, Resolver, Scratch, limits};
use alloc::collections::{BTreeMap, BTreeSet};
use alloc::{sync::Arc, vec::Vec};
use core::num::NonZeroUsize;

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
        self.compile_series_for(formulas, NonZeroUsize::MIN)
    }

    /// The same for several `instances`, such as L2 channels. Each has its own numbers in every
    /// column, and gets its own results.
    pub fn compile_series_for<'m>(
        &self,
        formulas: impl IntoIterator<Item = &'m Metric>,
        instances: NonZeroUsize,
    ) -> Result<Series, MetricError> {
        let instances = instances.get();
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
        if self.graph.len().saturating_mul(instances) > limits::PROGRAM_VALUES {
            let name = formulas.last().map_or("", |formula| formula.name());
            return Err(MetricError::of_request(Fault::TooLarge, name));
        }
        let inputs = Inputs::new(self.parameter_names.len(), &columns, instances);
        let later = by_round.values().skip(1).flatten().map(|(_, pending)| pending.operand);
        let kept = self.parameters_of(later).filter_map(|index| inputs.column_of(index)).collect();
        let rounds: Vec<_> =
            by_round.values().map(|all| self.round(all, instances)).collect::<Result<_, _>>()?;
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

    fn round(
        &self,
        statistics: &[(usize, Pending)],
        instances: usize,
    ) -> Result<Round, MetricError> {
        let mut operands = BTreeMap::<NodeId, Tally>::new();
        for &(parameter, Pending { statistic, operand, .. }) in statistics {
            operands.entry(operand).or_default().want(statistic, parameter);
        }
        let metrics: Vec<_> =
            operands.keys().map(|&node| self.named(Arc::default(), node.into())).collect();
        let program = self.compile(&metrics, &Layout::default())?;
        Ok(Round::new(program, operands.into_values().collect(), instances))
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
