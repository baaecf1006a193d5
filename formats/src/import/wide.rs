//! CSV with a row for each dispatch and a column for each counter, as rocprof v1 and v2 write it.

use super::batch::{BatchRows, DispatchBatch, UnreadValues};
use super::csv_file::{CsvFile, find_header};
use super::csv_parts;
use super::decimal_cells::are_decimals;
use super::decimal_column::NO_VALUE;
use super::header::{self, Header};
use super::passes::{self, Requests};
use super::source::{Source, SourceParts, stem};
use super::split::stretches;
use super::tables::Tables;
use super::{
    Cause, Column, Columns, Concern, ImportError, Input, InputFormat, Numbers, Result, Row,
};
use fearless_simd::{Simd, dispatch};
use hashbrown::HashMap;
use std::ops::Range;
use wavetally_engine::Number;

const KEYS: &[&str] = &["kernelname", "grd", "gridsize"];

pub const FORMAT: InputFormat = InputFormat {
    extension: ".csv",
    can_split: true,
    recognises: |head| find_header(head, KEYS).is_some(),
    open: |input, tables| Ok(vec![Box::new(Wide::new(input, tables)?)]),
};

struct Wide {
    table: CsvFile,
    header: Header,
    /// The cells that hold counters, and the same as stretches.
    cells: Vec<usize>,
    stretches: Vec<Range<usize>>,
    all: Columns,
    /// The columns of a row that has this many rows, and blanks at these positions.
    variants: HashMap<(usize, Vec<usize>), usize>,
    /// Those of one row without blanks, which nearly every dispatch has.
    usual_columns: Option<usize>,
    /// The id's column, if the dispatches may have a row for each XCC.
    id_of_xcc_rows: Option<usize>,
    has_row: bool,
    batch: BatchRows,
    /// What went wrong on the way past the last batch.
    failure: Option<ImportError>,
}

impl Wide {
    fn new(
        Input { path, text, is_workload, requests, .. }: Input<'_>,
        tables: &mut Tables,
    ) -> Result<Self> {
        let (mut table, header) = Header::open(path, text, KEYS)?;
        let has_row = table.advance_sound(tables)?;
        let mut counters = passes::counter_columns(&table.names);
        // A column of remarks is no counter.
        counters.retain(|&(cell, _)| {
            let block = table.names[cell].split_once('_').map(|(block, _)| block);
            let is_named_as_counter =
                block.is_some_and(|block| !block.contains(char::is_lowercase));
            let starts_as_number = || table.cells[cell].first().is_some_and(u8::is_ascii_digit);
            !has_row || is_named_as_counter || starts_as_number() || table.number(cell).is_ok()
        });
        // Only rocprofv3's traces have a column for the kind of a row, and they have no counters.
        if header.find(&["kind"]).is_some() {
            counters.clear();
        }
        if counters.is_empty() && header.times.is_none() {
            return Err(Cause::OtherKind("a list of kernels without times").at(path));
        }
        let (cells, mut list): (Vec<_>, Vec<_>) = counters.into_iter().unzip();

        let name = stem(&table.path);
        let shows_joins = list.iter().any(|column| column.pass > 0);
        let is_joined = shows_joins || name.ends_with("pmc_perf");
        let is_assigned = is_joined && Requests::read(requests)?.assign(&mut list);
        passes::name_accumulators(&mut list);
        // Under rocprof v1 and v2, rocprof-compute copies one run's times into every file.
        let has_copied_times = is_workload && header.find(&["kernelid"]).is_none();
        let all = Columns {
            list,
            timed_apart: is_joined || has_copied_times || header.times.is_none(),
            passes_unknown: !shows_joins && !is_assigned && (is_joined || !is_workload),
            indexes_sum_xccs: header.find(&["obj"]).is_some(),
            is_dump: false,
            table: Some(name),
        };
        let id_of_xcc_rows = header.id.filter(|_| !is_joined && header.find(header::XCC).is_some());
        Ok(Self {
            table,
            header,
            stretches: stretches(&cells),
            cells,
            all,
            variants: HashMap::new(),
            usual_columns: None,
            id_of_xcc_rows,
            has_row,
            batch: BatchRows::default(),
            failure: None,
        })
    }

    /// Appends the row's counters, with NaN for a blank, and says whether there was one.
    #[inline]
    fn append_row(&mut self, tables: &mut Tables, values: &mut Numbers) -> Result<bool> {
        let Self { table, cells, batch, .. } = self;
        let Numbers { counts, reals } = values;
        let first = counts.len();
        let (text, written) = table.cells.written(cells);
        let text = (table.cells.level, text);
        if batch.reader.append_row(text, written, table.point_is_decimal(), counts) {
            return Ok(false);
        }
        let mut has_blank = false;
        for (at, &cell) in (first..).zip(&*cells) {
            if counts[at] != NO_VALUE {
                continue;
            }
            let value = header::counter_value(table, cell, tables)?;
            has_blank |= value.is_none();
            counts[at] = Numbers::note(reals, at, value.unwrap_or(Number::UNDEFINED));
        }
        Ok(has_blank)
    }

