//! Profiles as a Perfetto trace: threads, queues, ranges, flows and metrics.

use crate::output::replace_file;
use crate::report::analysis::Analysis;
use crate::report::by_dispatch;
use crate::{Dataset, Diagnostic, Error, KernelReport, Query, Result};
use std::fs::File;
use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use wavetally_engine::collect::{Span, SpanKind};
use wavetally_engine::{DURATION_NS, Flags, Number};
use wavetally_formats::import::{Cause, JoinedDispatch, LaunchShape, Occurrence, spans};
use wavetally_formats::perfetto::{Argument, PerfettoWriter, Slice, id};
use wavetally_formats::threads::Consumer;

type Writer = PerfettoWriter<BufWriter<File>>;

const WRITE_BYTES: usize = 256 << 10;
/// Dispatches go to the thread that writes them in batches of about this many values.
const BATCH_VALUES: usize = 2048;

/// What the slice of a dispatch shows.
struct KernelSlice {
    kernel: KernelReport,
    launch: Occurrence,
    id: u64,
    shape: LaunchShape,
}

pub fn write(dataset: &Dataset, query: &Query, output: &Path) -> Result<Vec<Diagnostic>> {
    let mut analysis = Analysis::new(dataset, query);
    analysis.with_timeline = true;
    analysis.with_findings = false;
    let span_files = dataset.span_files();
    let inputs = dataset.files().chain(span_files.iter().flatten().map(PathBuf::as_path));
    replace_file(output, inputs, |sink| {
        if sink.metadata()?.is_file() {
            return write_ranks(&analysis, &span_files, sink);
        }
        // What has gone into a pipe cannot be taken back.
        let mut file = super::temporary_beside(output)?;
        let diagnostics = write_ranks(&analysis, &span_files, &file)?;
        file.rewind()?;
        io::copy(&mut file, sink)?;
        Ok(diagnostics)
    })
}

fn write_ranks(
    analysis: &Analysis<'_>,
    span_files: &[Vec<PathBuf>],
    mut file: &File,
) -> Result<Vec<Diagnostic>> {
    let mut diagnostics = Vec::new();
    let mut slices = 0;
    for (number, files) in span_files.iter().enumerate() {
        let earlier_bytes = file.stream_position()?;
        let mut part = RankTrace::new(analysis, number, (file, earlier_bytes), &mut diagnostics)?;
        part.add_spans(files, &mut diagnostics)?;
        part.writer.into_inner().flush()?;
        slices += part.slices;
        if part.slices == 0 {
            truncate(file, earlier_bytes)?;
        }
    }
    Diagnostic::remove_repeats(&mut diagnostics);
    if slices == 0 { Err(Error::NotTraced("times of kernels")) } else { Ok(diagnostics) }
}

fn truncate(mut file: &File, length: u64) -> io::Result<()> {
    file.set_len(length)?;
    file.seek(SeekFrom::Start(length)).map(drop)
}

fn hand_over(
    consumer: &mut Consumer<KernelSlice, RankTrace>,
    kernel: KernelReport,
    dispatch: JoinedDispatch<'_>,
) -> Result<()> {
    let Some(launch) = dispatch.launch() else { return Ok(()) };
    let (row, batch_len) = (dispatch.first(), BATCH_VALUES / (1 + kernel.values.len()));
    Ok(consumer.push(KernelSlice { kernel, launch, id: row.id, shape: row.shape }, batch_len)?)
}

/// The tracks of one rank.
struct RankTrace {
    writer: Writer,
    number: usize,
    slices: u64,
}

