//! How the durations of a kernel's dispatches are spread, in bounded memory.
//!
//! All of it is whole numbers, so merging gives the same in any order and grouping.

use serde::{Deserialize, Serialize};

/// The most points of a series.
const SERIES_POINTS: usize = 64;
/// Each doubling has 2^6 bins, so the middle of a bin is within 0.8% of all that it holds.
const BIN_BITS: u32 = 6;
/// About two doublings.
const NEAR_STEPS: usize = 4 << BIN_BITS;
/// A histogram's entry has its bin above this many bits of count.
const COUNT_BITS: u32 = 48;
const COUNT_MASK: u64 = (1 << COUNT_BITS) - 1;

/// The durations of some dispatches, in whole nanoseconds.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Durations {
    pub count: u64,
    pub total: u128,
    pub total_of_squares: u128,
    pub shortest: u64,
    /// The longest, and the next longest.
    pub longest: [u64; 2],
    /// The bins that hold any, in order, each with its count.
    pub histogram: Vec<u64>,
    /// The count and the total of each stretch of dispatches. Ranks lie over one another.
    pub series: Vec<(u64, u64)>,
    /// A stretch has 2 to the power of this many dispatches of each rank.
    pub stretch_bits: u32,
    /// How many dispatches the ranks before the current one had.
    of_earlier_ranks: u64,
}

/// How many low bits of `ns` its bin ignores.
fn dropped_bits(ns: u64) -> u32 {
    (ns | 1).ilog2().saturating_sub(BIN_BITS)
}

fn bin(ns: u64) -> u64 {
    let dropped = dropped_bits(ns);
    (u64::from(dropped) << BIN_BITS) + (ns >> dropped)
}

fn middle(bin: u64) -> f64 {
    let dropped = (bin >> BIN_BITS).saturating_sub(1);
    let least = (bin - (dropped << BIN_BITS)) << dropped;
    least as f64 + ((1u64 << dropped) - 1) as f64 / 2.0
}

impl Durations {
    pub fn clear(&mut self) {
        let (mut histogram, mut series) =
            (std::mem::take(&mut self.histogram), std::mem::take(&mut self.series));
        histogram.clear();
        series.clear();
        *self = Self { histogram, series, ..Self::default() };
    }

    /// Lays the dispatches that follow over those so far.
    pub fn start_rank(&mut self) {
        self.of_earlier_ranks = self.count;
    }

    /// Adds the next dispatches of the same rank.
    pub fn extend(&mut self, all: &[u64]) {
        let mut in_rank = self.count - self.of_earlier_ranks;
        let mut rest = all;
        while !rest.is_empty() {
            let (point, room) = self.point(in_rank);
            let taken = rest.split_off(..rest.len().min(room as usize)).unwrap_or_default();
            let total = taken.iter().fold(0, |total: u64, &ns| total.saturating_add(ns));
            self.add_to_series(point, (taken.len() as u64, total));
            in_rank += taken.len() as u64;
        }
        let (mut shortest, mut longest) = (u64::MAX, [0; 2]);
        let (mut total, mut squares) = (0, self.total_of_squares);
        for &ns in all {
            shortest = shortest.min(ns);
            if ns > longest[1] {
                std::hint::cold_path();
                longest = [longest[0].max(ns), longest[0].min(ns)];
            }
            total += u128::from(ns);
            squares = squares.saturating_add(u128::from(ns) * u128::from(ns));
        }
        if !all.is_empty() {
            self.extend_histogram(all, shortest, longest[0]);
            longest.iter().for_each(|&long| self.add_extremes(shortest, long));
        }
        self.count += all.len() as u64;
        self.total += total;
        self.total_of_squares = squares;
    }

    /// Counts many that lie close together first, which spares a search for each. It counts them
    /// in steps as wide as the shortest one's bin, and no step lies in two bins.
    fn extend_histogram(&mut self, all: &[u64], shortest: u64, longest: u64) {
        let dropped = dropped_bits(shortest);
        let steps = shortest >> dropped..=longest >> dropped;
        if steps.end() - steps.start() >= NEAR_STEPS as u64 || all.len() < 16 {
            return all.iter().for_each(|&ns| self.add_to_histogram(bin(ns) << COUNT_BITS | 1));
        }
        let mut counts = [0u32; NEAR_STEPS];
        all.iter().for_each(|&ns| counts[((ns >> dropped) - steps.start()) as usize] += 1);
        for (step, &count) in steps.zip(&counts).filter(|&(_, &count)| count > 0) {
            self.add_to_histogram(bin(step << dropped) << COUNT_BITS | u64::from(count));
        }
    }

