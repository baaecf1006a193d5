//! The names of kernels and functions, from their symbols.

use crate::limits;
use alloc::string::String;
use core::fmt;

/// Refuses to grow past the limit: back-references let a short symbol stand for terabytes.
struct Bounded(String);

impl fmt::Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0 += text;
        if self.0.len() > limits::DEMANGLED_BYTES { Err(fmt::Error) } else { Ok(()) }
    }
}

/// The name behind a symbol, without `.kd`. One that is not C++, or that would be past
/// [`limits::DEMANGLED_BYTES`], stays as it is.
pub fn demangled(symbol: &str) -> String {
    let symbol = symbol.strip_suffix(".kd").unwrap_or(symbol);
    let mut name = Bounded(String::new());
    // A plain name such as `f` would otherwise be read as a type.
    let is_done = symbol.starts_with("_Z")
        && cpp_demangle::Symbol::new(symbol)
            .is_ok_and(|parsed| parsed.structured_demangle(&mut name, &Default::default()).is_ok());
    if is_done { name.0 } else { symbol.into() }
}
