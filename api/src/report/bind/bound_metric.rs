//! A compiled metric, and where a dispatch has its inputs.

use super::compiled_metric::CompiledMetric;
use super::inputs::{Addends, InputColumns, Inputs, Parameter};
use super::launch_fact::LaunchFacts;
use std::ops::Range;
use std::sync::Arc;
use wavetally_engine::{Batch, Coordinates, EvaluateError, Flags, Scratch};
use wavetally_formats::import::{Numbers, Row};

/// What a program is given for one of its parameters.
#[derive(Debug)]
pub enum Argument {
    Constant(f64),
    /// Without it, a dispatch has no value.
    Required(Parameter),
    /// A duration that only bounds a `cap`.
    Optional(Parameter),
}

impl Argument {
    fn parameter(&self) -> Option<&Parameter> {
        match self {
            Self::Constant(_) => None,
            Self::Required(parameter) | Self::Optional(parameter) => Some(parameter),
        }
    }
}

/// Where a metric's inputs are among the [`Inputs`] of its query.
#[derive(Debug, Default)]
pub struct Positions {
    /// For each slot of each slice.
    slots: Vec<usize>,
    /// For each argument that is no constant.
    arguments: Vec<Option<usize>>,
    /// Those of the required arguments.
    pub required: Vec<usize>,
    /// The count of a bare column.
    pub bare_column: Option<usize>,
}

#[derive(Debug)]
pub struct BoundMetric {
    pub compiled: Arc<CompiledMetric>,
    /// What fills each slot of each slice; the whole GPU is one slice, with no coordinates.
    pub slices: Vec<(Coordinates, Vec<Addends>)>,
    /// The duration, the dispatch count, the opaque columns, the absent terms and the launch facts.
    pub arguments: Vec<Argument>,
    pub positions: Positions,
    /// The rows that it reads; none if it needs only the time.
    pub rows: Vec<usize>,
    pub flags: Flags,
    /// Further flags for a dispatch in which a `cap` has acted.
    pub flags_if_capped: Flags,
    /// Set if an input is a ratio whose terms are lost, so that dispatches can only be averaged.
    pub is_averaged: bool,
    /// Set if only its pooled value is wanted, and not its range.
    pub is_pooled_only: bool,
    /// Set if it is one opaque column of counts and nothing else.
    pub is_bare_column: bool,
}

impl BoundMetric {
    pub fn register_inputs(&mut self, inputs: &mut Inputs) {
        let addends = self.slices.iter().flat_map(|(_, addends)| addends);
        let slots = addends.map(|addends| inputs.slot_position(addends)).collect();
        let mut positions = Positions { slots, ..Positions::default() };
        for argument in &self.arguments {
            let position = argument.parameter().map(|it| inputs.parameter_position(it));
            positions.arguments.push(position);
            if let (Argument::Required(parameter), Some(position)) = (argument, position) {
                match parameter {
                    Parameter::Opaque(row, values, _) if self.is_bare_column => {
                        let addends = Addends::of(*row, values.clone());
                        positions.bare_column = Some(inputs.count_position(&addends));
                    }
                    Parameter::Opaque(..) => {}
                    _ => positions.required.push(position),
                }
            }
        }
        self.positions = positions;
    }

    fn parameters(&self) -> impl Iterator<Item = &Parameter> {
        self.arguments.iter().filter_map(Argument::parameter)
    }

    pub fn uses_launch(&self) -> bool {
        self.parameters().any(|parameter| matches!(parameter, Parameter::Launch(_)))
    }

    /// Whether it reads launch facts and nothing else.
    pub fn is_of_launch(&self) -> bool {
        let is_fact = |parameter: &Parameter| matches!(parameter, Parameter::Launch(_));
        self.rows.is_empty() && self.uses_launch() && self.parameters().all(is_fact)
    }

    /// The flags of the measurements behind one slice's value.
    pub fn flags_of(&self, slice: usize, rows: &[Row]) -> Flags {
        let of_rows = match self.rows.is_empty() {
            true => rows.iter().fold(Flags::NONE, |flags, row| flags | row.flags),
            false => self.rows.iter().fold(Flags::NONE, |flags, &row| flags | rows[row].flags),
        };
        let (_, slots) = &self.slices[slice];
        slots.iter().fold(of_rows, |flags, it| flags | it.flags(&rows[it.row].values))
    }

    /// Evaluates one slice for some `dispatches` in the columns of the query's inputs.
    #[inline]
    pub fn evaluate<'a>(
        &'a self,
        slice: usize,
        dispatches: Range<usize>,
        columns: &InputColumns,
        scratch: &'a mut Scratch,
    ) -> Result<Batch<'a>, EvaluateError> {
        let slots = &self.positions.slots[slice * self.slices[slice].1.len()..];
        let slot = |index: usize| &columns.counts[slots[index]][dispatches.clone()];
        let parameter =
            |index: usize| match (&self.arguments[index], self.positions.arguments[index]) {
                (Argument::Constant(constant), _) => std::slice::from_ref(constant),
                (_, Some(at)) => &columns.parameters[at][dispatches.clone()],
                (_, None) => &[],
            };
        self.compiled.program.evaluate_columns(dispatches.len(), slot, parameter, scratch)
    }

    /// Evaluates one dispatch, which has these counts and what `value_of` gives.
    fn evaluate_one<'a>(
        &'a self,
        counts: &[u64],
        value_of: impl Fn(&Parameter) -> f64,
        scratch: &'a mut Scratch,
    ) -> Result<Batch<'a>, EvaluateError> {
        let value = |argument: &Argument| match argument {
            Argument::Constant(constant) => *constant,
            Argument::Required(parameter) | Argument::Optional(parameter) => value_of(parameter),
        };
        let values = Vec::from_iter(self.arguments.iter().map(value));
        let program = &self.compiled.program;
        program.evaluate_columns(1, |at| &counts[at..=at], |at| &values[at..=at], scratch)
    }

    /// Evaluates a metric that reads only `launch`, unless that lacks a fact.
    pub fn evaluate_launch<'a>(
        &'a self,
        launch: &LaunchFacts,
        scratch: &'a mut Scratch,
    ) -> Result<Option<Batch<'a>>, EvaluateError> {
        let value_of = |parameter: &Parameter| match parameter {
            Parameter::Launch(fact) => launch.fact(*fact),
            _ => f64::NAN,
        };
        let has_all = !self.parameters().map(value_of).any(f64::is_nan);
        has_all.then(|| self.evaluate_one(&[], value_of, scratch)).transpose()
    }

    /// Every number that it gives for rows with these values, and an arbitrary duration and launch.
    pub fn trial(&self, rows: &[Numbers]) -> Vec<f64> {
        let value_of = |parameter: &Parameter| match parameter {
            Parameter::Duration(_) => 977.0,
            Parameter::Opaque(row, values, factor) => factor * rows[*row].real_sum(values.clone()),
            Parameter::Launch(fact) => fact.made_up(),
        };
        let mut scratch = Scratch::default();
        let mut numbers = Vec::new();
        for (_, slots) in &self.slices {
            let counts =
                Vec::from_iter(slots.iter().map(|it| it.count(&rows[it.row]).unwrap_or(0)));
            let batch = self.evaluate_one(&counts, value_of, &mut scratch);
            numbers.extend(batch.iter().flat_map(|it| it.column(0)).flat_map(|it| it.to_f64s()));
        }
        numbers
    }
}
