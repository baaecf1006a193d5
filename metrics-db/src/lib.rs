//! AMD GPUs and their counters and metrics as data for [`wavetally_engine`], and with the `std`
//! feature, loaders for files that define more.
#![cfg_attr(not(feature = "std"), no_std)]
#![forbid(unsafe_code)]

extern crate alloc;

pub mod builtin;
pub mod devices;
#[cfg(feature = "std")]
pub mod load;
