//! The kinds of row in the table of providers.

use super::bytes::{BASE64, Class, URL_SAFE};

static DOTTED: Class = Class::alphanumeric_and("-_.+/=:~|$");

#[derive(Clone, Copy)]
pub enum Alphabet {
    Hex,
    Alphanumeric,
    /// Also `-` and `_`.
    UrlSafe,
    /// Also `+`, `/` and `=`.
    Base64,
    /// Also `.`, `:`, `~`, `|` and `$`.
    Dotted,
}

impl Alphabet {
    pub fn has(self, byte: u8) -> bool {
        match self {
            Self::Hex => byte.is_ascii_hexdigit(),
            Self::Alphanumeric => byte.is_ascii_alphanumeric(),
            Self::UrlSafe => URL_SAFE.has(byte),
            Self::Base64 => URL_SAFE.has(byte) || BASE64.has(byte),
            Self::Dotted => DOTTED.has(byte),
        }
    }
}

pub struct Prefixed {
    pub provider: &'static str,
    pub prefixes: &'static [&'static str],
    pub alphabet: Alphabet,
    /// The minimum length of the text after the prefix.
    pub least_length: usize,
}

pub struct Marked {
    pub provider: &'static str,
    pub mark: &'static str,
    pub alphabet: Alphabet,
    pub least_before: usize,
    pub least_after: usize,
}

pub struct Webhook {
    pub provider: &'static str,
    /// The start of the URL. The rest of the URL is the secret.
    pub start: &'static str,
}

pub const fn prefixed(
    provider: &'static str,
    prefixes: &'static [&'static str],
    alphabet: Alphabet,
    least_length: usize,
) -> Prefixed {
    Prefixed { provider, prefixes, alphabet, least_length }
}

pub const fn marked(
    provider: &'static str,
    mark: &'static str,
    alphabet: Alphabet,
    least_before: usize,
    least_after: usize,
) -> Marked {
    Marked { provider, mark, alphabet, least_before, least_after }
}

pub const fn webhook(provider: &'static str, start: &'static str) -> Webhook {
    Webhook { provider, start }
}
