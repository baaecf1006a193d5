//! The files that wavetally reads and writes.

pub mod dump;
pub mod rows;
pub mod import;
pub mod text;
