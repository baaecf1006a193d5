//! Tables with a row for each dispatch and counter.

use super::gather::Turns;
use super::header::{self, Header};
use super::model::Shared;
use super::source::Source;
use super::table::{Table, unpadded};
use super::{Cause, MAX_VALUES, Record, Result};
use hashbrown::HashMap;

pub struct Long {
    table: Table,
    header: Header,
    name: usize,
    value: usize,
    /// The columns that the rows of one record agree in, with their cells in its first row.
    identity: Vec<(usize, Vec<u8>)>,
    has_row: bool,
    /// The name of each value of the record, a line each.
    names: Vec<u8>,
    /// Those of the record before, with its columns.
    before: (Vec<u8>, usize),
    /// A bit for each dispatch that has been read, by process and id.
    seen: HashMap<(u64, u64), [u64; 16]>,
    turns: Turns,
}

impl Long {
    pub fn new(mut table: Table, header: Header) -> Result<Self> {
        let required = |column: Option<usize>, name| {
            column.ok_or_else(|| Cause::MissingColumn(name).at(&table.path))
        };
        let name = required(header.find(header::COUNTER_NAME), "Counter_Name")?;
        let value = required(header.find(header::COUNTER_VALUE), "Counter_Value")?;
        let id = required(header.id, "Dispatch_Id")?;
        let identity = [Some(id), header.process, header.times.map(|[start, _]| start)];
        let identity = identity.into_iter().flatten().map(|column| (column, Vec::new())).collect();
        let has_row = table.advance()?;
        let (names, before, seen, turns) = Default::default();
        Ok(Self { table, header, name, value, identity, has_row, names, before, seen, turns })
    }

    /// Whether the current row belongs to the record whose first row was kept.
    #[inline]
    fn continues(&self) -> bool {
        self.identity.iter().all(|(column, first)| self.table.row[*column] == first[..])
    }

    fn was_seen(&mut self, record: &Record) -> bool {
        let page = self.seen.entry((record.process, record.id / 1024)).or_default();
        let (word, bit) = (&mut page[(record.id / 64 % 16) as usize], 1 << (record.id % 64));
        std::mem::replace(word, *word | bit) & bit != 0
    }

    fn columns(&mut self, shared: &mut Shared, record: &Record) -> Result<usize, Cause> {
        if self.names.is_empty() || self.names != self.before.0 {
            let columns = shared.columns_named(&self.names)?;
            self.before = (self.names.clone(), columns);
        }
        // A line break in a name would pass for another name.
        match shared.columns[self.before.1].width() == record.values.len() {
            true => Ok(self.before.1),
            false => Err(Cause::Damaged("a counter's name has a line break".into())),
        }
    }

    #[inline]
    fn add_value(&mut self, shared: &mut Shared, record: &mut Record) -> Result<()> {
        let value = header::counter_value(&self.table, self.value, shared)?;
        let name = unpadded(&self.table.row[self.name]);
        if name.is_empty() {
            return Err(self.table.blank(self.name));
        }
        if record.values.len() == MAX_VALUES {
            return Err(self.table.error(Cause::TooMany(MAX_VALUES, "values for one dispatch")));
        }
        if !value.is_nan() {
            record.values.push(value);
            self.names.extend_from_slice(name);
            self.names.push(b'\n');
        }
        Ok(())
    }
}

impl Source for Long {
    fn read(&mut self, shared: &mut Shared, record: &mut Record) -> Result<bool> {
        if !self.has_row {
            self.header.finish(&self.table, shared);
            return Ok(false);
        }
        self.header.read(&self.table, shared, record)?;
        shared.is_disordered |= self.was_seen(record);
        for (column, first) in &mut self.identity {
            self.table.row[*column].clone_into(first);
        }
        record.values.clear();
        self.names.clear();
        loop {
            self.add_value(shared, record)?;
            self.has_row = self.table.advance()?;
            if !self.has_row || !self.continues() {
                break;
            }
        }
        record.columns = self.columns(shared, record).map_err(|c| self.table.error(c))?;
        self.turns.watch(record, shared);
        Ok(true)
    }
}
