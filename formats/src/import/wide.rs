//! Tables with a row for each dispatch and a column for each counter.

use super::header::{self, Header};
use super::model::Shared;
use super::passes::{self, Requests};
use super::source::{Setting, Source, stem};
use super::table::Table;
use super::{Cause, Column, Columns, Record, Result, number};
use hashbrown::HashMap;
use std::ops::Range;

pub struct Wide {
    table: Table,
    header: Header,
    /// The stretches of cells that hold counters.
    cells: Vec<Range<usize>>,
    all: Columns,
    /// The columns of a record that has this many rows, and blanks at these positions.
    variants: HashMap<(usize, Vec<usize>), usize>,
    /// The id's column, if the dispatches may have a row for each XCC.
    id_of_xcc_rows: Option<usize>,
    has_row: bool,
}

impl Wide {
    pub fn new(mut table: Table, header: Header, setting: &Setting<'_>) -> Result<Self> {
        let has_row = table.advance()?;
        let mut counters = passes::counter_columns(&table.names);
        // A column of remarks is no counter.
        counters.retain(|&(cell, _)| {
            let block = table.names[cell].split_once('_').map(|(block, _)| block);
            let is_named_as_counter =
                block.is_some_and(|block| !block.contains(char::is_lowercase));
            let starts_as_number = || table.row[cell].first().is_some_and(u8::is_ascii_digit);
            !has_row || is_named_as_counter || starts_as_number() || table.number(cell).is_ok()
        });
        let (positions, mut list): (Vec<_>, Vec<_>) = counters.into_iter().unzip();
        let stretches = positions.chunk_by(|a, b| a + 1 == *b);
        let cells = stretches.map(|stretch| stretch[0]..stretch[0] + stretch.len()).collect();

        let name = stem(&table.path);
        let shows_joins = list.iter().any(|column| column.pass > 0);
        let is_joined = shows_joins || name.ends_with("pmc_perf");
        let is_assigned = is_joined && Requests::read(setting.requests)?.assign(&mut list);
        passes::name_accumulators(&mut list);
        // Under rocprof v1 and v2, rocprof-compute copies one run's times into every file.
        let has_copied_times = setting.is_workload && header.find(&["kernelid"]).is_none();
        let all = Columns {
            list,
            timed_apart: is_joined || has_copied_times,
            passes_unknown: !shows_joins && !is_assigned && (is_joined || !setting.is_workload),
            indexes_sum_xccs: header.find(&["obj"]).is_some(),
            table: Some(name),
        };
        let id_of_xcc_rows = header.id.filter(|_| !is_joined && header.find(header::XCC).is_some());
        Ok(Self { table, header, cells, all, variants: HashMap::new(), id_of_xcc_rows, has_row })
    }

    pub fn has_counters(&self) -> bool {
        !self.all.list.is_empty()
    }

    /// Appends the row's counters, and says whether all of them were plain whole numbers.
    fn append_row(&self, shared: &mut Shared, values: &mut Vec<f64>) -> Result<bool> {
        let (row, point_is_decimal) = (&self.table.row, self.table.point_is_decimal());
        let mut all_plain = true;
        let (mut cells, mut next) = (row.iter(), 0);
        for stretch in &self.cells {
            let skipped = stretch.start - std::mem::replace(&mut next, stretch.end);
            for (at, cell) in stretch.clone().zip(cells.by_ref().skip(skipped)) {
                values.push(match number::plain(cell, point_is_decimal) {
                    Some(whole) => whole as i64 as f64,
                    None => {
                        all_plain = false;
                        header::counter_value(&self.table, at, shared)?
                    }
                });
            }
        }
        Ok(all_plain)
    }

    fn variant(&mut self, shared: &mut Shared, key: (usize, Vec<usize>)) -> Result<usize, Cause> {
        if let Some(&known) = self.variants.get(&key) {
            return Ok(known);
        }
        let kept =
            self.all.list.iter().enumerate().filter(|(at, _)| key.1.binary_search(at).is_err());
        let mut list: Vec<_> = kept.map(|(_, column)| column.clone()).collect();
        if key.0 > 1 {
            list = across_xccs(&list, key.0);
        }
        let added = shared.add_columns(Columns { list, ..self.all.clone() })?;
        self.variants.insert(key, added);
        Ok(added)
    }
}

/// Columns for `xccs` rows of `columns`, where `X[i]` goes on counting in each XCC.
fn across_xccs(columns: &[Column], xccs: usize) -> Vec<Column> {
    let mut instances = HashMap::<_, usize>::new();
    for (stem, index) in columns.iter().filter_map(Column::indexed) {
        let count = instances.entry(stem).or_default();
        *count = index.saturating_add(1).max(*count);
    }
    let spread = |column: &Column| match column.indexed() {
        None => vec![Column { width: xccs, ..column.clone() }],
        Some((stem, index)) => (0..xccs)
            .map(|xcc| xcc.saturating_mul(instances[stem]).saturating_add(index))
            .map(|index| Column::new(&format!("{stem}[{index}]"), column.pass))
            .collect(),
    };
    columns.iter().flat_map(spread).collect()
}

/// Turns `rows` rows into columns, drops the columns that have a blank, and lists those.
fn transpose(values: &mut Vec<f64>, rows: usize) -> Vec<usize> {
    let by_row = std::mem::take(values);
    let width = by_row.len() / rows;
    let column = |at| by_row[at..].iter().copied().step_by(width);
    let (blank, kept): (Vec<_>, _) = (0..width).partition(|&at| column(at).any(f64::is_nan));
    values.extend(kept.into_iter().flat_map(column));
    blank
}

impl Source for Wide {
    fn read(&mut self, shared: &mut Shared, record: &mut Record) -> Result<bool> {
        if !self.has_row {
            self.header.finish(&self.table, shared);
            return Ok(false);
        }
        self.header.read(&self.table, shared, record)?;
        record.values.clear();
        record.values.reserve(self.all.list.len());
        let (mut rows, mut all_plain) = (0, true);
        loop {
            all_plain &= self.append_row(shared, &mut record.values)?;
            rows += 1;
            self.has_row = self.table.advance()?;
            match self.id_of_xcc_rows {
                Some(id) if self.has_row && self.table.whole(id)? == record.id => {}
                _ => break,
            }
        }
        let is_ready = rows == 1 && (all_plain || !record.values.iter().any(|v| v.is_nan()));
        let blanks = if is_ready { Vec::new() } else { transpose(&mut record.values, rows) };
        record.columns = self.variant(shared, (rows, blanks)).map_err(|c| self.table.error(c))?;
        Ok(true)
    }
}
