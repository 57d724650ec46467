//! Recognises code that only looks like a secret: an expression, a type, a flag or a regex.

use std::ops::Range;

use super::bytes::{at, before, contains, line_before, line_end, skip, skip_blanks, within};
use super::shape::{has_word, words};
use super::vocabulary::any_of;

/// How far the brackets of a call are followed.
const LONGEST_CALL: usize = 200;
/// A longer run of letters and digits in one name is more likely generated.
const LONGEST_PART: usize = 24;

fn is_in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_.:".contains(&byte)
}

/// `splitUserInfo`, `FormatInt`: letters whose every run is a word.
pub fn is_camel_case(name: &[u8]) -> bool {
    let is_word = |word: &[u8]| word.len() >= 2 && word[1..].iter().all(u8::is_ascii_lowercase);
    name.iter().all(u8::is_ascii_alphabetic)
        && words(name).all(is_word)
        && (2..=name.len() / 4).contains(&words(name).count())
}

/// Each part is in one case, or in camel case, with digits only at its end: `ed25519.PrivateKey`.
fn is_identifier(name: &[u8]) -> bool {
    let is_regular = |part: &[u8]| {
        let letters = &part
            [..part.iter().rposition(|byte| !byte.is_ascii_digit()).map_or(0, |last| last + 1)];
        let is_one_case = letters.iter().all(u8::is_ascii_uppercase)
            || letters.iter().skip(1).all(u8::is_ascii_lowercase);
        part.len() <= LONGEST_PART && (is_one_case || is_camel_case(letters))
    };
    !at(name, 0).is_ascii_digit() && name.split(|byte| b"_.:".contains(byte)).all(is_regular)
}

/// Whether the unquoted value at `value` is source code, judging by its whole line.
pub fn is_expression(text: &[u8], value: Range<usize>) -> bool {
    let line = &text[..line_end(within(text, value.start, LONGEST_CALL), value.start)];
    let mut start = skip(line, value.start, |byte| b"&*(".contains(&byte));
    // Go's `[]string{` and `[2]string{`.
    let size_end = skip(line, (start + 1).min(line.len()), |byte| byte.is_ascii_digit());
    if at(line, start) == b'[' && at(line, size_end) == b']' {
        start = size_end + 1;
    }
    let end = skip(line, start, is_in_name);
    let name = &line[start..end];
    if calls_a_method(&line[value.start..line.len().min(value.end + 1)]) {
        return true;
    }
    // `base64.b32decode(`
    let is_qualified_call = at(line, end) == b'('
        && name.contains(&b'.')
        && name.iter().all(|byte| !byte.is_ascii_uppercase());
    if name.is_empty() || !(is_qualified_call || is_identifier(name)) {
        return false;
    }
    let is_qualified = name.iter().any(|byte| b"_.:".contains(byte));
    match at(line, end) {
        b'(' | b'[' | b'{' => {
            (is_qualified || name.len() >= 3)
                && has_brackets_of_code(&line[end..], start > value.start)
        }
        b')' if end < value.end => {
            is_qualified || start > value.start || any_of!("None null nil true false").has(name)
        }
        _ if end < value.end => false,
        _ => is_declared_type(line, end) || (is_qualified && is_named_in_code(line, start..end)),
    }
}

/// `).or_insert(`, `.String()`
fn calls_a_method(code: &[u8]) -> bool {
    memchr::memchr_iter(b'.', code).any(|dot| {
        let end = skip(code, dot + 1, |byte| byte.is_ascii_alphabetic() || byte == b'_');
        let is_call = end > dot + 3 && at(code, end) == b'(';
        is_call && (before(code, dot) == b')' || at(code, end + 1) == b')')
    })
}

