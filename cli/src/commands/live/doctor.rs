//! `wavetally doctor`

use super::{NO_GPU, child};
use crate::output::{Destination, Sink};
use anyhow::Result;
use std::fmt::Display;
use std::process::ExitCode;
use wavetally_engine::Topology;
use wavetally_engine::collect::PcConfiguration;
use wavetally_formats::human::counted;
use wavetally_formats::text::for_terminal;
use wavetally_hal_hsa::{Gpu, Installed, Runtime, driver};

struct Checklist<'a> {
    sink: Sink<'a>,
    all_well: bool,
}

impl Checklist<'_> {
    fn line(&mut self, verdict: &str, subject: &str, text: impl Display) -> Result<()> {
        Ok(writeln!(self.sink, "{verdict:<8} {subject:<11} {}", for_terminal(&text.to_string()))?)
    }

    fn need(&mut self, subject: &str, found: Result<impl Display, impl Display>) -> Result<()> {
        self.all_well &= found.is_ok();
        match found {
            Ok(text) => self.line("ok", subject, text),
            Err(remedy) => self.line("missing", subject, remedy),
        }
    }
}

pub fn run() -> Result<ExitCode> {
    Destination::default().write([""; 0], |sink| {
        let mut findings = Checklist { sink, all_well: true };
        examine(&mut findings)?;
        Ok(if findings.all_well { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    })
}

fn examine(findings: &mut Checklist) -> Result<()> {
    let [major, minor] = driver::version().unwrap_or_default();
    let access = driver::check_access().map(|()| format!("amdkfd, interface {major}.{minor}"));
    findings.need("driver", access)?;
    let runtime = Runtime::open();
    let described =
        |Installed { path, version, .. }| format!("{}, interface {version}", path.display());
    let rocr = runtime.as_ref().map(|runtime| described(runtime.installed()));
    findings.need("ROCr", rocr)?;
    let aqlprofile = Installed::aqlprofile(runtime.as_ref().ok());
    let can_ask_rocr = runtime.as_ref().ok().filter(|_| aqlprofile.is_ok());
    findings.need("aqlprofile", aqlprofile.map(described))?;
    if let Some(runtime) = can_ask_rocr {
        let opens = runtime.check_opens_aqlprofile();
        findings.need("aqlprofile", opens.map(|()| "ROCr can open it"))?;
    }
    findings.need("recorder", child::recorder().map(|path| path.display().to_string()))?;
    let Ok(runtime) = runtime else { return Ok(()) };

    let gpus = runtime.gpus()?;
    gpus.iter().try_for_each(|gpu| examine_gpu(findings, gpu))?;
    match gpus.iter().map(Gpu::check_countable).min_by_key(Result::is_err) {
        Some(Ok(())) => Ok(()),
        Some(Err(error)) => findings.need("GPU", Err::<&str, _>(error)),
        None => findings.need("GPU", Err::<&str, _>(NO_GPU)),
    }
}

fn examine_gpu(findings: &mut Checklist, gpu: &Gpu) -> Result<()> {
    let Topology { xccs, shader_engines, compute_units, .. } = gpu.topology;
    let Gpu { product, arch, .. } = gpu;
    let subject = format!("GPU {}", gpu.index);
    let partition = gpu.partition.as_ref().map(|mode| format!(", partition mode {mode}"));
    let xccs = counted(xccs.into(), ["XCC", "XCCs"]);
    let engines = counted(shader_engines.into(), ["shader engine", "shader engines"]);
    let text = format!(
        "{product}, {arch}: {xccs}, {engines}, {compute_units} compute units{}",
        partition.unwrap_or_default()
    );
    findings.line("ok", &subject, text)?;
    if let Err(error) = gpu.check_countable() {
        return findings.line("limited", &subject, format_args!("only `record --timing`: {error}"));
    }
    let blocks = gpu.device()?.blocks;
    let partly_read = blocks.iter().filter(|block| block.may_lack_instances);
    let names: Vec<_> = partly_read.map(|block| &*block.name).collect();
    if !names.is_empty() {
        let names = names.join(", ");
        let text =
            format!("aqlprofile reads only some instances of {names}, so totals are too low");
        findings.line("limited", &subject, text)?;
    }
    // Many drivers cannot sample, and nothing else needs it.
    for offer in gpu.pc_configurations().unwrap_or_default() {
        let PcConfiguration { method, unit, min_interval, max_interval, power_of_two } = offer;
        let step = if power_of_two { ", a power of two" } else { "" };
        let text = format!(
            "PC sampling: {method:?}, every {min_interval} to {max_interval} {unit:?}{step}"
        );
        findings.line("ok", &subject, text)?;
    }
    let Err(error) = gpu.lock() else { return Ok(()) };
    findings.line("limited", &subject, format_args!("`monitor` may miss other processes: {error}"))
}
