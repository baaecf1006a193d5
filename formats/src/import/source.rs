//! Tells what kind of file a path is, and opens it as a stream of records.

use super::header::{self, Header};
use super::long::Long;
use super::model::Shared;
use super::table::{Table, Text};
use super::wide::Wide;
use super::{Cause, Record, Result, agent_info, dump, feed, json};
use crate::dump::Dump;
use std::path::{Path, PathBuf};

pub const SYSINFO_KEYS: &[&str] = &["gpuarch", "cupergpu", "workloadname"];

/// The files of a run that have no counters, by a column that only they have.
const OTHER_KINDS: [(&[&str], &str); 3] = [
    (agent_info::KEYS, "a list of agents, for --device"),
    (SYSINFO_KEYS, "a description of the system"),
    (&["execmask"], "PC samples"),
];

pub trait Source {
    /// Overwrites `record` with the next one, if there is one.
    fn read(&mut self, shared: &mut Shared, record: &mut Record) -> Result<bool>;

    /// How many passes its records are from, if each is whole and says which.
    fn passes(&self) -> Option<usize> {
        None
    }
}

impl Source for std::vec::IntoIter<Record> {
    fn read(&mut self, _: &mut Shared, record: &mut Record) -> Result<bool> {
        Ok(self.next().map(|next| *record = next).is_some())
    }
}

/// What a file's surroundings say of it.
#[derive(Default)]
pub struct Setting<'a> {
    /// Set if it lies in a folder of rocprof-compute.
    pub is_workload: bool,
    /// That folder's requests, one for each pass.
    pub requests: &'a [PathBuf],
    /// Set if it is being read again, since its rows proved to be out of order.
    #[cfg_attr(
        not(feature = "sqlite"),
        expect(dead_code, reason = "only a database sorts itself")
    )]
    pub sorted: bool,
}

/// A source for each stretch of the file that must be read in step with the others.
pub fn open(
    path: &Path,
    setting: &Setting<'_>,
    shared: &mut Shared,
) -> Result<Vec<Box<dyn Source>>> {
    let text = Text::open(path)?;
    if Dump::recognises(&text.head) {
        return dump::open(path, shared);
    }
    Ok(vec![open_results(path, text, setting)?])
}

fn open_results(path: &Path, text: Text, setting: &Setting<'_>) -> Result<Box<dyn Source>> {
    if text.head.starts_with(b"SQLite format 3\0") {
        #[cfg(feature = "sqlite")]
        return {
            let (file, sorted) = (path.to_owned(), setting.sorted);
            feed::start(path, move |feed| super::rocpd::read(&file, sorted, feed))
        };
        #[cfg(not(feature = "sqlite"))]
        return Err(Cause::OtherKind("a database, which needs the feature `sqlite`").at(path));
    }
    if json::is_results(&text.head) {
        return feed::start(path, |feed| json::read(text, feed));
    }
    let keys = [header::KERNEL, header::COUNTER_NAME, &["grd", "gridsize"]].concat();
    if text.find_header(&keys).is_none() {
        let other = OTHER_KINDS.iter().find(|(keys, _)| text.find_header(keys).is_some());
        return Err(other.map_or(Cause::NotAProfile, |other| Cause::OtherKind(other.1)).at(path));
    }
    let table = Table::new(path, text, &keys)?.ok_or_else(|| Cause::NotAProfile.at(path))?;
    let header = Header::new(&table)?;
    if header.find(header::COUNTER_NAME).or(header.find(header::COUNTER_VALUE)).is_some() {
        return Ok(Box::new(Long::new(table, header)?));
    }
    let wide = Wide::new(table, header, setting)?;
    if !wide.has_counters() {
        return Err(Cause::OtherKind("a trace of kernels").at(path));
    }
    Ok(Box::new(wide))
}

/// A file's name in lower case, without `.gz`.
pub fn file_name(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    name.strip_suffix(".gz").map(String::from).unwrap_or(name)
}

/// The same without its extension.
pub fn stem(path: &Path) -> String {
    let name = file_name(path);
    name.rsplit_once('.').map_or(&*name, |(stem, _)| stem).into()
}
