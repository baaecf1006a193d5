//! Readers of profiles: dumps, and what rocprofv3, rocprof v1 and v2 and rocprof-compute write.
//!
//! [`discover`] sorts files and folders into [`Profile`]s, one for each rank. [`Profile::fold`]
//! streams a profile's dispatches, with its passes matched by kernel, launch shape and occurrence.

pub mod agent_info;
mod ahead;
mod bounded;
mod columns;
mod discover;
mod dump;
mod error;
mod feed;
mod gather;
mod gpu;
mod header;
mod join;
mod json;
mod long;
mod model;
mod named;
mod number;
mod passes;
pub mod pc_samples;
mod profile;
#[cfg(feature = "sqlite")]
mod rocpd;
mod source;
mod table;
mod wide;

pub use bounded::{FREE_UNPACKED_BYTES, MAX_GZIP_RATIO, MAX_ROW_BYTES};
pub use columns::{Column, Columns, MAX_COLUMN_SETS, MAX_VALUES};
pub use discover::{MAX_FOLDER_DEPTH, discover};
pub use error::{Cause, ImportError};
pub use gpu::{Gpu, Recorded};
pub use join::MAX_PASSES;
pub use model::{Dispatch, Launch, Record};
pub use named::Wanted;
pub use profile::Profile;

type Result<T, E = ImportError> = std::result::Result<T, E>;
