//! The command processor: one thread that takes one packet from each queue in turn.

use crate::memory::{self, DEVICE_MEMORY, Space};
use crate::{Answer, GPUS, calls::Fields, chip::Chip, fault, gpu_index, lock, pm4, ticks};
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};
use std::sync::{LazyLock, Mutex};
use std::{thread, time::Duration};

const QUEUES: usize = 128;
const DOORBELL_OFFSET: u64 = 8192;
const SILENT: u64 = u64::MAX;
const COMPUTE_AQL: u32 = 2;

const VENDOR: u32 = 0;
const INVALID: u32 = 1;
const DISPATCH: u32 = 2;
const BARRIER_AND: u32 = 3;
const BARRIER_OR: u32 = 5;

struct Queue {
    gpu: usize,
    ring: u64,
    slots: u64,
    write_index: u64,
    read_index: u64,
    /// The write index when the doorbell last rang.
    announced: u64,
}

struct Machine {
    chips: Vec<Chip>,
    queues: [Option<Queue>; QUEUES],
    doorbells: &'static [AtomicU64; QUEUES],
}

static MACHINE: LazyLock<Mutex<Machine>> = LazyLock::new(|| {
    thread::spawn(|| std::panic::catch_unwind(work).map_err(|_| fault("the emulator panicked")));
    let chips = GPUS.iter().enumerate().map(|(gpu, &product)| Chip::new(product, Space(gpu)));
    // SAFETY: the view is a page that is never unmapped.
    let doorbells = unsafe { &*(memory::view(DOORBELL_OFFSET, 4096) as *const _) };
    Mutex::new(Machine { chips: chips.collect(), queues: [const { None }; QUEUES], doorbells })
});

pub fn with_chip<T>(id: u32, action: impl FnOnce(&mut Chip) -> T) -> Result<T, i32> {
    Ok(action(&mut lock(&MACHINE).chips[gpu_index(id)?]))
}

pub fn create_queue(arguments: Fields) -> Answer {
    let [ring, write_index, read_index] = arguments.get(0);
    let [bytes, gpu_id, kind] = arguments.get::<[u32; 3]>(32);
    let mut machine = lock(&MACHINE);
    let free = machine.queues.iter().position(Option::is_none);
    let id = free.filter(|_| kind == COMPUTE_AQL).ok_or(libc::ENOMEM)?;
    let (gpu, slots) = (gpu_index(gpu_id)?, u64::from(bytes) / 64);
    machine.queues[id] = Some(Queue { gpu, ring, slots, write_index, read_index, announced: 0 });
    machine.doorbells[id].store(SILENT, Ordering::Release);
    arguments.set(24, DOORBELL_OFFSET + 8 * id as u64);
    arguments.set(52, id as u32);
    Ok(())
}

pub fn destroy_queue(id: u32) {
    lock(&MACHINE).queues[id as usize] = None;
}

fn work() {
    loop {
        let mut busy = false;
        let mut machine = lock(&MACHINE);
        let Machine { chips, queues, doorbells } = &mut *machine;
        for (id, queue) in queues.iter_mut().enumerate() {
            let Some(queue) = queue else { continue };
            busy |= queue.step(&mut chips[queue.gpu], id, &doorbells[id]);
        }
        drop(machine);
        if !busy {
            thread::sleep(Duration::from_micros(30));
        }
    }
}

impl Queue {
    /// Runs the next packet, unless there is none or it must wait.
    fn step(&mut self, chip: &mut Chip, id: usize, doorbell: &AtomicU64) -> bool {
        let space = chip.space;
        if doorbell.swap(SILENT, Ordering::AcqRel) != SILENT {
            self.announced = space.shared(self.write_index).load(Ordering::Acquire);
        }
        let index = space.shared(self.read_index).load(Ordering::Acquire);
        let slot = index % self.slots;
        // SAFETY: a slot is mapped and aligned, and its first word is only used atomically.
        let header = unsafe { AtomicU32::from_ptr(space.find(self.ring + slot * 64, 64).0.cast()) };
        let kind = header.load(Ordering::Acquire) & 0xFF;
        if index >= self.announced || kind == INVALID {
            return false;
        }
        let (words, started) = (space.read::<[u32; 16]>(self.ring + slot * 64), ticks());
        let quads = space.read::<[u64; 8]>(self.ring + slot * 64);
        let mut awaited = quads[1..6].iter().filter(|&&signal| signal != 0);
        let is_zero = |signal: &u64| space.shared(signal + 8).load(Ordering::Acquire) == 0;
        match kind {
            BARRIER_AND if !awaited.clone().all(is_zero) => return false,
            BARRIER_OR if !awaited.any(is_zero) => return false,
            BARRIER_AND | BARRIER_OR => {}
            DISPATCH if !dispatch(chip, &words, &quads, (id as u64) << 32 | slot) => return false,
            DISPATCH => {}
            VENDOR if words[0] >> 16 == 1 => {
                (0..chip.xccs.len()).for_each(|xcc| pm4::run(chip, xcc, &words[1..5]));
            }
            _ => fault(&format!("packet header {:#x}", words[0])),
        }
        let is_profiled = space.read::<u32>(self.read_index + 52) & 8 != 0;
        header.store(INVALID, Ordering::Release);
        space.shared(self.read_index).store(index + 1, Ordering::Release);
        space.complete(quads[7], is_profiled.then_some(started));
        true
    }
}

/// Says whether it ran.
fn dispatch(chip: &mut Chip, words: &[u32; 16], quads: &[u64; 8], correlation: u64) -> bool {
    let (descriptor, arguments) = (quads[4], quads[5]);
    let workgroup = [words[1] & 0xFFFF, words[1] >> 16, words[2] & 0xFFFF].map(u64::from);
    let grid = [words[3], words[4], words[5]].map(u64::from);
    if chip.space.find(descriptor, 64).1 & DEVICE_MEMORY == 0 && arguments != 0 {
        copy_or_fill(chip, grid[0], chip.space.read(arguments));
        return true;
    }
    let groups = grid.iter().zip(workgroup).map(|(grid, size)| grid.div_ceil(size)).product();
    if chip.sampler.must_wait(chip.space, groups) {
        return false;
    }
    chip.run(groups, workgroup.iter().product::<u64>().div_ceil(64));
    let entry = descriptor.wrapping_add(chip.space.read(descriptor + 16));
    chip.sampler.take(chip.space, entry, groups, correlation);
    true
}

/// Acts out one of ROCr's own kernels, whose code is in host memory, from its arguments.
fn copy_or_fill(chip: &Chip, lanes: u64, arguments: [u64; 9]) {
    let [first, second, third, fourth, ..] = arguments;
    if lanes == 64 * u64::from(chip.product.compute_units) {
        (first..third).step_by(4).for_each(|at| chip.space.write(at, fourth as u32));
    } else {
        let source_end = arguments[if (first ^ second) & 3 == 0 { 8 } else { 4 }];
        chip.space.copy(second, first, source_end - first);
    }
}
