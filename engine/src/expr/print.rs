//! Expressions as text that parses back to the same tree, spelt as rocprofiler-sdk spells them.

use super::{Expr, ExprKind, Index, Over, Precedence, Reduction, Statistic};
use core::fmt::{self, Display, Formatter};

impl Expr {
    fn precedence(&self) -> Precedence {
        match &self.kind {
            ExprKind::Conditional(_) => Precedence::Conditional,
            ExprKind::Chain(_, rest) => {
                rest.first().map_or(Precedence::Conditional, |(operator, _)| operator.precedence())
            }
            ExprKind::Negate(_) | ExprKind::Instance(..) => Precedence::Sign,
            _ => Precedence::Atom,
        }
    }

    /// Writes it in brackets unless it binds more tightly than `context`.
    fn write_within(&self, context: Precedence, f: &mut Formatter<'_>) -> fmt::Result {
        if self.precedence() > context { self.fmt(f) } else { write!(f, "({self})") }
    }
}

impl Display for Expr {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match &self.kind {
            ExprKind::Number(number) if *number == 0.0 || (1e-5..1e16).contains(number) => {
                write!(f, "{number}")
            }
            ExprKind::Number(number) => write!(f, "{number:e}"),
            ExprKind::Undefined => f.write_str("None"),
            ExprKind::Name(name) => f.write_str(name),
            ExprKind::Accumulate(name, Some(rate)) => write!(f, "accumulate({name}, {rate})"),
            ExprKind::Accumulate(name, None) => write!(f, "accumulate({name}, NONE)"),
            ExprKind::Negate(operand) => {
                f.write_str("-")?;
                operand.write_within(Precedence::Product, f)
            }
            ExprKind::Chain(first, rest) => {
                first.write_within(self.precedence(), f)?;
                rest.iter().try_for_each(|(operator, operand)| {
                    write!(f, " {} ", operator.symbol())?;
                    operand.write_within(self.precedence(), f)
                })
            }
            ExprKind::Call(function, arguments) => {
                write!(f, "{}({})", function.name(), commas(arguments, Expr::fmt))
            }
            ExprKind::Conditional(parts) => {
                let [condition, then, otherwise] = &**parts;
                then.write_within(Precedence::Conditional, f)?;
                f.write_str(" if ")?;
                condition.write_within(Precedence::Conditional, f)?;
                write!(f, " else {otherwise}")
            }
            ExprKind::Reduce(operand, how, over) => write!(f, "reduce({operand}, {how}{over})"),
            ExprKind::Select(operand, selections) => {
                let selections = commas(selections, |(dim, indexes), f| {
                    write!(f, "DIMENSION_{}=[{}]", dim.sdk_name(), commas(indexes, Index::fmt))
                });
                write!(f, "select({operand}, [{selections}])")
            }
            ExprKind::Across(operand, Statistic::Quantile(share)) => {
                write!(f, "QUANTILE({operand}, {share})")
            }
            ExprKind::Across(operand, statistic) => write!(f, "{}({operand})", statistic.name()),
            ExprKind::Instance(operand, instance) => {
                operand.write_within(Precedence::Sign, f)?;
                write!(f, "[{instance}]")
            }
        }
    }
}

/// The last argument of `reduce`, with its comma.
impl Display for Over {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::All => Ok(()),
            Self::Dims(dims) => {
                write!(
                    f,
                    ", [{}]",
                    commas(dims, |dim, f| write!(f, "DIMENSION_{}", dim.sdk_name()))
                )
            }
            Self::Instances(count) => write!(f, ", {count}"),
        }
    }
}

impl Display for Index {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::One(index) => write!(f, "{index}"),
            Self::Range(first, last) => write!(f, "{first}:{last}"),
        }
    }
}

impl Display for Reduction {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

fn commas<T>(items: &[T], write: fn(&T, &mut Formatter<'_>) -> fmt::Result) -> impl Display {
    fmt::from_fn(move |f| {
        items.iter().enumerate().try_for_each(|(position, item)| {
            f.write_str(if position == 0 { "" } else { ", " })?;
            write(item, f)
        })
    })
}
