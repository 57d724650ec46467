//! What each kind of token costs.

use crate::usage::Metered;

/// Only Claude Code's transcripts count searches, and each of its models has this price.
const WEB_SEARCH: f64 = 0.01;

/// Dollars for a million tokens.
#[derive(Clone, Copy, Debug)]
pub struct Rates {
    pub(super) input: f64,
    pub(super) output: f64,
    pub(super) cache_read: f64,
    pub(super) cache_write: f64,
    pub(super) cache_write_1h: f64,
}

impl Rates {
    /// For a model that must not count as free, and has no price: the dearest that Claude has had.
    pub const CAUTIOUS: Self = Self::new(15.0, 75.0, 1.5);

    /// Where cache writes are billed at all, they cost these multiples of the input.
    pub(super) const fn new(input: f64, output: f64, cache_read: f64) -> Self {
        Self { input, output, cache_read, cache_write: 1.25 * input, cache_write_1h: 2.0 * input }
    }

    pub fn cost_of(&self, Metered { tokens, cache_write_1h, web_searches }: Metered) -> f64 {
        let parts = [
            (tokens.input, self.input),
            (tokens.output, self.output),
            (tokens.cache_read, self.cache_read),
            (tokens.cache_write.saturating_sub(cache_write_1h), self.cache_write),
            (cache_write_1h, self.cache_write_1h),
        ];
        let of_tokens: f64 = parts.iter().map(|(count, rate)| *count as f64 * rate).sum();
        of_tokens / 1e6 + web_searches as f64 * WEB_SEARCH
    }
}
