//! Finds the bound query for each dispatch.

use super::aggregate::Workspace;
use super::bind::{BoundQuery, GpuFacts, GpuKind};
use crate::{Dataset, Diagnostic, Query, Selection};
use hashbrown::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use wavetally_formats::import::{Columns, Gpu, Grouping, JoinedDispatch, Schema, Warning};

/// The bound queries of one kind of GPU, by the columns of a dispatch's rows. Each comes with what
/// the first profile that needed it said of its GPU.
type BoundQueries = HashMap<Vec<Columns>, (Arc<BoundQuery>, Option<Gpu>)>;

/// One query, with all that ranks and threads share.
pub struct Analysis<'a> {
    pub dataset: &'a Dataset,
    pub query: &'a Query,
    /// Whether each dispatch is read with its place on its rank's timeline.
    pub with_timeline: bool,
    /// Unset where nothing shows findings, which spares the metrics that only their rules read.
    pub with_findings: bool,
    gpus: Mutex<Vec<(Arc<GpuKind>, BoundQueries)>>,
}

impl<'a> Analysis<'a> {
    pub fn new(dataset: &'a Dataset, query: &'a Query) -> Self {
        Self { dataset, query, with_timeline: false, with_findings: true, gpus: Mutex::default() }
    }

    /// Whether each GPU of each rank gets rows of its own.
    #[inline]
    pub fn keeps_gpus_apart(&self) -> bool {
        self.query.by_gpu || self.dataset.session.grouping == Some(Grouping::Runs)
    }

    /// Each query that has been bound, with a schema that binds it again.
    pub fn schemas(&self) -> Vec<(Arc<BoundQuery>, Schema)> {
        let gpus = self.gpus.lock().unwrap_or_else(PoisonError::into_inner);
        let all = gpus.iter().flat_map(|(_, queries)| queries).map(|(columns, (query, gpu))| {
            (query.clone(), Schema { gpu: gpu.clone(), columns: columns.clone() })
        });
        all.collect()
    }

    /// Whoever read the dispatches has already said what there is to say of them.
    pub fn bind_schema(&self, Schema { gpu, columns }: &Schema) -> Arc<BoundQuery> {
        self.bind(gpu.as_ref(), &Vec::from_iter(columns), &mut Vec::new())
    }

    fn bind(
        &self,
        stated: Option<&Gpu>,
        columns: &[&Columns],
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Arc<BoundQuery> {
        let session = &self.dataset.session;
        let facts = GpuFacts::new(session, stated, diagnostics);
        let facts = facts.with_instances_of(columns);
        let mut gpus = self.gpus.lock().unwrap_or_else(PoisonError::into_inner);
        let (gpu, queries) = match gpus.iter().position(|(gpu, _)| gpu.facts == facts) {
            Some(known) => &mut gpus[known],
            None => gpus.push_mut((GpuKind::new(session, facts).into(), HashMap::new())),
        };
        diagnostics.extend(session.catalog_diagnostics(&gpu.candidates[0].device));
        let key = columns.iter().map(|columns| columns.without_file_name()).collect();
        let bind = || {
            BoundQuery::new(gpu, self.query, self.with_findings, columns, session.options).into()
        };
        queries.entry(key).or_insert_with(|| (bind(), stated.cloned())).0.clone()
    }
}

/// What the dispatches of one rank are evaluated with.
pub struct RankState<'a> {
    pub analysis: &'a Analysis<'a>,
    pub workspaces: Vec<Workspace>,
    /// Positions in those, by a dispatch's GPU and then the columns of its rows.
    positions: HashMap<Vec<u64>, usize>,
    last_key: Vec<u64>,
    last_position: usize,
    /// The kind of each GPU of the rank.
    gpus: HashMap<u64, Arc<str>>,
    filter: KernelFilter,
    diagnostics: Vec<Diagnostic>,
}

impl<'a> RankState<'a> {
    pub fn new(analysis: &'a Analysis<'a>) -> Self {
        Self {
            analysis,
            workspaces: Vec::new(),
            positions: HashMap::new(),
            last_key: Vec::new(),
            last_position: 0,
            gpus: HashMap::new(),
            filter: KernelFilter::default(),
            diagnostics: Vec::new(),
        }
    }

    /// The position of the workspace for `dispatch`, unless it is not selected.
    #[inline]
    pub fn workspace(&mut self, dispatch: JoinedDispatch<'_>) -> Option<usize> {
        if !self.filter.keeps(&self.analysis.query.selection, dispatch) {
            return None;
        }
        if !workspace_key(dispatch).eq(self.last_key.iter().copied()) {
            self.find_workspace(dispatch);
        }
        Some(self.last_position)
    }

    fn find_workspace(&mut self, dispatch: JoinedDispatch<'_>) {
        self.last_key.clear();
        self.last_key.extend(workspace_key(dispatch));
        self.last_position = *self.positions.entry_ref(&self.last_key[..]).or_insert_with(|| {
            let query =
                self.analysis.bind(dispatch.gpu(), &dispatch.columns(), &mut self.diagnostics);
            self.gpus.insert(dispatch.first().gpu, query.gpu.description.clone());
            let known = self.workspaces.iter().position(|it| Arc::ptr_eq(&it.query, &query));
            known.unwrap_or_else(|| {
                self.workspaces.push(Workspace::new(query, self.workspaces.len()));
                self.workspaces.len() - 1
            })
        });
    }

    /// Takes on what has come to light in a later part of the same rank.
    pub fn append(&mut self, later: Self) {
        for more in later.workspaces {
            match self.workspaces.iter_mut().find(|own| Arc::ptr_eq(&own.query, &more.query)) {
                Some(own) => own.channels.merge(&more.channels),
                None => self.workspaces.push(more),
            }
        }
        self.gpus.extend(later.gpus);
        self.diagnostics.extend(later.diagnostics);
    }

    /// Gets ready for a rank that numbers its kernels alike, and gives the kinds of the last one's GPUs.
    pub fn next_rank(&mut self) -> impl Iterator<Item = Arc<str>> {
        self.positions.clear();
        self.last_key.clear();
        Diagnostic::remove_repeats(&mut self.diagnostics);
        self.gpus.drain().map(|(_, kind)| kind)
    }

    /// The warnings about the files, and then all that has come to light here.
    pub fn finish(self, warnings: Vec<Warning>) -> Vec<Diagnostic> {
        let mut all: Vec<_> =
            warnings.into_iter().map(Diagnostic::File).chain(self.diagnostics).collect();
        self.workspaces.into_iter().for_each(|workspace| workspace.channels.report(&mut all));
        all
    }
}

fn workspace_key(dispatch: JoinedDispatch<'_>) -> impl Iterator<Item = u64> {
    std::iter::once(dispatch.first().gpu)
        .chain(dispatch.rows().iter().map(|row| row.columns as u64))
}

/// Applies a selection to the dispatches of one rank, and tests each kernel's name only once.
#[derive(Default)]
pub struct KernelFilter(Vec<Option<bool>>);

impl KernelFilter {
    #[inline]
    pub fn keeps(&mut self, selection: &Selection, dispatch: JoinedDispatch<'_>) -> bool {
        let row = dispatch.first();
        if self.0.len() <= row.kernel {
            self.0.resize(row.kernel + 1, None);
        }
        *self.0[row.kernel].get_or_insert_with(|| selection.has_kernel(dispatch.kernel()))
            && selection.dispatches.contains(row.id)
            && selection.gpus.contains(row.gpu)
    }
}
