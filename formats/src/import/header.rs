//! The columns that describe a dispatch, under every name that a tool has given them.

use super::csv_file::{CsvFile, Text, unpadded};
use super::header_cache::{Description, HeaderCache};
use super::names::key;
use super::number::{self, Parsed};
use super::tables::Tables;
use super::{Cause, Concern, LaunchShape, Result, Row};
use fearless_simd::dispatch;
use std::path::Path;
use wavetally_engine::Number;

const KERNEL: &[&str] = &["kernelname"];
pub const XCC: &[&str] = &["xccindex"];
const ID: &[&str] = &["dispatchid", "index", "correlationid"];
const GPU: &[&str] = &["agentid", "gpuid"];
const QUEUE: &[&str] = &["queueid"];
const THREAD: &[&str] = &["threadid", "tid"];
const PROCESS: &[&str] = &["processid", "pid"];
const START: &[&str] = &["starttimestamp", "beginns"];
const END: &[&str] = &["endtimestamp", "endns"];
const GRID: [&[&str]; 3] = [&["gridsize", "grd", "gridsizex"], &["gridsizey"], &["gridsizez"]];
const WORKGROUP: [&[&str]; 3] =
    [&["workgroupsize", "wgr", "workgroupsizex"], &["workgroupsizey"], &["workgroupsizez"]];
/// The first name of each is rocprof-compute's.
pub const RESOURCES: [&[&str]; 5] = [
    &["ldsperworkgroup", "ldsblocksize", "lds", "groupsegmentsize"],
    &["scratchperworkitem", "scratchsize", "scr", "privatesegmentsize"],
    &["archvgpr", "vgprcount", "vgpr"],
    &["accumvgpr", "accumvgprcount"],
    &["sgpr", "sgprcount"],
];
const UNUSED: &[&str] = &[
    "completens",
    "dispatchns",
    "duration",
    "durationns",
    "fbar",
    "graphexecid",
    "graphnodeid",
    "guid",
    "kernelid",
    "kind",
    "node",
    "obj",
    "queueindex",
    "sig",
    "streamid",
    "timestamp",
    "wavesize",
];

/// Those of them that go with a kernel and its queue, and not with one dispatch.
const RECURRING: &[&str] = &["kernelid", "streamid", "wavesize"];

/// A spreadsheet keeps this many digits of a number.
const SPREADSHEET_LIMIT: u64 = 10u64.pow(15);

/// Whether the column with this key is something else than a counter.
pub fn describes_dispatch(key: &str) -> bool {
    let single = [KERNEL, XCC, ID, GPU, QUEUE, THREAD, PROCESS, START, END, UNUSED];
    single.iter().chain(&GRID).chain(&WORKGROUP).chain(&RESOURCES).any(|names| names.contains(&key))
}

/// Where a table has the facts of a [`Description`].
#[derive(Clone)]
struct Describing {
    kernel: usize,
    process: Option<usize>,
    gpu: Option<usize>,
    queue: Option<usize>,
    thread: Option<usize>,
    grid: [Option<usize>; 3],
    workgroup: [Option<usize>; 3],
    resources: [Option<usize>; 5],
}

impl Describing {
    fn columns(&self) -> impl Iterator<Item = usize> {
        let single = [Some(self.kernel), self.process, self.gpu, self.queue, self.thread];
        single.into_iter().chain(self.grid).chain(self.workgroup).chain(self.resources).flatten()
    }

