//! What a file holds in a commit, in the index or in a stash.

use std::path::Path;

use hookhost_base::Failure;

use crate::git::Git;
use crate::references;

/// None if `commit` has no such file. An empty `commit` stands for the index.
pub fn text_in(git: Git, commit: &str, file: &Path) -> Result<Option<String>, Failure> {
    let within = file.strip_prefix(git.root).map_err(Failure::unusable)?;
    let name = format!("{commit}:{}", within.display());
    let Some(blob) = git.look_up(&["rev-parse", "--quiet", "--verify", &name])? else {
        return Ok(None);
    };
    Ok(Some(String::from_utf8_lossy(&git.ask(&["cat-file", "blob", &blob])?.stdout).into_owned()))
}

/// [`text_in`], for any revision. None if the revision names no commit.
pub fn text_at(git: Git, revision: &str, file: &Path) -> Result<Option<String>, Failure> {
    let commit =
        if revision.is_empty() { Some(String::new()) } else { references::resolve(git, revision)? };
    commit.map_or(Ok(None), |commit| text_in(git, &commit, file))
}

/// Whether a stash holds `file` as an untracked file. git refuses to apply such a stash while the
/// file exists.
pub fn is_stashed(git: Git, file: &Path) -> Result<bool, Failure> {
    for stash in references::local(git)?.iter().filter(|reference| reference.is_stash()) {
        if text_in(git, &format!("{}^3", stash.commit), file)?.is_some() {
            return Ok(true);
        }
    }
    Ok(false)
}
