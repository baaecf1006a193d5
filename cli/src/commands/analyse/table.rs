//! Reports and comparisons for a terminal.

use crate::output::Sink;
use anyhow::Result;
use wavetally_analysis::{Cell, Change, Flags, Kernel};
use wavetally_formats::export::human::{number, percent, time};
use wavetally_formats::text::for_terminal;

/// The ranking cuts names to this many characters; each kernel's own heading has its name whole.
const NAME_WIDTH: usize = 80;

/// A column's heading, and whether it holds numbers.
type Heading = (&'static str, bool);

/// Aligned columns. One with nothing in it is left out.
fn write_columns<const N: usize>(
    sink: Sink,
    headings: [Heading; N],
    rows: impl Iterator<Item = [String; N]>,
) -> Result<()> {
    let rows: Vec<_> = rows.map(|row| row.map(|cell| for_terminal(&cell).into_owned())).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let widths: [_; N] = std::array::from_fn(|column| {
        width(column)
            .filter(|&width| width > 0)
            .map(|w| w.clamp(headings[column].0.len(), NAME_WIDTH))
    });
    let header = (!rows.is_empty()).then(|| headings.map(|(name, _)| name.to_owned()));
    for row in header.iter().chain(&rows) {
        let mut line = String::new();
        for ((cell, width), (_, is_number)) in row.iter().zip(widths).zip(headings) {
            line += &match width {
                Some(width) if is_number => format!("  {cell:>width$}"),
                Some(width) => format!("  {cell:width$}"),
                None => continue,
            };
        }
        writeln!(sink, "{}", line.trim_end())?;
    }
    Ok(())
}

fn shown(cell: Option<&Cell>) -> String {
    match cell {
        Some(cell) if !cell.value.is_nan() => number(cell.value),
        Some(cell) if !cell.flags.contains(Flags::MISSING) => "undefined".into(),
        _ => "-".into(),
    }
}

pub fn write_report(
    sink: Sink,
    kernels: &[Kernel],
    total_ns: f64,
    has_headlines: bool,
) -> Result<()> {
    let share = |kernel: &Kernel| percent(kernel.duration_ns.map(|own| 100.0 * own / total_ns));
    if kernels.len() > 1 && kernels[0].dispatch.is_none() {
        let headings =
            [("#", true), ("time", true), ("share", true), ("dispatches", true), ("kernel", false)];
        let row = |(rank, kernel): (usize, &Kernel)| {
            let (dispatches, name) =
                (number(kernel.dispatches as f64), format!("{:.NAME_WIDTH$}", kernel.name));
            [rank.to_string(), time(kernel.duration_ns), share(kernel), dispatches, name]
        };
        write_columns(sink, headings, (1..).zip(kernels).map(row))?;
        writeln!(sink)?;
    }
    for (rank, kernel) in (1..).zip(kernels) {
        let gap = if rank > 1 { "\n" } else { "" };
        writeln!(sink, "{gap}{rank}. {}", for_terminal(&kernel.name))?;
        let time = kernel
            .duration_ns
            .map(|_| format!(", {} ({})", time(kernel.duration_ns), share(kernel)));
        let (launches, place) = (launches(kernel), kernel.place());
        writeln!(sink, "  {launches}{}, on {}", time.unwrap_or_default(), for_terminal(&place))?;
        if has_headlines {
            writeln!(sink, "  likely limit: {}", for_terminal(&kernel.limit()))?;
        }
        write_cells(sink, kernel)?;
    }
    Ok(())
}

fn launches(kernel: &Kernel) -> String {
    match (kernel.dispatch, kernel.dispatches) {
        (Some((id, launch)), _) => format!("dispatch {id} ({launch})"),
        (None, 1) => "1 dispatch".into(),
        (None, count) => format!("{} dispatches", number(count as f64)),
    }
}

fn write_cells(sink: Sink, Kernel { cells, dispatches, .. }: &Kernel) -> Result<()> {
    let headings = [
        ("metric", false),
        ("pooled", true),
        ("unit", false),
        ("of peak", true),
        ("least", true),
        ("most", true),
        ("covers", true),
        ("flags", false),
    ];
    let row = |cell: &Cell| {
        let range =
            [cell.min, cell.max].map(|end| Some(number(end)).filter(|_| cell.dispatches > 1));
        let ([least, most], peak) =
            (range.map(Option::unwrap_or_default), percent(cell.percent_of_peak));
        let is_partial = (1..*dispatches).contains(&cell.dispatches);
        let covers = is_partial.then(|| format!("{} of {dispatches}", cell.dispatches));
        let (unit, flags) = (cell.unit.to_string(), cell.flags.to_string());
        [
            cell.label(),
            shown(Some(cell)),
            unit,
            peak,
            least,
            most,
            covers.unwrap_or_default(),
            flags,
        ]
    };
    write_columns(sink, headings, cells.iter().map(row))
}

pub fn write_changes(sink: Sink, changes: &[Change<'_>]) -> Result<()> {
    let headings = [
        ("metric", false),
        ("before", true),
        ("after", true),
        ("change", true),
        ("unit", false),
        ("flags", false),
    ];
    let row = |change: &Change<'_>| {
        let rise = change.percent();
        let rise = if rise.is_nan() { String::new() } else { format!("{rise:+.1}%") };
        let (cell, flags) = (change.either, change.flags().to_string());
        [
            cell.label(),
            shown(change.before),
            shown(change.after),
            rise,
            cell.unit.to_string(),
            flags,
        ]
    };
    for (at, changes) in changes.chunk_by(|a, b| a.kernel == b.kernel).enumerate() {
        writeln!(sink, "{}{}", if at > 0 { "\n" } else { "" }, for_terminal(changes[0].kernel))?;
        write_columns(sink, headings, changes.iter().map(row))?;
    }
    Ok(())
}
