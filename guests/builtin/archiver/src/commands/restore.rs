//! `archive restore`

use hookhost_sdk::files::{self, FileKind};
use hookhost_sdk::{Found, Result, cli, place, views};
use hookhost_transcript::Record;
use hookhost_transcript::archives::{self, in_logs, text_of};
use hookhost_transcript::client_files;
use hookhost_transcript::clients::CLAUDE;
use serde_json::{Value, json};

use super::list;
use super::output::Output;
use super::stores::Stores;
use crate::checkpoint::Checkpoint;
use crate::entry::Entry;
use crate::names;
use crate::reader::OMITTED;

/// The client cuts a longer folder name short, and adds a hash.
const LONGEST_FOLDER_NAME: usize = 200;

#[derive(clap::Args)]
pub struct Args {
    /// A session's id, or the start of one
    id: String,
    #[command(flatten)]
    output: Output,
}

pub fn run(stores: &Stores, args: &Args) -> Result<()> {
    let entries = stores.entries();
    let named = list::find(&entries, &args.id)?;
    let family = || {
        entries
            .iter()
            .filter(|entry| entry.resume_id() == named.resume_id() && entry.store == named.store)
    };
    let session = family()
        .find(|entry| entry.parent_session_id.is_none())
        .ok_or("this subagent's session is not archived")?;
    stores.enter(session);
    let folder = folder_to_resume_in(session);
    let resume = resume_command(session, &folder)?;
    let transcript = place_of(session, &folder)?;
    let present = client_files::follow(&transcript);
    if files::stat(&present).is_ok() {
        return Err(format!(
            "{present} is there already, and was left as it is; to resume it, run: {resume}"
        )
        .into());
    }

    let mut restored = Vec::new();
    for subagent in family().filter(|entry| entry.parent_session_id.is_some()) {
        restored.extend(restore_subagent(subagent, &transcript)?);
    }
    let checkpoint = Checkpoint::read(&session.subject()).ok().flatten().unwrap_or_default();
    for name in checkpoint.side_files.keys() {
        let copy = names::side_file_of(&session.archive_path, name);
        let original = format!("{}/{name}", beside(&transcript));
        if files::stat(&in_logs(&copy)).is_ok() && is_free(&original)? {
            files::replace(&original, &views::read_bytes(&in_logs(&copy))?.unwrap_or_default())
                .needed()?;
        }
    }
    // The session comes last, so that an interrupted restore can be run again.
    restored.extend(copy(session, &transcript)?);

    let report =
        json!({"id": session.id, "restored": restored, "redacted": true, "resume": resume});
    args.output.print(&report, |_| {
        let subagents = restored.len().saturating_sub(1);
        cli::print(cli::printable(&format!(
            "Restored {transcript}. Subagents: {subagents}.\nThe copy is redacted, so the model sees a marker in place of each secret.\nTo resume it, run:\n  {resume}"
        )))
    })
}

fn last_read_from(entry: &Entry) -> Option<String> {
    let path = Checkpoint::source_of(&entry.subject())?.path;
    client_files::is_in_a_history(&path).then_some(path)
}

/// The folder of a session's subagents and side files.
fn beside(transcript: &str) -> &str {
    transcript.trim_end_matches(".jsonl")
}

fn is_folder(path: &str) -> bool {
    files::stat(path).is_ok_and(|found| found.kind == FileKind::Folder)
}

/// The folder in which the session started, or the project's current folder if that one is gone.
fn folder_to_resume_in(session: &Entry) -> String {
    let mut started_in = None;
    // The error only serves to stop reading early.
    let _ = archives::read_lines(&session.archive_path, |line| {
        started_in = Record::parse(line).and_then(|record| record.text("cwd").map(String::from));
        if started_in.is_some() { Err("found".into()) } else { Ok(()) }
    });
    let project = session.project.clone().unwrap_or_else(|| place("project"));
    started_in.filter(|folder| folder.starts_with('/') && is_folder(folder)).unwrap_or(project)
}

