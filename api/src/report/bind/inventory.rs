//! What a dispatch's columns hold, in the terms of a catalog.

use super::gpu_kind::Candidate;
use super::substitutes;
use std::collections::BTreeMap;
use std::ops::Range;
use wavetally_engine::{Block, Coordinates, Counter, Dim, Flags, Options, Resolver, Shape};
use wavetally_formats::import::{Column, Columns};

/// One run of the application: a position in the dispatch's rows, and a pass within that row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct RowPass {
    pub row: usize,
    pub pass: usize,
}

/// The values of one hardware counter from one run.
#[derive(Clone, Debug)]
pub struct CounterColumn {
    pub counter: Counter,
    pub origin: RowPass,
    /// The dimensions that have not been summed away.
    pub shape: Shape,
    /// Where each value lies in the hardware, and in the row. Those at one place add up.
    pub values: Vec<(Coordinates, usize)>,
    /// Unset if the file has only some of the instances.
    pub is_complete: bool,
}

/// A column that stands for itself: a derived metric, an unknown counter, or a lone instance.
#[derive(Clone, Debug)]
pub struct OpaqueColumn {
    pub name: String,
    pub origin: RowPass,
    pub values: Range<usize>,
    /// Whether the values of two dispatches add up to that of both.
    pub adds: bool,
    /// What its values are multiplied by.
    pub factor: f64,
    /// What a reader of them must know, such as that an `X[i]` is a sum over the XCCs.
    pub flags: Flags,
}

#[derive(Default)]
pub struct Inventory {
    pub counters: Vec<CounterColumn>,
    pub opaque: Vec<OpaqueColumn>,
    /// How many of the columns the catalog has a name for.
    pub known: usize,
    /// The names by which each column that is not an `X[i]` can be asked for.
    pub names: Vec<String>,
}

/// The `X[i]` columns of one `X` and run: each position in the row, by index.
type Instances = BTreeMap<usize, usize>;

impl Inventory {
    pub fn new(candidate: &Candidate, rows: &[&Columns]) -> Self {
        let mut inventory = Self::default();
        let mut resolver = Resolver::new(&candidate.catalog, &candidate.device, Options::default());
        let mut indexed = BTreeMap::<_, Instances>::new();
        for (row, columns) in rows.iter().enumerate() {
            for (at, column) in columns.positions() {
                let origin = RowPass { row, pass: column.pass };
                match column.indexed() {
                    Some((stem, i)) => _ = indexed.entry((origin, stem)).or_default().insert(i, at),
                    None => inventory.add_column(candidate, &mut resolver, column, origin, at),
                }
            }
        }
        inventory.add_lone_accumulator(rows);
        for ((origin, stem), instances) in indexed {
            let name = candidate.spelling(stem);
            inventory.known += usize::from(name.is_some());
            let column = name.as_ref().and_then(|name| counter(&mut resolver, name)).map(|found| {
                CounterColumn::of_instances(
                    found,
                    origin,
                    &instances,
                    rows[origin.row].indexes_sum_xccs,
                )
            });
            let lost = |column: &CounterColumn| {
                column.shape.extent(Dim::XCC) < candidate.device.topology.xccs
            };
            let is_estimated = column.as_ref().is_some_and(lost);
            if is_estimated || column.as_ref().is_none_or(|column| !column.has_instances()) {
                inventory.opaque.extend(instances.iter().map(|(index, &at)| OpaqueColumn {
                    name: format!("{}[{index}]", name.as_deref().unwrap_or(stem)),
                    origin,
                    values: at..at + 1,
                    adds: true,
                    factor: 1.0,
                    flags: Flags::ESTIMATED.when(is_estimated),
                }));
            }
            inventory.counters.extend(column);
        }
        let substitutes = substitutes::columns(&inventory, candidate, &mut resolver);
        inventory.opaque.extend(substitutes);
        inventory
    }

    pub fn columns_of(&self, counter: &Counter) -> impl Iterator<Item = &CounterColumn> + use<'_> {
        let event = counter.event;
        self.counters.iter().filter(move |column| column.counter.event == event)
    }

    /// An accumulator can be asked for by its column's name, unless several share that.
    fn add_lone_accumulator(&mut self, rows: &[&Columns]) {
        let mut found = Vec::new();
        for (row, columns) in rows.iter().enumerate() {
            for (at, column) in columns.positions().filter(|(_, it)| it.accumulates.is_some()) {
                found.push(OpaqueColumn {
                    name: column.name.clone(),
                    origin: RowPass { row, pass: column.pass },
                    values: at..at + column.width,
                    adds: true,
                    factor: 1.0,
                    flags: Flags::NONE,
                });
            }
        }
        if found.len() == 1 {
            self.opaque.append(&mut found);
        }
    }

    fn add_column(
        &mut self,
        candidate: &Candidate,
        resolver: &mut Resolver<'_>,
        column: &Column,
        origin: RowPass,
        at: usize,
    ) {
        let values = at..at + column.width;
        let level = column.accumulates.as_ref().and_then(|level| candidate.spelling(level));
        let accumulated = level.as_ref().map(|level| format!("accumulate({level},HIGH_RES)"));
        let spelling = accumulated.clone().or_else(|| candidate.spelling(&column.name));
        self.known += usize::from(spelling.is_some());
        let name = spelling.clone().unwrap_or_else(|| column.name.clone());
        let found = (spelling.is_some() || name.starts_with("accumulate("))
            .then(|| counter(resolver, name.strip_suffix("_sum").unwrap_or(&name)))
            .flatten();
        let derived = spelling.as_ref().and_then(|name| resolver.metric(name).ok());
        let coverage_flags = derived.map_or(Flags::NONE, |metric| metric.coverage_flags());
        let mut opaque = |name: String| {
            let adds = adds_over_time(candidate, &name);
            self.opaque.push(OpaqueColumn {
                flags: Flags::AT_LEAST.when(substitutes::may_fall_short(candidate, &name))
                    | coverage_flags,
                name,
                origin,
                values: values.clone(),
                adds,
                factor: 1.0,
            });
        };
        match &found {
            Some(_) if accumulated.is_some() => {
                level.iter().for_each(|l| opaque(format!("{l}_ACCUM")))
            }
            Some(_) => {}
            None if spelling.is_some() || name.ends_with("_sum") => opaque(name.clone()),
            None => [format!("{name}_sum"), name.clone()].into_iter().for_each(opaque),
        }
        self.counters.extend(found.map(|(counter, block)| {
            let width = candidate.width_of_one_pass(block, column.width);
            let values = at..at + width;
            let (shape, places) = arrangement(block, column.shape.as_deref(), width);
            let places = places.into_iter().chain(std::iter::repeat(Coordinates::default()));
            CounterColumn {
                counter,
                origin,
                shape,
                values: places.zip(values).collect(),
                is_complete: true,
            }
        }));
        self.names.push(name);
    }
}

