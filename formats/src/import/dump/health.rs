//! All that is amiss in a dump.

use crate::dump::{Damage, Dump, Entry, Measurement};
use crate::import::model::Shared;
use std::path::{Path, PathBuf};
use wavetally_engine::collect::Flags;

/// What holds for the dump as a whole, whatever is read of it.
pub fn warnings(dump: &Dump, damage: &[Damage]) -> impl Iterator<Item = String> {
    let first = damage.iter().min_by_key(|damage| damage.offset);
    let warnings = [
        first.map(|first| {
            format!("damaged in {} places, which are left out: {first}", damage.len())
        }),
        (!dump.is_complete()).then(|| {
            "it is incomplete: it was cut short, so its last records may be missing".into()
        }),
        dump.is_synthetic().then(|| "the data is synthetic: a model made it, and no GPU".into()),
    ];
    warnings.into_iter().flatten()
}

/// What the streams of one dump have met.
pub struct Health {
    path: PathBuf,
    streams: usize,
    damage: Vec<Damage>,
    failures: u64,
    flags: Flags,
}

impl Health {
    pub fn new(dump: &Dump, path: &Path, streams: usize) -> Self {
        let (path, damage) = (path.into(), dump.damage().into());
        Self { path, streams, damage, failures: 0, flags: Flags::default() }
    }

    /// Gives back an entry that is a measurement.
    #[inline]
    pub fn note<'a>(&mut self, entry: Result<Entry<'a>, Damage>) -> Option<Measurement<'a>> {
        match entry {
            Ok(Entry::Measurement(measurement)) => {
                self.flags = self.flags | measurement.header.flags;
                return Some(measurement);
            }
            Ok(Entry::Failure { .. }) => self.failures += 1,
            Ok(_) => {}
            Err(damage) => self.damage.push(damage),
        }
        None
    }

    /// Warns, if that was the last.
    pub fn end_stream(&mut self, dump: &Dump, shared: &mut Shared) {
        self.streams -= 1;
        let Self { path, streams: 0, damage, failures, flags } = self else { return };
        let of_entries = [
            (*failures > 0).then(|| format!("{failures} dispatches could not be measured")),
            (*flags != Flags::default()).then(|| format!("some measurements are marked {flags}")),
        ];
        let all = warnings(dump, damage).chain(of_entries.into_iter().flatten());
        all.for_each(|warning| shared.note(path, &warning));
    }
}
