//! Reports that keep each dispatch apart.

use super::aggregate::{Evaluation, KernelSums};
use super::analysis::{Analysis, RankState};
use super::finalize::Finalizer;
use super::labels::label;
use super::reading::Visitor;
use super::results::{KernelReport, MetricValue};
use super::spool::{self, Spool};
use crate::{Dataset, Diagnostic, Error, Query, Result};
use hashbrown::HashMap;
use std::sync::Arc;
use wavetally_engine::Flags;
use wavetally_formats::import::{JoinedDispatch, RankFiles, Warning};
use wavetally_formats::threads;

/// Evaluates the dispatches of one rank, one at a time.
struct DispatchEvaluator<'a> {
    rank: usize,
    state: RankState<'a>,
    evaluation: Evaluation,
    finalizer: Finalizer,
    /// For each workspace: sums to use again, and which rows of its last dispatch had times.
    sums: HashMap<usize, (KernelSums, Vec<bool>)>,
    names: HashMap<usize, Arc<str>>,
}

impl<'a> DispatchEvaluator<'a> {
    fn new(analysis: &'a Analysis<'a>, rank: usize) -> Self {
        Self {
            rank,
            state: RankState::new(analysis),
            evaluation: Evaluation::default(),
            finalizer: Finalizer::new(analysis.with_findings),
            sums: HashMap::new(),
            names: HashMap::new(),
        }
    }

