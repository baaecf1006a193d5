//! The request, compiled for each profile of a dump.

use super::{Args, Request, warn_of_wrong_registers};
use anyhow::Result;
use std::collections::BTreeMap;
use wavetally_engine::collect::{Compiled, Profile};
use wavetally_engine::{DURATION_NS, Device, Layout, Output, Resolver};
use wavetally_formats::dump::{DeviceId, Dump, Measurement, StoredProfile, StoredRun};

/// Serves every run that recorded the same profile on the same device.
pub struct Decoder {
    pub profile: Profile,
    /// Where its passes, and after them its joined metrics, begin among all programs.
    pub first_program: usize,
}

#[derive(Default)]
pub struct Decoders {
    pub all: Vec<Decoder>,
    /// By run, device and profile. Dispatches that were only timed have no profile.
    places: BTreeMap<(u32, DeviceId, Option<u32>), usize>,
}

impl Decoders {
    pub fn new(dump: &Dump, args: &Args) -> Result<Self> {
        let (mut decoders, mut request) = (Self::default(), Request::default());
        let has_counters = dump.runs().iter().any(|run| !run.profiles.is_empty());
        let mut compiled = Vec::new();
        for run in dump.runs() {
            for (&id, device) in &run.devices {
                let counted = run.profiles.values().filter(|stored| stored.device == id);
                let timed = (args.metrics.is_empty() || !has_counters).then_some(None);
                for stored in counted.map(Some).chain(timed) {
                    let known = compiled.iter().position(|other| *other == (id, device, stored));
                    let place = known.unwrap_or(compiled.len());
                    if known.is_none() {
                        compiled.push((id, device, stored));
                        decoders.push(compile(device, stored, args, &mut request)?);
                    }
                    decoders.places.insert((run.number, id, stored.map(|s| s.id)), place);
                }
            }
        }
        request.settle().map(|()| decoders)
    }

    fn push(&mut self, profile: Profile) {
        let after = |last: &Decoder| last.first_program + last.profile.programs().count();
        self.all.push(Decoder { profile, first_program: self.all.last().map_or(0, after) });
    }

    /// The position of the decoder for a measurement, unless nothing is wanted of it.
    pub fn place(&self, run: &StoredRun, measurement: &Measurement<'_>) -> Option<usize> {
        let profile = measurement.counts.map(|counts| counts.profile.id);
        self.places.get(&(run.number, measurement.device, profile)).copied()
    }

    pub fn programs(&self) -> impl Iterator<Item = &Compiled> {
        self.all.iter().flat_map(|decoder| decoder.profile.programs())
    }

    pub fn outputs(&self) -> Vec<&[Output]> {
        self.programs().map(|compiled| compiled.program.outputs()).collect()
    }
}

fn compile(
    device: &Device,
    stored: Option<&StoredProfile>,
    args: &Args,
    request: &mut Request,
) -> Result<Profile> {
    let (recorded, definitions, passes) = match stored {
        Some(stored) => (&stored.metrics, &stored.definitions[..], stored.passes.clone()),
        None => (&vec![DURATION_NS.into()], &[][..], vec![(Vec::new(), Layout::default())]),
    };
    let catalog = args.catalog.catalog_over(device, definitions)?;
    let mut resolver = Resolver::new(&catalog, device, args.compute.options());
    let asked = if args.metrics.is_empty() { recorded } else { &args.metrics };
    let layouts: Vec<_> = passes.iter().map(|(_, layout)| layout).collect();
    layouts.iter().for_each(|layout| warn_of_wrong_registers(layout));
    let metrics = request.available(&mut resolver, asked, &layouts);
    Ok(Profile::with_layouts(&resolver, &metrics, passes)?)
}
