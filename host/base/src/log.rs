//! A private, append-only file of lines. Concurrent events append without a lock.

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;

use serde::Serialize;
use serde::de::DeserializeOwned;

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
    pub fn entries<T: DeserializeOwned>(&self) -> Option<Vec<T>> {
        Some(self.text()?.lines().filter_map(|line| serde_json::from_str(line).ok()).collect())
    }

    /// The last `count` entries, at a cost that ignores the log's length.
    pub fn last_entries<T: DeserializeOwned>(&self, count: usize) -> io::Result<Vec<T>> {
        let mut taken = 0;
        let first_read = (count as u64).saturating_mul(2_048);
        self.read_back(first_read, |_| {
            taken += 1;
            taken >= count
        })
    }

    /// The last entries, back to the first one that `is_old`, which is among them.
    pub fn entries_back_to<T: DeserializeOwned>(
        &self,
        is_old: impl FnMut(&T) -> bool,
    ) -> io::Result<Vec<T>> {
        self.read_back(16 << 10, is_old)
    }

    /// Reads from the end in growing pieces, and gives the entries oldest first.
    fn read_back<T: DeserializeOwned>(
        &self,
        mut length: u64,
        mut is_last: impl FnMut(&T) -> bool,
    ) -> io::Result<Vec<T>> {
        let mut entries = Vec::new();
        'parts: for part in self.parts().rev() {
            let (file, metadata) = match disk::open_regular(&part) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
                opened => opened?,
            };
            let mut end = metadata.len();
            while end > 0 {
                let start = end.saturating_sub(length);
                let mut piece = vec![0; (end - start) as usize];
                platform::read_exact_at(&file, &mut piece, start)?;
                // The piece's first line may begin before the piece, and is read with the next one.
                let newline = piece.iter().position(|&byte| byte == b'\n').unwrap_or(piece.len());
                let cut = if start > 0 { newline } else { 0 };
                for line in piece[cut..].rsplit(|&byte| byte == b'\n') {
                    let Ok(entry) = serde_json::from_slice(line) else { continue };
                    let has_enough = is_last(&entry);
                    entries.push(entry);
                    if has_enough {
                        break 'parts;
                    }
                }
                (end, length) = (start + cut as u64, length.saturating_mul(4));
            }
        }
        entries.reverse();
        Ok(entries)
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

    fn parts(&self) -> impl DoubleEndedIterator<Item = PathBuf> {
        let rotated = self.rotates.then(|| self.path.with_added_extension("1"));
        rotated.into_iter().chain([self.path.clone()])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reading_back_gives_what_reading_forward_does_across_pieces_and_parts() {
        let folder = tempfile::tempdir().unwrap();
        let log = Log::rotating(folder.path().join("log"));
        for number in 0..300 {
            log.append_json(&(number, "x".repeat(number * number % 5_000))).unwrap();
            if number == 100 {
                log.append("[1, \"torn").unwrap();
                fs::rename(&log.path, log.path.with_added_extension("1")).unwrap();
            }
        }
        let all: Vec<(usize, String)> = log.entries().unwrap();
        for first in [0, 1, 100, 101, 250, 299] {
            let back = log.entries_back_to(|(number, _): &(usize, String)| *number <= first);
            assert_eq!(back.unwrap(), all[first..]);
            assert_eq!(log.last_entries::<(usize, String)>(300 - first).unwrap(), all[first..]);
        }
    }
}
