//! Panels compiled for one machine.

use super::{Machine, NO_FORMULA, Panels, Row};
use crate::Per;
use std::num::NonZeroUsize;
use wavetally_engine::expr::Statistic;
use wavetally_engine::{
    Catalog, Counter, Device, Metric, MetricError, Options, Resolver, Series, Topology,
};

/// Parts a level file from a column in the name that the engine knows the column by.
const LEVEL_END: char = ':';

/// What `cli_style: simple_box` makes of an expression.
const BOX_PLOT: [(&str, Statistic); 5] = [
    ("Min", Statistic::Min),
    ("Q1", Statistic::Quantile(0.25)),
    ("Median", Statistic::Quantile(0.5)),
    ("Q3", Statistic::Quantile(0.75)),
    ("Max", Statistic::Max),
];

/// A column of a profile that formulas read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Column<'a> {
    /// Such as `TCC_HIT[3]` or `Grid_Size`.
    pub name: &'a str,
    /// The level file to take it from, such as `SQ_LEVEL_WAVES`.
    pub level: Option<&'a str>,
}

impl<'a> Column<'a> {
    /// The column behind one of [`Resolver::series_columns`].
    fn of(name: &'a str) -> Self {
        match name.rsplit_once(LEVEL_END) {
            Some((level, name)) => Self { name, level: Some(level) },
            None => Self { name, level: None },
        }
    }

    fn without_index(self) -> &'a str {
        self.name.split('[').next().unwrap_or(self.name)
    }

    /// The level counter whose accumulation it is, if it is one.
    pub fn accumulates(self) -> Option<&'a str> {
        let name = self.without_index();
        if name == "SQ_ACCUM_PREV_HIRES" { self.level } else { name.strip_suffix("_ACCUM") }
    }

    /// What to count for this column. Any instance, and the sum, take the same register.
    pub fn counter_name(self) -> String {
        let name = self.without_index();
        match self.accumulates() {
            Some(level) => format!("accumulate({level},HIGH_RES)"),
            None => name.strip_suffix("_sum").unwrap_or(name).into(),
        }
    }

    /// The counters that give this column: none if it describes the dispatch.
    pub fn counters(self, resolver: &mut Resolver<'_>) -> Result<Vec<Counter>, MetricError> {
        if DISPATCH_COLUMNS.contains(&self.name) {
            return Ok(Vec::new());
        }
        let is_defined = self.level.is_none() && resolver.catalog().get(self.name).is_some();
        let metric =
            resolver.metric(&if is_defined { self.name.into() } else { self.counter_name() })?;
        resolver.counters(&metric)
    }
}

const DISPATCH_COLUMNS: [&str; 10] = [
    "Start_Timestamp",
    "End_Timestamp",
    "Grid_Size",
    "Workgroup_Size",
    "Wave_Size",
    "Arch_VGPR",
    "Accum_VGPR",
    "SGPR",
    "LDS_Per_Workgroup",
    "Scratch_Per_Workitem",
];

/// One formula of a row.
#[derive(Debug)]
pub struct Cell<'a> {
    /// Its row.
    pub row: &'a Row,
    /// Its heading, such as `Avg`.
    pub heading: &'a str,
    /// The formula, or what is wrong with it. One faulty cell spoils no other.
    pub formula: Result<Metric, MetricError>,
    /// Set if the panel gives it no formula.
    pub is_empty: bool,
    /// The `$variables` that it needs, and that the machine has no value for.
    pub unknown_variables: Vec<&'a str>,
}

impl Cell<'_> {
    /// What is wrong with its formula. The instances of a template share one fault, which only the
    /// first reports.
    pub fn fault(&self, instance: usize) -> Option<&MetricError> {
        self.formula.as_ref().err().filter(|_| instance == 0)
    }

    /// Whether `value` is a share outside 0 to 100%, or is negative, as no count, rate or time is.
    pub fn is_impossible(&self, value: f64) -> bool {
        let is_share = || {
            let unit = self.row.unit.to_lowercase();
            let in_percent =
                (unit.starts_with("pct") || unit == "percent") && self.heading != "Peak";
            in_percent || matches!(self.heading, "Pct of Peak" | "Percent of Peak")
        };
        value < 0.0 || (value > 100.0 * (1.0 + 1e-9) && is_share())
    }
}

/// Every cell of some rows, checked.
#[derive(Debug)]
pub struct Sheet<'a> {
    cells: Vec<Cell<'a>>,
    resolver: Resolver<'a>,
    instances: NonZeroUsize,
}

