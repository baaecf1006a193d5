//! Finds the cells of simple lines of CSV by a vector search.
//!
//! Nearly every line of a profile is simple: no quote is doubled or stray, and no cell has a line
//! break.

use fearless_simd::{mask8x64, prelude::*, u8x64, u32x8, u32x16};
use std::ops::Range;

/// The bytes that are searched at once. Text must be followed by a line end and this many more.
pub const STRIDE: usize = 64;

/// Where the cells of some simple lines are.
#[derive(Default)]
pub struct SplitLines {
    /// For each line, where each cell starts, and then where one more would. A byte lies between
    /// cells.
    pub starts: Vec<u32>,
    /// The places of each line in `starts`.
    pub lines: Vec<Range<u32>>,
    /// For each line end, the place in `starts` of the byte after it.
    line_ends: Vec<u32>,
}

impl SplitLines {
    /// Splits the lines in the `within` part of `text`, up to one that is blank, not simple or not
    /// whole. It stops soon after `wanted` line ends.
    #[inline(always)]
    pub fn split<S: Simd>(
        &mut self,
        simd: S,
        text: &[u8],
        within: Range<usize>,
        separator: u8,
        wanted: usize,
    ) {
        self.line_ends.resize(self.line_ends.len().max(wanted + STRIDE), 0);
        let found = loop {
            let line_ends = (&mut self.line_ends[..], wanted);
            match find_cells(simd, text, within.clone(), separator, &mut self.starts, line_ends) {
                Some(found) => break found,
                None => self.starts.resize(2 * self.starts.len().max(2 * STRIDE), 0),
            }
        };
        // A grid takes a whole step from the last row's last cell on.
        let grid_len = self.line_ends[..found].last().map_or(0, |&last| 2 * (last as usize + 2));
        if self.starts.len() < grid_len {
            self.starts.resize(grid_len, 0);
        }
        self.lines.clear();
        let (mut first, mut line_start) = (0, within.start);
        for &after in &self.line_ends[..found] {
            let end = self.starts[after as usize] as usize - 1;
            if end >= within.end {
                return;
            } else if end > line_start {
                self.lines.push(first..after + 1);
            } else if first == 0 || text[end - 1..=end] != *b"\r\n" {
                return;
            }
            (first, line_start) = (after, end + 1);
        }
    }

    /// Some of its [`lines`](Self::lines), as far as they lie evenly apart. A line takes one more
    /// place if it ends in two bytes.
    pub fn grid(&self, lines: &[Range<u32>]) -> CellGrid<'_> {
        let first = lines.first().cloned().unwrap_or_default();
        let step = lines.get(1).map_or(first.end, |second| second.start) - first.start;
        CellGrid { starts: &self.starts[first.start as usize..], step }
    }

    /// The first of those `lines`, and all after it that are in its grid and have as many cells.
    #[inline(always)]
    pub fn even_rows<'a>(&'a self, text: &'a [u8], lines: &[Range<u32>]) -> EvenRows<'a> {
        let (grid, first) = (self.grid(lines), lines.first().cloned().unwrap_or_default());
        let is_even = |(line, at): &(&Range<u32>, u32)| {
            **line == (first.start + at * grid.step..first.end + at * grid.step)
        };
        let len = lines.iter().zip(0..).take_while(is_even).count();
        EvenRows { text, grid, places: first.len(), len }
    }

    /// The line at `places`, which are among its [`lines`](Self::lines).
    #[inline(always)]
    pub fn row<'a>(&'a self, text: &'a [u8], places: &Range<u32>) -> SimpleRow<'a> {
        SimpleRow { text, starts: &self.starts[places.start as usize..places.end as usize] }
    }
}

