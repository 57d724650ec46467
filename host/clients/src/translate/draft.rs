//! A payload that is being translated into the common shape.

use std::path::Path;

use hookhost_common::tools::Tool;
use hookhost_event::Payload;
use serde_json::{Map, Value, json};

use super::patch;
use crate::protocol::not_an_object;
use crate::vocabulary::{CALLS, DELETES, INPUT_ERROR, Vocabulary};

/// A subagent's prompt has its own event: it is not the user's prompt, and starts no user turn.
pub const IN_SUBAGENT_PROMPT: &str = "SubagentPrompt";

pub struct Draft {
    vocabulary: &'static Vocabulary,
    pub original: Value,
    /// Starts as a copy of the original, so that unknown fields reach the guests.
    fields: Map<String, Value>,
    calls: Vec<Value>,
}

/// The text of a tool's output, which may be a string, a list of parts or an object around them.
pub fn text_in(output: &Value) -> String {
    match output {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(parts) => parts.iter().map(text_in).collect::<Vec<_>>().join("\n"),
        _ => ["text", "stdout", "content"]
            .iter()
            .find_map(|key| output.get(key))
            .map_or_else(|| output.to_string(), text_in),
    }
}

/// `translate` puts the fields into the common shape, and may leave the event its native name.
pub fn decode(
    vocabulary: &'static Vocabulary,
    sent: &Payload,
    given_event: Option<&str>,
    translate: fn(&mut Draft),
) -> Result<Payload, String> {
    let fields: Map<String, Value> = serde_json::from_str(sent.json()).map_err(not_an_object)?;
    let mut draft =
        Draft { vocabulary, original: fields.clone().into(), fields, calls: Vec::new() };
    for reserved in [CALLS, INPUT_ERROR] {
        draft.take(reserved);
    }
    if draft.text("hook_event_name").is_none() {
        draft.set("hook_event_name", given_event);
    }
    translate(&mut draft);
    let event = draft.text("hook_event_name").ok_or("the payload does not name its event")?;
    draft.set("hook_event_name", vocabulary.common_name(event).to_owned());
    Ok(draft.finish())
}

impl Draft {
    /// A top-level string that is not empty.
    pub fn text(&self, key: &str) -> Option<&str> {
        self.fields.get(key)?.as_str().filter(|text| !text.is_empty())
    }

    pub fn has(&self, key: &str) -> bool {
        self.fields.contains_key(key)
    }

    pub fn event(&self) -> String {
        self.text("hook_event_name").unwrap_or_default().into()
    }

    /// Null removes the field.
    pub fn set(&mut self, key: &str, value: impl Into<Value>) {
        match value.into() {
            Value::Null => drop(self.take(key)),
            value => drop(self.fields.insert(key.into(), value)),
        }
    }

    pub fn take(&mut self, key: &str) -> Value {
        self.fields.shift_remove(key).unwrap_or_default()
    }

    pub fn rename(&mut self, pairs: &[(&str, &str)]) {
        rename(&mut self.fields, pairs.iter().copied());
    }

    /// Sets the working directory to the folder that a call names, if any.
    pub fn enter(&mut self, folder: &Value) {
        if let Some(folder) = folder.as_str().filter(|folder| !folder.is_empty()) {
            self.set("cwd", self.absolute(folder));
        }
    }

    pub fn absolute(&self, path: &str) -> String {
        let cwd = self.text("cwd").map(Into::into).or_else(|| std::env::current_dir().ok());
        match cwd.filter(|_| !path.starts_with("~/")) {
            Some(cwd) => Path::join(&cwd, path).to_string_lossy().into_owned(),
            None => path.into(),
        }
    }

