//! Ties dispatches to the ranges and the clock of their run.

use super::files::files_of_run;
use super::ranges::RangeIndex;
use crate::dump::Dump;
use crate::import::source::{Source, Sources};
use crate::import::{
    Concern, DispatchBatch, Input, InputFormat, Occurrence, Result, Row, Tables, Text, formats,
};
use std::path::{Path, PathBuf};
use std::rc::Rc;

/// Each pass is a run with times of its own. The trace stands for them all, or else the first.
pub fn timeline_file<'a>(passes: &'a [PathBuf], added: &[InputFormat]) -> Option<&'a PathBuf> {
    let is_trace = |path: &PathBuf| -> Result<bool> {
        let (mut tables, mut row) = (Tables::default(), Row::default());
        let mut sources = formats::open(Input::open(path)?, added, &mut tables)?;
        let has_row = sources.first_mut().map_or(Ok(false), |it| it.read(&mut tables, &mut row))?;
        Ok(has_row && row.values.len() == 0)
    };
    // Traces are listed last.
    let trace = passes.last().filter(|last| passes.len() > 1 && is_trace(last).unwrap_or(false));
    trace.or(passes.first())
}

/// A source whose rows also get their range and their launch.
pub struct Placed {
    source: Box<dyn Source>,
    path: PathBuf,
    /// `None` for a dump, whose dispatches name their ranges, or if no ranges are wanted.
    ranges: Option<Rc<RangeIndex>>,
    /// Set if the spans are in tables of their own, which are those of one process.
    is_one_process: bool,
    is_timeline: bool,
}

impl Placed {
    /// Wraps the sources of the file at `path`.
    pub fn all(
        sources: Sources,
        path: &Path,
        is_timeline: bool,
        with_ranges: bool,
        tables: &mut Tables,
    ) -> Result<Sources> {
        let files = files_of_run(path);
        let is_one_process = files != [path];
        // A pipe can be read only once.
        let is_readable = path.is_file() && !sources.is_empty();
        let is_dump = is_readable && Dump::recognises(Text::open(path)?.head());
        let mut ranges = None;
        if with_ranges && is_readable && !is_dump {
            let (index, warnings) = RangeIndex::new(&files)?;
            tables.warnings.extend(warnings);
            ranges = Some(Rc::new(index));
        }
        let place = |(position, source)| -> Box<dyn Source> {
            let is_timeline = is_timeline && position == 0;
            let (path, ranges) = (path.into(), ranges.clone());
            Box::new(Self { source, path, ranges, is_one_process, is_timeline })
        };
        Ok(sources.into_iter().enumerate().map(place).collect())
    }
}

impl Source for Placed {
    fn read(&mut self, tables: &mut Tables, row: &mut Row) -> Result<bool> {
        row.range = None;
        if !self.source.read(tables, row)? {
            return Ok(false);
        }
        let process = if self.is_one_process { 0 } else { row.process };
        if let Some(ranges) = &self.ranges {
            let by_start = || {
                let path = ranges.by_start(process, row);
                path.inspect(|_| tables.warn(&self.path, Concern::RangesWithoutCalls))
            };
            row.range =
                ranges.by_correlation((process, row.correlation)).or_else(by_start).cloned();
        }
        let &mut Row { gpu, queue, correlation, .. } = row;
        let launch = |[start_ns, end_ns]: [u64; 2]| Occurrence {
            process,
            gpu,
            queue,
            correlation,
            start_ns,
            end_ns,
        };
        match (row.times().filter(|_| self.is_timeline).map(launch), &mut row.launch) {
            (Some(launch), Some(last)) => **last = launch,
            (launch, own) => *own = launch.map(Box::new),
        }
        Ok(true)
    }

    fn read_batch<'a>(&'a mut self, tables: &'a mut Tables) -> Option<DispatchBatch<'a>> {
        // A batch has times, but no ranges.
        if self.ranges.is_none() && self.is_timeline {
            self.source.read_batch(tables)
        } else {
            None
        }
    }

    fn passes(&self) -> Option<usize> {
        self.source.passes()
    }
}
