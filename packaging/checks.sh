# What the checks of installed copies share. They run in a scratch folder, outside the checkout.
source=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch" || exit

# A synthetic buffer of an MI300X, with three hits for each miss in every L2 channel.
for _ in {1..8}; do
  printf '\3\0\0\0\0\0\0\0%.0s' {1..16}
  printf '\1\0\0\0\0\0\0\0%.0s' {1..16}
done >buffer.bin
head -c 8 /dev/zero >>buffer.bin

# Usage: expect TEXT COMMAND...   The command must succeed on that buffer, and print the text.
expect() {
  local output
  if ! output=$("${@:2}" <"$scratch/buffer.bin" 2>&1) || [[ $output != *"$1"* ]]; then
    printf '%s\nexpected "%s" from: %s\n' "$output" "$1" "${*:2}" >&2
    exit 1
  fi
}

# Usage: check_command WAVETALLY
check_command() {
  expect 'l2_hit_rate,,75' "$1" decode --raw - --device mi300x -c TCC_HIT -c TCC_MISS \
    -m l2_hit_rate --format csv
}

# Usage: check_recording WAVETALLY   Records the test application on the emulated driver.
check_recording() {
  rm -f run.wt
  expect 'dispatches finished' emulate "$1" record -o run.wt -m waves -- "${application[@]}"
  expect 'waves,,64' "$1" decode run.wt --format csv
}

# Its second dispatch, of the kernel `fill`, has 64 waves.
application=("$source/target/debug/hsa-application" dispatches=2)

# On ROCr 6.3.3, which needs no change to an installed program.
emulate() {
  WAVETALLY_TEST_ROCM=6.3 WAVETALLY_TEST_GPUS=mi210 timeout 120 "$source/tests/gpu/emulate" "$@"
}

# Copies the last commit to `checkout`, which has the git URL `$url`.
# Builds are unoptimised, with the checkout's compiled dependencies. Its own crates must stay out,
# since cargo would take them for those of the copy, however old they are.
copy_checkout() {
  export CARGO_TARGET_DIR=$scratch/target CARGO_PROFILE_DEV_DEBUG=false CARGO_INCREMENTAL=0
  mkdir -p target/debug .cargo tmp
  # The workspace optimises two crates for its large tests, which each route would pay for again.
  printf '[profile.dev.package.wavetally-%s]\nopt-level = 0\n' engine formats >.cargo/config.toml
  # pip builds in a temporary folder, from which cargo must find that file.
  export TMPDIR=$scratch/tmp
  tar -C "$source/target/debug" --format=posix --exclude='*wavetally*' -c .fingerprint build deps |
    tar -xC target/debug
  git init -q -b main checkout
  git -C "$source" archive HEAD | tar -xC checkout
  git -C checkout add -A
  git -C checkout -c user.name=check -c user.email=check@localhost commit -qm Copy
  # shellcheck disable=SC2034 # The scripts that call this use it.
  url=file://$scratch/checkout
}
