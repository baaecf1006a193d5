//! Results that list each value under its counter's id, streamed from a thread that parses them.

use super::gpu::Agent;
use super::reorder::Turns;
use super::replay::{self, CounterStretch};
use super::source::Source;
use super::tables::Tables;
use super::{Cause, Column, Columns, Result, Row};
use crate::threads;
use hashbrown::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, SyncSender};
use wavetally_engine::Number;

/// Roughly the values in a batch, with [`DISPATCH_WEIGHT`] more for each dispatch.
const BATCH_VALUES: usize = 16 << 10;
const DISPATCH_WEIGHT: usize = 32;
const BATCHES: usize = 8;

/// Past this many stretches, the values of a dispatch are not searched for passes.
const MOST_STRETCHES: usize = 4096;

/// How the values of a dispatch, as the file lists them, become a row.
#[derive(Default)]
struct Arrangement {
    stretches: Vec<CounterStretch>,
    /// For each value of the row, its position in the file's list.
    order: Vec<usize>,
    columns: Arc<Columns>,
}

impl Arrangement {
    fn new(stretches: Vec<CounterStretch>, names: &HashMap<u64, Arc<str>>) -> Result<Self, Cause> {
        let block = |id| names.get(&id).and_then(|name| name.split('_').next()).unwrap_or_default();
        let passes = (stretches.len() <= MOST_STRETCHES).then(|| replay::passes(&stretches, block));
        let passes = passes.flatten().unwrap_or_default();
        let ids = stretches.iter().flat_map(|it| std::iter::repeat_n(it.counter, it.width));
        let pass = |at| passes.get(at).copied().unwrap_or(0);
        // Only its place among a counter's values identifies an instance.
        let mut values: Vec<_> = ids.enumerate().map(|(at, id)| (pass(at), id, at)).collect();
        values.sort_unstable();
        let mut list = Vec::<Column>::new();
        for same in values.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)) {
            let (pass, id, _) = same[0];
            let name = listed(names, id, "counter")?;
            match list.last_mut().filter(|last| last.name == **name && last.pass == pass) {
                Some(last) => last.width += same.len(),
                None => list.push(Column { width: same.len(), ..Column::new(name, pass) }),
            }
        }
        let order = values.into_iter().map(|(_, _, at)| at).collect();
        Ok(Self { stretches, order, columns: Columns::new(list).into() })
    }
}

#[expect(clippy::large_enum_variant, reason = "nearly every item is a row")]
enum Item {
    Agent(Agent),
    Row(Row, Arc<str>, Arc<Columns>),
    Disorder,
    End(Result<(), Cause>),
}

/// The end that a parser writes to.
pub struct RowSender {
    /// The names behind the counter ids.
    counters: HashMap<u64, Arc<str>>,
    /// That of the last dispatch.
    last: Arrangement,
    batch: Vec<Item>,
    weight: usize,
    batches: SyncSender<Vec<Item>>,
}

impl RowSender {
    pub fn agent(&mut self, agent: Agent) {
        self.batch.push(Item::Agent(agent));
    }

    pub fn set_counters(&mut self, counters: HashMap<u64, Arc<str>>) {
        self.counters = counters;
        self.last = Default::default();
    }

    /// Asks to be read again, sorted.
    #[cfg_attr(not(feature = "sqlite"), expect(dead_code, reason = "only a database does"))]
    pub fn disorder(&mut self) -> Result<(), Cause> {
        self.batch.push(Item::Disorder);
        self.send()
    }

    /// Adds `row` with these ids and values, which it takes.
    pub fn dispatch(
        &mut self,
        row: Row,
        kernel: &Arc<str>,
        counts: &mut Vec<(u64, Number)>,
    ) -> Result<(), Cause> {
        let same_counter = counts.chunk_by(|a, b| a.0 == b.0);
        let stretches =
            same_counter.map(|same| CounterStretch { counter: same[0].0, width: same.len() });
        if !stretches.clone().eq(self.last.stretches.iter().copied()) {
            self.last = Arrangement::new(stretches.collect(), &self.counters)?;
        }
        self.weight += counts.len() + DISPATCH_WEIGHT;
        let row = Row { values: self.last.order.iter().map(|&at| counts[at].1).collect(), ..row };
        counts.clear();
        self.batch.push(Item::Row(row, kernel.clone(), self.last.columns.clone()));
        if self.weight >= BATCH_VALUES { self.send() } else { Ok(()) }
    }

    fn send(&mut self) -> Result<(), Cause> {
        self.weight = 0;
        let sent = self.batches.send(std::mem::take(&mut self.batch));
        sent.map_err(|_| io::Error::other("nobody reads on").into())
    }
}

pub fn listed<'a, T>(table: &'a HashMap<u64, T>, id: u64, kind: &str) -> Result<&'a T, Cause> {
    table.get(&id).ok_or_else(|| Cause::Damaged(format!("{kind} {id} is used but not listed")))
}

pub struct ThreadedSource {
    path: PathBuf,
    items: std::iter::Flatten<<Receiver<Vec<Item>> as IntoIterator>::IntoIter>,
    /// The last dispatch's columns, and their number.
    last: Option<(Arc<Columns>, usize)>,
    turns: Turns,
}

impl ThreadedSource {
    /// Runs `parse` on a thread, which ends with the file or when the source is dropped.
    pub fn start(
        path: &Path,
        parse: impl FnOnce(&mut RowSender) -> Result<(), Cause> + Send + 'static,
    ) -> Result<Self> {
        let work = move |batches| {
            let mut sender = RowSender {
                counters: HashMap::new(),
                last: Default::default(),
                batch: Vec::new(),
                weight: 0,
                batches,
            };
            let outcome = parse(&mut sender);
            sender.batch.push(Item::End(outcome));
            // It fails if the source has been dropped.
            let _ = sender.send();
        };
        let batches = threads::ahead(BATCHES, work).map_err(|error| Cause::from(error).at(path))?;
        let items = batches.into_iter().flatten();
        Ok(Self { path: path.into(), items, last: None, turns: Turns::default() })
    }

    fn columns(&mut self, columns: Arc<Columns>, tables: &mut Tables) -> Result<usize, Cause> {
        match &self.last {
            Some((last, number)) if Arc::ptr_eq(last, &columns) => Ok(*number),
            _ => {
                let number = tables.columns((*columns).clone())?;
                Ok(self.last.insert((columns, number)).1)
            }
        }
    }
}

impl Source for ThreadedSource {
    fn read(&mut self, tables: &mut Tables, row: &mut Row) -> Result<bool> {
        let stopped = || Item::End(Err(io::Error::other("the thread that reads it failed").into()));
        loop {
            match self.items.next().unwrap_or_else(stopped) {
                Item::Agent(agent) => tables.agents.push(agent),
                Item::Disorder => {
                    tables.is_disordered = true;
                    return Ok(false);
                }
                Item::End(outcome) => return outcome.map(|()| false).map_err(|c| c.at(&self.path)),
                Item::Row(next, kernel, columns) => {
                    let columns = self.columns(columns, tables).map_err(|c| c.at(&self.path))?;
                    *row = Row { kernel: tables.kernel(kernel.as_bytes()), columns, ..next };
                    self.turns.watch(row.kernel, row.columns, tables);
                    return Ok(true);
                }
            }
        }
    }
}
