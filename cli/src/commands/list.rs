//! `wavetally list`.

use crate::listing::{self, Facts};
use crate::output::{Format, OutputArgs, Sink};
use crate::setup::{self, CatalogArgs};
use anyhow::{Result, ensure};
use serde_json::{Value, json};
use std::path::PathBuf;
use wavetally_engine::{Catalog, Definition, Options, Properties, Resolver};
use wavetally_metrics_db::builtin;

const COLUMNS: [&str; 12] = [
    "name",
    "kind",
    "shape",
    "description",
    "unit",
    "type",
    "adds_over_time",
    "adds_over_instances",
    "min",
    "max",
    "peak",
    "id",
];

#[derive(clap::Args)]
pub struct Args {
    /// Show only names that contain this, in any case; `*` matches anything
    pattern: Option<String>,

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
    let pattern = args.pattern.as_deref().unwrap_or_default();
    let found = matching(&catalog, pattern);
    ensure!(!found.is_empty(), "no name on {} matches `{pattern}`", device.name);
    let mut resolver = Resolver::new(&catalog, &device, Options::default());
    let inputs = args.catalog.files.iter().chain([&args.device]);
    args.output
        .destination
        .write(inputs, |sink| write(sink, args.output.format, &found, &mut resolver))
}

/// Sorted by name, presets first. A form such as `X_sum` is shown only where `X` is not.
fn matching(catalog: &Catalog, pattern: &str) -> Vec<Definition> {
    let implied = catalog.names().skip(catalog.definitions().len());
    let implied =
        implied.filter(|name| name.rsplit_once('_').is_some_and(|it| !matches(it.0, pattern)));
    let implied = implied.filter_map(|name| Some(catalog.get(&name)?.into_owned()));
    let mut definitions: Vec<_> = catalog.definitions().iter().cloned().chain(implied).collect();
    definitions.sort_unstable_by(|left, right| left.name.cmp(&right.name));
    let presets = catalog.presets().map(|preset| Definition {
        description: format!("Preset. {}", preset.question).into(),
        ..Definition::derived(preset.name.clone(), "")
    });
    presets.chain(definitions).filter(|found| matches(&found.name, pattern)).collect()
}

fn write(
    sink: Sink,
    format: Format,
    found: &[Definition],
    resolver: &mut Resolver<'_>,
) -> Result<()> {
    if matches!(format, Format::Table) {
        let rows: Vec<_> = found.iter().map(|found| table_row(found, resolver)).collect();
        let header = ["name", "unit", "type", "adds over", "range", "peak", "description"];
        listing::write(sink, format, header, &rows)
    } else {
        let rows: Vec<_> = found.iter().map(|found| full_row(found, resolver)).collect();
        listing::write(sink, format, COLUMNS, &rows)
    }
}

fn table_row(found: &Definition, resolver: &mut Resolver<'_>) -> [String; 7] {
    let facts = Facts::new(&found.properties, resolver);
    let (value_type, description) = match kind(found, resolver) {
        "preset" => ("", &*found.description),
        _ if resolver.metric(&found.name).is_err() => ("", "Faulty; `explain` says why."),
        _ => (facts.value_type(), &*found.description),
    };
    let (name, unit) = (&*found.name, &*found.properties.unit);
    [name, unit, value_type, facts.adds_over(), &facts.range(), &facts.rounded_peak(), description]
        .map(String::from)
}

fn full_row(found: &Definition, resolver: &mut Resolver<'_>) -> [Value; COLUMNS.len()] {
    let facts = Facts::new(&found.properties, resolver);
    let kind = kind(found, resolver);
    let shape = (kind != "preset").then(|| {
        resolver.metric(&found.name).map_or_else(|_| "faulty".into(), |it| it.shape().to_string())
    });
    let Properties { unit, adds_over_time, adds_over_instances, min, max, .. } = facts.properties;
    [
        json!(found.name),
        json!(kind),
        json!(shape),
        json!(found.description),
        json!(unit),
        json!(shape.is_some().then(|| facts.value_type())),
        json!(adds_over_time),
        json!(adds_over_instances),
        json!(min),
        json!(max),
        json!(facts.peak),
        json!(builtin::id(&found.name)),
    ]
}

fn kind(found: &Definition, resolver: &Resolver<'_>) -> &'static str {
    match resolver.catalog().preset(&found.name) {
        Some(_) => "preset",
        None if found.is_counter() => "counter",
        None => "metric",
    }
}

fn matches(name: &str, pattern: &str) -> bool {
    let name = name.to_lowercase();
    let after = |rest: &str, part: &str| rest.find(part).map(|start| start + part.len());
    let pattern = pattern.to_lowercase();
    pattern.split('*').try_fold(0, |at, part| Some(at + after(&name[at..], part)?)).is_some()
}
