//! Gemini CLI writes a message again each time that one of its calls makes progress. The records
//! of each copy have the same ids, and so count once.

use serde_json::{Value, json};

use super::format::{Context, Format, Origin, Subagent};
use super::shape::{Line, count, items, owned, text_in, with};
use crate::usage::Usage;

pub const FORMAT: Format = Format {
    client: "gemini",
    recognises: |fields| {
        let is_message = ["id", "type", "content"].iter().all(|key| fields.has(key));
        is_message || fields.has("projectHash") || fields.has("$set")
    },
    line_id: |fields| fields.get("id"),
    records,
    origin,
};

fn records(line: &Value, _: &mut Context) -> Vec<Value> {
    let (at, text) = (Line::new(&line["id"], &line["timestamp"]), text_in(&line["content"]));
    match line["type"].as_str() {
        Some("gemini") => reply(&at, line, &text),
        // A call's result is repeated as a message with no text.
        Some(_) if text.is_empty() || text.starts_with("<session_context>") => Vec::new(),
        Some("user") => vec![at.prompt(&text)],
        Some(_) => vec![at.note(&text)],
        None if line["$set"]["summary"].is_string() => {
            vec![json!({"type": "ai-title", "aiTitle": line["$set"]["summary"]})]
        }
        None => vec![json!({"timestamp": line["startTime"]})],
    }
}

fn reply(at: &Line, message: &Value, text: &str) -> Vec<Value> {
    let thoughts =
        items(&message["thoughts"]).filter_map(|thought| thought["description"].as_str());
    let mut records = vec![at.reply(&message["model"])];
    records.extend(at.thinking(&thoughts.collect::<Vec<_>>().join("\n")));
    records.extend(at.words(text));
    if let Some(tokens) = message.get("tokens").filter(|tokens| tokens.is_object()) {
        let [input, output, cached, thoughts, tool] =
            ["input", "output", "cached", "thoughts", "tool"].map(|key| count(&tokens[key]));
        let usage = Usage {
            input: input.saturating_sub(cached).saturating_add(tool),
            output: output.saturating_add(thoughts),
            cache_read: cached,
            cache_write: 0,
        };
        records.push(at.tokens(&message["model"], usage));
    }
    for call in items(&message["toolCalls"]) {
        records.push(at.call(&call["id"], &call["name"], &call["args"]));
        records.extend(result(at, call));
    }
    records
}

fn result(at: &Line, call: &Value) -> Option<Value> {
    let status =
        call["status"].as_str().filter(|s| ["success", "error", "cancelled"].contains(s))?;
    let response = &call["result"][0]["functionResponse"]["response"];
    let text = text_in(response.get("output").unwrap_or(&response["error"]));
    let agent = json!({
        "toolUseResult": {"agentId": call["agentId"]},
        "answeringAgentType": call["args"]["agent_name"],
    });
    Some(with(at.result(&call["id"], &text, status != "success"), agent))
}

/// A subagent's parent is left unset, since only the folder of its file names the session.
fn origin(line: &Value) -> Option<Origin> {
    let subagent = (line["kind"] == "subagent").then(Subagent::default);
    Some(Origin { id: owned(&line["sessionId"])?, subagent })
}

/// The lines of a session that an older Gemini CLI kept as one object: a header, and its messages.
pub fn lines_of(session: &Value) -> Option<(Origin, Vec<Value>)> {
    let mut header = session.as_object().filter(|keys| keys.contains_key("projectHash"))?.clone();
    let Value::Array(messages) = header.remove("messages")? else { return None };
    let title = header.remove("summary").map(|summary| json!({"$set": {"summary": summary}}));
    let lines = [header.into()].into_iter().chain(messages).chain(title);
    Some((origin(session)?, lines.collect()))
}
