//! The v2 interface for counters.

use crate::commands::{Commands, Packet, publish};
use crate::{
    Allocate, ERROR, Free, Handles, INVALID_ARGUMENT, Memory, OUTPUT, Status, Transfer, status,
};
use std::ffi::{CStr, c_char, c_void};
use wavetally_test_model::registers::*;
use wavetally_test_model::{SPI, SQ, accumulators};

const TCA: u32 = 11;
const TCC: u32 = 12;
const PER_COMPUTE_UNIT: [u32; 3] = [10, 13, 14];

#[repr(C)]
struct AgentInfo(*const c_char, [u32; 4]);

#[repr(C)]
#[derive(Clone, Copy, PartialEq)]
struct Event {
    instance: u32,
    number: u32,
    accumulate: u32,
    block: u32,
}

#[repr(C)]
struct Profile {
    agent: u64,
    events: *const Event,
    count: u32,
}

struct Agent {
    arch: String,
    xccs: u32,
    engines_per_xcc: u32,
    units_per_array: u32,
}

/// One slot of the output that the caller is told about.
struct Sample {
    event: Event,
    id: u64,
    address: usize,
}

static AGENTS: Handles<Agent> = Handles::new();
static PASSES: Handles<(Vec<Sample>, Memory)> = Handles::new();

fn plays(release: &str) -> bool {
    std::env::var_os("WAVETALLY_TEST_LAYOUT").is_some_and(|layout| layout == release)
}

impl Agent {
    fn instances(&self, block: u32) -> u32 {
        match block {
            TCC if self.arch.as_str() >= "gfx940" => 16,
            TCC | TCA => 32,
            _ if PER_COMPUTE_UNIT.contains(&block) => (self.units_per_array + 1).min(16),
            _ => 1,
        }
    }

    fn width(&self, block: &Block) -> u32 {
        if block.per_engine { self.engines_per_xcc + u32::from(plays("wider")) } else { 1 }
    }
}

#[unsafe(no_mangle)]
extern "C" fn aqlprofile_register_agent(handle: &mut u64, info: &AgentInfo) -> Status {
    let [xccs, engines, units, arrays] = info.1;
    *handle = AGENTS.add(Agent {
        // SAFETY: the interface asks for a C string.
        arch: unsafe { CStr::from_ptr(info.0) }.to_string_lossy().into(),
        xccs,
        engines_per_xcc: engines / xccs,
        units_per_array: units.div_ceil(engines * arrays),
    });
    crate::SUCCESS
}

/// An event with its place in the hardware.
struct Assigned {
    event: Event,
    reported: bool,
    block: &'static Block,
    /// None for an event that is skipped.
    counter: Option<usize>,
}

/// Adds the plain event that each accumulator needs before it; `false` marks those.
fn with_hidden(events: &[Event]) -> Vec<(Event, bool)> {
    let mut all: Vec<_> = events.iter().map(|&event| (event, true)).collect();
    let order =
        |&(e, reported): &(Event, bool)| (e.block, e.instance, e.number, e.accumulate, reported);
    if events.iter().any(|event| event.accumulate != 0) {
        all.sort_by_key(order);
        for at in 0..events.len() {
            let plain = Event { accumulate: 0, ..all[at].0 };
            if all[at].0 != plain && (at == 0 || all[at - 1].0 != plain) {
                all.push((plain, false));
            }
        }
        all.sort_by_key(order);
    }
    if plays("reversed") {
        all.reverse();
    }
    all
}

fn assign(events: &[Event]) -> Result<Vec<Assigned>, Status> {
    let mut assigned = Vec::<Assigned>::new();
    for (event, reported) in with_hidden(events) {
        let block = BLOCKS.iter().find(|block| block.id == event.block).ok_or(ERROR)?;
        let shares = |other: &&Assigned| {
            (other.event.block, other.event.instance) == (event.block, event.instance)
        };
        let taken = assigned.iter().filter(shares).filter_map(|other| other.counter).count();
        let counter = (event.block != SPI || event.number < 1 << 24).then_some(taken);
        if counter.is_some_and(|counter| counter >= block.selects.len()) {
            return Err(ERROR);
        }
        if event.accumulate != 0 && event.block != SQ {
            return Err(INVALID_ARGUMENT);
        }
        assigned.push(Assigned { event, reported: reported && counter.is_some(), block, counter });
    }
    if assigned.is_empty() { Err(ERROR) } else { Ok(assigned) }
}

fn start(agent: &Agent, events: &[Assigned]) -> Commands {
    let mut commands = Commands::default();
    for Assigned { event, block, counter, .. } in events {
        let Some(counter) = *counter else { continue };
        let number = match event.accumulate {
            0 => event.number,
            resolution => accumulators(&agent.arch)[resolution as usize - 1],
        };
        commands.address(None, Some(event.instance)).set(block.selects[counter], number);
    }
    commands.address(None, None).enable_queue();
    commands.set(PERFMON_CONTROL, PERFMON_RESET).set(PERFMON_CONTROL, PERFMON_COUNT);
    commands
}

fn read(agent: &Agent, events: &[Assigned], mut address: usize) -> (Commands, Vec<Sample>) {
    let (mut commands, mut samples) = (Commands::default(), Vec::new());
    commands.set(PERFMON_CONTROL, PERFMON_COUNT | PERFMON_SAMPLE);
    for xcc in 0..agent.xccs {
        commands.on_xcc(xcc, |commands| {
            for &Assigned { event, reported, block, counter } in events {
                let width = agent.width(block);
                let first_id = (xcc * agent.instances(block.id) + event.instance) * width;
                for engine in 0..width {
                    if let Some(low) = counter.map(|counter| block.values[counter]) {
                        commands.address(Some(engine), Some(event.instance));
                        commands.save(low, address).save(block.high(low), address + 4);
                    }
                    let id = (first_id + engine).into();
                    samples.extend(reported.then_some(Sample { event, id, address }));
                    address += 8;
                }
            }
        });
    }
    commands.address(None, None);
    (commands, samples)
}

#[unsafe(no_mangle)]
extern "C" fn aqlprofile_pmc_create_packets(
    handle: &mut u64,
    packets: &mut [Packet; 3],
    profile: Profile,
    allocate: Allocate,
    free: Free,
    _copy: Transfer,
    data: *mut c_void,
) -> Status {
    status(|| {
        let agent = AGENTS.get(profile.agent)?;
        // SAFETY: the interface asks for `count` events.
        let events =
            assign(unsafe { std::slice::from_raw_parts(profile.events, profile.count as _) })?;
        let slots = agent.xccs * events.iter().map(|event| agent.width(event.block)).sum::<u32>();
        let mut memory = Memory::new(allocate, free, data);
        let (read, samples) = read(&agent, &events, memory.take(8 * (slots as usize + 1), OUTPUT)?);
        let mut stop = Commands::default();
        stop.set(PERFMON_CONTROL, PERFMON_STOP);
        publish(&[start(&agent, &events), stop, read], packets, &mut memory)?;
        *handle = PASSES.add((samples, memory));
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn aqlprofile_pmc_iterate_data(
    handle: u64,
    visit: extern "C" fn(Event, u64, u64, *mut c_void) -> Status,
    data: *mut c_void,
) -> Status {
    status(|| {
        for sample in &PASSES.get(handle)?.0 {
            // SAFETY: the address is in the output buffer, which the pass keeps.
            let value = unsafe { (sample.address as *const u64).read() };
            if visit(sample.event, sample.id, value, data) != crate::SUCCESS {
                return Err(ERROR);
            }
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn aqlprofile_pmc_delete_packets(handle: u64) {
    PASSES.remove(handle);
}
