//! Plans the passes that a request needs.

use crate::{Diagnostic, Per, Result, Session};
use hashbrown::{HashMap, HashSet};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use wavetally_engine::collect::{Evaluator, Profile, ProfileError};
use wavetally_engine::{
    Counter, CounterEvent, Device, Formula, Metric, Plan, PlanOptions, Resolver, plan_counters,
};
use wavetally_formats::request::Job;
use wavetally_metrics_db::builtin;
use wavetally_metrics_db::load::panels::{Machine, Panels, Sheet};

/// What is to be counted, before a device is known.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Request {
    /// Metrics, counters, presets or expressions.
    pub metrics: Vec<String>,
    /// Lists of more of those, which must each share a pass.
    pub groups: Vec<Vec<String>>,
    /// Lists of more of those, which should each share a pass if that costs none.
    pub neighbours: Vec<Vec<String>>,
    /// A folder of rocprof-compute's panel files, whose counters are wanted too.
    pub panels: Option<PathBuf>,
}

/// A plan, with the names that its positions stand for.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Planned {
    /// The plan.
    pub plan: Plan,
    /// The metrics, and then the rows of panels.
    pub names: Vec<String>,
    /// What could not be planned.
    pub diagnostics: Vec<Diagnostic>,
    metrics: Vec<Metric>,
}

impl Planned {
    /// The names at these positions.
    pub fn names(&self, positions: &[usize]) -> Vec<&str> {
        positions.iter().map(|&position| &*self.names[position]).collect()
    }
}

impl Request {
    /// Asks for these metrics.
    pub fn new(metrics: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { metrics: metrics.into_iter().map(Into::into).collect(), ..Self::default() }
    }

    /// Adds a job of a request file.
    pub fn add_job(&mut self, job: &Job) {
        self.metrics.extend_from_slice(&job.metrics);
        let lists = if job.is_group { &mut self.groups } else { &mut self.neighbours };
        lists.push(job.metrics.clone());
    }

    /// Finds the fewest passes on the resolver's device.
    pub fn plan(&self, resolver: &mut Resolver<'_>, options: &PlanOptions) -> Result<Planned> {
        let catalog = resolver.catalog();
        let lists = self.groups.iter().chain(&self.neighbours);
        let mut names =
            catalog.expand_presets(&Vec::from_iter(self.metrics.iter().chain(lists.flatten())));
        let mut seen = HashSet::new();
        names.retain(|name| seen.insert(name.clone()));
        let position: HashMap<_, _> = names.iter().cloned().zip(0..).collect();
        let positions = |list: &Vec<String>| {
            catalog.expand_presets(list).iter().map(|it| position[it]).collect()
        };
        let mut options = options.clone();
        options.groups = self.groups.iter().map(positions).collect();
        options.neighbours = self.neighbours.iter().map(positions).collect();

        let metrics = resolver.metrics(&names)?;
        let mut counters = resolver.counters_of_each(&metrics)?;
        let mut diagnostics = Vec::new();
        if let Some(folder) = &self.panels {
            for (name, needed) in panel_rows(folder, resolver, &mut diagnostics)? {
                names.push(name);
                counters.push(needed);
            }
        }
        let needs: Vec<_> = names.iter().zip(counters).collect();
        let plan =
            plan_counters(resolver.device(), &needs, &options).map_err(ProfileError::from)?;
        Ok(Planned { plan, names, diagnostics, metrics })
    }

    /// Plans and compiles it for the resolver's device.
    pub fn profile(&self, resolver: &mut Resolver<'_>) -> Result<Profile> {
        let Planned { plan, metrics, .. } = self.plan(resolver, &PlanOptions::default())?;
        Ok(Profile::with_passes(
            resolver,
            &metrics,
            plan.passes.into_iter().map(|pass| pass.counters),
        )?)
    }
}

impl Session {
    /// Plans and compiles a request for `device`.
    pub fn profile(&self, device: &Device, request: &Request) -> Result<Profile> {
        request.profile(&mut Resolver::new(&self.catalog(device, &[]), device, self.options))
    }

    /// An evaluator of these metrics, on the session's device.
    pub fn evaluator(
        &self,
        metrics: impl IntoIterator<Item = impl Into<String>>,
    ) -> Result<Evaluator> {
        let device = self.given_device()?;
        Ok(Evaluator::new(self.profile(device, &Request::new(metrics))?.into()))
    }

    /// Every derived metric that the catalog files add or change; without files, every one at all.
    pub fn derived_metrics(&self, device: &Device) -> Vec<String> {
        let below =
            if self.catalogs.is_empty() { Default::default() } else { builtin::catalog(device) };
        let catalog = self.catalog(device, &[]);
        let own =
            catalog.definitions().iter().filter(|it| below.get(&it.name).as_deref() != Some(it));
        own.filter(|it| !it.is_counter()).map(|it| it.name.to_string()).collect()
    }
}

/// Each row that needs counters, with those of them that the device has.
fn panel_rows(
    folder: &Path,
    resolver: &mut Resolver<'_>,
    diagnostics: &mut Vec<Diagnostic>,
) -> Result<Vec<(String, Vec<Counter>)>> {
    let machine = Machine::of_device(resolver.device());
    let mut rows = Vec::new();
    let panels = Panels::read(folder, &machine)?;
    let variables = panels.variables(&machine, Per::Dispatch);
    for stretch in panels.stretches(1) {
        let sheet = Sheet::new(stretch, &variables);
        for (instance, cells) in sheet.rows() {
            let label = cells[0].row.label(instance);
            let faults = cells.iter().filter_map(|cell| cell.fault(instance).cloned());
            diagnostics.extend(faults.map(|error| Diagnostic::FaultyCell(label.clone(), error)));
            let mut needed = Vec::new();
            for column in BTreeSet::from_iter(cells.iter().flat_map(|cell| sheet.columns(cell))) {
                match column.counters(resolver) {
                    Ok(counters) => needed.extend(counters),
                    Err(error) => diagnostics.push(Diagnostic::NotPlanned(error)),
                }
            }
            if !needed.is_empty() {
                rows.push((label, needed));
            }
        }
    }
    Diagnostic::remove_repeats(diagnostics);
    Ok(rows)
}

/// The built-in counters are AMD's, but for taking both spellings of the fabric counters.
pub fn amd_names(device: &Device) -> HashMap<CounterEvent, String> {
    let mut names = HashMap::new();
    for definition in builtin::catalog(device).definitions() {
        if let Formula::Counter { block, event, .. } = &definition.formula
            && let Some(block) = device.block_named(block)
            && builtin::is_amds_spelling(device, &definition.name)
        {
            let event = CounterEvent { block: block.id, number: *event, accumulate: None };
            names.entry(event).or_insert_with(|| definition.name.to_string());
        }
    }
    names
}
