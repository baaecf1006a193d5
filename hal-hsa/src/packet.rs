//! The AQL packets that we write.

use crate::sys::aqlprofile::RawPacket;
use crate::sys::*;
use std::mem::transmute;
use wavetally_engine::collect::Packet;

/// The packet starts only when all before it in its queue have completed.
pub const IN_ORDER: u16 = 1 << HSA_PACKET_HEADER_BARRIER;
/// The packet sees what the host wrote, and the host what was written before it.
pub const FENCED: u16 = (HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE
    | HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE)
    as u16;

/// Waits until signal `awaited` is 0, then decrements `completion`. Either may be 0 for none.
pub fn barrier(flags: u16, awaited: u64, completion: u64) -> Packet {
    let header = u64::from(HSA_PACKET_TYPE_BARRIER_AND) | u64::from(flags);
    from_words([header, awaited, 0, 0, 0, 0, 0, completion])
}

pub fn from_words(words: [u64; 8]) -> Packet {
    // SAFETY: both are 64 plain bytes.
    unsafe { transmute(words) }
}

/// Gives a packet of aqlprofile the header that the library leaves unset.
pub fn vendor(RawPacket(mut bytes): RawPacket) -> Packet {
    bytes[..2].copy_from_slice(&(HSA_PACKET_TYPE_VENDOR_SPECIFIC as u16 | IN_ORDER).to_le_bytes());
    Packet(bytes)
}

pub fn as_dispatch(packet: &Packet) -> Option<hsa_kernel_dispatch_packet_t> {
    // SAFETY: any 64 bytes are a value of that structure.
    let dispatch = unsafe { transmute::<Packet, hsa_kernel_dispatch_packet_t>(*packet) };
    (u32::from(packet.0[0]) == HSA_PACKET_TYPE_KERNEL_DISPATCH).then_some(dispatch)
}

pub fn from_dispatch(dispatch: hsa_kernel_dispatch_packet_t) -> Packet {
    // SAFETY: the structure is 64 bytes with no padding.
    unsafe { transmute(dispatch) }
}
