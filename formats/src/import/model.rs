//! A dispatch, whichever tool recorded it.

use super::gpu::Agent;
use super::{Cause, Columns, Gpu, MAX_COLUMN_SETS, MAX_VALUES};
use hashbrown::HashMap;
use std::{fmt, path::Path};
use wavetally_engine::collect::demangled;

/// Room to name the most values that a dispatch may have.
const NAME_BYTES: usize = 32 * MAX_VALUES;

/// How a kernel was launched.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Launch {
    /// Work-items along x, y and z. A file that keeps only their product has that as x.
    pub grid: [u64; 3],
    /// The same for one workgroup.
    pub workgroup: [u64; 3],
    /// LDS bytes, scratch bytes, VGPRs, accumulation VGPRs and SGPRs; NaN if not recorded.
    pub(super) resources: [f64; 5],
}

impl fmt::Display for Launch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [grid, workgroup] = [self.grid, self.workgroup].map(|size| match size {
            [x, 1, 1] => x.to_string(),
            [x, y, z] => format!("{x}x{y}x{z}"),
        });
        write!(f, "grid {grid}, workgroup {workgroup}")
    }
}

/// One dispatch, as one file has it.
#[derive(Clone, Debug, Default)]
pub struct Record {
    /// The number that the file gives it.
    pub id: u64,
    /// The number that the file gives its GPU.
    pub gpu: u64,
    /// Tells the kernels of one profile apart; they count from 0.
    pub kernel: usize,
    /// How it was launched.
    pub launch: Launch,
    /// When it began, in nanoseconds; 0 if not recorded.
    pub start: u64,
    /// Tells the sets of columns of one profile apart; see [`Dispatch::columns`].
    pub columns: usize,
    /// Its values. None is NaN: a blank cell gives the record fewer columns.
    pub values: Vec<f64>,
    pub(super) process: u64,
    /// The end less the start, as written.
    pub(super) span: f64,
    pub(super) is_rounded: bool,
    /// Set if its run took turns among passes, so that its partners are other dispatches.
    pub(super) is_rotated: bool,
    /// Which of its source's passes it is from.
    pub(super) pass: usize,
    /// How many of its file's passes never counted on its GPU, and so give it no partner.
    pub(super) foreign_passes: usize,
}

impl Record {
    /// Its nanoseconds, unless its timestamps are absent or useless.
    #[inline]
    pub fn duration(&self) -> Option<f64> {
        (self.span > 0.0 && !self.is_rounded).then_some(self.span)
    }

    pub(super) fn set_times(&mut self, start: u64, end: u64) {
        (self.start, self.is_rounded) = (start, false);
        self.span = if end < start { -((start - end) as f64) } else { (end - start) as f64 };
    }
}

/// One dispatch, with its record from each pass that has it.
#[derive(Clone, Copy, Debug)]
pub struct Dispatch<'a> {
    pub(super) records: &'a [Record],
    pub(super) shared: &'a Shared,
}

impl<'a> Dispatch<'a> {
    /// Its records; never empty.
    pub fn records(&self) -> &'a [Record] {
        self.records
    }

    /// Its first record, which gives it its numbers and launch.
    #[inline]
    pub fn first(&self) -> &'a Record {
        &self.records[0]
    }

    /// The dispatches that really ran: itself, or one for each record if a run took turns among
    /// passes.
    #[inline]
    pub fn launches(&self) -> impl Iterator<Item = Self> + use<'a> {
        let (size, shared) = (if self.first().is_rotated { 1 } else { usize::MAX }, self.shared);
        self.records.chunks(size).map(move |records| Self { records, shared })
    }

    /// Its kernel's name, demangled and without `.kd`.
    pub fn kernel(&self) -> &'a str {
        &self.shared.kernels[self.first().kernel]
    }

    /// The columns of one of its records.
    pub fn columns(&self, record: &Record) -> &'a Columns {
        &self.shared.columns[record.columns]
    }

    /// What the profile says of its GPU.
    pub fn gpu(&self) -> Option<&'a Gpu> {
        let (agents, number) = (&self.shared.agents, self.first().gpu);
        let agent = match self.shared.gpus_count_from_zero {
            true => agents.get(number as usize),
            false => agents.iter().find(|agent| agent.logical_node == number),
        };
        let alike = || agents.first().filter(|first| agents.iter().all(|a| a.gpu == first.gpu));
        agent.or_else(alike).map(|agent| &agent.gpu)
    }

    /// Its nanoseconds over all passes, unless no pass has usable timestamps.
    #[inline]
    pub fn duration(&self) -> Option<f64> {
        match self.records {
            [only] => only.duration(),
            _ => self.typical(Record::duration),
        }
    }

    /// As rocprof-compute has it: the joined table's time, else the mean over tables of passes,
    /// else the median over the rows of the long form.
    pub(super) fn typical(&self, time: impl Fn(&Record) -> Option<f64>) -> Option<f64> {
        let first = self.columns(self.first());
        if first.timed_apart {
            return time(self.first());
        }
        let weight = |record: &Record| if first.table.is_some() { 1 } else { record.values.len() };
        let mut times: Vec<_> = self
            .records
            .iter()
            .filter_map(|record| Some((time(record)?, weight(record))))
            .collect();
        let total: usize = times.iter().map(|time| time.1).sum();
        if first.table.is_some() {
            return (total > 0)
                .then(|| times.iter().map(|time| time.0).sum::<f64>() / total as f64);
        }
        times.sort_by(|a, b| a.0.total_cmp(&b.0));
        let ranked = |rank: usize| {
            let mut rows = 0;
            times.iter().find_map(|&(time, weight)| {
                rows += weight;
                (rows > rank).then_some(time)
            })
        };
        Some(f64::midpoint(ranked(total.checked_sub(1)? / 2)?, ranked(total / 2)?))
    }
}

