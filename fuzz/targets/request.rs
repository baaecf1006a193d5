//! See [`wavetally_fuzz::request`].
#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| wavetally_fuzz::request(data));