/// Whether the brackets close on this line, or are left open as in a multi-line call.
fn has_brackets_of_code(rest: &[u8], is_inside_one: bool) -> bool {
    let mut depth = 0;
    for (index, byte) in rest.iter().enumerate() {
        match byte {
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' if depth == 1 => {
                return !at(rest, index + 1).is_ascii_alphanumeric();
            }
            b')' | b']' | b'}' => depth -= 1,
            _ => {}
        }
    }
    is_inside_one || rest.trim_ascii_end().last().is_some_and(|last| b"([{,".contains(last))
}

/// `NAME: Type = 7`
fn is_declared_type(line: &[u8], end: usize) -> bool {
    line[end..].starts_with(b" = ")
}

/// A name such as `my_pass_2024` could be a password, so this requires other evidence of code.
fn is_named_in_code(line: &[u8], name: Range<usize>) -> bool {
    let (spelling, lead) = (&line[name.clone()], line_before(line, name.start, 120));
    let member =
        spelling.rsplit(|&byte| byte == b'.').next().filter(|last| last.len() < spelling.len());
    let is_a_statement = before(line, name.start) == b' '
        && (at(line, skip_blanks(line, name.end)) == b';' || contains(lead, ":= "));
    let opens_as_code = words(lead)
        .next()
        .is_some_and(|word| any_of!("let const var pub type func def fn").has(word));
    spelling[0] == b'_'
        || contains(spelling, "::")
        || member.is_some_and(|last| {
            is_camel_case(last) || has_word(last, any_of!("key token secret password passwd"))
        })
        || is_a_statement
        || opens_as_code
}

/// Whether a value is a flag, a regex, or a hex or dotted number, regardless of its context.
pub fn is_notation(value: &[u8]) -> bool {
    let name = value.split(|&byte| byte == b'=').next().unwrap_or(value);
    let is_flag = name.starts_with(b"--")
        && name.iter().all(|&byte| byte.is_ascii_lowercase() || byte == b'-');
    let digits = value.strip_prefix(b"-").unwrap_or(value).strip_prefix(b"0x");
    let is_small_number =
        digits.is_some_and(|digits| digits.len() <= 8 && digits.iter().all(u8::is_ascii_hexdigit));
    let steps = value.strip_suffix(b"\\x00").unwrap_or(value).split(|&byte| byte == b'.');
    let is_dotted_number = steps.clone().count() >= 4 && steps.flatten().all(u8::is_ascii_digit);
    is_flag || is_small_number || is_dotted_number || is_regex(value)
}

fn is_regex(value: &[u8]) -> bool {
    let has_range = ["a-z", "0-9", "a-f"].iter().any(|range| contains(value, range))
        && contains(value, "[")
        && contains(value, "]");
    let classes = value
        .windows(3)
        .filter(|triple| matches!(triple, [b'\\', b's' | b'd' | b'w' | b'S', b'*' | b'+' | b'{']));
    has_range || classes.count() >= 2 - usize::from(value.starts_with(b"^"))
}

/// Matches names such as `Ed25519KeyPair` and `~/.ssh/id_ed25519`, whose digits look generated.
pub fn names_an_algorithm(value: &[u8]) -> bool {
    const ALGORITHMS: [&str; 5] = ["ed25519", "x25519", "x509", "pkcs8", "secp256"];
    let is_in_name_or_path = |byte: &u8| byte.is_ascii_alphanumeric() || b"_.:/~&".contains(byte);
    value.len() <= 32
        && value.iter().all(is_in_name_or_path)
        && ALGORITHMS.iter().any(|algorithm| contains(value, algorithm))
}

/// `admin@198.51.100.7`, `deploy@web-1.internal:/srv`
pub fn is_login(value: &[u8]) -> bool {
    let is_plain =
        |&byte: &u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"._-".contains(&byte);
    let login = value.split(|&byte| byte == b':').next().unwrap_or(value);
    let mut parts = login.splitn(2, |&byte| byte == b'@');
    let (user, host) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
    user.iter().chain(host).all(is_plain) && host.contains(&b'.')
}
