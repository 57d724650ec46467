//! Codex CLI. Its payloads are nearly Claude Code's, and it takes no ask.

mod trust;

use std::path::{Path, PathBuf};
use std::time::Duration;

use hookhost_event::Kind::{Allow, Ask, Context, Deny, Message, Replace, Rewrite};
use hookhost_event::Payload;
use hookhost_event::catalog::*;
use hookhost_repo::Places;
use serde_json::{Value, json};

use crate::dialect::registration::{Entry, Format, JsonHooks};
use crate::dialect::{
    self, Common, Dialect, EventRow, IN_SUBAGENT_PROMPT, Said, Tool, object, skills,
};

/// The client cuts a longer timeout down to this on its last events.
const LAST_EVENT_SECONDS: u64 = 3;

pub static CODEX: &Dialect = &Dialect {
    name: "codex",
    program: "codex",
    events: &[
        EventRow(PRE_TOOL_USE, PRE_TOOL_USE, &[Deny, Ask, Rewrite, Context, Message]),
        EventRow(PERMISSION_REQUEST, PERMISSION_REQUEST, &[Deny, Ask, Allow]),
        EventRow(POST_TOOL_USE, POST_TOOL_USE, &[Deny, Replace, Context, Message]),
        EventRow(USER_PROMPT_SUBMIT, USER_PROMPT_SUBMIT, &[Deny, Context, Message]),
        EventRow(USER_PROMPT_EXPANSION, USER_PROMPT_SUBMIT, &[]),
        EventRow(SESSION_START, SESSION_START, &[Context, Message]),
        EventRow(SESSION_END, SESSION_END, &[]),
        EventRow(STOP, STOP, &[Deny, Message]),
        EventRow(SUBAGENT_START, SUBAGENT_START, &[]),
        EventRow(SUBAGENT_STOP, SUBAGENT_STOP, &[Deny]),
        EventRow(PRE_COMPACT, PRE_COMPACT, &[Deny]),
        EventRow("PostCompact", "PostCompact", &[]),
        EventRow("Interrupt", "Interrupt", &[]),
    ],
    tools: &[
        Tool("Bash", "Bash", &[]),
        Tool("view_image", "Read", &[("path", "file_path")]),
        Tool("spawn_agent", "Agent", &[("message", "prompt"), ("agent_type", "subagent_type")]),
        Tool(
            "collaborationspawn_agent",
            "Agent",
            &[("message", "prompt"), ("agent_type", "subagent_type")],
        ),
    ],
    can_prompt: false,
    reads_claude_settings: false,
    agent_variable: "CODEX_THREAD_ID",
    recognises: |_| false,
    translate,
    // The payload's `cwd` is the model's choice, and `CLAUDE_PROJECT_DIR` could only be inherited.
    start_folder: |_| std::env::current_dir().ok(),
    complete: |payload, _| payload,
    implied_events,
    spell,
    can_replace: |_| true,
    user_folder,
    project_folder: ".codex",
    settings_file,
    standby: |_| None,
    format: Format::Json(JsonHooks {
        has_groups: true,
        has_comments: false,
        timeout: ("timeout", Duration::from_secs(1)),
        if_missing: "",
        finish,
    }),
    obstacles: trust::obstacles,
    controls: &["hooks.json", "config.toml", "hooks"],
    notes: &["memories", "AGENTS.md"],
    off_switch: Some("hooks=false"),
    other_controls: |_| vec!["/etc/codex".into()],
    history_folder: Some("sessions"),
    past_folders: |sessions, _| {
        dialect::files_at_depth(sessions, 3).filter_map(|file| folder_of(&file)).collect()
    },
    past_transcripts,
};

fn user_folder(places: &Places) -> PathBuf {
    dialect::folder_from("CODEX_HOME", ".codex", places)
}

/// In a linked worktree, the client reads the main checkout's file.
fn settings_file(places: &Places, is_users: bool) -> PathBuf {
    let checkout = if places.git_folder().as_ref() == Some(&places.main_checkout) {
        &places.project
    } else {
        &places.main_checkout
    };
    if is_users { user_folder(places) } else { checkout.join(".codex") }.join("hooks.json")
}

fn finish(wanted: &mut Value, entry: &Entry) {
    if entry.fails_closed {
        wanted["onFailure"] = "block".into();
    }
    if [SESSION_END, "Interrupt"].contains(&entry.event) {
        wanted["timeout"] = LAST_EVENT_SECONDS.into();
    }
}

