//! The files that wavetally reads and writes.

pub mod dump;
pub mod export;
pub mod import;
pub mod request;
pub mod text;
