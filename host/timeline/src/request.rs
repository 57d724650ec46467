//! What the hooks on one event ask to have looked at.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use hookhost_base::limits::{CHECKPOINT_BYTES, CHECKPOINT_FILE_BYTES, NAMED_PATHS};

use crate::part;

const MOST_LASTING: usize = 8;

#[derive(Debug, Default)]
pub struct Request {
    /// Each path, and whether to tell the user if the call destroys it. A checkout's root that is
    /// not to be told of asks for a look at all of it, and names nothing.
    pub paths: BTreeMap<PathBuf, bool>,
    /// The call prompts unless these files are saved. Listing a file here does not save it.
    pub relied_on: BTreeSet<PathBuf>,
    pub is_background: bool,
    pub lasting: BTreeSet<String>,
}

impl Request {
    /// Returns false if the request is full.
    pub fn add(&mut self, path: PathBuf, announce: bool) -> bool {
        let has_room = self.paths.len() < NAMED_PATHS || self.paths.contains_key(&path);
        if has_room {
            *self.paths.entry(path).or_default() |= announce;
        }
        has_room
    }

    pub fn add_references(&mut self, root: &Path, names: &[String]) -> bool {
        self.add(root.into(), false)
            && names.iter().all(|name| self.add(part::reference_path(root, name), true))
    }

    pub fn add_lasting(&mut self, words: String) {
        if self.lasting.len() < MOST_LASTING {
            self.lasting.insert(words);
        }
    }

    pub fn rely_on(&mut self, files: impl IntoIterator<Item = PathBuf>) {
        let room = NAMED_PATHS.saturating_sub(self.relied_on.len());
        self.relied_on.extend(files.into_iter().take(room));
    }

    pub fn merge(mut self, other: Self) -> Self {
        self.rely_on(other.relied_on);
        other.paths.into_iter().for_each(|(path, announce)| _ = self.add(path, announce));
        other.lasting.into_iter().for_each(|words| self.add_lasting(words));
        Self { is_background: self.is_background || other.is_background, ..self }
    }
}

pub fn would_fit(files: &[PathBuf]) -> bool {
    let sizes = files.iter().filter_map(|file| Some(fs::symlink_metadata(file).ok()?.len()));
    let sizes: Vec<u64> = sizes.collect();
    files.len() <= NAMED_PATHS
        && sizes.iter().all(|size| *size <= CHECKPOINT_FILE_BYTES)
        && sizes.iter().sum::<u64>() <= CHECKPOINT_BYTES
}