    #[inline(never)]
    fn read(&self, table: &CsvFile, tables: &mut Tables) -> Result<Description> {
        let whole = |column: Option<usize>, absent| column.map_or(Ok(absent), |at| table.whole(at));
        let sizes = |[x, y, z]: [Option<usize>; 3]| Ok([whole(x, 1)?, whole(y, 1)?, whole(z, 1)?]);
        let real = |column: usize| table.number(column).map_or(f64::NAN, Parsed::real);
        Ok(Description {
            kernel: match unpadded(&table.cells[self.kernel]) {
                [] => return Err(table.blank(self.kernel)),
                name => tables.kernel(name),
            },
            process: whole(self.process, 0)?,
            gpu: self.gpu.map_or(Ok(0), |column| gpu_number(table, column, tables))?,
            queue: self.queue.and_then(|column| table.whole(column).ok()).unwrap_or(0),
            thread: self.thread.and_then(|column| table.whole(column).ok()).unwrap_or(0),
            shape: LaunchShape { grid: sizes(self.grid)?, workgroup: sizes(self.workgroup)? },
            resources: self.resources.map(|column| column.map_or(f64::NAN, real)),
        })
    }
}

/// Where a table has each fact about a dispatch.
#[derive(Clone)]
pub struct Header {
    /// The key of each column that might describe a dispatch, and its position.
    keys: Vec<(String, usize)>,
    pub id: Option<usize>,
    correlation: Option<usize>,
    pub times: Option<[usize; 2]>,
    describing: Describing,
    pub cache: HeaderCache,
    pub rows: u64,
    /// The rows whose timestamps end in a 0 where a spreadsheet would have put one.
    rows_cut: u64,
}

fn position(keys: &[(String, usize)], names: &[&str]) -> Option<usize> {
    names.iter().find_map(|name| keys.iter().find(|(key, _)| key == name)).map(|&(_, at)| at)
}

impl Header {
    /// Opens a file whose header names one of `keys`.
    pub fn open(path: &Path, text: Text, keys: &[&str]) -> Result<(CsvFile, Self)> {
        let table = CsvFile::new(path, text, keys)?.ok_or_else(|| Cause::NotAProfile.at(path))?;
        Self::new(&table).map(|header| (table, header))
    }

    fn new(table: &CsvFile) -> Result<Self> {
        // A table may have thousands of columns like `TCC_HIT[3]`.
        let is_numbered =
            |name: &str| name.trim_end_matches(']').ends_with(|last: char| last.is_ascii_digit());
        let named = table.names.iter().zip(0..).filter(|(name, _)| !is_numbered(name));
        let keys: Vec<_> = named.map(|(name, at)| (key(name.as_bytes()), at)).collect();
        let find = |names| position(&keys, names);
        let describing = Describing {
            kernel: find(KERNEL)
                .ok_or_else(|| Cause::MissingColumn("Kernel_Name").at(&table.path))?,
            process: find(PROCESS),
            gpu: find(GPU),
            queue: find(QUEUE),
            thread: find(THREAD),
            grid: GRID.map(find),
            workgroup: WORKGROUP.map(find),
            resources: RESOURCES.map(find),
        };
        // With these, the columns are fewer stretches.
        let recurring = RECURRING.iter().filter_map(|&name| position(&keys, &[name]));
        Ok(Self {
            id: find(ID),
            correlation: find(&["correlationid"]),
            times: find(START).zip(find(END)).map(Into::into),
            cache: HeaderCache::new(describing.columns().chain(recurring).collect()),
            describing,
            rows: 0,
            rows_cut: 0,
            keys,
        })
    }

    pub fn find(&self, names: &[&str]) -> Option<usize> {
        position(&self.keys, names)
    }

    /// The column of the process.
    pub fn process(&self) -> Option<usize> {
        self.describing.process
    }

    /// Fills in all of `row` but its values, from the table's current row.
    #[inline]
    pub fn read(&mut self, table: &CsvFile, tables: &mut Tables, row: &mut Row) -> Result<()> {
        row.id = match self.id {
            Some(column) => table.whole(column)?,
            None => self.rows,
        };
        self.rows += 1;
        row.correlation = match self.correlation {
            Some(column) if !table.cells[column].is_empty() => table.whole(column).unwrap_or(0),
            _ => 0,
        };
        self.describe(table, tables, row)?;
        if let Some([start, end]) = self.times
            && let Some(start) = table.plain(start)
            && let Some(end) = table.plain(end)
        {
            self.set_times(row, start, end);
            return Ok(());
        }
        self.read_any_times(table, tables, row)
    }

