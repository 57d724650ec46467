//! Decoding bytes to text, and formatting text for people.

use std::borrow::Cow;
use std::fmt::Display;

pub use hookhost_common::words::counted;

/// UTF-8 without its byte order mark. Each invalid sequence becomes U+FFFD.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode_with_bom_removal(bytes).0
}

/// Clients write half an emoji as `\ud83d`, which strict JSON parsers refuse. Each such escape
/// becomes `\ufffd`, so no offset moves.
pub fn without_lone_surrogates(json: &str) -> Cow<'_, str> {
    let unit = |at: usize| u16::from_str_radix(json.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let (mut repaired, mut at) = (Cow::from(json), 0);
    while let Some(offset) = json.as_bytes().get(at..).and_then(|rest| memchr::memchr(b'\\', rest))
    {
        at += offset;
        at += match unit(at) {
            Some(0xd800..=0xdbff) if matches!(unit(at + 6), Some(0xdc00..=0xdfff)) => 12,
            Some(0xd800..=0xdfff) => {
                repaired.to_mut().replace_range(at..at + 6, "\\ufffd");
                6
            }
            _ => 2,
        };
    }
    repaired
}

/// Cuts `text` to `limit` characters, marking the cut.
pub fn clip(text: &str, limit: usize) -> String {
    if text.chars().nth(limit).is_none() {
        return text.to_owned();
    }
    text.chars().take(limit.saturating_sub(1)).chain(['…']).collect()
}

/// The last `limit` characters of `text`, from the start of a line if there is one. Marks the cut.
pub fn end_of(text: &str, limit: usize) -> String {
    let Some((cut, _)) = text.char_indices().rev().nth(limit) else { return text.to_owned() };
    let end = &text[text.ceil_char_boundary(cut + 1)..];
    format!("…\n{}", end.split_once('\n').map_or(end, |(_, lines)| lines))
}

/// Escapes control characters other than newline and tab, so that text cannot drive a terminal.
pub fn printable(text: &str) -> String {
    escape_controls(text, |c| c == '\n' || c == '\t')
}

/// As [`printable`], on a single line.
pub fn one_line(text: &str) -> String {
    escape_controls(text, |_| false)
}

fn escape_controls(text: &str, keep: impl Fn(char) -> bool) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        let reorders_or_breaks = matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if (c.is_control() || reorders_or_breaks) && !keep(c) {
            escaped.extend(c.escape_default());
        } else {
            escaped.push(c);
        }
    }
    escaped
}

/// The candidate that `word` is most likely a misspelling of.
pub fn closest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let fold = |text: &str| text.to_lowercase().replace(['_', '-', ' '], "");
    let word = fold(&clip(word, 100));
    let tolerance = (word.len() / 3).clamp(1, 2);
    let scored = candidates.into_iter().map(|c| (strsim::osa_distance(&word, &fold(c)), c));
    scored.filter(|&(distance, _)| distance <= tolerance).min().map(|(_, candidate)| candidate)
}

/// The fix to suggest for a word that is not in `choices`.
pub fn suggest<'a>(word: &str, choices: impl IntoIterator<Item = &'a str>) -> String {
    let choices: Vec<&str> = choices.into_iter().collect();
    match closest(word, choices.iter().copied()) {
        Some(choice) => format!("did you mean `{choice}`?"),
        None => format!("use one of: {}", choices.join(", ")),
    }
}

pub fn commas(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

pub fn capitalised(words: &str) -> String {
    let (first, rest) = words.split_at(words.ceil_char_boundary(1));
    first.to_uppercase() + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clips_by_characters() {
        assert_eq!(clip("héllo", 5), "héllo");
        assert_eq!(clip("héllo!", 5), "héll…");
    }

    #[test]
    fn an_end_starts_at_a_line() {
        assert_eq!(end_of("one\ntwo\né", 9), "one\ntwo\né");
        assert_eq!(end_of("one\ntwo\né", 7), "…\ntwo\né");
        assert_eq!(end_of("éééé", 2), "…\néé");
    }

    #[test]
    fn only_lone_surrogates_are_replaced() {
        let repaired = without_lone_surrogates(r"\ud83d \ud83d\ude00 \\ud83d \ude00 \é");
        assert_eq!(repaired, r"\ufffd \ud83d\ude00 \\ud83d \ufffd \é");
    }

    #[test]
    fn controls_are_spelled_out() {
        assert_eq!(one_line("a\x1b[2J\nb\u{202e}"), "a\\u{1b}[2J\\nb\\u{202e}");
        assert_eq!(printable("a\nb\r"), "a\nb\\r");
    }

    #[test]
    fn only_near_words_are_suggested() {
        assert_eq!(closest("pre_tool_use", ["PreToolUse", "PostToolUse"]), Some("PreToolUse"));
        assert_eq!(closest("BrandNew", ["PreToolUse", "Stop"]), None);
    }
}