    /// Hands `visit` the values of each selected launch of `whole`.
    fn each_launch(
        &mut self,
        whole: JoinedDispatch<'_>,
        mut visit: impl FnMut(KernelReport, JoinedDispatch<'_>) -> Result<()>,
    ) -> Result<()> {
        // What needs a whole round of a rotation goes with the round's first dispatch.
        let mut round = if whole.launches().len() > 1 { self.evaluate(whole)? } else { None };
        for launch in whole.launches() {
            let Some(mut kernel) = self.evaluate(launch)? else { continue };
            let of_round = round.take().into_iter().flat_map(|round| round.values);
            for value in of_round.filter(|value| value.flags.contains(Flags::CROSS_PASS)) {
                let is_its_place =
                    |own: &&mut MetricValue| own.metric == value.metric && own.dispatches == 0;
                match kernel.values.iter_mut().find(is_its_place) {
                    Some(missing) => *missing = value,
                    None => kernel.values.push(value),
                }
            }
            visit(kernel, launch)?;
        }
        Ok(())
    }

    /// Takes on what has come to light in a later part of the same rank.
    fn append(&mut self, later: Self) {
        self.state.append(later.state);
        self.finalizer.append(later.finalizer);
    }

    fn finish(self, warnings: Vec<Warning>) -> Result<Vec<Diagnostic>> {
        self.finalizer.finish(self.state.finish(warnings))
    }

    fn evaluate(&mut self, dispatch: JoinedDispatch<'_>) -> Result<Option<KernelReport>> {
        let Some(position) = self.state.workspace(dispatch) else { return Ok(None) };
        let workspace = &mut self.state.workspaces[position];
        let new = || (KernelSums::new(&workspace.query), Vec::new());
        let (sums, was_timed) = self.sums.entry(position).or_insert_with(new);
        sums.clear();
        workspace.add(dispatch, (std::slice::from_mut(sums), 0), &mut self.evaluation)?;
        workspace.flush(std::slice::from_mut(sums), &mut self.evaluation)?;
        // What there is to remark depends only on the columns, and on which rows have times.
        let is_timed = dispatch.rows().iter().map(|row| row.duration().is_some());
        let is_news = !is_timed.clone().eq(was_timed.iter().copied());
        if is_news {
            *was_timed = is_timed.collect();
        }
        let row = dispatch.first();
        let name = self.names.entry(row.kernel).or_insert_with(|| dispatch.kernel().into()).clone();
        // A whole round of a rotation is evaluated only for its cross-pass values.
        let makes_remarks = is_news && dispatch.launches().len() == 1;
        let kernel = self.finalizer.kernel(
            name,
            &sums.query.gpu,
            &sums.time,
            &sums.outcomes(),
            makes_remarks,
        );
        Ok(Some(KernelReport {
            gpu: Some((self.rank, row.gpu)),
            dispatch: Some((row.id, row.shape)),
            labels: self
                .state
                .analysis
                .query
                .labels
                .iter()
                .map(|&by| label(by, dispatch))
                .collect(),
            ..kernel
        }))
    }
}

/// Hands `visit` the values of each dispatch, with a state that `start` makes for each reading.
pub fn fold<S>(
    analysis: &Analysis<'_>,
    rank: (usize, &RankFiles),
    start: impl FnMut() -> Result<S>,
    mut visit: impl FnMut(&mut S, KernelReport) -> Result<()>,
) -> Result<(S, Vec<Diagnostic>)> {
    fold_with_rows(analysis, rank, start, |state, kernel, _| visit(state, kernel))
}

/// The same, with the rows that the values come from.
pub fn fold_with_rows<S>(
    analysis: &Analysis<'_>,
    (number, rank): (usize, &RankFiles),
    mut start: impl FnMut() -> Result<S>,
    mut visit: impl FnMut(&mut S, KernelReport, JoinedDispatch<'_>) -> Result<()>,
) -> Result<(S, Vec<Diagnostic>)> {
    let start = || Ok((start()?, DispatchEvaluator::new(analysis, number)));
    let ((state, evaluator), warnings) =
        analysis.fold_dispatches(rank, start, |(state, evaluator), whole| {
            evaluator.each_launch(whole, |kernel, launch| visit(state, kernel, launch))
        })?;
    Ok((state, evaluator.finish(warnings)?))
}

/// Keeps the values of the dispatches that it is given.
trait Store: Default + Send {
    fn add(&mut self, kernel: KernelReport) -> Result<()>;
}

impl Store for Vec<KernelReport> {
    fn add(&mut self, kernel: KernelReport) -> Result<()> {
        self.push(kernel);
        Ok(())
    }
}

impl Store for Spool {
    fn add(&mut self, kernel: KernelReport) -> Result<()> {
        Spool::add(self, kernel)
    }
}

impl<S: Store> Visitor for (DispatchEvaluator<'_>, S) {
    fn dispatch(&mut self, dispatch: JoinedDispatch<'_>) -> Result<()> {
        let (evaluator, store) = self;
        evaluator.each_launch(dispatch, |kernel, _| store.add(kernel))
    }
}

/// A store for each part of a rank, if it can be read in parts on several `threads`, or else one.
fn store_rank<S: Store>(
    analysis: &Analysis<'_>,
    (number, rank): (usize, &RankFiles),
    threads: usize,
) -> Result<(Vec<S>, Vec<Diagnostic>)> {
    let (mut whole, mut stores) = (DispatchEvaluator::new(analysis, number), Vec::new());
    let read = analysis.read_in_parts(
        (rank, threads),
        || (DispatchEvaluator::new(analysis, number), S::default()),
        |(evaluator, store)| {
            whole.append(evaluator);
            stores.push(store);
        },
    )?;
    if let Some(read) = read {
        return Ok((stores, whole.finish(read.warnings)?));
    }
    drop(stores);
    let (store, diagnostics) = fold(analysis, (number, rank), || Ok(S::default()), S::add)?;
    Ok((vec![store], diagnostics))
}

/// Reads the ranks on all cores, and hands `deliver` the stores of each in order.
fn store_all<S: Store>(
    analysis: &Analysis<'_>,
    mut deliver: impl FnMut(Vec<S>) -> Result<()>,
) -> Result<Vec<Diagnostic>> {
    let ranks = analysis.dataset.ranks()?;
    let mut all = analysis.dataset.diagnostics();
    let threads = threads::available() / ranks.len();
    let of_rank = |rank| store_rank(analysis, rank, threads);
    threads::map_in_order(ranks.iter().enumerate(), of_rank, |(stores, diagnostics)| {
        all.extend(diagnostics);
        deliver(stores)
    })?;
    Diagnostic::remove_repeats(&mut all);
    Ok(all)
}

/// Every dispatch, by rank and number.
pub fn collect(analysis: &Analysis<'_>) -> Result<(Vec<KernelReport>, Vec<Diagnostic>)> {
    let mut all = Vec::new();
    let diagnostics = store_all(analysis, |parts: Vec<Vec<KernelReport>>| {
        let first = all.len();
        all.extend(parts.into_iter().flatten());
        all[first..].sort_by_key(|kernel| kernel.dispatch.map(|(id, _)| id));
        Ok(())
    })?;
    Ok((all, diagnostics))
}

impl Dataset {
    /// Hands `visit` each dispatch, by rank and number, without [`Query::extras`].
    ///
    /// A rank's values wait in a temporary file until all of it has been read, since its files may
    /// have to be read again.
    pub fn each_dispatch(
        &self,
        query: &Query,
        mut visit: impl FnMut(&KernelReport) -> std::io::Result<()>,
    ) -> Result<Vec<Diagnostic>> {
        let analysis = Analysis::new(self, query);
        let mut visited = 0;
        let diagnostics = store_all(&analysis, |parts| {
            visited += spool::replay(parts, query.top.unwrap_or(usize::MAX) - visited, &mut visit)?;
            Ok(())
        })?;
        if visited == 0 { Err(Error::NothingKept) } else { Ok(diagnostics) }
    }
}