/// What the formulas of some panels can name besides columns.
#[derive(Debug)]
pub struct Variables<'a> {
    machine: &'a Machine,
    per: Per,
    catalog: Catalog,
    device: Device,
}

impl Panels {
    /// Those of a machine, with amounts as `per` says.
    pub fn variables<'a>(&self, machine: &'a Machine, per: Per) -> Variables<'a> {
        // Formulas read columns, never counters, so the device needs no blocks.
        let topology =
            Topology { xccs: 1, shader_engines: 1, compute_units: 1, arrays_per_engine: 1 };
        let device = Device::new(&machine.arch, &machine.arch, topology, Vec::new());
        Variables { machine, per, catalog: machine.catalog(self, per), device }
    }
}

impl<'a> Sheet<'a> {
    /// Checks every formula of `rows`, which are one of [`Panels::stretches`].
    pub fn new(rows: &'a [Row], variables: &'a Variables<'_>) -> Self {
        let &Variables { machine, per, ref catalog, ref device } = variables;
        let mut resolver = Resolver::new(catalog, device, Options::default());
        let headings = rows.iter().flat_map(|row| &row.formulas).map(|(heading, _)| heading);
        let count = headings.map(|it| if it.is_some() { 1 } else { BOX_PLOT.len() }).sum();
        let mut cells = Vec::with_capacity(count);
        for row in rows {
            let prefix = row.level.as_ref().map(|level| format!("{level}{LEVEL_END}"));
            let prefix = prefix.as_deref().unwrap_or_default();
            // Most rows have one expression, which need be checked only once.
            let at_once = row.statistics_of_one().and_then(|(operand, statistics)| {
                resolver.panel_statistics(operand, prefix, &statistics).ok()
            });
            let mut checked = at_once.into_iter().flatten();
            for (heading, text) in &row.formulas {
                let unknown_variables = machine.lacks(text, per);
                let cell = |heading, formula| Cell {
                    row,
                    heading,
                    formula,
                    is_empty: text.trim() == NO_FORMULA,
                    unknown_variables: unknown_variables.clone(),
                };
                if let Some(heading) = heading {
                    let formula =
                        checked.next().map_or_else(|| resolver.panel_formula(text, prefix), Ok);
                    cells.push(cell(heading, formula));
                    continue;
                }
                let headings = BOX_PLOT.map(|(heading, _)| heading).into_iter();
                match resolver.panel_statistics(text, prefix, &BOX_PLOT.map(|(_, it)| it)) {
                    Ok(all) => {
                        cells.extend(headings.zip(all).map(|(heading, it)| cell(heading, Ok(it))))
                    }
                    Err(error) => cells.extend(headings.map(|it| cell(it, Err(error.clone())))),
                }
            }
        }
        Self { cells, resolver, instances: rows.first().map_or(NonZeroUsize::MIN, Row::instances) }
    }

    /// How many times its rows repeat: once, unless they are templates.
    pub fn instances(&self) -> usize {
        self.instances.get()
    }

    /// The instance and the cells of each row, with templates written out.
    pub fn rows(&self) -> impl Iterator<Item = (usize, &[Cell<'_>])> {
        (0..self.instances()).flat_map(|instance| {
            let rows = self.cells.chunk_by(|a, b| std::ptr::eq(a.row, b.row));
            rows.map(move |cells| (instance, cells))
        })
    }

    /// The columns that a cell reads, also through `$variables`.
    pub fn columns(&self, cell: &Cell<'_>) -> Vec<Column<'_>> {
        let names = cell.formula.iter().filter_map(|formula| self.resolver.columns(formula).ok());
        names.flatten().map(Column::of).collect()
    }

    /// A series that computes the sound cells, in order.
    pub fn series(&self) -> Result<Series, MetricError> {
        let formulas = self.cells.iter().flat_map(|cell| &cell.formula);
        self.resolver.compile_series_for(formulas, self.instances)
    }

    /// The columns that such a series takes.
    pub fn series_columns<'s>(&'s self, series: &Series) -> impl Iterator<Item = Column<'s>> {
        self.resolver.series_columns(series).map(Column::of)
    }

    /// The names that one of its columns has in a profile. In templates, `X[0]` stands for the
    /// column of each instance.
    pub fn names_of(&self, column: Column<'_>) -> impl ExactSizeIterator<Item = String> {
        let stem = column.name.strip_suffix("[0]");
        (0..stem.map_or(1, |_| self.instances())).map(move |instance| match stem {
            Some(stem) => [stem, "[", itoa::Buffer::new().format(instance), "]"].concat(),
            None => column.name.into(),
        })
    }
}
