//! Checks metrics against a catalog and a device, and compiles them for a layout.

mod build;
mod caps;
mod coverage;
mod definitions;
mod error;
mod expand;
pub(crate) mod graph;
mod names;
pub(crate) mod summed;

pub use error::{Fault, MetricError};
pub use expand::expand;

use crate::expr::{Statistic, Syntax};
use crate::program::lower;
use crate::series::Pending;
use crate::{
    Catalog, Counter, CounterEvent, Device, Dim, Flags, Instructions, Layout, Program, Shape,
};
use alloc::{string::String, sync::Arc, vec, vec::Vec};
use core::mem::Discriminant;
use coverage::Coverage;
use graph::{Graph, NodeId, Op};
use hashbrown::HashMap;
use summed::Term;

/// The name by which formulas get the time that their counts cover. It is always parameter 0.
pub const DURATION_NS: &str = "duration_ns";

/// Enough for a thousand slips in AMD's catalog.
const SUGGESTION_WORK: usize = 1 << 21;

/// What `x/0` gives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ZeroDivision {
    /// NaN, which arithmetic carries on and reductions skip.
    #[default]
    Undefined,
    /// 0, as in rocprofiler-sdk.
    Zero,
}

/// Choices that are fixed when metrics are compiled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// What `x/0` gives.
    pub zero_division: ZeroDivision,
    /// Which processor instructions evaluate.
    pub instructions: Instructions,
}

/// A checked metric, counter or expression, good with the [`Resolver`] that made it.
#[derive(Clone, Debug)]
pub struct Metric {
    pub(crate) name: Arc<str>,
    pub(crate) node: NodeId,
    pub(crate) shape: Arc<Shape>,
    /// How many numbers each of its own is the total of.
    totalled: usize,
    estimated: bool,
    coverage: Coverage,
    maker: Arc<()>,
}

impl Metric {
    /// The text by which it was asked for.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its dimensions.
    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    /// How many instances each number is the total of: 1, unless its counters were
    /// [declared summed](Resolver::declare_summed) over dimensions that it does not reduce.
    pub fn totalled_instances(&self) -> usize {
        self.totalled
    }

    /// Whether it takes one XCC's cycles to be the mean of all, their total being all that is known.
    pub fn is_estimated(&self) -> bool {
        self.estimated
    }

    /// `at-least` or `estimated`, if it is off where a block
    /// [lacks instances](crate::Block::may_lack_instances). The value of one instance never is.
    pub fn coverage_flags(&self) -> Flags {
        self.coverage.flags().when(self.shape.axis(Dim::INSTANCE).is_none())
    }
}

/// Resolves names and checks dimensions. Each definition is parsed once, when first used.
#[derive(Debug)]
pub struct Resolver<'a> {
    catalog: &'a Catalog,
    device: &'a Device,
    options: Options,
    pub(crate) graph: Graph,
    resolved: HashMap<String, Term>,
    broken: HashMap<String, MetricError>,
    parameters: HashMap<String, usize>,
    /// A statistic has an empty one.
    pub(crate) parameter_names: Vec<String>,
    /// The parameters that are statistics over dispatches.
    pub(crate) pending: HashMap<usize, Pending>,
    /// The same by their kind, the bits of their share, and their operand.
    statistics: HashMap<(Discriminant<Statistic>, u64, NodeId), usize>,
    summed: HashMap<CounterEvent, Vec<Dim>>,
    /// How many more names may be weighed as what a misspelt one meant.
    suggestion_work: usize,
    identity: Arc<()>,
}

impl<'a> Resolver<'a> {
    /// A resolver whose only parameter is [`DURATION_NS`].
    pub fn new(catalog: &'a Catalog, device: &'a Device, options: Options) -> Self {
        Self {
            catalog,
            device,
            options,
            graph: Graph::new(),
            resolved: HashMap::new(),
            broken: HashMap::new(),
            parameters: [(DURATION_NS.into(), 0)].into_iter().collect(),
            parameter_names: vec![DURATION_NS.into()],
            pending: HashMap::new(),
            statistics: HashMap::new(),
            summed: HashMap::new(),
            suggestion_work: SUGGESTION_WORK,
            identity: Arc::new(()),
        }
    }

