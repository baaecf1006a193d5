//! The hottest addresses of each kernel, for `report` and `decode --hotspots`.

use crate::output::{Format, OutputArgs, Sink};
use crate::{diagnostic, listing};
use anyhow::Result;
use wavetally_api::{Dataset, Query};
use wavetally_engine::collect::PcBin;
use wavetally_formats::human::counted;
use wavetally_formats::import::pc_samples::{KernelSamples, Place};
use wavetally_formats::text::for_terminal;

/// How many places of each kernel a table shows.
const PLACES_SHOWN: usize = 10;

pub fn show(dataset: &Dataset, query: &Query, output: &OutputArgs) -> Result<()> {
    let report = dataset.hotspots(query)?;
    let unit = if report.counts_cycles { ["cycle", "cycles"] } else { ["sample", "samples"] };
    output.destination.write(dataset.files(), |sink| match output.format {
        Format::Table => {
            report.kernels.iter().try_for_each(|kernel| write_table(sink, kernel, unit))
        }
        format => Ok(report.table().write(format, sink)?),
    })?;
    diagnostic::tell(&report.diagnostics)
}

fn write_table(sink: Sink, kernel: &KernelSamples, unit: [&str; 2]) -> Result<()> {
    let name = for_terminal(&kernel.name);
    let places = counted(kernel.places.len() as u64, ["place", "places"]);
    writeln!(sink, "{name}: {} at {places}", counted(kernel.samples, unit))?;
    let row = |(place, bin): &(Place, PcBin)| {
        let code = [place.address_text(), place.symbol.clone(), place.instruction.clone()];
        let code: Vec<_> = code.into_iter().filter(|part| !part.is_empty()).collect();
        let stalls =
            bin.stall_reasons().map(|(why, n)| format!("{why} {:.0}%", percent(n, bin.samples)));
        [
            format!("{:.1}%", percent(bin.samples, kernel.samples)),
            bin.samples.to_string(),
            code.join(" "),
            place.source.rsplit('/').next().unwrap_or_default().into(),
            stalls.collect::<Vec<_>>().join(", "),
        ]
    };
    let rows = kernel.places.iter().take(PLACES_SHOWN).map(row);
    listing::wrapped(sink, &["share", unit[1], "place", "source", "stalls"], rows)?;
    Ok(writeln!(sink)?)
}

fn percent(part: u64, whole: u64) -> f64 {
    100.0 * part as f64 / whole as f64
}
