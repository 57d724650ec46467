//! Sessions that come as one JSON object: those of `opencode export`, and of older Gemini CLI and Codex.

use super::format::Origin;
use super::{codex, gemini, opencode};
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
        rest.is_some_and(|rest| {
            ["\"info\"", "\"session\""].iter().any(|key| rest.trim_start().starts_with(key))
        }) || (rest.is_some()
            && ["\"projectHash\"", "\"messages\""].iter().all(|key| opening.contains(key)))
    }

    pub fn parse(text: &str) -> Option<Self> {
        let session = Json(text).to_value();
        let (origin, lines) = [opencode::lines_of, gemini::lines_of, codex::lines_of]
            .iter()
            .find_map(|read| read(&session))?;
        Some(Self { origin, lines: lines.iter().map(|line| format!("{line}\n")).collect() })
    }
}
