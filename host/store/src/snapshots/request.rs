//! What the hooks on one event want saved.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use hookhost_base::limits::{SNAPSHOT_BYTES, SNAPSHOT_FILE_BYTES, SNAPSHOT_FILES};
use walkdir::WalkDir;

/// How many of the paths that found no room are remembered by name.
const MOST_NAMED: usize = 100;

#[derive(Default)]
pub struct Request {
    /// Each file and symlink, with whether the user is to be told of it.
    pub files: BTreeMap<PathBuf, bool>,
    /// Files and folders that came after there was no more room.
    pub overflow: BTreeSet<PathBuf>,
    /// The files without which the call must ask. Naming one here does not save it.
    pub relied_on: BTreeSet<PathBuf>,
    pub references: Vec<WantedReferences>,
}

pub struct WantedReferences {
    pub root: PathBuf,
    pub names: Vec<String>,
    pub surviving: Vec<String>,
}

impl Request {
    /// Adds a file, or all that a folder holds and `may_keep` takes.
    pub fn add(&mut self, path: PathBuf, announce: bool, may_keep: &dyn Fn(&Path) -> bool) {
        if !fs::symlink_metadata(&path).is_ok_and(|found| found.is_dir()) {
            if !self.add_file(path.clone(), announce) {
                self.note_overflow(path);
            }
            return;
        }
        let entries =
            WalkDir::new(&path).into_iter().flatten().filter(|entry| !entry.file_type().is_dir());
        let mut files = entries.map(walkdir::DirEntry::into_path).filter(|file| may_keep(file));
        if !files.all(|file| self.add_file(file, announce)) {
            self.note_overflow(path);
        }
    }

    fn add_file(&mut self, path: PathBuf, announce: bool) -> bool {
        let has_room = self.files.len() < SNAPSHOT_FILES || self.relied_on.contains(&path);
        if has_room {
            *self.files.entry(path).or_default() |= announce;
        }
        has_room
    }

    fn note_overflow(&mut self, path: PathBuf) {
        if self.overflow.len() < MOST_NAMED && !self.files.contains_key(&path) {
            self.overflow.insert(path);
        }
    }
}

pub fn would_fit(files: &[PathBuf]) -> bool {
    let sizes =
        files.iter().filter_map(|file| fs::symlink_metadata(file).ok()).map(|found| found.len());
    let sizes: Vec<u64> = sizes.collect();
    files.len() <= SNAPSHOT_FILES
        && sizes.iter().all(|size| *size <= SNAPSHOT_FILE_BYTES)
        && sizes.iter().sum::<u64>() <= SNAPSHOT_BYTES
}
