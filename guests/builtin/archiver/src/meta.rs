//! An archive's `.meta.json`.
//!
//! Users' scripts rely on these keys. A message is something that the user typed, or one reply.
//! `size_bytes` and `hash` describe the uncompressed archive.

use std::collections::{BTreeMap, BTreeSet};

use hookhost_sdk::views::{self, SCHEMA_VERSION};
use hookhost_sdk::{Result, time};
use hookhost_transcript::archives::in_logs;
use hookhost_transcript::clients::{CLAUDE, CURSOR};
use hookhost_transcript::{Usage, client_files};
use serde::{Deserialize, Serialize};

use crate::checkpoint::{Checkpoint, Content};
use crate::digest::DailyUsage;
use crate::names::{self, Agent, ConversationId};
use crate::paths::Paths;

#[rustfmt::skip]
const LANGUAGES: [(&str, &str); 26] = [
    ("c", "c h"), ("cpp", "cc cpp cxx hpp"), ("csharp", "cs"), ("css", "css scss less"),
    ("dart", "dart"), ("elixir", "ex exs"), ("go", "go"), ("haskell", "hs"), ("html", "html htm"),
    ("java", "java"), ("javascript", "js jsx mjs cjs"), ("json", "json"), ("kotlin", "kt kts"),
    ("lua", "lua"), ("markdown", "md mdx"), ("php", "php"), ("python", "py pyi ipynb"),
    ("ruby", "rb"), ("rust", "rs"), ("shell", "sh bash zsh"), ("sql", "sql"), ("swift", "swift"),
    ("terraform", "tf"), ("toml", "toml"), ("typescript", "ts tsx mts"), ("yaml", "yaml yml"),
];

/// The metadata of a session or of a subagent. The two differ only in the optional keys.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Meta {
    pub schema_version: String,
    #[serde(rename = "type", default)]
    pub kind: String,
    #[serde(default = "claude")]
    pub client: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub summary: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub task_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent_type: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent_session_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub task_description: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outcome: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deliverables: Option<Paths>,
    pub started_at: String,
    pub ended_at: String,
    pub duration_seconds: i64,
    pub message_count: u64,
    pub prompt_count: u64,
    pub reply_count: u64,
    pub tool_calls: u64,
    pub tools: BTreeMap<String, u64>,
    pub skills_used: BTreeSet<String>,
    pub agents_invoked: BTreeSet<String>,
    pub files_modified: Paths,
    pub tags: BTreeSet<String>,
    pub subagents: Vec<String>,
    pub models: BTreeSet<String>,
    pub tokens: Usage,
    pub tokens_by_day: DailyUsage,
    pub sanitized: bool,
    pub archive_path: String,
    pub size_bytes: u64,
    pub hash: String,
}

impl Meta {
    pub fn of(checkpoint: &Checkpoint, content: Content, path: &str) -> Self {
        let (size_bytes, hash, digest) = (content.bytes, content.hash(), content.digest);
        let named_start = || time::format(names::time_in(path).unwrap_or_default());
        let started_at = digest.started_at.unwrap_or_else(named_start);
        let ended_at = digest.ended_at.unwrap_or_else(|| started_at.clone());
        let duration = time::parse(&ended_at).zip(time::parse(&started_at));
        let mut tokens = Usage::default();
        digest.usage.values().flat_map(BTreeMap::values).for_each(|usage| tokens.add(*usage));
        let links = || checkpoint.subagents.values();
        let mut extensions = BTreeSet::new();
        extensions.extend(digest.files.iter().filter_map(|file| Some(file.rsplit_once('.')?.1)));
        let languages = extensions.into_iter().filter_map(language_of);

        let is_cursors =
            checkpoint.source.as_ref().is_some_and(|source| client_files::is_cursors(&source.path));
        let common = Self {
            client: if is_cursors { CURSOR.into() } else { digest.client.unwrap_or_else(claude) },
            schema_version: SCHEMA_VERSION.into(),
            started_at,
            ended_at,
            duration_seconds: duration.map_or(0, |(end, start)| (end - start).num_seconds()),
            message_count: digest.prompts + digest.replies,
            prompt_count: digest.prompts,
            reply_count: digest.replies,
            tool_calls: digest.tools.values().sum(),
            tools: digest.tools,
            skills_used: digest.skills,
            agents_invoked: digest.agents,
            tags: digest.tags.into_iter().chain(languages).collect(),
            files_modified: digest.files,
            subagents: links().map(|link| link.archive_path.clone()).collect(),
            models: digest.usage.values().flat_map(BTreeMap::keys).cloned().collect(),
            tokens,
            tokens_by_day: digest.usage,
            sanitized: !checkpoint.has_unsanitized_lines,
            archive_path: path.into(),
            size_bytes,
            hash,
            ..Self::default()
        };
        let ConversationId { id, agent } = checkpoint.subject.clone();
        let summary = digest.summary.map(|(_, text)| text).unwrap_or_default();
        match agent {
            None => {
                let (kind, session_id, summary) = ("main_session".into(), Some(id), Some(summary));
                let mut meta = Self { kind, session_id, summary, ..common };
                let types = links().map(|link| link.agent_type.clone());
                meta.agents_invoked
                    .extend(types.filter(|name| name != Agent::default().type_name()));
                meta
            }
            Some(agent) => Self {
                kind: "subagent".into(),
                task_id: Some(id),
                agent_type: Some(agent.type_name().into()),
                parent_session_id: Some(agent.parent_session_id),
                task_description: agent.task_description.or(Some(summary)),
                outcome: agent.outcome.or(Some("unknown".into())),
                deliverables: Some(common.files_modified.clone()),
                ..common
            },
        }
    }

    pub fn read(archive_path: &str) -> Result<Option<Self>> {
        Ok(views::read(&in_logs(&names::meta_of(archive_path)))?.sound())
    }

    pub fn id(&self) -> &str {
        self.session_id.as_ref().or(self.task_id.as_ref()).map_or("", String::as_str)
    }

    pub fn subject(&self) -> ConversationId {
        let agent = self.parent_session_id.clone().map(|parent_session_id| Agent {
            parent_session_id,
            agent_type: self.agent_type.clone(),
            task_description: self.task_description.clone(),
            outcome: self.outcome.clone(),
        });
        ConversationId { id: self.id().into(), agent }
    }
}

/// The default for stored metadata and index entries that have no `client` key.
pub fn claude() -> String {
    CLAUDE.into()
}

fn language_of(extension: &str) -> Option<String> {
    let extension = extension.to_ascii_lowercase();
    let has_it = |(_, extensions): &&(&str, &str)| extensions.split(' ').any(|e| e == extension);
    LANGUAGES.iter().find(has_it).map(|(language, _)| (*language).into())
}
