//! PC samples and streamed counters, planted so that a test can predict each one.

use crate::{Answer, calls::Fields, chip::Chip, memory::Space, ticks};
use std::sync::atomic::Ordering;

/// Least and greatest interval, flags, and the driver's numbers for method and unit.
const CONFIGURATIONS: [([u64; 3], [u32; 2]); 2] =
    [([512, u64::MAX, 0], [1, 0]), ([256, 1 << 31, 1], [2, 1])];
/// Sampling interface 1.5.
const VERSION: u32 = 1 << 16 | 5;

#[derive(Default)]
pub struct Sampler {
    /// What ROCr gave its trap handler: first, the address of the double buffer.
    pub trap_data: u64,
    created: bool,
    stochastic: bool,
    running: bool,
}

pub fn call(chip: &mut Chip, arguments: Fields) -> Answer {
    let sampler = &mut chip.sampler;
    match arguments.get::<u32>(12) {
        _ if chip.product.arch == "gfx908" => return Err(libc::EOPNOTSUPP),
        0 => list(arguments)?,
        1 if arguments.element(0, 0).get::<u64>(0) < 512 => return Err(libc::EINVAL),
        1 if sampler.created => return Err(libc::EBUSY),
        1 => {
            sampler.created = true;
            sampler.stochastic = arguments.element(0, 0).get::<u32>(32) == 2;
            arguments.set(20, 1u32);
        }
        2 => sampler.created = false,
        operation => sampler.running = operation == 3,
    }
    Ok(())
}

fn list(arguments: Fields) -> Answer {
    let room = arguments.get::<u32>(8) as usize;
    arguments.set(8, CONFIGURATIONS.len() as u32);
    arguments.set(28, VERSION);
    if arguments.get::<u64>(0) == 0 {
        return Ok(());
    }
    if room < CONFIGURATIONS.len() {
        return Err(libc::ENOSPC);
    }
    for (index, (intervals, kind)) in (0..).zip(CONFIGURATIONS) {
        let entry = arguments.element(index, 40);
        entry.set(0, 0u64);
        entry.set(8, intervals);
        entry.set(32, kind);
    }
    Ok(())
}

impl Sampler {
    /// A GPU spreads its samples over time. Here a dispatch waits instead, until they fit, unless
    /// they never could.
    pub fn must_wait(&self, space: Space, groups: u64) -> bool {
        self.running && {
            let buffer = space.read::<u64>(self.trap_data);
            let (taken, room) =
                (space.read::<u64>(buffer) << 1 >> 1, space.read::<u32>(buffer + 8).into());
            groups <= room && taken + groups > room
        }
    }

    /// Does the trap handler's job: workgroup `n` is caught `4 * (n % 4)` bytes into its kernel.
    /// If stochastic, it is stalled for reason `n % 4`, and every eighth sample is invalid.
    pub fn take(&self, space: Space, entry: u64, groups: u64, correlation: u64) {
        if !self.running {
            return;
        }
        let buffer = space.read::<u64>(self.trap_data);
        let room = u64::from(space.read::<u32>(buffer + 8));
        for group in 0..groups {
            let ticket = space.shared(buffer).fetch_add(1, Ordering::AcqRel);
            let (half, slot) = (ticket >> 63, ticket << 1 >> 1);
            if slot >= room {
                continue;
            }
            let snapshot = u64::from(self.stochastic && group % 8 != 7) * (1 | (group % 4) << 7);
            let pc = entry + 4 * (group % 4);
            let sample = [pc, u64::MAX, group, 0, snapshot << 32, 0, ticks(), correlation];
            space.write(buffer + 64 + (half * room + slot) * 64, sample);
            let state = buffer + 16 + half * 16;
            let [written, watermark] = space.read::<[u32; 2]>(state);
            space.write(state, written + 1);
            if written == watermark {
                space.complete(space.read(state + 8), None);
            }
        }
    }
}

/// Not real counters: each workgroup adds four words, and the words count up from 0.
#[derive(Default)]
pub struct Stream {
    acquired: bool,
    /// The address and size of the caller's buffer.
    destination: (u64, u64),
    delivered: u64,
    produced: u64,
}

impl Stream {
    pub fn add(&mut self, groups: u64) {
        self.produced += 4 * groups;
    }

    pub fn call(&mut self, arguments: Fields) -> Answer {
        match (arguments.get::<u32>(12), self.acquired) {
            (0, true) => return Err(libc::EBUSY),
            (0, false) => self.acquired = true,
            (_, false) => return Err(libc::EINVAL),
            (1, true) => *self = Self::default(),
            (_, true) => self.swap(arguments),
        }
        Ok(())
    }

    /// Fills the previous buffer. What does not fit is lost.
    fn swap(&mut self, arguments: Fields) {
        let next = (arguments.get(0), arguments.get::<u32>(8).into());
        let (address, bytes) = std::mem::replace(&mut self.destination, next);
        let pending = self.produced - self.delivered;
        let words = if address == 0 { 0 } else { pending.min(bytes / 8) };
        // SAFETY: the caller lent this buffer, of `bytes` bytes, until this call.
        let buffer = unsafe { Fields::at(address) };
        (0..words).for_each(|word| buffer.set(word * 8, self.delivered + word));
        arguments.set(24, [words as u32 * 8, u32::from(words < pending)]);
        self.delivered = self.produced;
    }
}
