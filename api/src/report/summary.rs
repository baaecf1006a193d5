//! One line on what was read.

use crate::Dataset;
use std::collections::BTreeMap;
use std::{fmt, sync::Arc};
use wavetally_formats::human::counted;
use wavetally_formats::import::{Grouping, Skipped};

/// What a report was made from. It displays as one line.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Summary {
    /// How many ranks there are.
    pub ranks: usize,
    /// The most passes that one has.
    pub passes: usize,
    /// How many ranks have fewer.
    pub incomplete_ranks: usize,
    /// The dispatches of all ranks, selected or not; `None` before they have been read.
    pub dispatches: Option<u64>,
    /// Each kind of GPU, and how many the ranks have used. One that two have shared counts twice.
    pub gpus: BTreeMap<Arc<str>, u64>,
    /// How many files are left out as copies or as damaged.
    pub skipped_files: usize,
    /// What files were taken to be, where they could as well have been something else.
    pub assumed: Vec<Grouping>,
    /// Set if the ranks are separate runs.
    pub are_runs: bool,
}

impl Dataset {
    /// What is known before anything is read. Each file is taken to be one pass.
    pub fn summary(&self) -> Summary {
        let found = &self.found;
        let assumed =
            [(found.assumes_ranks, Grouping::Ranks), (found.assumes_passes, Grouping::Passes)];
        let skipped = found.skipped.iter().filter(|(_, why)| !matches!(why, Skipped::NoDispatches));
        let mut summary = Summary {
            skipped_files: skipped.count(),
            assumed: assumed.into_iter().filter_map(|(is, it)| is.then_some(it)).collect(),
            are_runs: self.session.grouping == Some(Grouping::Runs),
            ..Summary::default()
        };
        let mut ranks_by_passes = BTreeMap::new();
        found
            .ranks
            .iter()
            .for_each(|it| *ranks_by_passes.entry(it.passes().len()).or_default() += 1);
        summary.set_ranks(&ranks_by_passes);
        summary
    }
}

impl Summary {
    /// Takes how many ranks have each number of passes.
    pub(super) fn set_ranks(&mut self, ranks_by_passes: &BTreeMap<usize, usize>) {
        let (&passes, &complete) = ranks_by_passes.last_key_value().unwrap_or((&0, &0));
        self.ranks = ranks_by_passes.values().sum();
        self.passes = passes;
        self.incomplete_ranks = self.ranks - complete;
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ranks = if self.are_runs { ["run", "separate runs"] } else { ["rank", "ranks"] };
        write!(f, "Read {}", counted(self.ranks as u64, ranks))?;
        if self.passes > 0 {
            write!(f, ", {}", counted(self.passes as u64, ["pass", "passes"]))?;
        }
        if self.incomplete_ranks > 0 {
            write!(f, " (fewer in {})", counted(self.incomplete_ranks as u64, ranks))?;
        }
        if let Some(dispatches) = self.dispatches {
            write!(f, " and {}", counted(dispatches, ["dispatch", "dispatches"]))?;
        }
        for (position, (kind, &count)) in self.gpus.iter().enumerate() {
            let before = if position == 0 { ", from" } else { " and" };
            write!(f, "{before} {} ({kind})", counted(count, ["GPU", "GPUs"]))?;
        }
        if self.skipped_files > 0 {
            write!(f, "; {} skipped", counted(self.skipped_files as u64, ["file", "files"]))?;
        }
        if self.assumed.contains(&Grouping::Ranks) {
            f.write_str("; the ranks are pooled, though they could be separate runs")?;
        }
        if self.assumed.contains(&Grouping::Passes) {
            f.write_str("; files with different counters are joined as passes")?;
        }
        Ok(())
    }
}
