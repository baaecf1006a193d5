//! `wavetally report`.

use super::inputs::{self, InputArgs, PATH_HELP};
use super::{rows, table};
use crate::commands::decode::hotspots;
use crate::output::{Format, OutputArgs};
use anyhow::{Result, ensure};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use wavetally_analysis::{Analysis, AnalysisError, Per, Query, Report, Split, page_extras};
use wavetally_formats::import::{self, Profile};

#[derive(clap::Args)]
pub struct Args {
    #[arg(value_name = "PATH", required = true, help = PATH_HELP)]
    paths: Vec<PathBuf>,

    #[command(flatten)]
    pub inputs: InputArgs,

    /// Run rocprof-compute's panel files from this folder instead
    #[arg(long, value_name = "DIR", conflicts_with_all = ["metrics", "by", "top"])]
    panels: Option<PathBuf>,

    /// Give each of these its own rows
    #[arg(long, value_enum, value_name = "PART", value_delimiter = ',', ignore_case = true)]
    by: Vec<By>,

    /// Divide amounts by this; rates and shares stay as they are
    #[arg(long, value_enum, value_name = "UNIT", ignore_case = true)]
    per: Option<PerArg>,

    /// Only the first N kernels
    #[arg(long, value_name = "N")]
    top: Option<NonZeroUsize>,

    #[command(flatten)]
    pub output: OutputArgs,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum By {
    /// Each dispatch
    Dispatch,
    /// Each GPU of each rank
    Gpu,
    /// Each XCC, taken as a GPU of its own
    Xcc,
    /// Each L2 channel
    Channel,
    /// Every instance of a counter
    Instance,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum PerArg {
    Wave,
    Cycle,
    Second,
    Dispatch,
}

impl From<PerArg> for Per {
    fn from(per: PerArg) -> Self {
        match per {
            PerArg::Wave => Self::Wave,
            PerArg::Cycle => Self::Cycle,
            PerArg::Second => Self::Second,
            PerArg::Dispatch => Self::Dispatch,
        }
    }
}

impl Args {
    fn is_page(&self) -> bool {
        let extension = self.output.destination.path.as_ref().and_then(|path| path.extension());
        let is_html =
            extension.is_some_and(|e| ["html", "htm"].iter().any(|h| e.eq_ignore_ascii_case(h)));
        is_html && self.output.format == Format::Table
    }

    fn query(&self) -> Result<Query> {
        let splits =
            [(By::Instance, Split::Instance), (By::Channel, Split::Channel), (By::Xcc, Split::Xcc)];
        let finest = splits.into_iter().find(|(by, _)| self.by.contains(by));
        Ok(Query {
            extras: if self.is_page() { page_extras() } else { Vec::new() },
            per: self.per.map(Per::from),
            split: finest.map(|(_, split)| split).unwrap_or_default(),
            by_gpu: self.by.contains(&By::Gpu),
            ..self.inputs.query()?
        })
    }
}

pub fn run(args: &Args) -> Result<()> {
    let samples = import::pc_samples::sample_files(&args.paths);
    if !samples.is_empty() && args.inputs.metrics.is_empty() && args.panels.is_none() {
        ensure!(!args.is_page(), "PC samples have no page; use a table, CSV or JSON");
        return hotspots::show(&samples, &args.inputs.filter(), args.top, &args.output);
    }
    let profiles = import::discover(&args.paths)?;
    if let Some(folder) = &args.panels {
        return super::panels::run(folder, &profiles, &args.inputs, args.per, &args.output);
    }
    let query = args.query()?;
    let mut report = match args.by.contains(&By::Dispatch) {
        true => by_dispatch(&args.inputs, &query, &profiles)?,
        false => args.inputs.report(&query, &profiles)?,
    };
    let total_ns = report.kernels.iter().filter_map(|kernel| kernel.duration_ns).sum();
    report.kernels.truncate(args.top.map_or(usize::MAX, usize::from));
    let has_headlines = query.metrics.is_empty() && query.split == Split::Whole;
    args.output.destination.write(args.inputs.files(&profiles), |sink| {
        match args.output.format {
            _ if args.is_page() => Ok(write!(sink, "{}", report.page(has_headlines, total_ns))?),
            Format::Table => table::write_report(sink, &report.kernels, total_ns, has_headlines),
            format => rows::write_report(sink, format, &report.kernels),
        }
    })?;
    inputs::advise([&report]);
    Ok(())
}

fn by_dispatch(inputs: &InputArgs, query: &Query, profiles: &[Profile]) -> Result<Report> {
    let analysis = Analysis::new(inputs, query);
    let ranks = inputs::each_rank(profiles, |rank, profile| {
        analysis.each_dispatch(
            profile,
            rank,
            || Ok(Vec::new()),
            |all, one| {
                all.push(one);
                Ok(())
            },
        )
    })?;
    let mut report = Report::default();
    for (mut dispatches, findings) in ranks {
        dispatches.sort_by_key(|dispatch| dispatch.dispatch.map(|(id, _)| id));
        report.kernels.extend(dispatches);
        report.warnings.extend(findings.warnings);
        report.shortfalls.extend(findings.shortfalls);
    }
    ensure!(!report.kernels.is_empty(), AnalysisError::NothingKept);
    Ok(report)
}
