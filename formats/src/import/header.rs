//! The columns that describe a dispatch, under every name that a tool has given them.

use super::model::Shared;
use super::number::{self, Number};
use super::table::{Table, key, unpadded};
use super::{Cause, Record, Result};

pub const KERNEL: &[&str] = &["kernelname"];
pub const COUNTER_NAME: &[&str] = &["countername"];
pub const COUNTER_VALUE: &[&str] = &["countervalue"];
pub const XCC: &[&str] = &["xccindex"];
const ID: &[&str] = &["dispatchid", "index", "correlationid"];
const GPU: &[&str] = &["agentid", "gpuid"];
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
    "durationns",
    "fbar",
    "guid",
    "kernelid",
    "kind",
    "node",
    "obj",
    "queueid",
    "queueindex",
    "sig",
    "streamid",
    "threadid",
    "tid",
    "wavesize",
];

/// A spreadsheet keeps this many digits of a number.
const SPREADSHEET_LIMIT: u64 = 10u64.pow(15);

/// Whether the column with this key is something else than a counter.
pub fn describes_dispatch(key: &str) -> bool {
    let single = [KERNEL, XCC, ID, GPU, PROCESS, START, END, UNUSED];
    single.iter().chain(&GRID).chain(&WORKGROUP).chain(&RESOURCES).any(|names| names.contains(&key))
}

/// Where a table has each fact about a dispatch.
pub struct Header {
    keys: Vec<String>,
    kernel: usize,
    pub id: Option<usize>,
    pub process: Option<usize>,
    gpu: Option<usize>,
    pub times: Option<[usize; 2]>,
    grid: [Option<usize>; 3],
    workgroup: [Option<usize>; 3],
    resources: [Option<usize>; 5],
    rows: u64,
    /// The rows whose timestamps end in a 0 where a spreadsheet would have put one.
    rows_cut: u64,
}

fn position(keys: &[String], names: &[&str]) -> Option<usize> {
    names.iter().find_map(|name| keys.iter().position(|key| key == name))
}

impl Header {
    pub fn new(table: &Table) -> Result<Self> {
        let keys: Vec<_> = table.names.iter().map(|name| key(name.as_bytes())).collect();
        let find = |names| position(&keys, names);
        Ok(Self {
            kernel: find(KERNEL)
                .ok_or_else(|| Cause::MissingColumn("Kernel_Name").at(&table.path))?,
            id: find(ID),
            process: find(PROCESS),
            gpu: find(GPU),
            times: find(START).zip(find(END)).map(Into::into),
            grid: GRID.map(find),
            workgroup: WORKGROUP.map(find),
            resources: RESOURCES.map(find),
            rows: 0,
            rows_cut: 0,
            keys,
        })
    }

    pub fn find(&self, names: &[&str]) -> Option<usize> {
        position(&self.keys, names)
    }

    /// Fills in all of `record` but its values, from the table's current row.
    pub fn read(&mut self, table: &Table, shared: &mut Shared, record: &mut Record) -> Result<()> {
        let whole = |column: Option<usize>, absent| column.map_or(Ok(absent), |at| table.whole(at));
        record.id = whole(self.id, self.rows)?;
        self.rows += 1;
        record.kernel = match unpadded(&table.row[self.kernel]) {
            [] => return Err(table.blank(self.kernel)),
            name => shared.kernel(name),
        };
        record.process = whole(self.process, 0)?;
        record.gpu = self.gpu.map_or(Ok(0), |column| gpu_number(table, column, shared))?;
        for axis in 0..3 {
            record.launch.grid[axis] = whole(self.grid[axis], 1)?;
            record.launch.workgroup[axis] = whole(self.workgroup[axis], 1)?;
        }
        if shared.wants_resources {
            let number = |column: Option<usize>| table.number(column?).ok();
            record.launch.resources =
                self.resources.map(|column| number(column).map_or(f64::NAN, Number::real));
        }
        self.read_times(table, shared, record)
    }

    fn read_times(
        &mut self,
        table: &Table,
        shared: &mut Shared,
        record: &mut Record,
    ) -> Result<()> {
        let times = match self.times {
            Some([start, end]) => [table.number(start)?, table.number(end)?],
            None => [Number::Blank; 2],
        };
        if let [Number::Whole(start), Number::Whole(end)] = times {
            record.set_times(start, end);
            self.rows_cut += u64::from(start >= SPREADSHEET_LIMIT && start % 10 + end % 10 == 0);
            return Ok(());
        }
        record.start = times[0].real() as u64;
        record.span = times[1].real() - times[0].real();
        record.is_rounded = times.iter().any(|time| matches!(time, Number::Rounded(_)));
        if record.is_rounded {
            let message = "the timestamps are rounded, as a spreadsheet saves them, so durations \
                           and rates are lost; use the file as the profiler wrote it";
            shared.note(&table.path, message);
        }
        Ok(())
    }

    /// Warns of what only all the rows together show.
    pub fn finish(&self, table: &Table, shared: &mut Shared) {
        if self.rows > 1 && self.rows_cut == self.rows {
            let message = "the timestamps look rounded to 15 digits, as a spreadsheet saves them, \
                           so short durations are inexact; use the file as the profiler wrote it";
            shared.note(&table.path, message);
        }
    }
}

/// Reads `2`, `Agent 2` or `GPU 0`.
fn gpu_number(table: &Table, column: usize, shared: &mut Shared) -> Result<u64> {
    let cell = unpadded(&table.row[column]);
    let (label, digits) =
        cell.split_at(cell.iter().take_while(|b| b.is_ascii_alphabetic()).count());
    shared.gpus_count_from_zero |= label.eq_ignore_ascii_case(b"GPU");
    number::plain(digits.trim_ascii(), false).map_or_else(|| table.whole(column), Ok)
}

/// The value of a counter; NaN if its cell is blank.
#[inline]
pub fn counter_value(table: &Table, column: usize, shared: &mut Shared) -> Result<f64> {
    match table.plain(column) {
        Some(whole) => Ok(whole.cast_signed() as f64),
        None => odd_value(table, column, shared),
    }
}

#[inline(never)]
fn odd_value(table: &Table, column: usize, shared: &mut Shared) -> Result<f64> {
    let number = table.number(column)?;
    if matches!(number, Number::Rounded(_)) {
        let message = "large counts are rounded, as a spreadsheet saves them, so metrics are \
                       inexact; use the file as the profiler wrote it";
        shared.note(&table.path, message);
    }
    if number == Number::Blank {
        shared.note(&table.path, "some counters have a blank cell, which counts as not collected");
    }
    Ok(number.real())
}
