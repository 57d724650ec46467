//! Payloads from scripts written for an earlier design, brought to the client's current shape so
//! that no guest has to know both.

use hookhost_event::Payload;
use hookhost_event::catalog::SUBAGENT_STOP;
use serde_json::{Map, Value};

const RENAMED: [(&str, &str); 3] =
    [("sessionId", "session_id"), ("userInput", "prompt"), ("tool_output", "tool_response")];

/// Whether a payload that names its event still has fields of the older shape.
pub fn applies_to(sent: &Payload) -> bool {
    let value = |key: &str| sent.raw(key).unwrap_or_default();
    let older_skill = || {
        let input: Value = serde_json::from_str(value("tool_input")).unwrap_or_default();
        input.get("skill_name").is_some() && input.get("skill").is_none()
    };
    let older_subagent = || sent.has("task_id") && !sent.has("agent_id");
    RENAMED.iter().any(|(old, new)| sent.has(old) && !sent.has(new))
        || (value("tool_name") == "\"Skill\"" && older_skill())
        || (sent.event == SUBAGENT_STOP && older_subagent())
}

pub fn modernise(json: &str, event: &str) -> Result<Value, String> {
    let mut fields: Map<String, Value> =
        serde_json::from_str(json).map_err(|_| "the payload is nested too deeply")?;
    fields.insert("hook_event_name".into(), event.into());
    for (old, new) in RENAMED {
        rename(&mut fields, old, new);
    }
    let may_be_a_skill = fields.get("tool_name").is_none_or(|tool| tool == "Skill");
    if let Some(Value::Object(input)) = fields.get_mut("tool_input")
        && may_be_a_skill
        && input.contains_key("skill_name")
    {
        rename(input, "skill_name", "skill");
        rename(input, "context", "args");
        fields.insert("tool_name".into(), "Skill".into());
    }
    if event == SUBAGENT_STOP && !fields.contains_key("agent_id") {
        rename(&mut fields, "task_id", "agent_id");
        rename(&mut fields, "transcript_path", "agent_transcript_path");
        if let Some(parent) = fields.remove("parent_session_id") {
            fields.insert("session_id".into(), parent);
        }
    }
    Ok(fields.into())
}

fn rename(fields: &mut Map<String, Value>, old: &str, new: &str) {
    if let Some(value) = fields.shift_remove(old) {
        fields.entry(new).or_insert(value);
    }
}
