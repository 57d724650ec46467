//! What the sessions have done since some moment, for those who only read the timeline.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};

use chrono::{DateTime, Utc};

use crate::checkpoint::{Checkpoint, Event};
use crate::commits::{self, Commit};
use crate::contents::Contents;
use crate::diffs::{self, FileChange};
use crate::history::{History, LONGEST_CALL, Observed};
use crate::on_disk::is_on_disk;
use crate::part::{self, GIT, LINK};
use crate::recorder::net;
use crate::steps::Steps;
use crate::store::{FORGOTTEN, Worktree};
use crate::trees::{Moment, Trees};

pub struct Activity {
    worktrees: Vec<Worktree>,
    /// For each worktree, the states that it was seen in.
    moments: Vec<Vec<Moment>>,
    /// Oldest first.
    pub turns: Vec<Turn>,
    /// By a call's id, its place in `turns` and in that turn's calls.
    places: HashMap<String, (usize, usize)>,
}

/// A turn's part in one worktree.
pub struct Turn {
    pub id: String,
    pub session: Option<String>,
    pub root: PathBuf,
    pub time: DateTime<Utc>,
    pub prompt: Option<String>,
    /// Those that changed something.
    pub calls: Vec<Call>,
}

pub struct Call {
    pub checkpoint: Checkpoint,
    /// The user's unsaved work that it destroyed, and that is not back.
    pub lost: Vec<PathBuf>,
    pub lasting: BTreeSet<String>,
    pub is_undone: bool,
    /// What it changed cannot be read.
    pub is_damaged: bool,
    /// Its changes to files, and whether each has been taken back.
    files: Vec<(Observed, bool)>,
    /// Its changes to references, those of the remotes too.
    references: Vec<Observed>,
    has_pushed: bool,
}

impl Call {
    fn damaged(checkpoint: &Checkpoint) -> Self {
        let (lost, lasting, is_undone, files, references, has_pushed) = Default::default();
        let checkpoint = checkpoint.clone();
        Self {
            checkpoint,
            lost,
            lasting,
            is_undone,
            is_damaged: true,
            files,
            references,
            has_pushed,
        }
    }

    fn did_nothing(&self) -> bool {
        let changed_nothing = self.files.is_empty() && self.references.is_empty();
        changed_nothing && self.lasting.is_empty() && !self.is_damaged
    }

    pub fn files(&self) -> BTreeSet<&Path> {
        self.files.iter().map(|(seen, _)| &*seen.change.path).collect()
    }
}

impl Activity {
    /// The cost follows the period, and not the length of the logs.
    pub fn since(worktrees: Vec<Worktree>, since: DateTime<Utc>) -> io::Result<Self> {
        let (mut turns, mut moments) = (Vec::new(), Vec::new());
        for worktree in &worktrees {
            // A call that began earlier can still have a claim to a change in the period.
            let is_old = |checkpoint: &Checkpoint| since - checkpoint.time > LONGEST_CALL;
            let steps = Steps::new(History::new(worktree, worktree.log().entries_back_to(is_old)?));
            turns.extend(turns_of(&steps, since));
            let moment = |it: &Checkpoint| it.moment(it.call().and_then(|call| call.outside));
            let mut seen = Vec::from_iter(steps.checkpoints().iter().map(moment));
            seen.dedup();
            moments.push(seen);
        }
        turns.sort_by_key(|turn| turn.time);
        let mut places = HashMap::new();
        for (index, turn) in turns.iter().enumerate() {
            let calls = turn.calls.iter().enumerate();
            places.extend(calls.map(|(at, call)| (call.checkpoint.id.clone(), (index, at))));
        }
        Ok(Self { worktrees, moments, turns, places })
    }

    /// What these calls did to the files that are `is_wanted`, less what has been taken back.
    pub fn changes<'a>(
        &'a self,
        ids: &[String],
        is_wanted: impl Fn(&Path) -> bool,
    ) -> Vec<FileChange<'a>> {
        let ids: BTreeSet<&String> = ids.iter().collect();
        let of_worktree = |worktree: &'a Worktree| {
            let calls = ids.iter().filter_map(|id| self.call(id));
            let calls = calls.filter(|(its, _)| its.root == worktree.root);
            let files = calls.flat_map(|(_, call)| &call.files);
            let kept = files.filter(|(seen, is_undone)| !is_undone && is_wanted(&seen.change.path));
            diffs::by_file(worktree, kept.map(|(seen, _)| seen.clone()).collect())
        };
        self.worktrees.iter().flat_map(of_worktree).collect()
    }

    /// Each text that a file was seen to have, and has no longer.
    pub fn earlier_texts(&self, path: &Path) -> Vec<String> {
        let (mut texts, mut seen) = (Vec::new(), HashSet::new());
        for (worktree, moments) in self.worktrees.iter().zip(&self.moments) {
            let (trees, contents) = (worktree.trees(), Contents::at(worktree, Vec::new()));
            let mut versions = Vec::from_iter(moments.iter().filter_map(|it| trees.get(*it, path)));
            versions.retain(|entry| seen.insert(entry.blob()) && !is_on_disk(path, entry));
            texts.extend(versions.iter().filter_map(|entry| contents.text(path, entry).ok()?));
        }
        texts
    }

    /// None for a call that is not among the turns.
    pub fn commits(&self, id: &str) -> Option<Vec<Commit>> {
        let (worktree, Call { checkpoint, references, has_pushed, .. }) = self.call(id)?;
        Some(commits::made_during(references, checkpoint.time, *has_pushed, worktree))
    }

    fn call(&self, id: &str) -> Option<(&Worktree, &Call)> {
        let (turn, at) = self.places.get(id).map(|(turn, at)| (&self.turns[*turn], *at))?;
        Some((self.worktrees.iter().find(|it| it.root == turn.root)?, &turn.calls[at]))
    }
}

