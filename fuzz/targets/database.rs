//! See [`wavetally_fuzz::database`].
#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| wavetally_fuzz::database(data));
