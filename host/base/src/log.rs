//! A private, append-only file of lines. Concurrent events append without a lock.

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;

use serde::Serialize;

use crate::limits::{LOG_FILE_BYTES, READ_BYTES};
use crate::{disk, platform};

pub struct Log {
    pub path: PathBuf,
    /// Whether a full file is renamed to `NAME.1`, replacing the previous rotated file.
    rotates: bool,
}

impl Log {
    pub fn new(path: PathBuf) -> Self {
        Self { path, rotates: false }
    }

    pub fn rotating(path: PathBuf) -> Self {
        Self { path, rotates: true }
    }

    /// Adds a line in one write, and makes the log's folder if it is missing.
    pub fn append(&self, line: &str) -> io::Result<()> {
        let mut file = disk::open_private(&self.path, |options| options.read(true).append(true))?;
        let metadata = file.metadata()?;
        // A full disk can leave a partial line, which must not corrupt the new line.
        let mut last_byte = *b"\n";
        if let Some(end) = metadata.len().checked_sub(1) {
            platform::read_exact_at(&file, &mut last_byte, end)?;
        }
        let start = if last_byte == *b"\n" { "" } else { "\n" };
        file.write_all(format!("{start}{line}\n").as_bytes())?;
        // Of several processes that find the file full, only one may rotate it.
        if self.rotates
            && metadata.len() > LOG_FILE_BYTES
            && file.try_lock().is_ok()
            && platform::is_same_file(&metadata, &fs::metadata(&self.path)?)
        {
            fs::rename(&self.path, self.path.with_added_extension("1"))?;
        }
        Ok(())
    }

    pub fn append_json(&self, entry: &impl Serialize) -> io::Result<()> {
        self.append(&serde_json::to_string(entry)?)
    }

    /// All lines, oldest first. None if no part of the log can be read.
    pub fn text(&self) -> Option<String> {
        let parts = self.parts().filter_map(|part| disk::read_text(&part, READ_BYTES).ok());
        parts.reduce(|older, newer| older + &newer)
    }

    /// The parsed JSON lines, oldest first. Lines truncated by a full disk or a kill are skipped.
    pub fn entries<T: serde::de::DeserializeOwned>(&self) -> Option<Vec<T>> {
        Some(self.text()?.lines().filter_map(|line| serde_json::from_str(line).ok()).collect())
    }

    /// The last `count` entries of a log that does not rotate, at a cost that ignores its length.
    pub fn last_entries<T: serde::de::DeserializeOwned>(&self, count: usize) -> io::Result<Vec<T>> {
        let (file, metadata) = match disk::open_regular(&self.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            opened => opened?,
        };
        let mut length = (count as u64).saturating_mul(2_048);
        loop {
            let start = metadata.len().saturating_sub(length);
            let mut tail = vec![0; (metadata.len() - start) as usize];
            platform::read_exact_at(&file, &mut tail, start)?;
            let lines = tail.rsplit(|&byte| byte == b'\n');
            let mut entries: Vec<T> =
                lines.filter_map(|line| serde_json::from_slice(line).ok()).take(count).collect();
            if entries.len() == count || start == 0 {
                entries.reverse();
                return Ok(entries);
            }
            length *= 4;
        }
    }

    pub fn rewrite(&self, change: impl Fn(&str) -> anyhow::Result<String>) -> anyhow::Result<()> {
        for part in self.parts().filter(|part| part.exists()) {
            let text = disk::read_text(&part, READ_BYTES)?;
            let changed = change(&text)?;
            if changed != text {
                disk::replace_private(&part, changed.as_bytes())?;
            }
        }
        Ok(())
    }

    fn parts(&self) -> impl Iterator<Item = PathBuf> {
        let rotated = self.rotates.then(|| self.path.with_added_extension("1"));
        rotated.into_iter().chain([self.path.clone()])
    }
}