    /// The catalog that names are looked up in.
    pub fn catalog(&self) -> &'a Catalog {
        self.catalog
    }

    /// The device that gives counters their shapes.
    pub fn device(&self) -> &'a Device {
        self.device
    }

    /// Declares a number that the caller supplies with each buffer, and returns its position in
    /// [`Program::evaluate_with`]. It hides a catalog name, or one `X[i]`, if declared before that
    /// is first used.
    pub fn declare_parameter(&mut self, name: &str) -> usize {
        *self.parameters.entry_ref(name).or_insert_with(|| {
            self.parameter_names.push(name.into());
            self.parameter_names.len() - 1
        })
    }

    /// Declares, before it is first used, that buffers hold only totals of `event` over `dims`. Its
    /// placement then has its block's shape without them.
    pub fn declare_summed(&mut self, event: CounterEvent, dims: &[Dim]) {
        self.summed.insert(event, dims.into());
    }

    /// From now on, the error for an unknown name suggests no other. Finding one takes most of the
    /// time that such a name costs.
    pub fn stop_suggesting(&mut self) {
        self.suggestion_work = 0;
    }

    /// Checks a metric name, a counter name or an expression.
    pub fn metric(&mut self, text: &str) -> Result<Metric, MetricError> {
        self.metric_in(text, Syntax::Native, "")
    }

    /// Checks each of these, in order.
    pub fn metrics(
        &mut self,
        texts: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Vec<Metric>, MetricError> {
        texts.into_iter().map(|text| self.metric(text.as_ref())).collect()
    }

    pub(crate) fn metric_in(
        &mut self,
        text: &str,
        syntax: Syntax,
        prefix: &str,
    ) -> Result<Metric, MetricError> {
        self.resolve(text, syntax, prefix).map(|term| self.named(text, term))
    }

    pub(crate) fn named(&self, name: impl Into<Arc<str>>, term: Term) -> Metric {
        Metric {
            name: name.into(),
            node: term.node,
            shape: self.graph.shared_shape(term.node),
            totalled: term.total.map_or(1, |total| total.over.size()),
            estimated: term.estimated,
            coverage: term.coverage,
            maker: self.identity.clone(),
        }
    }

    /// The hardware counter that a name or an `accumulate(...)` stands for.
    pub fn counter(&mut self, text: &str) -> Result<Counter, MetricError> {
        let node = self.metric(text)?.node;
        let not_a_counter = || MetricError::of_request(Fault::NotACounter(text.into()), text);
        self.graph.as_counter(node).cloned().ok_or_else(not_a_counter)
    }

    /// The counters that `metric` is computed from, ordered by block and event.
    pub fn counters(&self, metric: &Metric) -> Result<Vec<Counter>, MetricError> {
        Ok(self.counters_of_each(core::slice::from_ref(metric))?.swap_remove(0))
    }

    /// The same for many metrics, in time that does not grow with how deeply they use each other.
    pub fn counters_of_each(&self, metrics: &[Metric]) -> Result<Vec<Vec<Counter>>, MetricError> {
        let nodes = metrics.iter().map(|metric| Ok(self.own(metric)?.node));
        let nodes: Vec<_> = nodes.collect::<Result<_, MetricError>>()?;
        let behind = self.graph.counters_behind(&nodes).map_err(|fault| {
            MetricError::of_request(fault, metrics.last().map_or("", |metric| &metric.name))
        })?;
        let listed = |node| {
            let counters = behind[node].iter().map(|&index| self.graph.counters[index].clone());
            let mut counters: Vec<_> = counters.collect();
            counters.sort_unstable();
            counters
        };
        Ok(nodes.iter().map(listed).collect())
    }

    /// Whether `metric` is computed from the named parameter.
    pub fn uses_parameter(&self, metric: &Metric, name: &str) -> Result<bool, MetricError> {
        Ok(self.used_parameters(metric)?.contains(&name))
    }

    /// The names of all the parameters that `metric` is computed from, in no order.
    pub fn used_parameters(&self, metric: &Metric) -> Result<Vec<&str>, MetricError> {
        let names =
            self.parameters_of([self.own(metric)?.node]).map(|at| &*self.parameter_names[at]);
        Ok(names.filter(|name| !name.is_empty()).collect())
    }

    pub(crate) fn parameters_of(
        &self,
        roots: impl IntoIterator<Item = NodeId>,
    ) -> impl Iterator<Item = usize> {
        self.graph.behind(roots).into_iter().filter_map(|node| match self.graph.op(node) {
            Op::Parameter(index) => Some(index),
            _ => None,
        })
    }

    /// One program that computes `metrics`, in this order, from buffers laid out as `layout` says.
    pub fn compile<'m>(
        &self,
        metrics: impl IntoIterator<Item = &'m Metric>,
        layout: &Layout,
    ) -> Result<Program, MetricError> {
        let metrics: Vec<_> = metrics.into_iter().map(|m| self.own(m)).collect::<Result<_, _>>()?;
        let (counts, computed): (Vec<&Metric>, _) =
            metrics.iter().partition(|metric| self.graph.as_counter(metric.node).is_some());
        // One walk finds whether anything is amiss; only then is each metric walked to name it.
        if self.check(&computed, layout, true).is_err()
            || self.check(&counts, layout, false).is_err()
        {
            for metric in &metrics {
                self.check(&[metric], layout, self.graph.as_counter(metric.node).is_none())
                    .map_err(|fault| MetricError::of_request(fault, &metric.name))?;
            }
        }
        lower(&self.graph, &metrics, layout, self.options.instructions).map_err(|fault| {
            MetricError::of_request(fault, metrics.last().map_or("", |metric| &metric.name))
        })
    }

    /// A misled accumulator may be shown as the raw slot that it is, but not `computed` with.
    fn check(&self, metrics: &[&Metric], layout: &Layout, computed: bool) -> Result<(), Fault> {
        // Panels have many formulas, and no counters.
        if self.graph.counters.is_empty() {
            return Ok(());
        }
        let mut missing = Vec::new();
        for node in self.graph.reachable(metrics.iter().map(|metric| metric.node)) {
            let Some(counter) = self.graph.as_counter(node) else { continue };
            match layout.placement(counter) {
                None => missing.push(counter.clone()),
                Some(found) if found.shape != *self.graph.shape(node) => {
                    return Err(Fault::WrongDevice(counter.clone()));
                }
                Some(found) if computed && found.follows_wrong_register => {
                    return Err(Fault::WrongRegister(counter.clone()));
                }
                Some(_) => {}
            }
        }
        if missing.is_empty() { Ok(()) } else { Err(Fault::Missing(missing)) }
    }

    pub(crate) fn own<'m>(&self, metric: &'m Metric) -> Result<&'m Metric, MetricError> {
        if Arc::ptr_eq(&metric.maker, &self.identity) {
            Ok(metric)
        } else {
            Err(MetricError::of_request(Fault::ForeignMetric, &metric.name))
        }
    }
}
