//! A worktree's history as people see it: turns, each with the calls that changed something.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::io;
use std::path::PathBuf;

use hookhost_base::path_text;

use crate::checkpoint::{Checkpoint, Event, Occasion, Taken, Undo};
use crate::history::{History, Observed};
use crate::on_disk::is_on_disk;
use crate::part::{Part, part_of};
use crate::recorder::net;
use crate::store::Worktree;
use crate::tree::is_same;
use crate::trees::{Change, Moment, is_work_among};

/// A change that an undo has taken back: the id of the checkpoint that found it, and its path.
pub type Key = (String, String);

pub struct Steps<'a> {
    pub(crate) history: History<'a>,
    /// Oldest first.
    pub turns: Vec<Turn>,
    /// The undos that have finished and have not been redone, oldest first.
    pub(crate) undos: Vec<usize>,
    /// The newest undo, if it was cut short.
    pub(crate) unfinished: Option<usize>,
    undone: HashSet<Key>,
}

pub struct Turn {
    pub id: String,
    /// Its prompt, or else its first step.
    pub at: usize,
    /// The checkpoints of its calls. An undo or a snapshot is a turn of its own, with one step.
    pub steps: Vec<usize>,
}

/// A call, an undo or a snapshot.
pub struct Step<'s> {
    pub checkpoint: &'s Checkpoint,
    pub occasion: Occasion,
    /// What it did that cannot be taken back, such as a push.
    pub lasting: BTreeSet<String>,
    /// What it destroyed that git has no copy of, sorted.
    pub lost: Vec<PathBuf>,
    pub is_undone: bool,
    pub(crate) changes: Vec<Observed>,
    pub(crate) taken: Vec<Taken>,
}

impl<'a> Steps<'a> {
    pub fn of(worktree: &'a Worktree) -> io::Result<Self> {
        Ok(Self::new(History::new(worktree, worktree.checkpoints()?)))
    }

    pub(crate) fn new(history: History<'a>) -> Self {
        let (mut turns, mut by_id) = (Vec::<Turn>::new(), HashMap::<&str, usize>::new());
        let (mut undos, mut begun) = (Vec::<usize>::new(), HashMap::<&str, (usize, &Undo)>::new());
        let mut unfinished = None;
        for (at, checkpoint) in history.checkpoints.iter().enumerate() {
            let (id, step) = match &checkpoint.event {
                Event::Prompt { .. } => (&checkpoint.id, None),
                Event::Call(call) => (&call.turn, Some(at)),
                Event::Snapshot(_) => (&checkpoint.id, Some(at)),
                Event::Undo(undo) => {
                    begun.insert(&checkpoint.id, (at, undo));
                    unfinished = undo.redoes.as_ref().map_or(Some(at), |_| unfinished);
                    (&checkpoint.id, Some(at))
                }
                Event::Undone { undo, .. } => {
                    match begun.get(undo.as_str()) {
                        Some((_, Undo { redoes: Some(id), .. })) => {
                            undos.retain(|&undo| history.checkpoints[undo].id != *id);
                        }
                        begun => undos.extend(begun.map(|(at, _)| *at)),
                    }
                    unfinished = None;
                    continue;
                }
                _ => continue,
            };
            let index = *by_id.entry(id).or_insert_with(|| {
                turns.push(Turn { id: id.clone(), at, steps: Vec::new() });
                turns.len() - 1
            });
            turns[index].steps.extend(step);
        }
        let covers = undos.iter().filter_map(|&at| match &history.checkpoints[at].event {
            Event::Undo(undo) => history.trees.objects.value::<Vec<Key>>(undo.covers).ok(),
            _ => None,
        });
        let undone = covers.flatten().collect();
        Self { history, turns, undos, unfinished, undone }
    }