/// Fills `starts` and `line_ends` up to the first fault, or until there are `wanted` line ends, and
/// says how many there are. `None` if `starts` is too short.
#[inline(always)]
fn find_cells<S: Simd>(
    simd: S,
    text: &[u8],
    within: Range<usize>,
    separator: u8,
    starts: &mut [u32],
    (line_ends, wanted): (&mut [u32], usize),
) -> Option<usize> {
    *starts.first_mut()? = within.start as u32;
    let (mut cells, mut lines) = (0, 0);
    // What the bytes before have left: all ones within quotes, and a bit for the very last byte.
    let (mut was_quoted, mut was_cell_end, mut was_closing) = (0, 1, 0);
    let mut base = within.start as u32;
    for bytes in text[within.start..within.end + STRIDE].as_chunks::<STRIDE>().0 {
        let bytes = u8x64::load_array_ref(simd, bytes);
        let first = base + 1;
        base += STRIDE as u32;
        let quotes = bytes.simd_eq(b'"').to_bitmask();
        let breaks = (bytes.simd_eq(b'\n') | bytes.simd_eq(b'\r')).to_bitmask();
        if quotes | breaks | was_closing == 0 {
            if was_quoted == 0 {
                let cell_ends = bytes.simd_eq(separator).to_bitmask();
                list_bits(simd, cell_ends, first, starts.get_mut(cells + 1..)?.first_chunk_mut()?);
                cells += cell_ends.count_ones() as usize;
                was_cell_end = cell_ends >> 63;
            }
            continue;
        }
        let quoted = between_pairs(quotes) ^ was_quoted;
        // No bit is in both. With `|`, the AVX2 code is compiled a byte at a time.
        let cell_ends = bytes.simd_eq(separator).to_bitmask().wrapping_add(breaks) & !quoted;
        let closing = quotes & !quoted;
        let opens_within_cell = quotes & quoted & !(cell_ends << 1 | was_cell_end);
        let goes_on_after_closing = (closing << 1 | was_closing) & !cell_ends;
        let faults = opens_within_cell | goes_on_after_closing | breaks & quoted;
        list_bits(simd, cell_ends, first, starts.get_mut(cells + 1..)?.first_chunk_mut()?);

        // Whether there is a line end cannot be foreseen, so the first is noted without a test.
        let mut sound_breaks = breaks & !faults & faults.wrapping_sub(1);
        loop {
            let up_to_break = sound_breaks ^ sound_breaks.wrapping_sub(1);
            line_ends[lines] = cells as u32 + (cell_ends & up_to_break).count_ones();
            lines += usize::from(sound_breaks != 0);
            sound_breaks &= !up_to_break;
            if sound_breaks == 0 {
                break;
            }
        }
        if faults != 0 || lines >= wanted {
            break;
        }
        cells += cell_ends.count_ones() as usize;
        was_quoted = ((quoted as i64) >> 63) as u64;
        was_cell_end = cell_ends >> 63;
        was_closing = closing >> 63;
    }
    Some(lines)
}

/// Where the cells of some rows are written, with any quotes. Each row has `step` of the `starts`,
/// and a cell ends a byte before the start that follows its own. There is one step more than rows.
#[derive(Clone, Copy)]
pub struct CellGrid<'a> {
    pub starts: &'a [u32],
    pub step: u32,
}

impl<'a> CellGrid<'a> {
    /// The cells at one place of the first `rows` rows.
    #[inline(always)]
    pub fn column(
        self,
        place: usize,
        rows: usize,
    ) -> impl ExactSizeIterator<Item = Range<usize>> + Clone + use<'a> {
        // Whole steps spare a check of the bounds for each cell.
        let step = self.step.max(2) as usize;
        let steps = self.starts.get(place..).unwrap_or_default()[..rows * step].chunks_exact(step);
        steps.map(|starts| starts[0] as usize..(starts[1] as usize).wrapping_sub(1))
    }
}

/// Simple lines that have the same number of cells.
pub struct EvenRows<'a> {
    text: &'a [u8],
    grid: CellGrid<'a>,
    /// How many of the grid's starts belong to each.
    places: usize,
    pub len: usize,
}

impl<'a> EvenRows<'a> {
    pub fn width(&self) -> usize {
        self.places.saturating_sub(1)
    }

    #[inline(always)]
    pub fn row(&self, at: usize) -> SimpleRow<'a> {
        let starts = &self.grid.starts[at * self.grid.step as usize..][..self.places];
        SimpleRow { text: self.text, starts }
    }
}

/// The cells of one simple line.
#[derive(Clone, Copy)]
pub struct SimpleRow<'a> {
    /// All the text that it lies in.
    pub text: &'a [u8],
    starts: &'a [u32],
}

impl<'a> SimpleRow<'a> {
    #[inline(always)]
    pub fn len(self) -> usize {
        self.starts.len() - 1
    }

