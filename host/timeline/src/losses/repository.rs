//! The staged versions, commits and stashes that a call took.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use hookhost_repo::index::Staged;
use hookhost_repo::references::{self, STASH, ids_in};
use hookhost_repo::{ask_in, objects};

use super::inquiry::{Group, Inquiry};
use crate::checkpoint::Taken;
use crate::id::Id;
use crate::part::{self, Part, part_of};
use crate::tree::Entry;
use crate::trees::{Change, Trees};

impl Inquiry<'_> {
    /// Staged versions, branches, tags and stashes.
    pub(super) fn in_repository(&self, root: &Path, group: &Group) -> Vec<Taken> {
        // A commit or a stash takes what is staged with it, and `git mv` stages it elsewhere.
        let saves_the_index = group
            .changes
            .iter()
            .any(|seen| matches!(part_of(&seen.change.path).0, Part::Reference(_)));
        let staged = group.changes.iter().filter_map(|seen| match &seen.change.new {
            Some(Entry::Staged(versions)) => Some(versions),
            _ => None,
        });
        let staged: HashSet<&[u8]> = staged.flatten().map(|version| &version.id[..]).collect();
        let is_at_stake = |version: &Staged| {
            !saves_the_index
                && !staged.contains(&version.id[..])
                && !self.trees.is_committed(group.before, root, &version.hex())
        };
        let mut taken = Vec::new();
        for seen in &group.changes {
            let Change { path, old: Some(old), new } = &seen.change else { continue };
            let is_lost = match (part_of(path).0, old) {
                (Part::Staged(file), Entry::Staged(versions)) => match &versions[..] {
                    [only]
                        if !only.is_intent_to_add && !only.is_submodule() && is_at_stake(only) =>
                    {
                        self.staged_version(root, &root.join(file), &only.hex(), group)
                    }
                    _ => None,
                },
                (Part::Reference(name), Entry::Reference { text, .. }) => {
                    let new = new.as_ref().and_then(Entry::text);
                    match name == STASH {
                        true => {
                            drops_a_stash(self.trees, root, text, new.unwrap_or_default(), group)
                                .then_some(true)
                        }
                        false => self.commits(root, &name, text, new, group),
                    }
                }
                _ => None,
            };
            taken.extend(is_lost.map(|is_lost| Taken { path: path.clone(), is_lost }));
        }
        taken
    }

    /// Whether a staged version is lost, if it was taken at all.
    fn staged_version(&self, root: &Path, file: &Path, blob: &str, group: &Group) -> Option<bool> {
        let on_disk = |moment| self.trees.get(moment, file)?.content().map(|id| id.to_string());
        let (before, after) = (on_disk(group.before), on_disk(group.after));
        let is_restaged =
            self.trees.staged(group.after, root, file).iter().any(|it| Some(it.hex()) == after);
        let is_kept = after.as_deref() == Some(blob) || (is_restaged && before == after);
        // If the file had the same content, the loss is told as the file's.
        (!is_kept).then(|| before.as_deref() != Some(blob))
    }

    /// Whether a reference's commits are lost, if the reference was taken at all.
    fn commits(
        &self,
        root: &Path,
        name: &str,
        old: &str,
        new: Option<&str>,
        group: &Group,
    ) -> Option<bool> {
        let old = ids_in(old).next()?;
        let is_reachable = ask_in(root, |git| references::is_reachable(git, old)).unwrap_or(true);
        let Some(new) = new.and_then(|new| ids_in(new).next()) else {
            return (name != "HEAD" || !is_reachable).then_some(!is_reachable);
        };
        // An amend, a rebase and a soft reset all carry the work over.
        let earlier = self.trees.references(group.before, root);
        let earlier: Vec<&str> = earlier.iter().flat_map(|text| ids_in(text)).collect();
        let is_rewritten =
            || ask_in(root, |git| objects::has_new_commits(git, new, &earlier)).unwrap_or(true);
        let is_soft = self.trees.head_commit(group.before, root).as_deref() == Some(old)
            && !group.changes.iter().any(|seen| part::is_file(&seen.change.path));
        (!is_reachable && !is_soft && !is_rewritten()).then_some(true)
    }
}

/// Whether a stash went whose changes are not in the checkout.
fn drops_a_stash(trees: &Trees, root: &Path, old: &str, new: &str, group: &Group) -> bool {
    let written = group.changes.iter().filter(|seen| seen.change.new.is_some());
    let written: HashSet<&Path> = written.map(|seen| &*seen.change.path).collect();
    let is_applied = |(file, blob): &(PathBuf, String)| {
        let now = trees.get(group.after, file);
        written.contains(&**file)
            || now
                .map_or(blob.bytes().all(|digit| digit == b'0'), |it| it.blob() == Id::parse(blob))
    };
    let is_lost = |stash| {
        !ask_in(root, |git| references::stashed_files(git, stash))
            .is_ok_and(|files| files.iter().all(is_applied))
    };
    ids_in(old).filter(|stash| !new.contains(stash)).any(is_lost)
}
