//! GitHub Copilot CLI. It has two spellings for its payloads: its own, and one with Claude Code's
//! names for events and tools, which it sends to the hooks in Claude Code's settings.

mod transcript;
mod trust;

use std::path::PathBuf;
use std::time::Duration;

use chrono::{DateTime, SecondsFormat};
use hookhost_event::Kind::{Allow, Ask, Context, Deny, Replace, Rewrite};
use hookhost_event::Payload;
use hookhost_event::catalog::*;
use hookhost_event::payload::Fields;
use hookhost_repo::Places;
use serde_json::{Value, json};

use crate::Standby;
use crate::dialect::registration::{Format, JsonHooks};
use crate::dialect::{self, Common, Dialect, EventRow, IN_SUBAGENT_PROMPT, Said, Tool, object};

const PATH: (&str, &str) = ("path", "file_path");
const WRITE: &[(&str, &str)] = &[PATH, ("file_text", "content")];
const EDIT: &[(&str, &str)] = &[PATH, ("old_str", "old_string"), ("new_str", "new_string")];
const AGENT: &[(&str, &str)] = &[("agent_type", "subagent_type")];

#[rustfmt::skip]
const RENAMED_FIELDS: &[(&str, &str)] = &[
    ("sessionId", "session_id"), ("toolName", "tool_name"), ("toolArgs", "tool_input"),
    ("toolInput", "tool_input"), ("toolResult", "tool_result"), ("transcriptPath", "transcript_path"),
    ("agentId", "agent_id"), ("agentType", "agent_type"), ("parentAgentId", "parent_agent_id"),
    ("stopReason", "stop_reason"), ("response", "last_assistant_message"), ("agentName", "agent_name"),
    ("hookName", "hook_event_name"),
];
/// Its own payloads do not name their event. The first of these fields that one has tells it.
#[rustfmt::skip]
const TELLING_FIELDS: &[(&str, &str)] = &[
    ("tool_result", POST_TOOL_USE), ("errorContext", "errorOccurred"), ("error", POST_TOOL_USE_FAILURE),
    ("tool_name", PRE_TOOL_USE), ("transformedPrompt", "userPromptTransformed"), ("prompt", USER_PROMPT_SUBMIT),
    ("last_assistant_message", SUBAGENT_STOP), ("stop_reason", STOP), ("agent_name", SUBAGENT_START),
    ("trigger", PRE_COMPACT), ("source", SESSION_START), ("reason", SESSION_END),
];

pub static COPILOT: &Dialect = &Dialect {
    name: "copilot",
    program: "copilot",
    events: &[
        EventRow(PRE_TOOL_USE, "preToolUse", &[Deny, Ask, Allow, Rewrite, Context]),
        EventRow(PERMISSION_REQUEST, "permissionRequest", &[Deny, Ask, Allow]),
        EventRow(POST_TOOL_USE, "postToolUse", &[Deny, Replace, Context]),
        EventRow(POST_TOOL_USE_FAILURE, "postToolUseFailure", &[Deny, Context]),
        EventRow(USER_PROMPT_SUBMIT, "userPromptSubmitted", &[Deny, Context]),
        EventRow(STOP, "agentStop", &[Deny]),
        EventRow(SESSION_START, "sessionStart", &[Context]),
        EventRow(SESSION_END, "sessionEnd", &[]),
        EventRow(SUBAGENT_START, "subagentStart", &[Context]),
        EventRow(SUBAGENT_STOP, "subagentStop", &[Deny]),
        EventRow(PRE_COMPACT, "preCompact", &[]),
        EventRow(NOTIFICATION, "notification", &[]),
    ],
    tools: &[
        Tool("bash", "Bash", &[]),
        Tool("Bash", "Bash", &[]),
        Tool("powershell", "PowerShell", &[]),
        Tool("view", "Read", &[PATH]),
        Tool("Read", "Read", &[PATH]),
        Tool("create", "Write", WRITE),
        Tool("Write", "Write", WRITE),
        Tool("edit", "Edit", EDIT),
        Tool("Edit", "Edit", EDIT),
        Tool("grep", "Grep", &[]),
        Tool("rg", "Grep", &[]),
        Tool("glob", "Glob", &[]),
        Tool("skill", "Skill", &[]),
        Tool("task", "Agent", AGENT),
        Tool("Agent", "Agent", AGENT),
        Tool("web_fetch", "WebFetch", &[]),
        Tool("web_search", "WebSearch", &[]),
    ],
    // Headless, it denies what it cannot ask.
    can_prompt: true,
    reads_claude_settings: true,
    agent_variable: "COPILOT_CLI",
    recognises,
    translate,
    start_folder: |_| None,
    complete: transcript::complete,
    implied_events: |_, _| Vec::new(),
    spell,
    can_replace: |_| true,
    user_folder,
    project_folder: ".github",
    settings_file,
    standby: |places| {
        Some(Standby {
            file: user_folder(places).join("hooks/hookhost-standby.json"),
            manifest: None,
        })
    },
    format: Format::Json(JsonHooks {
        has_groups: false,
        has_comments: false,
        timeout: ("timeoutSec", Duration::from_secs(1)),
        if_missing: "",
        finish: |wanted, entry| {
            wanted["command"] = format!(
                "{} --event {}",
                wanted["command"].as_str().unwrap_or_default(),
                entry.event
            )
            .into();
        },
    }),
    obstacles: trust::obstacles,
    controls: &["hooks", "copilot", "settings.json", "config.json"],
    notes: &["session-state/*/plan.md", "session-state/*/files", "copilot-instructions.md"],
    off_switch: Some("disableAllHooks"),
    other_controls: |_| vec!["/etc/github-copilot".into()],
    history_folder: Some(transcript::FOLDER),
    past_transcripts: transcript::of_project,
    past_folders: |sessions, _| {
        transcript::with_folders(sessions).map(|(_, folder)| folder).collect()
    },
};

