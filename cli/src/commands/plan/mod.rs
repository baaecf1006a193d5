//! `wavetally plan`.

pub mod export;
mod show;
mod wanted;

use crate::diagnostic;
use crate::output::Destination;
use crate::setup::{self, CatalogArgs};
use anyhow::Result;
use std::path::PathBuf;
use wanted::Wanted;
use wavetally_engine::PlanOptions;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Table,
    Csv,
    Json,
    /// An input file for rocprofv3
    Rocprofv3,
    /// An input file for rocprof v1
    Rocprof,
}

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("request").required(true).multiple(true))]
pub struct Args {
    #[arg(long, help = setup::DEVICE_HELP)]
    device: PathBuf,

    /// A metric, counter, preset or expression
    #[arg(
        short,
        long = "metric",
        value_name = "METRIC",
        allow_hyphen_values = true,
        group = "request"
    )]
    metrics: Vec<String>,

    /// Every derived metric of the given catalogs, or else of the built-in one
    #[arg(long, group = "request")]
    all: bool,

    /// An input file of rocprof v1 or rocprofv3
    #[arg(long, value_name = "REQUEST", group = "request")]
    from: Vec<PathBuf>,

    /// A folder of rocprof-compute's panel files
    #[arg(long, value_name = "DIR", group = "request")]
    panels: Option<PathBuf>,

    /// Names that must share a pass, separated by spaces or commas
    #[arg(long = "group", value_name = "NAMES", group = "request")]
    groups: Vec<String>,

    /// Use no more passes than this, and say what is left out
    #[arg(long, value_name = "N", value_parser = clap::builder::RangedU64ValueParser::<usize>::new().range(1..))]
    max_passes: Option<usize>,

    #[command(flatten)]
    catalog: CatalogArgs,

    /// How to write the plan
    #[arg(long, value_enum, default_value = "table", ignore_case = true)]
    format: Format,

    #[command(flatten)]
    destination: Destination,
}

pub fn run(args: &Args) -> Result<()> {
    let device = setup::device(&args.device)?;
    let wanted = Wanted::gather(args, &device)?;
    let options = PlanOptions {
        max_passes: args.max_passes,
        one_accumulator: args.format == Format::Rocprof,
        ..PlanOptions::default()
    };
    let text = match args.format {
        Format::Table => show::table(&device, &wanted.plan(&device, None, &options)?)?,
        Format::Csv => show::csv(&device, &wanted.plan(&device, None, &options)?)?,
        Format::Json => show::json(&device, &wanted.plan(&device, None, &options)?, &wanted)?,
        Format::Rocprofv3 | Format::Rocprof => {
            let file = export::input_file(args, &device, &wanted, &options)?;
            file.notes.iter().for_each(diagnostic::warn);
            file.text
        }
    };
    let inputs = args.from.iter().chain(&args.catalog.files).chain([&args.device]);
    args.destination.write(inputs, |sink| Ok(sink.write_all(text.as_bytes())?))
}
