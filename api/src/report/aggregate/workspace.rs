//! Evaluates dispatches in batches.
//!
//! The inputs of each dispatch wait until there are many. They are then sorted by the sums that they
//! go to, so that each metric runs once for the batch and each sum takes one stretch of its values.

use super::kernel::KernelSums;
use crate::report::bind::{BoundMetric, BoundQuery, ChannelCheck, InputColumns, LaunchFacts};
use crate::report::launch_routes::{LaunchRoutes, Picked};
use std::ops::{Range, RangeInclusive};
use std::sync::Arc;
use wavetally_engine::{EvaluateError, Flags, Scratch};
use wavetally_formats::import::{DispatchBatch, JoinedDispatch, Row};

/// As many inputs as stay in a core's second cache, beside the text that they are read from.
const CACHED_INPUTS: usize = 64 << 10;
/// With too few dispatches, each kernel has only one or two of them. That is worse than to leave
/// the cache.
const WAITING: RangeInclusive<usize> = 2048..=8192;
const MOST_INPUTS: usize = 512 << 10;

/// Which metrics a dispatch is evaluated for.
#[derive(Clone, Copy, PartialEq)]
enum Serves {
    All,
    /// It is a round of a rotation.
    Counters,
    /// It is one launch of such a round. Time needs no partner from another pass.
    Time,
}

impl Serves {
    const EACH: [Self; 3] = [Self::All, Self::Counters, Self::Time];

    #[inline]
    fn includes(self, bound: &BoundMetric) -> bool {
        self == Self::All || (self == Self::Time) == bound.rows.is_empty()
    }
}

/// A bound query, with the dispatches that wait for it on one thread.
pub struct Workspace {
    pub query: Arc<BoundQuery>,
    pub channels: ChannelCheck,
    /// For each dispatch, the position of its sums times three, plus what it [`Serves`].
    targets: Vec<u32>,
    waiting: InputColumns,
    /// How many dispatches may wait, and how many are evaluated at once.
    most_waiting: usize,
    batch_len: usize,
}

/// The memory in which one thread evaluates.
#[derive(Default)]
pub struct Evaluation {
    /// For each target, how many dispatches it has, and then where its next one goes. Else 0.
    places: Vec<u32>,
    /// Each target that has any, with where its dispatches end in `order`.
    ends: Vec<(u32, usize)>,
    order: Vec<u32>,
    /// The stretches of the current batch that have one target each.
    stretches: Vec<(u32, Range<usize>)>,
    /// Room to put a column in that order.
    spare_counts: Vec<u64>,
    spare_parameters: Vec<f64>,
    /// For each parameter, whether some dispatch lacks it.
    has_gaps: Vec<bool>,
    whole_ns: Vec<u64>,
    pub scratch: Scratch,
}

impl Workspace {
    /// One that comes after `earlier` others. The more there are, the less each may hold.
    pub fn new(query: Arc<BoundQuery>, earlier: usize) -> Self {
        let inputs = query.inputs.addends.len() + query.inputs.parameters.len();
        let cached = CACHED_INPUTS.div_ceil(inputs);
        let wanted = cached.clamp(*WAITING.start(), *WAITING.end()).min(MOST_INPUTS / inputs);
        let batch_lens = query.of_dispatches().map(|it| it.compiled.program.batch_len());
        Self {
            channels: query.channels.clone(),
            targets: Vec::new(),
            waiting: query.inputs.empty_columns(),
            most_waiting: wanted / (1 + earlier / 4),
            batch_len: batch_lens.fold(2 * cached, usize::min),
            query,
        }
    }

    /// Adds `dispatch` to the sums at `position`. They are whole only after [`flush`](Self::flush).
    #[inline(always)]
    pub fn add(
        &mut self,
        dispatch: JoinedDispatch<'_>,
        (all, position): (&mut [KernelSums], usize),
        evaluation: &mut Evaluation,
    ) -> Result<(), EvaluateError> {
        let sums = &mut all[position];
        if self.query.has_launch_metrics() {
            for launch in dispatch.launches() {
                sums.add_launches((LaunchFacts::of(launch.first()), 1), &mut evaluation.scratch)?;
            }
        }
        self.channels.add(dispatch.rows());
        if dispatch.launches().len() == 1 {
            self.push(dispatch, Serves::All, sums, position);
        } else {
            self.push_round(dispatch, sums, position);
        }
        if self.targets.len() >= self.most_waiting { self.flush(all, evaluation) } else { Ok(()) }
    }

