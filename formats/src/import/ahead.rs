//! Splits a large table into rows on a thread of its own, while the rows before are used.

use super::bounded::RowBytes;
use csv::ByteRecord;
use std::io;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread;

/// A table that is smaller than this is not worth a thread.
const ALONE_BYTES: u64 = 1 << 20;
/// Roughly the memory of one batch of rows.
const BATCH_BYTES: usize = 256 << 10;
const BATCHES: usize = 4;

type Reader = csv::Reader<RowBytes>;

/// Rows, each with the line that the reader had reached after it.
#[derive(Default)]
struct Batch {
    rows: Vec<(ByteRecord, u64)>,
    /// How many of the rows are new.
    filled: usize,
    /// Set in the last batch.
    end: Option<io::Result<()>>,
}

impl Batch {
    fn fill(&mut self, reader: &mut Reader) {
        let mut bytes = 0;
        self.filled = 0;
        while bytes < BATCH_BYTES {
            self.rows.resize_with(self.rows.len().max(self.filled + 1), Default::default);
            let (row, line) = &mut self.rows[self.filled];
            match reader.read_byte_record(row) {
                Ok(true) => *line = reader.position().line(),
                ended => return self.end = Some(ended.map(drop).map_err(io::Error::from)),
            }
            bytes +=
                size_of::<[usize; 16]>() + row.as_slice().len() + row.len() * size_of::<usize>();
            self.filled += 1;
            reader.get_mut().count = 0;
        }
    }
}

/// The two ends by which batches come from the thread, and go back to be filled again.
struct Belt {
    full: Receiver<Batch>,
    empty: SyncSender<Batch>,
}

impl Belt {
    fn start(mut reader: Reader) -> io::Result<Self> {
        let ((deliver, full), (empty, spare)) = (sync_channel(BATCHES), sync_channel(BATCHES));
        // It ends with the table, or when the belt is dropped.
        thread::Builder::new().spawn(move || {
            for mut batch in (1..BATCHES).map(|_| Batch::default()).chain(spare) {
                batch.fill(&mut reader);
                let is_last = batch.end.is_some();
                if deliver.send(batch).is_err() || is_last {
                    return;
                }
            }
        })?;
        Ok(Self { full, empty })
    }
}

pub struct Rows {
    /// `None` once the thread has it.
    reader: Option<Reader>,
    belt: Option<Belt>,
    batch: Batch,
    taken: usize,
    /// The line that the reader had reached after the last row that was given.
    pub line: u64,
}

impl Rows {
    pub fn new(reader: Reader) -> Self {
        Self { reader: Some(reader), belt: None, batch: Batch::default(), taken: 0, line: 0 }
    }

    /// Replaces `row` with the next one, if there is one.
    #[inline]
    pub fn read(&mut self, row: &mut ByteRecord) -> io::Result<bool> {
        while self.taken == self.batch.filled {
            if let Some(end) = &mut self.batch.end {
                return std::mem::replace(end, Ok(())).map(|()| false);
            }
            self.next_batch()?;
        }
        let (next, line) = &mut self.batch.rows[self.taken];
        std::mem::swap(row, next);
        (self.line, self.taken) = (*line, self.taken + 1);
        Ok(true)
    }

    fn next_batch(&mut self) -> io::Result<()> {
        if let Some(reader) = self.reader.take_if(|reader| reader.position().byte() > ALONE_BYTES) {
            self.belt = Some(Belt::start(reader)?);
        }
        let stopped = || io::Error::other("the thread that reads it has stopped");
        match (&mut self.reader, &self.belt) {
            (Some(reader), _) => self.batch.fill(reader),
            (None, Some(belt)) => {
                let next = belt.full.recv().map_err(|_| stopped())?;
                // After the last batch, nobody takes this one back.
                let _ = belt.empty.send(std::mem::replace(&mut self.batch, next));
            }
            (None, None) => return Err(stopped()),
        }
        self.taken = 0;
        Ok(())
    }
}
