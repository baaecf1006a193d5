//! The grammar. It recurses only into brackets, signs and conditionals, and counts how deep.

use super::token::{self, Token};
use super::{Expr, ExprKind, Function, Index, Operator, Over, Precedence, Reduction};
use super::{Statistic, Syntax};
use crate::{Dim, Resolution, limits};
use alloc::{boxed::Box, string::String, vec, vec::Vec};
use core::ops::Range;
use nom::Parser as _;
use nom::{bytes::complete::tag, combinator::verify};

/// What is wrong with the text of an expression.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Problem {
    /// Something else should stand here.
    #[error("expected {0}")]
    Expected(&'static str),
    /// This punctuation or keyword should stand here.
    #[error("expected `{0}`")]
    Missing(&'static str),
    /// There is no such function.
    #[error("unknown function; use {}", match .0 {
        Syntax::Native => "reduce, select, accumulate, min or max",
        Syntax::RocprofV1 => "sum, avr, min or max",
        Syntax::Panel => "AVG, SUM, MIN, MAX, STD, MEDIAN, QUANTILE, ROUND, TO_INT or MOD",
    })]
    UnknownFunction(Syntax),
    /// A literal is beyond `f64`.
    #[error("this number is too large; the largest is about 1.8e308")]
    NumberTooLarge,
    /// Comparisons follow each other.
    #[error("comparisons do not chain; write (a < b) * (b < c)")]
    ChainedComparison,
    /// A range ends before it starts.
    #[error("this range is empty; put the smaller index first")]
    BackwardRange,
    /// A `select` names a dimension twice.
    #[error("this dimension is already selected; put its indexes in one list")]
    RepeatedDimension,
    /// The text is past [`limits::EXPRESSION_BYTES`].
    #[error("longer than {} bytes; split it into named metrics", limits::EXPRESSION_BYTES)]
    TooLong,
    /// The nesting is past [`limits::EXPRESSION_DEPTH`].
    #[error("nested more than {} deep; split it into named metrics", limits::EXPRESSION_DEPTH)]
    TooDeep,
}

/// Text that is not an expression.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{problem} (at byte {})", span.start)]
pub struct ParseError {
    /// What is wrong.
    pub problem: Problem,
    /// The bytes at fault.
    pub span: Range<usize>,
}

/// Parses the whole of `text`.
pub fn parse(text: &str, syntax: Syntax) -> Result<Expr, ParseError> {
    if text.len() > limits::EXPRESSION_BYTES {
        return Err(ParseError { problem: Problem::TooLong, span: 0..0 });
    }
    let mut parser =
        Parser { text, rest: token::skip_blank(text, syntax), end: 0, depth: 0, syntax };
    let expr = parser.expression().map_err(|error| *error)?;
    match parser.rest {
        "" => Ok(expr),
        _ => Err(*parser.here(Problem::Expected("an operator or the end of the expression"))),
    }
}

/// The error is boxed to keep the recursive frames small.
type Parsed<T> = Result<T, Box<ParseError>>;

/// Parses the rest of a call's arguments, given the first.
type Arguments<'a> = fn(&mut Parser<'a>, Expr) -> Parsed<ExprKind>;

struct Parser<'a> {
    text: &'a str,
    /// The text from the next token on.
    rest: &'a str,
    /// Where the last token ended.
    end: usize,
    depth: usize,
    syntax: Syntax,
}

impl<'a> Parser<'a> {
    fn position(&self) -> usize {
        self.text.len() - self.rest.len()
    }

    fn take<T>(&mut self, token: impl FnOnce(&'a str) -> Token<'a, T>) -> Option<T> {
        let (rest, value) = token(self.rest).ok()?;
        self.end = self.text.len() - rest.len();
        self.rest = token::skip_blank(rest, self.syntax);
        Some(value)
    }

    #[inline]
    fn eat(&mut self, symbol: &str) -> bool {
        self.rest.starts_with(symbol) && self.take(tag(symbol)).is_some()
    }

    fn keyword(&mut self, keyword: &str) -> bool {
        self.rest.starts_with(keyword)
            && self
                .take(|input| verify(token::word, |word: &str| word == keyword).parse(input))
                .is_some()
    }

    fn word(&mut self) -> Option<&'a str> {
        self.take(if self.syntax == Syntax::Panel { token::panel_word } else { token::word })
    }

