//! Gives the rows of CSV text one by one, with each cell where it lies. A line that is not
//! [simple](super::split) is [unquoted](super::unquote) in its place.

use super::bounded::MAX_ROW_BYTES;
use super::repeats::{self, Label};
use super::split::{STRIDE, SimpleRow, SplitLines};
use super::unquote::Unquoter;
use fearless_simd::{Level, dispatch};
use std::io::{self, Read};
use std::ops::Range;

/// Reads start small, since often only the first rows are wanted.
const FIRST_READ_BYTES: usize = 8 << 10;
const READ_BYTES: usize = 128 << 10;
/// Lines are split, and handed on in a batch, this many at a time.
const LINES_AT_ONCE: usize = 256;

/// The cells of a table's current row.
pub struct Cells {
    text: Box<dyn Read + Send>,
    pub separator: u8,
    /// Set if more may follow `text`, which must then not end within quotes.
    pub is_part: bool,
    pub level: Level,
    /// `length` bytes of text, a line end that stops every search, and a [`STRIDE`].
    bytes: Vec<u8>,
    length: usize,
    /// The first byte that has not been used.
    next: usize,
    /// How much of the text came before `bytes`, and its last byte.
    offset: u64,
    last_dropped: u8,
    /// Set once the text has ended: to why, if it has ended early.
    end: Option<io::Result<()>>,
    /// The row and some after it, if they are simple. Else the row alone.
    split: SplitLines,
    lines_taken: usize,
    lines_at_once: usize,
    /// The row's first place among the starts of cells, and its number of cells.
    first: usize,
    count: usize,
    /// Set if the row's cells are as they were written, with their quotes.
    is_simple: bool,
    /// How many lines lie before the row, and before `next`.
    lines_before_row: u64,
    lines: u64,
    /// The last byte of the text that has been read.
    pub last_byte: u8,
    unquoter: Option<Box<Unquoter>>,
}

impl Cells {
    pub fn new(text: Box<dyn Read + Send>, separator: u8) -> Self {
        Self {
            text,
            separator,
            is_part: false,
            level: Level::new(),
            bytes: Vec::new(),
            length: 0,
            next: 0,
            offset: 0,
            last_dropped: 0,
            end: None,
            split: SplitLines::default(),
            lines_taken: 0,
            lines_at_once: LINES_AT_ONCE,
            first: 0,
            count: 0,
            is_simple: false,
            lines_before_row: 0,
            lines: 0,
            last_byte: 0,
            unquoter: None,
        }
    }

    /// Moves to the next row, if there is one.
    #[inline(always)]
    pub fn advance(&mut self) -> io::Result<bool> {
        self.lines_before_row = self.lines;
        let is_split = self.lines_taken < self.split.lines.len();
        if is_split { Ok(self.simple_row()) } else { self.advance_to_unsplit() }
    }

    fn advance_to_unsplit(&mut self) -> io::Result<bool> {
        loop {
            let unused = &self.bytes[self.next..self.length];
            let blank = unused.iter().take_while(|byte| matches!(byte, b'\n' | b'\r')).count();
            self.lines += line_ends(self.last_used(), &unused[..blank]);
            self.next += blank;
            let has_text = self.next < self.length;
            self.lines_before_row = self.lines;
            if has_text && (self.simple_row() || self.any_row()) {
                return Ok(true);
            }
            if !self.read_more()? {
                self.count = 0;
                return Ok(false);
            }
        }
    }

    fn last_used(&self) -> u8 {
        self.bytes[..self.next].last().copied().unwrap_or(self.last_dropped)
    }

    /// Takes the next row if it is a whole simple line.
    #[inline(always)]
    fn simple_row(&mut self) -> bool {
        if self.lines_taken == self.split.lines.len() {
            self.split_more();
        }
        let Some(places) = self.split.lines.get(self.lines_taken) else { return false };
        let row = self.split.row(&self.bytes, places);
        self.lines_taken += 1;
        self.first = places.start as usize;
        self.count = row.len();
        self.is_simple = true;
        self.next = row.next_line(self.length);
        self.lines += 1;
        true
    }

    #[inline(never)]
    fn split_more(&mut self) {
        let Self { bytes, split, separator, lines_at_once, .. } = self;
        let within = self.next..self.length;
        dispatch!(self.level, simd => split.split(simd, bytes, within, *separator, *lines_at_once));
        self.lines_taken = 0;
    }

    /// Takes the next row if it is whole.
    #[cold]
    fn any_row(&mut self) -> bool {
        let (before, text) = (self.last_used(), &self.bytes[self.next..self.length]);
        let is_last = matches!(self.end, Some(Ok(()))) && !self.is_part;
        if !is_last && memchr::memchr2(b'\n', b'\r', text).is_none() {
            return false;
        }
        let unquoter = self.unquoter.get_or_insert_with(|| Unquoter::new(self.separator).into());
        let Some(read) = unquoter.read(text, is_last) else { return false };
        self.lines += line_ends(before, &text[..read]);
        self.first = 0;
        self.count = unquoter.cells().len();
        // Without their quotes, the cells fit where the row was.
        self.split.starts.resize(self.split.starts.len().max(self.count + 1), 0);
        self.split.starts[0] = self.next as u32;
        for (cell, content) in unquoter.cells().enumerate() {
            self.bytes[self.split.starts[cell] as usize..][..content.len()]
                .copy_from_slice(content);
            self.split.starts[cell + 1] = self.split.starts[cell] + content.len() as u32 + 1;
        }
        self.is_simple = false;
        self.next += read;
        true
    }

