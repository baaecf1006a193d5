//! `wavetally decode`.

mod decoders;
mod dump;
mod health;
mod request;
mod tracing;

use super::hotspots;
use crate::filter::FilterArgs;
use crate::output::OutputArgs;
use crate::setup::{self, CatalogArgs, ComputeArgs};
use crate::{diagnostic, raw::RawFile};
use anyhow::{Context, Result, ensure};
use request::Request;
use std::path::{Path, PathBuf};
use std::time::Duration;
use wavetally_engine::{DURATION_NS, Fault, Layout, Resolver};
use wavetally_formats::export::rows::Rows;

#[derive(clap::Args)]
#[command(override_usage = "wavetally decode [OPTIONS] <DUMP>\n       \
    wavetally decode [OPTIONS] --raw <FILE> --device <DEVICE> --counter <COUNTER>...")]
pub struct Args {
    /// A dump, from `record` or `demo`
    #[arg(required_unless_present = "raw", conflicts_with = "RawArgs")]
    dump: Option<PathBuf>,

    /// A metric, counter, preset or expression to print [default: those recorded, or the counters]
    #[arg(short, long = "metric", value_name = "METRIC", allow_hyphen_values = true)]
    metrics: Vec<String>,

    #[command(flatten)]
    chosen: FilterArgs,
    #[command(flatten)]
    catalog: CatalogArgs,

    #[command(flatten)]
    compute: ComputeArgs,

    #[command(flatten)]
    output: OutputArgs,

    #[command(flatten, next_help_heading = "PC samples, traces and streams")]
    tracing: TracingArgs,

    #[command(flatten, next_help_heading = "Raw buffers")]
    buffers: RawArgs,
}

#[derive(clap::Args)]
#[group(conflicts_with_all = ["raw", "metrics"])]
struct TracingArgs {
    /// Print each kernel's hottest addresses, as `report` does
    #[arg(long, conflicts_with_all = ["stream", "export"])]
    hotspots: bool,

    /// Print streamed counters (SPM) as time series
    #[arg(long, conflicts_with_all = ["export", "kernel", "dispatch"])]
    stream: bool,

    /// Write thread traces and code objects for AMD's trace decoder, and raw streams
    #[arg(long, value_name = "FOLDER", conflicts_with_all = ["kernel", "dispatch", "path"])]
    export: Option<PathBuf>,

    /// Let --export overwrite files
    #[arg(long, requires = "export")]
    force: bool,
}

#[derive(clap::Args)]
struct RawArgs {
    /// aqlprofile output buffers laid end to end; `-` is standard input
    #[arg(long, value_name = "FILE", requires_all = ["device", "counters"], conflicts_with = "FilterArgs")]
    raw: Option<PathBuf>,

    #[arg(long, help = setup::DEVICE_HELP)]
    device: Option<PathBuf>,

    /// A counter of the pass, in the order requested from aqlprofile
    #[arg(short, long = "counter", value_name = "COUNTER")]
    counters: Vec<String>,

    /// The time that each raw buffer covers, such as 250us; rates need it
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
    duration: Option<Duration>,
}

pub fn run(args: &Args) -> Result<()> {
    if let Some((raw, device)) = args.buffers.raw.as_deref().zip(args.buffers.device.as_deref()) {
        return decode_raw(args, raw, device);
    }
    let path = args.dump.as_deref().context("name a dump")?;
    match &args.tracing {
        TracingArgs { export: Some(folder), force, .. } => tracing::export(path, folder, *force),
        TracingArgs { stream: true, .. } => tracing::print_streams(args, path),
        TracingArgs { hotspots: true, .. } => {
            hotspots::show(&[path.into()], &args.chosen.filter()?, None, &args.output)
        }
        _ => dump::decode(args, path),
    }
}

fn decode_raw(args: &Args, raw: &Path, device_name: &Path) -> Result<()> {
    let RawArgs { counters: names, duration, .. } = &args.buffers;
    let device = setup::device(device_name)?;
    let catalog = args.catalog.catalog(&device)?;
    let mut resolver = Resolver::new(&catalog, &device, args.compute.options());
    let counters: Vec<_> =
        names.iter().map(|name| resolver.counter(name)).collect::<Result<_, _>>()?;
    let layout = Layout::new(&device, &counters)?;

    let mut request = Request::default();
    let asked = if args.metrics.is_empty() { names } else { &args.metrics };
    let metrics = request.available(&mut resolver, asked, &[&layout]);
    request.settle()?;
    let program = resolver.compile(&metrics, &layout)?;
    for metric in &metrics {
        ensure!(
            duration.is_some() || !resolver.uses_parameter(metric, DURATION_NS)?,
            "{} is a rate, and raw buffers hold no times; give --duration, such as 250us",
            metric.name()
        );
    }
    warn_of_wrong_registers(&layout);

    let file = RawFile::open(raw, &program)?;
    let duration = duration.map(|duration| duration.as_nanos() as f64);
    let rows = Rows::new(args.output.format, program.outputs());
    let inputs = args.catalog.files.iter().map(PathBuf::as_path).chain([raw, device_name]);
    args.output.destination.write(inputs, |sink| file.decode(duration.as_slice(), &rows, sink))
}

fn warn_of_wrong_registers(layout: &Layout) {
    for misled in layout.placements().iter().filter(|found| found.follows_wrong_register) {
        diagnostic::warn(Fault::WrongRegister(misled.counter.clone()));
    }
}
