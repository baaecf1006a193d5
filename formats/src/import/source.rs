//! What an input format implements.

use super::{DispatchBatch, Result, Row, Tables, Text};
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

/// The rows of one file, or of one stretch of it, in order.
pub trait Source {
    /// Overwrites `row` with the next one, if there is one.
    fn read(&mut self, tables: &mut Tables, row: &mut Row) -> Result<bool>;

    /// Its next rows all at once, if they are so plain that it can give them thus. Else
    /// [`read`](Self::read) gives the next one.
    fn read_batch<'a>(&'a mut self, _tables: &'a mut Tables) -> Option<DispatchBatch<'a>> {
        None
    }

    /// How many passes its rows are from, if each is whole and says which.
    fn passes(&self) -> Option<usize> {
        None
    }

    /// Up to `count` sources that have its rows one after the other, if it can be cut so. It is
    /// asked before any row is read.
    fn split(&self, _count: usize) -> Option<SourceParts> {
        None
    }
}

/// The parts of one source, for a thread each.
pub type SourceParts = Vec<Box<dyn Source + Send>>;

/// Reads the next row. Damage that a source cannot step over ends it, and is noted in `tables`.
#[inline(always)]
pub fn read_sound(source: &mut dyn Source, tables: &mut Tables, row: &mut Row) -> Result<bool> {
    match source.read(tables, row) {
        Ok(has_row) => Ok(has_row),
        Err(error) => tables.skip_rest(error).map(|()| false),
    }
}

impl Source for std::vec::IntoIter<Row> {
    fn read(&mut self, _: &mut Tables, row: &mut Row) -> Result<bool> {
        Ok(self.next().map(|next| *row = next).is_some())
    }
}

/// A source for each stretch of a file that must be read in step with the others.
pub type Sources = Vec<Box<dyn Source>>;

/// One kind of file that holds counters.
#[derive(Clone, Copy, Debug)]
pub struct InputFormat {
    /// The ending, such as `.csv`, of the files in a folder that may be of this kind. With an empty
    /// one, each file's first 64 bytes decide.
    pub extension: &'static str,
    /// Set if its sources implement [`Source::split`].
    pub can_split: bool,
    /// Whether a file that starts with these bytes is of this kind.
    pub recognises: fn(&[u8]) -> bool,
    /// Opens such a file.
    pub open: fn(Input<'_>, &mut Tables) -> Result<Sources>,
}

/// A file that is to be read, and what its surroundings say of it.
#[non_exhaustive]
pub struct Input<'a> {
    /// Where it is.
    pub path: &'a Path,
    /// Its content.
    pub text: Text,
    /// Set if it lies in a folder of rocprof-compute.
    pub is_workload: bool,
    /// That folder's requests, one for each pass.
    pub requests: &'a [PathBuf],
    /// Set if it is being read again, since its rows proved to be out of order.
    pub sorted: bool,
}

impl<'a> Input<'a> {
    pub(super) fn open(path: &'a Path) -> Result<Self> {
        Ok(Self { path, text: Text::open(path)?, is_workload: false, requests: &[], sorted: false })
    }
}

/// A file's name in lower case, without `.gz`.
pub fn file_name(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    name.strip_suffix(".gz").map(String::from).unwrap_or(name)
}

/// A file's name with `ending` in place of all from the last `marker` on, if it has that in any
/// case. The name need not be UTF-8.
pub fn renamed_from(path: &Path, marker: &str, ending: &str) -> Option<OsString> {
    let name = path.file_name()?.as_encoded_bytes();
    let at =
        name.windows(marker.len()).rposition(|it| it.eq_ignore_ascii_case(marker.as_bytes()))?;
    Some(OsString::from_vec([&name[..at], ending.as_bytes()].concat()))
}

/// The same as [`file_name`], without its extension.
pub fn stem(path: &Path) -> String {
    let name = file_name(path);
    name.rsplit_once('.').map_or(&*name, |(stem, _)| stem).into()
}
