//! A profile as rocprof-compute's formulas see it: a number for each dispatch and column name.

use super::columns::ACCUMULATOR;
use super::source::stem;
use super::table::key;
use super::{Dispatch, ImportError, Profile, Record, header};
use hashbrown::HashMap;

const JOINED: &str = "pmc_perf";
/// Past this, an `f64` cannot hold every nanosecond.
const EXACT_BELOW: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

/// A column that a formula names.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Wanted {
    /// Such as `TCC_HIT[3]`, `Grid_Size` or `End_Timestamp`.
    pub name: String,
    /// The level file to take it from, such as `SQ_LEVEL_WAVES`, if not `pmc_perf.csv`.
    pub level: Option<String>,
}

/// What a record says of its dispatch.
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

    fn of(self, record: &Record, span: f64) -> f64 {
        let product = |size: [u64; 3]| size.iter().map(|&extent| extent as f64).product();
        let start = record.start as f64;
        // The end less the start must be the span, to the last bit.
        let start = if start < EXACT_BELOW && start + span - start == span { start } else { 0.0 };
        match self {
            Self::Start if span.is_nan() => f64::NAN,
            Self::Start => start,
            Self::End => start + span,
            Self::Grid => product(record.launch.grid),
            Self::Workgroup => product(record.launch.workgroup),
            Self::Resource(at) => record.launch.resources[at],
        }
    }
}

/// Where the wanted numbers lie in dispatches whose records have certain columns.
struct Places {
    /// For each record: the position of a wanted number, and that of its value.
    single: Vec<Vec<(usize, usize)>>,
    /// The position of a wanted number, a record, and the instances to add up.
    summed: Vec<(usize, usize, std::ops::Range<usize>)>,
    /// The position of a wanted number, what it is, and the level file's record if it is from one.
    facts: Vec<(usize, Fact, Option<usize>)>,
}

impl Places {
    fn new(dispatch: Dispatch<'_>, wanted: &[Wanted]) -> Self {
        let columns: Vec<_> = dispatch.records.iter().map(|r| dispatch.columns(r)).collect();
        let is_long = columns[0].table.is_none();
        let main = if columns[0].table.as_deref() == Some(JOINED) { 1 } else { columns.len() };
        let by_name: Vec<HashMap<_, _>> = (columns.iter())
            .map(|columns| {
                let positions: Vec<_> = columns.positions().collect();
                let first_wins = positions.into_iter().rev();
                first_wins.map(|(at, c)| (c.name.to_ascii_uppercase(), at..at + c.width)).collect()
            })
            .collect();
        let single = vec![Vec::new(); columns.len()];
        let mut places = Self { single, summed: Vec::new(), facts: Vec::new() };
        for (slot, Wanted { name, level }) in wanted.iter().enumerate() {
            let level = level.as_deref().filter(|&level| level != JOINED);
            let is_level = |table: &str| level.is_some_and(|l| l.eq_ignore_ascii_case(table));
            let file = columns.iter().position(|c| c.table.as_deref().is_some_and(is_level));
            let (name, records) = match (level, file) {
                (Some(_), Some(file)) => (name.clone(), file..file + 1),
                (Some(_), None) if !is_long => continue,
                (Some(level), None) if name == ACCUMULATOR => (format!("{level}_ACCUM"), 0..main),
                _ => (name.clone(), 0..main),
            };
            let capitals = name.to_ascii_uppercase();
            match records.into_iter().find_map(|at| Some((at, by_name[at].get(&capitals)?))) {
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
    fn fill(&self, dispatch: Dispatch<'_>, numbers: &mut [f64]) {
        let records = dispatch.records;
        for (record, places) in records.iter().zip(&self.single) {
            places.iter().for_each(|&(slot, at)| numbers[slot] = record.values[at]);
        }
        for (slot, record, instances) in &self.summed {
            numbers[*slot] = records[*record].values[instances.clone()].iter().sum();
        }
        let span = dispatch.typical(|record| Some(record.span)).unwrap_or(f64::NAN);
        for &(slot, fact, file) in &self.facts {
            numbers[slot] = match file {
                Some(file) => fact.of(&records[file], records[file].span),
                None => fact.of(&records[0], span),
            };
        }
    }
}

impl Profile {
    /// Like [`fold`](Self::fold), with the number in each `wanted` column, or NaN where there is
    /// none. In a folder of rocprof-compute it reads the files that that tool analyses.
    ///
    /// Rounded timestamps are given as they are. Where the end less the start would lose digits as
    /// an `f64`, the start is 0 and the end is the duration.
    pub fn fold_named<S, E: From<ImportError>>(
        &self,
        wanted: &[Wanted],
        start: impl FnMut() -> Result<S, E>,
        mut visit: impl FnMut(&mut S, Dispatch<'_>, &[f64]) -> Result<(), E>,
    ) -> Result<(S, Vec<String>), E> {
        let files = if self.analysed.is_empty() { &self.files } else { &self.analysed };
        let has_joined = files.first().is_some_and(|first| stem(first) == JOINED);
        let mut start = start;
        let start = || Ok::<_, E>((start()?, HashMap::<Vec<usize>, (Places, Vec<f64>)>::new()));
        let mut sets = Vec::new();
        let ((state, _), notes) =
            self.fold_files(files, true, start, |(state, known), dispatch| {
                let table = dispatch.columns(dispatch.first()).table.as_deref();
                if has_joined && table.is_some_and(|table| table != JOINED) {
                    return Ok(());
                }
                sets.clear();
                sets.extend(dispatch.records.iter().map(|record| record.columns));
                let (places, numbers) = (known.entry_ref(&sets[..])).or_insert_with(|| {
                    (Places::new(dispatch, wanted), vec![f64::NAN; wanted.len()])
                });
                places.fill(dispatch, numbers);
                visit(state, dispatch, numbers)
            })?;
        Ok((state, notes))
    }
}
