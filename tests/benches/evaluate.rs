//! Decoding plus evaluation on one thread, beside a plain sum of the same buffer.

use std::hint::black_box;
use wavetally_engine::{Instructions, Options};
use wavetally_tests::timing::{beside, plain_sum, report};
use wavetally_tests::workloads::{Workload, synthetic_buffer};

fn time(name: &str, workload: &Workload, instructions: Instructions, target: Option<f64>) {
    if std::env::args().nth(1).is_some_and(|only| only != "--bench" && only != name) {
        return;
    }
    let program = workload.compile(Options { instructions, ..Options::default() });
    let buffer = synthetic_buffer(program.buffer_bytes(), 1);
    let mut scratch = program.scratch();
    let times = beside(
        || _ = black_box(program.evaluate(black_box(&buffer), &mut scratch)),
        || _ = black_box(plain_sum(black_box(&buffer))),
    );
    report(&format!("{name}, {} B", buffer.len()), times, target);
}

fn main() {
    println!("Decode and evaluate one buffer; the yardstick is a plain sum of it");
    for (name, workload, target) in [
        ("small", Workload::small(), 6.0),
        ("l2", Workload::l2(), 2.5),
        ("full", Workload::full(), 2.5),
    ] {
        time(name, &workload, Instructions::Detected, Some(target));
        time(&format!("{name}, portable"), &workload, Instructions::Portable, None);
        for device in ["mi100", "mi300a", "mi350x"] {
            let moved = workload.clone().on(device);
            time(&format!("{name} on {device}"), &moved, Instructions::Detected, None);
        }
    }

    let per_cu = |form: &str| {
        let metrics = ["TCP_10", "TCP_11", "TCP_12", "TCP_13"].map(|name| form.replace('@', name));
        Workload::new("mi300x", "TCP_10 TCP_11 TCP_12 TCP_13", &metrics.each_ref().map(|m| &**m))
    };
    let l2 = |metric| Workload::new("mi300x", "TCC_10 TCC_11", &[metric]);
    let mut sorted = Workload::full();
    sorted.counters.retain(|name| name != "SQ_17");
    sorted.counters.push("accumulate(SQ_10,HIGH_RES)".into());
    sorted.metrics.retain(|metric| !metric.contains("SQ_17"));
    let rdna = |device| {
        let metrics = ["SQ_10_sum / SQ_11_sum", "TA_10_max", "GL2C_10_sum / GL2C_11_sum"];
        Workload::new(device, "SQ_10 SQ_11 TA_10 GL2C_10 GL2C_11", &metrics)
    };
    let others = [
        ("bare counters", per_cu("@")),
        ("minima", per_cu("@_min")),
        ("maxima", per_cu("@_max")),
        ("sums over XCC", per_cu("reduce(@, sum, [XCC])")),
        ("sums over INSTANCE", per_cu("reduce(@, sum, [INSTANCE])")),
        ("sums over SE", per_cu("reduce(@, sum, [SE])")),
        ("maxima per XCC", per_cu("reduce(@, max, [INSTANCE, SE])")),
        ("hit rate per channel", l2("100 * TCC_10 / (TCC_10 + TCC_11)")),
        ("worst channel", l2("reduce(TCC_10 / (TCC_10 + TCC_11), min)")),
        ("share of the XCC", l2("(TCC_10 + TCC_11) / reduce(TCC_10, sum, [INSTANCE])")),
        ("conditional per channel", l2("TCC_10 if TCC_10 > TCC_11 else 0")),
        ("full, sorted by an accumulate", sorted),
        ("gfx1030", rdna("gfx1030")),
        ("gfx1100", rdna("gfx1100")),
        ("gfx1201", rdna("gfx1201")),
    ];
    for (name, workload) in others {
        time(name, &workload, Instructions::Detected, None);
    }
}
