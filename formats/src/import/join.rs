//! Matches the dispatches of several passes by kernel, launch shape and occurrence.
//!
//! The passes are read in step, so only the rows that wait for a partner are held. A trace is matched
//! as a pass is.

use super::source::{Source, Sources, read_sound};
use super::{Concern, DispatchBatch, Result, Row, Tables};
use hashbrown::HashMap;
use std::collections::{BTreeMap, VecDeque};
use std::path::Path;

/// The most passes that one profile may have.
pub const MAX_PASSES: usize = 512;

/// Past this many launch shapes, the rounds of a rotation are given up unfinished.
const MOST_OPEN_ROUNDS: usize = 1 << 13;

/// What rows must agree in to be partners.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Key {
    kernel: usize,
    sizes: [u64; 2],
    gpu: u64,
    round: Option<(u64, u64)>,
}

/// For each pass, the rows of one key that wait for partners.
type Queues = Vec<VecDeque<Row>>;

#[derive(Default)]
pub struct Join {
    /// Those that have not ended, each with the position of its first pass. They take turns.
    sources: VecDeque<(usize, Box<dyn Source>)>,
    pub pass_names: Vec<String>,
    waiting: HashMap<Key, Queues>,
    /// How many keys may wait before rounds are next given up.
    most_waiting: usize,
    /// The last id of each kernel, GPU and pass, to notice rows that are out of order.
    last_ids: HashMap<(usize, u64, usize), u64>,
    /// The dispatch that was found last.
    pub current: Vec<Row>,
    /// Dispatches that will get no more rows, in reverse.
    leftovers: Vec<Vec<Row>>,
    pub unmatched: Option<Concern>,
    /// Set once a trace has given exact times to a row whose own are rounded.
    pub has_replaced_rounded_times: bool,
    /// Memory to use again.
    spare_rows: Vec<Row>,
    spare_queues: Vec<Queues>,
}

impl Join {
    pub fn add(&mut self, file: &Path, sources: Sources) {
        let mut count = 0;
        for source in sources {
            let first_pass = self.pass_names.len() + count;
            count += source.passes().unwrap_or(1);
            self.sources.push_back((first_pass, source));
        }
        let file = file.display();
        let name = |at| if count > 1 { format!("pass {at} of {file}") } else { file.to_string() };
        self.pass_names.extend((1..=count).map(name));
    }

    /// Makes `current` the next dispatch, if there is one.
    #[inline(always)]
    pub fn advance(&mut self, tables: &mut Tables) -> Result<bool> {
        if let ([_], Some((_, only))) = (&self.pass_names[..], self.sources.front_mut()) {
            if self.current.is_empty() {
                self.current.push(Row::default());
            }
            if read_sound(&mut **only, tables, &mut self.current[0])? {
                return Ok(true);
            }
            // A source that has ended, or met damage, must not be read again.
            self.sources.clear();
            return Ok(false);
        }
        self.advance_in_step(tables)
    }

    /// The next dispatches, if there is one pass and its source can give many at once.
    #[inline]
    pub fn read_batch<'a>(&'a mut self, tables: &'a mut Tables) -> Option<DispatchBatch<'a>> {
        let ([_], Some((_, only))) = (&self.pass_names[..], self.sources.front_mut()) else {
            return None;
        };
        only.read_batch(tables)
    }

    fn advance_in_step(&mut self, tables: &mut Tables) -> Result<bool> {
        self.spare_rows.extend(self.current.drain(..).rev());
        let has_next = self.match_next(tables)?;
        self.take_traced_time();
        Ok(has_next)
    }

    fn match_next(&mut self, tables: &mut Tables) -> Result<bool> {
        if self.waiting.len() >= self.most_waiting.max(MOST_OPEN_ROUNDS) {
            self.release_rounds();
            self.most_waiting = 2 * self.waiting.len();
        }
        if let Some(rows) = self.leftovers.pop() {
            self.current = rows;
            return Ok(true);
        }
        while let Some((first_pass, mut source)) = self.sources.pop_front() {
            let mut row = self.spare_rows.pop().unwrap_or_default();
            row.traced_ns = None;
            if read_sound(&mut *source, tables, &mut row)? {
                self.sources.push_back((first_pass, source));
                if self.take(first_pass + row.pass, row, tables) {
                    return Ok(true);
                }
                if self.waiting.len() >= self.most_waiting.max(MOST_OPEN_ROUNDS) {
                    return self.match_next(tables);
                }
            }
        }
        if !self.waiting.is_empty() {
            self.match_leftovers(tables);
        }
        self.spare_rows.clear();
        Ok(self.leftovers.pop().map(|rows| self.current = rows).is_some())
    }

