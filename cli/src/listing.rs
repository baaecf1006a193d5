//! Small tables of text, in any of the three formats.

use crate::output::{Format, Sink};
use anyhow::Result;
use comfy_table::{ContentArrangement, Table, presets};
use serde_json::Value;
use wavetally_formats::text::{csv_cell, for_terminal};

const TABLE_WIDTH: u16 = 120;

pub fn write<const N: usize>(
    sink: Sink,
    format: Format,
    header: [&str; N],
    rows: &[[String; N]],
) -> Result<()> {
    match format {
        Format::Table => {
            let mut table = Table::new();
            table.load_style(presets::NOTHING).set_width(TABLE_WIDTH).set_header(header);
            table.set_content_arrangement(ContentArrangement::Dynamic);
            table.add_rows(rows.iter().map(|row| row.iter().map(|cell| for_terminal(cell))));
            table.column_iter_mut().for_each(|column| _ = column.set_padding((0, 2)));
            writeln!(sink, "{}", table.trim_fmt())?;
        }
        Format::Csv => {
            writeln!(sink, "{}", header.join(","))?;
            for row in rows {
                writeln!(sink, "{}", row.each_ref().map(|cell| csv_cell(cell)).join(","))?;
            }
        }
        Format::Json => {
            let objects: Value = rows.iter().map(|row| object(header, row)).collect();
            writeln!(sink, "{objects:#}")?;
        }
    }
    Ok(())
}

/// One row, which a table shows as a line for each field that is not empty.
pub fn write_record<const N: usize>(
    sink: Sink,
    format: Format,
    fields: &[(&str, String); N],
) -> Result<()> {
    let (names, row) =
        (fields.each_ref().map(|field| field.0), fields.clone().map(|field| field.1));
    match format {
        Format::Table => {
            let width = names.iter().map(|name| name.len()).max().unwrap_or_default();
            for (name, value) in fields.iter().filter(|(_, value)| !value.is_empty()) {
                writeln!(sink, "{name:width$}  {}", for_terminal(value))?;
            }
            Ok(())
        }
        Format::Csv => write(sink, format, names, &[row]),
        Format::Json => Ok(writeln!(sink, "{:#}", object(names, &row))?),
    }
}

fn object<const N: usize>(names: [&str; N], row: &[String; N]) -> Value {
    names.into_iter().zip(row.iter().map(String::as_str)).collect()
}
