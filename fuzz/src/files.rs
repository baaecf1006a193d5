//! Targets for files of definitions.

use crate::texts::{MI300X, feed};
use std::path::Path;
use wavetally_metrics_db::Per;
use wavetally_metrics_db::load::panels::{Machine, Panels, Sheet};
use wavetally_metrics_db::load::{self, DefinitionFile};

pub fn with_file(name: &str, data: &[u8], read: impl FnOnce(&Path)) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    std::fs::write(&path, data).unwrap();
    read(&path);
}

/// Loads and checks a file of definitions, and loads it as a device.
pub fn catalog(data: &[u8]) {
    with_file("input", data, |path| {
        let _ = load::device_file(path);
        if let Ok(file) = DefinitionFile::read(path) {
            load::check(&[file], Some(&MI300X));
        }
    });
}

/// Loads and runs a panel file.
pub fn panels(data: &[u8]) {
    with_file("panel.yaml", data, |path| {
        let machine = Machine::of_device(&MI300X);
        if let Ok(panels) = Panels::read(path, &machine) {
            let variables = panels.variables(&machine, Per::Wave);
            for rows in panels.stretches(2) {
                let sheet = Sheet::new(rows, &variables);
                if let Ok(series) = sheet.series() {
                    let columns = sheet.series_columns(&series).count();
                    feed(series, columns);
                }
            }
        }
    });
}
