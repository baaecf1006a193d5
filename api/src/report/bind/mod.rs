//! Decides how each metric of a query is computed from the columns that a dispatch has.
//!
//! A `GpuKind` holds the devices that a profile may be from. An `Inventory` names its columns in
//! the terms of one of them, and a `Binder` chooses among those for one metric. The choices for a
//! whole query are a `BoundQuery`, which every dispatch with such columns then uses.

mod binder;
mod bound_metric;
mod bound_query;
mod channel_check;
mod compiled_metric;
mod gpu_kind;
mod inputs;
mod inventory;
mod launch_fact;
mod needs;
mod requested;
mod substitutes;

pub use bound_metric::BoundMetric;
pub use bound_query::BoundQuery;
#[cfg(feature = "parquet")]
pub use bound_query::plausible;
pub use channel_check::ChannelCheck;
pub use compiled_metric::{CompiledMetric, formula};
pub use gpu_kind::{GpuFacts, GpuKind};
pub use inputs::InputColumns;
pub use launch_fact::LaunchFacts;
pub use requested::{RequestedMetric, Role};
