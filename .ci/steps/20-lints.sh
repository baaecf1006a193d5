# Formatting, lints and documentation, with warnings denied.
cargo fmt --all --check
cargo clippy --workspace --all-targets --locked -- -D warnings
RUSTDOCFLAGS="-D warnings" cargo doc --workspace --no-deps --lib --locked
git ls-files -z '*.sh' .ci/run .ci/install fuzz/run | xargs -0 shellcheck --shell=bash
