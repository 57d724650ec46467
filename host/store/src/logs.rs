//! The error log, the audit log, and rotation by size.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::{fs, io};

use chrono::{SecondsFormat, Utc};
use hookhost_base::limits::{LOG_ENTRY_CHARS, LOG_FILE_BYTES};
use hookhost_base::{disk, platform, text};
use hookhost_repo::places::{AUDIT_LOG, ERROR_LOG};

#[derive(Clone, Copy)]
pub enum Level {
    Info,
    Warning,
    Error,
}

/// Where entries go. Writing never fails: a log must not change a verdict.
pub enum Logs {
    /// The project's state folder.
    Stored(PathBuf),
    /// Memory, for commands that only try a hook out.
    Kept(Mutex<Vec<String>>),
}

impl Logs {
    pub fn kept() -> Self {
        Self::Kept(Mutex::default())
    }

    pub fn error(&self, source: &str, level: Level, message: &str) {
        let level = match level {
            Level::Info => "INFO",
            Level::Warning => "WARNING",
            Level::Error => "ERROR",
        };
        self.entry(ERROR_LOG, &format!("[{source}] [{level}] {message}"));
    }

    pub fn audit(&self, source: &str, message: &str) {
        self.entry(AUDIT_LOG, &format!("[{source}] {message}"));
    }

    /// The entries kept in memory so far.
    pub fn take(&self) -> Vec<String> {
        match self {
            Self::Stored(_) => Vec::new(),
            Self::Kept(kept) => {
                std::mem::take(&mut kept.lock().unwrap_or_else(PoisonError::into_inner))
            }
        }
    }

    fn entry(&self, log: &str, entry: &str) {
        let entry = text::one_line(&text::clip(entry, LOG_ENTRY_CHARS));
        match self {
            Self::Stored(_) => self.line(log, &format!("[{}] {entry}", now())),
            Self::Kept(kept) => kept.lock().unwrap_or_else(PoisonError::into_inner).push(entry),
        }
    }

    pub(super) fn line(&self, log: &str, line: &str) {
        if let Self::Stored(state) = self {
            let _ = super::prepare(state).and_then(|()| append(&path_of(state, log), line));
        }
    }
}

pub fn now() -> String {
    Utc::now().to_rfc3339_opts(SecondsFormat::Millis, true)
}

/// A log's text, the part that was rotated away first.
pub fn read(state: &Path, log: &str) -> String {
    read_rotating(path_of(state, log))
}

pub(super) fn read_rotating(path: PathBuf) -> String {
    let parts = [rotated(&path), path].map(|part| disk::read(&part, 4 * LOG_FILE_BYTES));
    String::from_utf8_lossy(&parts.map(Result::unwrap_or_default).concat()).into_owned()
}

/// Passes a log, and the part of it that was rotated away, through `change`.
pub fn rewrite(
    path: PathBuf,
    change: impl Fn(&str) -> anyhow::Result<String>,
) -> anyhow::Result<()> {
    for part in [rotated(&path), path].iter().filter(|part| part.exists()) {
        let text = String::from_utf8_lossy(&disk::read(part, 4 * LOG_FILE_BYTES)?).into_owned();
        let changed = change(&text)?;
        if changed != text {
            disk::replace_private(part, changed.as_bytes())?;
        }
    }
    Ok(())
}

pub fn path_of(state: &Path, log: &str) -> PathBuf {
    state.join("logs").join(log)
}

fn rotated(path: &Path) -> PathBuf {
    path.with_added_extension("1")
}

pub(super) fn append(path: &Path, line: &str) -> io::Result<()> {
    let (file, metadata) = disk::append_line(path, line)?;
    // Of several processes that find it full, only one may rotate it.
    if metadata.len() > LOG_FILE_BYTES
        && file.try_lock().is_ok()
        && platform::is_same_file(&metadata, &fs::metadata(path)?)
    {
        fs::rename(path, rotated(path))?;
    }
    Ok(())
}
