# The example that has no `std`, and so proves that the engine and the built-in catalog need none.
example=(--manifest-path examples/no-std/Cargo.toml --target-dir target/no-std)
cargo fmt "${example[@]:0:2}" --check
cargo clippy "${example[@]}" -- -D warnings
cargo run "${example[@]}" | grep -x 'l2_hit_rate 75'
