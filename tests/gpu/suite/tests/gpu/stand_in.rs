//! Holds the stand-in to the layouts that were recorded from the real aqlprofile.

use serde_json::Value;
use std::ffi::{CStr, CString, c_char, c_void};
use wavetally_test_gpu::emulator::stand_in;
use wavetally_tests::corpus::{self, items};

/// Instance, number, resolution and block.
type Event = [u32; 4];
type Buffers = Vec<Vec<u64>>;
/// Event, sample and slot.
type Samples = Vec<(Event, u64, u64)>;

#[repr(C)]
struct Agent(*const c_char, [u32; 4]);
#[repr(C)]
struct Profile(u64, *const Event, u32);
#[repr(C)]
struct ByValue(Event);

type Allocate = extern "C" fn(&mut *mut u64, u64, u32, &mut Buffers) -> u32;
type Create = extern "C" fn(
    &mut u64,
    &mut [u64; 24],
    Profile,
    Allocate,
    extern "C" fn(),
    extern "C" fn(),
    *mut Buffers,
) -> u32;
type Iterate =
    extern "C" fn(u64, extern "C" fn(ByValue, u64, u64, &mut Samples) -> u32, &mut Samples) -> u32;

/// Each word holds its own position.
extern "C" fn allocate(address: &mut *mut u64, bytes: u64, _: u32, buffers: &mut Buffers) -> u32 {
    *address = buffers.push_mut((0..bytes.div_ceil(8)).collect()).as_mut_ptr();
    0
}

extern "C" fn ignore() {}

extern "C" fn visit(event: ByValue, sample: u64, slot: u64, samples: &mut Samples) -> u32 {
    samples.push((event.0, sample, slot));
    0
}

fn function<F>(name: &CStr) -> F {
    let path = CString::new(stand_in().to_str().unwrap()).unwrap();
    // SAFETY: both are C strings, and each caller gives the function's type.
    unsafe {
        let address = libc::dlsym(libc::dlopen(path.as_ptr(), libc::RTLD_NOW), name.as_ptr());
        std::mem::transmute_copy::<*mut c_void, F>(&address)
    }
}

fn number(value: &Value) -> u32 {
    value.as_u64().unwrap() as u32
}

fn events(device: &Value, counter: &Value) -> Vec<Event> {
    let block =
        items(&device["blocks"]).iter().find(|block| block["name"] == counter["block"]).unwrap();
    let resolution = ["LOW_RES", "HIGH_RES"].iter().position(|&name| counter["accumulate"] == name);
    let rest = |instance| {
        [
            instance,
            number(&counter["event"]),
            resolution.map_or(0, |r| r as u32 + 1),
            number(&block["id"]),
        ]
    };
    (0..number(&block["instances"])).map(rest).collect()
}

fn check(device: &Value, agent: u64, case: &Value) {
    let name = format!("{} {}", device["name"], case["name"]);
    let all: Vec<_> =
        items(&case["counters"]).iter().flat_map(|counter| events(device, counter)).collect();
    let (mut handle, mut buffers, mut samples) = (0, Buffers::new(), Samples::new());
    let (create, profile) = (
        function::<Create>(c"aqlprofile_pmc_create_packets"),
        Profile(agent, all.as_ptr(), all.len() as u32),
    );
    let accepted =
        create(&mut handle, &mut [0; 24], profile, allocate, ignore, ignore, &mut buffers) == 0;
    assert_eq!(case["accepted"], accepted, "{name}");
    if !accepted {
        return;
    }
    assert_eq!(case["buffer_bytes"], buffers[0].len() * 8, "{name}");
    assert_eq!(function::<Iterate>(c"aqlprofile_pmc_iterate_data")(handle, visit, &mut samples), 0);
    let mut expected = Vec::new();
    for counter in items(&case["counters"]) {
        let kind = events(device, counter)[0][1..].to_vec();
        expected.extend(
            (0..)
                .zip(items(&counter["slots"]))
                .map(|(id, slot)| (kind.clone(), id, number(slot).into())),
        );
    }
    let mut found: Vec<_> =
        samples.iter().map(|&(event, id, slot)| (event[1..].to_vec(), id, slot)).collect();
    [&mut expected, &mut found].into_iter().for_each(|list| list.sort());
    assert!(expected == found, "{name}");
}

#[test]
#[ignore = "needs WAVETALLY_CORPUS"]
fn the_stand_in_lays_out_every_recorded_case_as_the_real_library_does() {
    let (devices, mut cases) = (corpus::json(&corpus::path("reference/layout/devices.json")), 0);
    for device in items(&devices["devices"]) {
        let (name, agent) = (device["name"].as_str().unwrap(), &device["agent"]);
        if !name.starts_with("mi") {
            continue;
        }
        let arch = CString::new(agent["gfx"].as_str().unwrap()).unwrap();
        let counts =
            ["xcc_num", "se_num", "cu_num", "shader_arrays_per_se"].map(|key| number(&agent[key]));
        let (register, mut handle) =
            (function::<extern "C" fn(&mut u64, &Agent) -> u32>(c"aqlprofile_register_agent"), 0);
        register(&mut handle, &Agent(arch.as_ptr(), counts));
        let recorded = corpus::json(&corpus::path(&format!("reference/layout/cases/{name}.json")));
        for case in items(&recorded["cases"]) {
            check(device, handle, case);
            cases += 1;
        }
    }
    assert!(cases >= 98, "only {cases} cases");
}
