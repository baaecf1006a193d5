//! Compiled metrics, and running them on buffers.

mod aligned;
mod arithmetic;
mod batch;
mod fold;
mod folder;
mod folders;
mod lanes;
mod lower;
mod pool;
mod read;
mod step;
mod values;
mod view;

pub(crate) use arithmetic::{Binary, choose};
pub(crate) use batch::MOST_BUFFERS;
pub(crate) use fold::FoldKind;
pub(crate) use lower::lower;
pub use pool::Pool;
pub use values::{Batch, Number, Output, Scratch, Value, Values};

use crate::vectorize::{detected, vectorize};
use alloc::{sync::Arc, vec::Vec};
use read::{CountCopy, CountFold};
use step::Step;
use view::Element;

/// Which processor instructions evaluate. Both give the same bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Instructions {
    /// The widest vectors that this processor has.
    #[default]
    Detected,
    /// Only what every processor of the build's target has.
    Portable,
}

/// Why a buffer cannot be evaluated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum EvaluateError {
    /// The bytes are not one buffer, or not a whole number of them.
    #[error(
        "got {given} bytes, but these counters fill buffers of {buffer} bytes on this device; \
         check the device and the counter list"
    )]
    BufferSize {
        /// The bytes given.
        given: u64,
        /// The bytes in one buffer.
        buffer: usize,
    },
    /// The profile has fewer passes.
    #[error("there is no pass {pass} among {passes}; they count from 0")]
    NoSuchPass {
        /// The pass that was named.
        pass: usize,
        /// How many there are.
        passes: usize,
    },
    /// A parameter that the metrics use was not given.
    #[error("the metrics use parameter {0} (0 is duration_ns); pass it with the buffer")]
    MissingParameter(usize),
    /// A column of a batch is too long or too short.
    #[error("got a column of {given} numbers for {dispatches} dispatches; give one for each")]
    ColumnLength {
        /// The numbers given.
        given: usize,
        /// The dispatches in the batch.
        dispatches: usize,
    },
    /// A dispatch was named that its batch does not have.
    #[error("the range of dispatches is not within the batch")]
    OutsideBatch,
    /// The scratch was made for a smaller program.
    #[error("the scratch is too small for this program; get one from the program itself")]
    ScratchTooSmall,
    /// A pool was used with another program than the one that made it.
    #[error("the pool belongs to another program; get one from the program itself")]
    ForeignPool,
    /// The pooled total of a bare counter is past 2^64.
    #[error("a pooled count does not fit 64 bits; ask for its _sum, which is a float")]
    CountTooLarge,
}

/// Metrics compiled for one layout. It never changes, so threads can share it.
#[derive(Clone, Debug)]
pub struct Program {
    buffer_bytes: usize,
    /// How many buffers each read takes in turn.
    read_at_once: usize,
    processor: pulp::Arch,
    constants: Arc<[f64]>,
    /// The positions of the parameters that are used.
    parameters: Vec<usize>,
    /// Each parameter, and each number that is read.
    terms: Vec<Element>,
    reads: Vec<CountFold>,
    copies: Vec<CountCopy>,
    steps: Vec<Step>,
    outputs: Vec<Output>,
    /// Where the results of the first step go.
    first_step: usize,
    numbers: usize,
    counts: usize,
}

impl Program {
    fn empty(buffer_bytes: usize, instructions: Instructions) -> Self {
        Self {
            buffer_bytes,
            read_at_once: read::READ_BYTES.div_ceil(buffer_bytes.max(1)),
            processor: match instructions {
                Instructions::Detected => detected(),
                Instructions::Portable => pulp::Arch::Scalar,
            },
            constants: Arc::default(),
            parameters: Vec::new(),
            terms: Vec::new(),
            reads: Vec::new(),
            copies: Vec::new(),
            steps: Vec::new(),
            outputs: Vec::new(),
            first_step: 0,
            numbers: 0,
            counts: 0,
        }
    }

    /// The metrics, in the order compiled.
    pub fn outputs(&self) -> &[Output] {
        &self.outputs
    }

    pub(crate) fn processor(&self) -> pulp::Arch {
        self.processor
    }

    /// The size of one buffer.
    pub fn buffer_bytes(&self) -> usize {
        self.buffer_bytes
    }

