//! Compiles and evaluates panels. They are cut into sections, which threads work on apart.

use super::cells::FilledRows;
use crate::report::analysis::KernelFilter;
use crate::{Error, Per, Result, Selection};
use hashbrown::HashMap;
use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};
use wavetally_engine::Series;
use wavetally_formats::import::{DispatchReader, PanelColumn, PanelColumns, Warning};
use wavetally_formats::threads;
use wavetally_metrics_db::load::panels::{Column, Panels, Sheet, Variables};

/// Rows that are no templates make this many sections. It is the same on every machine, and so are
/// the limits that a section can reach.
const SECTIONS: usize = 8;

/// Dispatches go to the thread that evaluates them in batches of about this many numbers.
const BATCH_NUMBERS: usize = 64 << 10;

struct Section<'a> {
    sheet: Sheet<'a>,
    series: Series,
    /// For each column that the series takes, its numbers among those of all sections: one, or one
    /// for each instance.
    places: Vec<Range<usize>>,
}

pub struct Sections<'a> {
    all: Vec<Section<'a>>,
    columns: Vec<PanelColumn>,
    /// The positions of the columns that no dispatch has had, in order.
    absent: Vec<usize>,
}

impl<'a> Sections<'a> {
    pub fn compile(panels: &'a Panels, variables: &'a Variables<'_>) -> Result<Self> {
        let compile = |rows| -> Result<_> {
            let sheet = Sheet::new(rows, variables);
            let series = sheet.series()?;
            Ok(Section { sheet, series, places: Vec::new() })
        };
        let compiled = threads::map(panels.stretches(SECTIONS).into_iter(), compile);
        let mut all: Vec<_> = compiled.into_iter().collect::<Result<_>>()?;
        let (mut columns, mut known) = (Vec::new(), HashMap::new());
        for Section { sheet, series, places } in &mut all {
            for column in sheet.series_columns(series) {
                let names = sheet.names_of(column);
                let place = known.entry((column, names.len())).or_insert_with(|| {
                    let (first, level) = (columns.len(), || column.level.map(String::from));
                    columns.extend(names.map(|name| PanelColumn { name, level: level() }));
                    first..columns.len()
                });
                places.push(place.clone());
            }
        }
        drop(known);
        Ok(Self { all, absent: Vec::from_iter(0..columns.len()), columns })
    }

    /// Forgets what has been read.
    pub fn clear(&mut self) -> Result<()> {
        self.absent = Vec::from_iter(0..self.columns.len());
        for section in &mut self.all {
            section.series = section.sheet.series()?;
        }
        Ok(())
    }

    /// Reads on this thread and evaluates on another. `None` if the rank must be sorted first.
    pub fn read(
        &mut self,
        mut reader: DispatchReader<'_>,
        selection: &Selection,
    ) -> Result<Option<Vec<Warning>>> {
        let width = self.columns.len();
        let mut finder = PanelColumns::new(&self.columns);
        let mut filter = KernelFilter::default();
        let batch_len = BATCH_NUMBERS.div_ceil(width + 1);
        let mut read_batch = || -> Result<Option<(usize, Vec<f64>)>> {
            let mut numbers = Vec::with_capacity(batch_len * width);
            let mut dispatches = 0;
            while dispatches < batch_len
                && let Some(dispatch) = reader.read()?
            {
                if filter.keeps(selection, dispatch) {
                    numbers.extend_from_slice(finder.numbers(dispatch));
                    dispatches += 1;
                }
            }
            Ok((dispatches > 0).then_some((dispatches, numbers)))
        };
        let evaluated = Mutex::new((&mut self.all, &mut self.absent));
        let add_batch = |batch: Result<(usize, Vec<f64>)>, _: &mut ()| -> Result<()> {
            let (dispatches, numbers) = batch?;
            let (sections, absent) = &mut *evaluated.lock().unwrap_or_else(PoisonError::into_inner);
            let row = |dispatch: usize| &numbers[dispatch * width..][..width];
            absent.retain(|&at| (0..dispatches).all(|dispatch| row(dispatch)[at].is_nan()));
            for Section { series, places, .. } in sections.iter_mut() {
                series.push_many(dispatches, |dispatch, column| {
                    &row(dispatch)[places[column].clone()]
                })?;
            }
            Ok(())
        };
        let first = read_batch()?;
        let is_any_kept = first.is_some();
        match first {
            Some(first) if first.0 == batch_len => {
                let later = std::iter::from_fn(|| read_batch().transpose());
                let batches = [Ok(first)].into_iter().chain(later);
                threads::in_order(1, batches, || add_batch, |()| Ok(()))?;
            }
            // It is not worth a thread.
            Some(only) => add_batch(Ok(only), &mut ())?,
            None => {}
        }
        let Some(warnings) = reader.finish()? else { return Ok(None) };
        if is_any_kept { Ok(Some(warnings)) } else { Err(Error::NothingKept) }
    }

    pub fn finish(self, per: Per) -> Result<FilledRows> {
        let finish = |section: Section<'_>| -> Result<_> {
            let Section { sheet, series, places } = section;
            let mut absent = vec![BTreeSet::<Column<'_>>::new(); sheet.instances()];
            for (column, place) in sheet.series_columns(&series).zip(places) {
                for (absent, at) in absent.iter_mut().zip(place.cycle()) {
                    absent.extend(self.absent.binary_search(&at).is_ok().then_some(column));
                }
            }
            let mut rows = FilledRows::default();
            rows.fill(&sheet, series.finish()?, &absent, per);
            Ok(rows)
        };
        let mut all = FilledRows::default();
        for rows in threads::map(self.all.into_iter(), finish) {
            all.append(rows?);
        }
        Ok(all)
    }
}
