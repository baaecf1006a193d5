//! Small tables of text, in any of the three formats.

mod facts;

pub use facts::Facts;

use crate::output::{Format, Sink};
use anyhow::Result;
use comfy_table::{ContentArrangement, Table, presets};
use serde_json::Value;
use wavetally_formats::export::records::{Records, plain_text};
use wavetally_formats::text::for_terminal;

const TABLE_WIDTH: u16 = 120;

pub fn write<C: Clone + Into<Value>, const N: usize>(
    sink: Sink,
    format: Format,
    header: [&'static str; N],
    rows: &[[C; N]],
) -> Result<()> {
    if format == Format::Table {
        let rows = rows.iter().map(|row| row.iter().map(text).collect());
        return table(sink, header.map(String::from).into(), rows);
    }
    let values = rows.iter().map(|row| row.clone().map(Into::<Value>::into));
    let records = Records::new(format, header);
    Ok(records.write_all(sink, values, |row, add| add(row.each_ref().map(Into::into)))?)
}

/// Aligned columns, whose long cells wrap.
pub fn table(
    sink: Sink,
    header: Vec<String>,
    rows: impl Iterator<Item = Vec<String>>,
) -> Result<()> {
    let harmless = |row: Vec<String>| row.into_iter().map(|cell| for_terminal(&cell).into_owned());
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_width(TABLE_WIDTH).set_header(harmless(header));
    table.set_content_arrangement(ContentArrangement::Dynamic).add_rows(rows.map(harmless));
    table.column_iter_mut().for_each(|column| _ = column.set_padding((0, 2)));
    Ok(writeln!(sink, "{}", table.trim_fmt())?)
}

/// One row, which a table shows as a line for each field that is not empty.
pub fn write_record<C: Clone + Into<Value>, const N: usize>(
    sink: Sink,
    format: Format,
    fields: &[(&'static str, C); N],
) -> Result<()> {
    let (names, row) =
        (fields.each_ref().map(|field| field.0), fields.clone().map(|field| field.1));
    match format {
        Format::Table => {
            let width = names.iter().map(|name| name.len()).max().unwrap_or_default();
            let lines = fields.iter().map(|(name, value)| (name, text(value)));
            for (name, value) in lines.filter(|(_, value)| !value.is_empty()) {
                writeln!(sink, "{name:width$}  {}", for_terminal(&value))?;
            }
            Ok(())
        }
        Format::Csv => write(sink, format, names, &[row]),
        Format::Json => Ok(writeln!(sink, "{:#}", names.into_iter().zip(row).collect::<Value>())?),
    }
}

fn text(cell: &(impl Clone + Into<Value>)) -> String {
    plain_text(&cell.clone().into())
}