    /// A trace's row gives the others their time, and is then of no more use.
    fn take_traced_time(&mut self) {
        let is_traced = |row: &Row| row.values.len() == 0 && !row.is_rotated;
        if self.current.iter().all(is_traced) {
            return self.current.truncate(1);
        }
        let Some(at) = self.current.iter().position(is_traced) else { return };
        let traced = self.current.remove(at);
        self.current.retain(|row| !is_traced(row));
        for row in &mut self.current {
            row.traced_ns = traced.duration();
            row.launch = row.launch.take().or_else(|| traced.launch.clone());
            row.range = row.range.take().or_else(|| traced.range.clone());
            if row.duration().is_none() && traced.duration().is_some() {
                self.has_replaced_rounded_times |= std::mem::take(&mut row.has_rounded_times);
                (row.start, row.span) = (traced.start, traced.span);
            }
        }
        self.spare_rows.push(traced);
    }

    /// Takes a row, and says whether that has completed `current`.
    fn take(&mut self, pass: usize, row: Row, tables: &mut Tables) -> bool {
        // A dump has the dispatches that were only timed in one pass alone.
        if row.values.len() == 0 && tables.columns[row.columns].is_dump {
            self.current.push(row);
            return true;
        }
        // In a rotation, any dispatch of the same shape is as good a partner as another.
        if row.round.is_none() && !row.is_rotated {
            let last_id = self.last_ids.insert((row.kernel, row.gpu, pass), row.id);
            tables.is_disordered |= last_id > Some(row.id);
        }
        let key =
            Key { kernel: row.kernel, sizes: row.shape.sizes(), gpu: row.gpu, round: row.round };
        let passes = self.pass_names.len();
        let new = || self.spare_queues.pop().unwrap_or_else(|| vec![VecDeque::new(); passes]);
        let queues = self.waiting.entry(key).or_insert_with(new);
        let may_lack = row.foreign_passes;
        queues[pass].push_back(row);
        if queues.iter().filter(|queue| queue.is_empty()).count() > may_lack {
            return false;
        }
        self.current.extend(queues.iter_mut().filter_map(VecDeque::pop_front));
        if queues.iter().all(VecDeque::is_empty) {
            self.spare_queues.extend(self.waiting.remove(&key));
        }
        true
    }

    /// Lets go of the unfinished rounds of a rotation, which may well stop in the middle of one.
    fn release_rounds(&mut self) {
        let is_round = |queues: &Queues| queues.iter().flatten().any(|row| row.is_rotated);
        let rounds = BTreeMap::from_iter(self.waiting.extract_if(|_, queues| is_round(queues)));
        for mut queues in rounds.into_values() {
            while queues.iter().any(|queue| !queue.is_empty()) {
                self.leftovers.push(fronts(&mut queues));
            }
        }
    }

    /// Matches what is left by kernel and shape alone, since each run may have had another GPU.
    fn match_leftovers(&mut self, tables: &Tables) {
        self.release_rounds();
        let mut by_shape = BTreeMap::<_, Queues>::new();
        for (key, queues) in BTreeMap::from_iter(self.waiting.drain()) {
            let united = by_shape.entry((key.kernel, key.sizes)).or_default();
            united.resize_with(queues.len(), VecDeque::new);
            united.iter_mut().zip(queues).for_each(|(all, more)| all.extend(more));
        }
        let timing_passes = timing_passes(&by_shape);
        for ((kernel, _), mut queues) in by_shape {
            while let Some(found_in) = queues.iter().position(|queue| !queue.is_empty()) {
                let absent_from = queues.iter().position(VecDeque::is_empty);
                let is_repeat = queues[timing_passes[&kernel]].is_empty();
                let mut rows = fronts(&mut queues);
                rows.iter_mut().for_each(|row| row.is_repeat = is_repeat);
                if let Some(absent_from) = absent_from {
                    self.note_unmatched(&rows[0], [found_in, absent_from], tables);
                }
                self.leftovers.push(rows);
            }
        }
        self.leftovers.reverse();
    }

