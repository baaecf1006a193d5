//! The parser, layout and evaluator against slow and obvious ones, on seeded random input.

use proptest::{collection::vec, prelude::*, test_runner::TestRunner};
use std::cell::Cell;
use wavetally_engine::expr::{Expr, Syntax, parse};
use wavetally_engine::*;
use wavetally_tests::generate::{self, seeded};
use wavetally_tests::workloads::numbered_catalog;
use wavetally_tests::{close, slow};

fn leaves(names: &[impl AsRef<str>]) -> Vec<Expr> {
    names.iter().map(|name| parse(name.as_ref(), Syntax::Native).unwrap()).collect()
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn print_then_parse_is_the_identity(
        expr in generate::expression(leaves(&["A", "b_2", "accumulate(C,LOW_RES)", "reduce(D,avr,16)"]))
    ) {
        prop_assert_eq!(parse(&expr.to_string(), Syntax::Native), Ok(expr));
    }

    #[test]
    fn a_parse_error_points_into_the_text(text in r"([-+*/(),:=<?#.\[\] \né1e]|reduce\(|select\(|if|A){0,12}") {
        match parse(&text, Syntax::Native) {
            Ok(expr) => prop_assert_eq!(parse(&expr.to_string(), Syntax::Native), Ok(expr)),
            Err(error) => prop_assert!(text.get(error.span).is_some()),
        }
    }
}

#[derive(Clone, Debug)]
struct Case {
    device: Device,
    counters: Vec<String>,
    expressions: Vec<Expr>,
    seed: u64,
    /// Few bits give zeros and ties; many give sums past 2^53 and 2^64.
    bits: u32,
    zero_division: ZeroDivision,
}

impl Case {
    fn slot(&self, slot: usize) -> u64 {
        let mixed = (self.seed ^ slot as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        (mixed ^ mixed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> (64 - self.bits)
    }
}

fn case() -> impl Strategy<Value = Case> {
    let pass =
        generate::device().prop_flat_map(|device| (generate::counter_names(&device), Just(device)));
    pass.prop_flat_map(|(counters, device)| {
        let names = [&counters[..], &["num_xcc".into()]].concat();
        let bits = prop::sample::select(&[1, 3, 20, 40, 47, 52, 53, 64]);
        let zero_division = prop::sample::select(&[ZeroDivision::Undefined, ZeroDivision::Zero]);
        (vec(generate::expression(leaves(&names)), 8), any::<u64>(), bits, zero_division).prop_map(
            move |(expressions, seed, bits, zero_division)| {
                let (device, counters) = (device.clone(), counters.clone());
                Case { device, counters, expressions, seed, bits, zero_division }
            },
        )
    })
}

/// Returns how many expressions had values to compare.
fn check(case: &Case) -> usize {
    let (device, zero_division) = (&case.device, case.zero_division);
    let catalog = numbered_catalog(device);
    let mut bits_by_path = Vec::new();
    let mut compared = 0;
    for instructions in [Instructions::Detected, Instructions::Portable] {
        let mut resolver = Resolver::new(&catalog, device, Options { zero_division, instructions });
        let counters: Vec<_> = case.counters.iter().map(|c| resolver.counter(c).unwrap()).collect();
        let layout = Layout::new(device, &counters);
        let Some((tensors, bytes)) = slow::decode(device, &counters, |slot| case.slot(slot)) else {
            assert!(matches!(layout, Err(PassError::OverLimit { .. })));
            return 0;
        };
        let mut slow = slow::Evaluator {
            names: case.counters.iter().cloned().zip(tensors).collect(),
            zero_division,
        };
        slow.names.insert("num_xcc".into(), slow::scalar(device.topology.xccs.into()));

        let (mut metrics, mut expected) = (Vec::new(), Vec::new());
        for expr in leaves(&case.counters).iter().chain(&case.expressions) {
            let (ours, theirs) = (resolver.metric(&expr.to_string()), slow.evaluate(expr));
            assert_eq!(ours.is_ok(), theirs.is_some(), "{expr}: {ours:?}");
            metrics.extend(ours);
            expected.extend(theirs);
        }
        let program = resolver.compile(&metrics, &layout.unwrap()).unwrap();
        let buffer: Vec<_> = (0..bytes / 8).flat_map(|i| case.slot(i).to_le_bytes()).collect();
        let mut scratch = program.scratch();
        let values = program.evaluate(&buffer, &mut scratch).unwrap();
        for ((output, value), tensor) in values.iter().zip(&expected) {
            compare(output, value, tensor);
        }
        let numbers = values.iter().flat_map(|(_, value)| value.to_f64s());
        let bits = numbers.map(|number| (!number.is_nan()).then_some(number.to_bits()));
        bits_by_path.push(bits.collect::<Vec<_>>());
        compared = metrics.len() - counters.len();
    }
    assert_eq!(bits_by_path[0], bits_by_path[1], "the tuned and portable paths differ");
    compared
}

fn compare(output: &Output, value: Value<'_>, expected: &slow::Tensor) {
    let (name, shape) = (output.name(), output.shape());
    assert_eq!(shape.size(), expected.len(), "{name}");
    for ((at, ours), (place, theirs)) in shape.coordinates().zip(value.to_f64s()).zip(expected) {
        assert!(shape.is_scalar() || at.iter().eq(place.clone()), "{name}: {at} for {place:?}");
        let within_slack =
            theirs.slack.is_infinite() || (ours - theirs.value).abs() <= theirs.slack;
        assert!(close(ours, theirs.value, 0.0) || within_slack, "{name}: {ours} for {theirs:?}");
    }
    if let Value::Counts(counts) = value {
        let counts = counts.iter().map(|&count| Some(u128::from(count)));
        assert!(counts.eq(expected.values().map(|number| number.exact)), "{name}");
    }
}

#[test]
fn programs_agree_with_the_slow_evaluator() {
    let compared = Cell::new(0);
    let outcome = TestRunner::new(seeded(400)).run(&case(), |case| {
        compared.set(compared.get() + check(&case));
        Ok(())
    });
    outcome.unwrap();
    assert!(compared.get() > 1000, "only {} expressions were valid", compared.get());
}
