//! Wording that the host and the guests share.

/// `1 hook`, `2 hooks`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
