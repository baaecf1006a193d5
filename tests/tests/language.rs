//! The meaning of each form of the language, and the error for each mistake.

use wavetally_engine::expr::{Problem, Syntax};
use wavetally_engine::*;
use wavetally_metrics_db::devices;
use wavetally_tests::workloads::numbered_catalog;

/// Evaluates on an MI300X where the `i`-th value of each counter is `i`.
fn evaluate(text: &str, defined: Vec<Definition>) -> Result<Vec<f64>, MetricError> {
    let device = devices::named("mi300x").unwrap();
    let mut catalog = numbered_catalog(&device);
    catalog.extend(defined);
    let mut resolver = Resolver::new(&catalog, &device, Options::default());
    let counters = ["GRBM_10", "SQ_10", "TCC_10"].map(|name| resolver.counter(name).unwrap());
    let layout = Layout::new(&device, &counters).unwrap();
    let metric = resolver.metric(text)?;
    let program = resolver.compile([&metric], &layout)?;
    let mut slots = vec![[0xff; 8]; layout.buffer_bytes() / 8];
    for (count, slot) in layout.placements().iter().flat_map(|p| (0u64..).zip(p.slots())) {
        slots[slot] = count.to_le_bytes();
    }
    let mut scratch = program.scratch();
    let values = program.evaluate_with(slots.as_flattened(), &[500.0], &mut scratch).unwrap();
    Ok(values.get(0).unwrap().to_f64s().collect())
}

fn derived(definitions: &[(&'static str, &'static str)]) -> Vec<Definition> {
    definitions.iter().map(|&(name, text)| Definition::derived(name, text)).collect()
}

#[test]
fn forms_have_their_documented_values() {
    for (text, expected) in [
        ("1 + 2 * 3 - 8 / 4 / 2", &[6.0][..]),
        ("-2 * -.5e1 // a comment\n + 1. # another", &[11.0]),
        ("min(3, max(1, 2)) + (2 <= 2) + (1 != 1)", &[3.0]),
        ("1 if num_xcc > 8 else 2 if cu_count == 304 else 3", &[2.0]),
        ("0 ? 1 : 2", &[2.0]),
        ("TCC_10[17]", &[17.0]),
        ("SQ_10[1]", &[4.0, 5.0, 6.0, 7.0]),
        ("select(TCC_10, [xcc=[1], DIMENSION_INSTANCE=[5, 0:1]])", &[16.0, 17.0, 21.0]),
        ("reduce(SQ_10, avr, [XCC])", &[14.0, 15.0, 16.0, 17.0]),
        ("reduce(GRBM_10 / GRBM_10, avr)", &[1.0]),
        ("reduce(TCC_10, max, 2)", &[113.0]),
        ("1000 / duration_ns", &[2.0]),
    ] {
        assert_eq!(evaluate(text, vec![]).unwrap(), expected, "{text}");
    }
    for text in ["1 / 0", "None + 1", "max(1, 0 / 0)", "1 if None else 2", "reduce(SQ_10 / 0, sum)"]
    {
        assert!(evaluate(text, vec![]).unwrap()[0].is_nan(), "{text}");
    }
}

#[test]
fn an_extreme_skips_undefined_numbers_and_keeps_infinite_ones() {
    let of_each_xcc = |operand: &str, how: &str| {
        let values = evaluate(&format!("reduce({operand}, {how}, [INSTANCE])"), vec![]).unwrap();
        format!("{:?}", &values[..3])
    };
    let from_20_on = "TCC_10 if TCC_10 >= 20 else None";
    assert_eq!(of_each_xcc(from_20_on, "min"), "[NaN, 20.0, 32.0]");
    assert_eq!(of_each_xcc(from_20_on, "max"), "[NaN, 31.0, 47.0]");
    assert_eq!(of_each_xcc(&format!("({from_20_on}) * 1e308"), "min"), "[NaN, inf, inf]");
    assert_eq!(of_each_xcc(&format!("({from_20_on}) * -1e308"), "max"), "[NaN, -inf, -inf]");
}

#[test]
fn a_value_for_each_xcc_or_each_instance_meets_the_channels_that_it_belongs_to() {
    let expected = |of: fn(u8) -> u8| Vec::from_iter((0..128).map(|at| f64::from(of(at))));
    let values = |text| evaluate(text, vec![]).unwrap();
    assert_eq!(values("TCC_10 - reduce(TCC_10, min, [INSTANCE])"), expected(|at| at % 16));
    assert_eq!(values("reduce(TCC_10, max, [INSTANCE]) - TCC_10"), expected(|at| 15 - at % 16));
    assert_eq!(values("TCC_10 - reduce(TCC_10, min, [XCC])"), expected(|at| at / 16 * 16));
}

