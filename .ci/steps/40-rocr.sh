# Installs the real ROCr for the tests of live collection, and checks the bindings to it.
set -euo pipefail
if [ ! -e target/rocr/lib/libhsa-runtime64.so.1 ]; then
  if ! command -v micromamba >/dev/null; then
    echo "micromamba is not on PATH; install it, since ROCr 6.3.3 comes from conda-forge" >&2
    exit 1
  fi
  micromamba create -y -q -p "$PWD/target/rocr" --override-channels -c conda-forge rocr-runtime=6.3.3
fi
.ci/install bindgen:bindgen clang:clang g++:g++
hal-hsa/bindings.sh target/rocr/include | diff hal-hsa/src/sys/rocr.rs -
