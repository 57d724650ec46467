//! Sessions that come as one JSON object: those of `opencode export`, and of an older Gemini CLI.

use super::format::Origin;
use super::{gemini, opencode};
use crate::json::Json;

pub struct Export {
    pub origin: Origin,
    /// The messages as JSON lines, ready for the archive.
    pub lines: String,
}

impl Export {
    /// Whether a file that starts with `opening` can be one.
    pub fn starts(opening: &str) -> bool {
        let rest = opening.trim_start_matches('\u{feff}').trim_start().strip_prefix('{');
        rest.is_some_and(|rest| rest.trim_start().starts_with("\"info\""))
            || (rest.is_some()
                && ["\"projectHash\"", "\"messages\""].iter().all(|key| opening.contains(key)))
    }

    pub fn parse(text: &str) -> Option<Self> {
        let session = Json(text).to_value();
        let (origin, lines) =
            opencode::lines_of(&session).or_else(|| gemini::lines_of(&session))?;
        Some(Self { origin, lines: lines.iter().map(|line| format!("{line}\n")).collect() })
    }
}
