//! rocprof-compute's own tables: `counters`, `dispatch` and `kernel_symbols`, which it writes for
//! each pass and process as `KIND_PASS_PID.csv.gz`.

use super::csv_file::{CsvFile, Text, find_header};
use super::header::counter_value;
use super::reorder::Turns;
use super::source::{Source, Sources, file_name};
use super::{Cause, Columns, Input, InputFormat, MAX_VALUES, Result, Row, Tables};
use hashbrown::HashMap;
use std::path::{Path, PathBuf};

const COUNTERS: &str = "counters_";

pub const FORMAT: InputFormat = InputFormat {
    extension: ".csv",
    can_split: false,
    recognises: |head| {
        head.starts_with(b"dispatch_id,") && {
            let has = |key| find_header(head, &[key]).is_some();
            has("countername") && !has("kernelname")
        }
    },
    open,
};

/// The pass whose counters a file of this name holds.
pub fn pass_of(file: &Path) -> Option<String> {
    let name = file_name(file);
    let (pass, process) = name.strip_prefix(COUNTERS)?.strip_suffix(".csv")?.rsplit_once('_')?;
    (pass.starts_with("pmc_perf") && process.parse::<u64>().is_ok()).then(|| pass.into())
}

/// In a workload's folder, one file stands for those of every process in its pass.
fn open(Input { path, is_workload, .. }: Input<'_>, tables: &mut Tables) -> Result<Sources> {
    let mut waiting = vec![path.to_owned()];
    if let Some(folder) = path.parent().filter(|_| is_workload) {
        let entries = folder.read_dir().map_err(|error| Cause::from(error).at(folder))?;
        waiting = entries.flatten().map(|entry| entry.path()).collect();
        waiting.retain(|file| pass_of(file) == pass_of(path));
        waiting
            .sort_by_cached_key(|file| std::cmp::Reverse((file.as_os_str().len(), file.clone())));
    }
    let first = waiting.pop().unwrap_or_else(|| path.into());
    let current = Process::open(&first, 0, tables)?;
    Ok(vec![Box::new(Pass { current, waiting, turns: Turns::default() })])
}

struct Pass {
    current: Process,
    /// The files of the later processes, the next one last.
    waiting: Vec<PathBuf>,
    turns: Turns,
}

impl Source for Pass {
    fn read(&mut self, tables: &mut Tables, row: &mut Row) -> Result<bool> {
        while !self.current.has_line {
            let Some(next) = self.waiting.pop() else { return Ok(false) };
            self.current = Process::open(&next, self.current.number + 1, tables)?;
        }
        self.current.read(tables, row)?;
        self.turns.watch(row.kernel, row.columns, tables);
        Ok(true)
    }
}

struct Process {
    number: u64,
    counters: CsvFile,
    /// The positions of the dispatch's id, the counter's name and its value.
    cells: [usize; 3],
    has_line: bool,
    /// Each dispatch by its id, and whether its counts have been read.
    dispatches: HashMap<u64, (Row, bool)>,
}

impl Process {
    fn open(path: &Path, number: u64, tables: &mut Tables) -> Result<Self> {
        let (mut counters, cells) = table(path, ["dispatch_id", "counter_name", "counter_value"])?;
        let dispatches = dispatches(path, number, tables)?;
        Ok(Self { number, has_line: counters.advance()?, counters, cells, dispatches })
    }

    fn read(&mut self, tables: &mut Tables, row: &mut Row) -> Result<()> {
        let (table, [id, name, value]) = (&mut self.counters, self.cells);
        let number = table.whole(id)?;
        let dispatch = self.dispatches.get_mut(&number);
        let (described, is_read) = dispatch.ok_or_else(|| unlisted(table, "dispatch", number))?;
        tables.is_disordered |= std::mem::replace(is_read, true);
        row.clone_from(described);
        let mut names = Vec::new();
        while self.has_line && table.whole(id)? == number {
            if names.len() == MAX_VALUES {
                return Err(table.error(Cause::TooMany(MAX_VALUES, "values for one dispatch")));
            }
            row.values
                .push(counter_value(table, value, tables)?.ok_or_else(|| table.blank(value))?);
            names.push(table.text(name));
            self.has_line = table.advance()?;
        }
        let columns = Columns::from_names(names.iter().map(|name| (name.as_str(), 1)));
        row.columns = tables.columns(columns).map_err(|cause| table.error(cause))?;
        Ok(())
    }
}

