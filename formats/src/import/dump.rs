//! wavetally's own dumps, as a stream of records for each pass.

use super::gpu::{Agent, Gpu, Recorded};
use super::model::Shared;
use super::source::Source;
use super::{Cause, Launch, Record, Result};
use crate::dump::{BlockBuffer, Dump, Entry, Measurement, StoredRun};
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::convert::Infallible;
use std::path::Path;
use std::rc::Rc;
use wavetally_engine::collect::Flags;
use wavetally_engine::{Layout, Placement};

/// The kernel name that samples of a whole device go under.
const DEVICE_WIDE: &str = "(device-wide)";

/// A profile's id and a position in its passes; `None` for dispatches that were only timed.
type PassId = Option<(u32, usize)>;

/// How to read the entries of one pass in one run.
struct Reading {
    columns: usize,
    /// The slot of each value, and the mask of its valid bits.
    slots: Vec<(usize, u64)>,
    is_rotated: bool,
}

struct Stream {
    dump: Rc<Dump>,
    /// By the run's number and the pass.
    readings: BTreeMap<(u32, PassId), Reading>,
    /// Positions in the runs and in their blocks.
    blocks: VecDeque<(usize, usize)>,
    buffer: BlockBuffer,
    ready: VecDeque<Record>,
}

pub fn open(path: &Path, shared: &mut Shared) -> Result<Vec<Box<dyn Source>>> {
    let dump = Rc::new(Dump::open(path).map_err(|error| Cause::Dump(error).at(path))?);
    let used = survey(&dump, path, shared);
    let mut passes = BTreeMap::<usize, BTreeMap<_, _>>::new();
    let mut only_timed = Vec::new();
    for run in dump.runs() {
        add_agents(run, shared);
        let of_run = || used.range((run.number, None)..).take_while(|key| key.0 == run.number);
        let is_rotated = of_run().filter(|key| key.1.is_some()).count() > 1;
        for &key in of_run() {
            let layout = key.1.and_then(|(id, pass)| run.profiles.get(&id)?.passes.get(pass));
            let reading = Reading::new(layout.map(|pass| &pass.1), is_rotated, shared);
            match (reading.map_err(|cause| cause.at(path))?, layout) {
                (reading, None) => only_timed.push((key, reading)),
                (reading, _) => _ = passes.entry(reading.columns).or_default().insert(key, reading),
            }
        }
    }
    let mut passes: Vec<_> = passes.into_values().collect();
    // Each pass's run times the same uncounted dispatches again; one pass's worth is kept.
    match passes.first_mut() {
        None => passes.push(only_timed.into_iter().collect()),
        Some(first) => {
            only_timed.retain(|((run, _), _)| first.keys().any(|key| key.0 == *run));
            first.extend(only_timed);
        }
    }
    Ok(passes.into_iter().map(|readings| Stream::boxed(dump.clone(), readings)).collect())
}

/// Warns of all that is amiss, and finds the passes that each run has entries of.
fn survey(dump: &Dump, path: &Path, shared: &mut Shared) -> BTreeSet<(u32, PassId)> {
    let (mut used, mut flags, mut failures) = (BTreeSet::new(), Flags::default(), 0);
    let Ok(damage) = dump.visit(|run, entry| {
        match entry {
            Entry::Measurement(measurement) => {
                used.insert((run.number, pass_id(&measurement)));
                flags = flags | measurement.header.flags;
            }
            Entry::Failure { .. } => failures += 1,
            _ => {}
        }
        Ok::<_, Infallible>(())
    });
    let warnings = [
        damage.first().map(|first| {
            format!("damaged in {} places, which are left out: {first}", damage.len())
        }),
        (!dump.is_complete())
            .then(|| "it is cut short, so the last dispatches may be missing".into()),
        (failures > 0).then(|| format!("{failures} dispatches could not be measured")),
        (flags != Flags::default()).then(|| format!("some measurements are marked {flags}")),
        (dump.runs().iter().any(|run| run.run.synthetic))
            .then(|| "the counts are synthetic: a model made them, and no GPU".into()),
    ];
    warnings.into_iter().flatten().for_each(|warning| shared.note(path, &warning));
    used
}

