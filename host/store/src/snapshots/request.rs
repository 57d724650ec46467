//! The files and references that a hook asks to have saved.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use hookhost_base::limits::{
    SNAPSHOT_BYTES, SNAPSHOT_FILE_BYTES, SNAPSHOT_FILES, SNAPSHOT_REPOSITORIES,
};
use walkdir::WalkDir;

/// How many of the paths that do not fit are recorded by name.
const MOST_NAMED: usize = 100;

#[derive(Debug, Default)]
pub struct Request {
    /// Each file and symlink, and whether to announce it to the user.
    pub files: BTreeMap<PathBuf, bool>,
    /// The files and folders that were added after the request was full.
    pub overflow: BTreeSet<PathBuf>,
    /// The call prompts unless these files are saved. Listing a file here does not save it.
    pub relied_on: BTreeSet<PathBuf>,
    pub references: Vec<WantedReferences>,
}

#[derive(Debug)]
pub struct WantedReferences {
    pub root: PathBuf,
    pub names: Vec<String>,
    pub surviving: Vec<String>,
}

impl Request {
    /// Adds a file, or each file in a folder that `may_keep` accepts.
    pub fn add(&mut self, path: PathBuf, announce: bool, may_keep: &dyn Fn(&Path) -> bool) {
        if !fs::symlink_metadata(&path).is_ok_and(|found| found.is_dir()) {
            return self.add_or_overflow(path, announce);
        }
        let entries =
            WalkDir::new(&path).into_iter().flatten().filter(|entry| !entry.file_type().is_dir());
        let mut files = entries.map(walkdir::DirEntry::into_path).filter(|file| may_keep(file));
        if !files.all(|file| self.add_file(file, announce)) {
            self.note_overflow(path);
        }
    }

    /// Returns false if the references do not fit.
    pub fn add_references(&mut self, wanted: WantedReferences) -> bool {
        // A later step of a shell line also names the references that earlier steps dropped.
        let named: HashSet<&String> = wanted.names.iter().collect();
        self.references.retain(|earlier| {
            earlier.root != wanted.root || !earlier.names.iter().all(|name| named.contains(name))
        });
        let has_room = self.references.len() < SNAPSHOT_REPOSITORIES
            && wanted.names.len() + wanted.surviving.len() <= SNAPSHOT_FILES;
        self.references.extend(has_room.then_some(wanted));
        has_room
    }

    pub fn rely_on(&mut self, files: impl IntoIterator<Item = PathBuf>) {
        // One file over the snapshot limit is enough to make the call prompt.
        let room = (SNAPSHOT_FILES + 1).saturating_sub(self.relied_on.len());
        self.relied_on.extend(files.into_iter().take(room));
    }

    /// Merges the requests of an event's hooks. `may_keep` accepts the files that a hook may save.
    pub fn merge(requests: Vec<Self>, may_keep: impl Fn(&Path) -> bool) -> Option<Self> {
        let mut requests = requests.into_iter();
        let mut all = requests.next()?;
        for Self { files, overflow, relied_on, references } in requests {
            all.rely_on(relied_on);
            for (path, announce) in files {
                all.add_or_overflow(path, announce);
            }
            overflow.into_iter().for_each(|path| all.note_overflow(path));
            references.into_iter().for_each(|wanted| _ = all.add_references(wanted));
        }
        // A flood of generated files must not push out a file that a verdict relies on.
        if !all.overflow.is_empty() {
            for file in all.relied_on.iter().filter(|file| may_keep(file)) {
                all.overflow.remove(file);
                all.files.entry(file.clone()).or_insert(true);
            }
        }
        Some(all)
    }

    fn add_or_overflow(&mut self, path: PathBuf, announce: bool) {
        if !self.add_file(path.clone(), announce) {
            self.note_overflow(path);
        }
    }

    fn add_file(&mut self, path: PathBuf, announce: bool) -> bool {
        let has_room = self.files.len() < SNAPSHOT_FILES || self.files.contains_key(&path);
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
