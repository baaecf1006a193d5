//! A row for each dispatch, metric and coordinate. All that repeats is formatted once.

use super::records::{Format, append_real, frame};
use crate::text::{csv_cell, for_terminal};
use std::io::{self, Write};
use wavetally_engine::collect::Flags;
use wavetally_engine::{Coordinates, Output, Shape, Value, Values};

/// A table cuts kernel names to this many characters.
const KERNEL_WIDTH: usize = 40;

/// Where the rows of one dispatch come from, as a dump knows it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Origin<'a> {
    /// The kernel's name.
    pub kernel: &'a str,
    /// The GPU's number.
    pub device: u32,
    /// The run's number.
    pub run: u32,
    /// What a reader should know.
    pub flags: Flags,
}

/// The text of an [`Origin`], which many dispatches share.
#[derive(Clone, Debug, Default)]
pub struct OriginText {
    after_dispatch: String,
    after_value: String,
}

/// The columns besides the metric, the coordinates and the value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Columns {
    Dispatch,
    /// With an origin, whose kernel takes this many characters of a table.
    DispatchFrom(usize),
    /// With an origin that has no kernel.
    TimestampFrom,
}

/// Formats the values of one program, or of several in one table.
#[derive(Clone, Debug)]
pub struct Rows {
    format: Format,
    columns: Columns,
    header: String,
    /// What a row starts with. A table loses as much of it as the first number has digits.
    opening: String,
    /// For each program and each of its numbers, the text between the dispatch id and the number.
    labels: Vec<Vec<String>>,
}

impl Rows {
    /// Prepares the rows of these metrics.
    pub fn new(format: Format, outputs: &[Output]) -> Self {
        Self::build(format, Columns::Dispatch, &[named_shapes(outputs)])
    }

    /// Prepares rows with an [`Origin`], for each program's metrics and for kernel names of up to
    /// `longest_kernel` characters.
    pub fn with_origins(format: Format, programs: &[&[Output]], longest_kernel: usize) -> Self {
        let columns = Columns::DispatchFrom(longest_kernel.clamp("kernel".len(), KERNEL_WIDTH));
        Self::build(
            format,
            columns,
            &programs.iter().copied().map(named_shapes).collect::<Vec<_>>(),
        )
    }

    /// Prepares rows that have a timestamp in the place of a dispatch, for each stream's counters.
    pub fn of_series(format: Format, streams: &[Vec<(String, Shape)>]) -> Self {
        Self::build(format, Columns::TimestampFrom, streams)
    }

    fn build(format: Format, columns: Columns, programs: &[Vec<(String, Shape)>]) -> Self {
        let cells: Vec<(&str, Coordinates)> = (programs.iter().flatten())
            .flat_map(|(name, shape)| shape.coordinates().map(move |at| (name.as_str(), at)))
            .collect();
        let (key, width, kernel, origin) = match columns {
            Columns::Dispatch => ("dispatch", 8, String::new(), ""),
            Columns::DispatchFrom(width) => {
                ("dispatch", 8, format!("  {:width$}", "kernel"), ",kernel,device,run,flags")
            }
            Columns::TimestampFrom => ("timestamp", 16, String::new(), ",device,run"),
        };
        let (header, opening, labels) = match format {
            Format::Table => {
                let (rest, labels) = table_labels(&cells);
                (format!("{key:>width$}{kernel}{rest}value\n"), " ".repeat(width), labels)
            }
            Format::Csv => {
                let labels = cells.iter().map(|(name, at)| format!(",{},{at},", csv_cell(name)));
                (
                    format!("{key},metric,coordinates,value{origin}\n"),
                    String::new(),
                    labels.collect(),
                )
            }
            Format::Json => {
                (String::new(), format!(",\n{{\"{key}\":"), cells.iter().map(json_label).collect())
            }
        };
        let mut labels = labels.into_iter();
        let numbers = programs.iter().map(|all| all.iter().map(|(_, shape)| shape.size()).sum());
        let labels = numbers.map(|count| labels.by_ref().take(count).collect()).collect();
        Self { format, columns, header, opening, labels }
    }

