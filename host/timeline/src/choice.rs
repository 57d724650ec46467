//! Which changes an undo or a redo is to take back.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};

use chrono::TimeDelta;
use hookhost_base::platform::Stat;

use crate::authors::is_on_disk;
use crate::checkpoint::{Event, Occasion};
use crate::history::Observed;
use crate::part::{self, Part, part_of};
use crate::recorder::net;
use crate::steps::{Key, Step, Steps, Turn};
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

#[derive(Default)]
pub struct Choice {
    /// The checkpoints of the steps that are taken back, oldest first.
    pub steps: Vec<usize>,
    /// What the steps did that stays done.
    pub lasting: BTreeSet<String>,
    /// Oldest first.
    pub(crate) changes: Vec<Observed>,
    pub(crate) covers: Vec<Key>,
    /// The paths to restore whatever has become of them since.
    pub(crate) forced: HashSet<PathBuf>,
    /// Nothing is deleted, and a branch that has moved stays.
    pub(crate) only_recovers: bool,
    /// All that differs from this moment is taken back too.
    pub(crate) back_to: Option<Moment>,
    pub(crate) redoes: Option<String>,
    /// Whether the user named the changes, so that shared ones are taken back too.
    pub(crate) takes_shared: bool,
}

impl Choice {
    /// What is to be taken back, with one change for each path.
    pub fn changes(&self) -> Vec<Change> {
        net(self.changes.clone()).into_iter().map(|seen| seen.change).collect()
    }

    /// Takes back other people's changes to the same paths too.
    pub fn force(&mut self) {
        self.forced.extend(self.changes.iter().map(|seen| seen.change.path.clone()));
        self.takes_shared = true;
    }

    /// Takes back all that anyone has changed since a checkpoint. False if it has no whole checkout.
    pub fn widen(&mut self, steps: &Steps, start: usize) -> io::Result<bool> {
        self.back_to =
            Some(steps.checkpoints()[start].moment(None)).filter(|it| it.checkout.is_some());
        for at in steps.calls(None).filter(|at| *at >= start && self.back_to.is_some()) {
            let step = steps.step(at)?;
            self.covers.extend(step.changes.iter().map(|seen| steps.key(seen)));
            self.lasting.extend(step.lasting);
        }
        Ok(self.back_to.is_some())
    }

    /// Leaves out the changes that are beneath none of `paths`.
    pub fn narrow(&mut self, steps: &Steps, paths: &[PathBuf]) {
        let is_beneath = |path: &Path| paths.iter().any(|wanted| path.starts_with(wanted));
        keep_with_folders(&mut self.changes, |seen| is_beneath(&seen.change.path));
        self.covers = self.changes.iter().map(|seen| steps.key(seen)).collect();
        self.lasting.clear();
        (self.takes_shared, self.redoes) = (true, None);
    }

    pub fn concerns(&self, path: &Path) -> bool {
        self.changes.iter().any(|seen| seen.change.path.starts_with(path))
    }

    fn add(&mut self, steps: &Steps, at: usize, step: &Step, changes: Vec<Observed>) {
        if matches!(step.checkpoint.event, Event::Snapshot(_)) {
            self.forced.extend(changes.iter().map(|seen| seen.change.path.clone()));
            self.only_recovers = true;
        }
        if matches!(step.checkpoint.event, Event::Undo(_)) {
            self.redoes = Some(step.checkpoint.id.clone());
        }
        self.lasting.extend(step.lasting.iter().cloned());
        if !changes.is_empty() {
            self.steps.push(at);
            self.covers.extend(changes.iter().map(|seen| steps.key(seen)));
            self.changes.extend(changes);
        }
    }

