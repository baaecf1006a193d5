//! Turns the sums of a kernel into its report, and gathers what must be said of them.

use super::aggregate::{MetricOutcome, Time};
use super::bind::{GpuKind, RequestedMetric, Role, formula};
use super::headlines::OF_LAUNCH;
use super::results::{KernelReport, MetricValue};
use super::soundness::{self, Breach};
use super::values::{empty, flag_partial_totals, values};
use crate::{Diagnostic, MissingReason, Result, Shortfall, Split};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use wavetally_engine::{
    Counter, DURATION_NS, Dim, Flags, MetricError, Number, PlanOptions, plan_counters,
};
use wavetally_metrics_db::builtin;

/// The metrics that lack counters on one kind of GPU.
struct Uncollected {
    gpu: Arc<GpuKind>,
    /// Unset for headline metrics.
    is_asked: bool,
    /// Each with all the counters that it needs, and those of them that are missing.
    metrics: BTreeMap<Arc<str>, (Vec<Counter>, Vec<Counter>)>,
}

/// Finalizes kernels one by one, and remembers what has come to light.
#[derive(Default)]
pub struct Finalizer {
    skips_findings: bool,
    /// By the position of the invariant.
    broken: BTreeMap<usize, Diagnostic>,
    missing: Vec<(MissingReason, BTreeSet<String>)>,
    /// Why headline metrics are left out, other than for want of counters.
    left_out: Vec<MissingReason>,
    /// By the position of the input of a rule.
    faulty_inputs: BTreeMap<usize, Option<Diagnostic>>,
    partly_covered: BTreeSet<String>,
    uncollected: Vec<Uncollected>,
    /// For each metric that was asked for, its fault, unless some GPU or file knows it.
    faults: BTreeMap<Arc<str>, Option<MetricError>>,
}

impl Finalizer {
    pub fn new(with_findings: bool) -> Self {
        Self { skips_findings: !with_findings, ..Self::default() }
    }

    /// Unless `makes_remarks` is set, nothing is said of missing values.
    pub fn kernel(
        &mut self,
        name: Arc<str>,
        gpu: &Arc<GpuKind>,
        time: &Time,
        outcomes: &[MetricOutcome<'_>],
        makes_remarks: bool,
    ) -> KernelReport {
        let breaches = soundness::breaches(outcomes);
        let mut kernel = KernelReport {
            name,
            device: gpu.description.clone(),
            dispatches: time.dispatches,
            duration_ns: time.duration_ns(),
            gpu_times: None,
            duration_median_ns: time.durations.median(),
            duration_deviation_ns: time.durations.deviation(),
            duration_series: time.durations.means(),
            ..KernelReport::default()
        };
        let (mut parts, mut rule_inputs) = (Vec::new(), Vec::new());
        for outcome in outcomes {
            let request = outcome.request;
            let is_needless = || {
                &*request.text == "hbm_bandwidth_approx" && kernel.value("hbm_bandwidth").is_some()
            };
            match request.role {
                Role::Invariant => {}
                Role::Extra => kernel.extras.extend(values(outcome, &breaches, &mut parts)),
                Role::RuleInput => {
                    let before = rule_inputs.len();
                    rule_inputs.extend(values(outcome, &breaches, &mut parts));
                    flag_partial_totals(&mut rule_inputs[before..], outcome, time);
                    self.note_unknown_name(outcome);
                }
                Role::Headline if is_needless() => {}
                role => {
                    let before = kernel.values.len();
                    kernel.values.extend(values(outcome, &breaches, &mut parts));
                    flag_partial_totals(&mut kernel.values[before..], outcome, time);
                    if makes_remarks {
                        self.remark(outcome, &kernel.values[before..], gpu, time);
                    }
                    if kernel.values.len() == before && role == Role::Asked {
                        let (_, properties) =
                            formula(&gpu.candidates[0].catalog, &request.text, request.per);
                        let unit = (*properties.unit).into();
                        kernel
                            .values
                            .push(MetricValue { flags: Flags::MISSING, ..empty(request, unit) });
                    }
                }
            }
        }
        breaches
            .iter()
            .filter(|it| it.has_spoiled())
            .for_each(|it| self.note_breach(&kernel.name, it));
        let is_duration = |value: &&mut MetricValue| &*value.metric == DURATION_NS;
        for value in kernel.values.iter_mut().filter(is_duration).filter(|it| it.is_amount) {
            // The durations behind the median are rounded.
            let [least, most] = value.range.map(Number::real);
            value.median = kernel.duration_median_ns.map(|median| median.max(least).min(most));
        }
        let is_judged = |it: &MetricOutcome<'_>| {
            it.request.role == Role::Headline && it.request.split == Split::Whole
        };
        if !self.skips_findings && outcomes.iter().any(is_judged) {
            let dead = breaches.iter().filter(|it| !it.invariant.dead.is_empty()).count();
            match gpu.judge() {
                Ok(judge) => {
                    let values = kernel.values.iter().chain(&rule_inputs);
                    kernel.findings = judge.findings(values, time, dead);
                }
                Err(error) => _ = self.faults.insert("rules".into(), Some(error.clone())),
            }
        }
        kernel
    }

