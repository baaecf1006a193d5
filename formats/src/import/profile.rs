//! The files of one rank, read as one stream of dispatches.

use super::gpu::Agent;
use super::join::{self, MAX_PASSES, Passes};
use super::model::Shared;
use super::source::{self, SYSINFO_KEYS, Setting};
use super::table::{Table, Text};
use super::{Cause, Dispatch, ImportError, Result, agent_info, gather};
use std::path::{Path, PathBuf};

/// The results of one process or rank, over all its passes.
#[derive(Clone, Debug, Default)]
pub struct Profile {
    /// The file or folder by which it is known.
    pub(super) path: PathBuf,
    /// The files that hold its counters.
    pub(super) files: Vec<PathBuf>,
    /// The files that rocprof-compute itself analyses, if it is a folder of that tool.
    pub(super) analysed: Vec<PathBuf>,
    /// rocprof-compute's request for each pass.
    pub(super) requests: Vec<PathBuf>,
    pub(super) agent_info: Option<PathBuf>,
    pub(super) sysinfo: Option<PathBuf>,
}

impl Profile {
    /// The file or folder by which it is known.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Every file that belongs to it.
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        let lists = [&self.files, &self.analysed, &self.requests];
        lists.into_iter().flatten().chain(&self.agent_info).chain(&self.sysinfo)
    }

    /// The columns of its `sysinfo.csv` with their text; empty if it has none.
    pub fn sysinfo(&self) -> Result<Vec<(String, String)>> {
        let Some(path) = &self.sysinfo else { return Ok(Vec::new()) };
        let table = Table::new(path, Text::open(path)?, SYSINFO_KEYS)?;
        let mut table = table.ok_or_else(|| Cause::MissingColumn("gpu_arch").at(path))?;
        if table.advance()? { Ok(table.pairs()) } else { Err(Cause::NoGpu.at(path)) }
    }

    /// Hands each dispatch to `visit`, with a state that `start` makes. Returns the state, and
    /// warnings about the files.
    ///
    /// Tables are streamed. If their rows prove to be out of order, they are read again into
    /// memory and sorted, and the visits begin again with a new state.
    pub fn fold<S, E: From<ImportError>>(
        &self,
        start: impl FnMut() -> Result<S, E>,
        visit: impl FnMut(&mut S, Dispatch<'_>) -> Result<(), E>,
    ) -> Result<(S, Vec<String>), E> {
        self.fold_files(&self.files, false, start, visit)
    }

    pub(super) fn fold_files<S, E: From<ImportError>>(
        &self,
        files: &[PathBuf],
        wants_resources: bool,
        mut start: impl FnMut() -> Result<S, E>,
        mut visit: impl FnMut(&mut S, Dispatch<'_>) -> Result<(), E>,
    ) -> Result<(S, Vec<String>), E> {
        let mut sorted = false;
        loop {
            let mut shared = Shared::default();
            (shared.agents, shared.wants_resources) = (self.agents()?, wants_resources);
            let mut passes = self.open(files, sorted, &mut shared)?;
            let (mut state, mut is_empty, mut is_backward) = (start()?, true, false);
            join::run(&mut passes, sorted, &mut shared, &mut |dispatch| {
                is_empty = false;
                is_backward |= dispatch.records.iter().any(|record| record.span < 0.0);
                visit(&mut state, dispatch)
            })?;
            if shared.is_disordered && !std::mem::replace(&mut sorted, true) {
                continue;
            }
            if is_empty {
                return Err(Cause::NoDispatches.at(&self.path).into());
            }
            if is_backward {
                shared
                    .note(&self.path, "some dispatches end before they start, so have no duration");
            }
            return Ok((state, shared.notes));
        }
    }

    pub(super) fn agents(&self) -> Result<Vec<Agent>> {
        match (&self.agent_info, &self.sysinfo) {
            (Some(path), _) => {
                agent_info::agents(path)?.ok_or_else(|| Cause::MissingColumn("Cu_Count").at(path))
            }
            (None, Some(_)) => Ok(vec![Agent::from_sysinfo(&self.sysinfo()?)]),
            (None, None) => Ok(Vec::new()),
        }
    }

    fn open(&self, files: &[PathBuf], sorted: bool, shared: &mut Shared) -> Result<Passes> {
        let (is_workload, mut passes) = (!self.analysed.is_empty(), Passes::default());
        let setting = Setting { is_workload, requests: &self.requests, sorted };
        for path in files {
            let mut sources = source::open(path, &setting, shared)?;
            if sorted {
                for mut source in std::mem::take(&mut sources) {
                    for records in gather::passes(path, &mut *source, shared)? {
                        sources.push(Box::new(records.into_iter()));
                    }
                }
            }
            passes.add(path, sources);
            if passes.names.len() > MAX_PASSES {
                return Err(Cause::TooMany(MAX_PASSES, "passes").at(&self.path));
            }
        }
        Ok(passes)
    }
}
