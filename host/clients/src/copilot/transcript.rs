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
use crate::history::{History, files_at_depth, opening_of, plain_session_id};
use crate::registration::Registration;

const FOLDER: &str = "session-state";
const FILE: &str = "events.jsonl";
/// The client writes its file up to a tenth of a second late.
const LONGEST_WAIT: Duration = Duration::from_millis(1_000);
const TAIL_BYTES: u64 = 64 << 10;

pub struct Sessions;

impl History for Sessions {
    fn folders(&self, places: &Places) -> Vec<PathBuf> {
        vec![Files.user_folder(places).join(FOLDER)]
    }

    /// Most events lack the transcript's path. At a turn's end, awaits the last reply.
    fn locate(&self, payload: &Payload, places: &Places) -> Option<PathBuf> {
        let by_id =
            || Some(self.folders(places).pop()?.join(plain_session_id(payload)?).join(FILE));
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

    /// Older versions kept a session in one file, and not in a folder.
    fn sessions(&self, places: &Places) -> Vec<(PathBuf, Option<PathBuf>)> {
        let with_start = |file: PathBuf| {
            let start = |line: Value| line["data"]["context"]["cwd"].as_str().map(PathBuf::from);
            let folder = opening_of(&file).find_map(start);
            (file, folder)
        };
        let folder = Files.user_folder(places).join(FOLDER);
        let older = files_at_depth(&folder, 0)
            .filter(|file| file.extension().is_some_and(|end| end == "jsonl"));
        let files = files_at_depth(&folder, 1).filter(|file| file.ends_with(FILE));
        let oldest = files_at_depth(&Files.user_folder(places).join("history-session-state"), 0);
        files.chain(older).chain(oldest).map(with_start).collect()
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
