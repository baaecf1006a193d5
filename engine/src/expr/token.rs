//! The smallest pieces of an expression. Each parser starts at its token and stops right after it.

use super::{Operator, Syntax};
use nom::branch::alt;
use nom::bytes::complete::{tag, take_till, take_while, take_while1};
use nom::character::complete::{char, digit0, digit1, one_of, satisfy};
use nom::combinator::{cond, opt};
use nom::multi::many0_count;
use nom::{IResult, Parser};

pub type Token<'a, T> = IResult<&'a str, T, ()>;

/// The text that `parser` matches. nom's own `recognize` loses digits that end the input.
fn recognize<'a>(
    mut parser: impl Parser<&'a str, Error = ()>,
) -> impl FnMut(&'a str) -> Token<'a, &'a str> {
    move |input| parser.parse(input).map(|(rest, _)| (rest, &input[..input.len() - rest.len()]))
}

/// What follows any white space and comments.
pub fn skip_blank(input: &str, syntax: Syntax) -> &str {
    let input = input.trim_start();
    if !input.starts_with(['/', '#']) {
        return input;
    }
    // Panels are Python, in which `//` divides. What follows it must not be dropped in silence.
    let slashes = cond(syntax != Syntax::Panel, tag("//")).map_opt(|found| found);
    let comment = recognize((alt((slashes, tag("#"))), take_till(|c| c == '\n')));
    let blank: Token<'_, _> =
        many0_count(alt((take_while1(char::is_whitespace), comment))).parse(input);
    blank.map_or(input, |(rest, _)| rest)
}

pub fn word(input: &str) -> Token<'_, &str> {
    let first = satisfy(|c| c.is_alphabetic() || c == '_');
    recognize((first, take_while(|c: char| c.is_alphanumeric() || c == '_'))).parse(input)
}

/// A word, or a `$variable` of the panel language.
pub fn panel_word(input: &str) -> Token<'_, &str> {
    recognize((opt(char('$')), word)).parse(input)
}

pub fn number(input: &str) -> Token<'_, f64> {
    let whole_first = recognize((digit1, opt((char('.'), digit0))));
    let mantissa = alt((whole_first, recognize((char('.'), digit1))));
    let exponent = (one_of("eE"), opt(one_of("+-")), digit1);
    recognize((mantissa, opt(exponent))).map_res(str::parse).parse(input)
}

pub fn index(input: &str) -> Token<'_, u32> {
    nom::character::complete::u32(input)
}

#[inline]
pub fn operator(input: &str) -> Token<'_, Operator> {
    Operator::ALL
        .into_iter()
        .find_map(|operator| Some((input.strip_prefix(operator.symbol())?, operator)))
        .ok_or(nom::Err::Error(()))
}