fn dispatches(
    counters: &Path,
    process: u64,
    tables: &mut Tables,
) -> Result<HashMap<u64, (Row, bool)>> {
    let kernels = kernels(counters, tables)?;
    let names = [
        "dispatch_id",
        "gpu_id",
        "kernel_id",
        "grid_size",
        "workgroup_size",
        "lds_per_workgroup",
        "scratch_per_workitem",
        "start_timestamp",
        "end_timestamp",
    ];
    let (mut table, cells) = table(&beside(counters, "dispatch_")?, names)?;
    let mut found = HashMap::new();
    while table.advance()? {
        let [id, gpu, kernel, grid, workgroup, lds, scratch, start, end] = wholes(&table, cells)?;
        let &(kernel, [vgprs, agprs, sgprs]) =
            kernels.get(&kernel).ok_or_else(|| unlisted(&table, "kernel", kernel))?;
        let resources = [lds, scratch, vgprs, agprs, sgprs].map(|count| count as f64);
        let mut row = Row { id, gpu, kernel, resources, process, ..Row::default() };
        (row.shape.grid, row.shape.workgroup) = ([grid, 1, 1], [workgroup, 1, 1]);
        row.set_times(start, end);
        found.insert(id, (row, false));
    }
    Ok(found)
}

/// For each kernel's id, its number in `tables` and its registers.
fn kernels(counters: &Path, tables: &mut Tables) -> Result<HashMap<u64, (usize, [u64; 3])>> {
    let names = ["kernel_name", "kernel_id", "arch_vgpr", "accum_vgpr", "sgpr"];
    let (mut table, [name, cells @ ..]) = table(&beside(counters, "kernel_symbols_")?, names)?;
    let mut found = HashMap::new();
    while table.advance()? {
        let [id, registers @ ..] = wholes(&table, cells)?;
        found.insert(id, (tables.kernel(table.text(name).as_bytes()), registers));
    }
    Ok(found)
}

/// The table of another kind for the same pass and process.
fn beside(counters: &Path, kind: &str) -> Result<PathBuf> {
    let name = counters.file_name().unwrap_or_default().to_string_lossy();
    let rest = name.strip_prefix(COUNTERS);
    let rest = rest.ok_or_else(|| Cause::MissingColumn("Kernel_Name").at(counters))?;
    Ok(counters.with_file_name(format!("{kind}{rest}")))
}

/// Opens a table, and finds these columns in it.
fn table<const N: usize>(path: &Path, names: [&'static str; N]) -> Result<(CsvFile, [usize; N])> {
    let table = CsvFile::new(path, Text::open(path)?, &["dispatchid", "kernelid"])?;
    let table = table.ok_or_else(|| Cause::MissingColumn(names[0]).at(path))?;
    let mut cells = [0; N];
    for (cell, name) in cells.iter_mut().zip(names) {
        *cell = table.column(name)?;
    }
    Ok((table, cells))
}

fn wholes<const N: usize>(table: &CsvFile, cells: [usize; N]) -> Result<[u64; N]> {
    let mut numbers = [0; N];
    for (number, cell) in numbers.iter_mut().zip(cells) {
        *number = table.whole(cell)?;
    }
    Ok(numbers)
}

fn unlisted(table: &CsvFile, kind: &str, id: u64) -> super::ImportError {
    table.error(Cause::Damaged(format!("{kind} {id} is used but not listed")))
}
