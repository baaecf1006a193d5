//! Adds up the dispatches of a stretch of ranks.

use super::aggregate::Evaluation;
use super::analysis::{Analysis, RankState};
use super::entries::{Entries, Key};
use super::launch_routes::{LaunchRoute, LaunchRoutes, Picked, Route};
use super::reading::{RankRead, Visitor};
use super::totals::Totals;
use crate::Result;
use std::ops::Range;
use wavetally_formats::import::{
    DispatchBatch, DispatchReader, JoinedDispatch, KernelNames, ReadOptions, Row,
};

struct Summer<'a> {
    analysis: &'a Analysis<'a>,
    /// The position of the current rank.
    rank: usize,
    state: RankState<'a>,
    evaluation: Evaluation,
    entries: Entries,
    /// For each kernel of the current rank, the GPU and the columns of its last dispatch of one row,
    /// if those alone tell the route.
    routes: Vec<Option<(u64, usize, Route)>>,
    launch_routes: LaunchRoutes,
    picked: Picked,
    totals: Totals,
}

impl Totals {
    /// The sums of the ranks at these positions. A single rank may use several `threads`.
    pub fn of_ranks(analysis: &Analysis<'_>, ranks: Range<usize>, threads: usize) -> Result<Self> {
        if ranks.len() == 1
            && let Some(totals) = Self::of_parts(analysis, ranks.start, threads)?
        {
            return Ok(totals);
        }
        // A rank that proves to need sorting has spoilt the sums, so all begins again. Its
        // neighbours are written by the same tool, so from there on all are sorted.
        let mut sorted_from = usize::MAX;
        loop {
            match Summer::new(analysis).read(ranks.clone(), sorted_from)? {
                Ok(totals) => return Ok(totals),
                Err(disordered) => sorted_from = disordered,
            }
        }
    }

    /// `None` if the rank must be read as a whole.
    fn of_parts(analysis: &Analysis<'_>, rank: usize, threads: usize) -> Result<Option<Self>> {
        let mut summer = Summer::new(analysis);
        let read = analysis.read_in_parts(
            (&analysis.dataset.found.ranks[rank], threads),
            || Summer { rank, ..Summer::new(analysis) },
            |part| summer.append(part),
        )?;
        let Some(read) = read else { return Ok(None) };
        summer.end_rank(read);
        Ok(Some(summer.finish()))
    }
}

impl<'a> Summer<'a> {
    fn new(analysis: &'a Analysis<'a>) -> Self {
        Self {
            analysis,
            rank: 0,
            state: RankState::new(analysis),
            evaluation: Evaluation::default(),
            entries: Entries::default(),
            routes: Vec::new(),
            launch_routes: LaunchRoutes::default(),
            picked: Picked::default(),
            totals: Totals::default(),
        }
    }

    /// Gives the totals, or the first rank that needs sorting.
    fn read(mut self, ranks: Range<usize>, sorted_from: usize) -> Result<Result<Totals, usize>> {
        let analysis = self.analysis;
        let mut kernels = KernelNames::default();
        for number in ranks {
            let options = ReadOptions { sorted: number >= sorted_from, ..Default::default() };
            let rank = &analysis.dataset.found.ranks[number];
            self.rank = number;
            match analysis.read_rank(rank, options, &mut kernels, &mut self)? {
                Some(read) => self.end_rank(read),
                None => return Ok(Err(number)),
            }
        }
        Ok(Ok(self.finish()))
    }

    fn end_rank(&mut self, read: RankRead) {
        self.routes.clear();
        let gpus: Vec<_> = self.state.next_rank().collect();
        if self.analysis.dataset.found.ranks.len() > 1 || gpus.len() > 1 {
            self.entries.end_gpu_times();
        }
        self.entries.give_rotations(&mut self.totals);
        self.totals.add_rank(read, gpus.into_iter());
    }

    fn finish(mut self) -> Totals {
        self.entries.give_rest(&mut self.totals);
        for workspace in self.state.workspaces.drain(..) {
            self.totals.add_channels(workspace.query, workspace.channels);
        }
        self.totals.diagnostics.extend(self.state.finish(Vec::new()));
        self.totals
    }

    /// Adds a later part of the same rank. No dispatch can be added afterwards.
    fn append(&mut self, later: Self) {
        self.entries.append(later.entries);
        self.totals.unselected_ns.merge(&later.totals.unselected_ns);
        self.state.append(later.state);
    }

    #[inline(never)]
    fn find_and_add(&mut self, dispatch: JoinedDispatch<'_>) -> Result<()> {
        if let Some(route) = self.find_route(dispatch) {
            return self.add_by(route, dispatch);
        }
        let launches = dispatch.launches().filter(|_| !dispatch.is_repeat());
        launches.filter_map(|it| it.duration()).for_each(|ns| self.totals.unselected_ns.add(ns));
        Ok(())
    }

