//! The formats of `wavetally monitor`.

use crate::output::Sink;
use std::collections::{BTreeMap, BTreeSet};
use std::io::Result;
use std::time::SystemTime;
use wavetally_engine::collect::{Flags, Header};
use wavetally_engine::{Coordinates, Output, Value};
use wavetally_formats::rows::append_real;
use wavetally_formats::text::{csv_cell, for_terminal};

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Style {
    Table,
    Csv,
    Json,
    Prometheus,
}

/// One number of one report.
pub struct Reading {
    pub gpu: usize,
    /// The metric's place in the request.
    pub position: usize,
    metric: String,
    at: Coordinates,
    /// `None` if undefined.
    value: Option<String>,
    /// The time that was counted: the interval, or its pass's share of it.
    seconds: f64,
    flags: Flags,
}

fn digits(real: f64) -> Option<String> {
    let mut text = Vec::new();
    append_real(&mut text, real, b"");
    String::from_utf8(text).ok().filter(|text| !text.is_empty())
}

impl Reading {
    pub fn all(
        gpu: usize,
        position: usize,
        header: &Header,
        output: &Output,
        value: Value,
    ) -> Vec<Self> {
        let values: Vec<_> = match value {
            Value::Counts(counts) => counts.iter().map(|count| Some(count.to_string())).collect(),
            Value::Reals(reals) => reals.iter().copied().map(digits).collect(),
        };
        let (seconds, flags) = (header.duration_ns() as f64 / 1e9, header.flags);
        let reading = |(at, value)| Self {
            gpu,
            position,
            metric: output.name().into(),
            at,
            value,
            seconds,
            flags,
        };
        output.shape().coordinates().zip(values).map(reading).collect()
    }

    fn value_or<'a>(&'a self, undefined: &'a str) -> &'a str {
        self.value.as_deref().unwrap_or(undefined)
    }
}

impl Style {
    pub fn write(self, sink: Sink, readings: &[Reading], first: bool) -> Result<()> {
        let time = humantime::format_rfc3339_millis(SystemTime::now()).to_string();
        match self {
            Self::Table => table(sink, readings, &time),
            Self::Csv => csv(sink, readings, &time, first),
            Self::Json => json(sink, readings, &time, first),
            Self::Prometheus => prometheus(sink, readings),
        }
    }

    pub fn finish(self, sink: Sink, empty: bool) -> Result<()> {
        match self {
            Self::Json => sink.write_all(if empty { b"[]\n" } else { b"\n]\n" }),
            _ => Ok(()),
        }
    }
}

fn table(sink: Sink, readings: &[Reading], time: &str) -> Result<()> {
    let label = |reading: &Reading| format!("{} {}", for_terminal(&reading.metric), reading.at);
    let width =
        readings.iter().map(|reading| label(reading).chars().count()).max().unwrap_or(0).min(60);
    writeln!(sink, "{time}\ngpu  {:width$}  {:>22}  seconds", "metric", "value")?;
    for reading @ Reading { gpu, seconds, flags, .. } in readings {
        let (label, value) = (label(reading), reading.value_or("undefined"));
        let line = format!("{gpu:>3}  {label:width$}  {value:>22}  {seconds:>7.3}  {flags}");
        writeln!(sink, "{}", line.trim_end())?;
    }
    writeln!(sink)
}

fn csv(sink: Sink, readings: &[Reading], time: &str, first: bool) -> Result<()> {
    if first {
        writeln!(sink, "time,gpu,metric,coordinates,value,seconds,flags")?;
    }
    readings.iter().try_for_each(|reading @ Reading { gpu, at, seconds, flags, .. }| {
        let (metric, value) = (csv_cell(&reading.metric), reading.value_or(""));
        writeln!(sink, "{time},{gpu},{metric},{at},{value},{seconds},{flags}")
    })
}

fn json(sink: Sink, readings: &[Reading], time: &str, mut first: bool) -> Result<()> {
    readings.iter().try_for_each(|reading @ Reading { gpu, at, seconds, flags, .. }| {
        let (metric, value) = (serde_json::Value::from(&*reading.metric), reading.value_or("null"));
        writeln!(sink, "{}", if std::mem::take(&mut first) { '[' } else { ',' })?;
        write!(sink, r#"{{"time":"{time}","gpu":{gpu},"metric":{metric},"coordinates":"{at}","#)?;
        write!(sink, r#""value":{value},"seconds":{seconds},"flags":"{flags}"}}"#)
    })
}

/// Gauges. Flags are series of their own, since a label that came and went would split a series.
fn prometheus(sink: Sink, readings: &[Reading]) -> Result<()> {
    let mut families = BTreeMap::<String, BTreeSet<String>>::new();
    let mut add = |name: &str, labels: String, value: &str| {
        families
            .entry(format!("wavetally_{name}"))
            .or_default()
            .insert(format!("{{{labels}}} {value}"));
    };
    for reading @ Reading { gpu, metric, .. } in readings {
        let escaped = metric.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n");
        let (bare, named) =
            (format!("gpu=\"{gpu}\""), format!("gpu=\"{gpu}\",metric=\"{escaped}\""));
        let coordinates = reading.at.to_string().to_lowercase();
        // Prometheus gives every series an `instance` of its own.
        let pairs = coordinates.split(';').filter_map(|pair| pair.split_once('='));
        let at: String = pairs.map(|(dim, index)| format!(",dim_{dim}=\"{index}\"")).collect();
        let is_name = metric.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        let (name, labels) =
            if is_name { (metric.as_str(), &bare) } else { ("expression", &named) };
        add(name, format!("{labels}{at}"), reading.value_or("NaN"));
        add("window_seconds", named.clone(), &reading.seconds.to_string());
        reading.flags.names().for_each(|flag| add("flag", format!("{named},flag=\"{flag}\""), "1"));
    }
    for (name, series) in families {
        writeln!(sink, "# TYPE {name} gauge")?;
        series.iter().try_for_each(|series| writeln!(sink, "{name}{series}"))?;
    }
    writeln!(sink)
}
