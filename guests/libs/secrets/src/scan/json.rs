//! Scans the strings in JSON without building a tree, so that all other bytes stay unchanged.

use std::ops::Range;

use serde::de::IgnoredAny;
use wide::u8x16;

use super::bytes::{BLOCK, Class, at, skip};
use super::cookies::cookies;
use super::finding::{Finding, Kind};
use super::literals::after_scheme;
use super::names::NameHint;
use super::positions::WEB_KEY_PARTS;
use super::rules::Rules;
use super::text::{self, LineState};
use super::values::{ValueContext, is_secret};
use super::vocabulary::{Vocabulary, any_of};

/// The most levels of JSON nested within strings. Deeper JSON is searched as plain text.
const MOST_LEVELS: usize = 8;
/// Base64 up to this length may be a key. Longer base64 is an image or a document.
const LONGEST_KEY: usize = 256;
const SHORTEST_OPAQUE: usize = 16;

/// The fields in which model APIs return data that a resumed session must send back unchanged.
static OPAQUE_FIELDS: &Vocabulary = any_of!(
    "signature encrypted_content encrypted_index encryptedContent reasoningEncryptedContent \
    reasoningOpaque reasoning_opaque thoughtSignature thought_signature"
);
static IN_OPAQUE: Class = Class::alphanumeric_and("+/=-_");
static IN_NUMBER: Class = Class::alphanumeric_and("+-.");

/// The context of a string within the JSON.
#[derive(Clone, Copy, Default)]
struct Place<'a> {
    /// The name of the string's field, or of the list that holds it.
    field: &'a [u8],
    /// The kind of secret that the field's name, or a preceding flag or `name` field, suggests.
    holds: Option<NameHint>,
    /// The kind of secret that the object's `name` field suggests for its `value` field.
    pair: Option<NameHint>,
    is_media: bool,
    /// The object is a JSON Web Key, whose private parts have names of one or two letters.
    is_web_key: bool,
}

impl Place<'_> {
    /// Whether base64 of this length is a signature, encrypted reasoning or a file here.
    fn may_be_opaque(&self, length: usize) -> bool {
        let is_file =
            matches!(self.field, b"data" | b"base64") && (self.is_media || length > LONGEST_KEY);
        is_file || (length >= SHORTEST_OPAQUE && OPAQUE_FIELDS.has(self.field))
    }
}

