//! Sessions whose transcripts may hold more than their archives: the client was killed, or its
//! folder went away before the session's end.

use hookhost_sdk::files::{self, FileKind};
use hookhost_sdk::{Event, Found, Result, host, views};
use hookhost_transcript::archives::{in_logs, readable_names_in};
use hookhost_transcript::{client_files, damage};
use serde::{Deserialize, Serialize};

use crate::archive::size_of;
use crate::checkpoint::Checkpoint;
use crate::names::{ConversationId, WORK};
use crate::session;
use crate::store::Store;
use crate::sync::{ClientState, stamp_of};

/// A session that never ended is watched until its transcript has been idle this long.
const ABANDONED_AFTER_MS: u64 = 24 * 60 * 60 * 1000;

#[derive(Serialize, Deserialize)]
pub struct Watched {
    pub session_id: String,
    pub transcript_path: String,
    since_ms: u64,
    has_ended: bool,
}

pub fn file_of(session_id: &str) -> String {
    in_logs(&format!("{WORK}/watched/{}", ConversationId::session(session_id).key()))
}

pub fn start(event: &Event, session_id: &str, transcript_path: &str) -> Result<()> {
    let path = file_of(session_id);
    if !event.name.starts_with("Session") && files::stat(&path).is_ok() {
        return Ok(());
    }
    let watched = Watched {
        session_id: session_id.into(),
        transcript_path: transcript_path.into(),
        since_ms: host::now_ms(),
        has_ended: event.name == "SessionEnd",
    };
    views::write(&path, &watched)
}

pub fn all() -> Vec<Watched> {
    let folder = format!("{WORK}/watched");
    let read = |name: &String| {
        let path = format!("{folder}/{name}");
        damage::tolerate(&path, views::read(&in_logs(&path)))?.sound()
    };
    readable_names_in(&folder, FileKind::File).iter().filter_map(read).collect()
}

/// Archives the lines that other sessions left behind. The smallest backlog goes first, so that a
/// large one never starves the rest.
pub fn catch_up(store: &Store, own_session: &str) {
    let mut others = all();
    others.retain(|watched| watched.session_id != own_session);
    others.sort_by_cached_key(backlog);
    for watched in others.iter().take_while(|_| store.has_time()) {
        damage::tolerate(&watched.transcript_path, catch_up_one(store, watched));
    }
}

/// Estimates how many bytes of a session's transcript are not archived yet.
fn backlog(watched: &Watched) -> u64 {
    if !client_files::may_read(&watched.transcript_path) {
        return 0;
    }
    let source = Checkpoint::source_of(&ConversationId::session(&watched.session_id));
    let offset = source.map_or(0, |source| source.offset);
    files::stat(&watched.transcript_path).map_or(0, |found| found.size.saturating_sub(offset))
}

fn catch_up_one(store: &Store, watched: &Watched) -> Result<()> {
    let id = &watched.session_id;
    let is_old = |time: u64| host::now_ms().saturating_sub(time) > ABANDONED_AFTER_MS;
    let is_done = if client_files::may_read(&watched.transcript_path) {
        // Many sessions end before their first prompt, and have no transcript to look for.
        let has_begun = size_of(&ConversationId::session(id).work_file("json"))?.is_some();
        let transcript = match has_begun {
            true => client_files::follow(&watched.transcript_path),
            false => watched.transcript_path.clone(),
        };
        let changed = stamp_of(&transcript)?.map_or(watched.since_ms, |(_, modified)| modified);
        session::sync(store, id, Some(&transcript), ClientState::Gone)?
            && (watched.has_ended || is_old(changed.max(watched.since_ms)))
    } else {
        watched.has_ended && is_old(watched.since_ms)
    };
    if is_done { files::remove(&file_of(id)).found().map(drop) } else { Ok(()) }
}
