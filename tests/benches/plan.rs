//! Planning with the built-in catalog and, if `WAVETALLY_CORPUS` is set, with AMD's.

use std::hint::black_box;
use wavetally_engine::{Catalog, Device, Options, PlanOptions, Resolver, plan};
use wavetally_metrics_db::{builtin, devices};
use wavetally_tests::corpus::amd_catalog;
use wavetally_tests::timing::{nanoseconds, readable};

/// Resolving the names is part of the time.
fn time(title: &str, device: &Device, catalog: &Catalog, names: &[&str], target: &str) {
    let run = || {
        let mut resolver = Resolver::new(catalog, device, Options::default());
        let metrics: Vec<_> = names.iter().map(|name| resolver.metric(name).unwrap()).collect();
        plan(&resolver, &metrics, &PlanOptions::default()).unwrap()
    };
    let (time, plan) = (readable(nanoseconds(|| _ = black_box(run()))), run());
    let (title, passes) = (format!("{title} on {}", device.name), plan.passes.len());
    println!("{title:<48} {time:>10}  {passes} passes, bound {}  ({target})", plan.lower_bound);
}

fn derived(catalog: &Catalog) -> Vec<&str> {
    let derived = catalog.definitions().iter().filter(|definition| !definition.is_counter());
    derived.map(|definition| &*definition.name).collect()
}

fn main() {
    println!("Resolve and plan");
    for name in ["mi100", "mi210", "mi300x", "mi350x"] {
        let device = devices::named(name).unwrap();
        let catalog = builtin::catalog(&device);
        let all = derived(&catalog);
        let ten: Vec<_> = all.iter().copied().step_by(all.len() / 10).take(10).collect();
        time("ten metrics", &device, &catalog, &ten, "under 1 ms");
        time("all built-in metrics", &device, &catalog, &all, "under 100 ms");
        if std::env::var_os("WAVETALLY_CORPUS").is_some() {
            let amds = amd_catalog(&device);
            time("all of AMD's metrics", &device, &amds, &derived(&amds), "under 100 ms");
        }
    }
}
