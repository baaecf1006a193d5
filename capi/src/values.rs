//! Results, as C reads them straight from the scratch memory.

use crate::ffi::{Strings, wt_string};
use crate::status::{Failure, Outcome};
use std::{ptr, sync::Arc};
use wavetally_engine::collect::{Compiled, Header, Joiner, Profile};
use wavetally_engine::{Program, Scratch, Value};

/// The value of one metric. It will never grow.
#[repr(C)]
#[derive(Debug)]
pub struct wt_value {
    /// The text by which it was asked for.
    pub name: wt_string<'static>,
    /// Its position in the profile.
    pub metric: usize,
    /// How many numbers it has: 1 for a scalar.
    pub count: usize,
    /// The numbers, with NaN for undefined; null if `counts` is not.
    pub reals: *const f64,
    /// For a bare counter, or a selection from one, the exact numbers; else null.
    pub counts: *const u64,
}

/// The values of some metrics. They are lent until the next call on their evaluator, or until their
/// callback returns. It will never grow.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct wt_values {
    /// In the profile's order.
    pub items: *const wt_value,
    /// How many there are.
    pub count: usize,
}

impl Default for wt_values {
    fn default() -> Self {
        Self { items: ptr::null(), count: 0 }
    }
}

/// The scratch of one program, which never moves, and so can be pointed into once and for all.
#[derive(Debug)]
pub(crate) struct Results {
    scratch: Scratch,
    values: Vec<wt_value>,
    _names: Strings,
}

// SAFETY: the pointers lead only into heap memory that it owns.
unsafe impl Send for Results {}

impl Results {
    pub(crate) fn new(program: &Program, positions: impl Iterator<Item = usize>) -> Outcome<Self> {
        let (mut scratch, names) = (program.scratch(), Strings::default());
        let found =
            program.evaluate_with(&vec![0; program.buffer_bytes()], &[0.0], &mut scratch)?;
        let values = found.iter().zip(positions).map(|((output, value), metric)| {
            let (reals, counts) = match value {
                Value::Reals(reals) => (reals.as_ptr(), ptr::null()),
                Value::Counts(counts) => (ptr::null(), counts.as_ptr()),
            };
            let (name, count) = (names.lend(output.name()), output.shape().size());
            wt_value { name, metric, count, reals, counts }
        });
        let values = values.collect();
        Ok(Self { scratch, values, _names: names })
    }

    /// `program` is the one that it was made for.
    #[inline]
    pub(crate) fn evaluate(
        &mut self,
        program: &Program,
        buffer: &[u8],
        duration_ns: u64,
    ) -> Outcome<wt_values> {
        program.evaluate_with(buffer, &[duration_ns as f64], &mut self.scratch)?;
        Ok(wt_values { items: self.values.as_ptr(), count: self.values.len() })
    }
}

/// Evaluates the passes of one profile.
#[derive(Debug)]
pub(crate) struct PassResults {
    pub profile: Arc<Profile>,
    passes: Vec<Results>,
    joined: Option<Results>,
    pub joiner: Joiner,
}

impl PassResults {
    pub(crate) fn new(profile: Arc<Profile>) -> Outcome<Self> {
        let results = |it: &Compiled| Results::new(&it.program, it.positions.iter().copied());
        Ok(Self {
            passes: profile
                .passes()
                .iter()
                .map(|pass| results(&pass.metrics))
                .collect::<Outcome<_>>()?,
            joined: profile.joined().map(|joined| results(&joined.metrics)).transpose()?,
            joiner: Joiner::default(),
            profile,
        })
    }

    #[inline]
    pub(crate) fn evaluate(
        &mut self,
        pass: usize,
        buffer: &[u8],
        duration_ns: u64,
    ) -> Outcome<wt_values> {
        match (self.profile.passes().get(pass), self.passes.get_mut(pass)) {
            (Some(pass), Some(results)) => {
                results.evaluate(&pass.metrics.program, buffer, duration_ns)
            }
            _ => Err(Failure::no_such("pass", pass, self.profile.passes().len())),
        }
    }

    /// The split metrics, if this pass is the last that its round needed.
    pub(crate) fn join(
        &mut self,
        header: &Header,
        pass: usize,
        buffer: &[u8],
    ) -> Outcome<Option<(Header, wt_values)>> {
        let Some((joined, results)) = self.profile.joined().zip(self.joined.as_mut()) else {
            return Ok(None);
        };
        let Some((header, buffer)) = self.joiner.add(joined, header, pass, buffer) else {
            return Ok(None);
        };
        Ok(Some((header, results.evaluate(&joined.metrics.program, buffer, header.duration_ns())?)))
    }
}
