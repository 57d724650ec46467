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
    fn of(usage: &Fields) -> Self {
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

    /// The length of the whole prompt, whether it was cached or not.
    pub fn prompt(self) -> u64 {
        self.input.saturating_add(self.cache_read).saturating_add(self.cache_write)
    }

    pub fn add(&mut self, other: Self) {
        *self = self.zip(other, u64::saturating_add);
    }
}

/// All that a request is billed for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Metered {
    #[serde(flatten)]
    pub tokens: Usage,
    /// The part of the cache writes that lasts for an hour, and not for five minutes.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub cache_write_1h: u64,
    #[serde(default, skip_serializing_if = "is_zero")]
    pub web_searches: u64,
}

impl Metered {
    pub(crate) fn of(usage: &Fields) -> Self {
        let (mut tokens, writes) = (Usage::of(usage), usage.get("cache_creation").fields());
        let [short, long] = ["ephemeral_5m_input_tokens", "ephemeral_1h_input_tokens"]
            .map(|key| writes.get(key).count());
        tokens.cache_write = tokens.cache_write.max(short.saturating_add(long));
        let web_searches = usage.get("server_tool_use").fields().get("web_search_requests").count();
        Self { tokens, cache_write_1h: long, web_searches }
    }

    pub fn zip(self, other: Self, combine: fn(u64, u64) -> u64) -> Self {
        Self {
            tokens: self.tokens.zip(other.tokens, combine),
            cache_write_1h: combine(self.cache_write_1h, other.cache_write_1h),
            web_searches: combine(self.web_searches, other.web_searches),
        }
    }
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}
