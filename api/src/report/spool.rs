//! Keeps the dispatches of a rank, or of a part of one, in a temporary file, and gives them back in
//! order.

use super::results::{KernelReport, MetricValue};
use crate::{By, Error, Finding, Result};
use hashbrown::HashMap;
use std::io::{self, BufReader, BufWriter, Read, Seek, Write};
use std::sync::Arc;
use tempfile::SpooledTempFile;
use wavetally_engine::{Flags, Number};
use wavetally_formats::import::LaunchShape;

/// A rank that takes no more than this needs no file.
const IN_MEMORY_BYTES: usize = 1 << 20;
const BUFFER_BYTES: usize = 64 << 10;

/// The words that are stored of a dispatch, and of each of its values.
const HEAD_WORDS: usize = 9;
const VALUE_WORDS: usize = 3;

/// A kernel's name and labels.
type Title = (Arc<str>, Vec<(By, String)>);

pub struct Spool {
    file: BufWriter<SpooledTempFile>,
    bytes: i64,
    /// Dispatches whose values have other labels, units or devices than all before them.
    templates: Vec<KernelReport>,
    names: HashMap<Title, u64>,
    /// Each dispatch's number, where it is stored, and the position of its template.
    index: Vec<(u64, i64, usize)>,
}

impl Default for Spool {
    fn default() -> Self {
        let file = BufWriter::with_capacity(BUFFER_BYTES, SpooledTempFile::new(IN_MEMORY_BYTES));
        Self { file, bytes: 0, templates: Vec::new(), names: HashMap::new(), index: Vec::new() }
    }
}

impl Spool {
    pub fn add(&mut self, kernel: KernelReport) -> Result<()> {
        let (id, LaunchShape { grid, workgroup }) = kernel.dispatch.unwrap_or_default();
        let next_name = self.names.len() as u64;
        let name =
            *self.names.entry((kernel.name.clone(), kernel.labels.clone())).or_insert(next_name);
        let gpu = kernel.gpu.map_or(0, |(_, gpu)| gpu);
        let mut words = [[name, gpu, optional_bits(kernel.duration_ns)], grid, workgroup].concat();
        for value in &kernel.values {
            let (bits, is_count) = match value.value {
                Number::Count(count) => (count, 1),
                Number::Real(real) => (real.to_bits(), 0),
            };
            let marks = u64::from(value.flags.0) | is_count << 32 | value.dispatches << 33;
            words.extend([bits, optional_bits(value.percent_of_peak), marks]);
        }
        for finding in &kernel.findings {
            words.push(optional_bits(finding.gain_ns));
            let evidence = finding.evidence.iter();
            words.extend(evidence.flat_map(|it| [it.value.to_bits(), it.flags.0.into()]));
        }
        words
            .iter()
            .try_for_each(|word| self.file.write_all(&word.to_le_bytes()))
            .map_err(Error::Spool)?;
        let template =
            self.templates.iter().rposition(|template| has_same_labels(template, &kernel));
        self.index.push((id, self.bytes, template.unwrap_or(self.templates.len())));
        self.bytes += size_of_val(&words[..]) as i64;
        if template.is_none() {
            self.templates.push(kernel);
        }
        Ok(())
    }
}

/// Hands `visit` up to `most` dispatches of these `parts` of a rank, in the order of their numbers.
/// Returns how many.
pub fn replay(
    parts: Vec<Spool>,
    most: usize,
    mut visit: impl FnMut(&KernelReport) -> io::Result<()>,
) -> Result<usize> {
    let readers = parts.into_iter().map(SpoolReader::new);
    let mut readers: Vec<_> = readers.collect::<io::Result<_>>().map_err(Error::Spool)?;
    for visited in 0..most {
        let waiting = readers.iter_mut().filter_map(|reader| Some((reader.next_id()?, reader)));
        let Some((_, reader)) = waiting.min_by_key(|&(id, _)| id) else { return Ok(visited) };
        visit(reader.read().map_err(Error::Spool)?)?;
    }
    Ok(most)
}

/// Gives back the dispatches of one spool, in the order of their numbers.
struct SpoolReader {
    file: BufReader<SpooledTempFile>,
    position: i64,
    templates: Vec<KernelReport>,
    names: HashMap<u64, Title>,
    index: Vec<(u64, i64, usize)>,
    /// How many of those have been read.
    taken: usize,
    words: Vec<[u8; 8]>,
}

