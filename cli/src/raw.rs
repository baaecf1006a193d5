//! Streams a file of aqlprofile buffers through a program.

use crate::ordered;
use crate::output::Sink;
use anyhow::{Context, Result};
use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::Path;
use wavetally_engine::Program;
use wavetally_formats::export::rows::Rows;

/// Small enough that what was read is still in the core's cache when it is evaluated.
const READ_BYTES: usize = 128 << 10;

/// Input and output of one job: large enough that handing it over costs nothing.
const JOB_BYTES: usize = 4 << 20;

pub struct RawFile<'a> {
    file: File,
    path: &'a Path,
    program: &'a Program,
    /// Unknown for a pipe.
    buffers: Option<u64>,
}

struct Job {
    dispatches: Range<u64>,
    /// What a pipe gave. From a file, each worker reads its own.
    piped: Option<Vec<u8>>,
}

impl<'a> RawFile<'a> {
    /// Refuses a file that is not a whole number of buffers. `-` is standard input.
    pub fn open(path: &'a Path, program: &'a Program) -> Result<Self> {
        let cannot_read = || cannot_read(path);
        let opened = if path == "-" { Path::new("/dev/stdin") } else { path };
        let file = File::open(opened).with_context(cannot_read)?;
        let metadata = file.metadata().with_context(cannot_read)?;
        anyhow::ensure!(!metadata.is_dir(), "{} is a folder; name a file", path.display());
        let buffers = metadata.is_file().then(|| whole_buffers(program, metadata.len(), path));
        Ok(Self { file, path, program, buffers: buffers.transpose()? })
    }

    pub fn decode(&self, parameters: &[f64], rows: &Rows, sink: Sink) -> Result<()> {
        let program = self.program;
        let size = program.buffer_bytes();
        let new_worker = || {
            let mut scratch = program.scratch();
            let mut block = vec![0; READ_BYTES.next_multiple_of(size)];
            move |job: Job, text: &mut Vec<u8>| {
                let mut dispatch = job.dispatches.start;
                while dispatch < job.dispatches.end {
                    let bytes = match &job.piped {
                        Some(bytes) => bytes,
                        None => self.read_at(dispatch..job.dispatches.end, &mut block)?,
                    };
                    program.evaluate_each(bytes, parameters, &mut scratch, |values| {
                        rows.append(text, dispatch, values);
                        dispatch += 1;
                    })?;
                }
                Ok(())
            }
        };
        let per_job = JOB_BYTES.div_ceil(size + rows.bytes_per_dispatch(0, 0));
        rows.write(sink, |deliver| ordered::run(self.jobs(per_job), new_worker, deliver))
    }

    fn read_at<'b>(&self, dispatches: Range<u64>, block: &'b mut [u8]) -> Result<&'b [u8]> {
        let size = self.program.buffer_bytes() as u64;
        let wanted = ((dispatches.end - dispatches.start) * size).min(block.len() as u64);
        let bytes = &mut block[..wanted as usize];
        self.file
            .read_exact_at(bytes, dispatches.start * size)
            .with_context(|| cannot_read(self.path))?;
        Ok(bytes)
    }

    fn jobs(&self, per_job: usize) -> Box<dyn Iterator<Item = Result<Job>> + '_> {
        if let Some(buffers) = self.buffers {
            return Box::new((0..buffers).step_by(per_job).map(move |first| {
                Ok(Job { dispatches: first..buffers.min(first + per_job as u64), piped: None })
            }));
        }
        let size = self.program.buffer_bytes();
        let (mut next, mut total) = (0, 0);
        let mut read_job = move || {
            let mut bytes = Vec::with_capacity(per_job * size);
            let mut pipe = (&self.file).take((per_job * size) as u64);
            total += pipe.read_to_end(&mut bytes).with_context(|| cannot_read(self.path))? as u64;
            if bytes.len() < size {
                return whole_buffers(self.program, total, self.path).map(|_| None);
            }
            // A short tail is reported next time, after the whole buffers before it.
            bytes.truncate(bytes.len() / size * size);
            let first = std::mem::replace(&mut next, total / size as u64);
            Ok(Some(Job { dispatches: first..next, piped: Some(bytes) }))
        };
        Box::new(std::iter::from_fn(move || read_job().transpose()).fuse())
    }
}

fn whole_buffers(program: &Program, bytes: u64, path: &Path) -> Result<u64> {
    anyhow::ensure!(
        bytes > 0,
        "{} is empty: got 0 bytes, and one buffer has {}",
        path.display(),
        program.buffer_bytes()
    );
    (program.buffers_in(bytes))
        .with_context(|| format!("{} is not a whole number of buffers", path.display()))
}

fn cannot_read(path: &Path) -> String {
    format!("cannot read {}", path.display())
}
