//! A large file is read in parts. Packed, the same file is read as a whole, and must give the same.

use crate::support::{AGENTS, Folder, V3_HEADER};
use flate2::{Compression, write::GzEncoder};
use std::io::Write;
use std::path::Path;
use wavetally_formats::import::discover;
use wavetally_tests::profiles::{write_counter_dump, write_rocpd};
use wavetally_tests::wavetally;

const DISPATCHES: u64 = 3_000;

fn name(id: u64) -> String {
    format!("\"k{}<{}>\"", id * id % 7, "float, ".repeat(110))
}

fn line(id: u64, name: &str, counter: &str) -> String {
    let count = id * 7919 % 1009 + counter.len() as u64;
    let (start, grid) = (1_000_003 * id + 1, 256 << (id % 3));
    let (agent, end) = (2 + id % 2, start + 1000 + id * 31 % 997);
    format!("{id},Agent {agent},7,{grid},{name},256,{counter},{count}.000000,{start},{end}\n")
}

fn long(name: impl Fn(u64) -> String, counters: impl Fn(u64) -> [&'static str; 2]) -> String {
    let lines = (1..DISPATCHES).flat_map(|id| counters(id).map(|it| line(id, &name(id), it)));
    V3_HEADER.to_owned() + &lines.collect::<String>()
}

fn hits(_: u64) -> [&'static str; 2] {
    ["TCC_HIT_sum", "TCC_MISS_sum"]
}

/// The status, the output and the warnings, for kernels and then for dispatches.
fn printed(folder: &Path, file: &str) -> (Option<i32>, String, String) {
    let [kernels, dispatches] = [&[][..], &["--by=dispatch", "--wide"]].map(|options| {
        let mut command = wavetally!("report", file, "--format=csv");
        command.args(options).current_dir(folder).output().unwrap()
    });
    assert_eq!(kernels.status, dispatches.status);
    let text = |a, b| String::from_utf8([a, b].concat()).unwrap().replace(".gz", "");
    let output = text(kernels.stdout, dispatches.stdout);
    (kernels.status.code(), output, text(kernels.stderr, dispatches.stderr))
}

/// The ids of the dispatches of three parts, if each ends cleanly.
fn read_in_parts(path: &Path) -> Option<Vec<u64>> {
    let found = discover(&[path.to_owned()], &[], None).unwrap();
    let mut ids = Vec::new();
    for part in found.ranks[0].parts(3)? {
        let mut reader = part.read(false).ok()?;
        while let Some(dispatch) = reader.read().ok()? {
            ids.push(dispatch.first().id);
        }
        reader.finish_part()?;
    }
    Some(ids)
}

#[track_caller]
fn assert_as_whole(text: &str, has_clean_parts: bool) -> String {
    let folder = Folder::new();
    let mut packed = GzEncoder::new(Vec::new(), Compression::none());
    packed.write_all(text.as_bytes()).unwrap();
    folder.write("agent_info.csv", AGENTS);
    folder.write("counter_collection.csv.gz", packed.finish().unwrap());
    let path = folder.write("counter_collection.csv", text);
    assert_eq!(read_in_parts(&path), has_clean_parts.then(|| Vec::from_iter(1..DISPATCHES)));
    let in_parts = printed(folder.path(), "counter_collection.csv");
    assert_eq!(in_parts, printed(folder.path(), "counter_collection.csv.gz"));
    assert!(in_parts.1.contains("duration_ns"), "{in_parts:?}");
    in_parts.2
}

#[test]
fn sound_tables_are_cut_between_dispatches() {
    let text = long(name, hits);
    assert_as_whole(&text, true);
    assert_as_whole(text.replace('\n', "\r\n").trim_end(), true);
    let row = |id| format!("{id},{},{},{id},1,{}\n", name(id), id % 5, 2 + id % 100);
    let header = "Index,KernelName,TCC_HIT_sum,TCC_MISS_sum,BeginNs,EndNs\n";
    assert_as_whole(&(header.to_owned() + &(1..DISPATCHES).map(row).collect::<String>()), true);
}

#[test]
fn dispatches_that_break_an_invariant_are_counted_over_all_parts() {
    // In every tenth, waves ran for no cycles.
    let row = |id| format!("{id},{},64,{},1,{}\n", name(id), id % 10 * 5000, 2 + id % 100);
    let header = "Index,KernelName,SQ_WAVES,SQ_WAVE_CYCLES,BeginNs,EndNs\n";
    let text = header.to_owned() + &(1..DISPATCHES).map(row).collect::<String>();
    let warnings = assert_as_whole(&text, true);
    assert!(warnings.contains("does not work here; the same in 298 more"), "{warnings}");
}

#[test]
fn a_cut_within_quotes_is_noticed() {
    // Each name holds lines that would pass for rows.
    let rows = (1..12).map(|id| line(id, "inner", "SQ_WAVES")).collect::<String>();
    assert_as_whole(&long(|id| format!("\"k{}\n{rows}\"", id % 3), hits), false);
}

#[test]
fn rows_that_belong_together_are_found_across_parts() {
    let of = |counter| (1..DISPATCHES).map(|id| line(id, &name(id), counter)).collect::<String>();
    assert_as_whole(&(V3_HEADER.to_owned() + &of("TCC_HIT_sum") + &of("TCC_MISS_sum")), false);
    let by_halves =
        |id| if id < DISPATCHES / 2 { hits(id) } else { ["TCC_REQ_sum", "TCC_READ_sum"] };
    assert_as_whole(&long(name, by_halves), false);
}

#[test]
fn damage_in_a_later_part_has_the_line_of_the_whole_file() {
    let text = long(name, hits).replacen("\n2900,Agent 2,7,", "\n2900,Agent 2,", 1);
    assert!(assert_as_whole(&text, false).contains("5800"));
}

#[test]
fn a_database_is_cut_between_events_unless_their_counts_are_mixed() {
    let folder = Folder::new();
    let path = folder.path().join("results.db");
    write_rocpd(&path, 200);
    assert_eq!(read_in_parts(&path), Some(Vec::from_iter(0..200)));
    let in_order = printed(folder.path(), "results.db");
    let last_of_first_event = "UPDATE rocpd_pmc_event_ab SET id = 1000000 WHERE id = 296";
    rusqlite::Connection::open(&path).unwrap().execute(last_of_first_event, []).unwrap();
    assert_eq!(read_in_parts(&path), None);
    assert_eq!(printed(folder.path(), "results.db"), in_order);
}

#[test]
fn a_dump_is_cut_between_blocks() {
    let folder = Folder::new();
    let path = folder.path().join("run.dump");
    write_counter_dump(&path, 2000, &["summary"]);
    assert_eq!(read_in_parts(&path), Some(Vec::from_iter(0..2000)));
    // With `--skip`, it is read as a whole.
    let waves = |skip: &str| {
        let mut command = wavetally!("report", &path, "-m", "waves", "--by", "xcc", "--skip", skip);
        crate::support::Answer::of(&mut command)
    };
    let (all, but_first) = (waves("0"), waves("1"));
    assert!(all.column("dispatches").iter().all(|&count| count == "40"));
    assert!(but_first.column("dispatches").iter().all(|&count| count == "39"));
    all.assert_warns("synthetic");
}
