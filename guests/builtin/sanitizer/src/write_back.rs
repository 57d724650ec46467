//! Stops the model from overwriting a secret with its redaction marker. The model sees only the
//! marker, so writing back the text that it saw would lose the real value.

use hookhost_sdk::call::{self, FileAction, ToolCall};
use hookhost_sdk::shell::{self, Doubt, Line, Word};
use hookhost_sdk::{Effect, Event, Result, files};
use serde::Deserialize;

use hookhost_secrets::{Kind, Scanner};

/// At most this many of the files that a call overwrites are checked.
const MOST_FILES: usize = 256;

#[derive(Deserialize)]
struct Call {
    tool_input: Input,
}

#[derive(Deserialize)]
struct Input {
    #[serde(alias = "new_source")]
    content: Option<String>,
    #[serde(flatten)]
    edit: Edit,
    #[serde(default)]
    edits: Vec<Edit>,
    command: Option<String>,
}

#[derive(Deserialize)]
struct Edit {
    old_string: Option<String>,
    new_string: Option<String>,
}

pub fn handle(event: &Event) -> Result<Vec<Effect>> {
    if markers_in(&event.payload) == 0 {
        return Ok(Vec::new());
    }
    let input = event.parse::<Call>()?.tool_input;
    let mut sanitizer = Scanner::from_config()?.for_the_model();
    for (path, content) in overwritten_files()?.into_iter().take(MOST_FILES) {
        let Ok(old) = files::read_text(&path) else { continue };
        let new = content.unwrap_or_else(|| input.content_after(&old));
        if markers_in(&new) > markers_in(&old) && loses_a_secret(&mut sanitizer, &old, &new) {
            let reason = "This would write a redaction marker over a secret that was masked for \
                you, and the real value would be lost. Edit around that line, and leave it as it is.";
            return Ok(vec![Effect::deny(reason).by_rule("sanitizer.marker")]);
        }
    }
    Ok(Vec::new())
}

impl Input {
    /// The file's new content. For a command such as `sed -i`, the command's text stands in.
    fn content_after(&self, old: &str) -> String {
        let apply = |text: String, edit: &Edit| match (&edit.old_string, &edit.new_string) {
            (Some(old), Some(new)) if !old.is_empty() => text.replace(old, new),
            _ => text,
        };
        let whole = self.content.clone().or(self.command.clone());
        whole.unwrap_or_else(|| [&self.edit].into_iter().chain(&self.edits).fold(old.into(), apply))
    }
}

fn markers_in(text: &str) -> usize {
    let markers = [Kind::PrivateKey, Kind::AwsKey, Kind::Token].map(Kind::marker);
    markers.iter().map(|marker| text.matches(marker).count()).sum()
}

/// Whether a line that has a secret in `old` is missing from `new`.
fn loses_a_secret(sanitizer: &mut Scanner, old: &str, new: &str) -> bool {
    let lines: Vec<&str> = old.lines().collect();
    let kept: std::collections::HashSet<&str> = new.lines().map(str::trim).collect();
    let mut is_lost = false;
    sanitizer.restart();
    sanitizer.lines(old.as_bytes(), |index, _| {
        is_lost |= lines.get(index).is_some_and(|line| !kept.contains(line.trim()));
    });
    is_lost
}

/// Each file that the call changes or replaces, with the new content that a shell line spells out.
fn overwritten_files() -> Result<Vec<(String, Option<String>)>> {
    if let Some(ToolCall::Files(accesses)) = call::current()? {
        let written = accesses
            .into_iter()
            .filter(|access| matches!(access.action, FileAction::Write | FileAction::Edit));
        return Ok(written.map(|access| (access.path, None)).collect());
    }
    let Some(Line::Known(parsed) | Line::Unknown(Doubt { seen: parsed, .. })) = shell::current()?
    else {
        return Ok(Vec::new());
    };
    let overwrites = parsed.paths.iter().filter(|access| access.overwrites && !access.is_remote);
    let with_content = overwrites.filter_map(|access| {
        let content = access.content.as_ref().and_then(Word::known);
        Some((access.path.known()?.to_owned(), content.map(Into::into)))
    });
    Ok(with_content.collect())
}
