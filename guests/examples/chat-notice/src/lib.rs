//! Posts to a chat's webhook when the agent needs the user, or has finished.

pub mod hookhost;

use hookhost::{Effect, EffectKind, Event, Result, host};
use serde_json::{Value, json};

/// As the hook's `run` has it, less the URL.
const CURL: &[&str] = &[
    "curl",
    "--silent",
    "--show-error",
    "--fail",
    "--header",
    "Content-Type: application/json",
    "--data-binary",
    "@-",
];

fn handle(event: &Event) -> Result<Vec<Effect>> {
    let Some(url) = host::env("CHAT_WEBHOOK_URL").filter(|url| !url.is_empty()) else {
        return Ok(Vec::new());
    };

    let payload: Value = serde_json::from_str(&event.payload)?;
    let news = match event.name.as_str() {
        "Stop" => "The agent has finished.",
        _ => payload["message"].as_str().unwrap_or("The agent waits."),
    };
    let project = host::variable("project").concat();
    let name = project.rsplit('/').next().unwrap_or_default();
    let body = json!({ "text": format!("{name}: {news}") });

    let outcome = hookhost::run_program(&[CURL, &[&url]].concat(), &body.to_string())?;
    if outcome.status != Some(0) {
        let text = format!("The post to the chat failed: {}", outcome.stderr.trim());
        return Ok(vec![Effect::new(EffectKind::Message, text)]);
    }
    Ok(Vec::new())
}
