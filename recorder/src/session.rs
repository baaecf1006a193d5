//! Measures the GPUs of one process into its dump.

use crate::{Event, Exchange, Job, Mode, Tally, dump_name, rank};
use std::error::Error;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use wavetally_engine::collect::*;
use wavetally_engine::{Options, Resolver};
use wavetally_formats::dump::{DeviceId, DumpOptions, DumpWriter, Existing, Recording, Run};
use wavetally_hal_hsa::{Attachment, Gpu, Host, HsaHal, Installed, Order, PATIENCE};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub struct Session {
    job: Job,
    exchange: Exchange,
    /// Opened when a GPU is first used, so that a launcher which only looks at GPUs takes no name.
    dump: Mutex<Option<Arc<OpenDump>>>,
    told: Mutex<Vec<String>>,
}

struct OpenDump {
    path: PathBuf,
    writer: DumpWriter,
    tally: Mutex<Tally>,
}

impl Session {
    pub fn new(job: Job, exchange: Exchange) -> Self {
        Self { job, exchange, dump: Mutex::default(), told: Mutex::default() }
    }

    fn try_attach(&self, collector: &mut Collector<HsaHal>) -> Result<Option<Attachment>> {
        let gpu = collector.hal().gpu().clone();
        let mut needed = 1;
        let (measure, order) = if self.job.mode == Mode::Timing {
            (Measure::Time, Order::Free)
        } else {
            gpu.check_countable()?;
            let (request, device) = (&self.job.request, collector.hal().device());
            let catalog = request.catalog(device)?;
            let profile =
                request.profile(&mut Resolver::new(&catalog, device, Options::default()))?;
            needed = if self.job.mode == Mode::Rotate { 1 } else { profile.passes().len() };
            if self.job.pass >= needed {
                return Ok(None);
            }
            self.count(collector, profile)?
        };
        let dump = self.dump(&gpu)?;
        let device = dump.writer.add_device(collector.hal().device())?;
        self.exchange.tell(&Event::Attached(dump.path.clone(), needed));
        let chooser =
            Chooser { filter: self.job.selection.filter()?, measure, tally: Tally::default() };
        Ok(Some(Attachment { tool: Box::new(Recorder { dump, device, chooser }), order }))
    }

    fn count(
        &self,
        collector: &mut Collector<HsaHal>,
        profile: Profile,
    ) -> Result<(Measure, Order)> {
        let runtime = collector.hal().gpu().runtime().clone();
        Installed::aqlprofile(Some(&runtime))?;
        let id = collector.add_profile(profile.into())?;
        let passes = if self.job.mode == Mode::Rotate {
            Passes::Rotate
        } else {
            Passes::Only(self.job.pass)
        };
        if self.job.mode != Mode::Concurrent {
            return Ok((Measure::Counters(id, passes), Order::Serialised));
        }
        collector.start(Scope::ConcurrentDispatches, id, passes, runtime.now_ns(), PATIENCE)?;
        Ok((Measure::Counters(id, passes), Order::Concurrent))
    }

    fn dump(&self, gpu: &Gpu) -> Result<Arc<OpenDump>> {
        let mut dump = lock(&self.dump);
        let open = dump.take().map_or_else(|| self.open(gpu).map(Arc::new), Ok)?;
        Ok(dump.insert(open).clone())
    }

    fn open(&self, gpu: &Gpu) -> Result<OpenDump> {
        let (rank, this_run, mut process) = (rank(), format!("run-{}", self.job.run), 1);
        while !self.exchange.claim(&this_run, &dump_name(&self.job.output, rank, process))? {
            process += 1;
        }
        let path = dump_name(&self.job.output, rank, process);
        let existing = match self.exchange.claim("any-run", &path)? {
            false => Existing::Append,
            true if self.job.force => Existing::Replace,
            true => Existing::Refuse,
        };
        let program = std::env::current_exe().unwrap_or_default();
        let program = program.file_name().unwrap_or_default().to_string_lossy().into();
        let synthetic = gpu.product.starts_with("Emulated");
        let run = Run { program, pid: std::process::id(), rank, synthetic };
        let options = DumpOptions { existing, compress: self.job.compress };
        Ok(OpenDump {
            writer: DumpWriter::create(&path, &run, options)?,
            path,
            tally: Mutex::default(),
        })
    }

    /// Call it once the tools have been dropped.
    pub fn close(&self) {
        let Some(dump) = lock(&self.dump).take() else { return };
        if let Err(error) = dump.writer.finish() {
            self.tell_once(described(&error));
        }
        self.exchange.tell(&Event::Finished(dump.path.clone(), lock(&dump.tally).clone()));
    }

    fn tell_once(&self, trouble: String) {
        let mut told = lock(&self.told);
        if !told.contains(&trouble) {
            self.exchange.tell(&Event::Trouble(trouble.clone()));
            told.push(trouble);
        }
    }

    fn blame(&self, gpu: &Gpu, error: &(dyn Error + 'static)) {
        if self.job.selection.has_gpu(gpu.index) {
            self.tell_once(format!("GPU {}: {}", gpu.index, described(error)));
        }
    }
}

fn described(error: &(dyn Error + 'static)) -> String {
    let chain = std::iter::successors(Some(error), |&error| error.source());
    chain.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}

impl Host for Session {
    fn attach(&self, collector: &mut Collector<HsaHal>) -> Option<Attachment> {
        if !self.job.selection.has_gpu(collector.hal().gpu().index) {
            return None;
        }
        self.try_attach(collector)
            .map_err(|error| self.blame(collector.hal().gpu(), &*error))
            .ok()?
    }

    fn trouble(&self, gpu: &Gpu, error: &wavetally_hal_hsa::Error) {
        self.blame(gpu, error);
    }
}

/// Applies the filters, and keeps count.
struct Chooser {
    filter: Filter,
    measure: Measure,
    tally: Tally,
}

impl Tool for Chooser {
    fn dispatch(&mut self, dispatch: &Dispatch, kernel: &Kernel) -> Option<Choice> {
        self.tally.seen += 1;
        self.filter
            .admits(dispatch, kernel)
            .then_some(Choice { measure: self.measure, user_data: 0 })
    }

    fn record(&mut self, _: &Record<'_>) {
        self.tally.recorded += 1;
    }

    fn failure(&mut self, failure: Failure) {
        self.tally.failed += 1;
        self.tally.first_failure.get_or_insert_with(|| described(&failure.error));
    }
}

/// The tool of one GPU.
struct Recorder {
    dump: Arc<OpenDump>,
    device: DeviceId,
    chooser: Chooser,
}

impl Recorder {
    fn recording(&mut self) -> Recording<'_, Chooser> {
        Recording { writer: &self.dump.writer, device: self.device, tool: &mut self.chooser }
    }
}

impl Tool for Recorder {
    fn dispatch(&mut self, dispatch: &Dispatch, kernel: &Kernel) -> Option<Choice> {
        self.recording().dispatch(dispatch, kernel)
    }

    fn record(&mut self, record: &Record<'_>) {
        self.recording().record(record);
    }

    fn failure(&mut self, failure: Failure) {
        self.recording().failure(failure);
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        let (ours, mut all) = (&mut self.chooser.tally, lock(&self.dump.tally));
        all.seen += ours.seen;
        all.recorded += ours.recorded;
        all.failed += ours.failed;
        all.first_failure = all.first_failure.take().or(ours.first_failure.take());
    }
}
