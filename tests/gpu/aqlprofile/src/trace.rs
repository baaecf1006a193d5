//! The v2 interface for thread trace.

use crate::commands::{Commands, Packet, publish};
use crate::{
    Allocate, DEVICE_ONLY, ERROR, Free, Handles, Memory, OUTPUT, Status, Transfer, status,
};
use crate::{INVALID_ARGUMENT, OUT_OF_RESOURCES};
use std::ffi::{c_char, c_void};
use wavetally_test_model::registers::*;

const TARGET_UNIT: u32 = 0;
const ENGINE_MASK: u32 = 5;
const SIMD_MASK: u32 = 8;
const BYTES_LOW: u32 = 10;
const BYTES_HIGH: u32 = 11;
const COUNTER_PERIOD: u32 = 241;
const COUNTER: u32 = 242;

#[repr(C)]
struct Profile {
    agent: u64,
    parameters: *const [u32; 2],
    count: u32,
}

#[repr(C)]
struct CodeObject {
    id: u64,
    address: u64,
    bytes: u64,
    agent: u64,
    flags: u32,
}

struct Settings {
    unit: u32,
    engines: u32,
    simds: u32,
    bytes: [u32; 2],
}

struct Engine {
    number: u32,
    header: u64,
    data: usize,
    /// Where its status and write pointer are saved.
    control: usize,
}

struct Trace {
    engines: Vec<Engine>,
    copy: Option<Transfer>,
    memory: Memory,
}

static TRACES: Handles<Trace> = Handles::new();

unsafe extern "C" {
    fn dlopen(name: *const c_char, flags: i32) -> *mut c_void;
    fn dlsym(library: *mut c_void, name: *const c_char) -> Option<AgentInfo>;
}
type AgentInfo = extern "C" fn(u64, u32, &mut u32) -> Status;

/// Shader engines in each XCC, from the ROCr that is already loaded.
fn engines_per_xcc(agent: u64) -> Result<u32, Status> {
    const LOADED_ONLY: i32 = 1 | 4;
    // SAFETY: the names are C strings, and the function has this signature.
    let get = unsafe {
        dlsym(
            dlopen(c"libhsa-runtime64.so.1".as_ptr(), LOADED_ONLY),
            c"hsa_agent_get_info".as_ptr(),
        )
    };
    let (get, mut engines, mut xccs) = (get.ok_or(ERROR)?, 0, 0);
    get(agent, 0xA00C, &mut engines);
    get(agent, 0xA111, &mut xccs);
    engines.checked_div(xccs).ok_or(ERROR)
}

fn settings(profile: &Profile) -> Result<Settings, Status> {
    let mut settings = Settings { unit: 0, engines: 0x11, simds: 15, bytes: [192 << 20, 0] };
    // SAFETY: the interface asks for `count` parameters.
    let parameters = unsafe { std::slice::from_raw_parts(profile.parameters, profile.count as _) };
    for &[name, value] in parameters {
        match name {
            TARGET_UNIT if value < 16 => settings.unit = value,
            ENGINE_MASK => settings.engines = value,
            SIMD_MASK => settings.simds = value & 15,
            BYTES_LOW | BYTES_HIGH => settings.bytes[(name - BYTES_LOW) as usize] = value,
            COUNTER_PERIOD | COUNTER => {}
            _ => return Err(INVALID_ARGUMENT),
        }
    }
    Ok(settings)
}

