# Links every fuzz target against libFuzzer. The test step has already replayed their seeds.
.ci/install c++:g++
cargo clippy -p wavetally-fuzz --features libfuzzer --locked -- -D warnings
cargo build -p wavetally-fuzz --features libfuzzer --locked