    /// A built-in name may well belong to another family. Any other is a slip in a user's rule.
    fn note_unknown_name(&mut self, MetricOutcome { request, missing, .. }: &MetricOutcome<'_>) {
        if let Some(MissingReason::Faulty(error)) = missing {
            let diagnostic = || {
                let is_slip = builtin::id(&request.text).is_none();
                is_slip.then(|| Diagnostic::FaultyRule(error.clone()))
            };
            self.faulty_inputs.entry(request.position).or_insert_with(diagnostic);
        }
    }

    fn note_breach(&mut self, kernel: &str, &Breach { invariant, position, ratio, .. }: &Breach) {
        let breach =
            Diagnostic::BrokenInvariant { invariant, kernel: kernel.into(), ratio, others: 0 };
        self.add_breach(position, breach);
    }

    /// The first kernel that breaks an invariant is named, and the others are counted.
    fn add_breach(&mut self, position: usize, breach: Diagnostic) {
        use Diagnostic::BrokenInvariant;
        match (self.broken.get_mut(&position), &breach) {
            (Some(BrokenInvariant { others, .. }), BrokenInvariant { others: more, .. }) => {
                *others += 1 + more;
            }
            _ => _ = self.broken.insert(position, breach),
        }
    }

    fn remark(
        &mut self,
        outcome: &MetricOutcome<'_>,
        found: &[MetricValue],
        gpu: &Arc<GpuKind>,
        time: &Time,
    ) {
        let RequestedMetric { role, text, split, .. } = outcome.request;
        let missing = outcome.missing.filter(|_| found.is_empty());
        match (role, missing) {
            (Role::Asked, Some(MissingReason::Faulty(error))) => {
                self.note_fault(text.clone(), Some(error.clone()));
            }
            (Role::Asked, _) => self.note_fault(text.clone(), None),
            _ => {}
        }
        let is_optional = *role == Role::Column
            || (*role != Role::Asked && (split.slices(Dim::XCC) || OF_LAUNCH.contains(&&**text)));
        let is_asked = *role == Role::Asked;
        match missing {
            None if !is_asked => {}
            None if outcome.coverage() >= time.dispatches => {}
            None => _ = self.partly_covered.insert(text.to_string()),
            Some(_) if is_optional => {}
            Some(MissingReason::Faulty(_) | MissingReason::Dimensions) if !is_asked => {}
            Some(MissingReason::Counters { missing, needed }) => {
                let metrics = &mut self.uncollected(gpu, is_asked).metrics;
                metrics.entry(text.clone()).or_insert_with(|| (needed.clone(), missing.clone()));
            }
            Some(reason) if !is_asked => self.note_left_out(reason),
            Some(reason) => _ = self.missing_for(reason).insert(text.to_string()),
        }
    }

