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

use serde::{Deserialize, Serialize};

use self::format::{Context, Format};
use crate::json::{Fields, Json};
use crate::record::Record;

pub use self::copilot::subagent_of as copilot_subagent_of;
pub use self::export::Export;
pub use self::format::{Origin, Subagent};

/// The default client, assumed when no line of a transcript has another client's format.
pub const CLAUDE: &str = "claude";
pub const CURSOR: &str = cursor::FORMAT.client;
pub const CLIENTS: [&str; 6] = [CLAUDE, "codex", "gemini", "copilot", "opencode", CURSOR];

const FORMATS: [Format; 5] =
    [codex::FORMAT, copilot::FORMAT, gemini::FORMAT, opencode::FORMAT, cursor::FORMAT];

/// Reads the lines of one transcript, in order.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Translator(Context);

impl Translator {
    /// Translates any client's line into one or more records, and calls `work` with each. Returns
    /// false if the line is not a JSON object.
    pub fn each_in(&mut self, line: &str, mut work: impl FnMut(&Record)) -> bool {
        let Some(record) = Record::parse(line) else { return false };
        let Some(format) = format_of(record.fields()) else {
            work(&record);
            return true;
        };
        let mut translated = (format.records)(&Json(line).to_value(), &mut self.0);
        if translated.is_empty() {
            translated.push(serde_json::json!({"timestamp": record.text("timestamp")}));
        }
        for text in translated.iter().map(ToString::to_string) {
            if let Some(record) = Record::parse(&text) {
                work(&record.translated_from(format.client));
            }
        }
        true
    }

    /// Whether no line has left anything to remember, as none of Claude Code's does.
    pub fn is_fresh(&self) -> bool {
        *self == Self::default()
    }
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
