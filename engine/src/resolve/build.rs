//! Turns one expression, whose names are already resolved, into graph nodes.

use super::summed::Term;
use super::{Fault, Resolver, ZeroDivision};
use crate::expr::{Expr, ExprKind, Function, Index, Operator, Over, Reduction, Statistic, Syntax};
use crate::program::Binary;
use crate::series::Pending;
use crate::{Axis, Counter, CounterEvent, Dim, Resolution};
use alloc::{boxed::Box, format, string::String, vec::Vec};
use core::ops::Range;

/// Boxed to keep the recursive frames small.
pub type Spanned = Box<(Fault, Range<usize>)>;

type Built = Result<Term, Fault>;

impl Resolver<'_> {
    pub(super) fn build(&mut self, expr: &Expr, syntax: Syntax) -> Result<Term, Spanned> {
        let term = self.build_per_instance(expr, syntax)?;
        match syntax {
            Syntax::RocprofV1 if self.graph.is_count(term.node) => self.total(term, expr),
            _ => Ok(term),
        }
    }

    #[inline(never)]
    fn total(&mut self, term: Term, expr: &Expr) -> Result<Term, Spanned> {
        at(&expr.span, self.reduce_over(term, Reduction::Sum, |_| true))
    }

    fn build_per_instance(&mut self, expr: &Expr, syntax: Syntax) -> Result<Term, Spanned> {
        let build = match expr.kind {
            ExprKind::Reduce(..) | ExprKind::Select(..) | ExprKind::Instance(..) => {
                Self::build_per_instance
            }
            _ => Self::build,
        };
        let mut operands = Vec::new();
        for operand in expr.operands() {
            operands.push(build(self, operand, syntax)?);
        }
        self.combine(expr, &operands)
    }

    #[inline(never)]
    fn combine(&mut self, expr: &Expr, operands: &[Term]) -> Result<Term, Spanned> {
        let built = match (&expr.kind, operands) {
            (ExprKind::Chain(first, rest), [left, others @ ..]) => {
                return rest.iter().zip(others).try_fold(left.clone(), |left, (link, right)| {
                    let built = self.binary(self.binary_for(link.0), left, right.clone());
                    at(&(first.span.start..link.1.span.end), built)
                });
            }
            (ExprKind::Number(number), _) => self.constant(*number),
            (ExprKind::Undefined, _) => self.constant(f64::NAN),
            (ExprKind::Name(name), _) => Ok(self.resolved[name.as_str()].clone()),
            (ExprKind::Accumulate(name, resolution), _) => self.accumulate(name, *resolution),
            (ExprKind::Negate(_), [operand]) => self
                .constant(-1.0)
                .and_then(|sign| self.binary(Binary::Multiply, operand.clone(), sign)),
            (ExprKind::Call(function, _), [first, rest @ ..]) => {
                let second = rest.first().unwrap_or(first);
                self.binary(function_for(*function), first.clone(), second.clone())
            }
            (ExprKind::Conditional(_), [condition, a, b]) => self.choose([condition, a, b]),
            (ExprKind::Reduce(_, how, over), [operand]) => self.reduce(operand.clone(), *how, over),
            (ExprKind::Select(_, selections), [operand]) => self.select(operand, selections),
            (ExprKind::Instance(_, index), [operand]) => self.instance(operand, *index),
            (ExprKind::Across(_, statistic), [operand]) => {
                self.across(operand, &[*statistic]).map(|mut only| only.remove(0))
            }
            _ => unreachable!("the parser gives every form its number of operands"),
        };
        at(&expr.span, built)
    }

    pub(super) fn constant(&mut self, value: f64) -> Built {
        self.graph.constant(value).map(Term::from)
    }

    fn binary_for(&self, operator: Operator) -> Binary {
        match (operator, self.options.zero_division) {
            (Operator::Add, _) => Binary::Add,
            (Operator::Subtract, _) => Binary::Subtract,
            (Operator::Multiply, _) => Binary::Multiply,
            (Operator::Divide, ZeroDivision::Undefined) => Binary::Divide,
            (Operator::Divide, ZeroDivision::Zero) => Binary::DivideOrZero,
            (Operator::Less, _) => Binary::Less,
            (Operator::LessOrEqual, _) => Binary::LessOrEqual,
            (Operator::Greater, _) => Binary::Greater,
            (Operator::GreaterOrEqual, _) => Binary::GreaterOrEqual,
            (Operator::Equal, _) => Binary::Equal,
            (Operator::NotEqual, _) => Binary::NotEqual,
        }
    }

    fn choose(&mut self, operands: [&Term; 3]) -> Built {
        let [condition, then, otherwise] = operands.map(|term| self.single(term.clone()));
        let terms = [condition?, then?, otherwise?];
        let node = self.graph.choose(terms.each_ref().map(|term| term.node))?;
        let [condition, then, otherwise] = terms.each_ref().map(|term| term.coverage);
        Ok(Term {
            estimated: terms.iter().any(|term| term.estimated),
            coverage: then.max(otherwise).max(condition.without_bound()),
            ..node.into()
        })
    }

    fn accumulate(&mut self, name: &str, resolution: Option<Resolution>) -> Built {
        let term = &self.resolved[name];
        let plain = (self.graph.as_counter(term.node))
            .filter(|counter| counter.event.accumulate.is_none())
            .ok_or_else(|| Fault::NotACounter(name.into()))?;
        let Some(resolution) = resolution else { return Ok(term.clone()) };
        let block = (self.device.block(plain.event.block))
            .filter(|block| self.device.accumulates(block.id))
            .ok_or_else(|| Fault::CannotAccumulate(name.into()))?;
        let name = format!("accumulate({},{resolution})", plain.name);
        if let Some(known) = self.resolved.get(&name) {
            return Ok(known.clone());
        }
        let event = CounterEvent { accumulate: Some(resolution), ..plain.event };
        let counter = Counter { event, name: name.clone() };
        let term = self.new_counter(counter, block, block.empty_slots)?;
        self.resolved.insert(name, term.clone());
        Ok(term)
    }

    fn reduce(&mut self, operand: Term, how: Reduction, over: &Over) -> Built {
        match over {
            Over::All => self.reduce_over(operand, how, |_| true),
            Over::Dims(dims) => self.reduce_over(operand, how, |dim| dims.contains(&dim)),
            Over::Instances(count) => {
                let instances = self.first_instances(operand, *count)?;
                let totals =
                    self.reduce_over(instances, Reduction::Sum, |dim| dim > Dim::INSTANCE)?;
                self.reduce_over(totals, how, |_| true)
            }
        }
    }

    fn first_instances(&mut self, operand: Term, count: u32) -> Built {
        let lost = operand.total.as_ref().map_or(1, |total| total.over.extent(Dim::INSTANCE));
        operand.require(|_| lost > count)?;
        let shape = self.graph.shape(operand.node);
        let Some(axis) = shape.axis(Dim::INSTANCE) else { return Ok(operand) };
        let first = axis.narrowed(|label| label < count);
        let picked = shape.with_axis(first.ok_or(Fault::IndexOutOfRange(count - 1, axis))?);
        Ok(operand.with_node(self.graph.select(operand.node, &picked, &[])?))
    }

    fn select(&mut self, operand: &Term, selections: &[(Dim, Vec<Index>)]) -> Built {
        operand.require(|lost| selections.iter().any(|(dim, _)| *dim == lost))?;
        let shape = self.graph.shape(operand.node);
        let mut picked = shape.clone();
        let mut dropped = Vec::new();
        for (dim, indexes) in selections {
            let absent = || Fault::NoSuchDimension(*dim, Box::new(shape.clone()));
            picked = picked.with_axis(narrow(shape.axis(*dim).ok_or_else(absent)?, indexes)?);
            if let [Index::One(_)] = indexes[..] {
                dropped.push(*dim);
            }
        }
        let mut selected = operand.with_node(self.graph.select(operand.node, &picked, &dropped)?);
        if selections.iter().any(|(dim, _)| *dim == Dim::INSTANCE) {
            selected.coverage = Default::default();
        }
        Ok(selected)
    }

    /// `X[index]` counts the instances that `X` has, through one XCC after another.
    fn instance(&mut self, operand: &Term, index: u32) -> Built {
        operand.require(|lost| lost <= Dim::INSTANCE)?;
        let shape = self.graph.shape(operand.node);
        let per_xcc = shape.extent(Dim::INSTANCE);
        let instances = shape.extent(Dim::XCC) * per_xcc;
        if index >= instances {
            return Err(Fault::InstanceOutOfRange(index, instances));
        }
        let selections: Vec<_> = [(Dim::XCC, index / per_xcc), (Dim::INSTANCE, index % per_xcc)]
            .into_iter()
            .filter_map(|(dim, position)| {
                let label = shape.axis(dim)?.labels().nth(position as usize)?;
                Some((dim, Vec::from([Index::One(label)])))
            })
            .collect();
        self.select(operand, &selections)
    }

    /// Each of these statistics of `operand`, over the dispatches.
    pub(crate) fn across(
        &mut self,
        operand: &Term,
        statistics: &[Statistic],
    ) -> Result<Vec<Term>, Fault> {
        let operand = self.reduce_over(operand.clone(), Reduction::Sum, |_| true)?.node;
        let round = self.graph.timing(operand).rounds as usize;
        let term = |&statistic: &Statistic| {
            let share =
                if let Statistic::Quantile(share) = statistic { share.to_bits() } else { 0 };
            let key = (core::mem::discriminant(&statistic), share, operand);
            let parameter = *self.statistics.entry(key).or_insert_with(|| {
                self.parameter_names.push(String::new());
                self.parameter_names.len() - 1
            });
            self.pending.insert(parameter, Pending { statistic, operand, round });
            self.graph.statistic(parameter, operand).map(Term::from)
        };
        statistics.iter().map(term).collect()
    }
}

fn function_for(function: Function) -> Binary {
    match function {
        Function::Min => Binary::Min,
        Function::Max => Binary::Max,
        Function::Cap => Binary::Cap,
        Function::Round => Binary::Round,
        Function::Truncate => Binary::Truncate,
        Function::Remainder => Binary::Remainder,
    }
}

fn narrow(axis: Axis, indexes: &[Index]) -> Result<Axis, Fault> {
    let absent = indexes.iter().flat_map(|index| index.range()).find(|&label| !axis.has(label));
    let picked = axis.narrowed(|label| indexes.iter().any(|index| index.range().contains(&label)));
    match (absent, picked) {
        (None, Some(picked)) => Ok(picked),
        _ => Err(Fault::IndexOutOfRange(absent.unwrap_or_default(), axis)),
    }
}

fn at(span: &Range<usize>, built: Built) -> Result<Term, Spanned> {
    built.map_err(|fault| Box::new((fault, span.clone())))
}