/// Searches `json`, which may be truncated. Returns false, and adds nothing, if it is not JSON.
pub fn scan(json: &[u8], level: usize, rules: &Rules, findings: &mut Vec<Finding>) -> bool {
    let start = skip(json, 0, |byte| byte.is_ascii_whitespace());
    let first_item =
        skip(json, start, |byte| byte.is_ascii_whitespace() || byte == b'{' || byte == b'[');
    if level > MOST_LEVELS || first_item == start || at(json, first_item) != b'"' {
        return false;
    }
    let found_before = findings.len();
    let (mut position, mut place, mut state, mut decoded) =
        (first_item, Place::default(), LineState::Nothing, Vec::new());
    while let Some(&byte) = json.get(position) {
        position += 1;
        match byte {
            b'"' => {}
            b'{' | b'}' => {
                place = Place::default();
                continue;
            }
            b'['
            | b']'
            | b','
            | b':'
            | b'0'..=b'9'
            | b'.'
            | b'-'
            | b'+'
            | b'E'
            | b' '
            | b'\n'
            | b'\r'
            | b'\t' => continue,
            // The letters of `true`, `false` and `null`.
            b't' | b'r' | b'u' | b'e' | b'f' | b'a' | b'l' | b's' | b'n' => continue,
            _ => {
                findings.truncate(found_before);
                return false;
            }
        }
        let (end, has_escapes) = string_end(json, position);
        let raw = &json[position..end];
        let is_name =
            at(json, skip(json, (end + 1).min(json.len()), |byte| byte.is_ascii_whitespace()))
                == b':';
        if is_name {
            let is_value = raw.ends_with(b"alue") && place.pair.is_some();
            place = Place {
                field: raw,
                holds: match place.pair {
                    _ if place.is_web_key && WEB_KEY_PARTS.has(raw) => {
                        Some(NameHint::Credential(Kind::PrivateKey))
                    }
                    pair if is_value => pair,
                    _ => text::holds(raw),
                },
                is_web_key: place.is_web_key || raw == b"kty",
                is_media: place.is_media || raw == b"media_type",
                ..place
            };
            state = LineState::Nothing;
        }
        let is_continued = !matches!(state, LineState::Nothing);
        let is_worth_a_look =
            raw.len() >= if is_name { 20 } else { 4 } || is_continued || raw.contains(&b'@');
        let place_here = if is_name { Place::default() } else { place };
        let stands_alone =
            !is_continued && place_here.holds.is_none() && !place_here.may_be_opaque(raw.len());
        if is_worth_a_look && !(stands_alone && rules.repeats.borrow().is_clean(raw)) {
            let first = findings.len();
            if has_escapes {
                decode(raw, &mut decoded);
            }
            let string = if has_escapes { &decoded } else { raw };
            scan_string(string, place_here, level, rules, &mut state, findings);
            if findings.len() > first {
                to_raw_ranges(raw, position, &mut findings[first..]);
            } else if stands_alone && level == 0 && matches!(state, LineState::Nothing) {
                rules.repeats.borrow_mut().note_clean(raw);
            }
        }
        place.is_media |= raw == b"redacted_thinking";
        if !is_name && raw.starts_with(b"--") {
            place.holds = text::holds(raw);
        } else if !is_name
            && matches!(
                place.field,
                b"name" | b"Name" | b"key" | b"Key" | b"ParameterKey" | b"OptionName"
            )
        {
            place.pair = text::holds(raw);
        } else if !is_name && (!place.field.ends_with(b"s") || place.field == b"args") {
            place.holds = None;
        }
        position = end + 1;
    }
    true
}

fn scan_string(
    string: &[u8],
    place: Place,
    level: usize,
    rules: &Rules,
    state: &mut LineState,
    findings: &mut Vec<Finding>,
) {
    if (place.may_be_opaque(string.len()) && IN_OPAQUE.skip(string, 0) == string.len())
        || scan(string, level + 1, rules, findings)
    {
        return;
    }
    let mut own = Vec::new();
    if let Some(holds) = place.holds {
        let start = after_scheme(string, 0..string.len()).unwrap_or(0);
        if any_of!("cookie set-cookie").has(place.field) {
            cookies(string, 0, &mut own);
        }
        if own.is_empty()
            && !string.contains(&b'\n')
            && is_secret(&string[start..], holds, ValueContext::Quoted)
        {
            own.push(Finding::new(start..string.len(), holds.kind()));
        }
    }
    rules.scan_text(string, state, &mut own);
    findings.append(&mut own);
}

/// Cuts merged finds down to the insides of strings, and widens them to whole numbers. Finds in a
/// text that is no JSON stay as they are.
pub fn fit_to_values(json: &[u8], findings: Vec<Finding>) -> Vec<Finding> {
    if findings.is_empty() || serde_json::from_slice::<IgnoredAny>(json).is_err() {
        return findings;
    }
    let (mut fitted, mut later, mut position) = (Vec::new(), &findings[..], 0);
    while position < json.len() && !later.is_empty() {
        let is_number = matches!(json[position], b'-' | b'0'..=b'9');
        let value = match json[position] {
            b'"' => position + 1..string_end(json, position + 1).0,
            _ if is_number => position..IN_NUMBER.skip(json, position),
            _ => position..position,
        };
        position = value.end + usize::from(!is_number);
        later = &later[later.partition_point(|find| find.range.end <= value.start)..];
        let within = later.iter().take_while(|it| it.range.start < value.end && !value.is_empty());
        fitted.extend(within.take(if is_number { 1 } else { usize::MAX }).map(|find| {
            let part = find.range.start.max(value.start)..find.range.end.min(value.end);
            Finding {
                range: if is_number { value.clone() } else { part },
                is_number,
                ..find.clone()
            }
        }));
    }
    fitted
}

