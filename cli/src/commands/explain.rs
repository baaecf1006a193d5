//! `wavetally explain`.

use crate::listing::{self, Facts};
use crate::output::OutputArgs;
use crate::setup::{self, CatalogArgs};
use anyhow::Result;
use std::path::PathBuf;
use wavetally_engine::{Formula, Options, Preset, Resolver, expand};

#[derive(clap::Args)]
pub struct Args {
    /// A metric, counter, preset or expression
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
    let (format, inputs) = (args.output.format, args.catalog.files.iter().chain([&args.device]));
    args.output.destination.write(inputs, |sink| match catalog.preset(&args.metric) {
        Some(preset) => listing::write_record(sink, format, &of_preset(preset)),
        None => listing::write_record(sink, format, &of_metric(&args.metric, &mut resolver)?),
    })
}

fn of_preset(preset: &Preset) -> [(&'static str, String); 4] {
    [
        ("preset", preset.name.to_string()),
        ("question", preset.question.to_string()),
        ("advice", preset.advice.to_string()),
        ("metrics", preset.metrics.join(" ")),
    ]
}

fn of_metric(text: &str, resolver: &mut Resolver<'_>) -> Result<[(&'static str, String); 11]> {
    let metric = resolver.metric(text)?;
    let catalog = resolver.catalog();
    let definition = catalog.get(text.trim());
    let formula = match definition.as_deref().map(|definition| &definition.formula) {
        Some(Formula::Counter { block, event, .. }) => format!("event {event} of block {block}"),
        Some(Formula::Derived { expression, .. }) => expression.trim().into(),
        _ => text.into(),
    };
    let expansion = expand(text, catalog)
        .map_or_else(|| "too long to show; explain its parts".into(), |expr| expr.to_string());
    let counters: Vec<_> = resolver.counters(&metric)?.into_iter().map(|c| c.name).collect();
    let (description, properties) = (definition.as_deref())
        .map(|found| (found.description.to_string(), found.properties.clone()))
        .unwrap_or_default();
    let facts = Facts::new(&properties, resolver);
    Ok([
        ("metric", text.into()),
        ("description", description),
        ("unit", properties.unit.to_string()),
        ("type", facts.value_type().into()),
        ("adds_over", facts.adds_over().into()),
        ("range", facts.range()),
        ("peak", facts.rounded_peak()),
        ("formula", formula),
        ("expansion", expansion),
        ("counters", counters.join(" ")),
        ("shape", metric.shape().to_string()),
    ])
}
