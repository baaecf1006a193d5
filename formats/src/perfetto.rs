//! Writes Perfetto's trace format. Packets stand alone, so traces can be joined end to end.

use hashbrown::HashMap;
use prost::Message;
use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};

// The field numbers are those of `perfetto_trace.proto`.

#[derive(Message)]
struct Trace {
    #[prost(message, optional, tag = "1")]
    packet: Option<Packet>,
}

#[derive(Message)]
struct Packet {
    #[prost(uint64, optional, tag = "8")]
    timestamp: Option<u64>,
    #[prost(uint32, tag = "10")]
    trusted_packet_sequence_id: u32,
    #[prost(message, optional, tag = "11")]
    track_event: Option<TrackEvent>,
    #[prost(message, optional, tag = "60")]
    track_descriptor: Option<TrackDescriptor>,
}

#[derive(Message)]
struct TrackDescriptor {
    #[prost(uint64, tag = "1")]
    uuid: u64,
    #[prost(string, tag = "2")]
    name: String,
    #[prost(uint64, optional, tag = "5")]
    parent_uuid: Option<u64>,
    #[prost(message, optional, tag = "8")]
    counter: Option<CounterDescriptor>,
}

#[derive(Message)]
struct CounterDescriptor {
    #[prost(string, tag = "6")]
    unit_name: String,
}

#[derive(Message)]
struct TrackEvent {
    #[prost(message, repeated, tag = "4")]
    debug_annotations: Vec<DebugAnnotation>,
    #[prost(int32, tag = "9")]
    event_type: i32,
    #[prost(uint64, tag = "11")]
    track_uuid: u64,
    #[prost(string, tag = "23")]
    name: String,
    #[prost(double, optional, tag = "44")]
    double_counter_value: Option<f64>,
    #[prost(fixed64, repeated, packed = "false", tag = "47")]
    flow_ids: Vec<u64>,
}

#[derive(Message)]
struct DebugAnnotation {
    #[prost(uint64, optional, tag = "3")]
    uint_value: Option<u64>,
    #[prost(double, optional, tag = "5")]
    double_value: Option<f64>,
    #[prost(string, optional, tag = "6")]
    string_value: Option<String>,
    #[prost(string, tag = "10")]
    name: String,
}

const SLICE_BEGIN: i32 = 1;
const SLICE_END: i32 = 2;
const INSTANT: i32 = 3;
const COUNTER: i32 = 4;

/// The value of a slice's argument.
#[derive(Clone, Debug)]
pub enum Argument {
    /// A whole number.
    Whole(u64),
    /// A float.
    Real(f64),
    /// Text.
    Text(String),
}

/// A named stretch of time.
#[derive(Clone, Debug, Default)]
pub struct Slice {
    /// What it shows.
    pub name: String,
    /// Its start and end in nanoseconds. Without a length, it is an instant.
    pub times: [u64; 2],
    /// Slices with the same [`id`] here are linked by arrows.
    pub flow: Option<u64>,
    /// What is shown when it is selected.
    pub arguments: Vec<(String, Argument)>,
}

/// The number of a track or a flow, from all that tells it from the others.
pub fn id(key: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    key.hash(&mut hasher);
    hasher.finish()
}

/// Streams the tracks of one group, such as a rank. Events may come in any order.
pub struct PerfettoWriter<W> {
    sink: W,
    group: u64,
    /// For each track, the time at which each of its lanes is free again, with the lane's number.
    tracks: HashMap<u64, BTreeSet<(u64, usize)>>,
    /// The number of each counter track, by its name.
    counters: HashMap<String, u64>,
    buffer: Vec<u8>,
}

impl<W: Write> PerfettoWriter<W> {
    /// Starts the group of this name.
    pub fn new(sink: W, group: &str) -> io::Result<Self> {
        let mut writer = Self {
            sink,
            group: id(group),
            tracks: HashMap::new(),
            counters: HashMap::new(),
            buffer: Vec::new(),
        };
        let (uuid, name) = (writer.group, group.into());
        writer.describe(TrackDescriptor { uuid, name, parent_uuid: None, counter: None })?;
        Ok(writer)
    }

