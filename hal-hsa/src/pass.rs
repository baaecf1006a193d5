//! The packets and the output buffer of one pass, and the check of its layout.

use crate::aqlprofile::{Aqlprofile, Arena, Built};
use crate::memory::Place;
use crate::runtime::push;
use crate::sys::aqlprofile::*;
use crate::{Error, Gpu, packet};
use std::ffi::c_void;
use wavetally_engine::collect::Packets;
use wavetally_engine::{Counter, Device, Dim, Layout, Placement, Resolution, SLOT_BYTES};

/// Dropping it frees the buffers, so the GPU must be done with them.
pub struct Pass {
    built: Built,
    output: usize,
    slots: usize,
}

/// For each slot of our layout that holds a count, the slot where aqlprofile has it.
pub type Moves = Vec<(usize, usize)>;

struct Sample {
    event: Event,
    id: usize,
    slot: usize,
}

fn event(counter: &Counter, instance: u32) -> Event {
    let accumulate = match counter.event.accumulate {
        None => 0,
        Some(Resolution::Low) => 1,
        Some(Resolution::High) => 2,
    };
    Event { instance, number: counter.event.number, accumulate, block: counter.event.block.0 }
}

impl Pass {
    pub fn new(gpu: &Gpu, device: &Device, counters: &[Counter]) -> Result<(Self, Packets), Error> {
        let instances = |counter: &Counter| {
            device.block(counter.event.block).map_or(1, |block| block.shape.extent(Dim::INSTANCE))
        };
        let each = counters.iter().flat_map(|c| (0..instances(c)).map(move |n| event(c, n)));
        let (events, library) = (each.collect::<Vec<_>>(), Aqlprofile::of(gpu)?);
        let profile =
            Profile { agent: library.agent, events: events.as_ptr(), count: events.len() as u32 };
        let blank = RawPacket([0; 64]);
        let mut raw = CounterPackets { start: blank, stop: blank, read: blank };
        // SAFETY: the function has this type, and copies the events.
        let built = unsafe {
            let names = ["aqlprofile_pmc_create_packets", "aqlprofile_pmc_delete_packets"];
            Built::new(gpu, names, |create: CreateCounterPackets, handle, arena| {
                create(handle, &mut raw, profile, Arena::allocate, Arena::keep, Arena::copy, arena)
            })
        }?;
        let output = built.arena.allocations.iter().find(|memory| memory.place == Place::Output);
        let (output, bytes) =
            output.map_or((0, 0), |memory| (memory.address() as usize, memory.bytes));
        let pass = Self { built, output, slots: bytes / SLOT_BYTES };
        if pass.slots == 0 {
            return Err(Error::Layout("its output buffer".into()));
        }
        let [start, read, stop] = [raw.start, raw.read, raw.stop].map(packet::vendor);
        Ok((pass, Packets { start, read, stop }))
    }

    /// What the GPU wrote. No read packet of this pass may be in a queue.
    pub fn output(&self) -> &[u8] {
        // SAFETY: the arena keeps this host memory, and the GPU is done with it.
        unsafe { std::slice::from_raw_parts(self.output as *const u8, self.slots * SLOT_BYTES) }
    }

    /// Asks the library where it has each value of `layout`, before the packets are first used.
    pub fn locate(&mut self, layout: &Layout) -> Result<Moves, Error> {
        let mut samples = self.samples()?;
        samples.retain(|sample| sample.slot < self.slots);
        let mut moves = Moves::new();
        for placement in layout.placements() {
            let unexpected = || Error::Layout(placement.counter.name.clone());
            moves.extend(claim(placement, &mut samples).ok_or_else(unexpected)?);
        }
        Ok(moves)
    }

    /// Numbers the slots, so that each value that the library reports says where it came from.
    fn samples(&mut self) -> Result<Vec<Sample>, Error> {
        unsafe extern "C" fn visit(event: Event, id: u64, value: u64, list: *mut c_void) -> u32 {
            let sample = Sample { event, id: id as usize, slot: value.wrapping_sub(1) as usize };
            // SAFETY: `list` is the one below.
            unsafe { push(sample, list) }
        }
        let mut samples = Vec::<Sample>::new();
        // SAFETY: the buffer is ours and in no queue yet, and the function has this type.
        unsafe {
            let output = self.output as *mut u64;
            (0..self.slots).for_each(|slot| output.add(slot).write(slot as u64 + 1));
            self.built.call("aqlprofile_pmc_iterate_data", |f: IterateSamples, handle| {
                f(handle, visit, (&raw mut samples).cast())
            })?;
            output.write_bytes(0, self.slots);
        }
        Ok(samples)
    }
}

/// Takes the samples of one counter out of `samples`, unless they are not exactly its values.
fn claim(placement: &Placement, samples: &mut Vec<Sample>) -> Option<Moves> {
    let instances = placement.shape.coordinates().map(|at| at.get(Dim::INSTANCE).unwrap_or(0));
    let expected: Vec<_> = instances.map(|instance| event(&placement.counter, instance)).collect();
    let (mut theirs, mut strays) = (vec![None; expected.len()], 0);
    // The same event may be in the pass again under another name, so each id is taken once.
    samples.retain(|sample| {
        if sample.event != event(&placement.counter, sample.event.instance) {
            return true;
        }
        if expected.get(sample.id) != Some(&sample.event) {
            strays += 1;
            return true;
        }
        let taken = theirs[sample.id].is_some();
        theirs[sample.id].get_or_insert(sample.slot);
        taken
    });
    let moves = placement.slots().zip(theirs).map(|(ours, theirs)| Some((ours, theirs?)));
    moves.collect::<Option<_>>().filter(|_| strays == 0)
}
