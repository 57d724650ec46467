//! Codex writes most things twice, as the model's items and as events. Prompts are read from the
//! events, since only those tell a typed prompt from injected text, and calls from the items. The
//! oldest versions wrote only the items, each as a bare line.

use hookhost_sdk::time;
use serde_json::{Value, json};

use super::format::{Context, Format, Origin, Subagent};
use super::shape::{Line, count, hash, owned, text_in, with};
use crate::json::Fields;
use crate::usage::Usage;

const READERS: [&str; 5] = ["cat", "sed", "head", "nl", "bat"];
/// A call's output starts with one of these if the call was not run.
const REFUSALS: [&str; 3] =
    ["Command blocked by", "Tool call blocked by", "apply_patch verification failed"];

#[rustfmt::skip]
const BARE_ITEMS: [&str; 4] = ["function_call", "function_call_output", "local_shell_call", "reasoning"];
/// In a bare line, these start a user's message that the client has injected.
const INJECTED: [&str; 2] = ["<environment_context>", "<user_instructions>"];
/// A fork copies its origin's lines with new times, and faster than any model answers.
const COPYING_PAUSE_MS: i64 = 1_000;
/// The two copies of a message are never further apart than this.
const MOST_UNPAIRED: usize = 8;

pub const FORMAT: Format = Format {
    client: "codex",
    recognises: |fields| (fields.has("payload") && fields.has("type")) || is_bare(fields),
    line_id: |fields| fields.get("timestamp"),
    records,
    origin,
};

fn is_bare(fields: &Fields) -> bool {
    match fields.text("type") {
        Some(kind) if kind == "message" => fields.has("role") && fields.has("content"),
        Some(kind) => BARE_ITEMS.contains(&&*kind),
        None => {
            fields.has("record_type")
                || ["id", "timestamp", "instructions"].iter().all(|key| fields.has(key))
        }
    }
}

fn records(line: &Value, context: &mut Context) -> Vec<Value> {
    let payload = line.get("payload").unwrap_or(line);
    let ids =
        [&payload["id"], &payload["item"]["id"], &payload["call_id"], &payload["response_id"]];
    let id = ids.into_iter().find(|id| id.is_string()).unwrap_or(&Value::Null);
    let at = Line::new(id, &line["timestamp"]);
    follow_copying(line, context);
    match line["type"].as_str().unwrap_or_default() {
        "session_meta" | "" => {
            let session = payload.get("session_id").unwrap_or(&payload["id"]);
            vec![at.facts(json!({"sessionId": session, "gitBranch": payload["git"]["branch"], "cwd": payload["cwd"]}))]
        }
        "turn_context" => {
            context.model = owned(&payload["model"]).or(context.model.take());
            Vec::new()
        }
        "token_usage_record" => {
            context.counts_requests = true;
            let is_another = |thread: &str| context.fork.as_ref().is_some_and(|own| own != thread);
            match payload["thread_id"].as_str().is_some_and(is_another) {
                true => Vec::new(),
                false => reply(&at, &payload["model"], usage(&payload["usage"]), context),
            }
        }
        "event_msg" if payload["type"] == "token_count" => {
            from_running_total(&at, &payload["info"], context).unwrap_or_default()
        }
        "event_msg" => Vec::from_iter(event(&at, payload, context)),
        "response_item" if line["metadata"]["compaction_output"] == true => Vec::new(),
        "response_item" => Vec::from_iter(item(&at, payload, context)),
        "compacted" => vec![at.note(&text_in(&payload["message"]))],
        "message" => bare_message(&at, line),
        _ if line.get("payload").is_none() => Vec::from_iter(item(&at, line, context)),
        _ => Vec::new(),
    }
}

/// Keeps track of whether a line is one of those that a fork has copied.
fn follow_copying(line: &Value, context: &mut Context) {
    let now = || Some(time::parse(line["timestamp"].as_str()?)?.timestamp_millis());
    let is_fork = line["type"] == "session_meta" && line["payload"]["forked_from_id"].is_string();
    if is_fork && context.fork.is_none() {
        (context.fork, context.copying_at) = (owned(&line["payload"]["id"]), now());
    } else if let Some(last) = context.copying_at {
        context.copying_at = now().filter(|now| now - last < COPYING_PAUSE_MS);
    }
}

