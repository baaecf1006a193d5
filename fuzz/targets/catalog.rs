//! See [`wavetally_fuzz::catalog`].
#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| wavetally_fuzz::catalog(data));
