//! Parts of one rank's file, which threads read apart.

use super::source::{Source, Sources};
use super::spans::Placed;
use super::{DispatchReader, Input, RankFiles, ReadOptions, Result, Tables, formats};
use std::path::Path;

/// A smaller part is not worth a thread.
const LEAST_BYTES: u64 = 1 << 20;

/// Some dispatches of a rank, which follow those of the part before.
///
/// Its rows may be out of order, damaged or rounded only because of where the file was cut. So
/// unless every part [ends cleanly](DispatchReader::finish_part), read the rank as a whole.
pub struct Part<'a> {
    /// That of its rank, and that of the file.
    path: &'a Path,
    file: &'a Path,
    source: Box<dyn Source + Send>,
    tables: Tables,
}

impl RankFiles {
    /// Up to `count` parts, if it is one large file of one pass, in a format that can be cut.
    pub fn parts(&self, count: usize) -> Option<Vec<Part<'_>>> {
        let [path] = &self.files[..] else { return None };
        let bytes = path.metadata().ok().filter(|it| it.is_file())?.len();
        let count = Some(count.min((bytes / LEAST_BYTES) as usize)).filter(|&count| count > 1)?;
        let mut tables = Tables::default();
        tables.agents = self.agents().ok()?;
        let input = Input::open(path).ok()?;
        let format = formats::of(&input, self.added_formats).ok().filter(|it| it.can_split)?;
        let sources = (format.open)(self.placed(input), &mut tables).ok()?;
        let [only] = &sources[..] else { return None };
        if only.passes().is_some_and(|passes| passes > 1) || tables.has_warnings() {
            return None;
        }
        let part =
            |source| Part { path: &self.path, file: path, source, tables: tables.for_part() };
        let parts = only.split(count).filter(|parts| parts.len() > 1)?;
        Some(parts.into_iter().map(part).collect())
    }
}

impl<'a> Part<'a> {
    /// Opens it, as with the default [`ReadOptions`] but for `with_timeline`.
    pub fn read(mut self, with_timeline: bool) -> Result<DispatchReader<'a>> {
        let mut sources: Sources = vec![self.source];
        if with_timeline {
            sources = Placed::all(sources, self.file, true, false, &mut self.tables)?;
        }
        let mut reader = DispatchReader::new(self.path, ReadOptions::default(), self.tables);
        reader.join.add(self.path, sources);
        Ok(reader)
    }
}
