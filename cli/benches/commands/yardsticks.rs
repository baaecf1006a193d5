//! The least that any program would do with the same files.

use flate2::read::MultiGzDecoder;
use serde::de::IgnoredAny;
use std::fs::File;
use std::hint::black_box;
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};
use wavetally_tests::{command::stdout, wavetally};

/// Starts the binary, reads each file with the usual library for its format, formats a float for
/// each line of output, and writes what the command `saved` to a file.
pub fn start_read_and_write(files: &[PathBuf], lines: usize, saved: &[u8], to: &Path) {
    stdout(&mut wavetally!["--version"]);
    files.iter().for_each(|file| read(file));
    for line in 0..lines {
        black_box(zmij::Buffer::new().format(black_box(line as f64 / 7.0)));
    }
    if !saved.is_empty() {
        std::fs::write(to, saved).unwrap();
    }
}

fn read(path: &Path) {
    let mut file = BufReader::with_capacity(128 << 10, File::open(path).unwrap());
    match path.extension().unwrap().to_str().unwrap() {
        "csv" => read_rows(file),
        "gz" => read_rows(MultiGzDecoder::new(file)),
        "json" => _ = serde_json::from_reader::<_, IgnoredAny>(file).unwrap(),
        "yaml" => {
            let text = io::read_to_string(file).unwrap();
            black_box(serde_saphyr::granit_parser::Parser::new_from_str(&text).count());
        }
        "db" => {
            let database = rusqlite::Connection::open(path).unwrap();
            let query = "SELECT event_id, pmc_id, value FROM rocpd_pmc_event";
            let mut statement = database.prepare(query).unwrap();
            let rows = statement.query_map([], |row| <(i64, i64, f64)>::try_from(row)).unwrap();
            rows.for_each(|row| _ = black_box(row.unwrap()));
        }
        _ => while file.read(&mut [0; 128 << 10]).unwrap() > 0 {},
    }
}

fn read_rows(text: impl Read) {
    let (mut reader, mut row) = (csv::Reader::from_reader(text), csv::ByteRecord::new());
    while reader.read_byte_record(&mut row).unwrap() {}
}
