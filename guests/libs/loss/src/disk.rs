//! Queries on the real file system.

use hookhost_sdk::files::{self, Entry, FileKind};
use hookhost_sdk::repo;
use hookhost_shell::{Path, globs};

pub use hookhost_guard_core::disk::{exists, is_folder, resolve};

/// A glob that matches more than this is left unexpanded.
const MOST_MATCHES: usize = 10_000;
/// Larger files are assumed to differ.
const LARGEST_COMPARED: u64 = 1 << 20;

/// The kind of file at a path, not following a symlink. The parent path must be resolved.
pub fn kind_at(path: &Path) -> Option<FileKind> {
    match resolve(path) {
        Some(real) if real != *path => Some(FileKind::Symlink),
        _ => files::stat(path).ok().map(|found| found.kind),
    }
}

pub fn have_same_content(first: &Path, second: &Path) -> bool {
    let size = |path: &Path| {
        files::stat(path).ok().map(|found| found.size).filter(|size| *size <= LARGEST_COMPARED)
    };
    size(first).is_some_and(|bytes| Some(bytes) == size(second))
        && files::read(first)
            .is_ok_and(|content| files::read(second).is_ok_and(|other| other == content))
}

/// Whether a checkout has a commit and no merge or similar operation in progress, so that its git
/// status is enough for a verdict.
pub fn is_settled(folder: &Path) -> bool {
    repo::checkout_of(folder).is_ok_and(|found| found.is_some_and(|checkout| !checkout.is_busy))
        && repo::resolve(folder, "HEAD").is_ok_and(|commit| commit.is_some())
}

pub fn has_glob(text: &str) -> bool {
    text.contains(['*', '?', '['])
}

/// Expands `glob` in `folder` as the shell would. `None` if there are too many matches.
pub fn expand(folder: &Path, glob: &str) -> Option<Vec<Path>> {
    let mut found = vec![folder.to_owned()];
    for step in glob.split('/').filter(|step| !step.is_empty() && *step != ".") {
        let mut next = Vec::new();
        for folder in found.iter().filter_map(resolve) {
            let names = match has_glob(step) && !exists(&folder.child(step)) {
                true => matching(&folder, step),
                false => vec![step.to_owned()],
            };
            next.extend(names.iter().map(|name| folder.child(name)));
            if next.len() > MOST_MATCHES {
                return None;
            }
        }
        found = next;
    }
    Some(found)
}

fn matching(folder: &Path, glob: &str) -> Vec<String> {
    let names =
        files::list_folder(folder).unwrap_or_default().into_iter().map(|Entry { name, .. }| name);
    names.filter(|name| globs::expands_to(glob, name)).collect()
}
