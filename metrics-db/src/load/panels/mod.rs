//! rocprof-compute's analysis panels: tables of formulas, one YAML file a panel.

mod file;
mod machine;
mod row;
mod sheet;
mod template;
mod weighted;

pub use machine::Machine;
pub use row::Row;
pub use sheet::{Cell, Column, Sheet, Variables};

use super::{Cause, FILE_BYTES, LoadError, parse_file};
use crate::families;
use std::path::{Path, PathBuf};

/// The most rows in a set of panels, with its templates written out.
pub const PANEL_ROWS: usize = 100_000;

/// What a panel writes in a cell that has no value.
const NO_FORMULA: &str = "None";

/// A list of counters that lies among the panels.
const NOT_A_PANEL: &str = "collectables.yaml";

/// The metric tables of a folder of panel files.
#[derive(Clone, Debug)]
pub struct Panels {
    /// The folder, or the one file.
    path: PathBuf,
    files: Vec<PathBuf>,
    rows: Vec<Row>,
    size: Size,
}

/// How large some rows are, with their templates written out.
#[derive(Clone, Copy, Debug, Default)]
struct Size {
    rows: usize,
    bytes: usize,
}

impl Size {
    /// Counts `row` so many times, unless that passes a limit.
    fn add(&mut self, row: &Row, times: usize) -> Result<(), String> {
        self.rows = self.rows.saturating_add(times);
        self.bytes = self.bytes.saturating_add(row.bytes().saturating_mul(times));
        if self.rows > PANEL_ROWS || self.bytes as u64 > FILE_BYTES {
            let limit = format_args!("{PANEL_ROWS} rows, or {} MiB of text", FILE_BYTES >> 20);
            return Err(format!("written out, the panels have over {limit}"));
        }
        Ok(())
    }
}

impl Panels {
    /// Reads a panel file, or those in a folder or in its subfolder for the machine's architecture.
    pub fn read(path: &Path, machine: &Machine) -> Result<Self, LoadError> {
        let mut panels = Self::find(path, machine)?;
        for file in panels.files.clone() {
            panels.add(&file, Self::read_rows(&file, machine)?)?;
        }
        panels.checked()
    }

    /// The first step of [`read`](Self::read): it has its [`files`](Self::files), but no rows.
    pub fn find(path: &Path, machine: &Machine) -> Result<Self, LoadError> {
        let shared = families::find(&machine.arch).map(|family| family.shorthand);
        let subfolders = [&*machine.arch].into_iter().chain(shared).map(|name| path.join(name));
        let of_arch = subfolders.into_iter().find(|folder| folder.is_dir());
        let path = of_arch.as_deref().unwrap_or(path);
        let at = |cause| LoadError { path: path.into(), cause };
        let mut files = vec![path.to_owned()];
        if path.is_dir() {
            let entries =
                path.read_dir().and_then(|all| all.map(|entry| Ok(entry?.path())).collect());
            files = entries.map_err(|cause| at(Cause::Io(cause)))?;
            files.retain(|file| is_yaml(file) && !file.ends_with(NOT_A_PANEL));
            files.sort();
        }
        Ok(Self { path: path.into(), files, rows: Vec::new(), size: Size::default() })
    }

    /// The rows of one of those files. Threads may read several at once.
    pub fn read_rows(file: &Path, machine: &Machine) -> Result<Vec<Row>, LoadError> {
        parse_file(file, |text| file::rows(text, machine))
    }

    /// Adds the rows of the next file.
    pub fn add(&mut self, file: &Path, rows: Vec<Row>) -> Result<(), LoadError> {
        let fits = rows.iter().try_for_each(|row| self.size.add(row, row.instances().get()));
        fits.map_err(|fault| LoadError { path: file.into(), cause: Cause::Malformed(fault) })?;
        self.rows.extend(rows);
        Ok(())
    }

    /// The last step, which refuses files that have no rows at all.
    pub fn checked(self) -> Result<Self, LoadError> {
        if self.rows.is_empty() {
            let fault = "no metric tables here; name a folder such as analysis_configs/gfx942";
            return Err(LoadError { path: self.path, cause: Cause::Malformed(fault.into()) });
        }
        Ok(self)
    }

    /// Its rows, in stretches that can each be a [`Sheet`]. A table of templates is one by itself.
    /// The other rows are cut into about `count` that are as much work as one another.
    pub fn stretches(&self, count: usize) -> Vec<&[Row]> {
        let work = |row: &Row| if row.template.is_none() { 1 + row.bytes() } else { 0 };
        let each = self.rows.iter().map(work).sum::<usize>().div_ceil(count.max(1));
        let mut so_far = 0;
        let goes_on = |row: &Row, next: &Row| {
            let before = so_far;
            so_far += work(row);
            match (&row.template, &next.template) {
                (None, None) => before / each == so_far / each,
                _ => next.number > 0,
            }
        };
        self.rows.chunk_by(goes_on).collect()
    }

    fn formulas(&self) -> impl Iterator<Item = &str> {
        self.rows.iter().flat_map(|row| &row.formulas).map(|(_, formula)| formula.as_str())
    }

    /// The files that were read.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }
}

fn is_yaml(file: &Path) -> bool {
    let is_hidden = file.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    let extension = file.extension().unwrap_or_default();
    !is_hidden && ["yaml", "yml"].iter().any(|known| extension.eq_ignore_ascii_case(known))
}
