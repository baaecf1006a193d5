//! The part of aqlprofile's v2 interface that is used. No package ships its header.

use super::{hsa_status_t, hsa_ven_amd_aqlprofile_profile_t};
use std::ffi::{c_char, c_void};

/// Bits of the flags that come with a request for memory.
pub const HOST_ACCESS: u32 = 1 << 1;
pub const HINT: u32 = 0x3F << 2;
pub const HINT_UNCACHED: u32 = 2 << 2;

#[repr(C)]
pub struct AgentInfo {
    pub arch: *const c_char,
    pub xccs: u32,
    pub shader_engines: u32,
    pub compute_units: u32,
    pub arrays_per_engine: u32,
}

#[repr(C)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Event {
    pub instance: u32,
    pub number: u32,
    /// 0, or 1 and 2 for low and high resolution.
    pub accumulate: u32,
    pub block: u32,
}

#[repr(C)]
pub struct Profile {
    pub agent: u64,
    pub events: *const Event,
    pub count: u32,
}

#[repr(C, align(8))]
#[derive(Clone, Copy)]
pub struct RawPacket(pub [u8; 64]);

#[repr(C)]
pub struct CounterPackets {
    pub start: RawPacket,
    pub stop: RawPacket,
    pub read: RawPacket,
}

#[repr(C)]
pub struct TraceProfile {
    pub agent: u64,
    /// Names and values.
    pub parameters: *const [u32; 2],
    pub count: u32,
}

pub const BUFFER_SIZE_HIGH: u32 = 11;

#[repr(C)]
pub struct MarkedCode {
    pub id: u64,
    pub base: u64,
    pub size: u64,
    pub agent: u64,
    pub flags: u32,
}

pub const LOADED_BEFORE_START: u32 = 1 << 1;

pub type Allocate = unsafe extern "C" fn(*mut *mut c_void, u64, u32, *mut c_void) -> hsa_status_t;
pub type Free = extern "C" fn(*mut c_void, *mut c_void);
pub type Transfer =
    unsafe extern "C" fn(*mut c_void, *const c_void, usize, *mut c_void) -> hsa_status_t;
/// Gets an event, the number of one of its samples, and that sample's value.
pub type VisitSample = unsafe extern "C" fn(Event, u64, u64, *mut c_void) -> hsa_status_t;

pub type RegisterAgent = unsafe extern "C" fn(*mut u64, *const AgentInfo) -> hsa_status_t;
pub type CreateCounterPackets = unsafe extern "C" fn(
    *mut u64,
    *mut CounterPackets,
    Profile,
    Allocate,
    Free,
    Transfer,
    *mut c_void,
) -> hsa_status_t;
pub type IterateSamples = unsafe extern "C" fn(u64, VisitSample, *mut c_void) -> hsa_status_t;
pub type CreateTracePackets = unsafe extern "C" fn(
    *mut u64,
    *mut [RawPacket; 2],
    TraceProfile,
    Allocate,
    Free,
    Transfer,
    *mut c_void,
) -> hsa_status_t;
pub type MarkCode = unsafe extern "C" fn(
    *mut RawPacket,
    *mut u64,
    MarkedCode,
    Allocate,
    Free,
    *mut c_void,
) -> hsa_status_t;
/// Gets a shader engine's number, and its bytes.
pub type VisitTrace = unsafe extern "C" fn(u32, *const u8, u64, *mut c_void) -> hsa_status_t;
pub type IterateTrace = unsafe extern "C" fn(u64, VisitTrace, *mut c_void) -> hsa_status_t;
pub type Start =
    unsafe extern "C" fn(*mut hsa_ven_amd_aqlprofile_profile_t, *mut RawPacket) -> hsa_status_t;
pub type DeletePackets = unsafe extern "C" fn(u64);
pub type Version = unsafe extern "C" fn() -> u32;
pub type GetInfo = unsafe extern "C" fn(
    *mut hsa_ven_amd_aqlprofile_profile_t,
    u32,
    *mut RawPacket,
) -> hsa_status_t;

#[cfg(test)]
mod tests {
    use super::super::{AmdExtTable, CoreApiTable};
    use super::*;
    use std::mem::offset_of;

    /// The numbers are what a C compiler gives for AMD's header.
    #[test]
    fn structures_have_the_layout_of_the_header() {
        let agent = [offset_of!(AgentInfo, xccs), offset_of!(AgentInfo, shader_engines)];
        assert_eq!((agent, offset_of!(AgentInfo, compute_units)), ([8, 12], 16));
        assert_eq!((offset_of!(AgentInfo, arrays_per_engine), size_of::<AgentInfo>()), (20, 24));
        assert_eq!([offset_of!(Event, number), offset_of!(Event, accumulate)], [4, 8]);
        assert_eq!([offset_of!(Event, block), size_of::<Event>()], [12, 16]);
        assert_eq!([offset_of!(Profile, events), offset_of!(Profile, count)], [8, 16]);
        assert_eq!([size_of::<Profile>(), size_of::<TraceProfile>()], [24; 2]);
        assert_eq!(
            [offset_of!(TraceProfile, parameters), offset_of!(TraceProfile, count)],
            [8, 16]
        );
        assert_eq!(
            [offset_of!(MarkedCode, agent), offset_of!(MarkedCode, flags), size_of::<MarkedCode>()],
            [24, 32, 40]
        );
        assert_eq!([offset_of!(CounterPackets, stop), offset_of!(CounterPackets, read)], [64, 128]);
    }

    #[test]
    fn hooked_functions_lie_where_every_release_since_6_0_has_them() {
        assert_eq!(offset_of!(CoreApiTable, hsa_queue_create_fn), 72);
        assert_eq!(offset_of!(CoreApiTable, hsa_queue_destroy_fn), 88);
        assert_eq!(offset_of!(CoreApiTable, hsa_executable_destroy_fn), 688);
        assert_eq!(offset_of!(CoreApiTable, hsa_executable_freeze_fn), 704);
        assert_eq!(offset_of!(AmdExtTable, hsa_amd_queue_intercept_create_fn), 312);
        assert_eq!(offset_of!(AmdExtTable, hsa_amd_queue_intercept_register_fn), 320);
    }
}
