//! The limits on the work of one analysis.

const MOST_STEPS: usize = 50_000;
/// The budget for all text that is produced and passed around.
const MOST_BYTES: usize = 96 << 20;
/// The limit on loop iterations, earlier values of a variable, and new symlinks followed.
pub const MOST_ROUNDS: usize = 16;
/// The cost, in budget bytes, of parsing one byte.
pub const PARSING_COST: usize = 8;
/// The cost, in budget bytes, of copying one entry of a scope.
pub const ENTRY_COST: usize = 64;

#[derive(Clone, Copy, Default)]
pub struct Budget {
    steps: usize,
    bytes: usize,
    /// A part of the line was skipped because of a limit.
    pub is_exceeded: bool,
}

impl Budget {
    /// Charges one step and `bytes`. Returns false once the budget is spent.
    pub fn charge(&mut self, bytes: usize) -> bool {
        self.steps += 1;
        self.charge_bytes(bytes)
    }

    pub fn charge_bytes(&mut self, bytes: usize) -> bool {
        self.bytes = self.bytes.saturating_add(bytes);
        let is_affordable = self.steps < MOST_STEPS && self.bytes < MOST_BYTES;
        self.is_exceeded |= !is_affordable;
        is_affordable
    }

    /// This budget, with at most `steps` and `bytes` left.
    pub fn capped(self, steps: usize, bytes: usize) -> Self {
        let (steps, bytes) =
            (self.steps.max(MOST_STEPS - steps), self.bytes.max(MOST_BYTES - bytes));
        Self { steps, bytes, ..self }
    }
}