    /// The same for the `picked` dispatches of a batch, whose launches `routes` count.
    pub fn add_batch(
        &mut self,
        (batch, picked, routes): (&mut DispatchBatch<'_>, &Picked, &LaunchRoutes),
        all: &mut [KernelSums],
        evaluation: &mut Evaluation,
    ) -> Result<(), EvaluateError> {
        let (inputs, Picked { places, positions }) = (&self.query.inputs, picked);
        self.channels.add_batch(batch, places);
        if inputs.check_batch(batch) {
            let mut row = Row::default();
            batch.read_values(0..batch.values().len());
            for (&place, &position) in places.iter().zip(positions) {
                let (dispatch, position) =
                    (batch.dispatch(place as usize, &mut row), position as usize);
                self.push(dispatch, Serves::All, &mut all[position], position);
            }
        } else {
            let of_launch = |number| routes.parameters(number);
            inputs.read_batch_counts(batch, places, &mut self.waiting.counts);
            inputs.read_batch_parameters((batch, places), of_launch, &mut self.waiting.parameters);
            self.targets.extend(positions.iter().map(|position| position * 3 + Serves::All as u32));
        }
        if self.targets.len() >= self.most_waiting { self.flush(all, evaluation) } else { Ok(()) }
    }

    #[inline(never)]
    fn push_round(&mut self, round: JoinedDispatch<'_>, sums: &mut KernelSums, position: usize) {
        self.push(round, Serves::Counters, sums, position);
        round.launches().for_each(|launch| self.push(launch, Serves::Time, sums, position));
    }

    #[inline(always)]
    fn push(
        &mut self,
        dispatch: JoinedDispatch<'_>,
        serves: Serves,
        sums: &mut KernelSums,
        position: usize,
    ) {
        let inputs = &self.query.inputs;
        let mut may_have_flags = dispatch.rows().iter().any(|row| row.flags != Flags::NONE);
        match serves {
            Serves::Time => self.waiting.counts.iter_mut().for_each(|column| column.push(0)),
            _ => may_have_flags |= inputs.read_counts(dispatch, &mut self.waiting),
        }
        inputs.read_parameters(dispatch, &mut self.waiting.parameters);
        self.targets.push(position as u32 * 3 + serves as u32);
        if may_have_flags {
            self.add_flags(dispatch, serves, sums);
        }
    }

    /// Gives each metric that the last dispatch has a value for the flags of what it reads there.
    #[inline(never)]
    fn add_flags(&self, dispatch: JoinedDispatch<'_>, serves: Serves, sums: &mut KernelSums) {
        let is_absent =
            |&at: &usize| self.waiting.parameters[at].last().is_some_and(|it| it.is_nan());
        for ((bound, slice), sum) in slices(&self.query).zip(&mut sums.sums) {
            if serves.includes(bound) && !bound.positions.required.iter().any(is_absent) {
                sum.add_flags(bound.flags_of(slice, dispatch.rows()));
            }
        }
    }

    /// Evaluates the dispatches that wait, into `all` the sums that they were added to.
    #[inline(never)]
    pub fn flush(
        &mut self,
        all: &mut [KernelSums],
        evaluation: &mut Evaluation,
    ) -> Result<(), EvaluateError> {
        evaluation.sort(&self.targets, 3 * all.len());
        evaluation.reorder(&mut self.waiting);
        let waiting = self.targets.len();
        for first in (0..waiting).step_by(self.batch_len) {
            let batch = first..waiting.min(first + self.batch_len);
            evaluation.find_stretches(batch.clone());
            evaluation.evaluate(&self.query, &self.waiting, batch, all)?;
        }
        self.targets.clear();
        self.waiting.counts.iter_mut().for_each(Vec::clear);
        self.waiting.parameters.iter_mut().for_each(Vec::clear);
        Ok(())
    }
}

/// Each slice of each metric, in the order of a kernel's sums.
#[inline]
fn slices(query: &BoundQuery) -> impl Iterator<Item = (&BoundMetric, usize)> {
    query.of_dispatches().flat_map(|bound| (0..bound.slices.len()).map(move |slice| (bound, slice)))
}

impl Evaluation {
    /// A counting sort, whose work does not grow with the number of possible targets.
    fn sort(&mut self, targets: &[u32], possible: usize) {
        self.places.resize(self.places.len().max(possible), 0);
        self.ends.clear();
        for &target in targets {
            let count = &mut self.places[target as usize];
            if *count == 0 {
                self.ends.push((target, 0));
            }
            *count += 1;
        }
        let mut so_far = 0;
        for (target, end) in &mut self.ends {
            so_far += std::mem::replace(&mut self.places[*target as usize], so_far);
            *end = so_far as usize;
        }
        self.order.resize(targets.len(), 0);
        for (dispatch, &target) in (0..).zip(targets) {
            let place = &mut self.places[target as usize];
            self.order[*place as usize] = dispatch;
            *place += 1;
        }
        self.ends.iter().for_each(|&(target, _)| self.places[target as usize] = 0);
    }