    /// Keeps what has not been used, and reads more after it. `false` if the text had ended.
    #[cold]
    fn read_more(&mut self) -> io::Result<bool> {
        let kept = self.length - self.next;
        if self.end.is_none() && kept as u64 > MAX_ROW_BYTES {
            let most = MAX_ROW_BYTES >> 20;
            let cause = format!("a row is longer than {most} MiB; look for an unclosed quote");
            self.end = Some(Err(io::Error::other(cause)));
        }
        if matches!(self.end, Some(Ok(()))) && kept > 0 {
            self.end = Some(Err(io::Error::other("a part of the file ends within a row")));
        }
        if let Some(end) = &mut self.end {
            self.next = self.length;
            return std::mem::replace(end, Ok(())).map(|()| false);
        }
        self.last_dropped = self.last_used();
        self.bytes.copy_within(self.next..self.length, 0);
        self.offset += self.next as u64;
        self.next = 0;
        self.length = kept;
        let usual = (self.offset as usize).clamp(FIRST_READ_BYTES, READ_BYTES);
        let wanted = usual.max((2 * kept).min(MAX_ROW_BYTES as usize + 1));
        self.bytes.resize(self.bytes.len().max(wanted + 1 + STRIDE), 0);
        while self.length < wanted && self.end.is_none() {
            match self.text.read(&mut self.bytes[self.length..wanted]) {
                Ok(0) => self.end = Some(Ok(())),
                Ok(more) => {
                    self.length += more;
                    self.last_byte = self.bytes[self.length - 1];
                }
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => self.end = Some(Err(error)),
            }
        }
        self.bytes[self.length] = b'\n';
        Ok(true)
    }

    /// The row, if it is simple.
    #[inline(always)]
    pub fn simple(&self) -> Option<SimpleRow<'_>> {
        let places = self.first as u32..(self.first + self.count + 1) as u32;
        self.is_simple.then(|| self.split.row(&self.bytes, &places))
    }

    /// The text, how it is split, and the places of the row and of the simple ones after it.
    pub fn simple_rows(&self) -> (&[u8], &SplitLines, &[Range<u32>]) {
        let lines = if self.is_simple { &self.split.lines[self.lines_taken - 1..] } else { &[] };
        (&self.bytes, &self.split, lines)
    }

    /// Moves on by `count` of those [`simple_rows`](Self::simple_rows).
    pub fn pass_simple_rows(&mut self, count: usize) {
        let Some(before_last) = count.checked_sub(1) else { return };
        self.lines += before_last as u64;
        self.lines_before_row = self.lines;
        self.lines_taken += before_last;
        self.simple_row();
    }

    /// The text, and the part of it that has been read from the row on.
    pub fn text_from_row(&self) -> (&[u8], Range<usize>) {
        (&self.bytes, self.start(0)..self.length)
    }

    /// Moves to the simple row at `start` of that text, which lies `lines` further on.
    pub fn jump_to(&mut self, start: usize, lines: u64) {
        self.lines_taken = self.split.lines.len();
        self.next = start;
        self.lines_before_row += lines;
        self.lines = self.lines_before_row;
        self.simple_row();
    }

    /// Passes over the lines that repeat the row, as [`repeats::take`] does. `take` is given each value
    /// as by [`onward`](Self::onward).
    #[inline]
    pub fn take_repeats(
        &mut self,
        name: usize,
        labels: &[Label],
        mut take: impl FnMut(&[u8], usize) -> bool,
    ) {
        // Most lines will need no splitting.
        self.lines_at_once = 1;
        let Some(row) = self.simple() else { return };
        let (lines, next) = dispatch!(self.level, simd => repeats::take(
            simd,
            (row, self.length),
            name,
            labels,
            #[inline(always)]
            |value| take(&row.text[value.start..], value.len()),
        ));
        self.lines_taken = self.split.lines.len();
        self.next = next;
        self.lines += lines as u64;
    }

    /// The line on which the row starts, counted from 1.
    pub fn line(&self) -> u64 {
        self.lines_before_row + 1
    }

    /// How many bytes of the text lie before the row.
    pub fn row_offset(&self) -> u64 {
        self.offset + self.start(0) as u64
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.count
    }

    #[inline(always)]
    fn start(&self, column: usize) -> usize {
        self.split.starts[self.first + column] as usize
    }

    #[inline(always)]
    fn content(&self, column: usize) -> Range<usize> {
        let (start, end) = (self.start(column), self.start(column + 1) - 1);
        if self.bytes[start] == b'"' && self.is_simple { start + 1..end - 1 } else { start..end }
    }

    /// The text, and where in it the cells of these columns are written, with any quotes.
    #[inline(always)]
    pub fn written<'a>(
        &'a self,
        columns: &'a [usize],
    ) -> (&'a [u8], impl ExactSizeIterator<Item = Range<usize>>) {
        let starts = &self.split.starts[self.first..];
        let place = |&column: &usize| {
            let (next, start) = (starts[column + 1], starts[column]);
            start as usize..next as usize - 1
        };
        (&self.bytes, columns.iter().map(place))
    }

    /// The text from a cell's content on, and the length of that content.
    #[inline(always)]
    pub fn onward(&self, column: usize) -> (&[u8], usize) {
        let content = self.content(column);
        (&self.bytes[content.start..], content.end - content.start)
    }

    #[inline]
    pub fn iter_from(&self, first: usize) -> impl Iterator<Item = &[u8]> {
        (first..self.count).map(|column| &self[column])
    }
}

