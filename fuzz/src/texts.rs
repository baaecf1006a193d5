//! Targets that take text.

use std::sync::LazyLock;
use wavetally_engine::expr::{Syntax, parse};
use wavetally_engine::*;
use wavetally_formats::request::{self, PlannedJob};
use wavetally_metrics_db::devices;
use wavetally_tests::workloads::{numbered_catalog, synthetic_buffer};

pub static MI300X: LazyLock<Device> = LazyLock::new(|| devices::named("mi300x").unwrap());
static NUMBERED: LazyLock<Catalog> = LazyLock::new(|| numbered_catalog(&MI300X));

/// Parses, prints, compiles and evaluates an expression in each of the three syntaxes.
pub fn expression(data: &[u8]) {
    let text = String::from_utf8_lossy(data);
    for syntax in [Syntax::Native, Syntax::RocprofV1, Syntax::Panel] {
        match parse(&text, syntax) {
            Err(error) => assert!(text.get(error.span).is_some()),
            Ok(expr) => {
                let printed_as = if syntax == Syntax::Panel { syntax } else { Syntax::Native };
                match parse(&expr.to_string(), printed_as) {
                    Ok(again) => assert_eq!(again, expr),
                    Err(error) => assert!(is_a_limit(error.problem), "{expr}: {error}"),
                }
                if let Err(error) = run(&text, syntax) {
                    assert!(error.text().get(error.span()).is_some());
                }
            }
        }
    }
}

/// Printing adds spaces and brackets, which can take an expression past a limit.
fn is_a_limit(problem: expr::Problem) -> bool {
    matches!(problem, expr::Problem::TooLong | expr::Problem::TooDeep)
}

fn run(text: &str, syntax: Syntax) -> Result<(), MetricError> {
    let mut catalog = NUMBERED.clone();
    catalog.insert(Definition::new(
        "M",
        Formula::Derived { expression: text.to_owned().into(), syntax },
    ));
    let mut resolver = Resolver::new(&catalog, &MI300X, Options::default());
    if syntax == Syntax::Panel {
        let formula = resolver.panel_formula(text, "")?;
        feed(resolver.compile_series([&formula])?, resolver.columns(&formula)?.len());
        return Ok(());
    }
    expand("M", &catalog);
    let metric = resolver.metric("M")?;
    let layout = Layout::new(&MI300X, &resolver.counters(&metric)?).unwrap_or_default();
    let program = resolver.compile([&metric], &layout)?;
    let buffer = synthetic_buffer(program.buffer_bytes(), 1);
    program.evaluate_with(&buffer, &[1.0], &mut program.scratch()).unwrap();
    Ok(())
}

/// Runs a series on a few awkward dispatches.
pub fn feed(mut series: Series, columns: usize) {
    for value in [3.0, f64::NAN, 0.0, -1e308, 7.5] {
        series.push(&vec![value; columns]).unwrap();
    }
    series.finish().unwrap();
}

/// Reads a request, and checks that its filters survive being written for each profiler.
pub fn request(data: &[u8]) {
    let Ok(jobs) = request::parse(&String::from_utf8_lossy(data)) else { return };
    let event = CounterEvent { block: BlockId(6), number: 4, accumulate: None };
    let passes = vec![vec![Counter { event, name: "SQ_WAVES".into() }]];
    let runs = [PlannedJob { selection: jobs[0].selection.clone(), passes }];
    let (asked, name) = (&runs[0].selection, |_| Some("SQ_WAVES".into()));

    let v3 = request::parse(&request::rocprofv3_input(&MI300X, &runs, name).text).unwrap();
    assert_eq!(v3[0].selection.include, asked.kernel_pattern());
    assert_eq!(v3[0].selection.exclude, asked.exclude);
    let v1 = match request::rocprof_input(&MI300X, &runs, name) {
        Err(request::ExportError::KernelName(_)) => return,
        exported => request::parse(&exported.unwrap().text).unwrap(),
    };
    assert_eq!((v1.len(), &v1[0].selection.dispatches), (1, &asked.dispatches));
}
