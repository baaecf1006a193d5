//! See [`wavetally_fuzz::panels`].
#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| wavetally_fuzz::panels(data));
