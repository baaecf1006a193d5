//! Cuts a large table into parts that threads can read apart.

use super::csv_file::CsvFile;
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::ops::Range;
use std::os::unix::fs::FileExt;

/// Up to `count` tables that together have the rows of `table` from its current one on. Each is at
/// its first row. Neighbours that agree in column `id` stay together.
///
/// A cut that falls within quotes shows as damage when the part before it is read.
pub fn split(table: &CsvFile, id: usize, count: usize) -> Option<Vec<CsvFile>> {
    let file = File::open(&table.path).ok()?;
    // Only text that is neither packed nor encoded lies at its own offsets. With another
    // separator, one cell may settle how to read the numbers of all the rows after it.
    let row = table.cells.simple().map(|row| &row.text[row.written(&(0..row.len()))])?;
    let mut stored = vec![0; row.len()];
    file.read_exact_at(&mut stored, table.row_offset()).ok()?;
    if stored != row || table.cells.separator != b',' {
        return None;
    }
    let (start, end) = (table.row_offset(), file.metadata().ok()?.len());
    let bytes_each = end.checked_sub(start)? / count as u64;
    let mut cuts = vec![start];
    for part in 1..count as u64 {
        cuts.push(next_dispatch(table, id, start + part * bytes_each..end)?);
    }
    cuts.push(end);
    cuts.dedup();
    let part = |cut: &[u64]| {
        let mut part = rows_in(table, cut[0]..cut[1])?;
        part.cells.is_part = cut[1] < end;
        part.advance().ok()?.then_some(part)
    };
    cuts.windows(2).map(part).collect()
}

/// The offset of a row near the start of `bytes` whose id is not that of the row before.
fn next_dispatch(table: &CsvFile, id: usize, bytes: Range<u64>) -> Option<u64> {
    let to_line_end = BufReader::new(text_in(table, bytes.clone())?).skip_until(b'\n').ok()?;
    let mut rows = rows_in(table, bytes.start + to_line_end as u64..bytes.end)?;
    let first = rows.advance().ok()?.then(|| rows.text(id))?;
    while rows.advance().ok()? {
        if rows.text(id) != first {
            return Some(rows.row_offset());
        }
    }
    None
}

fn rows_in(table: &CsvFile, bytes: Range<u64>) -> Option<CsvFile> {
    Some(table.with_rows(Box::new(text_in(table, bytes.clone())?), bytes.start))
}

fn text_in(table: &CsvFile, bytes: Range<u64>) -> Option<impl Read + use<>> {
    let mut file = File::open(&table.path).ok()?;
    file.seek(SeekFrom::Start(bytes.start)).ok()?;
    Some(file.take(bytes.end.checked_sub(bytes.start)?))
}
