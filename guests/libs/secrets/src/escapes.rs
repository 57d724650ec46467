//! Undoes the escapes with which a program may print a value, and maps offsets back.

use std::ops::Range;

use crate::scan::bytes::at;
use crate::scan::json;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Escapes {
    Json,
    /// JSON's, `\xNN`, and any other punctuation after a backslash, as shells and Python write it.
    Backslash,
    Percent,
}

pub struct Decoded {
    pub text: Vec<u8>,
    /// For each escape, the offsets just after it in `text` and in the original.
    ends: Vec<(usize, usize)>,
}

impl Decoded {
    /// None if the text has no such escape.
    pub fn of(raw: &[u8], escapes: Escapes) -> Option<Self> {
        let sign = if escapes == Escapes::Percent { b'%' } else { b'\\' };
        let (mut text, mut ends, mut copied) = (Vec::new(), Vec::new(), 0);
        for start in memchr::memchr_iter(sign, raw) {
            let mut buffer = [0; 4];
            let unescaped =
                (start >= copied).then(|| unescape(&raw[start..], escapes, &mut buffer));
            if let Some((length, bytes)) = unescaped.flatten() {
                text.extend_from_slice(&raw[copied..start]);
                text.extend_from_slice(bytes);
                copied = start + length;
                ends.push((text.len(), copied));
            }
        }
        (copied > 0).then(|| {
            text.extend_from_slice(&raw[copied..]);
            Self { text, ends }
        })
    }

    pub fn in_original(&self, range: Range<usize>) -> Range<usize> {
        let map = |offset: usize| {
            let earlier = &self.ends[..self.ends.partition_point(|(end, _)| *end <= offset)];
            earlier.last().map_or(offset, |(decoded, raw)| raw + offset - decoded)
        };
        map(range.start)..map(range.end)
    }
}

/// The length of the escape that `raw` starts with, and the bytes that it stands for.
fn unescape<'a>(
    raw: &[u8],
    escapes: Escapes,
    buffer: &'a mut [u8; 4],
) -> Option<(usize, &'a [u8])> {
    let number = |digits: Range<usize>| {
        raw.get(digits)?
            .iter()
            .try_fold(0, |sum, &digit| Some(16 * sum + char::from(digit).to_digit(16)?))
    };
    let surrogate_pair = || {
        let units = [number(2..6)? as u16, number(8..12)? as u16];
        char::decode_utf16(units)
            .next()?
            .ok()
            .filter(|c| c.len_utf16() == 2 && raw[6..8] == *b"\\u")
    };
    let (length, character) = match (escapes, at(raw, 1)) {
        (Escapes::Percent, _) => {
            buffer[0] = number(1..3)? as u8;
            return Some((3, &buffer[..1]));
        }
        (Escapes::Backslash, b'x') => {
            buffer[0] = number(2..4)? as u8;
            return Some((4, &buffer[..1]));
        }
        (Escapes::Backslash, byte) if byte.is_ascii_punctuation() || byte == b' ' => {
            (2, byte.into())
        }
        (_, b'u') => surrogate_pair().map_or_else(|| json::escape(raw), |pair| (12, pair)),
        _ => json::escape(raw),
    };
    (length > 1).then(|| (length, character.encode_utf8(buffer).as_bytes()))
}
