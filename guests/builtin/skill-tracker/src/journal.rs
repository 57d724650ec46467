//! `skill-journal.jsonl`. A line is appended in one write, so concurrent hooks cannot corrupt it.
//!
//! An invocation is in the journal before the hook answers. A repeat of its `tool_use_id`, or of
//! its `prompt_id` and skill, is dropped.

use hookhost_sdk::{Found, Result, files};
use hookhost_transcript::archives::in_logs;
use hookhost_transcript::skill_files::{JOURNAL as FILE, JOURNAL_LOCK};
use serde::{Deserialize, Serialize};

const LOCK_TIMEOUT_MS: u32 = 300;
const LINE_START: &[u8] = b"{\"timestamp\":";
const BATCH_BYTES: u32 = 1 << 20;
const TAIL_BYTES: u32 = 16 << 10;
const LONGEST_CONTEXT_CHARS: usize = 1_000;
const LONGEST_NAME_CHARS: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    Model,
    User,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Invocation {
    pub timestamp: String,
    pub skill: String,
    pub session_id: String,
    pub source: Source,
    pub context: String,
    pub success: bool,
    pub duration_ms: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool_use_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prompt_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent_type: Option<String>,
    /// The name is known not to be short for a plugin's skill.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_local: bool,
}

impl Invocation {
    /// Creates a successful invocation of unknown duration.
    pub fn new(
        source: Source,
        skill: &str,
        arguments: &str,
        session_id: &str,
        timestamp: String,
    ) -> Self {
        let skill: String =
            skill.trim().trim_start_matches('/').chars().take(LONGEST_NAME_CHARS).collect();
        Self {
            timestamp,
            // The client gives a typed skill its full name.
            is_local: source == Source::User && !skill.contains(':'),
            skill,
            session_id: session_id.into(),
            source,
            context: arguments.chars().take(LONGEST_CONTEXT_CHARS).collect(),
            success: true,
            duration_ms: None,
            tool_use_id: None,
            prompt_id: None,
            agent_type: None,
        }
    }

    /// A deduplication key, which is equal for two reports of one invocation.
    pub fn key(&self) -> Option<u64> {
        let typed = || Some(format!("{} {}", self.prompt_id.as_ref()?, short_name(&self.skill)));
        let key = self.tool_use_id.clone().or_else(typed)?;
        Some(xxhash_rust::xxh64::xxh64(key.as_bytes(), 0))
    }
}

pub fn size() -> Result<Option<u64>> {
    Ok(files::stat(&in_logs(FILE)).found()?.map(|found| found.size))
}

/// Appends an invocation, unless the journal's last lines already have it. Concurrent hooks can
/// both append it, and then the tally drops the second.
pub fn record(invocation: Invocation) -> Result<()> {
    let start = size()?.unwrap_or_default().saturating_sub(TAIL_BYTES.into());
    let tail = files::read_at(&in_logs(FILE), start, u32::MAX).found()?.unwrap_or_default();
    let id = invocation.tool_use_id.as_ref().or(invocation.prompt_id.as_ref());
    let is_repeat = id.is_some_and(|id| {
        let lines = hookhost_transcript::lines(&tail).filter(|line| line.ends_with(b"\n"));
        let alike = lines.filter(|line| memchr::memmem::find(line, id.as_bytes()).is_some());
        alike.filter_map(parse).any(|earlier| earlier.key() == invocation.key())
    });
    if is_repeat { Ok(()) } else { append(&[invocation]) }
}

pub fn append(invocations: &[Invocation]) -> Result<()> {
    // The lock keeps a line from going into a journal that `archive resanitize` is replacing. If
    // locking fails, the line is appended anyway: that is probably safe, and skipping loses it.
    let _ = files::lock(&in_logs(JOURNAL_LOCK), LOCK_TIMEOUT_MS);
    let appended = append_lines(invocations);
    files::unlock(&in_logs(JOURNAL_LOCK));
    appended
}

fn append_lines(invocations: &[Invocation]) -> Result<()> {
    // A full disk can leave half a line. A newline keeps the next line valid for other readers.
    let end = size()?.unwrap_or_default().saturating_sub(1);
    let last_byte = files::read_at(&in_logs(FILE), end, 1).found()?.unwrap_or_default();
    let mut lines = Vec::from(if matches!(last_byte[..], [] | [b'\n']) { "" } else { "\n" });
    for invocation in invocations {
        serde_json::to_writer(&mut lines, invocation)?;
        lines.push(b'\n');
    }
    files::append(&in_logs(FILE), &lines).needed()
}

/// Gives `work` each invocation from `offset` on, and returns the offset after the last.
pub fn read(mut offset: u64, mut work: impl FnMut(Invocation)) -> Result<u64> {
    while let Some(batch) = files::read_lines(&in_logs(FILE), offset, BATCH_BYTES).found()? {
        if batch.next_offset == offset {
            break;
        }
        hookhost_transcript::lines(&batch.data).filter_map(parse).for_each(&mut work);
        offset = batch.next_offset;
    }
    Ok(offset)
}

/// Skips half a line that directly precedes a whole one, which concurrent hooks can leave.
fn parse(line: &[u8]) -> Option<Invocation> {
    let start = memchr::memmem::rfind(line, LINE_START).unwrap_or_default();
    serde_json::from_slice(&line[start..]).ok()
}

/// A skill's name without its `plugin:` prefix.
pub fn short_name(name: &str) -> &str {
    name.split_once(':').map_or(name, |(_, short)| short)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_torn_line_does_not_cost_the_next_one() {
        let tricky = r#"{"timestamp":"x"}"#;
        let whole = Invocation::new(Source::Model, "review", tricky, "s", "t".into());
        let line = serde_json::to_string(&whole).unwrap();
        for cut in 0..line.len() {
            let glued = format!("{}{line}\n", &line[..cut]);
            assert_eq!(parse(glued.as_bytes()).unwrap().context, tricky, "cut at {cut}");
        }
    }
}
