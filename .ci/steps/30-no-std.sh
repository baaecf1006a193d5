# Builds the engine with a panic handler and allocator of our own, links it from C and runs it.
proof=(--manifest-path tests/no-std/Cargo.toml)
export CARGO_TARGET_DIR=target/no-std
cargo fmt "${proof[@]}" --check
cargo clippy "${proof[@]}" -- -D warnings
cargo build "${proof[@]}"
cc -o target/no-std/proof target/no-std/debug/libwavetally_no_std_proof.a
target/no-std/proof
