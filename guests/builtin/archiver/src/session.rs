//! A session with its subagents and side files: archiving them together, and linking their archives.

use std::collections::{BTreeMap, BTreeSet};

use hookhost_sdk::{Found, Result, files};
use hookhost_transcript::client_files::{self, NESTING, is_within_reach};
use hookhost_transcript::{Json, damage};

use crate::archive::Archive;
use crate::checkpoint::Link;
use crate::names::{Agent, ConversationId};
use crate::store::Store;
use crate::sync::{ClientState, stamp_of};

/// Archives a session and every file in its folder. Returns whether it finished.
pub fn sync(
    store: &Store,
    id: &str,
    transcript: Option<&str>,
    client_state: ClientState,
) -> Result<bool> {
    let mut archive = Archive::open(store, &ConversationId::session(id))?;
    let mut is_complete = transcript.map_or(Ok(true), |path| archive.sync(path, client_state))?;
    let folder =
        transcript.map(|path| path.trim_end_matches(".jsonl")).filter(|f| is_within_reach(f));
    let list = |folder| damage::tolerate(folder, client_files::files_in(folder, NESTING));
    let in_folder = folder.and_then(list).unwrap_or_default();
    let (transcripts, others): (Vec<_>, Vec<_>) =
        in_folder.into_iter().partition(|path| client_files::task_id_in(path).is_some());

    let with_id = |path: String| Some((client_files::task_id_in(&path)?.to_owned(), path));
    let beside = |path| damage::tolerate(path, client_files::subagents_beside(path, id));
    let found = transcripts
        .into_iter()
        .filter_map(with_id)
        .chain(transcript.and_then(beside).unwrap_or_default());
    for (task_id, path) in subagent_transcripts(&archive, found) {
        let synced = catch_up_subagent(&mut archive, &task_id, &path, client_state);
        is_complete &= damage::tolerate(&path, synced).unwrap_or(false);
    }
    for path in others.iter().filter(|path| !client_files::is_subagent_note(path)) {
        let name = &path[folder.map_or(0, |folder| folder.len() + 1)..];
        is_complete &= damage::tolerate(path, archive.keep_side_file(name, path, client_state))
            .unwrap_or(false);
    }
    archive.save().map(|()| is_complete)
}

/// Syncs a session when a subagent ends. Skips the other subagents, as there can be many.
pub fn sync_with_child(
    store: &Store,
    id: &str,
    transcript: Option<&str>,
    task_id: &str,
    link: Option<Link>,
) -> Result<()> {
    let mut archive = Archive::open(store, &ConversationId::session(id))?;
    archive.set_link(task_id, link);
    transcript.map(|path| archive.sync(path, ClientState::Active)).transpose()?;
    archive.save()
}

/// Returns whether the subagent needs no more work for now.
fn catch_up_subagent(
    parent: &mut Archive,
    task_id: &str,
    path: &str,
    client_state: ClientState,
) -> Result<bool> {
    let (link, stamp) = (parent.checkpoint.subagents.get(task_id), stamp_of(path)?);
    if stamp.is_none() || link.is_some_and(|link| link.caught_up_at == stamp) {
        return Ok(true);
    }
    let mut subject = subagent(task_id, &parent.checkpoint.subject.id, path)?;
    if let Some(agent) = subject.agent.as_mut().filter(|agent| agent.agent_type.is_none()) {
        agent.agent_type = parent.checkpoint.content.digest.agent_types.get(task_id).cloned();
    }
    let has_type = subject.agent.as_ref().is_some_and(|agent| agent.agent_type.is_some());
    // The archive's folder depends on the subagent's type, which its SubagentStop will supply.
    if link.is_none() && !has_type && client_state == ClientState::Active {
        return Ok(true);
    }
    if !parent.store.has_time() {
        return Ok(false);
    }
    let link = sync_subagent(parent.store, &subject, path, client_state)?;
    let is_complete = link.as_ref().is_none_or(|link| link.caught_up_at.is_some());
    parent.set_link(task_id, link);
    Ok(is_complete)
}

pub fn sync_subagent(
    store: &Store,
    subject: &ConversationId,
    path: &str,
    client_state: ClientState,
) -> Result<Option<Link>> {
    let mut archive = Archive::open(store, subject)?;
    archive.sync(path, client_state)?;
    archive.save()?;
    Ok(archive.link())
}

/// Saves an archive that a command or retention has changed. Call [`update_parents`] afterwards.
pub fn finish(mut archive: Archive) -> Result<()> {
    archive.save()?;
    let ConversationId { id, agent } = archive.checkpoint.subject.clone();
    if let Some(agent) = agent {
        let mut changed = archive.store.changed_subagents.borrow_mut();
        changed.entry(agent.parent_session_id).or_default().push((id, archive.link()));
    }
    Ok(())
}

/// Updates each parent session's links to the subagent archives that [`finish`] saved.
pub fn update_parents(store: &Store) {
    for (id, children) in store.changed_subagents.take() {
        let update = || {
            let mut parent = Archive::open(store, &ConversationId::session(&id))?;
            children.into_iter().for_each(|(task_id, link)| parent.set_link(&task_id, link));
            parent.save()
        };
        damage::tolerate(&id, update());
    }
}

/// Builds a subagent's subject from the `.meta.json` that the client keeps beside its transcript.
pub fn subagent(task_id: &str, parent: &str, transcript: &str) -> Result<ConversationId> {
    let path = format!("{}.meta.json", transcript.trim_end_matches(".jsonl"));
    let notes = if is_within_reach(&path) { files::read_text(&path).found()? } else { None };
    let notes = Json(notes.as_deref().unwrap_or_default()).object().unwrap_or_default();
    let text = |key| notes.text(key).filter(|text| !text.is_empty()).map(String::from);
    let agent = Agent {
        parent_session_id: parent.into(),
        agent_type: text("agentType"),
        task_description: text("description"),
        outcome: notes.get("finished").is_true().then(|| "completed".into()),
    };
    Ok(ConversationId { id: task_id.into(), agent: Some(agent) })
}

/// Subagent transcripts by task id: those in the parent's checkpoint, and those in `found`.
fn subagent_transcripts(
    parent: &Archive,
    found: impl Iterator<Item = (String, String)>,
) -> BTreeMap<String, String> {
    let links = parent.checkpoint.subagents.iter();
    let mut paths: BTreeMap<String, String> =
        links.filter_map(|(id, link)| Some((id.clone(), link.source_path.clone()?))).collect();
    paths.retain(|_, path| is_within_reach(path));
    let known: BTreeSet<String> = paths.values().cloned().collect();
    paths.extend(found.filter(|(_, path)| !known.contains(path)));
    paths
}
