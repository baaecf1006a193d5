//! A profile as rocprof-compute's formulas see it: a number for each dispatch and column name.

use super::columns::ACCUMULATOR;
use super::names::{capitals, key};
use super::rank_files::JOINED_TABLE;
use super::{JoinedDispatch, Row, header};
use hashbrown::HashMap;
use std::borrow::Cow;

/// Past this, an `f64` cannot hold every nanosecond.
const EXACT_BELOW: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

/// A column that a formula names.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PanelColumn {
    /// Such as `TCC_HIT[3]`, `Grid_Size` or `End_Timestamp`.
    pub name: String,
    /// The level file to take it from, such as `SQ_LEVEL_WAVES`, if not `pmc_perf.csv`.
    pub level: Option<String>,
}

/// What a row says of its dispatch.
#[derive(Clone, Copy)]
enum Fact {
    Start,
    End,
    Grid,
    Workgroup,
    Resource(usize),
}

impl Fact {
    fn named(name: &str) -> Option<Self> {
        match &*key(name.as_bytes()) {
            "starttimestamp" => Some(Self::Start),
            "endtimestamp" => Some(Self::End),
            "gridsize" => Some(Self::Grid),
            "workgroupsize" => Some(Self::Workgroup),
            key => header::RESOURCES.iter().position(|names| names[0] == key).map(Self::Resource),
        }
    }

    fn of(self, row: &Row, span: f64) -> f64 {
        let product = |size: [u64; 3]| size.iter().map(|&extent| extent as f64).product();
        let start = row.start as f64;
        // The end less the start must be the span, to the last bit.
        let start = if start < EXACT_BELOW && start + span - start == span { start } else { 0.0 };
        match self {
            Self::Start if span.is_nan() => f64::NAN,
            Self::Start => start,
            Self::End => start + span,
            Self::Grid => product(row.shape.grid),
            Self::Workgroup => product(row.shape.workgroup),
            Self::Resource(at) => row.resources[at],
        }
    }
}

/// Where the wanted numbers lie in dispatches whose rows have certain columns.
struct Places {
    /// For each row: the position of a wanted number, and that of its value.
    single: Vec<Vec<(usize, usize)>>,
    /// The position of a wanted number, a row, and the instances to add up.
    summed: Vec<(usize, usize, std::ops::Range<usize>)>,
    /// The position of a wanted number, what it is, and the level file's row if it is from one.
    facts: Vec<(usize, Fact, Option<usize>)>,
}

impl Places {
    fn new(dispatch: JoinedDispatch<'_>, wanted: &[PanelColumn]) -> Self {
        let columns = dispatch.columns();
        let is_long = columns[0].table.is_none();
        let main =
            if columns[0].table.as_deref() == Some(JOINED_TABLE) { 1 } else { columns.len() };
        let by_name: Vec<HashMap<_, _>> = (columns.iter())
            .map(|columns| {
                let positions: Vec<_> = columns.positions().collect();
                let first_wins = positions.into_iter().rev();
                first_wins.map(|(at, c)| (capitals(&c.name), at..at + c.width)).collect()
            })
            .collect();
        let single = vec![Vec::new(); columns.len()];
        let mut places = Self { single, summed: Vec::new(), facts: Vec::new() };
        for (slot, PanelColumn { name, level }) in wanted.iter().enumerate() {
            let level = level.as_deref().filter(|&level| level != JOINED_TABLE);
            let is_level = |table: &str| level.is_some_and(|l| l.eq_ignore_ascii_case(table));
            let file = columns.iter().position(|c| c.table.as_deref().is_some_and(is_level));
            let (name, rows): (Cow<'_, str>, _) = match (level, file) {
                (Some(_), Some(file)) => (name.into(), file..file + 1),
                (Some(_), None) if !is_long => continue,
                (Some(level), None) if name == ACCUMULATOR => {
                    (format!("{level}_ACCUM").into(), 0..main)
                }
                _ => (name.into(), 0..main),
            };
            let key = capitals(&name);
            match rows.into_iter().find_map(|at| Some((at, by_name[at].get(&*key)?))) {
                Some((at, values)) if values.len() == 1 => {
                    places.single[at].push((slot, values.start))
                }
                Some((at, values)) => places.summed.push((slot, at, values.clone())),
                None => places.facts.extend(Fact::named(&name).map(|fact| (slot, fact, file))),
            }
        }
        places
    }

    /// Overwrites the numbers that these dispatches have.
    fn fill(&self, dispatch: JoinedDispatch<'_>, numbers: &mut [f64]) {
        let rows = dispatch.rows;
        for (row, places) in rows.iter().zip(&self.single) {
            places.iter().for_each(|&(slot, at)| numbers[slot] = row.values.get(at).real());
        }
        for (slot, row, instances) in &self.summed {
            numbers[*slot] = rows[*row].values.real_sum(instances.clone());
        }
        let span = dispatch.typical_time(|row| Some(row.span)).unwrap_or(f64::NAN);
        for &(slot, fact, file) in &self.facts {
            numbers[slot] = match file {
                Some(file) => fact.of(&rows[file], rows[file].span),
                None => fact.of(&rows[0], span),
            };
        }
    }
}

/// Finds some columns in each dispatch of one [`DispatchReader`](super::DispatchReader).
pub struct PanelColumns<'a> {
    wanted: &'a [PanelColumn],
    /// By the columns of a dispatch's rows: where the numbers lie, and room for them.
    known: HashMap<Vec<usize>, (Places, Vec<f64>)>,
    key: Vec<usize>,
}

impl<'a> PanelColumns<'a> {
    /// Prepares to find these.
    pub fn new(wanted: &'a [PanelColumn]) -> Self {
        Self { wanted, known: HashMap::new(), key: Vec::new() }
    }

    /// The number in each wanted column, or NaN where there is none.
    ///
    /// Rounded timestamps are given as they are. Where the end less the start would lose digits as
    /// an `f64`, the start is 0 and the end is the duration.
    pub fn numbers(&mut self, dispatch: JoinedDispatch<'_>) -> &[f64] {
        self.key.clear();
        self.key.extend(dispatch.rows.iter().map(|row| row.columns));
        let new = || (Places::new(dispatch, self.wanted), vec![f64::NAN; self.wanted.len()]);
        let (places, numbers) = self.known.entry_ref(&self.key[..]).or_insert_with(new);
        places.fill(dispatch, numbers);
        numbers
    }
}