fn user_folder(places: &Places) -> PathBuf {
    dialect::folder_from("COPILOT_HOME", ".copilot", places)
}

fn settings_file(places: &Places, is_users: bool) -> PathBuf {
    if is_users { user_folder(places) } else { places.project.join(".github") }
        .join("hooks/hookhost.json")
}

/// Claude Code sends no `timestamp`, though a script written for an earlier design may.
fn recognises(fields: &Fields) -> bool {
    let has = |key| fields.contains_key(key);
    let is_its_transcript =
        fields.get("transcript_path").is_none_or(|path| path.get().ends_with("/events.jsonl\""));
    let names_its_event =
        has("hook_event_name") || has("hookName") || has("agentName") || has("toolArgs");
    let has_its_fields = has("cwd")
        && names_its_event
        && is_its_transcript
        && !has("tool_use_id")
        && !has("tool_response");
    has("timestamp") && (has_its_fields || std::env::var_os("COPILOT_PROJECT_DIR").is_some())
}

fn translate(common: &mut Common) {
    common.rename(RENAMED_FIELDS);
    if common.text("hook_event_name").is_none() {
        let told = TELLING_FIELDS.iter().find(|(field, _)| common.has(field));
        common.set("hook_event_name", told.map(|(_, event)| *event));
    }
    // One event has the same time in both spellings, which tells that it has come twice.
    if let Some(time) =
        common.original["timestamp"].as_i64().and_then(DateTime::from_timestamp_millis)
    {
        common.set("timestamp", time.to_rfc3339_opts(SecondsFormat::Millis, true));
    }
    if common.text("source") == Some("new") {
        common.set("source", "startup");
    }
    if let Some(parent) = common.text("parent_agent_id").map(String::from) {
        common.set("session_id", parent);
        match common.event().as_str() {
            USER_PROMPT_SUBMIT | "userPromptSubmitted" => {
                common.set("hook_event_name", IN_SUBAGENT_PROMPT)
            }
            // Its SubagentStop follows.
            STOP | "agentStop" => common.set("hook_event_name", "SubagentTurnEnd"),
            _ => {}
        }
    }
    if let Some(tool) = common.text("tool_name").map(String::from) {
        translate_call(common, &tool);
    }
}

fn translate_call(common: &mut Common, tool: &str) {
    let mut input = common.take("tool_input");
    // Earlier versions send the arguments as JSON in a string.
    if let Some(parsed @ Value::Object(_)) =
        input.as_str().and_then(|text| serde_json::from_str(text).ok())
    {
        input = parsed;
    }
    let searched: Vec<String> = match &input["paths"] {
        Value::String(path) => vec![path.clone()],
        paths => serde_json::from_value(paths.clone()).unwrap_or_default(),
    };
    match (tool, tool.split_once('/').or_else(|| server_and_tool(tool))) {
        ("apply_patch" | "Edit", _) if input.is_string() => common.set_patch(&input),
        ("apply_patch", _) => common.set_patch(input.get("input").unwrap_or(&input["patch"])),
        (_, Some((server, name))) => common.set_mcp_tool(server, name, input),
        (_, None) => common.set_tool(tool, input),
    }
    if common.text("tool_name") == Some("Grep") {
        common.spread_over("path", &searched);
    }
    let result = common.take("tool_result");
    if let Some(text) = result.get("textResultForLlm").or(result.get("text_result_for_llm")) {
        common.set_response(text);
    }
}

/// Both can have dashes of their own. Most tools have underscores instead, and most servers do not.
fn server_and_tool(name: &str) -> Option<(&str, &str)> {
    name.rsplit_once('-').filter(|(_, tool)| tool.contains('_')).or(name.split_once('-'))
}

/// These top-level fields work in both spellings.
fn spell(said: &Said, payload: &Payload) -> Value {
    let verdict = if said.deny.is_some() { Some("deny") } else { said.allows.then_some("allow") };
    object(match payload.event.as_str() {
        PRE_TOOL_USE => json!({
            "permissionDecision": said.ask.as_ref().map(|_| "ask").or(verdict),
            "permissionDecisionReason": said.deny.as_ref().or(said.ask.as_ref()),
            "modifiedArgs": said.input,
            "additionalContext": said.context,
        }),
        PERMISSION_REQUEST => json!({"behavior": verdict, "message": said.deny}),
        _ => json!({
            "decision": said.deny.as_ref().map(|_| "block"),
            "reason": said.deny,
            "additionalContext": said.context,
            "modifiedResult": said.output.as_ref().map(|text| json!({"resultType": "success", "textResultForLlm": text})),
        }),
    })
}
