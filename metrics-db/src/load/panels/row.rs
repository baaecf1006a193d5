//! One metric of a panel's table.

use crate::Per;
use std::num::NonZeroUsize;
use wavetally_engine::expr::Statistic;

/// One metric of a table, or a template that stands for that metric of several instances.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Row {
    /// The id of its table, such as `2.1`.
    pub table: String,
    /// The title of its table.
    pub title: String,
    /// Its position in its table.
    pub(super) number: usize,
    pub(super) name: String,
    /// Its unit as written, such as `(Cycles + $normUnit)`.
    pub(super) unit: String,
    /// The level file that its columns come from, such as `SQ_LEVEL_WAVES`.
    pub(super) level: Option<String>,
    /// Each heading with its formula. One without a heading is the expression of a box plot.
    pub(super) formulas: Vec<(Option<String>, String)>,
    pub(super) template: Option<Template>,
}

/// How the rows of a table repeat. Their formulas are those of instance 0.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Template {
    /// What stands for the instance in a row's name.
    pub placeholder: String,
    pub instances: NonZeroUsize,
    /// The rows of each instance.
    pub rows: usize,
}

impl Row {
    /// How many rows it stands for.
    pub fn instances(&self) -> NonZeroUsize {
        self.template.as_ref().map_or(NonZeroUsize::MIN, |template| template.instances)
    }

    /// Such as `2.1.0`: the table's id in two parts, then the number of the instance's row.
    pub fn id(&self, instance: usize) -> String {
        let before = self.template.as_ref().map_or(0, |template| instance * template.rows);
        [&self.table, ".", itoa::Buffer::new().format(before + self.number)].concat()
    }

    /// The name of an instance's row.
    pub fn metric(&self, instance: usize) -> String {
        match &self.template {
            Some(template) => filled(&self.name, &template.placeholder, instance),
            None => self.name.clone(),
        }
    }

    /// Its id and its name.
    pub fn label(&self, instance: usize) -> String {
        format!("{} {}", self.id(instance), self.metric(instance))
    }

    /// Its unit, for values normalised as `per` says.
    pub fn unit(&self, per: Per) -> String {
        let counted = self.unit.strip_prefix('(').and_then(|unit| unit.strip_suffix("$normUnit)"));
        match counted {
            Some(what) => format!("{} per {}", what.trim_end_matches([' ', '+']), per.name()),
            None => self.unit.clone(),
        }
    }

    /// `x` and the statistic of each formula, if they are like `AVG(x)`, `MIN(x)` and `MAX(x)`.
    /// That is so only if `x` parses, which `a) + AVG(b` does not.
    pub(super) fn statistics_of_one(&self) -> Option<(&str, Vec<Statistic>)> {
        let (mut shared, mut statistics) = (None, Vec::new());
        for (heading, text) in &self.formulas {
            let (function, operand) = text.strip_suffix(')')?.split_once('(')?;
            statistics.push(match function {
                "AVG" => Statistic::Mean,
                "MIN" => Statistic::Min,
                "MAX" => Statistic::Max,
                _ => return None,
            });
            if heading.is_none() || *shared.get_or_insert(operand) != operand {
                return None;
            }
        }
        // A comment would hide the last bracket.
        Some((shared.filter(|operand| !operand.contains('#'))?, statistics))
    }

    /// The bytes of all its text.
    pub(super) fn bytes(&self) -> usize {
        let of_cells =
            self.formulas.iter().flat_map(|(heading, text)| heading.iter().chain([text]));
        let others = [&self.title, &self.name, &self.unit].into_iter().chain(&self.level);
        of_cells.chain(others).map(String::len).sum()
    }
}

/// `text` with the number of an instance for each `placeholder`.
pub(super) fn filled(text: &str, placeholder: &str, instance: usize) -> String {
    match placeholder {
        "" => text.into(),
        _ => text.replace(placeholder, itoa::Buffer::new().format(instance)),
    }
}
