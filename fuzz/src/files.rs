//! Targets for the readers of files.

use crate::texts::{MI300X, feed};
use std::convert::Infallible;
use std::path::Path;
use wavetally_formats::dump::Dump;
use wavetally_formats::import::{self, ImportError, Wanted};
use wavetally_metrics_db::load::panels::{Machine, Panels, Per};
use wavetally_metrics_db::load::{self, DefinitionFile};

fn with_file(name: &str, data: &[u8], read: impl FnOnce(&Path)) {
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
            let _ = panels.with_sheet(&machine, Per::Wave, |sheet| sheet.series().map(feed));
        }
    });
}

/// Reads every entry of a dump.
pub fn dump(data: &[u8]) {
    with_file("input.wtd", data, |path| {
        if let Ok(dump) = Dump::open(path) {
            let _ = dump.visit(|_, _| Ok::<_, Infallible>(()));
        }
    });
}

/// Reads another tool's results, and its list of agents.
pub fn import(data: &[u8]) {
    with_file("input_counter_collection.csv", data, |path| {
        let _ = import::agent_info::read(path);
        let wanted =
            ["SQ_WAVES", "End_Timestamp"].map(|name| Wanted { name: name.into(), level: None });
        for profile in import::discover(&[path]).unwrap_or_default() {
            let _ = profile.fold_named(&wanted, || Ok::<_, ImportError>(()), |_, _, _| Ok(()));
        }
    });
}
