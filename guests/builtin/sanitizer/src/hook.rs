//! What the sanitizer does on each event.

use std::collections::BTreeSet;

use hookhost_sdk::{Effect, Event, Result};
use hookhost_secrets::{Known, Scanner, sources};
use serde::Deserialize;

use crate::{exposed, output};

#[derive(Deserialize)]
struct Prompt {
    #[serde(default)]
    prompt: String,
}

pub fn handle(event: &Event) -> Result<Vec<Effect>> {
    let scanner = Scanner::from_config()?.for_the_model();
    match event.name.as_str() {
        "SessionStart" | "UserPromptSubmit" if sources::may_be_read() => {
            Known::renew_index(event.name == "SessionStart", &scanner)?;
            Ok(Vec::from_iter(exposed::by_attachments(
                &event.parse::<Prompt>()?.prompt,
                event,
                &scanner,
            )))
        }
        "UserPromptSubmit" => Ok(Vec::from_iter(stop(&event.parse::<Prompt>()?.prompt, &scanner))),
        _ => output::mask(event, scanner),
    }
}

/// Stops a prompt that holds a credential.
fn stop(prompt: &str, scanner: &Scanner) -> Option<Effect> {
    // A background agent's result arrives as a prompt. It passes, since nobody could resend it.
    let is_typed = !prompt.trim_start().starts_with("<task-notification>");
    let found = BTreeSet::from_iter(scanner.find(prompt).iter().map(|find| find.label()));
    let reason = format!(
        "This prompt holds a credential ({}), so it was not sent. Put the value in a file or an environment variable, and name that instead.",
        Vec::from_iter(found.iter().map(String::as_str)).join(", ")
    );
    (is_typed && !found.is_empty()).then(|| Effect::deny(reason).by_rule("sanitizer.prompt"))
}
