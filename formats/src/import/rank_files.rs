//! The files of one rank, read as one stream of dispatches.

use super::csv_file::{CsvFile, Text};
use super::formats::{self, SYSINFO_KEYS};
use super::gpu::Agent;
use super::join::{Join, MAX_PASSES};
use super::source::{file_name, stem};
use super::spans::{self, Placed, timeline_file};
use super::{
    Cause, Columns, Concern, DispatchBatch, Gpu, Input, InputFormat, JoinedDispatch, Result,
    Tables, Warning, agent_info, reorder,
};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// The table in which rocprof-compute joins its passes.
pub const JOINED_TABLE: &str = "pmc_perf";

/// The most dispatches that are read one by one before a batch is tried again.
const LONGEST_PAUSE: u32 = 63;

/// The results of one process or rank, over all its passes.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RankFiles {
    /// The file or folder by which it is known.
    pub(super) path: PathBuf,
    /// The files that hold its counters.
    pub(super) files: Vec<PathBuf>,
    /// The files that rocprof-compute itself analyses, if it is a folder of that tool.
    pub(super) analysed: Vec<PathBuf>,
    /// rocprof-compute's request for each pass.
    pub(super) requests: Vec<PathBuf>,
    pub(super) agent_info: Option<PathBuf>,
    pub(super) sysinfo: Option<PathBuf>,
    #[serde(skip)]
    pub(super) added_formats: &'static [InputFormat],
}

impl RankFiles {
    /// The same, for reading with these formats too. Its serialized form has none.
    pub fn with_formats(self, added_formats: &'static [InputFormat]) -> Self {
        Self { added_formats, ..self }
    }

    /// The file or folder by which it is known.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Every file that belongs to it.
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        let lists = [&self.files, &self.analysed, &self.requests];
        lists.into_iter().flatten().chain(&self.agent_info).chain(&self.sysinfo)
    }

    /// The files that hold its dispatches, pass by pass.
    pub fn passes(&self) -> &[PathBuf] {
        &self.files
    }

    /// The files that hold the ranges, calls and copies of its timeline.
    pub fn span_files(&self) -> Vec<PathBuf> {
        let timeline = timeline_file(&self.files, self.added_formats);
        timeline.map(|file| spans::files_of_run(file)).unwrap_or_default()
    }

    /// The columns of its `sysinfo.csv` with their text; empty if it has none.
    pub fn sysinfo(&self) -> Result<Vec<(String, String)>> {
        let Some(path) = &self.sysinfo else { return Ok(Vec::new()) };
        let table = CsvFile::new(path, Text::open(path)?, SYSINFO_KEYS)?;
        let mut table = table.ok_or_else(|| Cause::MissingColumn("gpu_arch").at(path))?;
        if table.advance()? { Ok(table.pairs()) } else { Err(Cause::NoGpu.at(path)) }
    }

    /// The GPU that its `sysinfo.csv` describes, if nothing else describes any.
    pub fn gpu_of_sysinfo(&self) -> Result<Option<Gpu>> {
        let is_alone =
            self.agent_info.is_none() && self.files().all(|it| !file_name(it).ends_with(".db"));
        Ok(if is_alone { self.agents()?.pop().map(|agent| agent.gpu) } else { None })
    }

    /// Opens its files.
    pub fn read(&self, options: ReadOptions) -> Result<DispatchReader<'_>> {
        self.read_with(options, KernelNames::default())
    }

    /// The same, for one of many ranks. The `kernels` of those before it keep their numbers.
    pub fn read_with(
        &self,
        options: ReadOptions,
        kernels: KernelNames,
    ) -> Result<DispatchReader<'_>> {
        let is_workload = !self.analysed.is_empty();
        let files = if options.for_panels && is_workload { &self.analysed } else { &self.files };
        let mut tables = kernels.0;
        match self.agents() {
            Ok(agents) => tables.agents = agents,
            Err(error) => tables.skip_rest(error)?,
        }
        let mut reader = DispatchReader::new(&self.path, options, tables);
        let DispatchReader { join, tables, .. } = &mut reader;
        let timeline = options.with_timeline.then(|| timeline_file(files, self.added_formats));
        for path in files {
            let opened = Input::open(path).and_then(|input| {
                let input = Input { sorted: options.sorted, ..self.placed(input) };
                formats::open(input, self.added_formats, tables)
            });
            let mut sources =
                opened.or_else(|error| tables.skip_rest(error).map(|()| Vec::new()))?;
            if options.with_ranges || options.with_timeline {
                let is_timeline = timeline.flatten() == Some(path);
                sources = Placed::all(sources, path, is_timeline, options.with_ranges, tables)?;
            }
            if options.sorted {
                for mut source in std::mem::take(&mut sources) {
                    for rows in reorder::passes(path, &mut *source, tables)? {
                        sources.push(Box::new(rows.into_iter()));
                    }
                }
            }
            join.add(path, sources);
            if join.pass_names.len() > MAX_PASSES {
                return Err(Cause::TooMany(MAX_PASSES, "passes").at(&self.path));
            }
        }
        reader.is_joined_only =
            options.for_panels && files.first().is_some_and(|it| stem(it) == JOINED_TABLE);
        Ok(reader)
    }

    /// `input`, with what its folder says of it.
    pub(super) fn placed<'a>(&'a self, input: Input<'a>) -> Input<'a> {
        Input { is_workload: !self.analysed.is_empty(), requests: &self.requests, ..input }
    }

    pub(super) fn agents(&self) -> Result<Vec<Agent>> {
        match (&self.agent_info, &self.sysinfo) {
            (Some(path), _) => {
                agent_info::agents(path)?.ok_or_else(|| Cause::MissingColumn("Cu_Count").at(path))
            }
            (None, Some(_)) => Ok(vec![Agent::from_sysinfo(&self.sysinfo()?)]),
            (None, None) => Ok(Vec::new()),
        }
    }
}

