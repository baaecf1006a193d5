//! The driver's calls, matched by number since their arguments grow between releases.

use crate::processor::{self, with_chip};
use crate::{Answer, FIRST_GPU_ID, GPUS, events, memory, nanoseconds, sampling, ticks};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};

/// A structure in the caller's memory, whose fields are reached by their offset in bytes.
#[derive(Clone, Copy)]
pub struct Fields(u64);

impl Fields {
    /// # Safety
    /// Every field that is then used must lie in the structure at `address`.
    pub unsafe fn at(address: u64) -> Self {
        Self(address)
    }

    pub fn get<T: Copy>(self, offset: u64) -> T {
        // SAFETY: promised to `at`.
        unsafe { ((self.0 + offset) as *const T).read_unaligned() }
    }

    pub fn set<T: Copy>(self, offset: u64, value: T) {
        // SAFETY: promised to `at`.
        unsafe { ((self.0 + offset) as *mut T).write_unaligned(value) }
    }

    /// Element `index` of the array of `size`-byte structures that the first field points to.
    pub fn element(self, index: u64, size: u64) -> Self {
        Self(self.get::<u64>(0) + index * size)
    }
}

struct Refusal {
    call: u8,
    nth: Option<u64>,
    errno: i32,
    seen: AtomicU64,
}

static REFUSAL: LazyLock<Option<Refusal>> = LazyLock::new(|| {
    let text = std::env::var("WAVETALLY_TEST_REFUSE").ok()?;
    let (text, errno) = text.split_once('=').unwrap_or((&text, "22"));
    let (call, nth) = text.split_once('@').map_or((text, None), |(call, nth)| (call, Some(nth)));
    Some(Refusal {
        call: u8::from_str_radix(call, 16).expect("a call in hex"),
        nth: nth.map(|nth| nth.parse().expect("a count")),
        errno: errno.parse().expect("an errno"),
        seen: AtomicU64::new(0),
    })
});

pub fn answer(call: u8, arguments: Fields) -> Answer {
    if let Some(refusal) = REFUSAL.as_ref().filter(|refusal| refusal.call == call) {
        let count = refusal.seen.fetch_add(1, Ordering::Relaxed) + 1;
        if refusal.nth.is_none_or(|nth| nth == count) {
            // ROCr frees the ring whatever the answer, so the queue must stop all the same.
            if call == 0x03 {
                processor::destroy_queue(arguments.get(0));
            }
            return Err(refusal.errno);
        }
    }
    match call {
        0x01 => arguments.set(0, [1u32, 17]),
        0x02 => processor::create_queue(arguments)?,
        0x03 => processor::destroy_queue(arguments.get(0)),
        0x05 => clocks(arguments),
        0x08 => events::create(arguments)?,
        0x09 => events::destroy(arguments.get(0)),
        0x0A => events::raise(arguments.get(0)),
        0x0B => events::reset(arguments.get(0)),
        0x0C => events::wait(arguments)?,
        0x13 => with_chip(arguments.get(16), |chip| chip.sampler.trap_data = arguments.get(8))?,
        0x14 => apertures(arguments),
        0x16 => memory::allocate(arguments)?,
        0x17 => memory::free(arguments.get(0))?,
        0x18 | 0x19 => memory::map(arguments, call == 0x18)?,
        // XNACK stays off.
        0x21 if arguments.get::<i32>(0) > 0 => return Err(libc::EPERM),
        0x21 => arguments.set(0, 0u32),
        0x23 => arguments.set(0, 1u64 << 35),
        0x25 => arguments.set(12, 0u32),
        // Memory policy, queue update, scratch, address space and compute unit mask.
        0x04 | 0x07 | 0x11 | 0x15 | 0x1A => {}
        0x84 => with_chip(arguments.get(20), |chip| chip.stream.call(arguments))??,
        0x85 => with_chip(arguments.get(16), |chip| sampling::call(chip, arguments))??,
        0x86 => profiler(arguments)?,
        _ => return Err(libc::ENOTTY),
    }
    Ok(())
}

fn clocks(arguments: Fields) {
    let [raw, boot] = [libc::CLOCK_MONOTONIC_RAW, libc::CLOCK_BOOTTIME].map(nanoseconds);
    arguments.set(0, [ticks(), raw, boot, 1_000_000_000]);
}

fn apertures(arguments: Fields) {
    let (lds, scratch, span) = (1u64 << 48, 2 << 48, 0xFFFF_FFFF);
    for gpu in 0..arguments.get::<u32>(8).min(GPUS.len() as u32) {
        let id = u64::from(FIRST_GPU_ID + gpu);
        let ranges = [lds, lds + span, scratch, scratch + span, 0x10000, (1 << 47) - 1, id];
        arguments.element(gpu.into(), 56).set(0, ranges);
    }
    arguments.set(8, GPUS.len() as u32);
}

fn profiler(arguments: Fields) -> Answer {
    const LOCK: u32 = 0;
    if arguments.get::<u32>(0) != LOCK {
        return Err(libc::EINVAL);
    }
    let [id, lock, count_all_queues] = arguments.get::<[u32; 3]>(8);
    with_chip(id, |chip| {
        if chip.locked && lock != 0 {
            return Err(libc::EBUSY);
        }
        (chip.locked, chip.counts_other_processes) = (lock != 0, count_all_queues != 0);
        Ok(())
    })?
}
