//! Follows references from metric to metric, on a stack of our own so that no chain is too long.

use super::coverage::Coverage;
use super::summed::{Term, Total};
use super::{Fault, MetricError, Resolver};
use crate::expr::{self, Expr, ExprKind, Syntax};
use crate::{Block, Counter, CounterEvent, Formula, suggest::nearest};
use alloc::{
    borrow::Cow,
    string::{String, ToString},
    sync::Arc,
    vec::Vec,
};
use core::ops::Range;
use hashbrown::HashSet;

/// An expression that waits for the names in it.
struct Waiting<'t> {
    /// The metric that it defines; `None` for the request itself.
    name: Option<String>,
    text: Cow<'t, str>,
    syntax: Syntax,
    expr: Expr,
    /// Names still to look up, the last first.
    references: Vec<(String, Range<usize>)>,
}

impl Waiting<'_> {
    fn error(&self, fault: Fault, span: Range<usize>) -> MetricError {
        MetricError::new(fault, self.name.as_deref(), &self.text, span)
    }
}

impl Resolver<'_> {
    /// `prefix` goes before each column that a panel formula itself names.
    pub(crate) fn resolve(
        &mut self,
        text: &str,
        syntax: Syntax,
        prefix: &str,
    ) -> Result<Term, MetricError> {
        let mut users = Vec::new();
        let request = self.waiting(None, text.into(), syntax, prefix)?;
        let result = self.resolve_from(request, &mut users);
        if let Err(error) = &result {
            // Remembered, so that checking a whole catalog walks each broken chain once.
            let names = users.into_iter().filter_map(|user| user.name);
            self.broken.extend(names.map(|name| (name, error.clone())));
        }
        result
    }

    fn waiting<'t>(
        &mut self,
        name: Option<&str>,
        text: Cow<'t, str>,
        syntax: Syntax,
        prefix: &str,
    ) -> Result<Waiting<'t>, MetricError> {
        let mut expr = expr::parse(&text, syntax)
            .map_err(|error| MetricError::new(error.problem.into(), name, &text, error.span))?;
        let mut references = Vec::new();
        let mut unvisited = Vec::with_capacity(16);
        unvisited.push(&mut expr);
        while let Some(expr) = unvisited.pop() {
            self.name_parameter(expr, syntax, prefix);
            if let ExprKind::Name(name) | ExprKind::Accumulate(name, _) = &expr.kind
                && !self.resolved.contains_key(name)
            {
                references.push((name.clone(), expr.span.clone()));
            }
            unvisited.extend(expr.operands_mut());
        }
        references.sort_by_key(|(_, span)| core::cmp::Reverse(span.start));
        Ok(Waiting { name: name.map(String::from), text, syntax, expr, references })
    }

    /// Turns `expr` into the name of a parameter, if it is a panel's column or a declared `X[i]`.
    fn name_parameter(&mut self, expr: &mut Expr, syntax: Syntax, prefix: &str) {
        let is_column = |name: &str| syntax == Syntax::Panel && !name.starts_with('$');
        match &mut expr.kind {
            ExprKind::Name(name) if is_column(name) => {
                name.insert_str(0, prefix);
                self.declare_parameter(name);
            }
            ExprKind::Instance(operand, index) if let ExprKind::Name(counter) = &operand.kind => {
                let name = [prefix, counter, "[", &index.to_string(), "]"].concat();
                if is_column(counter) {
                    self.declare_parameter(&name);
                }
                if self.parameters.contains_key(&name) {
                    expr.kind = ExprKind::Name(name);
                }
            }
            _ => {}
        }
    }

    fn resolve_from<'t>(
        &mut self,
        mut current: Waiting<'t>,
        users: &mut Vec<Waiting<'t>>,
    ) -> Result<Term, MetricError> {
        let mut started = HashSet::new();
        loop {
            let Some((name, span)) = current.references.pop() else {
                let term = (self.build(&current.expr, current.syntax))
                    .map_err(|spanned| current.error(spanned.0, spanned.1))?;
                self.resolved.extend(current.name.map(|name| (name, term.clone())));
                match users.pop() {
                    Some(user) => current = user,
                    None => return Ok(term),
                }
                continue;
            };
            if self.resolved.contains_key(&name) {
                continue;
            }
            if let Some(error) = self.broken.get(&name) {
                return Err(error.clone());
            }
            let parameter = self.parameters.get(name.as_str()).copied();
            if parameter.is_none() && !started.insert(name.clone()) {
                let open = users.iter().chain([&current]).filter_map(|user| user.name.clone());
                let mut path: Vec<_> = open.skip_while(|open| *open != name).collect();
                path.push(name);
                return Err(current.error(Fault::Cycle(path), span));
            }
            let definition = if parameter.is_some() { None } else { self.catalog.get(&name) };
            let leaf = match (parameter, definition.as_deref().map(|found| &found.formula)) {
                (Some(index), _) => self.graph.parameter(index).map(Term::from),
                (None, Some(Formula::Derived { expression, syntax })) => {
                    let used =
                        self.waiting(Some(&name), String::from(&**expression).into(), *syntax, "")?;
                    users.push(core::mem::replace(&mut current, used));
                    continue;
                }
                (None, Some(Formula::Counter { block, event, skip_empty_slots })) => {
                    self.hardware_counter(&name, block, *event, *skip_empty_slots)
                }
                (None, Some(Formula::Faulty(why))) => {
                    Err(Fault::BadDefinition(String::from(&**why)))
                }
                (None, None) => self.device_constant(&name),
            };
            self.resolved.insert(name, leaf.map_err(|fault| current.error(fault, span))?);
        }
    }

    fn hardware_counter(
        &mut self,
        name: &str,
        block: &str,
        number: u32,
        skip: bool,
    ) -> Result<Term, Fault> {
        let unknown = || Fault::UnknownBlock { counter: name.into(), block: block.into() };
        let block = self.device.block_named(block).ok_or_else(unknown)?;
        let event = CounterEvent { block: block.id, number, accumulate: None };
        let empty_slots = if skip { block.empty_slots } else { 0 };
        self.new_counter(Counter { event, name: name.into() }, block, empty_slots)
    }

    pub(super) fn new_counter(
        &mut self,
        counter: Counter,
        block: &Block,
        empty_slots: u32,
    ) -> Result<Term, Fault> {
        let summed = self.summed.get(&counter.event).map_or(&[][..], Vec::as_slice);
        let stored = block.shape.keeping(|dim| !summed.contains(&dim));
        let over = block.shape.keeping(|dim| summed.contains(&dim) && block.shape.extent(dim) > 1);
        let coverage = if block.may_lack_instances { Coverage::Partial } else { Coverage::Full };
        if over.size() == 1 {
            let node = self.graph.counter(counter, &stored, empty_slots)?;
            return Ok(Term { coverage, ..node.into() });
        }
        let node = self.graph.counter(counter.clone(), &stored, 0)?;
        let total = Total { over, counter, is_time: block.counts_time, empty_slots };
        Ok(Term { total: Some(Arc::new(total)), coverage, ..node.into() })
    }

    fn device_constant(&mut self, name: &str) -> Result<Term, Fault> {
        if let Some(&value) = self.device.constants.get(name) {
            return self.constant(value);
        }
        let constants = self.device.constants.keys().map(|name| Cow::Borrowed(&**name));
        let parameters = self.parameter_names.iter().filter(|name| !name.is_empty());
        let parameters = parameters.map(|name| Cow::Borrowed(name.as_str()));
        let known = self.catalog.names().chain(constants).chain(parameters);
        let known = known.take(self.suggestion_work).inspect(|_| self.suggestion_work -= 1);
        Err(Fault::UnknownName {
            name: name.into(),
            arch: self.device.arch.clone(),
            nearest: nearest(name, known).map(Cow::into_owned),
        })
    }
}
