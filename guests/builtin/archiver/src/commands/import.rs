//! `archive import`

use std::collections::{BTreeMap, BTreeSet};

use hookhost_sdk::files::{self, FileKind};
use hookhost_sdk::{Found, Result, cli, host, terminal};
use hookhost_transcript::archives::{in_logs, text_of};
use hookhost_transcript::client_files::{self, file_name};
use hookhost_transcript::clients::{self, Export, Origin};
use hookhost_transcript::{Record, damage, lines};
use serde::Serialize;

use super::output::Output;
use crate::archive::Archive;
use crate::checkpoint::Checkpoint;
use crate::entry::Entry;
use crate::index::{self, RefreshMode};
use crate::names::ConversationId;
use crate::store::Store;
use crate::sync::ClientState;
use crate::{inline, session, watch};

const DEEPEST: usize = 6;
const UUID_LENGTH: usize = 36;
const TRANSCRIPT_ENDS: [&str; 3] = [".jsonl", ".jsonl.zst", ".jsonl.gz"];
/// How much of a file is read to identify its session or subagent.
const OPENING_BYTES: u32 = 64 << 10;
/// As text, only so many skipped files are named.
const MOST_NAMED: usize = 20;

#[derive(clap::Args)]
pub struct Args {
    /// Transcripts, files from `opencode export`, or folders of them [default: all that the
    /// clients have for this project]
    #[arg(value_name = "PATH")]
    paths: Vec<String>,
    #[command(flatten)]
    output: Output,
}

#[derive(Default, Serialize)]
struct Report {
    transcripts: usize,
    added: usize,
    extended: usize,
    failures: Vec<Failure>,
    /// The clients' files that may or may not be this project's.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    skipped: Vec<Failure>,
}

#[derive(Serialize)]
struct Failure {
    path: String,
    cause: String,
}

enum Source {
    Transcript(ConversationId),
    /// A session as one JSON object.
    Export,
    /// A transcript that Codex has compressed.
    Packed,
}

pub fn run(store: &Store, args: &Args) -> Result<u8> {
    let mut transcripts = transcripts(&args.paths)?;
    let named: BTreeSet<String> =
        args.paths.iter().filter_map(|path| files::resolve(path).ok()).collect();
    let before = index::refresh(store, RefreshMode::Listed)?;
    if args.paths.is_empty() {
        transcripts.extend(from_other_folders(&before, &transcripts));
    }
    let mut report = Report { transcripts: transcripts.len(), ..Report::default() };
    let mut found: Vec<_> = transcripts.iter().map(|path| (path, identify(path))).collect();
    // Sessions go first, since their transcripts can give their subagents' types.
    found.sort_by_key(|(_, source)| {
        matches!(source, Ok(Source::Transcript(ConversationId { agent: Some(_), .. })))
    });
    for (done, (path, source)) in found.into_iter().enumerate() {
        if let Err(error) =
            source.and_then(|source| import(store, path, source, named.contains(path)))
        {
            report.failures.push(Failure { path: path.clone(), cause: error.to_string() });
        }
        terminal::progress("Importing", done as u64 + 1, transcripts.len() as u64);
    }
    session::update_parents(store);
    if args.paths.is_empty() {
        report.skipped = strays(&before);
    }
    let sizes: BTreeMap<_, _> = before.iter().map(|e| (key(e), e.size_bytes)).collect();
    for entry in &index::refresh(store, RefreshMode::Stale)? {
        let size = sizes.get(&key(entry));
        report.added += usize::from(size.is_none());
        report.extended += usize::from(size.is_some_and(|size| *size != entry.size_bytes));
    }
    args.output.print(&report, |report| {
        for Failure { path, cause } in &report.failures {
            cli::note(cli::printable(&format!("error: {path}: {cause}")));
        }
        for Failure { path, cause } in report.skipped.iter().take(MOST_NAMED) {
            cli::note(cli::printable(&format!("skipped: {path}: {cause}")));
        }
        if let Some(more @ 1..) = report.skipped.len().checked_sub(MOST_NAMED) {
            cli::note(format!("skipped: {more} more, which --format json names"));
        }
        let Report { transcripts, added, extended, .. } = report;
        cli::print(format!(
            "Transcripts found: {transcripts}. Archives added: {added}. Extended: {extended}."
        ))
    })?;
    Ok(u8::from(!report.failures.is_empty()))
}

