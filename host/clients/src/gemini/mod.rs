//! Gemini CLI. An ask hangs it when it runs headless, and nothing tells a hook whether it does.

mod trust;

use std::path::{Path, PathBuf};
use std::time::Duration;

use hookhost_base::disk;
use hookhost_event::Kind::{Ask, Context, Deny, Halt, Message, Replace, Rewrite};
use hookhost_event::Payload;
use hookhost_event::catalog::*;
use hookhost_repo::Places;
use serde_json::{Value, json};
use walkdir::WalkDir;

use crate::Standby;
use crate::dialect::registration::{Format, JsonHooks};
use crate::dialect::{self, Common, Dialect, EventRow, Said, Tool, object, text_in};

/// How many entries of the workspace are searched for the file that `replace` would find.
const MOST_SEARCHED: usize = 20_000;

const EXTENSION_MANIFEST: &str = r#"{
  "name": "hookhost",
  "version": "1.0.0",
  "description": "Runs hookhost in the repositories where `hookhost init --client gemini` was run"
}
"#;

const HOOKS: JsonHooks = JsonHooks {
    has_groups: true,
    has_comments: true,
    timeout: ("timeout", Duration::from_millis(1)),
    if_missing: "",
    // The automatic kind fires before every call of the model, whether it compresses or not.
    finish: |wanted, entry| {
        if entry.event == "PreCompress" {
            wanted["matcher"] = "manual".into();
        }
    },
};

pub static GEMINI: &Dialect = &Dialect {
    name: "gemini",
    program: "gemini",
    events: &[
        EventRow(PRE_TOOL_USE, "BeforeTool", &[Deny, Ask, Rewrite, Message, Halt]),
        EventRow(POST_TOOL_USE, "AfterTool", &[Deny, Replace, Context, Message]),
        EventRow(POST_TOOL_USE_FAILURE, "AfterTool", &[Deny, Context, Message]),
        EventRow(USER_PROMPT_SUBMIT, "BeforeAgent", &[Deny, Context, Message]),
        EventRow(STOP, "AfterAgent", &[Deny, Message]),
        EventRow(SESSION_START, SESSION_START, &[Context, Message]),
        EventRow(SESSION_END, SESSION_END, &[]),
        EventRow(PRE_COMPACT, "PreCompress", &[]),
        EventRow(NOTIFICATION, NOTIFICATION, &[]),
    ],
    tools: &[
        Tool("run_shell_command", "Bash", &[("is_background", "run_in_background")]),
        Tool("read_file", "Read", &[]),
        Tool("write_file", "Write", &[]),
        Tool("replace", "Edit", &[("allow_multiple", "replace_all")]),
        Tool("grep_search", "Grep", &[("dir_path", "path"), ("include_pattern", "glob")]),
        Tool("glob", "Glob", &[("dir_path", "path")]),
        Tool("activate_skill", "Skill", &[("name", "skill")]),
        Tool("invoke_agent", "Agent", &[("agent_name", "subagent_type")]),
        Tool("web_fetch", "WebFetch", &[]),
        Tool("google_web_search", "WebSearch", &[]),
        Tool("write_todos", "TodoWrite", &[]),
        Tool("enter_plan_mode", "EnterPlanMode", &[]),
    ],
    can_prompt: false,
    reads_claude_settings: false,
    agent_variable: "GEMINI_CLI",
    recognises: |fields| {
        let event = fields.get("hook_event_name").map_or("", |name| name.get());
        fields.contains_key("timestamp")
            && (event.starts_with("\"Before") || event.starts_with("\"After"))
    },
    translate,
    start_folder: |_| None,
    complete: |payload, _| payload,
    implied_events: |_, _| Vec::new(),
    spell,
    can_replace: |_| true,
    user_folder,
    project_folder: ".gemini",
    settings_file,
    standby,
    format: Format::Json(HOOKS),
    obstacles: trust::obstacles,
    controls: &["settings.json", "trustedFolders.json", "hooks", "extensions"],
    notes: &["tmp/*/*/plans", "tmp/*/memory", "GEMINI.md"],
    off_switch: None,
    other_controls: |_| vec!["/etc/gemini-cli".into()],
    history_folder: Some("tmp"),
    past_folders: |_, places| {
        named_projects(places).into_iter().map(|(root, _)| root.into()).collect()
    },
    past_transcripts,
};

fn user_folder(places: &Places) -> PathBuf {
    dialect::folder_from("GEMINI_CLI_HOME", "", places).join(".gemini")
}

