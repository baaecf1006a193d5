//! rocprofiler-sdk's `counter_defs.yaml`, schema 1.

use super::{Cause, LoadError, from_yaml, parse_file};
use serde::Deserialize;
use std::path::Path;
use wavetally_engine::Definition;

#[derive(Deserialize)]
struct File {
    #[serde(rename = "rocprofiler-sdk")]
    sdk: Sdk,
}

#[derive(Deserialize)]
struct Sdk {
    #[serde(rename = "counters-schema-version")]
    version: u32,
    counters: Vec<Entry>,
}

#[derive(Deserialize)]
struct Entry {
    name: String,
    description: Option<String>,
    definitions: Vec<Variant>,
}

#[derive(Deserialize)]
struct Variant {
    architectures: Vec<String>,
    expression: Option<String>,
    block: Option<String>,
    event: Option<u32>,
}

/// The definitions that a file gives for `arch`, such as `gfx942`.
pub fn definitions(path: &Path, arch: &str) -> Result<Vec<Definition>, LoadError> {
    parse_file(path, |text| {
        let Sdk { version, counters } = from_yaml::<File>(text)?.sdk;
        if version != 1 {
            return Err(Cause::Malformed(format!("schema {version} is unknown; use schema 1")));
        }
        counters.into_iter().filter_map(|entry| definition(entry, arch)).collect()
    })
}

fn definition(entry: Entry, arch: &str) -> Option<Result<Definition, Cause>> {
    let applies =
        |variant: &Variant| variant.architectures.iter().any(|a| a.eq_ignore_ascii_case(arch));
    let definition = match entry.definitions.into_iter().rfind(applies)? {
        Variant { expression: Some(text), .. } => Definition::derived(entry.name, text),
        Variant { block: Some(block), event: Some(event), .. } => {
            Definition::counter(entry.name, block, event)
        }
        _ => {
            let fault = format!("{} needs an expression, or a block and an event", entry.name);
            return Some(Err(Cause::Malformed(fault)));
        }
    };
    Some(Ok(Definition { description: entry.description.unwrap_or_default().into(), ..definition }))
}
