//! The error log and the audit log.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use chrono::{DateTime, SecondsFormat, Utc};
use hookhost_base::limits::LOG_ENTRY_CHARS;
use hookhost_base::{Log, lock, text};
use hookhost_repo::places::{AUDIT_LOG, ERROR_LOG};

use crate::state_folder;

#[derive(Clone, Copy)]
pub enum Level {
    Info,
    Warning,
    Error,
}

/// Where log entries go. Write errors are ignored, since logging must not change a verdict.
pub enum Logs {
    /// The project's state folder.
    Stored(PathBuf),
    /// In memory, for commands that only try a hook out.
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

    /// Logs an error of hookhost's own.
    pub fn failure(&self, message: impl AsRef<str>) {
        self.error("hookhost", Level::Error, message.as_ref());
    }

    pub fn audit(&self, source: &str, message: &str) {
        self.entry(AUDIT_LOG, &format!("[{source}] {message}"));
    }

    /// The entries kept in memory so far.
    pub fn take(&self) -> Vec<String> {
        match self {
            Self::Stored(_) => Vec::new(),
            Self::Kept(kept) => std::mem::take(&mut lock(kept)),
        }
    }

    fn entry(&self, log: &str, entry: &str) {
        let entry = text::one_line(&text::clip(entry, LOG_ENTRY_CHARS));
        match self {
            Self::Stored(_) => self.line(log, &format!("[{}] {entry}", now())),
            Self::Kept(kept) => lock(kept).push(entry),
        }
    }

    pub(super) fn line(&self, log: &str, line: &str) {
        if let Self::Stored(state) = self {
            let _ = state_folder::prepare(state).and_then(|()| log_in(state, log).append(line));
        }
    }
}

pub fn now() -> String {
    as_logged(Utc::now())
}

/// Times in this form sort as text.
pub fn as_logged(time: DateTime<Utc>) -> String {
    time.to_rfc3339_opts(SecondsFormat::Millis, true)
}

/// One of the host's logs in a state folder.
pub fn log_in(state: &Path, name: &str) -> Log {
    Log::rotating(state.join("logs").join(name))
}
