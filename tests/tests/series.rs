//! The panel language.

use wavetally_engine::expr::Syntax;
use wavetally_engine::*;
use wavetally_metrics_db::devices;

/// Four dispatches: `A` is 1, 2, 4, 9, `B[1]` is 0, 1, 1, 1, and any other column is absent.
fn evaluate(text: &str) -> Result<f64, MetricError> {
    evaluate_over(text, [(1.0, 0.0), (2.0, 1.0), (4.0, 1.0), (9.0, 1.0)])
}

fn evaluate_over(
    text: &str,
    dispatches: impl IntoIterator<Item = (f64, f64)>,
) -> Result<f64, MetricError> {
    let mut catalog = Catalog::default();
    let mean = Formula::Derived { expression: "AVG(A)".into(), syntax: Syntax::Panel };
    catalog.insert(Definition::new("$mean", mean));
    let device = devices::named("mi210").unwrap();
    let mut resolver = Resolver::new(&catalog, &device, Options::default());
    let formula = resolver.panel_formula(text, "")?;
    let mut series = resolver.compile_series([&formula])?;
    for (a, b) in dispatches {
        let value = |column: &str| match column {
            "A" => a,
            "B[1]" => b,
            _ => f64::NAN,
        };
        series.push(&resolver.series_columns(&series).map(value).collect::<Vec<_>>()).unwrap();
    }
    Ok(series.finish().unwrap()[0])
}

#[test]
fn statistics_run_over_dispatches_and_skip_the_undefined() {
    for (text, expected) in [
        ("SUM(A) / SUM(B[1])", 16.0 / 3.0),
        ("AVG(A / B[1])", 5.0),
        ("MIN(A if B[1] != 0 else None) + MAX(MAX(A, 10))", 12.0),
        ("AVG(A if A != None else 0)", 4.0),
        ("STD(A)", (38.0f64 / 3.0).sqrt()),
        ("MEDIAN(A) + QUANTILE(A, 0.25) + QUANTILE(A, 1)", 3.0 + 1.75 + 9.0),
        ("MAX(A - $mean) * AVG(A / MAX(A - $mean))", 4.0),
        ("ROUND(2.5, 0) + ROUND(3.5, 0) + ROUND(0.125, 2)", 6.12),
        ("TO_INT(-$mean / 3) + MOD(-7, 3) + SUM(NOISE_CLAMP(A - 8, A))", 2.0),
    ] {
        assert_eq!(evaluate(text), Ok(expected), "{text}");
    }
    assert!(evaluate("AVG(A + Absent)").unwrap().is_nan());
}

#[test]
fn every_round_sees_each_dispatch_once_however_many_there_are() {
    for count in 1..70 {
        let of = |text| evaluate_over(text, (1..=count).map(|a| (f64::from(a), 2.0))).unwrap();
        let total = f64::from(count * (count + 1) / 2);
        assert_eq!(of("SUM(A * B[1])"), 2.0 * total);
        assert_eq!(of("SUM(A * MAX(A))"), total * f64::from(count));
        assert_eq!(of("MEDIAN(A)"), f64::from(count + 1) / 2.0);
    }
}

#[test]
fn quantiles_of_one_expression_may_be_asked_for_in_any_order() {
    let shuffled = (0..101).map(|at| (f64::from(at * 37 % 101), 0.0));
    let text = "QUANTILE(A, 0.5) * 1e6 + QUANTILE(A, 0.9) * 1e4 + QUANTILE(A, 0.1) * 100 \
        + QUANTILE(A, 0.125)";
    assert_eq!(evaluate_over(text, shuffled), Ok(50_901_012.5));
}

#[test]
fn dispatches_may_come_in_groups_of_any_size() {
    let (catalog, device) = (Catalog::default(), devices::named("mi210").unwrap());
    let mut resolver = Resolver::new(&catalog, &device, Options::default());
    let formulas = ["SUM(A)", "MEDIAN(A if A > 50 else None)", "MEDIAN(-A)", "SUM(A - MIN(A))"]
        .map(|text| resolver.panel_formula(text, "").unwrap());
    let all = Vec::from_iter((1..=100).map(f64::from));
    for size in 1..=all.len() {
        let mut series = resolver.compile_series(&formulas).unwrap();
        for group in all.chunks(size) {
            series.push_many(group.len(), |dispatch, _| &group[dispatch..=dispatch]).unwrap();
        }
        assert_eq!(series.finish().unwrap(), [5050.0, 75.5, -50.5, 4950.0], "{size}");
    }
}

#[test]
fn each_instance_gets_what_a_series_of_its_own_would() {
    let (catalog, device) = (Catalog::default(), devices::named("mi210").unwrap());
    let mut resolver = Resolver::new(&catalog, &device, Options::default());
    let formulas = ["AVG(A / T)", "QUANTILE(A, 0.25)", "STD(A - MEDIAN(A))", "MAX(T) + 1", "7"]
        .map(|text| resolver.panel_formula(text, "").unwrap());
    let (instances, dispatches) = (11, 40);
    let count = |dispatch: usize, instance: usize| match (dispatch * 7 + instance * 3) % 13 {
        0 => f64::NAN,
        count => (count * instance) as f64,
    };
    let of_dispatch = |dispatch| Vec::from_iter((0..instances).map(|it| count(dispatch, it)));
    let counts = Vec::from_iter((0..dispatches).map(of_dispatch));
    let times = Vec::from_iter((1..=dispatches).map(|time| [time as f64]));
    let run = |some: std::ops::Range<usize>| {
        let count = some.len().try_into().unwrap();
        let mut series = resolver.compile_series_for(&formulas, count).unwrap();
        let columns = Vec::from_iter(resolver.series_columns(&series));
        let numbers = |dispatch: usize, column: usize| match columns[column] {
            "A" => &counts[dispatch][some.clone()],
            _ => &times[dispatch][..],
        };
        series.push_many(dispatches, numbers).unwrap();
        series.finish().unwrap()
    };
    let apart = Vec::from_iter((0..instances).flat_map(|instance| run(instance..instance + 1)));
    assert_eq!(run(0..instances), apart);
    assert_eq!(apart[..5], [0.0, 0.0, 0.0, 41.0, 7.0]);

    let mut series = resolver.compile_series_for(&formulas, 3.try_into().unwrap()).unwrap();
    assert!(matches!(
        series.push_many(1, |_, _| &[1.0, 2.0]),
        Err(EvaluateError::ColumnLength { given: 2, .. })
    ));
}

#[test]
fn mistakes_are_named() {
    for (text, cause) in [
        ("A + 1", "wrap it in AVG"),
        ("AVG(A) * $meen", "did you mean `$mean`"),
        ("CONCAT(A, A)", "unknown function"),
        ("AVG(A) // 2", "expected"),
    ] {
        assert!(evaluate(text).unwrap_err().to_string().contains(cause), "{text}");
    }
}
