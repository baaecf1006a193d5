//! Follows references from metric to metric, on a stack of our own so that no chain is too long.

use super::graph::{Built, NodeId};
use super::{Fault, MetricError, Resolver};
use crate::expr::{self, Expr, ExprKind, Syntax};
use crate::{Counter, Event, Formula, nearest};
use alloc::{borrow::Cow, string::String, vec, vec::Vec};
use core::ops::Range;
use hashbrown::HashSet;

/// An expression that waits for the names in it.
struct Waiting {
    /// The metric that it defines; `None` for the request itself.
    name: Option<String>,
    text: String,
    syntax: Syntax,
    expr: Expr,
    /// Names still to look up, the last first.
    references: Vec<(String, Range<usize>)>,
}

impl Waiting {
    fn new(name: Option<&str>, text: &str, syntax: Syntax) -> Result<Self, MetricError> {
        let expr = expr::parse(text, syntax)
            .map_err(|error| MetricError::new(error.problem.into(), name, text, error.span))?;
        let mut references = Vec::new();
        let mut unvisited = vec![&expr];
        while let Some(expr) = unvisited.pop() {
            if let ExprKind::Name(name) | ExprKind::Accumulate(name, _) = &expr.kind {
                references.push((name.clone(), expr.span.clone()));
            }
            unvisited.extend(expr.operands());
        }
        references.sort_by_key(|(_, span)| core::cmp::Reverse(span.start));
        Ok(Self { name: name.map(String::from), text: text.into(), syntax, expr, references })
    }

    fn error(&self, fault: Fault, span: Range<usize>) -> MetricError {
        MetricError::new(fault, self.name.as_deref(), &self.text, span)
    }
}

impl Resolver<'_> {
    pub(super) fn resolve(&mut self, text: &str, syntax: Syntax) -> Result<NodeId, MetricError> {
        let mut users = Vec::new();
        let result = self.resolve_from(Waiting::new(None, text, syntax)?, &mut users);
        if let Err(error) = &result {
            // Remembered, so that checking a whole catalog walks each broken chain once.
            let names = users.into_iter().filter_map(|user| user.name);
            self.broken.extend(names.map(|name| (name, error.clone())));
        }
        result
    }

    fn resolve_from(
        &mut self,
        mut current: Waiting,
        users: &mut Vec<Waiting>,
    ) -> Result<NodeId, MetricError> {
        let mut started = HashSet::new();
        loop {
            let Some((name, span)) = current.references.pop() else {
                let node = (self.build(&current.expr, current.syntax))
                    .map_err(|spanned| current.error(spanned.0, spanned.1))?;
                self.resolved.extend(current.name.map(|name| (name, node)));
                match users.pop() {
                    Some(user) => current = user,
                    None => return Ok(node),
                }
                continue;
            };
            if self.resolved.contains_key(&name) {
                continue;
            }
            if let Some(error) = self.broken.get(&name) {
                return Err(error.clone());
            }
            if !started.insert(name.clone()) {
                let open = users.iter().chain([&current]).filter_map(|user| user.name.clone());
                let mut path: Vec<_> = open.skip_while(|open| *open != name).collect();
                path.push(name);
                return Err(current.error(Fault::Cycle(path), span));
            }
            let parameter = self.parameters.get(name.as_str()).copied();
            let definition = self.catalog.get(&name);
            let leaf = match (parameter, definition.as_deref().map(|found| &found.formula)) {
                (Some(index), _) => self.graph.parameter(index),
                (None, Some(Formula::Derived { expression, syntax })) => {
                    let used = Waiting::new(Some(&name), expression, *syntax)?;
                    users.push(core::mem::replace(&mut current, used));
                    continue;
                }
                (None, Some(Formula::Counter { block, event, skip_empty_slots })) => {
                    self.hardware_counter(&name, block, *event, *skip_empty_slots)
                }
                (None, None) => self.device_constant(&name),
            };
            self.resolved.insert(name, leaf.map_err(|fault| current.error(fault, span))?);
        }
    }

    fn hardware_counter(&mut self, name: &str, block: &str, number: u32, skip: bool) -> Built {
        let unknown = || Fault::UnknownBlock { counter: name.into(), block: block.into() };
        let block = self.device.block_named(block).ok_or_else(unknown)?;
        let event = Event { block: block.id, number, accumulate: None };
        let empty_slots = if skip { block.empty_slots } else { 0 };
        self.graph.counter(Counter { event, name: name.into() }, &block.shape, empty_slots)
    }

    fn device_constant(&mut self, name: &str) -> Built {
        if let Some(&value) = self.device.constants.get(name) {
            return self.graph.constant(value);
        }
        let constants = self.device.constants.keys().map(|name| Cow::Borrowed(&**name));
        let parameters = self.parameters.keys().map(|name| Cow::Borrowed(name.as_str()));
        let known = self.catalog.names().chain(constants).chain(parameters);
        Err(Fault::UnknownName {
            name: name.into(),
            arch: self.device.arch.clone(),
            nearest: nearest(name, known).map(Cow::into_owned),
        })
    }
}