fn turns_of(steps: &Steps, since: DateTime<Utc>) -> Vec<Turn> {
    let (checkpoints, mut turns) = (steps.checkpoints(), Vec::new());
    let turn_from = |id: &String, start: &Checkpoint, calls| Turn {
        id: id.clone(),
        session: start.session.clone().filter(|id| !id.starts_with(FORGOTTEN)),
        root: steps.worktree().root.clone(),
        time: start.time,
        prompt: start.is_prompt().then(|| start.words().into()),
        calls,
    };
    for turn in &steps.turns {
        let is_wanted =
            |at: &&usize| checkpoints[**at].call().is_some() && checkpoints[**at].time >= since;
        let call = |&at| call_at(steps, at).unwrap_or_else(|_| Call::damaged(&checkpoints[at]));
        let mut calls: Vec<Call> = turn.steps.iter().filter(is_wanted).map(call).collect();
        calls.retain(|call| !call.did_nothing());
        let start = &checkpoints[turn.at];
        if !calls.is_empty() || (start.is_prompt() && start.time >= since) {
            turns.push(turn_from(&turn.id, start, calls));
        }
    }
    // A session that has changed nothing must not look as if nobody had watched it.
    let mut sessions: HashSet<_> = turns.iter().map(|turn| turn.session.clone()).collect();
    let ends = checkpoints.iter().filter(|it| matches!(it.event, Event::Stop) && it.time >= since);
    let first_ends = ends.filter(|end| sessions.insert(end.session.clone()));
    turns.extend(first_ends.map(|end| turn_from(&end.id, end, Vec::new())));
    turns
}

fn call_at(steps: &Steps, at: usize) -> io::Result<Call> {
    let (step, history) = (steps.step(at)?, &steps.history);
    let span = history.spans.partition_point(|span| span.start < at);
    let mut references = net(history.changes_of(span)?);
    let links = references.iter().map(|seen| &seen.change).filter(|it| it.entries().count() == 1);
    let links = links.filter(|link| link.path.ends_with(Path::new(GIT).join(LINK)));
    let checkouts: HashSet<PathBuf> =
        links.map(|link| part::part_of(&link.path).1.into()).collect();
    references.retain(|seen| commits::is_a_reference(&seen.change));
    let is_a_file = |seen: &&Observed| {
        part::is_file(&seen.change.path)
            && !seen.change.entries().all(|it| it.is_folder())
            && !is_checked_out(seen, &checkouts, &history.trees)
    };
    let files = step.changes.iter().filter(is_a_file);
    let is_back = |seen: &&Observed| {
        let path = &seen.change.path;
        steps.is_undone(seen) || seen.change.old.as_ref().is_some_and(|old| is_on_disk(path, old))
    };
    let lost =
        step.changes.iter().filter(|seen| step.lost.binary_search(&seen.change.path).is_ok());
    let back: HashSet<&PathBuf> = lost.filter(is_back).map(|seen| &seen.change.path).collect();
    Ok(Call {
        checkpoint: step.checkpoint.clone(),
        lost: step.lost.iter().filter(|path| !back.contains(path)).cloned().collect(),
        is_undone: step.is_undone,
        is_damaged: false,
        files: files.map(|seen| (without_folders(seen), steps.is_undone(seen))).collect(),
        references,
        has_pushed: history.spans[span].outcome.as_ref().is_some_and(|it| !it.pushed.is_empty()),
        lasting: step.lasting,
    })
}

/// Whether a file only came or went with one of these worktrees or submodules, as git has it.
fn is_checked_out(seen: &Observed, checkouts: &HashSet<PathBuf>, trees: &Trees) -> bool {
    let (path, sides) = (&seen.change.path, (&seen.change.old, &seen.change.new));
    path.ancestors().any(|folder| checkouts.contains(folder))
        && match sides {
            (Some(old), None) => trees.is_clean(seen.before, path, old),
            (None, Some(new)) => trees.is_clean(seen.after, path, new),
            _ => false,
        }
}

/// A file that has given way to a folder is deleted, and one that takes a folder's place is added.
fn without_folders(seen: &Observed) -> Observed {
    let mut seen = seen.clone();
    seen.change.old.take_if(|it| it.is_folder());
    seen.change.new.take_if(|it| it.is_folder());
    seen
}
