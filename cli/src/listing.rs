//! Tables for people.

mod facts;
mod grid;

pub use facts::Facts;
pub use grid::{Column, GAP, Grid};

use crate::output::Sink;
use anyhow::Result;
use comfy_table::{ColumnConstraint, ContentArrangement, Table, Width, presets};
use rustix::termios::tcgetwinsize;
use std::io;
use std::ops::RangeInclusive;
use wavetally_formats::human::number;
use wavetally_formats::table::Field;
use wavetally_formats::text::for_terminal;

/// The width of output that does not go to a terminal.
const USUAL_WIDTH: usize = 120;
const WIDTHS: RangeInclusive<usize> = 40..=1000;

/// How many characters fit a line: `COLUMNS`, or else what the terminal has.
pub fn terminal_width() -> usize {
    let given = std::env::var("COLUMNS").ok().and_then(|text| text.trim().parse().ok());
    // Output that is piped to a pager still ends up on the terminal of standard error.
    let size = tcgetwinsize(io::stdout()).or_else(|_| tcgetwinsize(io::stderr()));
    let widths = [given, size.ok().map(|size| size.ws_col.into())];
    let width = widths.into_iter().flatten().find(|&width| width > 0).unwrap_or(USUAL_WIDTH);
    width.clamp(*WIDTHS.start(), *WIDTHS.end())
}

/// Aligned columns of prose, whose long cells wrap.
pub fn wrapped<Row: IntoIterator<Item: AsRef<str>>>(
    sink: Sink,
    header: &[&str],
    rows: impl Iterator<Item = Row>,
) -> Result<()> {
    let harmless = |row: Row| row.into_iter().map(|cell| for_terminal(cell.as_ref()).into_owned());
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_width(terminal_width() as u16);
    table.set_header(header.iter().map(|name| for_terminal(name)));
    table.set_content_arrangement(ContentArrangement::Dynamic).add_rows(rows.map(harmless));
    table.column_iter_mut().for_each(|column| _ = column.set_padding((0, 2)));
    // The first column has names, which a reader copies, so other columns wrap before it does.
    let widest_name = table.column_max_content_widths().first().copied().unwrap_or(0);
    let name_width = (widest_name.saturating_add(2)).min(terminal_width() as u16 / 2);
    if let Some(names) = table.column_mut(0) {
        names.set_constraint(ColumnConstraint::Absolute(Width::Fixed(name_width)));
    }
    Ok(writeln!(sink, "{}", table.trim_fmt())?)
}

/// Any table of results, with every cell as it is.
pub fn table(sink: Sink, table: &wavetally_api::Table) -> Result<()> {
    let names: Vec<_> = table.names().collect();
    let cell = |row, name| match table.get(row, name) {
        Field::Text(text) => text.to_owned(),
        Field::Whole(whole) => whole.to_string(),
        Field::Real(real) => number(real),
        _ => String::new(),
    };
    let rows = (0..table.rows()).map(|row| names.iter().map(move |name| cell(row, name)));
    wrapped(sink, &names, rows)
}

/// `text` as lines of at most `width` characters. The first follows `lead`, and the others are
/// indented further.
pub fn paragraph(sink: Sink, lead: &str, text: &str, width: usize) -> io::Result<()> {
    let hanging = " ".repeat(lead.chars().count().max(4));
    let mut indent = lead;
    let text = for_terminal(text);
    let mut rest = text.trim();
    while !rest.is_empty() {
        let room = width.saturating_sub(indent.chars().count()).max(1);
        let end = match rest.char_indices().nth(room) {
            Some((over, ' ')) => over,
            Some((over, _)) => rest[..over].rfind(' ').unwrap_or(over),
            None => rest.len(),
        };
        writeln!(sink, "{indent}{}", rest[..end].trim_end())?;
        rest = rest[end..].trim_start();
        indent = &hanging;
    }
    Ok(())
}
