//! Turns one expression, whose names are already resolved, into graph nodes.

use super::graph::{Built, NodeId};
use super::{Fault, Resolver, ZeroDivision};
use crate::expr::{Expr, ExprKind, Function, Index, Operator, Over, Reduction, Syntax};
use crate::program::Binary;
use crate::{Axis, Counter, Dim, Event, Resolution};
use alloc::{boxed::Box, format, vec::Vec};
use core::ops::Range;

/// Boxed to keep the recursive frames small.
pub type Spanned = Box<(Fault, Range<usize>)>;

impl Resolver<'_> {
    pub(super) fn build(&mut self, expr: &Expr, syntax: Syntax) -> Result<NodeId, Spanned> {
        let node = self.build_per_instance(expr, syntax)?;
        match syntax {
            Syntax::RocprofV1 if self.graph.is_count(node) => {
                at(&expr.span, self.graph.reduce(node, Reduction::Sum, |_| true))
            }
            _ => Ok(node),
        }
    }

    fn build_per_instance(&mut self, expr: &Expr, syntax: Syntax) -> Result<NodeId, Spanned> {
        let mut operands = Vec::new();
        match &expr.kind {
            ExprKind::Chain(first, rest) => return self.chain(first, rest, syntax),
            ExprKind::Reduce(..) | ExprKind::Select(..) | ExprKind::Instance(..) => {
                for operand in expr.operands() {
                    operands.push(self.build_per_instance(operand, syntax)?);
                }
            }
            _ => {
                for operand in expr.operands() {
                    operands.push(self.build(operand, syntax)?);
                }
            }
        }
        self.combine(expr, &operands)
    }

    fn chain(
        &mut self,
        first: &Expr,
        rest: &[(Operator, Expr)],
        syntax: Syntax,
    ) -> Result<NodeId, Spanned> {
        let mut left = self.build(first, syntax)?;
        for (operator, operand) in rest {
            let right = self.build(operand, syntax)?;
            let binary = self.binary_for(*operator);
            left =
                at(&(first.span.start..operand.span.end), self.graph.binary(binary, left, right))?;
        }
        Ok(left)
    }

    #[inline(never)]
    fn combine(&mut self, expr: &Expr, operands: &[NodeId]) -> Result<NodeId, Spanned> {
        let graph = &mut self.graph;
        let built = match (&expr.kind, operands) {
            (ExprKind::Number(number), _) => graph.constant(*number),
            (ExprKind::Undefined, _) => graph.constant(f64::NAN),
            (ExprKind::Name(name), _) => Ok(self.resolved[name.as_str()]),
            (ExprKind::Accumulate(name, resolution), _) => self.accumulate(name, *resolution),
            (ExprKind::Negate(_), &[operand]) => {
                graph.constant(0.0).and_then(|zero| graph.binary(Binary::Subtract, zero, operand))
            }
            (ExprKind::Call(Function::Min, _), &[a, b]) => graph.binary(Binary::Min, a, b),
            (ExprKind::Call(Function::Max, _), &[a, b]) => graph.binary(Binary::Max, a, b),
            (ExprKind::Conditional(_), &[condition, a, b]) => graph.choose([condition, a, b]),
            (ExprKind::Reduce(_, how, over), &[operand]) => self.reduce(operand, *how, over),
            (ExprKind::Select(_, selections), &[operand]) => self.select(operand, selections),
            (ExprKind::Instance(_, index), &[operand]) => self.instance(operand, *index),
            _ => unreachable!("the parser gives every form its number of operands"),
        };
        at(&expr.span, built)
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

    fn accumulate(&mut self, name: &str, resolution: Option<Resolution>) -> Built {
        let node = self.resolved[name];
        let plain = (self.graph.as_counter(node))
            .filter(|counter| counter.event.accumulate.is_none())
            .ok_or_else(|| Fault::NotACounter(name.into()))?;
        let Some(resolution) = resolution else { return Ok(node) };
        if !self.device.accumulates(plain.event.block) {
            return Err(Fault::CannotAccumulate(name.into()));
        }
        let name = format!("accumulate({},{resolution})", plain.name);
        if let Some(&known) = self.resolved.get(&name) {
            return Ok(known);
        }
        let event = Event { accumulate: Some(resolution), ..plain.event };
        let shape = self.graph.shape(node).clone();
        let node = self.graph.counter(Counter { event, name: name.clone() }, &shape, 0)?;
        self.resolved.insert(name, node);
        Ok(node)
    }

    fn reduce(&mut self, operand: NodeId, how: Reduction, over: &Over) -> Built {
        match over {
            Over::All => self.graph.reduce(operand, how, |_| true),
            Over::Dims(dims) => self.graph.reduce(operand, how, |dim| dims.contains(&dim)),
            Over::Instances(count) => {
                let shape = self.graph.shape(operand);
                let first = match shape.axis(Dim::INSTANCE) {
                    Some(axis) => axis
                        .narrowed(|label| label < *count)
                        .ok_or(Fault::IndexOutOfRange(count - 1, axis))?,
                    None => return self.graph.reduce(operand, how, |_| true),
                };
                let picked = shape.with_axis(first);
                let instances = self.graph.select(operand, &picked, &[])?;
                let totals =
                    self.graph.reduce(instances, Reduction::Sum, |dim| dim > Dim::INSTANCE)?;
                self.graph.reduce(totals, how, |_| true)
            }
        }
    }

    fn select(&mut self, operand: NodeId, selections: &[(Dim, Vec<Index>)]) -> Built {
        let shape = self.graph.shape(operand);
        let mut picked = shape.clone();
        let mut dropped = Vec::new();
        for (dim, indexes) in selections {
            let absent = || Fault::NoSuchDimension(*dim, Box::new(shape.clone()));
            picked = picked.with_axis(narrow(shape.axis(*dim).ok_or_else(absent)?, indexes)?);
            if let [Index::One(_)] = indexes[..] {
                dropped.push(*dim);
            }
        }
        self.graph.select(operand, &picked, &dropped)
    }

    /// `X[index]` counts the instances that `X` has, through one XCC after another.
    fn instance(&mut self, operand: NodeId, index: u32) -> Built {
        let shape = self.graph.shape(operand);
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
}

fn narrow(axis: Axis, indexes: &[Index]) -> Result<Axis, Fault> {
    let absent = indexes.iter().flat_map(|index| index.range()).find(|&label| !axis.has(label));
    let picked = axis.narrowed(|label| indexes.iter().any(|index| index.range().contains(&label)));
    match (absent, picked) {
        (None, Some(picked)) => Ok(picked),
        _ => Err(Fault::IndexOutOfRange(absent.unwrap_or_default(), axis)),
    }
}

fn at(span: &Range<usize>, built: Built) -> Result<NodeId, Spanned> {
    built.map_err(|fault| Box::new((fault, span.clone())))
}
