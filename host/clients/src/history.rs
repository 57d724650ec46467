//! Where a client keeps its transcripts.

use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use hookhost_base::disk;
use hookhost_base::limits::MIB;
use hookhost_event::Payload;
use hookhost_repo::Places;
use serde_json::Value;
use walkdir::{DirEntry, WalkDir};

/// A transcript says where it belongs within this many lines, if it does at all.
const OPENING_LINES: usize = 8;

/// The defaults describe a client that has no transcript files.
pub trait History: Sync {
    /// The folders that hold all transcripts.
    fn folders(&self, _places: &Places) -> Vec<PathBuf> {
        Vec::new()
    }

    /// The path to set as the payload's `transcript_path`, if any.
    fn locate(&self, _payload: &Payload, _places: &Places) -> Option<PathBuf> {
        None
    }

    /// Adds the transcript's path to a payload that leaves it out.
    fn complete(&self, payload: Payload, places: &Places) -> Payload {
        match self.locate(&payload, places) {
            Some(path) => payload.with_field("transcript_path", &path.to_string_lossy().into()),
            None => payload,
        }
    }

    /// Each transcript and the folder in which its session started, for the defaults below.
    fn sessions(&self, _places: &Places) -> Vec<(PathBuf, Option<PathBuf>)> {
        Vec::new()
    }

    /// The project's transcripts, or folders of them.
    fn past_transcripts(&self, places: &Places) -> Vec<PathBuf> {
        let (roots, sessions) = (places.session_roots(), self.sessions(places));
        let is_here = |cwd: &PathBuf| places.has_session_in(cwd, &roots);
        let own = sessions.into_iter().filter(|(_, cwd)| cwd.as_ref().is_some_and(is_here));
        own.map(|(file, _)| file).collect()
    }

    /// The folders in which past sessions started, if the client records them.
    fn past_folders(&self, places: &Places) -> Vec<PathBuf> {
        self.sessions(places).into_iter().filter_map(|(_, folder)| folder).collect()
    }

    /// The files of past sessions that cannot be given to any project.
    fn strays(&self, places: &Places) -> Vec<PathBuf> {
        let sessions = self.sessions(places).into_iter();
        sessions.filter(|(_, folder)| folder.is_none()).map(|(file, _)| file).collect()
    }
}

/// `{transcripts}` in a hook: the folders of the transcripts that the payload names.
pub fn transcript_folders(payload: &Payload) -> Vec<PathBuf> {
    let paths = [payload.transcript_path(), payload.agent_transcript_path()].into_iter().flatten();
    let folders = paths.filter_map(|path| Path::new(path).parent().filter(|f| f.is_absolute()));
    folders.map(Path::to_owned).collect()
}

/// The first lines of a transcript, even if it is compressed.
pub fn opening_of(transcript: &Path) -> impl Iterator<Item = Value> + use<> {
    let open = || -> io::Result<Box<dyn Read>> {
        let (file, _) = disk::open_regular(transcript)?;
        let is_packed = transcript.extension().is_some_and(|end| end == "zst");
        Ok(if is_packed { Box::new(disk::unpack_zstd(file)?) } else { Box::new(file) })
    };
    let lines = open().into_iter().flat_map(|file| BufReader::new(file.take(MIB)).lines());
    let parse = |line: String| serde_json::from_str(line.trim_start_matches('\u{feff}')).ok();
    lines.take(OPENING_LINES).map_while(Result::ok).filter_map(parse)
}

/// The files that are exactly `depth` subfolders below `folder`.
pub fn files_at_depth(folder: &Path, depth: usize) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = WalkDir::new(folder).min_depth(depth + 1).max_depth(depth + 1).into_iter();
    entries.flatten().filter(|entry| entry.file_type().is_file()).map(DirEntry::into_path)
}

/// The session's id, if it is safe to use as a path component.
pub fn plain_session_id(payload: &Payload) -> Option<&str> {
    payload.session_id().filter(|id| id.chars().all(|c| c.is_ascii_alphanumeric() || c == '-'))
}