impl CounterColumn {
    fn of_instances(
        (counter, block): (Counter, &Block),
        origin: RowPass,
        instances: &Instances,
        may_sum_xccs: bool,
    ) -> Self {
        let all = block.shape.keeping(|dim| dim <= Dim::INSTANCE);
        let of_one_xcc = block.shape.keeping(|dim| dim == Dim::INSTANCE);
        let span = instances.keys().next_back().map_or(0, |last| last.saturating_add(1));
        let shape = match span {
            _ if may_sum_xccs && span <= of_one_xcc.size() => of_one_xcc,
            _ if span <= all.size() => all,
            // More instances than the device has can only be added up.
            _ => Shape::default(),
        };
        let places: Vec<_> = shape.coordinates().collect();
        let place = |index: usize| places.get(index).copied().unwrap_or_default();
        let values = instances.iter().map(|(&index, &at)| (place(index), at)).collect();
        let is_complete = instances.len() == span.max(shape.size());
        Self { counter, origin, shape, values, is_complete }
    }

    fn has_instances(&self) -> bool {
        self.is_complete && self.shape.axis(Dim::INSTANCE).is_some()
    }
}

fn counter<'a>(resolver: &mut Resolver<'a>, name: &str) -> Option<(Counter, &'a Block)> {
    let is_counter = resolver.catalog().get(name).is_some_and(|found| found.is_counter());
    let counter = (is_counter || name.ends_with(')')).then(|| resolver.counter(name).ok())??;
    let block = resolver.device().block(counter.event.block)?;
    Some((counter, block))
}

/// The dimensions of a column, and the place of each of its values. Where the file does not say,
/// they are those of the block that have as many values.
fn arrangement(block: &Block, stated: Option<&Shape>, width: usize) -> (Shape, Vec<Coordinates>) {
    let guesses = [block.shape.clone(), block.shape.keeping(|dim| dim == Dim::XCC)];
    let shape = match stated {
        // A device that was given in the place of a dump's own may lack its dimensions.
        Some(stated) => guesses.contains(stated).then(|| stated.clone()),
        None => guesses.into_iter().find(|shape| shape.size() == width),
    };
    let shape = shape.unwrap_or_default();
    let places = shape.coordinates().collect();
    (shape, places)
}

/// Where no catalog says, names in capitals are counters, and others are ratios.
fn adds_over_time(candidate: &Candidate, name: &str) -> bool {
    match candidate.catalog.get(name) {
        Some(found) if !found.properties.unit.is_empty() => found.properties.adds_over_time,
        _ => name.ends_with("_sum") || !name.contains(char::is_lowercase),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use wavetally_metrics_db::{builtin, devices};

    fn inventory(list: Vec<Column>) -> Inventory {
        let device = devices::named("mi300x").unwrap();
        let catalog = builtin::catalog(&device).into();
        Inventory::new(&Candidate::new(device, catalog), &[&Columns::new(list)])
    }

    fn column(name: &str, width: usize) -> Column {
        let mut column = Column::new(name, 0);
        column.width = width;
        column
    }

    #[test]
    fn the_number_of_values_tells_which_dimensions_a_counter_has_kept() {
        for (width, xccs, channels) in [(128, 8, 16), (8, 8, 1), (1, 1, 1), (7, 1, 1)] {
            let found = inventory(vec![column("tcc_hit", width)]);
            let shape = &found.counters[0].shape;
            assert_eq!([shape.extent(Dim::XCC), shape.extent(Dim::INSTANCE)], [xccs, channels]);
            assert_eq!(found.counters[0].values.len(), width);
        }
    }

    #[test]
    fn some_instances_are_no_whole_counter_and_stand_for_themselves() {
        let found = inventory(vec![column("TCC_HIT[0]", 1), column("TCC_HIT[5]", 1)]);
        assert!(!found.counters[0].is_complete);
        let names: Vec<_> = found.opaque.iter().map(|it| it.name.as_str()).collect();
        assert_eq!(names, ["TCC_HIT[0]", "TCC_HIT[5]"]);
    }
}
