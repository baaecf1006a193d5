//! Counters that a file gives only as totals yield what they can, and no more.

use wavetally_engine::*;
use wavetally_metrics_db::devices;
use wavetally_tests::workloads::numbered_catalog;

/// The value, whether it is estimated, and how many instances it is still the total of.
fn evaluate(text: &str) -> Result<(f64, bool, usize), Fault> {
    let device = devices::named("mi300x").unwrap();
    let mut catalog = numbered_catalog(&device);
    let per_cu = Formula::Counter { block: "TA".into(), event: 10, skip_empty_slots: true };
    catalog.insert(Definition::new("TA_10", per_cu));
    let new_resolver = || Resolver::new(&catalog, &device, Options::default());
    let totals =
        [("GRBM_10", 800u64), ("GRBM_11", 400), ("TCC_10", 256), ("TCC_11", 128), ("TA_10", 608)];
    let mut resolver = new_resolver();
    let placements = (0..).zip(totals).map(|(first_slot, (name, _))| {
        let counter = new_resolver().counter(name).unwrap();
        resolver.declare_summed(counter.event, &Dim::all().collect::<Vec<_>>());
        let (shape, strides) = Default::default();
        Placement {
            counter,
            shape,
            first_slot,
            strides,
            low_half_only: false,
            follows_wrong_register: false,
        }
    });
    let layout = Layout::from_parts(placements.collect(), totals.len()).unwrap();
    resolver.declare_parameter("TCC_10[3]");
    let metric = resolver.metric(text).map_err(|error| error.fault().clone())?;
    let program = resolver.compile([&metric], &layout).unwrap();
    let (buffer, mut scratch) = (totals.map(|(_, total)| total.to_le_bytes()), program.scratch());
    let values = program.evaluate_with(buffer.as_flattened(), &[1.0, 7.0], &mut scratch).unwrap();
    let value = values.get(0).unwrap().to_f64s().next().unwrap();
    Ok((value, metric.is_estimated(), metric.totalled_instances()))
}

#[test]
fn sums_and_means_are_exact_and_clocks_are_estimated() {
    for (text, expected) in [
        ("TCC_10_sum + TCC_10_avr", (258.0, false, 1)),
        ("reduce(64 * (TCC_10 - TCC_11) / 2, sum)", (4096.0, false, 1)),
        ("-TCC_10", (-256.0, false, 128)),
        ("reduce(TCC_10, avr, [XCC])", (32.0, false, 16)),
        ("reduce(TCC_10, sum, 16)", (256.0, false, 1)),
        ("TA_10_avr", (2.0, false, 1)),
        ("TCC_10[3]", (7.0, false, 1)),
        ("GRBM_10_sum", (800.0, false, 1)),
        ("TCC_10_sum / GRBM_10_max", (2.56, true, 1)),
        ("100 * GRBM_11 / GRBM_10", (50.0, true, 1)),
        ("reduce(TCC_10 * GRBM_11 + GRBM_11 * TCC_11, sum)", (19200.0, true, 1)),
    ] {
        assert_eq!(evaluate(text), Ok(expected), "{text}");
    }
}

#[test]
fn what_needs_each_instance_is_refused() {
    for text in [
        "TCC_10_max",
        "TCC_10[4]",
        "select(TCC_10, [XCC=[0]])",
        "TCC_10 / TCC_11",
        "TCC_10 + 1",
        "1 / TCC_10",
        "TCC_10 ? 1 : 0",
        "reduce(TCC_10, sum, 8)",
        "reduce(TA_10, avr, [SE])",
    ] {
        assert!(matches!(evaluate(text), Err(Fault::Summed(_))), "{text}");
    }
}
