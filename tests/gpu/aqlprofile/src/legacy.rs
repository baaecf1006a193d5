//! What is still needed of the v1 interface: the enable packet, and streaming counters.

use crate::commands::{Commands, Packet};
use crate::{INVALID_ARGUMENT, SUCCESS, Status};
use wavetally_test_model::registers::*;

const ENABLE_COMMAND: u32 = 6;
const TRACE: u32 = 1;
const SAMPLE_RATE: u32 = 6;
/// Where the stop commands lie in the caller's buffer.
const STOP_OFFSET: usize = 2048;

#[repr(C)]
struct Profile {
    agent: u64,
    kind: u32,
    events: usize,
    event_count: u32,
    parameters: *const [u32; 2],
    parameter_count: u32,
    output: Buffer,
    commands: Buffer,
}

#[repr(C)]
struct Buffer {
    address: usize,
    bytes: u32,
}

impl Profile {
    /// Without a buffer, only says how large one must be.
    fn emit(&mut self, commands: &Commands, offset: usize, packet: Option<&mut Packet>) -> Status {
        match packet {
            _ if self.commands.address == 0 => self.commands.bytes = 2 * STOP_OFFSET as u32,
            Some(packet) if offset + commands.bytes() <= self.commands.bytes as usize => {
                // SAFETY: the caller's buffer has room, as just checked.
                unsafe { commands.place(self.commands.address + offset, packet) }
            }
            _ => return INVALID_ARGUMENT,
        }
        SUCCESS
    }
}

#[unsafe(no_mangle)]
extern "C" fn hsa_ven_amd_aqlprofile_version_major() -> u32 {
    2
}

#[unsafe(no_mangle)]
extern "C" fn hsa_ven_amd_aqlprofile_version_minor() -> u32 {
    0
}

#[unsafe(no_mangle)]
extern "C" fn hsa_ven_amd_aqlprofile_get_info(
    profile: &mut Profile,
    attribute: u32,
    packet: Option<&mut Packet>,
) -> Status {
    match attribute {
        ENABLE_COMMAND => profile.emit(Commands::default().enable_queue(), 0, packet),
        _ => INVALID_ARGUMENT,
    }
}

#[unsafe(no_mangle)]
extern "C" fn hsa_ven_amd_aqlprofile_start(
    profile: &mut Profile,
    packet: Option<&mut Packet>,
) -> Status {
    // SAFETY: the interface asks for that many parameters.
    let parameters =
        (0..profile.parameter_count).map(|n| unsafe { *profile.parameters.add(n as _) });
    match parameters.collect::<Vec<_>>()[..] {
        [[SAMPLE_RATE, cycles]] if profile.kind == TRACE && profile.event_count != 0 => {
            let mut commands = Commands::default();
            commands.set(STREAM_CONTROL, cycles << 16).set(PERFMON_CONTROL, PERFMON_STREAM);
            profile.emit(&commands, 0, packet)
        }
        _ => INVALID_ARGUMENT,
    }
}

#[unsafe(no_mangle)]
extern "C" fn hsa_ven_amd_aqlprofile_stop(profile: &mut Profile, packet: &mut Packet) -> Status {
    profile.emit(Commands::default().set(PERFMON_CONTROL, PERFMON_RESET), STOP_OFFSET, Some(packet))
}
