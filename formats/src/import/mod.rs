//! Readers of profiles: dumps, and what rocprofv3, rocprof v1 and v2 and rocprof-compute write.
//!
//! [`discover`] sorts files and folders into [`RankFiles`]. A [`DispatchReader`] streams one rank's
//! dispatches, with its passes matched. Each [`InputFormat`] is a [`Source`] of [`Row`]s.

pub mod agent_info;
mod batch;
mod bounded;
mod cells;
mod columns;
mod compute_tables;
mod csv_file;
mod csv_parts;
mod decimal_cells;
mod decimal_column;
mod discover;
mod dispatch;
mod dump;
mod error;
mod formats;
mod gpu;
mod header;
mod header_cache;
mod join;
mod json;
pub mod kernel_stats;
mod long;
mod long_batch;
mod names;
mod number;
mod panel_columns;
mod part;
mod passes;
pub mod pc_samples;
mod rank_files;
mod reorder;
mod repeats;
mod replay;
#[cfg(feature = "sqlite")]
mod rocpd;
mod roofline;
mod row;
mod schema;
mod source;
mod span_visit;
pub mod spans;
mod split;
#[cfg(feature = "sqlite")]
mod sqlite;
mod streamed;
mod tables;
mod threaded_source;
mod unquote;
mod warning;
mod wide;

pub use batch::DispatchBatch;
pub use bounded::{FREE_UNPACKED_BYTES, MAX_GZIP_RATIO, MAX_ROW_BYTES};
pub use columns::{Column, Columns, MAX_COLUMN_SETS, MAX_VALUES};
pub use csv_file::Text;
pub use discover::{
    Discovery, Grouping, MAX_FOLDER_DEPTH, Skipped, discover, is_profile, kernel_stats_among,
};
pub use dispatch::JoinedDispatch;
pub use error::{Cause, ImportError};
pub use gpu::{Gpu, Recorded};
pub use join::MAX_PASSES;
pub use panel_columns::{PanelColumn, PanelColumns};
pub use part::Part;
pub use rank_files::{DispatchReader, KernelNames, RankFiles, ReadOptions};
pub use roofline::MeasuredRoofs;
pub use row::{LaunchShape, Numbers, Occurrence, Row};
pub use schema::Schema;
pub use source::{Input, InputFormat, Source, SourceParts, renamed_from};
pub use tables::Tables;
pub use warning::{Concern, Damage, Warning};

type Result<T, E = ImportError> = std::result::Result<T, E>;
