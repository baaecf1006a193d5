//! Which dispatches to measure.

use super::{Dispatch, Kernel};
use alloc::{boxed::Box, string::String, vec::Vec};
use core::{ops::RangeInclusive, str::FromStr};
use hashbrown::HashMap;

/// Text that is not a list of numbers and ranges.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{0}` is not a number or an ascending range; write something like 1,4-6,10-")]
pub struct RangesError(String);

/// A set of numbers, written as `1,4-6,10-`, with both ends included. The default holds them all.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Ranges(Vec<RangeInclusive<u64>>);

impl Ranges {
    /// Whether it holds `number`.
    pub fn contains(&self, number: u64) -> bool {
        self.0.is_empty() || self.0.iter().any(|range| range.contains(&number))
    }
}

impl FromIterator<RangeInclusive<u64>> for Ranges {
    fn from_iter<I: IntoIterator<Item = RangeInclusive<u64>>>(ranges: I) -> Self {
        Self(ranges.into_iter().collect())
    }
}

/// The union of several sets that were written out.
impl FromIterator<Self> for Ranges {
    fn from_iter<I: IntoIterator<Item = Self>>(sets: I) -> Self {
        sets.into_iter().flat_map(|set| set.0).collect()
    }
}

/// Also reads rocprofv3's `[1, [4-6]]`.
impl FromStr for Ranges {
    type Err = RangesError;

    fn from_str(text: &str) -> Result<Self, RangesError> {
        let parts = text.split(',').map(|part| part.trim_matches(['[', ']', ' ', '\t']));
        parts.map(|part| range(part).ok_or_else(|| RangesError(part.into()))).collect()
    }
}

fn range(text: &str) -> Option<RangeInclusive<u64>> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    let first = first.trim().parse().ok()?;
    let last = if last.is_empty() { u64::MAX } else { last.trim().parse().ok()? };
    (first <= last).then_some(first..=last)
}

type NameTest = Box<dyn Fn(&str) -> bool + Send + Sync>;

/// Admits the dispatches that pass all its tests. The default admits every one.
#[derive(Default)]
pub struct Filter {
    name: Option<NameTest>,
    dispatches: Ranges,
    iterations: Ranges,
    /// For each kernel, whether its name passed, and its dispatches so far.
    kernels: HashMap<u64, (bool, u64)>,
}

impl Filter {
    /// Tests each kernel's name, once.
    pub fn kernels(self, name: impl Fn(&str) -> bool + Send + Sync + 'static) -> Self {
        Self { name: Some(Box::new(name)), ..self }
    }

    /// Tests [`Dispatch::id`].
    pub fn dispatches(self, dispatches: Ranges) -> Self {
        Self { dispatches, ..self }
    }

    /// Tests which dispatch of its kernel this is, counting from 1 as rocprofv3 does.
    pub fn iterations(self, iterations: Ranges) -> Self {
        Self { iterations, ..self }
    }

    /// Whether to measure this dispatch. It must see each one, once, to count iterations.
    pub fn admits(&mut self, dispatch: &Dispatch, kernel: &Kernel) -> bool {
        let first_sight = || (self.name.as_ref().is_none_or(|test| test(&kernel.name)), 0);
        let (named, iteration) = self.kernels.entry(kernel.id).or_insert_with(first_sight);
        *iteration += 1;
        *named && self.iterations.contains(*iteration) && self.dispatches.contains(dispatch.id)
    }
}
