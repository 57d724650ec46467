//! Where a value starts and ends, with quotes or without.

use std::ops::Range;

use super::bytes::{
    Class, at, before, contains, is_quote, skip, skip_back, skip_blanks, starts_with_any, within,
};
use super::code::{is_expression, is_notation};
use super::names::NameHint;
use super::shape::{could_be_random, is_drawn_with_symbols, is_hash};
use super::values::{ValueContext, is_secret};
use super::vocabulary::{Vocabulary, any_of};

/// An unquoted value is judged by this many bytes, and read to its end only if they look like a
/// secret. Otherwise, in minified code, each name's value would be the rest of the line.
pub const JUDGED: usize = 256;

pub static SCHEMES: &Vocabulary =
    any_of!("bearer basic token apikey api-key bot key ssws oauth negotiate ntlm splunk jwt dpop");

/// The inside of the string that opens at `start`. Its quotes may be escaped, as in nested JSON.
#[inline]
pub fn quoted_at(text: &[u8], start: usize) -> Option<Range<usize>> {
    if !matches!(at(text, start), b'"' | b'\'' | b'`' | b'\\') {
        return None;
    }
    let quote_at = skip(within(text, start, 16), start, |byte| byte == b'\\');
    let (escapes, quote) = (quote_at - start, at(text, quote_at));
    if !is_quote(quote) {
        return None;
    }
    let is_triple = at(text, quote_at + 1) == quote && at(text, quote_at + 2) == quote;
    let inside = quote_at + if is_triple { 3 } else { 1 };
    let mut quotes =
        memchr::memchr2_iter(quote, b'\n', &text[inside..]).map(|offset| inside + offset);
    let close = quotes.find(|&index| {
        text[index] == b'\n'
            || (index - skip_back(text, index, |byte| byte == b'\\')) % (2 * escapes + 2) == escapes
    })?;
    (text[close] == quote).then(|| inside..(close - escapes).max(inside))
}

fn unquoted_end(text: &[u8], start: usize) -> usize {
    static IN_FIELD_NAME: Class = Class::alphanumeric_and("_-. ");
    static NEVER_ENDS: Class = Class::alphanumeric_and("_-.:/+=*");
    let starts_next_field = |index: usize| {
        let name_end = IN_FIELD_NAME.skip(within(text, index, 40), index + 1);
        let is_field = at(text, name_end) == b'=' || text[name_end..].starts_with(b"://");
        name_end > index + 1 && is_field || at(text, index + 1) == b'&'
    };
    let ends_at = |index: usize| match text[index] {
        b'&' | b';' | b',' => starts_next_field(index),
        b'<' => at(text, index + 1) == b'/',
        // The end of a signature, as in `def load(password: bytes):`.
        b')' => at(text, index + 1) == b':' && at(text, index + 2) <= b' ',
        byte => byte <= b' ' || byte == b'\\' || is_quote(byte) || byte >= 0xe2,
    };
    let mut end = NEVER_ENDS.skip(text, start.min(text.len()));
    while end < text.len() && !ends_at(end) {
        end = NEVER_ENDS.skip(text, end + 1);
    }
    skip_back(text, end, |byte| b",;.)]}".contains(&byte)).max(start)
}

