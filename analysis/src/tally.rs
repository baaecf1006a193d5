//! Running totals for each kernel. They grow with the number of kernels, not of dispatches.

use crate::choose::Lack;
use crate::plan::Plan;
use crate::query::{Request, RequestKey};
use crate::setup::Setup;
use crate::sum::Sum;
use std::collections::BTreeMap;
use std::sync::Arc;
use wavetally_engine::{Coordinates, EvaluateError};
use wavetally_formats::import::Dispatch;

/// How many dispatches there were, and for how long.
#[derive(Clone, Copy, Default)]
pub(crate) struct Time {
    pub dispatches: u64,
    pub duration_ns: Option<f64>,
}

impl Time {
    #[inline]
    fn add(&mut self, other: Self) {
        self.dispatches += other.dispatches;
        if let Some(more) = other.duration_ns {
            *self.duration_ns.get_or_insert(0.0) += more;
        }
    }
}

/// The totals of one kernel's dispatches that share a plan.
pub(crate) struct Running {
    time: Time,
    /// One for each slice of each bound metric, in order.
    sums: Vec<Sum>,
}

impl Running {
    pub fn new(plan: &Plan) -> Self {
        let sums = plan.bound.iter().flat_map(|(_, b, _)| b.slices.iter().map(|_| Sum::new(b)));
        Self { time: Time::default(), sums: sums.collect() }
    }

    #[inline]
    pub fn add(&mut self, plan: &mut Plan, dispatch: Dispatch<'_>) -> Result<(), EvaluateError> {
        for launch in dispatch.launches() {
            self.time.add(Time { dispatches: 1, duration_ns: launch.duration() });
        }
        let mut sums = self.sums.iter_mut();
        for (_, binding, bench) in &mut plan.bound {
            for ((_, gathers), sum) in binding.slices.iter().zip(sums.by_ref()) {
                if gathers.is_empty() && binding.given.is_empty() {
                    // Time needs no partner from another pass.
                    dispatch.launches().try_for_each(|one| sum.add(binding, &[], one, bench))?;
                } else {
                    sum.add(binding, gathers, dispatch, bench)?;
                }
            }
        }
        Ok(())
    }
}

/// All that is known of one metric of one kernel.
pub(crate) struct Outcome {
    pub request: Request,
    /// Why some of the dispatches have no value.
    pub lack: Option<Lack>,
    /// For each slice, a sum for each recipe that has served.
    pub slices: BTreeMap<Coordinates, Vec<Sum>>,
}

/// The totals of one kernel on one kind of GPU.
pub(crate) struct Group {
    pub setup: Arc<Setup>,
    pub time: Time,
    pub outcomes: BTreeMap<RequestKey, Outcome>,
}

impl Group {
    pub fn new(plan: &Plan, running: Running) -> Self {
        let mut group = Self { setup: plan.setup.clone(), time: running.time, outcomes: [].into() };
        let mut sums = running.sums.into_iter();
        for (request, binding, _) in &plan.bound {
            let places = binding.slices.iter().map(|(place, _)| *place);
            let counted = places.zip(sums.by_ref()).filter(|(_, sum)| sum.dispatches() > 0);
            let slices: BTreeMap<_, _> = counted.map(|(place, sum)| (place, vec![sum])).collect();
            let lack = slices.is_empty().then_some(Lack::Duration);
            group.add(Outcome { request: request.clone(), lack, slices });
        }
        for (request, lack) in &plan.lacking {
            group.add(Outcome {
                request: request.clone(),
                lack: Some(lack.clone()),
                slices: [].into(),
            });
        }
        group
    }

    fn add(&mut self, more: Outcome) {
        let Some(outcome) = self.outcomes.get_mut(&more.request.key()) else {
            self.outcomes.insert(more.request.key(), more);
            return;
        };
        if matches!(outcome.lack, None | Some(Lack::Faulty(_))) && more.lack.is_some() {
            outcome.lack = more.lack;
        }
        for (place, more) in more.slices {
            let sums = outcome.slices.entry(place).or_default();
            for sum in more {
                if !sums.iter_mut().any(|own| own.absorb(&sum)) {
                    sums.push(sum);
                }
            }
        }
    }
}

/// A kernel's name, and its rank and GPU if those are kept apart.
pub(crate) type GroupKey = (String, Option<(usize, u64)>);

/// The totals of one or more profiles, for [`Analysis::report`](crate::Analysis::report).
#[derive(Default)]
pub struct Tally {
    /// A group for each kind of GPU.
    pub(crate) groups: BTreeMap<GroupKey, Vec<Group>>,
    pub(crate) warnings: Vec<String>,
}

impl Tally {
    /// Pools the dispatches of `other`, from the same analysis, with these.
    pub fn merge(&mut self, other: Self) {
        self.warnings.extend(other.warnings);
        for (key, groups) in other.groups {
            groups.into_iter().for_each(|group| self.add(key.clone(), group));
        }
    }

    pub(crate) fn add(&mut self, key: GroupKey, more: Group) {
        let groups = self.groups.entry(key).or_default();
        let Some(group) = groups.iter_mut().find(|own| Arc::ptr_eq(&own.setup, &more.setup)) else {
            return groups.push(more);
        };
        group.time.add(more.time);
        more.outcomes.into_values().for_each(|outcome| group.add(outcome));
    }
}
