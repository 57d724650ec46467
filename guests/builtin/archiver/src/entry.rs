//! One archive's entry in an index.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::meta::Meta;
use crate::names::{Agent, ConversationId};

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    /// Set only in a report on all projects.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub project: Option<String>,
    /// The index of the entry's store in a report. Two repositories can have had the same path.
    #[serde(skip)]
    pub store: usize,
    pub id: String,
    #[serde(default = "crate::meta::claude")]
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
    pub started_at: String,
    pub ended_at: String,
    pub message_count: u64,
    pub size_bytes: u64,
    pub tags: BTreeSet<String>,
    pub skills_used: BTreeSet<String>,
    pub archive_path: String,
}

impl From<Meta> for Entry {
    fn from(meta: Meta) -> Self {
        Self {
            project: None,
            store: 0,
            id: meta.id().into(),
            client: meta.client,
            session_id: meta.session_id,
            summary: meta.summary,
            task_id: meta.task_id,
            agent_type: meta.agent_type,
            parent_session_id: meta.parent_session_id,
            task_description: meta.task_description,
            started_at: meta.started_at,
            ended_at: meta.ended_at,
            message_count: meta.message_count,
            size_bytes: meta.size_bytes,
            tags: meta.tags,
            skills_used: meta.skills_used,
            archive_path: meta.archive_path,
        }
    }
}

impl Entry {
    /// The id that the client resumes the session by.
    pub fn resume_id(&self) -> &str {
        self.parent_session_id.as_deref().unwrap_or(&self.id)
    }

    /// A subject with only its ids set, which is enough to name its work files.
    pub fn subject(&self) -> ConversationId {
        let agent = |parent_session_id| Agent { parent_session_id, ..Agent::default() };
        ConversationId { id: self.id.clone(), agent: self.parent_session_id.clone().map(agent) }
    }

    /// Oldest first. A fork can start with its origin's first record, and usually ends later.
    pub fn by_age(&self, other: &Self) -> Ordering {
        (&self.started_at, &self.ended_at).cmp(&(&other.started_at, &other.ended_at))
    }

    pub fn title(&self) -> &str {
        self.summary.as_ref().or(self.task_description.as_ref()).map_or("", String::as_str)
    }
}
