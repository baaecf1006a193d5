//! Records kept for delivery in batches.

use super::{Counts, Header, Profile, Record};
use alloc::{sync::Arc, vec::Vec};
use core::ops::Range;

#[derive(Debug)]
struct Kept {
    header: Header,
    counts: Option<(Arc<Profile>, usize, Range<usize>)>,
}

/// Copies of records, up to a size. It allocates nothing once it has been full.
#[derive(Debug)]
pub struct RecordBuffer {
    records: Vec<Kept>,
    bytes: Vec<u8>,
    capacity: usize,
    watermark: usize,
    dropped: u64,
}

impl RecordBuffer {
    /// Holds `capacity` bytes of records, and is due for delivery from `watermark` bytes on.
    pub fn new(capacity: usize, watermark: usize) -> Self {
        Self { records: Vec::new(), bytes: Vec::new(), capacity, watermark, dropped: 0 }
    }

    /// The room that a record takes.
    pub fn size_of(record: &Record<'_>) -> usize {
        size_of::<Kept>() + record.counts.map_or(0, |counts| counts.buffer.len())
    }

    fn used(&self) -> usize {
        self.records.len() * size_of::<Kept>() + self.bytes.len()
    }

    /// Keeps a copy, or counts it as dropped if there is no room. Returns whether delivery is due:
    /// the watermark is reached, or another such record would not fit.
    pub fn push(&mut self, record: &Record<'_>) -> bool {
        let size = Self::size_of(record);
        if self.used() + size > self.capacity {
            self.dropped += 1;
            return true;
        }
        let counts = record.counts.map(|counts| {
            let start = self.bytes.len();
            self.bytes.extend_from_slice(counts.buffer);
            (counts.profile.clone(), counts.pass, start..self.bytes.len())
        });
        self.records.push(Kept { header: record.header, counts });
        self.used() >= self.watermark || self.used() + size > self.capacity
    }

    /// The records kept, oldest first.
    pub fn records(&self) -> impl ExactSizeIterator<Item = Record<'_>> {
        self.records.iter().map(|Kept { header, counts }| {
            let counts = counts.as_ref().map(|(profile, pass, range)| Counts {
                profile,
                pass: *pass,
                buffer: &self.bytes[range.clone()],
            });
            Record { header: *header, counts }
        })
    }

    /// Records that found no room since the buffer was last cleared.
    pub fn dropped(&self) -> u64 {
        self.dropped
    }

    /// Empties it, once its records and its count of dropped ones are delivered.
    pub fn clear(&mut self) {
        self.records.clear();
        self.bytes.clear();
        self.dropped = 0;
    }
}
