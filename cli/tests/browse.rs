//! `list` and `explain`.

use wavetally_tests::command::{csv_rows, stdout};
use wavetally_tests::wavetally;

const DEFINED: [&str; 2] = ["--define=MyWaves=simd_count*MyLimit", "--define=MyLimit=1+1"];

#[test]
fn list_filters_by_pattern() {
    let text =
        stdout(wavetally!["list", "--device=mi300x", "--format=csv", "my*WAV"].args(DEFINED));
    let names: Vec<_> = csv_rows(&text).into_iter().map(|row| row[0].clone()).collect();
    assert_eq!(names, ["MyWaves"]);
}

#[test]
fn explain_expands_references() {
    let text = stdout(wavetally!["explain", "--device=mi300x", "MyWaves"].args(DEFINED));
    assert!(text.contains("simd_count*MyLimit") && text.contains("simd_count * (1 + 1)"), "{text}");
}
