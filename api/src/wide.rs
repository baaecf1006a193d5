//! Tables with a column for each metric, and the streaming of dispatches as tables.

use crate::{By, Dataset, Diagnostic, Flags, KernelReport, MetricValue, Query, Report, Result};
use hashbrown::HashMap;
use std::collections::BTreeMap;
use std::fmt::Write;
use std::io;
use std::sync::Arc;
use std::sync::mpsc::SyncSender;
use wavetally_engine::Coordinates;
use wavetally_formats::table::{Field, Kind, Table};
use wavetally_formats::threads;

/// Streamed dispatches are handed over once they have this many rows together.
const ROWS_AT_ONCE: usize = 4096;

/// How a table of metrics is laid out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TableLayout {
    /// A row for each value, as [`Report::table`] gives.
    #[default]
    Long,
    /// A column for each metric, as [`Report::wide_table`] gives.
    Wide,
}

/// The metrics of some kernels, as columns.
#[derive(Clone, Debug, Default)]
pub struct MetricColumns {
    names: Vec<Arc<str>>,
    positions: HashMap<Arc<str>, usize>,
}

impl MetricColumns {
    /// Every metric that any of `kernels` has, in the order in which they first appear.
    pub fn new(kernels: &[KernelReport]) -> Self {
        let mut columns = Self::default();
        for value in kernels.iter().flat_map(|kernel| &kernel.values) {
            if !columns.positions.contains_key(&value.metric) {
                columns.positions.insert(value.metric.clone(), columns.names.len());
                columns.names.push(value.metric.clone());
            }
        }
        columns
    }

    /// The metrics, as they were asked for.
    pub fn names(&self) -> &[Arc<str>] {
        &self.names
    }

    /// For each place in the GPU that `kernel` has values of, a cell for each column.
    pub fn rows<'a>(
        &self,
        kernel: &'a KernelReport,
    ) -> BTreeMap<Coordinates, Vec<Option<&'a MetricValue>>> {
        let mut rows = BTreeMap::new();
        for (guess, value) in kernel.values.iter().enumerate() {
            // Most kernels have every metric once, in the order of the columns.
            let is_guessed = self.names.get(guess) == Some(&value.metric);
            let position =
                if is_guessed { Some(&guess) } else { self.positions.get(&value.metric) };
            let Some(&position) = position else { continue };
            let row = rows.entry(value.coordinates).or_insert_with(|| vec![None; self.names.len()]);
            row[position] = Some(value);
        }
        if rows.is_empty() {
            rows.insert(Coordinates::default(), vec![None; self.names.len()]);
        }
        rows
    }
}

/// A column that says which row this is. Its cell is null unless the query keeps that apart.
type Key = (&'static str, Kind, for<'a> fn(&'a KernelReport) -> Field<'a>);

const KEYS: &[Key] = &[
    ("kernel", Kind::Text, |kernel| Field::Text(&kernel.name)),
    ("dispatch", Kind::Integer, |kernel| whole(kernel.dispatch.map(|(id, _)| id))),
    ("rank", Kind::Integer, |kernel| whole(kernel.gpu.map(|(rank, _)| rank as u64))),
    ("gpu", Kind::Integer, |kernel| whole(kernel.gpu.map(|(_, gpu)| gpu))),
    ("shape", Kind::Text, |kernel| kernel.label(By::Shape).map_or(Field::Null, Field::Text)),
    ("queue", Kind::Text, |kernel| kernel.label(By::Queue).map_or(Field::Null, Field::Text)),
    ("range", Kind::Text, |kernel| kernel.label(By::Range).map_or(Field::Null, Field::Text)),
    ("family", Kind::Text, |kernel| kernel.label(By::Family).map_or(Field::Null, Field::Text)),
];

fn whole(number: Option<u64>) -> Field<'static> {
    number.map_or(Field::Null, Field::Whole)
}

/// The columns of a wide table.
struct WideColumns {
    keys: Vec<&'static Key>,
    has_coordinates: bool,
    metrics: MetricColumns,
}

impl WideColumns {
    /// The keys that `first` has, and the metrics of `kernels`.
    fn new(first: &KernelReport, kernels: &[KernelReport]) -> Self {
        let mut values = kernels.iter().flat_map(|kernel| &kernel.values);
        Self {
            keys: KEYS.iter().filter(|(.., cell)| !matches!(cell(first), Field::Null)).collect(),
            has_coordinates: values.any(|value| value.coordinates != Coordinates::default()),
            metrics: MetricColumns::new(kernels),
        }
    }

