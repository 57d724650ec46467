//! Keeps an undo from harming a branch, a worktree or a repository that has moved on.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::ensure;
use hookhost_repo::ask_in;
use hookhost_repo::references::{self, STASH, SYMBOLIC, ids_in};

use super::planner::{Obstacle, Planner, Targets};
use crate::history::Observed;
use crate::part::{self, Part, part_of};
use crate::tree::{Entry, is_same};
use crate::trees::Change;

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
        for (path, changes) in by_path {
            let (part, root) = part_of(path);
            ensure!(
                part != Part::Reference("HEAD".into())
                    || !matches!(targets.get(*path), Some(Err(_))),
                "nothing was changed: the branch was switched, and has been switched again since; go back to the branch that the agent left, or add --everything"
            );
            let (first, last) = (changes[0], changes[changes.len() - 1]);
            let (file, root) = match part {
                Part::File => (path.to_path_buf(), self.trees.checkout_of(first.before, path)),
                Part::Staged(file) => (root.join(file), Some(root)),
                _ => continue,
            };
            let Some(root) = root.filter(|_| !self.choice.forced.contains(*path)) else { continue };
            let head_path = part::reference_path(root, "HEAD");
            let then = self.trees.reference(last.after, root, "HEAD");
            let now = self.current(&head_path);
            let (Some(then), Some(now)) = (then, now.as_ref().and_then(Entry::text)) else {
                continue;
            };
            let is_other_branch = then != now && !by_path.contains_key(&*head_path);
            let differs = || {
                self.trees.staged(last.after, root, &file)
                    != self.trees.staged(self.now, root, &file)
            };
            let is_pending = matches!(targets.get(*path), Some(Ok(new)) if !is_same(new.as_ref(), self.current(path).as_ref()));
            if is_other_branch && is_pending && differs() {
                let branch = then.trim_start_matches(SYMBOLIC).trim_start_matches("refs/heads/");
                let why = format!("it was changed on {branch}, which is no longer checked out");
                targets.insert(path.into(), Err(Obstacle::Others(why)));
            }
        }
        Ok(())
    }

    /// Whether someone has switched to a branch that the steps made and did not switch to.
    pub(super) fn is_checked_out_since(&self, root: &Path, branch: &Change) -> bool {
        let head_at = |moment| self.trees.reference(moment, root, "HEAD");
        let is_on_it = |moment| {
            head_at(moment).is_some_and(|head| {
                part::reference_path(root, head.trim_start_matches(SYMBOLIC)) == branch.path
            })
        };
        let last = self.choice.changes.iter().rfind(|seen| part_of(&seen.change.path).1 == root);
        self.choice.back_to.is_none()
            && is_on_it(self.now)
            && last.is_some_and(|last| !is_on_it(last.after))
    }

    /// Whether the worktree that has a branch checked out is there to stay.
    pub(super) fn has_worktree(&self, root: &Path, change: &Change) -> bool {
        let has_it = |worktree: &Path| {
            let head = self.trees.reference(self.now, worktree, "HEAD");
            head.is_some_and(|head| {
                part::reference_path(root, head.trim_start_matches(SYMBOLIC)) == change.path
            })
        };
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
        let last = self.choice.changes.iter().rfind(|seen| seen.change.path.starts_with(root));
        let Some(then) = last
            .map(|seen| seen.after)
            .filter(|_| !self.choice.forced.contains(&root.join(part::GIT)))
        else {
            return false;
        };
        let [old, new] = [then, self.now].map(|moment| self.trees.get(moment, root)?.tree());
        let changes = self.trees.compare_at(root, old, new).unwrap_or_default();
        let has_new_work =
            changes.iter().any(|it| it.new.is_some() && it.is_work() && part::is_file(&it.path));
        let head = self.trees.head_commit(self.now, root);
        (root != self.trees.root && has_new_work)
            || (head.is_some() && head != self.trees.head_commit(then, root))
    }
}
