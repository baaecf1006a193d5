//! What the `cap`s in a metric mean to its caller: a cap's bound is optional, and may have acted.

use super::graph::Op;
use super::{Metric, MetricError, Resolver};
use crate::expr::Reduction;
use crate::program::Binary;
use alloc::{string::String, vec, vec::Vec};
use hashbrown::HashSet;

impl Resolver<'_> {
    /// The parameters without which `metric` has no value: those that it uses, other than only in
    /// the bound of a `cap`.
    pub fn needed_parameters(&self, metric: &Metric) -> Result<Vec<&String>, MetricError> {
        let (mut unvisited, mut seen) = (vec![self.own(metric)?.node], HashSet::new());
        let mut needed = Vec::new();
        while let Some(node) = unvisited.pop() {
            match self.graph.op(node) {
                _ if !seen.insert(node) => {}
                Op::Parameter(index) => needed.push(&self.parameter_names[index]),
                Op::Binary(Binary::Cap, [capped, _]) => unvisited.push(capped),
                op => unvisited.extend(op.operands()),
            }
        }
        Ok(needed)
    }

    /// A single number that is above 0 where some `cap` in `metric` has lowered its value. There is
    /// none if it has no `cap`.
    pub fn capping(&mut self, metric: &Metric) -> Result<Option<Metric>, MetricError> {
        let fail = |fault| MetricError::of_request(fault, &metric.name);
        let mut total = None;
        for node in self.graph.reachable([self.own(metric)?.node]) {
            let Op::Binary(Binary::Cap, [uncapped, _]) = self.graph.op(node) else { continue };
            let lowered = self.graph.binary(Binary::Less, node, uncapped).map_err(fail)?;
            let count = self.graph.reduce(lowered, Reduction::Sum, |_| true).map_err(fail)?;
            total = Some(match total {
                Some(total) => self.graph.binary(Binary::Add, total, count).map_err(fail)?,
                None => count,
            });
        }
        Ok(total.map(|node| self.named(metric.name.clone(), node.into())))
    }
}
