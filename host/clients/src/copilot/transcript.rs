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

use super::registration::Files;
use crate::history::{History, files_at_depth, header_of, plain_session_id};
use crate::registration::Registration;

const FOLDER: &str = "session-state";
const FILE: &str = "events.jsonl";
/// The client writes its file up to a tenth of a second late.
const LONGEST_WAIT: Duration = Duration::from_millis(1_000);
const TAIL_BYTES: u64 = 64 << 10;

pub struct Sessions;

impl History for Sessions {
    fn folder(&self, places: &Places) -> Option<PathBuf> {
        Some(Files.user_folder(places).join(FOLDER))
    }

    /// Most events lack the transcript's path. At a turn's end, awaits the last reply.
    fn locate(&self, payload: &Payload, places: &Places) -> Option<PathBuf> {
        let by_id = || Some(self.folder(places)?.join(plain_session_id(payload)?).join(FILE));
        let path = payload.transcript_path().map(PathBuf::from).or_else(by_id)?;
        if let Some(sent) = payload.field::<DateTime<Utc>>("timestamp")
            && (Utc::now() - sent).abs() < TimeDelta::seconds(30)
            && [STOP, SESSION_END].contains(&payload.event.as_str())
            && path.parent().is_some_and(Path::exists)
        {
            let start = Instant::now();
            while !has_caught_up(&path, sent) && start.elapsed() < LONGEST_WAIT {
                std::thread::sleep(Duration::from_millis(10));
            }
        }
        Some(path)
    }

    fn sessions(&self, places: &Places) -> Vec<(PathBuf, PathBuf)> {
        let with_start = |file: PathBuf| {
            let folder = PathBuf::from(header_of(&file)?["data"]["context"]["cwd"].as_str()?);
            Some((file, folder))
        };
        let files = files_at_depth(&Files.user_folder(places).join(FOLDER), 1);
        files.filter(|file| file.ends_with(FILE)).filter_map(with_start).collect()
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
