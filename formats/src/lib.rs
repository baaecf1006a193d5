//! The files that wavetally reads and writes.

pub mod rows;
pub mod text;
