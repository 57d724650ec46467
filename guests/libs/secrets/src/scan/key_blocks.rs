//! Private key blocks, however their lines are indented, numbered, quoted or cut short.

use std::ops::Range;

use super::bytes::{
    BASE64, after_escape, at, before, contains, is_quote, line_before, line_end, skip, skip_back,
    within,
};
use super::finding::{Finding, Kind};
use super::shape::{has_word, is_random};
use super::vocabulary::any_of;

/// The most consecutive lines without key data in a block: headers, and the blank line after them.
const MOST_IDLE_LINES: u8 = 6;

/// A block that has begun and not ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct OpenBlock {
    has_body: bool,
    idle_lines: u8,
}

/// Checks `key` at `word` for a header or footer. Returns the resume offset and any open block.
pub fn at_word(
    text: &[u8],
    word: Range<usize>,
    findings: &mut Vec<Finding>,
) -> Option<(usize, Option<OpenBlock>)> {
    let lead = line_before(text, word.start, 48);
    let is_private =
        contains(lead, "PRIVATE ") || contains(lead, " Static ") || contains(lead, "PGP SECRET ");
    let label = |name: &str| {
        memchr::memmem::rfind(lead, name.as_bytes()).map(|start| word.start - lead.len() + start)
    };
    let around = |label: usize| {
        let dashes = skip(
            text,
            skip(within(text, word.end, 8), word.end, |byte| {
                byte.is_ascii_alphanumeric() || byte == b' '
            }),
            |byte| byte == b'-',
        );
        skip_back(text, label, |byte| byte == b'-' || byte == b' ').max(label.saturating_sub(5))
            ..dashes
    };
    match (label("BEGIN ").filter(|_| is_private), label("END ").filter(|_| is_private)) {
        (Some(begin), end) if end < Some(begin) => {
            let header = around(begin);
            let first = findings.len();
            let (resume, open) = follow(text, header.end, OpenBlock::default(), findings);
            let stands_alone = text[header.end..].iter().all(u8::is_ascii_whitespace)
                && !line_before(text, header.start, 48).iter().any(u8::is_ascii_alphabetic);
            if findings.len() > first || stands_alone {
                findings.insert(first, Finding::new(header, Kind::PrivateKey));
                join_pieces(text, first, findings);
            }
            Some((resume, open))
        }
        (_, Some(end)) => {
            let footer = around(end);
            findings.extend(
                body_before(text, footer.start)
                    .map(|start| Finding::new(start..footer.end, Kind::PrivateKey)),
            );
            Some((footer.end, None))
        }
        _ => None,
    }
}

/// A whole block that was percent-encoded. `word` is a name within its header.
pub fn in_a_url(text: &[u8], word: Range<usize>) -> Option<Range<usize>> {
    let lead = b"+%"
        .contains(&before(
            text,
            word.start - if text[..word.start].ends_with(b"%20") { 2 } else { 0 },
        ))
        .then(|| line_before(text, word.start, 48))?;
    let begin = word.start - lead.len() + memchr::memmem::rfind(lead, b"BEGIN")?;
    let end = skip(text, word.end, |byte| BASE64.has(byte) || b"%-".contains(&byte));
    (contains(lead, "PRIVATE") && end - word.end > 40)
        .then(|| skip_back(text, begin, |byte| byte == b'-')..end)
}

/// Scans a block's lines from `start`. Returns the resume offset, and the block if it is open.
pub fn follow(
    text: &[u8],
    mut start: usize,
    mut block: OpenBlock,
    findings: &mut Vec<Finding>,
) -> (usize, Option<OpenBlock>) {
    loop {
        let near = within(text, start, 1 << 15);
        let real_end = line_end(near, start);
        // In source code and in JSON, a key's lines end with `\n`.
        let escaped_end =
            memchr::memmem::find(&near[start..real_end], b"\\n").map(|length| start + length);
        let end = escaped_end.unwrap_or(real_end);
        let footer = memchr::memmem::find(&text[start..end], b"END ")
            .map(|offset| start + offset)
            .filter(|&label| label > 0 && b"- ".contains(&text[label - 1]));
        if memchr::memmem::find(&text[start..footer.unwrap_or(end)], b"-BEGIN ").is_some()
            && block.has_body
        {
            return (start, None);
        }
        let pieces = body_pieces(text, start..footer.unwrap_or(end), block.has_body);

        let line = &text[start..end];
        let is_idle = !line.iter().any(|&byte| byte.is_ascii_alphabetic() && byte != b'r')
            || (!block.has_body
                && line.contains(&b':')
                && has_word(line, any_of!("Proc DEK Version Comment Charset Subject")))
            || line.ends_with(b":")
            // The rest of a line whose header is a quoted string, such as `" >> file`.
            || (!block.has_body && block.idle_lines == 0 && line.iter().take(2).any(|&byte| is_quote(byte)) && contains(line, ">"))
            || line == b"^M$";
        block = OpenBlock {
            has_body: block.has_body || !pieces.is_empty(),
            idle_lines: if pieces.is_empty() { block.idle_lines + 1 } else { 0 },
        };
        let has_ended = pieces.is_empty() && (!is_idle || block.idle_lines > MOST_IDLE_LINES);
        findings.extend(pieces.into_iter().map(|piece| Finding::new(piece, Kind::PrivateKey)));
        if let Some(label) = footer {
            let footer_end = skip(
                text,
                skip(within(text, label, 48), label, |byte| {
                    byte.is_ascii_alphanumeric() || byte == b' '
                }),
                |byte| byte == b'-',
            );
            let footer_start = skip_back(text, label, |byte| byte == b'-' || byte == b' ')
                .max(label.saturating_sub(5))
                .max(start);
            findings.extend(
                block.has_body.then(|| Finding::new(footer_start..footer_end, Kind::PrivateKey)),
            );
            return (footer_end, None);
        }
        if has_ended || end == text.len() {
            return (if has_ended { start } else { end }, (!has_ended).then_some(block));
        }
        start = end + if escaped_end.is_some() { 2 } else { 1 };
    }
}

