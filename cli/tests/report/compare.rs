//! `wavetally compare`.

use crate::support::*;
use wavetally_tests::{command, wavetally};

#[test]
fn changes_are_per_dispatch_and_a_threshold_sets_the_status() {
    let folder = Folder::new();
    let waves = [("SQ_WAVES", 8.0)];
    let a = folder.run("a_", &[launch(1, "k", 1000, &waves), launch(2, "old", 5, &waves)]);
    let b = folder.run(
        "b_",
        &[
            launch(1, "k", 1100, &waves),
            launch(2, "k", 1100, &[("SQ_WAVES", 4.0)]),
            launch(3, "new", 5, &waves),
        ],
    );
    let answer = Answer::of(&mut wavetally!("compare", &a, &b, "-m", "duration_ns", "-m", "waves"));
    assert_eq!(answer.column("kernel"), ["k", "k", "old", "old", "new", "new"]);
    assert_eq!(answer.column("change_percent"), ["10", "-25", "", "", "", ""]);
    assert_eq!(answer.column("flags")[2], "missing");

    let message = command::failure(&mut wavetally!("compare", &a, &b, "--threshold", "5%"), 1);
    assert!(message.contains("duration_ns of k changed by +10.0%"), "{message}");
    assert!(
        command::stdout(&mut wavetally!("compare", &a, &b, "--threshold", "15")).contains("+10.0%")
    );
    command::stdout(&mut wavetally!("compare", &b, &a, "--threshold", "5"));
    command::failure(&mut wavetally!("compare", &a, &b, "--threshold", "15", "-m", "waves"), 1);
    command::failure(&mut wavetally!("compare", &a, &b, "--threshold", "nan"), 2);
}

#[test]
fn a_threshold_never_passes_for_lack_of_values() {
    let folder = Folder::new();
    let a = folder.run("a_", &[launch(1, "k", 10, &[("SQ_WAVES", 8.0)])]);
    let b = folder.run("b_", &[launch(1, "other", 10, &[("SQ_WAVES", 8.0)])]);
    let message = command::failure(&mut wavetally!("compare", &a, b, "--threshold", "5"), 1);
    assert!(message.contains("nothing to judge"), "{message}");

    let c = folder.run("c_", &[launch(1, "k", 10, &[("SQ_CYCLES", 8.0)])]);
    let mut both =
        wavetally!("compare", a, c, "--threshold", "5", "-m", "duration_ns", "-m", "waves");
    assert!(command::failure(&mut both, 1).contains("waves of k has lost its value"));
}
