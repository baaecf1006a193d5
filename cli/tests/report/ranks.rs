//! Which files are ranks, passes and copies, and what the totals then stand for.

use crate::support::{Answer, Folder, Launch, launch, report, report_with, v3};
use wavetally_tests::command::stdout;
use wavetally_tests::{corpus, wavetally};

const HIT: &str = "TCC_HIT_sum";
const MISS: &str = "TCC_MISS_sum";
const WAVES: &str = "SQ_WAVES";

fn on(agent: u64, launch: Launch<'_>) -> Launch<'_> {
    Launch { agent, ..launch }
}

#[test]
fn a_rank_that_lacks_a_counter_is_still_a_rank() {
    let folder = Folder::new();
    for rank in 0..4 {
        let counts = [(WAVES, 10.0), (HIT, 1.0)];
        let counts = if rank == 2 { &counts[..1] } else { &counts[..] };
        folder.run(&format!("{}_", 100 + rank), &[launch(1, "k", 10 + rank, counts)]);
    }
    let answer = report(folder.path(), &["waves", HIT]);
    answer.assert("waves", 40.0, "");
    answer.assert(HIT, 3.0, "at-least");
}

#[test]
fn two_folders_are_passes_whatever_lies_above_them() {
    let folder = Folder::new();
    folder.run("pass_1/runs/hit/", &[launch(1, "k", 10, &[(HIT, 1.0)])]);
    folder.run("pass_1/runs/miss/", &[launch(1, "k", 10, &[(MISS, 3.0)])]);
    let runs = folder.path().join("pass_1/runs");
    for paths in [vec![runs.clone()], vec![runs.join("hit"), runs.join("miss")]] {
        let mut command = wavetally!("report", "-m", "l2_hit_rate", "-m", "duration_ns");
        let answer = Answer::of(command.args(paths));
        answer.assert("l2_hit_rate", 25.0, "cross-pass");
        answer.assert("duration_ns", 10.0, "");
        answer.assert_warns("files with different counters are joined as passes");
    }
    let apart = report_with(&runs, &["duration_ns"], &["--files-are", "ranks"]);
    apart.assert("duration_ns", 20.0, "");
}

#[test]
fn passes_whose_grids_differ_have_the_time_of_one_run() {
    let folder = Folder::new();
    for (pass, own) in [(1, HIT), (2, MISS), (3, "TCC_READ_sum")] {
        let counts = [(WAVES, 4.0), (own, 7.0)];
        let launches = [1, 2].map(|id| Launch { grid: 256 * pass, ..launch(id, "k", 10, &counts) });
        folder.run(&format!("pass_{pass}/"), &launches);
    }
    let answer = report(folder.path(), &["duration_ns", "waves", MISS]);
    assert_eq!(answer.column("value"), ["20", "8", "14"]);
    assert_eq!(answer.column("dispatches"), ["2"; 3]);
    assert_eq!(answer.warnings.matches("unmatched").count(), 1, "{}", answer.warnings);
}

#[test]
fn totals_of_a_rotation_are_scaled_within_each_shape() {
    let small = [[(HIT, 1.0)], [(MISS, 2.0)]];
    let large = [[(HIT, 100.0)], [(MISS, 200.0)]];
    let mut launches: Vec<_> =
        (0..5).map(|id| launch(id, "k", 10, &small[id as usize % 2])).collect();
    launches.extend(
        (5..9).map(|id| Launch { grid: 9, ..launch(id, "k", 10, &large[id as usize % 2]) }),
    );
    let answer =
        report(Folder::new().run("", &launches), &[HIT, MISS, "l2_hit_rate", "duration_ns"]);
    answer.assert(HIT, 5.0 + 400.0, "estimated");
    answer.assert(MISS, 10.0 + 800.0, "estimated");
    answer.assert("l2_hit_rate", 100.0 / 3.0, "cross-pass");
    answer.assert("duration_ns", 90.0, "");
    assert_eq!(answer.warnings, "");
}

#[test]
fn a_rate_over_passes_has_the_mean_duration_of_those_that_it_reads_and_that_were_timed() {
    const RATE: &str = "(TCC_HIT_sum + TCC_MISS_sum) / duration_ns";
    let counts = [[(HIT, 100.0)], [(MISS, 200.0)], [(WAVES, 1.0)]];
    for (durations, expected) in [([100, 200, 900], 2.0), ([100, 0, 900], 3.0)] {
        let launches = [0, 1, 2].map(|at| launch(at as u64, "k", durations[at], &counts[at]));
        let rotated = Folder::new();
        rotated.run("", &launches);
        let repeated = Folder::new();
        for (pass, one) in launches.into_iter().enumerate() {
            repeated.run(&format!("pass_{}/", pass + 1), &[Launch { id: 1, ..one }]);
        }
        for folder in [rotated, repeated] {
            assert_eq!(report(folder.path(), &[RATE]).value(RATE), expected, "{durations:?}");
        }
    }
}

#[test]
fn a_shape_that_a_pass_never_saw_is_made_up_for_by_its_time() {
    let launches = [
        launch(1, "k", 10, &[(HIT, 5.0)]),
        Launch { grid: 9, ..launch(2, "k", 30, &[(MISS, 6.0)]) },
    ];
    let answer = report(Folder::new().run("", &launches), &[HIT, MISS]);
    answer.assert(HIT, 20.0, "estimated");
    answer.assert(MISS, 8.0, "estimated");
}

#[test]
fn the_opening_line_and_the_roles_say_what_was_read() {
    let folder = Folder::new();
    let first = [on(2, launch(1, "k", 10, &[(WAVES, 1.0)]))];
    folder.run("before/", &first);
    folder.run("after/", &[on(2, launch(1, "k", 30, &[(WAVES, 1.0)]))]);
    folder.write("kept/old_counter_collection.csv", v3(&first));
    let table = stdout(&mut wavetally!("report", folder.path(), "-m", "waves"));
    let opening = table.split("\n\n").next().unwrap().replace("\n    ", " ");
    assert!(
        opening.starts_with("Read 2 ranks, 1 pass and 2 dispatches, from 2 GPUs (gfx942"),
        "{table}"
    );
    assert!(opening.contains("1 file skipped") && opening.contains("could be separate runs"));

    let roles = Answer::of(&mut wavetally!("report", folder.path(), "--files"));
    assert_eq!(
        roles.column("role"),
        ["results", "description", "results", "description", "skipped"]
    );
    assert!(roles.rows[4]["reason"].ends_with("before/counter_collection.csv"));
    let runs = report_with(folder.path(), &["duration_ns"], &["--files-are", "runs"]);
    assert_eq!([runs.column("rank"), runs.column("value")], [["0", "1"], ["30", "10"]]);
}

#[test]
fn shapes_queues_and_families_get_columns_and_first_dispatches_can_be_skipped() {
    let folder = Folder::new();
    let text = "Dispatch_Id,Queue_Id,Grid_Size,Kernel_Name,Counter_Name,Counter_Value\n\
                1,1,64,void f<int>(int),SQ_WAVES,1\n2,2,64,void f<int>(int),SQ_WAVES,2\n\
                3,2,128,void f<float>(int),SQ_WAVES,4\n";
    let file = folder.write("x.csv", text);
    let by = |parts| report_with(&file, &["waves"], &["--by", parts]);
    assert_eq!([by("family").column("family"), by("family").column("value")], [["f"], ["7"]]);
    assert_eq!(by("family,queue").column("value"), ["6", "1"]);
    assert_eq!(by("shape").column("shape"), ["grid 64, workgroup 1", "grid 128, workgroup 1"]);
    assert_eq!(by("dispatch,queue").column("queue"), ["1", "2", "2"]);
    assert_eq!(report_with(&file, &["waves"], &["--skip", "1"]).column("value"), ["2"]);
}

#[test]
#[ignore = "needs the corpus"]
fn the_cases_of_rows_that_belong_together() {
    let case = |name: &str| corpus::path(&format!("cases/{name}"));
    let swapped = report_with(case("ranks-swap-order"), &["l2_hit_rate"], &["--by", "gpu"]);
    assert_eq!([swapped.column("gpu"), swapped.column("value")], [["2", "3"], ["90", "10"]]);
    assert_eq!(report(case("db-and-rocpd2csv"), &["waves"]).column("value"), ["16384"]);
    for format in ["db", "json", "csv", ""] {
        let replayed = report(case("kernel-replay").join(format), &["waves", "VALUInsts"]);
        assert_eq!(replayed.column("value"), ["32768", "10"], "{format}");
    }
    let exported = report(case("rocpd2csv-folder"), &["duration_ns"]);
    assert_eq!([exported.column("value"), exported.column("dispatches")], [["2000000"], ["2"]]);
    let ratio = "TCC_EA_ATOMIC_LEVEL_sum/TCC_EA_ATOMIC_sum";
    let shown =
        report_with(case("ratio-of-shown-columns/pmc_perf.csv"), &[ratio], &["--device", "mi210"]);
    assert_eq!(shown.value(ratio), 2000.0);
    let merged =
        |part| report(case("already-right/merged-passes").join(part), &["waves", "duration_ns"]);
    assert_eq!(merged("").column("value"), merged("run").column("value"));

    assert_eq!(report(case("trace-only"), &["duration_ns"]).column("value"), ["9000", "1000"]);
    let beside = report_with(case("v1-times-beside"), &["duration_ns"], &["--device", "mi250x"]);
    assert_eq!(
        [beside.column("kernel"), beside.column("value")],
        [["zeta", "alpha"], ["9000", "1000"]]
    );
}
