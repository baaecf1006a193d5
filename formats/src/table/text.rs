//! Tables as CSV, or as a JSON array with an object on each line.

use super::columns::{Column, Field, Table};
use crate::text::append_csv_cell;
use std::io::{self, Write};
use std::ops::Range;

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

impl Format {
    /// What follows the last row.
    pub fn footer(self) -> &'static [u8] {
        if self == Self::Json { b"\n]\n" } else { b"" }
    }
}

/// Writes rows as they come, with the header and the footer that their format needs.
pub struct TextWriter<'a> {
    format: Format,
    sink: &'a mut dyn Write,
    has_begun: bool,
    has_rows: bool,
}

impl<'a> TextWriter<'a> {
    /// Nothing is written until the first rows come.
    pub fn new(format: Format, sink: &'a mut dyn Write) -> Self {
        Self { format, sink, has_begun: false, has_rows: false }
    }

    /// Adds the rows of `table`: as JSON if that is the format, and else as CSV.
    pub fn write(&mut self, table: &Table) -> io::Result<()> {
        let is_json = self.format == Format::Json;
        let mut text = Vec::new();
        for name in table.names() {
            append_csv_cell(&mut text, name);
            text.push(b',');
        }
        text.pop();
        text.push(b'\n');
        self.write_formatted(&text, b"")?;
        let columns = table.columns.iter().enumerate();
        let columns: Vec<_> =
            columns.map(|(at, it)| ColumnText::new(it, at == 0, is_json)).collect();
        for row in 0..table.rows() {
            text.clear();
            columns.iter().for_each(|column| column.append(&mut text, row));
            text.push(if is_json { b'}' } else { b'\n' });
            self.write_formatted(b"", &text)?;
        }
        Ok(())
    }

    /// Adds rows that are formatted already, under `header` if they are the first.
    pub fn write_formatted(&mut self, header: &[u8], mut rows: &[u8]) -> io::Result<()> {
        let is_json = self.format == Format::Json;
        if !std::mem::replace(&mut self.has_begun, true) {
            self.sink.write_all(if is_json { b"[" } else { header })?;
        }
        // Every JSON row starts with a comma, which the very first must lose.
        if !rows.is_empty() && !std::mem::replace(&mut self.has_rows, true) && is_json {
            rows = &rows[1..];
        }
        self.sink.write_all(rows)
    }

    /// Hands the sink's buffer to the system.
    pub fn flush(&mut self) -> io::Result<()> {
        self.sink.flush()
    }

    /// Writes the footer.
    pub fn finish(mut self) -> io::Result<()> {
        self.write_formatted(b"", b"")?;
        self.sink.write_all(self.format.footer())
    }
}

impl Table {
    /// Writes it whole, as JSON or CSV.
    pub fn write(&self, format: Format, sink: &mut dyn Write) -> io::Result<()> {
        let mut writer = TextWriter::new(format, sink);
        writer.write(self)?;
        writer.finish()
    }
}

/// A column, with all that repeats in it formatted once.
struct ColumnText<'a> {
    column: &'a Column,
    before: Vec<u8>,
    /// The cell of each distinct text, and where each lies.
    cells: Vec<u8>,
    places: Vec<Range<usize>>,
    null: &'static [u8],
}

impl<'a> ColumnText<'a> {
    fn new(column: &'a Column, is_first: bool, is_json: bool) -> Self {
        let append_quoted = |row: &mut Vec<u8>, text: &str| {
            if is_json {
                // It cannot fail in memory.
                let _ = serde_json::to_writer(row, text);
            } else {
                append_csv_cell(row, text);
            }
        };
        let mut before = Vec::from(match (is_json, is_first) {
            (true, true) => ",\n{",
            (false, true) => "",
            (_, false) => ",",
        });
        if is_json {
            append_quoted(&mut before, &column.name);
            before.push(b':');
        }
        let mut cells = Vec::new();
        let add_cell = |text: &String| {
            let start = cells.len();
            append_quoted(&mut cells, text);
            start..cells.len()
        };
        let places = column.texts.iter().map(add_cell).collect();
        Self { column, before, cells, places, null: if is_json { b"null" } else { b"" } }
    }

    #[inline]
    fn append(&self, text: &mut Vec<u8>, row: usize) {
        text.extend_from_slice(&self.before);
        match self.column.get(row) {
            Field::Text(_) => {
                let place = self.places[self.column.values[row] as usize].clone();
                text.extend_from_slice(&self.cells[place]);
            }
            Field::Whole(whole) => {
                text.extend_from_slice(itoa::Buffer::new().format(whole).as_bytes())
            }
            Field::Real(real) => append_real(text, real, self.null),
            Field::Boolean(is_true) => text.extend_from_slice(is_true.to_string().as_bytes()),
            Field::Null | Field::Shown(_) => text.extend_from_slice(self.null),
        }
    }
}

/// Adds the shortest digits that read back as `real`, with no point in a whole number.
#[inline]
pub(super) fn append_real(text: &mut Vec<u8>, real: f64, undefined: &[u8]) {
    let whole = real as i64;
    if whole as f64 == real && whole.unsigned_abs() <= 1 << f64::MANTISSA_DIGITS {
        text.extend_from_slice(itoa::Buffer::new().format(whole).as_bytes());
    } else if real.is_finite() {
        text.extend_from_slice(zmij::Buffer::new().format_finite(real).as_bytes());
    } else {
        text.extend_from_slice(undefined);
    }
}
