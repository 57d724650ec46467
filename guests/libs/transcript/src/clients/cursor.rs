//! Cursor does not document its transcripts. Its users report a `role` and a `message` per line.

use serde_json::Value;

use super::format::{Context, Format};
use super::shape::{Line, items, text_in};
use crate::json::Json;

pub const FORMAT: Format = Format {
    client: "cursor",
    recognises: |fields| fields.has("role") && fields.has("message") && !fields.has("type"),
    line_id: |_| Json::default(),
    records,
    origin: |_| None,
};

fn records(line: &Value, _: &mut Context) -> Vec<Value> {
    let (at, content) = (Line::new(&Value::Null, &line["timestamp"]), &line["message"]["content"]);
    if line["role"] == "user" {
        return vec![at.prompt(&text_in(content))];
    }
    let calls = items(content).filter(|block| block["type"] == "tool_use");
    let calls = calls.map(|call| at.call(&call["id"], &call["name"], &call["input"]));
    [at.reply(&Value::Null)].into_iter().chain(at.words(&text_in(content))).chain(calls).collect()
}
