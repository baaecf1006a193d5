//! The commands that read profiles.

mod compare;
mod convert;
pub mod hotspots;
mod inputs;
mod panels;
mod progress;
mod report;
pub mod terminal;
mod trace;

use std::process::ExitCode;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Rank the kernels of a profile, with their metrics and likely limits
    Report(report::Args),

    /// Show what changed from one profile to others, kernel by kernel
    Compare(compare::Args),

    /// Write profiles as Parquet, a Perfetto trace or rocprofv3's CSV
    Convert(convert::Args),
}

impl Command {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        match self {
            Self::Report(args) => report::run(&args)?,
            Self::Compare(args) => return compare::run(&args),
            Self::Convert(args) => convert::run(&args)?,
        }
        Ok(ExitCode::SUCCESS)
    }
}
