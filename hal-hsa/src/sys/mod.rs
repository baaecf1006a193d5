//! ROCr's C types, as `bindings.sh` generates them from the headers of release 6.3.3.
#![allow(missing_docs, non_camel_case_types, non_snake_case, non_upper_case_globals, clippy::all)]
#![allow(clippy::undocumented_unsafe_blocks, unsafe_op_in_unsafe_fn, unnecessary_transmutes)]

use std::ffi;

pub(crate) mod aqlprofile;

include!("rocr.rs");
