//! Many dispatches at once, held by column. That spares most of the work that a row costs.

use super::decimal_column::DecimalColumn;
use super::header_cache::HeaderCache;
use super::split::CellGrid;
use super::{JoinedDispatch, Numbers, Row, Tables};
use fearless_simd::Level;
use wavetally_engine::Number;

/// The fewest rows that are tried for a batch.
const FEWEST_TRIED: usize = 16;

/// The memory of a batch, which its source keeps.
#[derive(Default)]
pub struct BatchRows {
    /// For each dispatch, the position of its description in the [`HeaderCache`].
    pub descriptions: Vec<u32>,
    /// These two are empty if the table has no such columns.
    pub ids: Numbers,
    starts: Numbers,
    ends: Numbers,
    durations: Vec<f64>,
    /// A column for each value of a dispatch.
    pub values: Vec<Numbers>,
    sums: Vec<f64>,
    pub reader: DecimalColumn,
    /// How many dispatches the last batch had.
    last_len: usize,
}

impl BatchRows {
    pub fn clear(&mut self) {
        self.descriptions.clear();
        self.values.iter_mut().for_each(Numbers::clear);
    }

    pub fn len(&self) -> usize {
        self.descriptions.len()
    }

    /// How many rows to try. An odd number shows only once all are tried, and that wastes the
    /// work on those after it.
    pub fn most_len(&self) -> usize {
        FEWEST_TRIED.max(4 * self.last_len)
    }

    /// Reads the ids and times of its dispatches, and keeps those before the first that is odd.
    /// `id` and `times` are places in `grid`.
    pub fn read_heads(
        &mut self,
        text: (Level, &[u8]),
        (id, times): (Option<usize>, Option<[usize; 2]>),
        grid: CellGrid<'_>,
    ) {
        let Self { descriptions, ids, starts, ends, durations, reader, .. } = self;
        let [start, end] = times.map_or([None; 2], |both| both.map(Some));
        for (column, numbers) in [(id, ids), (start, starts), (end, ends)] {
            let Some(column) = column else { continue };
            reader.read(text, grid.column(column, descriptions.len()), numbers);
            descriptions.truncate(numbers.reals.first().map_or(numbers.len(), |&(at, _)| at));
        }
        durations.clear();
        if times.is_none() {
            return durations.resize(descriptions.len(), f64::NAN);
        }
        let pairs = self.starts.counts.iter().zip(&self.ends.counts);
        durations.extend(
            pairs.map(|(&start, &end)| end.checked_sub(start).map_or(-1, |ns| ns as i64) as f64),
        );
        if durations.iter().fold(false, |any, &ns| any | (ns <= 0.0)) {
            // Times that run backward get a warning.
            descriptions.truncate(durations.iter().take_while(|&&ns| ns >= 0.0).count());
            durations.iter_mut().filter(|ns| **ns == 0.0).for_each(|ns| *ns = f64::NAN);
        }
    }

    /// Ends the batch after its first `len` dispatches.
    pub fn end_at(&mut self, len: usize) {
        self.last_len = len;
        self.descriptions.truncate(len);
        self.durations.truncate(len);
        self.values.iter_mut().for_each(|column| column.truncate(len));
    }
}

/// The rows of a wide table, whose values are sure to be numbers but have not been read.
#[derive(Clone, Copy)]
pub struct UnreadValues<'a> {
    pub text: (Level, &'a [u8]),
    pub grid: CellGrid<'a>,
    /// The column of each value.
    pub cells: &'a [usize],
}

/// Neighbouring dispatches of a profile of one pass. They have the same columns, and no flags.
pub struct DispatchBatch<'a> {
    pub(super) rows: &'a mut BatchRows,
    pub(super) unread: Option<UnreadValues<'a>>,
    pub(super) cache: &'a HeaderCache,
    /// How many dispatches came before it.
    pub(super) earlier: u64,
    pub(super) columns: usize,
    pub(super) tables: &'a Tables,
}

impl<'a> DispatchBatch<'a> {
    /// A small number for each dispatch. Those with the same one differ only in their ids, times and
    /// values, in all the batches of a reader that have the same [`numbering`](Self::numbering).
    pub fn launch_numbers(&self) -> &[u32] {
        &self.rows.descriptions
    }

    /// It changes whenever the launch numbers take on another meaning.
    pub fn numbering(&self) -> (u64, usize) {
        (self.cache.generation, self.columns)
    }

    /// The nanoseconds of each dispatch; NaN if its timestamps are absent or useless.
    pub fn durations(&self) -> &[f64] {
        &self.rows.durations
    }

    /// The GPU, start and end of each dispatch that has a duration.
    pub fn times(&self) -> impl Iterator<Item = (u64, (u64, u64))> {
        let BatchRows { descriptions, starts, ends, .. } = &*self.rows;
        let gpus = descriptions.iter().map(|&at| self.cache.descriptions[at as usize].gpu);
        let times = starts.counts.iter().copied().zip(ends.counts.iter().copied());
        gpus.zip(times).filter(|(_, (start, end))| start < end)
    }

    /// Makes sure that [`values`](Self::values) has the columns at these positions.
    pub fn read_values(&mut self, positions: impl Iterator<Item = usize>) {
        positions.for_each(|position| self.read_column(position));
    }

    fn read_column(&mut self, position: usize) {
        let BatchRows { values, reader, descriptions, .. } = self.rows;
        if let Some(UnreadValues { text, grid, cells }) = self.unread
            && values[position].len() == 0
        {
            let written = grid.column(cells[position], descriptions.len());
            reader.read(text, written, &mut values[position]);
        }
    }

    /// For each position of a row's values, those of all dispatches. Empty until they are read.
    pub fn values(&self) -> &[Numbers] {
        &self.rows.values
    }

    /// For each dispatch, the sum of the values at these positions, whatever they are.
    pub fn real_sums(&mut self, positions: impl Iterator<Item = usize> + Clone) -> &[f64] {
        self.read_values(positions.clone());
        let BatchRows { sums, values, descriptions, .. } = self.rows;
        sums.clear();
        sums.resize(descriptions.len(), 0.0);
        positions.for_each(|position| values[position].add_to(sums));
        sums
    }

    /// One of its dispatches, written to `row`. It lacks its correlation id and its launch, and has 0 for each
    /// value that has not been read.
    pub fn dispatch<'r>(&self, at: usize, row: &'r mut Row) -> JoinedDispatch<'r>
    where
        'a: 'r,
    {
        let BatchRows { ids, starts, descriptions, durations, values, .. } = &*self.rows;
        *row = Row { values: std::mem::take(&mut row.values), ..Row::default() };
        self.cache.descriptions[descriptions[at] as usize].fill(row);
        row.id = ids.counts.get(at).copied().unwrap_or(self.earlier + at as u64);
        row.start = starts.counts.get(at).copied().unwrap_or(0);
        row.span = durations[at];
        row.columns = self.columns;
        row.values.clear();
        for column in values {
            row.values.push(if column.len() == 0 { Number::Count(0) } else { column.get(at) });
        }
        JoinedDispatch { rows: std::slice::from_ref(row), tables: self.tables }
    }
}
