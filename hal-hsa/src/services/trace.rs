//! Thread trace.

use crate::aqlprofile::{Aqlprofile, Arena, Built};
use crate::runtime::push;
use crate::sys::aqlprofile::*;
use crate::sys::*;
use crate::{Error, HsaHal, packet};
use hashbrown::HashMap;
use std::{ffi::c_void, mem::ManuallyDrop};
use wavetally_engine::collect::*;

const DELETE: &str = "aqlprofile_att_delete_packets";

#[derive(Default)]
pub struct Traces {
    /// One that was never released may yet be written to, so it is never freed.
    buffers: HashMap<u64, ManuallyDrop<Built>>,
    /// With its marker, once that has been made.
    code_objects: Vec<(CodeObject, Option<Packet>)>,
    /// Kept after their code objects have gone, since a queue may hold their packets.
    markers: Vec<Built>,
}

impl HsaHal {
    /// Has thread traces say where this code object lies, as AMD's decoder needs.
    pub(crate) fn mark_code_object(&mut self, object: CodeObject) {
        self.traces.code_objects.push((object, None));
    }

    /// Ends that, for a code object that is being unloaded.
    pub(crate) fn unmark_code_object(&mut self, id: u64) {
        self.traces.code_objects.retain(|(object, _)| object.id != id);
    }

    fn marker(&mut self, CodeObject { id, base, size }: CodeObject) -> Result<Packet, Error> {
        let object =
            MarkedCode { id, base, size, agent: self.gpu.handle, flags: LOADED_BEFORE_START };
        let mut raw = RawPacket([0; 64]);
        // SAFETY: the function has this type.
        let built = unsafe {
            Built::new(
                &self.gpu,
                ["aqlprofile_att_codeobj_marker", DELETE],
                |mark: MarkCode, handle, arena| {
                    mark(&mut raw, handle, object, Arena::allocate, Arena::keep, arena)
                },
            )
        }?;
        self.traces.markers.push(built);
        Ok(packet::vendor(raw))
    }
}

fn parameters(settings: &TraceSettings) -> Vec<[u32; 2]> {
    const ALL_SIMDS: u32 = 15 << 28;
    let mut parameters = vec![
        [HSA_VEN_AMD_AQLPROFILE_PARAMETER_NAME_COMPUTE_UNIT_TARGET, settings.compute_unit],
        [HSA_VEN_AMD_AQLPROFILE_PARAMETER_NAME_SE_MASK, settings.shader_engines],
        [HSA_VEN_AMD_AQLPROFILE_PARAMETER_NAME_SIMD_SELECTION, settings.simds],
        [HSA_VEN_AMD_AQLPROFILE_PARAMETER_NAME_ATT_BUFFER_SIZE, settings.buffer_bytes as u32],
    ];
    // Older releases refuse this one.
    let high = (settings.buffer_bytes >> 32) as u32;
    parameters.extend((high != 0).then_some([BUFFER_SIZE_HIGH, high]));
    let counter = HSA_VEN_AMD_AQLPROFILE_PARAMETER_NAME_PERFCOUNTER_NAME;
    parameters.extend(settings.counters.iter().map(|one| [counter, one.event.number | ALL_SIMDS]));
    let period = [
        HSA_VEN_AMD_AQLPROFILE_PARAMETER_NAME_PERFCOUNTER_CTRL,
        settings.counter_period.saturating_sub(1),
    ];
    parameters.extend((!settings.counters.is_empty()).then_some(period));
    parameters
}

impl Tracer for HsaHal {
    fn prepare_trace(
        &mut self,
        settings: &TraceSettings,
    ) -> Result<(BufferId, [Packet; 2]), HalError> {
        Aqlprofile::for_whole_interface(&self.gpu)?;
        let (parameters, mut raw) = (parameters(settings), [RawPacket([0; 64]); 2]);
        let profile = TraceProfile {
            agent: self.gpu.handle,
            parameters: parameters.as_ptr(),
            count: parameters.len() as u32,
        };
        // SAFETY: the function has this type, and reads the parameters only during the call.
        let built = unsafe {
            Built::new(
                &self.gpu,
                ["aqlprofile_att_create_packets", DELETE],
                |create: CreateTracePackets, handle, arena| {
                    create(
                        handle,
                        &mut raw,
                        profile,
                        Arena::allocate,
                        Arena::keep,
                        Arena::copy,
                        arena,
                    )
                },
            )
        }?;
        let id = self.next_buffer();
        self.traces.buffers.insert(id.0, ManuallyDrop::new(built));
        Ok((id, raw.map(packet::vendor)))
    }

    fn code_object_markers(&mut self) -> Result<Vec<Packet>, HalError> {
        Aqlprofile::for_whole_interface(&self.gpu)?;
        let each = (0..self.traces.code_objects.len()).map(|at| {
            let (object, made) = self.traces.code_objects[at];
            let marker = made.map_or_else(|| self.marker(object), Ok)?;
            Ok(*self.traces.code_objects[at].1.insert(marker))
        });
        each.collect()
    }

    fn trace(&mut self, buffer: BufferId) -> Result<TraceData, HalError> {
        unsafe extern "C" fn visit(
            engine: u32,
            data: *const u8,
            bytes: u64,
            list: *mut c_void,
        ) -> u32 {
            // SAFETY: the library lends that many bytes, and `list` is the one below.
            unsafe {
                push((engine, std::slice::from_raw_parts(data, bytes as usize).to_vec()), list)
            }
        }
        let built = self.traces.buffers.get_mut(&buffer.0).ok_or(Error::Released)?;
        let mut engines = Vec::<(u32, Vec<u8>)>::new();
        // SAFETY: the function has this type, and `visit` gets the list that it expects.
        let result = unsafe {
            built.call("aqlprofile_att_iterate_data", |f: IterateTrace, handle| {
                f(handle, visit, (&raw mut engines).cast())
            })
        };
        match result {
            Err(Error::Call {
                function: "aqlprofile_att_iterate_data",
                status: HSA_STATUS_ERROR_OUT_OF_RESOURCES,
                ..
            }) => Ok(TraceData { engines, truncated: true }),
            result => Ok(result.map(|()| TraceData { engines, truncated: false })?),
        }
    }

    fn release_trace(&mut self, buffer: BufferId) {
        drop(self.traces.buffers.remove(&buffer.0).map(ManuallyDrop::into_inner));
    }
}
