//! Finds any of many words by its first three letters. The tables are built at compile time, since
//! an automaton built at start-up would cost each event more than the search does.

const MOST_ROWS: usize = 256;

/// Maps trigrams to the rows of a caller's table. Case is ignored, and other bytes can collide with
/// letters, so the caller must verify each row that it gets.
pub struct Trigrams {
    is_known: [bool; 1 << 15],
    /// Indexed by position (0 to 2) and letter: a bit for each row that has that letter there.
    rows: [[[u64; MOST_ROWS / 64]; 32]; 3],
}

const fn letter(byte: u8) -> usize {
    (byte & 31) as usize
}

/// Hashes the first three of four letters into 15 bits. Four bytes take only one load.
#[inline(always)]
const fn hash(bytes: [u8; 4]) -> usize {
    ((u32::from_le_bytes(bytes) & 0x001f_1f1f).wrapping_mul(0x9e37_79b1) >> 17) as usize
}

const fn key(word: &[u8]) -> usize {
    hash([word[0], word[1], word[2], 0])
}

impl Trigrams {
    pub const EMPTY: Self = Self { is_known: [false; _], rows: [[[0; _]; _]; _] };

    pub const fn add(&mut self, word: &str, row: usize) {
        let (word, mut place) = (word.as_bytes(), 0);
        self.is_known[key(word)] = true;
        while place < 3 {
            self.rows[place][letter(word[place])][row / 64] |= 1 << (row % 64);
            place += 1;
        }
    }

    /// Whether one of the words may start `text`, which has three bytes or more.
    #[inline]
    pub fn may_start(&self, text: &[u8]) -> bool {
        self.is_known[key(text)]
    }

    /// The rows whose word may start `text`, in order.
    pub fn rows_at(&self, text: &[u8]) -> impl Iterator<Item = usize> {
        let [a, b, c] = [0, 1, 2].map(|place| &self.rows[place][letter(text[place])]);
        let (mut part, mut bits) = (0, a[0] & b[0] & c[0]);
        std::iter::from_fn(move || {
            while bits == 0 {
                part += 1;
                bits = a.get(part)? & b[part] & c[part];
            }
            let row = 64 * part + bits.trailing_zeros() as usize;
            bits &= bits - 1;
            Some(row)
        })
    }

    /// The next place, from `start` on, where one of the words may begin.
    pub fn find(&self, text: &[u8], mut start: usize) -> Option<usize> {
        // One branch covers eight positions, since each loop iteration checks the guest's deadline.
        while let Some(block) = text.get(start..)?.first_chunk::<11>() {
            let mut hits = 0_u32;
            for (place, &bytes) in block.array_windows().enumerate() {
                hits |= u32::from(self.is_known[hash(bytes)]) << place;
            }
            if hits != 0 {
                return Some(start + hits.trailing_zeros() as usize);
            }
            start += 8;
        }
        text[start..].windows(3).position(|word| self.may_start(word)).map(|found| start + found)
    }
}
