//! Reads the dispatches of a long table as a batch, for as long as each has the last one's names.

use super::Numbers;
use super::batch::BatchRows;
use super::csv_file::CsvFile;
use super::header::Header;
use super::repeats::{self, Label};
use super::split::{CellGrid, SplitLines};
use fearless_simd::{Simd, dispatch};

/// Where a line has its dispatch's id and a counter's name, which the value follows.
#[derive(Clone, Copy)]
pub struct LongColumns<'a> {
    pub id: usize,
    pub name: usize,
    /// One for each line of a dispatch; never empty.
    pub labels: &'a [Label],
}

/// The places of a dispatch's id, start and end in the grid. Its values follow. Each cell takes two.
const ID: usize = 0;
const TIMES: [usize; 2] = [2, 4];
const VALUES: usize = 6;

#[derive(Default)]
pub struct LongBatch {
    pub rows: BatchRows,
    first_line: SplitLines,
    /// Where each dispatch starts in the text.
    starts: Vec<u32>,
    /// Where each of its numbers starts, and where a cell after it would, for one dispatch after another.
    cells: Vec<[u32; 2]>,
}

impl LongBatch {
    /// Takes dispatches from the table's current line on, and gives where the one after them starts
    /// in its text. `None` if there are none.
    pub fn fill(
        &mut self,
        table: &CsvFile,
        header: &mut Header,
        columns: LongColumns<'_>,
    ) -> Option<usize> {
        self.rows.clear();
        self.starts.clear();
        self.cells.clear();
        dispatch!(table.cells.level, simd => self.find_cells(simd, table, header, columns));

        let Self { rows, cells, .. } = self;
        let text = (table.cells.level, table.cells.text_from_row().0);
        let step = (VALUES + 2 * columns.labels.len()) as u32;
        cells.resize((rows.len() + 1) * step as usize / 2, [0; 2]);
        let grid = CellGrid { starts: cells.as_flattened(), step };
        rows.read_heads(text, (Some(ID), header.times.map(|_| TIMES)), grid);
        // Only a sound line with another id shows that a dispatch has no more lines.
        let ids = rows.ids.counts()[..rows.len()].array_windows();
        let mut len = ids.take_while(|[id, next]| id != next).count();
        rows.values.resize_with(columns.labels.len(), Numbers::default);
        for (place, numbers) in (VALUES..).step_by(2).zip(&mut rows.values) {
            rows.reader.read(text, grid.column(place, len), numbers);
            len = numbers.len();
        }
        rows.end_at(len);
        (len > 0).then(|| self.starts[len] as usize)
    }

    /// The last dispatch that it finds may lack values.
    #[inline(always)]
    fn find_cells<S: Simd>(
        &mut self,
        simd: S,
        table: &CsvFile,
        header: &mut Header,
        columns: LongColumns<'_>,
    ) {
        let Self { rows, first_line, starts, cells } = self;
        let LongColumns { id, name, labels } = columns;
        let (text, mut unread) = table.cells.text_from_row();
        let [start, end] = header.times.unwrap_or([id; 2]);
        for _ in 0..rows.most_len() {
            first_line.split(simd, text, unread.clone(), b',', 1);
            let Some(places) = first_line.lines.first() else { return };
            let row = first_line.row(text, places);
            if row.len() != table.names.len() {
                return;
            }
            let Some(description) = header.cache.find(simd, row) else { return };
            rows.descriptions.push(description as u32);
            starts.push(unread.start as u32);
            for column in [id, start, end, name + 1] {
                cells.push([row.start(column) as u32, row.start(column + 1) as u32]);
            }
            if !labels[0].is_of(simd, row, name) {
                return;
            }
            let (repeats, next) = repeats::take(
                simd,
                (row, unread.end),
                name,
                &labels[1..],
                #[inline(always)]
                |value| {
                    cells.push([value.start as u32, value.end as u32 + 1]);
                    // A quote would pass for one around a number.
                    text[value.start] != b'"'
                },
            );
            if 1 + repeats < labels.len() || text[next - 1] != b'\n' {
                return;
            }
            unread.start = next;
        }
    }
}
