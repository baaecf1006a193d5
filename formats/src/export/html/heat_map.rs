//! One metric over XCCs or channels, as a shaded table.

use super::{Escaped, number};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Formatter};

/// One metric over XCCs or channels.
#[derive(Clone, Debug, Default)]
pub struct HeatMap {
    /// What it shows.
    pub metric: String,
    /// Its unit.
    pub unit: String,
    /// The flags of any of its values.
    pub flags: String,
    /// What the columns count.
    pub columns: &'static str,
    /// Each value, by its row's XCC, if there are rows, and its column.
    pub values: BTreeMap<(Option<u32>, u32), f64>,
}

impl HeatMap {
    pub(super) fn write(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (rows, columns): (BTreeSet<_>, BTreeSet<_>) = self.values.keys().copied().unzip();
        let numbers = || self.values.values().copied().filter(|value| !value.is_nan());
        let (least, most) =
            (numbers().fold(f64::NAN, f64::min), numbers().fold(f64::NAN, f64::max));
        let mean = numbers().sum::<f64>() / numbers().count() as f64;
        writeln!(
            f,
            "<figure><figcaption><span class=\"name\">{}</span> by {}: {} to {} {} {}</figcaption>",
            Escaped(&self.metric),
            self.columns,
            number(least),
            number(most),
            Escaped(&self.unit),
            Escaped(&if self.flags.is_empty() {
                String::new()
            } else {
                format!("({})", self.flags)
            }),
        )?;
        write!(f, "<table class=\"heat\">\n<tr><th>{}</th>", self.columns)?;
        columns.iter().try_for_each(|column| write!(f, "<th>{column}</th>"))?;
        for row in rows {
            write!(
                f,
                "</tr>\n<tr><th>{}</th>",
                row.map(|xcc| format!("XCC {xcc}")).unwrap_or_default()
            )?;
            for &column in &columns {
                write_cell(f, self.values.get(&(row, column)).copied().unwrap_or(f64::NAN), mean)?;
            }
        }
        writeln!(f, "</tr>\n</table></figure>")
    }
}

/// Pale at the mean, deep blue at zero and deep orange at twice the mean, so that an even spread
/// looks even.
fn write_cell(f: &mut Formatter<'_>, value: f64, mean: f64) -> fmt::Result {
    if value.is_nan() {
        return write!(f, "<td></td>");
    }
    let excess = if mean > 0.0 { value / mean - 1.0 } else { 0.0 };
    let hue = if excess > 0.0 { 22 } else { 212 };
    let lightness = 96.0 - 42.0 * excess.abs().min(1.0).sqrt();
    let units = [(1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")];
    let (scale, unit) = units.into_iter().find(|unit| value >= 10.0 * unit.0).unwrap_or((1.0, ""));
    write!(
        f,
        "<td title=\"{}\" style=\"background:hsl({hue} 80% {lightness:.0}%)\">{}{unit}</td>",
        number(value),
        number(value / scale),
    )
}