/// How many lines end in `text`, which follows the byte `before`.
pub fn line_ends(before: u8, text: &[u8]) -> u64 {
    let (mut lines, mut previous) = (0, before);
    for &byte in text {
        lines += u64::from(byte == b'\r' || (byte == b'\n' && previous != b'\r'));
        previous = byte;
    }
    lines
}

impl std::ops::Index<usize> for Cells {
    type Output = [u8];

    #[inline(always)]
    fn index(&self, column: usize) -> &[u8] {
        debug_assert!(column < self.count);
        &self.bytes[self.content(column)]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    /// The rows of `text`. Lines that repeat a row but for its third cell are taken as repeats.
    fn ours(text: &str, with_repeats: bool) -> Vec<Vec<Vec<u8>>> {
        let mut cells = Cells::new(Box::new(io::Cursor::new(text.to_owned())), b',');
        let mut label = Label::default();
        let mut rows = Vec::<Vec<_>>::new();
        while cells.advance().unwrap() {
            let mut row: Vec<_> = cells.iter_from(0).map(<[u8]>::to_vec).collect();
            rows.push(row.clone());
            if with_repeats && row.len() > 2 {
                label.copy(cells.simple(), 1);
                cells.take_repeats(1, &vec![label.clone(); 5], |text, length| {
                    let value = &text[..length];
                    row[2] = value.to_vec();
                    let is_number = value.iter().all(u8::is_ascii_digit);
                    rows.extend(is_number.then(|| row.clone()));
                    is_number
                });
            }
        }
        rows
    }

    fn plain(text: &str) -> Vec<Vec<Vec<u8>>> {
        let mut builder = csv::ReaderBuilder::new();
        let reader = builder.has_headers(false).flexible(true).from_reader(text.as_bytes());
        reader
            .into_byte_records()
            .map(|row| row.unwrap().iter().map(<[u8]>::to_vec).collect())
            .collect()
    }

    /// Rows that mostly repeat one another, with every kind of quote and line end in a few.
    fn table() -> impl Strategy<Value = String> {
        let usual = prop::sample::select(vec!["1", "23", "\"4\"", "", "\"a,b\"", "\"\""])
            .prop_map(String::from);
        let cell = prop_oneof![12 => usual, 1 => "[a,\"\r\n ]{0,5}", 1 => "\"?[x,]{20,700}\"?"];
        let line_end = prop::sample::select(vec!["\n", "\n", "\r\n", "\r", "\n\n", ""]);
        let run = (
            prop::collection::vec(cell.clone(), 1..6),
            prop::collection::vec(cell, 1..12),
            line_end,
        );
        let lines = |(mut cells, middles, line_end): (Vec<String>, Vec<String>, &str)| {
            let line = |middle| {
                let at = 2.min(cells.len() - 1);
                cells[at] = middle;
                cells.join(",") + line_end
            };
            middles.into_iter().map(line).collect::<String>()
        };
        prop::collection::vec(run.prop_map(lines), 0..40).prop_map(|runs| runs.concat())
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn the_cells_are_those_of_a_plain_reader(text in table(), with_repeats: bool) {
            prop_assert_eq!(ours(&text, with_repeats), plain(&text));
        }
    }

    #[test]
    fn a_row_knows_its_line_past_blank_lines_and_quoted_line_breaks() {
        for line_end in ["\n", "\r\n", "\r"] {
            // One of these lengths puts the end of a read within a line end.
            for length in FIRST_READ_BYTES - 4..FIRST_READ_BYTES {
                let text = format!("a,{}||\"c|d\",e|f,g|h,i", "b".repeat(length));
                let text = io::Cursor::new(text.replace('|', line_end));
                let mut cells = Cells::new(Box::new(text), b',');
                let lines = std::iter::from_fn(|| cells.advance().unwrap().then(|| cells.line()));
                assert_eq!(Vec::from_iter(lines), [1, 3, 5, 6], "{line_end:?}, {length}");
            }
        }
    }
}
