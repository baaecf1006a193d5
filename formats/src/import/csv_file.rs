//! Rows of separated text, below whatever a spreadsheet has put above the header.

use super::bounded::Unzipped;
use super::cells::{Cells, line_ends};
use super::names::{has_key, key};
use super::number::{self, Parsed};
use super::{Cause, ImportError, Result, Tables};
use encoding_rs_io::DecodeReaderBytesBuilder;
use std::borrow::Cow;
use std::cell::Cell;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::{Path, PathBuf};

/// How far into a file its header is looked for.
const HEAD_BYTES: u64 = 256 << 10;
const HEAD_LINES: usize = 40;
const SEPARATORS: [u8; 3] = *b",;\t";

/// A text file, perhaps compressed, whose start has been read.
pub struct Text {
    head: Vec<u8>,
    rest: Box<dyn Read + Send>,
}

impl Text {
    pub(super) fn open(path: &Path) -> Result<Self> {
        let text = Self::read(path).map_err(|error| Cause::from(error).at(path))?;
        if text.head.is_empty() { Err(Cause::Empty.at(path)) } else { Ok(text) }
    }

    fn read(path: &Path) -> io::Result<Self> {
        let mut file = BufReader::new(File::open(path)?);
        let head_len = file.get_ref().metadata()?.len().min(HEAD_BYTES);
        let bytes: Box<dyn Read + Send> = if file.fill_buf()?.starts_with(&[0x1f, 0x8b]) {
            Box::new(Unzipped::new(file))
        } else {
            Box::new(file)
        };
        let mut rest =
            DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
        let mut head = Vec::with_capacity(head_len as usize);
        rest.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
        Ok(Self { head, rest: Box::new(rest) })
    }

    /// Its first 256 KiB.
    pub fn head(&self) -> &[u8] {
        &self.head
    }

    /// Everything from byte `start` on.
    pub fn reader(self, start: usize) -> Box<dyn Read + Send> {
        let mut head = Cursor::new(self.head);
        head.set_position(start as u64);
        Box::new(head.chain(self.rest))
    }
}

/// The offset of the first line that names one of `keys`, the lines above it, and its separator.
pub fn find_header(head: &[u8], keys: &[&str]) -> Option<(usize, u64, u8)> {
    let mut start = 0;
    let ends = memchr::memchr2_iter(b'\r', b'\n', head).map(|at| at + 1).chain([head.len()]);
    for end in ends.take(2 * HEAD_LINES) {
        let line = &head[start..end];
        let names_key = |&separator: &u8| {
            memchr::memchr(separator, line).is_some()
                && keys.iter().any(|key| has_cell(line, separator, key))
        };
        if let Some(separator) = SEPARATORS.into_iter().find(names_key) {
            return Some((start, line_ends(0, &head[..start]), separator));
        }
        start = end;
    }
    None
}

/// Whether a cell of `line` has this key. Only those with its last letter are looked at, since a
/// line may have thousands of numbers.
fn has_cell(mut line: &[u8], separator: u8, key: &str) -> bool {
    let Some(last) = key.bytes().last() else { return false };
    while let Some(at) = memchr::memchr2(last, last.to_ascii_uppercase(), line) {
        let is_separator = |&byte: &u8| byte == separator;
        let start = line[..at].iter().rposition(is_separator).map_or(0, |before| before + 1);
        let end = line[at..].iter().position(is_separator).map_or(line.len(), |more| at + more);
        if has_key(&line[start..end], key) {
            return true;
        }
        line = &line[end..];
    }
    false
}

/// A cell without the spaces around it, and the quotes that such spaces keep from being read.
pub fn unpadded(cell: &[u8]) -> &[u8] {
    match cell.trim_ascii() {
        [b'"', inner @ .., b'"'] if inner.len() + 2 < cell.len() => inner.trim_ascii(),
        trimmed => trimmed,
    }
}

fn text_of(cell: &[u8]) -> Cow<'_, str> {
    String::from_utf8_lossy(unpadded(cell))
}

pub struct CsvFile {
    pub path: PathBuf,
    pub names: Vec<String>,
    pub cells: Cells,
    /// How many rows [`advance_sound`](Self::advance_sound) has left out.
    pub skipped_rows: u64,
    /// Known from the start if commas part the cells.
    decimal: Cell<Option<char>>,
    /// The first cell of the header, as it is written.
    first_heading: Vec<u8>,
    lines_above: u64,
    /// How many bytes of the text lie before those of `cells`.
    bytes_above: u64,
}

impl CsvFile {
    /// The table whose header names one of `keys`, if there is one.
    pub fn new(path: &Path, text: Text, keys: &[&str]) -> Result<Option<Self>> {
        let Some((start, lines_above, separator)) = find_header(&text.head, keys) else {
            return Ok(None);
        };
        let mut table = Self {
            path: path.into(),
            names: Vec::new(),
            cells: Cells::new(text.reader(start), separator),
            skipped_rows: 0,
            decimal: Cell::new((separator == b',').then_some('.')),
            first_heading: Vec::new(),
            lines_above,
            bytes_above: start as u64,
        };
        table.read_row()?;
        table.first_heading = table.cells.iter_from(0).next().unwrap_or_default().into();
        table.names = (0..table.cells.len()).map(|column| table.text(column)).collect();
        while table.names.pop_if(|name| name.is_empty()).is_some() {}
        Ok(Some(table))
    }

