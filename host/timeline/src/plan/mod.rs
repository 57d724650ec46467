//! What it takes to undo a choice of changes, given what has happened since.
//!
//! Each path is taken back through its changes, newest first. A change that someone else has built
//! on is merged out if that is clean, and otherwise the path stays as it is.

mod databases;
mod merge;
mod planner;
mod repositories;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::ensure;
use hookhost_base::platform;
use hookhost_repo::GitFolders;
use hookhost_repo::references::STASH;

pub use self::planner::Planner;
use self::planner::{Obstacle, Targets};
use crate::history::Observed;
use crate::part::{self, Part, part_of};
use crate::tree::{self, Entry, is_same};
use crate::trees::{Change, is_work_among, moves};

const CHANGED_SINCE: &str = "it has been changed since, and the changes cannot be told apart";

#[derive(Default)]
pub struct Plan {
    /// From each path as it is to what it will be, parents first.
    pub changes: Vec<Change>,
    /// The files in which someone else's change is kept.
    pub merged: BTreeSet<PathBuf>,
    /// What stays although it was to be taken back, each with the reason.
    pub left: BTreeMap<PathBuf, String>,
    /// Whether `--everything` would take back some of that.
    pub can_be_forced: bool,
    /// The references that stay where they are, while their lost commits get a new branch.
    pub(crate) kept: Vec<PathBuf>,
    /// The files whose content is neither the steps' own nor in git, and is overwritten all the same.
    pub(crate) overwritten: Vec<PathBuf>,
}