    fn expect(&mut self, symbol: &'static str) -> Parsed<()> {
        if self.eat(symbol) { Ok(()) } else { Err(self.here(Problem::Missing(symbol))) }
    }

    /// A word that `meaning` understands.
    fn one_of<T>(&mut self, what: &'static str, meaning: fn(&str) -> Option<T>) -> Parsed<T> {
        self.take(|input| token::word.map_opt(meaning).parse(input))
            .ok_or_else(|| self.here(Problem::Expected(what)))
    }

    /// An error at the next token.
    fn here(&self, problem: Problem) -> Box<ParseError> {
        let character = self.rest.chars().next().map_or(0, char::len_utf8);
        let length = token::word(self.rest).map_or(character, |(_, word)| word.len());
        Box::new(ParseError { problem, span: self.position()..self.position() + length })
    }

    fn since(&self, start: usize, problem: Problem) -> Box<ParseError> {
        Box::new(ParseError { problem, span: start..self.end })
    }

    fn nested(&mut self, parse: fn(&mut Self) -> Parsed<Expr>) -> Parsed<Expr> {
        if self.depth == limits::EXPRESSION_DEPTH {
            return Err(self.here(Problem::TooDeep));
        }
        self.depth += 1;
        let expr = parse(self);
        self.depth -= 1;
        expr
    }

    fn expression(&mut self) -> Parsed<Expr> {
        let first = self.operation()?;
        self.conditional(first)
    }

    /// `first if c else b` and `first ? a : b`, or just `first`.
    fn conditional(&mut self, first: Expr) -> Parsed<Expr> {
        let start = first.span.start;
        let parts = if self.keyword("if") {
            let condition = self.nested(Self::operation)?;
            if !self.keyword("else") {
                return Err(self.here(Problem::Missing("else")));
            }
            [condition, first, self.nested(Self::expression)?]
        } else if self.eat("?") {
            let then = self.nested(Self::expression)?;
            self.expect(":")?;
            [first, then, self.nested(Self::expression)?]
        } else {
            return Ok(first);
        };
        Ok(Expr { kind: ExprKind::Conditional(Box::new(parts)), span: start..self.end })
    }

    fn operation(&mut self) -> Parsed<Expr> {
        let first = self.operand()?;
        let mut rest = Vec::new();
        let mut compared = false;
        while let Some(operator) = self.operator(&mut compared)? {
            rest.push((operator, self.operand()?));
        }
        let expr = group(first, rest);
        Ok(if self.syntax == Syntax::Panel { without_none_test(expr) } else { expr })
    }

    fn operator(&mut self, compared: &mut bool) -> Parsed<Option<Operator>> {
        let start = self.position();
        let operator = self.take(token::operator);
        let compares = operator.is_some_and(|found| found.precedence() == Precedence::Comparison);
        if compares && core::mem::replace(compared, true) {
            return Err(self.since(start, Problem::ChainedComparison));
        }
        Ok(operator)
    }

    fn operand(&mut self) -> Parsed<Expr> {
        let start = self.position();
        let kind = if self.eat("(") {
            self.bracketed()
        } else if self.eat("-") {
            self.nested(Self::operand).map(|operand| ExprKind::Negate(Box::new(operand)))
        } else if let Some(word) = self.word() {
            if self.eat("(") { self.call(word, start) } else { Ok(name(word)) }
        } else {
            self.number()
        };
        self.indexed(kind?, start)
    }

    fn bracketed(&mut self) -> Parsed<ExprKind> {
        let inner = self.nested(Self::expression)?;
        self.expect(")").map(|()| inner.kind)
    }

    fn number(&mut self) -> Parsed<ExprKind> {
        let start = self.position();
        match self.take(token::number) {
            Some(number) if number.is_finite() => Ok(ExprKind::Number(number)),
            Some(_) => Err(self.since(start, Problem::NumberTooLarge)),
            None => Err(self.here(Problem::Expected("a number, a name or `(`"))),
        }
    }

    fn indexed(&mut self, kind: ExprKind, start: usize) -> Parsed<Expr> {
        let operand = Expr { kind, span: start..self.end };
        // A sign's operand has already taken its index; a second one would escape the depth limit.
        if self.text[start..].starts_with('-') || !self.eat("[") {
            return Ok(operand);
        }
        let instance = self.index()?;
        self.expect("]")?;
        Ok(Expr { kind: ExprKind::Instance(Box::new(operand), instance), span: start..self.end })
    }

