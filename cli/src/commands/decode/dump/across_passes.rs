//! Metrics that need counters of several passes, whether those rotated or had a run each.

use super::{Decoding, Printer};
use anyhow::Result;
use std::collections::{BTreeMap, HashMap};
use wavetally_engine::collect::{Header, Joiner};
use wavetally_formats::dump::{Block, BlockBuffer, Entry, Measurement, StoredRun};

impl Decoding<'_> {
    /// Reads the dump a second time, with its runs abreast so that few rounds are open at once.
    pub(super) fn across_passes(&self, deliver: &mut dyn FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let sets = self.sets();
        if sets.is_empty() {
            return Ok(());
        }
        let kernels = CommonKernels::new(self.dump.runs());
        let mut joiners = BTreeMap::<_, Joiner>::new();
        let (mut printer, mut buffer) = (Printer::new(self), BlockBuffer::default());
        let (mut text, mut printed) = (Vec::new(), false);
        for (run, block) in abreast(self.dump.runs()) {
            for entry in self.dump.entries(run, block, &mut buffer) {
                // The first reading has reported all else.
                let Ok(Entry::Measurement(measurement)) = entry else { continue };
                let Measurement { device, header, counts: Some(counts) } = measurement else {
                    continue;
                };
                let Some(place) = self.decoders.place(run, &measurement) else { continue };
                let decoder = &self.decoders.all[place];
                let Some(joined) = decoder.profile.joined() else { continue };
                let joiner = joiners.entry((place, sets.get(&(place, run.number)))).or_default();
                let common = kernels.rename(run, header);
                let Some((mut whole, buffer)) =
                    joiner.add(joined, &common, counts.pass, counts.buffer)
                else {
                    continue;
                };
                whole
                    .dispatch
                    .iter_mut()
                    .zip(header.dispatch)
                    .for_each(|(a, b)| a.kernel = b.kernel);
                let program =
                    (decoder.first_program + decoder.profile.passes().len(), &joined.metrics);
                text.clear();
                printer.print(&mut text, program, (run, device), &whole, buffer)?;
                printed |= !text.is_empty();
                deliver(&text)?;
            }
        }
        self.with_findings(|findings| {
            findings.printed |= printed;
            findings.unjoined = joiners.values().map(Joiner::unfinished).sum();
        });
        Ok(())
    }

    /// For each decoder and run, the set of runs that it is joined with. A run that repeats the
    /// passes of an earlier one begins, or belongs to, a later set.
    fn sets(&self) -> BTreeMap<(usize, u32), usize> {
        let mut repeats = BTreeMap::new();
        let passes = self.with_findings(|findings| std::mem::take(&mut findings.passes));
        let set = |((place, run), passes)| {
            ((place, run), *repeats.entry((place, passes)).and_modify(|n| *n += 1).or_insert(0))
        };
        passes.into_iter().map(set).collect()
    }
}

/// The blocks of all runs, ordered by how far through its run each lies.
fn abreast(runs: &[StoredRun]) -> impl Iterator<Item = (&StoredRun, Block)> {
    let places = runs.iter().flat_map(|run| {
        let count = run.blocks.len() as f64;
        run.blocks.iter().enumerate().map(move |(at, &block)| (at as f64 / count, run, block))
    });
    let mut places: Vec<_> = places.collect();
    places.sort_by(|a, b| a.0.total_cmp(&b.0));
    places.into_iter().map(|(_, run, block)| (run, block))
}

/// Kernel ids that mean the same in every run: by name, and by order among those of one name.
struct CommonKernels(HashMap<(u32, u64), u64>);

impl CommonKernels {
    fn new(runs: &[StoredRun]) -> Self {
        let (mut ids, mut by_name) = (HashMap::new(), HashMap::new());
        for run in runs {
            let mut namesakes = HashMap::new();
            for kernel in run.kernels.values() {
                let order = *namesakes.entry(&kernel.name).and_modify(|n| *n += 1).or_insert(0);
                // From the top, to stay clear of the ids of kernels that are not described.
                let unused = u64::MAX - by_name.len() as u64;
                let common = *by_name.entry((&kernel.name, order)).or_insert(unused);
                ids.insert((run.number, kernel.id), common);
            }
        }
        Self(ids)
    }

    fn rename(&self, run: &StoredRun, mut header: Header) -> Header {
        if let Some(dispatch) = &mut header.dispatch {
            dispatch.kernel =
                *self.0.get(&(run.number, dispatch.kernel)).unwrap_or(&dispatch.kernel);
        }
        header
    }
}