fn resume_command(session: &Entry, folder: &str) -> Result<String> {
    let command = match session.client.as_str() {
        CLAUDE => "claude --resume",
        "codex" => "codex resume",
        "gemini" => "gemini --resume",
        "copilot" => "copilot --resume",
        other => {
            return Err(format!(
                "{other} cannot be given a session back; `hookhost archive show` prints it"
            )
            .into());
        }
    };
    let (quoted, id) = (shlex::try_quote(folder)?, shlex::try_quote(&session.id)?);
    let make = if is_folder(folder) { String::new() } else { format!("mkdir -p {quoted} && ") };
    Ok(format!("{make}cd {quoted} && {command} {id}"))
}

/// The path to restore to. Claude Code names a transcript's folder after the working directory.
fn place_of(session: &Entry, folder: &str) -> Result<String> {
    let dashed = |unit: u16| {
        u8::try_from(unit).ok().filter(u8::is_ascii_alphanumeric).map_or('-', char::from)
    };
    let name: String = folder.encode_utf16().map(dashed).collect();
    if session.client == CLAUDE && name.len() <= LONGEST_FOLDER_NAME {
        let id = names::encode(&session.id);
        return Ok(format!("{}/{name}/{id}.jsonl", client_files::projects_folder()));
    }
    Ok(last_read_from(session).ok_or(
        "it is not known where the client kept this session; `hookhost archive show` prints it",
    )?)
}

fn restore_subagent(subagent: &Entry, transcript: &str) -> Result<Option<String>> {
    let known = last_read_from(subagent);
    if subagent.client != CLAUDE {
        return known.map_or(Ok(None), |path| copy(subagent, &path));
    }
    // A workflow's subagents are in subfolders of `subagents`.
    let within = match known.as_ref().and_then(|path| path.rsplit_once("/subagents/")) {
        Some((_, within)) => within.to_owned(),
        None => format!("agent-{}.jsonl", names::encode(&subagent.id)),
    };
    let path = format!("{}/subagents/{within}", beside(transcript));
    let note = format!("{}.meta.json", beside(&path));
    if is_free(&note)? {
        let facts =
            json!({"agentType": subagent.agent_type, "description": subagent.task_description});
        files::replace(&note, facts.to_string().as_bytes()).needed()?;
    }
    copy(subagent, &path)
}

fn is_free(path: &str) -> Result<bool> {
    Ok(files::stat(path).found()?.is_none())
}

/// Copies an archive to `path`, and returns the path. None if a file is already there.
fn copy(entry: &Entry, path: &str) -> Result<Option<String>> {
    if !is_free(path)? {
        return Ok(None);
    }
    let draft = format!("{path}.restoring");
    files::replace(&draft, &[]).needed()?;
    let copied = archives::read(&entry.archive_path, |batch| {
        let lines = hookhost_transcript::lines(batch).flat_map(as_the_client_takes_it);
        files::append(&draft, &lines.collect::<Vec<u8>>()).needed()
    });
    if copied.is_err() || !is_free(path)? {
        files::remove(&draft).needed()?;
        return copied.map(|()| None);
    }
    files::sync(&draft).needed()?;
    files::rename(&draft, path).needed().map(|()| Some(path.into()))
}

/// Drops placeholders. Turns redacted thinking into text, since its signature would be rejected.
fn as_the_client_takes_it(line: &[u8]) -> Vec<u8> {
    let text = text_of(line);
    if text.contains(OMITTED) && Record::parse(&text).is_some_and(|record| record.is(OMITTED)) {
        return Vec::new();
    }
    let may_be_redacted = text.contains("\"thinking\"") && text.contains("***");
    let Some(mut record) =
        may_be_redacted.then(|| serde_json::from_str::<Value>(&text).ok()).flatten()
    else {
        return line.to_vec();
    };
    let blocks =
        record.pointer_mut("/message/content").and_then(Value::as_array_mut).into_iter().flatten();
    for block in blocks
        .filter(|block| block["thinking"].as_str().is_some_and(|thought| thought.contains("***")))
    {
        *block = json!({"type": "text", "text": block["thinking"]});
    }
    format!("{record}\n").into()
}
