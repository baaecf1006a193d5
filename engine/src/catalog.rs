//! The names that one architecture knows: hardware counters and the metrics derived from them.

use crate::expr::{Reduction, Syntax};
use alloc::{borrow::Cow, format, vec::Vec};
use hashbrown::HashMap;

/// Text that built-in data borrows and loaded data owns.
pub type Text = Cow<'static, str>;

/// How a name gets its value.
#[derive(Clone, Debug, PartialEq)]
pub enum Formula {
    /// The hardware counts it.
    Counter {
        /// The name of the block that counts it.
        block: Text,
        /// Its number within the block.
        event: u32,
        /// Whether means and minima leave out slots that have no compute unit behind them.
        skip_empty_slots: bool,
    },
    /// It is computed from other names.
    Derived {
        /// The expression.
        expression: Text,
        /// The language that it is written in.
        syntax: Syntax,
    },
}

/// What kind of number a value is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ValueType {
    /// A whole number.
    Count,
    /// Any real number.
    #[default]
    Real,
}

/// How to read a value. The default claims nothing.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Properties {
    /// Such as `bytes` or `%`; empty if unknown.
    pub unit: Text,
    /// What kind of number it is.
    pub value_type: ValueType,
    /// Whether the values of two stretches of time add up to that of both.
    pub adds_over_time: bool,
    /// Whether the values of two instances, XCCs or GPUs add up to that of both.
    pub adds_over_instances: bool,
    /// The least that is physically possible.
    pub min: Option<f64>,
    /// The most that is physically possible.
    pub max: Option<f64>,
    /// An expression of device constants for the most that the device can deliver.
    pub peak: Option<Text>,
}

/// One counter or derived metric.
#[derive(Clone, Debug, PartialEq)]
pub struct Definition {
    /// What expressions call it.
    pub name: Text,
    /// How it gets its value.
    pub formula: Formula,
    /// What it means.
    pub description: Text,
    /// How to read its value.
    pub properties: Properties,
}

impl Definition {
    /// A hardware counter.
    pub fn counter(name: impl Into<Text>, block: impl Into<Text>, event: u32) -> Self {
        Self::new(name, Formula::Counter { block: block.into(), event, skip_empty_slots: false })
    }

    /// A metric in wavetally's own syntax, which includes rocprofiler-sdk's.
    pub fn derived(name: impl Into<Text>, expression: impl Into<Text>) -> Self {
        Self::new(name, Formula::Derived { expression: expression.into(), syntax: Syntax::Native })
    }

    /// A definition with no description yet.
    pub fn new(name: impl Into<Text>, formula: Formula) -> Self {
        Self {
            name: name.into(),
            formula,
            description: Text::default(),
            properties: Properties::default(),
        }
    }

    /// Whether the hardware counts it.
    pub fn is_counter(&self) -> bool {
        matches!(self.formula, Formula::Counter { .. })
    }

    /// `NAME_sum` or one of its three siblings.
    fn reduced(&self, reduction: Reduction) -> Self {
        let name = &self.name;
        let word = match reduction {
            Reduction::Sum => "Sum",
            Reduction::Min => "Minimum",
            Reduction::Max => "Maximum",
            Reduction::Mean => "Mean",
        };
        Self {
            description: format!("{word} of {name} over all its instances.").into(),
            ..Self::derived(format!("{name}_{reduction}"), format!("reduce({name}, {reduction})"))
        }
    }
}

/// The definitions for one architecture.
#[derive(Clone, Debug, Default)]
pub struct Catalog {
    definitions: Vec<Definition>,
    positions: HashMap<Text, usize>,
}

impl Catalog {
    /// Adds a definition, replacing any other of that name.
    pub fn insert(&mut self, definition: Definition) {
        let next = self.definitions.len();
        match *self.positions.entry(definition.name.clone()).or_insert(next) {
            position if position == next => self.definitions.push(definition),
            position => self.definitions[position] = definition,
        }
    }

    /// The definition of `name`. Every counter also has `_sum`, `_avr`, `_min` and `_max` forms.
    pub fn get(&self, name: &str) -> Option<Cow<'_, Definition>> {
        if let Some(definition) = self.listed(name) {
            return Some(Cow::Borrowed(definition));
        }
        let (stem, suffix) = name.rsplit_once('_')?;
        let reduction = Reduction::ALL.into_iter().find(|reduction| reduction.name() == suffix)?;
        let counter = self.listed(stem).filter(|definition| definition.is_counter())?;
        Some(Cow::Owned(counter.reduced(reduction)))
    }

    /// The inserted definitions, in the order in which their names first came.
    pub fn definitions(&self) -> &[Definition] {
        &self.definitions
    }

    /// Every name that [`get`](Self::get) knows.
    pub fn names(&self) -> impl Iterator<Item = Cow<'_, str>> {
        let counters = self.definitions.iter().filter(|definition| definition.is_counter());
        let implied = counters
            .flat_map(|counter| Reduction::ALL.map(|form| format!("{}_{form}", counter.name)))
            .filter(|name| self.listed(name).is_none());
        let listed = self.definitions.iter().map(|definition| Cow::Borrowed(&*definition.name));
        listed.chain(implied.map(Cow::Owned))
    }

    fn listed(&self, name: &str) -> Option<&Definition> {
        self.positions.get(name).map(|&position| &self.definitions[position])
    }
}

impl Extend<Definition> for Catalog {
    fn extend<I: IntoIterator<Item = Definition>>(&mut self, definitions: I) {
        definitions.into_iter().for_each(|definition| self.insert(definition));
    }
}
