//! Lines that repeat a row in all but a name and its value, as the lines of one dispatch do.
//! Comparing them with that row is far quicker than splitting them.

use super::split::{STRIDE, SimpleRow, agree, find_near};
use fearless_simd::Simd;
use std::ops::Range;

/// The text of a line from the start of a name's cell to the content of the value after it.
/// The default one is that of no line.
#[derive(Clone, Default)]
pub struct Label {
    /// With a [`STRIDE`] after it.
    text: Vec<u8>,
    length: usize,
}

impl Label {
    /// Becomes the label of `row`, whose name is in column `name`.
    pub fn copy(&mut self, row: Option<SimpleRow<'_>>, name: usize) {
        self.text.clear();
        self.length = 0;
        if let Some(row) = row {
            self.text.extend_from_slice(&row.text[row.start(name)..row.content(name + 1).start]);
            self.length = self.text.len();
            self.text.resize(self.length + STRIDE, 0);
        }
    }

    #[inline(always)]
    pub fn is_of<S: Simd>(&self, simd: S, row: SimpleRow<'_>, name: usize) -> bool {
        let start = row.start(name);
        start + self.length == row.content(name + 1).start
            && agree(simd, &row.text[start..], &self.text, self.length)
    }
}

/// Passes over the lines after `row` for as long as each is that row with the next of `labels`, and
/// with a value that `take` accepts. That must be a number, and so hold no separator or quote. It
/// is given by its place in the text.
///
/// The row's text has `length` bytes. Gives the lines passed over, and where the next one starts.
#[inline(always)]
pub fn take<S: Simd>(
    simd: S,
    (row, length): (SimpleRow<'_>, usize),
    name: usize,
    labels: &[Label],
    mut take: impl FnMut(Range<usize>) -> bool,
) -> (usize, usize) {
    let (text, mut next) = (row.text, row.next_line(length));
    if text[next - 1] != b'\n' {
        return (0, next);
    }
    let before = row.start(0)..row.start(name);
    let after = row.content(name + 1).end..next;
    let value_end = text[after.start];
    for (taken, label) in labels.iter().enumerate() {
        let label_start = next + before.len();
        let value_start = label_start + label.length;
        let is_alike = value_start < length
            && label.length > 0
            && agree(simd, &text[next..], &text[before.start..], before.len())
            && agree(simd, &text[label_start..], &label.text, label.length)
            && (text[value_start - 1] == b'"') == (value_end == b'"');
        if !is_alike {
            return (taken, next);
        }
        let Some(value_length) = find_near(simd, &text[value_start..], value_end) else {
            return (taken, next);
        };
        let rest = &text[value_start + value_length..];
        let end = value_start + value_length + after.len();
        let is_whole = end <= length && agree(simd, rest, &text[after.start..], after.len());
        if !is_whole || !take(value_start..value_start + value_length) {
            return (taken, next);
        }
        next = end;
    }
    (labels.len(), next)
}
