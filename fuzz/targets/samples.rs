//! See [`wavetally_fuzz::samples`].
#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| wavetally_fuzz::samples(data));
