//! The checkpoints that a session's events take.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use chrono::{DateTime, Utc};
use hookhost_base::limits::{CALL_SCAN_TIME, TURN_SCAN_TIME};
use hookhost_base::platform::Stat;
use hookhost_base::{disk, path_text};

use crate::checkpoint::{Call, Checkpoint, Event, Named, Occasion, Snapshot};
use crate::history::{History, Span};
use crate::id::Id;
use crate::losses::Loss;
use crate::part;
use crate::recorder::Recorder;
use crate::request::Request;
use crate::scan::{Limits, NO_FILES};
use crate::store::{MayKeep, Worktree};
use crate::tree::{Entry, Why};
use crate::trees::Moment;

/// One event of one session, in the worktree where it happens.
pub struct Observer<'a> {
    pub worktree: &'a Worktree,
    pub session: Option<String>,
    pub agent: Option<String>,
    pub may_keep: MayKeep<'a>,
}

pub struct CallStart {
    pub key: String,
    pub words: String,
    pub is_asked: bool,
    pub is_denied: bool,
    pub is_background: bool,
}

/// What there is to tell after a checkpoint.
#[derive(Default)]
pub struct Report {
    pub losses: Vec<Loss>,
    /// What no longer fits, or never did.
    pub left_out: Vec<(PathBuf, Why)>,
    /// The files that a verdict relied on, and that have no copy.
    pub unsaved: Vec<(PathBuf, Why)>,
}

impl<'a> Observer<'a> {
    /// Starts a turn. `request` is what the hooks want kept.
    pub fn prompt(&self, words: String, request: &Request) -> io::Result<Report> {
        let prompt = self.checkpoint(Event::Prompt { words });
        let mut report = self.close_others(&Event::Stop)?;
        let mut recorder = self.open(self.worktree, true, &NO_FILES)?;
        let session = self.session.as_deref().unwrap_or_default();
        self.worktree.timeline.write_session_file(session, "turn", prompt.id.as_bytes())?;
        let earlier = recorder.tree;
        if request.paths.contains_key(&self.worktree.root) {
            recorder.look_at_all()?;
        }
        report.losses.extend(recorder.append(prompt, false)?);
        report.left_out = recorder.newly_unsaved(earlier);
        drop(recorder);
        self.snapshot(Occasion::Prompt, String::new(), request).map(|()| report)
    }

    /// Ends a turn, or with [`Event::SessionEnd`] the session.
    pub fn stop(&self, event: Event) -> io::Result<Report> {
        let mut report = self.close_others(&event)?;
        let recent = History::new(self.worktree, self.worktree.recent()?);
        if recent.checkpoints.is_empty() {
            return Ok(report);
        }
        // The client gives a session's end little time.
        let looks = matches!(event, Event::Stop) || self.has_open_calls(&recent);
        let mut recorder = self.open(self.worktree, true, &NO_FILES)?;
        let earlier = recorder.tree;
        if looks && earlier.is_some() {
            recorder.look_at_all()?;
        }
        report.losses.extend(recorder.append(self.checkpoint(event), false)?);
        report.left_out = recorder.newly_unsaved(earlier);
        Ok(report)
    }

