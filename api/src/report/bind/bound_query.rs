//! How each metric of a query is computed for dispatches that have certain columns.

use super::binder::{Binder, Binding};
use super::bound_metric::BoundMetric;
use super::channel_check::ChannelCheck;
use super::gpu_kind::{Candidate, GpuKind};
use super::inputs::{Clock, Inputs, Parameter};
use super::inventory::Inventory;
use super::requested::{RequestedMetric, Role};
use crate::checks::invariants::INVARIANTS;
use crate::report::headlines::{HEADLINES, OF_LAUNCH};
use crate::{MissingReason, Query, Section};
use std::sync::Arc;
use wavetally_engine::{Catalog, DURATION_NS, Dim, Flags, Number, Options};
use wavetally_formats::import::{Columns, Numbers};
use wavetally_metrics_db::families;

/// A file with no more columns than this shows them all, unless metrics are asked for.
const FEW_COLUMNS: usize = 24;

/// It never changes, so every rank and thread with such columns shares it.
pub struct BoundQuery {
    pub gpu: Arc<GpuKind>,
    /// In the order of their rows.
    pub metrics: Vec<(RequestedMetric, Binding)>,
    /// Positions in those. Most have no value, and so cost a dispatch nothing.
    of_dispatches: Vec<usize>,
    of_launches: Vec<usize>,
    /// The first parameter is the duration of the dispatch.
    pub inputs: Inputs,
    pub channels: ChannelCheck,
}

/// The candidates that know the most of the columns, with what each makes of them. Columns do not
/// make a GPU of an unknown architecture one of a known family, so that keeps all candidates.
pub fn plausible<'a>(gpu: &'a GpuKind, rows: &[&Columns]) -> Vec<(&'a Candidate, Inventory)> {
    let mut all: Vec<_> = gpu.candidates.iter().map(|it| (it, Inventory::new(it, rows))).collect();
    let most = all.iter().map(|(_, inventory)| inventory.known).max();
    all.retain(|(_, inventory)| Some(inventory.known) == most || gpu.facts.is_unknown_arch());
    all
}

impl BoundQuery {
    pub fn new(
        gpu: &Arc<GpuKind>,
        query: &Query,
        with_findings: bool,
        rows: &[&Columns],
        options: Options,
    ) -> Self {
        let candidates = plausible(gpu, rows);
        let mut binders: Vec<_> = (candidates.iter())
            .map(|(candidate, inventory)| Binder::new(candidate, inventory, rows, options))
            .collect();
        let (first, inventory) = &candidates[0];
        let mut requests = shown(query, gpu, &first.catalog, inventory);
        for (position, (text, split)) in query.extras.iter().enumerate() {
            requests.push(RequestedMetric {
                split: *split,
                ..RequestedMetric::new(Role::Extra, position, text)
            });
        }
        if let Some(Ok(judge)) = (with_findings && query.has_headlines()).then(|| gpu.judge()) {
            let is_shown = |name: &str| query.per.is_none() && Section::of(name).is_some();
            let others = judge.metrics.iter().enumerate().filter(|(_, name)| !is_shown(name));
            requests
                .extend(others.map(|(at, name)| RequestedMetric::new(Role::RuleInput, at, name)));
        }
        for (position, invariant) in INVARIANTS.iter().enumerate() {
            if candidates
                .iter()
                .all(|(it, _)| invariant.holds_on(families::find(&it.device.arch).ok()))
            {
                let request = RequestedMetric::new(Role::Invariant, position, invariant.ratio);
                requests.push(RequestedMetric { invariant: Some(invariant), ..request });
            }
        }
        let mut inputs = Inputs::default();
        inputs.parameter_position(&Parameter::Duration(Clock::Dispatch));
        let mut metrics = Vec::new();
        for request in requests {
            let mut bind = |request: &RequestedMetric| {
                let bindings = binders.iter_mut().map(|binder| binder.bind(request)).collect();
                agreed(bindings, rows, gpu.facts.is_unknown_arch())
            };
            let mut binding = bind(&request);
            if let Some(ratio) = request.invariant.and_then(|it| it.ratio_between_runs)
                && binding.as_ref().is_ok_and(|bound| bound.flags.contains(Flags::CROSS_PASS))
            {
                binding = bind(&RequestedMetric { text: ratio.into(), ..request.clone() });
            }
            let of_dispatch = binding.iter_mut().filter(|bound| !bound.is_of_launch());
            of_dispatch.for_each(|bound| bound.register_inputs(&mut inputs));
            metrics.push((request, binding));
        }
        let channels = gpu.facts.device.as_ref().map(|_| ChannelCheck::new(inventory));
        let (of_launches, of_dispatches) = (0..metrics.len())
            .filter(|&at| metrics[at].1.is_ok())
            .partition(|&at| metrics[at].1.as_ref().is_ok_and(BoundMetric::is_of_launch));
        Self {
            gpu: gpu.clone(),
            metrics,
            of_dispatches,
            of_launches,
            inputs,
            channels: channels.unwrap_or_default(),
        }
    }

