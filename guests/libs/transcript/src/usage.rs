//! Token counts.

use serde::{Deserialize, Serialize};

use crate::json::Fields;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Usage {
    pub input: u64,
    pub output: u64,
    pub cache_read: u64,
    pub cache_write: u64,
}

impl Usage {
    pub(crate) fn of(usage: &Fields) -> Self {
        Self {
            input: usage.get("input_tokens").count(),
            output: usage.get("output_tokens").count(),
            cache_read: usage.get("cache_read_input_tokens").count(),
            cache_write: usage.get("cache_creation_input_tokens").count(),
        }
    }

    /// Applies `combine` to each pair of corresponding counts.
    pub fn zip(self, other: Self, combine: fn(u64, u64) -> u64) -> Self {
        Self {
            input: combine(self.input, other.input),
            output: combine(self.output, other.output),
            cache_read: combine(self.cache_read, other.cache_read),
            cache_write: combine(self.cache_write, other.cache_write),
        }
    }

    pub fn add(&mut self, other: Self) {
        *self = self.zip(other, u64::saturating_add);
    }
}
