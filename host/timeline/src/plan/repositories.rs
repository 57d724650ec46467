//! Keeps an undo from harming a branch, a worktree or a repository that has moved on.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::ensure;
use hookhost_repo::references::{self, STASH, SYMBOLIC, ids_in};
use hookhost_repo::{GitFolders, ask_in};

use super::planner::{Obstacle, Planner, Targets};
use crate::history::Observed;
use crate::part::{self, Part, part_of};
use crate::tree::{Entry, is_same};
use crate::trees::{Change, Moment};

impl Planner<'_> {
    /// Brings back a lost reference without moving any. Lost commits get a new branch.
    pub(super) fn recover_reference(
        &self,
        root: &Path,
        name: &str,
        changes: &[&Observed],
    ) -> Option<(PathBuf, Entry)> {
        let Change { path, old, .. } = &changes[0].change;
        let (old, now) = (old.as_ref()?.text()?, self.current(path));
        let Some(now) = now.as_ref().and_then(Entry::text) else {
            return Some((path.clone(), Entry::reference(old.into())));
        };
        if name == STASH {
            let lost = old.lines().filter(|line| ids_in(line).all(|stash| !now.contains(stash)));
            let text = lost.chain(now.lines()).map(|line| format!("{line}\n")).collect();
            return Some((path.clone(), Entry::reference(text)));
        }
        let commit = ids_in(old).next()?;
        let branch = name.strip_prefix("refs/heads/").unwrap_or("commits");
        let path = part::reference_path(root, &format!("refs/heads/{branch}-restored-{commit:.7}"));
        let is_lost =
            !ask_in(root, |git| references::is_reachable(git, commit)).unwrap_or_default();
        is_lost.then(|| (path, Entry::reference(commit.into())))
    }

    /// One branch's files must not be written onto another.
    pub(super) fn keep_to_the_branch(
        &self,
        by_path: &BTreeMap<&Path, Vec<&Observed>>,
        targets: &mut Targets,
    ) -> anyhow::Result<()> {
        let mut heads = BTreeMap::new();
        for (path, changes) in
            by_path.iter().filter(|(path, _)| !self.choice.forced.contains(**path))
        {
            let (first, last) = (changes[0], changes[changes.len() - 1]);
            let is_pending = matches!(targets.get(*path), Some(Ok(new)) if !is_same(new.as_ref(), self.current(path).as_ref()));
            let (file, root) = match part_of(path) {
                (Part::File, _) => (path.to_path_buf(), self.trees.checkout_of(first.before, path)),
                (Part::Staged(file), root) => (root.join(file), Some(root)),
                (Part::Reference(name), root)
                    if name == "HEAD" && last.change.entries().count() == 2 =>
                {
                    let branch = last
                        .change
                        .new
                        .as_ref()
                        .and_then(Entry::text)
                        .and_then(|it| it.strip_prefix(SYMBOLIC));
                    let branch = branch.map(|name| part::reference_path(root, name));
                    let has_moved = self.trees.head_commit(self.now, root)
                        != self.trees.head_commit(self.last_moment(root), root);
                    let stays = |path: &Path| matches!(targets.get(path), Some(Err(_)));
                    let is_resumed = self.unfinished.contains_key(*path);
                    ensure!(
                        !(stays(path)
                            || is_pending
                                && !is_resumed
                                && (has_moved || branch.is_some_and(|it| stays(&it)))),
                        "nothing was changed: the branch was switched, and has been switched again or has gained commits since; name the files that you want back, or add --everything"
                    );
                    continue;
                }
                _ => continue,
            };
            let Some(root) = root.filter(|_| is_pending) else { continue };
            let Some((branch, has_committed)) =
                heads.entry(root).or_insert_with(|| self.left_branch(root, by_path))
            else {
                continue;
            };
            let [before, after, now] =
                [first.before, last.after, self.now].map(|it| self.trees.staged(it, root, &file));
            // An edit that git carried over to this branch is still only an edit.
            if after != now || (*has_committed && !(before.is_empty() && after.is_empty())) {
                let why = format!("it was changed on {branch}, which is no longer checked out");
                targets.insert(path.into(), Err(Obstacle::Others(why)));
            }
        }
        Ok(())
    }

    /// The branch that the steps ran on, if it is not checked out now, and whether they moved it.
    fn left_branch(
        &self,
        root: &Path,
        by_path: &BTreeMap<&Path, Vec<&Observed>>,
    ) -> Option<(String, bool)> {
        let head = part::reference_path(root, "HEAD");
        let then = self.trees.reference(self.last_moment(root), root, "HEAD")?;
        let name = then.trim_start_matches(SYMBOLIC);
        let has_moved = by_path.contains_key(&*part::reference_path(root, name));
        (self.current(&head)?.text()? != then && !by_path.contains_key(&*head))
            .then(|| (name.trim_start_matches("refs/heads/").into(), has_moved))
    }

    /// The moment after the steps' last change beneath `root`.
    fn last_moment(&self, root: &Path) -> Moment {
        let last = self.choice.changes.iter().rfind(|seen| seen.change.path.starts_with(root));
        last.map(|seen| seen.after).unwrap_or_default()
    }

    /// Whether someone has switched to a branch that the steps made and did not switch to.
    pub(super) fn is_checked_out_since(&self, root: &Path, branch: &Change) -> bool {
        let is_on_it = |moment| self.trees.is_on_branch(moment, root, &branch.path);
        let last = self.choice.changes.iter().rfind(|seen| part_of(&seen.change.path).1 == root);
        self.choice.back_to.is_none()
            && is_on_it(self.now)
            && last.is_some_and(|last| !is_on_it(last.after))
    }

    /// Whether the worktree that has a branch checked out is there to stay.
    pub(super) fn has_worktree(&self, change: &Change) -> bool {
        let has_it = |worktree| self.trees.is_on_branch(self.now, worktree, &change.path);
        !self.new_repositories().any(|worktree| has_it(worktree) && !self.is_used_since(worktree))
    }

    /// The roots of the repositories and worktrees that the steps made.
    pub(super) fn new_repositories(&self) -> impl Iterator<Item = &Path> {
        let new = self
            .choice
            .changes
            .iter()
            .filter(|seen| seen.change.old.is_none() && !self.choice.only_recovers);
        new.map(|seen| part_of(&seen.change.path))
            .filter(|(part, _)| *part == Part::Repository)
            .map(|(_, root)| root)
    }

    /// A new repository goes whole, or stays whole.
    pub(super) fn keep_used_repositories(&self, targets: &mut Targets) {
        for root in self.new_repositories() {
            let git = root.join(part::GIT);
            if self.is_used_since(root) {
                let whole = if root == self.trees.root { &git } else { root };
                targets.retain(|path, _| !path.starts_with(whole));
                targets.insert(
                    whole.into(),
                    Err(Obstacle::Others("it has been worked in since".into())),
                );
            } else {
                targets
                    .iter_mut()
                    .filter(|(path, _)| path.starts_with(&git))
                    .for_each(|(_, it)| *it = Ok(None));
            }
        }
    }

    /// Whether a new repository has gained commits since, or files if it is not this checkout.
    fn is_used_since(&self, root: &Path) -> bool {
        let (then, git) = (self.last_moment(root), root.join(part::GIT));
        let [old, new] = [then, self.now].map(|moment| self.trees.get(moment, root)?.tree());
        // A worktree's references are those of its repository, and go on changing there.
        let owns_references = !GitFolders::of(root).is_linked_worktree();
        let is_use = |change: &Change| match part_of(&change.path).0 {
            Part::File => root != self.trees.root,
            Part::Reference(_) => owns_references,
            part => matches!(part, Part::Staged(_)),
        };
        let changes = self.trees.compare_at(root, old, new).unwrap_or_default();
        let head = self.trees.head_commit(self.now, root);
        !self.choice.forced.contains(&git)
            && (changes.iter().any(|it| it.new.is_some() && it.is_work() && is_use(it))
                || (head.is_some() && head != self.trees.head_commit(then, root)))
    }
}
