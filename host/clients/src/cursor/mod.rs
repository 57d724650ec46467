//! Cursor, by its documentation and its users' reports. Only a deny is dependable, and silence may
//! count as a failure.

use std::path::{Path, PathBuf};
use std::time::Duration;

use hookhost_event::Kind::{Ask, Context, Deny, Replace, Rewrite};
use hookhost_event::Payload;
use hookhost_event::catalog::*;
use hookhost_repo::Places;
use serde_json::{Value, json};

use crate::dialect::registration::{Format, JsonHooks};
use crate::dialect::{Common, Dialect, EventRow, Said, Tool, object, plain_session_id, skills};

const TRANSCRIPTS: &str = "agent-transcripts";
/// Its names for MCP tools leave out the server.
const ANY_SERVER: &str = "cursor";

pub static CURSOR: &Dialect = &Dialect {
    name: "cursor",
    program: "cursor-agent",
    events: &[
        EventRow(PRE_TOOL_USE, "preToolUse", &[Deny, Ask, Rewrite]),
        EventRow(POST_TOOL_USE, "postToolUse", &[Deny, Replace, Context]),
        EventRow(POST_TOOL_USE_FAILURE, "postToolUseFailure", &[]),
        EventRow(USER_PROMPT_SUBMIT, "beforeSubmitPrompt", &[Deny, Context]),
        EventRow(STOP, "stop", &[Deny]),
        EventRow(SESSION_START, "sessionStart", &[Context]),
        EventRow(SESSION_END, "sessionEnd", &[]),
        EventRow(SUBAGENT_START, "subagentStart", &[]),
        EventRow(SUBAGENT_STOP, "subagentStop", &[Deny]),
        EventRow(PRE_COMPACT, "preCompact", &[]),
    ],
    tools: &[
        Tool("Shell", "Bash", &[]),
        Tool("Read", "Read", &[]),
        Tool("Write", "Write", &[]),
        Tool("Delete", "Write", &[]),
        Tool("StrReplace", "Edit", &[]),
        Tool("Grep", "Grep", &[("file_path", "path")]),
        Tool("Task", "Agent", &[]),
    ],
    can_prompt: false,
    reads_claude_settings: true,
    agent_variable: "CURSOR_AGENT",
    recognises: |fields| fields.contains_key("cursor_version"),
    translate,
    // The user's own hooks start in `~/.cursor`.
    start_folder: |payload| {
        let first_root =
            || Some(payload.field::<Vec<PathBuf>>("workspace_roots")?.first()?.clone());
        std::env::var_os("CURSOR_PROJECT_DIR").map(Into::into).or_else(first_root)
    },
    complete,
    implied_events: |payload, _| skills::loaded_by(payload),
    spell,
    can_replace: Payload::is_mcp_call,
    user_folder: |places| places.home.join(".cursor"),
    project_folder: ".cursor",
    settings_file: |places, is_users| {
        if is_users { &places.home } else { &places.project }.join(".cursor/hooks.json")
    },
    standby: |_| None,
    format: Format::Json(JsonHooks {
        has_groups: false,
        has_comments: false,
        timeout: ("timeout", Duration::from_secs(1)),
        if_missing: "{}",
        finish: |wanted, entry| {
            wanted.as_object_mut().map(|keys| keys.shift_remove("type"));
            if entry.fails_closed {
                wanted["failClosed"] = true.into();
            }
        },
    }),
    obstacles: |_| {
        let message = "Cursor runs a project's hooks only in a trusted workspace, and hookhost cannot see whether this is one";
        vec![
            hookhost_base::Diagnostic::warning("untrusted-folder", message)
                .fix("trust it when Cursor asks, and look for its calls in `hookhost log`"),
        ]
    },
    controls: &["hooks.json", "hooks"],
    notes: &["plans"],
    off_switch: None,
    other_controls: |_| vec!["/etc/cursor".into()],
    history_folder: Some("projects"),
    // A folder's name does not tell the path that it stands for.
    past_folders: |_, _| Vec::new(),
    past_transcripts,
};

