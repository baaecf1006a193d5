//! Where results go, and in which format.

use crate::interrupt;
use anyhow::{Context, Result};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use wavetally_api::output::{self, replace_file};

pub use wavetally_api::Format;

#[derive(clap::Args, Default)]
pub struct OutputArgs {
    /// How to write the results
    #[arg(long, default_value = "table", ignore_case = true, value_parser = format_parser())]
    pub format: Format,

    #[command(flatten)]
    pub destination: Destination,
}

impl OutputArgs {
    /// Whether the results go to an HTML file.
    pub fn is_page(&self) -> bool {
        let extension = self.destination.path.as_ref().and_then(|path| path.extension());
        let is_html =
            extension.is_some_and(|e| ["html", "htm"].iter().any(|h| e.eq_ignore_ascii_case(h)));
        is_html && self.format == Format::Table
    }
}

fn format_parser() -> impl TypedValueParser<Value = Format> {
    PossibleValuesParser::new(["table", "csv", "json"]).map(|name| match &*name.to_lowercase() {
        "csv" => Format::Csv,
        "json" => Format::Json,
        _ => Format::Table,
    })
}

#[derive(clap::Args, Default)]
pub struct Destination {
    /// Write to this file instead of standard output
    #[arg(short = 'o', long = "output", value_name = "FILE")]
    pub path: Option<PathBuf>,

    /// Overwrite the output even if it is a profile, a dump or an export
    #[arg(long)]
    pub force: bool,
}

pub type Sink<'a> = &'a mut dyn Write;

impl Destination {
    /// Runs `write`. A file is replaced only if that succeeds, and never if it is among `inputs`.
    pub fn write<T>(
        &self,
        inputs: impl IntoIterator<Item = impl AsRef<Path>>,
        write: impl FnOnce(Sink) -> Result<T>,
    ) -> Result<T> {
        let Some(path) = &self.path else { return buffered(io::stdout(), write) };
        let inputs = Vec::from_iter(inputs);
        output::refuse_to_replace(path, &inputs)?;
        prepare(&[path], self.force)?;
        replace_file(path, inputs, |file| buffered(file, write))
    }
}

/// Checks that `paths` may be written, and sees to it that an interrupt leaves nothing half done.
pub fn prepare(paths: &[impl AsRef<Path>], force: bool) -> Result<()> {
    if !force {
        paths.iter().try_for_each(|path| output::refuse_to_replace_profile(path.as_ref()))?;
    }
    interrupt::clean_up_on_signals()
}

fn buffered<T>(sink: impl Write, write: impl FnOnce(Sink) -> Result<T>) -> Result<T> {
    let mut sink = io::BufWriter::with_capacity(64 << 10, sink);
    let result = write(&mut sink)?;
    sink.flush().context("cannot write the results")?;
    Ok(result)
}
