//! What a repository tracks, and whether its config is safe to run git with.

use hookhost_sdk::files;
use hookhost_sdk::repo::{self, FileState};
use hookhost_shell::Path;

use crate::proof::require;

/// With one of these in a repository's config, a read-only subcommand may run a program.
#[rustfmt::skip]
const PROGRAM_SETTINGS: [&str; 9] = [
    "fsmonitor", "external", "textconv", "command", "[filter", "[include", "showsignature",
    "promisor", "worktreeconfig",
];

pub const TRACKED: &[FileState] = &[
    FileState::Clean,
    FileState::Staged,
    FileState::Changed,
    FileState::Deleted,
    FileState::Unchecked,
];

pub fn tracked_files(root: &Path) -> Option<Vec<Path>> {
    let tracked = repo::files(root, &[], TRACKED).ok()?;
    Some(tracked.into_iter().map(|file| Path::literal(file.path)).collect())
}

/// Whether a repository's config names no program, and holds no password or token.
pub fn has_plain_config(git_folder: &Path) -> Option<()> {
    let config = files::read_text(&git_folder.join("config")).ok()?.to_lowercase();
    let holds_credential = |line: &str| {
        line.contains("extraheader")
            || (line.contains("://") && line.contains('@') && !line.contains("ssh://"))
    };
    require(
        !PROGRAM_SETTINGS.iter().any(|key| config.contains(key))
            && !config.lines().any(holds_credential),
    )
}
