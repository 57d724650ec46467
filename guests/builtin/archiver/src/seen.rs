//! The records that have been counted. Resuming, forking and compacting all repeat records.

use std::collections::HashSet;

use hookhost_transcript::Record;

use crate::fingerprint::hash;

const KEY_BYTES: usize = 8;
/// Up to this many look-ups, searching the stored keys beats putting them in a set.
const FEW: usize = 32;

#[derive(Clone, Default)]
pub struct Seen {
    /// The keys, concatenated as in the `.seen` file.
    stored: Vec<u8>,
    set: HashSet<[u8; KEY_BYTES]>,
    /// The keys added since loading, concatenated in the same way.
    pub added: Vec<u8>,
}

impl Seen {
    pub fn from_stored(stored: Vec<u8>) -> Self {
        Self { stored, ..Self::default() }
    }

    /// Marks a record as seen, and returns whether it was new.
    pub fn is_new(&mut self, record: &Record) -> bool {
        let Some(uuid) = record.text("uuid") else { return true };
        let time = record.text("timestamp").unwrap_or_default();
        let key = hash(format!("{uuid} {time}").as_bytes()).to_le_bytes();
        if self.set.len() > FEW {
            self.set.extend(std::mem::take(&mut self.stored).as_chunks().0);
        }
        let mut places = memchr::memmem::find_iter(&self.stored, &key);
        let is_new = self.set.insert(key) && !places.any(|place| place % KEY_BYTES == 0);
        if is_new {
            self.added.extend(key);
        }
        is_new
    }

    /// Adds another archive's stored keys, unless the two have a record in common.
    pub fn absorb_if_apart(&mut self, stored: &[u8]) -> bool {
        let keys = stored.as_chunks().0;
        let is_apart = !keys.iter().any(|key| self.set.contains(key));
        if is_apart {
            self.set.extend(keys);
        }
        is_apart
    }
}
