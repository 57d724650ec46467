//! What it takes to undo a choice of changes, given what has happened since.
//!
//! Each path is taken back through its changes, newest first. A change that someone else has built
//! on is merged out if that is clean, and otherwise the path stays as it is.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use anyhow::ensure;
use hookhost_base::platform;
use hookhost_repo::references::{self, STASH, SYMBOLIC, ids_in};
use hookhost_repo::{GitFolders, ask_in};
use similar::TextMerge;

use crate::choice::Choice;
use crate::contents::Contents;
use crate::history::Observed;
use crate::part::{self, Part, SHARED_MEMORY, part_of};
use crate::tree::{self, Entry, Stamp, is_same};
use crate::trees::{Change, Moment, Trees};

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
}

pub struct Planner<'a> {
    pub trees: &'a Trees<'a>,
    pub contents: &'a Contents<'a>,
    pub choice: &'a Choice,
    pub now: Moment,
    /// The plan of the same undo, if one was begun and not finished.
    pub unfinished: HashMap<PathBuf, Change>,
}

/// What each path is to become.
type Targets = BTreeMap<PathBuf, Result<Option<Entry>, Obstacle>>;

/// Why a path stays.
enum Obstacle {
    /// `--everything` overcomes it.
    Others(String),
    Final(String),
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
                    targets.extend(
                        self.recover_reference(root, &name, changes)
                            .map(|(path, new)| (path, Ok(Some(new)))),
                    );
                }
                _ => drop(targets.insert(path.into(), self.target(path, changes, &mut plan))),
            }
        }
        if let Some(then) = self.choice.back_to {
            let changes = self
                .trees
                .compare(self.now.checkout, then.checkout)?
                .into_iter()
                .chain(self.unfinished.values().cloned());
            targets.retain(|path, _| {
                by_path.get(&**path).is_some_and(|changes| changes[0].before.outside.is_some())
            });
            targets.extend(
                changes.filter(Change::is_work).map(|change| (change.path, Ok(change.new))),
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
        self.keep_used_folders(&mut plan);
        require_idle(&plan)?;
        Ok(plan)
    }

    /// A path as it is, or as it was before an unfinished undo got to it.
    fn current(&self, path: &Path) -> Option<Entry> {
        let found = self
            .trees
            .get(self.now, path)
            .filter(|entry| part::is_file(path) || entry.why_missing().is_none());
        match self.unfinished.get(path) {
            Some(Change { old, new, .. })
                if found.is_none()
                    || !part::is_file(path)
                    || is_same(found.as_ref(), new.as_ref()) =>
            {
                old.clone()
            }
            _ => found,
        }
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

    /// `ours` with the change from `base` to `theirs`, if that is clean.
    fn merge(
        &self,
        path: &Path,
        base: Option<&Entry>,
        ours: Option<&Entry>,
        theirs: Option<&Entry>,
    ) -> Option<Option<Entry>> {
        if part_of(path).0 == Part::Reference(STASH.into()) {
            let [base, ours, theirs] =
                [base, ours, theirs].map(|it| it.and_then(Entry::text).unwrap_or_default());
            let kept = ours.lines().filter(|line| theirs.contains(line) || !base.contains(line));
            let back = theirs.lines().filter(|line| !base.contains(line) && !ours.contains(line));
            let text: String = back.chain(kept).map(|line| format!("{line}\n")).collect();
            return Some((!text.is_empty()).then(|| Entry::reference(text)));
        }
        // A folder that is there again, or still, serves as it is.
        if ours.is_some_and(Entry::is_folder)
            && [base, theirs].iter().flatten().all(|it| it.is_folder())
        {
            return Some(ours.cloned());
        }
        let sides = [base?, ours?, theirs?];
        let [Entry::File { mode: a, .. }, Entry::File { mode: b, .. }, Entry::File { mode: c, .. }] =
            sides
        else {
            return None;
        };
        let mode = if a == c { *b } else { *c };
        let [base, ours, theirs] = sides.map(Entry::content);
        let whole = [(base == theirs, sides[1]), (base == ours || ours == theirs, sides[2])];
        let (id, size) = match whole.into_iter().find(|(is_it, _)| *is_it) {
            Some((_, Entry::File { id, size, .. })) => (*id, *size),
            _ => {
                let [base, ours, theirs] =
                    sides.map(|side| self.contents.text(path, side).ok().flatten());
                let (base, ours, theirs) = (base?, ours?, theirs?);
                let (merge, mut text) = (TextMerge::from_lines(&base, &ours, &theirs), Vec::new());
                merge.to_writer(&mut text).ok().filter(|()| !merge.is_conflicted())?;
                (self.trees.objects.put(&text).ok()?, text.len() as u64)
            }
        };
        Some(Some(Entry::File { id, size, mode, stamp: Stamp::NONE, is_copied: true }))
    }

    /// Brings back a lost reference without moving any. Lost commits get a new branch.
    fn recover_reference(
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

    /// A database goes back together with its side files, to one moment, or not at all.
    fn keep_databases_whole(
        &self,
        by_path: &BTreeMap<&Path, Vec<&Observed>>,
        targets: &mut Targets,
    ) {
        let mut families = BTreeMap::<Vec<PathBuf>, Vec<&Observed>>::new();
        for (path, changes) in by_path.iter().filter(|(path, _)| part::is_file(path)) {
            families.entry(part::family_paths(path)).or_default().extend(changes);
        }
        for (family, mut changes) in families {
            changes.sort_by_key(|seen| seen.at);
            let (before, after) = (changes[0].before, changes[changes.len() - 1].after);
            let is_there = |path: &PathBuf| {
                let entries = [before, after, self.now].map(|moment| self.trees.get(moment, path));
                entries
                    .iter()
                    .flatten()
                    .any(|entry| matches!(entry, Entry::File { .. } | Entry::Unsaved { .. }))
            };
            if !is_there(&family[0]) || !family[1..].iter().any(is_there) {
                continue;
            }
            let counts = |path: &&PathBuf| {
                !path.as_os_str().as_encoded_bytes().ends_with(SHARED_MEMORY.as_bytes())
            };
            let is_at = |moment| {
                family.iter().filter(counts).all(|path| {
                    is_same(self.current(path).as_ref(), self.trees.get(moment, path).as_ref())
                })
            };
            let is_forced = family.iter().any(|path| self.choice.forced.contains(path));
            let has_obstacle =
                family.iter().filter(counts).any(|path| matches!(targets.get(path), Some(Err(_))));
            let is_unsaved = family.iter().any(|path| {
                [self.trees.get(before, path), self.current(path)]
                    .iter()
                    .flatten()
                    .any(|it| it.why_missing().is_some())
            });
            for path in &family {
                let target = match () {
                    () if is_at(before) => Ok(self.current(path)),
                    () if is_unsaved => {
                        Err(Obstacle::Final("a file of its database has no copy".into()))
                    }
                    () if is_forced || (is_at(after) && !has_obstacle) => {
                        Ok(self.trees.get(before, path))
                    }
                    () => Err(Obstacle::Others("its database has been changed since".into())),
                };
                if is_there(path) {
                    targets.insert(path.clone(), target);
                }
            }
        }
    }

    /// One branch's files must not be written onto another.
    fn keep_to_the_branch(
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

    /// None if there is nothing to do.
    fn check(&self, change: Change) -> Result<Option<Change>, Obstacle> {
        let [now, then] =
            [&change.old, &change.new].map(|side| side.as_ref().and_then(Entry::why_missing));
        if is_same(change.old.as_ref(), change.new.as_ref()) {
            return Ok(None);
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
                if self.has_worktree(root, &change)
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

    /// Whether someone has switched to a branch that the steps made and did not switch to.
    fn is_checked_out_since(&self, root: &Path, branch: &Change) -> bool {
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
    fn has_worktree(&self, root: &Path, change: &Change) -> bool {
        let has_it = |worktree: &Path| {
            let head = self.trees.reference(self.now, worktree, "HEAD");
            head.is_some_and(|head| {
                part::reference_path(root, head.trim_start_matches(SYMBOLIC)) == change.path
            })
        };
        !self.new_repositories().any(|worktree| has_it(worktree) && !self.is_used_since(worktree))
    }

    /// The roots of the repositories and worktrees that the steps made.
    fn new_repositories(&self) -> impl Iterator<Item = &Path> {
        let new = self
            .choice
            .changes
            .iter()
            .filter(|seen| seen.change.old.is_none() && !self.choice.only_recovers);
        new.map(|seen| part_of(&seen.change.path))
            .filter(|(part, _)| *part == Part::Repository)
            .map(|(_, root)| root)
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

    /// A new repository goes whole, or stays whole.
    fn keep_used_repositories(&self, targets: &mut Targets) {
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
