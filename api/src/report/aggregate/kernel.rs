//! Every metric of one kernel, pooled over dispatches.

use super::durations::Durations;
use super::launches::{LaunchSums, StoredLaunches};
use super::metric::{MetricSum, StoredMetric};
use super::stored_sum;
use crate::MissingReason;
use crate::report::bind::{BoundQuery, LaunchFacts, RequestedMetric};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::mem::take;
use std::sync::Arc;
use wavetally_engine::{EvaluateError, ExactSum, Scratch};

/// How many dispatches there were, and for how long.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Time {
    pub dispatches: u64,
    #[serde(with = "stored_sum")]
    total_ns: ExactSum,
    pub durations: Durations,
}

impl Time {
    /// That of all `parts` together.
    pub fn of(parts: &[KernelSums]) -> Self {
        let mut time = Self::default();
        parts.iter().for_each(|sums| time.add(&sums.time));
        time
    }

    /// The total, if any dispatch has a duration.
    pub fn duration_ns(&self) -> Option<f64> {
        (self.durations.count > 0).then(|| self.total_ns.value())
    }

    /// Adds the next dispatches of the same rank. NaN stands for one that has no duration.
    #[inline]
    pub(super) fn extend(&mut self, durations_ns: &[f64], has_gaps: bool, whole: &mut Vec<u64>) {
        self.dispatches += durations_ns.len() as u64;
        let known: Cow<[f64]> = match has_gaps {
            true => durations_ns.iter().copied().filter(|ns| !ns.is_nan()).collect(),
            false => durations_ns.into(),
        };
        self.total_ns.add_all(&known);
        whole.clear();
        // Processors convert floats to signed numbers more quickly, and 2^63 ns are centuries.
        whole.extend(known.iter().map(|ns| (ns + 0.5) as i64 as u64));
        self.durations.extend(whole);
    }

    fn clear(&mut self) {
        self.dispatches = 0;
        self.total_ns = ExactSum::ZERO;
        self.durations.clear();
    }

    pub fn add(&mut self, other: &Self) {
        self.durations.merge(&other.durations);
        self.add_totals(other);
    }

    fn append(&mut self, later: &Self) {
        self.durations.append(&later.durations);
        self.add_totals(later);
    }

    fn add_totals(&mut self, other: &Self) {
        self.dispatches += other.dispatches;
        self.total_ns.merge(&other.total_ns);
    }
}

/// All that is known of one metric of one kernel.
pub struct MetricOutcome<'a> {
    pub request: &'a RequestedMetric,
    /// Why some of the dispatches have no value.
    pub missing: Option<&'a MissingReason>,
    /// Slice by slice, a sum for each program that has served.
    pub sums: Cow<'a, [MetricSum]>,
}

/// The dispatches of one kernel that have the same columns.
pub struct KernelSums {
    pub query: Arc<BoundQuery>,
    pub time: Time,
    /// The rank of its first dispatch, and its place among the sums that were made there. It puts a
    /// kernel's sums in one order, however the ranks were shared out.
    pub first: (usize, u64),
    /// One for each slice of each metric that is evaluated for each dispatch, in order.
    pub(super) sums: Vec<MetricSum>,
    launches: LaunchSums,
}

/// [`KernelSums`] without their query.
#[derive(Serialize, Deserialize)]
pub struct StoredKernel {
    time: Time,
    first: (usize, u64),
    sums: Vec<StoredMetric>,
    launches: StoredLaunches,
}

impl KernelSums {
    pub fn new(query: &Arc<BoundQuery>) -> Self {
        let mut sums =
            Vec::with_capacity(query.of_dispatches().map(|bound| bound.slices.len()).sum());
        for bound in query.of_dispatches() {
            sums.extend(bound.slices.iter().map(|&(slice, _)| MetricSum::new(bound, slice)));
        }
        Self {
            query: query.clone(),
            time: Time::default(),
            first: (0, 0),
            sums,
            launches: LaunchSums::default(),
        }
    }

    pub fn store(self) -> StoredKernel {
        let Self { time, first, sums, launches, query: _ } = self;
        StoredKernel {
            time,
            first,
            sums: sums.into_iter().map(MetricSum::store).collect(),
            launches: launches.store(),
        }
    }

    /// `None` if what was stored is of another query.
    pub fn restore(query: &Arc<BoundQuery>, stored: StoredKernel) -> Option<Self> {
        let StoredKernel { time, first, sums, launches } = stored;
        let launches = LaunchSums::restore(query, launches)?;
        let new = Some(Self::new(query).sums).filter(|new| new.len() == sums.len())?;
        let sums = new.into_iter().zip(sums).map(|(new, stored)| new.restore(stored));
        Some(Self {
            query: query.clone(),
            time,
            first,
            sums: sums.collect::<Option<_>>()?,
            launches,
        })
    }

