//! OpenCode. It has no command hooks, so `plugin.js` passes its plugin hooks on as they are, with
//! the session that each belongs to.

mod plugin;

use std::path::PathBuf;

use hookhost_event::Kind::{Ask, Context, Deny, Message, Replace, Rewrite};
use hookhost_event::Payload;
use hookhost_event::catalog::*;
use hookhost_repo::Places;
use serde_json::{Value, json};

use crate::Standby;
use crate::dialect::registration::Format;
use crate::dialect::{
    self, Common, Dialect, EventRow, IN_SUBAGENT_PROMPT, Said, Tool, object, text_in,
};

const PATH: (&str, &str) = ("filePath", "file_path");
/// Any other name with an underscore is a server's, and then its tool's.
const OWN_TOOLS_WITH_UNDERSCORES: &[&str] = &["plan_enter", "plan_exit"];

pub static OPENCODE: &Dialect = &Dialect {
    name: "opencode",
    program: "opencode",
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
    tools: &[
        Tool("bash", "Bash", &[]),
        Tool("read", "Read", &[PATH]),
        Tool("write", "Write", &[PATH]),
        Tool(
            "edit",
            "Edit",
            &[
                PATH,
                ("oldString", "old_string"),
                ("newString", "new_string"),
                ("replaceAll", "replace_all"),
            ],
        ),
        Tool("grep", "Grep", &[("include", "glob")]),
        Tool("glob", "Glob", &[]),
        Tool("skill", "Skill", &[("name", "skill")]),
        Tool("task", "Agent", &[]),
        Tool("webfetch", "WebFetch", &[]),
        Tool("websearch", "WebSearch", &[]),
        Tool("todowrite", "TodoWrite", &[]),
    ],
    can_prompt: false,
    reads_claude_settings: false,
    agent_variable: "OPENCODE_PID",
    recognises: |_| false,
    translate,
    start_folder: |payload| payload.field("directory").or_else(|| std::env::current_dir().ok()),
    complete: |payload, _| payload,
    implied_events: |_, _| Vec::new(),
    spell,
    can_replace: |_| true,
    user_folder,
    project_folder: ".opencode",
    settings_file,
    standby: |places| {
        Some(Standby {
            file: user_folder(places).join("plugins/hookhost-standby.js"),
            manifest: None,
        })
    },
    format: Format::Generated { write: plugin::write, read: plugin::read },
    obstacles: plugin::obstacles,
    controls: &["plugins", "plugin", "opencode.json", "opencode.jsonc"],
    notes: &["AGENTS.md", "~/.local/share/opencode/plans"],
    off_switch: Some("--pure"),
    other_controls: |places| {
        ["opencode.json", "opencode.jsonc"].map(|name| places.project.join(name)).into()
    },
    // Its sessions are rows in a database that holds credentials too.
    history_folder: None,
    past_folders: |_, _| Vec::new(),
    past_transcripts: |_, _| Vec::new(),
};

fn user_folder(places: &Places) -> PathBuf {
    dialect::folder_from("XDG_CONFIG_HOME", ".config", places).join("opencode")
}

fn settings_file(places: &Places, is_users: bool) -> PathBuf {
    if is_users { user_folder(places) } else { places.project.join(".opencode") }
        .join("plugins/hookhost.js")
}

fn translate(common: &mut Common) {
    let (mut input, output, messages) =
        (common.take("input"), common.take("output"), common.take("messages"));
    let mut hook = common.take("hook");
    // The client's own envelope, for the events that it does not await.
    if hook == "event" && input["event"].is_object() {
        (hook, input) = (input["event"]["type"].clone(), input["event"]["properties"].clone());
    }
    let session =
        Some(common.take("session")).filter(Value::is_object).unwrap_or(input["info"].clone());
    let id = session.get("id").unwrap_or(&input["sessionID"]).clone();
    let is_subagent = session["parentID"].is_string();
    common.set("session_id", if is_subagent { session["parentID"].clone() } else { id.clone() });
    if is_subagent {
        common.set("agent_id", id);
        common.set("agent_type", session["agent"].clone());
    }
    common.set("cwd", common.original["directory"].clone());
    // There is no file to read, so the archiver gets the messages from the payload.
    let title = messages
        .is_array()
        .then(|| json!({"type": "ai-title", "aiTitle": session["title"]}))
        .filter(|_| session["title"].is_string());
    common.set(
        "transcript_records",
        messages.as_array().into_iter().flatten().cloned().chain(title).collect::<Value>(),
    );
    common.original.as_object_mut().map(|fields| fields.shift_remove("messages"));

    let native = hook.as_str().unwrap_or_default();
    let event = match native {
        "session.created" if is_subagent => SUBAGENT_START,
        "session.idle" | "dispose" if is_subagent => SUBAGENT_STOP,
        "chat.message" if is_subagent => IN_SUBAGENT_PROMPT,
        "message.part.updated" if input["part"]["state"]["status"] != "error" => "PartUpdated",
        _ => native,
    };
    if !event.is_empty() {
        common.set("hook_event_name", event);
    }
    match native {
        "tool.execute.before" => translate_call(common, &input, &output["args"]),
        "tool.execute.after" => {
            translate_call(common, &input, &input["args"]);
            common.set_response(output.get("content").unwrap_or(&output["output"]));
        }
        "message.part.updated" => {
            translate_call(common, &input["part"], &input["part"]["state"]["input"]);
            common.set("error", input["part"]["state"]["error"].clone());
        }
        "chat.message" => {
            let typed = output["parts"]
                .as_array()
                .into_iter()
                .flatten()
                .filter(|part| part["type"] == "text" && part["synthetic"] != true);
            common.set("prompt", text_in(&typed.cloned().collect()));
            common.set("prompt_id", output["message"]["id"].clone());
        }
        "command.execute.before" => {
            common.set("command_name", input["command"].clone());
            common.set("command_args", input["arguments"].clone());
        }
        "session.created" => common.set("source", "startup"),
        _ => {}
    }
}

fn translate_call(common: &mut Common, call: &Value, arguments: &Value) {
    let Some(tool) = call["tool"].as_str() else { return };
    common.set("tool_use_id", call["callID"].clone());
    if tool == "bash" {
        common.enter(&arguments["workdir"]);
    }
    match tool.split_once('_').filter(|_| !OWN_TOOLS_WITH_UNDERSCORES.contains(&tool)) {
        _ if tool == "apply_patch" => common.set_patch(&arguments["patchText"]),
        Some((server, name)) => common.set_mcp_tool(server, name, arguments.clone()),
        None => common.set_tool(tool, arguments.clone()),
    }
}

/// The plugin throws `error`, and applies the rest.
fn spell(said: &Said, _: &Payload) -> Value {
    object(
        json!({"error": said.deny, "args": said.input, "output": said.output, "context": said.context, "message": said.message}),
    )
}
