//! The arguments that choose a device, a catalog and how to compute.

use crate::diagnostic;
use anyhow::Result;
use std::path::{Path, PathBuf};
use wavetally_engine::expr::{self, ExprKind, Syntax};
use wavetally_engine::{Catalog, Definition, Device, Options, ZeroDivision};
use wavetally_formats::text::for_terminal;
use wavetally_metrics_db::load::{self, DefinitionFile};
use wavetally_metrics_db::{builtin, devices};

pub const DEVICE_HELP: &str = "A device name, such as mi300x, or a device file";

/// The device that `--device` names.
pub fn device(name_or_path: &Path) -> Result<Device> {
    match devices::named(&name_or_path.to_string_lossy()) {
        Err(_) if name_or_path.exists() => Ok(load::device_file(name_or_path)?),
        named => Ok(named?),
    }
}

#[derive(clap::Args, Default)]
pub struct CatalogArgs {
    /// A file of definitions, over the built-in ones; later files win
    #[arg(long = "catalog", value_name = "FILE")]
    pub files: Vec<PathBuf>,

    /// Define a metric, over any catalog
    #[arg(long = "define", value_name = "NAME=EXPR", value_parser = definition)]
    pub defined: Vec<Definition>,
}

impl CatalogArgs {
    pub fn catalog(&self, device: &Device) -> Result<Catalog> {
        let mut catalog = builtin::catalog(device);
        for path in &self.files {
            let file = DefinitionFile::read(path)?;
            warn_if_idle(path, &file, device);
            if let [first, rest @ ..] = file.findings() {
                let first = first.to_string();
                let more = match rest.len() {
                    0 => String::new(),
                    count => format!(" (and {count} more; `wavetally check` lists them)"),
                };
                diagnostic::warn(format_args!("{}{more}", for_terminal(&first)));
            }
            catalog.overlay(file.definitions(&device.arch).cloned());
        }
        catalog.extend(self.defined.iter().cloned());
        Ok(catalog)
    }
}

/// Warns of a file that was written for other architectures.
pub fn warn_if_idle(path: &Path, file: &DefinitionFile, device: &Device) {
    let archs: Vec<_> = file.architectures().collect();
    if !archs.is_empty() && !archs.contains(&&*device.arch) {
        let (path, named) = (path.display(), archs.join(", "));
        let arch = &device.arch;
        diagnostic::warn(format_args!(
            "{path} does not name {arch}, only {}",
            for_terminal(&named)
        ));
    }
}

fn definition(argument: &str) -> Result<Definition, &'static str> {
    let (name, expression) = argument.split_once('=').ok_or("write it as NAME=EXPR")?;
    match expr::parse(name, Syntax::Native).map(|name| name.kind) {
        Ok(ExprKind::Name(name)) => Ok(Definition::derived(name, expression.to_owned())),
        _ => Err("a name has letters, digits and `_`, and does not start with a digit"),
    }
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum ZeroDivisionArg {
    /// No value: an empty cell, or null
    #[default]
    Undefined,
    /// 0, as rocprofiler-sdk gives
    Zero,
}

#[derive(clap::Args, Default)]
pub struct ComputeArgs {
    /// What x/0 gives
    #[arg(long, value_enum, default_value_t, value_name = "RESULT")]
    zero_division: ZeroDivisionArg,
}

impl ComputeArgs {
    pub fn options(&self) -> Options {
        let zero_division = match self.zero_division {
            ZeroDivisionArg::Undefined => ZeroDivision::Undefined,
            ZeroDivisionArg::Zero => ZeroDivision::Zero,
        };
        Options { zero_division, ..Options::default() }
    }
}
