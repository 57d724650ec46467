//! Whose change is whose. What differs between two checkpoints in a row belongs to the calls that
//! were running, and to the user if none was.
//!
//! A call whose end is never reported counts as running until its session's next call, the turn's
//! end, an undo or [`LONGEST_CALL`]. If that call was asked about or denied, it may never have run,
//! so it owns only the paths that it named and that are gone.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use chrono::TimeDelta;
use hookhost_base::path_text;
use hookhost_repo::references::STASH;

use crate::checkpoint::{Call, Checkpoint, Event, Outcome, Taken};
use crate::id::Id;
use crate::part::{Part, part_of};
use crate::store::Worktree;
use crate::trees::{Change, Moment, Trees};

/// A call that has not ended after this long is taken for that of a session that was killed.
pub const LONGEST_CALL: TimeDelta = TimeDelta::hours(1);
/// The clients end a command after this long, unless they are told otherwise.
const USUAL_TIMEOUT: TimeDelta = TimeDelta::minutes(10);
/// How many checkpoints an event reads back at most.
const WIDEST_WINDOW: usize = 400;

/// The checkpoints over which a call ran.
pub struct Span {
    pub start: usize,
    pub end: usize,
    /// The checkpoint of its end, if the client has reported one.
    pub reported_end: Option<usize>,
    /// It may still be running.
    pub is_open: bool,
    /// Its turn has ended.
    is_past: bool,
    pub outcome: Option<Outcome>,
    /// Each path that it names, and whether quietly.
    named: HashMap<PathBuf, bool>,
}

/// A change that a call made.
#[derive(Clone)]
pub struct Observed {
    pub change: Change,
    /// The checkpoint that found it.
    pub at: usize,
    pub before: Moment,
    pub after: Moment,
    /// A call of another session may have made it instead.
    pub is_shared: bool,
}

pub struct History<'a> {
    pub worktree: &'a Worktree,
    pub trees: Trees<'a>,
    pub checkpoints: Vec<Checkpoint>,
    pub spans: Vec<Span>,
    /// For each checkpoint, the spans that ran since the one before.
    running: Vec<Vec<usize>>,
    changes: RefCell<HashMap<usize, Rc<Vec<Change>>>>,
}

impl<'a> History<'a> {
    pub fn new(worktree: &'a Worktree, checkpoints: Vec<Checkpoint>) -> Self {
        let (mut spans, mut running) = (Vec::<Span>::new(), vec![Vec::new(); checkpoints.len()]);
        let (mut by_id, mut open) = (HashMap::<&str, usize>::new(), Vec::<usize>::new());
        let mut in_turn = HashMap::<&Option<String>, Vec<usize>>::new();
        for (at, checkpoint) in checkpoints.iter().enumerate() {
            if let Event::End { call, .. } = &checkpoint.event
                && let Some(&index) = by_id.get(call.as_str())
            {
                // The end of a call that ran beside others comes after its session's next event.
                spans[index].reported_end = Some(at);
                open.extend((!open.contains(&index)).then_some(index));
            }
            open.retain(|&index| {
                let span = &mut spans[index];
                (span.end, span.is_open) = (at, !span.is_ended_by(checkpoint, at, &checkpoints));
                span.is_open
            });
            if checkpoint.ends_a_turn() {
                let ended = in_turn.remove(&checkpoint.session).unwrap_or_default();
                ended.into_iter().for_each(|index| spans[index].is_past = true);
            }
            if let Some(call) = checkpoint.call() {
                by_id.insert(&checkpoint.id, spans.len());
                // A subagent in the background goes on after its session's turn.
                if checkpoint.agent.is_none() || call.is_stopped {
                    in_turn.entry(&checkpoint.session).or_default().push(spans.len());
                }
                open.push(spans.len());
                spans.push(Span::new(at, call, worktree));
            }
            for outcome in &checkpoint.outcomes {
                if let Some(&index) = by_id.get(outcome.call.as_str()) {
                    spans[index].outcome = Some(outcome.clone());
                }
            }
        }
        for (index, span) in spans.iter().enumerate() {
            running[span.start + 1..=span.end].iter_mut().for_each(|calls| calls.push(index));
        }
        Self {
            worktree,
            trees: worktree.trees(),
            checkpoints,
            spans,
            running,
            changes: RefCell::default(),
        }
    }

    pub fn start_of(&self, span: usize) -> (&Checkpoint, &Call) {
        let checkpoint = &self.checkpoints[self.spans[span].start];
        (checkpoint, checkpoint.call().expect("a span starts at a call"))
    }

