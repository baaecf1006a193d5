//! Puts in order a file whose rows have been sorted, or that holds several passes.

use super::source::{Source, read_sound};
use super::tables::Tables;
use super::{Columns, Result, Row};
use hashbrown::HashMap;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::{Mutex, PoisonError};

/// A bit for each dispatch that has been read, by process and id.
#[derive(Default)]
pub struct Seen {
    pages: HashMap<(u64, u64), usize>,
    bits: Vec<[u64; 16]>,
    /// The last page, with its place in `bits`. Most dispatches are on the same.
    last: Option<((u64, u64), usize)>,
}

impl Seen {
    /// Says whether the dispatch is new.
    #[inline(always)]
    pub fn insert(&mut self, process: u64, id: u64) -> bool {
        let page = (process, id / 1024);
        let place = match self.last {
            Some((last, place)) if last == page => place,
            _ => self.turn_to(page),
        };
        let word = &mut self.bits[place][(id / 64 % 16) as usize];
        let bit = 1 << (id % 64);
        std::mem::replace(word, *word | bit) & bit == 0
    }

    /// The place of a page in `bits`.
    fn turn_to(&mut self, page: (u64, u64)) -> usize {
        let place = *self.pages.entry(page).or_insert_with(|| {
            self.bits.push([0; 16]);
            self.bits.len() - 1
        });
        self.last = Some((page, place));
        place
    }
}

/// What the parts of one file have held, to notice the disorder that no part shows by itself.
#[derive(Default)]
pub struct PartsRead(Mutex<(Seen, Vec<Columns>)>);

impl PartsRead {
    /// Adds the part that has had the dispatches in `more` and the columns in `tables`.
    pub fn add(&self, more: Seen, tables: &mut Tables) {
        let (seen, columns) = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        for (page, place) in more.pages {
            let own = seen.turn_to(page);
            for (word, more) in seen.bits[own].iter_mut().zip(more.bits[place]) {
                tables.is_disordered |= *word & more != 0;
                *word |= more;
            }
        }
        // It is left to a reading of the whole file to tell which kernels have which columns.
        tables.is_disordered |= tables.columns.len() > MOST_COMPARED_COLUMNS
            || tables.columns.iter().any(|own| columns.iter().any(|it| it.takes_turns_with(own)));
        columns.extend(tables.columns.iter().take(MOST_COMPARED_COLUMNS).cloned());
    }
}

const MOST_COMPARED_COLUMNS: usize = 16;

/// Notices a kernel that takes turns among groups of counters, which must then be gathered.
#[derive(Default)]
pub struct Turns {
    /// The columns of each kernel's last row.
    last: Vec<Option<usize>>,
}

impl Turns {
    #[inline]
    pub fn watch(&mut self, kernel: usize, columns: usize, tables: &mut Tables) {
        if self.last.len() <= kernel {
            self.last.resize(kernel + 1, None);
        }
        let last = self.last[kernel].replace(columns);
        let Some(other) = last.filter(|&last| last != columns && !tables.is_disordered) else {
            return;
        };
        tables.is_disordered = tables.columns[other].takes_turns_with(&tables.columns[columns]);
    }
}

/// All the rows of `source`, as one list for each pass, in the order of their ids.
pub fn passes(path: &Path, source: &mut dyn Source, tables: &mut Tables) -> Result<Vec<Vec<Row>>> {
    let mut rows = Vec::new();
    let mut row = Row::default();
    while read_sound(source, tables, &mut row)? {
        rows.push(std::mem::take(&mut row));
    }
    rows.sort_by_key(|row| (row.process, row.id, row.start));
    if let Some(count) = source.passes() {
        let mut passes = vec![Vec::new(); count];
        rows.into_iter().for_each(|it| passes[it.pass].push(Row { pass: 0, ..it }));
        return Ok(passes);
    }
    if rows.first().is_none_or(|first| tables.columns[first.columns].table.is_some()) {
        return Ok(vec![rows]);
    }
    let mut whole = Vec::new();
    for pieces in rows.chunk_by_mut(is_one_run) {
        whole.push(united(pieces, tables).map_err(|cause| cause.at(path))?);
    }
    let has_repeats = whole.windows(2).any(|pair| is_one_dispatch(&pair[0], &pair[1]));
    if !has_repeats && !takes_turns(&whole, tables) {
        return Ok(vec![whole]);
    }
    // Where each process has its own counters, as in a merged database, each is a run of its own.
    let mut processes = whole.chunk_by(|a, b| a.process == b.process);
    let is_rotated = !has_repeats && processes.any(|rows| takes_turns(rows, tables));
    // Sorting may have left the counters of one pass in several orders.
    let mut by_columns = BTreeMap::<_, Vec<_>>::new();
    let mut first_alike = BTreeMap::new();
    let pass_of: Vec<_> = (tables.columns.iter().enumerate())
        .map(|(at, columns)| *first_alike.entry(columns.names()).or_insert(at))
        .collect();
    for row in whole {
        by_columns.entry(pass_of[row.columns]).or_default().push(Row { is_rotated, ..row });
    }
    Ok(by_columns.into_values().collect())
}

/// Whether one kernel's dispatches take turns among groups of counters.
fn takes_turns(rows: &[Row], tables: &Tables) -> bool {
    let kinds: BTreeSet<_> = rows.iter().map(|r| (r.kernel, r.gpu, r.columns)).collect();
    kinds.iter().zip(kinds.iter().skip(1)).any(|(a, b)| {
        (a.0, a.1) == (b.0, b.1) && tables.columns[a.2].takes_turns_with(&tables.columns[b.2])
    })
}

fn is_one_dispatch(a: &Row, b: &Row) -> bool {
    (a.process, a.id) == (b.process, b.id)
}

/// Exact timestamps prove that two rows come from one run; without them, a process id must do.
fn is_one_run(a: &Row, b: &Row) -> bool {
    let same_time = (a.start, a.duration()) == (b.start, b.duration());
    let is_proof = a.duration().is_some() || a.process != 0;
    is_one_dispatch(a, b) && a.kernel == b.kernel && same_time && is_proof
}

fn united(pieces: &mut [Row], tables: &mut Tables) -> Result<Row, super::Cause> {
    if let [only] = pieces {
        return Ok(std::mem::take(only));
    }
    let mut named = Vec::new();
    for piece in &*pieces {
        let columns = tables.columns[piece.columns].list.iter();
        let names = columns.flat_map(|column| std::iter::repeat_n(&*column.name, column.width));
        named.extend(names.zip((0..).map(|at| piece.values.get(at))));
    }
    named.sort_by_key(|&(name, _)| name);
    let values = named.iter().map(|&(_, value)| value).collect();
    let columns = tables.columns(Columns::from_names(named.iter().map(|&(name, _)| (name, 1))))?;
    Ok(Row { columns, values, ..std::mem::take(&mut pieces[0]) })
}
