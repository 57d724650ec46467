//! The values that a file of secrets used to have. Nothing says any more which of them were secret,
//! so each one that is long enough to be is masked.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashSet};

const MARKER: &str = "***REDACTED***";
const SHORTEST_VALUE: usize = 8;

/// The longest first, so that no value breaks up another that holds it.
#[derive(Default)]
pub struct EarlierValues(BTreeSet<(Reverse<usize>, String)>);

impl EarlierValues {
    /// Learns from the lines of `earlier` that the file has `now` no longer.
    pub fn learn(&mut self, earlier: &str, now: &str) {
        let kept: HashSet<&str> = now.lines().collect();
        for line in earlier.lines().filter(|line| !kept.contains(line)) {
            // A line of a key has no name, and can end in `=`.
            let named = line.split_once(['=', ':']).map(|(_, value)| value);
            let value = named.filter(|it| !it.trim_matches('=').is_empty()).unwrap_or(line);
            let whole = value.trim().trim_matches(['"', '\'', ',']);
            // A password can be one part of an address, or have a comment after it.
            let parts = whole.split([' ', '"', '\'', ':', '@', ';', '&', '=']);
            let values = parts.chain([whole]).filter(|value| value.len() >= SHORTEST_VALUE);
            if !line.trim_start().starts_with('#') {
                self.0.extend(values.map(|value| (Reverse(value.len()), value.into())));
            }
        }
    }

    pub fn mask(&self, text: String) -> String {
        let mask = |text: String, (_, value): &(_, String)| match text.contains(value) {
            true => text.replace(value, MARKER),
            false => text,
        };
        self.0.iter().fold(text, mask)
    }
}
