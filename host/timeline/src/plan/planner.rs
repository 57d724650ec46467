//! What a plan is made from.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use crate::choice::Choice;
use crate::contents::Contents;
use crate::part::{GIT, Part, part_of};
use crate::tree::{Entry, is_same};
use crate::trees::{Change, Moment, Trees};

pub struct Planner<'a> {
    pub trees: &'a Trees<'a>,
    pub contents: &'a Contents<'a>,
    pub choice: &'a Choice,
    pub now: Moment,
    /// The plan of the same undo, if one was begun and not finished.
    pub unfinished: HashMap<PathBuf, Change>,
}

/// What each path is to become.
pub type Targets = BTreeMap<PathBuf, Result<Option<Entry>, Obstacle>>;

/// Why a path stays.
pub enum Obstacle {
    /// `--everything` overcomes it.
    Others(String),
    Final(String),
}

impl Planner<'_> {
    /// A path as it is, or as it was before an unfinished undo got to it.
    pub(super) fn current(&self, path: &Path) -> Option<Entry> {
        let (part, root) = part_of(path);
        let found = self
            .trees
            .get(self.now, path)
            .filter(|entry| part == Part::File || entry.why_missing().is_none());
        let Some(Change { old, new, .. }) = self.unfinished.get(path) else { return found };
        let [text, new_text] = [&found, new].map(|side| side.as_ref().and_then(Entry::text));
        let is_half_done = match (&found, part) {
            (None, _) => true,
            (_, Part::File) => false,
            // Stashes are stored again one by one, from the oldest on.
            _ if new_text.zip(text).is_some_and(|(all, some)| all.ends_with(some)) => true,
            _ => self.unfinished.get(&root.join(GIT)).is_some_and(|it| it.old.is_none()),
        };
        if is_half_done || is_same(found.as_ref(), new.as_ref()) { old.clone() } else { found }
    }
}
