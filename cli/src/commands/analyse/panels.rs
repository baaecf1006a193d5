//! `wavetally report --panels`.

use crate::output::{Format, OutputArgs, Sink};
use crate::{diagnostic, listing};
use anyhow::Result;
use std::path::{Path, PathBuf};
use wavetally_api::{Flags, PanelCell, PanelReport, PanelRow};
use wavetally_formats::text::for_terminal;

pub fn show<'a>(
    report: &'a PanelReport,
    files: impl Iterator<Item = &'a Path>,
    output: &OutputArgs,
) -> Result<()> {
    let files = files.chain(report.files.iter().map(PathBuf::as_path));
    output.destination.write(files, |sink| match output.format {
        Format::Table => {
            report.rows.chunk_by(|a, b| a.table == b.table).try_for_each(|it| write_table(sink, it))
        }
        format => Ok(report.table().write(format, sink)?),
    })?;
    diagnostic::tell(&report.diagnostics)
}

fn write_table(sink: Sink, rows: &[PanelRow]) -> Result<()> {
    let headings = rows[0].cells.iter().map(|cell| &*cell.heading);
    let header: Vec<_> = ["Id", "Metric"].into_iter().chain(headings).chain(["Unit"]).collect();
    let shown = |&PanelCell { value, flags, .. }: &PanelCell| match flags {
        Flags::NOT_APPLICABLE => "-".into(),
        _ if value.is_nan() => flags.to_string(),
        Flags::NONE => format!("{value:.2}"),
        _ => format!("{value:.2} ({flags})"),
    };
    let line = |row: &PanelRow| {
        let mut line = vec![row.id.clone(), row.metric.clone()];
        line.extend(row.cells.iter().map(shown));
        line.resize(line.len().max(header.len() - 1), String::new());
        line.push(row.unit.to_string());
        line
    };
    writeln!(sink, "{} {}", rows[0].table, for_terminal(&rows[0].title))?;
    listing::wrapped(sink, &header, rows.iter().map(line))?;
    Ok(writeln!(sink)?)
}
