//! `decode --raw` against rocprofiler-sdk's values.

use std::path::Path;
use wavetally_tests::command::{csv_rows, stdout};
use wavetally_tests::corpus::{self, pairs, strings};
use wavetally_tests::{close, wavetally};

fn check(case_file: &Path) {
    let case = corpus::json(case_file);
    let mut command = wavetally!["decode", "--format=csv", "--zero-division=zero"];
    command.arg("--raw").arg(case_file.with_extension("bin"));
    command.arg("--catalog").arg(corpus::path("vendor/counter_defs.yaml"));
    command.args(["--device", case["device"].as_str().unwrap()]);
    command.args(strings(&case["counters"]).flat_map(|counter| ["-c", counter]));
    command.args(strings(&case["metrics"]).flat_map(|metric| ["-m", metric]));
    command.args(pairs(&case["define"]).map(|(name, text)| format!("--define={name}={text}")));

    let ours = csv_rows(&stdout(&mut command));
    let theirs = csv_rows(&std::fs::read_to_string(case_file.with_extension("csv")).unwrap());
    assert_eq!(ours.len(), theirs.len(), "{}", case_file.display());
    for (ours, theirs) in ours.iter().zip(&theirs) {
        let agree = close(ours[3].parse().unwrap(), theirs[3].parse().unwrap(), 1e-12);
        assert!(
            agree && ours[..3] == theirs[..3],
            "{}: {ours:?} for {theirs:?}",
            case_file.display()
        );
    }
}

#[test]
#[ignore = "needs WAVETALLY_CORPUS"]
fn every_recorded_value_matches() {
    for folder in ["mi100", "mi210", "mi300a", "mi300x", "mi350x", "bench"] {
        let files = corpus::files(&format!("reference/evaluate/{folder}"), "bin");
        files.iter().for_each(|file| check(&file.with_extension("json")));
    }
}

#[test]
#[ignore = "needs WAVETALLY_CORPUS"]
fn every_measured_value_matches() {
    corpus::files("reference/measured", "json").iter().for_each(|file| check(file));
}
