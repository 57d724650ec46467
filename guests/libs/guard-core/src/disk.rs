//! Paths from the host, and queries on the real file system.

use hookhost_sdk::files::{self, FileKind};
use hookhost_sdk::host;
use hookhost_shell::{Path, Piece, Value};

/// The paths that a policy variable, such as `worktrees`, stands for.
pub fn places(variable: &str) -> Vec<Path> {
    host::variable(variable).into_iter().map(Path::literal).collect()
}

/// Resolves the symlinks in a path, up to its first unknown component.
pub fn resolve(path: &Path) -> Option<Path> {
    let Piece::Text(start) = path.pieces().next()? else { return None };
    let known =
        if path.is_known() { start } else { &start[..start.rfind('/').filter(|at| *at > 0)?] };
    Some(Path::new(Value::literal(files::resolve(known).ok()?) + path.part(&path[known.len()..])))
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