    pub fn merge(&mut self, other: &Self) {
        if other.count == 0 {
            return;
        }
        while self.stretch_bits < other.stretch_bits {
            self.halve_series();
        }
        for (point, &more) in other.series.iter().enumerate() {
            self.add_to_series(point >> (self.stretch_bits - other.stretch_bits), more);
        }
        self.add_all_but_series(other);
    }

    /// Adds dispatches that follow its own in one rank. A stretch of theirs that falls into two of
    /// its own is shared out evenly.
    pub fn append(&mut self, later: &Self) {
        let mut in_rank = self.count - self.of_earlier_ranks;
        for &(mut count, mut total) in &later.series {
            while count > 0 {
                let (point, room) = self.point(in_rank);
                let taken = count.min(room);
                let share = (u128::from(total) * u128::from(taken) / u128::from(count)) as u64;
                self.add_to_series(point, (taken, share));
                in_rank += taken;
                count -= taken;
                total -= share;
            }
        }
        if later.count > 0 {
            self.add_all_but_series(later);
        }
    }

    /// The point of the series for the dispatch that comes after `in_rank` others of its rank,
    /// and for how many it has room.
    #[inline]
    fn point(&mut self, in_rank: u64) -> (usize, u64) {
        if in_rank >> self.stretch_bits == SERIES_POINTS as u64 {
            self.halve_series();
        }
        let point = in_rank >> self.stretch_bits;
        (point as usize, ((point + 1) << self.stretch_bits) - in_rank)
    }

    fn add_all_but_series(&mut self, other: &Self) {
        other.histogram.iter().for_each(|&entry| self.add_to_histogram(entry));
        other.longest.iter().for_each(|&long| self.add_extremes(other.shortest, long));
        self.count += other.count;
        self.total += other.total;
        self.total_of_squares = self.total_of_squares.saturating_add(other.total_of_squares);
    }

    #[inline]
    fn add_extremes(&mut self, short: u64, long: u64) {
        self.shortest = if self.count == 0 { short } else { self.shortest.min(short) };
        let [first, second] = self.longest;
        self.longest = [first.max(long), second.max(first.min(long))];
    }

    #[inline]
    fn add_to_histogram(&mut self, entry: u64) {
        match self.histogram.binary_search_by_key(&(entry >> COUNT_BITS), |own| own >> COUNT_BITS) {
            Ok(at) => self.histogram[at] += entry & COUNT_MASK,
            Err(at) => self.histogram.insert(at, entry),
        }
    }

    #[inline]
    fn add_to_series(&mut self, point: usize, more: (u64, u64)) {
        match self.series.get_mut(point) {
            Some(own) => *own = sum(*own, more),
            None => self.series.push(more),
        }
    }

    fn halve_series(&mut self) {
        let pairs = self.series.chunks(2);
        self.series = pairs.map(|pair| pair.iter().copied().fold((0, 0), sum)).collect();
        self.stretch_bits += 1;
    }

    /// The mean of each stretch, in order.
    pub fn means(&self) -> Vec<f64> {
        self.series.iter().map(|&(count, total)| total as f64 / count as f64).collect()
    }

    /// Within 1%. It is exact while the series still has each dispatch by itself.
    pub fn median(&self) -> Option<f64> {
        let last = self.count.checked_sub(1)?;
        Some(f64::midpoint(self.nth_shortest(last / 2), self.nth_shortest(self.count / 2)))
    }

