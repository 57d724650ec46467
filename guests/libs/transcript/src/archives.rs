//! The archives on disk: finding them, and reading them whether compressed or not.

use std::io::{self, BufReader, Read};

use flate2::bufread::MultiGzDecoder;
use hookhost_sdk::files::{self, FileKind};
use hookhost_sdk::{Found, Result};

use crate::{damage, projects};

pub const MAIN: &str = "main-session";
pub const SUBAGENT: &str = "subagent";

const BATCH_BYTES: u32 = 512 << 10;

/// The error for a compressed archive that is readable but cannot be decompressed.
#[derive(Debug)]
pub struct Corrupt(String);

impl std::fmt::Display for Corrupt {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Corrupt {}

/// The absolute form of a path relative to `logs/`.
pub fn in_logs(path: &str) -> String {
    format!("{}/logs/{path}", projects::current_state())
}

/// The names in a folder under `logs/`, except hidden ones.
pub fn names_in(folder: &str, kind: FileKind) -> Result<Vec<String>> {
    let entries = files::list_folder(&in_logs(folder)).found()?.into_iter().flatten();
    let visible = entries.filter(|entry| entry.kind == kind && !entry.name.starts_with('.'));
    Ok(visible.map(|entry| entry.name).collect())
}

/// `main-session`, and one folder for each agent type. Each has an `index.json`.
pub fn index_folders() -> Vec<String> {
    let types = readable_names_in(SUBAGENT, FileKind::Folder).into_iter();
    [MAIN.into()].into_iter().chain(types.map(|name| format!("{SUBAGENT}/{name}"))).collect()
}

/// As [`names_in`]. A folder that cannot be read counts as damage.
pub fn readable_names_in(folder: &str, kind: FileKind) -> Vec<String> {
    damage::tolerate(folder, names_in(folder, kind)).unwrap_or_default()
}

/// The archives in one folder from [`index_folders`], as paths relative to `logs/`, oldest first.
pub fn in_index_folder(index_folder: &str) -> Vec<String> {
    let mut paths = Vec::new();
    for month in readable_names_in(index_folder, FileKind::Folder) {
        let mut names = readable_names_in(&format!("{index_folder}/{month}"), FileKind::File);
        names.retain(|name| plain(name).ends_with(".jsonl"));
        // The plain and compressed files coexist briefly during a swap, and both are complete.
        names.dedup_by(|later, earlier| plain(later) == earlier);
        paths.extend(names.iter().map(|name| format!("{index_folder}/{month}/{name}")));
    }
    paths
}

pub fn all() -> Vec<String> {
    index_folders().iter().flat_map(|index_folder| in_index_folder(index_folder)).collect()
}

/// The path that an archive has when it is not compressed.
pub fn plain(path: &str) -> &str {
    path.strip_suffix(".gz").unwrap_or(path)
}

pub fn is_compressed(path: &str) -> bool {
    path.ends_with(".gz")
}

/// Gives `work` an archive's content in batches of whole lines. Only the last line of the last
/// batch can lack its newline.
pub fn read(path: &str, mut work: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
    let mut file = Pieces { path: in_logs(path), offset: 0, has_ended: false };
    if !is_compressed(path) {
        return in_whole_lines(|| file.next(BATCH_BYTES), &mut work);
    }
    let mut decoder = MultiGzDecoder::new(BufReader::with_capacity(BATCH_BYTES as usize, file));
    let mut failure = None;
    let inflate = || {
        let mut piece = Vec::with_capacity(BATCH_BYTES as usize);
        if failure.is_none() {
            failure = decoder.by_ref().take(BATCH_BYTES.into()).read_to_end(&mut piece).err();
        }
        // Bytes decompressed before a failure are valid, so they are returned before the error.
        match failure.take_if(|_| piece.is_empty()) {
            None => Ok(piece),
            Some(error) if error.kind() == io::ErrorKind::Other => Err(error.into()),
            Some(error) => Err(Corrupt(format!("{path} cannot be unpacked: {error}")).into()),
        }
    };
    in_whole_lines(inflate, &mut work)
}

/// As [`read`], line by line.
pub fn read_lines(path: &str, mut work: impl FnMut(&str) -> Result<()>) -> Result<()> {
    read(path, |batch| crate::lines(batch).try_for_each(|line| work(&text_of(line))))
}

/// `String::from_utf8_lossy` alone is several times slower on valid text.
pub fn text_of(line: &[u8]) -> std::borrow::Cow<'_, str> {
    str::from_utf8(line).map_or_else(|_| String::from_utf8_lossy(line), Into::into)
}

fn in_whole_lines(
    mut next_piece: impl FnMut() -> Result<Vec<u8>>,
    work: &mut dyn FnMut(&[u8]) -> Result<()>,
) -> Result<()> {
    let mut pending = Vec::new();
    loop {
        let piece = next_piece()?;
        if piece.is_empty() {
            return if pending.is_empty() { Ok(()) } else { work(&pending) };
        }
        let mut rest = &piece[..];
        if let (Some(first), Some(last)) =
            (memchr::memchr(b'\n', &piece), memchr::memrchr(b'\n', &piece))
        {
            // Only the line that straddles two pieces is copied.
            pending.extend_from_slice(&piece[..=first]);
            work(&pending)?;
            work(&piece[first + 1..=last])?;
            pending.clear();
            rest = &piece[last + 1..];
        }
        pending.extend_from_slice(rest);
    }
}

struct Pieces {
    path: String,
    offset: u64,
    has_ended: bool,
}

impl Pieces {
    fn next(&mut self, length: u32) -> Result<Vec<u8>> {
        if self.has_ended {
            return Ok(Vec::new());
        }
        let piece = files::read_at(&self.path, self.offset, length).needed()?;
        self.offset += piece.len() as u64;
        self.has_ended = piece.len() < length as usize;
        Ok(piece)
    }
}

impl Read for Pieces {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let piece = self.next(buffer.len() as u32).map_err(|e| io::Error::other(e.to_string()))?;
        buffer[..piece.len()].copy_from_slice(&piece);
        Ok(piece.len())
    }
}
