//! Remembers what the text of a row's describing columns was read as. A program launches the same
//! kernels in the same ways over and over, and comparing that text is far quicker than reading it.

use super::split::{STRIDE, SimpleRow, agree, stretches};
use super::{LaunchShape, Row};
use fearless_simd::Simd;
use hashbrown::{DefaultHashBuilder, HashTable};
use std::hash::{BuildHasher, Hasher};
use std::ops::Range;

/// Past either of these, all is forgotten, so that memory stays small.
const MOST_ENTRIES: usize = 8192;
const MOST_BYTES: usize = 4 << 20;

/// What is the same each time that a thread launches a kernel in the same way.
#[derive(Clone, Copy, Default)]
pub struct Description {
    pub kernel: usize,
    pub process: u64,
    pub gpu: u64,
    pub queue: u64,
    pub thread: u64,
    pub shape: LaunchShape,
    pub resources: [f64; 5],
}

impl Description {
    #[inline(always)]
    pub fn fill(&self, row: &mut Row) {
        row.kernel = self.kernel;
        row.process = self.process;
        row.gpu = self.gpu;
        row.queue = self.queue;
        row.thread = self.thread;
        row.shape = self.shape;
        row.resources = self.resources;
    }
}

#[derive(Clone, Copy)]
struct Entry {
    /// Where its text starts.
    start: u32,
    /// The entry of the row that last came after its own.
    next: u32,
}

#[derive(Clone, Default)]
pub struct HeaderCache {
    /// The columns that a description is read from.
    stretches: Vec<Range<usize>>,
    /// For each entry, the text of the stretches one after the other. Then a [`STRIDE`].
    text: Vec<u8>,
    /// These two go together.
    entries: Vec<Entry>,
    pub descriptions: Vec<Description>,
    /// How often all has been forgotten.
    pub generation: u64,
    hasher: DefaultHashBuilder,
    /// Each entry's hash and position.
    positions: HashTable<(u64, u32)>,
    /// The entry of the last row that had one.
    last: usize,
}

impl HeaderCache {
    pub fn new(mut columns: Vec<usize>) -> Self {
        columns.sort_unstable();
        Self { stretches: stretches(&columns), ..Self::default() }
    }

    /// The position of the row's description, if it is known.
    #[inline(always)]
    pub fn find<S: Simd>(&mut self, simd: S, row: SimpleRow<'_>) -> Option<usize> {
        // Most programs launch their kernels in a cycle.
        let expected = self.entries.get(self.last)?.next as usize;
        if self.holds(simd, expected, row) {
            self.last = expected;
            return Some(expected);
        }
        let hash = self.hash(row);
        let found = self.positions.find(hash, |&(own, _)| own == hash)?.1 as usize;
        self.holds(simd, found, row).then(|| self.follow_with(found))
    }

    /// Keeps the description of a row that was not found.
    pub fn insert(&mut self, row: SimpleRow<'_>, description: Description) {
        if self.entries.len() == MOST_ENTRIES || self.text.len() > MOST_BYTES {
            self.text.clear();
            self.entries.clear();
            self.descriptions.clear();
            self.positions.clear();
            self.last = 0;
            self.generation += 1;
        }
        let position = self.entries.len();
        self.text.truncate(self.text.len().saturating_sub(STRIDE));
        self.entries.push(Entry { start: self.text.len() as u32, next: position as u32 });
        self.descriptions.push(description);
        for columns in &self.stretches {
            self.text.extend_from_slice(&row.text[row.written(columns)]);
        }
        self.text.extend_from_slice(&[0; STRIDE]);
        let hash = self.hash(row);
        self.positions.insert_unique(hash, (hash, position as u32), |&(hash, _)| hash);
        self.follow_with(position);
    }

    #[inline(always)]
    fn follow_with(&mut self, position: usize) -> usize {
        self.entries[self.last].next = position as u32;
        self.last = position;
        position
    }

    #[inline(never)]
    fn hash(&self, row: SimpleRow<'_>) -> u64 {
        let mut hasher = self.hasher.build_hasher();
        self.stretches.iter().for_each(|columns| hasher.write(&row.text[row.written(columns)]));
        hasher.finish()
    }

    /// Each stretch has a fixed number of cells, so equal text is cut into equal stretches.
    #[inline(always)]
    fn holds<S: Simd>(&self, simd: S, position: usize, row: SimpleRow<'_>) -> bool {
        let mut kept = &self.text[self.entries[position].start as usize..];
        for columns in &self.stretches {
            let written = row.written(columns);
            let length = written.end - written.start;
            if !agree(simd, &row.text[written.start..], kept, length) {
                return false;
            }
            kept = &kept[length..];
        }
        true
    }
}
