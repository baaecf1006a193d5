//! Filled panels in the three formats.

use super::Filled;
use crate::listing;
use crate::output::{Format, Sink};
use anyhow::Result;
use serde_json::json;
use wavetally_formats::rows::append_real;
use wavetally_formats::text::{csv_cell, for_terminal};
use wavetally_metrics_db::load::panels::{Per, Row};

pub fn cells(sink: Sink, format: Format, cells: &[Filled<'_>], per: Per) -> Result<()> {
    match format {
        Format::Table => tables(sink, cells, per),
        Format::Csv => csv(sink, cells, per),
        Format::Json => {
            let object = |Filled { cell, value, flag }: &Filled<'_>| {
                json!({
                    "panel": panel(cell.row), "metric": cell.row.metric, "column": cell.heading,
                    "value": value, "unit": capitalised(&cell.row.unit(per)), "flags": flag,
                })
            };
            Ok(writeln!(sink, "{:#}", cells.iter().map(object).collect::<serde_json::Value>())?)
        }
    }
}

fn panel(row: &Row) -> String {
    format!("{} {}", row.id, row.title)
}

/// As rocprof-compute prints units, so that scripts made for it match: `GB/s` becomes `Gb/s`.
fn capitalised(unit: &str) -> String {
    let mut letters = unit.chars();
    letters
        .next()
        .into_iter()
        .flat_map(char::to_uppercase)
        .chain(letters.flat_map(char::to_lowercase))
        .collect()
}

fn rows<'a, 'b>(cells: &'a [Filled<'b>]) -> impl Iterator<Item = &'a [Filled<'b>]> {
    cells.chunk_by(|a, b| std::ptr::eq(a.cell.row, b.cell.row))
}

fn csv(sink: Sink, cells: &[Filled<'_>], per: Per) -> Result<()> {
    let mut text = b"panel,metric,column,value,unit,flags\n".to_vec();
    for cells in rows(cells) {
        let row = cells[0].cell.row;
        let before = format!("{},{},", csv_cell(&panel(row)), csv_cell(&row.metric));
        let unit = csv_cell(&capitalised(&row.unit(per)));
        for Filled { cell, value, flag } in cells {
            text.extend([&before, &csv_cell(cell.heading), ","].concat().bytes());
            append_real(&mut text, *value, b"");
            text.extend([",", &unit, ",", flag, "\n"].concat().bytes());
        }
    }
    Ok(sink.write_all(&text)?)
}

fn tables(sink: Sink, cells: &[Filled<'_>], per: Per) -> Result<()> {
    let table_of =
        |row: &Row| row.id.rsplit_once('.').map(|(table, _)| table.to_owned()).unwrap_or_default();
    let rows: Vec<_> = rows(cells).map(|cells| (table_of(cells[0].cell.row), cells)).collect();
    for table in rows.chunk_by(|a, b| a.0 == b.0) {
        let (id, first) = &table[0];
        let headings = first.iter().map(|filled| filled.cell.heading);
        let header = ["Id", "Metric"].into_iter().chain(headings).chain(["Unit"]).map(String::from);
        let line = |(_, cells): &(String, &[Filled<'_>])| {
            let row = cells[0].cell.row;
            let values =
                cells.iter().map(|Filled { value, flag, .. }| match (value.is_finite(), *flag) {
                    (true, "") => format!("{value:.2}"),
                    (true, flag) => format!("{value:.2} ({flag})"),
                    (false, _) => "-".into(),
                });
            [row.id.clone(), row.metric.clone()]
                .into_iter()
                .chain(values)
                .chain([row.unit(per)])
                .collect()
        };
        writeln!(sink, "{id} {}", for_terminal(&first[0].cell.row.title))?;
        listing::table(sink, header.collect(), table.iter().map(line))?;
        writeln!(sink)?;
    }
    Ok(())
}
