//! Filters, evaluates and formats one measurement.

use super::Decoding;
use anyhow::Result;
use std::collections::BTreeMap;
use wavetally_engine::Scratch;
use wavetally_engine::collect::{Compiled, Header};
use wavetally_formats::dump::{DeviceId, StoredRun};
use wavetally_formats::export::rows::{Origin, OriginText};

/// Past this many, the origins are formatted afresh.
const MOST_ORIGINS: usize = 1 << 12;

/// Each thread has its own.
pub struct Printer<'a> {
    decoding: &'a Decoding<'a>,
    scratch: Scratch,
    /// By run, device, kernel and flags; `None` for a kernel that is filtered out.
    origins: BTreeMap<(u32, DeviceId, Option<u64>, u32), Option<OriginText>>,
}

impl<'a> Printer<'a> {
    pub(super) fn new(decoding: &'a Decoding<'a>) -> Self {
        Self { decoding, scratch: Scratch::default(), origins: BTreeMap::new() }
    }

    /// A device-wide sample has no kernel, and its round stands for a dispatch id.
    pub fn print(
        &mut self,
        text: &mut Vec<u8>,
        (position, compiled): (usize, &Compiled),
        (run, device): (&StoredRun, DeviceId),
        header: &Header,
        buffer: &[u8],
    ) -> Result<()> {
        let Decoding { rows, filter, .. } = self.decoding;
        let id = header.dispatch.map_or(header.round, |dispatch| dispatch.id);
        let is_unwanted = filter.dispatches.as_ref().is_some_and(|wanted| !wanted.contains(id));
        if is_unwanted || compiled.positions.is_empty() {
            return Ok(());
        }
        if self.origins.len() > MOST_ORIGINS {
            self.origins.clear();
        }
        let (kernel, flags) = (header.dispatch.map(|dispatch| dispatch.kernel), header.flags);
        let origin =
            self.origins.entry((run.number, device, kernel, flags.0)).or_insert_with(|| {
                let kernel = kernel.map_or("", |id| run.kernel_name(id));
                let wanted = filter.keeps_kernel(kernel);
                wanted.then(|| {
                    rows.origin(Origin { kernel, device: device.0, run: run.number, flags })
                })
            });
        if let Some(origin) = origin {
            let values = compiled.evaluate(header, buffer, &mut self.scratch)?;
            rows.append_from(text, position, origin, id, values.iter().map(|(_, value)| value));
        }
        Ok(())
    }
}