fn translate(common: &mut Common) {
    common.set("prompt_id", common.original["turn_id"].clone());
    if common.has("agent_id") && common.event() != SUBAGENT_STOP {
        common.rename(&[("transcript_path", "agent_transcript_path")]);
        if common.event() == USER_PROMPT_SUBMIT {
            common.set("hook_event_name", IN_SUBAGENT_PROMPT);
        }
    }
    let Some(tool) = common.text("tool_name").map(String::from) else { return };
    match (tool.as_str(), common.take("tool_input")) {
        ("apply_patch", input) => common.set_patch(&input["command"]),
        (_, input) => common.set_tool(&tool, input),
    }
    if common.has("tool_response") {
        let output = common.take("tool_response");
        common.set_response(&output);
    }
}

/// A skill loads when a prompt names it as `$name`, or when the model reads its file.
fn implied_events(payload: &Payload, places: &Places) -> Vec<Payload> {
    if payload.event != USER_PROMPT_SUBMIT {
        return skills::loaded_by(payload);
    }
    let roots = [&places.start, &places.project, &places.home];
    let folders = roots
        .iter()
        .flat_map(|root| [".agents/skills", ".codex/skills"].map(|name| root.join(name)));
    let folders: Vec<PathBuf> = folders
        .chain(["skills", "skills/.system"].map(|name| user_folder(places).join(name)))
        .collect();
    let prompt: String = payload.field("prompt").unwrap_or_default();
    let is_in_a_name = |c: char| c.is_ascii_alphanumeric() || "-_".contains(c);
    let names =
        prompt.split('$').skip(1).filter_map(|rest| rest.split(|c| !is_in_a_name(c)).next());
    let names: std::collections::BTreeSet<&str> =
        names.filter(|name| !name.is_empty()).take(64).collect();
    let installed = names
        .into_iter()
        .filter(|name| folders.iter().any(|folder| folder.join(name).join("SKILL.md").is_file()));
    installed
        .map(|name| skills::beside(payload, USER_PROMPT_EXPANSION, json!({"command_name": name})))
        .collect()
}

/// Any key that an event does not take makes the client drop the whole answer, a deny included.
fn spell(said: &Said, payload: &Payload) -> Value {
    let (mut top, mut specific) =
        (json!({"systemMessage": said.message}), json!({"additionalContext": said.context}));
    match (payload.event.as_str(), said.deny.as_ref().or(said.output.as_ref())) {
        (PRE_TOOL_USE, Some(reason)) => {
            (specific["permissionDecision"], specific["permissionDecisionReason"]) =
                ("deny".into(), reason.as_str().into());
        }
        // A bare `allow` is a failure, and with a new input it approves nothing.
        (PRE_TOOL_USE, None) if said.input.is_some() => {
            (specific["permissionDecision"], specific["updatedInput"]) =
                ("allow".into(), json!(said.input));
        }
        (PERMISSION_REQUEST, Some(reason)) => {
            specific["decision"] = json!({"behavior": "deny", "message": reason})
        }
        (PERMISSION_REQUEST, None) if said.allows => {
            specific["decision"] = json!({"behavior": "allow"})
        }
        (PRE_COMPACT, Some(reason)) => {
            (top["continue"], top["stopReason"]) = (false.into(), reason.as_str().into())
        }
        (_, Some(reason)) => {
            (top["decision"], top["reason"]) = ("block".into(), reason.as_str().into())
        }
        (_, None) => {}
    }
    if let mut specific @ Value::Object(_) = object(specific) {
        specific["hookEventName"] = payload.event.as_str().into();
        top["hookSpecificOutput"] = specific;
    }
    object(top)
}

/// They are filed by year, month and day, and only their first lines say where they ran.
fn past_transcripts(sessions: &Path, places: &Places) -> Vec<PathBuf> {
    let roots = places.session_roots();
    let is_here =
        |file: &PathBuf| folder_of(file).is_some_and(|cwd| places.has_session_in(&cwd, &roots));
    dialect::files_at_depth(sessions, 3).filter(is_here).collect()
}

fn folder_of(transcript: &Path) -> Option<PathBuf> {
    dialect::header_of(transcript)?["payload"]["cwd"].as_str().map(Into::into)
}
