//! What the rows of one rank refer to by number.

use super::gpu::Agent;
use super::{
    Cause, Columns, Concern, Damage, Gpu, ImportError, MAX_COLUMN_SETS, MAX_VALUES, Warning,
};
use hashbrown::{DefaultHashBuilder, HashMap};
use indexmap::IndexSet;
use std::collections::BTreeSet;
use std::path::Path;
use wavetally_engine::collect::demangled;

/// The most bytes that the names of one dispatch's values may have together.
const NAME_BYTES: usize = 32 << 20;

/// The kernels, columns and GPUs that the sources of one rank have met, and their warnings.
#[derive(Debug, Default)]
pub struct Tables {
    pub(super) kernels: IndexSet<String, DefaultHashBuilder>,
    pub(super) columns: IndexSet<Columns, DefaultHashBuilder>,
    pub(super) agents: Vec<Agent>,
    /// Set if the file says `GPU 0`, which counts GPUs alone, and not `Agent 2`.
    pub(super) gpus_count_from_zero: bool,
    /// Set once it is clear that the rows must be sorted before they are matched.
    pub(super) is_disordered: bool,
    pub(super) warnings: Vec<Warning>,
    /// For each file that has damage: the first, and how many rows are left out, unless all are.
    damage: Vec<(ImportError, Option<u64>)>,
    /// The MPI rank that a file states.
    pub(super) rank: Option<u32>,
    /// The ids that rocprofv3 gave the runs, in letters and digits alone.
    pub(super) guids: BTreeSet<String>,
    kernel_by_spelling: HashMap<Vec<u8>, usize>,
}

impl Tables {
    /// Tables for another rank, in which kernels keep their numbers.
    pub(super) fn take_kernels(&mut self) -> Self {
        Self {
            kernels: std::mem::take(&mut self.kernels),
            kernel_by_spelling: std::mem::take(&mut self.kernel_by_spelling),
            ..Self::default()
        }
    }

    /// Tables for a part of a file that has just been opened.
    pub(super) fn for_part(&self) -> Self {
        Self { columns: self.columns.clone(), agents: self.agents.clone(), ..Self::default() }
    }

    pub(super) fn has_warnings(&self) -> bool {
        !self.damage.is_empty() || !self.warnings.is_empty()
    }

    /// The number of a kernel, however a tool has spelled its name.
    #[inline]
    pub fn kernel(&mut self, spelling: &[u8]) -> usize {
        if let Some(&known) = self.kernel_by_spelling.get(spelling) {
            return known;
        }
        let text = String::from_utf8_lossy(spelling).replace('\u{a0}', " ");
        let bare = [" [clone .kd]", " (.kd)"].iter().find_map(|suffix| text.strip_suffix(suffix));
        let (kernel, _) = self.kernels.insert_full(demangled(bare.unwrap_or(&text)));
        self.kernel_by_spelling.insert(spelling.into(), kernel);
        kernel
    }

    /// The number of a set of columns.
    pub fn columns(&mut self, columns: Columns) -> Result<usize, Cause> {
        if let Some(known) = self.columns.get_index_of(&columns) {
            return Ok(known);
        }
        if self.columns.len() == MAX_COLUMN_SETS {
            return Err(Cause::TooMany(MAX_COLUMN_SETS, "different sets of counters"));
        }
        if columns.width() > MAX_VALUES {
            return Err(Cause::TooMany(MAX_VALUES, "values for one dispatch"));
        }
        if columns.list.iter().map(|it| it.name.len() * it.width).sum::<usize>() > NAME_BYTES {
            return Err(Cause::TooMany(NAME_BYTES, "bytes of names for one dispatch's values"));
        }
        Ok(self.columns.insert_full(columns).0)
    }

    /// Describes the GPU that rows call by this number.
    pub fn add_gpu(&mut self, number: u64, gpu: Gpu) {
        self.agents.push(Agent { logical_node: number, gpu });
    }

    /// The GPU of this number, or else the one kind that the profile has.
    pub(super) fn gpu(&self, number: u64) -> Option<&Gpu> {
        let agents = &self.agents;
        let agent = match self.gpus_count_from_zero {
            true => agents.get(number as usize),
            false => agents.iter().find(|agent| agent.logical_node == number),
        };
        let only_kind = || agents.first().filter(|first| agents.iter().all(|a| a.gpu == first.gpu));
        agent.or_else(only_kind).map(|agent| &agent.gpu)
    }

    /// Notes that the row with this error is left out. Being past a limit stays an error.
    pub fn skip_row(&mut self, error: ImportError) -> Result<(), ImportError> {
        if error.line.is_none() || error.cause.is_refusal() {
            return Err(error);
        }
        match self.damage.iter_mut().rfind(|(first, _)| first.path == error.path) {
            Some((_, Some(rows))) => *rows += 1,
            _ => self.damage.push((error, Some(1))),
        }
        Ok(())
    }

    /// Notes that the rest of the file with this error is left out.
    pub(super) fn skip_rest(&mut self, error: ImportError) -> Result<(), ImportError> {
        if error.cause.is_refusal() {
            return Err(error);
        }
        self.damage.push((error, None));
        Ok(())
    }

    /// The first damage, for when nothing could be read.
    pub(super) fn take_damage(&mut self) -> Option<ImportError> {
        self.damage.drain(..).next().map(|(error, _)| error)
    }

    /// Every warning, those of damage first.
    pub(super) fn into_warnings(self) -> Vec<Warning> {
        let damage = self.damage.into_iter().map(|(ImportError { path, line, cause }, rows)| {
            Warning { path, concern: Concern::Damaged(Damage { line, cause: cause.into(), rows }) }
        });
        damage.chain(self.warnings).collect()
    }

    /// Keeps a warning, once however many files it is true of.
    pub fn warn(&mut self, path: &Path, concern: Concern) {
        if self.warnings.iter().all(|known| known.concern != concern) {
            self.warnings.push(Warning { path: path.into(), concern });
        }
    }
}
