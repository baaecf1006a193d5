//! The result of running panels.

use crate::Diagnostic;
use std::path::PathBuf;
use std::sync::Arc;
use wavetally_engine::Flags;
use wavetally_formats::table::{Field, Kind, Table};

/// Every row of some panels, with its values.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct PanelReport {
    /// In the order of the panels.
    pub rows: Vec<PanelRow>,
    /// The panel files that were read.
    pub files: Vec<PathBuf>,
    /// What a reader should know.
    pub diagnostics: Vec<Diagnostic>,
}

/// One metric of a panel's table.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PanelRow {
    /// The id of its table, such as `2.1`.
    pub table: Arc<str>,
    /// Its own id, such as `2.1.0`.
    pub id: String,
    /// The title of its table.
    pub title: Arc<str>,
    /// Its name.
    pub metric: String,
    /// Its unit.
    pub unit: Arc<str>,
    /// Its values.
    pub cells: Vec<PanelCell>,
}

/// One value of a [`PanelRow`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PanelCell {
    /// Such as `Avg`.
    pub heading: Arc<str>,
    /// NaN if it has none.
    pub value: f64,
    /// Why it has no value, or `impossible`.
    pub flags: Flags,
}

impl PanelReport {
    /// A row for each cell.
    pub fn table(&self) -> Table {
        let text = |name| (name, Kind::Text);
        let mut table = Table::new(&[
            text("panel"),
            text("metric"),
            text("column"),
            ("value", Kind::Real),
            text("unit"),
            text("flags"),
        ]);
        for row in &self.rows {
            let panel = [&row.id, " ", &row.title].concat();
            // As rocprof-compute prints units, so that scripts made for it match: `GB/s` is `Gb/s`.
            let (first, rest) = row.unit.split_at(row.unit.ceil_char_boundary(1));
            let unit = first.to_uppercase() + &rest.to_lowercase();
            for PanelCell { heading, value, flags } in &row.cells {
                let [panel, metric, heading, unit] =
                    [&*panel, &row.metric, heading, &unit].map(Field::Text);
                table.push(&[
                    panel,
                    metric,
                    heading,
                    Field::Real(*value),
                    unit,
                    Field::Shown(flags),
                ]);
            }
        }
        table
    }
}
