//! See [`wavetally_fuzz::evaluate`].
#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| wavetally_fuzz::evaluate(data));
