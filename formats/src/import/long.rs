//! CSV with a line for each dispatch and counter, as rocprofv3 writes it.

use super::batch::DispatchBatch;
use super::csv_file::{CsvFile, find_header, unpadded};
use super::csv_parts;
use super::header::{self, Header};
use super::long_batch::{LongBatch, LongColumns};
use super::names::key;
use super::number::{self, Parsed};
use super::reorder::{PartsRead, Seen, Turns};
use super::repeats::Label;
use super::source::{Source, SourceParts};
use super::tables::Tables;
use super::{Cause, Columns, Concern, Input, InputFormat, MAX_VALUES, Result, Row};
use fearless_simd::dispatch;
use hashbrown::HashMap;
use std::sync::Arc;

const KEYS: &[&str] = &["countername", "countervalue"];

pub const FORMAT: InputFormat = InputFormat {
    extension: ".csv",
    can_split: true,
    recognises: |head| find_header(head, KEYS).is_some(),
    open: |input, tables| Ok(vec![Box::new(Long::open(input, tables)?)]),
};

struct Long {
    table: CsvFile,
    header: Header,
    id: usize,
    name: usize,
    value: usize,
    has_line: bool,
    /// How many values the last dispatch had that no damage was near.
    whole_width: usize,
    /// How many rows had been left out before the last sound line of the dispatch before.
    skipped_before: u64,
    /// The name of each value, and how its line has it. A dispatch overwrites those of the last.
    names: Vec<Vec<u8>>,
    labels: Vec<Label>,
    /// The columns for those names, until one changes.
    columns: Option<usize>,
    /// The columns for each list of names so far.
    columns_by_names: HashMap<Vec<Vec<u8>>, usize>,
    seen: Seen,
    turns: Turns,
    /// Set if it is one of several parts of a file.
    parts_read: Option<Arc<PartsRead>>,
    batch: LongBatch,
}

impl Long {
    fn open(Input { path, text, .. }: Input<'_>, tables: &mut Tables) -> Result<Self> {
        let (mut table, header) = Header::open(path, text, KEYS)?;
        let required =
            |column: Option<usize>, name| column.ok_or_else(|| Cause::MissingColumn(name).at(path));
        let name = required(header.find(&["countername"]), "Counter_Name")?;
        let value = required(header.find(&["countervalue"]), "Counter_Value")?;
        let id = required(header.id, "Dispatch_Id")?;
        let has_line = table.advance_sound(tables)?;
        if let Some(guid) = header.find(&["guid"]).filter(|_| has_line) {
            tables.guids.insert(key(&table.cells[guid]));
        }
        Ok(Self { has_line, ..Self::new(table, header, [id, name, value]) })
    }

    fn new(table: CsvFile, header: Header, [id, name, value]: [usize; 3]) -> Self {
        Self {
            table,
            header,
            id,
            name,
            value,
            has_line: true,
            whole_width: 0,
            skipped_before: 0,
            names: Vec::new(),
            labels: Vec::new(),
            columns: None,
            columns_by_names: HashMap::new(),
            seen: Seen::default(),
            turns: Turns::default(),
            parts_read: None,
            batch: LongBatch::default(),
        }
    }

    /// Whether the current line belongs to the dispatch in `row`.
    fn continues(&self, row: &Row) -> bool {
        let has = |column, wanted| self.table.whole(column).is_ok_and(|found| found == wanted);
        let has_start = |[start, _]: [usize; 2]| match self.table.number(start) {
            Ok(Parsed::Whole(start)) if row.times().is_some() => start == row.start,
            other => other.is_ok_and(|start| start.real() as u64 == row.start as f64 as u64),
        };
        has(self.id, row.id)
            && self.header.process().is_none_or(|column| has(column, row.process))
            && self.header.times.is_none_or(has_start)
    }

    #[inline]
    fn columns(&mut self, tables: &mut Tables, row: &Row) -> Result<usize, Cause> {
        if let Some(columns) = self.columns.filter(|_| self.names.len() == row.values.len()) {
            return Ok(columns);
        }
        self.names.truncate(row.values.len());
        self.labels.truncate(row.values.len());
        let columns = match self.columns_by_names.get(&self.names) {
            Some(&known) => known,
            None if self.names.iter().any(|name| name.contains(&b'\n')) => {
                return Err(Cause::Damaged("a counter's name has a line break".into()));
            }
            None => {
                let names = Vec::from_iter(self.names.iter().map(|it| String::from_utf8_lossy(it)));
                let added =
                    tables.columns(Columns::from_names(names.iter().map(|it| (&**it, 1))))?;
                self.columns_by_names.insert(self.names.clone(), added);
                added
            }
        };
        Ok(*self.columns.insert(columns))
    }

    /// Adds the value of the current line.
    #[inline]
    fn add_value(&mut self, tables: &mut Tables, row: &mut Row) -> Result<()> {
        let value = header::counter_value(&self.table, self.value, tables)?;
        let position = row.values.len();
        let line = self.table.cells.simple().filter(|_| self.has_labels());
        let has_label = |(label, line): (&Label, _)| dispatch!(self.table.cells.level, simd => label.is_of(simd, line, self.name));
        if !self.labels.get(position).zip(line).is_some_and(has_label) {
            self.read_name(position, value.is_some())?;
        }
        value.into_iter().for_each(|value| row.values.push(value));
        Ok(())
    }

