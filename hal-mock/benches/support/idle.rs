//! A backend that does nothing, so that only the state machine is measured.

use wavetally_engine::collect::{BufferId, Hal, HalError, Packet, Packets};
use wavetally_engine::{Counter, Device, Layout};

pub struct Idle {
    device: Device,
    buffers: Vec<Vec<u8>>,
}

impl Idle {
    pub fn new(device: Device) -> Self {
        Self { device, buffers: Vec::new() }
    }
}

impl Hal for Idle {
    fn device(&self) -> &Device {
        &self.device
    }

    fn prepare(&mut self, _: &[Counter], layout: &Layout) -> Result<(BufferId, Packets), HalError> {
        self.buffers.push(vec![1; layout.buffer_bytes()]);
        let [start, read, stop] = [1, 2, 3].map(|byte| Packet([byte; 64]));
        Ok((BufferId(self.buffers.len() as u64 - 1), Packets { start, read, stop }))
    }

    fn results(&mut self, buffer: BufferId) -> Result<&[u8], HalError> {
        Ok(&self.buffers[buffer.0 as usize])
    }

    fn release(&mut self, _: BufferId) {}
}
