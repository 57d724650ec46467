//! The `strict` preset: masks a tool's output, and stops a prompt that holds a credential.

use std::collections::BTreeMap;

use hookhost_sdk::{Effect, EffectKind, Event, Result, host, log};
use serde::Deserialize;
use serde_json::value::RawValue;

use hookhost_secrets::Scanner;

use crate::{leaks, write_back};

#[derive(Deserialize)]
struct Payload<'a> {
    #[serde(borrow)]
    tool_response: Option<&'a RawValue>,
    #[serde(borrow)]
    prompt: Option<&'a RawValue>,
}

pub fn handle(event: &Event) -> Result<Vec<Effect>> {
    if host::name() == "secrets" {
        return leaks::handle(event);
    }
    if event.name == "PreToolUse" {
        return write_back::handle(event);
    }
    let payload: Payload = event.parse()?;
    let is_prompt = event.name == "UserPromptSubmit";
    let Some(value) = (if is_prompt { payload.prompt } else { payload.tool_response }) else {
        return Ok(Vec::new());
    };

    let mut sanitizer = Scanner::from_config()?.for_the_model();
    let mut counts = BTreeMap::<&str, usize>::new();
    // Wrapping the value in an object makes it a JSON line, whatever its type.
    const OPEN: &str = "{\"text\":";
    let line = sanitizer.lines(format!("{OPEN}{}}}", value.get()).as_bytes(), |_, find| {
        *counts.entry(find.kind.name()).or_default() += 1
    });
    if counts.is_empty() {
        return Ok(Vec::new());
    }
    let found =
        counts.iter().map(|(kind, count)| format!("{kind}={count}")).collect::<Vec<_>>().join(", ");
    if is_prompt {
        // A background agent's result arrives as a prompt. It passes, since nobody could resend it.
        let is_typed = !serde_json::from_str::<String>(value.get())?
            .trim_start()
            .starts_with("<task-notification>");
        let reason = format!(
            "This prompt holds a credential ({found}), so it was not sent. Put the value in a file or an environment variable, and name that instead."
        );
        return Ok(Vec::from_iter(
            is_typed.then(|| Effect::deny(reason).by_rule("sanitizer.prompt")),
        ));
    }
    log::audit(&format!(
        "redacted in the output of {}: {found}",
        event.tool_name.as_deref().unwrap_or("a tool")
    ));
    let masked = String::from_utf8_lossy(&line[OPEN.len()..line.len() - 1]);
    Ok(vec![Effect::new(EffectKind::Replace, masked).by_rule("sanitizer.output")])
}
