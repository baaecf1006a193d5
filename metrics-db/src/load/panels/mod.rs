//! rocprof-compute's analysis panels: tables of formulas, one YAML file a panel.

mod file;
mod machine;
mod sheet;
mod weighted;

pub use machine::Machine;
pub use sheet::{Cell, Column, Sheet, Variables};

use super::{Cause, LoadError, parse_file};
use crate::{Per, families};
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
}

/// One metric of a table.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Row {
    /// The id of its table, such as `2.1`.
    pub table: String,
    /// Such as `2.1.0`: the table's id in two parts, then the row's number.
    pub id: String,
    /// The title of its table.
    pub title: String,
    /// Its name.
    pub metric: String,
    /// Its unit as written, such as `(Cycles + $normUnit)`.
    unit: String,
    /// The level file that its columns come from, such as `SQ_LEVEL_WAVES`.
    level: Option<String>,
    /// Each heading with its formula. One without a heading is the expression of a box plot.
    formulas: Vec<(Option<String>, String)>,
}

impl Row {
    /// Its id and its name.
    pub fn label(&self) -> String {
        format!("{} {}", self.id, self.metric)
    }

    /// Roughly what it costs to compile and run, in bytes of formula; never 0.
    fn work(&self) -> usize {
        let of_formula = |(heading, text): &(Option<String>, String)| {
            text.len() + if heading.is_some() { 40 } else { 200 }
        };
        1 + self.formulas.iter().map(of_formula).sum::<usize>()
    }

    /// Its unit, for values normalised as `per` says.
    pub fn unit(&self, per: Per) -> String {
        let counted = self.unit.strip_prefix('(').and_then(|unit| unit.strip_suffix("$normUnit)"));
        match counted {
            Some(what) => format!("{} per {}", what.trim_end_matches([' ', '+']), per.name()),
            None => self.unit.clone(),
        }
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
        Ok(Self { path: path.into(), files, rows: Vec::new() })
    }

    /// The rows of one of those files. Threads may read several at once.
    pub fn read_rows(file: &Path, machine: &Machine) -> Result<Vec<Row>, LoadError> {
        parse_file(file, |text| file::rows(text, machine))
    }

    /// Adds the rows of the next file.
    pub fn add(&mut self, file: &Path, rows: Vec<Row>) -> Result<(), LoadError> {
        if self.rows.len() + rows.len() > PANEL_ROWS {
            let fault = format!("written out, the panels have over {PANEL_ROWS} rows");
            return Err(LoadError { path: file.into(), cause: Cause::Malformed(fault) });
        }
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

    /// Its rows, in about `count` stretches that are as much work as one another.
    pub fn stretches(&self, count: usize) -> Vec<&[Row]> {
        let each = self.rows.iter().map(Row::work).sum::<usize>().div_ceil(count.max(1));
        let mut so_far = 0;
        let goes_on = |row: &Row, _: &Row| {
            let before = so_far;
            so_far += row.work();
            before / each == so_far / each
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
