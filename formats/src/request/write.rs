//! Input files that make rocprofv3 or rocprof v1 collect a plan.

use super::{DEVICE_QUALIFIER, Filters, REGEX_SYMBOLS};
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};
use wavetally_engine::{Counter, CounterEvent, Device, Dim, Resolution};

/// The passes to collect for some dispatches.
#[derive(Clone, Debug)]
pub struct PlannedJob {
    /// The dispatches.
    pub selection: Filters,
    /// The counters of each pass.
    pub passes: Vec<Vec<Counter>>,
}

/// The text of an input file.
#[derive(Clone, Debug, Default)]
pub struct Exported {
    /// The text.
    pub text: String,
    /// What the user must know to use it.
    pub notes: BTreeSet<ExportNote>,
}

/// Where an input file differs from its plan, or needs more than `-i`. It displays in English.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
#[non_exhaustive]
pub enum ExportNote {
    /// The filters on patterns and iterations are left out.
    #[error("rocprof v1 has no pattern or iteration filter, so they are left out")]
    NoPatternFilter,
    /// The filter on dispatch numbers is left out.
    #[error("rocprofv3 has no range filter, so it is left out")]
    NoRangeFilter,
    /// There are more jobs than passes.
    #[error("rocprofv3 merges a counter with its own accumulate, so they get separate jobs")]
    SeparateJobs,
    /// The file must be given as extra counters as well.
    #[error("this file defines counters too: run rocprofv3 -i FILE -E FILE")]
    DefinesCounters,
}

/// Why a tool cannot be given this plan.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ExportError {
    /// rocprof v1 has no name for the counter.
    #[error("rocprof v1 does not know {0}; export for rocprofv3, which takes extra counters")]
    UnknownCounter(String),
    /// A rocprof v1 file has one set of filters.
    #[error("the jobs have different filters, and a rocprof v1 file has one set; plan them apart")]
    MixedFilters,
    /// A kernel filter has what would end its line in a rocprof v1 file.
    #[error(
        "a rocprof v1 file cannot hold the line break or # in the kernel {0:?}; export for rocprofv3"
    )]
    KernelName(String),
}

/// YAML for rocprofv3's `-i`. Definitions that it lacks go under a key that only `-E` reads, so
/// the one file serves both. `amd_name` gives AMD's name for a plain event, if it has one.
pub fn rocprofv3_input(
    device: &Device,
    runs: &[PlannedJob],
    amd_name: impl Fn(CounterEvent) -> Option<String>,
) -> Exported {
    let mut file = Exported { text: "jobs:\n".into(), notes: BTreeSet::new() };
    let mut extra = BTreeMap::<String, Value>::new();
    let mut name_of = |counter: &Counter| {
        let plain = amd_name(counter.event.plain()).unwrap_or_else(|| {
            let block = device.block(counter.event.block).map(|block| &*block.name);
            let number = counter.event.number;
            let name = match counter.event.accumulate {
                None => counter.name.clone(),
                Some(_) => format!("{}_EVENT_{number}", block.unwrap_or_default()),
            };
            extra.insert(name.clone(), json!({"block": block, "event": number}));
            name
        });
        let Some(resolution) = counter.event.accumulate else { return plain };
        let suffix = if resolution == Resolution::High { "ACCUM" } else { "ACCUM_LOW_RES" };
        let expression = format!("accumulate({plain}, {resolution})");
        extra.insert(format!("{plain}_{suffix}"), json!({"expression": expression}));
        format!("{plain}_{suffix}")
    };
    for PlannedJob { selection, passes } in runs {
        let (mut jobs, mut displaced) = (Vec::new(), Vec::new());
        for pass in passes {
            let is_accumulated = |plain: &&Counter| {
                pass.iter().any(|c| c.event != plain.event && c.event.plain() == plain.event)
            };
            let (levels, others): (Vec<_>, Vec<_>) = pass.iter().partition(is_accumulated);
            jobs.push(others);
            displaced.extend((!levels.is_empty()).then_some(levels));
        }
        if !displaced.is_empty() {
            file.notes.insert(ExportNote::SeparateJobs);
        }
        for job in jobs.into_iter().chain(displaced) {
            let names = job.into_iter().map(&mut name_of);
            let names: Value = names.flat_map(|name| on_gpus(name, &selection.gpus)).collect();
            file.text += &format!("  - pmc: {}\n", names.to_string().replace(',', ", "));
            file.text += &v3_filters(selection);
        }
        if selection.dispatches.is_some() {
            file.notes.insert(ExportNote::NoRangeFilter);
        }
    }
    if !extra.is_empty() {
        file.text += "rocprofiler-sdk:\n  counters-schema-version: 1\n  counters:\n";
        file.notes.insert(ExportNote::DefinesCounters);
    }
    for (name, mut definition) in extra {
        definition["architectures"] = json!([device.arch]);
        file.text += &format!("    - name: {}\n", quoted(&name));
        file.text += "      description: Defined by wavetally plan.\n      properties: []\n";
        for (position, (key, value)) in definition.as_object().into_iter().flatten().enumerate() {
            let lead = if position == 0 { "      definitions:\n        - " } else { "          " };
            file.text += &format!("{lead}{key}: {value}\n");
        }
    }
    file.with_notes_on_top()
}

