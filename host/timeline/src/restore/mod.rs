//! Carries an undo out. It saves what it will overwrite, notes its plan, makes the changes, and only
//! then notes that it has finished. Until then it counts as not made, so a rerun finishes it.

mod checkout;
mod files;
mod repository;

use std::collections::{BTreeMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use hookhost_base::{disk, path_text};

pub use self::checkout::Restored;
use self::repository::Repository;
use crate::checkpoint::{Checkpoint, Event, Taken, Undo};
use crate::choice::Choice;
use crate::contents::Contents;
use crate::id::Id;
use crate::on_disk::is_on_disk;
use crate::part::{self, GIT, part_of};
use crate::plan::{Plan, Planner};
use crate::recorder::Recorder;
use crate::steps::{Key, Steps};
use crate::store::MayKeep;
use crate::tree::Entry;
use crate::trees::{Change, Moment, moves};

/// An undo that is ready to be made. No event can take a checkpoint of the worktree meanwhile.
pub struct Undoing<'a> {
    pub plan: Plan,
    recorder: Recorder<'a>,
    choice: &'a Choice,
    contents: Contents<'a>,
    /// The paths outside the checkout's tree, and their listing.
    listed: Vec<PathBuf>,
    outside: Option<Id>,
    /// The digest of the choice.
    digest: Id,
    steps: Vec<Checkpoint>,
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
                && is_real_folder(&change.path))
        };
        let paths = choice.changes.iter().map(|seen| &seen.change).filter(is_wanted);
        let listed = recorder.uncovered(paths.map(|change| &*change.path));
        let outside = recorder.list(&listed, None).context(cannot_save)?;

        let trees = &recorder.history.trees;
        let digest = Id::of(&serde_json::to_vec(&choice.covers)?)?;
        let is_same_undo = |(at, checkpoint): (usize, &Checkpoint)| match &checkpoint.event {
            Event::Undo(undo) if undo.choice == digest && undo.redoes == choice.redoes => {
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
        // Such a folder was not looked at, and so only seemed to be missing.
        plan.changes.retain(|change| {
            change.old.is_some()
                || !change.new.as_ref().is_some_and(Entry::is_folder)
                || !is_real_folder(&change.path)
                || !part::is_file(&change.path)
        });
        let steps = choice.steps.iter().map(|at| steps.checkpoints()[*at].clone()).collect();
        Ok(Self { plan, recorder, choice, contents, listed, outside, digest, steps })
    }

    pub fn into_plan(self) -> Plan {
        self.plan
    }

    /// `words` is the command, for the timeline.
    pub fn apply(mut self, words: String) -> anyhow::Result<Restored> {
        for repository in
            self.repositories().iter().filter(|it| !it.is_to_go() && !it.is_to_return())
        {
            repository
                .require_objects()
                .with_context(|| format!("nothing was changed in {}", repository.root.display()))?;
        }
        let id = self.begin(words).context(
            "nothing was changed, because what would be overwritten cannot be saved first",
        )?;
        let restored = self.make_changes()?;
        if !restored.is_unfinished {
            self.finish(id)
                .context("the changes were made, but could not be recorded; run this again")?;
        }
        Ok(restored)
    }

    /// Notes the plan, and makes sure of the copies of what it overwrites. Returns the undo's id.
    fn begin(&mut self, words: String) -> anyhow::Result<String> {
        let worktree = self.recorder.worktree;
        let stored = |change: &Change| Change {
            path: worktree.relative(&change.path).into(),
            ..change.clone()
        };
        let plan = worktree
            .timeline
            .objects
            .put_value(&Vec::from_iter(self.plan.changes.iter().map(stored)))?;
        let (objects, outside) = (&worktree.timeline.objects, self.outside);
        let stays = self
            .plan
            .left
            .keys()
            .chain(&self.plan.kept)
            .map(|path| path_text::encode(worktree.relative(path)));
        let stays: HashSet<String> = stays.collect();
        let is_taken_back = |(_, path): &&Key| {
            !Path::new(path).ancestors().filter_map(Path::to_str).any(|it| stays.contains(it))
        };
        let taken = self
            .plan
            .overwritten
            .iter()
            .map(|path| Taken { path: worktree.relative(path).into(), is_lost: true });
        let undo = Undo {
            words,
            plan,
            covers: objects
                .put_value(&Vec::from_iter(self.choice.covers.iter().filter(is_taken_back)))?,
            choice: self.digest,
            steps: self
                .steps
                .iter()
                .filter(|_| !self.choice.is_partial)
                .map(|step| step.id.clone())
                .collect(),
            only_recovers: self.choice.only_recovers,
            taken: objects.put_value(&Vec::from_iter(taken))?,
            outside,
            redoes: self.choice.redoes.clone(),
        };
        let session = self.steps.last().and_then(|step| step.session.clone());
        let undo = Checkpoint { session, ..Checkpoint::new(Event::Undo(undo)) };
        let id = undo.id.clone();
        self.recorder.append(undo, false)?;

        let is_overwritten = |Change { path, old, .. }: &&Change| {
            part::is_file(path)
                && old.as_ref().is_some_and(|old| !old.is_folder() && is_on_disk(path, old))
        };
        let overwritten =
            self.plan.changes.iter().filter(is_overwritten).map(|change| &*change.path);
        match self
            .recorder
            .secure(Moment { checkout: self.recorder.tree, outside }, overwritten)?
            .first()
        {
            Some((path, why)) => bail!("{}: {}", path.display(), why.in_words()),
            None => Ok(id),
        }
    }

    fn make_changes(&self) -> io::Result<Restored> {
        let (mut restored, repositories) = (Restored::default(), self.repositories());
        let is_written =
            |change: &&Change| part::is_file(&change.path) && change.generated().is_none();
        let changes: Vec<&Change> = self.plan.changes.iter().filter(is_written).collect();
        let wanted =
            || changes.iter().filter_map(|it| Some((&*it.path, it.new.as_ref()?.content()?)));

        // Fetching comes first, since a repository that has the content may be about to go.
        let mut missing = self.contents.fetch(wanted())?;
        for repository in repositories.iter().filter(|it| it.is_to_go()) {
            if let Err(error) = repository.remove() {
                restored.failed.insert(repository.root.join(GIT), format!("{error:#}"));
            }
        }
        if !repositories.iter().any(Repository::is_to_return) {
            restored.note_missing(&changes, &missing);
        }
        restored.clear_the_way(&changes, &moves(self.plan.changes.iter()));
        for repository in repositories.iter().filter(|it| it.is_to_return()) {
            restored.note(
                &repository.root.join(GIT),
                repository.recreate().and_then(|()| repository.require_objects()),
            );
            missing = self.contents.fetch(wanted().filter(|(_, id)| missing.contains(id)))?;
        }
        restored.note_missing(&changes, &missing);
        restored.write_files(&changes, &self.recorder.worktree.timeline.objects);
        for repository in repositories.iter().filter(|it| !it.is_to_go()) {
            let git = repository.root.join(GIT);
            if !restored.failed.contains_key(&git) {
                restored.note(&git, repository.restore());
            }
        }
        Ok(restored)
    }

    fn finish(&mut self, undo: String) -> io::Result<()> {
        if self.recorder.tree.is_some() {
            self.recorder.look_at_all()?;
        }
        let outside = self.recorder.list(&self.listed, self.outside)?;
        self.recorder.append(Checkpoint::new(Event::Undone { undo, outside }), false).map(drop)
    }

    /// The plan's changes to each repository, outer ones first.
    fn repositories(&self) -> Vec<Repository<'_>> {
        let mut by_root = BTreeMap::<&Path, Vec<&Change>>::new();
        for change in self.plan.changes.iter().filter(|change| !part::is_file(&change.path)) {
            by_root.entry(part_of(&change.path).1).or_default().push(change);
        }
        let (timeline, contents) = (&self.recorder.worktree.timeline, &self.contents);
        let (objects, shelf) = (&*timeline.objects, || timeline.repositories());
        by_root
            .into_iter()
            .map(|(root, changes)| Repository { root, changes, objects, contents, shelf: shelf() })
            .collect()
    }
}

/// Whether a path is a folder, with no symlink on the way to it.
fn is_real_folder(path: &Path) -> bool {
    path.is_dir() && disk::real_path(path).is_ok_and(|real| real == path)
}
