//! The sums that one thread keeps, and what each is of.

use super::aggregate::KernelSums;
use super::bind::BoundQuery;
use super::imbalance::{GpuTime, GpuTimes};
use super::labels::{family, label};
use super::rotation;
use super::totals::{Group, Totals};
use crate::{By, Query};
use hashbrown::HashMap;
use std::collections::BTreeMap;
use std::sync::Arc;
use wavetally_engine::ExactSum;
use wavetally_formats::import::{JoinedDispatch, LaunchShape};

/// Past this many sums for one launch shape each, further shapes of a rotation are scaled together.
const MOST_ROTATED_SUMS: usize = 1024;

/// Which dispatches are added up together.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key {
    kernel: usize,
    is_repeat: bool,
    workspace: usize,
    /// The rank and GPU, the launch shape, the queue and the range, if the query keeps those apart.
    gpu: Option<(usize, u64)>,
    shape: Option<LaunchShape>,
    queue: Option<u64>,
    range: Option<Arc<str>>,
}

impl Key {
    pub fn new(
        dispatch: JoinedDispatch<'_>,
        workspace: usize,
        gpu: Option<(usize, u64)>,
        labels: &[By],
    ) -> Self {
        let row = dispatch.first();
        Self {
            kernel: row.kernel,
            is_repeat: dispatch.is_repeat(),
            workspace,
            gpu,
            shape: labels.contains(&By::Shape).then_some(row.shape),
            queue: labels.contains(&By::Queue).then_some(row.queue),
            range: dispatch.range().filter(|_| labels.contains(&By::Range)).cloned(),
        }
    }
}

/// What one [`KernelSums`] is of.
struct Entry {
    group: Group,
    kernel: Arc<str>,
    is_repeat: bool,
    /// The rank that has added to it last.
    rank: usize,
    /// Its time on each GPU of that rank, until the rank ends.
    times: Vec<GpuTime>,
    /// Where those go then.
    times_place: Option<usize>,
}

/// One set of sums for each kernel, however many ranks go by.
#[derive(Default)]
pub struct Entries {
    /// These two go together.
    entries: Vec<Entry>,
    pub sums: Vec<KernelSums>,
    positions: HashMap<Key, usize>,
    /// The positions for the current rank's dispatches whose passes took turns.
    rotated: HashMap<(Key, Option<LaunchShape>), usize>,
    /// Positions that have served for those in earlier ranks.
    free: Vec<usize>,
    /// The entries that have times of the current rank.
    timed: Vec<usize>,
    /// The times of earlier ranks, and their places by group and kind of GPU.
    gpu_times: Vec<Option<GpuTimes>>,
    times_places: BTreeMap<(Group, Arc<str>), usize>,
    /// How many entries have been made.
    made: u64,
}

