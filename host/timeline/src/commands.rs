//! What `undo` and `doctor` ask of a worktree, outside any event.

use std::io;
use std::path::PathBuf;

use hookhost_base::limits::TURN_SCAN_TIME;

use crate::checkpoint::{Checkpoint, Event};
use crate::history::History;
use crate::recorder::Recorder;
use crate::scan::Limits;
use crate::scan::NO_FILES;
use crate::store::{MayKeep, Worktree};
use crate::tree::Why;

impl Worktree {
    /// Opens the worktree for a command, which has time to read everything.
    pub(crate) fn open_for_command<'a>(
        &'a self,
        may_keep: MayKeep<'a>,
    ) -> io::Result<Recorder<'a>> {
        let limits =
            Limits { may_keep, urgent: &NO_FILES, time: 6 * TURN_SCAN_TIME, catches_up: true };
        Recorder::open(self, limits)
    }

    /// Finds out what the calls that have not ended have done so far.
    pub fn catch_up(&self, may_keep: MayKeep) -> io::Result<()> {
        if !History::new(self, self.recent()?).spans.iter().any(|span| span.is_open) {
            return Ok(());
        }
        let mut recorder = self.open_for_command(may_keep)?;
        if recorder.tree.is_some() {
            recorder.look_at_all()?;
        }
        recorder.append(Checkpoint::new(Event::Look), true).map(drop)
    }

    /// Whether a call may have deleted the whole checkout, as far as the log shows.
    pub fn may_be_deleted(&self) -> bool {
        let history = History::new(self, self.recent().unwrap_or_default());
        let is_empty = |tree| history.trees.read(tree).is_ok_and(|tree| tree.is_empty());
        history.spans.iter().any(|span| span.is_open)
            || history.checkpoints.last().and_then(|last| last.tree).is_some_and(is_empty)
    }

    /// What the last checkpoint lacks, and whether calls no longer scan the checkout.
    pub fn shortfalls(&self) -> io::Result<(Vec<(PathBuf, Why)>, bool)> {
        let Some(last) = self.recent()?.pop() else { return Ok(Default::default()) };
        Ok((self.trees().shortfalls(None, last.tree)?, last.is_slow()))
    }
}
