//! Runs rocprof-compute's analysis panels on a profile.

mod cells;
mod report;
mod sections;

pub use report::{PanelCell, PanelReport, PanelRow};

use crate::checks::topology_check::check_topology;
use crate::report::reading::with_sorting;
use crate::session::described_device;
use crate::{Dataset, Diagnostic, Error, Per, Query, Result};
use sections::Sections;
use std::path::Path;
use wavetally_engine::Device;
use wavetally_formats::import::{MeasuredRoofs, RankFiles, ReadOptions};
use wavetally_formats::threads;
use wavetally_metrics_db::load::panels::{Machine, Panels};

/// The size of the panels is checked after each so many files. One GPU has about twenty.
const FILES_AT_ONCE: usize = 32;

impl Dataset {
    /// Runs the panel files in `folder` on the selected dispatches, with amounts as `per` says.
    pub fn panels(&self, folder: &Path, query: &Query) -> Result<PanelReport> {
        let [rank] = self.ranks()? else {
            return Err(Error::SeveralProfiles(self.found.ranks.len()));
        };
        let mut report = PanelReport::default();
        let machine = self.machine(rank, &mut report.diagnostics)?;
        let open = |options| rank.read(ReadOptions { for_panels: true, ..options });
        let (reader, panels) =
            threads::join(|| open(ReadOptions::default()), || read_panels(folder, &machine));
        let (panels, mut first_reader) = (panels?, Some(reader?));
        report.files = panels.files().into();
        let per = query.per.unwrap_or(Per::Dispatch);
        let variables = panels.variables(&machine, per);
        let mut sections = Sections::compile(&panels, &variables)?;
        let warnings = with_sorting(|options| match first_reader.take() {
            Some(reader) => sections.read(reader, &query.selection),
            None => {
                sections.clear()?;
                sections.read(open(options)?, &query.selection)
            }
        })?;
        report.diagnostics.extend(warnings.into_iter().map(Diagnostic::File));
        sections.finish(per)?.end(&mut report);
        Ok(report)
    }

    /// `sysinfo.csv` as it stands, but for a count of XCDs or a clock that contradicts the rest. The session's
    /// device wins.
    fn machine(&self, rank: &RankFiles, diagnostics: &mut Vec<Diagnostic>) -> Result<Machine> {
        let sysinfo = rank.sysinfo()?;
        let mut machine = Machine::default();
        for (column, text) in &sysinfo {
            if let Ok(value) = text.trim().parse() {
                machine.set(&column.to_lowercase(), value);
            }
        }
        for (column, peak) in rank.measured_roofs()?.iter().flat_map(MeasuredRoofs::columns) {
            machine.set_measured_peak(column, peak);
        }
        let is_exact = |device: &&Device| !device.is_any_model;
        if let Some(device) = self.session.device.as_ref().filter(is_exact) {
            return Ok(machine.overlaid(&Machine::of_device(device)));
        }
        let of_first_dispatch = |options| {
            let mut reader = rank.read(ReadOptions { for_panels: true, ..options })?;
            match reader.read()? {
                Some(dispatch) => Ok(Some(dispatch.gpu().cloned())),
                None => Ok(reader.finish()?.map(|_| None)),
            }
        };
        let stated = match rank.gpu_of_sysinfo()? {
            Some(gpu) => gpu,
            None => with_sorting(of_first_dispatch)?.ok_or(Error::NoDevice)?,
        };
        let (gpu, doubts) = check_topology(&stated);
        diagnostics.extend(doubts.into_iter().map(Diagnostic::Topology));
        if !gpu.constants.contains_key("max_mclk") {
            machine.unset("max_mclk");
        }
        if sysinfo.is_empty() || gpu != stated {
            return Ok(machine.overlaid(&Machine::of_device(&described_device(&gpu)?)));
        }
        if machine.variable("$max_sclk").is_none_or(|clock| clock <= 0.0) {
            diagnostics.push(Diagnostic::NoClock);
        }
        machine.arch = gpu.arch;
        Ok(machine)
    }
}

fn read_panels(folder: &Path, machine: &Machine) -> Result<Panels> {
    let mut panels = Panels::find(folder, machine)?;
    for files in panels.files().to_vec().chunks(FILES_AT_ONCE) {
        let read = threads::map(files.iter(), |file| Panels::read_rows(file, machine));
        for (file, rows) in files.iter().zip(read) {
            panels.add(file, rows?)?;
        }
    }
    Ok(panels.checked()?)
}
