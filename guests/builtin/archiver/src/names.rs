//! Identifies an archive's session or subagent, and names its files, relative to `logs/`.

use hookhost_sdk::time::Time;
use hookhost_transcript::archives::{MAIN, SUBAGENT, plain};
use hookhost_transcript::client_files::file_name;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde::{Deserialize, Serialize};

use crate::fingerprint::hash;

/// The archiver's own bookkeeping. It is inside `main-session` so that it needs no further grant.
pub const WORK: &str = "main-session/.work";

const UNSAFE: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_');
/// Two encoded ids and a suffix must fit in the 255 bytes of a file name.
const LONGEST_PART: usize = 100;
const TIME_FORMAT: &str = "%Y-%m-%d_%H-%M-%S_";
const TIME_LENGTH: usize = "2026-03-04_09-15-30_".len();

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ConversationId {
    /// The session's id, or the subagent's task id.
    pub id: String,
    pub agent: Option<Agent>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Agent {
    pub parent_session_id: String,
    pub agent_type: Option<String>,
    pub task_description: Option<String>,
    pub outcome: Option<String>,
}

impl ConversationId {
    pub fn session(id: &str) -> Self {
        Self { id: id.into(), agent: None }
    }

    pub fn key(&self) -> String {
        match &self.agent {
            None => encode(&self.id),
            Some(agent) => format!("{}+{}", encode(&agent.parent_session_id), encode(&self.id)),
        }
    }

    /// Lock files cannot safely be removed, so archives share a fixed pool of them. Subagents have
    /// a separate pool, because a subagent's lock is taken while its parent's is held.
    pub fn lock_name(&self) -> String {
        let pool = if self.agent.is_some() { "subagent" } else { "session" };
        format!("{pool}-{:02x}", hash(self.key().as_bytes()) % 256)
    }

    pub fn work_file(&self, extension: &str) -> String {
        format!("{WORK}/checkpoints/{}.{extension}", self.key())
    }

    /// The file that marks an archive as removed by the user, so that no event recreates it.
    pub fn tombstone(&self) -> String {
        format!("{WORK}/removed/{}", self.key())
    }

    pub fn archive_path(&self, start: Time) -> String {
        let index_folder = match &self.agent {
            None => MAIN.into(),
            Some(agent) => format!("{SUBAGENT}/{}", encode(agent.type_name())),
        };
        let (month, time) = (start.format("%Y-%m"), start.format(TIME_FORMAT));
        format!("{index_folder}/{month}/{time}{}.jsonl", encode(&self.id))
    }

    /// Merges newly known details of a subagent into this subject.
    pub fn learn(&mut self, news: &Self) {
        if let (Some(known), Some(news)) = (&mut self.agent, news.agent.clone()) {
            known.agent_type = known.agent_type.take().or(news.agent_type);
            known.task_description = news.task_description.or(known.task_description.take());
            known.outcome = news.outcome.or(known.outcome.take());
        }
    }
}

impl Agent {
    pub fn type_name(&self) -> &str {
        self.agent_type.as_deref().unwrap_or("unknown")
    }
}

/// Encodes a text as a safe file name. Different texts get different names.
pub fn encode(text: &str) -> String {
    encode_with(UNSAFE, text)
}

fn encode_with(unsafe_bytes: &'static AsciiSet, text: &str) -> String {
    let encoded = utf8_percent_encode(text, unsafe_bytes).to_string();
    if encoded.len() <= LONGEST_PART {
        return encoded;
    }
    format!("{}~{:016x}", &encoded[..LONGEST_PART - 17], hash(text.as_bytes()))
}

pub fn decode(name: &str) -> String {
    percent_decode_str(name).decode_utf8_lossy().into_owned()
}

/// The id in an archive's name, still encoded.
pub fn id_in(path: &str) -> &str {
    let name = file_name(stem(path));
    name.get(TIME_LENGTH..).unwrap_or(name)
}

/// The start time in an archive's name.
pub fn time_in(path: &str) -> Option<Time> {
    let name = file_name(path).get(..TIME_LENGTH)?;
    Some(chrono::NaiveDateTime::parse_from_str(name, TIME_FORMAT).ok()?.and_utc())
}

pub fn index_folder_of(path: &str) -> &str {
    path.rsplitn(3, '/').last().unwrap_or_default()
}

pub fn meta_of(path: &str) -> String {
    format!("{}.meta.json", stem(path))
}

/// Where the copy of a session's side file goes. Its name ends in `.txt`, so that it is never taken
/// for an archive.
pub fn side_file_of(archive_path: &str, name: &str) -> String {
    const UNSAFE_IN_A_PATH: &AsciiSet = &UNSAFE.remove(b'.').remove(b'/');
    let name = encode_with(UNSAFE_IN_A_PATH, name.strip_suffix(".txt").unwrap_or(name));
    format!("{}.{}.txt", stem(archive_path), name.replace('/', "+"))
}

/// An archive's path without its extensions: the prefix of all files that belong to it.
pub fn stem(path: &str) -> &str {
    plain(path).strip_suffix(".jsonl").unwrap_or(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hostile_ids_become_safe_and_distinct_names() {
        let long = "é".repeat(300);
        let ids = ["a:b", "a_b", "a/b", "a%2Fb", "../x", ".", &long, &format!("{long}x")];
        let names: std::collections::BTreeSet<String> = ids.iter().map(|id| encode(id)).collect();
        assert_eq!(names.len(), ids.len());
        assert!(names.iter().all(|name| !name.contains(['/', '.']) && name.len() <= LONGEST_PART));
        assert_eq!(decode(&encode("plugin:reviewer")), "plugin:reviewer");
    }
}
