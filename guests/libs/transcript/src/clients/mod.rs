//! Transcripts of clients other than Claude Code. An archive keeps their lines as they are, and
//! each is read as the records that Claude Code would have written for it.

mod codex;
mod copilot;
mod cursor;
mod gemini;
mod opencode;
mod shape;

use serde_json::Value;

pub use self::copilot::subagent_of as copilot_subagent_of;
pub use self::opencode::Export as OpenCodeExport;
use crate::json::{Fields, Json};

/// The default client, assumed when no line of a transcript has another client's format.
pub const CLAUDE: &str = "claude";
pub const CURSOR: &str = "cursor";
pub const CLIENTS: [&str; 6] = [CLAUDE, "codex", "gemini", "copilot", "opencode", CURSOR];

const FORMATS: [Format; 5] =
    [codex::FORMAT, copilot::FORMAT, gemini::FORMAT, opencode::FORMAT, cursor::FORMAT];

#[derive(Clone, Copy)]
pub(crate) struct Format {
    pub client: &'static str,
    recognises: fn(&Fields) -> bool,
    /// Returns an id for the line that redaction does not change.
    pub line_id: for<'a> fn(&Fields<'a>) -> Json<'a>,
    /// Translates a line. An item that the client writes twice gives one record, or two equal ones.
    pub records: fn(&Value) -> Vec<Value>,
    origin: fn(&Value) -> Option<Origin>,
}

/// The session or subagent that a transcript belongs to.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Origin {
    pub id: String,
    pub subagent: Option<Subagent>,
}

/// The details of a subagent that one line gives.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Subagent {
    pub parent: Option<String>,
    pub kind: Option<String>,
    pub description: Option<String>,
    pub outcome: Option<String>,
}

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

fn owned(text: &Value) -> Option<String> {
    text.as_str().filter(|text| !text.is_empty()).map(String::from)
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