    /// Checks the name of the current line, and keeps it if the line has a value.
    fn read_name(&mut self, position: usize, has_value: bool) -> Result<()> {
        let name = unpadded(&self.table.cells[self.name]);
        if name.is_empty() {
            return Err(self.table.blank(self.name));
        }
        if position == MAX_VALUES {
            return Err(self.table.error(Cause::TooMany(MAX_VALUES, "values for one dispatch")));
        }
        if !has_value {
            return Ok(());
        }
        if position == self.names.len() {
            self.names.push(Vec::new());
            self.labels.push(Label::default());
        }
        if self.names[position] != name {
            name.clone_into(&mut self.names[position]);
            self.columns = None;
        }
        if self.has_labels() {
            self.labels[position].copy(self.table.cells.simple(), self.name);
        }
        Ok(())
    }

    #[inline]
    fn has_labels(&self) -> bool {
        self.name + 1 == self.value
    }

    /// Adds the values of the next lines for as long as they have the names that the last dispatch
    /// had. They repeat all else, which is then neither split nor read again.
    #[inline]
    fn add_repeats(&mut self, row: &mut Row) {
        let point_is_decimal = self.table.point_is_decimal();
        let labels = &self.labels[row.values.len()..];
        self.table.cells.take_repeats(
            self.name,
            labels,
            #[inline(always)]
            |text, length| {
                let Some(number) = number::plain(text, length, point_is_decimal) else {
                    return false;
                };
                row.values.push(number);
                true
            },
        );
    }

    /// Leaves out the current line if reading it has failed, and says whether it was sound.
    #[inline]
    fn is_sound(&mut self, outcome: Result<()>, tables: &mut Tables) -> Result<bool> {
        let Err(error) = outcome else { return Ok(true) };
        self.table.skipped_rows += 1;
        tables.skip_row(error).map(|()| false)
    }

    /// Reads the lines of one dispatch, and says whether they are all there.
    fn read_lines(&mut self, tables: &mut Tables, row: &mut Row) -> Result<bool> {
        let described = self.header.read(&self.table, tables, row);
        if !self.is_sound(described, tables)? {
            self.has_line = self.table.advance_sound(tables)?;
            return Ok(false);
        }
        row.values.clear();
        let skipped_before = self.skipped_before;
        let mut is_sound = true;
        loop {
            let added = self.add_value(tables, row);
            is_sound &= self.is_sound(added, tables)?;
            if self.has_labels() {
                self.add_repeats(row);
            }
            self.skipped_before = self.table.skipped_rows;
            self.has_line = self.table.advance_sound(tables)?;
            let is_other = || self.table.plain(self.id).is_some_and(|id| id != row.id);
            if !self.has_line || is_other() || !self.continues(row) {
                break;
            }
        }
        // A torn line may have been one of these, and some instances must not pass for all.
        if self.table.skipped_rows > skipped_before {
            return Ok(is_sound && row.values.len() >= self.whole_width);
        }
        self.whole_width = row.values.len();
        Ok(true)
    }
}

impl Source for Long {
    fn read(&mut self, tables: &mut Tables, row: &mut Row) -> Result<bool> {
        while self.has_line {
            if self.read_lines(tables, row)? {
                tables.is_disordered |= !self.seen.insert(row.process, row.id);
                row.columns = self.columns(tables, row).map_err(|c| self.table.error(c))?;
                self.turns.watch(row.kernel, row.columns, tables);
                return Ok(true);
            }
        }
        self.header.finish(&self.table, tables);
        if self.value + 1 == self.table.names.len() && self.table.ends_in_digit() {
            tables.warn(&self.table.path, Concern::MayBeCut);
        }
        if let Some(parts_read) = self.parts_read.take() {
            parts_read.add(std::mem::take(&mut self.seen), tables);
        }
        Ok(false)
    }

    fn read_batch<'a>(&'a mut self, tables: &'a mut Tables) -> Option<DispatchBatch<'a>> {
        let is_near_damage = self.table.skipped_rows > self.skipped_before;
        let is_ready =
            self.has_line && self.has_labels() && !self.labels.is_empty() && !is_near_damage;
        let columns =
            self.columns.filter(|_| is_ready && self.header.allows_batches(&self.table))?;
        let (table, header) = (&mut self.table, &mut self.header);
        let places = LongColumns { id: self.id, name: self.name, labels: &self.labels };
        let next_line = self.batch.fill(table, header, places)?;
        let rows = &mut self.batch.rows;
        for (&description, &id) in rows.descriptions.iter().zip(rows.ids.counts()) {
            let description = &header.cache.descriptions[description as usize];
            tables.is_disordered |= !self.seen.insert(description.process, id);
            self.turns.watch(description.kernel, columns, tables);
        }
        let earlier = header.rows;
        header.rows += rows.len() as u64;
        self.whole_width = self.labels.len();
        table.cells.jump_to(next_line, (rows.len() * self.labels.len()) as u64);
        Some(DispatchBatch { rows, unread: None, cache: &header.cache, earlier, columns, tables })
    }

    fn split(&self, count: usize) -> Option<SourceParts> {
        let tables = self.has_line.then(|| csv_parts::split(&self.table, self.id, count))??;
        let parts_read = Some(Arc::default());
        let part = |table| -> Box<dyn Source + Send> {
            let part = Self::new(table, self.header.clone(), [self.id, self.name, self.value]);
            Box::new(Self { parts_read: parts_read.clone(), ..part })
        };
        Some(tables.into_iter().map(part).collect())
    }
}