    /// Formats an origin once, for [`append_from`](Self::append_from).
    pub fn origin(&self, Origin { kernel, device, run, flags }: Origin<'_>) -> OriginText {
        let place = format!(",\"device\":{device},\"run\":{run}");
        let after_value = match (self.format, self.columns) {
            (_, Columns::Dispatch) => String::new(),
            (Format::Table, _) => {
                let place = [("device", device), ("run", run)].into_iter().filter(|(_, n)| *n > 0);
                let place = place.map(|(what, number)| format!("  {what} {number}"));
                place.chain(flags.names().map(|name| format!("  {name}"))).collect()
            }
            (Format::Csv, Columns::TimestampFrom) => format!(",{device},{run}"),
            (Format::Csv, _) => format!(",{},{device},{run},{flags}", csv_cell(kernel)),
            (Format::Json, Columns::TimestampFrom) => place,
            (Format::Json, _) => {
                format!(
                    ",\"kernel\":{}{place},\"flags\":\"{flags}\"",
                    serde_json::Value::from(kernel)
                )
            }
        };
        let after_dispatch = match (self.format, self.columns) {
            (Format::Table, Columns::DispatchFrom(width)) => {
                format!("  {:width$.width$}", for_terminal(kernel))
            }
            _ => String::new(),
        };
        OriginText { after_dispatch, after_value }
    }

    /// Writes the header, then whatever appended text `produce` delivers, then the footer.
    pub fn write<E: From<io::Error>>(
        &self,
        sink: &mut dyn Write,
        produce: impl FnOnce(&mut dyn FnMut(&[u8]) -> Result<(), E>) -> Result<(), E>,
    ) -> Result<(), E> {
        frame(self.format, &self.header, sink, |sink| {
            produce(&mut |text| Ok(sink.write_all(text)?))
        })
    }

    /// Roughly the bytes that one dispatch of a program adds, with an origin of `origin` bytes.
    pub fn bytes_per_dispatch(&self, program: usize, origin: usize) -> usize {
        self.labels.get(program).into_iter().flatten().map(|label| label.len() + origin + 32).sum()
    }

    /// Adds the rows of one dispatch to `text`.
    pub fn append(&self, text: &mut Vec<u8>, dispatch: u64, values: Values<'_>) {
        self.append_from(
            text,
            0,
            &OriginText::default(),
            dispatch,
            values.iter().map(|(_, value)| value),
        );
    }

    /// Adds the rows of one dispatch of the program at this position.
    #[inline]
    pub fn append_from<'a>(
        &self,
        text: &mut Vec<u8>,
        program: usize,
        origin: &OriginText,
        dispatch: u64,
        values: impl IntoIterator<Item = Value<'a>>,
    ) {
        let mut digits = itoa::Buffer::new();
        let dispatch = digits.format(dispatch).as_bytes();
        let opening = self.opening.as_bytes();
        let (before, undefined, after): (&[u8], &[u8], u8) = match self.format {
            Format::Table => (&opening[dispatch.len().min(opening.len())..], b"undefined", b'\n'),
            Format::Csv => (opening, b"", b'\n'),
            Format::Json => (opening, b"null", b'}'),
        };
        let mut labels = self.labels.get(program).map_or(&[][..], Vec::as_slice).iter();
        let mut start_row = |text: &mut Vec<u8>| {
            extend(text, before);
            text.extend_from_slice(dispatch);
            extend(text, origin.after_dispatch.as_bytes());
            text.extend_from_slice(labels.next().map_or(&[], |label| label.as_bytes()));
        };
        let end_row = |text: &mut Vec<u8>| {
            extend(text, origin.after_value.as_bytes());
            text.push(after);
        };
        for value in values {
            match value {
                Value::Counts(counts) => counts.iter().for_each(|&count| {
                    start_row(text);
                    text.extend_from_slice(itoa::Buffer::new().format(count).as_bytes());
                    end_row(text);
                }),
                Value::Reals(reals) => reals.iter().for_each(|&real| {
                    start_row(text);
                    append_real(text, real, undefined);
                    end_row(text);
                }),
            }
        }
    }
}

fn named_shapes(outputs: &[Output]) -> Vec<(String, Shape)> {
    outputs.iter().map(|output| (output.name().into(), output.shape().clone())).collect()
}

/// Saves the call to `memcpy` for a piece that is usually empty.
#[inline]
fn extend(text: &mut Vec<u8>, piece: &[u8]) {
    if !piece.is_empty() {
        text.extend_from_slice(piece);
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
    (label(&header), cells.iter().map(label).collect())
}

fn json_label((name, at): &(&str, Coordinates)) -> String {
    format!(",\"metric\":{},\"coordinates\":\"{at}\",\"value\":", serde_json::Value::from(*name))
}