fn reply(at: &Line, model: &Value, usage: Usage, context: &Context) -> Vec<Value> {
    let model = owned(model).or(context.model.clone()).into();
    vec![at.reply(&model), at.tokens(&model, usage)]
}

/// Versions up to 0.147 give only a running total, and repeat it while it has not changed.
fn from_running_total(at: &Line, info: &Value, context: &mut Context) -> Option<Vec<Value>> {
    let part = |key| info.get(key).filter(|part| part.is_object()).map(usage);
    let (total, last) = (part("total_token_usage"), part("last_token_usage"));
    if context.counts_requests {
        return None;
    }
    let earlier = total.and_then(|total| context.totals.insert(String::new(), total));
    if context.copying_at.is_some() || (total.is_some() && total == earlier) {
        return None;
    }
    let used =
        last.or(total.map(|total| total.zip(earlier.unwrap_or_default(), u64::saturating_sub)))?;
    Some(reply(at, &info["model"], used, context))
}

/// The first of a message's two copies.
fn words(at: &Line, text: &str, is_event: bool, context: &mut Context) -> Option<Value> {
    let (unpaired, hash) = (&mut context.unpaired, hash(text));
    if let Some(twin) = unpaired.iter().position(|known| *known == (hash, !is_event)) {
        unpaired.remove(twin);
        return None;
    }
    unpaired.push_front((hash, is_event));
    unpaired.truncate(MOST_UNPAIRED);
    at.words(text)
}

fn bare_message(at: &Line, message: &Value) -> Vec<Value> {
    let text = text_in(&message["content"]);
    match message["role"].as_str() {
        Some("assistant") => [at.reply(&Value::Null)].into_iter().chain(at.words(&text)).collect(),
        Some("user") if !INJECTED.iter().any(|tag| text.starts_with(tag)) => vec![at.prompt(&text)],
        _ => vec![at.note(&text)],
    }
}

fn usage(usage: &Value) -> Usage {
    let (cache_read, cache_write) =
        (count(&usage["cached_input_tokens"]), count(&usage["cache_write_input_tokens"]));
    let input =
        count(&usage["input_tokens"]).saturating_sub(cache_read).saturating_sub(cache_write);
    Usage { input, output: count(&usage["output_tokens"]), cache_read, cache_write }
}

fn event(at: &Line, event: &Value, context: &mut Context) -> Option<Value> {
    let item = &event["item"];
    match (event["type"].as_str()?, item["type"].as_str()) {
        ("item_completed", Some("UserMessage")) => Some(at.prompt(&text_in(&item["content"]))),
        ("item_completed", Some("AgentMessage")) => {
            words(at, &text_in(&item["content"]), true, context)
        }
        // Older Codex versions have a separate event type for each kind of message.
        ("user_message", _) => Some(at.prompt(&text_in(&event["message"]))),
        ("agent_message", _) => words(at, &text_in(&event["message"]), true, context),
        _ => None,
    }
}

fn item(at: &Line, item: &Value, context: &mut Context) -> Option<Value> {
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
        "message" if item["role"] == "assistant" => {
            words(at, &text_in(&item["content"]), false, context)
        }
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
    let bare = line.get("instructions").map(|_| line);
    let meta = Some(&line["payload"]).filter(|_| line["type"] == "session_meta").or(bare)?;
    let subagent = owned(&meta["parent_thread_id"]).map(|parent| Subagent {
        parent: owned(&meta["session_id"]).filter(|id| meta["id"] != **id).or(Some(parent)),
        kind: owned(&meta["source"]["subagent"]["thread_spawn"]["agent_role"])
            .or(Some("default".into())),
        ..Subagent::default()
    });
    Some(Origin { id: owned(&meta["id"])?, subagent })
}

/// The lines of a session that the very first Codex kept as one object.
pub fn lines_of(whole: &Value) -> Option<(Origin, Vec<Value>)> {
    let header = with(json!({"timestamp": null, "instructions": null}), whole["session"].clone());
    let items = whole["items"].as_array()?.iter().cloned();
    Some((origin(&header)?, [header].into_iter().chain(items).collect()))
}
