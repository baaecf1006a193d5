//! A folder with a file for each rank, which one process writes, or several.

use super::{beside, naming, write_rank};
use crate::report::analysis::Analysis;
use crate::{Dataset, Diagnostic, Error, Query, RelayedDiagnostic, Result, Split, output, parcel};
use serde::{Deserialize, Serialize};
use std::fs::{self, File};
use std::ops::Range;
use std::path::{Path, PathBuf};
use wavetally_formats::import::RankFiles;
use wavetally_formats::threads;

impl Dataset {
    /// Begins to [`convert`](Self::convert) into a new folder, for ranks that several processes write.
    pub fn begin_conversion(&self, output: &Path) -> Result<Conversion> {
        Conversion::new(output, self.diagnostics()).map_err(naming(output))
    }

    /// Writes the ranks at these positions into a [`Conversion::folder`], on one thread. Doing so
    /// again does no harm. The bytes are for [`Conversion::finish`].
    pub fn convert_part(
        &self,
        query: &Query,
        folder: &Path,
        ranks: Range<usize>,
    ) -> Result<Vec<u8>> {
        let query = Query { split: Split::Instance, ..query.clone() };
        let analysis = Analysis::new(self, &query);
        let files = self.ranks()?.get(ranks.clone());
        let mut part = ConvertedPart::default();
        for rank in ranks.zip(files.ok_or(Error::Part("names ranks that do not exist"))?) {
            let (has_dispatches, diagnostics) =
                write_into(&analysis, folder, rank).map_err(naming(folder))?;
            part.has_dispatches |= has_dispatches;
            part.diagnostics.extend(diagnostics.into_iter().map(RelayedDiagnostic::from));
        }
        parcel::pack(&part)
    }
}

#[derive(Default, Serialize, Deserialize)]
struct ConvertedPart {
    has_dispatches: bool,
    diagnostics: Vec<RelayedDiagnostic>,
}

/// A folder of ranks that is being written. It is removed unless it is finished.
pub struct Conversion {
    output: PathBuf,
    folder: PathBuf,
    diagnostics: Vec<Diagnostic>,
    _staging: Staging,
}

/// The temporary folder around one that is being written.
struct Staging {
    path: PathBuf,
    _removed_on_interrupt: output::Temporary,
}

impl Drop for Staging {
    fn drop(&mut self) {
        output::remove_folder(&self.path);
    }
}

impl Conversion {
    fn new(output: &Path, diagnostics: Vec<Diagnostic>) -> Result<Self> {
        if output.exists() && !fs::read_dir(output).is_ok_and(|mut list| list.next().is_none()) {
            return Err(Error::FolderInUse(output.into()));
        }
        let path = tempfile::tempdir_in(beside(output))?.keep();
        let staging = Staging { _removed_on_interrupt: output::Temporary::new(&path), path };
        let folder = staging.path.join("ranks");
        fs::create_dir(&folder)?;
        Ok(Self { output: output.into(), folder, diagnostics, _staging: staging })
    }

    /// Where the ranks are written until then.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Puts the folder in its place. `parts` are from [`Dataset::convert_part`], in order.
    pub fn finish(self, parts: &[impl AsRef<[u8]>]) -> Result<Vec<Diagnostic>> {
        let parts = parts.iter().map(|bytes| parcel::unpack(bytes.as_ref()));
        let parts: Vec<ConvertedPart> = parts.collect::<Result<_>>()?;
        let has_dispatches = parts.iter().any(|part| part.has_dispatches);
        let diagnostics = parts.into_iter().flat_map(|part| part.diagnostics);
        self.commit(has_dispatches, diagnostics.map(Diagnostic::Relayed).collect())
    }

    fn commit(mut self, has_dispatches: bool, more: Vec<Diagnostic>) -> Result<Vec<Diagnostic>> {
        if !has_dispatches {
            return Err(Error::NothingKept);
        }
        fs::rename(&self.folder, &self.output).map_err(|cause| Error::Write(self.output, cause))?;
        self.diagnostics.extend(more);
        Diagnostic::remove_repeats(&mut self.diagnostics);
        Ok(self.diagnostics)
    }
}

/// Writes a rank's own folder within `folder`, and says whether it has any dispatch.
fn write_into(
    analysis: &Analysis<'_>,
    folder: &Path,
    rank: (usize, &RankFiles),
) -> Result<(bool, Vec<Diagnostic>)> {
    let own = folder.join(format!("rank={}", rank.0));
    // A worker that is late must not make `folder` again, after the conversion was given up.
    if !own.is_dir() {
        fs::create_dir(&own)?;
    }
    let (file, diagnostics) =
        write_rank(analysis, rank, || File::create(own.join("data.parquet")))?;
    Ok((file.is_some(), diagnostics))
}

pub(super) fn write_folder(
    analysis: &Analysis<'_>,
    ranks: &[RankFiles],
    output: &Path,
) -> Result<Vec<Diagnostic>> {
    let conversion = Conversion::new(output, Vec::new())?;
    let of_rank = |rank| write_into(analysis, conversion.folder(), rank);
    let mut all = Vec::new();
    let mut has_dispatches = false;
    threads::map_in_order(ranks.iter().enumerate(), of_rank, |(has_any, diagnostics)| {
        has_dispatches |= has_any;
        all.extend(diagnostics);
        Ok(())
    })?;
    conversion.commit(has_dispatches, all)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn giving_up_leaves_nothing_though_a_worker_is_still_writing() {
        let parent = tempfile::tempdir().unwrap();
        for _ in 0..20 {
            let conversion = Conversion::new(&parent.path().join("out"), Vec::new()).unwrap();
            let folder = conversion.folder().to_owned();
            let add = |rank: &u32| fs::create_dir(folder.join(rank.to_string())).is_ok();
            std::thread::scope(|scope| {
                scope.spawn(|| (0..10_000).take_while(add).count());
                while !folder.join("50").exists() {
                    std::thread::yield_now();
                }
                drop(conversion);
            });
            assert_eq!(fs::read_dir(parent.path()).unwrap().count(), 0);
        }
    }
}
