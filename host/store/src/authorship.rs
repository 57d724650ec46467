//! Tells the files that a session made from the user's own files.
//!
//! A file is the session's if it was created during one of the session's tool calls. That test also
//! matches user files that a call rewrote or moved, so the session also records the path and digest
//! of each user file that its snapshots have seen.

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, Metadata};
use std::io;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::SystemTime;

use hookhost_base::limits::SNAPSHOT_FILES;
use hookhost_base::{Log, disk, path_text, platform};
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

const CALL_LOG: &str = "calls.jsonl";
const WORK_LOG: &str = "users-work.jsonl";

/// The interface `session` in `wit/guest.wit` documents each variant.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Authorship {
    Made,
    Changed,
    Other,
}

/// A line of the call log. Both logs are only ever appended to, so racing events need no lock.
#[derive(Serialize, Deserialize)]
struct CallEdge {
    id: String,
    is_end: bool,
    microseconds: u64,
}

/// One of the user's files. Each line of the work log holds a list of these.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct UsersFile {
    #[serde(with = "path_text")]
    pub path: PathBuf,
    pub size: u64,
    pub sha256: Option<String>,
}

#[derive(Default)]
pub struct Authors {
    /// When the calls ran, in microseconds. A call that was refused has no end, and is left out.
    calls: Vec<RangeInclusive<u64>>,
    /// None until a prompt has listed the user's work. Until then, authorship is unknown.
    users_work: Option<BTreeMap<PathBuf, UsersFile>>,
    /// The digests of the user's files that are gone from their paths, by size.
    gone: OnceLock<HashMap<u64, Vec<String>>>,
}

pub fn note_call(session: &Path, id: String, is_end: bool, time: SystemTime) -> io::Result<()> {
    let log = Log::new(session.join(CALL_LOG));
    if is_end && !log.path.exists() {
        return Ok(());
    }
    log.append_json(&CallEdge { id, is_end, microseconds: microseconds(time) })
}

impl Authors {
    pub fn read(session: &Path) -> Self {
        let (mut calls, mut starts) = (Vec::new(), HashMap::new());
        for edge in Log::new(session.join(CALL_LOG)).entries::<CallEdge>().into_iter().flatten() {
            if edge.is_end {
                calls.extend(starts.remove(&edge.id).map(|start| start..=edge.microseconds));
            } else {
                starts.insert(edge.id, edge.microseconds);
            }
        }
        let by_path = |lists: Vec<Vec<UsersFile>>| {
            lists.into_iter().flatten().map(|file| (file.path.clone(), file)).collect()
        };
        Self {
            calls,
            users_work: Log::new(session.join(WORK_LOG)).entries().map(by_path),
            gone: OnceLock::new(),
        }
    }

    pub fn of(&self, path: &Path) -> Authorship {
        let is_unclaimed = self.users_work.as_ref().is_some_and(|work| !work.contains_key(path));
        let Some(found) = is_unclaimed.then(|| fs::symlink_metadata(path).ok()).flatten() else {
            return Authorship::Other;
        };
        // A folder changes when anyone adds a file, and each file has its own author.
        let is_last_changed_by_a_call =
            found.is_dir() || self.is_during_a_call(platform::change_time(&found));
        if !is_last_changed_by_a_call || self.holds_moved_work(path, &found) {
            Authorship::Other
        } else if found.created().is_ok_and(|birth| self.is_during_a_call(birth)) {
            Authorship::Made
        } else if found.is_dir() {
            Authorship::Other
        } else {
            Authorship::Changed
        }
    }

    pub fn work_moved_to(&self, path: &Path) -> Vec<PathBuf> {
        if self.gone().is_empty() {
            return Vec::new();
        }
        let entries =
            WalkDir::new(path).follow_root_links(false).into_iter().flatten().take(SNAPSHOT_FILES);
        let holds_work = |file: &PathBuf| {
            fs::symlink_metadata(file).is_ok_and(|found| self.holds_moved_work(file, &found))
        };
        entries.map(walkdir::DirEntry::into_path).filter(holds_work).collect()
    }

    /// Records which of a snapshot's files are the user's. Only a prompt starts the work log.
    pub fn learn(
        &self,
        session: &Path,
        mut files: Vec<UsersFile>,
        is_prompt: bool,
    ) -> io::Result<()> {
        let known = self.users_work.as_ref();
        files.retain(|file| {
            known.and_then(|work| work.get(&file.path)) != Some(file)
                && self.of(&file.path) == Authorship::Other
        });
        let has_news = if known.is_some() { !files.is_empty() } else { is_prompt };
        if has_news {
            Log::new(session.join(WORK_LOG)).append_json(&files)?;
        }
        Ok(())
    }

    fn is_during_a_call(&self, time: SystemTime) -> bool {
        let time = microseconds(time);
        self.calls.iter().rev().any(|call| call.contains(&time))
    }

    fn holds_moved_work(&self, path: &Path, found: &Metadata) -> bool {
        let digests = self.gone().get(&found.len()).filter(|_| found.is_file());
        digests.is_some_and(|digests| {
            disk::sha256_of_file(path).is_ok_and(|digest| digests.contains(&digest))
        })
    }

    fn gone(&self) -> &HashMap<u64, Vec<String>> {
        self.gone.get_or_init(|| {
            let mut gone = HashMap::<u64, Vec<String>>::new();
            for file in self.users_work.iter().flat_map(BTreeMap::values) {
                if file.size > 0 && fs::symlink_metadata(&file.path).is_err() {
                    gone.entry(file.size).or_default().extend(file.sha256.clone());
                }
            }
            gone
        })
    }
}

fn microseconds(time: SystemTime) -> u64 {
    time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_micros() as u64
}