    /// How many buffers make up `bytes`, if a whole number do.
    pub fn buffers_in(&self, bytes: u64) -> Result<u64, EvaluateError> {
        match bytes.checked_rem(self.buffer_bytes as u64) {
            Some(0) => Ok(bytes / self.buffer_bytes as u64),
            _ => Err(EvaluateError::BufferSize { given: bytes, buffer: self.buffer_bytes }),
        }
    }

    /// Allocates all the memory that the evaluation of buffers needs.
    pub fn scratch(&self) -> Scratch {
        // The room for a batch is not touched until one comes.
        let len = self.buffer_batch_len();
        let mut scratch = Scratch::default();
        scratch.numbers.reserve(self.numbers * len);
        scratch.counts.reserve(self.counts * len);
        self.fit(1, &mut scratch);
        scratch
    }

    /// Grows `scratch`, if need be, so that it serves `len` dispatches of this program too.
    #[inline]
    pub(crate) fn fit(&self, len: usize, scratch: &mut Scratch) {
        if !self.fits(len, scratch) {
            scratch.numbers.grow(self.numbers * len);
            scratch.counts.grow(self.counts * len);
            scratch.len = 0;
        }
    }

    #[inline]
    fn fits(&self, len: usize, scratch: &Scratch) -> bool {
        scratch.numbers.len() >= self.numbers * len && scratch.counts.len() >= self.counts * len
    }

    /// Computes every metric from one buffer, which may have any alignment.
    #[inline]
    pub fn evaluate<'a>(
        &'a self,
        buffer: &[u8],
        scratch: &'a mut Scratch,
    ) -> Result<Values<'a>, EvaluateError> {
        self.evaluate_with(buffer, &[], scratch)
    }

    /// Like [`evaluate`](Self::evaluate), for metrics that use parameters. The first parameter is
    /// [`DURATION_NS`](crate::DURATION_NS).
    #[inline]
    pub fn evaluate_with<'a>(
        &'a self,
        buffer: &[u8],
        parameters: &[f64],
        scratch: &'a mut Scratch,
    ) -> Result<Values<'a>, EvaluateError> {
        self.run(buffer, parameters, scratch)?;
        Ok(Values { batch: Batch { program: self, scratch }, dispatch: 0 })
    }

    fn run(
        &self,
        buffer: &[u8],
        parameters: &[f64],
        scratch: &mut Scratch,
    ) -> Result<(), EvaluateError> {
        self.check_size(buffer)?;
        self.prepare(1, scratch)?;
        let rest = &mut scratch.numbers[self.constants.len()..];
        for (number, &index) in rest.iter_mut().zip(&self.parameters) {
            *number = *parameters.get(index).ok_or(EvaluateError::MissingParameter(index))?;
        }
        self.read_buffers([buffer], scratch);
        self.compute_one(&mut scratch.numbers);
        Ok(())
    }

    #[inline]
    fn check_size(&self, buffer: &[u8]) -> Result<(), EvaluateError> {
        let (given, wanted) = (buffer.len(), self.buffer_bytes);
        let wrong = EvaluateError::BufferSize { given: given as u64, buffer: wanted };
        if given == wanted { Ok(()) } else { Err(wrong) }
    }

    /// Lays `scratch` out for `len` dispatches.
    #[inline]
    fn prepare(&self, len: usize, scratch: &mut Scratch) -> Result<(), EvaluateError> {
        if !Arc::ptr_eq(&scratch.constants, &self.constants) || scratch.len != len {
            if !self.fits(len, scratch) {
                return Err(EvaluateError::ScratchTooSmall);
            }
            for (at, &constant) in self.constants.iter().enumerate() {
                scratch.numbers[at * len..][..len].fill(constant);
            }
            (scratch.constants, scratch.len) = (self.constants.clone(), len);
        }
        Ok(())
    }

    /// Runs the steps for `len` dispatches.
    fn compute(&self, numbers: &mut [f64], len: usize) {
        vectorize(
            self.processor,
            #[inline(always)]
            || {
                let mut at = self.first_step;
                for step in &self.steps {
                    at = step.run(numbers, at, len);
                }
            },
        );
    }

    #[inline]
    fn compute_one(&self, numbers: &mut [f64]) {
        match &self.steps[..] {
            // Most programs; they gain nothing from vectors, and skip the cost of setting them up.
            [Step::Scalars(operations)] => {
                step::run_scalars(operations, numbers, self.first_step, 1)
            }
            _ => self.compute(numbers, 1),
        }
    }
}