    #[inline]
    fn describe(&mut self, table: &CsvFile, tables: &mut Tables, row: &mut Row) -> Result<()> {
        // With another separator, later cells may change how to read a number.
        let line = table.cells.simple().filter(|_| table.cells.separator == b',');
        let known =
            line.and_then(|line| dispatch!(table.cells.level, simd => self.cache.find(simd, line)));
        if let Some(known) = known {
            self.cache.descriptions[known].fill(row);
            return Ok(());
        }
        let description = self.describing.read(table, tables)?;
        line.inspect(|&line| self.cache.insert(line, description));
        description.fill(row);
        Ok(())
    }

    /// Whether the rows of `table` from its current one on may be read as a batch.
    pub fn allows_batches(&self, table: &CsvFile) -> bool {
        // Until one row's times do not look cut, each must be looked at.
        table.cells.separator == b',' && self.rows_cut < self.rows && table.cells.simple().is_some()
    }

    #[inline(always)]
    fn set_times(&mut self, row: &mut Row, start: u64, end: u64) {
        row.set_times(start, end);
        // One row that does not look cut clears them all.
        if self.rows_cut + 1 == self.rows {
            self.rows_cut += u64::from(start >= SPREADSHEET_LIMIT && start % 10 + end % 10 == 0);
        }
    }

    #[inline(never)]
    fn read_any_times(
        &mut self,
        table: &CsvFile,
        tables: &mut Tables,
        row: &mut Row,
    ) -> Result<()> {
        let times = match self.times {
            Some([start, end]) => [table.number(start)?, table.number(end)?],
            None => [Parsed::Blank; 2],
        };
        if let [Parsed::Whole(start), Parsed::Whole(end)] = times {
            self.set_times(row, start, end);
            return Ok(());
        }
        row.start = times[0].real() as u64;
        row.span = times[1].real() - times[0].real();
        row.has_rounded_times = times.iter().any(|time| matches!(time, Parsed::Rounded(_)));
        if row.has_rounded_times {
            tables.warn(&table.path, Concern::RoundedTimes);
        }
        Ok(())
    }

    /// Warns of what only all the rows together show.
    pub fn finish(&self, table: &CsvFile, tables: &mut Tables) {
        if self.rows > 1 && self.rows_cut == self.rows {
            tables.warn(&table.path, Concern::ShortenedTimes);
        }
    }
}

/// Reads `2`, `Agent 2` or `GPU 0`.
fn gpu_number(table: &CsvFile, column: usize, tables: &mut Tables) -> Result<u64> {
    let cell = unpadded(&table.cells[column]);
    let (label, digits) =
        cell.split_at(cell.iter().take_while(|b| b.is_ascii_alphabetic()).count());
    tables.gpus_count_from_zero |= label.eq_ignore_ascii_case(b"GPU");
    let digits = digits.trim_ascii();
    number::plain_count(digits, digits.len(), false).map_or_else(|| table.whole(column), Ok)
}

/// The value of a counter, unless its cell is blank.
#[inline]
pub fn counter_value(
    table: &CsvFile,
    column: usize,
    tables: &mut Tables,
) -> Result<Option<Number>> {
    let (text, length) = table.cells.onward(column);
    match number::plain(text, length, table.point_is_decimal()) {
        Some(number) => Ok(Some(number)),
        None => odd_value(table, column, tables),
    }
}

#[inline(never)]
fn odd_value(table: &CsvFile, column: usize, tables: &mut Tables) -> Result<Option<Number>> {
    Ok(match table.number(column)? {
        Parsed::Whole(count) => Some(Number::Count(count)),
        Parsed::Real(real) => Some(Number::Real(real)),
        Parsed::Rounded(real) => {
            tables.warn(&table.path, Concern::RoundedCounts);
            Some(Number::Real(real))
        }
        Parsed::Blank => {
            tables.warn(&table.path, Concern::BlankCounts);
            None
        }
    })
}
