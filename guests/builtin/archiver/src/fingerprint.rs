//! Recognises a line that has been archived before.

use std::collections::HashMap;

use hookhost_sdk::Result;
use hookhost_transcript::archives::{self, text_of};
use hookhost_transcript::{Record, lines};
use serde::{Deserialize, Serialize};

/// Checkpoints store these hashes, so the function must not change.
pub fn hash(bytes: &[u8]) -> u64 {
    xxhash_rust::xxh64::xxh64(bytes, 0)
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Fingerprint {
    uuid: Option<u64>,
    content: u64,
    is_redacted: bool,
}

impl Fingerprint {
    pub fn of(line: &[u8]) -> Self {
        let text = text_of(line);
        let uuid = Record::parse(&text).and_then(|record| record.line_id());
        Self {
            uuid: uuid.map(|uuid| hash(uuid.as_bytes())),
            content: hash(line.trim_ascii_end()),
            is_redacted: memchr::memmem::find(line, b"***").is_some(),
        }
    }

    /// One record can be redacted in two ways, since the sanitizer's rules change.
    pub fn is_same_line(&self, other: &Self) -> bool {
        let may_differ = self.is_redacted || other.is_redacted;
        self.content == other.content
            || (may_differ && self.uuid.is_some() && self.uuid == other.uuid)
    }

    fn key(&self) -> u64 {
        self.uuid.unwrap_or(self.content)
    }
}

/// Fingerprints of an archive's lines, used to skip duplicates when no transcript offset is known.
#[derive(Default)]
pub struct Archived {
    marks: HashMap<u64, Vec<Fingerprint>>,
    /// The last line if it is an incomplete record, as when it was copied in mid-write.
    half_line: Option<Vec<u8>>,
}

impl Archived {
    pub fn read(path: &str) -> Result<Self> {
        let mut archived = Self::default();
        archives::read(path, |batch| {
            for mark in lines(batch).map(Fingerprint::of) {
                archived.marks.entry(mark.key()).or_default().push(mark);
            }
            archived.half_line =
                last_line_of(batch).filter(|line| is_half_record(line)).map(Vec::from);
            Ok(())
        })?;
        Ok(archived)
    }

    /// Drops the archived lines from `batch`. Each matches only once, as transcripts repeat lines.
    pub fn take_out_of(&mut self, batch: Vec<u8>) -> Vec<u8> {
        if self.marks.is_empty() {
            return batch;
        }
        let mut is_archived = |line: &[u8]| {
            let mark = Fingerprint::of(line);
            let Some(alike) = self.marks.get_mut(&mark.key()) else { return false };
            let found = alike.iter().position(|known| known.is_same_line(&mark));
            found.map(|index| alike.swap_remove(index)).is_some()
        };
        lines(&batch).filter(|line| !is_archived(line)).collect::<Vec<_>>().concat()
    }

    /// Forgets the archive's incomplete last line if `next`, the first text that the archive lacks,
    /// continues it. Returns the incomplete line's length.
    pub fn take_half_line_of(&mut self, next: &[u8]) -> Option<u64> {
        let half = self.half_line.take_if(|_| !next.is_empty())?;
        let length = half.len() as u64;
        // If the line was already matched, the transcript has it in this form too, so it stays.
        (is_start_of(half.trim_ascii_end(), next) && self.take_out_of(half).is_empty())
            .then_some(length)
    }
}

pub fn last_line_of(batch: &[u8]) -> Option<&[u8]> {
    let start = memchr::memrchr(b'\n', batch.split_last()?.1).map_or(0, |newline| newline + 1);
    lines(&batch[start..]).next()
}

pub fn is_half_record(line: &[u8]) -> bool {
    line.starts_with(b"{") && Record::parse(&text_of(line)).is_none()
}

/// An incomplete line is redacted as plain text, so it may differ from the whole one at a secret.
pub fn is_start_of(half: &[u8], whole: &[u8]) -> bool {
    let alike = half.iter().zip(whole).take_while(|(a, b)| a == b).count();
    alike == half.len() || [half, whole].iter().any(|line| line[alike..].starts_with(b"***"))
}
