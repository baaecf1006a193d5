//! Reads devices and metric definitions from files.

mod check;
mod definition_file;
mod device_file;
pub mod panels;
mod xml;
mod yaml;

pub use check::{FINDINGS, check};
pub use definition_file::{ARCHITECTURES, DefinitionFile, Finding, Place, definitions};
pub use device_file::device_file;

use crate::devices::DeviceError;
use std::io::Read;
use std::path::{Path, PathBuf};

/// The largest definition or device file that is read.
pub const FILE_BYTES: u64 = 16 << 20;

/// The most rules in a file of definitions.
pub const RULES: usize = 1024;

/// How deep `#include` lines may nest.
pub const INCLUDE_DEPTH: usize = 16;

/// The most sections in an XML file and those that it includes.
pub const XML_SECTIONS: usize = 1024;

/// The most values in a YAML file of definitions, with its aliases written out.
pub const YAML_NODES: usize = 1 << 20;

/// How deep lists and maps may nest in a YAML file of definitions.
pub const YAML_DEPTH: usize = 32;

/// A file that cannot be loaded.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
pub struct LoadError {
    /// The file.
    pub path: PathBuf,
    /// What is wrong with it.
    pub cause: Cause,
}

/// What is wrong with a file.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Cause {
    /// It cannot be read, or is not Unicode text.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// It is past [`FILE_BYTES`].
    #[error("larger than {} MiB; check that this is the right file", FILE_BYTES >> 20)]
    TooLarge,
    /// It does not have the expected form.
    #[error("{0}")]
    Malformed(String),
    /// It is another kind of file, which the text names.
    #[error("unknown dialect: this is {0}")]
    Dialect(String),
    /// It describes no possible device.
    #[error(transparent)]
    Device(#[from] DeviceError),
}

fn parse_file<T>(path: &Path, parse: impl Fn(&str) -> Result<T, Cause>) -> Result<T, LoadError> {
    read_text(path)
        .and_then(|text| parse(&text))
        .map_err(|cause| LoadError { path: path.into(), cause })
}

fn read_text(path: &Path) -> Result<String, Cause> {
    let mut file = std::fs::File::open(path)?.take(FILE_BYTES + 1);
    let text = std::io::read_to_string(encoding_rs_io::DecodeReaderBytes::new(&mut file));
    if file.limit() == 0 {
        return Err(Cause::TooLarge);
    }
    let text = text?;
    if !text.starts_with('\u{feff}') && !text.contains('\r') {
        return Ok(text);
    }
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n"))
}

fn from_yaml<T: serde::de::DeserializeOwned>(text: &str) -> Result<T, Cause> {
    serde_saphyr::from_str(text).map_err(|error| Cause::Malformed(error.to_string()))
}
