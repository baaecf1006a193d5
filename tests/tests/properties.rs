//! The parser, layout and evaluator against slow and obvious ones, on seeded random input.

use proptest::{collection::vec, prelude::*, test_runner::TestRunner};
use std::cell::Cell;
use wavetally_engine::ZeroDivision;
use wavetally_engine::expr::{Syntax, parse};
use wavetally_tests::agreement::{Case, check, leaves};
use wavetally_tests::generate::{self, seeded};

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
