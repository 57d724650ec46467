//! OpenCode. It has no command hooks, so `plugin.js` forwards each plugin hook unchanged, with
//! the session that the hook belongs to.

mod plugin;

use std::path::PathBuf;

use hookhost_common::tools;
use hookhost_event::Kind::{Ask, Context, Deny, Message, Replace, Rewrite};
use hookhost_event::catalog::*;
use hookhost_event::{Answer, Payload};
use hookhost_repo::Places;
use serde_json::{Value, json};

use self::plugin::{Files, Plugin};
use crate::client::Client;
use crate::history::History;
use crate::protocol::{Protocol, Reply};
use crate::registration::folder_from;
use crate::translate::{self, Draft, IN_SUBAGENT_PROMPT, NativeAnswer, object, text_in};
use crate::vocabulary::{EventRow, Vocabulary};

/// Any other name with an underscore is an MCP tool, `SERVER_TOOL`.
const OWN_TOOLS_WITH_UNDERSCORES: &[&str] = &["plan_enter", "plan_exit"];

static VOCABULARY: Vocabulary = Vocabulary {
    client: "opencode",
    events: &[
        EventRow(PRE_TOOL_USE, "tool.execute.before", &[Deny, Ask, Rewrite, Message]),
        EventRow(POST_TOOL_USE, "tool.execute.after", &[Deny, Replace, Context, Message]),
        EventRow(POST_TOOL_USE_FAILURE, "message.part.updated", &[Message]),
        EventRow(USER_PROMPT_SUBMIT, "chat.message", &[Deny, Context, Message]),
        EventRow(USER_PROMPT_EXPANSION, "command.execute.before", &[Message]),
        EventRow(SESSION_START, "session.created", &[Context, Message]),
        EventRow(SUBAGENT_START, "session.created", &[Context]),
        EventRow(STOP, "session.idle", &[Message]),
        EventRow(SUBAGENT_STOP, "session.idle", &[]),
        EventRow(SESSION_END, "dispose", &[]),
    ],
    tools: tools::OPENCODE,
    replaces_only_mcp_output: false,
};

pub static CLIENT: Client = Client {
    name: VOCABULARY.client,
    program: "opencode",
    agent_variable: "OPENCODE_PID",
    reads_claude_settings: false,
    vocabulary: Some(&VOCABULARY),
    protocol: &OpenCode,
    registration: &Files,
    format: &Plugin(&VOCABULARY),
    history: &OpenCode,
    project_folder: ".opencode",
    controls: &["plugins", "plugin", "opencode.json", "opencode.jsonc"],
    notes: &["AGENTS.md", "~/.local/share/opencode/plans"],
    off_switch: Some("--pure"),
    project_variables: &[],
    prompt_options: &[],
};

struct OpenCode;

impl Protocol for OpenCode {
    fn decode(&self, sent: Payload, given_event: Option<&str>) -> Result<Payload, String> {
        translate::decode(&VOCABULARY, &sent, given_event, translate)
    }

    fn start_folder(&self, payload: &Payload) -> Option<PathBuf> {
        payload.field("directory").or_else(|| std::env::current_dir().ok())
    }

    /// The plugin throws `error`, and applies the rest.
    fn encode(&self, answer: &Answer, payload: &Payload) -> Reply {
        let answer = NativeAnswer::of(answer, payload, &VOCABULARY, false);
        Reply::json(object(
            json!({"error": answer.deny, "args": answer.input, "output": answer.output, "context": answer.context, "message": answer.message}),
        ))
    }
}

/// OpenCode keeps sessions in a database that also holds credentials, so it is named and never read.
impl History for OpenCode {
    fn strays(&self, places: &Places) -> Vec<PathBuf> {
        let database =
            folder_from("XDG_DATA_HOME", ".local/share", places).join("opencode/opencode.db");
        Vec::from_iter(database.exists().then_some(database))
    }
}

fn translate(draft: &mut Draft) {
    let (mut input, output, messages) =
        (draft.take("input"), draft.take("output"), draft.take("messages"));
    let mut hook = draft.take("hook");
    // The client wraps the events that it does not await in an `event` envelope.
    if hook == "event" && input["event"].is_object() {
        (hook, input) = (input["event"]["type"].clone(), input["event"]["properties"].clone());
    }
    let session =
        Some(draft.take("session")).filter(Value::is_object).unwrap_or(input["info"].clone());
    let id = session.get("id").unwrap_or(&input["sessionID"]).clone();
    let is_subagent = session["parentID"].is_string();
    draft.set("session_id", if is_subagent { session["parentID"].clone() } else { id.clone() });
    if is_subagent {
        draft.set("agent_id", id);
        draft.set("agent_type", session["agent"].clone());
    }
    draft.set("cwd", draft.original["directory"].clone());
    // There is no file to read, so the archiver and the budget get the messages from the payload.
    let title = messages
        .is_array()
        .then(|| json!({"type": "ai-title", "aiTitle": session["title"]}))
        .filter(|_| session["title"].is_string());
    draft.set(
        "transcript_records",
        messages.as_array().into_iter().flatten().cloned().chain(title).collect::<Value>(),
    );
    draft.original.as_object_mut().map(|fields| fields.shift_remove("messages"));

    let native = hook.as_str().unwrap_or_default();
    let event = match native {
        "session.created" if is_subagent => SUBAGENT_START,
        "session.idle" | "dispose" if is_subagent => SUBAGENT_STOP,
        "chat.message" if is_subagent => IN_SUBAGENT_PROMPT,
        "message.part.updated" if input["part"]["state"]["status"] != "error" => "PartUpdated",
        _ => native,
    };
    if !event.is_empty() {
        draft.set("hook_event_name", event);
    }
    match native {
        "tool.execute.before" => translate_call(draft, &input, &output["args"]),
        "tool.execute.after" => {
            translate_call(draft, &input, &input["args"]);
            draft.set_response(output.get("content").unwrap_or(&output["output"]));
        }
        "message.part.updated" => {
            translate_call(draft, &input["part"], &input["part"]["state"]["input"]);
            draft.set("error", input["part"]["state"]["error"].clone());
        }
        "chat.message" => {
            let parts = output["parts"].as_array().into_iter().flatten();
            let typed = parts.filter(|part| part["type"] == "text" && part["synthetic"] != true);
            draft.set("prompt", text_in(&typed.cloned().collect()));
            draft.set("prompt_id", output["message"]["id"].clone());
        }
        "command.execute.before" => {
            draft.set("command_name", input["command"].clone());
            draft.set("command_args", input["arguments"].clone());
        }
        "session.created" => draft.set("source", "startup"),
        _ => {}
    }
}

fn translate_call(draft: &mut Draft, call: &Value, arguments: &Value) {
    let Some(tool) = call["tool"].as_str() else { return };
    draft.set("tool_use_id", call["callID"].clone());
    if tool == "bash" {
        draft.enter(&arguments["workdir"]);
    }
    match tool.split_once('_').filter(|_| !OWN_TOOLS_WITH_UNDERSCORES.contains(&tool)) {
        _ if tool == "apply_patch" => draft.set_patch(&arguments["patchText"]),
        Some((server, name)) => draft.set_mcp_tool(server, name, arguments.clone()),
        None => draft.set_tool(tool, arguments.clone()),
    }
}
