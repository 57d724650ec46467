//! The interface through which a hook's imports use its `through` filter.

use std::fs::File;
use std::path::Path;

use hookhost_base::Failure;

use crate::bindings::types::Filtered;

/// The guest in a hook's `through`. The filter is a separate instance with its own state.
pub trait Filter: Send {
    fn payload(&mut self, json: &str) -> Result<String, Failure>;

    /// Filters lines that start at `offset` in `file`, which is at `path`.
    fn read(
        &mut self,
        lines: &[u8],
        file: &File,
        path: &Path,
        offset: u64,
    ) -> Result<Filtered, Failure>;

    /// Counts the filter's matches for the audit log, and returns the lines.
    fn count(&mut self, filtered: Filtered) -> Vec<u8>;

    /// Filters lines without counting the matches.
    fn apply(&mut self, lines: &[u8], continues: bool) -> Result<Filtered, Failure>;
}
