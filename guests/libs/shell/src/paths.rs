//! Paths as text.

use glob::{MatchOptions, Pattern};

use crate::{DOWNLOADED, UNKNOWN};

/// Joins `path` to `cwd`. `..` is kept, since only the file system can resolve it.
pub fn join(cwd: &str, path: &str) -> String {
    if path.starts_with(['/', UNKNOWN, DOWNLOADED]) {
        path.to_owned()
    } else {
        format!("{}/{path}", cwd.trim_end_matches('/'))
    }
}

/// Folds `.`, `..` and repeated slashes.
pub fn normalize(path: &str) -> String {
    let mut steps: Vec<&str> = Vec::new();
    for step in path.split('/') {
        match step {
            "" | "." => {}
            ".." if steps.last().is_some_and(|last| !crate::is_known(last)) => steps.push(step),
            ".." => drop(steps.pop()),
            _ => steps.push(step),
        }
    }
    format!("{}{}", if path.starts_with('/') { "/" } else { "" }, steps.join("/"))
}

pub fn name(path: &str) -> &str {
    path.trim_end_matches('/').rsplit('/').next().unwrap_or_default()
}

pub fn parent(path: &str) -> &str {
    match path.trim_end_matches('/').rsplit_once('/') {
        Some(("", _)) => "/",
        Some((parent, _)) => parent,
        None => ".",
    }
}

/// The part of `path` below `folder`, which is empty for the folder itself.
pub fn beneath<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    let rest = path.strip_prefix(folder.trim_end_matches('/')).filter(|_| !folder.is_empty())?;
    if rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') }
}

pub fn is_glob(text: &str) -> bool {
    text.contains(['*', '?']) || text.contains("[!") || text.contains("[^")
}

/// Whether a glob matches, with `*` stopping at `/`.
pub fn matches(glob: &str, path: &str) -> bool {
    let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
    glob == path || Pattern::new(glob).is_ok_and(|pattern| pattern.matches_with(path, options))
}

/// Whether the shell would expand one glob component to `name`. `*` skips dotfiles.
pub fn expands_to(glob: &str, name: &str) -> bool {
    (glob.starts_with('.') || !name.starts_with('.')) && matches(&glob.replace("[^", "[!"), name)
}
