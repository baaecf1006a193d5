//! Chooses the columns that a metric is computed from: of one run, if one has them all.

use super::bound_metric::{Argument, BoundMetric, Positions};
use super::compiled_metric::{CompiledMetric, MetricKey};
use super::gpu_kind::Candidate;
use super::inputs::{Addends, Clock, Parameter};
use super::inventory::{CounterColumn, Inventory, OpaqueColumn, RowPass};
use super::launch_fact::LaunchFact;
use super::needs::{Needs, resolver};
use super::requested::{RequestedMetric, Role};
use super::substitutes::{self, TRAFFIC_SUMS, TRAFFIC_TERMS};
use crate::{MissingReason, Split};
use std::collections::{BTreeMap, BTreeSet};
use wavetally_engine::{
    Coordinates, Counter, Dim, Fault, Flags, Options, PlanOptions, Resolver, Shape, plan_counters,
};
use wavetally_formats::import::Columns;
use wavetally_metrics_db::builtin;

const L2_BLOCKS: [&str; 2] = ["TCC", "GL2C"];

pub type Binding = Result<BoundMetric, MissingReason>;

/// The counters that keep their dimensions, and are not added up first.
#[derive(Clone, Copy, PartialEq)]
enum Keep {
    None,
    /// Enough for most metrics: the cycles are those of the busiest XCC, and all else is a sum.
    Clocks,
    All,
}

/// What speaks against one way to compute a metric. The worst comes first, so the least wins.
#[derive(Default, PartialEq, PartialOrd)]
struct Drawbacks {
    loses_instances: bool,
    is_cross_pass: bool,
    is_estimated: bool,
}

pub struct Binder<'a> {
    candidate: &'a Candidate,
    inventory: &'a Inventory,
    rows: &'a [&'a Columns],
    options: Options,
    /// Knows only the catalog.
    plain_resolver: Resolver<'a>,
    /// Opaque columns hide the catalog's names in it.
    opaque_resolver: Resolver<'a>,
    /// For each row, whether it holds more than one pass can, and does not say how.
    hides_passes: Vec<bool>,
}

