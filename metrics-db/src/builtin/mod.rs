//! The built-in counters, metrics and presets. They need no file, and no `std`.

mod counters;
mod ids;
mod kinds;
mod metrics;
mod presets;

pub use ids::{FIRST_CUSTOM_ID, id, name};

use crate::devices;
use alloc::{format, string::String};
use metrics::{Archs, MetricRow};
use wavetally_engine::{Catalog, Definition, Device, Formula, Preset, Properties, Text};

/// Everything that is built in for the device's architecture; empty if that is unknown.
///
/// Set the device's clocks first: one that it lacks is defined here as having no value, so that
/// percents of peak come out undefined.
pub fn catalog(device: &Device) -> Catalog {
    let mut catalog = Catalog::default();
    let Some(column) = devices::family_index(&device.arch) else { return catalog };
    let arch = 1 << column;
    add_counters(&mut catalog, column);
    catalog.extend(metrics::TABLES.iter().copied().flatten().filter_map(|row| metric(row, arch)));
    for name in devices::RATINGS.into_iter().filter(|&name| !device.constants.contains_key(name)) {
        let description = "Not known for this device; give it in a device file's constants.".into();
        catalog.insert(Definition { description, ..Definition::derived(name, "None") });
    }
    for row in presets::PRESETS {
        let lists = row.metrics.iter().filter(|(archs, _)| archs & arch != 0);
        let names = lists.flat_map(|list| list.1).filter(|name| catalog.get(name).is_some());
        catalog.insert_preset(Preset {
            name: row.name.into(),
            question: row.question.into(),
            advice: row.advice.into(),
            metrics: names.map(|&name| name.into()).collect(),
        });
    }
    catalog
}

fn add_counters(catalog: &mut Catalog, column: usize) {
    for &(block, rows) in counters::BLOCKS {
        let skip_empty_slots = matches!(block, "TA" | "TD" | "TCP");
        for row in rows.iter().filter(|row| row.events[column] != counters::NO) {
            let event = row.events[column];
            let named = |name: Text| Definition {
                name,
                formula: Formula::Counter { block: block.into(), event, skip_empty_slots },
                description: row.description.into(),
                properties: row.kind.clone(),
            };
            catalog.insert(named(row.name.into()));
            catalog.extend(older_spelling(row.name).map(|name| named(name.into())));
        }
    }
}

fn older_spelling(counter: &str) -> Option<String> {
    let [newer, older] = counters::FABRIC_PREFIXES;
    counter.strip_prefix(newer).map(|event| format!("{older}{event}"))
}

fn metric(row: &MetricRow, arch: Archs) -> Option<Definition> {
    let &(_, formula) = row.formulas.iter().find(|(archs, _)| archs & arch != 0)?;
    let max = row.kind.max.filter(|_| row.unbounded_on & arch == 0);
    Some(Definition {
        description: row.description.into(),
        properties: Properties { max, peak: row.peak.map(Text::from), ..row.kind.clone() },
        ..Definition::derived(row.name, formula)
    })
}
