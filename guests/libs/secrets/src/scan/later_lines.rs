//! Values that stand on a later line than their name: in a pair, a list or a table's column.

use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::bytes::{
    BASE64, at, before, is_quote, line_before, line_end, skip, skip_blanks, within,
};
use super::finding::Finding;
use super::literals::value_at;
use super::names::NameHint;
use super::shape::{has_word, is_hex};
use super::values::{ValueContext, is_secret};
use super::vocabulary::any_of;

/// A value is looked for this far from its name, and may be this long.
pub const REACH: usize = 1 << 14;
const MANIFEST_LINES: u8 = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// The value follows the word `value`, as in a name/value pair.
    Labelled,
    /// The value is alone on its line.
    Alone,
    /// The values of a Kubernetes Secret, each of which is text in base64.
    Encoded,
    Column {
        separator: u8,
        index: usize,
        count: usize,
    },
}

/// A name whose value may stand on a later line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Awaiting {
    holds: NameHint,
    pub layout: Layout,
    lines_left: u8,
}

/// Looks for the value from `start` on. Returns the pending search if the text ends first.
pub fn look_for(
    text: &[u8],
    start: usize,
    holds: NameHint,
    layout: Layout,
    findings: &mut Vec<Finding>,
) -> Option<Awaiting> {
    let lines_left = match layout {
        Layout::Encoded => MANIFEST_LINES,
        Layout::Labelled => 3,
        _ => 2,
    };
    resume(text, start, Awaiting { holds, layout, lines_left }, findings)
}

pub fn resume(
    text: &[u8],
    mut start: usize,
    mut awaiting: Awaiting,
    findings: &mut Vec<Finding>,
) -> Option<Awaiting> {
    let holds = awaiting.holds;
    let mut found =
        |range: Option<Range<usize>>| findings.extend(range.map(|r| Finding::new(r, holds.kind())));
    loop {
        let line = &text[..line_end(within(text, start, REACH), start)];
        let content = content_start(line, start);
        match awaiting.layout {
            Layout::Labelled => {
                if let Some(value) = labelled(line, start, holds) {
                    found(value);
                    return None;
                }
            }
            Layout::Encoded if awaiting.lines_left == MANIFEST_LINES => {}
            // A blank line or `---` ends the manifest.
            Layout::Encoded if !line[content..].iter().any(u8::is_ascii_alphanumeric) => {
                return None;
            }
            Layout::Encoded => found(encoded(line, content)),
            _ if !line[content..].iter().any(u8::is_ascii_alphanumeric) => {}
            Layout::Alone => {
                let (value, goes_on) = alone(line, start, content, holds)?;
                found(Some(value));
                awaiting.lines_left = u8::from(goes_on);
            }
            Layout::Column { separator, index, count } => {
                let cells = cells(line, start, separator);
                let cell = cells.get(index).filter(|_| cells.len() == count)?;
                found(
                    Some(cell.clone())
                        .filter(|cell| is_secret(&line[cell.clone()], holds, ValueContext::Nearby)),
                );
                awaiting.lines_left = 1;
            }
        }
        awaiting.lines_left = awaiting.lines_left.checked_sub(1)?;
        if line.len() == text.len() {
            return Some(awaiting);
        }
        start = line.len() + 1;
    }
}

/// None if the line has no label. `Some(None)` if it has one, but gives no secret value.
fn labelled(line: &[u8], start: usize, holds: NameHint) -> Option<Option<Range<usize>>> {
    let (label, operator) = (start..line.len().min(start + 80)).find_map(|index| {
        let end = skip(line, index, |byte| byte.is_ascii_alphabetic());
        let is_label = !before(line, index).is_ascii_alphabetic()
            && any_of!("value ParameterValue default string name key").has(&line[index..end]);
        let operator = skip(line, end, |byte| is_quote(byte) || b"\\ ".contains(&byte));
        // `--value SECRET`, and `<item name="NAME" other="...">SECRET`
        let is_flag = line[..index].ends_with(b"--") && at(line, end) == b' ';
        let closes_tag = line[index] == b'>' && is_quote(before(line, index));
        match () {
            () if is_label && is_flag => Some((index..end, end)),
            () if closes_tag => Some((index..index, index)),
            () => (is_label && b":=>".contains(&at(line, operator)) && before(line, index) != b'/')
                .then_some((index..end, operator)),
        }
    })?;
    let setting = match line[operator] {
        b':' => ValueContext::Yaml,
        b' ' => ValueContext::Plain,
        _ => ValueContext::Bare,
    };
    let value = value_at(line, skip_blanks(line, operator + 1), holds, setting);
    Some(value.filter(|_| !has_word(&line[label], any_of!("name key"))))
}

