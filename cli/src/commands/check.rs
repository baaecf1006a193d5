//! `wavetally check`.

use crate::output::{Format, OutputArgs, Sink};
use crate::{diagnostic, listing, setup};
use anyhow::Result;
use serde_json::{Value, json};
use std::{path::PathBuf, process::ExitCode};
use wavetally_formats::text::for_terminal;
use wavetally_metrics_db::load::{self, DefinitionFile, FINDINGS, Finding};

#[derive(clap::Args)]
pub struct Args {
    /// Files of definitions, laid in order over the built-in ones
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,

    /// Check for this device only [default: every architecture that the files name]
    #[arg(long)]
    device: Option<PathBuf>,

    #[command(flatten)]
    output: OutputArgs,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let device = args.device.as_deref().map(setup::device).transpose()?;
    let mut files = Vec::new();
    for path in &args.files {
        match DefinitionFile::read(path) {
            Ok(file) => {
                device.iter().for_each(|device| setup::warn_if_idle(path, &file, device));
                files.push(file);
            }
            Err(error) => _ = diagnostic::report(&error.into()),
        }
    }
    let findings = load::check(&files, device.as_ref());
    let inputs = args.files.iter().chain(&args.device);
    args.output.destination.write(inputs, |sink| write(sink, args.output.format, &findings))?;
    match findings.len() {
        0 if files.len() < args.files.len() => {}
        0 => {
            diagnostic::say("No faults found.");
            return Ok(ExitCode::SUCCESS);
        }
        1 => diagnostic::say("Found 1 fault."),
        FINDINGS => diagnostic::say(format_args!("Stopped after {FINDINGS} faults.")),
        count => diagnostic::say(format_args!("Found {count} faults.")),
    }
    Ok(ExitCode::FAILURE)
}

fn write(sink: Sink, format: Format, findings: &[Finding]) -> Result<()> {
    if !matches!(format, Format::Table) {
        let rows: Vec<_> = findings.iter().map(row).collect();
        return listing::write(
            sink,
            format,
            ["file", "line", "metric", "problem", "architectures"],
            &rows,
        );
    }
    for finding in findings {
        let line = match finding.architectures.join(", ") {
            archs if archs.is_empty() => finding.to_string(),
            archs => format!("{finding} [{archs}]"),
        };
        writeln!(sink, "{}", for_terminal(&line))?;
    }
    Ok(())
}

fn row(finding: &Finding) -> [Value; 5] {
    let Finding { place, metric, problem, architectures } = finding;
    let file = place.path.to_string_lossy();
    [json!(file), json!(place.line), json!(metric), json!(problem), json!(architectures)]
}
