//! A report as one page that needs no other file, no script and no network.

mod heat_map;
mod roofline;

pub use heat_map::HeatMap;
pub use roofline::{Point, Roofline};

use super::human::{number, percent, time};
use crate::text::for_terminal;
use std::fmt::{self, Display, Formatter};

/// How many kernels are shown unfolded.
const UNFOLDED: usize = 3;
/// The table of kernels cuts names to this many characters; their sections have them whole.
const NAME_WIDTH: usize = 90;

/// A page. It displays as its HTML.
#[derive(Clone, Debug, Default)]
pub struct Page {
    /// The time of all kernels, shown or not.
    pub total_ns: f64,
    /// What the reader should know.
    pub warnings: Vec<String>,
    /// One for each kind of GPU whose peaks are known.
    pub rooflines: Vec<Roofline>,
    /// One for each kernel, in order.
    pub sections: Vec<Section>,
}

/// One kernel.
#[derive(Clone, Debug, Default)]
pub struct Section {
    /// Its name.
    pub name: String,
    /// Where it ran.
    pub device: String,
    /// How often it ran.
    pub dispatches: u64,
    /// For how long, in all.
    pub duration_ns: Option<f64>,
    /// What most likely limits it.
    pub limit: Option<String>,
    /// Its metrics.
    pub rows: Vec<Row>,
    /// Its metrics over XCCs and channels.
    pub heat_maps: Vec<HeatMap>,
}

/// One value.
#[derive(Clone, Debug, Default)]
pub struct Row {
    /// What it is.
    pub metric: String,
    /// NaN if undefined or missing.
    pub value: f64,
    /// Its unit.
    pub unit: String,
    /// Its share of the device's peak.
    pub percent_of_peak: Option<f64>,
    /// The least and the greatest value of one dispatch.
    pub range: [f64; 2],
    /// How many dispatches it covers.
    pub dispatches: u64,
    /// Its flags.
    pub flags: String,
}

/// Displays as text in an element or a quoted attribute, whatever it holds.
struct Escaped<'a>(&'a str);

impl Display for Escaped<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for_terminal(self.0).chars().try_for_each(|c| match c {
            '&' => f.write_str("&amp;"),
            '<' => f.write_str("&lt;"),
            '>' => f.write_str("&gt;"),
            '"' | '\'' => write!(f, "&#{};", u32::from(c)),
            _ => write!(f, "{c}"),
        })
    }
}

impl Display for Page {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
             <meta http-equiv=\"Content-Security-Policy\" \
             content=\"default-src 'none'; style-src 'unsafe-inline'\">\n\
             <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
             <title>wavetally report</title>\n<style>\n{}</style>\n</head>\n<body>\n\
             <h1>wavetally report</h1>",
            include_str!("style.css")
        )?;
        if !self.warnings.is_empty() {
            writeln!(f, "<ul class=\"warnings\">")?;
            self.warnings.iter().try_for_each(|text| writeln!(f, "<li>{}</li>", Escaped(text)))?;
            writeln!(f, "</ul>")?;
        }
        self.write_ranking(f)?;
        writeln!(f, "<h2>Roofline</h2>")?;
        if self.rooflines.is_empty() {
            writeln!(f, "<p class=\"note\">The GPU's peaks are unknown; give --device.</p>")?;
        }
        self.rooflines.iter().try_for_each(|roofline| roofline.write(f, &self.sections))?;
        writeln!(
            f,
            "<h2>Metrics</h2>\n<p class=\"note\">In heat maps, orange is above the mean and blue \
             below it.</p>"
        )?;
        self.sections.iter().enumerate().try_for_each(|(at, section)| section.write(f, at))?;
        writeln!(f, "</body>\n</html>")
    }
}

impl Page {
    fn write_ranking(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "<h2>Kernels</h2>\n<table id=\"kernels\">\n<tr><th>#</th><th>Kernel</th>\
             <th class=\"number\">Dispatches</th><th class=\"number\">Time</th>\
             <th class=\"number\">Share</th><th>Likely limit</th></tr>"
        )?;
        for (rank, section) in (1..).zip(&self.sections) {
            let name: String = section.name.chars().take(NAME_WIDTH).collect();
            let more = if name.len() < section.name.len() { "&hellip;" } else { "" };
            let name = Escaped(&name);
            write!(
                f,
                "<tr><td>{rank}</td><td class=\"name\"><a href=\"#k{rank}\">{name}{more}</a></td>"
            )?;
            let share = percent(section.duration_ns.map(|time| 100.0 * time / self.total_ns));
            write_numbers(
                f,
                &[number(section.dispatches as f64), time(section.duration_ns), share],
            )?;
            writeln!(f, "<td>{}</td></tr>", Escaped(section.limit.as_deref().unwrap_or_default()))?;
        }
        writeln!(f, "</table>")
    }
}

impl Section {
    fn write(&self, f: &mut Formatter<'_>, position: usize) -> fmt::Result {
        let (rank, open) = (position + 1, if position < UNFOLDED { " open" } else { "" });
        writeln!(
            f,
            "<details{open}><summary>{rank}. <span class=\"name\">{}</span></summary>\n\
             <p class=\"note\" id=\"k{rank}\">On {}.</p>\n<table class=\"metrics\">\n\
             <tr><th>Metric</th><th class=\"number\">Value</th><th>Unit</th>\
             <th class=\"number\">Of peak</th><th class=\"number\">Least</th>\
             <th class=\"number\">Most</th><th class=\"number\">Dispatches</th><th>Flags</th></tr>",
            Escaped(&self.name),
            Escaped(&self.device),
        )?;
        for row in &self.rows {
            let class = if row.flags.contains("impossible") { " class=\"impossible\"" } else { "" };
            write!(f, "<tr{class}><td class=\"name\">{}</td>", Escaped(&row.metric))?;
            write_numbers(f, &[number(row.value)])?;
            write!(f, "<td>{}</td>", Escaped(&row.unit))?;
            let [least, most] = row.range.map(number);
            write_numbers(
                f,
                &[percent(row.percent_of_peak), least, most, number(row.dispatches as f64)],
            )?;
            writeln!(f, "<td>{}</td></tr>", Escaped(&row.flags))?;
        }
        writeln!(f, "</table>")?;
        if self.heat_maps.is_empty() {
            writeln!(f, "<p class=\"note\">The profile has no values by XCC or channel.</p>")?;
        }
        self.heat_maps.iter().try_for_each(|map| map.write(f))?;
        writeln!(f, "</details>")
    }
}

fn write_numbers(f: &mut Formatter<'_>, numbers: &[String]) -> fmt::Result {
    numbers.iter().try_for_each(|number| write!(f, "<td class=\"number\">{number}</td>"))
}