fn translate(common: &mut Common) {
    let original = common.original.clone();
    let session = ["parent_conversation_id", "conversation_id"]
        .iter()
        .find_map(|key| common.text(key))
        .map(String::from);
    session.into_iter().for_each(|session| common.set("session_id", session));
    common.rename(&[
        ("subagent_id", "agent_id"),
        ("subagent_type", "agent_type"),
        ("error_message", "error"),
    ]);
    common.set("prompt_id", original["generation_id"].clone());
    common.set("stop_hook_active", original["loop_count"].as_u64().map(|count| count > 0));
    if common.text("transcript_path").is_none() {
        common.take("transcript_path");
    }
    common.set("cwd", original["workspace_roots"][0].clone());
    common.enter(&original["cwd"]);

    // `init` registers none of these three, and a user may have.
    let (tool, input) = match common.event().as_str() {
        "beforeShellExecution" => ("Shell".into(), json!({"command": original["command"]})),
        "beforeReadFile" => ("Read".into(), json!({"file_path": original["file_path"]})),
        "beforeMCPExecution" => (
            format!("MCP:{}", common.text("tool_name").unwrap_or_default()),
            unquoted(&original["tool_input"]),
        ),
        _ => {
            return translate_call(
                common,
                original["tool_name"].as_str(),
                unquoted(&original["tool_input"]),
            );
        }
    };
    common.set("hook_event_name", PRE_TOOL_USE);
    translate_call(common, Some(&tool), input);
}

fn translate_call(common: &mut Common, tool: Option<&str>, mut input: Value) {
    let Some(tool) = tool else { return };
    if tool == "Shell" {
        common.enter(
            ["cwd", "working_directory"]
                .iter()
                .map(|key| &input[key])
                .find(|folder| folder.as_str() > Some(""))
                .unwrap_or(&Value::Null),
        );
    } else if ["Read", "Write", "Delete", "StrReplace"].contains(&tool)
        && input["file_path"].is_null()
        && input["path"].is_string()
    {
        input["file_path"] = input["path"].clone();
    }
    match tool.strip_prefix("MCP:") {
        Some(name) => common.set_mcp_tool(ANY_SERVER, name, input),
        None if tool == "ApplyPatch" => common
            .set_patch(["patch", "input"].iter().find_map(|key| input.get(key)).unwrap_or(&input)),
        None => common.set_tool(tool, input),
    }
    if tool == "Delete" {
        common.mark_as_deletion();
    }
    if common.has("tool_output") {
        let output = common.take("tool_output");
        common.set_response(&unquoted(&output));
    }
}

/// Some of its fields hold JSON in a string.
fn unquoted(value: &Value) -> Value {
    value.as_str().and_then(|text| serde_json::from_str(text).ok()).unwrap_or_else(|| value.clone())
}

/// `transcript_path` is often null, though there is one.
fn complete(payload: Payload, places: &Places) -> Payload {
    let lacking = plain_session_id(&payload).filter(|_| payload.transcript_path().is_none());
    let folder =
        places.home.join(".cursor/projects").join(folder_name(&places.start)).join(TRANSCRIPTS);
    match lacking
        .map(|id| folder.join(id).join(format!("{id}.jsonl")))
        .filter(|path| path.is_file())
    {
        Some(path) => payload.with_field("transcript_path", &path.to_string_lossy().into()),
        None => payload,
    }
}

fn folder_name(project: &Path) -> String {
    let path = project.to_string_lossy();
    path.split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join("-")
}

fn past_transcripts(projects: &Path, places: &Places) -> Vec<PathBuf> {
    let folders = places
        .session_roots()
        .into_iter()
        .map(|root| projects.join(folder_name(&root)).join(TRANSCRIPTS));
    folders.filter(|folder| folder.is_dir()).collect()
}

fn spell(said: &Said, payload: &Payload) -> Value {
    let reason = &said.deny;
    let answer = object(match payload.event.as_str() {
        // Versions differ in which of the two messages the model gets.
        PRE_TOOL_USE => {
            json!({"permission": reason.as_ref().map(|_| "deny"), "user_message": reason, "agent_message": reason, "updated_input": said.input})
        }
        USER_PROMPT_SUBMIT => {
            json!({"continue": reason.as_ref().map(|_| false), "user_message": reason, "additional_context": said.context})
        }
        STOP | SUBAGENT_STOP => json!({"followup_message": reason}),
        _ => json!({
            "additional_context": said.context,
            "updated_mcp_tool_output": said.output.as_ref().map(|text| json!({"content": [{"type": "text", "text": text}]})),
        }),
    });
    if answer.is_null() { json!({}) } else { answer }
}