    pub fn worktree(&self) -> &'a Worktree {
        self.history.worktree
    }

    pub fn checkpoints(&self) -> &[Checkpoint] {
        &self.history.checkpoints
    }

    /// The turn that has this checkpoint among its steps.
    pub fn turn_of(&self, step: usize) -> Option<&Turn> {
        self.turns.iter().find(|turn| turn.steps.contains(&step))
    }

    /// The step that starts at a checkpoint of [`Turn::steps`].
    pub fn step(&self, at: usize) -> io::Result<Step<'_>> {
        let (history, checkpoint) = (&self.history, &self.history.checkpoints[at]);
        let (mut lasting, mut taken, mut is_undone) = (BTreeSet::new(), Vec::new(), false);
        let observed =
            |before, after| move |change| Observed { change, at, before, after, is_shared: false };
        let (occasion, mut changes): (_, Vec<Observed>) = match &checkpoint.event {
            Event::Snapshot(snapshot) => {
                let saved = history.trees.compare(Some(snapshot.files), None)?.into_iter();
                let before = Moment { checkout: None, outside: Some(snapshot.files) };
                is_undone = snapshot.is_undone;
                (snapshot.occasion, saved.map(observed(before, Moment::default())).collect())
            }
            Event::Undo(undo) => {
                let after = self.end_of_undo(at).unwrap_or_default();
                taken = history.taken(undo.taken)?;
                let changes = history.plan(undo.plan)?.into_iter();
                (
                    Occasion::Undo,
                    changes.map(observed(checkpoint.moment(undo.outside), after)).collect(),
                )
            }
            _ => {
                let span = history.spans.partition_point(|span| span.start < at);
                let (call, changes) = (history.start_of(span).1, history.changes_of(span)?);
                if !call.is_stopped || history.spans[span].reported_end.is_some() {
                    lasting.extend(call.lasting.iter().cloned());
                }
                let outcome = history.spans[span].outcome.iter();
                let pushes =
                    outcome.flat_map(|it| &it.pushed).map(|name| format!("a push to {name}"));
                if !lasting.iter().any(|words| words.contains("push")) {
                    lasting.extend(pushes);
                }
                taken = history.taken_by(span)?;
                (Occasion::Call, changes)
            }
        };
        let is_work = is_work_among(changes.iter().map(|seen| &seen.change).collect());
        let is_deleted_folder =
            |it: &&Change| it.generated().is_some() && it.new.is_none() && !is_work(it);
        let deleted = changes.iter().map(|seen| &seen.change).filter(is_deleted_folder);
        let names = deleted.filter_map(|change| change.path.file_name()).map(|name| name.display());
        lasting.extend(names.map(|name| format!("the deletion of {name}, which a tool makes")));
        changes.retain(|seen| is_work(&seen.change));
        is_undone |= !changes.is_empty() && changes.iter().all(|seen| self.is_undone(seen));
        let mut lost: Vec<PathBuf> =
            taken.iter().filter(|it| it.is_lost).map(|it| it.path.clone()).collect();
        lost.sort();
        Ok(Step { checkpoint, occasion, lasting, lost, is_undone, changes, taken })
    }

    /// The other worktrees in which a turn has changes that have not been taken back.
    pub fn other_worktrees_of(&self, turn: &Turn) -> Vec<PathBuf> {
        let has_changes = |other: &Worktree| {
            Steps::of(other).is_ok_and(|steps| {
                let ats = steps.turns.iter().filter(|it| it.id == turn.id).flat_map(|it| &it.steps);
                ats.filter_map(|at| steps.step(*at).ok())
                    .any(|it| !it.changes.is_empty() && !it.is_undone)
            })
        };
        let others = self.worktree().timeline.worktrees().unwrap_or_default().into_iter();
        let others = others.filter(|other| other.root != self.worktree().root);
        others.filter(has_changes).map(|other| other.root).collect()
    }

    /// How many of these paths are not as they were before their change.
    pub fn count_differing(&self, changes: &[Change]) -> usize {
        let now = self.checkpoints().last().map(|last| last.moment(None)).unwrap_or_default();
        let differs = |change: &&Change| match (part_of(&change.path).0, &change.old) {
            (Part::File, Some(old)) => !is_on_disk(&change.path, old),
            (Part::File, None) => change.path.symlink_metadata().is_ok(),
            _ => !is_same(self.history.trees.get(now, &change.path).as_ref(), change.old.as_ref()),
        };
        changes.iter().filter(differs).count()
    }

    /// The checkpoints of the calls and the snapshots, oldest first.
    pub(crate) fn calls(&self, session: Option<&str>) -> impl DoubleEndedIterator<Item = usize> {
        let is_wanted = move |at: &usize| {
            let checkpoint = &self.checkpoints()[*at];
            matches!(checkpoint.event, Event::Call(_) | Event::Snapshot(_))
                && session.is_none_or(|session| checkpoint.session.as_deref() == Some(session))
        };
        (0..self.checkpoints().len()).filter(is_wanted)
    }

    pub(crate) fn key(&self, seen: &Observed) -> Key {
        let path = path_text::encode(self.worktree().relative(&seen.change.path));
        (self.history.checkpoints[seen.at].id.clone(), path)
    }

    pub(crate) fn is_undone(&self, seen: &Observed) -> bool {
        !self.undone.is_empty() && self.undone.contains(&self.key(seen))
    }

    /// The steps that an undo has dealt with: in whole, or with `by_any`, at least for their losses.
    pub(crate) fn dealt_with(&self, by_any: bool) -> HashSet<&str> {
        let undos = self.undos.iter().filter_map(|&at| match &self.checkpoints()[at].event {
            Event::Undo(undo) if by_any || !undo.only_recovers => Some(&undo.steps),
            _ => None,
        });
        undos.flatten().map(String::as_str).collect()
    }

    pub(crate) fn undone_paths(&self) -> impl Iterator<Item = &str> {
        self.undone.iter().map(|(_, path)| path.as_str())
    }

    /// None for an undo that has not finished.
    pub(crate) fn end_of_undo(&self, at: usize) -> Option<Moment> {
        let end = self.checkpoints().get(at + 1)?;
        if let Event::Undone { outside, .. } = end.event { Some(end.moment(outside)) } else { None }
    }
}

/// What these steps did together, with one change for each path.
pub fn net_changes<'s>(steps: impl IntoIterator<Item = &'s Step<'s>>) -> Vec<Change> {
    let mut changes: Vec<Observed> =
        steps.into_iter().flat_map(|step| step.changes.clone()).collect();
    changes.sort_by_key(|seen| seen.at);
    net(changes).into_iter().map(|seen| seen.change).collect()
}
