//! Where a client keeps its transcripts.

use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use hookhost_base::disk;
use hookhost_base::limits::MIB;
use hookhost_event::Payload;
use hookhost_repo::Places;
use serde_json::Value;

/// The defaults describe a client that has no transcript files.
pub trait History: Sync {
    /// The folder that holds all transcripts.
    fn folder(&self, _places: &Places) -> Option<PathBuf> {
        None
    }

    /// Adds the transcript's path to a payload that leaves it out.
    fn complete(&self, payload: Payload, _places: &Places) -> Payload {
        payload
    }

    /// The project's transcripts, or folders of them.
    fn past_transcripts(&self, _places: &Places) -> Vec<PathBuf> {
        Vec::new()
    }

    /// The folders in which past sessions started, if the client records them.
    fn past_folders(&self, _places: &Places) -> Vec<PathBuf> {
        Vec::new()
    }
}

/// `{transcripts}` in a hook: the folders of the transcripts that the payload names.
pub fn transcript_folders(payload: &Payload) -> Vec<PathBuf> {
    let paths = [payload.transcript_path(), payload.agent_transcript_path()].into_iter().flatten();
    let folders = paths.filter_map(|path| Path::new(path).parent().filter(|f| f.is_absolute()));
    folders.map(Path::to_owned).collect()
}

/// The first line of a transcript.
pub fn header_of(transcript: &Path) -> Option<Value> {
    let (file, _) = disk::open_regular(transcript).ok()?;
    let line = BufReader::new(file.take(MIB)).lines().next()?.ok()?;
    serde_json::from_str(&line).ok()
}

/// The files that are exactly `depth` subfolders below `folder`.
pub fn files_at_depth(folder: &Path, depth: usize) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = walkdir::WalkDir::new(folder)
        .min_depth(depth + 1)
        .max_depth(depth + 1)
        .into_iter()
        .flatten();
    entries.filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path)
}

/// The session's id, if it is safe to use as a path component.
pub fn plain_session_id(payload: &Payload) -> Option<&str> {
    payload.session_id().filter(|id| id.chars().all(|c| c.is_ascii_alphanumeric() || c == '-'))
}
