//! `demo`.

use wavetally_tests::wavetally;

#[test]
fn the_demo_needs_no_arguments_and_says_that_it_is_synthetic() {
    let output = wavetally!["demo"].output().unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).contains("WrittenKiB    XCC=7        1024"));
    assert!(String::from_utf8_lossy(&output.stderr).contains("Synthetic"));
}