    fn empty_table(&self) -> Table {
        let mut columns = Vec::from_iter(self.keys.iter().map(|&&(name, kind, _)| (name, kind)));
        columns.extend(self.has_coordinates.then_some(("coordinates", Kind::Text)));
        columns.extend(self.metrics.names.iter().map(|name| (&**name, Kind::Real)));
        columns.extend([
            ("dispatches", Kind::Integer),
            ("device", Kind::Text),
            ("flags", Kind::Text),
        ]);
        Table::new(&columns)
    }

    fn add_rows(&self, kernel: &KernelReport, table: &mut Table) {
        for (coordinates, cells) in self.metrics.rows(kernel) {
            let mut flags = String::new();
            for value in cells.iter().flatten().filter(|value| value.flags != Flags::NONE) {
                let comma = if flags.is_empty() { "" } else { ", " };
                // It cannot fail in memory.
                let _ = write!(flags, "{comma}{}: {}", value.metric, value.flags);
            }
            let mut fields = Vec::with_capacity(self.keys.len() + cells.len() + 4);
            fields.extend(self.keys.iter().map(|(.., cell)| cell(kernel)));
            fields.extend(self.has_coordinates.then_some(Field::Shown(&coordinates)));
            fields.extend(cells.iter().map(|cell| cell.map_or(Field::Null, |it| it.value.into())));
            fields.extend([
                Field::Whole(kernel.dispatches),
                Field::Text(&kernel.device),
                Field::Text(&flags),
            ]);
            table.push(&fields);
        }
    }
}

impl Report {
    /// A row for each kernel, or whatever the query keeps apart, and a column for each metric.
    ///
    /// `kernel` and the columns of what is kept apart come first. After the metrics come
    /// `dispatches`, `device` and `flags`, which names each flagged metric.
    pub fn wide_table(&self) -> Table {
        let nothing = KernelReport::default();
        let columns = WideColumns::new(self.kernels.first().unwrap_or(&nothing), &self.kernels);
        let mut table = columns.empty_table();
        self.kernels.iter().for_each(|kernel| columns.add_rows(kernel, &mut table));
        table
    }
}

impl Dataset {
    /// As [`each_dispatch`](Self::each_dispatch), but `visit` gets tables of a few thousand rows.
    /// All have the same columns. It may keep the rows, with [`Table::take_rows`].
    pub fn each_dispatch_table(
        &self,
        query: &Query,
        layout: TableLayout,
        mut visit: impl FnMut(&mut Table) -> io::Result<()>,
    ) -> Result<Vec<Diagnostic>> {
        // Making a table takes about as long as writing it.
        threads::pipeline(
            |sender| self.send_dispatch_tables(query, layout, sender),
            |mut table| visit(&mut table),
        )
    }

    fn send_dispatch_tables(
        &self,
        query: &Query,
        layout: TableLayout,
        sender: SyncSender<Table>,
    ) -> Result<Vec<Diagnostic>> {
        let send = |table: &mut Table| sender.send(table.take_rows()).map_err(io::Error::other);
        let mut table = self.empty_report(query).table();
        let mut wide = None;
        let diagnostics = self.each_dispatch(query, |dispatch| {
            if layout == TableLayout::Wide && wide.is_none() {
                let columns = self.wide_columns(query, dispatch).map_err(io::Error::other)?;
                table = wide.insert(columns).empty_table();
            }
            match &wide {
                Some(columns) => columns.add_rows(dispatch, &mut table),
                None => dispatch.add_rows(&mut table),
            }
            if table.rows() >= ROWS_AT_ONCE {
                send(&mut table)?;
            }
            Ok(())
        })?;
        if table.rows() > 0 {
            send(&mut table)?;
        }
        Ok(diagnostics)
    }

    /// Later dispatches may have other default metrics or members of a preset than the `first`. A
    /// pooled report then finds them all.
    fn wide_columns(&self, query: &Query, first: &KernelReport) -> Result<WideColumns> {
        let columns = WideColumns::new(first, std::slice::from_ref(first));
        let is_as_asked = columns.metrics.names.iter().map(|name| &**name).eq(&query.metrics);
        let is_whole = first.values.iter().all(|value| !value.flags.contains(Flags::MISSING));
        if is_as_asked && is_whole && !query.metrics.is_empty() {
            return Ok(columns);
        }
        let pooled =
            self.report(&Query { by_dispatch: false, by_gpu: false, top: None, ..query.clone() })?;
        Ok(WideColumns::new(first, &pooled.kernels))
    }
}