    /// The call that an end event with this key is about.
    pub fn awaiting_end(&self, session: Option<&str>, key: &str) -> Option<usize> {
        (0..self.spans.len()).rfind(|&span| {
            let (start, call) = self.start_of(span);
            call.key == key
                && start.session.as_deref() == session
                && self.spans[span].reported_end.is_none()
        })
    }

    /// How many of the last checkpoints it takes to follow the calls that can still end.
    pub fn window(&self) -> usize {
        let can_end = |span: &&Span| span.is_open || (span.reported_end.is_none() && !span.is_past);
        let oldest = self.checkpoints.len().saturating_sub(WIDEST_WINDOW);
        let starts = self.spans.iter().filter(can_end).map(|span| span.start);
        let Some(first) = starts.filter(|start| *start >= oldest).min() else { return 1 };
        let overlapping = self.spans.iter().filter(|span| span.end > first).map(|span| span.start);
        self.checkpoints.len() - overlapping.fold(first, usize::min).max(oldest)
    }

    /// What a call did, oldest first. It includes what git keeps for itself.
    pub fn changes_of(&self, span: usize) -> io::Result<Vec<Observed>> {
        let (Span { start, end, outcome, .. }, (first, call)) =
            (&self.spans[span], self.start_of(span));
        let mut observed = Vec::new();
        if let Some(outside) = outcome.as_ref().and_then(|it| it.outside) {
            let (before, after) =
                (first.moment(call.outside), self.checkpoints[*end].moment(Some(outside)));
            let mut changes = self.trees.compare(call.outside, Some(outside))?;
            changes.retain(|change| self.answers_for(span, *end, change));
            let seen = |change| Observed { change, at: *start, before, after, is_shared: false };
            observed.extend(changes.into_iter().map(seen));
        }
        for at in start + 1..=*end {
            let [before, after] = [at - 1, at].map(|at| self.checkpoints[at].moment(None));
            for change in self.changes_at(at)?.iter() {
                let seen =
                    |is_shared| Observed { change: change.clone(), at, before, after, is_shared };
                observed.extend(self.claim(span, at, change).map(seen));
            }
        }
        Ok(observed)
    }

    pub fn taken_by(&self, span: usize) -> io::Result<Vec<Taken>> {
        let list = self.spans[span].outcome.as_ref().and_then(|outcome| outcome.taken);
        list.map_or(Ok(Vec::new()), |list| self.taken(list))
    }

    pub fn taken(&self, list: Id) -> io::Result<Vec<Taken>> {
        let taken: Vec<Taken> = self.trees.objects.value(list)?;
        Ok(taken
            .into_iter()
            .map(|it| Taken { path: self.worktree.absolute(&it.path), ..it })
            .collect())
    }

    /// The changes that an undo set out to make.
    pub fn plan(&self, id: Id) -> io::Result<Vec<Change>> {
        let changes: Vec<Change> = self.trees.objects.value(id)?;
        Ok(changes
            .into_iter()
            .map(|it| Change { path: self.worktree.absolute(&it.path), ..it })
            .collect())
    }

    /// What a checkpoint found, less what is known to be no call's doing.
    fn changes_at(&self, at: usize) -> io::Result<Rc<Vec<Change>>> {
        if let Some(known) = self.changes.borrow().get(&at) {
            return Ok(Rc::clone(known));
        }
        let (earlier, this) = (&self.checkpoints[at - 1], &self.checkpoints[at]);
        let mut changes = match earlier.tree.zip(this.tree) {
            Some((old, new)) => self.trees.compare(Some(old), Some(new))?,
            None => Vec::new(),
        };
        let mut others = HashSet::new();
        if let Event::Undo(undo) = &earlier.event {
            others.extend(self.plan(undo.plan)?.into_iter().map(|change| change.path));
        }
        if let Event::End { changed_earlier, .. } = &this.event {
            others.extend(
                changed_earlier.iter().map(|path| self.worktree.absolute(&path_text::decode(path))),
            );
        }
        changes.retain(|change| {
            !others.contains(&change.path)
                && !self.is_stash_from_elsewhere(this.moment(None), change)
        });
        Ok(Rc::clone(self.changes.borrow_mut().entry(at).or_insert(Rc::new(changes))))
    }

