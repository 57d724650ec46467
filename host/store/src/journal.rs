//! The decision journal: one line per event that reached a hook. It holds names and outcomes,
//! and never a command, a prompt, a reason or file content.

use std::io;
use std::path::Path;

use hookhost_repo::places::JOURNAL;
use serde::{Deserialize, Serialize};

use crate::logs::{self, Logs};

#[derive(Debug, Serialize, Deserialize)]
pub struct Entry {
    pub schema_version: String,
    pub time: String,
    pub session: Option<String>,
    pub event: String,
    pub tool: Option<String>,
    /// Absent for Claude Code.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub client: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    pub hooks: Vec<HookEntry>,
    /// `deny`, `ask`, `allow` or `none`.
    pub verdict: String,
    /// Of the policies that were in force.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub policy_digest: Option<String>,
    /// At the end of a call that was denied and has run all the same, the id of its stop.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub overruled: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct HookEntry {
    pub hook: String,
    /// `user`, `project`, `given` or `default`.
    pub policy: String,
    /// `ok`, a kind of failure, or why the hook was skipped.
    pub outcome: String,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub failed: bool,
    pub duration_ms: f64,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub effects: Vec<String>,
    /// Effects that the hook asked for and did not get.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub dropped: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rules: Vec<String>,
    /// The rules that would have objected, but for the user's approval.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub approved: Vec<String>,
    /// The condition that selected the hook, such as `skill review`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub because: Option<String>,
}

pub fn record(logs: &Logs, entry: &Entry) {
    if let Ok(line) = serde_json::to_string(entry) {
        logs.line(JOURNAL, &line);
    }
}

/// The entries, oldest first. A line that a full disk cut short is skipped.
pub fn read(state: &Path) -> Vec<Entry> {
    logs::log_in(state, JOURNAL).entries().unwrap_or_default()
}

/// The entries from a time on, at a cost that ignores the earlier ones.
pub fn since(state: &Path, time: &str) -> io::Result<Vec<Entry>> {
    let is_old = |entry: &Entry| *entry.time < *time;
    let entries = logs::log_in(state, JOURNAL).entries_back_to(is_old)?;
    Ok(entries.into_iter().filter(|entry| !is_old(entry)).collect())
}