fn settings_file(places: &Places, is_users: bool) -> PathBuf {
    if is_users { user_folder(places) } else { places.project.join(".gemini") }
        .join("settings.json")
}

fn standby(places: &Places) -> Option<Standby> {
    let extension = user_folder(places).join("extensions/hookhost");
    let manifest = (extension.join("gemini-extension.json"), EXTENSION_MANIFEST);
    Some(Standby { file: extension.join("hooks/hooks.json"), manifest: Some(manifest) })
}

fn translate(common: &mut Common) {
    common.rename(&[("prompt_response", "last_assistant_message")]);
    // That path is a stub's, which the client soon deletes.
    if common.event() == SESSION_START && common.text("source") == Some("resume") {
        common.take("transcript_path");
    }
    let Some(tool) = common.text("tool_name").map(String::from) else { return };
    let (input, mcp) = (common.take("tool_input"), common.original["mcp_context"].clone());
    if tool == "run_shell_command" {
        common.enter(&input["dir_path"]);
    }
    let meant = input["file_path"]
        .as_str()
        .map(|path| files_meant(&tool, path, common))
        .unwrap_or_default();
    match mcp["server_name"].as_str().zip(mcp["tool_name"].as_str()) {
        Some((server, name)) => common.set_mcp_tool(server, name, input),
        None => common.set_tool(&tool, input),
    }
    if meant.len() > 1 {
        common.spread_over("file_path", &meant);
    }
    match common.take("tool_response") {
        Value::Null => {}
        response if response["error"].is_null() => common.set_response(&response["llmContent"]),
        response => {
            common.set("hook_event_name", POST_TOOL_USE_FAILURE);
            common.set("error", text_in(&response["error"]["message"]));
        }
    }
}

/// The path as it is written, and each other that the client may take it for.
fn files_meant(tool: &str, path: &str, common: &Common) -> Vec<String> {
    let decoded = percent_encoding::percent_decode_str(path).decode_utf8_lossy();
    let plain = decoded.trim_start_matches('@').trim_start_matches("file://");
    let mut paths = vec![path.to_owned(), plain.to_owned()];
    paths.dedup();
    if tool == "replace" && !plain.starts_with('/') && !Path::new(&common.absolute(plain)).exists()
    {
        let is_worth_a_look = |entry: &walkdir::DirEntry| {
            entry.file_name() != ".git" && entry.file_name() != "node_modules"
        };
        let entries = WalkDir::new(common.absolute(""))
            .sort_by_file_name()
            .into_iter()
            .filter_entry(is_worth_a_look);
        let found =
            entries.flatten().take(MOST_SEARCHED).filter(|entry| entry.path().ends_with(plain));
        paths.extend(found.take(8).map(|entry| entry.path().to_string_lossy().into_owned()));
    }
    paths
}

fn spell(said: &Said, _: &Payload) -> Value {
    let reason = said.deny.as_ref().or(said.output.as_ref());
    object(json!({
        "decision": reason.map(|_| "deny"),
        "reason": reason,
        "systemMessage": said.message,
        "continue": said.halt.as_ref().map(|_| false),
        "stopReason": said.halt,
        "hookSpecificOutput": object(json!({"additionalContext": said.context, "tool_input": said.input})),
    }))
}

/// The name of each project's folder of transcripts, by its path.
fn named_projects(places: &Places) -> serde_json::Map<String, Value> {
    let listed = super::settings::json_in(&user_folder(places).join("projects.json"));
    listed.get("projects").unwrap_or(&listed).as_object().cloned().unwrap_or_default()
}

/// Older clients named a project's folder by a hash of the path.
fn past_transcripts(folders: &Path, places: &Places) -> Vec<PathBuf> {
    let (roots, listed) = (places.session_roots(), named_projects(places));
    let named = listed.iter();
    let named = named.filter(|(root, _)| places.has_session_in(root.as_ref(), &roots));
    let named: Vec<PathBuf> =
        named.filter_map(|(_, name)| Some(folders.join(name.as_str()?))).collect();
    let hashes: Vec<String> = roots.iter().map(|root| disk::sha256_of_path(root)).collect();
    let is_here = |file: &PathBuf| {
        named.iter().any(|folder| file.starts_with(folder))
            || dialect::header_of(file)
                .is_some_and(|header| hashes.iter().any(|hash| header["projectHash"] == *hash))
    };
    let is_a_session = |file: &PathBuf| {
        file.parent().is_some_and(|folder| folder.ends_with("chats"))
            && file.extension().is_some_and(|end| end == "jsonl")
    };
    dialect::files_at_depth(folders, 2).filter(is_a_session).filter(is_here).collect()
}
