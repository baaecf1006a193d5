//! Everything that the arguments ask for, as metrics and their counters.

use super::Args;
use crate::diagnostic;
use anyhow::{Result, ensure};
use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use wavetally_engine::{
    Catalog, Counter, Device, Options, Plan, PlanOptions, Resolver, plan_counters,
};
use wavetally_formats::request::{self, Job, Selection};
use wavetally_formats::text::for_terminal;
use wavetally_metrics_db::builtin;
use wavetally_metrics_db::load::panels::{Cell, Machine, Panels, Per};

pub struct Wanted {
    jobs: Vec<Job>,
    /// What `-m`, `--all` and `--group` ask for holds under every file's filters.
    general: Vec<Job>,
    counters: HashMap<String, Vec<Counter>>,
}

/// A plan, with the names that its positions stand for.
pub struct Planned<'a> {
    pub plan: Plan,
    names: Vec<&'a str>,
}

impl Planned<'_> {
    pub fn names(&self, positions: &[usize]) -> Vec<&str> {
        positions.iter().map(|&position| self.names[position]).collect()
    }
}

impl Wanted {
    pub fn gather(args: &Args, device: &Device) -> Result<Self> {
        let catalog = args.catalog.catalog(device)?;
        let mut jobs = Vec::new();
        for file in &args.from {
            jobs.extend(request::read(file)?);
        }
        let job = |metrics, is_group| Job { metrics, is_group, selection: Selection::default() };
        let all = if args.all { every_derived(&catalog, args, device) } else { Vec::new() };
        let loose = args.metrics.iter().cloned().chain(all).map(|metric| job(vec![metric], false));
        let groups = args.groups.iter().map(|list| job(request::split_list(list), true));
        let mut general: Vec<_> = loose.chain(groups).collect();

        let mut resolver = Resolver::new(&catalog, device, Options::default());
        for job in jobs.iter_mut().chain(&mut general) {
            job.metrics = catalog.expand_presets(&job.metrics);
        }
        let names = || jobs.iter().chain(&general).flat_map(|job| &job.metrics);
        let metrics = resolver.metrics(names())?;
        let mut counters: HashMap<_, _> =
            names().cloned().zip(resolver.counters_of_each(&metrics)?).collect();
        if let Some(folder) = &args.panels {
            for (name, needed) in panel_rows(folder, &mut resolver)? {
                general.push(job(vec![name.clone()], false));
                counters.insert(name, needed);
            }
        }
        ensure!(!counters.is_empty(), "the catalogs define no derived metric for {}", device.arch);
        Ok(Self { jobs, general, counters })
    }

    /// Each different set of filters, in order of appearance.
    pub fn selections(&self) -> Vec<&Selection> {
        let mut selections = Vec::new();
        for job in if self.jobs.is_empty() { &self.general } else { &self.jobs } {
            if !selections.contains(&&job.selection) {
                selections.push(&job.selection);
            }
        }
        selections
    }

    /// Plans the jobs that have these filters, or else all of them.
    pub fn plan(
        &self,
        device: &Device,
        only: Option<&Selection>,
        options: &PlanOptions,
    ) -> Result<Planned<'_>> {
        let jobs = || self.jobs.iter().filter(|job| only.is_none_or(|only| job.selection == *only));
        let mut names = Vec::new();
        let mut positions = HashMap::new();
        for name in jobs().chain(&self.general).flat_map(|job| &job.metrics) {
            positions.entry(name).or_insert_with(|| {
                names.push(name.as_str());
                names.len() - 1
            });
        }
        let members = |job: &Job| job.metrics.iter().map(|name| positions[name]).collect();
        let groups = jobs().chain(&self.general).filter(|job| job.is_group).map(members).collect();
        let neighbours = jobs().filter(|job| !job.is_group).map(members).collect();
        let needs: Vec<_> = names.iter().map(|&name| (name, self.counters[name].clone())).collect();
        let options = PlanOptions { groups, neighbours, ..options.clone() };
        Ok(Planned { plan: plan_counters(device, &needs, &options)?, names })
    }
}

fn every_derived(catalog: &Catalog, args: &Args, device: &Device) -> Vec<String> {
    let below =
        if args.catalog.files.is_empty() { Catalog::default() } else { builtin::catalog(device) };
    let given = catalog
        .definitions()
        .iter()
        .filter(|found| below.get(&found.name).as_deref() != Some(found));
    given.filter(|found| !found.is_counter()).map(|found| found.name.to_string()).collect()
}

/// Each row that needs counters, with those of them that the device has.
fn panel_rows(folder: &Path, resolver: &mut Resolver<'_>) -> Result<Vec<(String, Vec<Counter>)>> {
    let machine = Machine::of_device(resolver.device());
    let mut faults = BTreeSet::new();
    let rows = Panels::read(folder, &machine)?.with_sheet(&machine, Per::Kernel, |sheet| {
        let row = |cells: &[Cell<'_>]| {
            let name = format!("{} {}", cells[0].row.id, cells[0].row.metric);
            let faulty = cells.iter().filter_map(|cell| cell.formula.as_ref().err());
            faults.extend(faulty.map(|error| format!("{name}: {}", error.fault())));
            let columns: BTreeSet<_> = cells.iter().flat_map(|cell| sheet.columns(cell)).collect();
            let mut needed = Vec::new();
            for column in columns {
                match column.counters(resolver) {
                    Ok(counters) => needed.extend(counters),
                    Err(error) => _ = faults.insert(error.fault().to_string()),
                }
            }
            (!needed.is_empty()).then_some((name, needed))
        };
        sheet.cells().chunk_by(|a, b| a.row.id == b.row.id).filter_map(row).collect()
    });
    faults
        .iter()
        .for_each(|fault| diagnostic::warn(format_args!("not planned: {}", for_terminal(fault))));
    Ok(rows)
}
