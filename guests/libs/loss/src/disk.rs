//! Queries on the real file system.

use hookhost_sdk::files::{self, Entry, FileKind};
use hookhost_shell::paths;

/// A glob that matches more than this is left unexpanded.
const MOST_MATCHES: usize = 10_000;
/// Larger files are assumed to differ.
const LARGEST_COMPARED: u64 = 1 << 20;

/// The kind of file at a path, not following a symlink. The parent path must be resolved.
pub fn kind_at(path: &str) -> Option<FileKind> {
    match files::resolve(path) {
        Ok(real) if real != path => Some(FileKind::Symlink),
        _ => files::stat(path).ok().map(|found| found.kind),
    }
}

pub fn is_folder(path: &str) -> bool {
    files::stat(path).is_ok_and(|found| found.kind == FileKind::Folder)
}

pub fn exists(path: &str) -> bool {
    files::stat(path).is_ok()
}

pub fn have_same_content(first: &str, second: &str) -> bool {
    let size = |path| {
        files::stat(path).ok().map(|found| found.size).filter(|size| *size <= LARGEST_COMPARED)
    };
    size(first).is_some_and(|bytes| Some(bytes) == size(second))
        && files::read(first)
            .is_ok_and(|content| files::read(second).is_ok_and(|other| other == content))
}

pub fn has_glob(text: &str) -> bool {
    text.contains(['*', '?', '['])
}

/// Expands `glob` in `folder` as the shell would. `None` if there are too many matches.
pub fn expand(folder: &str, glob: &str) -> Option<Vec<String>> {
    let mut found = vec![folder.to_owned()];
    for step in glob.split('/').filter(|step| !step.is_empty() && *step != ".") {
        let mut next = Vec::new();
        for folder in found.iter().filter_map(|folder| files::resolve(folder).ok()) {
            let names = match has_glob(step) && !exists(&paths::join(&folder, step)) {
                true => matching(&folder, step),
                false => vec![step.to_owned()],
            };
            next.extend(names.iter().map(|name| paths::join(&folder, name)));
            if next.len() > MOST_MATCHES {
                return None;
            }
        }
        found = next;
    }
    Some(found)
}

fn matching(folder: &str, glob: &str) -> Vec<String> {
    let names =
        files::list_folder(folder).unwrap_or_default().into_iter().map(|Entry { name, .. }| name);
    names.filter(|name| paths::expands_to(glob, name)).collect()
}
