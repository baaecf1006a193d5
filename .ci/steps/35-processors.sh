# The evaluator on emulated processors: one that lacks AVX-512, and one whose AVX2 is turned off.
[ "$(uname -m)" = x86_64 ] || exit 0
.ci/install qemu-x86_64:qemu-user
test_on() {
  CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_RUNNER="qemu-x86_64 -cpu $1" \
    cargo test --workspace --locked --test batch --test language "${@:2}"
}
test_on max,-avx512f --test properties
test_on max,-xsave
