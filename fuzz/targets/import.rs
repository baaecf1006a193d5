//! See [`wavetally_fuzz::import`].
#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| wavetally_fuzz::import(data));