/// What the records of one profile refer to.
#[derive(Debug, Default)]
pub(super) struct Shared {
    pub kernels: Vec<String>,
    pub columns: Vec<Columns>,
    pub agents: Vec<Agent>,
    /// Set if the file says `GPU 0`, which counts GPUs alone, and not `Agent 2`.
    pub gpus_count_from_zero: bool,
    /// Set once it is clear that the rows must be sorted before they are matched.
    pub is_disordered: bool,
    /// Unless this is set, tables leave the registers and memory of a launch unread.
    pub wants_resources: bool,
    pub notes: Vec<String>,
    kernel_by_spelling: HashMap<Vec<u8>, usize>,
    kernel_by_name: HashMap<String, usize>,
    columns_by_lines: HashMap<Vec<u8>, usize>,
}

impl Shared {
    #[inline]
    pub fn kernel(&mut self, spelling: &[u8]) -> usize {
        if let Some(&known) = self.kernel_by_spelling.get(spelling) {
            return known;
        }
        let name = kernel_name(&String::from_utf8_lossy(spelling).replace('\u{a0}', " "));
        let kernel = *self.kernel_by_name.entry(name).or_insert_with_key(|name| {
            self.kernels.push(name.clone());
            self.kernels.len() - 1
        });
        self.kernel_by_spelling.insert(spelling.into(), kernel);
        kernel
    }

    pub fn add_columns(&mut self, columns: Columns) -> Result<usize, Cause> {
        if self.columns.len() == MAX_COLUMN_SETS {
            return Err(Cause::TooMany(MAX_COLUMN_SETS, "different sets of counters"));
        }
        if columns.width() > MAX_VALUES {
            return Err(Cause::TooMany(MAX_VALUES, "values for one dispatch"));
        }
        self.columns.push(columns);
        Ok(self.columns.len() - 1)
    }

    /// The columns whose values have these names, a line each.
    #[inline]
    pub fn columns_named(&mut self, lines: &[u8]) -> Result<usize, Cause> {
        if let Some(&known) = self.columns_by_lines.get(lines) {
            return Ok(known);
        }
        let added = self.add_columns(Columns::from_lines(lines))?;
        self.columns_by_lines.insert(lines.into(), added);
        Ok(added)
    }

    /// The columns that have these names and numbers of values.
    pub fn columns_of<'a>(
        &mut self,
        counters: impl Iterator<Item = (&'a str, usize)>,
    ) -> Result<usize, Cause> {
        let mut lines = String::new();
        for (name, width) in counters {
            if (name.len() + 1).saturating_mul(width) > NAME_BYTES - lines.len() {
                return Err(Cause::TooMany(NAME_BYTES, "bytes of names for one dispatch's values"));
            }
            lines += &(name.replace('\n', " ") + "\n").repeat(width);
        }
        self.columns_named(lines.as_bytes())
    }

    /// Keeps a warning, once however many files it is true of.
    pub fn note(&mut self, path: &Path, message: &str) {
        if !self.notes.iter().any(|note| note.ends_with(message)) {
            self.notes.push(format!("{}: {message}", path.display()));
        }
    }
}

/// One name for a kernel, however a tool has spelled it.
fn kernel_name(spelling: &str) -> String {
    let bare = [" [clone .kd]", " (.kd)"].iter().find_map(|suffix| spelling.strip_suffix(suffix));
    demangled(bare.unwrap_or(spelling))
}
