//! OpenCode keeps no transcript file. Its archive has one line for each message, with its parts.

use hookhost_sdk::time;
use serde_json::{Value, json};

use super::format::{Context, Format, Origin, Subagent};
use super::shape::{Line, count, hash, items, owned, text_in, with};
use crate::usage::Usage;

pub const FORMAT: Format = Format {
    client: "opencode",
    recognises: |fields| fields.has("info") && fields.has("parts"),
    line_id: |fields| fields.get("info").fields().get("id"),
    records,
    origin: |line| Some(Origin { id: owned(&line["info"]["sessionID"])?, subagent: None }),
};

/// A fork gives the messages that it copies new ids, so a record goes by its time and its content.
fn records(line: &Value, _: &mut Context) -> Vec<Value> {
    let mut records = records_by_id(line);
    if line["info"]["time"]["created"].is_u64() {
        for record in &mut records {
            let content = ["content", "model", "usage"].map(|key| &record["message"][key]);
            record["uuid"] = format!("{:x}", hash(&json!(content).to_string())).into();
        }
    }
    records
}

fn records_by_id(line: &Value) -> Vec<Value> {
    let info = &line["info"];
    let created = info["time"]["created"].as_u64().map(|ms| time::format(time::from_ms(ms)));
    let at = Line::new(&info["id"], &created.into());
    let text_of = |kind: &str, is_synthetic: bool| {
        let fits =
            |part: &&Value| part["type"] == kind && (part["synthetic"] == true) == is_synthetic;
        text_in(&items(&line["parts"]).filter(fits).cloned().collect())
    };
    let (said, added) = (text_of("text", false), text_of("text", true));
    if info["role"] == "user" {
        let prompt = (!said.is_empty()).then(|| at.prompt(&said));
        return prompt.into_iter().chain((!added.is_empty()).then(|| at.note(&added))).collect();
    }
    let folder = json!({"cwd": info["path"]["cwd"]});
    let mut records = vec![with(at.reply(&info["modelID"]), folder)];
    records.extend(at.thinking(&text_of("reasoning", false)));
    records.extend(at.words(&said));
    for part in items(&line["parts"]).filter(|part| part["type"] == "tool") {
        records.push(at.call(&part["callID"], &part["tool"], &part["state"]["input"]));
        records.extend(result(&at, part));
    }
    // An unfinished message is sent again later, with its token counts.
    let usage = usage(&info["tokens"]);
    records.extend((usage != Usage::default()).then(|| at.tokens(&info["modelID"], usage)));
    records
}

fn result(at: &Line, part: &Value) -> Option<Value> {
    let state = &part["state"];
    let text = text_in(state.get("output").or(state.get("error"))?);
    let agent = json!({"toolUseResult": {"agentId": state["metadata"]["sessionId"]}});
    Some(with(at.result(&part["callID"], &text, state["status"] == "error"), agent))
}

fn usage(tokens: &Value) -> Usage {
    Usage {
        input: count(&tokens["input"]),
        output: count(&tokens["output"]).saturating_add(count(&tokens["reasoning"])),
        cache_read: count(&tokens["cache"]["read"]),
        cache_write: count(&tokens["cache"]["write"]),
    }
}

/// The lines of what `opencode export` prints.
pub fn lines_of(export: &Value) -> Option<(Origin, Vec<Value>)> {
    let (info, messages) = (&export["info"], export["messages"].as_array()?);
    let subagent = owned(&info["parentID"]).map(|parent| Subagent {
        parent: Some(parent),
        kind: owned(&info["agent"]),
        ..Subagent::default()
    });
    let title = owned(&info["title"]).map(|title| json!({"type": "ai-title", "aiTitle": title}));
    let lines = messages.iter().cloned().chain(title).collect();
    Some((Origin { id: owned(&info["id"])?, subagent }, lines))
}
