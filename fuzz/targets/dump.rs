//! See [`wavetally_fuzz::dump`].
#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| wavetally_fuzz::dump(data));
