//! `wavetally demo`.

use crate::{diagnostic, output::OutputArgs};
use anyhow::Result;
use wavetally_engine::{Catalog, Definition, Layout, Options, Resolver, SLOT_BYTES};
use wavetally_formats::rows::Rows;
use wavetally_metrics_db::devices;

/// Each counter's event, and what every L2 channel counts in a copy of 8 MiB.
const COUNTERS: [(&str, u32, u64); 3] =
    [("TCC_HIT", 17, 512), ("TCC_MISS", 19, 1024), ("TCC_EA0_WRREQ_64B", 27, 1024)];

const METRICS: [(&str, &str); 2] = [
    ("L2HitPercent", "100 * TCC_HIT_sum / (TCC_HIT_sum + TCC_MISS_sum)"),
    ("WrittenKiB", "reduce(TCC_EA0_WRREQ_64B, sum, [INSTANCE]) * 64 / 1024"),
];

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    output: OutputArgs,
}

pub fn run(args: &Args) -> Result<()> {
    let device = devices::named("mi300x")?;
    let mut catalog = Catalog::default();
    catalog.extend(COUNTERS.map(|(name, event, _)| Definition::counter(name, "TCC", event)));
    catalog.extend(METRICS.map(|(name, formula)| Definition::derived(name, formula)));
    let mut resolver = Resolver::new(&catalog, &device, Options::default());
    let counters: Result<Vec<_>, _> = COUNTERS.iter().map(|row| resolver.counter(row.0)).collect();
    let layout = Layout::new(&device, &counters?)?;
    let metrics: Result<Vec<_>, _> = METRICS.iter().map(|row| resolver.metric(row.0)).collect();
    let program = resolver.compile(&metrics?, &layout)?;

    let mut slots = vec![[0; SLOT_BYTES]; layout.buffer_bytes() / SLOT_BYTES];
    for (placement, (.., count)) in layout.placements().iter().zip(COUNTERS) {
        placement.slots().for_each(|slot| slots[slot] = count.to_le_bytes());
    }
    let rows = Rows::new(args.output.format, program.outputs());
    let mut text = Vec::new();
    rows.append(&mut text, 0, program.evaluate(slots.as_flattened(), &mut program.scratch())?);
    diagnostic::say("Synthetic data: a copy of 8 MiB, laid out as on an MI300X. No GPU was used.");
    args.output.destination.write::<()>([""; 0], |sink| rows.write(sink, |deliver| deliver(&text)))
}
