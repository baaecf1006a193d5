//! The time that each GPU is busy or idle, and what it waits on.

use super::intervals::Union;
use super::tally::Tallies;
use crate::report::analysis::Analysis;
use crate::report::reading::with_sorting;
use crate::{Dataset, Diagnostic, Error, Evidence, Finding, Query, Result};
use serde::{Deserialize, Serialize};
use std::fmt;
use wavetally_engine::{Flags, collect::SpanKind};
use wavetally_formats::human::{percent, time};
use wavetally_formats::import::{KernelNames, Warning, spans};
use wavetally_formats::table::{Field, Kind, Table};
use wavetally_formats::threads;

/// A wait is a finding from this share of a GPU's time on.
const LEAST_PERCENT: f64 = 20.0;
/// Fewer dispatches than this show no pattern of launches.
const LEAST_DISPATCHES: u64 = 20;
/// How many kernels of a GPU are held for rows that come out of order.
const HELD_KERNELS: usize = 1 << 16;

/// One GPU of one rank, from the start of its first kernel to the end of its last. It displays
/// as a sentence on its busy and idle time.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct GpuActivity {
    /// The rank's position in the dataset.
    pub rank: usize,
    /// The GPU's number within it.
    pub gpu: u64,
    /// Its dispatches that have times.
    pub dispatches: u64,
    /// The time in which at least one kernel ran.
    pub busy_ns: u64,
    /// The time in which none did.
    pub idle_ns: u64,
    /// The idle time in which a copy of its process ran.
    pub copy_wait_ns: u64,
    /// The other idle time that lies in gaps of at most 100 µs.
    pub launch_wait_ns: u64,
}

impl GpuActivity {
    /// Such as `GPU 2 of rank 0`.
    pub fn name(&self) -> String {
        format!("GPU {} of rank {}", self.gpu, self.rank)
    }

    /// The share of its time that `ns` is.
    pub fn percent(&self, ns: u64) -> f64 {
        100.0 * ns as f64 / (self.busy_ns + self.idle_ns) as f64
    }

    /// `waits-on-launches` and `waits-on-copies`, where they hold.
    pub fn findings(&self) -> Vec<Finding> {
        let launches = self.finding(
            self.launch_wait_ns,
            ["waits-on-launches", "Waits on launches", "launch_wait_percent"],
            "idle for {} of the time in short gaps between kernels",
            "Launch fewer, larger kernels: fuse them, or capture them in a HIP graph.",
        );
        let copies = self.finding(
            self.copy_wait_ns,
            ["waits-on-copies", "Waits on copies", "copy_wait_percent"],
            "idle for {} of the time while a copy runs",
            "Keep data on the GPU, or copy from pinned memory on a stream of its own.",
        );
        launches.filter(|_| self.dispatches >= LEAST_DISPATCHES).into_iter().chain(copies).collect()
    }

    fn finding(&self, ns: u64, names: [&str; 3], phrase: &str, advice: &str) -> Option<Finding> {
        let [id, title, metric] = names.map(Into::into);
        let value = self.percent(ns);
        let (unit, phrase) = ("%".into(), phrase.into());
        (value >= LEAST_PERCENT).then(|| Finding {
            id,
            title,
            is_limit: false,
            evidence: vec![Evidence { metric, value, unit, flags: Flags::NONE, phrase }],
            advice: advice.into(),
            gain_ns: Some(ns as f64),
        })
    }
}

impl fmt::Display for GpuActivity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [busy, idle] = [self.busy_ns, self.idle_ns].map(|ns| time(Some(ns as f64)));
        let share = percent(Some(self.percent(self.busy_ns)));
        write!(f, "{} was busy for {busy} ({share}) and idle for {idle}.", self.name())
    }
}

/// Every GPU of every rank.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ActivityReport {
    /// By rank and number.
    pub gpus: Vec<GpuActivity>,
    /// What a reader should know.
    pub diagnostics: Vec<Diagnostic>,
}

