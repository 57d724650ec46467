//! Runs every kind of search over one text: a line, or a decoded JSON string.

use std::ops::Range;

use super::bytes::{at, before, is_quote, line_before, skip, within};
use super::cues::next_cue;
use super::finding::{Finding, Kind, LABELLED_START};
use super::key_blocks::{self, OpenBlock};
use super::later_lines::{self, Awaiting, Layout};
use super::names::{self, NameHint};
use super::shape::{has_word, words};
use super::values::ValueContext;
use super::vocabulary::any_of;
use super::{addresses, formats, positions, programs};
use super::{assignments, cookies, literals};

const LONGEST_NAME: usize = 100;

/// The search state that carries over from one line to the next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LineState {
    #[default]
    Nothing,
    KeyBlock(OpenBlock),
    Value(Awaiting),
    Command(programs::Program),
}

pub fn scan(text: &[u8], state: &mut LineState, findings: &mut Vec<Finding>) {
    let mut position = 0;
    *state = match *state {
        LineState::Nothing => LineState::Nothing,
        LineState::KeyBlock(block) => {
            let first = findings.len();
            let (resume, open) = key_blocks::follow(text, 0, block, findings);
            key_blocks::join_pieces(text, first, findings);
            position = resume;
            open.map_or(LineState::Nothing, LineState::KeyBlock)
        }
        LineState::Value(awaiting) => later_lines::resume(text, 0, awaiting, findings)
            .map_or(LineState::Nothing, LineState::Value),
        LineState::Command(program) => programs::in_command(text, 0, program, findings)
            .map_or(LineState::Nothing, LineState::Command),
    };
    while let Some(cue) = next_cue(text, position) {
        if text[cue] == b':' {
            findings.extend(positions::colon_separated(text, cue));
            position = cue + 1;
            continue;
        }
        let name = assignments::name_around(text, cue);
        position = name.end.max(cue + 1);
        if (1..=LONGEST_NAME).contains(&name.len()) {
            position = position.max(at_name(text, name, state, findings));
        }
        // Names deep inside a secret are skipped. A name near its end may have a value after it.
        if let Some(find) = findings.last().filter(|find| find.range.start <= position) {
            position = position.max(find.range.end.saturating_sub(2 * LONGEST_NAME));
        }
    }
    scan_forms(text, findings);
}

/// Runs the searches that need no name.
pub fn scan_forms(text: &[u8], findings: &mut Vec<Finding>) {
    formats::scan(text, findings);
    addresses::scan(text, findings);
}