    fn note_unmatched(&mut self, row: &Row, [found_in, absent_from]: [usize; 2], tables: &Tables) {
        let first = || Concern::Unmatched {
            count: 0,
            kernel: tables.kernels[row.kernel].clone(),
            shape: row.shape,
            found_in: self.pass_names[found_in].clone(),
            absent_from: self.pass_names[absent_from].clone(),
        };
        if let Concern::Unmatched { count, .. } = self.unmatched.get_or_insert_with(first) {
            *count += 1;
        }
    }
}

fn fronts(queues: &mut Queues) -> Vec<Row> {
    queues.iter_mut().filter_map(VecDeque::pop_front).collect()
}

/// For each kernel, the pass that gives its time: the first of those that have the most rows of it.
fn timing_passes(leftovers: &BTreeMap<(usize, [u64; 2]), Queues>) -> HashMap<usize, usize> {
    let mut rows = HashMap::<usize, Vec<usize>>::new();
    for ((kernel, _), queues) in leftovers {
        let counts = rows.entry(*kernel).or_insert_with(|| vec![0; queues.len()]);
        counts.iter_mut().zip(queues).for_each(|(count, queue)| *count += queue.len());
    }
    let fullest = |counts: &[usize]| (0..counts.len()).rev().max_by_key(|&pass| counts[pass]);
    rows.into_iter().map(|(kernel, counts)| (kernel, fullest(&counts).unwrap_or(0))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::import::{Column, Columns, LaunchShape};
    use wavetally_engine::Number;

    /// Joins passes of (GPU, grid) rows, and gives the ids of each dispatch, with `r` for a repeat.
    fn joined(passes: &[&[(u64, u64)]]) -> (Vec<String>, Option<Concern>) {
        let mut tables = Tables::default();
        let kernel = tables.kernel(b"k");
        let mut join = Join::default();
        for (pass, rows) in (0..).zip(passes) {
            let columns = tables.columns(Columns::new(vec![Column::new("X", pass)])).unwrap();
            let row = |(id, &(gpu, grid)): (u64, &(u64, u64))| Row {
                id: 10 * (pass as u64 + 1) + id,
                gpu,
                kernel,
                columns,
                shape: LaunchShape { grid: [grid, 1, 1], workgroup: [1; 3] },
                values: [Number::Count(1)].into_iter().collect(),
                ..Row::default()
            };
            join.add(
                "file".as_ref(),
                vec![Box::new(Vec::from_iter((0..).zip(*rows).map(row)).into_iter())],
            );
        }
        let mut dispatches = Vec::new();
        while join.advance(&mut tables).unwrap() {
            let ids: Vec<_> = join.current.iter().map(|row| row.id.to_string()).collect();
            dispatches.push(ids.join("+") + if join.current[0].is_repeat { "r" } else { "" });
        }
        dispatches.sort();
        (dispatches, join.unmatched)
    }

    #[test]
    fn rows_pair_by_gpu_and_shape_in_whatever_order_they_come() {
        let (dispatches, unmatched) =
            joined(&[&[(0, 64), (1, 64), (0, 8)], &[(0, 8), (1, 64), (0, 64)]]);
        assert_eq!(dispatches, ["10+22", "11+21", "12+20"]);
        assert_eq!(unmatched, None);
    }

    #[test]
    fn a_pass_that_had_another_gpu_still_pairs() {
        assert_eq!(joined(&[&[(0, 64)], &[(5, 64)]]), (vec!["10+20".into()], None));
    }

    #[test]
    fn the_fullest_pass_gives_the_time_and_other_unmatched_rows_are_repeats() {
        let (dispatches, unmatched) = joined(&[&[(0, 1), (0, 2)], &[(0, 1), (0, 3), (0, 4)]]);
        assert_eq!(dispatches, ["10+20", "11r", "21", "22"]);
        assert!(matches!(unmatched, Some(Concern::Unmatched { count: 3, .. })));
    }
}
