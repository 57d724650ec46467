//! Codex writes most things twice, as the model's items and as events. Messages are read from the
//! events, since only those tell a typed prompt from injected text, and calls from the items.

use serde_json::{Value, json};

use super::format::{Format, Origin, Subagent};
use super::shape::{Line, count, owned, text_in, with};
use crate::usage::Usage;

const READERS: [&str; 5] = ["cat", "sed", "head", "nl", "bat"];
/// A call's output starts with one of these if the call was not run.
const REFUSALS: [&str; 3] =
    ["Command blocked by", "Tool call blocked by", "apply_patch verification failed"];

pub const FORMAT: Format = Format {
    client: "codex",
    recognises: |fields| fields.has("payload") && fields.has("type"),
    line_id: |fields| fields.get("timestamp"),
    records,
    origin,
};

fn records(line: &Value) -> Vec<Value> {
    let payload = &line["payload"];
    let ids =
        [&payload["id"], &payload["item"]["id"], &payload["call_id"], &payload["response_id"]];
    let id = ids.into_iter().find(|id| id.is_string()).unwrap_or(&Value::Null);
    let at = Line::new(id, &line["timestamp"]);
    match line["type"].as_str().unwrap_or_default() {
        "session_meta" => {
            let session = payload.get("session_id").unwrap_or(&payload["id"]);
            vec![at.facts(json!({"sessionId": session, "gitBranch": payload["git"]["branch"], "cwd": payload["cwd"]}))]
        }
        "token_usage_record" => {
            vec![
                at.reply(&payload["model"]),
                at.tokens(&payload["model"], usage(&payload["usage"])),
            ]
        }
        "event_msg" => Vec::from_iter(event(&at, payload)),
        "response_item" => Vec::from_iter(item(&at, payload)),
        "compacted" => vec![at.note(&text_in(&payload["message"]))],
        _ => Vec::new(),
    }
}

fn usage(usage: &Value) -> Usage {
    let (cache_read, cache_write) =
        (count(&usage["cached_input_tokens"]), count(&usage["cache_write_input_tokens"]));
    let input =
        count(&usage["input_tokens"]).saturating_sub(cache_read).saturating_sub(cache_write);
    Usage { input, output: count(&usage["output_tokens"]), cache_read, cache_write }
}

fn event(at: &Line, event: &Value) -> Option<Value> {
    let item = &event["item"];
    match (event["type"].as_str()?, item["type"].as_str()) {
        ("item_completed", Some("UserMessage")) => Some(at.prompt(&text_in(&item["content"]))),
        ("item_completed", Some("AgentMessage")) => at.words(&text_in(&item["content"])),
        // Older Codex versions have a separate event type for each kind of message.
        ("user_message", _) => Some(at.prompt(&text_in(&event["message"]))),
        ("agent_message", _) => at.words(&text_in(&event["message"])),
        _ => None,
    }
}

fn item(at: &Line, item: &Value) -> Option<Value> {
    let id = &item["call_id"];
    match item["type"].as_str()? {
        "function_call" => {
            let arguments =
                item["arguments"].as_str().and_then(|json| serde_json::from_str(json).ok());
            let mut input: Value = arguments.unwrap_or_else(|| item["arguments"].clone());
            if item["name"] == "spawn_agent" && input.is_object() && input["agent_type"].is_null() {
                input["agent_type"] = "default".into();
            }
            let command = input.get("cmd").unwrap_or(&input["command"]).as_str();
            let skills = skills_read_by(command.unwrap_or_default());
            Some(with(at.call(id, &item["name"], &input), json!({"loadedSkills": skills})))
        }
        "custom_tool_call" => Some(at.call(id, &item["name"], &item["input"])),
        "function_call_output" | "custom_tool_call_output" => {
            let output = text_in(&item["output"]);
            let has_failed = REFUSALS.iter().any(|start| output.starts_with(start))
                || output.strip_prefix("Exit code: ").is_some_and(|code| !code.starts_with('0'));
            Some(at.result(id, &output, has_failed))
        }
        "reasoning" => at.thinking(&text_in(&item["summary"])),
        "message" if item["role"] == "user" => named_skill(at, item),
        _ => None,
    }
}

/// Reads the message that Codex injects to load a skill named in the prompt.
fn named_skill(at: &Line, message: &Value) -> Option<Value> {
    let text = text_in(&message["content"]);
    let (name, _) = text.strip_prefix("<skill>")?.split_once("<name>")?.1.split_once("</name>")?;
    let turn = &message["internal_chat_message_metadata_passthrough"]["turn_id"];
    Some(with(at.note(&text), json!({"loadedSkills": [name], "promptId": turn})))
}

/// Codex has no skill tool: the model reads `SKILL.md` with the shell.
fn skills_read_by(line: &str) -> Vec<&str> {
    let mut names = Vec::new();
    for command in line.split(['&', ';', '|', '\n']) {
        let mut words = command.split_whitespace().map(|word| word.trim_matches(['"', '\'']));
        let is_reader = words.next().is_some_and(|program| READERS.contains(&program));
        if is_reader && !command.contains(" >") && !command.contains(" -i") {
            let folders = words.filter_map(|word| word.strip_suffix("/SKILL.md")?.rsplit_once('/'));
            let skills = folders.filter(|(above, _)| above.split('/').any(|step| step == "skills"));
            names.extend(skills.map(|(_, name)| name).filter(|name| !name.contains('*')));
        }
    }
    names.dedup();
    names
}

fn origin(line: &Value) -> Option<Origin> {
    let meta = Some(&line["payload"]).filter(|_| line["type"] == "session_meta")?;
    let subagent = owned(&meta["parent_thread_id"]).map(|parent| Subagent {
        parent: owned(&meta["session_id"]).filter(|id| meta["id"] != **id).or(Some(parent)),
        kind: owned(&meta["source"]["subagent"]["thread_spawn"]["agent_role"])
            .or(Some("default".into())),
        ..Subagent::default()
    });
    Some(Origin { id: owned(&meta["id"])?, subagent })
}