/// The kernels that some ranks have had.
#[derive(Debug, Default)]
pub struct KernelNames(Tables);

/// How to read a rank.
#[derive(Clone, Copy, Debug, Default)]
pub struct ReadOptions {
    /// Reads the files into memory and sorts them first; see [`DispatchReader::finish`].
    pub sorted: bool,
    /// Reads what rocprof-compute itself analyses.
    pub for_panels: bool,
    /// Finds the [range](JoinedDispatch::range) of each dispatch.
    pub with_ranges: bool,
    /// Gives each dispatch its [launch](JoinedDispatch::launch).
    pub with_timeline: bool,
}

/// Streams the dispatches of one rank.
pub struct DispatchReader<'a> {
    path: &'a Path,
    options: ReadOptions,
    /// Set if a dispatch counts only where the joined table has it.
    is_joined_only: bool,
    pub(super) join: Join,
    tables: Tables,
    is_empty: bool,
    /// How many more times no batch is tried, and how many the next failure makes that.
    pause: u32,
    next_pause: u32,
}

impl<'a> DispatchReader<'a> {
    pub(super) fn new(path: &'a Path, options: ReadOptions, tables: Tables) -> Self {
        Self {
            path,
            options,
            is_joined_only: false,
            join: Join::default(),
            tables,
            is_empty: true,
            pause: 0,
            next_pause: 0,
        }
    }

    /// The next dispatch. There is none at the end, or once the files need sorting.
    #[inline(always)]
    pub fn read(&mut self) -> Result<Option<JoinedDispatch<'_>>> {
        while self.join.advance(&mut self.tables)? && !self.needs_sorting() {
            self.is_empty = false;
            let is_usual = matches!(&self.join.current[..], [only] if only.span >= 0.0);
            if (is_usual && !self.is_joined_only) || self.check_current() {
                return Ok(Some(JoinedDispatch { rows: &self.join.current, tables: &self.tables }));
            }
        }
        Ok(None)
    }

    /// The next dispatches all at once, which is several times quicker. Where there is no batch,
    /// [`read`](Self::read) the next dispatch, and try again.
    #[inline]
    pub fn read_batch(&mut self) -> Option<DispatchBatch<'_>> {
        if self.pause > 0 || self.is_joined_only || self.needs_sorting() {
            self.pause = self.pause.saturating_sub(1);
            return None;
        }
        let batch = self.join.read_batch(&mut self.tables);
        (self.pause, self.next_pause) = match batch {
            Some(_) => (0, 0),
            None => (self.next_pause, LONGEST_PAUSE.min(2 * self.next_pause + 1)),
        };
        batch
    }

    /// Warns of what is amiss with the current dispatch, and says whether it counts.
    fn check_current(&mut self) -> bool {
        let rows = &self.join.current;
        if rows.iter().any(|row| row.span < 0.0) {
            self.tables.warn(self.path, Concern::BackwardTimes);
        }
        let table = self.tables.columns[rows[0].columns].table.as_deref();
        !self.is_joined_only || table.is_none_or(|name| name == JOINED_TABLE)
    }

    /// The kernels so far, for the next rank. Call it once nothing more is to be read.
    pub fn take_kernels(&mut self) -> KernelNames {
        KernelNames(self.tables.take_kernels())
    }

    /// How many passes it joins; 0 if nothing was counted.
    pub fn passes(&self) -> usize {
        let all = &self.tables.columns;
        let within = |it: &Columns| BTreeSet::from_iter(it.list.iter().map(|it| it.pass)).len();
        let in_joined_table = all.iter().map(within).max().unwrap_or(0).max(1);
        let traces = all.iter().filter(|it| it.list.is_empty() && !it.is_dump).count();
        if all.iter().all(|it| it.list.is_empty()) {
            return 0;
        }
        self.join.pass_names.len().saturating_sub(traces) + in_joined_table - 1
    }

    #[inline]
    fn needs_sorting(&self) -> bool {
        self.tables.is_disordered && !self.options.sorted
    }

    /// The warnings about a [`Part`](super::Part), if they are sure to be true of its whole file.
    pub fn finish_part(self) -> Option<Vec<Warning>> {
        let needs_whole = |Warning { concern, .. }: &Warning| {
            matches!(concern, Concern::Damaged(_) | Concern::ShortenedTimes)
        };
        self.finish().ok()?.filter(|warnings| !warnings.iter().any(needs_whole))
    }

    /// The warnings about the files, once they have been read to the end.
    ///
    /// `None` if their rows have proved to be out of order. All that was read is then void, and the
    /// rank must be read again, [`sorted`](ReadOptions::sorted).
    pub fn finish(mut self) -> Result<Option<Vec<Warning>>> {
        if self.needs_sorting() {
            return Ok(None);
        }
        if self.is_empty {
            let damage = self.tables.take_damage();
            return Err(damage.unwrap_or_else(|| Cause::NoDispatches.at(self.path)));
        }
        if let Some(unmatched) = self.join.unmatched {
            self.tables.warn(self.path, unmatched);
        }
        let mut warnings = self.tables.into_warnings();
        if self.join.has_replaced_rounded_times {
            warnings.retain(|warning| !matches!(warning.concern, Concern::RoundedTimes));
        }
        Ok(Some(warnings))
    }
}
