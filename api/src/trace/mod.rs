//! Where the time goes: calls, copies, and the time that each GPU is busy or idle.

mod activity;
mod in_report;
mod intervals;
mod kernel_stats;
mod span_totals;
mod tally;

pub use activity::{ActivityReport, GpuActivity};
pub(crate) use in_report::ActivityPart;
pub use span_totals::{SpanReport, SpanTotal};
