//! `wavetally report`.

use super::inputs::{InputArgs, PATH_HELP, named};
use super::terminal::{Terminal, TerminalArgs};
use super::trace::{self, TraceArgs};
use super::{hotspots, panels, progress};
use crate::output::{Format, OutputArgs, Sink};
use crate::{diagnostic, listing};
use anyhow::{Result, ensure};
use std::mem::ManuallyDrop;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use wavetally_api::{By, Dataset, Diagnostic, Page, Per, Query, Summary, TableLayout};
use wavetally_formats::table::TextWriter;
use wavetally_formats::text::for_terminal;

/// A terminal gets a wide table for each so many dispatches.
const DISPATCHES_AT_ONCE: usize = 1000;

#[derive(clap::Args)]
pub struct Args {
    #[arg(value_name = "PATH", required = true, help = PATH_HELP)]
    paths: Vec<PathBuf>,

    #[command(flatten)]
    inputs: InputArgs,

    /// Run rocprof-compute's panel files from this folder instead
    #[arg(long, value_name = "DIR", conflicts_with_all = ["metrics", "by", "top"])]
    panels: Option<PathBuf>,

    /// List each kernel's likely limit instead, with its evidence and advice
    #[arg(long, conflicts_with_all = ["metrics", "by", "per", "panels"])]
    findings: bool,

    /// List each file with its role instead, skipped ones too
    #[arg(long = "files", conflicts_with_all = ["metrics", "by", "per", "panels", "findings"])]
    lists_files: bool,

    /// Give each of these its own rows: a GPU is one of one rank, an XCC is taken as a GPU of its
    /// own, a channel is one of L2, and a family is a name without template and call arguments
    #[arg(long, value_name = "PART", value_delimiter = ',', ignore_case = true, value_parser = named(&By::NAMED))]
    by: Vec<By>,

    /// Divide amounts by this; rates and shares stay as they are
    #[arg(long, value_name = "UNIT", ignore_case = true, value_parser = named(&Per::NAMED))]
    per: Option<Per>,

    /// Only the first N kernels, or dispatches
    #[arg(long, value_name = "N")]
    top: Option<NonZeroUsize>,

    /// One row for each kernel, or whatever --by keeps apart, and a column for each metric
    #[arg(long, conflicts_with_all = ["findings", "panels"])]
    wide: bool,

    /// Print the request that would collect what the profile lacks, instead
    #[arg(long, conflicts_with_all = ["findings", "panels", "wide", "by", "format"])]
    request: bool,

    #[command(flatten)]
    trace: TraceArgs,

    #[command(flatten)]
    terminal: TerminalArgs,

    #[command(flatten)]
    output: OutputArgs,
}

impl Args {
    fn query(&self) -> Result<Query> {
        let mut query = self.inputs.query()?;
        query.per = self.per;
        self.by.iter().for_each(|&by| query.keep_apart(by));
        query.top = self.top.map(usize::from);
        Ok(query)
    }
}

pub fn run(args: &Args) -> Result<()> {
    let dataset = args.inputs.open(&args.paths)?;
    let query = args.query()?;
    let OutputArgs { format, destination } = &args.output;
    let files = dataset.files();
    let catalog = &args.inputs.catalog;
    if args.lists_files {
        return destination.write(files, |sink| match format {
            Format::Table => listing::table(sink, &dataset.roles()),
            _ => Ok(dataset.roles().write(*format, sink)?),
        });
    }
    if args.trace.is_given() {
        return diagnostic::tell_with(catalog, &args.trace.show(&dataset, &query, &args.output)?);
    }
    if let Some(folder) = &args.panels {
        // The process is about to end, which frees its thousands of texts more quickly.
        let report = ManuallyDrop::new(dataset.panels(folder, &query)?);
        return panels::show(&report, files, &args.output);
    }
    if query.metrics.is_empty() && dataset.has_only_samples() {
        ensure!(!args.output.is_page(), "PC samples have no page; use a table, CSV or JSON");
        return hotspots::show(&dataset, &query, &args.output);
    }
    if query.by_dispatch && !args.output.is_page() {
        let write = |sink: Sink| write_dispatches(sink, args, &dataset, &query);
        return diagnostic::tell_with(catalog, &destination.write(files, write)?);
    }
    let report = progress::shown(&dataset, || match args.output.is_page() {
        true => dataset.report_for_page(&query),
        false => dataset.report(&query),
    })?;
    if *format != Format::Table && !report.summary.assumed.is_empty() {
        diagnostic::say(format_args!("note: {}", for_terminal(&opening(&report.summary))));
    }
    if args.request {
        let requests = diagnostic::requests(catalog, &report.diagnostics);
        return destination.write(files, |sink| Ok(sink.write_all(requests.as_bytes())?));
    }
    // Whoever chooses the metrics or the kernels wants to see them all.
    let shows_all =
        !report.has_headlines || query.top.is_some() || query.selection.kernels.is_some();
    destination.write(files, |sink| match format {
        _ if args.output.is_page() => {
            let warnings = diagnostic::for_page(catalog, &report.diagnostics);
            Ok(write!(sink, "{}", Page { report: &report, warnings: &warnings })?)
        }
        Format::Table => {
            write_opening(sink, &report.summary)?;
            trace::write_first_gpus(sink, &report.activity)?;
            Ok(Terminal::show(sink, &args.terminal, |terminal| match () {
                _ if args.findings => terminal.findings(&report),
                _ if args.wide => terminal.wide(&report.kernels),
                _ => terminal.report(&report, shows_all),
            })?)
        }
        _ if args.wide => Ok(report.wide_table().write(*format, sink)?),
        _ if args.findings => Ok(report.findings().write(*format, sink)?),
        _ => Ok(report.table().write(*format, sink)?),
    })?;
    diagnostic::tell_with(catalog, &report.diagnostics)
}

/// The line on what was read.
fn opening(summary: &Summary) -> String {
    let hint = match (summary.assumed.is_empty(), summary.skipped_files) {
        (true, 0) => "",
        (true, _) => " (see --files)",
        (false, _) => " (see --files and --files-are)",
    };
    format!("{}{hint}.", summary)
}

fn write_opening(sink: Sink, summary: &Summary) -> std::io::Result<()> {
    listing::paragraph(sink, "", &opening(summary), listing::terminal_width())?;
    writeln!(sink)
}

fn write_dispatches(
    sink: Sink,
    args: &Args,
    dataset: &Dataset,
    query: &Query,
) -> Result<Vec<Diagnostic>> {
    if args.output.format != Format::Table {
        let layout = if args.wide { TableLayout::Wide } else { TableLayout::Long };
        let mut writer = TextWriter::new(args.output.format, sink);
        let diagnostics = dataset.each_dispatch_table(query, layout, |rows| writer.write(rows))?;
        writer.finish()?;
        return Ok(diagnostics);
    }
    write_opening(sink, &dataset.summary())?;
    Terminal::show(sink, &args.terminal, |terminal| {
        let mut waiting = Vec::new();
        let diagnostics = dataset.each_dispatch(query, |dispatch| {
            if !args.wide {
                return terminal.dispatch(dispatch, query.has_headlines());
            }
            if waiting.len() == DISPATCHES_AT_ONCE {
                terminal.wide(&std::mem::take(&mut waiting))?;
            }
            waiting.push(dispatch.clone());
            Ok(())
        })?;
        terminal.wide(&waiting)?;
        Ok(diagnostics)
    })
}
