//! The model sees a marker where a secret was masked. If it then writes out what it saw, the marker
//! takes the secret's place, and the real value is gone.

use hookhost_sdk::{Effect, Event, Result, files, place};
use serde::Deserialize;

use crate::{Kind, Sanitizer};

/// How many words of a command are looked up as files.
const MOST_WORDS: usize = 256;

#[derive(Deserialize)]
struct Call {
    tool_input: Input,
}

#[derive(Deserialize)]
struct Input {
    #[serde(alias = "notebook_path")]
    file_path: Option<String>,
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
    let mut sanitizer = Sanitizer::for_the_model()?;
    let paths = match &input.command {
        Some(command) => files_overwritten_by(command),
        None => Vec::from_iter(input.file_path.as_deref()),
    };
    for path in paths {
        let Ok(old) = files::read_text(&absolute(path, event)) else { continue };
        let new = input.content_after(&old);
        if markers_in(&new) > markers_in(&old) && loses_a_secret(&mut sanitizer, &old, &new) {
            let reason = "This would write a redaction marker over a secret that was masked for \
                you, and the real value would be lost. Edit around that line, and leave it as it is.";
            return Ok(vec![Effect::deny(reason).by_rule("sanitizer.marker")]);
        }
    }
    Ok(Vec::new())
}

impl Input {
    /// For a command, its own text is all that is known of what it writes.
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

/// Whether a line that has a secret in `old` is no longer there in `new`.
fn loses_a_secret(sanitizer: &mut Sanitizer, old: &str, new: &str) -> bool {
    let lines: Vec<&str> = old.lines().collect();
    let kept: std::collections::HashSet<&str> = new.lines().map(str::trim).collect();
    let mut is_lost = false;
    sanitizer.restart();
    sanitizer.lines(old.as_bytes(), |index, _| {
        is_lost |= lines.get(index).is_some_and(|line| !kept.contains(line.trim()));
    });
    is_lost
}

/// The words after `>` or `tee`, and all words of a command that edits in place.
fn files_overwritten_by(command: &str) -> Vec<&str> {
    fn word(text: &str) -> &str {
        let text = text.trim_start_matches([' ', '|']);
        match text.chars().next().filter(|first| ['"', '\''].contains(first)) {
            Some(quote) => text[1..].split(quote).next().unwrap_or_default(),
            None => text.split([' ', '\n', ';', '&', '|', '<', ')']).next().unwrap_or_default(),
        }
    }
    let after = |sign: &'static str| command.split(sign).skip(1).map(word);
    let appended: Vec<&str> = after(">>").collect();
    let mut paths: Vec<&str> = after(">").chain(after("tee ")).collect();
    paths.retain(|path| !appended.contains(path));
    if command.contains(" -i") || command.contains(" -pi") {
        paths.extend(after(" "));
    }
    paths.retain(|path| !path.is_empty());
    paths.truncate(MOST_WORDS);
    paths
}

fn absolute(path: &str, event: &Event) -> String {
    match (path.strip_prefix("~/"), &event.cwd) {
        (Some(rest), _) => format!("{}/{rest}", place("home")),
        (None, Some(cwd)) if !path.starts_with('/') => format!("{cwd}/{path}"),
        _ => path.into(),
    }
}
