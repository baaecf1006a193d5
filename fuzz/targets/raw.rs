//! See [`wavetally_fuzz::raw`].
#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| wavetally_fuzz::raw(data));
