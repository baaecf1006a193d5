//! Tables with a `placeholder_range`, whose rows repeat for each instance, such as an L2 channel.
//!
//! Where the placeholder only picks the instance of columns, as in `TCC_HIT[::_1]`, the rows stay
//! templates and are compiled once. Any other table is written out.

use super::row::{Row, Template, filled};
use std::num::NonZeroUsize;
use wavetally_engine::expr::{self, Expr, ExprKind, Syntax};

/// The rows that stand for `count` instances of `rows`.
pub fn repeated(rows: Vec<Row>, placeholder: &str, count: usize) -> Vec<Row> {
    let formulas_of = |row: &Row, instance| {
        let fill = |(heading, text): &(Option<String>, String)| {
            (heading.clone(), filled(text, placeholder, instance))
        };
        row.formulas.iter().map(fill).collect()
    };
    let mut formulas = rows.iter().flat_map(|row| &row.formulas);
    if let Some(instances) = NonZeroUsize::new(count).filter(|count| count.get() > 1)
        && formulas.all(|(_, text)| only_picks_instance(text, placeholder))
    {
        let template = Template { placeholder: placeholder.into(), instances, rows: rows.len() };
        let as_template =
            |row| Row { formulas: formulas_of(&row, 0), template: Some(template.clone()), ..row };
        return rows.into_iter().map(as_template).collect();
    }
    let written_out = |instance, row: &Row| Row {
        number: instance * rows.len() + row.number,
        name: filled(&row.name, placeholder, instance),
        formulas: formulas_of(row, instance),
        ..row.clone()
    };
    // A table without rows may have any count.
    let instances = if rows.is_empty() { 0..0 } else { 0..count };
    instances.flat_map(|instance| rows.iter().map(move |row| written_out(instance, row))).collect()
}

/// Whether the formula of instance 1 is that of instance 0, but for each column's index.
fn only_picks_instance(formula: &str, placeholder: &str) -> bool {
    let of = |instance| expr::parse(&filled(formula, placeholder, instance), Syntax::Panel);
    match (of(0), of(1)) {
        (Ok(mut first), Ok(second)) => move_to_second_instance(&mut first) && first == second,
        // A typo stays in the template, so that it is reported once.
        (first, second) => first.is_err() && second.is_err(),
    }
}

/// Turns each `X[0]` into `X[1]`, and says whether nothing else has an index.
fn move_to_second_instance(expr: &mut Expr) -> bool {
    let ExprKind::Instance(operand, index) = &mut expr.kind else {
        return expr.operands_mut().all(move_to_second_instance);
    };
    let is_column = matches!(&operand.kind, ExprKind::Name(name) if !name.starts_with('$'));
    is_column && std::mem::replace(index, 1) == 0
}
