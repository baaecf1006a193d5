//! Gives each cell of a panel its value and flag, and says what is amiss.

use super::{PanelCell, PanelReport, PanelRow};
use crate::{Diagnostic, Per};
use hashbrown::HashSet;
use std::collections::BTreeSet;
use std::sync::Arc;
use wavetally_engine::{Flags, Metric};
use wavetally_metrics_db::load::panels::{Column, Sheet};

#[derive(Default)]
pub struct FilledRows {
    rows: Vec<PanelRow>,
    diagnostics: Vec<Diagnostic>,
    /// The counters and variables that cells lack.
    absent: BTreeSet<String>,
    /// The rows that have an impossible cell.
    impossible: BTreeSet<String>,
}

impl FilledRows {
    /// `values` has one for each sound cell. For each instance, `absent_columns` has those that no
    /// dispatch has.
    pub fn fill(
        &mut self,
        sheet: &Sheet<'_>,
        values: Vec<f64>,
        absent_columns: &[BTreeSet<Column<'_>>],
        per: Per,
    ) {
        let mut values = values.into_iter();
        let mut texts = HashSet::<Arc<str>>::new();
        let mut shared = |text: &str| texts.get_or_insert_with(text, |text| text.into()).clone();
        for (instance, cells) in sheet.rows() {
            let (row, absent_columns) = (cells[0].row, &absent_columns[instance]);
            let mut filled = Vec::with_capacity(cells.len());
            let (mut last_text, mut lacking) = (None, Vec::new());
            for cell in cells {
                let value =
                    cell.formula.as_ref().ok().and_then(|_| values.next()).unwrap_or(f64::NAN);
                if let Some(error) = cell.fault(instance) {
                    self.diagnostics
                        .push(Diagnostic::FaultyCell(row.label(instance), error.clone()));
                }
                // The cells of most rows have one expression.
                let text = cell.formula.as_ref().ok().map(Metric::name);
                if std::mem::replace(&mut last_text, text) != text && !absent_columns.is_empty() {
                    lacking = sheet.columns(cell);
                    lacking.retain(|column| absent_columns.contains(column));
                    // With a level file, all its columns are absent, though another file has them.
                    let lacks_file = lacking.iter().any(|it| it.accumulates().is_some());
                    let is_cause = |it: &&Column<'_>| {
                        !lacks_file || it.level.is_none() || it.accumulates().is_some()
                    };
                    let causes = lacking.iter().filter(is_cause);
                    self.absent.extend(causes.map(|column| column.counter_name()));
                }
                let value = if lacking.is_empty() { value } else { f64::NAN };
                let flags = match value.is_nan() {
                    false => Flags::IMPOSSIBLE.when(cell.is_impossible(value)),
                    true if cell.is_empty => Flags::NOT_APPLICABLE,
                    true if cell.formula.is_err() => Flags::MISSING,
                    true if lacking.is_empty() && cell.unknown_variables.is_empty() => {
                        Flags::UNDEFINED
                    }
                    true => {
                        self.absent
                            .extend(cell.unknown_variables.iter().map(|&name| name.to_owned()));
                        Flags::MISSING
                    }
                };
                if flags == Flags::IMPOSSIBLE {
                    self.impossible.insert(row.label(instance));
                }
                filled.push(PanelCell { heading: shared(cell.heading), value, flags });
            }
            self.rows.push(PanelRow {
                table: shared(&row.table),
                id: row.id(instance),
                title: shared(&row.title),
                metric: row.metric(instance),
                unit: shared(&row.unit(per)),
                cells: filled,
            });
        }
    }

    pub fn append(&mut self, later: Self) {
        self.rows.extend(later.rows);
        self.diagnostics.extend(later.diagnostics);
        self.absent.extend(later.absent);
        self.impossible.extend(later.impossible);
    }

    pub fn end(self, report: &mut PanelReport) {
        report.rows = self.rows;
        report.diagnostics.extend(self.diagnostics);
        if !self.absent.is_empty() {
            report.diagnostics.push(Diagnostic::MissingColumns(Vec::from_iter(self.absent)));
        }
        if !self.impossible.is_empty() {
            report.diagnostics.push(Diagnostic::ImpossibleCells(Vec::from_iter(self.impossible)));
        }
        Diagnostic::remove_repeats(&mut report.diagnostics);
    }
}
