//! `wavetally record`

use super::child::{self, Relay};
use super::{GpuArgs, jobs::Args, outcome::Outcome};
use crate::diagnostic::{self, say};
use anyhow::{Context, Result, bail, ensure};
use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, ExitStatus};
use wavetally_engine::{Device, Options, Resolver};
use wavetally_formats::dump::DumpError;
use wavetally_hal_hsa::{Gpu, HsaHal, Runtime};
use wavetally_metrics_db::devices;
use wavetally_recorder::{Exchange, FOLDER_VARIABLE, Job, is_sibling, rank};

pub fn run(args: &Args) -> Result<ExitCode> {
    let jobs = args.jobs()?;
    check_output(&jobs[0], args)?;
    // Where we reach no GPU the program still may, with a ROCr of its own.
    let gpus = Runtime::open().and_then(|runtime| runtime.gpus());
    let obstacle = gpus.as_ref().err().map(ToString::to_string);
    let gpus = gpus.unwrap_or_default();
    jobs.iter().try_for_each(|job| check_request(job, args, &gpus))?;
    drop(gpus);

    let mut command = Command::new(&args.command[0]);
    child::load_recorder(command.args(&args.command[1..]), &child::recorder()?);
    let (status, ours) = record(jobs, &mut command, obstacle.as_deref())?;
    Ok(if status.success() { ours } else { child::end_like(status) })
}

/// Runs the program once for each pass of each job, unless it fails. Gives its status, and ours.
fn record(
    jobs: Vec<Job>,
    command: &mut Command,
    obstacle: Option<&str>,
) -> Result<(ExitStatus, ExitCode)> {
    let folder = tempfile::tempdir().context("cannot make a temporary folder")?;
    let (exchange, mut relay) = (Exchange(std::path::absolute(folder.path())?), Relay::new()?);
    command.env(FOLDER_VARIABLE, &exchange.0);
    let (mut waiting, mut ours, mut run) = (VecDeque::from(jobs), ExitCode::SUCCESS, 0);
    while let Some(job) = waiting.pop_front() {
        let job = Job { run, ..job };
        exchange.post(&job).context("cannot write to the temporary folder")?;
        let status = relay.run(command)?;
        let outcome = Outcome::new(exchange.events()?);
        if let Err(error) = outcome.report(obstacle) {
            ours = diagnostic::report(&error);
        }
        run += 1;
        if job.pass + 1 < outcome.runs && outcome.has_records() {
            waiting.push_front(Job { pass: job.pass + 1, ..job });
        }
        let next = match waiting.front() {
            None => return Ok((status, ours)),
            Some(Job { pass: 0, .. }) => "the next job of the request".into(),
            Some(next) => format!("pass {} of {}", next.pass + 1, outcome.runs),
        };
        if !status.success() || relay.interrupted {
            say(format_args!("error: stopped before {next}, so some metrics are missing"));
            return Ok((status, ExitCode::FAILURE));
        }
        say(format_args!("running the program again, for {next}"));
    }
    bail!("nothing was asked for")
}

/// Finds out now, and not after a long run, that a dump cannot be written.
fn check_output(Job { output, force, .. }: &Job, args: &Args) -> Result<()> {
    let (name, real) = (output.display(), output.canonicalize().ok());
    ensure!(
        real.is_none() || output.is_file(),
        "{name} is not a regular file; name the dump itself"
    );
    let is_output = |input: &PathBuf| real.is_some() && input.canonicalize().ok() == real;
    ensure!(!args.inputs().any(is_output), "{name} is also an input; choose another file for -o");
    let folder = output.parent().unwrap_or(Path::new("/"));
    let present = tempfile::tempfile_in(folder).and_then(|_| folder.read_dir());
    let present = present.with_context(|| format!("cannot write {name}"))?;
    let rank = rank();
    let is_ours = |path: &PathBuf| !force && is_sibling(output, rank, path);
    match present.flatten().map(|entry| entry.path()).find(is_ours) {
        Some(path) => Err(DumpError::Exists(path).into()),
        None => Ok(()),
    }
}

/// Refuses a request that no chosen GPU can serve, or if we see none, that no Instinct GPU can.
fn check_request(job: &Job, args: &Args, gpus: &[Gpu]) -> Result<()> {
    let chosen = GpuArgs { chosen: job.selection.gpus.clone() };
    let gpus = if gpus.is_empty() { Vec::new() } else { chosen.among(gpus.into())? };
    let plan = |device: &Device| {
        let catalog = args.catalog.catalog(device)?;
        job.prepare(&mut Resolver::new(&catalog, device, Options::default()))
            .map_err(super::located)
    };
    let on_gpu = |gpu: &Gpu| Ok(plan(&gpu.device()?)?.try_on(HsaHal::new(gpu)?)?);
    let products = ["mi300x", "mi350x", "mi250x", "mi100"].iter().filter(|_| gpus.is_empty());
    let mut first_error = None;
    for attempt in
        gpus.iter().map(on_gpu).chain(products.map(|name| plan(&devices::named(name)?).map(drop)))
    {
        let Err(error) = attempt else { return Ok(()) };
        first_error.get_or_insert(error);
    }
    first_error.map_or(Ok(()), Err)
}
