//! Writes a metric out in terms of counters and device constants.

use crate::expr::{self, Expr, ExprKind, Syntax};
use crate::{Catalog, Formula, limits};

/// `text` with every derived metric in it replaced by its definition.
///
/// `None` if a definition is faulty or the result would be past the limits of one expression.
/// Metrics in another syntax keep their names, since their counters mean something else.
pub fn expand(text: &str, catalog: &Catalog) -> Option<Expr> {
    let mut expr = expr::parse(text, Syntax::Native).ok()?;
    let mut bytes_left = limits::EXPRESSION_BYTES;
    substitute(&mut expr, catalog, &mut bytes_left, limits::EXPRESSION_DEPTH)?;
    Some(expr)
}

fn substitute(expr: &mut Expr, catalog: &Catalog, bytes: &mut usize, depth: usize) -> Option<()> {
    let depth = depth.checked_sub(1)?;
    if let ExprKind::Name(name) = &expr.kind
        && let Some(definition) = catalog.get(name)
        && let Formula::Derived { expression, syntax: Syntax::Native } = &definition.formula
    {
        *bytes = bytes.checked_sub(expression.len())?;
        *expr = expr::parse(expression, Syntax::Native).ok()?;
        return substitute(expr, catalog, bytes, depth);
    }
    expr.operands_mut().try_for_each(|operand| substitute(operand, catalog, bytes, depth))
}
