//! Detects skills under a client that has no Skill tool, whose model reads `SKILL.md` instead.

use hookhost_event::Payload;
use hookhost_event::catalog::POST_TOOL_USE;
use serde_json::{Value, json};

const READERS: [&str; 5] = ["cat", "sed", "head", "nl", "bat"];

/// The event that Claude Code would send for each skill that this call has read.
pub fn loaded_by(payload: &Payload) -> Vec<Payload> {
    if payload.event != POST_TOOL_USE {
        return Vec::new();
    }
    let input: Value = payload.field("tool_input").unwrap_or_default();
    let text = |key: &str| input[key].as_str().unwrap_or_default();
    let mut names: Vec<&str> = match payload.tool_name() {
        Some("Read") => Vec::from_iter(skill_at(text("file_path"))),
        Some("Bash") => text("command").split(['&', ';', '|', '\n']).flat_map(read_by).collect(),
        _ => Vec::new(),
    };
    names.dedup();
    let event = |name: &str| {
        let call = payload
            .tool_use_id()
            .map(|id| format!("{}:{id}:{name}", payload.session_id().unwrap_or_default()));
        let fields = json!({"tool_name": "Skill", "tool_input": {"skill": name}, "tool_response": {"success": true}, "tool_use_id": call});
        beside(payload, POST_TOOL_USE, fields)
    };
    names.into_iter().map(event).collect()
}

/// A new event with the same session, turn, agent and folder as `payload`.
pub fn beside(payload: &Payload, event: &str, mut fields: Value) -> Payload {
    fields["hook_event_name"] = event.into();
    for key in ["session_id", "prompt_id", "cwd", "agent_id", "agent_type", "client"] {
        if let Some(value) = payload.field::<String>(key) {
            fields[key] = value.into();
        }
    }
    Payload::of(&fields)
}

fn read_by(command: &str) -> Vec<&str> {
    let mut words = command.split_whitespace().map(|word| word.trim_matches(['"', '\'']));
    let only_reads = words.next().is_some_and(|program| READERS.contains(&program))
        && !command.contains(" >")
        && !command.contains(" -i");
    words.filter(|_| only_reads).filter_map(skill_at).collect()
}

fn skill_at(path: &str) -> Option<&str> {
    let (folder, name) = path.strip_suffix("/SKILL.md")?.rsplit_once('/')?;
    (folder.split('/').any(|step| step == "skills") && !name.contains('*')).then_some(name)
}