impl<'a> Binder<'a> {
    pub fn new(
        candidate: &'a Candidate,
        inventory: &'a Inventory,
        rows: &'a [&'a Columns],
        options: Options,
    ) -> Self {
        let device = &candidate.device;
        let overflows = |row: usize| {
            let columns = inventory.counters.iter().filter(|column| column.origin.row == row);
            let mut counters: Vec<_> = columns.map(|column| column.counter.clone()).collect();
            counters.sort_unstable();
            counters.dedup_by_key(|counter| counter.event);
            plan_counters(device, &[("", counters)], &PlanOptions::default())
                .is_ok_and(|plan| plan.passes.len() > 1)
        };
        Self {
            candidate,
            inventory,
            rows,
            options,
            plain_resolver: resolver(candidate, options, &[], &[]),
            opaque_resolver: resolver(candidate, options, &inventory.opaque, &[]),
            hides_passes: (0..rows.len())
                .map(|at| rows[at].passes_unknown && overflows(at))
                .collect(),
        }
    }

    /// The soundest way to compute `request`, or else a lower bound from those of its terms that
    /// the profile has.
    pub fn bind(&mut self, request: &RequestedMetric) -> Binding {
        // Invariants come last. They are ours, so an unknown name is a counter of another GPU.
        if request.role == Role::Invariant {
            self.plain_resolver.stop_suggesting();
            self.opaque_resolver.stop_suggesting();
        }
        let whole = self.bind_whole(request);
        let Err(MissingReason::Counters { missing, needed }) = &whole else { return whole };
        let name = request.text.trim();
        let absent = match builtin::id(name) {
            Some(_) if TRAFFIC_SUMS.contains(&name) => self.absent_traffic(),
            Some(_) => substitutes::absent_flops(name, missing, needed),
            None => None,
        };
        let Some(absent) = absent else { return whole };
        let opaque = &self.inventory.opaque;
        let mut resolver = resolver(self.candidate, self.options, opaque, &absent);
        let needs = Needs::of(request, &mut resolver, self.candidate, self.inventory, opaque);
        needs.and_then(|needs| self.best(request, &Needs { absent, ..needs })).or(whole)
    }

    /// The direction of traffic of which nothing was collected, if there is just one.
    fn absent_traffic(&mut self) -> Option<Vec<String>> {
        let is_absent = |term: &&str| {
            let request = RequestedMetric::new(Role::Extra, 0, term);
            matches!(self.needs(&request, true),
                Err(MissingReason::Counters { missing, needed }) if missing == needed)
        };
        let absent: Vec<_> =
            TRAFFIC_TERMS.into_iter().filter(is_absent).map(String::from).collect();
        (absent.len() == 1).then_some(absent)
    }

    /// From counters, or from the file's own derived columns.
    fn bind_whole(&mut self, request: &RequestedMetric) -> Binding {
        let from_counters = self.needs(request, false).and_then(|needs| self.best(request, &needs));
        let is_sound = from_counters.as_ref().is_ok_and(|found| found.flags == Flags::NONE);
        if is_sound || self.inventory.opaque.is_empty() || request.split.slices(Dim::XCC) {
            return from_counters;
        }
        let from_opaque = match self.needs(request, true) {
            Ok(needs) if needs.opaque.is_empty() => return from_counters,
            needs => needs.and_then(|needs| self.best(request, &needs)),
        };
        match (from_counters, from_opaque) {
            (Ok(a), Ok(b)) => Ok(if self.drawbacks(&b) < self.drawbacks(&a) { b } else { a }),
            (Ok(only), _) => Ok(only),
            (_, either) => either,
        }
    }

    fn needs(
        &mut self,
        request: &RequestedMetric,
        with_opaque: bool,
    ) -> Result<Needs, MissingReason> {
        let (resolver, opaque) = match with_opaque {
            true => (&mut self.opaque_resolver, &self.inventory.opaque[..]),
            false => (&mut self.plain_resolver, &[][..]),
        };
        Needs::of(request, resolver, self.candidate, self.inventory, opaque)
    }

    fn drawbacks(&self, bound: &BoundMetric) -> Drawbacks {
        let CompiledMetric { key, is_totalled, .. } = &*bound.compiled;
        let is_counter = self.candidate.catalog.get(&key.text).is_some_and(|it| it.is_counter())
            || key.counters.iter().any(|(counter, _)| counter.name == key.text.replace(' ', ""));
        Drawbacks {
            loses_instances: *is_totalled && (key.split == Split::Instance || !is_counter),
            is_cross_pass: bound.flags.contains(Flags::CROSS_PASS),
            is_estimated: bound.flags.contains(Flags::ESTIMATED) || bound.is_averaged,
        }
    }

    /// Tries the columns of each single run, and then those of any, with ever more dimensions kept.
    fn best(&self, request: &RequestedMetric, needs: &Needs) -> Binding {
        let named =
            |name: &String| self.inventory.opaque.iter().filter(|it| it.name == *name).collect();
        let opaque: Vec<Vec<_>> = needs.opaque.iter().map(named).collect();
        let mut best = Err(MissingReason::Device);
        for keep in [Keep::None, Keep::Clocks, Keep::All] {
            if keep == Keep::All
                && best.as_ref().is_ok_and(|it| !self.drawbacks(it).loses_instances)
            {
                break;
            }
            let usable = |counter| self.usable_columns(counter, request.split, keep);
            let counters: Vec<_> = needs.counters.iter().map(usable).collect::<Result<_, _>>()?;
            let of_counters = counters.iter().take(1).flatten().map(|column| column.origin);
            let of_opaque = opaque.iter().take(1).flatten().map(|column| column.origin);
            for origin in of_counters.chain(of_opaque).map(Some).chain([None]) {
                let Some(counters) = pick(&counters, |it| it.origin, origin) else { continue };
                let Some(opaque) = pick(&opaque, |it| it.origin, origin) else { continue };
                match (self.bind_to(request, needs, &counters, &opaque, keep), &best) {
                    (Ok(found), _) if self.drawbacks(&found) == Drawbacks::default() => {
                        return Ok(found);
                    }
                    (Ok(found), Ok(known)) if self.drawbacks(known) <= self.drawbacks(&found) => {}
                    (Err(_), Ok(_)) => {}
                    (outcome, _) => best = outcome,
                }
            }
        }
        best
    }

    /// What can serve as `counter`: the file's own totals first, or else its finest values.
    fn usable_columns(
        &self,
        counter: &Counter,
        split: Split,
        keep: Keep,
    ) -> Result<Vec<&CounterColumn>, MissingReason> {
        let device = &self.candidate.device;
        let is_l2 =
            device.block(counter.event.block).is_some_and(|it| L2_BLOCKS.contains(&&*it.name));
        let serves = |column: &&CounterColumn| match split {
            Split::Whole | Split::Instance => column.is_complete,
            Split::Xcc => {
                column.is_complete && column.shape.extent(Dim::XCC) == device.topology.xccs
            }
            Split::Channel => is_l2 && column.shape.axis(Dim::INSTANCE).is_some(),
        };
        let mut columns: Vec<_> = self.inventory.columns_of(counter).filter(serves).collect();
        // A ratio must agree with the totals that the file shows, though its channels may be from
        // fewer runs.
        let is_total = |column: &&CounterColumn| column.values.len() == 1;
        if is_l2 && split == Split::Whole && keep != Keep::All && columns.iter().any(is_total) {
            columns.retain(is_total);
        }
        let direction = if keep == Keep::None { 1 } else { -1 };
        columns.sort_by_key(|column| direction * column.values.len() as isize);
        if columns.is_empty() { Err(MissingReason::Dimensions) } else { Ok(columns) }
    }

    fn bind_to(
        &self,
        request: &RequestedMetric,
        needs: &Needs,
        counters: &[&CounterColumn],
        opaque: &[&OpaqueColumn],
        keep: Keep,
    ) -> Binding {
        let Candidate { device, catalog, .. } = self.candidate;
        let split = request.split;
        let kept_shape = |column: &&CounterColumn| {
            let is_clock =
                device.block(column.counter.event.block).is_some_and(|it| it.counts_time);
            let is_kept = keep == Keep::All || (keep == Keep::Clocks && is_clock);
            column.shape.keeping(|dim| is_kept && !split.slices(dim))
        };
        let shapes: Vec<_> = counters.iter().map(kept_shape).collect();
        let slices = slices(counters, &shapes, split);
        if slices.is_empty() {
            return Err(MissingReason::Dimensions);
        }
        let key = MetricKey {
            text: request.text.clone(),
            substitute: needs.substitute.clone(),
            per: request.per,
            split,
            counters: needs.counters.iter().cloned().zip(shapes).collect(),
            opaque: needs.parameters(),
        };
        let compiled = self.candidate.compiled.get(key, device, catalog, self.options);
        let compiled = compiled.map_err(|error| match error.fault() {
            Fault::Summed(_) => MissingReason::Dimensions,
            _ => MissingReason::Faulty(error),
        })?;
        let origins: Vec<_> =
            counters.iter().map(|it| it.origin).chain(opaque.iter().map(|it| it.origin)).collect();
        let (_, is_cross_pass) = self.timing(&origins, needs.needs_duration);
        let (clock, is_cross_pass_if_capped) = self.timing(&origins, needs.uses_duration);
        let sums_xccs =
            |column: &&CounterColumn| column.shape.extent(Dim::XCC) < device.topology.xccs;
        let is_estimated = compiled.is_estimated
            || opaque.iter().any(|column| column.flags.contains(Flags::ESTIMATED))
            || (split == Split::Channel && counters.iter().any(sums_xccs));
        // Only of a built-in metric is it known which way an input that is off moves it.
        let name = request.text.trim();
        let bound_if = |grows: bool| match grows && builtin::id(name).is_some() {
            true => Flags::AT_LEAST,
            false => Flags::ESTIMATED,
        };
        let falls_short = opaque.iter().any(|column| column.flags.contains(Flags::AT_LEAST));
        let flags = Flags::CROSS_PASS.when(is_cross_pass)
            | Flags::ESTIMATED.when(is_estimated)
            | compiled.coverage_flags
            | Flags::AT_LEAST.when(!needs.absent.is_empty())
            | bound_if(!name.ends_with("intensity")).when(falls_short);
        let flags_if_capped =
            bound_if(!name.ends_with("_cycles")) | Flags::CROSS_PASS.when(is_cross_pass_if_capped);
        let is_averaged = opaque.iter().any(|column| !column.adds)
            || needs.launch_facts.iter().any(|&(_, fact)| fact != LaunchFact::Workgroups);
        let duration = match Parameter::Duration(clock) {
            duration if needs.needs_duration => Argument::Required(duration),
            duration if needs.uses_duration => Argument::Optional(duration),
            _ => Argument::Constant(0.0),
        };
        let of_column =
            |it: &&OpaqueColumn| Parameter::Opaque(it.origin.row, it.values.clone(), it.factor);
        let mut arguments = vec![duration, Argument::Constant(1.0)];
        arguments.extend(opaque.iter().map(of_column).map(Argument::Required));
        arguments.extend(needs.absent.iter().map(|_| Argument::Constant(0.0)));
        let facts = needs.launch_facts.iter().map(|&(_, fact)| Parameter::Launch(fact));
        arguments.extend(facts.map(Argument::Required));
        Ok(BoundMetric {
            compiled,
            slices,
            arguments,
            positions: Positions::default(),
            rows: rows_of(&origins),
            flags,
            flags_if_capped,
            is_averaged,
            is_pooled_only: request.role == Role::Invariant && !is_averaged,
            is_bare_column: request.per.is_none()
                && matches!(opaque, [only] if only.adds && only.factor == 1.0 && *only.name == *request.text),
        })
    }

    /// The clock for inputs from `origins`, and whether that makes more than one run.
    fn timing(&self, origins: &[RowPass], needs_duration: bool) -> (Clock, bool) {
        let is_timed_apart = |row: usize| self.rows[row].timed_apart || self.hides_passes[row];
        match origins {
            [] => (Clock::Dispatch, false),
            [first, rest @ ..] if rest.iter().all(|origin| origin == first) => {
                let is_cross_pass = (self.hides_passes[first.row] && !rest.is_empty())
                    || (needs_duration && is_timed_apart(first.row));
                (Clock::Row(first.row), is_cross_pass)
            }
            _ if origins.iter().any(|origin| is_timed_apart(origin.row)) => (Clock::Dispatch, true),
            _ => (Clock::Rows(rows_of(origins)), true),
        }
    }
}

