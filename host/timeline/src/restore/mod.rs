//! Carries an undo out. It saves what it will overwrite, notes its plan, makes the changes, and only
//! then notes that it has finished. Until then it counts as not made, so a rerun finishes it.

mod files;
mod repository;

use std::collections::{BTreeMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};

use self::repository::Repository;
use crate::authors::is_on_disk;
use crate::checkpoint::{Checkpoint, Event, Undo};
use crate::choice::Choice;
use crate::contents::Contents;
use crate::id::Id;
use crate::part::{self, Part, part_of};
use crate::plan::{Plan, Planner};
use crate::recorder::Recorder;
use crate::steps::Steps;
use crate::store::MayKeep;
use crate::tree::Entry;
use crate::trees::{Change, Moment};

/// An undo that is ready to be made. No event can take a checkpoint of the worktree meanwhile.
pub struct Undoing<'a> {
    pub plan: Plan,
    recorder: Recorder<'a>,
    choice: &'a Choice,
    contents: Contents<'a>,
    /// The paths outside the checkout's tree, and their listing.
    listed: Vec<PathBuf>,
    outside: Option<Id>,
    covers: Id,
}

#[derive(Default)]
pub struct Restored {
    /// What could not be restored, each with the reason.
    pub failed: BTreeMap<PathBuf, String>,
    /// Running the same command again would go on with this undo.
    pub is_unfinished: bool,
}

impl<'a> Undoing<'a> {
    pub fn prepare(
        steps: &Steps<'a>,
        choice: &'a Choice,
        may_keep: MayKeep<'a>,
    ) -> anyhow::Result<Self> {
        let worktree = steps.worktree();
        let mut recorder =
            worktree.open_for_command(may_keep).context("cannot open the timeline")?;
        let cannot_save = "nothing was changed, because what is there now cannot be saved first";
        // A session that started in the home folder has no checkout.
        let names_git = choice.changes.iter().any(|seen| {
            !part::is_file(&seen.change.path) && part_of(&seen.change.path).1 == worktree.root
        });
        if recorder.tree.is_some() || names_git {
            recorder.look_at_all().context(cannot_save)?;
        }
        // A folder that is there is not looked into for its own sake, since it can be anyone's.
        let is_wanted = |change: &&Change| {
            !(change.new.is_none()
                && change.old.as_ref().is_some_and(Entry::is_folder)
                && change.path.is_dir())
        };
        let paths = choice.changes.iter().map(|seen| &seen.change).filter(is_wanted);
        let listed = recorder.uncovered(paths.map(|change| &*change.path));
        let outside = recorder.list(&listed, None).context(cannot_save)?;

        let trees = &recorder.history.trees;
        let covers = trees.objects.put_value(&choice.covers).context(cannot_save)?;
        let is_same_undo = |(at, checkpoint): (usize, &Checkpoint)| match &checkpoint.event {
            Event::Undo(undo) if undo.covers == covers && undo.redoes == choice.redoes => {
                Some((at, undo.plan))
            }
            _ => None,
        };
        let last = steps.checkpoints().iter().enumerate().rev().find_map(is_same_undo);
        let unfinished = last.filter(|(at, _)| steps.end_of_undo(*at).is_none());
        let unfinished = unfinished.map_or(Ok(Vec::new()), |(_, plan)| steps.history.plan(plan))?;
        let unfinished =
            unfinished.into_iter().map(|change| (change.path.clone(), change)).collect();

        let (contents, now) =
            (Contents::of(worktree, choice), Moment { checkout: recorder.tree, outside });
        let mut plan = Planner { trees, contents: &contents, choice, now, unfinished }.plan()?;
        plan.changes.retain(|change| {
            change.old.is_some()
                || !change.new.as_ref().is_some_and(Entry::is_folder)
                || !change.path.is_dir()
                || !part::is_file(&change.path)
        });
        Ok(Self { plan, recorder, choice, contents, listed, outside, covers })
    }

    pub fn into_plan(self) -> Plan {
        self.plan
    }

