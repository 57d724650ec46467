//! The head of an `index.json`, which names the archives that ended last. The entries are in the
//! order of their starts, so without it a report on one day would have to read them all.

use std::collections::{BTreeMap, BTreeSet};

use hookhost_sdk::files;
use hookhost_transcript::archives::{self, in_logs, plain};
use serde::{Deserialize, Serialize};

use crate::entry::Entry;
use crate::stale;

const MOST_ARCHIVES: usize = 128;
/// Room for that many of the longest paths.
const HEAD_BYTES: u32 = 48 << 10;
const KEY: &[u8] = b"\"latest\":";

#[derive(Serialize, Deserialize)]
pub struct Latest {
    /// When each archive ended, by its path.
    archives: BTreeMap<String, String>,
    /// No other archive ended later than this.
    others_until: Option<String>,
}

impl Latest {
    pub fn of(entries: &[Entry]) -> Self {
        let mut entries = Vec::from_iter(entries);
        entries.sort_by(|a, b| b.ended_at.cmp(&a.ended_at));
        let latest = entries.iter().take(MOST_ARCHIVES);
        Self {
            archives: latest.map(|it| (it.archive_path.clone(), it.ended_at.clone())).collect(),
            others_until: entries.get(MOST_ARCHIVES).map(|entry| entry.ended_at.clone()),
        }
    }

    fn in_index_of(folder: &str) -> Option<Self> {
        let head = files::read_at(&in_logs(&format!("{folder}/index.json")), 0, HEAD_BYTES).ok()?;
        let start = memchr::memmem::find(&head, KEY)? + KEY.len();
        Self::deserialize(&mut serde_json::Deserializer::from_slice(&head[start..])).ok()
    }
}

/// The archives that may have ended on or after a day. None if the heads cannot tell.
pub fn ended_since(day: &str) -> Option<BTreeSet<String>> {
    let mut paths = stale::stale_paths().ok()?;
    for folder in archives::index_folders() {
        let Latest { archives, others_until } = Latest::in_index_of(&folder)?;
        if others_until.is_some_and(|end| *end >= *day) {
            return None;
        }
        let wanted = archives.iter().filter(|(_, end)| ***end >= *day);
        paths.extend(wanted.map(|(path, _)| plain(path).into()));
    }
    Some(paths)
}