    #[inline(always)]
    pub fn start(self, column: usize) -> usize {
        self.starts[column] as usize
    }

    /// Where some columns are written, each with the byte after it.
    #[inline(always)]
    pub fn written(self, columns: &Range<usize>) -> Range<usize> {
        self.start(columns.start)..self.start(columns.end)
    }

    /// Where a cell is, without its quotes.
    #[inline(always)]
    pub fn content(self, column: usize) -> Range<usize> {
        let (end, start) = (self.start(column + 1) - 1, self.start(column));
        if self.text[start] == b'"' { start + 1..end - 1 } else { start..end }
    }

    /// Where the next line starts, in text that has `length` bytes.
    #[inline(always)]
    pub fn next_line(self, length: usize) -> usize {
        let next = self.start(self.len());
        next + usize::from(next < length && self.text[next - 1..=next] == *b"\r\n")
    }
}

/// Columns in ascending order, with each stretch of neighbours as one range.
pub fn stretches(columns: &[usize]) -> Vec<Range<usize>> {
    let neighbours = columns.chunk_by(|a, b| a + 1 == *b);
    neighbours.map(|stretch| stretch[0]..stretch[0] + stretch.len()).collect()
}

/// Sets the bits from each odd set bit up to the next one.
#[inline(always)]
fn between_pairs(mut bits: u64) -> u64 {
    for shift in [1, 2, 4, 8, 16, 32] {
        bits ^= bits << shift;
    }
    bits
}

/// Writes the positions of the set bits, counted from `first`, and anything after them.
#[inline(always)]
fn list_bits<S: Simd>(simd: S, bits: u64, first: u32, positions: &mut [u32; STRIDE]) {
    let count = bits.count_ones() as usize;
    // Only vectors that are a stride long can be compressed quickly.
    if S::u8s::LEN == STRIDE {
        let set = u8x64::from_fn(simd, |at| at as u8).compress(mask8x64::from_bitmask(simd, bits));
        for (done, positions) in (0..).step_by(16).zip(positions.as_chunks_mut().0) {
            (u32x16::from_fn(simd, |at| set[done + at].into()) + first).store_array(positions);
            if count <= done + 16 {
                return;
            }
        }
    }
    let mut base = u32x8::splat(simd, first);
    for done in (0..STRIDE).step_by(8) {
        let set = &SET_BITS[usize::from((bits >> done) as u8)];
        let earlier = (bits & ((1 << done) - 1)).count_ones() as usize;
        let eight = u32x8::from_fn(simd, |at| set[at].into()) + base;
        eight.store_slice(&mut positions[earlier..earlier + 8]);
        base += 8;
    }
}

/// For each byte, the positions of its set bits.
static SET_BITS: [[u8; 8]; 256] = {
    let (mut table, mut byte) = ([[0; 8]; 256], 0usize);
    while byte < 256 {
        let mut rest = byte;
        while rest != 0 {
            table[byte][(byte ^ rest).count_ones() as usize] = rest.trailing_zeros() as u8;
            rest &= rest - 1;
        }
        byte += 1;
    }
    table
};

/// Whether the texts at `a` and `b` agree for `length` bytes. Each must be followed by a [`STRIDE`].
#[inline(always)]
pub fn agree<S: Simd>(simd: S, mut a: &[u8], mut b: &[u8], mut length: usize) -> bool {
    while let (Some(of_a), Some(of_b)) = (a.split_first_chunk(), b.split_first_chunk()) {
        let same = u8x64::load_array_ref(simd, of_a.0).simd_eq(u8x64::load_array_ref(simd, of_b.0));
        let same = same.to_bitmask().trailing_ones() as usize;
        if same >= length {
            return true;
        } else if same < STRIDE {
            return false;
        }
        (a, b, length) = (of_a.1, of_b.1, length - STRIDE);
    }
    false
}

/// The position of `byte` in the first [`STRIDE`] of `text`.
#[inline(always)]
pub fn find_near<S: Simd>(simd: S, text: &[u8], byte: u8) -> Option<usize> {
    let found = u8x64::from_slice(simd, text.get(..STRIDE)?).simd_eq(byte).to_bitmask();
    (found != 0).then(|| found.trailing_zeros() as usize)
}
