//! Targets for the readers of files.

use crate::texts::{MI300X, feed};
use std::ops::Range;
use std::path::Path;
use wavetally_analysis::{Analysis, Host, HostError, Query, page_extras};
use wavetally_engine::{Catalog, Definition, Device};
use wavetally_formats::dump::Dump;
use wavetally_formats::import::pc_samples::{Hotspots, SampleFilter};
use wavetally_formats::import::{self, Gpu, ImportError, Wanted};
use wavetally_metrics_db::load::panels::{Machine, Panels, Per};
use wavetally_metrics_db::load::{self, DefinitionFile};
use wavetally_metrics_db::{builtin, devices};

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

struct BuiltIn;

impl Host for BuiltIn {
    fn device(&self, gpu: &Gpu) -> Result<Device, HostError> {
        Ok(devices::from_topology(&gpu.arch, gpu.topology)?)
    }

    fn catalog(&self, device: &Device, recorded: &[Definition]) -> Result<Catalog, HostError> {
        let mut catalog = builtin::catalog(device);
        catalog.extend(recorded.iter().cloned());
        Ok(catalog)
    }
}

/// All that `report` does with a file.
fn report(path: &Path) {
    let wanted =
        ["SQ_WAVES", "End_Timestamp"].map(|name| Wanted { name: name.into(), level: None });
    let query = Query { extras: page_extras(), ..Query::default() };
    let analysis = Analysis::new(&BuiltIn, &query);
    for profile in import::discover(&[path]).unwrap_or_default() {
        let _ = profile.fold_named(&wanted, || Ok::<_, ImportError>(()), |_, _, _| Ok(()));
        if let Ok(report) = analysis.tally(&profile, 0).and_then(|tally| analysis.report(tally)) {
            assert!(!report.page(true, 1.0).to_string().contains("<script"));
        }
    }
    let mut hotspots = Hotspots::default();
    if hotspots.read(path, SampleFilter::default()).is_ok() {
        hotspots.ranked();
    }
}

/// Gives each MCAP chunk the checksum of its content, so that mutations reach what lies behind it.
fn reseal(dump: &mut [u8]) -> Option<()> {
    const CHUNK: u8 = 6;
    const CHECKSUM: Range<usize> = 24..28;
    const CONTENT: usize = 40;
    let mut rest = dump.get_mut(8..)?;
    loop {
        let ([kind, length @ ..], after) = rest.split_first_chunk_mut::<9>()?;
        let (record, after) = after.split_at_mut_checked(u64::from_le_bytes(*length) as usize)?;
        if *kind == CHUNK {
            let checksum = crc32fast::hash(record.get(CONTENT..)?);
            record[CHECKSUM].copy_from_slice(&checksum.to_le_bytes());
        }
        rest = after;
    }
}

/// Reads, exports and reports on a dump.
pub fn dump(data: &[u8]) {
    let mut data = data.to_vec();
    reseal(&mut data);
    with_file("input.dump", &data, |path| {
        let Ok(dump) = Dump::open(path) else { return };
        let _ = dump.export(&path.with_extension("export"), false);
        report(path);
    });
}

/// Reports on another tool's results, and reads them as a list of agents.
pub fn import(data: &[u8]) {
    with_file("input_counter_collection.csv", data, |path| {
        let _ = import::agent_info::read(path);
        report(path);
    });
}
