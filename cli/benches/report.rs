//! The default report over ten million rocprofv3 rows, beside a bare read with the csv crate.
//! The counts are synthetic.

use std::path::Path;
use wavetally_tests::command::peak_memory;
use wavetally_tests::profiles::{COUNTERS, write_profile};
use wavetally_tests::{timing, wavetally};

const ROWS: usize = 10_000_000;
const ROUNDS: usize = 3;

fn bare_read(path: &Path) {
    let (mut reader, mut row) = (csv::Reader::from_path(path).unwrap(), csv::ByteRecord::new());
    while reader.read_byte_record(&mut row).unwrap() {
        std::hint::black_box(&row);
    }
}

fn main() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("counter_collection.csv");
    println!("The default report; the yardstick is a bare read with the csv crate");
    for (rows, counters) in [(ROWS / 10, 10), (ROWS, 10), (ROWS, 4), (ROWS, 1)] {
        write_profile(&path, rows, &COUNTERS[..counters]);
        let mut kib = 0;
        let times = timing::beside_in_rounds(
            ROUNDS,
            || kib = peak_memory(&mut wavetally!["report", &path]),
            || bare_read(&path),
        );
        let name = format!("{rows} rows, {counters} a dispatch, {} MiB held", kib / 1024);
        timing::report(&name, times, Some(2.0));
    }
}
