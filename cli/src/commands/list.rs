//! `wavetally list`.

use crate::setup::{self, CatalogArgs};
use crate::{listing, output::OutputArgs};
use anyhow::{Result, ensure};
use std::path::PathBuf;
use wavetally_engine::{Options, Resolver};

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
    let mut resolver = Resolver::new(&catalog, &device, Options::default());
    let pattern = args.pattern.as_deref().unwrap_or_default();
    let mut rows = Vec::new();
    for definition in catalog.definitions().iter().filter(|found| matches(&found.name, pattern)) {
        let kind = if definition.is_counter() { "counter" } else { "metric" };
        let shape = (resolver.metric(&definition.name))
            .map_or_else(|_| "faulty".into(), |metric| metric.shape().to_string());
        rows.push([&*definition.name, kind, &shape, &definition.description].map(String::from));
    }
    ensure!(!rows.is_empty(), "no name on {} matches `{pattern}`", device.name);
    rows.sort_unstable();
    args.output.destination.write(&args.catalog.files, |sink| {
        listing::write(sink, args.output.format, ["name", "kind", "shape", "description"], &rows)
    })
}

fn matches(name: &str, pattern: &str) -> bool {
    let name = name.to_lowercase();
    let after = |rest: &str, part: &str| rest.find(part).map(|start| start + part.len());
    let pattern = pattern.to_lowercase();
    pattern.split('*').try_fold(0, |at, part| Some(at + after(&name[at..], part)?)).is_some()
}
