//! How long it takes to be ready to evaluate, beside a plain sum of 1 MiB.

use std::hint::black_box;
use wavetally_engine::{Options, Resolver, collect::Profile};
use wavetally_metrics_db::{builtin, devices, load};
use wavetally_tests::{corpus, timing};

fn main() {
    let bytes = vec![1; 1 << 20];
    let time = |name: &str, work: &mut dyn FnMut()| {
        let yardstick = || _ = black_box(timing::plain_sum(black_box(&bytes)));
        timing::report(name, timing::beside(work, yardstick), None);
    };
    for name in ["mi300x", "mi350x"] {
        time(&format!("{name}: built-in `summary` (under 1.5 ms)"), &mut || {
            let device = devices::named(name).unwrap();
            let catalog = builtin::catalog(&device);
            let mut resolver = Resolver::new(&catalog, &device, Options::default());
            black_box(Profile::new(&mut resolver, catalog.expand_presets(&["summary"])).unwrap());
        });
    }
    if std::env::var_os("WAVETALLY_CORPUS").is_some() {
        for (name, file) in [
            ("AMD's YAML (under 35 ms)", "vendor/counter_defs.yaml"),
            ("AMD's XML", "vendor/v1/metrics.xml"),
        ] {
            let path = corpus::path(file);
            time(name, &mut || _ = black_box(load::definitions(&path, "gfx942").unwrap()));
        }
    }
}