impl Entries {
    /// The position of the sums for `dispatch` of `rank`, which has this key and bound query.
    pub fn position(
        &mut self,
        (rank, dispatch): (usize, JoinedDispatch<'_>),
        key: Key,
        query: &Query,
        bound: &Arc<BoundQuery>,
    ) -> usize {
        let Self { entries, sums, positions, rotated, free, made, .. } = self;
        let (gpu, is_repeat) = (key.gpu, key.is_repeat);
        let add = || {
            let kernel: Arc<str> = dispatch.kernel().into();
            let name = match query.labels.contains(&By::Family) {
                true => family(&kernel).into(),
                false => kernel.clone(),
            };
            let labels = query.labels.iter().map(|&by| label(by, dispatch)).collect();
            let entry = Entry {
                group: Group { name, gpu, labels },
                kernel,
                is_repeat,
                rank,
                times: Vec::new(),
                times_place: None,
            };
            let mut new = KernelSums::new(bound);
            new.first = (rank, *made);
            *made += 1;
            if let Some(position) = free.pop() {
                entries[position] = entry;
                sums[position] = new;
                return position;
            }
            entries.push(entry);
            sums.push(new);
            sums.len() - 1
        };
        let position = if dispatch.is_rotated() {
            let mut key = (key, Some(dispatch.first().shape));
            if rotated.len() >= MOST_ROTATED_SUMS && !rotated.contains_key(&key) {
                key.1 = None;
            }
            *rotated.entry(key).or_insert_with(add)
        } else {
            *positions.entry(key).or_insert_with(add)
        };
        if std::mem::replace(&mut self.entries[position].rank, rank) != rank {
            self.sums[position].time.durations.start_rank();
        }
        position
    }

    /// Adds some launches, and the time of them all, to those of their GPU.
    #[inline(always)]
    pub fn add_time(&mut self, position: usize, gpu: u64, (dispatches, ns): (u64, f64)) {
        match self.entries[position].times.iter_mut().find(|time| time.gpu == gpu) {
            Some(time) => {
                time.duration_ns += ns;
                time.dispatches += dispatches;
            }
            None => self.add_first_time(position, gpu, (dispatches, ns)),
        }
    }

    #[cold]
    fn add_first_time(&mut self, position: usize, gpu: u64, (dispatches, duration_ns): (u64, f64)) {
        let Entry { rank, times, .. } = &mut self.entries[position];
        self.timed.extend(times.is_empty().then_some(position));
        times.reserve_exact(1);
        times.push(GpuTime { rank: *rank, gpu, duration_ns, dispatches });
    }

    /// Adds a later part of the same rank, which numbers its kernels in its own way. No dispatch
    /// can be added afterwards.
    pub fn append(&mut self, later: Self) {
        let identity = |entry: &Entry, sums: &KernelSums| {
            (entry.group.clone(), entry.kernel.clone(), Arc::as_ptr(&sums.query))
        };
        let own = self.entries.iter().zip(&self.sums).map(|(entry, sums)| identity(entry, sums));
        let positions = BTreeMap::from_iter(own.zip(0..));
        for (entry, mut sums) in later.entries.into_iter().zip(later.sums) {
            if let Some(&at) = positions.get(&identity(&entry, &sums)) {
                self.sums[at].append(&sums);
                self.entries[at].times.extend(entry.times);
            } else {
                sums.first.1 += self.made;
                self.entries.push(entry);
                self.sums.push(sums);
            }
        }
        self.timed = Vec::from_iter(0..self.entries.len());
        self.made += later.made;
    }

    /// Gives each group its time on each GPU of the rank that has ended.
    pub fn end_gpu_times(&mut self) {
        let mut all = Vec::new();
        for position in self.timed.drain(..) {
            let entry = &mut self.entries[position];
            let place = *entry.times_place.get_or_insert_with(|| {
                let kind = self.sums[position].query.gpu.description.clone();
                *self.times_places.entry((entry.group.clone(), kind)).or_insert_with(|| {
                    self.gpu_times.push(None);
                    self.gpu_times.len() - 1
                })
            });
            all.extend(entry.times.drain(..).map(|time| (place, time)));
        }
        // One group may have several entries, each with a part of its time.
        all.sort_by_key(|&(place, time)| (place, time.gpu));
        for parts in all.chunk_by(|a, b| (a.0, a.1.gpu) == (b.0, b.1.gpu)) {
            let (place, first) = parts[0];
            let duration_ns =
                ExactSum::from_iter(parts.iter().map(|(_, it)| it.duration_ns)).value();
            let dispatches = parts.iter().map(|(_, it)| it.dispatches).sum();
            let times = GpuTimes::of(GpuTime { duration_ns, dispatches, ..first });
            match &mut self.gpu_times[place] {
                Some(known) => known.merge(times),
                none => *none = Some(times),
            }
        }
    }

    /// Scales the rotations of the rank that has ended, and hands them over.
    pub fn give_rotations(&mut self, totals: &mut Totals) {
        let mut kernels = BTreeMap::<_, BTreeMap<_, Vec<_>>>::new();
        for ((key, shape), position) in BTreeMap::from_iter(self.rotated.drain()) {
            let sums = self.sums[position].take();
            self.free.push(position);
            let group = self.entries[position].group.clone();
            let shapes = kernels.entry((group, key.kernel, Arc::as_ptr(&sums.query.gpu)));
            shapes.or_default().entry(shape).or_default().push(sums);
        }
        for ((group, ..), shapes) in kernels {
            let mut shapes: Vec<_> = shapes.into_values().collect();
            rotation::scale(&mut shapes);
            shapes.into_iter().flatten().for_each(|sums| totals.add(group.clone(), false, sums));
        }
    }

    /// Hands over all else.
    pub fn give_rest(mut self, totals: &mut Totals) {
        for ((group, kind), place) in self.times_places {
            if let Some(times) = self.gpu_times[place].take() {
                totals.groups.entry(group).or_default().add_times(kind, times);
            }
        }
        let used = self.entries.into_iter().zip(self.sums).filter(|(_, it)| it.time.dispatches > 0);
        used.for_each(|(entry, sums)| totals.add(entry.group, entry.is_repeat, sums));
    }
}
