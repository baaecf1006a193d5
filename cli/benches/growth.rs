//! Each command on synthetic input ten times the usual size, beside itself at the usual size.

use std::fs;
use std::process::Command;
use tempfile::TempDir;
use wavetally_tests::command::peak_memory;
use wavetally_tests::profiles::{COUNTERS, write_profile};
use wavetally_tests::timing::{beside_in_rounds, report};
use wavetally_tests::wavetally;

/// Arguments, separated by spaces.
const COMMANDS: [&str; 12] = [
    "check catalog.yaml",
    "list --device mi300x --catalog catalog.yaml",
    "explain --device mi300x --catalog catalog.yaml M1",
    "plan --device mi300x --catalog catalog.yaml --all",
    "plan --device mi300x --catalog catalog.yaml --from request.txt",
    "decode --raw raw.bin --device gpu.yaml -c TCC_HIT -c TCC_MISS -m TCC_HIT/TCC_MISS --format json",
    "report counter_collection.csv",
    "report counter_collection.csv -o page.html",
    "report counter_collection.csv -m l2_hit_rate --by dispatch --format csv",
    "compare counter_collection.csv counter_collection.csv",
    "convert counter_collection.csv -o counts.parquet",
    "convert counter_collection.csv -m l2_hit_rate -o metrics.parquet",
];

/// At scale 1: 300 counters and 300 metrics, 8 XCCs, and 10,000 dispatches.
fn inputs(scale: usize) -> TempDir {
    let folder = TempDir::new().unwrap();
    let write = |name: &str, content: &[u8]| fs::write(folder.path().join(name), content).unwrap();
    let names = 300 * scale;
    let entry = |name: String, rest: String| {
        format!("  - {{name: {name}, definitions: [{{architectures: [gfx942], {rest}}}]}}\n")
    };
    let block = |i: usize| ["SQ", "TCC", "TCP"][i % 3];
    let counters = (0..names)
        .map(|i| entry(format!("C{i}"), format!("block: {}, event: {}", block(i), 1000 + i)));
    let metrics = (0..names).map(|i| {
        entry(format!("M{i}"), format!("expression: C{i}_sum/C{}_sum", (i * i + 7) % names))
    });
    let entries: String = counters.chain(metrics).collect();
    write(
        "catalog.yaml",
        format!("rocprofiler-sdk:\n  counters-schema-version: 1\n  counters:\n{entries}")
            .as_bytes(),
    );
    write(
        "request.txt",
        (0..names / 2)
            .map(|i| format!("pmc: C{} C{}\n", 2 * i, 2 * i + 1))
            .collect::<String>()
            .as_bytes(),
    );
    let xccs = 8 * scale;
    write(
        "gpu.yaml",
        format!("{{gfx: gfx942, xcc: {xccs}, se: {}, cu: {}}}", 4 * xccs, 38 * xccs).as_bytes(),
    );
    write("raw.bin", &vec![1; 1000 * 8 * (32 * xccs + 1)]);
    write_profile(&folder.path().join("counter_collection.csv"), 100_000 * scale, &COUNTERS);
    folder
}

fn main() {
    println!("Ten times the usual input; the yardstick is the usual input");
    let folders = [inputs(1), inputs(10)];
    for arguments in COMMANDS {
        let [mut usual, mut large]: [Command; 2] = folders.each_ref().map(|folder| {
            let mut command = wavetally![];
            command.args(arguments.split(' ')).current_dir(folder.path());
            command
        });
        let (mut usual_kib, mut large_kib) = (0, 0);
        let times = beside_in_rounds(
            2,
            || large_kib = peak_memory(&mut large),
            || usual_kib = peak_memory(&mut usual),
        );
        println!("{arguments}");
        report(&format!("  {} MiB, from {}", large_kib / 1024, usual_kib / 1024), times, None);
    }
}
