//! Matches the dispatches of several passes by kernel, launch shape and occurrence.
//!
//! The passes are read in step, so only the records that wait for a partner are held.

use super::model::Shared;
use super::source::Source;
use super::{Dispatch, ImportError, Launch, Record};
use hashbrown::HashMap;
use std::collections::{BTreeMap, VecDeque};
use std::path::Path;

/// The most passes that one profile may have.
pub const MAX_PASSES: usize = 512;

/// How many kinds of launch are listed by name when they do not match.
const LISTED: usize = 10;

/// The sources of a profile, and what to call each of their passes in turn.
#[derive(Default)]
pub struct Passes {
    /// Each with the position of its first pass.
    sources: Vec<(usize, Box<dyn Source>)>,
    pub names: Vec<String>,
}

impl Passes {
    pub fn add(&mut self, file: &Path, sources: Vec<Box<dyn Source>>) {
        let (file, before) = (file.display(), self.names.len());
        let mut count = 0;
        for source in sources {
            let first = before + count;
            count += source.passes().unwrap_or(1);
            self.sources.push((first, source));
        }
        let name = |at| if count > 1 { format!("pass {at} of {file}") } else { file.to_string() };
        self.names.extend((1..=count).map(name));
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Kind {
    kernel: usize,
    grid: [u64; 3],
    workgroup: [u64; 3],
}

impl Kind {
    fn of(record: &Record) -> Self {
        Self { kernel: record.kernel, grid: record.launch.grid, workgroup: record.launch.workgroup }
    }
}

/// The records of one kind and pass that wait for partners.
#[derive(Clone, Default)]
struct Queue {
    waiting: VecDeque<Record>,
    last_id: u64,
    seen: u64,
}

/// Visits every dispatch. Unless the passes are `sorted`, it stops once they prove to need that.
pub fn run<E: From<ImportError>>(
    Passes { sources, names }: &mut Passes,
    sorted: bool,
    shared: &mut Shared,
    visit: &mut dyn FnMut(Dispatch<'_>) -> Result<(), E>,
) -> Result<(), E> {
    let mut record = Record::default();
    if let ([(_, only)], 1) = (&mut sources[..], names.len()) {
        while only.read(shared, &mut record)? && (sorted || !shared.is_disordered) {
            visit(Dispatch { records: std::slice::from_ref(&record), shared })?;
        }
        return Ok(());
    }
    let mut queues = HashMap::<(Kind, u64), Vec<Queue>>::new();
    let mut spare = Vec::new();
    let mut live: VecDeque<usize> = (0..sources.len()).collect();
    while let Some(turn) = live.pop_front() {
        let (first_pass, source) = &mut sources[turn];
        let mut record = spare.pop().unwrap_or_default();
        if !source.read(shared, &mut record)? {
            continue;
        }
        live.push_back(turn);
        if record.values.is_empty() {
            visit(Dispatch { records: std::slice::from_ref(&record), shared })?;
            continue;
        }
        let kind = queues.entry((Kind::of(&record), record.gpu));
        let kind = kind.or_insert_with(|| vec![Queue::default(); names.len()]);
        let queue = &mut kind[*first_pass + record.pass];
        // In a rotation, any dispatch of the kind is as good a partner as another.
        let last_id = std::mem::replace(&mut queue.last_id, record.id);
        shared.is_disordered |= record.id < last_id && !record.is_rotated;
        if shared.is_disordered && !sorted {
            return Ok(());
        }
        queue.seen += 1;
        let foreign_passes = record.foreign_passes;
        queue.waiting.push_back(record);
        if kind.iter().filter(|queue| queue.waiting.is_empty()).nth(foreign_passes).is_none() {
            visit_fronts(kind, &mut spare, shared, visit)?;
        }
    }
    if shared.is_disordered && !sorted { Ok(()) } else { finish(names, queues, shared, visit) }
}

/// Visits the first record of each queue as one dispatch, and leaves them in `spare` for reuse.
fn visit_fronts<E>(
    queues: &mut [Queue],
    spare: &mut Vec<Record>,
    shared: &Shared,
    visit: &mut dyn FnMut(Dispatch<'_>) -> Result<(), E>,
) -> Result<(), E> {
    spare.clear();
    spare.extend(queues.iter_mut().filter_map(|queue| queue.waiting.pop_front()));
    visit(Dispatch { records: spare, shared })?;
    spare.reverse();
    Ok(())
}

/// Matches what is left without regard to its GPU, since each run may have been given another.
fn finish<E>(
    passes: &[String],
    by_gpu: HashMap<(Kind, u64), Vec<Queue>>,
    shared: &mut Shared,
    visit: &mut dyn FnMut(Dispatch<'_>) -> Result<(), E>,
) -> Result<(), E> {
    let mut kinds = BTreeMap::<Kind, Vec<Queue>>::new();
    for ((kind, _), mut queues) in by_gpu.into_iter().collect::<BTreeMap<_, _>>() {
        // A rotation may well stop in the middle of a round.
        while queues.iter().filter_map(|queue| queue.waiting.front()).any(|r| r.is_rotated) {
            visit_fronts(&mut queues, &mut Vec::new(), shared, visit)?;
        }
        let united = kinds.entry(kind).or_insert_with(|| vec![Queue::default(); passes.len()]);
        for (united, queue) in united.iter_mut().zip(queues) {
            united.waiting.extend(queue.waiting);
            united.seen += queue.seen;
        }
    }
    let mut unmatched = 0;
    for (kind, mut queues) in kinds {
        if queues.iter().any(|queue| queue.waiting.len() != queues[0].waiting.len()) {
            unmatched += 1;
            if unmatched <= LISTED {
                shared.notes.push(mismatch(&shared.kernels[kind.kernel], kind, passes, &queues));
            }
        }
        while queues.iter().any(|queue| !queue.waiting.is_empty()) {
            visit_fronts(&mut queues, &mut Vec::new(), shared, visit)?;
        }
    }
    if unmatched > LISTED {
        shared.notes.push(format!("{} more kinds of launch are unmatched", unmatched - LISTED));
    }
    Ok(())
}

fn mismatch(kernel: &str, kind: Kind, passes: &[String], queues: &[Queue]) -> String {
    let counts = || passes.iter().zip(queues).map(|(pass, queue)| (pass, queue.seen));
    let describe = |found: Option<(&String, u64)>| {
        found.map(|(name, seen)| format!("{seen} in {name}")).unwrap_or_default()
    };
    let launch = Launch { grid: kind.grid, workgroup: kind.workgroup, ..Launch::default() };
    format!(
        "unmatched dispatches: the passes do not match for {kernel:.100} ({launch}), which has {} \
         but {}; a value that needs several passes leaves out the last of them, and may pair the \
         wrong ones",
        describe(counts().min_by_key(|count| std::cmp::Reverse(count.1))),
        describe(counts().min_by_key(|count| count.1)),
    )
}
