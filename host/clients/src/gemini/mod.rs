//! Gemini CLI. An ask hangs a headless run, and a hook cannot tell whether the run is headless.

mod registration;

use std::path::{Path, PathBuf};
use std::time::Duration;

use hookhost_base::disk;
use hookhost_common::tools;
use hookhost_event::Kind::{Ask, Context, Deny, Halt, Message, Replace, Rewrite};
use hookhost_event::catalog::*;
use hookhost_event::{Answer, Payload};
use hookhost_repo::Places;
use serde_json::{Value, json};
use walkdir::WalkDir;

use self::registration::Files;
use crate::client::Client;
use crate::history::{History, files_at_depth, opening_of};
use crate::json_hooks::JsonHooks;
use crate::protocol::{Protocol, Reply};
use crate::registration::Registration;
use crate::shell::Dialect;
use crate::translate::{self, Draft, NativeAnswer, object, text_in};
use crate::vocabulary::{EventRow, Vocabulary};

/// How many entries of the workspace are searched for the file that `replace` would find.
const MOST_SEARCHED: usize = 20_000;

static VOCABULARY: Vocabulary = Vocabulary {
    client: "gemini",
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
    tools: tools::GEMINI,
    replaces_only_mcp_output: false,
};

pub static CLIENT: Client = Client {
    name: VOCABULARY.client,
    program: "gemini",
    agent_variable: "GEMINI_CLI",
    reads_claude_settings: false,
    vocabulary: Some(&VOCABULARY),
    protocol: &Gemini,
    registration: &Files,
    format: &JsonHooks {
        vocabulary: &VOCABULARY,
        has_groups: true,
        has_comments: true,
        timeout: ("timeout", Duration::from_millis(1)),
        if_missing: "",
        // Automatic PreCompress fires before every model call, even if nothing is compressed.
        finish: |wanted, entry| {
            if entry.event == "PreCompress" {
                wanted["matcher"] = "manual".into();
            }
        },
    },
    history: &Gemini,
    project_folder: ".gemini",
    controls: &["settings.json", "trustedFolders.json", "hooks", "extensions"],
    notes: &["tmp/*/*/plans", "tmp/*/memory", "GEMINI.md"],
    off_switch: None,
    project_variables: &[],
    prompt_options: &[],
};

struct Gemini;

impl Protocol for Gemini {
    fn decode(&self, sent: Payload, given_event: Option<&str>) -> Result<Payload, String> {
        translate::decode(&VOCABULARY, &sent, given_event, translate)
    }

    fn recognises(&self, sent: &Payload) -> bool {
        sent.has("timestamp")
            && (sent.event.starts_with("Before") || sent.event.starts_with("After"))
    }

    fn dialect(&self) -> Dialect {
        Dialect::Bash
    }

    fn encode(&self, answer: &Answer, payload: &Payload) -> Reply {
        let answer = NativeAnswer::of(answer, payload, &VOCABULARY, false);
        let reason = answer.deny.as_ref().or(answer.output.as_ref());
        Reply::json(object(json!({
            "decision": reason.map(|_| "deny"),
            "reason": reason,
            "systemMessage": answer.message,
            "continue": answer.halt.as_ref().map(|_| false),
            "stopReason": answer.halt,
            "hookSpecificOutput": object(json!({"additionalContext": answer.context, "tool_input": answer.input})),
        })))
    }
}

impl History for Gemini {
    fn folders(&self, places: &Places) -> Vec<PathBuf> {
        vec![Files.user_folder(places).join("tmp")]
    }

    /// Older clients named a project's folder by a hash of the path, and kept a session as one object.
    fn past_transcripts(&self, places: &Places) -> Vec<PathBuf> {
        let folders = &Files.user_folder(places).join("tmp");
        let (roots, listed) = (places.session_roots(), named_projects(places));
        let named = listed.iter();
        let named = named.filter(|(root, _)| places.has_session_in(root.as_ref(), &roots));
        let named: Vec<PathBuf> =
            named.filter_map(|(_, name)| Some(folders.join(name.as_str()?))).collect();
        let hashes: Vec<String> = roots.iter().map(|root| disk::sha256_of_path(root)).collect();
        let is_here = |file: &PathBuf| {
            named.iter().any(|folder| file.starts_with(folder))
                || hashes.iter().any(|hash| file.starts_with(folders.join(hash)))
                || opening_of(file)
                    .next()
                    .is_some_and(|header| hashes.iter().any(|hash| header["projectHash"] == *hash))
        };
        let is_a_session = |file: &PathBuf| {
            file.parent().is_some_and(|folder| folder.ends_with("chats"))
                && file.extension().is_some_and(|end| end == "jsonl" || end == "json")
        };
        files_at_depth(folders, 2).filter(is_a_session).filter(is_here).collect()
    }

    fn past_folders(&self, places: &Places) -> Vec<PathBuf> {
        named_projects(places).into_iter().map(|(root, _)| root.into()).collect()
    }
}

fn translate(draft: &mut Draft) {
    draft.rename(&[("prompt_response", "last_assistant_message")]);
    // On resume, the path names a stub that the client soon deletes.
    if draft.event() == SESSION_START && draft.text("source") == Some("resume") {
        draft.take("transcript_path");
    }
    let Some(tool) = draft.text("tool_name").map(String::from) else { return };
    let (input, mcp) = (draft.take("tool_input"), draft.original["mcp_context"].clone());
    if tool == "run_shell_command" {
        draft.enter(&input["dir_path"]);
    }
    let meant =
        input["file_path"].as_str().map(|path| files_meant(&tool, path, draft)).unwrap_or_default();
    match mcp["server_name"].as_str().zip(mcp["tool_name"].as_str()) {
        Some((server, name)) => draft.set_mcp_tool(server, name, input),
        None => draft.set_tool(&tool, input),
    }
    if meant.len() > 1 {
        draft.repeat_for_paths("file_path", &meant);
    }
    match draft.take("tool_response") {
        Value::Null => {}
        response if response["error"].is_null() => draft.set_response(&response["llmContent"]),
        response => {
            draft.set("hook_event_name", POST_TOOL_USE_FAILURE);
            draft.set("error", text_in(&response["error"]["message"]));
        }
    }
}

/// The path as written, and every other path that the client may resolve it to.
fn files_meant(tool: &str, path: &str, draft: &Draft) -> Vec<String> {
    let decoded = percent_encoding::percent_decode_str(path).decode_utf8_lossy();
    let plain = decoded.trim_start_matches('@').trim_start_matches("file://");
    let mut paths = vec![path.to_owned(), plain.to_owned()];
    paths.dedup();
    if tool == "replace" && !plain.starts_with('/') && !Path::new(&draft.absolute(plain)).exists() {
        let is_worth_a_look = |entry: &walkdir::DirEntry| {
            entry.file_name() != ".git" && entry.file_name() != "node_modules"
        };
        let entries = WalkDir::new(draft.absolute(""))
            .sort_by_file_name()
            .into_iter()
            .filter_entry(is_worth_a_look);
        let found =
            entries.flatten().take(MOST_SEARCHED).filter(|entry| entry.path().ends_with(plain));
        paths.extend(found.take(8).map(|entry| entry.path().to_string_lossy().into_owned()));
    }
    paths
}

/// The name of each project's transcript folder, keyed by the project's path.
fn named_projects(places: &Places) -> serde_json::Map<String, Value> {
    let listed = super::settings::json_in(&Files.user_folder(places).join("projects.json"));
    listed.get("projects").unwrap_or(&listed).as_object().cloned().unwrap_or_default()
}