    /// All worktrees share one list of stashes, and git names the branch in each.
    fn is_stash_from_elsewhere(&self, moment: Moment, change: &Change) -> bool {
        let (part, root) = part_of(&change.path);
        if !matches!(part, Part::Reference(name) if name == STASH) {
            return false;
        }
        let [old, new] = [&change.old, &change.new].map(|side| {
            side.iter()
                .filter_map(|entry| entry.text())
                .flat_map(str::lines)
                .collect::<HashSet<_>>()
        });
        let is_elsewhere = |line: &&str| {
            let branch = line.split_once(':').and_then(|(start, _)| start.rsplit(' ').next());
            branch.is_some_and(|branch| self.trees.is_elsewhere(moment, root, branch))
        };
        old.symmetric_difference(&new).all(is_elsewhere)
    }

    /// Whether a call that has reported no end was probably no longer running at a checkpoint.
    fn is_abandoned(&self, span: usize, at: usize) -> bool {
        let Span { reported_end, is_open, start, .. } = self.spans[span];
        reported_end.is_none()
            && (!is_open
                || self.checkpoints[at].time - self.checkpoints[start].time > USUAL_TIMEOUT)
    }

    /// Whether the change is shared, if it is this call's at all.
    fn claim(&self, span: usize, at: usize, change: &Change) -> Option<bool> {
        let running =
            self.running[at].iter().copied().filter(|&other| self.answers_for(other, at, change));
        let (naming, others): (Vec<usize>, Vec<usize>) =
            running.partition(|&other| self.spans[other].names(change));
        let mut candidates: Vec<usize> = match naming.is_empty() {
            true => others.into_iter().filter(|&other| self.start_of(other).1.is_whole).collect(),
            false => naming,
        };
        if candidates.iter().any(|&other| !self.is_abandoned(other, at)) {
            candidates.retain(|&other| !self.is_abandoned(other, at));
        }
        let session = &self.start_of(span).0.session;
        let is_own = |other: &usize| self.start_of(*other).0.session == *session;
        let likelihood = |other: &usize| {
            (
                self.spans[*other].reported_end == Some(at),
                !self.start_of(*other).1.is_background,
                *other,
            )
        };
        let likeliest = candidates.iter().copied().filter(is_own).max_by_key(likelihood);
        (likeliest == Some(span)).then(|| !candidates.iter().all(is_own))
    }

    fn answers_for(&self, span: usize, at: usize, change: &Change) -> bool {
        let ((start, call), time) = (self.start_of(span), self.checkpoints[at].time);
        match self.spans[span].reported_end.map(|end| &self.checkpoints[end].event) {
            Some(Event::End { began: Some(began), .. }) => time >= *began,
            Some(_) => true,
            None if call.is_stopped => change.new.is_none() && self.spans[span].names(change),
            None => change.new.is_none() || time - start.time < LONGEST_CALL,
        }
    }
}

impl Span {
    fn new(start: usize, call: &Call, worktree: &Worktree) -> Self {
        let named =
            call.named.iter().map(|it| (worktree.absolute(&it.path), it.is_quiet)).collect();
        Self {
            start,
            end: start,
            reported_end: None,
            is_open: true,
            is_past: false,
            outcome: None,
            named,
        }
    }

    fn is_ended_by(&self, checkpoint: &Checkpoint, at: usize, all: &[Checkpoint]) -> bool {
        let start = &all[self.start];
        let is_own = checkpoint.session == start.session && checkpoint.session.is_some();
        let has_run = |call: &Call| !call.is_stopped || self.reported_end.is_some();
        let is_background = start.call().is_some_and(|call| call.is_background && has_run(call));
        match self.reported_end {
            _ if checkpoint.time - start.time > LONGEST_CALL => true,
            // The user has taken over, and what they change from here on is theirs.
            _ if is_own && matches!(checkpoint.event, Event::Undo(_)) => true,
            _ if is_background => is_own && checkpoint.ends_a_turn(),
            Some(end) => end == at,
            None => {
                let is_next =
                    matches!(checkpoint.event, Event::Call(_)) && checkpoint.agent == start.agent;
                is_own && (is_next || checkpoint.ends_a_turn())
            }
        }
    }

    /// A call that names a file also makes and removes the folders on its way.
    fn names(&self, change: &Change) -> bool {
        let is_folder = || change.entries().all(|entry| entry.is_folder());
        self.naming(&change.path).is_some()
            || (is_folder() && self.named.keys().any(|path| path.starts_with(&change.path)))
    }

    pub fn named_paths(&self) -> impl Iterator<Item = PathBuf> {
        self.named.keys().cloned()
    }

    /// Whether the call names the path quietly, if it names the path or a folder around it.
    pub fn naming(&self, path: &Path) -> Option<bool> {
        path.ancestors()
            .filter(|_| !self.named.is_empty())
            .find_map(|path| self.named.get(path).copied())
    }
}
