//! Puts in order a file whose rows have been sorted, or that holds several passes.

use super::model::Shared;
use super::source::Source;
use super::{Record, Result};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// Notices a kernel that takes turns among groups of counters, which must then be gathered.
#[derive(Default)]
pub struct Turns {
    /// The columns of each kernel's last record.
    last: Vec<Option<usize>>,
}

impl Turns {
    #[inline]
    pub fn watch(&mut self, record: &Record, shared: &mut Shared) {
        self.last.resize(shared.kernels.len(), None);
        let last = self.last[record.kernel].replace(record.columns);
        let other = last.filter(|&columns| columns != record.columns && !shared.is_disordered);
        let own = &shared.columns[record.columns];
        shared.is_disordered |= other.is_some_and(|at| shared.columns[at].takes_turns_with(own));
    }
}

/// All the records of `source`, as one list for each pass, in the order of their ids.
pub fn passes(
    path: &Path,
    source: &mut dyn Source,
    shared: &mut Shared,
) -> Result<Vec<Vec<Record>>> {
    let (mut records, mut record) = (Vec::new(), Record::default());
    while source.read(shared, &mut record)? {
        records.push(std::mem::take(&mut record));
    }
    records.sort_by_key(|record| (record.process, record.id, record.start));
    if let Some(count) = source.passes() {
        let mut passes = vec![Vec::new(); count];
        records.into_iter().for_each(|it| passes[it.pass].push(Record { pass: 0, ..it }));
        return Ok(passes);
    }
    if records.first().is_none_or(|first| shared.columns[first.columns].table.is_some()) {
        return Ok(vec![records]);
    }
    let mut whole = Vec::new();
    for pieces in records.chunk_by_mut(is_one_run) {
        whole.push(united(pieces, shared).map_err(|cause| cause.at(path))?);
    }
    let has_repeats = whole.windows(2).any(|pair| is_one_dispatch(&pair[0], &pair[1]));
    if !has_repeats && !is_rotation(&whole, shared) {
        return Ok(vec![whole]);
    }
    // Sorting may have left the counters of one pass in several orders.
    let (mut by_columns, mut first_alike) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::new());
    let pass_of: Vec<_> = (shared.columns.iter().enumerate())
        .map(|(at, columns)| *first_alike.entry(columns.names()).or_insert(at))
        .collect();
    for record in whole {
        by_columns
            .entry(pass_of[record.columns])
            .or_default()
            .push(Record { is_rotated: !has_repeats, ..record });
    }
    Ok(by_columns.into_values().collect())
}

/// Whether one kernel's dispatches take turns among groups of counters.
fn is_rotation(records: &[Record], shared: &Shared) -> bool {
    let kinds: BTreeSet<_> = records.iter().map(|r| (r.kernel, r.gpu, r.columns)).collect();
    kinds.iter().zip(kinds.iter().skip(1)).any(|(a, b)| {
        (a.0, a.1) == (b.0, b.1) && shared.columns[a.2].takes_turns_with(&shared.columns[b.2])
    })
}

fn is_one_dispatch(a: &Record, b: &Record) -> bool {
    (a.process, a.id) == (b.process, b.id)
}

/// Exact timestamps prove that two rows come from one run; without them, a process id must do.
fn is_one_run(a: &Record, b: &Record) -> bool {
    let same_time = (a.start, a.duration()) == (b.start, b.duration());
    let is_proof = a.duration().is_some() || a.process != 0;
    is_one_dispatch(a, b) && a.kernel == b.kernel && same_time && is_proof
}

fn united(pieces: &mut [Record], shared: &mut Shared) -> Result<Record, super::Cause> {
    if let [only] = pieces {
        return Ok(std::mem::take(only));
    }
    let mut named = Vec::new();
    for piece in &*pieces {
        let columns = shared.columns[piece.columns].list.iter();
        let names = columns.flat_map(|column| std::iter::repeat_n(&column.name, column.width));
        named.extend(names.zip(piece.values.iter().copied()));
    }
    named.sort_by_key(|&(name, _)| name);
    let lines: String = named.iter().flat_map(|(name, _)| [name, "\n"]).collect();
    let values = named.into_iter().map(|(_, value)| value).collect();
    let columns = shared.columns_named(lines.as_bytes())?;
    Ok(Record { columns, values, ..std::mem::take(&mut pieces[0]) })
}
