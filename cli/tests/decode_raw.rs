//! `decode --raw` as users run it.

use std::fs;
use std::io::{Read, Write};
use std::process::{Command, Stdio};
use tempfile::TempDir;
use wavetally_tests::command::{csv_rows, failure, stdout};
use wavetally_tests::wavetally;

const CATALOG: &str = "\
rocprofiler-sdk:
  counters-schema-version: 1
  counters:
  - name: WAVES
    definitions: [{architectures: [gfx90a], block: SQ, event: 4}]
";

/// A folder whose `raw.bin` has `buffers` buffers of 72 bytes; slot `i` of the file holds `i`.
fn folder(buffers: u64) -> TempDir {
    let folder = TempDir::new().unwrap();
    let slots: Vec<_> = (0..9 * buffers).flat_map(u64::to_le_bytes).collect();
    fs::write(folder.path().join("raw.bin"), slots).unwrap();
    fs::write(folder.path().join("waves.yaml"), CATALOG).unwrap();
    folder
}

fn decode(folder: &TempDir, raw: &str, more: &[&str]) -> Command {
    let mut command = wavetally!["decode", "--raw", raw, "--catalog=waves.yaml", "-c", "WAVES"];
    if !more.contains(&"--device") {
        command.arg("--device=MI210");
    }
    command.args(more).current_dir(folder.path());
    command
}

#[test]
fn three_formats_tell_zero_from_undefined() {
    let folder = folder(1);
    let metrics = ["-m", "select(WAVES,[SE=[0:1]])", "-m", "WAVES_max/0", "-m", "-WAVES_avr"];
    let run = |format| stdout(decode(&folder, "raw.bin", &metrics).args(["--format", format]));
    let expected = r#"dispatch,metric,coordinates,value
0,"select(WAVES,[SE=[0:1]])",INSTANCE=0;SE=0,0
0,"select(WAVES,[SE=[0:1]])",INSTANCE=0;SE=1,1
0,WAVES_max/0,,
0,'-WAVES_avr,,-3.5
"#;
    assert_eq!(run("csv"), expected);
    let json: Vec<serde_json::Value> = serde_json::from_str(&run("json")).unwrap();
    let values: Vec<_> = json.iter().map(|row| row["value"].as_f64()).collect();
    assert_eq!(values, [Some(0.0), Some(1.0), None, Some(-3.5)]);
    assert!(run("table").lines().nth(3).unwrap().ends_with("  undefined"));
}

#[test]
fn a_bare_counter_keeps_all_64_bits() {
    let folder = folder(1);
    fs::write(folder.path().join("raw.bin"), [0xff; 72]).unwrap();
    let rows = csv_rows(&stdout(&mut decode(&folder, "raw.bin", &["--format=csv"])));
    assert_eq!(rows[7], ["0", "WAVES", "INSTANCE=0;SE=7", "18446744073709551615"]);
}

#[test]
fn many_jobs_come_out_in_order_from_a_file_or_a_pipe() {
    let folder = folder(200_000);
    let asked = ["-m", "WAVES_min", "--format=csv"];
    let from_file = stdout(&mut decode(&folder, "raw.bin", &asked));
    let expected =
        (0..200_000u64).map(|dispatch| format!("{dispatch},WAVES_min,,{}", 9 * dispatch));
    assert!(from_file.lines().skip(1).eq(expected));

    let mut cat = Command::new("cat");
    let mut cat = cat.arg(folder.path().join("raw.bin")).stdout(Stdio::piped()).spawn().unwrap();
    assert!(stdout(decode(&folder, "-", &asked).stdin(cat.stdout.take().unwrap())) == from_file);
    cat.wait().unwrap();
}

#[test]
fn a_partial_buffer_is_refused_with_both_sizes() {
    let folder = folder(1);
    fs::write(folder.path().join("raw.bin"), [0; 100]).unwrap();
    let (reader, mut writer) = std::io::pipe().unwrap();
    writer.write_all(&[0; 100]).unwrap();
    drop(writer);
    fs::write(folder.path().join("out.csv"), "kept").unwrap();
    for command in [&mut decode(&folder, "raw.bin", &[]), decode(&folder, "-", &[]).stdin(reader)] {
        let message = failure(command.args(["-o", "out.csv"]), 1);
        assert!(message.contains("100 bytes") && message.contains("72 bytes"), "{message}");
        assert_eq!(fs::read(folder.path().join("out.csv")).unwrap(), b"kept");
    }
}

#[test]
fn mistakes_are_named() {
    let folder = folder(1);
    let crowded = ["-c", "accumulate(WAVES,LOW_RES)"].repeat(5);
    for (arguments, status, cause) in [
        (&["-m", "1 + WAVE"][..], 1, "did you mean `WAVES`?"),
        (
            &crowded,
            1,
            "10 SQ registers, but the block has 8; split these over several passes: WAVES",
        ),
        (&["-m", "WAVES_sum / duration_ns"], 1, "--duration"),
        (&["-o", "raw.bin"], 1, "also an input"),
        (&["--device", "mi999"], 1, "mi300x"),
        (&["--define", "WAVES"], 2, "NAME=EXPR"),
    ] {
        let message = failure(&mut decode(&folder, "raw.bin", arguments), status);
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn a_device_file_gives_any_topology() {
    let folder = folder(1);
    let metric = "reduce(WAVES[1], sum) * boost / duration_ns";
    let arguments = ["--device", "half", "--duration=2ns", "--format=csv", "-m", metric];
    let with = |device: &str| {
        fs::write(folder.path().join("half"), device).unwrap();
        decode(&folder, "raw.bin", &arguments)
    };
    let yaml = "gfx: gfx90a\nxcc_num: 2\nse_num: 8\ncu_num: 80\nconstants: {boost: 3}\n";
    let json = r#"{"gfx": "gfx90a", "xcc": "2", "se": "8", "cu": 80, "constants": {"boost": 3}}"#;
    for device in [yaml, json] {
        assert_eq!(csv_rows(&stdout(&mut with(device)))[0][3], "33");
    }
    let error = failure(&mut with(&yaml.replace("80", "many")), 1);
    assert!(error.contains(r#"expected a whole number, not "many""#), "{error}");
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let folder = folder(200_000);
    let mut command = decode(&folder, "raw.bin", &[]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 100]).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), vec![]));
}
