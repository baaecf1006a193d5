//! AMD GPUs as data for [`wavetally_engine`], and with the `std` feature, loaders for files that
//! define devices and metrics.
#![cfg_attr(not(feature = "std"), no_std)]
#![forbid(unsafe_code)]

extern crate alloc;

pub mod devices;
#[cfg(feature = "std")]
pub mod load;