    /// The arguments and closing bracket of a call.
    fn call(&mut self, function: &str, start: usize) -> Parsed<ExprKind> {
        if function == "accumulate" && self.syntax != Syntax::Panel {
            return self.accumulate();
        }
        let Some(rest) = Self::after_first_argument(function, self.syntax) else {
            let span = start..start + function.len();
            return Err(Box::new(ParseError {
                problem: Problem::UnknownFunction(self.syntax),
                span,
            }));
        };
        let first = self.nested(Self::expression)?;
        let kind = rest(self, first)?;
        self.expect(")").map(|()| kind)
    }

    fn after_first_argument(function: &str, syntax: Syntax) -> Option<Arguments<'a>> {
        use Syntax::{Native, Panel, RocprofV1};
        Some(match (function, syntax) {
            ("reduce", Native | RocprofV1) => Self::reduce,
            ("select", Native | RocprofV1) => Self::select,
            ("min", Native | Panel) => |p, x| p.second_argument(Function::Min, x),
            ("max", Native | Panel) => |p, x| p.second_argument(Function::Max, x),
            ("cap", Native) => |p, x| p.second_argument(Function::Cap, x),
            ("sum", RocprofV1) => |p, x| p.over_instances(x, Reduction::Sum),
            ("avr", RocprofV1) => |p, x| p.over_instances(x, Reduction::Mean),
            ("min", RocprofV1) => |p, x| p.over_instances(x, Reduction::Min),
            ("max", RocprofV1) => |p, x| p.over_instances(x, Reduction::Max),
            ("SUM", Panel) => |_, x| across(x, Statistic::Sum),
            ("AVG", Panel) => |_, x| across(x, Statistic::Mean),
            ("STD", Panel) => |_, x| across(x, Statistic::StdDev),
            ("MEDIAN", Panel) => |_, x| across(x, Statistic::Quantile(0.5)),
            ("QUANTILE", Panel) => Self::quantile,
            ("MIN", Panel) => |p, x| p.extreme(x, Statistic::Min, Function::Min),
            ("MAX", Panel) => |p, x| p.extreme(x, Statistic::Max, Function::Max),
            ("ROUND", Panel) => |p, x| p.second_argument(Function::Round, x),
            ("MOD", Panel) => |p, x| p.second_argument(Function::Remainder, x),
            ("TO_INT", Panel) | ("trunc", Native | Panel) => {
                |_, x| Ok(ExprKind::Call(Function::Truncate, vec![x]))
            }
            // The second argument only decides whether rocprof-compute warns.
            ("NOISE_CLAMP", Panel) => |p, x| {
                p.expect(",")?;
                p.nested(Self::expression)?;
                Ok(ExprKind::Call(Function::Max, vec![x, ExprKind::Number(0.0).into()]))
            },
            _ => return None,
        })
    }

    fn second_argument(&mut self, function: Function, first: Expr) -> Parsed<ExprKind> {
        self.expect(",")?;
        Ok(ExprKind::Call(function, vec![first, self.nested(Self::expression)?]))
    }

    /// `MIN` and `MAX` run over dispatches when they have one argument.
    fn extreme(&mut self, first: Expr, of_one: Statistic, of_two: Function) -> Parsed<ExprKind> {
        if self.rest.starts_with(',') {
            self.second_argument(of_two, first)
        } else {
            across(first, of_one)
        }
    }

    fn quantile(&mut self, operand: Expr) -> Parsed<ExprKind> {
        self.expect(",")?;
        match self.take(|input| verify(token::number, |&share| share <= 1.0).parse(input)) {
            Some(share) => across(operand, Statistic::Quantile(share)),
            None => Err(self.here(Problem::Expected("a number from 0 to 1"))),
        }
    }

    fn accumulate(&mut self) -> Parsed<ExprKind> {
        let counter = self.one_of("the name of a counter", |word| Some(String::from(word)))?;
        self.expect(",")?;
        let resolution = self.one_of("HIGH_RES, LOW_RES or NONE", |word| {
            match word.to_ascii_uppercase().as_str() {
                "HIGH_RES" => Some(Some(Resolution::High)),
                "LOW_RES" => Some(Some(Resolution::Low)),
                "NONE" => Some(None),
                _ => None,
            }
        })?;
        self.expect(")").map(|()| ExprKind::Accumulate(counter, resolution))
    }

    fn reduce(&mut self, operand: Expr) -> Parsed<ExprKind> {
        self.expect(",")?;
        let reduction = self.one_of("a reduction: sum, min, max or avr", |word| {
            Reduction::ALL.into_iter().find(|reduction| reduction.name().eq_ignore_ascii_case(word))
        })?;
        let over =
            match self.rest.strip_prefix(',').map(|rest| token::skip_blank(rest, self.syntax)) {
                None => Over::All,
                Some(rest) if rest.starts_with(|c: char| c.is_ascii_digit()) => {
                    return self.over_instances(operand, reduction);
                }
                Some(_) => Over::Dims(self.expect(",").and_then(|()| self.list(Self::dimension))?),
            };
        Ok(ExprKind::Reduce(Box::new(operand), reduction, over))
    }

    fn over_instances(&mut self, operand: Expr, reduction: Reduction) -> Parsed<ExprKind> {
        self.expect(",")?;
        let count = self
            .take(|input| verify(token::index, |&count| count > 0).parse(input))
            .ok_or_else(|| self.here(Problem::Expected("a number of instances, 1 or more")))?;
        Ok(ExprKind::Reduce(Box::new(operand), reduction, Over::Instances(count)))
    }

    fn select(&mut self, operand: Expr) -> Parsed<ExprKind> {
        self.expect(",")?;
        let mut seen = Vec::new();
        let selections = self.list(|parser| {
            let start = parser.position();
            let dim = parser.dimension()?;
            if seen.contains(&dim) {
                return Err(parser.since(start, Problem::RepeatedDimension));
            }
            seen.push(dim);
            parser.expect("=")?;
            Ok((dim, parser.list(Self::index_or_range)?))
        })?;
        Ok(ExprKind::Select(Box::new(operand), selections))
    }

    fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        self.expect("[")?;
        let mut items = vec![item(self)?];
        while self.eat(",") {
            items.push(item(self)?);
        }
        self.expect("]").map(|()| items)
    }

    fn dimension(&mut self) -> Parsed<Dim> {
        self.one_of("a dimension: XCC, AID, INSTANCE, SE, SA or WGP", Dim::from_name)
    }

    fn index(&mut self) -> Parsed<u32> {
        self.take(token::index).ok_or_else(|| self.here(Problem::Expected("an index, such as 0")))
    }

    fn index_or_range(&mut self) -> Parsed<Index> {
        let start = self.position();
        let first = self.index()?;
        if !self.eat(":") {
            return Ok(Index::One(first));
        }
        match self.index()? {
            last if last < first => Err(self.since(start, Problem::BackwardRange)),
            last => Ok(Index::Range(first, last)),
        }
    }
}