/// The offset of the closing quote (or of a truncated end), and whether the string has escapes.
fn string_end(json: &[u8], mut position: usize) -> (usize, bool) {
    let start = position;
    // Most strings are short, and setting `memchr` up costs more than looking at them.
    while let Some(&block) = json[position..].first_chunk() {
        let bytes = u8x16::from_array(block);
        let stops = (bytes.simd_eq(b'"') | bytes.simd_eq(b'\\')).to_bitmask();
        if stops != 0 {
            position += stops.trailing_zeros() as usize;
            break;
        }
        position += BLOCK;
    }
    if at(json, position) == b'"' {
        return (position, false);
    }
    let unescaped = |&quote: &usize| {
        json[start..quote].iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 0
    };
    let end = memchr::memchr_iter(b'"', &json[position..])
        .map(|offset| position + offset)
        .find(unescaped)
        .unwrap_or(json.len());
    (end, memchr::memchr(b'\\', &json[position..end]).is_some())
}

/// The length of the escape that `raw` starts with, and its character. Half of a surrogate pair
/// counts as a character of its own, which is enough to search by.
#[inline(always)]
pub fn escape(raw: &[u8]) -> (usize, char) {
    let unit = || u32::from_str_radix(str::from_utf8(raw.get(2..6)?).ok()?, 16).ok();
    match at(raw, 1) {
        b'n' => (2, '\n'),
        b't' => (2, '\t'),
        b'r' => (2, '\r'),
        b'b' | b'f' => (2, '\x08'),
        b'u' => unit().map_or((1, '\\'), |unit| {
            (6, char::from_u32(unit).unwrap_or(char::REPLACEMENT_CHARACTER))
        }),
        byte @ (b'"' | b'\\' | b'/') => (2, byte.into()),
        _ => (1, '\\'),
    }
}

fn decode(mut raw: &[u8], decoded: &mut Vec<u8>) {
    decoded.clear();
    decoded.reserve(raw.len());
    while let Some(plain) = memchr::memchr(b'\\', raw) {
        let (length, character) = escape(&raw[plain..]);
        decoded.extend_from_slice(&raw[..plain]);
        match u8::try_from(character) {
            Ok(byte @ ..0x80) => decoded.push(byte),
            _ => decoded.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes()),
        }
        raw = &raw[plain + length..];
    }
    decoded.extend_from_slice(raw);
}

/// Converts ranges in a decoded string to ranges in the JSON, where the string starts at `offset`.
/// `findings` must be sorted, and must not overlap.
fn to_raw_ranges(raw: &[u8], offset: usize, findings: &mut [Finding]) {
    let (mut in_raw, mut in_decoded) = (0, 0);
    let mut advance_to = |target: usize| {
        while in_decoded < target && in_raw < raw.len() {
            let (raw_length, decoded_length) = match memchr::memchr(
                b'\\',
                &raw[in_raw..raw.len().min(in_raw + target - in_decoded)],
            ) {
                Some(0) => Some(escape(&raw[in_raw..]))
                    .map(|(length, character)| (length, character.len_utf8()))
                    .unwrap_or_default(),
                Some(plain) => (plain, plain),
                None => (target - in_decoded, target - in_decoded),
            };
            in_raw += raw_length;
            in_decoded += decoded_length;
        }
        offset + in_raw.min(raw.len())
    };
    for find in findings {
        find.range = Range { start: advance_to(find.range.start), end: advance_to(find.range.end) };
    }
}
