//! What the values of a dispatch are.

use hashbrown::HashSet;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use wavetally_engine::Shape;

/// The most values that one dispatch may have in one file.
pub const MAX_VALUES: usize = 1 << 20;
/// The most different sets of counters that the dispatches of one profile may have.
pub const MAX_COLUMN_SETS: usize = 4096;

pub(super) const ACCUMULATOR: &str = "SQ_ACCUM_PREV_HIRES";

/// A counter or derived metric that a file has values of.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Column {
    /// Its name in the file, such as `TCC_HIT_sum` or `TCC_HIT[3]`.
    pub name: String,
    /// The level counter that it is the accumulation of.
    pub accumulates: Option<String>,
    /// Which of the file's runs counted it.
    pub pass: usize,
    /// Its values: 1, or one for each instance in the order in which the hardware is read.
    pub width: usize,
    /// The dimensions of those values, if the file says.
    #[serde(with = "super::schema::stored_shape")]
    pub shape: Option<Box<Shape>>,
}

impl Column {
    /// A column of one value.
    pub fn new(name: &str, pass: usize) -> Self {
        let accumulates = name.strip_suffix("_ACCUM").map(String::from);
        Self { name: name.into(), accumulates, pass, width: 1, shape: None }
    }

    /// `X` and `i`, if the name is `X[i]`.
    pub fn indexed(&self) -> Option<(&str, usize)> {
        let (stem, index) = self.name.strip_suffix(']')?.split_once('[')?;
        Some((stem, index.parse().ok()?))
    }
}

/// The columns of a [`Row`](super::Row), in the order of its values.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Columns {
    /// The columns.
    pub list: Vec<Column>,
    /// Set if the timestamps come from another run than the counts.
    pub timed_apart: bool,
    /// Set if the file may have joined several runs without saying so.
    pub passes_unknown: bool,
    /// Set if `X[i]` may be the sum of instance `i` over the XCCs, as rocprof v1 has it.
    pub indexes_sum_xccs: bool,
    /// Set if they are a dump's, where a row without values is a dispatch that was only timed.
    pub is_dump: bool,
    /// The name of a table with a row for each dispatch, without its extensions.
    pub(super) table: Option<String>,
}

impl Columns {
    /// Columns of one pass.
    pub fn new(list: Vec<Column>) -> Self {
        Self { list, ..Self::default() }
    }

    /// Columns from names, each with its number of values. Neighbours of one name are instances,
    /// and a name that comes again later begins another pass.
    pub(super) fn from_names<'a>(names: impl Iterator<Item = (&'a str, usize)>) -> Self {
        let mut list = Vec::<Column>::new();
        let mut seen = HashSet::new();
        let mut pass = 0;
        for (name, width) in names {
            if let Some(last) = list.last_mut().filter(|last| last.name == name) {
                last.width += width;
                continue;
            }
            pass += usize::from(seen.contains(&(name, pass)));
            seen.insert((name, pass));
            list.push(Column { width, ..Column::new(name, pass) });
        }
        Self::new(list)
    }

    /// Whether each has a counter that the other lacks, as the groups of a rotation do.
    pub(super) fn takes_turns_with(&self, other: &Self) -> bool {
        let [a, b] = [self.names(), other.names()];
        !a.is_subset(&b) && !b.is_subset(&a)
    }

    /// The same columns, whichever file they are in.
    pub fn without_file_name(&self) -> Self {
        Self { table: None, ..self.clone() }
    }

    /// How many values they have.
    pub fn width(&self) -> usize {
        self.list.iter().map(|column| column.width).sum()
    }

    pub(super) fn names(&self) -> BTreeSet<&str> {
        self.list.iter().map(|column| column.name.as_str()).collect()
    }

    /// Each column with the position of its first value.
    pub fn positions(&self) -> impl Iterator<Item = (usize, &Column)> {
        self.list.iter().scan(0, |next, column| {
            *next += column.width;
            Some((*next - column.width, column))
        })
    }
}
