//! A tool call from a transcript, as the event that came before it.

use hookhost_event::Payload;
use hookhost_event::catalog::PRE_TOOL_USE;
use serde_json::{Value, json};

use crate::client::Client;
use crate::translate::{self, Draft};

impl Client {
    /// `tool` and `input` are in the client's own words. The event belongs to no known session.
    pub fn event_before(&self, tool: &str, input: Value, cwd: &str) -> Result<Payload, String> {
        let sent = Payload::of(&json!({
            "hook_event_name": PRE_TOOL_USE,
            "cwd": cwd,
            "tool_name": tool,
            "tool_input": input,
        }));
        match self.vocabulary {
            None => Ok(sent),
            Some(vocabulary) => translate::decode(vocabulary, &sent, None, translate),
        }
    }
}

fn translate(draft: &mut Draft) {
    let (tool, mut input) =
        (draft.text("tool_name").unwrap_or_default().to_owned(), draft.take("tool_input"));
    let is_a_patch = |value: &&Value| {
        value.as_str().is_some_and(|text| text.trim_start().starts_with("*** Begin Patch"))
    };
    let texts = [&input["input"], &input["patch"], &input["patchText"], &input];
    if let Some(patch) = texts.into_iter().find(is_a_patch) {
        return draft.set_patch(patch);
    }
    // Older versions of Codex give a command as a list of words.
    if let Some(words) = input["command"].as_array() {
        input["command"] = shlex::try_join(words.iter().filter_map(Value::as_str)).ok().into();
    }
    if input.get("command").or(input.get("cmd")).is_some() {
        ["workdir", "dir_path", "working_directory"]
            .iter()
            .for_each(|key| draft.enter(&input[key]));
    }
    draft.set_tool(&tool, input);
}
