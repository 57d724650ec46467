//! Hides from the parser the braces that it would misread, or be slow on.
//!
//! A masked brace becomes a letter. That moves no offset, and a word's text is read from the script
//! as it was written.

use std::borrow::Cow;

/// The limit on unclosed braces, and on the depth of nested ones.
const MOST_BRACES: usize = 64;

pub fn masked<'a>(script: &'a str, braces: &[usize]) -> Cow<'a, str> {
    if braces.is_empty() {
        return script.into();
    }
    let mut bytes = script.as_bytes().to_vec();
    braces.iter().for_each(|&at| bytes[at] = b'x');
    String::from_utf8(bytes).map_or(script.into(), Cow::Owned)
}

/// The offsets of the braces past the limit. From each `{` the parser searches the rest of the word
/// for a `}`, so thousands of them take seconds.
pub fn runaway(script: &str) -> Vec<usize> {
    // Each open brace, with the depth of the pairs that have closed inside it.
    let (mut open, mut runaway) = (Vec::<(usize, usize)>::new(), Vec::new());
    for (at, brace) in script.match_indices(['{', '}']) {
        if brace == "{" {
            open.push((at, 0));
        } else if let Some((start, depth)) = open.pop() {
            if let Some((_, outer_depth)) = open.last_mut() {
                *outer_depth = (depth + 1).max(*outer_depth);
            }
            if depth >= MOST_BRACES {
                runaway.extend([start, at]);
            }
        }
    }
    runaway.extend(open.iter().skip(MOST_BRACES).map(|(at, _)| at));
    runaway
}

/// The offsets of unquoted brace pairs in the first word of `text`, up to its first command
/// substitution, and the part of `text` that was scanned.
pub fn in_word(text: &str) -> (Vec<usize>, &str) {
    let (mut open, mut pairs) = (Vec::new(), Vec::new());
    let (mut quote, mut previous) = (None, b' ');
    let mut bytes = text.bytes().enumerate();
    while let Some((at, byte)) = bytes.next() {
        match (quote, byte) {
            (None | Some(b'"'), b'\\') => drop(bytes.next()),
            (None | Some(b'"'), b'`') | (None, b'(' | b' ' | b'\t' | b'\n') => {
                return (pairs.concat(), &text[..=at]);
            }
            (Some(b'"'), b'(') if previous == b'$' => return (pairs.concat(), &text[..=at]),
            (None, b'\'' | b'"') => quote = Some(byte),
            (Some(opening), _) if opening == byte => quote = None,
            // The braces of `${name}` are not masked.
            (None, b'{') => open.push((previous != b'$').then_some(at)),
            (None, b'}') => pairs.extend(open.pop().flatten().map(|start| [start, at])),
            _ => {}
        }
        previous = byte;
    }
    (pairs.concat(), text)
}

/// The parser loses its place in a word that starts with a brace and has a backslash or a
/// substitution, such as `{a,b}/my\ file` or `{a,b}/$(date)`. These are the braces of such words.
pub fn in_leading_lists(script: &str) -> Vec<usize> {
    // The parser copies the text of heredocs and `$'…'`, so a mask there would change the value.
    let end = ["<<", "$'"].iter().filter_map(|copied| script.find(copied)).min();
    let script = &script[..end.unwrap_or(script.len())];
    let (mut braces, mut done) = (Vec::new(), 0);
    for (start, _) in script.match_indices('{') {
        if start >= done && script[..start].ends_with([' ', '\t', '\n']) {
            let (pairs, word) = in_word(&script[start..]);
            if word.contains('\\') || word.ends_with(['(', '`']) {
                braces.extend(pairs.into_iter().map(|at| start + at));
            }
            done = start + word.len();
        }
    }
    braces
}
