//! A row for each dispatch, metric and coordinate. All that repeats is formatted once.

use crate::text::{csv_cell, for_terminal};
use std::io::{self, Write};
use wavetally_engine::{Coordinates, Output, Value, Values};

const DISPATCH_WIDTH: usize = "dispatch".len();

/// How results are written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    /// Aligned columns, for people.
    #[default]
    Table,
    /// Comma-separated values.
    Csv,
    /// An array with an object for each row.
    Json,
}

/// Formats the values of one program.
#[derive(Clone, Debug)]
pub struct Rows {
    format: Format,
    header: String,
    /// For each number of a dispatch, the text between the dispatch id and the number.
    labels: Vec<String>,
}

impl Rows {
    /// Prepares the rows of these metrics.
    pub fn new(format: Format, outputs: &[Output]) -> Self {
        let cells: Vec<(&str, Coordinates)> = (outputs.iter())
            .flat_map(|output| output.shape().coordinates().map(|at| (output.name(), at)))
            .collect();
        let (header, labels) = match format {
            Format::Table => table_labels(&cells),
            Format::Csv => (
                "dispatch,metric,coordinates,value\n".into(),
                cells.iter().map(|(name, at)| format!(",{},{at},", csv_cell(name))).collect(),
            ),
            Format::Json => ("[".into(), cells.iter().map(json_label).collect()),
        };
        Self { format, header, labels }
    }

    /// Writes the header, then whatever appended text `produce` delivers, then the footer.
    pub fn write<E: From<io::Error>>(
        &self,
        sink: &mut dyn Write,
        produce: impl FnOnce(&mut dyn FnMut(&[u8]) -> Result<(), E>) -> Result<(), E>,
    ) -> Result<(), E> {
        let is_json = self.format == Format::Json;
        // Every JSON row starts with a comma, which the very first must lose.
        let mut unwanted = usize::from(is_json);
        sink.write_all(self.header.as_bytes())?;
        produce(&mut |text| {
            let skipped = unwanted.min(text.len());
            unwanted -= skipped;
            Ok(sink.write_all(&text[skipped..])?)
        })?;
        Ok(sink.write_all(if is_json { b"\n]\n" } else { b"" })?)
    }

    /// Roughly the bytes that one dispatch adds.
    pub fn bytes_per_dispatch(&self) -> usize {
        self.labels.iter().map(|label| label.len() + 32).sum()
    }

    /// Adds the rows of one dispatch to `text`.
    pub fn append(&self, text: &mut Vec<u8>, dispatch: u64, values: Values<'_>) {
        let mut digits = itoa::Buffer::new();
        let dispatch = digits.format(dispatch).as_bytes();
        let (before, undefined, after): (&[u8], &[u8], &[u8]) = match self.format {
            Format::Table => {
                (&b"        "[dispatch.len().min(DISPATCH_WIDTH)..], b"undefined", b"\n")
            }
            Format::Csv => (b"", b"", b"\n"),
            Format::Json => (b",\n{\"dispatch\":", b"null", b"}"),
        };
        let mut labels = self.labels.iter();
        let mut start_row = |text: &mut Vec<u8>| {
            text.extend_from_slice(before);
            text.extend_from_slice(dispatch);
            text.extend_from_slice(labels.next().map_or(&[], |label| label.as_bytes()));
        };
        for (_, value) in values.iter() {
            match value {
                Value::Counts(counts) => counts.iter().for_each(|&count| {
                    start_row(text);
                    text.extend_from_slice(itoa::Buffer::new().format(count).as_bytes());
                    text.extend_from_slice(after);
                }),
                Value::Reals(reals) => reals.iter().for_each(|&real| {
                    start_row(text);
                    append_real(text, real, undefined);
                    text.extend_from_slice(after);
                }),
            }
        }
    }
}

/// Adds the shortest digits that read back as `real`, with no point in a whole number.
#[inline]
pub fn append_real(text: &mut Vec<u8>, real: f64, undefined: &[u8]) {
    let whole = real as i64;
    if whole as f64 == real && whole.unsigned_abs() <= 1 << f64::MANTISSA_DIGITS {
        text.extend_from_slice(itoa::Buffer::new().format(whole).as_bytes());
    } else if real.is_finite() {
        text.extend_from_slice(zmij::Buffer::new().format_finite(real).as_bytes());
    } else {
        text.extend_from_slice(undefined);
    }
}

fn table_labels(cells: &[(&str, Coordinates)]) -> (String, Vec<String>) {
    let header = ["metric".to_owned(), "coordinates".to_owned()];
    let cells: Vec<[String; 2]> =
        cells.iter().map(|(name, at)| [for_terminal(name).into(), at.to_string()]).collect();
    // One long expression should not push every other value off the screen.
    let [name_width, at_width] = [0, 1].map(|column| {
        let widths = cells.iter().chain([&header]).map(|row| row[column].chars().count());
        widths.max().unwrap_or_default().min(60)
    });
    let label = |[name, at]: &[String; 2]| format!("  {name:name_width$}  {at:at_width$}  ");
    (format!("dispatch{}value\n", label(&header)), cells.iter().map(label).collect())
}

fn json_label((name, at): &(&str, Coordinates)) -> String {
    format!(",\"metric\":{},\"coordinates\":\"{at}\",\"value\":", serde_json::Value::from(*name))
}
