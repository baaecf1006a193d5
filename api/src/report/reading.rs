//! Walks the dispatches of a rank. This is the one place where a reading is begun again.

use super::analysis::Analysis;
use crate::{By, Error, Result};
use hashbrown::HashMap;
use wavetally_formats::import::{
    Concern, DispatchReader, JoinedDispatch, KernelNames, Part, RankFiles, ReadOptions, Warning,
};
use wavetally_formats::threads;

/// Progress is told of this many dispatches at a time.
const DISPATCHES_AT_ONCE: u64 = 4096;

/// Takes the dispatches of a rank in order, each by itself or as one of a batch.
pub trait Visitor {
    fn dispatch(&mut self, dispatch: JoinedDispatch<'_>) -> Result<()>;

    /// Takes the reader's next batch, if there is one that it can use, and says how long it was.
    fn batch(&mut self, _reader: &mut DispatchReader<'_>) -> Result<usize> {
        Ok(0)
    }

    /// Called after the last dispatch of a rank or a part.
    fn end(&mut self) -> Result<()> {
        Ok(())
    }
}

impl<F: FnMut(JoinedDispatch<'_>) -> Result<()>> Visitor for F {
    #[inline(always)]
    fn dispatch(&mut self, dispatch: JoinedDispatch<'_>) -> Result<()> {
        self(dispatch)
    }
}

/// What reading a rank has shown.
#[derive(Default)]
pub struct RankRead {
    pub warnings: Vec<Warning>,
    pub passes: usize,
    pub dispatches: u64,
}

impl RankRead {
    /// Adds a later part of the same rank.
    fn append(&mut self, later: Self) {
        self.dispatches += later.dispatches;
        self.passes = self.passes.max(later.passes);
        for warning in later.warnings {
            if !self.warnings.contains(&warning) {
                self.warnings.push(warning);
            }
        }
    }
}

/// Runs `read`, and if that finds the rows out of order and gives `None`, runs it again on sorted
/// rows. Files are streamed the first time, and held in memory the second.
pub fn with_sorting<T>(mut read: impl FnMut(ReadOptions) -> Result<Option<T>>) -> Result<T> {
    let mut options = ReadOptions::default();
    loop {
        if let Some(result) = read(options)? {
            return Ok(result);
        }
        options.sorted = true;
    }
}

impl Analysis<'_> {
    /// Hands each dispatch of a rank to `visit`, with a state that `start` makes for each reading.
    pub fn fold_dispatches<S>(
        &self,
        rank: &RankFiles,
        mut start: impl FnMut() -> Result<S>,
        mut visit: impl FnMut(&mut S, JoinedDispatch<'_>) -> Result<()>,
    ) -> Result<(S, Vec<Warning>)> {
        with_sorting(|options| {
            let mut state = start()?;
            let kernels = &mut KernelNames::default();
            let read = self.read_rank(rank, options, kernels, &mut |it: JoinedDispatch<'_>| {
                visit(&mut state, it)
            })?;
            Ok(read.map(|read| (state, read.warnings)))
        })
    }

    /// Hands each dispatch of a rank to `visitor`. `None` if its rows prove to need sorting.
    pub fn read_rank(
        &self,
        rank: &RankFiles,
        options: ReadOptions,
        kernels: &mut KernelNames,
        visitor: &mut impl Visitor,
    ) -> Result<Option<RankRead>> {
        let with_ranges = self.query.labels.contains(&By::Range);
        let options = ReadOptions { with_ranges, with_timeline: self.with_timeline, ..options };
        let mut reader = rank.read_with(options, std::mem::take(kernels))?;
        let mut read = self.walk(&mut reader, visitor)?;
        *kernels = reader.take_kernels();
        read.warnings = match reader.finish() {
            Ok(Some(warnings)) => warnings,
            Ok(None) => return Ok(None),
            // Nothing of it could be read, and the other ranks go on without it.
            Err(error) if self.dataset.found.ranks.len() > 1 && !error.cause.is_refusal() => {
                vec![Warning { path: error.path.clone(), concern: Concern::file_left_out(error) }]
            }
            Err(error) => return Err(Error::Import(error)),
        };
        self.dataset.session.progress.advance(1, 0).map(|()| Some(read))
    }