/// The value in `name: value`, if it is text in base64.
fn encoded(line: &[u8], content: usize) -> Option<Range<usize>> {
    let colon = content + memchr::memmem::find(&line[content..], b": ")?;
    let start = skip(line, colon + 1, |byte| byte == b' ' || is_quote(byte));
    let end = BASE64.skip(line, start);
    let text = STANDARD.decode(&line[start..end]).ok()?;
    let is_text = text.iter().all(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace());
    (is_text && text.len() >= 6).then_some(start..end)
}

/// Finds a value that is alone on its line, and says whether more values may follow.
fn alone(
    line: &[u8],
    start: usize,
    content: usize,
    holds: NameHint,
) -> Option<(Range<usize>, bool)> {
    let is_item = line[content..].starts_with(b"- ");
    // PHP dumps a value as `string(32) "SECRET"`.
    let size_end =
        line[content..].starts_with(b"string(").then(|| skip(line, content, |byte| byte != b' '));
    let value_start = skip_blanks(line, size_end.unwrap_or(content + if is_item { 2 } else { 0 }));
    let range = value_at(line, value_start, holds, ValueContext::Nearby)?;
    let (value, rest) = (&line[range.clone()], &line[range.end..]);
    // A digest on the next line is more likely some command's output.
    let is_indented = content > start && line[content - 1] == b' ';
    let is_alone = !value.contains(&b':')
        && !rest.iter().any(u8::is_ascii_alphanumeric)
        && (is_indented || !is_hex(value));
    let goes_on = is_item
        || rest.contains(&b',')
        || rest.first().is_some_and(|byte| is_quote(*byte) || *byte == b'\\');
    is_alone.then_some((range, goes_on))
}

/// The column that `name` heads, if its line is a table's heading.
pub fn column_of(text: &[u8], name: Range<usize>) -> Option<(Layout, usize)> {
    if text[name.clone()].contains(&b'.') {
        return None;
    }
    let end = line_end(within(text, name.end, 200), name.end);
    let start = name.start - line_before(text, name.start, 200).len();
    let separator = *[b'|', b'\t', b',']
        .iter()
        .find(|byte| text[content_start(&text[..end], start)..end].contains(byte))?;
    let cells = cells(&text[..end], start, separator);
    let is_title = |cell: &Range<usize>| {
        cell.len() <= 30
            && text[cell.clone()]
                .iter()
                .all(|&byte| byte.is_ascii_alphanumeric() || b" _-".contains(&byte))
    };
    let index = cells.iter().position(|cell| cell.end == name.end)?;
    let is_heading =
        cells.iter().all(is_title) && cells.iter().filter(|cell| !cell.is_empty()).count() > 1;
    is_heading.then_some((Layout::Column { separator, index, count: cells.len() }, end))
}

fn cells(line: &[u8], start: usize, separator: u8) -> Vec<Range<usize>> {
    let mut position = content_start(line, start);
    let cell = |cell: &[u8]| {
        let is_padding = |byte: &&u8| byte.is_ascii_whitespace() || is_quote(**byte);
        let (left, right) = (
            cell.iter().take_while(is_padding).count(),
            cell.iter().rev().take_while(is_padding).count(),
        );
        let range = position + left..position + (cell.len() - right).max(left);
        position += cell.len() + 1;
        range
    };
    line[content_start(line, start)..].split(|&byte| byte == separator).take(64).map(cell).collect()
}

/// The offset of a line's content, after any line number, patch sign and indentation.
fn content_start(line: &[u8], start: usize) -> usize {
    let number_end = skip(line, skip_blanks(line, start), |byte| byte.is_ascii_digit());
    let sign = ["→", "\t"].iter().find(|sign| line[number_end..].starts_with(sign.as_bytes()));
    let after_number = sign.map(|sign| number_end + sign.len());
    let is_patch = b"+-".contains(&at(line, start));
    skip(line, after_number.unwrap_or(start + usize::from(is_patch)), |byte| {
        byte.is_ascii_whitespace()
    })
}
