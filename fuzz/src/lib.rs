//! One function for each fuzz target. Each takes any bytes, and panics only on a fault of ours.

mod files;
mod samples;
mod structured;
mod texts;

pub use files::{catalog, dump, import, panels};
pub use samples::samples;
pub use structured::{evaluate, plan, raw};
pub use texts::{expression, request};
