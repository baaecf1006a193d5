# The archive, made from the debug build, and the examples in C, C++ and Rust.
.ci/install cmake:cmake cppcheck:cppcheck g++:g++ make:make pkg-config:pkg-config valgrind:valgrind
shellcheck -x packaging/{archive,check-archive,check-cargo}
cppcheck -q --error-exitcode=1 --enable=warning,portability -I capi/include \
  examples/c examples/cpp capi/tests/c
cargo fmt --manifest-path examples/rust/Cargo.toml --check
cargo clippy --manifest-path examples/rust/Cargo.toml --target-dir target/no-std -- -D warnings

cargo build --workspace --locked --lib --bins --tests
packaging/check-archive "$(packaging/archive target/debug)"
packaging/check-cargo