    pub fn start_call(&self, start: CallStart, request: &Request) -> io::Result<Report> {
        let (worktree, root) = (self.worktree, &self.worktree.root);
        let mut recorder = self.open(worktree, false, &request.relied_on)?;
        let earlier = recorder.tree;
        // A write to a file changes it under all of its names.
        let is_hard_linked = |path: &PathBuf| Stat::of(path).is_ok_and(|it| it.is_hard_linked);
        let is_whole = request.paths.contains_key(root)
            || (earlier.is_some() && request.paths.keys().any(is_hard_linked));
        let named = request.paths.iter().filter(|(path, announce)| *path != root || **announce);
        let named: Vec<(&Path, bool)> =
            named.map(|(path, announce)| (&**path, *announce)).collect();
        let relied_on = || request.relied_on.iter().map(PathBuf::as_path);
        let wanted = || named.iter().map(|(path, _)| *path).chain(relied_on());

        // This checkpoint may be the last of a call whose end was never reported.
        let open = || self.open_calls(&recorder.history);
        let ends_a_whole_call =
            open().any(|(_, call)| recorder.needs_a_scan(call) && !call.is_stopped);
        let unended = open().filter(|(span, _)| span.reported_end.is_none());
        let named_earlier: Vec<PathBuf> =
            unended.flat_map(|(span, _)| span.named_paths()).collect();
        let is_deferred = is_whole && recorder.is_slow();
        match (is_whole && !is_deferred) || (ends_a_whole_call && earlier.is_some()) {
            true => recorder.look_at_all()?,
            false => {
                recorder.look_at(wanted().chain(named_earlier.iter().map(PathBuf::as_path)))?
            }
        }
        // A denied call must not have a key, or all of `/usr`, copied into the store.
        let is_kept =
            |path: &&Path| !start.is_denied || path.starts_with(&worktree.timeline.main_checkout);
        let listed = recorder.uncovered(wanted().filter(is_kept));
        let outside = recorder.list(&listed, None)?;

        let turn =
            worktree.timeline.session_file(self.session.as_deref().unwrap_or_default(), "turn");
        let stored = |(path, announce): &(&Path, bool)| Named {
            path: worktree.relative(path).into(),
            is_quiet: !announce,
        };
        let as_text = |paths: &[PathBuf]| {
            paths.iter().map(|path| path_text::encode(worktree.relative(path))).collect()
        };
        let call = Call {
            key: start.key,
            // A client that sends no prompts has one turn for the whole session.
            turn: fs::read_to_string(&turn)
                .unwrap_or_else(|_| format!("{:.8}", disk::sha256_of_path(&turn))),
            words: start.words,
            is_whole,
            named: named.iter().map(stored).collect(),
            listed: as_text(&listed),
            worktrees: is_whole.then(|| as_text(&worktree.linked())),
            outside,
            is_stopped: start.is_asked || start.is_denied,
            is_background: start.is_background || request.is_background || is_deferred,
            lasting: request.lasting.iter().cloned().collect(),
        };
        let losses = recorder.append(self.checkpoint(Event::Call(call)), false)?;
        let relied_on = relied_on().filter(|_| !start.is_denied);
        let unsaved = recorder.secure(Moment { checkout: recorder.tree, outside }, relied_on)?;
        let unsaved = unsaved.into_iter().map(|(path, why)| (path.into(), why)).collect();
        Ok(Report { losses, left_out: recorder.newly_unsaved(earlier), unsaved })
    }

    /// `began` is no later than when the call began to run, if the client says how long it ran.
    pub fn end_call(&self, key: &str, began: Option<DateTime<Utc>>) -> io::Result<Report> {
        let session = self.session.as_deref();
        let awaits_it = |worktree: &Worktree| {
            worktree.recent().is_ok_and(|recent| {
                History::new(worktree, recent).awaiting_end(session, key).is_some()
            })
        };
        // The call may have taken the session into another worktree.
        let found = match awaits_it(self.worktree) {
            true => Some(self.worktree.clone()),
            false => self.other_worktrees()?.into_iter().find(awaits_it),
        };
        let Some(worktree) = found else { return Ok(Report::default()) };
        let mut recorder = self.open(&worktree, false, &NO_FILES)?;
        let Some(span) = recorder.history.awaiting_end(session, key) else {
            return Ok(Report::default());
        };
        let (start, call) = recorder.history.start_of(span);
        let (id, began, earlier) =
            (start.id.clone(), began.filter(|began| *began > start.time), recorder.tree);
        let named: Vec<PathBuf> = recorder.history.spans[span].named_paths().collect();
        match recorder.needs_a_scan(call) {
            true => recorder.look_at_all()?,
            false => recorder.look_at(named.iter().map(PathBuf::as_path))?,
        }
        let changed_earlier = match began.filter(|_| earlier.is_some()) {
            Some(began) => edited_before(&recorder, earlier, began),
            None => Vec::new(),
        };
        let losses = recorder
            .append(self.checkpoint(Event::End { call: id, began, changed_earlier }), false)?;
        Ok(Report { losses, left_out: recorder.newly_unsaved(earlier), unsaved: Vec::new() })
    }

