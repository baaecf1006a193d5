//! What a metric is computed from, and whether a profile has it.

use super::compiled_metric;
use super::gpu_kind::Candidate;
use super::inventory::{Inventory, OpaqueColumn};
use super::launch_fact::LaunchFact;
use super::requested::RequestedMetric;
use super::substitutes;
use crate::MissingReason;
use wavetally_engine::{Counter, DURATION_NS, Options, Resolver};

/// What a metric is computed from.
pub struct Needs {
    pub counters: Vec<Counter>,
    pub opaque: Vec<String>,
    /// What is computed in place of its own formula.
    pub substitute: Option<String>,
    /// The terms that are taken as 0.
    pub absent: Vec<String>,
    pub launch_facts: Vec<(&'static str, LaunchFact)>,
    pub needs_duration: bool,
    /// Also set if the duration only bounds a `cap`.
    pub uses_duration: bool,
}

/// A resolver in which unknown constants, launch facts, `opaque` and `absent` are parameters.
pub fn resolver<'a>(
    candidate: &'a Candidate,
    options: Options,
    opaque: &[OpaqueColumn],
    absent: &[String],
) -> Resolver<'a> {
    let Candidate { catalog, device, unknown_constants, .. } = candidate;
    let names = unknown_constants.iter().chain(opaque.iter().map(|column| &column.name));
    let mut resolver = compiled_metric::resolver(catalog, device, options, names.chain(absent));
    for (name, _) in LaunchFact::named().filter(|(name, _)| catalog.position(name).is_none()) {
        resolver.declare_parameter(name);
    }
    resolver
}

impl Needs {
    /// `opaque` are the columns that `resolver` was made with.
    pub fn of(
        request: &RequestedMetric,
        resolver: &mut Resolver<'_>,
        candidate: &Candidate,
        inventory: &Inventory,
        opaque: &[OpaqueColumn],
    ) -> Result<Self, MissingReason> {
        // A fault is shown in the text as it was written.
        resolver.metric(&request.text).map_err(MissingReason::Faulty)?;
        let (expression, _) =
            compiled_metric::formula(&candidate.catalog, &request.text, request.per);
        let is_absent = |counter: &&Counter| inventory.columns_of(counter).next().is_none();
        let mut resolve = |expression: &str| {
            let metric = resolver.metric(expression).map_err(MissingReason::Faulty)?;
            let counters = resolver.counters(&metric).map_err(MissingReason::Faulty)?;
            let missing: Vec<_> = counters.iter().filter(is_absent).cloned().collect();
            match missing.is_empty() {
                true => Ok((metric, counters)),
                false => Err(MissingReason::Counters { missing, needed: counters }),
            }
        };
        let mut substitute = None;
        let (metric, counters) = resolve(&expression).or_else(|reason| {
            substitute = substitutes::without_widest_reads(candidate, &expression, &reason);
            substitute.as_deref().and_then(|other| resolve(other).ok()).ok_or(reason)
        })?;
        let needed = resolver.needed_parameters(&metric).map_err(MissingReason::Faulty)?;
        let needs = |name: &str| needed.iter().any(|needed| *needed == name);
        let used = resolver.used_parameters(&metric).map_err(MissingReason::Faulty)?;
        let uses = |name: &str| used.contains(&name);
        let names = opaque.iter().map(|column| &column.name);
        let mut opaque: Vec<_> = names.filter(|name| uses(name)).cloned().collect();
        opaque.sort_unstable();
        opaque.dedup();
        let is_column = |name: &str| opaque.iter().any(|column| column == name);
        let launch_facts = LaunchFact::named().filter(|(name, _)| uses(name) && !is_column(name));
        let launch_facts = launch_facts.collect();
        let is_supplied = |name: &str| is_column(name) || LaunchFact::own_name(name).is_some();
        match candidate.unknown_constants.iter().find(|name| needs(name) && !is_supplied(name)) {
            Some(constant) => Err(MissingReason::Constant(constant.clone())),
            None => Ok(Self {
                counters,
                opaque,
                substitute,
                absent: Vec::new(),
                launch_facts,
                needs_duration: needs(DURATION_NS),
                uses_duration: uses(DURATION_NS),
            }),
        }
    }

    /// The names of its program's parameters, after the duration and the dispatch count.
    pub fn parameters(&self) -> Vec<String> {
        let facts = self.launch_facts.iter().map(|&(name, _)| name.into());
        self.opaque.iter().chain(&self.absent).cloned().chain(facts).collect()
    }
}
