//! Plain rows are read in batches. A selection of dispatch numbers has each read by itself, so one
//! that keeps them all must give the same.

use crate::support::{AGENTS, Folder, V3_HEADER};
use std::path::Path;
use wavetally_formats::import::{ReadOptions, discover};
use wavetally_tests::wavetally;

const COUNTERS: [&str; 5] = ["SQ_WAVES", "TCC_HIT[0]", "TCC_HIT[1]", "TCC_MISS_sum", "WRITE_SIZE"];
const ODD_CELLS: [&str; 14] = [
    "",
    "n/a",
    "x",
    "-3",
    "2.5",
    "1.2.3",
    ".",
    "\"7\"",
    "\"1,024\"",
    " 8",
    "1e3",
    "5.00000000e-01",
    "18446744073709551615",
    "99999999999999999999999",
];

/// Synthetic dispatches, of which a few have an odd cell.
struct Table {
    seed: u64,
    drawn: u64,
}

impl Table {
    fn draw(&mut self, below: u64) -> u64 {
        self.drawn += 1;
        let bits = (self.drawn + (self.seed << 32)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        ((bits ^ bits >> 31).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 32) % below
    }

    fn cell(&mut self, usual: impl ToString) -> String {
        match self.draw(1500) {
            0 => ODD_CELLS[self.draw(ODD_CELLS.len() as u64) as usize].into(),
            _ if self.seed % 5 == 4 => format!("\"{}\"", usual.to_string()),
            _ => usual.to_string(),
        }
    }

    fn count(&mut self, counter: &str) -> String {
        let whole = self.draw(1 << (1 + self.drawn % 31));
        let fraction = if counter == "WRITE_SIZE" { self.draw(16) * 625 } else { 0 };
        match self.seed % 3 {
            0 if fraction == 0 => self.cell(whole),
            1 => self.cell(format!("{whole}.{fraction:04}000000")),
            _ => self.cell(format!("{whole}.{fraction:04}00")),
        }
    }

    fn dispatch(&mut self, id: u64, is_long: bool) -> String {
        let (kernel, grid, gpu) = (self.draw(5), 256 << self.draw(2), 2 + self.draw(2));
        let start = 93_313_860_556_311 + 50_000 * id;
        // A few end as they start, or before.
        let end = start + 30 * self.draw(800) - 30;
        let [id, start, end] = [id, start, end].map(|number| self.cell(number));
        let before = format!("{id},Agent {gpu},7,{grid},\"k{kernel}<float, 4>\",256");
        let counts = COUNTERS.map(|counter| self.count(counter));
        if !is_long {
            return format!("{before},{},{start},{end}\n", counts.join(","));
        }
        let line = |(counter, count)| format!("{before},\"{counter}\",{count},{start},{end}\n");
        COUNTERS.iter().zip(counts).filter(|_| self.draw(3000) > 0).map(line).collect()
    }

    fn text(seed: u64, is_long: bool) -> String {
        let mut table = Self { seed, drawn: 0 };
        let names = if is_long { "Counter_Name,Counter_Value".into() } else { COUNTERS.join(",") };
        let header = V3_HEADER.replace('"', "").replace("Counter_Name,Counter_Value", &names);
        let text = header + &String::from_iter((1..1500).map(|id| table.dispatch(id, is_long)));
        if seed % 4 == 3 { text.replace('\n', "\r\n") } else { text }
    }
}

fn dispatches_in_batches(path: &Path) -> usize {
    let found = discover(&[path.to_owned()], &[], None).unwrap();
    let mut reader = found.ranks[0].read(ReadOptions::default()).unwrap();
    let mut count = 0;
    while reader.read().unwrap().is_some() {
        while let Some(batch) = reader.read_batch() {
            count += batch.durations().len();
        }
    }
    count
}

#[test]
fn a_report_from_batches_is_that_from_single_rows() {
    let views: [&[&str]; 4] = [
        &[],
        &["--by=shape", "--by=gpu"],
        &["-k", "k[12]", "-m", "WRITE_SIZE", "-m", "waves"],
        &["-m", "TCC_MISS_sum", "-m", "duration_ns"],
    ];
    let mut in_batches = [0; 2];
    for seed in 0..32 {
        let (folder, is_long) = (Folder::new(), seed >= 16);
        folder.write("agent_info.csv", AGENTS);
        let path = folder.write("counter_collection.csv", Table::text(seed, is_long));
        in_batches[usize::from(is_long)] += dispatches_in_batches(&path);
        let printed = |more: &[&str]| {
            let mut command = wavetally!("report", &path, "--format=csv");
            let output = command.args(views[seed as usize / 4 % 4]).args(more).output().unwrap();
            let text = |bytes| String::from_utf8(bytes).unwrap();
            (output.status.code(), text(output.stdout), text(output.stderr))
        };
        let from_batches = printed(&[]);
        assert!(from_batches.1.contains("k1<float"), "seed {seed}: {from_batches:?}");
        assert_eq!(from_batches, printed(&["-d", "0-18446744073709551615"]), "seed {seed}");
    }
    assert!(in_batches.iter().all(|&count| count > 8000), "{in_batches:?}");
}

#[test]
fn launches_keep_their_sums_when_there_are_too_many_to_remember() {
    let row = |at: u64| format!("{at},k{},{},64,3,{at},{}\n", at / 4 % 3, 64 + at / 4, 2 * at + 1);
    let header = "Index,KernelName,grd,wgr,SQ_WAVES,BeginNs,EndNs\n".to_owned();
    let folder = Folder::new();
    let path = folder.write("results.csv", header + &String::from_iter((0..36_000).map(row)));
    assert!(dispatches_in_batches(&path) > 9000);
    let printed = |more: &[&str]| {
        let mut command = wavetally!("report", &path, "--device=mi300x", "--format=csv");
        command.args(["-m", "waves", "-m", "workgroups"]).args(more).output().unwrap().stdout
    };
    assert_eq!(printed(&[]), printed(&["-d", "0-99999"]));
    assert!(String::from_utf8(printed(&[])).unwrap().contains(",36000,"));
}
