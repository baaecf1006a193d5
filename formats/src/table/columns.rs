//! A table in memory.

use hashbrown::DefaultHashBuilder;
use indexmap::IndexSet;
use std::collections::BTreeMap;
use std::fmt::{Display, Write};
use wavetally_engine::Number;

/// What a column holds. Any cell may be null.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// Text. Each distinct text is kept once.
    Text,
    /// An id, a position or a size.
    Integer,
    /// A count, which may need all 64 bits.
    Count,
    /// A float. A count that it would round is kept beside it, and is exact in CSV and JSON.
    Real,
    /// True or false.
    Boolean,
}

/// One cell.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub enum Field<'a> {
    /// No value.
    Null,
    /// Text.
    Text(&'a str),
    /// Text, from something that displays. It is read back as [`Text`](Self::Text).
    Shown(&'a dyn Display),
    /// A whole number.
    Whole(u64),
    /// A float. One that is not finite becomes null.
    Real(f64),
    /// True or false.
    Boolean(bool),
}

impl<'a> From<&'a str> for Field<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text)
    }
}

impl From<Number> for Field<'_> {
    fn from(number: Number) -> Self {
        match number {
            Number::Count(count) => Self::Whole(count),
            Number::Real(real) => Self::Real(real),
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Column {
    pub name: String,
    pub kind: Kind,
    /// A bit for each row, from the lowest: set unless the cell is null.
    pub validity: Vec<u8>,
    /// For each row: its number, the bits of its float, or the position of its text in `texts`.
    pub values: Vec<u64>,
    pub texts: IndexSet<String, DefaultHashBuilder>,
    /// The counts that a float rounds, by row.
    pub exact: BTreeMap<usize, u64>,
}

impl Column {
    fn new(name: &str, kind: Kind) -> Self {
        Self {
            name: name.into(),
            kind,
            validity: Vec::new(),
            values: Vec::new(),
            texts: IndexSet::default(),
            exact: BTreeMap::new(),
        }
    }

    /// A field of another kind than the column's becomes null.
    #[inline(always)]
    fn push(&mut self, field: Field<'_>, shown: &mut String) {
        let row = self.values.len();
        let value = match (field, self.kind) {
            (Field::Text(text), Kind::Text) => Some(self.position_of(text)),
            (Field::Shown(text), Kind::Text) => {
                shown.clear();
                write!(shown, "{text}").ok().map(|()| self.position_of(shown))
            }
            (Field::Whole(whole), Kind::Integer | Kind::Count) => Some(whole),
            (Field::Whole(count), Kind::Real) => {
                if count > 1 << f64::MANTISSA_DIGITS {
                    self.exact.insert(row, count);
                }
                Some((count as f64).to_bits())
            }
            (Field::Real(real), Kind::Real) => real.is_finite().then_some(real.to_bits()),
            (Field::Boolean(is_true), Kind::Boolean) => Some(is_true.into()),
            _ => None,
        };
        if row.is_multiple_of(8) {
            self.validity.push(0);
        }
        self.validity[row / 8] |= u8::from(value.is_some()) << (row % 8);
        self.values.push(value.unwrap_or(0));
    }

    #[inline]
    fn position_of(&mut self, text: &str) -> u64 {
        // An empty string points at no memory, which makes glibc's AVX-512 comparison very slow.
        let is_same = |known: &String| known.is_empty() && text.is_empty() || known == text;
        // Most rows repeat most texts of the row before.
        if let Some(&last) = self.values.last()
            && self.texts.get_index(last as usize).is_some_and(is_same)
        {
            return last;
        }
        let known = self.texts.get_index_of(text);
        known.unwrap_or_else(|| self.texts.insert_full(text.into()).0) as u64
    }

    #[inline]
    pub fn value(&self, row: usize) -> Option<u64> {
        (self.validity.get(row / 8)? >> (row % 8) & 1 == 1).then(|| self.values[row])
    }

    #[inline]
    pub fn get(&self, row: usize) -> Field<'_> {
        let Some(value) = self.value(row) else { return Field::Null };
        match self.kind {
            Kind::Text => Field::Text(&self.texts[value as usize]),
            Kind::Integer | Kind::Count => Field::Whole(value),
            Kind::Real => match self.exact.get(&row) {
                Some(&count) => Field::Whole(count),
                None => Field::Real(f64::from_bits(value)),
            },
            Kind::Boolean => Field::Boolean(value != 0),
        }
    }
}

/// Named columns of one length.
#[derive(Clone, Debug, Default)]
pub struct Table {
    pub(super) columns: Vec<Column>,
    /// Room to format a [`Field::Shown`].
    shown: String,
}

impl Table {
    /// A table with these columns and no rows.
    pub fn new(columns: &[(&str, Kind)]) -> Self {
        let columns = columns.iter().map(|&(name, kind)| Column::new(name, kind)).collect();
        Self { columns, shown: String::new() }
    }

    /// Adds a row. Columns past the end of `fields` get null.
    #[inline]
    pub fn push(&mut self, fields: &[Field<'_>]) {
        for (position, column) in self.columns.iter_mut().enumerate() {
            column.push(fields.get(position).copied().unwrap_or(Field::Null), &mut self.shown);
        }
    }

    /// How many rows it has.
    pub fn rows(&self) -> usize {
        self.columns.first().map_or(0, |column| column.values.len())
    }

    /// The names of its columns.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.columns.iter().map(|column| column.name.as_str())
    }

    /// One cell; null if there is no such row or column.
    pub fn get(&self, row: usize, column: &str) -> Field<'_> {
        let column = self.columns.iter().find(|found| found.name == column);
        column.map_or(Field::Null, |column| column.get(row))
    }

    /// Removes every row, and keeps the memory.
    pub fn clear(&mut self) {
        for column in &mut self.columns {
            column.validity.clear();
            column.values.clear();
            column.texts.clear();
            column.exact.clear();
        }
    }

    /// Moves every row to a new table, without a copy.
    pub fn take_rows(&mut self) -> Self {
        let take = |column: &mut Column| {
            let empty = Column::new(&column.name, column.kind);
            std::mem::replace(column, empty)
        };
        Self { columns: self.columns.iter_mut().map(take).collect(), shown: String::new() }
    }

    /// A column `exact_count`, for formats in which `value` can only be a float. It is null unless
    /// that rounds a count.
    #[cfg(any(feature = "arrow", feature = "parquet"))]
    pub(super) fn exact_counts(&self) -> Option<Column> {
        let value = self.columns.iter().find(|column| column.name == "value")?;
        let mut counts = Column::new("exact_count", Kind::Count);
        counts.validity = vec![0; value.validity.len()];
        counts.values = vec![0; value.values.len()];
        for (&row, &count) in &value.exact {
            counts.validity[row / 8] |= 1 << (row % 8);
            counts.values[row] = count;
        }
        Some(counts)
    }
}