fn pass_id(measurement: &Measurement<'_>) -> PassId {
    measurement.counts.map(|counts| (counts.profile.id, counts.pass))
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

impl Reading {
    fn new(layout: Option<&Layout>, is_rotated: bool, shared: &mut Shared) -> Result<Self, Cause> {
        let placements = layout.map_or(&[][..], Layout::placements);
        let sound = || placements.iter().filter(|placement| !placement.follows_wrong_register);
        let lines = |p: &Placement| (p.counter.name.clone() + "\n").repeat(p.shape.size());
        let columns = shared.columns_named(sound().map(lines).collect::<String>().as_bytes())?;
        let mask = |p: &Placement| if p.low_half_only { u32::MAX.into() } else { u64::MAX };
        let slots = sound().flat_map(|p| p.slots().map(move |slot| (slot, mask(p)))).collect();
        Ok(Self { columns, slots, is_rotated })
    }

    fn record(&self, run: &StoredRun, measurement: Measurement<'_>, shared: &mut Shared) -> Record {
        let header = measurement.header;
        let dispatch = header.dispatch.unwrap_or_default();
        let name = header.dispatch.map_or(DEVICE_WIDE, |launch| run.kernel_name(launch.kernel));
        let registers = run.kernels.get(&dispatch.kernel).map(|k| [k.vgprs, k.agprs, k.sgprs]);
        let [vgprs, agprs, sgprs] = registers.map_or([f64::NAN; 3], |counts| counts.map(f64::from));
        let (slots, _) = measurement.counts.map_or(&[][..], |counts| counts.buffer).as_chunks();
        let value = |&(slot, mask): &(usize, u64)| (u64::from_le_bytes(slots[slot]) & mask) as f64;
        let mut record = Record {
            id: header.dispatch.map_or(header.round, |dispatch| dispatch.id),
            gpu: measurement.device.0.into(),
            kernel: shared.kernel(name.as_bytes()),
            launch: Launch {
                grid: dispatch.grid.map(u64::from),
                workgroup: dispatch.workgroup.map(u64::from),
                resources: [
                    dispatch.lds_bytes.into(),
                    dispatch.scratch_bytes.into(),
                    vgprs,
                    agprs,
                    sgprs,
                ],
            },
            columns: self.columns,
            values: self.slots.iter().map(value).collect(),
            process: run.number.into(),
            is_rotated: self.is_rotated,
            ..Record::default()
        };
        record.set_times(header.start_ns, header.end_ns);
        record
    }
}

impl Stream {
    fn boxed(dump: Rc<Dump>, readings: BTreeMap<(u32, PassId), Reading>) -> Box<dyn Source> {
        let runs = dump.runs().iter().enumerate();
        let runs = runs.filter(|(_, run)| readings.keys().any(|key| key.0 == run.number));
        let blocks =
            runs.flat_map(|(at, run)| (0..run.blocks.len()).map(move |b| (at, b))).collect();
        let (buffer, ready) = Default::default();
        Box::new(Self { dump, readings, blocks, buffer, ready })
    }
}

impl Source for Stream {
    fn read(&mut self, shared: &mut Shared, record: &mut Record) -> Result<bool> {
        while self.ready.is_empty()
            && let Some((run, block)) = self.blocks.pop_front()
        {
            let run = &self.dump.runs()[run];
            // The survey has told of any damage.
            for entry in self.dump.entries(run, run.blocks[block], &mut self.buffer).flatten() {
                if let Entry::Measurement(measurement) = entry
                    && let Some(reading) = self.readings.get(&(run.number, pass_id(&measurement)))
                {
                    self.ready.push_back(reading.record(run, measurement, shared));
                }
            }
        }
        Ok(self.ready.pop_front().map(|next| *record = next).is_some())
    }
}
