//! Finds the files that a client keeps for a session.

use hookhost_sdk::files::{self, ErrorKind, FileKind};
use hookhost_sdk::{Found, Result, host, place};

/// How deep to look for subagents' transcripts, since the client nests some in folders of their own.
pub const NESTING: usize = 4;

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or_default()
}

/// The folder in which Claude Code has one folder for each project.
pub fn projects_folder() -> String {
    format!("{}/projects", place("claude"))
}

fn is_beneath(path: &str, folder: &str) -> bool {
    path.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// Whether a path is among this session's or this project's transcripts, or was typed by the user.
pub fn is_given(path: &str) -> bool {
    ["transcripts", "args"].into_iter().flat_map(host::variable).any(|f| is_beneath(path, &f))
}

/// `{transcripts}` is free of symlinks, and paths are compared with it.
pub fn real_path(path: &str) -> Result<String> {
    if is_given(path) { Ok(path.into()) } else { files::resolve(path).needed() }
}

/// Whether the default grants cover a path. Probing the host would be audited as a refusal.
pub fn is_within_reach(path: &str) -> bool {
    is_given(path) || is_in_a_history(path)
}

/// Whether a path is inside the folder where any client keeps all its transcripts.
pub fn is_in_a_history(path: &str) -> bool {
    is_beneath(path, &projects_folder())
        || host::variable("histories").iter().any(|folder| is_beneath(path, folder))
}

/// Goes by the path, since no content reliably identifies a transcript as Cursor's.
pub fn is_cursors(transcript: &str) -> bool {
    transcript.contains("/agent-transcripts/")
}

/// Like [`is_within_reach`], but also checks for a denial, since a user-defined hook may have no
/// grant for another folder's transcripts.
pub fn may_read(path: &str) -> bool {
    let is_denied = || files::stat(path).is_err_and(|error| error.kind == ErrorKind::Denied);
    is_given(path) || (is_within_reach(path) && !is_denied())
}

/// A transcript's current path. The client moves the file when its session changes folder.
pub fn follow(transcript: &str) -> String {
    let is_there = |path: &String| files::stat(path).is_ok();
    let (given, projects) = (transcript.to_owned(), projects_folder());
    if is_there(&given) || !is_beneath(transcript, &projects) {
        return given;
    }
    let name = file_name(transcript);
    let folders = files::list_folder(&projects).unwrap_or_default();
    let mut candidates = folders.iter().map(|folder| format!("{projects}/{}/{name}", folder.name));
    candidates.find(is_there).unwrap_or(given)
}

/// Every file in a folder and a few levels beneath it.
pub fn files_in(folder: &str, depth: usize) -> Result<Vec<String>> {
    let mut found = Vec::new();
    for entry in files::list_folder(folder).found()?.into_iter().flatten() {
        let path = format!("{folder}/{}", entry.name);
        match entry.kind {
            FileKind::File => found.push(path),
            FileKind::Folder if depth > 0 => found.extend(files_in(&path, depth - 1)?),
            _ => {}
        }
    }
    Ok(found)
}

/// The task id in the name of a subagent's transcript.
pub fn task_id_in(path: &str) -> Option<&str> {
    file_name(path).strip_prefix("agent-")?.strip_suffix(".jsonl")
}

/// The transcripts of subagents that are named by their task ids alone: Gemini CLI's in a folder
/// named after the session, and Cursor's in `subagents`.
pub fn subagents_beside(transcript: &str, session_id: &str) -> Result<Vec<(String, String)>> {
    let Some((above, name)) = transcript.rsplit_once('/') else { return Ok(Vec::new()) };
    let folder = match is_cursors(transcript) {
        true => format!("{above}/subagents"),
        false if name.starts_with("session-") && !session_id.contains(['/', '.']) => {
            format!("{above}/{session_id}")
        }
        false => return Ok(Vec::new()),
    };
    let is_its_own = !is_cursors(transcript) || above.ends_with(session_id);
    let found =
        if is_its_own && is_within_reach(&folder) { files_in(&folder, 0)? } else { Vec::new() };
    let with_id =
        |path: String| Some((path[folder.len() + 1..].strip_suffix(".jsonl")?.into(), path));
    Ok(found.into_iter().filter_map(with_id).collect())
}

/// Whether a path is the client's metadata for a subagent, which goes into the archive's metadata.
pub fn is_subagent_note(path: &str) -> bool {
    let name = file_name(path);
    name.starts_with("agent-") && name.ends_with(".meta.json")
}
