//! Turns an event into lines in the journal.
//!
//! A duration is that of the `Skill` call: the loading, or the whole run of a forked skill. A typed
//! skill has no duration, and stays out of the average. A call of a skill that does not exist
//! counts as a failure.

use hookhost_sdk::{Effect, Event, Result, files, place, time};
use hookhost_transcript::Json;

use crate::baseline;
use crate::config::Config;
use crate::journal::{self, Invocation, Source};
use crate::refresh::{self, Trigger};

pub fn handle(event: &Event) -> Result<Vec<Effect>> {
    let trigger = match &*event.name {
        "Stop" => Trigger::EndOfTurn,
        "SessionEnd" => Trigger::EndOfSession,
        _ => Trigger::Invocation,
    };
    let invocations = invocations_in(event);
    if !invocations.is_empty() || trigger != Trigger::Invocation {
        baseline::adopt()?;
        // Recorded before the config is read, so that an invalid config loses no invocation.
        invocations.into_iter().try_for_each(journal::record)?;
        let config: Config = hookhost_sdk::config::load()?;
        refresh::when_due(&config, trigger)?;
    }
    Ok(Vec::new())
}

fn invocations_in(event: &Event) -> Vec<Invocation> {
    let payload = Json(&event.payload);
    match (&*event.name, event.tool_name.as_deref()) {
        ("UserPromptExpansion", _) => Vec::from_iter(typed(event, payload)),
        ("PostToolUse" | "PostToolUseFailure", Some("Skill")) => {
            Vec::from_iter(called(event, payload))
        }
        ("PostToolBatch", _) => {
            let calls = payload.fields().get("tool_calls").items();
            calls.into_iter().filter_map(|call| rejected(event, call)).collect()
        }
        _ => Vec::new(),
    }
}

fn invocation(event: &Event, source: Source, skill: &str, arguments: Json) -> Option<Invocation> {
    let session = event.session_id.as_deref().unwrap_or("unknown");
    let arguments = arguments.text().unwrap_or_default();
    let invocation = Invocation::new(source, skill, &arguments, session, time::format(time::now()));
    (!invocation.skill.is_empty())
        .then(|| Invocation { agent_type: event.agent_type.clone(), ..invocation })
}

fn typed(event: &Event, payload: Json) -> Option<Invocation> {
    let payload = payload.fields();
    // An MCP server's prompt is typed in the same way, but is not a skill.
    let is_skill = payload.text("expansion_type").is_none_or(|kind| kind == "slash_command");
    let skill = payload.text("command_name").filter(|_| is_skill)?;
    let typed = invocation(event, Source::User, &skill, payload.get("command_args"))?;
    Some(Invocation { prompt_id: event.prompt_id.clone(), ..typed })
}

fn called(event: &Event, call: Json) -> Option<Invocation> {
    let call = call.fields();
    let (input, response) = (call.get("tool_input").fields(), call.get("tool_response").fields());
    let called = invocation(event, Source::Model, &input.text("skill")?, input.get("args"))?;
    let has_failed = event.name != "PostToolUse"
        || response.get("success").0 == "false"
        || response.text("error").is_some_and(|error| !error.is_empty());
    let durations = [call.get("duration_ms"), response.get("duration_ms")];
    let duration = durations.iter().find_map(|json| json.0.parse::<f64>().ok());
    Some(Invocation {
        success: !has_failed,
        duration_ms: duration.map(|ms| ms.round() as u64),
        tool_use_id: event.tool_use_id.clone().or(call.text("tool_use_id").map(String::from)),
        is_local: is_installed_locally(&called.skill),
        ..called
    })
}

/// A call that fails validation, such as one of an unknown skill, appears only in `PostToolBatch`.
fn rejected(event: &Event, call: Json) -> Option<Invocation> {
    let fields = call.fields();
    let is_rejected = fields.text("tool_name")? == "Skill"
        && fields.text("tool_response")?.starts_with("<tool_use_error>");
    is_rejected.then(|| called(event, call))?
}

fn is_installed_locally(skill: &str) -> bool {
    let folders = || [format!("{}/.claude", place("project")), place("claude")];
    let exists = |folder: &String| files::stat(&format!("{folder}/skills/{skill}")).is_ok();
    !skill.contains([':', '/', '.']) && folders().iter().any(exists)
}
