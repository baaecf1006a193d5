//! Filled panels in the three formats.

use super::Filled;
use crate::listing;
use crate::output::{Format, Sink};
use anyhow::Result;
use wavetally_formats::export::records::{Field, Records};
use wavetally_formats::text::for_terminal;
use wavetally_metrics_db::load::panels::{Per, Row};

pub fn cells(sink: Sink, format: Format, cells: &[Filled<'_>], per: Per) -> Result<()> {
    match format {
        Format::Table => tables(sink, cells, per),
        format => records(sink, format, cells, per),
    }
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

fn records(sink: Sink, format: Format, cells: &[Filled<'_>], per: Per) -> Result<()> {
    let records = Records::new(format, ["panel", "metric", "column", "value", "unit", "flags"]);
    Ok(records.write_all(sink, rows(cells), |cells, add| {
        let row = cells[0].cell.row;
        let (panel, unit) = (format!("{} {}", row.id, row.title), capitalised(&row.unit(per)));
        for &Filled { cell, value, flag } in cells {
            let [panel, metric, heading, unit, flag] =
                [&panel, &row.metric, cell.heading, &unit, flag].map(Field::Text);
            add([panel, metric, heading, Field::Real(value), unit, flag]);
        }
    })?)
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
