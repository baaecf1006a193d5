//! Rows of named fields, as CSV or as a JSON array with an object on each line.

use crate::text::append_csv_cell;
use serde_json::Value;
use std::fmt::{Display, Write as _};
use std::io::{self, Write};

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

/// One cell.
#[derive(Clone, Copy)]
pub enum Field<'a> {
    /// Text, which stays text in a spreadsheet.
    Text(&'a str),
    /// The same, from something that displays as text.
    Shown(&'a dyn Display),
    /// Empty, or null, unless it is finite.
    Real(f64),
    /// Empty, or null, if there is none.
    Whole(Option<u64>),
    /// Anything else. In CSV it is as [`plain_text`] gives it.
    Json(&'a Value),
}

impl<'a> From<&'a Value> for Field<'a> {
    fn from(value: &'a Value) -> Self {
        match value {
            Value::Number(number) if !number.is_u64() => {
                Self::Real(number.as_f64().unwrap_or(f64::NAN))
            }
            other => Self::Json(other),
        }
    }
}

/// A value without JSON's punctuation: null is empty, and a list is joined by spaces.
pub fn plain_text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(plain_text).collect::<Vec<_>>().join(" "),
        other => other.to_string(),
    }
}

/// Formats rows that have these columns: as JSON if that is the format, and else as CSV.
#[derive(Clone, Debug)]
pub struct Records<const N: usize> {
    format: Format,
    names: [&'static str; N],
    shown: String,
}

impl<const N: usize> Records<N> {
    /// The names are written as they are.
    pub fn new(format: Format, names: [&'static str; N]) -> Self {
        Self { format, names, shown: String::new() }
    }

    /// Adds a row to `text`, for [`write`](Self::write).
    pub fn append(&mut self, text: &mut Vec<u8>, fields: [Field<'_>; N]) {
        let is_json = self.format == Format::Json;
        let absent: &[u8] = if is_json { b"null" } else { b"" };
        let append_text = |text: &mut Vec<u8>, cell: &str| match is_json {
            // Neither this nor the formatting below can fail in memory.
            true => _ = serde_json::to_writer(text, cell),
            false => append_csv_cell(text, cell),
        };
        for (at, (name, field)) in self.names.iter().zip(fields).enumerate() {
            if is_json {
                let opening = if at == 0 { ",\n{\"" } else { ",\"" };
                [opening, name, "\":"].iter().for_each(|it| text.extend_from_slice(it.as_bytes()));
            } else if at > 0 {
                text.push(b',');
            }
            match field {
                Field::Text(cell) => append_text(text, cell),
                Field::Shown(cell) => {
                    self.shown.clear();
                    let _ = write!(self.shown, "{cell}");
                    append_text(text, &self.shown);
                }
                Field::Real(real) => append_real(text, real, absent),
                Field::Whole(Some(whole)) => {
                    text.extend_from_slice(itoa::Buffer::new().format(whole).as_bytes());
                }
                Field::Whole(None) => text.extend_from_slice(absent),
                Field::Json(value) if is_json => _ = serde_json::to_writer(&mut *text, value),
                Field::Json(value) => append_text(text, &plain_text(value)),
            }
        }
        text.push(if is_json { b'}' } else { b'\n' });
    }

    /// Writes the header, then the appended text that `produce` writes, then the footer.
    pub fn write<T, E: From<io::Error>>(
        &self,
        sink: &mut dyn Write,
        produce: impl FnOnce(&mut dyn Write) -> Result<T, E>,
    ) -> Result<T, E> {
        frame(self.format, &(self.names.join(",") + "\n"), sink, produce)
    }

    /// Writes a row for each item, which `row` must hand to its second argument.
    pub fn write_all<I>(
        &self,
        sink: &mut dyn Write,
        items: impl IntoIterator<Item = I>,
        mut row: impl FnMut(I, &mut dyn FnMut([Field<'_>; N])),
    ) -> io::Result<()> {
        let (mut records, mut text) = (self.clone(), Vec::new());
        self.write(sink, |sink| {
            items.into_iter().try_for_each(|item| {
                text.clear();
                row(item, &mut |fields| records.append(&mut text, fields));
                sink.write_all(&text)
            })
        })
    }
}

/// Every JSON row starts with a comma, which the very first must lose.
struct Skipping<'a> {
    sink: &'a mut dyn Write,
    unwanted: bool,
}

impl Write for Skipping<'_> {
    fn write(&mut self, text: &[u8]) -> io::Result<usize> {
        match !text.is_empty() && std::mem::take(&mut self.unwanted) {
            true => Ok(1),
            false => self.sink.write(text),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.sink.flush()
    }
}

/// Writes the rows that `produce` writes under `header`, or as JSON, in brackets.
pub(crate) fn frame<T, E: From<io::Error>>(
    format: Format,
    header: &str,
    sink: &mut dyn Write,
    produce: impl FnOnce(&mut dyn Write) -> Result<T, E>,
) -> Result<T, E> {
    let is_json = format == Format::Json;
    sink.write_all(if is_json { b"[" } else { header.as_bytes() })?;
    let produced = produce(&mut Skipping { sink, unwanted: is_json })?;
    sink.write_all(if is_json { b"\n]\n" } else { b"" })?;
    Ok(produced)
}

/// Adds the shortest digits that read back as `real`, with no point in a whole number.
#[inline]
pub(crate) fn append_real(text: &mut Vec<u8>, real: f64, undefined: &[u8]) {
    let whole = real as i64;
    if whole as f64 == real && whole.unsigned_abs() <= 1 << f64::MANTISSA_DIGITS {
        text.extend_from_slice(itoa::Buffer::new().format(whole).as_bytes());
    } else if real.is_finite() {
        text.extend_from_slice(zmij::Buffer::new().format_finite(real).as_bytes());
    } else {
        text.extend_from_slice(undefined);
    }
}
