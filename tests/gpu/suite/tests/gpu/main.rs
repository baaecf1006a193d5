//! Live collection on the real ROCr, over the emulated driver. Every count is synthetic.
//!
//! `.ci/steps/40-rocr.sh` installs ROCr. `WAVETALLY_AQLPROFILE_LIB` puts the real aqlprofile in
//! place of the stand-in.

mod commands;
mod counting;
mod library;
mod processes;
mod services;
mod stand_in;
mod support;
mod trouble;
