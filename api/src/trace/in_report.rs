//! Busy and idle time as part of a report, which one process makes, or several.

use super::GpuActivity;
use crate::{Dataset, Diagnostic, Query, RelayedDiagnostic, Report, Result};
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// The GPUs of some ranks, as they travel between processes.
#[derive(Default, Serialize, Deserialize)]
pub struct ActivityPart {
    gpus: Vec<GpuActivity>,
    diagnostics: Vec<RelayedDiagnostic>,
}

impl Dataset {
    /// Only a trace shows how busy the GPUs are. It is read again, which a pipe cannot be.
    fn shows_activity(&self, query: &Query, ranks: Range<usize>, is_counted: bool) -> bool {
        let are_files = || self.found.ranks[ranks].iter().all(|rank| rank.path().is_file());
        query.has_headlines() && !is_counted && are_files()
    }

    /// Reads these ranks on one thread, unless the report cannot come to show them.
    pub(crate) fn activity_part(
        &self,
        query: &Query,
        ranks: Range<usize>,
        is_counted: bool,
    ) -> Result<ActivityPart> {
        let mut part = ActivityPart::default();
        if self.shows_activity(query, ranks.clone(), is_counted) {
            for number in ranks {
                let own = self.activity_of_rank(query, number, 1)?;
                part.gpus.extend(own.gpus);
                part.diagnostics.extend(own.diagnostics.into_iter().map(RelayedDiagnostic::from));
            }
        }
        Ok(part)
    }

    /// Takes the GPUs from `parts`, which are in order. Without those, it reads the ranks.
    pub(crate) fn add_activity(
        &self,
        report: &mut Report,
        query: &Query,
        parts: Option<Vec<ActivityPart>>,
    ) -> Result<()> {
        let has_times = report.kernels.iter().any(|it| it.duration_ns.is_some());
        let ranks = 0..self.found.ranks.len();
        if !has_times || !self.shows_activity(query, ranks, report.summary.passes > 0) {
            return Ok(());
        }
        if let Some(parts) = parts {
            for part in parts {
                report.activity.extend(part.gpus);
                report.diagnostics.extend(part.diagnostics.into_iter().map(Diagnostic::Relayed));
            }
        } else {
            let all = self.with_progress(Default::default()).read_activity(query)?;
            report.activity = all.gpus;
            report.diagnostics.extend(all.diagnostics);
        }
        Diagnostic::remove_repeats(&mut report.diagnostics);
        Ok(())
    }
}
