//! Reports: metrics pooled for each kernel, checked, and flagged. The engine does all their
//! arithmetic.

mod aggregate;
pub mod analysis;
pub mod bind;
pub mod by_dispatch;
mod by_kernel;
mod entries;
mod finalize;
mod finding;
mod headlines;
mod imbalance;
mod judge;
mod labels;
mod launch_routes;
mod partial;
pub mod reading;
mod results;
mod roofs;
mod rotation;
mod soundness;
mod spool;
mod summary;
mod sums;
mod totals;
mod values;

pub use finding::{Evidence, Finding};
pub use headlines::Section;
pub use imbalance::{GpuTime, GpuTimes};
pub use results::{KernelReport, MetricValue, Report};
pub use summary::Summary;
