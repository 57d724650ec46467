//! Helpers for scanning text that need not be valid UTF-8.

use std::ops::Range;

use wide::u8x16;

/// The number of bytes in one SIMD vector.
pub const BLOCK: usize = 16;

/// A set of ASCII bytes that costs one lookup to test, alone or a block at a time.
pub struct Class {
    members: [bool; 256],
    /// Indexed by a byte's low nibble: a bit for each high nibble that forms a member with it.
    high_halves: [u8; 16],
}

impl Class {
    pub const fn of(members: &str) -> Self {
        Self { members: [false; _], high_halves: [0; _] }.and(members)
    }

    pub const fn alphanumeric_and(others: &str) -> Self {
        Self::of("0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ").and(others)
    }

    const fn and(mut self, members: &str) -> Self {
        let mut index = 0;
        while index < members.len() {
            let byte = members.as_bytes()[index] as usize;
            self.members[byte] = true;
            self.high_halves[byte & 15] |= 1 << (byte >> 4);
            index += 1;
        }
        self
    }

    #[inline(always)]
    pub fn has(&self, byte: u8) -> bool {
        self.members[usize::from(byte)]
    }

    /// A bit mask of the bytes of `block` that are not members, with the first byte lowest.
    #[inline(always)]
    fn strangers(&self, block: &[u8; BLOCK]) -> u16 {
        const BITS: u8x16 =
            u8x16::from_array([1, 2, 4, 8, 16, 32, 64, 128, 0, 0, 0, 0, 0, 0, 0, 0]);
        let bytes = u8x16::from_array(*block);
        let allowed = u8x16::from_array(self.high_halves).shuffle(bytes & u8x16::splat(15));
        (allowed & BITS.shuffle(bytes >> 4_u32)).simd_eq(u8x16::ZERO).to_bitmask() as u16
    }

    /// [`skip`] for long runs, a block at a time, since each iteration checks the guest's deadline.
    #[inline]
    pub fn skip(&self, text: &[u8], mut start: usize) -> usize {
        while let Some(block) = text[start..].first_chunk() {
            match self.strangers(block) {
                0 => start += BLOCK,
                strangers => return start + strangers.trailing_zeros() as usize,
            }
        }
        skip(text, start, |byte| self.has(byte))
    }

    /// The next run of members, from `start` on, that is at least a [`BLOCK`] long.
    #[inline]
    pub fn next_long_run(&self, text: &[u8], mut start: usize) -> Option<Range<usize>> {
        loop {
            match self.strangers(text[start..].first_chunk()?) {
                0 => return Some(start..self.skip(text, start + BLOCK)),
                strangers => start += BLOCK - strangers.leading_zeros() as usize,
            }
        }
    }
}

pub static BASE64: Class = Class::alphanumeric_and("+/=");
pub static URL_SAFE: Class = Class::alphanumeric_and("-_");

/// The end of the bytes from `start` on that `belongs` accepts.
#[inline]
pub fn skip(text: &[u8], start: usize, belongs: impl Fn(u8) -> bool) -> usize {
    start + text[start..].iter().take_while(|&&byte| belongs(byte)).count()
}

/// The start of the bytes before `end` that `belongs` accepts.
#[inline]
pub fn skip_back(text: &[u8], end: usize, belongs: impl Fn(u8) -> bool) -> usize {
    end - text[..end].iter().rev().take_while(|&&byte| belongs(byte)).count()
}

pub fn skip_blanks(text: &[u8], start: usize) -> usize {
    skip(text, start, |byte| byte == b' ' || byte == b'\t')
}

/// `text`, cut off `length` bytes after `start`. Bounded lookahead keeps the search linear.
pub fn within(text: &[u8], start: usize, length: usize) -> &[u8] {
    &text[..text.len().min(start + length)]
}

/// Up to `length` bytes of the same line before `end`.
pub fn line_before(text: &[u8], end: usize, length: usize) -> &[u8] {
    let near = &text[end.saturating_sub(length)..end];
    &near[memchr::memrchr(b'\n', near).map_or(0, |newline| newline + 1)..]
}

pub fn line_end(text: &[u8], start: usize) -> usize {
    memchr::memchr(b'\n', &text[start..]).map_or(text.len(), |length| start + length)
}

/// The byte at `index`, or zero outside the text.
pub fn at(text: &[u8], index: usize) -> u8 {
    text.get(index).copied().unwrap_or(0)
}

pub fn before(text: &[u8], index: usize) -> u8 {
    at(text, index.wrapping_sub(1))
}

pub fn contains(text: &[u8], piece: &str) -> bool {
    let piece = piece.as_bytes();
    let (lower, upper) = (piece[0].to_ascii_lowercase(), piece[0].to_ascii_uppercase());
    memchr::memchr2_iter(lower, upper, text).any(|start| {
        text[start..].get(..piece.len()).is_some_and(|found| found.eq_ignore_ascii_case(piece))
    })
}

pub fn starts_with_any(text: &[u8], starts: &[&str]) -> bool {
    let first = text.first();
    starts
        .iter()
        .map(|start| start.as_bytes())
        .any(|start| start.first() == first && text.starts_with(start))
}

pub fn is_quote(byte: u8) -> bool {
    matches!(byte, b'"' | b'\'' | b'`')
}

/// Where a word really starts, if its first letters are the end of an escape: `\n`, `\u003d`,
/// `%3D` or a colour code.
pub fn after_escape(text: &[u8], start: usize) -> usize {
    let rest = &text[start..];
    let is_hex = |range: Range<usize>| {
        rest.get(range).is_some_and(|digits| digits.iter().all(u8::is_ascii_hexdigit))
    };
    let digits = skip(within(rest, 0, 3), 0, |byte| byte.is_ascii_digit());
    start
        + match (before(text, start), at(rest, 0)) {
            (b'\\', b'n' | b'r' | b't' | b'b' | b'f') => 1,
            (b'\\', b'u') if is_hex(1..5) => 5,
            (b'%', _) if is_hex(0..2) => 2,
            (b'[' | b';', _)
                if at(rest, digits) == b'm'
                    && (digits > 0 || at(text, start.wrapping_sub(2)) == 0x1b) =>
            {
                digits + 1
            }
            _ => 0,
        }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_at_a_time_finds_the_runs_that_a_byte_at_a_time_does() {
        for byte in 0..=u8::MAX {
            for place in 0..3 * BLOCK {
                let mut text = [b'a'; 3 * BLOCK];
                text[place] = byte;
                let first_end = skip(&text, 0, |byte| BASE64.has(byte));
                let run = if first_end >= BLOCK { 0..first_end } else { place + 1..text.len() };
                assert_eq!(BASE64.skip(&text, 0), first_end);
                assert_eq!(BASE64.next_long_run(&text, 0), Some(run));
            }
        }
    }
}
