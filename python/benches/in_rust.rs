//! The yardstick of the Python benchmarks: the same calls from Rust. Its arguments are a feature, a
//! path, and for some features a second path. It prints the best time in seconds.

use std::{env, fs, hint::black_box, path::Path, time::Instant};
use wavetally_api::{Comparison, Error, Per, Query, Session};

const TURNS: usize = 9;

fn best_seconds<T>(mut work: impl FnMut() -> Result<T, Error>) -> Result<f64, Error> {
    let mut best = f64::INFINITY;
    for _ in 0..TURNS {
        let start = Instant::now();
        black_box(work()?);
        best = best.min(start.elapsed().as_secs_f64());
    }
    Ok(best)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<_> = env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let [feature, path, rest @ ..] = &arguments[..] else { return Ok(()) };
    let second = Path::new(rest.first().map_or("", String::as_str));
    let open = || Session::for_device("mi300x")?.open(&[path]);
    let mut query = Query::default();
    let seconds = match feature.as_str() {
        "evaluate" => {
            let (session, buffers) = (Session::for_device("mi300x")?, fs::read(path)?);
            let counters = ["TCC_HIT", "TCC_MISS"].map(String::from);
            let evaluator = session.buffer_evaluator(&counters, &["l2_hit_rate".into()])?;
            best_seconds(|| evaluator.evaluate_buffers(&buffers, &[]))
        }
        "report" => best_seconds(|| Ok(open()?.report(&query)?.table())),
        "findings" => best_seconds(|| Ok(open()?.report(&query)?.findings())),
        "compare" => {
            query.per = Some(Per::Dispatch);
            best_seconds(|| Ok(Comparison::new(&[open()?, open()?], &query, &[])?.table()))
        }
        "panels" => best_seconds(|| Ok(open()?.panels(second, &query)?.table())),
        "hotspots" => best_seconds(|| Ok(open()?.hotspots(&query)?.table())),
        "calls" => best_seconds(|| Ok(open()?.calls(&query)?.table())),
        "copies" => best_seconds(|| Ok(open()?.copies(&query)?.table())),
        "activity" => best_seconds(|| Ok(open()?.activity(&query)?.table())),
        "convert" => best_seconds(|| open()?.convert(&query, second)),
        _ => return Err(format!("`{feature}` is no feature").into()),
    };
    println!("{}", seconds?);
    Ok(())
}
