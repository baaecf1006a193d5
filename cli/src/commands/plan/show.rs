//! A plan for people and for programs.

use super::wanted::{Planned, Wanted};
use anyhow::Result;
use serde_json::{Value, json};
use std::fmt::Write;
use wavetally_engine::{Device, Pass, register_use};
use wavetally_formats::export::records::{Field, Format, Records};
use wavetally_formats::text::for_terminal;

fn counter_names(pass: &Pass) -> Vec<&str> {
    pass.counters.iter().map(|counter| counter.name.as_str()).collect()
}

/// Such as `SQ 7/8, TCC 4/4`.
fn registers(device: &Device, pass: &Pass) -> Result<String> {
    let uses = register_use(device, &pass.counters)?.into_iter();
    let uses =
        uses.map(|taken| format!("{} {}/{}", taken.block.name, taken.used, taken.block.registers));
    Ok(uses.collect::<Vec<_>>().join(", "))
}

pub fn table(device: &Device, planned: &Planned<'_>) -> Result<String> {
    let plan = &planned.plan;
    let passes = plan.passes.len();
    let mut text = format!(
        "{passes} {} on {}",
        if passes == 1 { "pass" } else { "passes" },
        for_terminal(&device.name)
    );
    match (plan.optimal, plan.lower_bound) {
        (true, _) => writeln!(text, ", which is the minimum.")?,
        (false, bound) => writeln!(text, "; the whole request needs at least {bound}.")?,
    }
    let list = |names: Vec<&str>| for_terminal(&names.join("  ")).into_owned();
    for (number, pass) in (1..).zip(&plan.passes) {
        writeln!(text, "\nPass {number}\n  registers  {}", registers(device, pass)?)?;
        writeln!(text, "  counters   {}", list(counter_names(pass)))?;
        if !pass.metrics.is_empty() {
            writeln!(text, "  metrics    {}", list(planned.names(&pass.metrics)))?;
        }
    }
    for (title, metrics) in
        [("Too large for one pass, so split", &plan.split), ("Left out", &plan.left_out)]
    {
        if !metrics.is_empty() {
            writeln!(text, "\n{title}: {}", list(planned.names(metrics)))?;
        }
    }
    Ok(text)
}

pub fn csv(device: &Device, planned: &Planned<'_>) -> Result<String> {
    let plan = &planned.plan;
    let uses: Vec<_> =
        plan.passes.iter().map(|pass| registers(device, pass)).collect::<Result<_>>()?;
    let of_passes = (1..).zip(&plan.passes).zip(&uses).flat_map(|((number, pass), uses)| {
        let kinds = ["registers", "counter", "metric"].into_iter();
        let names = [uses.split(", ").collect(), counter_names(pass), planned.names(&pass.metrics)];
        kinds.zip(names).map(move |(kind, names)| (Some(number), kind, names))
    });
    let rest = [("split", &plan.split), ("left out", &plan.left_out)];
    let lists = of_passes.chain(rest.map(|(kind, metrics)| (None, kind, planned.names(metrics))));
    let (records, mut text) = (Records::new(Format::Csv, ["pass", "kind", "name"]), Vec::new());
    records.write_all(&mut text, lists, |(pass, kind, names), add| {
        for name in names {
            add([Field::Whole(pass), Field::Text(kind), Field::Text(name)]);
        }
    })?;
    Ok(String::from_utf8(text)?)
}

pub fn json(device: &Device, planned: &Planned<'_>, wanted: &Wanted) -> Result<String> {
    // Sorted, so that the same request gives the same text in any order.
    let sorted = |positions| {
        let mut names = planned.names(positions);
        names.sort_unstable();
        names
    };
    let plan = &planned.plan;
    let mut passes = Vec::new();
    for pass in &plan.passes {
        let registers: Value = (register_use(device, &pass.counters)?.into_iter())
            .map(|taken| {
                (&*taken.block.name, json!({"used": taken.used, "limit": taken.block.registers}))
            })
            .collect();
        let (counters, metrics) = (counter_names(pass), sorted(&pass.metrics));
        passes.push(json!({"counters": counters, "metrics": metrics, "registers": registers}));
    }
    let filters = wanted.selections().into_iter().filter(|&found| *found != Default::default());
    let filters = filters.map(|selection| {
        json!({
            "kernel": selection.kernel_pattern(),
            "exclude_kernel": selection.exclude,
            "iterations": selection.iterations,
            "dispatches": selection.dispatches,
            "gpus": selection.gpus,
        })
    });
    let plan = json!({
        "device": device.name,
        "passes": passes,
        "lower_bound": plan.lower_bound,
        "optimal": plan.optimal,
        "split": sorted(&plan.split),
        "left_out": sorted(&plan.left_out),
        "filters": filters.collect::<Value>(),
    });
    Ok(format!("{plan:#}\n"))
}
