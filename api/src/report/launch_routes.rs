//! Where the dispatches of batches go. All that were launched in one way go to the same sums, so
//! that is looked up once, and what follows from the launch alone is counted once.

use super::bind::{BoundQuery, LaunchFacts};
use std::collections::BTreeSet;
use wavetally_formats::import::{DispatchBatch, JoinedDispatch};

/// Where a dispatch is added.
#[derive(Clone, Copy)]
pub struct Route {
    pub workspace: usize,
    pub position: usize,
    /// Whether its time on its GPU is kept, to be compared with that on others.
    pub keeps_time: bool,
}

/// The dispatches that have one launch number.
pub struct LaunchRoute {
    /// `None` if they are not selected.
    pub route: Option<Route>,
    pub gpu: u64,
    pub facts: LaunchFacts,
    /// The parameters of the first of them. Those that are facts of its launch hold for all.
    parameters: Vec<f64>,
    pub dispatches: u64,
    /// How many of them have no duration, and the total of the others.
    pub untimed: u64,
    pub duration_ns: f64,
}

impl LaunchRoute {
    pub fn new(dispatch: JoinedDispatch<'_>, routed: Option<(Route, &BoundQuery)>) -> Self {
        let parameters = routed.iter().flat_map(|(_, query)| &query.inputs.parameters);
        Self {
            route: routed.map(|(route, _)| route),
            gpu: dispatch.first().gpu,
            facts: LaunchFacts::of(dispatch.first()),
            parameters: parameters.map(|parameter| parameter.of(dispatch)).collect(),
            dispatches: 0,
            untimed: 0,
            duration_ns: 0.0,
        }
    }

    /// Counts a dispatch. NaN stands for no duration.
    #[inline(always)]
    fn count(&mut self, duration_ns: f64) {
        self.dispatches += 1;
        if duration_ns.is_nan() {
            self.untimed += 1;
        } else {
            self.duration_ns += duration_ns;
        }
    }
}

/// The dispatches of a batch that go to one workspace.
#[derive(Default)]
pub struct Picked {
    /// For each, its place in the batch, and the position of its sums.
    pub places: Vec<u32>,
    pub positions: Vec<u32>,
}

#[derive(Default)]
pub struct LaunchRoutes {
    pub numbering: (u64, usize),
    /// By launch number.
    known: Vec<Option<LaunchRoute>>,
    /// The same routes' workspaces and positions, in little room.
    targets: Vec<(u32, u32)>,
    /// The workspaces among those.
    pub workspaces: BTreeSet<usize>,
    has_unselected: bool,
}

/// The workspace of the dispatches that are not selected.
const NO_WORKSPACE: u32 = u32::MAX;

impl LaunchRoutes {
    pub fn insert(&mut self, number: u32, launches: LaunchRoute) {
        let len = self.known.len().max(number as usize + 1);
        self.known.resize_with(len, || None);
        self.targets.resize(len, (NO_WORKSPACE, 0));
        if let Some(Route { workspace, position, .. }) = launches.route {
            self.targets[number as usize] = (workspace as u32, position as u32);
            self.workspaces.insert(workspace);
        }
        self.has_unselected |= launches.route.is_none();
        self.known[number as usize] = Some(launches);
    }

    /// Counts the dispatches of `batch` from place `first` on, and stops at one that has no route yet.
    #[inline]
    pub fn count(&mut self, batch: &DispatchBatch<'_>, first: usize) -> Option<usize> {
        let known = &mut self.known[..];
        let mut dispatches =
            batch.launch_numbers()[first..].iter().zip(&batch.durations()[first..]);
        let stop = dispatches.position(|(&number, &ns)| {
            let launches = known.get_mut(number as usize).and_then(Option::as_mut);
            launches.map(|launches| launches.count(ns)).is_none()
        });
        stop.map(|after_first| first + after_first)
    }

    /// Overwrites `picked` with those dispatches of a counted batch that go to `workspace`.
    pub fn pick(&self, batch: &DispatchBatch<'_>, workspace: usize, picked: &mut Picked) {
        let (numbers, targets) = (batch.launch_numbers(), &self.targets[..]);
        if self.workspaces.len() == 1 && !self.has_unselected {
            picked.places.clear();
            picked.places.extend(0..numbers.len() as u32);
            picked.positions.clear();
            return picked.positions.extend(numbers.iter().map(|&it| targets[it as usize].1));
        }
        picked.places.resize(numbers.len(), 0);
        picked.positions.resize(numbers.len(), 0);
        let (places, positions) = (&mut picked.places[..], &mut picked.positions[..]);
        let mut len = 0;
        for (place, &number) in (0..).zip(numbers) {
            let (own, position) = targets[number as usize];
            (places[len], positions[len]) = (place, position);
            len += usize::from(own as usize == workspace);
        }
        picked.places.truncate(len);
        picked.positions.truncate(len);
    }

    /// Those of the first dispatch that had this launch number.
    #[inline]
    pub fn parameters(&self, number: u32) -> &[f64] {
        self.known[number as usize].as_ref().map_or(&[], |launches| &launches.parameters)
    }

    /// Forgets them all, and gives each with what it has counted.
    pub fn drain(&mut self) -> impl Iterator<Item = LaunchRoute> {
        self.targets.clear();
        self.workspaces.clear();
        self.has_unselected = false;
        self.known.drain(..).flatten()
    }
}