/// The clients' files that name no project, less those that the user has imported here.
fn strays(archived: &[Entry]) -> Vec<Failure> {
    let ids: BTreeSet<&str> = archived.iter().map(|entry| &*entry.id).collect();
    let is_archived = |path: &String| {
        let stem = path.trim_end_matches("/events.jsonl").trim_end_matches(".zst");
        let stem = stem.trim_end_matches(".jsonl").trim_end_matches(".json");
        stem.get(stem.len().saturating_sub(UUID_LENGTH)..).is_some_and(|id| ids.contains(id))
    };
    let stray = |path: String| {
        let cause = if path.ends_with(".db") {
            "only OpenCode reads this; for a session from before hookhost, import what `opencode export ID` prints"
        } else if path.contains("/history-session-state/") {
            "hookhost cannot read this early format of Copilot CLI"
        } else {
            "it names no project; in the right one, run `hookhost archive import` on it"
        };
        Failure { path, cause: cause.into() }
    };
    host::variable("stray-transcripts")
        .into_iter()
        .filter(|it| !is_archived(it))
        .map(stray)
        .collect()
}

fn key(entry: &Entry) -> (&str, &str) {
    (entry.resume_id(), &entry.id)
}

fn transcripts(given: &[String]) -> Result<BTreeSet<String>> {
    let mut found = BTreeSet::new();
    for path in if given.is_empty() { host::variable("past-transcripts") } else { given.to_vec() } {
        let path = files::resolve(&path).needed()?;
        match damage::tolerate(&path, files::stat(&path).needed()).map(|found| found.kind) {
            Some(FileKind::Folder) => {
                let listed = damage::tolerate(&path, client_files::files_in(&path, DEEPEST));
                let listed = listed.unwrap_or_default();
                found.extend(transcripts_among(&listed));
                if !given.is_empty() {
                    found.extend(listed.into_iter().filter(|path| is_export(path)));
                }
            }
            Some(_) => drop(found.insert(path)),
            None => {}
        }
    }
    Ok(found)
}

/// In a session's folder only subagents have transcripts. A workflow's journal is a side file.
fn transcripts_among(paths: &[String]) -> Vec<String> {
    let has_such_an_end = |path: &&String| TRANSCRIPT_ENDS.iter().any(|end| path.ends_with(end));
    let all: BTreeSet<String> = paths.iter().filter(has_such_an_end).cloned().collect();
    let is_in_a_session = |path: &str| {
        let mut folders = path.match_indices('/').map(|(end, _)| &path[..end]);
        folders.any(|folder| {
            ["/subagents", "/tool-results"].iter().any(|name| folder.ends_with(name))
                || all.contains(&format!("{folder}.jsonl"))
        })
    };
    let is_transcript =
        |path: &&String| client_files::task_id_in(path).is_some() || !is_in_a_session(path);
    all.iter().filter(is_transcript).cloned().collect()
}

fn is_export(path: &str) -> bool {
    path.ends_with(".json")
        && opening_of(path).is_ok_and(|opening| Export::starts(&text_of(&opening)))
}

/// The transcripts of known sessions that ran in a folder which has since gone or moved.
fn from_other_folders(archived: &[Entry], found: &BTreeSet<String>) -> Vec<String> {
    let found: BTreeSet<&str> = found.iter().map(|path| file_name(path)).collect();
    let last_read =
        |entry: &Entry| Some(Checkpoint::source_of(&ConversationId::session(&entry.id))?.path);
    let is_elsewhere = |entry: &&Entry| {
        entry.agent_type.is_none() && !found.contains(format!("{}.jsonl", entry.id).as_str())
    };
    let watched = watch::all().into_iter().map(|watched| watched.transcript_path);
    let known = archived.iter().filter(is_elsewhere).filter_map(last_read).chain(watched);
    let readable =
        known.filter(|path| !found.contains(file_name(path)) && client_files::may_read(path));
    readable.filter(|path| files::stat(path).is_ok()).collect()
}

/// A removed conversation is imported again only if the user names its file (`is_named`).
fn import(store: &Store, path: &str, source: Source, is_named: bool) -> Result<()> {
    let (subject, lines) = match source {
        Source::Transcript(subject) => (subject, None),
        Source::Export => {
            let export = Export::parse(&files::read_text(path).needed()?).ok_or(
                "it is not whole; if it is OpenCode's, run `opencode export` again, into a file",
            )?;
            (subject_from(export.origin, path), Some(export.lines.into()))
        }
        Source::Packed => {
            let unpacked = files::read_zstd(path);
            let mut lines =
                unpacked.map_err(|it| format!("{}; unpack it with `zstd -d`", it.message))?;
            lines.extend((!lines.ends_with(b"\n")).then_some(b'\n'));
            (subject_in(path.trim_end_matches(".zst"), &lines)?, Some(lines))
        }
    };
    if is_named {
        files::remove(&in_logs(&subject.tombstone())).found()?;
    } else if is_another_repositorys(&subject) {
        return Ok(());
    }
    if let Some(lines) = lines {
        return inline::archive(store, &subject, lines);
    }
    if subject.agent.is_none() {
        return session::sync(store, &subject.id, Some(path), ClientState::Gone).map(drop);
    }
    let mut archive = Archive::open(store, &subject)?;
    archive.sync(path, ClientState::Gone)?;
    session::finish(archive)
}