impl ActivityReport {
    /// A row for each GPU.
    pub fn table(&self) -> Table {
        let names =
            ["rank", "gpu", "dispatches", "busy_ns", "idle_ns", "launch_wait_ns", "copy_wait_ns"];
        let mut table = Table::new(&names.map(|name| (name, Kind::Integer)));
        for it in &self.gpus {
            let place = [it.rank as u64, it.gpu, it.dispatches];
            let times = [it.busy_ns, it.idle_ns, it.launch_wait_ns, it.copy_wait_ns];
            table.push(&Vec::from_iter(place.into_iter().chain(times).map(Field::Whole)));
        }
        table
    }
}

impl Dataset {
    /// How busy each of the query's GPUs was, with all its kernels. Counting makes kernels run one
    /// by one with gaps between them, so only a trace shows the program as it is.
    pub fn activity(&self, query: &Query) -> Result<ActivityReport> {
        let mut report = self.read_activity(query)?;
        report.diagnostics.splice(..0, self.diagnostics());
        Diagnostic::remove_repeats(&mut report.diagnostics);
        if report.gpus.is_empty() { Err(Error::NotTraced("times of kernels")) } else { Ok(report) }
    }

    pub(super) fn read_activity(&self, query: &Query) -> Result<ActivityReport> {
        let mut report = ActivityReport::default();
        let ranks = self.ranks()?.len();
        let of_rank = |number| self.activity_of_rank(query, number, threads::available() / ranks);
        threads::map_in_order(0..ranks, of_rank, |own| {
            report.gpus.extend(own.gpus);
            report.diagnostics.extend(own.diagnostics);
            Ok(())
        })?;
        Ok(report)
    }

    pub(super) fn activity_of_rank(
        &self,
        query: &Query,
        number: usize,
        threads: usize,
    ) -> Result<ActivityReport> {
        let everything = Query::default();
        let mut analysis = Analysis::new(self, &everything);
        analysis.with_timeline = true;
        let mut report = of_rank(&analysis, number, threads)?;
        report.gpus.retain(|it| query.selection.gpus.contains(it.gpu));
        Ok(report)
    }
}

fn of_rank(analysis: &Analysis<'_>, number: usize, threads: usize) -> Result<ActivityReport> {
    let rank = &analysis.dataset.found.ranks[number];
    let mut copies = Vec::new();
    let mut files = rank.span_files();
    // A pipe can be read only once.
    files.retain(|file| file.is_file() && spans::may_hold_copies(file));
    let of_spans = spans::read(&files, &mut |_, span| {
        if span.kind == SpanKind::Copy && span.start_ns < span.end_ns {
            copies.push((span.start_ns, span.end_ns));
        }
    })?;
    let copies = Union::of(copies);
    let mut read = of_parts(analysis, number, threads, &copies)?;
    for kept in [HELD_KERNELS, usize::MAX] {
        if read.is_none() {
            read = with_sorting(|options| {
                let mut tallies = Tallies::new(&copies, kept);
                let read =
                    analysis.read_rank(rank, options, &mut KernelNames::default(), &mut tallies)?;
                Ok(read.map(|read| tallies.finish(number).map(|gpus| (gpus, read.warnings))))
            })?;
        }
    }
    let (gpus, warnings) = read.unwrap_or_default();
    let diagnostics = warnings.into_iter().chain(of_spans).map(Diagnostic::File).collect();
    Ok(ActivityReport { gpus, diagnostics })
}

/// `None` if the rank must be read as a whole.
fn of_parts(
    analysis: &Analysis<'_>,
    number: usize,
    threads: usize,
    copies: &Union,
) -> Result<Option<(Vec<GpuActivity>, Vec<Warning>)>> {
    let mut whole = Tallies::new(copies, HELD_KERNELS);
    let read = analysis.read_in_parts(
        (&analysis.dataset.found.ranks[number], threads),
        || Tallies::of_part(copies, HELD_KERNELS),
        |part| whole.append(part),
    )?;
    Ok(read.and_then(|read| Some((whole.finish(number)?, read.warnings))))
}
