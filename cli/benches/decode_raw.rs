//! `decode --raw` on a cached 1 GiB file of synthetic buffers, beside `cat`.

use std::io::Write;
use std::process::{Command, Stdio};
use wavetally_engine::Options;
use wavetally_tests::timing::{beside_in_rounds, report};
use wavetally_tests::wavetally;
use wavetally_tests::workloads::{Workload, catalog_file, synthetic_buffer};

const FILE_BYTES: usize = 1 << 30;

fn run(command: &mut Command) {
    assert!(command.stdout(Stdio::null()).status().unwrap().success());
}

/// Defines the workload's counters, whose names give their block and event.
fn catalog(workload: &Workload) -> String {
    let entry = |name: &String| {
        let (block, event) = name.rsplit_once('_').unwrap();
        (name.clone(), format!("block: {block}, event: {event}"))
    };
    catalog_file("gfx942", workload.counters.iter().map(entry))
}

fn main() {
    println!("decode --raw to CSV, 1 GiB; the yardstick is cat");
    for (name, workload, target) in [
        ("l2", Workload::l2(), Some(3.0)),
        ("small", Workload::small(), None),
        ("full", Workload::full(), None),
    ] {
        let folder = tempfile::tempdir().unwrap();
        let (raw, definitions) = (folder.path().join("raw.bin"), folder.path().join("defs.yaml"));
        std::fs::write(&definitions, catalog(&workload)).unwrap();
        let block = synthetic_buffer(256 * workload.compile(Options::default()).buffer_bytes(), 1);
        let mut file = std::fs::File::create(&raw).unwrap();
        (0..FILE_BYTES.div_ceil(block.len())).for_each(|_| file.write_all(&block).unwrap());
        file.sync_all().unwrap();

        let mut decode = wavetally!["decode", "--format=csv", "--device", workload.device];
        decode.arg("--raw").arg(&raw).arg("--catalog").arg(&definitions);
        decode.args(workload.counters.iter().flat_map(|counter| ["-c", counter]));
        for (i, metric) in workload.metrics.iter().enumerate() {
            decode.args([format!("--define=Metric{i}={metric}"), format!("-mMetric{i}")]);
        }
        let times = beside_in_rounds(5, || run(&mut decode), || run(Command::new("cat").arg(&raw)));
        report(name, times, target);
    }
}