    fn sorted(mut self) -> Option<Self> {
        self.steps.sort_unstable();
        self.changes.sort_by_key(|seen| seen.at);
        (!self.changes.is_empty()).then_some(self)
    }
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
            Scope::Redo => self.these(self.undos.last().copied().into_iter(), true),
        }
    }

    /// The sessions that are still open and have something to take back, the most recent first.
    pub fn open_sessions(&self, scope: &Scope) -> io::Result<Vec<&str>> {
        let (mut seen, mut open) = (HashSet::new(), Vec::new());
        let with_session =
            self.checkpoints().iter().rev().filter_map(|it| Some((it, it.session.as_deref()?)));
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

    /// The checkpoints of the calls and the snapshots, oldest first.
    fn calls(&self, session: Option<&str>) -> impl DoubleEndedIterator<Item = usize> {
        let is_wanted = move |at: &usize| {
            let checkpoint = &self.checkpoints()[*at];
            matches!(checkpoint.event, Event::Call(_) | Event::Snapshot(_))
                && session.is_none_or(|session| checkpoint.session.as_deref() == Some(session))
        };
        (0..self.checkpoints().len()).filter(is_wanted)
    }

    /// What a step changed that has not been taken back, and still differs if it is a snapshot.
    fn pending(&self, step: &Step) -> Vec<Observed> {
        let mut changes = step.changes.clone();
        changes.retain(|seen| !step.is_undone && !self.is_undone(seen));
        if matches!(step.checkpoint.event, Event::Snapshot(_)) && !changes.iter().any(differs_now) {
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

    fn newest_turn(&self, session: Option<&str>) -> io::Result<Option<Choice>> {
        let turn_of: HashMap<usize, &Turn> = self
            .turns
            .iter()
            .flat_map(|turn| turn.steps.iter().map(move |at| (*at, turn)))
            .collect();
        let (mut tried, mut lasting) = (HashSet::new(), BTreeSet::new());
        for at in self.calls(session).rev() {
            let step = self.step(at)?;
            let is_a_turn = step.checkpoint.call().is_some() || step.occasion == Occasion::Prompt;
            if tried.is_empty() {
                lasting.extend(step.lasting.iter().cloned());
            }
            if !is_a_turn || step.changes.is_empty() || !tried.insert(&turn_of[&at].id) {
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
        for at in self.calls(session).rev().filter(is_destructive) {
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
        let mut choice = Choice { takes_shared: true, ..Choice::default() };
        let (mut open, mut found): (Vec<&PathBuf>, _) = (paths.iter().collect(), HashSet::new());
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
                let is_wanted = |wanted: &&PathBuf| {
                    (*wanted == path && is_file) || (path.starts_with(wanted) && is_lost)
                };
                let is_checkouts = part::is_file(path) || takes_a_repository;
                open.iter().any(is_wanted)
                    && is_checkouts
                    && differs_now(seen)
                    && found.insert(path.clone())
            });
            open.retain(|path| {
                !changes.iter().any(|it| {
                    it.change.path == **path && !it.change.entries().any(Entry::is_folder)
                })
            });
            let chosen: HashSet<&Path> = changes.iter().map(|seen| &*seen.change.path).collect();
            let all = step.changes.iter().filter(|seen| chosen.contains(&*seen.change.path));
            choice.covers.extend(all.map(|seen| self.key(seen)));
            choice.add(self, at, &step, changes);
            if open.is_empty() {
                break;
            }
        }
        choice.lasting.clear();
        for path in open.into_iter().filter(|_| session.is_none()) {
            self.add_vanished(&mut choice, path, &mut found)?;
        }
        Ok(choice.sorted())
    }

    /// Adds the files that went missing outside any call, in the last version that was seen.
    fn add_vanished(
        &self,
        choice: &mut Choice,
        wanted: &Path,
        found: &mut HashSet<PathBuf>,
    ) -> io::Result<()> {
        let (trees, mut previous) = (&self.history.trees, None);
        let made: HashSet<&str> = self.undone_paths().collect();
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
                    && (path == wanted || !made.contains(&*self.key(&seen).1));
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

pub fn is_as_on_disk(path: &Path, entry: Option<&Entry>) -> bool {
    let has_mode = |entry: &Entry| match entry {
        Entry::File { mode, .. } => Stat::of(path).is_ok_and(|it| it.mode == *mode),
        _ => true,
    };
    entry.map_or_else(
        || path.symlink_metadata().is_err(),
        |entry| is_on_disk(path, entry) && has_mode(entry),
    )
}

/// Keeps the wanted changes, and the deletions of the folders around them.
fn keep_with_folders(changes: &mut Vec<Observed>, mut is_wanted: impl FnMut(&Observed) -> bool) {
    let wanted: HashSet<PathBuf> =
        changes.iter().filter(|seen| is_wanted(seen)).map(|it| it.change.path.clone()).collect();
    let around: HashSet<&Path> = wanted.iter().flat_map(|path| path.ancestors().skip(1)).collect();
    changes.retain(|Observed { change, .. }| {
        wanted.contains(&change.path) || (change.new.is_none() && around.contains(&*change.path))
    });
}