    /// Sets the call by the vocabulary's table. A tool that is not in it keeps its name and input.
    pub fn set_tool(&mut self, name: &str, mut input: Value) {
        let Some(Tool(_, common, keys)) = self.vocabulary.tools.iter().find(|tool| tool.0 == name)
        else {
            return self.set_call(name, input);
        };
        if let Some(fields) = input.as_object_mut() {
            rename(fields, keys.iter().copied());
        }
        for key in ["file_path", "path"] {
            if let Some(path) = input.get(key).and_then(Value::as_str) {
                input[key] = self.absolute(path).into();
            }
        }
        let needed = match *common {
            "Bash" | "PowerShell" => "command",
            "Read" | "Write" | "Edit" => "file_path",
            _ => "",
        };
        if !needed.is_empty() && !input[needed].is_string() {
            self.set(INPUT_ERROR, format!("the call of `{name}` has no {needed} that is text"));
        }
        self.set_call(*common, input);
    }

    pub fn set_mcp_tool(&mut self, server: &str, tool: &str, input: Value) {
        self.set_call(format!("mcp__{server}__{tool}"), input);
    }

    fn set_call(&mut self, name: impl Into<Value>, input: Value) {
        self.set("tool_name", name);
        self.set("tool_input", input);
    }

    pub fn set_patch(&mut self, text: &Value) {
        let changes = patch::changes(text.as_str().unwrap_or_default());
        let calls: Vec<Value> =
            changes.into_iter().map(|change| change.as_call(|path| self.absolute(path))).collect();
        // The whole call is named after its most destructive part: a Write, if there is one.
        match calls.iter().find(|call| call["tool_name"] == "Write").or(calls.first()).cloned() {
            Some(mut call) => {
                call["tool_input"]["patch"] = text.clone();
                self.set_call(call["tool_name"].take(), call["tool_input"].take());
            }
            None => {
                self.set_call("Edit", json!({"patch": text}));
                self.set(INPUT_ERROR, "the patch names no file");
            }
        }
        self.calls = calls;
    }

    /// Repeats the current call for each of `paths`, with the path in the input field `key`.
    pub fn repeat_for_paths(&mut self, key: &str, paths: &[String]) {
        let call = json!({"tool_name": self.fields.get("tool_name"), "tool_input": self.fields.get("tool_input")});
        for path in paths.iter().filter(|_| call["tool_input"].is_object()) {
            let mut call = call.clone();
            call["tool_input"][key] = self.absolute(path).into();
            self.calls.push(call);
        }
    }

    /// Marks the current `Write` call as a deletion.
    pub fn mark_as_deletion(&mut self) {
        self.calls = vec![
            json!({"tool_name": "Write", "tool_input": self.fields.get("tool_input"), DELETES: true}),
        ];
    }

    /// Must be called after the tool is set.
    pub fn set_response(&mut self, output: &Value) {
        let response = match self.text("tool_name").unwrap_or_default() {
            "Bash" | "PowerShell" => {
                json!({"stdout": text_in(output), "stderr": "", "interrupted": false})
            }
            "Skill" => json!({"success": true}),
            _ => text_in(output).into(),
        };
        self.set("tool_response", response);
    }

    fn finish(mut self) -> Payload {
        self.set("client", self.vocabulary.client);
        let mut whole = Value::Object(self.fields);
        let part = |call: &Value| {
            let shared =
                whole.as_object().into_iter().flatten().filter(|(key, _)| *key != "tool_input");
            let mut part: Value = shared
                .chain(call.as_object().into_iter().flatten())
                .map(|(key, value)| (key.clone(), value.clone()))
                .collect();
            part[CALLS] = json!([call]);
            Payload::of(&part)
        };
        let parts = self.calls.iter().map(part).collect();
        if !self.calls.is_empty() {
            whole[CALLS] = self.calls.into();
        }
        whole["original"] = self.original;
        let mut payload = Payload::of(&whole);
        payload.parts = parts;
        payload
    }
}

pub(super) fn rename<'a>(
    fields: &mut Map<String, Value>,
    pairs: impl Iterator<Item = (&'a str, &'a str)>,
) {
    for (old, new) in pairs {
        if let Some(value) = fields.shift_remove(old) {
            fields.insert(new.into(), value);
        }
    }
}
