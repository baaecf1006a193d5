# Links every fuzz target against libFuzzer. The test step has already replayed their seeds.
.ci/install c++:g++
# Naming the workspace and a test gives the dependencies the features that earlier steps built.
targets=(--workspace --bins --test replay --features wavetally-fuzz/libfuzzer --locked)
cargo clippy "${targets[@]}" -- -D warnings
cargo build "${targets[@]}"