impl SpoolReader {
    fn new(Spool { file, templates, names, mut index, .. }: Spool) -> io::Result<Self> {
        index.sort_unstable();
        let mut file = file.into_inner().map_err(|failed| failed.into_error())?;
        file.rewind()?;
        Ok(Self {
            file: BufReader::with_capacity(BUFFER_BYTES, file),
            position: 0,
            templates,
            names: names.into_iter().map(|(name, at)| (at, name)).collect(),
            index,
            taken: 0,
            words: Vec::new(),
        })
    }

    fn next_id(&self) -> Option<u64> {
        self.index.get(self.taken).map(|&(id, ..)| id)
    }

    /// The dispatch that has the [`next_id`](Self::next_id).
    fn read(&mut self) -> io::Result<&KernelReport> {
        let (id, offset, template) = self.index[self.taken];
        self.taken += 1;
        let (kernel, words) = (&mut self.templates[template], &mut self.words);
        let before_findings = HEAD_WORDS + VALUE_WORDS * kernel.values.len();
        let of_findings: usize = kernel.findings.iter().map(|it| 1 + 2 * it.evidence.len()).sum();
        words.resize(before_findings + of_findings, [0; 8]);
        self.file.seek_relative(offset - self.position)?;
        self.file.read_exact(words.as_flattened_mut())?;
        self.position = offset + size_of_val(&words[..]) as i64;
        let triple = |at: usize| [0, 1, 2].map(|word| u64::from_le_bytes(words[3 * at + word]));
        let [name, gpu, duration] = triple(0);
        (kernel.name, kernel.labels) = self.names[&name].clone();
        kernel.gpu = kernel.gpu.map(|(rank, _)| (rank, gpu));
        kernel.duration_ns = optional_real(duration);
        kernel.dispatch = Some((id, LaunchShape { grid: triple(1), workgroup: triple(2) }));
        for (at, value) in (HEAD_WORDS / 3..).zip(&mut kernel.values) {
            restore(value, triple(at));
        }
        kernel.duration_median_ns = kernel.duration_ns;
        kernel.duration_series.clear();
        kernel.duration_series.extend(kernel.duration_ns);
        restore_findings(&mut kernel.findings, &words[before_findings..]);
        Ok(kernel)
    }
}

fn restore(value: &mut MetricValue, [bits, percent_of_peak, marks]: [u64; VALUE_WORDS]) {
    let is_count = marks >> 32 & 1 == 1;
    value.value = if is_count { Number::Count(bits) } else { Number::Real(f64::from_bits(bits)) };
    value.range = [value.value; 2];
    value.median = value.median.map(|_| value.value.real());
    value.percent_of_peak = optional_real(percent_of_peak);
    value.flags = Flags(marks as u32);
    value.dispatches = marks >> 33;
}

fn restore_findings(findings: &mut [Finding], words: &[[u8; 8]]) {
    let mut words = words.iter().map(|&word| u64::from_le_bytes(word));
    let mut next = || words.next().unwrap_or_default();
    for finding in findings {
        finding.gain_ns = optional_real(next());
        for evidence in &mut finding.evidence {
            evidence.value = f64::from_bits(next());
            evidence.flags = Flags(next() as u32);
        }
    }
}

fn says_the_same((a, b): (&Finding, &Finding)) -> bool {
    (&a.id, &a.title, &a.advice, a.is_limit) == (&b.id, &b.title, &b.advice, b.is_limit)
        && a.evidence.iter().map(|it| &it.phrase).eq(b.evidence.iter().map(|it| &it.phrase))
}

fn has_same_labels(a: &KernelReport, b: &KernelReport) -> bool {
    let is_same = |(a, b): (&MetricValue, &MetricValue)| {
        a.metric == b.metric
            && a.unit == b.unit
            && a.coordinates == b.coordinates
            && a.median.is_some() == b.median.is_some()
    };
    a.device == b.device
        && a.findings.len() == b.findings.len()
        && a.findings.iter().zip(&b.findings).all(says_the_same)
        && a.values.len() == b.values.len()
        && a.values.iter().zip(&b.values).all(is_same)
}

fn optional_bits(real: Option<f64>) -> u64 {
    real.unwrap_or(f64::NAN).to_bits()
}

fn optional_real(bits: u64) -> Option<f64> {
    Some(f64::from_bits(bits)).filter(|real| !real.is_nan())
}