impl RankTrace {
    /// Starts with the rank's kernels, after the `earlier_bytes` of `file`.
    fn new(
        analysis: &Analysis<'_>,
        number: usize,
        (file, earlier_bytes): (&File, u64),
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Result<Self> {
        let rank = analysis.dataset.found.ranks.get(number);
        let start = || -> Result<Self> {
            // The reading of a rank may have to begin again.
            truncate(file, earlier_bytes)?;
            let file = BufWriter::with_capacity(WRITE_BYTES, file.try_clone()?);
            let kind = if rank.is_some() { "Rank" } else { "Process" };
            Ok(Self { writer: Writer::new(file, &format!("{kind} {number}"))?, number, slices: 0 })
        };
        let Some(rank) = rank else { return start() };
        let start_thread = || Ok(Consumer::new(start()?, Self::add_kernel)?);
        let read = by_dispatch::fold_with_rows(analysis, (number, rank), start_thread, hand_over);
        let (consumer, own) = match read {
            // A file that is given alone is taken for a rank, though it may have only spans.
            Err(Error::Import(it))
                if matches!(it.cause, Cause::NoDispatches | Cause::OtherKind(_)) =>
            {
                return start();
            }
            read => read?,
        };
        // A trace has few of the headline metrics, and nobody has asked for them.
        let is_wanted = |it: &Diagnostic| {
            !analysis.query.metrics.is_empty()
                || !matches!(
                    it,
                    Diagnostic::Missing(..) | Diagnostic::MoreToCollect(_) | Diagnostic::LeftOut(_)
                )
        };
        diagnostics.extend(own.into_iter().filter(is_wanted));
        Ok(consumer.finish()?)
    }

    fn flow(&self, process: u64, correlation: u64) -> Option<u64> {
        (correlation != 0).then(|| id((self.number, process, correlation)))
    }

    fn add_kernel(
        &mut self,
        KernelSlice { kernel, launch, id, shape }: &KernelSlice,
    ) -> io::Result<()> {
        let mut arguments = Vec::with_capacity(2 + 2 * kernel.values.len());
        arguments.push(("dispatch".into(), Argument::Whole(*id)));
        arguments.push(("shape".into(), Argument::Text(shape.to_string())));
        let mut track = format!("GPU {} ", launch.gpu);
        let gpu_bytes = track.len();
        for value in kernel.values.iter().filter(|value| value.value.real().is_finite()) {
            let label = value.label();
            if *value.metric != *DURATION_NS && !value.flags.contains(Flags::IMPOSSIBLE) {
                track.truncate(gpu_bytes);
                track.push_str(&label);
                self.writer.counter(&track, &value.unit, launch.start_ns, value.value.real())?;
            }
            if value.flags != Flags::NONE {
                arguments.push((format!("{label} flags"), Argument::Text(value.flags.to_string())));
            }
            arguments.push(match value.value {
                Number::Count(count) => (label, Argument::Whole(count)),
                Number::Real(real) => (label, Argument::Real(real)),
            });
        }
        let slice = Slice {
            name: kernel.name.to_string(),
            times: [launch.start_ns, launch.end_ns],
            flow: self.flow(launch.process, launch.correlation),
            arguments,
        };
        self.slices += 1;
        self.writer.slice(&format!("GPU {} queue {}", launch.gpu, launch.queue), slice)
    }

    fn add_spans(&mut self, files: &[PathBuf], diagnostics: &mut Vec<Diagnostic>) -> Result<()> {
        let mut written = Ok(());
        // A pipe has been read already.
        let files = Vec::from_iter(files.iter().filter(|file| file.is_file()).cloned());
        let warnings = spans::read(&files, &mut |process, span| {
            if written.is_ok() {
                written = self.add_span(process, span);
            }
        })?;
        diagnostics.extend(warnings.into_iter().map(Diagnostic::File));
        Ok(written?)
    }

    fn add_span(&mut self, process: u64, span: &Span<'_>) -> io::Result<()> {
        let track = match span.kind {
            SpanKind::Range | SpanKind::Mark => format!("Thread {} ranges", span.thread),
            SpanKind::Call => format!("Thread {} calls", span.thread),
            SpanKind::Copy => "Copies".into(),
        };
        let bytes = (span.bytes > 0).then(|| ("bytes".into(), Argument::Whole(span.bytes)));
        let slice = Slice {
            name: span.name.into(),
            times: [span.start_ns, span.end_ns],
            flow: self.flow(process, span.correlation),
            arguments: Vec::from_iter(bytes),
        };
        self.slices += 1;
        self.writer.slice(&track, slice)
    }
}
