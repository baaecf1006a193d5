//! Compiles and evaluates panels. They are cut into sections, which threads work on apart.

use super::cells::FilledRows;
use crate::report::analysis::KernelFilter;
use crate::{Error, Per, Result, Selection};
use hashbrown::HashMap;
use std::sync::{Mutex, PoisonError};
use wavetally_engine::Series;
use wavetally_formats::import::{PanelColumn, PanelColumns, RankFiles, ReadOptions, Warning};
use wavetally_formats::threads;
use wavetally_metrics_db::load::panels::{Column, Panels, Sheet, Variables};

/// It is the same on every machine, and so are the limits that a section can reach.
const SECTIONS: usize = 8;

/// Dispatches go to the thread that evaluates them in batches of about this many numbers.
const BATCH_NUMBERS: usize = 64 << 10;

struct Section<'a> {
    sheet: Sheet<'a>,
    series: Series,
    /// For each column that the series takes, its position among those of all sections.
    positions: Vec<usize>,
}

pub struct Sections<'a> {
    all: Vec<Section<'a>>,
    /// These two go together. A column is present if some dispatch has it.
    columns: Vec<PanelColumn>,
    is_present: Vec<bool>,
}

impl<'a> Sections<'a> {
    pub fn compile(panels: &'a Panels, variables: &'a Variables<'_>) -> Result<Self> {
        let compile = |rows| -> Result<_> {
            let sheet = Sheet::new(rows, variables);
            let (series, columns) = sheet.series()?;
            let owned = |it: Column<'_>| PanelColumn {
                name: it.name.into(),
                level: it.level.map(String::from),
            };
            let columns = Vec::from_iter(columns.into_iter().map(owned));
            Ok((sheet, series, columns))
        };
        let (mut all, mut columns, mut known) = (Vec::new(), Vec::new(), HashMap::new());
        threads::map_in_order(
            panels.stretches(SECTIONS).into_iter(),
            compile,
            |(sheet, series, own)| {
                let position = |column| {
                    *known.entry(column).or_insert_with_key(|column: &PanelColumn| {
                        columns.push(column.clone());
                        columns.len() - 1
                    })
                };
                all.push(Section {
                    sheet,
                    series,
                    positions: own.into_iter().map(position).collect(),
                });
                Ok(())
            },
        )?;
        Ok(Self { all, is_present: vec![false; columns.len()], columns })
    }

    /// Reads on this thread and evaluates on another. `None` if the rank must be sorted first.
    pub fn read(
        &mut self,
        rank: &RankFiles,
        options: ReadOptions,
        selection: &Selection,
    ) -> Result<Option<Vec<Warning>>> {
        if options.sorted {
            // What was read before is void.
            self.is_present.fill(false);
            for section in &mut self.all {
                section.series = section.sheet.series()?.0;
            }
        }
        let width = self.columns.len();
        let mut finder = PanelColumns::new(&self.columns);
        let mut reader = rank.read(ReadOptions { for_panels: true, ..options })?;
        let mut filter = KernelFilter::default();
        let mut is_any_kept = false;
        let mut read_batch = || -> Result<Option<(usize, Vec<f64>)>> {
            let mut numbers = Vec::with_capacity(BATCH_NUMBERS + width);
            let mut dispatches = 0;
            while dispatches * (width + 1) < BATCH_NUMBERS
                && let Some(dispatch) = reader.read()?
            {
                if filter.keeps(selection, dispatch) {
                    numbers.extend_from_slice(finder.numbers(dispatch));
                    dispatches += 1;
                    is_any_kept = true;
                }
            }
            Ok((dispatches > 0).then_some((dispatches, numbers)))
        };
        let evaluated = Mutex::new((&mut self.all, &mut self.is_present));
        let add_batch = |batch: Result<(usize, Vec<f64>)>, _: &mut ()| -> Result<()> {
            let (dispatches, numbers) = batch?;
            let (sections, is_present) =
                &mut *evaluated.lock().unwrap_or_else(PoisonError::into_inner);
            for row in numbers.chunks(width.max(1)) {
                is_present.iter_mut().zip(row).for_each(|(seen, value)| *seen |= !value.is_nan());
            }
            for Section { series, positions, .. } in sections.iter_mut() {
                series.push_many(dispatches, |row, column| {
                    numbers[row * width + positions[column]]
                })?;
            }
            Ok(())
        };
        let batches = std::iter::from_fn(|| read_batch().transpose());
        threads::in_order(1, batches, || add_batch, |()| Ok(()))?;
        let Some(warnings) = reader.finish()? else { return Ok(None) };
        if is_any_kept { Ok(Some(warnings)) } else { Err(Error::NothingKept) }
    }

    /// Hands the rows of each section to `append`, in order.
    pub fn finish(self, per: Per, mut append: impl FnMut(FilledRows)) -> Result<()> {
        let finish = |Section { sheet, series, positions }| -> Result<_> {
            let absent = positions.into_iter().filter(|&at| !self.is_present[at]);
            let absent = absent.map(|at| &self.columns[at]);
            let absent = absent.map(|it| Column { name: &it.name, level: it.level.as_deref() });
            let mut rows = FilledRows::default();
            rows.fill(&sheet, series.finish()?, &absent.collect(), per);
            Ok(rows)
        };
        threads::map_in_order(self.all.into_iter(), finish, |rows| {
            append(rows);
            Ok(())
        })
    }
}
