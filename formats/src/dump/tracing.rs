//! The entries of PC samples, code objects, thread traces and counter streams.

use super::description::{Item, StreamItem};
use super::fields::{self, Put, Take};
use super::write::State;
use super::{DeviceId, DumpError, DumpWriter, Entry, FLUSH_BYTES, StoredRun, StreamId};
use std::io;
use wavetally_engine::collect::{
    CodeObject, PcBatch, PcSample, Record, Snapshot, StreamPiece, StreamSettings, Trace,
};

const PC_SAMPLES: u16 = 4;
const CODE_OBJECT: u16 = 5;
const TRACE: u16 = 6;
const STREAM: u16 = 7;

const SAMPLE_BYTES: usize = 80;
const HAS_DISPATCH: u32 = 1;
const HAS_SNAPSHOT: u32 = 2;

/// Part of something that is too large for one block.
#[derive(Clone, Copy, Debug)]
pub struct Piece<'a> {
    /// Where it begins in the whole. A gap shows that a piece is missing.
    pub offset: u64,
    /// The size of the whole.
    pub total: u64,
    /// The bytes.
    pub bytes: &'a [u8],
}

/// The PC samples of one entry.
#[derive(Clone, Copy, Debug)]
pub struct StoredSamples<'a> {
    bytes: &'a [u8],
    /// At least [`SAMPLE_BYTES`].
    each: usize,
}

impl<'a> StoredSamples<'a> {
    /// Decodes them.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = PcSample> + use<'a> {
        self.bytes.chunks_exact(self.each).filter_map(|sample| take_sample(Take(sample)))
    }
}

fn put_sample(put: &mut Put<'_>, sample: &PcSample) {
    let (dispatch, kernel) = sample.dispatch.unwrap_or_default();
    let has =
        sample.dispatch.map_or(0, |_| HAS_DISPATCH) | sample.snapshot.map_or(0, |_| HAS_SNAPSHOT);
    put.u64s([
        sample.code_object,
        sample.offset,
        sample.exec_mask,
        sample.timestamp_ns,
        dispatch,
        kernel,
    ]);
    put.u32s(sample.workgroup);
    put.u32s([sample.hardware_id, u32::from(sample.wave) | u32::from(sample.xcc) << 8, has]);
    put.u32s(sample.snapshot.map_or([0; 2], |snapshot| snapshot.0));
}

#[inline]
fn take_sample(mut take: Take<'_>) -> Option<PcSample> {
    let [code_object, offset, exec_mask, timestamp_ns, dispatch, kernel] = take.u64s()?;
    let (workgroup, [hardware_id, place, has], snapshot) =
        (take.u32s()?, take.u32s()?, take.u32s()?);
    Some(PcSample {
        code_object,
        offset,
        exec_mask,
        timestamp_ns,
        dispatch: (has & HAS_DISPATCH != 0).then_some((dispatch, kernel)),
        workgroup,
        hardware_id,
        wave: place as u8,
        xcc: (place >> 8) as u8,
        snapshot: (has & HAS_SNAPSHOT != 0).then_some(Snapshot(snapshot)),
    })
}

pub(super) fn take<'a>(
    kind: u16,
    mut fields: Take<'_>,
    bytes: &'a [u8],
    run: &StoredRun,
) -> Option<Entry<'a>> {
    let device = |id| Some(DeviceId(id)).filter(|id| run.devices.contains_key(id));
    let piece = |[offset, total]: [u64; 2]| {
        (offset.checked_add(bytes.len() as u64)? <= total).then_some(Piece { offset, total, bytes })
    };
    Some(match kind {
        PC_SAMPLES => {
            let ([id, each], [lost]) = (fields.u32s()?, fields.u64s()?);
            let fits = |&each: &usize| each >= SAMPLE_BYTES && bytes.len().is_multiple_of(each);
            let samples = StoredSamples { bytes, each: Some(each as usize).filter(fits)? };
            Entry::PcSamples { device: device(id)?, samples, lost }
        }
        CODE_OBJECT => {
            let (piece, [gpu], [id, base, size]) =
                (piece(fields.u64s()?)?, fields.u32s()?, fields.u64s()?);
            Entry::CodeObject { device: device(gpu)?, object: CodeObject { id, base, size }, piece }
        }
        TRACE => {
            let (piece, [id, shader_engine, truncated]) = (piece(fields.u64s()?)?, fields.u32s()?);
            let (device, dispatch) = (device(id)?, fields.dispatch()?);
            Entry::Trace { device, dispatch, shader_engine, truncated: truncated != 0, piece }
        }
        STREAM => {
            let (piece, [id, lost]) = (piece(fields.u64s()?)?, fields.u32s()?);
            let stream = Some(StreamId(id)).filter(|id| run.streams.contains_key(id))?;
            Entry::Stream { stream, lost: lost != 0, piece }
        }
        _ => Entry::Unknown,
    })
}

