//! `wavetally decode`.

use crate::output::OutputArgs;
use crate::setup::{self, CatalogArgs, ComputeArgs};
use crate::{diagnostic, raw::RawFile};
use anyhow::{Result, ensure};
use std::{path::PathBuf, time::Duration};
use wavetally_engine::{DURATION_NS, Fault, Layout, Resolver};
use wavetally_formats::rows::Rows;

#[derive(clap::Args)]
pub struct Args {
    /// aqlprofile output buffers laid end to end; `-` is standard input
    #[arg(long, value_name = "FILE")]
    raw: PathBuf,

    #[arg(long, help = setup::DEVICE_HELP)]
    device: PathBuf,

    /// A counter of the pass, in the order requested from aqlprofile
    #[arg(short, long = "counter", value_name = "COUNTER", required = true)]
    counters: Vec<String>,

    /// A metric, counter or expression to print [default: the counters]
    #[arg(short, long = "metric", value_name = "METRIC", allow_hyphen_values = true)]
    metrics: Vec<String>,

    /// The time that each raw buffer covers, such as 250us; rates need it
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
    duration: Option<Duration>,

    #[command(flatten)]
    catalog: CatalogArgs,

    #[command(flatten)]
    compute: ComputeArgs,

    #[command(flatten)]
    output: OutputArgs,
}

pub fn run(args: &Args) -> Result<()> {
    let device = setup::device(&args.device)?;
    let catalog = args.catalog.catalog(&device)?;
    let mut resolver = Resolver::new(&catalog, &device, args.compute.options());
    let counters: Vec<_> =
        args.counters.iter().map(|name| resolver.counter(name)).collect::<Result<_, _>>()?;
    let layout = Layout::new(&device, &counters)?;

    let asked = if args.metrics.is_empty() { &args.counters } else { &args.metrics };
    let metrics: Vec<_> =
        asked.iter().map(|text| resolver.metric(text)).collect::<Result<_, _>>()?;
    let program = resolver.compile(&metrics, &layout)?;
    for metric in &metrics {
        ensure!(
            args.duration.is_some() || !resolver.uses_parameter(metric, DURATION_NS)?,
            "{} is a rate, and raw buffers hold no times; give --duration, such as 250us",
            metric.name()
        );
    }
    for misled in layout.placements().iter().filter(|found| found.follows_wrong_register) {
        diagnostic::warn(Fault::WrongRegister(misled.counter.clone()));
    }

    let file = RawFile::open(&args.raw, &program)?;
    let duration = args.duration.map(|duration| duration.as_nanos() as f64);
    let rows = Rows::new(args.output.format, program.outputs());
    let inputs = args.catalog.files.iter().chain([&args.raw, &args.device]);
    args.output.destination.write(inputs, |sink| file.decode(duration.as_slice(), &rows, sink))
}
