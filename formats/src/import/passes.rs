//! Which run counted each column of a table that joins several.

use super::columns::ACCUMULATOR;
use super::csv_file::Text;
use super::names::{capitals, key};
use super::source::file_name;
use super::{Cause, Column, Result, header};
use crate::request;
use hashbrown::{HashMap, HashSet};
use std::borrow::Cow;
use std::io::Read;
use std::path::PathBuf;

/// The counters of a wide table, each with the position of its cell.
pub fn counter_columns(names: &[String]) -> Vec<(usize, Column)> {
    let mut columns = Vec::<(usize, Column)>::with_capacity(names.len());
    let mut earlier = HashSet::with_capacity(names.len());
    let mut pass = 0;
    for (cell, name) in names.iter().enumerate().filter(|(_, name)| !name.is_empty()) {
        // A join numbers the columns that a later pass repeats: `obj_1`, `SQ_WAVES_4`.
        let numbered = name.rsplit_once(['_', '.', ' ']).filter(|(_, n)| n.parse::<u8>().is_ok());
        let stem = numbered.map(|(stem, _)| stem);
        if stem.is_some_and(|stem| header::describes_dispatch(&key(stem.as_bytes()))) {
            pass = columns.last().map_or(0, |(_, last)| last.pass + 1);
        } else if name.ends_with(']') || !header::describes_dispatch(&key(name.as_bytes())) {
            let name = stem.filter(|stem| earlier.contains(stem)).unwrap_or(name);
            earlier.insert(name);
            columns.push((cell, Column::new(&name.replace(' ', "_"), pass)));
        }
    }
    columns
}

/// A name in capitals, without its index: rocprofv2 turns 16 channels into those of every XCC.
fn request_key(name: &str) -> Cow<'_, str> {
    capitals(name.split_inclusive('[').next().unwrap_or(name))
}

/// The passes that ask for each counter, by its [`request_key`].
pub struct Requests(HashMap<String, Vec<usize>>);

impl Requests {
    /// Reads the files of rocprof-compute's `perfmon` folder.
    pub fn read(files: &[PathBuf]) -> Result<Self> {
        let mut passes = HashMap::<String, Vec<_>>::new();
        // An empty one asks for nothing.
        let has_text = |path: &PathBuf| !path.metadata().is_ok_and(|it| it.len() == 0);
        for (pass, path) in files.iter().enumerate().filter(|(_, path)| has_text(path)) {
            let mut text = String::new();
            let read = Text::open(path)?.reader(0).read_to_string(&mut text);
            read.map_err(|error| Cause::from(error).at(path))?;
            let lines = text.lines().filter_map(|line| line.split_once(':'));
            let lists = lines.filter(|(label, _)| label.trim() == "pmc").map(|(_, list)| list);
            let is_yaml = file_name(path).ends_with(".yaml");
            let jobs = is_yaml.then(|| request::parse(&text).ok()).flatten().unwrap_or_default();
            let of_jobs = jobs.iter().flat_map(|job| &job.metrics).map(String::as_str);
            for name in lists.flat_map(str::split_whitespace).chain(of_jobs) {
                let asking = passes.entry_ref(&*request_key(name)).or_default();
                asking.extend((asking.last() != Some(&pass)).then_some(pass));
            }
        }
        Ok(Self(passes))
    }

    /// Moves each column to the pass that asked for it, and says whether any did. One that several
    /// passes asked for goes with a neighbour; one that none did keeps a pass apart from these.
    pub fn assign(&self, columns: &mut [Column]) -> bool {
        let asked: Vec<&[usize]> = (columns.iter())
            .map(|column| self.0.get(&*request_key(&column.name)).map_or(&[][..], |p| p))
            .collect();
        let unused = asked.iter().copied().flatten().max().map_or(0, |last| last + 1);
        let groups: Vec<_> = columns.iter().map(|column| column.pass).collect();
        for (at, column) in columns.iter_mut().enumerate() {
            let neighbours = (0..at).rev().take(16).chain((at + 1..asked.len()).take(16));
            let mut certain = neighbours.filter_map(|other| match *asked[other] {
                [pass] if groups[other] == groups[at] && asked[at].contains(&pass) => Some(pass),
                _ => None,
            });
            column.pass = match *asked[at] {
                [] => unused + groups[at],
                [only] => only,
                [first, ..] => certain.next().unwrap_or(first),
            };
        }
        unused > 0
    }
}

/// Says what each accumulator column sums: the level counter before it, or its pass's only one.
pub fn name_accumulators(columns: &mut [Column]) {
    let is_level = |column: &&Column| {
        let name = capitals(&column.name);
        name.starts_with("SQ_") && name.contains("LEVEL") && column.accumulates.is_none()
    };
    for at in 0..columns.len() {
        if columns[at].name.eq_ignore_ascii_case(ACCUMULATOR) {
            let pass = columns[at].pass;
            let before = columns[..at].last();
            let mut levels = columns.iter().filter(|other| other.pass == pass).filter(is_level);
            let only = levels.next().filter(|_| levels.next().is_none());
            let level = before.filter(is_level).or(only).or(before);
            columns[at].accumulates = level.map(|level| level.name.clone());
        }
    }
}