    /// `words` is the command, for the timeline.
    pub fn apply(mut self, words: String) -> anyhow::Result<Restored> {
        let worktree = self.recorder.worktree;
        let (objects, now) = (
            &*worktree.timeline.objects,
            Moment { checkout: self.recorder.tree, outside: self.outside },
        );
        let mut restored = Restored::default();
        let mut repositories = BTreeMap::<&Path, Vec<&Change>>::new();
        for change in self.plan.changes.iter().filter(|change| !part::is_file(&change.path)) {
            repositories.entry(part_of(&change.path).1).or_default().push(change);
        }
        let shelf = worktree.timeline.repositories();
        let repositories: Vec<Repository> = (repositories.into_iter())
            .map(|(root, changes)| Repository {
                root,
                changes,
                objects,
                contents: &self.contents,
                shelf: shelf.clone(),
            })
            .collect();
        for repository in repositories.iter().filter(|it| !it.is_to_go() && !it.is_to_return()) {
            repository
                .require_objects()
                .with_context(|| format!("nothing was changed in {}", repository.root.display()))?;
        }

        let stored = |change: &Change| Change {
            path: worktree.relative(&change.path).into(),
            ..change.clone()
        };
        let mut begin = || {
            let is_overwritten = |change: &&Change| {
                part_of(&change.path).0 == Part::File
                    && change
                        .old
                        .as_ref()
                        .is_some_and(|old| !old.is_folder() && is_on_disk(&change.path, old))
            };
            let plan = objects.put_value(&Vec::from_iter(self.plan.changes.iter().map(stored)))?;
            let (covers, outside, redoes) = (self.covers, self.outside, self.choice.redoes.clone());
            let undo = Checkpoint::new(Event::Undo(Undo {
                words: words.clone(),
                plan,
                covers,
                outside,
                redoes,
            }));
            let id = undo.id.clone();
            self.recorder.append(undo, false)?;
            let overwritten =
                self.plan.changes.iter().filter(is_overwritten).map(|change| &*change.path);
            match self.recorder.secure(now, overwritten)?.first() {
                Some((path, why)) => bail!("{}: {}", path.display(), why.in_words()),
                None => Ok(id),
            }
        };
        let id = begin().context(
            "nothing was changed, because what would be overwritten cannot be saved first",
        )?;

        let changes: Vec<&Change> =
            self.plan.changes.iter().filter(|change| part::is_file(&change.path)).collect();
        let wanted = || {
            changes
                .iter()
                .filter_map(|change| Some((&*change.path, change.new.as_ref()?.content()?)))
        };
        // Fetching comes first, since a repository that has the content may be about to go.
        let mut missing = self.contents.fetch(wanted())?;
        for repository in repositories.iter().filter(|it| it.is_to_go()) {
            restored.note(&repository.root.join(part::GIT), repository.remove());
        }
        if !repositories.iter().any(Repository::is_to_return) {
            restored.note_missing(&changes, &missing);
        }
        restored.clear_the_way(&changes);
        for repository in repositories.iter().filter(|it| it.is_to_return()) {
            let recreated = repository.recreate().and_then(|()| repository.require_objects());
            restored.is_unfinished |= recreated.is_err();
            restored.note(&repository.root.join(part::GIT), recreated);
            missing = self.contents.fetch(wanted().filter(|(_, id)| missing.contains(id)))?;
        }
        restored.note_missing(&changes, &missing);
        restored.write_files(&changes, |path, entry| files::write(objects, path, entry));
        for repository in repositories.iter().filter(|it| !it.is_to_go()) {
            let git = repository.root.join(part::GIT);
            if !restored.failed.contains_key(&git) {
                let outcome = repository.restore();
                restored.is_unfinished |= outcome.is_err();
                restored.note(&git, outcome);
            }
        }

        if !restored.is_unfinished {
            let mut finish = || {
                if self.recorder.tree.is_some() {
                    self.recorder.look_at_all()?;
                }
                let outside = self.recorder.list(&self.listed, self.outside)?;
                self.recorder
                    .append(Checkpoint::new(Event::Undone { undo: id.clone(), outside }), false)
            };
            finish().context("the changes were made, but could not be recorded; run this again")?;
        }
        Ok(restored)
    }
}