    /// Saves the paths that a hook wants kept on an event that is no call.
    pub fn snapshot(&self, occasion: Occasion, words: String, request: &Request) -> io::Result<()> {
        let root = &self.worktree.root;
        let is_wanted = |path: &&PathBuf| {
            part::is_file(path) && (*path != root || occasion != Occasion::Prompt)
        };
        let all: BTreeSet<&PathBuf> = request.paths.keys().filter(is_wanted).collect();
        let is_outermost =
            |path: &&&PathBuf| !all.iter().any(|other| other != *path && path.starts_with(other));
        let paths: Vec<PathBuf> =
            all.iter().filter(is_outermost).map(|path| (*path).clone()).collect();
        if paths.is_empty() {
            return Ok(());
        }
        let mut recorder = self.open(self.worktree, false, &NO_FILES)?;
        let Some(files) = recorder.list(&paths, None)? else { return Ok(()) };
        let snapshot = Snapshot { occasion, words, files, is_undone: false, warned: None };
        recorder.append(self.checkpoint(Event::Snapshot(snapshot)), false).map(drop)
    }

    /// Ends the session's turn in the other worktrees where it still has a call running.
    fn close_others(&self, event: &Event) -> io::Result<Report> {
        let mut report = Report::default();
        for worktree in self.other_worktrees()? {
            if self.has_open_calls(&History::new(&worktree, worktree.recent()?)) {
                let mut recorder = self.open(&worktree, false, &NO_FILES)?;
                recorder.look_at_all()?;
                report.losses.extend(recorder.append(self.checkpoint(event.clone()), false)?);
            }
        }
        Ok(report)
    }

    fn other_worktrees(&self) -> io::Result<Vec<Worktree>> {
        let mut worktrees = self.worktree.timeline.worktrees()?;
        worktrees.retain(|other| other.folder != self.worktree.folder);
        Ok(worktrees)
    }

    fn open_calls<'h>(&self, history: &'h History) -> impl Iterator<Item = (&'h Span, &'h Call)> {
        history.spans.iter().enumerate().filter_map(|(index, span)| {
            let (start, call) = history.start_of(index);
            (span.is_open && start.session == self.session).then_some((span, call))
        })
    }

    fn has_open_calls(&self, history: &History) -> bool {
        self.open_calls(history).next().is_some()
    }

    fn open<'r>(
        &self,
        worktree: &'r Worktree,
        ends_turn: bool,
        urgent: &'r BTreeSet<PathBuf>,
    ) -> io::Result<Recorder<'r>>
    where
        'a: 'r,
    {
        let time = if ends_turn { TURN_SCAN_TIME } else { CALL_SCAN_TIME };
        Recorder::open(
            worktree,
            Limits { may_keep: self.may_keep, urgent, time, catches_up: ends_turn },
        )
    }

    fn checkpoint(&self, event: Event) -> Checkpoint {
        Checkpoint {
            session: self.session.clone(),
            agent: self.agent.clone(),
            ..Checkpoint::new(event)
        }
    }
}

/// The files that the user saved while a call waited for approval.
fn edited_before(recorder: &Recorder, earlier: Option<Id>, began: DateTime<Utc>) -> Vec<String> {
    let began = Duration::from_millis(began.timestamp_millis().try_into().unwrap_or_default());
    let mut changes = recorder.history.trees.compare(earlier, recorder.tree).unwrap_or_default();
    // A file keeps its time when a folder around it is moved, so the folder must be no new one.
    let new_folders: BTreeSet<PathBuf> = (changes.iter())
        .filter(|change| change.new.as_ref().is_some_and(Entry::is_folder))
        .map(|change| change.path.clone())
        .collect();
    changes.retain(|change| {
        matches!(change.new, Some(Entry::File { .. }))
            && part::is_file(&change.path)
            && !change.path.ancestors().any(|folder| new_folders.contains(folder))
            && Stat::of(&change.path).is_ok_and(|stat| stat.changed < began)
    });
    changes
        .iter()
        .map(|change| path_text::encode(recorder.worktree.relative(&change.path)))
        .collect()
}
