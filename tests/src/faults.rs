//! Runs the cases of `peer-faults.json`, where rocprofiler-sdk is wrong.

use crate::close;
use crate::corpus::{self, items, pairs, strings};
use serde_json::Value as Json;
use std::error::Error;
use wavetally_engine::*;
use wavetally_metrics_db::devices;

pub fn cases() -> Vec<Json> {
    items(&corpus::json(&corpus::path("reference/evaluate/peer-faults.json"))).into()
}

pub fn device(case: &Json) -> Device {
    let given = &case["device"];
    let count = |key: &str| given[key].as_u64().unwrap() as u32;
    match given.as_str() {
        Some(name) => devices::named(name),
        None => {
            let (xccs, shader_engines, compute_units) = (count("xcc"), count("se"), count("cu"));
            let topology = Topology { xccs, shader_engines, compute_units, arrays_per_engine: 1 };
            devices::from_topology(given["gfx"].as_str().unwrap(), topology)
        }
    }
    .unwrap()
}

/// Each metric's numbers, with their coordinates.
pub type Outcome = Vec<(String, Vec<(String, f64)>)>;

/// Evaluates some metrics of a case in one pass. Inputs that the case lacks count 0.
pub fn run(case: &Json, names: &[&str], mut catalog: Catalog) -> Result<Outcome, Box<dyn Error>> {
    let device = device(case);
    let defined = pairs(&case["define"]);
    catalog
        .extend(defined.map(|(name, text)| Definition::derived(name.to_owned(), text.to_owned())));
    let mut resolver = Resolver::new(&catalog, &device, Options::default());
    let metrics = names.iter().map(|name| resolver.metric(name)).collect::<Result<Vec<_>, _>>()?;
    let mut counters: Vec<_> = metrics.iter().flat_map(|m| resolver.counters(m).unwrap()).collect();
    counters.sort();
    counters.dedup_by_key(|counter| counter.event);
    let layout =
        if counters.is_empty() { Layout::default() } else { Layout::new(&device, &counters)? };

    let mut slots = vec![[0; 8]; layout.buffer_bytes() / 8];
    for (name, input) in case["inputs"].as_object().unwrap() {
        let placed =
            layout.placement(&resolver.counter(name)?).into_iter().flat_map(Placement::slots);
        for (i, slot) in placed.enumerate() {
            slots[slot] =
                input.get("fill").unwrap_or(&input["values"][i]).as_u64().unwrap().to_le_bytes();
        }
    }
    let program = resolver.compile(&metrics, &layout)?;
    let mut scratch = program.scratch();
    let values = program.evaluate(slots.as_flattened(), &mut scratch)?;
    let labelled = |(output, value): (&Output, Value<'_>)| {
        let coordinates = output.shape().coordinates().map(|at| at.to_string());
        (output.name().to_owned(), coordinates.zip(value.to_f64s()).collect())
    };
    Ok(values.iter().map(labelled).collect())
}

/// Asserts that every metric of the case has the value given under `answer`: `right` or `peer`.
pub fn assert_answer(case: &Json, answer: &str, catalog: Catalog) {
    let names: Vec<_> = strings(&case["metrics"]).collect();
    assert_outcome(case, answer, &run(case, &names, catalog).unwrap());
}

pub fn assert_outcome(case: &Json, answer: &str, outcome: &Outcome) {
    for (name, ours) in outcome {
        let expected = records(&case[answer][name]);
        let agree = ours.iter().zip(&expected).all(|(a, b)| a.0 == b.0 && close(a.1, b.1, 1e-15));
        assert!(agree && ours.len() == expected.len(), "{}: {ours:?} for {expected:?}", case["id"]);
    }
}

fn records(value: &Json) -> Vec<(String, f64)> {
    if let Some(records) = value.get("records") {
        let record = |pair: &Json| (pair[0].as_str().unwrap().into(), pair[1].as_f64().unwrap());
        return items(records).iter().map(record).collect();
    }
    let axis = |pair: &Json| {
        (Dim::from_name(pair[0].as_str().unwrap()).unwrap(), pair[1].as_u64().unwrap() as u32)
    };
    let shape = Shape::new(items(&value["dims"]).iter().map(axis)).unwrap();
    let number =
        |i: usize| value.as_f64().or(value["fill"].as_f64()).or(value["values"][i].as_f64());
    shape.coordinates().enumerate().map(|(i, at)| (at.to_string(), number(i).unwrap())).collect()
}
