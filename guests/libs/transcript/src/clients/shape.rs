//! Builds records in Claude Code's shape.

use hookhost_common::tools;
use serde_json::{Value, json};

use crate::usage::Usage;

/// The input keys that the counts depend on.
const COUNTED_KEYS: [&str; 4] = ["command", "file_path", "skill", "subagent_type"];

/// The id and time of the source line, which every record built from it shares.
pub struct Line {
    pub id: String,
    pub time: Value,
}

impl Line {
    pub fn new(id: &Value, time: &Value) -> Self {
        Self { id: id.as_str().unwrap_or_default().into(), time: time.clone() }
    }

    /// A record with no message, only these top-level fields.
    pub fn facts(&self, fields: Value) -> Value {
        with(json!({"timestamp": self.time}), fields)
    }

    pub fn prompt(&self, text: &str) -> Value {
        self.record("user", "prompt", text.into())
    }

    /// A user message that the client generated.
    pub fn note(&self, text: &str) -> Value {
        with(self.record("user", "note", text.into()), json!({"isMeta": true}))
    }

    /// An empty assistant record that counts as one reply.
    pub fn reply(&self, model: &Value) -> Value {
        let mut record = self.record("assistant", "reply", Value::Null);
        record["message"]["model"] = model.clone();
        record
    }

    /// `usage.input` must exclude cached tokens, as it does in Claude Code's records.
    pub fn tokens(&self, model: &Value, usage: Usage) -> Value {
        let mut record = self.part("tokens", Value::Null);
        record["message"]["model"] = model.clone();
        // The meter counts a repeat of this record only for what it adds.
        record["message"]["id"] =
            (!self.id.is_empty()).then(|| format!("{} {} tokens", self.id, self.time)).into();
        record["message"]["usage"] = json!({
            "input_tokens": usage.input,
            "output_tokens": usage.output,
            "cache_read_input_tokens": usage.cache_read,
            "cache_creation_input_tokens": usage.cache_write,
        });
        record
    }

    pub fn words(&self, text: &str) -> Option<Value> {
        (!text.is_empty()).then(|| self.part("words", text.into()))
    }

    pub fn thinking(&self, text: &str) -> Option<Value> {
        let block = json!([{"type": "thinking", "thinking": text}]);
        (!text.is_empty()).then(|| self.part("thinking", block))
    }

    pub fn call(&self, id: &Value, name: &Value, input: &Value) -> Value {
        let (name, input) = common_call(name.as_str().unwrap_or("unknown"), input);
        let block = json!({"type": "tool_use", "id": id, "name": name, "input": input});
        self.part(&format!("call {id}"), json!([block]))
    }

    pub fn result(&self, id: &Value, text: &str, is_error: bool) -> Value {
        let block = json!({"type": "tool_result", "tool_use_id": id, "content": text, "is_error": is_error});
        self.record("user", &format!("result {id}"), json!([block]))
    }

    fn part(&self, name: &str, content: Value) -> Value {
        with(self.record("assistant", name, content), json!({"isPart": true}))
    }

    fn record(&self, kind: &str, name: &str, content: Value) -> Value {
        let uuid = (!self.id.is_empty()).then(|| format!("{} {name}", self.id));
        self.facts(json!({"type": kind, "uuid": uuid, "message": {"content": content}}))
    }
}

pub fn with(mut record: Value, fields: Value) -> Value {
    if let (Some(record), Value::Object(fields)) = (record.as_object_mut(), fields) {
        record.extend(fields);
    }
    record
}

/// The text of `content`, which is a string or a list of parts.
pub fn text_in(content: &Value) -> String {
    let parts = items(content).filter_map(|part| part["text"].as_str());
    content.as_str().into_iter().chain(parts).collect::<Vec<_>>().join("\n")
}

pub fn hash(text: &str) -> u64 {
    xxhash_rust::xxh64::xxh64(text.as_bytes(), 0)
}

pub fn count(number: &Value) -> u64 {
    number.as_u64().unwrap_or_default()
}

fn common_call<'a>(native: &'a str, input: &Value) -> (&'a str, Value) {
    let all = || tools::ALL.into_iter().flatten();
    let name = all().find(|tool| tool.0 == native).map_or(native, |tool| tool.1);
    let mut input = match input {
        Value::Object(fields) => fields.clone(),
        other => [("input".to_owned(), other.clone())].into_iter().collect(),
    };
    let keys = all().filter(|tool| tool.1 == name).flat_map(|tool| tool.2);
    for (own, common) in keys.filter(|(_, common)| COUNTED_KEYS.contains(common)) {
        if let Some(value) = input.remove(*own) {
            input.insert((*common).into(), value);
        }
    }
    if native == "apply_patch" {
        let lines = input.values().filter_map(Value::as_str).flat_map(str::lines);
        let paths = lines.filter_map(tools::patch_header).map(|(_, path)| path).collect();
        input.insert("file_paths".into(), paths);
    }
    (name, input.into())
}

pub fn owned(text: &Value) -> Option<String> {
    text.as_str().filter(|text| !text.is_empty()).map(String::from)
}

pub fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
