//! `report --panels` on all gfx942 panels, beside a bare read of the profile with the csv crate.
//!
//! It needs `WAVETALLY_CORPUS`, whose three MI300X dispatches it repeats under new ids. If
//! `rocprof-compute` is on the path, that is timed too.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;
use wavetally_tests::timing::{beside_in_rounds, readable, report};
use wavetally_tests::{corpus, wavetally};

/// Seconds that rocprof-compute 3.3.0 took on another machine, where it finished.
const SIZES: [(usize, Option<f64>); 3] = [(3, Some(16.8)), (1000, Some(48.6)), (10_000, None)];

/// Counts vary a little from row to row, so that quantiles have something to sort.
fn repeat(from: &Path, to: &Path, dispatches: usize) {
    let mut reader = csv::Reader::from_path(from).unwrap();
    let mut writer = csv::Writer::from_path(to).unwrap();
    let header = reader.headers().unwrap().clone();
    writer.write_record(&header).unwrap();
    let rows: Vec<_> = reader.records().map(Result::unwrap).collect();
    for (id, row) in rows.iter().cycle().take(dispatches).enumerate() {
        let cell = |(name, text): (&str, &str)| match text.parse::<f64>() {
            _ if name == "Dispatch_ID" => id.to_string(),
            Ok(count) if name.starts_with("TCC_") && count > 0.0 => {
                format!("{:?}", count + (id * 7919 % 97) as f64)
            }
            _ => text.to_owned(),
        };
        writer.write_record(header.iter().zip(row).map(cell)).unwrap();
    }
}

/// The nanoseconds that rocprof-compute takes for the same job, unless it is not installed.
fn time_incumbent(folder: &Path) -> Option<f64> {
    let mut command = Command::new("rocprof-compute");
    command.args(["analyze", "-p"]).arg(folder).stdout(Stdio::null()).stderr(Stdio::null());
    let start = Instant::now();
    assert!(command.status().ok()?.success());
    Some(start.elapsed().as_nanos() as f64)
}

fn main() {
    if std::env::var_os("WAVETALLY_CORPUS").is_none() {
        return println!("report --panels: skipped, as WAVETALLY_CORPUS is not set");
    }
    println!("report --panels, whole process; the yardstick is a bare read of pmc_perf.csv");
    for (dispatches, recorded) in SIZES {
        let folder = tempfile::tempdir().unwrap();
        for file in corpus::files("real/workloads/MI300X_A1", "csv") {
            let copy = folder.path().join(file.file_name().unwrap());
            repeat(&file, &copy, if file.ends_with("sysinfo.csv") { 1 } else { dispatches });
        }
        let mut command = wavetally!["report", folder.path(), "--format=csv", "--panels"];
        command
            .arg(corpus::path("vendor/panels/gfx942"))
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        let bare_read = || {
            let mut reader = csv::Reader::from_path(folder.path().join("pmc_perf.csv")).unwrap();
            let mut record = csv::ByteRecord::new();
            while reader.read_byte_record(&mut record).unwrap() {}
        };
        let times = beside_in_rounds(5, || assert!(command.status().unwrap().success()), bare_read);
        report(&format!("{dispatches} dispatches"), times, recorded.is_none().then_some(3.0));
        let Some(seconds) = recorded else { continue };
        println!(
            "  {:.0} times as fast as rocprof-compute's recorded time",
            seconds * 1e9 / times.0
        );
        if let Some(ns) = time_incumbent(folder.path()) {
            println!("  {:.0} times as fast as it is here, at {}", ns / times.0, readable(ns));
        }
    }
}