/// The range of the value at `start`, if that value is a secret.
pub fn value_at(
    text: &[u8],
    start: usize,
    holds: NameHint,
    setting: ValueContext,
) -> Option<Range<usize>> {
    let has_prefix = b"bruNL@".contains(&at(text, start)) && is_quote(at(text, start + 1));
    // Erlang's `<<"text">>`, and Lua's `[[text]]`.
    let prefix =
        if text[start.min(text.len())..].starts_with(b"<<") { 2 } else { usize::from(has_prefix) };
    let bracketed = || {
        let length = memchr::memmem::find(
            within(text, start, 200).get(start..)?.strip_prefix(b"[[")?,
            b"]]",
        )?;
        Some(start + 2..start + 2 + length).filter(|inside| {
            !text[inside.clone()]
                .iter()
                .any(|&byte| is_quote(byte) || byte <= b' ' || byte == b'\\')
        })
    };
    let quoted = quoted_at(text, start + prefix).or_else(bracketed);
    if let Some(drawn) = drawn_with_symbols(text, start, quoted.clone(), holds, setting) {
        return Some(drawn);
    }
    let (range, setting) = match quoted.clone() {
        Some(inside) => (
            inside,
            if matches!(setting, ValueContext::Nearby | ValueContext::Plain) {
                setting
            } else {
                ValueContext::Quoted
            },
        ),
        None => {
            // A truncated string has no closing quote, but still starts with the secret.
            let start = start + usize::from(is_quote(at(text, start)));
            let end = unquoted_end(within(text, start, JUDGED), start);
            let ends_line = matches!(at(text, skip_blanks(text, end)), 0 | b'\r' | b'\n' | b'#');
            (
                start..end,
                if setting == ValueContext::Yaml && !ends_line {
                    ValueContext::Bare
                } else {
                    setting
                },
            )
        }
    };
    let start = after_scheme(text, range.clone()).unwrap_or(range.start);
    let value = &text[start..range.end];
    if value.starts_with(b"***") {
        return None;
    }
    // The value may be the name of the next attribute, as in `password="a" :token="b"`.
    let is_next_name =
        value.ends_with(b"=") && is_quote(at(text, range.end)) && !could_be_random(value);
    let is_added_variable = is_quote(before(text, range.start))
        && quoted.is_none()
        && value.iter().skip(1).all(u8::is_ascii_lowercase);
    // The value may be the code between two strings, as in `"token=" + token + "&"`.
    let is_between_strings = matches!(value, [b' ' | b',' | b'+' | b')' | b';', ..])
        && (value[0] != b'+'
            || value.contains(&b' ')
            || value.ends_with(b"+")
            || is_added_variable);
    let opens_bracket = matches!(value, [b'<' | b'[' | b'{' | b'(', ..]) && !could_be_random(value)
        || value.len() < 4;
    if is_between_strings || opens_bracket {
        return None;
    }
    if !is_next_name && is_secret(value, holds, setting) {
        if quoted.is_none()
            && setting != ValueContext::Plain
            && is_expression(text, start..range.end)
        {
            return None;
        }
        let may_go_on = quoted.is_none() && range.len() > JUDGED / 2;
        return Some(start..if may_go_on { unquoted_end(text, range.start) } else { range.end });
    }
    // A list's first item is judged alone, so that a later variable or path cannot hide a secret.
    let first_item = memchr::memchr3(b',', b';', b'|', value).filter(|_| quoted.is_none())?;
    is_secret(&value[..first_item], NameHint::Maybe, ValueContext::Nearby)
        .then(|| start..start + first_item)
}

/// A generated value with symbols in it: a whole string, or the rest of a setting's line.
fn drawn_with_symbols(
    text: &[u8],
    start: usize,
    quoted: Option<Range<usize>>,
    holds: NameHint,
    setting: ValueContext,
) -> Option<Range<usize>> {
    let rest_of_line = || {
        let is_in_value = |byte: u8| byte.is_ascii_graphic() && !is_quote(byte) && byte != b'\\';
        let end = skip(within(text, start, JUDGED), start.min(text.len()), is_in_value);
        let is_setting = setting == ValueContext::Yaml
            || (setting == ValueContext::Plain && holds == NameHint::Password);
        let is_alone = !b",;".contains(&before(text, end)) && !is_expression(text, start..end);
        (is_setting && matches!(at(text, end), 0 | b'\r' | b'\n') && is_alone).then_some(start..end)
    };
    let shortest =
        if holds == NameHint::Maybe || setting == ValueContext::Nearby { 40 } else { 16 };
    quoted.or_else(rest_of_line).filter(|range| {
        let value = &text[range.clone()];
        (shortest..=JUDGED).contains(&value.len())
            && is_drawn_with_symbols(value)
            && !(is_notation(value) || is_hash(value) || contains(value, "://"))
            && !starts_with_any(value, &["ENC[", "ENC("])
    })
}

/// Where the credential in `Bearer CREDENTIAL` starts.
pub fn after_scheme(text: &[u8], value: Range<usize>) -> Option<usize> {
    let space = value.start + text[value.clone()].iter().take(12).position(|&byte| byte == b' ')?;
    SCHEMES.has(&text[value.start..space]).then_some(space + 1)
}
