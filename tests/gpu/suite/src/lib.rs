//! An ordinary HSA application, and the means to run it on the emulated driver.
#![expect(missing_docs, reason = "test support")]

pub mod application;
pub mod emulator;
pub mod hsa;