#[unsafe(no_mangle)]
extern "C" fn aqlprofile_att_create_packets(
    handle: &mut u64,
    packets: &mut [Packet; 2],
    profile: Profile,
    allocate: Allocate,
    free: Free,
    copy: Transfer,
    data: *mut c_void,
) -> Status {
    status(|| {
        let (settings, per_xcc) = (settings(&profile)?, engines_per_xcc(profile.agent)?);
        let bytes = settings.bytes[0] as usize | (settings.bytes[1] as usize) << 32;
        let count = settings.engines.count_ones() as usize;
        // The real library sets a page aside for each of 64 engines that is not traced.
        let pages = (bytes / 4096).saturating_sub(64 - count).checked_div(count);
        let pages = pages.filter(|&pages| pages >= 32).ok_or(ERROR)?;
        let mut memory = Memory::new(allocate, free, data);
        let (control, buffer) = (memory.take(8 * count, OUTPUT)?, memory.take(bytes, DEVICE_ONLY)?);
        let (mut start, mut stop, mut engines) = Default::default();
        for (n, number) in (0..32).filter(|number| settings.engines >> number & 1 != 0).enumerate()
        {
            let header = 0x8011 | settings.simds << 16 | settings.unit << 20 | number << 26;
            let (data, control) = (buffer + n * pages * 4096, control + n * 8);
            let engine = Engine { number, header: header.into(), data, control };
            engine.program(per_xcc, pages as u32, &mut start, &mut stop);
            Vec::push(&mut engines, engine);
        }
        publish(&[start, stop], packets, &mut memory)?;
        *handle = TRACES.add(Trace { engines, copy: Some(copy), memory });
        Ok(())
    })
}

impl Engine {
    fn program(&self, per_xcc: u32, pages: u32, start: &mut Commands, stop: &mut Commands) {
        let (xcc, engine, page) =
            (self.number / per_xcc, Some(self.number % per_xcc), self.data >> 12);
        start.on_xcc(xcc, |start| {
            start.address(engine, None).set(TRACE_STATUS, 0).set(TRACE_PAGES, pages);
            start.set(TRACE_BASE, page as u32).set(TRACE_BASE_HIGH, (page >> 32) as u32);
            start.set(TRACE_CONTROL, TRACE_RESET).set(TRACE_MODE, TRACE_ON).address(None, None);
        });
        stop.on_xcc(xcc, |stop| {
            stop.address(engine, None).set(TRACE_MODE, 0).save(TRACE_STATUS, self.control);
            stop.save(TRACE_WRITTEN, self.control + 4).address(None, None);
        });
    }
}

#[unsafe(no_mangle)]
extern "C" fn aqlprofile_att_iterate_data(
    handle: u64,
    visit: extern "C" fn(u32, *const u64, u64, *mut c_void) -> Status,
    data: *mut c_void,
) -> Status {
    status(|| {
        let trace = TRACES.get(handle)?;
        let (copy, mut full) = (trace.copy.ok_or(INVALID_ARGUMENT)?, false);
        for engine in &trace.engines {
            // SAFETY: the address is in the control buffer, which the trace keeps.
            let [status, units] = unsafe { (engine.control as *const [u32; 2]).read() };
            let bytes = units as usize * TRACE_UNIT as usize;
            let mut words = vec![engine.header; 1 + bytes / 8];
            copy(words[1..].as_mut_ptr() as usize, engine.data, bytes, trace.memory.data as _);
            visit(engine.number, words.as_ptr(), 8 + bytes as u64, data);
            full |= status & TRACE_FULL != 0;
        }
        if full { Err(OUT_OF_RESOURCES) } else { Ok(()) }
    })
}

#[unsafe(no_mangle)]
extern "C" fn aqlprofile_att_codeobj_marker(
    packet: &mut Packet,
    handle: &mut u64,
    object: CodeObject,
    allocate: Allocate,
    free: Free,
    data: *mut c_void,
) -> Status {
    status(|| {
        let (mut commands, mut memory) = (Commands::default(), Memory::new(allocate, free, data));
        commands.set(TRACE_USER_DATA, (object.id as u32) << 2 | object.flags & 3);
        publish(&[commands], std::slice::from_mut(packet), &mut memory)?;
        *handle = TRACES.add(Trace { engines: Vec::new(), copy: None, memory });
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn aqlprofile_att_delete_packets(handle: u64) {
    TRACES.remove(handle);
}