fn rows_of(origins: &[RowPass]) -> Vec<usize> {
    Vec::from_iter(BTreeSet::from_iter(origins.iter().map(|origin| origin.row)))
}

/// From each list, the first of `origin`, or the very first.
fn pick<'a, T>(
    lists: &[Vec<&'a T>],
    origin_of: fn(&T) -> RowPass,
    origin: Option<RowPass>,
) -> Option<Vec<&'a T>> {
    let is_wanted = |item: &&T| origin.is_none_or(|origin| origin == origin_of(item));
    lists.iter().map(|list| list.iter().copied().find(is_wanted)).collect()
}

/// The slices in which every counter has values, and how to gather those into `shapes`.
fn slices(
    counters: &[&CounterColumn],
    shapes: &[Shape],
    split: Split,
) -> Vec<(Coordinates, Vec<Addends>)> {
    if counters.is_empty() {
        return vec![Default::default()];
    }
    let mut slices = BTreeMap::<Coordinates, (Vec<Addends>, BTreeSet<usize>)>::new();
    let slots = shapes.iter().map(Shape::size).sum();
    let mut first_slot = 0;
    for (position, (column, shape)) in counters.iter().zip(shapes).enumerate() {
        for (place, at) in &column.values {
            let slice: Coordinates = place.iter().filter(|&(dim, _)| split.slices(dim)).collect();
            let offset = shape.axes().iter().fold(0, |offset, axis| {
                offset * axis.extent() + place.get(axis.dim()).unwrap_or(0)
            });
            let (addends, present) = slices.entry(slice).or_default();
            addends.resize_with(slots, Addends::default);
            addends[first_slot + offset as usize].push(column.origin.row, *at);
            present.insert(position);
        }
        first_slot += shape.size();
    }
    let complete = slices.into_iter().filter(|(_, (_, present))| present.len() == counters.len());
    complete.map(|(place, (addends, _))| (place, addends)).collect()
}
