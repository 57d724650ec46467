//! Cursor, based on its documentation and its users' reports. Only a deny is dependable, and empty
//! output may count as a failure.

use std::path::{Path, PathBuf};
use std::time::Duration;

use hookhost_base::Diagnostic;
use hookhost_common::tools;
use hookhost_event::Kind::{Ask, Context, Deny, Replace, Rewrite};
use hookhost_event::catalog::*;
use hookhost_event::{Answer, Payload};
use hookhost_repo::Places;
use serde_json::{Value, json};

use crate::client::Client;
use crate::history::{History, plain_session_id};
use crate::json_hooks::JsonHooks;
use crate::protocol::{Protocol, Reply};
use crate::registration::Registration;
use crate::translate::{self, Draft, NativeAnswer, object, skills};
use crate::vocabulary::{EventRow, Vocabulary};

/// A placeholder, because Cursor's MCP tool names omit the server.
const ANY_SERVER: &str = "cursor";

static VOCABULARY: Vocabulary = Vocabulary {
    client: "cursor",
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
    tools: tools::CURSOR,
    replaces_only_mcp_output: true,
};

pub static CLIENT: Client = Client {
    name: VOCABULARY.client,
    program: "cursor-agent",
    agent_variable: "CURSOR_AGENT",
    reads_claude_settings: true,
    vocabulary: Some(&VOCABULARY),
    protocol: &Cursor,
    registration: &Cursor,
    format: &JsonHooks {
        vocabulary: &VOCABULARY,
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
    },
    history: &Cursor,
    project_folder: ".cursor",
    controls: &["hooks.json", "hooks"],
    notes: &["plans"],
    off_switch: None,
    project_variables: &[],
    prompt_options: &[],
};

struct Cursor;

impl Protocol for Cursor {
    fn decode(&self, sent: Payload, given_event: Option<&str>) -> Result<Payload, String> {
        translate::decode(&VOCABULARY, &sent, given_event, translate)
    }

    fn recognises(&self, sent: &Payload) -> bool {
        sent.has("cursor_version")
    }

    /// The user's own hooks start in `~/.cursor`.
    fn start_folder(&self, payload: &Payload) -> Option<PathBuf> {
        let first_root =
            || Some(payload.field::<Vec<PathBuf>>("workspace_roots")?.first()?.clone());
        std::env::var_os("CURSOR_PROJECT_DIR").map(Into::into).or_else(first_root)
    }

    fn implied_events(&self, payload: &Payload, _: &Places) -> Vec<Payload> {
        skills::loaded_by(payload)
    }

    fn encode(&self, answer: &Answer, payload: &Payload) -> Reply {
        let answer = NativeAnswer::of(answer, payload, &VOCABULARY, false);
        let reason = &answer.deny;
        let spelled = object(match payload.event.as_str() {
            // Versions differ in which of the two messages the model gets.
            PRE_TOOL_USE => {
                json!({"permission": reason.as_ref().map(|_| "deny"), "user_message": reason, "agent_message": reason, "updated_input": answer.input})
            }
            USER_PROMPT_SUBMIT => {
                json!({"continue": reason.as_ref().map(|_| false), "user_message": reason, "additional_context": answer.context})
            }
            STOP | SUBAGENT_STOP => json!({"followup_message": reason}),
            _ => json!({
                "additional_context": answer.context,
                "updated_mcp_tool_output": answer.output.as_ref().map(|text| json!({"content": [{"type": "text", "text": text}]})),
            }),
        });
        Reply::json(if spelled.is_null() { json!({}) } else { spelled })
    }
}

impl Registration for Cursor {
    fn user_folder(&self, places: &Places) -> PathBuf {
        places.home.join(".cursor")
    }

    fn settings_file(&self, places: &Places, is_users: bool) -> PathBuf {
        if is_users { &places.home } else { &places.project }.join(".cursor/hooks.json")
    }

    fn controls(&self, _: &Places) -> Vec<PathBuf> {
        vec!["/etc/cursor".into()]
    }

