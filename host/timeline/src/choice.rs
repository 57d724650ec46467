//! The changes that an undo or a redo is to take back.

use std::collections::{BTreeSet, HashSet};
use std::io;
use std::path::{Path, PathBuf};

use crate::checkpoint::Event;
use crate::history::Observed;
use crate::recorder::net;
use crate::steps::{Key, Step, Steps};
use crate::tree::Why;
use crate::trees::{Change, Moment};

#[derive(Default)]
pub struct Choice {
    /// The checkpoints of the steps that are taken back, oldest first.
    pub steps: Vec<usize>,
    /// What the steps did that stays done.
    pub lasting: BTreeSet<String>,
    /// The files that a snapshot among the steps has no copy of.
    pub lacks: Vec<(PathBuf, Why)>,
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
    /// Only some paths of the steps are taken back.
    pub(crate) is_partial: bool,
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
        let paths: HashSet<&Path> = paths.iter().map(PathBuf::as_path).collect();
        let is_beneath = |path: &Path| path.ancestors().any(|folder| paths.contains(folder));
        keep_with_folders(&mut self.changes, |seen| is_beneath(&seen.change.path));
        self.covers = self.changes.iter().map(|seen| steps.key(seen)).collect();
        self.lasting.clear();
        (self.takes_shared, self.is_partial, self.redoes) = (true, true, None);
    }

    /// The changed paths, and the folders around them.
    pub fn paths(&self) -> HashSet<&Path> {
        self.changes.iter().flat_map(|seen| seen.change.path.ancestors()).collect()
    }

    pub(crate) fn add(
        &mut self,
        steps: &Steps,
        at: usize,
        step: &Step,
        mut changes: Vec<Observed>,
    ) {
        if matches!(step.checkpoint.event, Event::Snapshot(_)) && !changes.is_empty() {
            let why = |seen: &Observed| seen.change.old.as_ref()?.why_missing();
            self.lacks
                .extend(changes.iter().filter_map(|it| Some((it.change.path.clone(), why(it)?))));
            changes.retain(|seen| why(seen).is_none());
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

    pub(crate) fn sorted(mut self) -> Option<Self> {
        self.steps.sort_unstable();
        self.changes.sort_by_key(|seen| seen.at);
        (!self.changes.is_empty()).then_some(self)
    }
}

/// Keeps the wanted changes, and the deletions of the folders around them.
pub fn keep_with_folders(
    changes: &mut Vec<Observed>,
    mut is_wanted: impl FnMut(&Observed) -> bool,
) {
    let wanted: HashSet<PathBuf> =
        changes.iter().filter(|seen| is_wanted(seen)).map(|it| it.change.path.clone()).collect();
    let around: HashSet<&Path> = wanted.iter().flat_map(|path| path.ancestors().skip(1)).collect();
    changes.retain(|Observed { change, .. }| {
        wanted.contains(&change.path) || (change.new.is_none() && around.contains(&*change.path))
    });
}