/// The base64 in one line of a block.
fn body_pieces(text: &[u8], line: Range<usize>, follows_body: bool) -> Vec<Range<usize>> {
    let text = &text[..line.end];
    // JSON may write `/` as `\/`.
    let is_in_piece = |index: usize| {
        BASE64.has(at(text, index)) || (at(text, index) == b'\\' && at(text, index + 1) == b'/')
    };
    let mut runs = Vec::new();
    let mut position = line.start;
    while let Some(start) = (position..line.end).find(|&index| is_in_piece(index)) {
        position = (start..).find(|&index| !is_in_piece(index)).unwrap_or(line.end);
        // A patch puts its own `+` in front.
        let start = if start == line.start {
            start + usize::from(text[start] == b'+')
        } else {
            after_escape(text, start).min(position)
        };
        runs.extend((position > start + 1).then_some(start..position));
    }
    let is_long =
        |run: &Range<usize>| run.len() >= 60 || (run.len() >= 16 && is_random(&text[run.clone()]));
    let has_long = runs.iter().any(is_long);
    let is_quoted = |run: &&Range<usize>| {
        is_quote(before(text, run.start))
            && (is_quote(at(text, run.end)) || at(text, run.end) == b'\\')
    };
    let quoted = runs.iter().find(is_quoted).cloned();
    let last = quoted.clone().or(runs.last().cloned()).filter(|run| {
        let piece = &text[run.clone()];
        let is_word =
            piece[1..].iter().all(u8::is_ascii_lowercase) || piece.iter().all(u8::is_ascii_digit);
        let ends_line = text[run.end..]
            .iter()
            .all(|&byte| is_quote(byte) || b" \t\r\\r,;+-)]^M$".contains(&byte));
        (follows_body || has_long)
            && (ends_line || quoted.is_some())
            && !is_word
            && (matches!(piece.len() % 4, 0 | 3) || piece.contains(&b'='))
    });
    runs.retain(|run| is_long(run) || Some(run) == last.as_ref());
    runs
}

/// Merges a block's pieces into one find, except across quotes, which may be JSON syntax.
pub fn join_pieces(text: &[u8], first: usize, findings: &mut Vec<Finding>) {
    let mut pieces = findings.split_off(first);
    pieces.dedup_by(|next, kept| {
        let between = text.get(kept.range.end..next.range.start).unwrap_or_default();
        let is_joined = !between.iter().any(|&byte| is_quote(byte));
        if is_joined {
            kept.range.end = kept.range.end.max(next.range.end);
        }
        is_joined
    });
    findings.append(&mut pieces);
}

/// For a block whose start was cut off: where the base64 lines before its footer begin.
fn body_before(text: &[u8], footer: usize) -> Option<usize> {
    let mut lines = text[footer.saturating_sub(1 << 14)..footer].rsplit(|&byte| byte == b'\n');
    let mut end = footer - lines.next()?.len();
    let mut start = None;
    for (index, line) in lines.enumerate() {
        let line_start = end - 1 - line.len();
        let pieces = body_pieces(text, line_start..end - 1, index == 0);
        let Some(piece) = pieces.first().filter(|_| !line.iter().any(|&byte| is_quote(byte)))
        else {
            break;
        };
        start = if piece.len() >= 16 { Some(piece.start) } else { start };
        end = line_start;
    }
    start
}