/// Runs the searches that start from a name. Returns the offset at which to continue.
fn at_name(
    text: &[u8],
    name: Range<usize>,
    state: &mut LineState,
    findings: &mut Vec<Finding>,
) -> usize {
    let spelling = &text[name.clone()];
    let is_a_label = text[..name.start].ends_with(LABELLED_START.as_bytes());
    if is_a_label || is_redacted(text, name.end) {
        return name.end;
    }
    let starts_with_key = || words(spelling).next().is_some_and(|word| any_of!("key").has(word));
    let block = if spelling.ends_with(b"Private-Lines") {
        Some(key_blocks::follow(text, name.end, OpenBlock::default(), findings))
    } else if let Some(range) = key_blocks::in_a_url(text, name.clone()) {
        findings.push(Finding::new(range.clone(), Kind::PrivateKey));
        return range.end;
    } else if before(text, name.start) == b' ' && starts_with_key() {
        key_blocks::at_word(text, name.start..name.start + 3, findings)
    } else {
        None
    };
    if let Some((resume, open)) = block {
        *state = open.map_or(LineState::Nothing, LineState::KeyBlock);
        return resume;
    }

    if spelling == b"kty" {
        positions::in_web_key(text, name.end, findings);
    }
    if let Some(program) = programs::at_word(text, name.clone(), findings) {
        *state = LineState::Command(program);
    }
    if spelling == b"Secret" && text[..name.start].ends_with(b"kind: ") {
        let awaiting =
            later_lines::look_for(text, name.end, NameHint::Maybe, Layout::Encoded, findings);
        *state = awaiting.map_or(*state, LineState::Value);
        return name.end;
    }
    findings.extend(
        positions::after_user(text, name.clone())
            .or_else(|| positions::piped_in(text, name.clone()))
            .or_else(|| positions::among_arguments(text, name.clone())),
    );
    let after_name = skip(text, name.end, |byte| is_quote(byte) || byte == b'\\');
    if matches!(at(text, after_name), b':' | b'=' | b' ')
        && any_of!("cookie").has_end_of(spelling)
        && words(spelling).last().is_some_and(|word| any_of!("cookie").has(word))
    {
        let start = skip(text, after_name, |byte| is_quote(byte) || b":= \\".contains(&byte));
        let header = within(text, start, cookies::cookies_reach(text, start));
        cookies::cookies(header, start, findings);
    }
    // These are credentials in a URL or a cookie, and ids or code anywhere else.
    let is_parameter = b"?&".contains(&before(text, name.start))
        && any_of!("sig signature X-Amz-Signature X-Goog-Signature code").has(spelling);
    if at(text, name.end) == b'='
        && (is_parameter || any_of!("sessionid jsessionid phpsessid sid connect.sid").has(spelling))
    {
        findings.extend(
            literals::value_at(text, name.end + 1, NameHint::Maybe, ValueContext::Plain)
                .map(|range| Finding::new(range, Kind::Token)),
        );
    }
    // In prose, a name has spaces: `API key`, `public key`.
    let in_words = || {
        line_before(text, name.end, name.len() + 16)
            .rsplitn(3, |&byte| byte == b' ')
            .take(2)
            .map(<[u8]>::len)
            .sum::<usize>()
            + 1
    };
    let is_phrase = before(text, name.start) == b' '
        && any_of!("key keys").has(spelling)
        && before(text, name.start - 1).is_ascii_alphabetic();
    let full_name = if is_phrase { &text[name.end - in_words()..name.end] } else { spelling };
    let Some(holds) = names::classify(full_name).filter(|_| !is_part_of_an_id(text, name.start))
    else {
        return name.end;
    };
    let found_before = findings.len();
    if let Some(awaiting) = assignments::at_name(text, name.clone(), holds, findings) {
        let is_in_a_manifest =
            matches!(state, LineState::Value(open) if open.layout == Layout::Encoded);
        *state = if is_in_a_manifest { *state } else { LineState::Value(awaiting) };
    } else if findings.len() == found_before && holds != NameHint::Maybe {
        findings.extend(positions::nearby(text, name.clone(), holds));
    }
    name.end
}

/// Whether the value of the name that ends at `name_end` is already a redaction marker.
fn is_redacted(text: &[u8], name_end: usize) -> bool {
    let is_syntax = |byte| is_quote(byte) || matches!(byte, b' ' | b'\\' | b':' | b'=');
    let near = within(text, name_end, 32);
    let value = skip(within(text, name_end, 8), name_end, is_syntax);
    let value = literals::after_scheme(text, value..near.len()).unwrap_or(value);
    [Kind::Token.marker(), LABELLED_START].iter().any(|it| text[value..].starts_with(it.as_bytes()))
}

/// Whether the name at `start` is part of an id such as `arn:aws:…:secret:NAME`, `checksum/secret`.
fn is_part_of_an_id(text: &[u8], start: usize) -> bool {
    let word =
        || line_before(text, start, 100).rsplit(|&byte| byte == b' ').next().unwrap_or_default();
    b":/".contains(&before(text, start))
        && has_word(word(), any_of!("arn urn checksum hash digest"))
}

/// The kind of secret that the name of a JSON field or a flag suggests for its value.
pub fn holds(name: &[u8]) -> Option<NameHint> {
    let may_matter =
        name.len() <= LONGEST_NAME && (next_cue(name, 0).is_some() || any_of!("pw pat").has(name));
    may_matter.then(|| names::classify(name)).flatten()
}