#[test]
fn rocprof_v1_counters_are_totals() {
    let expression = "SQ_10 + sum(TCC_10,1) + max(SQ_10,16) + SQ_10[0]".into();
    let metric = Definition::new("M", Formula::Derived { expression, syntax: Syntax::RocprofV1 });
    assert_eq!(evaluate("M", vec![metric]).unwrap(), [496.0 + 448.0 + 118.0 + 6.0]);
}

#[test]
fn an_error_has_a_span_and_a_fix() {
    let defined = [("A", "1 + B"), ("B", "C * 2"), ("C", "A"), ("Typo", "2 * sq_10_summ")];
    for (text, at, message) in [
        ("Typo", "sq_10_summ", "did you mean `SQ_10_sum`?"),
        ("A", "A", "A -> B -> C -> A"),
        (
            "1 + SQ_10 * TCC_10",
            "SQ_10 * TCC_10",
            "[XCC:8, INSTANCE:16] and [XCC:8, INSTANCE:1, SE:4]",
        ),
        ("1 + TCC_10[128]", "TCC_10[128]", "no instance 128 among 128"),
        ("select(SQ_10, [SE=[2:4]])", "select(SQ_10, [SE=[2:4]])", "no SE 4 in SE:4"),
        ("select(SQ_10, [SE=[3:1]])", "3:1", "smaller index first"),
        ("reduce(SQ_10, avg)", "avg", "sum, min, max or avr"),
        ("accumulate(TCC_10, LOW_RES)", "accumulate(TCC_10, LOW_RES)", "only SQ counters"),
        ("SQ_11 + SQ_10", "SQ_11 + SQ_10", "missing SQ_11:"),
        ("1 < 2 < 3", "<", "do not chain"),
        ("1e999", "1e999", "too large"),
        ("sqrt(4)", "sqrt", "unknown function"),
        ("(1 + 2", "", "expected `)`"),
    ] {
        let error = evaluate(text, derived(&defined)).unwrap_err();
        assert_eq!(&error.text()[error.span()], at, "{text}");
        assert!(error.to_string().contains(message), "{error}");
    }
}

#[test]
fn deep_and_long_input_is_safe_on_a_small_stack() {
    let checks = || {
        for (open, close) in [("(", ")"), ("-", ""), ("reduce(1<1+1*", ",sum)"), ("0?1:", "")] {
            let nested = |depth| format!("{}1{}", open.repeat(depth), close.repeat(depth));
            assert!(evaluate(&nested(limits::EXPRESSION_DEPTH), vec![]).is_ok());
            let error = evaluate(&nested(limits::EXPRESSION_DEPTH + 1), vec![]).unwrap_err();
            assert_eq!(error.fault(), &Fault::Syntax(Problem::TooDeep));
        }
        assert_eq!(evaluate(&["TCC_10[1]"; 5000].join("+"), vec![]).unwrap(), [5000.0]);

        let link = |i| Definition::derived(format!("M{i}"), format!("(M{0} + M{0}) / 2", i - 1));
        let chain = (1..=5000).map(link).chain(derived(&[("M0", "SQ_10_max")]));
        assert_eq!(evaluate("M5000", chain.collect()).unwrap(), [31.0]);
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(checks).unwrap().join().unwrap();
}

#[test]
fn wrong_buffers_scratch_and_metrics_are_errors() {
    let device = devices::named("mi210").unwrap();
    let catalog = numbered_catalog(&device);
    let resolver = || Resolver::new(&catalog, &device, Options::default());
    let mut maker = resolver();
    let layout = Layout::new(&device, &[maker.counter("SQ_10").unwrap()]).unwrap();
    let rate = maker.metric("SQ_10_sum / duration_ns").unwrap();
    assert_eq!(resolver().compile([&rate], &layout).unwrap_err().fault(), &Fault::ForeignMetric);

    let program = maker.compile([&rate], &layout).unwrap();
    let error = |bytes, mut scratch| program.evaluate(&vec![0; bytes], &mut scratch).unwrap_err();
    assert_eq!(error(64, program.scratch()), EvaluateError::BufferSize { given: 64, buffer: 72 });
    assert_eq!(error(72, Scratch::default()), EvaluateError::ScratchTooSmall);
    assert_eq!(error(72, program.scratch()), EvaluateError::MissingParameter(0));
}
