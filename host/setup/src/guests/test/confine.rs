//! Keeps a guest under test inside the scratch folders. The guest and its cases may be untrusted.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use anyhow::{anyhow, ensure};
use hookhost_base::disk;
use hookhost_clients::transcript_folders;
use hookhost_event::Payload;
use hookhost_policy::Hook;
use hookhost_policy::grants::{Grant, Pattern};
use hookhost_repo::Places;

/// Limits unapproved rights to the scratch folders.
pub fn confine(hooks: &mut [Arc<Hook>]) -> anyhow::Result<()> {
    for hook in hooks.iter_mut().map(Arc::make_mut) {
        // With `stat` on the user's folders, `repo` would list the files in their repositories.
        let lists_files = hook.rights.repo;
        for (grant, pattern) in &mut hook.rights.files {
            let is_outside = pattern.variable.is_none()
                || (pattern.variable == Some("policy") && grant.writes());
            if is_outside && (*grant != Grant::Stat || lists_files) {
                let inside =
                    if pattern.text == "/**" { "{project}/**" } else { "{project}/outside" };
                *pattern = Pattern::parse(inside).map_err(|(why, _)| anyhow!(why))?;
            }
        }
    }
    Ok(())
}

/// A case's payload and files decide what `{transcripts}` and `{worktrees}` stand for, so those
/// grants are checked for each case.
pub fn require_grants_inside(
    scratch: &Path,
    hooks: &[Arc<Hook>],
    payload: &Payload,
    places: &Places,
) -> anyhow::Result<()> {
    let scratch = disk::real_path(scratch)?;
    let is_inside = |folder: &PathBuf| {
        !folder.components().any(|step| step == Component::ParentDir)
            && disk::real_path_or_given(folder).starts_with(&scratch)
    };
    for (_, pattern) in hooks.iter().flat_map(|hook| &hook.rights.files) {
        let (folders, fix) = match pattern.variable {
            Some("transcripts") => (transcript_folders(payload), "start its paths with `{home}`"),
            Some("worktrees") => (places.worktrees(), "remove its files under `.git/worktrees`"),
            _ => continue,
        };
        ensure!(
            folders.iter().all(is_inside),
            "the grant `{}` would reach outside the scratch folders; {fix}",
            pattern.text
        );
    }
    Ok(())
}