    /// `None` if `dispatch` is not selected.
    fn find_route(&mut self, dispatch: JoinedDispatch<'_>) -> Option<Route> {
        let workspace = self.state.workspace(dispatch)?;
        let (query, row) = (self.analysis.query, dispatch.first());
        let gpu = self.analysis.keeps_gpus_apart().then_some((self.rank, row.gpu));
        let key = Key::new(dispatch, workspace, gpu, &query.labels);
        let bound = &self.state.workspaces[workspace].query;
        let position = self.entries.position((self.rank, dispatch), key, query, bound);
        let route =
            Route { workspace, position, keeps_time: gpu.is_none() && !dispatch.is_repeat() };
        let is_alike = query.labels.is_empty() && query.selection.dispatches.is_all();
        if is_alike && dispatch.rows().len() == 1 && is_ordinary(dispatch) {
            self.routes.resize(self.routes.len().max(row.kernel + 1), None);
            self.routes[row.kernel] = Some((row.gpu, row.columns, route));
        }
        Some(route)
    }

    #[inline(always)]
    fn add_by(&mut self, route: Route, dispatch: JoinedDispatch<'_>) -> Result<()> {
        for launch in dispatch.launches() {
            if let Some(ns) = launch.duration().filter(|_| route.keeps_time) {
                self.entries.add_time(route.position, dispatch.first().gpu, (1, ns));
            }
        }
        let sums = (&mut self.entries.sums[..], route.position);
        Ok(self.state.workspaces[route.workspace].add(dispatch, sums, &mut self.evaluation)?)
    }

    /// Gives the number of its dispatches.
    #[inline(never)]
    fn add_batch(&mut self, mut batch: DispatchBatch<'_>) -> Result<usize> {
        self.count_launches(&batch)?;
        let Self { state, launch_routes, picked, entries, evaluation, .. } = self;
        for &at in &launch_routes.workspaces {
            launch_routes.pick(&batch, at, picked);
            if !picked.places.is_empty() {
                state.workspaces[at].add_batch(
                    (&mut batch, picked, launch_routes),
                    &mut entries.sums,
                    evaluation,
                )?;
            }
        }
        Ok(batch.durations().len())
    }

    /// Counts the launches of `batch`, and finds the route of each that it is the first to have.
    fn count_launches(&mut self, batch: &DispatchBatch<'_>) -> Result<()> {
        if self.launch_routes.numbering != batch.numbering() {
            self.forget_launch_routes()?;
            self.launch_routes.numbering = batch.numbering();
        }
        let (mut counted, mut row) = (0, Row::default());
        while let Some(unknown) = self.launch_routes.count(batch, counted) {
            let dispatch = batch.dispatch(unknown, &mut row);
            let route = self.find_route(dispatch);
            let routed = route.map(|route| (route, &*self.state.workspaces[route.workspace].query));
            let number = batch.launch_numbers()[unknown];
            self.launch_routes.insert(number, LaunchRoute::new(dispatch, routed));
            counted = unknown;
        }
        Ok(())
    }

    /// What they have counted goes to the sums.
    fn forget_launch_routes(&mut self) -> Result<()> {
        for launches in self.launch_routes.drain() {
            let LaunchRoute { route, gpu, facts, dispatches, untimed, duration_ns, .. } = launches;
            let Some(Route { position, keeps_time, .. }) = route else {
                self.totals.unselected_ns.add(duration_ns);
                continue;
            };
            if keeps_time && dispatches > untimed {
                self.entries.add_time(position, gpu, (dispatches - untimed, duration_ns));
            }
            self.entries.sums[position]
                .add_launches((facts, dispatches), &mut self.evaluation.scratch)?;
        }
        Ok(())
    }
}

impl Visitor for Summer<'_> {
    #[inline(always)]
    fn dispatch(&mut self, dispatch: JoinedDispatch<'_>) -> Result<()> {
        if let [row] = dispatch.rows()
            && let Some(&Some((gpu, columns, route))) = self.routes.get(row.kernel)
            && (gpu, columns) == (row.gpu, row.columns)
            && is_ordinary(dispatch)
        {
            return self.add_by(route, dispatch);
        }
        // Dispatch numbers select single launches, and so break up the rounds of a rotation.
        match self.analysis.query.selection.dispatches.is_all() {
            true => self.find_and_add(dispatch),
            false => dispatch.launches().try_for_each(|launch| self.find_and_add(launch)),
        }
    }

    fn end(&mut self) -> Result<()> {
        self.forget_launch_routes()?;
        for workspace in &mut self.state.workspaces {
            workspace.flush(&mut self.entries.sums, &mut self.evaluation)?;
        }
        Ok(())
    }

    #[inline]
    fn batch(&mut self, reader: &mut DispatchReader<'_>) -> Result<usize> {
        let batch = self.analysis.query.selection.dispatches.is_all().then(|| reader.read_batch());
        batch.flatten().map_or(Ok(0), |batch| self.add_batch(batch))
    }
}

#[inline]
fn is_ordinary(dispatch: JoinedDispatch<'_>) -> bool {
    !dispatch.is_rotated() && !dispatch.is_repeat()
}
