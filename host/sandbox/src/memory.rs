//! One budget for all of a guest's memories and tables. wasmtime's own limits are per memory.

use wasmtime::{ResourceLimiter, Result};

const MOST_PARTS: usize = 64;

pub struct Budget {
    pub limit: u64,
    used: u64,
    pub exceeded: bool,
}

impl Budget {
    pub fn new(limit: u64) -> Self {
        Self { limit, used: 0, exceeded: false }
    }

    /// Growth past a memory's or table's own maximum fails, and costs nothing.
    fn grow(&mut self, desired: usize, maximum: Option<usize>, bytes: usize) -> Result<bool> {
        if maximum.is_some_and(|maximum| desired > maximum) {
            return Ok(false);
        }
        self.used = self.used.saturating_add(bytes as u64);
        self.exceeded = self.used > self.limit;
        if self.exceeded { Err(wasmtime::Error::msg("out of memory")) } else { Ok(true) }
    }
}

impl ResourceLimiter for Budget {
    fn memory_growing(
        &mut self,
        current: usize,
        desired: usize,
        maximum: Option<usize>,
    ) -> Result<bool> {
        self.grow(desired, maximum, desired.saturating_sub(current))
    }

    fn table_growing(
        &mut self,
        current: usize,
        desired: usize,
        maximum: Option<usize>,
    ) -> Result<bool> {
        let bytes = desired.saturating_sub(current).saturating_mul(size_of::<usize>());
        self.grow(desired, maximum, bytes)
    }

    fn instances(&self) -> usize {
        MOST_PARTS * 16
    }

    fn tables(&self) -> usize {
        MOST_PARTS
    }

    fn memories(&self) -> usize {
        MOST_PARTS
    }
}
