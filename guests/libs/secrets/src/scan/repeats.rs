//! A cache of strings that hold no secret. A transcript repeats its ids and paths on every line,
//! and repeats most of a tool's output within one line.

const SLOTS: usize = 128;
/// Caching longer strings would cost more memory than the saved time is worth.
const LONGEST: usize = 32 << 10;

#[derive(Default)]
pub struct Repeats(Vec<Vec<u8>>);

fn slot(string: &[u8]) -> usize {
    let sample = |index: usize| string.get(index).copied().map_or(0, usize::from);
    let length = string.len();
    (length + 7 * sample(1) + 31 * sample(length / 2) + 131 * sample(length.wrapping_sub(1)))
        % SLOTS
}

/// Compares 16 bytes at a time, since `==` compares single bytes in WebAssembly.
fn are_equal(one: &[u8], other: &[u8]) -> bool {
    let (one, other) = (one.as_chunks(), other.as_chunks());
    let numbers = |blocks: &[[u8; 16]], index: usize| u128::from_ne_bytes(blocks[index]);
    one.0.len() == other.0.len()
        && (0..one.0.len()).all(|index| numbers(one.0, index) == numbers(other.0, index))
        && one.1 == other.1
}

impl Repeats {
    pub fn is_clean(&self, string: &[u8]) -> bool {
        self.0.get(slot(string)).is_some_and(|known| are_equal(known, string))
    }

    pub fn note_clean(&mut self, string: &[u8]) {
        if string.len() <= LONGEST {
            self.0.resize_with(SLOTS, Vec::new);
            string.clone_into(&mut self.0[slot(string)]);
        }
    }
}
