//! The values in a `Cookie` or `Set-Cookie` header.

use super::bytes::{at, before, is_quote, skip, within};
use super::finding::{Finding, Kind};
use super::literals::JUDGED;
use super::shape::{could_be_random, is_placeholder, is_reference};
use super::vocabulary::any_of;

/// Each generated value in `name=value; name=value`, from `start` to the end of the header.
pub fn cookies(text: &[u8], start: usize, findings: &mut Vec<Finding>) -> usize {
    let end = skip(text, start, |byte| byte >= b' ' && byte != b'\\' && !is_quote(byte));
    let mut position = start;
    for cookie in text[start..end].split(|&byte| byte == b';') {
        if let Some(equals) = cookie.iter().position(|&byte| byte == b'=') {
            let value = cookie[equals + 1..].split(|&byte| byte == b' ').next().unwrap_or_default();
            let is_attribute =
                any_of!("expires domain path samesite max-age").has(cookie[..equals].trim_ascii());
            if value.len() >= 12
                && !is_attribute
                && could_be_random(value)
                && !is_placeholder(value)
                && !is_reference(value)
            {
                let value_start = position + equals + 1;
                findings.push(Finding::new(value_start..value_start + value.len(), Kind::Token));
            }
        }
        position += cookie.len() + 1;
    }
    end
}

/// How many bytes of cookies to read from `start`. Cookies after the next `Cookie:` or `cookie=`
/// are left to the search that starts there.
pub fn cookies_reach(text: &[u8], start: usize) -> usize {
    const LONGEST_HEADER: usize = 8192;
    let header = &within(text, start, LONGEST_HEADER)[start..];
    let starts_another = |&offset: &usize| {
        let is_word = match before(header, offset) {
            b'c' => !at(header, offset.wrapping_sub(2)).is_ascii_alphabetic(),
            initial => initial == b'C',
        };
        is_word && b":=".contains(&at(header, offset + "ookie".len()))
    };
    let next = memchr::memmem::find_iter(header, b"ookie").find(starts_another);
    next.map_or(LONGEST_HEADER, |offset| {
        skip(within(header, offset, JUDGED), offset, |byte| byte > b' ' && byte != b';')
    })
}
