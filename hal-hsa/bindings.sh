#!/usr/bin/env bash
# Usage: bindings.sh INCLUDE > src/sys/rocr.rs
# Prints the bindings to ROCr 6.3.3, whose headers are in INCLUDE/hsa. Needs bindgen 0.60.1.
set -euo pipefail

types='HsaApiTable|hsa_(kernel_dispatch|barrier_and)_packet_t|amd_aql_intercept_marker_t'
types+='|hsa_(packet_(type|header)|fence_scope|device_type|symbol_kind|queue_type|extension)_t'
types+='|hsa_amd_(agent_info|segment|memory_pool_(global_)?flag|signal_attribute)_t'
types+='|hsa_ven_amd_(loader_1_01_pfn|loader_code_object_storage_type)_t'
types+='|hsa_ven_amd_(aqlprofile_pfn|pcs_configuration_flags)_t'
bindgen "$1/hsa/hsa_api_trace.h" --allowlist-type "$types" \
  --opaque-type 'FinalizerExtTable|ImageExtTable|ToolsApiTable' \
  --no-doc-comments --no-layout-tests --no-prepend-enum-name --no-derive-debug \
  --with-derive-default --size_t-is-usize --disable-header-comment --no-rustfmt-bindings \
  --ctypes-prefix ffi \
  -- -x c++ -DAMD_INTERNAL_BUILD \
  -include "$1/hsa/hsa_ven_amd_loader.h" -include "$1/hsa/hsa_ven_amd_aqlprofile.h" |
  rustfmt --edition 2024 --config max_width=400,use_small_heuristics=Max