    /// The metrics that are evaluated for each dispatch.
    #[inline]
    pub fn of_dispatches(&self) -> impl Iterator<Item = &BoundMetric> {
        self.of_dispatches.iter().flat_map(|&at| &self.metrics[at].1)
    }

    #[inline]
    pub fn has_launch_metrics(&self) -> bool {
        !self.of_launches.is_empty()
    }

    /// The other metrics that have a value: those that follow from a launch alone.
    pub fn of_launches(&self) -> impl Iterator<Item = &BoundMetric> {
        self.of_launches.iter().flat_map(|&at| &self.metrics[at].1)
    }
}

/// The metrics that were asked for, or else the headlines and then what the file itself holds.
fn shown(
    query: &Query,
    gpu: &GpuKind,
    catalog: &Catalog,
    inventory: &Inventory,
) -> Vec<RequestedMetric> {
    let request = |role, position, text: &str| RequestedMetric {
        split: query.split,
        per: query.per,
        ..RequestedMetric::new(role, position, text)
    };
    if !query.metrics.is_empty() {
        let asked = catalog.expand_presets(&query.metrics);
        return asked.iter().enumerate().map(|(at, text)| request(Role::Asked, at, text)).collect();
    }
    let is_sliced = query.split.slices(Dim::XCC);
    // Part of a GPU has no duration or launch of its own.
    let is_of_whole = |name: &str| name == DURATION_NS || OF_LAUNCH.contains(&name);
    // Reads alone stand in where the GPU cannot count writes.
    let is_needless =
        |name: &str| name == "hbm_read_bandwidth" && catalog.get("hbm_bandwidth").is_some();
    let headlines = HEADLINES.iter().map(|&(name, _)| name).filter(|name| !is_needless(name));
    let headlines: Vec<_> = headlines.filter(|name| !(is_sliced && is_of_whole(name))).collect();
    let mut columns = match &gpu.facts.recorded {
        Some(recorded) if !recorded.metrics.is_empty() => recorded.metrics.clone(),
        _ if is_sliced => inventory.counters.iter().map(|it| it.counter.name.clone()).collect(),
        _ if inventory.names.len() <= FEW_COLUMNS => inventory.names.clone(),
        _ => Vec::new(),
    };
    columns.retain(|name| !headlines.contains(&&**name));
    columns.sort_unstable();
    columns.dedup();
    let headlines =
        headlines.iter().enumerate().map(|(at, text)| request(Role::Headline, at, text));
    headlines.chain(columns.iter().map(|name| request(Role::Column, 0, name))).collect()
}

/// The first binding, if every device that knows the metric would compute the same value. For an
/// unknown architecture, every device must know it.
fn agreed(mut bindings: Vec<Binding>, rows: &[&Columns], is_unknown_arch: bool) -> Binding {
    let unknown = if is_unknown_arch { MissingReason::Architecture } else { MissingReason::Device };
    let is_faulty = |binding: &Binding| matches!(binding, Err(MissingReason::Faulty(_)));
    if !bindings.iter().all(is_faulty) {
        if is_unknown_arch && bindings.iter().any(Result::is_err) {
            return Err(unknown);
        }
        bindings.retain(|binding| !is_faulty(binding));
    }
    if bindings.len() == 1 || bindings.iter().all(Result::is_err) {
        return bindings.swap_remove(0);
    }
    let bound: Result<Vec<_>, _> = bindings.into_iter().collect();
    let mut bound = bound.map_err(|_| unknown.clone())?;
    // Made-up counts give different values if the formulas differ.
    let made_up = |(row, columns): (usize, &&Columns)| -> Numbers {
        let count = |at| Number::Count((1000 + (row * 389 + at * 7919) % 1009) as u64);
        (0..columns.width()).map(count).collect()
    };
    let values: Vec<_> = rows.iter().enumerate().map(made_up).collect();
    let trials: Vec<_> = bound.iter().map(|metric| metric.trial(&values)).collect();
    let is_close =
        |(a, b): (&f64, &f64)| (a - b).abs() <= 1e-9 * a.abs() || a.is_nan() && b.is_nan();
    let agrees = |other: &Vec<f64>| {
        other.len() == trials[0].len() && trials[0].iter().zip(other).all(is_close)
    };
    if trials.iter().all(agrees) { Ok(bound.swap_remove(0)) } else { Err(unknown) }
}
