//! Reads a dump, whole, cut short or damaged.

use super::container::{self, Channel, FilePart, HEAD};
use super::description::{Flaw, Message, VERSION, Versioned};
use super::{Block, Damage, DumpError, Entry, StoredRun, block, entry};
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

/// Bytes of the head that may be wrong in a file that is still taken for a dump.
const HEAD_FLAWS: usize = 2;

/// Memory that blocks are read into. Each thread needs its own.
#[derive(Debug, Default)]
pub struct BlockBuffer {
    chunk: Vec<u8>,
    unpacked: Vec<u8>,
}

/// An open dump, with its descriptions read and its blocks found.
#[derive(Debug)]
pub struct Dump {
    file: File,
    path: PathBuf,
    runs: Vec<StoredRun>,
    damage: Vec<Damage>,
    has_tail: bool,
    /// Where the last whole piece before the tail ends.
    pub(super) end: u64,
}

impl Dump {
    /// Whether a file that begins with these bytes, 43 or more of them, is a dump.
    pub(crate) fn recognises(start: &[u8]) -> bool {
        start.len() >= HEAD.len() && flaws(start) <= HEAD_FLAWS
    }

    /// Opens a dump, even one that is damaged, cut short or still being written.
    pub fn open(path: &Path) -> Result<Self, DumpError> {
        let unreadable = |error| DumpError::Read(path.into(), error);
        if !path.metadata().map_err(unreadable)?.is_file() {
            return Err(DumpError::NotAFile(path.into()));
        }
        let file = File::open(path).map_err(unreadable)?;
        let length = file.metadata().map_err(unreadable)?.len();
        let mut head = [0; HEAD.len()];
        let head = container::read_some(&file, 0, length, &mut head).map_err(unreadable)?;
        if flaws(head) > 0 && !Self::recognises(head) {
            return Err(DumpError::NotADump(path.into()));
        }
        let end = head.len() as u64;
        let damage = Block { offset: 0, bytes: end }.damage("the header is wrong");
        let damage = Vec::from_iter((flaws(head) > 0).then_some(damage));
        let mut dump = Self { file, path: path.into(), runs: vec![], damage, has_tail: false, end };
        dump.scan(length)?;
        Ok(dump)
    }

    fn scan(&mut self, length: u64) -> Result<(), DumpError> {
        let (mut buffer, mut applied) = (Vec::new(), Vec::new());
        loop {
            let piece = container::piece_at(&self.file, self.end, length);
            match piece.map_err(|error: io::Error| DumpError::Read(self.path.clone(), error))? {
                FilePart::Chunk(block, holds_entries) => {
                    self.end += block.bytes;
                    match self.runs.last_mut() {
                        _ if !holds_entries => self.describe(block, &mut buffer, &mut applied)?,
                        Some(run) => run.blocks.push(block),
                        None => self.damage.push(block.damage("its run is not described")),
                    }
                }
                FilePart::Damaged(damage) => {
                    self.end += damage.bytes;
                    self.damage.push(damage);
                }
                last @ (FilePart::Tail | FilePart::Cut) => {
                    self.has_tail = matches!(last, FilePart::Tail);
                    return Ok(());
                }
            }
        }
    }

    /// Each description is written twice. `applied` keeps the last, so that its copy is not parsed.
    fn describe(
        &mut self,
        block: Block,
        buffer: &mut Vec<u8>,
        applied: &mut Vec<u8>,
    ) -> Result<(), DumpError> {
        let json = container::payload(&self.file, block, Channel::Descriptions, buffer);
        let Ok(Some(json)) = json.map_err(|damage| self.damage.push(damage)) else { return Ok(()) };
        if !json.is_empty() && json == applied {
            return Ok(());
        }
        if let Ok(Versioned { version }) = serde_json::from_slice(json)
            && version > VERSION
        {
            return Err(DumpError::Newer { path: self.path.clone(), version });
        }
        match self.apply(json) {
            Ok(()) => json.clone_into(applied),
            Err(flaw) => self.damage.push(block.damage(flaw)),
        }
        Ok(())
    }

    fn apply(&mut self, json: &[u8]) -> Result<(), Flaw> {
        let Message { run: number, items, .. } = serde_json::from_slice(json)?;
        if self.runs.last().is_none_or(|run| run.number < number) {
            self.runs.push(StoredRun { number, ..StoredRun::default() });
        }
        let run = self.runs.last_mut().filter(|run| run.number == number);
        let run = run.ok_or("its run is out of order")?;
        items.into_iter().try_for_each(|item| item.apply(run))
    }

    /// The runs, in the order recorded.
    pub fn runs(&self) -> &[StoredRun] {
        &self.runs
    }

    /// Whether every writer finished. If not, the last records of a run may be missing.
    pub fn is_complete(&self) -> bool {
        self.has_tail && self.runs.iter().all(|run| run.finished)
    }

    /// Whether it stops in the middle of a block, or before its first. A killed writer leaves neither.
    pub fn is_cut(&self) -> bool {
        let is_longer = self.file.metadata().is_ok_and(|it| it.len() > self.end);
        !self.has_tail && (is_longer || self.runs.is_empty())
    }

    /// Whether a model made the data of some run, and no GPU.
    pub fn is_synthetic(&self) -> bool {
        self.runs.iter().any(|run| run.run.synthetic)
    }

    /// Damage found on opening. That within blocks shows only when they are read.
    pub fn damage(&self) -> &[Damage] {
        &self.damage
    }

    /// Verifies one block of `run` and gives its entries. A damaged block gives only its damage.
    pub fn entries<'a>(
        &self,
        run: &'a StoredRun,
        block: Block,
        buffer: &'a mut BlockBuffer,
    ) -> impl Iterator<Item = Result<Entry<'a>, Damage>> + Clone + use<'a> {
        let payload = container::payload(&self.file, block, Channel::Entries, &mut buffer.chunk);
        let read = payload.and_then(|payload| {
            block::unpack(payload.unwrap_or_default(), run.number, &mut buffer.unpacked)
                .map_err(|cause| block.damage(cause))
        });
        let (mut rest, mut damage) = read.map_or_else(|d| (&[][..], Some(d)), |all| (all, None));
        std::iter::from_fn(move || {
            if rest.is_empty() {
                return damage.take().map(Err);
            }
            let entry = entry::take(&mut rest, run);
            if entry.is_none() {
                rest = &[];
            }
            Some(entry.ok_or_else(|| block.damage("an entry does not match its description")))
        })
    }

    /// Visits every good entry in the order written, and returns all the damage in the file.
    pub fn visit<E>(
        &self,
        mut visit: impl FnMut(&StoredRun, Entry<'_>) -> Result<(), E>,
    ) -> Result<Vec<Damage>, E> {
        let (mut buffer, mut damage) = (BlockBuffer::default(), self.damage.clone());
        for run in &self.runs {
            for &block in &run.blocks {
                for entry in self.entries(run, block, &mut buffer) {
                    match entry {
                        Ok(entry) => visit(run, entry)?,
                        Err(found) => damage.push(found),
                    }
                }
            }
        }
        Ok(damage)
    }
}

fn flaws(start: &[u8]) -> usize {
    start.iter().zip(HEAD).filter(|(found, expected)| found != expected).count()
}
