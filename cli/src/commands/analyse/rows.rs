//! Reports and comparisons as CSV or JSON, a row for each value.

use crate::output::{Format, Sink};
use anyhow::Result;
use wavetally_analysis::{Change, Kernel};
use wavetally_formats::rows::append_real;
use wavetally_formats::text::csv_cell;

enum Field<'a> {
    Text(&'a str),
    /// NaN is empty, or null.
    Real(f64),
    Whole(Option<u64>),
}

struct Rows<'a, const N: usize> {
    sink: Sink<'a>,
    header: [&'static str; N],
    is_json: bool,
    is_first: bool,
    line: Vec<u8>,
}

impl<'a, const N: usize> Rows<'a, N> {
    fn start(sink: Sink<'a>, format: Format, header: [&'static str; N]) -> Result<Self> {
        let is_json = format == Format::Json;
        write!(sink, "{}", if is_json { "[".into() } else { header.join(",") })?;
        Ok(Self { sink, header, is_json, is_first: true, line: Vec::new() })
    }

    fn push(&mut self, fields: [Field<'_>; N]) -> Result<()> {
        let (line, is_json) = (&mut self.line, self.is_json);
        let absent: &[u8] = if is_json { b"null" } else { b"" };
        line.clear();
        line.extend((is_json && !std::mem::take(&mut self.is_first)).then_some(b','));
        line.extend(if is_json { &b"\n{"[..] } else { b"\n" });
        for (at, (name, field)) in self.header.iter().zip(fields).enumerate() {
            line.extend((at > 0).then_some(b','));
            if is_json {
                line.extend(["\"", name, "\":"].map(str::bytes).into_iter().flatten());
            }
            match field {
                Field::Text(text) if is_json => serde_json::to_writer(&mut *line, text)?,
                Field::Text(text) => line.extend(csv_cell(text).bytes()),
                Field::Real(real) => append_real(line, real, absent),
                Field::Whole(Some(whole)) => line.extend(whole.to_string().bytes()),
                Field::Whole(None) => line.extend(absent),
            }
        }
        line.extend(is_json.then_some(b'}'));
        Ok(self.sink.write_all(line)?)
    }

    fn finish(self) -> Result<()> {
        Ok(self.sink.write_all(if self.is_json { b"\n]\n" } else { b"\n" })?)
    }
}

pub fn write_report(sink: Sink, format: Format, kernels: &[Kernel]) -> Result<()> {
    let header = [
        "kernel",
        "metric",
        "value",
        "unit",
        "flags",
        "coordinates",
        "min",
        "max",
        "percent_of_peak",
        "dispatches",
        "dispatch",
        "rank",
        "gpu",
        "device",
    ];
    let mut rows = Rows::start(sink, format, header)?;
    for kernel in kernels {
        for cell in &kernel.cells {
            rows.push([
                Field::Text(&kernel.name),
                Field::Text(&cell.metric),
                Field::Real(cell.value),
                Field::Text(&cell.unit),
                Field::Text(&cell.flags.to_string()),
                Field::Text(&cell.coordinates.to_string()),
                Field::Real(cell.min),
                Field::Real(cell.max),
                Field::Real(cell.percent_of_peak.unwrap_or(f64::NAN)),
                Field::Whole(Some(cell.dispatches)),
                Field::Whole(kernel.dispatch.map(|(id, _)| id)),
                Field::Whole(kernel.gpu.map(|(rank, _)| rank as u64)),
                Field::Whole(kernel.gpu.map(|(_, gpu)| gpu)),
                Field::Text(&kernel.device),
            ])?;
        }
    }
    rows.finish()
}

pub fn write_changes(sink: Sink, format: Format, changes: &[Change<'_>]) -> Result<()> {
    let header =
        ["kernel", "metric", "before", "after", "change_percent", "unit", "flags", "coordinates"];
    let mut rows = Rows::start(sink, format, header)?;
    for change in changes {
        let [before, after] = change.values();
        rows.push([
            Field::Text(change.kernel),
            Field::Text(&change.either.metric),
            Field::Real(before),
            Field::Real(after),
            Field::Real(change.percent()),
            Field::Text(&change.either.unit),
            Field::Text(&change.flags().to_string()),
            Field::Text(&change.either.coordinates.to_string()),
        ])?;
    }
    rows.finish()
}
