//! Glob patterns.

use glob::{MatchOptions, Pattern};

pub fn is_glob(text: &str) -> bool {
    text.contains(['*', '?']) || text.contains("[!") || text.contains("[^")
}

/// Whether a glob matches, with `*` stopping at `/`.
pub fn matches(glob: &str, text: &str) -> bool {
    let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
    glob == text || Pattern::new(glob).is_ok_and(|pattern| pattern.matches_with(text, options))
}

/// Whether the shell would expand one glob component to `name`. `*` skips dotfiles.
pub fn expands_to(glob: &str, name: &str) -> bool {
    (glob.starts_with('.') || !name.starts_with('.')) && matches(&glob.replace("[^", "[!"), name)
}

/// The plain ending of a regex, as a glob: `.*\.pyc$` gives `*.pyc`.
pub fn of_regex(regex: &str) -> String {
    let plain = regex.trim_end_matches('$').replace("\\.", "\0");
    let ending = plain.rsplit(|c: char| !c.is_alphanumeric() && !"\0_-~".contains(c)).next();
    let ending = ending.unwrap_or_default().replace('\0', ".");
    if ending.starts_with(['.', '~']) || ending.is_empty() { format!("*{ending}") } else { ending }
}