/// Like `chunks`, but nothing still makes one chunk.
fn at_least_one_chunk<T>(all: &[T], size: usize) -> impl Iterator<Item = &[T]> {
    all.chunks(size).chain(all.is_empty().then_some(all))
}

impl State {
    fn put_pieces(
        &mut self,
        kind: u16,
        mut offset: u64,
        bytes: &[u8],
        rest: impl Fn(&mut Put<'_>),
    ) -> io::Result<()> {
        let total = offset + bytes.len() as u64;
        at_least_one_chunk(bytes, FLUSH_BYTES).try_for_each(|piece| {
            fields::append(&mut self.entries, kind, piece, |put| {
                put.u64s([offset, total]);
                rest(put);
            });
            offset += piece.len() as u64;
            self.flush_if_full()
        })
    }
}

impl DumpWriter {
    /// Adds PC samples, and the count of those lost.
    pub fn pc_samples(&self, device: DeviceId, batch: &PcBatch) -> Result<(), DumpError> {
        let (mut lost, mut data) = (batch.lost, Vec::new());
        at_least_one_chunk(&batch.samples, FLUSH_BYTES / SAMPLE_BYTES).try_for_each(|samples| {
            data.clear();
            samples.iter().for_each(|sample| put_sample(&mut Put(&mut data), sample));
            self.with(|state| {
                fields::append(&mut state.entries, PC_SAMPLES, &data, |put| {
                    put.u32s([device.0, SAMPLE_BYTES as u32]);
                    put.u64s([std::mem::take(&mut lost)]);
                });
                state.flush_if_full()
            })
        })
    }

    /// Adds the ELF file of a code object, for symbols and for AMD's trace decoder. Call it once
    /// for each.
    pub fn code_object(
        &self,
        device: DeviceId,
        object: CodeObject,
        elf: &[u8],
    ) -> Result<(), DumpError> {
        self.with(|state| {
            state.put_pieces(CODE_OBJECT, 0, elf, |put| {
                put.u32s([device.0]);
                put.u64s([object.id, object.base, object.size]);
            })
        })
    }

    /// Adds a traced dispatch: its times, and the bytes of each shader engine.
    pub fn trace(&self, device: DeviceId, Trace { header, data }: &Trace) -> Result<(), DumpError> {
        self.record(device, &Record { header: *header, counts: None })?;
        data.engines.iter().try_for_each(|(engine, bytes)| {
            self.with(|state| {
                state.put_pieces(TRACE, 0, bytes, |put| {
                    put.u32s([device.0, *engine, data.truncated.into()]);
                    put.dispatch(&header.dispatch.unwrap_or_default());
                })
            })
        })
    }

    /// Describes a counter stream, once for each start.
    pub fn add_stream(
        &self,
        device: DeviceId,
        settings: &StreamSettings,
    ) -> Result<StreamId, DumpError> {
        self.with(|state| {
            let id = StreamId(state.streams.len() as u32);
            state.streams.push(0);
            state.items.push(Item::Stream(StreamItem::new(id, device, settings)));
            Ok(id)
        })
    }

    /// Adds the next piece of a counter stream.
    pub fn stream(&self, stream: StreamId, piece: &StreamPiece) -> Result<(), DumpError> {
        self.with(|state| {
            let so_far = state.streams.get_mut(stream.0 as usize);
            let so_far = so_far.ok_or_else(|| io::Error::other("the stream was never added"))?;
            let offset = std::mem::replace(so_far, *so_far + piece.bytes.len() as u64);
            state.put_pieces(STREAM, offset, &piece.bytes, |put| {
                put.u32s([stream.0, piece.lost.into()])
            })
        })
    }
}