    /// Reads `rank` in up to `count` parts, each on a thread with a visitor of its own, and hands
    /// those to `append` in order. `None` if it must be read as a whole; all that `append` has had
    /// is then void.
    pub fn read_in_parts<V: Visitor + Send>(
        &self,
        (rank, count): (&RankFiles, usize),
        new_visitor: impl Fn() -> V + Sync,
        mut append: impl FnMut(V),
    ) -> Result<Option<RankRead>> {
        let needs_whole = self.query.skip > 0 || self.query.labels.contains(&By::Range);
        let Some(parts) = (!needs_whole).then(|| rank.parts(count)).flatten() else {
            return Ok(None);
        };
        let read_part = |part| -> Result<_> {
            let mut visitor = new_visitor();
            Ok(self.read_part(part, &mut visitor)?.map(|read| (visitor, read)))
        };
        let mut whole = Some(RankRead::default());
        threads::map_in_order(parts.into_iter(), read_part, |part| {
            whole = whole.take().zip(part).map(|(mut whole, (visitor, read))| {
                append(visitor);
                whole.append(read);
                whole
            });
            Ok(())
        })?;
        self.dataset.session.progress.advance(whole.is_some().into(), 0).map(|()| whole)
    }

    fn read_part(&self, part: Part<'_>, visitor: &mut impl Visitor) -> Result<Option<RankRead>> {
        let Ok(mut reader) = part.read(self.with_timeline) else { return Ok(None) };
        match self.walk(&mut reader, visitor) {
            Ok(read) => Ok(reader.finish_part().map(|warnings| RankRead { warnings, ..read })),
            // Only the whole file tells its line.
            Err(Error::Import(_)) => Ok(None),
            Err(other) => Err(other),
        }
    }

    fn walk(
        &self,
        reader: &mut DispatchReader<'_>,
        visitor: &mut impl Visitor,
    ) -> Result<RankRead> {
        let progress = &self.dataset.session.progress;
        let mut warm_up = WarmUp { count: self.query.skip, seen: HashMap::new() };
        let (mut dispatches, mut untold) = (0, 0);
        loop {
            if untold >= DISPATCHES_AT_ONCE {
                progress.advance(0, std::mem::take(&mut untold))?;
            }
            let in_batch = if warm_up.count == 0 { visitor.batch(reader)? as u64 } else { 0 };
            if in_batch > 0 {
                dispatches += in_batch;
                untold += in_batch;
                continue;
            }
            let Some(dispatch) = reader.read()? else { break };
            if !dispatch.is_repeat() {
                dispatches += dispatch.launches().len() as u64;
            }
            untold += 1;
            match warm_up.count {
                0 => visitor.dispatch(dispatch)?,
                _ => warm_up.leave_out(dispatch, visitor)?,
            }
        }
        progress.advance(0, untold)?;
        visitor.end()?;
        Ok(RankRead { warnings: Vec::new(), passes: reader.passes(), dispatches })
    }
}

/// Leaves out the first dispatches of each kernel on each GPU.
struct WarmUp {
    count: u64,
    /// By kernel and GPU, and for the unmatched rows of repeated runs, by their columns too.
    seen: HashMap<(usize, u64, Option<usize>), u64>,
}

impl WarmUp {
    fn leave_out(
        &mut self,
        dispatch: JoinedDispatch<'_>,
        visitor: &mut impl Visitor,
    ) -> Result<()> {
        let row = dispatch.first();
        let key = (row.kernel, row.gpu, dispatch.is_repeat().then_some(row.columns));
        let seen = self.seen.entry(key).or_default();
        let to_skip = self.count.saturating_sub(*seen);
        *seen += dispatch.launches().len() as u64;
        if to_skip == 0 {
            return visitor.dispatch(dispatch);
        }
        // The rest of a round of a rotation goes on, launch by launch.
        let mut launches: Vec<_> = dispatch.launches().collect();
        launches.sort_by_key(|launch| launch.first().id);
        launches
            .into_iter()
            .skip(usize::try_from(to_skip).unwrap_or(usize::MAX))
            .try_for_each(|launch| visitor.dispatch(launch))
    }
}
