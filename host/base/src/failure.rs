//! The ways in which a hook can fail.

use std::fmt;
use std::time::Duration;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FailureKind {
    /// The hook's code is missing, does not match its pin, or cannot be run.
    Unusable,
    /// The hook reported an error itself.
    Error,
    Trap,
    Timeout,
    Memory,
}

impl FailureKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Unusable => "unusable",
            Self::Error => "error",
            Self::Trap => "trap",
            Self::Timeout => "timeout",
            Self::Memory => "out-of-memory",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Failure {
    pub kind: FailureKind,
    /// The cause, and then the fix if there is one.
    pub message: String,
    /// How much of `message` is the cause, if a fix follows.
    cause_length: Option<usize>,
}

impl Failure {
    pub fn new(kind: FailureKind, message: impl fmt::Display) -> Self {
        let message = crate::text::clip(&format!("{message:#}"), crate::limits::LOG_ENTRY_CHARS);
        Self { kind, message, cause_length: None }
    }

    /// A command's own error, which is never cut short.
    pub fn of_command(message: String) -> Self {
        Self { kind: FailureKind::Error, message, cause_length: None }
    }

    pub fn with_fix(self, fix: impl fmt::Display) -> Self {
        let cause_length = Some(self.message.len());
        Self { message: format!("{}; {fix}", self.message), cause_length, ..self }
    }

    pub fn cause_and_fix(&self) -> (&str, Option<&str>) {
        let (cause, rest) = self.message.split_at(self.cause_length.unwrap_or(self.message.len()));
        (cause, rest.strip_prefix("; "))
    }

    pub fn unusable(message: impl fmt::Display) -> Self {
        Self::new(FailureKind::Unusable, message)
    }

    pub fn timeout(limit: Option<Duration>) -> Self {
        let limit = humantime::format_duration(limit.unwrap_or_default());
        Self::new(FailureKind::Timeout, format!("timed out after {limit}"))
            .with_fix("if it needs longer, raise `timeout`")
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Failure {}
