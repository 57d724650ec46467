//! Finds the changes that a command means: the newest loss, the newest turn, those to some paths.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};

use chrono::TimeDelta;

use crate::checkpoint::{Event, Occasion};
use crate::choice::{Choice, keep_with_folders};
use crate::history::Observed;
use crate::on_disk::is_as_on_disk;
use crate::part::{self, Part, part_of};
use crate::recorder::net;
use crate::steps::{Step, Steps, Turn};
use crate::tree::{Entry, is_same};
use crate::trees::{Change, Moment};

/// A session that has not said that it ended counts as open for this long after its last event.
const OPEN_SESSION: TimeDelta = TimeDelta::hours(8);

pub enum Scope {
    /// What the newest destructive call took.
    Loss,
    /// The newest turn that changed anything.
    Turn,
    /// These steps, by their checkpoints.
    Steps(Vec<usize>),
    /// The step at this checkpoint, and all that its session has done since.
    Since(usize),
    /// The last change to each file, or all that a folder has lost.
    Paths,
    Redo,
}

impl Steps<'_> {
    /// None if there is nothing to take back. With `session`, only that session's steps count.
    pub fn choose(
        &self,
        scope: &Scope,
        session: Option<&str>,
        paths: &[PathBuf],
    ) -> io::Result<Option<Choice>> {
        match scope {
            Scope::Loss => self.newest_loss(session),
            Scope::Turn => self.newest_turn(session),
            Scope::Steps(steps) => self.these(steps.iter().copied(), true),
            Scope::Since(start) => {
                let session = self.checkpoints()[*start].session.as_deref();
                let is_own = |at: &usize| {
                    at == start || (at > start && self.checkpoints()[*at].call().is_some())
                };
                self.these(self.calls(session).filter(is_own), false)
            }
            Scope::Paths => self.last_changes(session, paths),
            Scope::Redo => self.last_undo(),
        }
    }

    /// The sessions that are still open and have something to take back, the most recent first.
    pub fn open_sessions(&self, scope: &Scope) -> io::Result<Vec<&str>> {
        let (mut seen, mut open) = (HashSet::new(), Vec::new());
        let with_session = self
            .checkpoints()
            .iter()
            .rev()
            .filter(|it| !matches!(it.event, Event::Undo(_)))
            .filter_map(|it| Some((it, it.session.as_deref()?)));
        let newest =
            with_session.clone().next().map(|(checkpoint, _)| checkpoint.time).unwrap_or_default();
        for (last, session) in with_session.filter(|(_, session)| seen.insert(*session)) {
            let is_open = !matches!(last.event, Event::SessionEnd | Event::Snapshot(_))
                && newest - last.time < OPEN_SESSION;
            if is_open && self.choose(scope, Some(session), &[])?.is_some() {
                open.push(session);
            }
        }
        Ok(open)
    }

    /// What a step changed that has not been taken back, and still differs if it is a snapshot.
    fn pending(&self, step: &Step) -> Vec<Observed> {
        let can_come_back = |seen: &Observed| {
            seen.change.entries().all(|entry| entry.why_missing().is_none()) && differs_now(seen)
        };
        let mut changes = step.changes.clone();
        changes.retain(|seen| !step.is_undone && !self.is_undone(seen));
        if matches!(step.checkpoint.event, Event::Snapshot(_)) && !changes.iter().any(can_come_back)
        {
            changes.clear();
        }
        changes
    }

    fn these(
        &self,
        steps: impl Iterator<Item = usize>,
        takes_undone: bool,
    ) -> io::Result<Option<Choice>> {
        let mut choice = Choice::default();
        for at in steps {
            let step = self.step(at)?;
            let changes = if takes_undone { step.changes.clone() } else { self.pending(&step) };
            choice.add(self, at, &step, changes);
        }
        Ok(choice.sorted())
    }

    fn last_undo(&self) -> io::Result<Option<Choice>> {
        let last = self.unfinished.or(self.undos.last().copied());
        let Some(mut choice) = self.these(last.into_iter(), true)? else { return Ok(None) };
        // An undo that was cut short may have removed a file to make way, or done half of a database.
        let paths = choice
            .changes
            .iter()
            .map(|seen| &seen.change.path)
            .filter(|_| self.unfinished.is_some());
        let is_half_done = |path: &&PathBuf| {
            path.symlink_metadata().is_err()
                || part::database_of(path.as_os_str().as_encoded_bytes()).is_some()
        };
        choice.forced = paths.filter(is_half_done).cloned().collect();
        Ok(Some(choice))
    }

    fn newest_turn(&self, session: Option<&str>) -> io::Result<Option<Choice>> {
        let turn_of: HashMap<usize, &Turn> = self
            .turns
            .iter()
            .flat_map(|turn| turn.steps.iter().map(move |at| (*at, turn)))
            .collect();
        let (mut tried, mut lasting) = (HashSet::new(), BTreeSet::new());
        let dealt_with = self.dealt_with(false);
        for at in self
            .calls(session)
            .rev()
            .filter(|at| !dealt_with.contains(&*self.checkpoints()[*at].id))
        {
            let step = self.step(at)?;
            let is_a_turn = step.checkpoint.call().is_some() || step.occasion == Occasion::Prompt;
            if tried.is_empty() {
                lasting.extend(step.lasting.iter().cloned());
            }
            if !is_a_turn || self.pending(&step).is_empty() || !tried.insert(&turn_of[&at].id) {
                continue;
            }
            let choice = self.these(turn_of[&at].steps.iter().copied(), false)?;
            if let Some(mut choice) = choice.filter(|choice| !choice.changes().is_empty()) {
                choice.lasting.extend(lasting);
                return Ok(Some(choice));
            }
        }
        Ok(None)
    }

    fn newest_loss(&self, session: Option<&str>) -> io::Result<Option<Choice>> {
        let has_taken: HashSet<usize> = (self.history.spans.iter())
            .filter(|span| span.outcome.as_ref().is_some_and(|outcome| outcome.taken.is_some()))
            .map(|span| span.start)
            .collect();
        let is_destructive = |at: &usize| match &self.checkpoints()[*at].event {
            Event::Snapshot(snapshot) => snapshot.occasion == Occasion::Call,
            _ => has_taken.contains(at),
        };
        let dealt_with = self.dealt_with(true);
        let is_open = |at: &usize| !dealt_with.contains(&*self.checkpoints()[*at].id);
        for at in self.calls(session).rev().filter(is_destructive).filter(is_open) {
            let step = self.step(at)?;
            let taken: HashSet<&Path> = step.taken.iter().map(|it| &*it.path).collect();
            let mut changes = self.pending(&step);
            keep_with_folders(&mut changes, |seen| {
                taken.is_empty() || taken.contains(&*seen.change.path)
            });
            if !net(changes.clone()).iter().any(differs_now) {
                continue;
            }
            let mut choice =
                Choice { only_recovers: true, takes_shared: true, ..Choice::default() };
            choice.forced = self.last_changed_by_session(at, &changes)?;
            choice.add(self, at, &step, changes);
            choice.lasting.clear();
            return Ok(choice.sorted());
        }
        Ok(None)
    }

    /// Those of these files that only the same session has changed since the step.
    fn last_changed_by_session(
        &self,
        step: usize,
        changes: &[Observed],
    ) -> io::Result<HashSet<PathBuf>> {
        let mut last: HashMap<&Path, Option<Entry>> =
            changes.iter().map(|seen| (&*seen.change.path, seen.change.new.clone())).collect();
        last.retain(|path, entry| part::is_file(path) && !is_as_on_disk(path, entry.as_ref()));
        for at in self.calls(self.checkpoints()[step].session.as_deref()).filter(|at| *at > step) {
            if last.is_empty() {
                break;
            }
            for Observed { change, .. } in self.pending(&self.step(at)?) {
                if let Some(entry) = last
                    .get_mut(&*change.path)
                    .filter(|it| is_same(it.as_ref(), change.old.as_ref()))
                {
                    *entry = change.new;
                }
            }
        }
        let own = last.into_iter().filter(|(path, entry)| is_as_on_disk(path, entry.as_ref()));
        Ok(own.map(|(path, _)| path.into()).collect())
    }

    fn last_changes(&self, session: Option<&str>, paths: &[PathBuf]) -> io::Result<Option<Choice>> {
        let mut choice = Choice { takes_shared: true, is_partial: true, ..Choice::default() };
        let (mut open, mut found): (BTreeSet<&Path>, _) =
            (paths.iter().map(PathBuf::as_path).collect(), HashSet::new());
        for at in self.calls(session).rev() {
            let step = self.step(at)?;
            let taken: HashSet<&Path> = step.taken.iter().map(|it| &*it.path).collect();
            let is_snapshot = matches!(step.checkpoint.event, Event::Snapshot(_));
            let takes_a_repository =
                step.changes.iter().any(|it| part_of(&it.change.path).0 == Part::Repository);
            let mut changes = net(self.pending(&step));
            keep_with_folders(&mut changes, |seen| {
                let Change { path, old, new } = &seen.change;
                let is_file = !seen.change.entries().all(Entry::is_folder);
                let is_gone = old.is_some()
                    && new.is_none()
                    && !(part::is_file(path) && path.symlink_metadata().is_ok());
                let is_lost = is_gone || taken.contains(&**path) || is_snapshot;
                let is_wanted = (is_file && open.contains(&**path))
                    || (is_lost && path.ancestors().any(|it| open.contains(it)));
                let is_checkouts = part::is_file(path) || takes_a_repository;
                is_wanted && is_checkouts && differs_now(seen) && found.insert(path.clone())
            });
            for seen in changes.iter().filter(|it| !it.change.entries().any(Entry::is_folder)) {
                open.remove(&*seen.change.path);
            }
            let chosen: HashSet<&Path> = changes.iter().map(|seen| &*seen.change.path).collect();
            let all = step.changes.iter().filter(|seen| chosen.contains(&*seen.change.path));
            choice.covers.extend(all.map(|seen| self.key(seen)));
            choice.add(self, at, &step, changes);
            if open.is_empty() {
                break;
            }
        }
        choice.lasting.clear();
        let undone: HashSet<&str> = self.undone_paths().collect();
        for path in open.into_iter().filter(|path| session.is_none() && !path.is_file()) {
            self.add_vanished(&mut choice, path, &undone, &mut found)?;
        }
        Ok(choice.sorted())
    }

    /// Adds the files that went missing outside any call, in the last version that was seen.
    fn add_vanished(
        &self,
        choice: &mut Choice,
        wanted: &Path,
        undone: &HashSet<&str>,
        found: &mut HashSet<PathBuf>,
    ) -> io::Result<()> {
        let (trees, mut previous) = (&self.history.trees, None);
        for (at, checkpoint) in self.checkpoints().iter().enumerate().rev() {
            let before = checkpoint.moment(None);
            let Some(entry) =
                trees.get(before, wanted).filter(|entry| previous.as_ref() != Some(entry))
            else {
                continue;
            };
            let mut changes =
                trees.compare_at(wanted, entry.tree(), previous.as_ref().and_then(Entry::tree))?;
            changes.insert(0, Change { path: wanted.into(), old: Some(entry.clone()), new: None });
            previous = Some(entry);
            for change in
                changes.into_iter().filter(|it| it.old.is_some() && part::is_file(&it.path))
            {
                let seen = Observed {
                    change: Change { new: None, ..change },
                    at,
                    before,
                    after: Moment::default(),
                    is_shared: false,
                };
                let path = &seen.change.path;
                let is_missing = path.symlink_metadata().is_err()
                    && (path == wanted || !undone.contains(&*self.key(&seen).1));
                if is_missing && seen.change.is_work() && found.insert(path.clone()) {
                    choice.changes.push(seen);
                }
            }
        }
        Ok(())
    }
}

/// Whether taking a change back would do anything, as far as the disk shows at once.
fn differs_now(seen: &Observed) -> bool {
    let Change { path, old, .. } = &seen.change;
    !part::is_file(path) || !is_as_on_disk(path, old.as_ref())
}
