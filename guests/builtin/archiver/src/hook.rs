//! The event handler. Every event archives new lines. A session's first and last events also catch
//! up on other sessions and apply retention.

use hookhost_sdk::{Effect, Event, Result, time};
use hookhost_transcript::client_files::{self, real_path};
use hookhost_transcript::clients::Subagent;
use hookhost_transcript::{Json, damage};
use serde_json::json;

use crate::archive::Archive;
use crate::names::{Agent, ConversationId};
use crate::store::Store;
use crate::sync::{ClientState, stamp_of};
use crate::{index, inline, retention, session, watch};

/// The user waits for these events, so work for other sessions gets little time.
const CATCH_UP_MS: u64 = 1_500;
const RETENTION_MS: u64 = 400;

pub fn handle(event: &Event) -> Result<Vec<Effect>> {
    let store = Store::open()?;
    let Some(session_id) = event.session_id.as_deref() else { return Ok(Vec::new()) };
    let (is_start, is_end) = (event.name == "SessionStart", event.name == "SessionEnd");
    if is_end {
        store.wait_longer_for_locks();
    }

    // Each step runs even if the previous one failed.
    let mut outcome = archive_session(&store, event, session_id);
    if is_start || is_end {
        store.hurry(CATCH_UP_MS);
        watch::catch_up(&store, session_id);
        store.hurry(RETENTION_MS);
        outcome = outcome.and(retention::on_event(&store, is_start));
    }
    let is_due = is_start || store.has_changed_shape.get();
    if is_end || !index::looks_whole() || (is_due && index::is_small()) {
        outcome = outcome.and(index::refresh_if_stale(&store));
    }
    damage::end_event();
    outcome.map(|()| store.messages.take().into_iter().map(Effect::message).collect())
}

fn archive_session(store: &Store, event: &Event, session_id: &str) -> Result<()> {
    let is_end = event.name == "SessionEnd";
    let mut transcript = event.transcript_path.as_deref().map(real_path).transpose()?;
    if let Some(path) = &mut transcript {
        if is_end {
            *path = client_files::follow(path);
        }
        watch::start(event, session_id, path)?;
    }
    let payload = Json(&event.payload).fields();
    if payload.has("transcript_records") {
        return archive_records(store, event, session_id, payload.get("transcript_records"));
    }
    if let (None, "UserPromptSubmit", Some(prompt)) =
        (&transcript, &*event.name, payload.text("prompt"))
    {
        return archive_prompt(store, session_id, &prompt);
    }

    if let (Some(task_id), Some(path)) = (&event.agent_id, &event.agent_transcript_path) {
        let path = real_path(path)?;
        let mut subject = session::subagent(task_id, session_id, &path)?;
        let agent = subject.agent.get_or_insert_with(Agent::default);
        let text = |key| payload.text(key).map(String::from);
        agent.agent_type = event.agent_type.clone().or(agent.agent_type.take());
        agent.task_description = text("task_description").or(agent.task_description.take());
        agent.outcome = text("outcome").or(Some("completed".into()));
        // Compaction ends with a SubagentStop for a transcript that never exists.
        if stamp_of(&path)?.is_some() {
            let link = session::sync_subagent(store, &subject, &path, ClientState::Active)?;
            let transcript = transcript.as_deref();
            return session::sync_with_child(store, session_id, transcript, task_id, link);
        }
    }
    let client_state = if is_end { ClientState::Gone } else { ClientState::Active };
    session::sync(store, session_id, transcript.as_deref(), client_state).map(drop)
}

/// Archives the messages in the payload, for a client that keeps no transcript file.
fn archive_records(store: &Store, event: &Event, session_id: &str, records: Json) -> Result<()> {
    let lines: String =
        records.items().iter().map(|record| format!("{}\n", record.to_value())).collect();
    if lines.is_empty() {
        return Ok(());
    }
    let subject = event.agent_id.clone().map_or(ConversationId::session(session_id), |id| {
        let (kind, outcome) = (event.agent_type.clone(), Some("completed".into()));
        inline::subagent(id, session_id, Subagent { kind, outcome, ..Subagent::default() })
    });
    inline::archive(store, &subject, lines.into())?;
    session::update_parents(store);
    Ok(())
}

/// Archives the prompt alone, for callers that give no transcript path.
fn archive_prompt(store: &Store, session_id: &str, prompt: &str) -> Result<()> {
    let record = json!({
        "type": "user",
        "sessionId": session_id,
        "timestamp": time::format(time::now()),
        "message": {"role": "user", "content": prompt},
    });
    let mut archive = Archive::open(store, &ConversationId::session(session_id))?;
    archive.append_after_all(format!("{record}\n").as_bytes())?;
    archive.save()
}
