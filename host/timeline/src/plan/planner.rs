//! What a plan is made from.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use crate::choice::Choice;
use crate::contents::Contents;
use crate::part::{self};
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
        let found = self
            .trees
            .get(self.now, path)
            .filter(|entry| part::is_file(path) || entry.why_missing().is_none());
        match self.unfinished.get(path) {
            Some(Change { old, new, .. })
                if found.is_none()
                    || !part::is_file(path)
                    || is_same(found.as_ref(), new.as_ref()) =>
            {
                old.clone()
            }
            _ => found,
        }
    }
}
