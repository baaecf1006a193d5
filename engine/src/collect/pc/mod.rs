//! PC sampling: settings, state, and the records that come back.

mod bins;
mod decode;
mod overlap;
mod sample;
mod service;
mod settings;

pub use bins::{PcAddress, PcBin, PcBins};
pub use decode::{CodeObject, PC_RECORD_BYTES, PcDecoder, RingSlot};
pub use sample::{INSTRUCTION_TYPES, PcSample, STALL_REASONS, Snapshot};
pub use service::PcBatch;
pub(super) use service::Sampling;
pub use settings::{MOST_PC_BUFFER_BYTES, PcConfiguration, PcMethod, PcSettings, PcUnit};