    fn uncollected(&mut self, gpu: &Arc<GpuKind>, is_asked: bool) -> &mut Uncollected {
        let is_alike = |own: &Uncollected| Arc::ptr_eq(&own.gpu, gpu) && own.is_asked == is_asked;
        let new = || Uncollected { gpu: gpu.clone(), is_asked, metrics: BTreeMap::new() };
        match self.uncollected.iter().position(is_alike) {
            Some(known) => &mut self.uncollected[known],
            None => self.uncollected.push_mut(new()),
        }
    }

    fn note_left_out(&mut self, reason: &MissingReason) {
        if !self.left_out.contains(reason) {
            self.left_out.push(reason.clone());
        }
    }

    /// The metrics that are missing for this reason.
    fn missing_for(&mut self, reason: &MissingReason) -> &mut BTreeSet<String> {
        match self.missing.iter().position(|(known, _)| known == reason) {
            Some(known) => &mut self.missing[known].1,
            None => &mut self.missing.push_mut((reason.clone(), BTreeSet::new())).1,
        }
    }

    /// Takes on what another has found in later kernels, as if this one had finalized them too.
    pub fn append(&mut self, later: Self) {
        for (position, breach) in later.broken {
            self.add_breach(position, breach);
        }
        for (reason, metrics) in later.missing {
            self.missing_for(&reason).extend(metrics);
        }
        later.left_out.iter().for_each(|reason| self.note_left_out(reason));
        for (position, diagnostic) in later.faulty_inputs {
            self.faulty_inputs.entry(position).or_insert(diagnostic);
        }
        self.partly_covered.extend(later.partly_covered);
        for Uncollected { gpu, is_asked, metrics } in later.uncollected {
            let own = &mut self.uncollected(&gpu, is_asked).metrics;
            metrics
                .into_iter()
                .for_each(|(name, counters)| _ = own.entry(name).or_insert(counters));
        }
        later.faults.into_iter().for_each(|(metric, fault)| self.note_fault(metric, fault));
    }

    /// Without a `fault`, the metric is sound somewhere, and that clears it.
    fn note_fault(&mut self, metric: Arc<str>, fault: Option<MetricError>) {
        match fault {
            Some(_) => _ = self.faults.entry(metric).or_insert(fault),
            None => _ = self.faults.insert(metric, None),
        }
    }

    /// Adds all that must be said to `diagnostics`. It fails if a metric is faulty on every GPU.
    pub fn finish(self, mut diagnostics: Vec<Diagnostic>) -> Result<Vec<Diagnostic>> {
        if let Some(fault) = self.faults.into_values().flatten().next() {
            return Err(fault.into());
        }
        Diagnostic::remove_repeats(&mut diagnostics);
        diagnostics.extend(self.broken.into_values());
        diagnostics.extend(self.faulty_inputs.into_values().flatten());
        for (reason, metrics) in self.missing {
            diagnostics.push(Diagnostic::Missing(reason, Vec::from_iter(metrics)));
        }
        diagnostics.extend(self.left_out.into_iter().map(Diagnostic::LeftOut));
        if !self.partly_covered.is_empty() {
            diagnostics.push(Diagnostic::PartlyCovered(Vec::from_iter(self.partly_covered)));
        }
        diagnostics.extend(self.uncollected.into_iter().map(shortfall));
        Ok(diagnostics)
    }
}

fn shortfall(Uncollected { gpu, is_asked, metrics }: Uncollected) -> Diagnostic {
    let missing = metrics.values().flat_map(|(_, missing)| missing);
    let missing = BTreeSet::from_iter(missing.map(|counter| counter.name.clone()));
    let needs = Vec::from_iter(metrics.into_iter().map(|(name, (needed, _))| (name, needed)));
    let device = &gpu.candidates[0].device;
    let plan = plan_counters(device, &needs, &PlanOptions::default()).unwrap_or_default();
    let diagnostic = if is_asked { Diagnostic::Uncollected } else { Diagnostic::MoreToCollect };
    diagnostic(Box::new(Shortfall {
        device: device.clone(),
        metrics: needs.iter().map(|(name, _)| name.to_string()).collect(),
        counters: Vec::from_iter(missing),
        passes: plan.passes.into_iter().map(|pass| pass.counters).collect(),
    }))
}