    /// A table with the same header, whose rows are `text`. That starts at byte `offset` of the file.
    pub fn with_rows(&self, text: Box<dyn Read + Send>, offset: u64) -> Self {
        Self {
            path: self.path.clone(),
            names: self.names.clone(),
            cells: Cells::new(text, self.cells.separator),
            skipped_rows: 0,
            decimal: self.decimal.clone(),
            first_heading: self.first_heading.clone(),
            lines_above: 0,
            bytes_above: offset,
        }
    }

    /// How many bytes of the file's text lie before the row.
    pub fn row_offset(&self) -> u64 {
        self.bytes_above + self.cells.row_offset()
    }

    #[inline(always)]
    fn read_row(&mut self) -> Result<bool> {
        self.cells.advance().map_err(|error| Cause::Io(error).at(&self.path))
    }

    /// Moves to the next row of data, if there is one.
    #[inline(always)]
    pub fn advance(&mut self) -> Result<bool> {
        while self.read_row()? {
            let starts_as_data = |cell: &[u8]| {
                cell.first().is_some_and(u8::is_ascii_alphanumeric) && cell != self.first_heading
            };
            let fits = self.cells.len() == self.names.len() && !self.names.is_empty();
            if (fits && starts_as_data(&self.cells[0])) || self.is_data()? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The same, but a row that does not fit the header is left out and noted in `tables`.
    #[inline(always)]
    pub fn advance_sound(&mut self, tables: &mut Tables) -> Result<bool> {
        loop {
            match self.advance() {
                Err(error) if error.line.is_some() => {
                    self.skipped_rows += 1;
                    tables.skip_row(error)?;
                }
                outcome => return outcome,
            }
        }
    }

    /// Whether the file, once read to the end, stops on a digit and without a line end.
    pub fn ends_in_digit(&self) -> bool {
        self.cells.last_byte.is_ascii_digit()
    }

    #[cold]
    fn is_data(&self) -> Result<bool> {
        let is_filler = |cell: &[u8]| matches!(cell.trim_ascii(), b"" | b"```");
        let cells = || self.cells.iter_from(0);
        if cells().all(is_filler) {
            return Ok(false);
        }
        let (found, expected) = (self.cells.len(), self.names.len());
        if found < expected || self.cells.iter_from(expected).any(|c| !c.trim_ascii().is_empty()) {
            return Err(self.error(Cause::CellCount { found, expected }));
        }
        let repeats_header = cells().zip(&self.names).all(|(cell, name)| text_of(cell) == *name);
        Ok(!repeats_header)
    }

    pub fn text(&self, column: usize) -> String {
        text_of(&self.cells[column]).into()
    }

    /// The position of the column with this name, whatever its case and punctuation.
    pub fn column(&self, name: &'static str) -> Result<usize> {
        let wanted = key(name.as_bytes());
        let is_wanted = |other: &String| has_key(other.as_bytes(), &wanted);
        let position = self.names.iter().position(is_wanted);
        position.ok_or_else(|| Cause::MissingColumn(name).at(&self.path))
    }

    /// Each column's name with its text in this row.
    pub fn pairs(&self) -> Vec<(String, String)> {
        self.names.iter().enumerate().map(|(at, name)| (name.clone(), self.text(at))).collect()
    }

    #[inline(always)]
    pub fn point_is_decimal(&self) -> bool {
        self.decimal.get() == Some('.')
    }

    /// The cell, if it is a [plain](number::plain) count.
    #[inline(always)]
    pub fn plain(&self, column: usize) -> Option<u64> {
        let (text, length) = self.cells.onward(column);
        number::plain_count(text, length, self.point_is_decimal())
    }

    #[inline(always)]
    pub fn number(&self, column: usize) -> Result<Parsed> {
        self.plain(column).map_or_else(|| self.any_number(column), |whole| Ok(Parsed::Whole(whole)))
    }

    #[inline(never)]
    fn any_number(&self, column: usize) -> Result<Parsed> {
        let number = number::parse(&self.cells[column], &self.decimal);
        number.map_err(|problem| self.bad_number(column, problem))
    }

    #[inline(always)]
    pub fn whole(&self, column: usize) -> Result<u64> {
        match self.plain(column) {
            Some(whole) => Ok(whole),
            None => self.any_whole(column),
        }
    }

    #[inline(never)]
    fn any_whole(&self, column: usize) -> Result<u64> {
        // A whole number has no fraction, so a doubtful mark parts its thousands.
        let grouped = |error| {
            let read = |mark| number::parse(&self.cells[column], &Cell::new(Some(mark))).ok();
            let wholes = ['.', ','].into_iter().filter_map(read);
            wholes.max_by(|a, b| a.real().total_cmp(&b.real())).ok_or(error)
        };
        match self.number(column).or_else(grouped)? {
            Parsed::Whole(whole) => Ok(whole),
            Parsed::Blank => Err(self.blank(column)),
            other if other.real() >= 0.0 && other.real().fract() == 0.0 => Ok(other.real() as u64),
            _ => Err(self.bad_number(column, "is not a whole number; correct the cell")),
        }
    }

    pub fn blank(&self, column: usize) -> ImportError {
        self.error(Cause::Blank(self.names[column].escape_debug().to_string()))
    }

    pub fn bad_number(&self, column: usize, problem: &'static str) -> ImportError {
        let text = self.text(column).chars().take(40).collect();
        let column = self.names[column].escape_debug().to_string();
        self.error(Cause::Number { column, text, problem })
    }

    pub fn error(&self, cause: Cause) -> ImportError {
        ImportError { line: Some(self.cells.line() + self.lines_above), ..cause.at(&self.path) }
    }
}