/// What rocprofv3 must be asked for, to count `name` on these GPUs; on all if there are none.
fn on_gpus(name: String, gpus: &[u32]) -> Vec<String> {
    match gpus {
        [] => vec![name],
        _ => gpus.iter().map(|gpu| format!("{name}{DEVICE_QUALIFIER}{gpu}")).collect(),
    }
}

/// YAML forbids some characters that JSON leaves as they are.
fn quoted(text: &str) -> String {
    let escaped = |c: char| match c {
        '"' | '\\' => format!("\\{c}"),
        ' '..='~' => c.into(),
        _ => format!("\\U{:08x}", u32::from(c)),
    };
    format!("\"{}\"", text.chars().map(escaped).collect::<String>())
}

fn v3_filters(selection: &Filters) -> String {
    let filters = [
        ("kernel_include_regex", selection.kernel_pattern()),
        ("kernel_exclude_regex", selection.exclude.clone()),
        ("kernel_iteration_range", selection.iterations.clone()),
    ];
    let line =
        |(key, value): (_, Option<String>)| Some(format!("    {key}: {}\n", quoted(&value?)));
    filters.into_iter().filter_map(line).collect()
}

/// Text for rocprof v1's `-i`. Plan it with one accumulator a pass: v1 names its columns after them.
pub fn rocprof_input(
    device: &Device,
    runs: &[PlannedJob],
    amd_name: impl Fn(CounterEvent) -> Option<String>,
) -> Result<Exported, ExportError> {
    let [PlannedJob { selection, passes }] = runs else { return Err(ExportError::MixedFilters) };
    if let Some(part) = selection.kernel_parts.iter().find(|it| it.contains(['\n', '\r', '#'])) {
        return Err(ExportError::KernelName(part.clone()));
    }
    let mut file = Exported::default();
    for pass in passes {
        let mut names = Vec::new();
        for counter in pass {
            let event = counter.event;
            let unknown = || ExportError::UnknownCounter(counter.name.clone());
            let name = amd_name(event.plain()).ok_or_else(unknown)?;
            let instances = match device.block(event.block).ok_or_else(unknown)? {
                block if block.empty_slots > 0 && block.shape.axis(Dim::WGP).is_none() => {
                    V1_PER_CU_INSTANCES
                }
                block => block.shape.extent(Dim::INSTANCE),
            };
            if instances > 1 {
                names.extend((0..instances).map(|instance| format!("{name}[{instance}]")));
                continue;
            }
            // The level counter must stand right before its accumulator, and only there.
            names.retain(|earlier| *earlier != name);
            names.push(name);
            names.extend(event.accumulate.map(|resolution| match resolution {
                Resolution::High => "SQ_ACCUM_PREV_HIRES".into(),
                Resolution::Low => "SQ_ACCUM_PREV".into(),
            }));
        }
        file.text += &format!("pmc: {}\n", names.join(" "));
    }
    v1_filters(selection, &mut file);
    Ok(file.with_notes_on_top())
}

/// rocprof v1 offers this many TA, TD and TCP instances, whatever the topology.
const V1_PER_CU_INSTANCES: u32 = 16;

fn v1_filters(selection: &Filters, file: &mut Exported) {
    let is_plain =
        |c: char| !(REGEX_SYMBOLS.contains(c) || c.is_whitespace() || ",#\"".contains(c));
    let literal = selection.include.as_ref().filter(|pattern| pattern.chars().all(is_plain));
    let kernels: Vec<_> = selection.kernel_parts.iter().chain(literal).cloned().collect();
    let gpus: Vec<_> = selection.gpus.iter().map(u32::to_string).collect();
    let range = selection.dispatches.as_ref().map(|range| match range.end {
        u64::MAX => format!("{}:", range.start),
        end => format!("{}:{end}", range.start),
    });
    let filters = [
        ("kernel", kernels.join(" ")),
        ("range", range.unwrap_or_default()),
        ("gpu", gpus.join(" ")),
    ];
    for (key, value) in filters.into_iter().filter(|(_, value)| !value.is_empty()) {
        file.text += &format!("{key}: {value}\n");
    }
    if literal != selection.include.as_ref()
        || selection.exclude.is_some()
        || selection.iterations.is_some()
    {
        file.notes.insert(ExportNote::NoPatternFilter);
    }
}

impl Exported {
    fn with_notes_on_top(mut self) -> Self {
        self.text.insert_str(
            0,
            &self.notes.iter().map(|note| format!("# {note}\n")).collect::<String>(),
        );
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use wavetally_engine::Topology;

    #[test]
    fn a_kernel_filter_cannot_end_its_line_for_rocprof_v1() {
        let topology =
            Topology { xccs: 1, shader_engines: 1, compute_units: 1, arrays_per_engine: 1 };
        let device = Device::new("gfx942", "gfx942", topology, Vec::new());
        let export = |kernel: &str| {
            let selection = Filters { kernel_parts: vec![kernel.into()], ..Filters::default() };
            rocprof_input(&device, &[PlannedJob { selection, passes: Vec::new() }], |_| None)
        };
        assert_eq!(export("gemm").unwrap().text, "kernel: gemm\n");
        for kernel in ["k(\npmc: SQ_WAVES", "k(\r", "lambda#1"] {
            assert_eq!(export(kernel).unwrap_err(), ExportError::KernelName(kernel.into()));
        }
    }
}