fn across(operand: Expr, statistic: Statistic) -> Parsed<ExprKind> {
    Ok(ExprKind::Across(Box::new(operand), statistic))
}

/// Panels are Python, where no number equals `None`.
fn without_none_test(expr: Expr) -> Expr {
    let ExprKind::Chain(_, links) = &expr.kind else { return expr };
    match links[..] {
        [
            (
                operator @ (Operator::Equal | Operator::NotEqual),
                Expr { kind: ExprKind::Undefined, .. },
            ),
        ] => Expr { kind: ExprKind::Number((operator == Operator::NotEqual).into()), ..expr },
        _ => expr,
    }
}

fn name(word: &str) -> ExprKind {
    if word == "None" { ExprKind::Undefined } else { ExprKind::Name(word.into()) }
}

/// Turns a flat run of operators into chains, splitting at the loosest ones.
fn group(first: Expr, rest: Vec<(Operator, Expr)>) -> Expr {
    let Some(loosest) = rest.iter().map(|(operator, _)| operator.precedence()).min() else {
        return first;
    };
    if rest.iter().all(|(operator, _)| operator.precedence() == loosest) {
        let span = first.span.start..rest[rest.len() - 1].1.span.end;
        return Expr { kind: ExprKind::Chain(Box::new(first), rest), span };
    }
    let mut rest = rest.into_iter().peekable();
    let tighter = |(operator, _): &(Operator, Expr)| operator.precedence() > loosest;
    let first = group(first, core::iter::from_fn(|| rest.next_if(tighter)).collect());
    let mut span = first.span.clone();
    let mut links = Vec::new();
    while let Some((operator, operand)) = rest.next() {
        let operand = group(operand, core::iter::from_fn(|| rest.next_if(tighter)).collect());
        span.end = operand.span.end;
        links.push((operator, operand));
    }
    Expr { kind: ExprKind::Chain(Box::new(first), links), span }
}