    /// The duration that `n` others are shorter than, within 1%.
    pub fn nth_shortest(&self, n: u64) -> f64 {
        if self.series.len() as u64 == self.count {
            let mut all = [0; SERIES_POINTS];
            all.iter_mut().zip(&self.series).for_each(|(one, &(_, ns))| *one = ns);
            return *all[..self.series.len()].select_nth_unstable(n as usize).1 as f64;
        }
        let mut so_far = 0;
        let entry = self.histogram.iter().find(|&entry| {
            so_far += entry & COUNT_MASK;
            so_far > n
        });
        let estimate = entry.map_or(f64::NAN, |entry| middle(entry >> COUNT_BITS));
        estimate.max(self.shortest as f64).min(self.longest[0] as f64)
    }

    /// The sample standard deviation, if there are at least two.
    pub fn deviation(&self) -> Option<f64> {
        let count = u128::from(self.count);
        let squares = self.total_of_squares.checked_mul(count)?;
        let scaled = squares.checked_sub(self.total.checked_pow(2)?)?;
        (count > 1).then(|| (scaled as f64 / (count * (count - 1)) as f64).sqrt())
    }
}

fn sum(a: (u64, u64), b: (u64, u64)) -> (u64, u64) {
    (a.0 + b.0, a.1.saturating_add(b.1))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(all: &[u64]) -> Durations {
        let mut durations = Durations::default();
        all.chunks(37).for_each(|some| durations.extend(some));
        durations
    }

    /// Numbers of every size up to 2^40.
    fn scattered(seed: u64, count: u64) -> Vec<u64> {
        let mixed = (1..=count).map(|at| (at + 1000 * seed).wrapping_mul(0x9e37_79b9_7f4a_7c15));
        mixed.map(|bits| 1 + (bits >> (24 + bits % 37))).collect()
    }

    #[test]
    fn the_median_is_within_a_percent() {
        for seed in 0..200 {
            let mut all = scattered(seed, 1 + 3 * seed);
            let median = of(&all).median().unwrap();
            all.sort_unstable();
            let truth = (all[(all.len() - 1) / 2] + all[all.len() / 2]) as f64 / 2.0;
            let allowed = if all.len() <= SERIES_POINTS { 0.0 } else { 0.008 * truth };
            assert!((median - truth).abs() <= allowed, "seed {seed}: {median} for {truth}");
        }
        assert!((of(&[u64::MAX; 100]).median().unwrap() / u64::MAX as f64 - 1.0).abs() < 0.01);
    }

    #[test]
    fn merging_does_not_depend_on_order_or_grouping() {
        let [a, b, c] = [5, 1000, 130].map(|count| of(&scattered(count, count)));
        let merged = |x: &Durations, y: &Durations| {
            let mut both = x.clone();
            both.merge(y);
            both
        };
        assert_eq!(merged(&merged(&a, &b), &c), merged(&c, &merged(&b, &a)));
        assert_eq!(merged(&Durations::default(), &b), b);
    }

    #[test]
    fn many_at_once_are_the_same_as_one_by_one() {
        for all in [scattered(3, 500), Vec::from_iter((0..500).map(|at| 20_000 + at * at % 9973))] {
            let mut singly = Durations::default();
            all.chunks(1).for_each(|one| singly.extend(one));
            assert_eq!(of(&all), singly);
        }
    }

    #[test]
    fn appending_changes_only_how_a_stretch_is_shared_out() {
        for (count, cut) in [(40, 13), (1000, 0), (1000, 333), (1000, 990)] {
            let all = scattered(7, count);
            let (whole, mut parts) = (of(&all), of(&all[..cut]));
            parts.append(&of(&all[cut..]));
            let counts = |it: &Durations| Vec::from_iter(it.series.iter().map(|point| point.0));
            assert_eq!(counts(&parts), counts(&whole));
            assert_eq!(
                parts.series.iter().map(|point| point.1).sum::<u64>(),
                all.iter().sum::<u64>()
            );
            assert_eq!(parts.median(), whole.median());
            assert_eq!(Durations { series: whole.series.clone(), ..parts }, whole);
        }
    }

    #[test]
    fn the_series_keeps_its_order_in_bounded_room() {
        let durations = of(&Vec::from_iter(1..=1024));
        assert_eq!(durations.means(), Vec::from_iter((0..64).map(|at| 8.5 + 16.0 * at as f64)));
        assert_eq!(durations.longest, [1024, 1023]);
        assert_eq!(of(&[2, 4, 6]).deviation(), Some(2.0));
    }
}
