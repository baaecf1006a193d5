//! `monitor`, `doctor` and `verify`.

use crate::support::*;
use wavetally_test_gpu::emulator::{built, emulated};
use wavetally_test_model::FOREIGN_WAVES;
use wavetally_tests::command::{csv_rows, stdout};

const BRIEFLY: &str = "monitor --interval 10ms";

#[test]
#[ignore = "needs ROCm"]
fn monitor_counts_other_processes_on_every_gpu_in_each_interval() {
    let arguments = format!("{BRIEFLY} --count 3 -m SQ_WAVES_sum --format csv");
    let rows = csv_rows(&stdout(&mut wavetally("mi300x,mi210", &arguments)));
    let found: Vec<_> =
        rows.iter().map(|row| format!("{} {} {}", row[1], row[4], row[6])).collect();
    assert_eq!(found, [0, 1, 0, 1, 0, 1].map(|gpu| format!("{gpu} {FOREIGN_WAVES} ")));
    assert!(rows.iter().all(|row| row[5].parse::<f64>().unwrap() >= 0.005));
}

#[test]
#[ignore = "needs ROCm"]
fn monitor_flags_what_it_counts_without_the_lock() {
    for (errno, said) in [(1, "CAP_PERFMON"), (16, "another profiler"), (22, "no profiler lock")] {
        let mut command =
            wavetally("mi300x", &format!("{BRIEFLY} --count 1 -m SQ_WAVES_sum --format csv"));
        let ended =
            run(command.env("WAVETALLY_TEST_REFUSE", format!("86={errno}"))).expect(0, said);
        let row = &csv_rows(&ended.stdout)[0];
        assert_eq!([&row[4], &row[6]], ["0", "unlocked"]);
    }
}

#[test]
#[ignore = "needs ROCm"]
fn monitor_gives_every_metric_of_several_passes_in_each_report() {
    let wide = "-m TCC_REQ_sum+TCC_READ_sum+TCC_WRITE_sum+TCC_HIT_sum+TCC_MISS_sum -m SQ_WAVES_sum";
    let text =
        stdout(&mut wavetally("mi300x", &format!("{BRIEFLY} --count 2 {wide} --format json")));
    let rows: Vec<serde_json::Value> = serde_json::from_str(&text).unwrap();
    let flags: Vec<_> = rows.iter().map(|row| row["flags"].as_str().unwrap()).collect();
    assert_eq!(flags, ["cross-pass", "", "cross-pass", ""]);
    assert_eq!([&rows[1]["value"], &rows[3]["value"]], [FOREIGN_WAVES; 2]);
    assert_eq!(rows[0]["value"], rows[2]["value"]);
}

#[test]
#[ignore = "needs ROCm"]
fn monitor_replaces_a_prometheus_file_and_prints_a_table() {
    let session = Session::on("mi300x-cpx");
    let arguments =
        format!("{BRIEFLY} --count 2 -m SQ_WAVES -m SQ_WAVES_sum/0 --format prometheus -o a.prom");
    stdout(wavetally(session.gpus, &arguments).current_dir(&session.folder));
    let text = std::fs::read_to_string(session.path("a.prom")).unwrap();
    assert_eq!(text.matches("# TYPE wavetally_SQ_WAVES gauge\n").count(), 1, "{text}");
    assert!(text.contains("dim_se=\"3\"} 160\n"), "{text}");
    assert!(
        text.contains("wavetally_expression{gpu=\"0\",metric=\"SQ_WAVES_sum/0\"} NaN\n"),
        "{text}"
    );
    assert!(
        stdout(&mut wavetally(session.gpus, &format!("{BRIEFLY} --count 1")))
            .contains("hbm_bandwidth")
    );
    run(&mut wavetally(session.gpus, "monitor --interval 0")).expect(2, "from 1ms");
    run(&mut wavetally("", "monitor")).expect(1, "cannot open /dev/kfd");
}

#[test]
#[ignore = "needs ROCm"]
fn monitor_keeps_whole_reports_when_it_is_killed_or_the_disk_fills() {
    let session = Session::on("mi300x-cpx");
    let shell = |script: &str| {
        let mut command = emulated(session.gpus, "bash");
        run(command.args(["-c", script]).arg(built("wavetally")).current_dir(&session.folder))
    };
    let monitor = format!("$0 {BRIEFLY} -m SQ_WAVES");
    let read = |name| std::fs::read_to_string(session.path(name)).unwrap();
    let until_rows = "until [ $(cat a.json | wc -l) -gt 10 ]; do sleep 0.01; done";
    shell(&format!("{monitor} --format json -o a.json & {until_rows}; kill -KILL $!; wait"))
        .expect(0, "");
    let rows: Vec<serde_json::Value> = serde_json::from_str(&read("a.json")).unwrap();
    assert!(rows.len() >= 8 && rows.len().is_multiple_of(4), "{rows:?}");

    // A limit on the size of files fails writes as a full disk does.
    let fill = "until [ -s a.csv ]; do sleep 0.01; done; prlimit --pid $! --fsize=4000; wait $!";
    shell(&format!("trap '' XFSZ; {monitor} --format csv -o a.csv & {fill}"))
        .expect(1, "cannot write a.csv");
    let text = read("a.csv");
    assert!(
        text.len() > 3000 && text.ends_with('\n') && csv_rows(&text).len().is_multiple_of(4),
        "{text}"
    );

    shell(&format!("{monitor} --format json -o a.json --count 1")).expect(0, "");
    assert_eq!(serde_json::from_str::<Vec<serde_json::Value>>(&read("a.json")).unwrap().len(), 4);
}

#[test]
#[ignore = "needs ROCm"]
fn doctor_lists_what_it_finds_and_a_remedy_for_what_it_does_not() {
    let well = stdout(&mut wavetally("mi300x-cpx,mi210", "doctor"));
    assert!(well.lines().all(|line| line.starts_with("ok ")), "{well}");
    assert!(
        well.contains("gfx942: 1 XCC, 4 shader engines, 38 compute units, partition mode CPX"),
        "{well}"
    );
    assert!(well.contains("gfx90a: 1 XCC, 8 shader engines, 104 compute units\n"), "{well}");

    assert_eq!(well.matches("PC sampling: HostTrap, every 512 to").count(), 2, "{well}");
    assert!(well.contains("Stochastic") && well.contains("ROCr can open it"), "{well}");

    let mut command = wavetally("", "doctor");
    let ill = run(command.env("WAVETALLY_AQLPROFILE_LIB", "/missing/a.so")).expect(1, "").stdout;
    assert!(ill.contains("--device /dev/kfd") && ill.contains("WAVETALLY_AQLPROFILE_LIB"), "{ill}");
    let locked_out = stdout(wavetally("mi300x", "doctor").env("WAVETALLY_TEST_REFUSE", "86=1"));
    assert!(locked_out.contains("CAP_PERFMON"), "{locked_out}");
}

#[test]
#[ignore = "needs ROCm"]
fn verify_passes_exact_counts_and_fails_others() {
    let text = stdout(&mut wavetally("mi300a,mi100", "verify"));
    assert_eq!(text.matches("1600000 waves counted, 1600000 expected").count(), 2, "{text}");
    let mut command = wavetally("mi300x", "verify");
    let busy = run(command.env("WAVETALLY_TEST_BUSY", "1")).expect(1, "");
    assert!(busy.stdout.contains("WRONG"), "{}", busy.stdout);
}
