# Links every fuzz target against libFuzzer. The test step has already replayed their seeds.
.ci/install c++:g++
# The whole workspace is named so that the dependencies of the earlier steps serve again.
cargo clippy --workspace --all-targets --features wavetally-fuzz/libfuzzer --locked -- -D warnings
cargo build --workspace --bins --tests --features wavetally-fuzz/libfuzzer --locked