    /// Puts the columns in the order that has been found.
    fn reorder(&mut self, InputColumns { counts, parameters, .. }: &mut InputColumns) {
        let Self { order, spare_counts, spare_parameters, has_gaps, .. } = self;
        counts.iter_mut().for_each(|column| reorder(column, order, spare_counts));
        has_gaps.clear();
        for column in parameters {
            reorder(column, order, spare_parameters);
            has_gaps.push(column.iter().fold(false, |any, value| any | value.is_nan()));
        }
    }

    /// Finds those of the dispatches at these places of the order, and counts from the first.
    fn find_stretches(&mut self, batch: Range<usize>) {
        self.stretches.clear();
        let mut start = 0;
        for &(target, end) in &self.ends[self.ends.partition_point(|it| it.1 <= batch.start)..] {
            let end = end.min(batch.end) - batch.start;
            self.stretches.push((target, std::mem::replace(&mut start, end)..end));
            if end == batch.len() {
                break;
            }
        }
    }

    fn evaluate(
        &mut self,
        query: &BoundQuery,
        columns: &InputColumns,
        dispatches: Range<usize>,
        all: &mut [KernelSums],
    ) -> Result<(), EvaluateError> {
        let Self { has_gaps, stretches, whole_ns, scratch, .. } = self;
        let parameter = |at: usize| &columns.parameters[at][dispatches.clone()];
        for (target, stretch) in stretches.iter().cloned() {
            if Serves::EACH[target as usize % 3] != Serves::Counters {
                all[target as usize / 3].time.extend(&parameter(0)[stretch], has_gaps[0], whole_ns);
            }
        }
        for (at, (bound, slice)) in slices(query).enumerate() {
            let batch = bound.evaluate(slice, dispatches.clone(), columns, scratch)?;
            let bare = bound
                .positions
                .bare_column
                .map(|column| &columns.counts[column][dispatches.clone()]);
            let required = &bound.positions.required;
            let has_gaps = required.iter().any(|&column| has_gaps[column]);
            let lacks =
                |dispatch: usize| required.iter().any(|&at| parameter(at)[dispatch].is_nan());
            for (target, stretch) in stretches.iter().cloned() {
                if !Serves::EACH[target as usize % 3].includes(bound) {
                    continue;
                }
                let sum = &mut all[target as usize / 3].sums[at];
                if !has_gaps {
                    sum.add(bound, batch, stretch, bare)?;
                    continue;
                }
                for dispatch in stretch.filter(|&dispatch| !lacks(dispatch)) {
                    sum.add(bound, batch, dispatch..dispatch + 1, bare)?;
                }
            }
        }
        Ok(())
    }
}

fn reorder<T: Copy + Default>(column: &mut Vec<T>, order: &[u32], spare: &mut Vec<T>) {
    let unordered = &column[..];
    spare.resize(order.len(), T::default());
    // The compiler does not unroll a loop that checks its indexes.
    let ((fours, rest), (of_fours, of_rest)) = (spare.as_chunks_mut::<4>(), order.as_chunks());
    for (four, places) in fours.iter_mut().zip(of_fours) {
        *four = places.map(|at| unordered[at as usize]);
    }
    for (one, &at) in rest.iter_mut().zip(of_rest) {
        *one = unordered[at as usize];
    }
    std::mem::swap(column, spare);
}
