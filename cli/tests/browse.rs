//! `list`, `explain` and `check`.

use wavetally_tests::command::{csv_rows, failure, stdout};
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

fn json(command: &mut std::process::Command) -> serde_json::Value {
    serde_json::from_str(&stdout(command.arg("--format=json"))).unwrap()
}

#[test]
fn list_gives_units_ranges_and_peaks() {
    let found = &json(&mut wavetally!["list", "--device=mi300x", "hbm_read_bandwidth"])[0];
    assert_eq!((&found["unit"], &found["peak"]), (&"GB/s".into(), &5324.8.into()));
    let found = &json(&mut wavetally!["list", "--device=mi300x", "TCC_HIT_sum"])[0];
    assert_eq!((&found["type"], &found["adds_over_time"]), (&"count".into(), &true.into()));
    let table = stdout(&mut wavetally!["list", "--device=gfx1100"]);
    assert!(table.contains("summary") && table.contains("0 to 100"), "{table}");
}

#[test]
fn explain_shows_presets_and_properties() {
    let preset = stdout(&mut wavetally!["explain", "--device=mi210", "cache"]);
    assert!(preset.contains("advice") && preset.contains("l2_hit_rate"), "{preset}");
    let metric = json(&mut wavetally!["explain", "--device=mi210", "l2_hit_rate"]);
    assert_eq!(
        [&metric["unit"], &metric["range"], &metric["adds_over"]],
        ["%", "0 to 100", "neither"]
    );
}

#[test]
fn check_names_file_line_and_metric() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("mine.xml");
    let text = "<gfx942>\n<metric name=Good expr=1/>\n<metric name=Bad expr=SQ_WAVE/>\n</gfx942>";
    std::fs::write(&path, text).unwrap();
    let output = wavetally!["check", &path].output().unwrap();
    let report = String::from_utf8(output.stdout).unwrap();
    assert!(report.contains("mine.xml:3: Bad: unknown name `SQ_WAVE` on gfx942"), "{report}");
    assert_eq!((report.lines().count(), output.status.code()), (1, Some(1)));

    let explain = |name| wavetally!["explain", "--device=mi300x", "--catalog", &path, name];
    assert!(stdout(&mut explain("Good")).contains("formula"));
    assert!(failure(&mut explain("Bad"), 1).contains("SQ_WAVES"));
    std::fs::write(&path, text.replace("SQ_WAVE", "SQ_WAVES")).unwrap();
    assert_eq!(stdout(&mut wavetally!["check", &path]), "");
    assert!(failure(&mut wavetally!["check", &path, "absent.yaml"], 1).contains("absent.yaml"));
}

#[test]
#[ignore = "needs WAVETALLY_CORPUS"]
fn agent_info_names_the_device() {
    let file = wavetally_tests::corpus::path("real/files/v3_insts_agent_info.csv");
    let waves = json(&mut wavetally!["explain", "--device", &file, "SQ_WAVES"]);
    assert_eq!(waves["shape"], "[XCC:8, INSTANCE:1, SE:4]");
    let reads = json(&mut wavetally!["explain", "--device", &file, "hbm_read_bandwidth"]);
    assert_ne!(reads["peak"], "unknown");
}
