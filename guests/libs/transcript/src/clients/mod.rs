//! Transcripts of clients other than Claude Code. An archive keeps their lines as they are, and
//! each is read as the records that Claude Code would have written for it.

mod codex;
mod copilot;
mod cursor;
mod export;
mod format;
mod gemini;
mod opencode;
mod shape;

use self::format::Format;
use crate::json::{Fields, Json};

pub use self::copilot::subagent_of as copilot_subagent_of;
pub use self::export::Export;
pub(crate) use self::format::Context;
pub use self::format::{Origin, Subagent};

/// The default client, assumed when no line of a transcript has another client's format.
pub const CLAUDE: &str = "claude";
pub const CURSOR: &str = cursor::FORMAT.client;
pub const CLIENTS: [&str; 6] = [CLAUDE, "codex", "gemini", "copilot", "opencode", CURSOR];

const FORMATS: [Format; 5] =
    [codex::FORMAT, copilot::FORMAT, gemini::FORMAT, opencode::FORMAT, cursor::FORMAT];

pub(crate) fn format_of(fields: &Fields) -> Option<Format> {
    // Nearly all of Claude Code's records have this key, and no other client's has.
    if fields.has("uuid") {
        return None;
    }
    FORMATS.into_iter().find(|format| (format.recognises)(fields))
}

/// Identifies a transcript's session or subagent from its first line.
pub fn origin(line: &str) -> Option<Origin> {
    (format_of(&Json(line).object()?)?.origin)(&Json(line).to_value())
}