    /// Adds a slice to the track of this name.
    pub fn slice(&mut self, track: &str, slice: Slice) -> io::Result<()> {
        let Slice { name, times: [start, end], flow, arguments } = slice;
        let track_uuid = self.lane(track, start, end)?;
        let event = TrackEvent {
            debug_annotations: arguments.into_iter().map(annotation).collect(),
            event_type: if end > start { SLICE_BEGIN } else { INSTANT },
            track_uuid,
            name,
            double_counter_value: None,
            flow_ids: Vec::from_iter(flow),
        };
        self.event(start, event)?;
        if end > start {
            self.event(
                end,
                TrackEvent { event_type: SLICE_END, track_uuid, ..Default::default() },
            )?;
        }
        Ok(())
    }

    /// Sets the value of the counter track of this name, from `time` on.
    pub fn counter(&mut self, track: &str, unit: &str, time: u64, value: f64) -> io::Result<()> {
        let track_uuid = match self.counters.get(track) {
            Some(&known) => known,
            None => self.new_counter(track, unit)?,
        };
        let event = TrackEvent { event_type: COUNTER, track_uuid, ..Default::default() };
        self.event(time, TrackEvent { double_counter_value: Some(value), ..event })
    }

    /// The sink, which is not flushed.
    pub fn into_inner(self) -> W {
        self.sink
    }

    fn new_counter(&mut self, track: &str, unit: &str) -> io::Result<u64> {
        let uuid = id((self.group, track, COUNTER));
        self.counters.insert(track.into(), uuid);
        self.describe_track(uuid, track, Some(CounterDescriptor { unit_name: unit.into() }))?;
        Ok(uuid)
    }

    /// Perfetto pairs each end with the latest start, so slices that overlap need lanes of their own.
    fn lane(&mut self, track: &str, start: u64, end: u64) -> io::Result<u64> {
        let key = id((self.group, track));
        let lanes = self.tracks.entry(key).or_default();
        // The lane that was freed last leaves the others to the longer slices around this one.
        let reused = lanes.range(..=(start, usize::MAX)).next_back().copied();
        let lane = reused.and_then(|it| lanes.take(&it)).map_or(lanes.len(), |(_, lane)| lane);
        lanes.insert((end.max(start), lane));
        let uuid = id((key, lane));
        if reused.is_none() {
            self.describe_track(uuid, track, None)?;
        }
        Ok(uuid)
    }

    fn describe_track(
        &mut self,
        uuid: u64,
        name: &str,
        counter: Option<CounterDescriptor>,
    ) -> io::Result<()> {
        let parent_uuid = Some(self.group);
        self.describe(TrackDescriptor { uuid, name: name.into(), parent_uuid, counter })
    }

    fn describe(&mut self, track: TrackDescriptor) -> io::Result<()> {
        self.write(Packet { track_descriptor: Some(track), ..Default::default() })
    }

    fn event(&mut self, time: u64, event: TrackEvent) -> io::Result<()> {
        self.write(Packet { timestamp: Some(time), track_event: Some(event), ..Default::default() })
    }

    fn write(&mut self, packet: Packet) -> io::Result<()> {
        let trace = Trace { packet: Some(Packet { trusted_packet_sequence_id: 1, ..packet }) };
        self.buffer.clear();
        trace.encode(&mut self.buffer).map_err(io::Error::other)?;
        self.sink.write_all(&self.buffer)
    }
}

fn annotation((name, value): (String, Argument)) -> DebugAnnotation {
    let mut annotation = DebugAnnotation { name, ..Default::default() };
    match value {
        Argument::Whole(whole) => annotation.uint_value = Some(whole),
        Argument::Real(real) => annotation.double_value = Some(real),
        Argument::Text(text) => annotation.string_value = Some(text),
    }
    annotation
}
