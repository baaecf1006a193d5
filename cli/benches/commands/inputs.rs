//! The files of one size, each made when it is first needed.

use flate2::{Compression, write::GzEncoder};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use tempfile::TempDir;
use wavetally_tests::profiles::*;
use wavetally_tests::workloads::{catalog_file, synthetic_buffer};

pub struct Inputs {
    folder: TempDir,
    dispatches: usize,
}

impl Inputs {
    pub fn new(dispatches: usize) -> Self {
        Self { folder: TempDir::new().unwrap(), dispatches }
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn file(&self, name: &str) -> PathBuf {
        let path = self.folder().join(name);
        if !path.exists() {
            self.make(name, &path);
        }
        path
    }

    /// Removes the files whose names start with `out` or end in `att`, and gives their bytes.
    pub fn take_outputs(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        for entry in self.folder().read_dir().unwrap().map(Result::unwrap) {
            let name = entry.file_name().into_string().unwrap();
            if name.starts_with("out") || name.ends_with("att") {
                bytes.extend(fs::read(entry.path()).unwrap());
                fs::remove_file(entry.path()).unwrap();
            }
        }
        bytes
    }

    /// Formats with a line for each instance get a tenth of the dispatches. For every 100
    /// dispatches, a catalog has 3 counters and 3 metrics, and a chain 30 links.
    fn make(&self, name: &str, path: &Path) {
        let (dispatches, tenth) = (self.dispatches, self.dispatches.div_ceil(10));
        let names = (3 * dispatches / 100).max(2);
        match name {
            "catalog.yaml" => fs::write(path, catalog(names)).unwrap(),
            "chain.yaml" => fs::write(path, chain(10 * names)).unwrap(),
            "request.txt" => {
                let line = |i| format!("pmc: C{} C{}\n", 2 * i, 2 * i + 1);
                fs::write(path, (0..names / 2).map(line).collect::<String>()).unwrap();
            }
            "raw.bin" => fs::write(path, synthetic_buffer(tenth * 8 * 257, 1)).unwrap(),
            "summary.dump" => write_counter_dump(path, dispatches, &["summary"]),
            "passes.dump" => write_counter_dump(path, dispatches, &["memory", "roofline"]),
            "samples.dump" => write_sample_dump(path, dispatches),
            "stream.dump" => write_stream_dump(path, tenth),
            "trace.dump" => write_trace_dump(path, dispatches << 10),
            "pc_sampling.csv" => write_samples(path, tenth),
            "results.json" => write_json(path, tenth),
            "results.db" => write_rocpd(path, tenth),
            "wide.csv" => write_wide(path, dispatches),
            "counter_collection.csv" => write_profile(path, dispatches * COUNTERS.len(), &COUNTERS),
            _ => {
                let mut plain = File::open(self.file(name.trim_end_matches(".gz"))).unwrap();
                let mut zipped =
                    GzEncoder::new(File::create(path).unwrap(), Compression::default());
                std::io::copy(&mut plain, &mut zipped).unwrap();
            }
        }
    }
}

fn catalog(names: usize) -> String {
    let block = |i: usize| ["SQ", "TCC", "TCP"][i % 3];
    let counter = |i| (format!("C{i}"), format!("block: {}, event: {}", block(i), 1000 + i));
    let metric =
        |i| (format!("M{i}"), format!("expression: C{i}_sum/C{}_sum", (i * i + 7) % names));
    catalog_file("gfx942", (0..names).map(counter).chain((0..names).map(metric)))
}

/// Each metric uses the next.
fn chain(links: usize) -> String {
    let link = |i| (format!("M{i}"), format!("expression: M{} + SQ_WAVES_sum", i + 1));
    let last = (format!("M{links}"), "expression: TCC_HIT_sum".into());
    catalog_file("gfx942", (0..links).map(link).chain([last]))
}