    fn obstacles(&self, _: &Places, _: bool) -> Vec<Diagnostic> {
        let message = "Cursor runs a project's hooks only in a trusted workspace, and hookhost cannot see whether this is one";
        let fix = "trust it when Cursor asks, and look for its calls in `hookhost log`";
        vec![Diagnostic::warning("untrusted-folder", message).fix(fix)]
    }
}

/// The project's path cannot be recovered from a folder's name, so `past_folders` is empty.
impl History for Cursor {
    fn folders(&self, places: &Places) -> Vec<PathBuf> {
        vec![places.home.join(".cursor/projects")]
    }

    /// `transcript_path` is often null even though a transcript exists.
    fn locate(&self, payload: &Payload, places: &Places) -> Option<PathBuf> {
        let id = plain_session_id(payload).filter(|_| payload.transcript_path().is_none())?;
        let path = transcripts_of(&places.start, places).join(id).join(format!("{id}.jsonl"));
        path.is_file().then_some(path)
    }

    fn past_transcripts(&self, places: &Places) -> Vec<PathBuf> {
        let folders = places.session_roots().into_iter().map(|root| transcripts_of(&root, places));
        folders.filter(|folder| folder.is_dir()).collect()
    }
}

fn translate(draft: &mut Draft) {
    let original = draft.original.clone();
    if let Some(session) = draft.text("parent_conversation_id").or(draft.text("conversation_id")) {
        draft.set("session_id", session.to_owned());
    }
    draft.rename(&[
        ("subagent_id", "agent_id"),
        ("subagent_type", "agent_type"),
        ("error_message", "error"),
    ]);
    draft.set("prompt_id", original["generation_id"].clone());
    draft.set("stop_hook_active", original["loop_count"].as_u64().map(|count| count > 0));
    if draft.text("transcript_path").is_none() {
        draft.take("transcript_path");
    }
    draft.set("cwd", original["workspace_roots"][0].clone());
    draft.enter(&original["cwd"]);

    let input = unquoted(&original["tool_input"]);
    // `init` registers none of these three events, but a user may have registered them.
    let (tool, input) = match draft.event().as_str() {
        "beforeShellExecution" => ("Shell".into(), json!({"command": original["command"]})),
        "beforeReadFile" => ("Read".into(), json!({"file_path": original["file_path"]})),
        "beforeMCPExecution" => {
            (format!("MCP:{}", draft.text("tool_name").unwrap_or_default()), input)
        }
        _ => return translate_call(draft, original["tool_name"].as_str(), input),
    };
    draft.set("hook_event_name", PRE_TOOL_USE);
    translate_call(draft, Some(&tool), input);
}

fn translate_call(draft: &mut Draft, tool: Option<&str>, mut input: Value) {
    let Some(tool) = tool else { return };
    if tool == "Shell" {
        let has_cwd = input["cwd"].as_str().is_some_and(|folder| !folder.is_empty());
        draft.enter(&input[if has_cwd { "cwd" } else { "working_directory" }]);
    } else if ["Read", "Write", "Delete", "StrReplace"].contains(&tool)
        && input["file_path"].is_null()
        && input["path"].is_string()
    {
        input["file_path"] = input["path"].clone();
    }
    match tool.strip_prefix("MCP:") {
        Some(name) => draft.set_mcp_tool(ANY_SERVER, name, input),
        None if tool == "ApplyPatch" => draft
            .set_patch(["patch", "input"].iter().find_map(|key| input.get(key)).unwrap_or(&input)),
        None => draft.set_tool(if tool == "Delete" { "Write" } else { tool }, input),
    }
    if tool == "Delete" {
        draft.mark_as_deletion();
    }
    if draft.has("tool_output") {
        let output = draft.take("tool_output");
        draft.set_response(&unquoted(&output));
    }
}

/// Some of Cursor's fields hold JSON in a string.
fn unquoted(value: &Value) -> Value {
    value.as_str().and_then(|text| serde_json::from_str(text).ok()).unwrap_or_else(|| value.clone())
}

fn transcripts_of(project: &Path, places: &Places) -> PathBuf {
    let path = project.to_string_lossy();
    let words = path.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let name = words.collect::<Vec<_>>().join("-");
    places.home.join(".cursor/projects").join(name).join("agent-transcripts")
}