impl Planner<'_> {
    pub fn plan(&self) -> anyhow::Result<Plan> {
        let mut by_path = BTreeMap::<&Path, Vec<&Observed>>::new();
        self.choice
            .changes
            .iter()
            .for_each(|seen| by_path.entry(&seen.change.path).or_default().push(seen));
        let (mut plan, mut targets) = (Plan::default(), Targets::new());
        for (path, changes) in &by_path {
            match part_of(path) {
                (Part::Reference(name), root)
                    if self.choice.only_recovers && self.has_repository(root) =>
                {
                    let stays = name != STASH && self.current(path).is_some();
                    plan.kept.extend(stays.then(|| path.to_path_buf()));
                    targets.extend(
                        self.recover_reference(root, &name, changes)
                            .map(|(path, new)| (path, Ok(Some(new)))),
                    );
                }
                _ => drop(targets.insert(path.into(), self.target(path, changes, &mut plan))),
            }
        }
        if let Some(then) = self.choice.back_to {
            let mut changes = self.trees.compare(self.now.checkout, then.checkout)?;
            changes.extend(self.unfinished.values().cloned());
            let is_work = is_work_among(changes.iter().collect());
            targets.retain(|path, _| {
                by_path.get(&**path).is_some_and(|changes| changes[0].before.outside.is_some())
            });
            targets.extend(
                changes.into_iter().filter(is_work).map(|change| (change.path, Ok(change.new))),
            );
        } else {
            self.keep_used_repositories(&mut targets);
            self.keep_databases_whole(&by_path, &mut targets);
            self.keep_to_the_branch(&by_path, &mut targets)?;
        }

        for (path, target) in targets {
            let old = self.current(&path);
            match target.and_then(|new| self.check(Change { path: path.clone(), old, new })) {
                Ok(change) => plan.changes.extend(change),
                Err(Obstacle::Final(why)) => drop(plan.left.insert(path, why)),
                Err(Obstacle::Others(why)) => {
                    plan.can_be_forced = true;
                    plan.left.insert(path, why);
                }
            }
        }
        plan.merged.retain(|path| !plan.left.contains_key(path));
        let moved: BTreeSet<PathBuf> =
            moves(plan.changes.iter()).into_iter().flatten().map(Into::into).collect();
        plan.changes.retain(|change| change.generated().is_none() || moved.contains(&change.path));
        // A repository that stays keeps all of its parts.
        plan.changes.retain(|change| match part_of(&change.path) {
            (Part::File, _) => true,
            (_, root) => !plan.left.contains_key(&root.join(part::GIT)),
        });
        let is_others = |Change { path, old, .. }: &&Change| {
            let is_own = by_path
                .get(&**path)
                .and_then(|all| all.last())
                .is_some_and(|it| is_same(it.change.new.as_ref(), old.as_ref()));
            let is_unsaved =
                |old: &Entry| old.content().is_some() && !self.trees.is_clean(self.now, path, old);
            part::is_file(path)
                && !is_own
                && !plan.merged.contains(path)
                && old.as_ref().is_some_and(is_unsaved)
        };
        plan.overwritten =
            plan.changes.iter().filter(is_others).map(|change| change.path.clone()).collect();
        self.keep_used_folders(&mut plan);
        require_idle(&plan)?;
        Ok(plan)
    }

    fn has_repository(&self, root: &Path) -> bool {
        self.current(&root.join(part::GIT)).is_some()
    }

    fn target(
        &self,
        path: &Path,
        changes: &[&Observed],
        plan: &mut Plan,
    ) -> Result<Option<Entry>, Obstacle> {
        let (mut entry, first) = (self.current(path), &changes[0].change.old);
        if is_same(entry.as_ref(), first.as_ref()) || (self.choice.only_recovers && first.is_none())
        {
            return Ok(entry);
        }
        if self.choice.forced.contains(path) {
            let keeps_folder =
                self.choice.only_recovers && entry.as_ref().is_some_and(Entry::is_folder);
            return match keeps_folder {
                true if first.as_ref().is_some_and(Entry::is_folder) => Ok(entry),
                true => Err(Obstacle::Final(
                    "a folder stands in its place; move that away first".into(),
                )),
                false => Ok(first.clone()),
            };
        }
        if changes.iter().any(|seen| seen.is_shared) && !self.choice.takes_shared {
            return Err(Obstacle::Others(
                "another session's call was running, and may have changed it".into(),
            ));
        }
        for Change { old, new, .. } in changes.iter().rev().map(|seen| &seen.change) {
            if is_same(entry.as_ref(), new.as_ref()) {
                entry.clone_from(old);
            } else if !is_same(entry.as_ref(), old.as_ref()) {
                let merged = self.merge(path, new.as_ref(), entry.as_ref(), old.as_ref());
                entry = merged.ok_or_else(|| Obstacle::Others(CHANGED_SINCE.into()))?;
                plan.merged.extend(entry.as_ref().and_then(Entry::content).map(|_| path.into()));
            }
        }
        Ok(entry)
    }

    /// None if there is nothing to do.
    fn check(&self, change: Change) -> Result<Option<Change>, Obstacle> {
        let [now, then] =
            [&change.old, &change.new].map(|side| side.as_ref().and_then(Entry::why_missing));
        if is_same(change.old.as_ref(), change.new.as_ref()) {
            return Ok(None);
        }
        if change.generated().is_some() {
            return Ok(Some(change));
        }
        let root = part_of(&change.path).1;
        match (&change.old, now, then) {
            (_, _, Some(why)) => {
                Err(Obstacle::Final(format!("there is no copy, because {}", why.in_words())))
            }
            (_, Some(why), _) => Err(Obstacle::Final(format!(
                "what is there now has no copy, because {}",
                why.in_words()
            ))),
            (Some(Entry::Reference { is_elsewhere: true, .. }), ..)
                if self.has_worktree(&change)
                    && !self.new_repositories().any(|new| new == root) =>
            {
                Err(Obstacle::Final("another worktree has it checked out".into()))
            }
            (Some(Entry::Reference { .. }), ..)
                if change.new.is_none() && self.is_checked_out_since(root, &change) =>
            {
                Err(Obstacle::Final("it has been checked out since".into()))
            }
            _ => Ok(Some(change)),
        }
    }

    /// A new folder stays if it holds something that stays.
    fn keep_used_folders(&self, plan: &mut Plan) {
        let mut removed = BTreeSet::<PathBuf>::new();
        let mut changes = Vec::new();
        for change in std::mem::take(&mut plan.changes).into_iter().rev() {
            let tree =
                change.old.as_ref().and_then(Entry::tree).filter(|_| part::is_file(&change.path));
            let is_removal = change.new.as_ref().is_none_or(|new| !new.is_folder());
            let holds_more = |tree| {
                let entries = self.trees.read(tree).unwrap_or_default();
                entries.iter().any(|(name, _)| !removed.contains(&tree::join(&change.path, name)))
            };
            if is_removal && tree.is_some_and(holds_more) {
                let why = "a folder that holds other files stands in its place";
                plan.left.extend(change.new.as_ref().map(|_| (change.path.clone(), why.into())));
                continue;
            }
            removed.extend(change.new.is_none().then(|| change.path.clone()));
            changes.push(change);
        }
        changes.reverse();
        plan.changes = changes;
    }
}

/// Refuses while another program is using a database or a repository that would change.
fn require_idle(plan: &Plan) -> anyhow::Result<()> {
    let mut roots = BTreeSet::new();
    for Change { path, old, .. } in &plan.changes {
        match part_of(path) {
            (Part::File, _) => ensure!(
                old.as_ref().and_then(Entry::content).is_none()
                    || !platform::is_locked(&part::family_paths(path)[0]),
                "nothing was changed: a program has {} open; stop it, and run this again",
                path.display()
            ),
            (_, root) => drop(roots.insert(root)),
        }
    }
    for lock in roots.into_iter().map(|root| GitFolders::of(root).own.join("index.lock")) {
        ensure!(
            !lock.exists(),
            "nothing was changed: git is at work; wait for it, or remove {} if no git is running",
            lock.display()
        );
    }
    Ok(())
}
