//! An archive's saved progress, so that an event reads only the lines added since the last one.

use std::collections::BTreeMap;

use hookhost_sdk::{Result, views};
use hookhost_transcript::archives::{in_logs, text_of};
use hookhost_transcript::lines;
use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

use crate::config::Config;
use crate::digest::Digest;
use crate::fingerprint::Fingerprint;
use crate::names::ConversationId;
use crate::seen::Seen;

#[derive(Default, Serialize, Deserialize)]
pub struct Checkpoint {
    pub schema_version: String,
    pub subject: ConversationId,
    /// None until there is a line to keep.
    pub archive_path: Option<String>,
    pub content: Content,
    /// The length of a last line that had no newline in the transcript. The line follows `content`
    /// in the archive, and is replaced if the client finishes it.
    pub provisional_bytes: u64,
    /// The length of the `.seen` file that goes with `content`.
    pub seen_bytes: u64,
    /// None when it is not known which of the transcript's lines the archive holds.
    pub source: Option<Source>,
    pub has_unsanitized_lines: bool,
    /// The session's subagents, by task id.
    pub subagents: BTreeMap<String, Link>,
    pub compression: Option<Compression>,
    /// The side files, by their paths within the session's folder.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub side_files: BTreeMap<String, SideFile>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Content {
    pub bytes: u64,
    pub lines: u64,
    #[serde(with = "hash_state")]
    hash: Sha256,
    pub digest: Digest,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Source {
    pub path: String,
    pub offset: u64,
    /// None at the start, and after a long line.
    pub last_line: Option<Fingerprint>,
    /// Where the last line starts, if it is too long to fingerprint and is known by its length.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub long_line_start: Option<u64>,
    /// The transcript's size and modification time when it was last fully archived.
    pub caught_up_at: Option<(u64, u64)>,
}

#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Link {
    pub archive_path: String,
    pub agent_type: String,
    pub source_path: Option<String>,
    pub caught_up_at: Option<(u64, u64)>,
}

/// A compression that one event had no time to finish.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Compression {
    pub read: u64,
    pub written: u64,
}

impl Checkpoint {
    /// None if the checkpoint is missing or damaged.
    pub fn read(subject: &ConversationId) -> Result<Option<Self>> {
        Ok(views::read(&in_logs(&subject.work_file("json")))?.sound())
    }

    /// None if the checkpoint cannot be read, or has no source.
    pub fn source_of(subject: &ConversationId) -> Option<Source> {
        Self::read(subject).ok()??.source
    }

    /// Also clears `caught_up_at`, since the transcript now has a line that the archive lacks.
    pub fn forget_provisional_line(&mut self) {
        self.provisional_bytes = 0;
        if let Some(source) = &mut self.source {
            source.caught_up_at = None;
        }
    }
}

impl Content {
    pub fn add(&mut self, batch: &[u8], seen: &mut Seen, config: &Config) {
        self.bytes += batch.len() as u64;
        self.hash.update(batch);
        for line in lines(batch) {
            self.lines += 1;
            self.digest.add(&text_of(line), seen, config);
        }
    }

    pub fn hash(&self) -> String {
        finish(self.hash.clone())
    }
}

pub fn finish(hash: Sha256) -> String {
    format!("sha256:{}", hex::encode(hash.finalize()))
}

mod hash_state {
    use serde::de::Error;
    use sha2::Sha256;
    use sha2::digest::common::hazmat::SerializableState;

    pub fn serialize<S: serde::Serializer>(hash: &Sha256, to: S) -> Result<S::Ok, S::Error> {
        hex::serialize(SerializableState::serialize(hash), to)
    }

    pub fn deserialize<'a, D: serde::Deserializer<'a>>(from: D) -> Result<Sha256, D::Error> {
        let bytes: Vec<u8> = hex::deserialize(from)?;
        let state = bytes[..].try_into().map_err(D::Error::custom)?;
        <Sha256 as SerializableState>::deserialize(state).map_err(D::Error::custom)
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct SideFile {
    /// The original's size and modification time.
    pub stamp: (u64, u64),
    pub progress: Progress,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Progress {
    Done,
    /// An event ran out of time, and the next event resumes the draft.
    Paused {
        read: u64,
        written: u64,
    },
    /// The file has a line that is too slow to redact in an event, and waits for a command.
    Postponed,
}