/// Clients store sessions by path, and several repositories can have had the same path. A session
/// that another of them has archived or removed gets no second copy.
fn is_another_repositorys(subject: &ConversationId) -> bool {
    let parent = subject.agent.as_ref().map(|agent| &agent.parent_session_id);
    let session = ConversationId::session(parent.unwrap_or(&subject.id));
    let traces = [session.work_file("json"), session.tombstone()];
    let has = |state: &str, trace: &str| files::stat(&format!("{state}/logs/{trace}")).is_ok();
    let knows_it = |state: &String| traces.iter().any(|trace| has(state, trace));
    host::variable("namesakes").iter().any(knows_it) && files::stat(&in_logs(&traces[0])).is_err()
}

fn opening_of(path: &str) -> Result<Vec<u8>> {
    let opening = files::read_lines(path, 0, OPENING_BYTES).needed()?.data;
    // One JSON object can be all on one line, with no newline.
    if opening.is_empty() && path.ends_with(".json") {
        files::read(path).needed()
    } else {
        Ok(opening)
    }
}

fn identify(path: &str) -> Result<Source> {
    if path.ends_with(".zst") {
        return Ok(Source::Packed);
    }
    let opening = opening_of(path)?;
    if !path.ends_with(".jsonl") && Export::starts(&text_of(&opening)) {
        return Ok(Source::Export);
    }
    subject_in(path, &opening).map(Source::Transcript)
}

fn subject_in(path: &str, opening: &[u8]) -> Result<ConversationId> {
    match lines(opening).next().and_then(|line| clients::origin(&text_of(line))) {
        Some(origin) => Ok(subject_from(origin, path)),
        None => subject_of(path, opening),
    }
}

fn subject_from(origin: Origin, path: &str) -> ConversationId {
    let folder = path.rsplit('/').nth(1).unwrap_or_default();
    match origin.subagent {
        Some(subagent) => inline::subagent(origin.id, folder, subagent),
        None => ConversationId::session(&origin.id),
    }
}

/// Identifies the session or subagent of a transcript whose first line does not name it.
fn subject_of(path: &str, opening: &[u8]) -> Result<ConversationId> {
    let is_packed = path.ends_with(".gz") || opening.starts_with(&[0x1f, 0x8b]);
    if is_packed || matches!(opening, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]) {
        return Err(
            "it is UTF-16 or compressed, so secrets in it would be missed; give it as UTF-8".into(),
        );
    }
    let is_the_clients = path.starts_with(&format!("{}/", hookhost_sdk::place("claude")))
        || client_files::is_cursors(path);
    let is_record =
        |line: &[u8]| Record::parse(&text_of(line)).is_some_and(|record| record.is_known());
    // A transcript can be empty, or a single line with no newline yet.
    let is_transcript =
        if opening.is_empty() { path.ends_with(".jsonl") } else { lines(opening).any(is_record) };
    if !is_transcript && !is_the_clients {
        return Err("it is no transcript, which has one JSON record to a line".into());
    }
    let owner = lines(opening).find_map(|line| {
        let line = text_of(line);
        let record = Record::parse(&line)?;
        Some((record.text("sessionId")?.into_owned(), record.agent_id().map(String::from)))
    });
    let (recorded_session, recorded_agent) =
        owner.map_or((None, None), |(id, agent)| (Some(id), agent));

    if let Some(task_id) = client_files::task_id_in(path).or(recorded_agent.as_deref()) {
        // Older clients kept a subagent's file beside the session's, not in `subagents`.
        let from_folder = path.rsplit_once("/subagents/").map(|(session, _)| file_name(session));
        let parent = from_folder.or(recorded_session.as_deref()).unwrap_or_default();
        return session::subagent(task_id, parent, path);
    }
    // The client names a file after its session. A copy can have any name.
    let name = file_name(path.trim_end_matches(".jsonl"));
    let is_uuid =
        name.len() == UUID_LENGTH && name.chars().all(|c| c.is_ascii_hexdigit() || c == '-');
    let recorded = recorded_session.as_deref().filter(|_| !is_uuid && !is_the_clients);
    Ok(ConversationId::session(recorded.unwrap_or(name)))
}