    /// Leaves it without dispatches or metrics.
    pub fn take(&mut self) -> Self {
        let Self { query, time, first, sums, launches } = self;
        Self {
            query: query.clone(),
            time: take(time),
            first: *first,
            sums: take(sums),
            launches: take(launches),
        }
    }

    pub fn clear(&mut self) {
        self.sums.iter_mut().for_each(MetricSum::clear);
        self.launches.clear();
        self.time.clear();
    }

    /// Counts a launch so many times. All else comes through a [`Workspace`](super::Workspace).
    #[inline]
    pub fn add_launches(
        &mut self,
        launches: (LaunchFacts, u64),
        scratch: &mut Scratch,
    ) -> Result<(), EvaluateError> {
        match self.query.has_launch_metrics() {
            true => self.launches.add(launches, &self.query, scratch),
            false => Ok(()),
        }
    }

    /// Adds the dispatches of `other`, which has the same query and is of other ranks.
    pub fn merge(&mut self, other: &Self) {
        self.time.add(&other.time);
        self.first = self.first.min(other.first);
        self.merge_metrics(other);
    }

    /// The same for dispatches that follow its own in one rank.
    pub fn append(&mut self, later: &Self) {
        self.time.append(&later.time);
        self.merge_metrics(later);
    }

    fn merge_metrics(&mut self, other: &Self) {
        self.launches.merge(&other.launches, &self.query);
        for (own, more) in self.sums.iter_mut().zip(&other.sums) {
            own.absorb(more);
        }
    }

    /// The sums of each metric that is evaluated for each dispatch, slice by slice.
    pub fn sums_mut(&mut self) -> impl Iterator<Item = (&RequestedMetric, &mut [MetricSum])> {
        let mut rest = &mut self.sums[..];
        self.query.metrics.iter().filter_map(move |(request, binding)| {
            let bound = binding.as_ref().ok().filter(|bound| !bound.is_of_launch())?;
            Some((request, rest.split_off_mut(..bound.slices.len())?))
        })
    }

    pub fn outcomes(&self) -> Vec<MetricOutcome<'_>> {
        let mut outcomes = Vec::with_capacity(self.query.metrics.len());
        let mut rest = &self.sums[..];
        let mut of_launches = self.launches.sums(&self.query).into_iter();
        for (request, binding) in &self.query.metrics {
            let sums: Cow<[_]> = match binding {
                Ok(bound) if bound.is_of_launch() => {
                    of_launches.next().map_or_else(Vec::new, |sum| vec![sum]).into()
                }
                Ok(bound) => rest.split_off(..bound.slices.len()).unwrap_or_default().into(),
                Err(_) => Cow::default(),
            };
            let missing = match binding {
                Err(reason) => Some(reason),
                Ok(_) if sums[0].dispatches() > 0 => None,
                Ok(bound) if bound.uses_launch() => Some(&MissingReason::Launch),
                Ok(_) => Some(&MissingReason::Duration),
            };
            let sums = if missing.is_none() { sums } else { Cow::default() };
            outcomes.push(MetricOutcome { request, missing, sums });
        }
        outcomes
    }
}

impl MetricOutcome<'_> {
    /// How many dispatches its first slice stands for.
    pub fn coverage(&self) -> u64 {
        let first = self.sums.iter().take_while(|sum| sum.slice == self.sums[0].slice);
        first.map(MetricSum::coverage).sum()
    }
}

/// The outcomes of a kernel whose dispatches have had several sets of columns.
///
/// `repeats` are from other runs, and match none of those dispatches. They serve only for a metric
/// that is short of dispatches, so that a counter which every pass has is not added again.
pub fn merged_outcomes<'a>(
    parts: &'a [KernelSums],
    repeats: &'a [KernelSums],
) -> Vec<MetricOutcome<'a>> {
    if let ([only], []) = (parts, repeats) {
        return only.outcomes();
    }
    let dispatches: u64 = parts.iter().map(|part| part.time.dispatches).sum();
    let own = parts.iter().flat_map(KernelSums::outcomes).map(|more| (more, false));
    let repeated = repeats.iter().flat_map(KernelSums::outcomes).map(|more| (more, true));
    let mut merged = BTreeMap::<_, MetricOutcome<'_>>::new();
    for (more, is_repeat) in own.chain(repeated) {
        let Some(known) = merged.get_mut(&more.request.order()) else {
            merged.insert(more.request.order(), more);
            continue;
        };
        if is_repeat && known.coverage() > 0 && known.coverage() + more.coverage() > dispatches {
            continue;
        }
        if matches!(known.missing, None | Some(MissingReason::Faulty(_))) {
            known.missing = more.missing.or(known.missing);
        }
        let sums = known.sums.to_mut();
        for sum in more.sums.iter() {
            let first = sums.partition_point(|own| own.slice < sum.slice);
            let end = sums.partition_point(|own| own.slice <= sum.slice);
            if !sums[first..end].iter_mut().any(|own| own.absorb(sum)) {
                sums.insert(end, sum.clone());
            }
        }
    }
    merged.into_values().collect()
}
