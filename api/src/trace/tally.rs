//! Adds up busy and idle time from kernels that come nearly in order.

use super::GpuActivity;
use super::intervals::Union;
use crate::Result;
use crate::report::reading::Visitor;
use std::collections::BTreeMap;
use wavetally_formats::import::{DispatchReader, JoinedDispatch};

/// A gap up to this long is what a launch costs. In a longer one, the host does something else.
const LAUNCH_GAP_NS: u64 = 100_000;

/// The kernels of one GPU.
#[derive(Default)]
struct Tally {
    activity: GpuActivity,
    /// The start and end of each kernel that has not been added up.
    held: Vec<(u64, u64)>,
    /// The last start and the last end among those that have.
    settled: Option<(u64, u64)>,
    /// In a later part of a file, its first kernels. They are added up with the part before.
    first: Vec<(u64, u64)>,
    /// Set if a kernel came too late to be placed.
    is_spoilt: bool,
}

/// The kernels of each GPU of a rank, or of a part of its file.
pub struct Tallies<'a> {
    gpus: BTreeMap<u64, Tally>,
    rules: Rules<'a>,
}

#[derive(Clone, Copy)]
struct Rules<'a> {
    /// When the rank's copies ran.
    copies: &'a Union,
    /// At least this many kernels of a GPU are held, for those that come out of order.
    kept: usize,
    is_later_part: bool,
}

impl Tally {
    #[inline]
    fn add(&mut self, times: (u64, u64), rules: Rules<'_>) {
        self.is_spoilt |= self.settled.is_some_and(|(last_start, _)| times.0 < last_start);
        self.held.push(times);
        if self.held.len() / 2 >= rules.kept {
            self.settle(rules.kept, rules);
        }
    }

    /// Adds up all but the last `kept` kernels.
    fn settle(&mut self, kept: usize, rules: Rules<'_>) {
        self.held.sort();
        let ready = self.held.drain(..self.held.len() - kept);
        if rules.is_later_part && self.settled.is_none() {
            self.first = ready.collect();
            self.settled = last_times(&self.first);
            return;
        }
        for (start, end) in ready {
            let idle_from = self.settled.map_or(start, |(_, last_end)| last_end);
            self.settled = Some((start, end.max(idle_from)));
            self.activity.dispatches += 1;
            self.activity.busy_ns += end.saturating_sub(start.max(idle_from));
            if start > idle_from {
                let (gap, copying) = (start - idle_from, rules.copies.overlap(idle_from, start));
                self.activity.idle_ns += gap;
                self.activity.copy_wait_ns += copying;
                self.activity.launch_wait_ns +=
                    if gap <= LAUNCH_GAP_NS { gap - copying } else { 0 };
            }
        }
    }

    fn append(&mut self, later: Self, rules: Rules<'_>) {
        if !later.first.is_empty() {
            later.first.iter().for_each(|&times| self.add(times, rules));
            self.settle(0, rules);
            // The later part took it that no kernel before it outlasts its first ones.
            self.is_spoilt |= later.is_spoilt || self.settled != last_times(&later.first);
            self.settled = later.settled;
            self.activity.dispatches += later.activity.dispatches;
            self.activity.busy_ns += later.activity.busy_ns;
            self.activity.idle_ns += later.activity.idle_ns;
            self.activity.copy_wait_ns += later.activity.copy_wait_ns;
            self.activity.launch_wait_ns += later.activity.launch_wait_ns;
        }
        later.held.into_iter().for_each(|times| self.add(times, rules));
    }
}

/// The last start and the last end.
fn last_times(kernels: &[(u64, u64)]) -> Option<(u64, u64)> {
    kernels.iter().copied().reduce(|a, b| (a.0.max(b.0), a.1.max(b.1)))
}

impl<'a> Tallies<'a> {
    /// Holds at least `kept` kernels of each GPU, for those that come out of order.
    pub fn new(copies: &'a Union, kept: usize) -> Self {
        Self { gpus: BTreeMap::new(), rules: Rules { copies, kept, is_later_part: false } }
    }

    /// The same for a part of a file, to be [appended](Self::append) to what comes before.
    pub fn of_part(copies: &'a Union, kept: usize) -> Self {
        Self { gpus: BTreeMap::new(), rules: Rules { copies, kept, is_later_part: true } }
    }

    pub fn append(&mut self, part: Self) {
        for (gpu, later) in part.gpus {
            self.gpus.entry(gpu).or_default().append(later, self.rules);
        }
    }

    /// Each GPU of `rank`, unless some kernel came too late to be placed.
    pub fn finish(self, rank: usize) -> Option<Vec<GpuActivity>> {
        let finish = |(gpu, mut tally): (u64, Tally)| {
            tally.settle(0, self.rules);
            (!tally.is_spoilt).then_some(GpuActivity { rank, gpu, ..tally.activity })
        };
        self.gpus.into_iter().map(finish).collect()
    }
}

impl Visitor for Tallies<'_> {
    fn dispatch(&mut self, dispatch: JoinedDispatch<'_>) -> Result<()> {
        for launch in dispatch.launches().filter_map(|it| it.launch()) {
            let tally = self.gpus.entry(launch.gpu).or_default();
            tally.add((launch.start_ns, launch.end_ns), self.rules);
        }
        Ok(())
    }

    fn batch(&mut self, reader: &mut DispatchReader<'_>) -> Result<usize> {
        let Some(batch) = reader.read_batch() else { return Ok(0) };
        let mut timed = batch.times().peekable();
        while let Some(&(gpu, _)) = timed.peek() {
            let tally = self.gpus.entry(gpu).or_default();
            while let Some((_, times)) = timed.next_if(|&(next, _)| next == gpu) {
                tally.add(times, self.rules);
            }
        }
        Ok(batch.durations().len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tally(kernels: &[(u64, u64)], rules: Rules<'_>) -> Tally {
        let mut tally = Tally::default();
        kernels.iter().for_each(|&times| tally.add(times, rules));
        tally
    }

    #[test]
    fn parts_add_up_to_the_whole_or_are_known_to_be_spoilt() {
        let copies = Union::of(vec![(100, 900), (4000, 4100)]);
        let rules = Rules { copies: &copies, kept: 4, is_later_part: false };
        let (mut sound, mut spoilt) = (0, 0);
        for seed in 0..400u64 {
            let kernel = |at: u64| {
                let bits = (at + 1000 * seed).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32;
                let start = 100 * at + bits % 250;
                (start, start + 1 + if bits.is_multiple_of(31) { 2000 } else { bits % 97 })
            };
            let kernels = Vec::from_iter((0..60).map(kernel));
            let mut whole = tally(&kernels, Rules { kept: usize::MAX, ..rules });
            let mut joined = Tally::default();
            for part in kernels.chunks(1 + seed as usize % 40) {
                joined.append(tally(part, Rules { is_later_part: true, ..rules }), rules);
            }
            whole.settle(0, rules);
            joined.settle(0, rules);
            if joined.is_spoilt {
                spoilt += 1;
            } else {
                sound += 1;
                assert_eq!(format!("{:?}", joined.activity), format!("{:?}", whole.activity));
            }
        }
        assert!(sound > 100 && spoilt > 10, "{sound} sound, {spoilt} spoilt");
    }
}
