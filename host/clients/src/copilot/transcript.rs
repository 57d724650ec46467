//! Where Copilot keeps a session's transcript, and when that file is up to date.

use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use chrono::{DateTime, TimeDelta, Utc};
use hookhost_base::disk;
use hookhost_event::Payload;
use hookhost_event::catalog::{SESSION_END, STOP};
use hookhost_repo::Places;
use serde_json::Value;

use super::registration::user_folder;
use crate::history::{History, files_at_depth, header_of, plain_session_id};

const FOLDER: &str = "session-state";
const FILE: &str = "events.jsonl";
/// The client writes its file up to a tenth of a second late.
const LONGEST_WAIT: Duration = Duration::from_millis(1_000);
const TAIL_BYTES: u64 = 64 << 10;

pub struct Sessions;

impl History for Sessions {
    fn folder(&self, places: &Places) -> Option<PathBuf> {
        Some(user_folder(places).join(FOLDER))
    }

    /// Adds the transcript's path, which most events lack. At a turn's end, awaits the last reply.
    fn complete(&self, payload: Payload, places: &Places) -> Payload {
        let by_id = plain_session_id(&payload)
            .map(|id| user_folder(places).join(FOLDER).join(id).join(FILE));
        let Some(path) = payload.transcript_path().map(PathBuf::from).or(by_id) else {
            return payload;
        };
        let sent = payload
            .field::<DateTime<Utc>>("timestamp")
            .filter(|sent| (Utc::now() - *sent).abs() < TimeDelta::seconds(30));
        if let Some(sent) = sent.filter(|_| {
            [STOP, SESSION_END].contains(&payload.event.as_str())
                && path.parent().is_some_and(Path::exists)
        }) {
            let start = Instant::now();
            while !has_caught_up(&path, sent) && start.elapsed() < LONGEST_WAIT {
                std::thread::sleep(Duration::from_millis(10));
            }
        }
        payload.with_field("transcript_path", &path.to_string_lossy().into())
    }

    fn past_transcripts(&self, places: &Places) -> Vec<PathBuf> {
        let roots = places.session_roots();
        let own = sessions(places).filter(|(_, cwd)| places.has_session_in(cwd, &roots));
        own.map(|(file, _)| file).collect()
    }

    fn past_folders(&self, places: &Places) -> Vec<PathBuf> {
        sessions(places).map(|(_, folder)| folder).collect()
    }
}

/// The client logs each hook's start, so a record as new as this event follows all earlier records.
fn has_caught_up(path: &Path, sent: DateTime<Utc>) -> bool {
    let mut tail = Vec::new();
    let read = disk::open_regular(path).and_then(|(mut file, metadata)| {
        file.seek(SeekFrom::Start(metadata.len().saturating_sub(TAIL_BYTES)))?;
        file.read_to_end(&mut tail)
    });
    let last = tail
        .split(|&byte| byte == b'\n')
        .rev()
        .find_map(|line| serde_json::from_slice::<Value>(line).ok());
    let time = last.and_then(|record| record["timestamp"].as_str()?.parse::<DateTime<Utc>>().ok());
    read.is_ok() && time >= Some(sent)
}

/// Each transcript, and the folder in which its session started.
fn sessions(places: &Places) -> impl Iterator<Item = (PathBuf, PathBuf)> {
    files_at_depth(&user_folder(places).join(FOLDER), 1)
        .filter(|file| file.ends_with(FILE))
        .filter_map(|file| {
            let folder = header_of(&file)?["data"]["context"]["cwd"].as_str()?.into();
            Some((file, folder))
        })
}
