//! Paths from the host, and queries on the real file system.

use hookhost_sdk::files::{self, FileKind};
use hookhost_sdk::host;
use hookhost_shell::{Path, Value};

/// The paths that a policy variable, such as `worktrees`, stands for.
pub fn places(variable: &str) -> Vec<Path> {
    host::variable(variable).into_iter().map(Path::literal).collect()
}

/// Resolves the symlinks in a path, up to its first unknown component.
pub fn resolve(path: &Path) -> Option<Path> {
    let known = path.ancestors().find(|folder| folder.is_known() && !folder.is_empty())?;
    Some(Path::new(Value::literal(files::resolve(&known).ok()?) + path.part(&path[known.len()..])))
}

/// Like [`resolve`], but a path that cannot be resolved stays as it is.
pub fn real(path: &Path) -> Path {
    resolve(path).unwrap_or_else(|| path.clone())
}

pub fn is_folder(path: &Path) -> bool {
    files::stat(path).is_ok_and(|found| found.kind == FileKind::Folder)
}

pub fn exists(path: &Path) -> bool {
    files::stat(path).is_ok()
}