impl Restored {
    fn note(&mut self, path: &Path, outcome: anyhow::Result<()>) {
        let Err(error) = outcome else { return };
        let kind = error.downcast_ref::<io::Error>().map(io::Error::kind);
        self.is_unfinished |=
            matches!(kind, Some(io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded));
        self.failed.insert(path.into(), format!("{error:#}"));
    }

    /// A file whose content is missing stays as it is, and so does the rest of its database.
    fn note_missing(&mut self, changes: &[&Change], missing: &HashSet<Id>) {
        let is_missing = |change: &&&Change| {
            change.new.as_ref().and_then(Entry::content).is_some_and(|id| missing.contains(&id))
        };
        let families: HashSet<PathBuf> =
            changes.iter().filter(is_missing).flat_map(|it| part::family_paths(&it.path)).collect();
        for change in changes.iter().filter(|change| families.contains(&change.path)) {
            self.failed.insert(
                change.path.clone(),
                "its copy is missing or damaged, and git has none".into(),
            );
        }
    }

    /// Removes what goes or changes its kind, and makes the folders. Side files go too, so that no
    /// database ever stands beside the log of another moment.
    fn clear_the_way(&mut self, changes: &[&Change]) {
        for change in
            changes.iter().filter(|change| change.old.as_ref().is_some_and(Entry::is_folder))
        {
            if let Some(Entry::Folder { mode, .. }) =
                change.old.as_ref().filter(|_| change.path.is_dir())
            {
                let _ = files::make_folder(&change.path, mode | 0o700);
            }
        }
        for Change { path, old, new } in changes.iter().rev() {
            let Some(old) = old.as_ref().filter(|_| !self.failed.contains_key(path)) else {
                continue;
            };
            let is_side_file = part::database_of(path.as_os_str().as_encoded_bytes()).is_some()
                && !old.is_folder();
            let is_done = || new.as_ref().is_some_and(|new| is_on_disk(path, new)) && !is_side_file;
            if (new.as_ref().is_none_or(|new| new.is_folder() != old.is_folder()) || is_side_file)
                && !is_done()
            {
                match require_known(path, Some(old), new.as_ref())
                    .and_then(|()| files::remove(path, old.is_folder()))
                {
                    Err(error)
                        if error.kind() == io::ErrorKind::DirectoryNotEmpty && new.is_none() => {}
                    removed => self.note(path, removed.map_err(Into::into)),
                }
            }
        }
        for change in changes {
            if let Some(Entry::Folder { mode, .. }) = &change.new {
                self.note(
                    &change.path,
                    files::make_folder(&change.path, mode | 0o700).map_err(Into::into),
                );
            }
        }
    }

    fn write_files(
        &mut self,
        changes: &[&Change],
        write: impl Fn(&Path, &Entry) -> io::Result<()>,
    ) {
        for Change { path, old, new } in changes {
            let database_failed =
                part::family_paths(path).iter().any(|path| self.failed.contains_key(path));
            if let Some(new) = new.as_ref().filter(|new| !new.is_folder() && !database_failed) {
                let written =
                    require_known(path, old.as_ref(), Some(new)).and_then(|()| write(path, new));
                self.note(path, written.map_err(Into::into));
            }
        }
        // A folder gets its own mode last, since that may forbid writing into it.
        for change in changes.iter().rev().filter(|change| !self.failed.contains_key(&change.path))
        {
            if let Some(Entry::Folder { mode, .. }) = change.new.as_ref().or(change.old.as_ref())
                && mode & 0o700 != 0o700
                && change.path.is_dir()
            {
                let _ = files::make_folder(&change.path, *mode);
            }
        }
    }
}

/// Refuses to replace anything but what has been saved, or what an unfinished undo has written.
fn require_known(path: &Path, old: Option<&Entry>, new: Option<&Entry>) -> io::Result<()> {
    match path.symlink_metadata().is_err()
        || old.iter().chain(&new).any(|entry| is_on_disk(path, entry))
    {
        true => Ok(()),
        false => {
            Err(io::Error::other("what stands there now could not be saved first, so it stays"))
        }
    }
}
