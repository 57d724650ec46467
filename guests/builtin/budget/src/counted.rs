//! The records that have been counted, in bounded space. Resuming and compacting repeat records.

use hookhost_transcript::Record;
use serde::{Deserialize, Serialize};

/// The length of a key, with the space before it.
const KEY_BYTES: usize = 11;
const KEYS_PER_GENERATION: usize = 512;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Counted {
    newer: Generation,
    older: Generation,
    /// The time of the newest record whose key has been dropped.
    forgotten_until: Option<String>,
}

#[derive(Default, Serialize, Deserialize)]
struct Generation {
    keys: String,
    until: Option<String>,
}

impl Counted {
    /// Marks a record as counted, and returns whether it was new. One that is too old to look up is
    /// a repeat if it is older than `newest`, the last one that was counted in its own transcript.
    pub fn is_new(&mut self, record: &Record, newest: &Option<String>) -> bool {
        let time = record.time();
        if time.is_some() && time <= self.forgotten_until && time < *newest {
            return false;
        }
        let Some(uuid) = record.text("uuid") else { return true };
        let hash = xxhash_rust::xxh64::xxh64(format!("{uuid} {time:?}").as_bytes(), 0);
        let key = format!(" {:010x}", hash >> 24);
        if self.newer.keys.contains(&key) || self.older.keys.contains(&key) {
            return false;
        }
        if self.newer.keys.len() >= KEYS_PER_GENERATION * KEY_BYTES {
            let dropped = std::mem::replace(&mut self.older, std::mem::take(&mut self.newer));
            self.forgotten_until = self.forgotten_until.take().max(dropped.until);
        }
        self.newer.keys += &key;
        self.newer.until = self.newer.until.take().max(time);
        true
    }
}
