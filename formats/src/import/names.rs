//! Names as tools and spreadsheets respell them.

use std::borrow::Cow;

/// `name` in capitals, as nearly every counter's is already.
pub fn capitals(name: &str) -> Cow<'_, str> {
    match name.bytes().any(|byte| byte.is_ascii_lowercase()) {
        true => name.to_ascii_uppercase().into(),
        false => name.into(),
    }
}

/// A column's name without its case and punctuation.
pub fn key(name: &[u8]) -> String {
    let mut key = String::with_capacity(name.len());
    key.extend(key_bytes(name).map(char::from));
    key
}

/// Whether `name` has this [`key`].
#[inline]
pub fn has_key(name: &[u8], key: &str) -> bool {
    name.len() >= key.len() && key_bytes(name).eq(key.bytes())
}

#[inline]
fn key_bytes(name: &[u8]) -> impl Iterator<Item = u8> {
    name.iter().filter(|byte| byte.is_ascii_alphanumeric()).map(u8::to_ascii_lowercase)
}
