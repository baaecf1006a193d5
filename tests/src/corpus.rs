//! The reference data that is kept outside the project, in the folder `WAVETALLY_CORPUS` names.

use serde_json::Value;
use std::path::{Path, PathBuf};
use wavetally_engine::{Catalog, Device};

pub fn path(relative: &str) -> PathBuf {
    let root = std::env::var_os("WAVETALLY_CORPUS").expect("set WAVETALLY_CORPUS");
    let path = Path::new(&root).join(relative);
    assert!(path.exists(), "{} is missing", path.display());
    path
}

pub fn json(path: &Path) -> Value {
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

/// The files in a folder of the corpus that end in `.extension`, sorted.
pub fn files(folder: &str, extension: &str) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(path(folder)).unwrap().map(|entry| entry.unwrap().path());
    let mut files: Vec<_> =
        entries.filter(|path| path.extension().is_some_and(|e| e == extension)).collect();
    assert!(!files.is_empty(), "{folder} has no .{extension} files");
    files.sort();
    files
}

/// AMD's definitions, and no others.
pub fn amd_catalog(device: &Device) -> Catalog {
    let mut catalog = Catalog::default();
    let file = path("vendor/counter_defs.yaml");
    catalog.extend(wavetally_metrics_db::load::definitions(&file, &device.arch).unwrap());
    catalog
}

pub fn items(array: &Value) -> &[Value] {
    array.as_array().map_or(&[], Vec::as_slice)
}

pub fn strings(array: &Value) -> impl Iterator<Item = &str> {
    items(array).iter().map(|item| item.as_str().unwrap())
}

/// The entries of an object whose values are strings; none if it is absent.
pub fn pairs(object: &Value) -> impl Iterator<Item = (&str, &str)> {
    let entries = object.as_object().into_iter().flatten();
    entries.map(|(key, value)| (key.as_str(), value.as_str().unwrap()))
}
