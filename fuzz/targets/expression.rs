//! See [`wavetally_fuzz::expression`].
#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| wavetally_fuzz::expression(data));
