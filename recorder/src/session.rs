//! Measures the GPUs of one process into its dump.

use crate::{Event, Exchange, Job, Prepared, Tally, naming::dump_name, rank};
use std::collections::BTreeMap;
use std::error::Error;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use wavetally_engine::collect::*;
use wavetally_engine::{Options, Resolver};
use wavetally_formats::dump::{
    DeviceId, DumpError, DumpOptions, DumpWriter, Existing, Recording, Run, StreamId,
};
use wavetally_hal_hsa::{Attachment, Gpu, Host, HsaHal};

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

/// What a dump calls a GPU, and its stream.
type Ids = (DeviceId, Option<StreamId>);

struct OpenDump {
    path: PathBuf,
    writer: DumpWriter,
    tally: Mutex<Tally>,
    gpus: Mutex<BTreeMap<usize, Ids>>,
}

impl Session {
    pub fn new(job: Job, exchange: Exchange) -> Self {
        Self { job, exchange, dump: Mutex::default(), told: Mutex::default() }
    }

    fn try_attach(&self, collector: &mut Collector<HsaHal>) -> Result<Option<Attachment>> {
        let (gpu, described) = (collector.hal().gpu().clone(), collector.hal().device().clone());
        let catalog = self.job.request.catalog(&described)?;
        let prepared =
            self.job.prepare(&mut Resolver::new(&catalog, &described, Options::default()))?;
        if self.job.pass >= prepared.runs() {
            return Ok(None);
        }
        let (dump, filter) = (self.dump(&gpu)?, self.job.selection.filter()?);
        let device = dump.writer.add_device(&described)?;
        let stream = match &prepared {
            Prepared::Stream(settings) => Some(dump.writer.add_stream(device, settings)?),
            _ => None,
        };
        lock(&dump.gpus).insert(gpu.index, (device, stream));
        let (measure, order) = prepared.start(collector)?;
        self.exchange.tell(&Event::Attached(dump.path.clone(), prepared.runs()));
        let chooser = Chooser { filter, measure, tally: Tally::default() };
        Ok(Some(Attachment { tool: Box::new(Recorder { dump, device, chooser }), order }))
    }

    /// A failed write is reported when the dump is finished.
    fn write(
        &self,
        gpu: &Gpu,
        write: impl FnOnce(&DumpWriter, Ids, &mut Tally) -> std::result::Result<(), DumpError>,
    ) {
        let Some(dump) = lock(&self.dump).clone() else { return };
        let ids = lock(&dump.gpus).get(&gpu.index).copied();
        let _ = ids.map(|ids| write(&dump.writer, ids, &mut lock(&dump.tally)));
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
            gpus: Mutex::default(),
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

    fn code_object(&self, gpu: &Gpu, object: CodeObject, elf: Option<&[u8]>) {
        self.write(gpu, |writer, (device, _), _| {
            elf.map_or(Ok(()), |elf| writer.code_object(device, object, elf))
        });
    }

    fn pc_samples(&self, gpu: &Gpu, batch: &PcBatch) {
        self.write(gpu, |writer, (device, _), tally| {
            tally.samples += batch.samples.len() as u64;
            tally.lost_samples += batch.lost;
            writer.pc_samples(device, batch)
        });
    }

    fn stream(&self, gpu: &Gpu, piece: &StreamPiece) {
        self.write(gpu, |writer, (_, stream), tally| {
            tally.stream_bytes += piece.bytes.len() as u64;
            tally.stream_gaps += u64::from(piece.lost);
            stream.map_or(Ok(()), |stream| writer.stream(stream, piece))
        });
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

    fn trace(&mut self, trace: Trace) {
        self.tally.recorded += 1;
        self.tally.truncated += u64::from(trace.data.truncated);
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

    fn trace(&mut self, trace: Trace) {
        self.recording().trace(trace);
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        let (ours, mut all) = (&mut self.chooser.tally, lock(&self.dump.tally));
        all.seen += ours.seen;
        all.recorded += ours.recorded;
        all.failed += ours.failed;
        all.truncated += ours.truncated;
        all.first_failure = all.first_failure.take().or(ours.first_failure.take());
    }
}
