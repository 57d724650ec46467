//! Lists of words. They are indexed at compile time, since nearly every look-up is a miss.

const PLACES: usize = 128;

/// A case-insensitive set of words, given as one string with single spaces between them.
pub struct Vocabulary {
    list: &'static str,
    /// A hash table of the offsets at which words end in `list`. Zero marks a free slot.
    ends: [u16; PLACES],
    /// Indexed by a word's last letter: a bit for each letter that can precede it.
    endings: [u32; 32],
}

/// Builds a [`Vocabulary`] inline, at compile time.
macro_rules! any_of {
    ($list:literal) => {
        &const { $crate::scan::vocabulary::Vocabulary::new($list) }
    };
}
pub(crate) use any_of;

const fn slot(byte: u8) -> usize {
    (byte & 31) as usize
}

const fn place(first: u8, last: u8, length: usize) -> usize {
    (37 * slot(first) + 11 * slot(last) + 5 * length) % PLACES
}

impl Vocabulary {
    pub const fn new(list: &'static str) -> Self {
        let (bytes, mut ends, mut endings) = (list.as_bytes(), [0; PLACES], [0; 32]);
        let (mut start, mut end, mut count) = (0, 1, 0);
        while end <= bytes.len() {
            if end == bytes.len() || bytes[end] == b' ' {
                count += 1;
                assert!(count < PLACES, "a look-up needs a free place to stop at");
                let mut free = place(bytes[start], bytes[end - 1], end - start);
                while ends[free] != 0 {
                    free = (free + 1) % PLACES;
                }
                ends[free] = end as u16;
                endings[slot(bytes[end - 1])] |=
                    if end - start > 1 { 1 << slot(bytes[end - 2]) } else { u32::MAX };
                start = end + 1;
            }
            end += 1;
        }
        Self { list, ends, endings }
    }

    #[inline]
    pub fn has(&self, word: &[u8]) -> bool {
        self.may_end(word) && self.lists(word)
    }

    fn lists(&self, word: &[u8]) -> bool {
        let (Some(&first), Some(&last)) = (word.first(), word.last()) else { return false };
        let is_the_word = |end: u16| {
            let until_end = &self.list.as_bytes()[..end.into()];
            until_end.len().checked_sub(word.len()).is_some_and(|start| {
                (start == 0 || until_end[start - 1] == b' ')
                    && until_end[start..].eq_ignore_ascii_case(word)
            })
        };
        let candidates = (place(first, last, word.len())..).map(|at| self.ends[at % PLACES]);
        candidates.take_while(|&end| end != 0).any(is_the_word) && !word.contains(&b' ')
    }

    pub fn has_end_of(&self, word: &[u8]) -> bool {
        self.may_end(word) && (0..word.len()).any(|start| self.lists(&word[start..]))
    }

    fn may_end(&self, word: &[u8]) -> bool {
        word.last_chunk().is_none_or(|&[a, b]| self.endings[slot(b)] >> slot(a) & 1 == 1)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn whole_words_and_endings_are_found_in_any_case() {
        let list = any_of!("a key --with-token");
        for (word, has, has_end) in [
            ("A", true, true),
            ("KEY", true, true),
            ("--With-Token", true, true),
            ("apikey", false, true),
            ("kay", false, false),
            ("ey", false, false),
            ("a key", false, true),
            ("", false, false),
        ] {
            assert_eq!(
                (list.has(word.as_bytes()), list.has_end_of(word.as_bytes())),
                (has, has_end),
                "{word}"
            );
        }
    }
}
