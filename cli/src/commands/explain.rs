//! `wavetally explain`.

use crate::setup::{self, CatalogArgs};
use crate::{listing, output::OutputArgs};
use anyhow::Result;
use std::path::PathBuf;
use wavetally_engine::{Formula, Options, Resolver, expand};

#[derive(clap::Args)]
pub struct Args {
    /// A metric, counter or expression
    #[arg(allow_hyphen_values = true)]
    metric: String,

    #[arg(long, help = setup::DEVICE_HELP)]
    device: PathBuf,

    #[command(flatten)]
    catalog: CatalogArgs,

    #[command(flatten)]
    output: OutputArgs,
}

pub fn run(args: &Args) -> Result<()> {
    let device = setup::device(&args.device)?;
    let catalog = args.catalog.catalog(&device)?;
    let mut resolver = Resolver::new(&catalog, &device, Options::default());
    let metric = resolver.metric(&args.metric)?;
    let definition = catalog.get(args.metric.trim());
    let formula = match definition.as_deref().map(|definition| &definition.formula) {
        Some(Formula::Counter { block, event, .. }) => format!("event {event} of block {block}"),
        Some(Formula::Derived { expression, .. }) => expression.trim().into(),
        _ => args.metric.clone(),
    };
    let expansion = expand(&args.metric, &catalog)
        .map_or_else(|| "too long to show; explain its parts".into(), |expr| expr.to_string());
    let counters: Vec<_> = resolver.counters(&metric)?.into_iter().map(|c| c.name).collect();
    let fields = [
        ("metric", args.metric.clone()),
        ("description", definition.map(|found| found.description.to_string()).unwrap_or_default()),
        ("formula", formula),
        ("expansion", expansion),
        ("counters", counters.join(" ")),
        ("shape", metric.shape().to_string()),
    ];
    args.output
        .destination
        .write(&args.catalog.files, |sink| listing::write_record(sink, args.output.format, &fields))
}
