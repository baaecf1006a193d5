//! wavetally's own dumps, as streams of records. Runs that hold different passes are read in step.

mod health;
mod reading;

pub use health::warnings;

use super::gpu::{Agent, Gpu, Recorded};
use super::model::Shared;
use super::source::Source;
use super::{Cause, Record, Result};
use crate::dump::{BlockBuffer, Dump, Entry, StoredRun};
use health::Health;
use reading::Reading;
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::Path;
use std::rc::Rc;

/// A profile's id and a position in its passes; `None` for dispatches that were only timed.
type PassId = Option<(u32, usize)>;

/// Runs that share a pass. A pass is known by its columns.
#[derive(Default)]
struct Group {
    passes: BTreeSet<usize>,
    /// By the run's position.
    readings: BTreeMap<usize, BTreeMap<PassId, Reading>>,
}

pub fn open(path: &Path, shared: &mut Shared) -> Result<Vec<Box<dyn Source>>> {
    let dump = Rc::new(Dump::open(path).map_err(|error| Cause::Dump(error).at(path))?);
    let groups = groups(&dump, shared).map_err(|cause| cause.at(path))?;
    let health = Rc::new(RefCell::new(Health::new(&dump, path, groups.len())));
    let stream = |group: Group| -> Box<dyn Source> {
        let blocks = |&run: &usize| (0..dump.runs()[run].blocks.len()).map(move |at| (run, at));
        let blocks = group.readings.keys().flat_map(blocks).collect();
        let (buffer, ready, spare) = Default::default();
        let (dump, health) = (dump.clone(), Some(health.clone()));
        Box::new(Stream { dump, health, group, blocks, buffer, ready, spare })
    };
    Ok(groups.into_iter().map(stream).collect())
}

fn groups(dump: &Dump, shared: &mut Shared) -> Result<Vec<Group>, Cause> {
    let (mut groups, mut uncounted) = (Vec::<Group>::new(), Vec::new());
    let mut passes_of_gpu = BTreeMap::<_, BTreeSet<_>>::new();
    for (position, run) in dump.runs().iter().enumerate() {
        add_agents(run, shared);
        let (used, mut readings) = (used_passes(dump, run), BTreeMap::new());
        for &(id, pass) in &used {
            let profile = &run.profiles[&id];
            let mut on_its_gpu =
                used.iter().filter(|it| run.profiles[&it.0].device == profile.device);
            let is_rotated = on_its_gpu.nth(1).is_some();
            let reading = Reading::new(profile.passes[pass].1.placements(), is_rotated, shared)?;
            passes_of_gpu.entry(profile.device).or_default().insert(reading.columns);
            readings.insert(Some((id, pass)), reading);
        }
        let passes: BTreeSet<_> = readings.values().map(|reading| reading.columns).collect();
        if passes.is_empty() {
            uncounted.push(position);
            continue;
        }
        let mut group = Group { passes, readings: [(position, readings)].into() };
        let own = group.passes.clone();
        for mut other in groups.extract_if(.., |other| !other.passes.is_disjoint(&own)) {
            other.passes.extend(group.passes);
            other.readings.extend(group.readings);
            group = other;
        }
        groups.push(group);
    }
    groups.sort_by_key(|group| group.passes.first().copied());
    let all_passes: usize = groups.iter().map(|group| group.passes.len()).sum();
    for Group { passes, readings } in &mut groups {
        for (&run, readings) in readings {
            for (id, reading) in
                readings.iter_mut().filter_map(|(id, it)| Some((id.as_ref()?.0, it)))
            {
                let device = dump.runs()[run].profiles[&id].device;
                reading.pass = passes.range(..reading.columns).count();
                reading.foreign_passes = all_passes - passes_of_gpu[&device].len();
            }
        }
    }
    add_timed(&mut groups, uncounted, shared)?;
    Ok(groups)
}

/// Each pass's run times the same uncounted dispatches again; one pass's worth is kept. Runs that
/// are not kept are still read, for their damage.
fn add_timed(
    groups: &mut Vec<Group>,
    uncounted: Vec<usize>,
    shared: &mut Shared,
) -> Result<(), Cause> {
    let timed = BTreeMap::from([(None, Reading::new(&[], false, shared)?)]);
    let kept = if groups.is_empty() { timed.clone() } else { BTreeMap::new() };
    groups.resize_with(groups.len().max(1), Group::default);
    groups[0].readings.values_mut().for_each(|readings| readings.extend(timed.clone()));
    groups[0].readings.extend(uncounted.into_iter().map(|run| (run, kept.clone())));
    Ok(())
}

/// A profile is described with its first entry, so only one of several passes must be looked for.
fn used_passes(dump: &Dump, run: &StoredRun) -> BTreeSet<(u32, usize)> {
    let profiles = || run.profiles.values();
    let certain = profiles().filter(|profile| profile.passes.len() == 1);
    let mut used: BTreeSet<_> = certain.map(|profile| (profile.id, 0)).collect();
    let all: usize = profiles().map(|profile| profile.passes.len()).sum();
    let mut buffer = BlockBuffer::default();
    for &block in &run.blocks {
        if used.len() == all {
            break;
        }
        used.extend(dump.entries(run, block, &mut buffer).filter_map(|entry| match entry {
            Ok(Entry::Measurement(measurement)) => reading::pass_id(&measurement),
            _ => None,
        }));
    }
    used
}

fn add_agents(run: &StoredRun, shared: &mut Shared) {
    for (id, device) in &run.devices {
        let profiles = || run.profiles.values().filter(|profile| profile.device == *id);
        let recorded = Recorded {
            device: device.clone(),
            definitions: profiles().flat_map(|profile| profile.definitions.clone()).collect(),
            metrics: profiles().flat_map(|profile| profile.metrics.clone()).collect(),
        };
        let gpu = Gpu {
            arch: device.arch.clone(),
            topology: device.topology,
            chip_id: 0,
            constants: BTreeMap::new(),
            recorded: Some(recorded.into()),
        };
        shared.agents.push(Agent { logical_node: id.0.into(), gpu });
    }
}

struct Stream {
    dump: Rc<Dump>,
    /// `None` once it has ended.
    health: Option<Rc<RefCell<Health>>>,
    group: Group,
    /// Positions in the runs and in their blocks.
    blocks: VecDeque<(usize, usize)>,
    buffer: BlockBuffer,
    ready: VecDeque<Record>,
    spare: Vec<Vec<f64>>,
}

impl Source for Stream {
    fn read(&mut self, shared: &mut Shared, record: &mut Record) -> Result<bool> {
        let Some(health) = &self.health else { return Ok(false) };
        while self.ready.is_empty()
            && let Some((position, block)) = self.blocks.pop_front()
        {
            let (run, readings) = (&self.dump.runs()[position], &self.group.readings[&position]);
            for entry in self.dump.entries(run, run.blocks[block], &mut self.buffer) {
                if let Some(measurement) = health.borrow_mut().note(entry)
                    && let Some(reading) = readings.get(&reading::pass_id(&measurement))
                {
                    let values = self.spare.pop().unwrap_or_default();
                    self.ready.push_back(reading.record(run, measurement, values, shared));
                }
            }
        }
        let Some(next) = self.ready.pop_front() else {
            health.borrow_mut().end_stream(&self.dump, shared);
            self.health = None;
            return Ok(false);
        };
        self.spare.push(std::mem::replace(record, next).values);
        Ok(true)
    }

    fn passes(&self) -> Option<usize> {
        Some(self.group.passes.len().max(1))
    }
}