    fn variant(&mut self, tables: &mut Tables, key: (usize, Vec<usize>)) -> Result<usize, Cause> {
        if let Some(&known) = self.variants.get(&key) {
            return Ok(known);
        }
        let kept =
            self.all.list.iter().enumerate().filter(|(at, _)| key.1.binary_search(at).is_err());
        let mut list: Vec<_> = kept.map(|(_, column)| column.clone()).collect();
        if key.0 > 1 {
            list = across_xccs(&list, key.0);
        }
        let added = tables.columns(Columns { list, table: self.all.table.clone(), ..self.all })?;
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
fn transpose(values: &mut Numbers, rows: usize) -> Vec<usize> {
    let by_row = std::mem::take(values);
    let width = by_row.len() / rows;
    let column = |first| (first..by_row.len()).step_by(width).map(|at| by_row.get(at));
    let has_blank = |&at: &usize| column(at).any(|value| value.real().is_nan());
    let (blank, kept): (Vec<_>, _) = (0..width).partition(has_blank);
    *values = kept.into_iter().flat_map(column).collect();
    blank
}

impl Source for Wide {
    fn read(&mut self, tables: &mut Tables, row: &mut Row) -> Result<bool> {
        self.pass_batch(tables);
        self.failure.take().map_or(Ok(()), Err)?;
        while self.has_row {
            match self.read_dispatch(tables, row) {
                Ok(()) => return Ok(true),
                Err(error) => tables.skip_row(error)?,
            }
            self.has_row = self.table.advance_sound(tables)?;
        }
        self.header.finish(&self.table, tables);
        let ends_in_count =
            self.stretches.last().is_some_and(|it| it.end == self.table.names.len());
        if ends_in_count && self.table.ends_in_digit() {
            tables.warn(&self.table.path, Concern::MayBeCut);
        }
        Ok(false)
    }

    fn read_batch<'a>(&'a mut self, tables: &'a mut Tables) -> Option<DispatchBatch<'a>> {
        self.pass_batch(tables);
        let is_ready = self.has_row
            && self.id_of_xcc_rows.is_none()
            && self.header.allows_batches(&self.table);
        let columns = self.usual_columns.filter(|_| is_ready)?;
        self.batch.values.resize_with(self.cells.len(), Numbers::default);
        dispatch!(self.table.cells.level, simd => self.fill_batch(simd));
        let (text, split, lines) = self.table.cells.simple_rows();
        let text = (self.table.cells.level, text);
        let grid = split.grid(lines);
        self.batch.read_heads(text, (self.header.id, self.header.times), grid);
        self.batch.end_at(self.batch.len());
        if self.batch.len() == 0 {
            return None;
        }
        let unread = Some(UnreadValues { text, grid, cells: &self.cells });
        Some(DispatchBatch {
            rows: &mut self.batch,
            unread,
            cache: &self.header.cache,
            earlier: self.header.rows,
            columns,
            tables,
        })
    }

    fn split(&self, count: usize) -> Option<SourceParts> {
        let id = self.header.id.filter(|_| self.has_row)?;
        let part = |table| -> Box<dyn Source + Send> {
            Box::new(Self {
                table,
                header: self.header.clone(),
                cells: self.cells.clone(),
                stretches: self.stretches.clone(),
                all: self.all.clone(),
                variants: HashMap::new(),
                batch: BatchRows::default(),
                failure: None,
                ..*self
            })
        };
        Some(csv_parts::split(&self.table, id, count)?.into_iter().map(part).collect())
    }
}

impl Wide {
    /// Takes the current row and those after it, for as long as they are split and plain.
    #[inline(always)]
    fn fill_batch<S: Simd>(&mut self, simd: S) {
        let Self { table, header, stretches, batch, .. } = self;
        let (text, split, lines) = table.cells.simple_rows();
        let mut rows = split.even_rows(text, &lines[..lines.len().min(batch.most_len())]);
        if rows.width() != table.names.len() {
            return;
        }
        // A stretch is about as long in each row, so this order makes its branches foreseeable.
        for stretch in &*stretches {
            let mut sound = 0;
            while sound < rows.len && are_decimals(simd, rows.row(sound), stretch) {
                sound += 1;
            }
            rows.len = sound;
        }
        for at in 0..rows.len {
            let Some(description) = header.cache.find(simd, rows.row(at)) else { return };
            batch.descriptions.push(description as u32);
        }
    }

    /// Moves past the last batch. That could not be done while its text was in use.
    #[inline(always)]
    fn pass_batch(&mut self, tables: &mut Tables) {
        let Some(after_first) = self.batch.len().checked_sub(1) else { return };
        self.header.rows += self.batch.len() as u64;
        self.batch.clear();
        self.table.cells.pass_simple_rows(after_first);
        let advanced = self.table.advance_sound(tables);
        self.has_row = matches!(advanced, Ok(true));
        self.failure = advanced.err();
    }

    #[inline]
    fn read_dispatch(&mut self, tables: &mut Tables, row: &mut Row) -> Result<()> {
        self.header.read(&self.table, tables, row)?;
        row.values.clear();
        let mut rows = 0;
        let mut has_blank = false;
        loop {
            has_blank |= self.append_row(tables, &mut row.values)?;
            rows += 1;
            self.has_row = self.table.advance_sound(tables)?;
            match self.id_of_xcc_rows {
                Some(id) if self.has_row && self.table.whole(id)? == row.id => {}
                _ => break,
            }
        }
        let is_ready = rows == 1 && !has_blank;
        if is_ready && let Some(usual) = self.usual_columns {
            row.columns = usual;
            return Ok(());
        }
        let blanks = if is_ready { Vec::new() } else { transpose(&mut row.values, rows) };
        row.columns = self.variant(tables, (rows, blanks)).map_err(|c| self.table.error(c))?;
        self.usual_columns = self.usual_columns.or(is_ready.then_some(row.columns));
        Ok(())
    }
}
