//! The settings of a counter stream, as stored.

use super::profile::CounterItem;
use crate::dump::{DeviceId, StoredStream, StreamId};
use serde::{Deserialize, Serialize};
use wavetally_engine::collect::StreamSettings;

#[derive(Serialize, Deserialize)]
pub struct StreamItem {
    id: u32,
    device: u32,
    counters: Vec<CounterItem>,
    instance: u32,
    interval: u32,
    buffer_bytes: usize,
}

impl StreamItem {
    pub fn new(id: StreamId, device: DeviceId, settings: &StreamSettings) -> Self {
        let StreamSettings { instance, interval, buffer_bytes, .. } = *settings;
        let counters = settings.counters.iter().map(CounterItem::new).collect();
        Self { id: id.0, device: device.0, counters, instance, interval, buffer_bytes }
    }

    pub fn restore(self) -> (StreamId, StoredStream) {
        let Self { instance, interval, buffer_bytes, .. } = self;
        let counters = self.counters.into_iter().map(CounterItem::restore).collect();
        let settings = StreamSettings { counters, instance, interval, buffer_bytes };
        (StreamId(self.id), StoredStream { device: DeviceId(self.device), settings })
    }
}
