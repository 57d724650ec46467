//! Codex CLI. Its payloads are nearly Claude Code's, and it does not support ask.

mod registration;

use std::path::PathBuf;
use std::time::Duration;

use hookhost_common::tools;
use hookhost_event::Kind::{Allow, Ask, Context, Deny, Message, Replace, Rewrite};
use hookhost_event::catalog::*;
use hookhost_event::{Answer, Payload};
use hookhost_repo::Places;
use serde_json::{Value, json};

use self::registration::Files;
use crate::client::Client;
use crate::history::{History, files_at_depth, opening_of};
use crate::json_hooks::{Entry, JsonHooks};
use crate::protocol::{Protocol, Replacing, Reply};
use crate::registration::Registration;
use crate::translate::{self, Draft, IN_SUBAGENT_PROMPT, NativeAnswer, object, skills};
use crate::vocabulary::{EventRow, Vocabulary};

/// The client caps timeouts at this value on `SessionEnd` and `Interrupt`.
const LAST_EVENT_SECONDS: u64 = 3;

static VOCABULARY: Vocabulary = Vocabulary {
    client: "codex",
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
    tools: tools::CODEX,
    replaces_only_mcp_output: false,
};

pub static CLIENT: Client = Client {
    name: VOCABULARY.client,
    program: "codex",
    agent_variable: "CODEX_THREAD_ID",
    reads_claude_settings: false,
    vocabulary: Some(&VOCABULARY),
    protocol: &Codex,
    registration: &Files,
    format: &JsonHooks {
        vocabulary: &VOCABULARY,
        has_groups: true,
        has_comments: false,
        timeout: ("timeout", Duration::from_secs(1)),
        if_missing: "",
        finish,
    },
    history: &Codex,
    project_folder: ".codex",
    controls: &["hooks.json", "config.toml", "hooks"],
    notes: &["memories", "AGENTS.md"],
    off_switch: Some("hooks=false"),
    project_variables: &[],
    prompt_options: &[],
};

struct Codex;

impl Protocol for Codex {
    fn decode(&self, sent: Payload, given_event: Option<&str>) -> Result<Payload, String> {
        translate::decode(&VOCABULARY, &sent, given_event, translate)
    }

    /// The payload's `cwd` is the model's choice, and `CLAUDE_PROJECT_DIR` could only be inherited.
    fn start_folder(&self, _: &Payload) -> Option<PathBuf> {
        std::env::current_dir().ok()
    }

    /// A skill loads when a prompt names it as `$name`, or when the model reads its file.
    fn implied_events(&self, payload: &Payload, places: &Places) -> Vec<Payload> {
        if payload.event != USER_PROMPT_SUBMIT {
            return skills::loaded_by(payload);
        }
        let roots = [&places.start, &places.project, &places.home];
        let folders = roots
            .iter()
            .flat_map(|root| [".agents/skills", ".codex/skills"].map(|name| root.join(name)));
        let folders: Vec<PathBuf> = folders
            .chain(["skills", "skills/.system"].map(|name| Files.user_folder(places).join(name)))
            .collect();
        let prompt: String = payload.field("prompt").unwrap_or_default();
        let is_in_a_name = |c: char| c.is_ascii_alphanumeric() || "-_".contains(c);
        let names =
            prompt.split('$').skip(1).filter_map(|rest| rest.split(|c| !is_in_a_name(c)).next());
        let names: std::collections::BTreeSet<&str> =
            names.filter(|name| !name.is_empty()).take(64).collect();
        let installed = names.into_iter().filter(|name| {
            folders.iter().any(|folder| folder.join(name).join("SKILL.md").is_file())
        });
        installed
            .map(|name| {
                skills::beside(payload, USER_PROMPT_EXPANSION, json!({"command_name": name}))
            })
            .collect()
    }

    /// Of a command that outlasts its first wait, a hook sees only the last chunk of output.
    fn replaces_shell_output(&self) -> Replacing {
        Replacing::UnlessItLasts
    }

    /// Any key that an event does not take makes the client drop the whole answer, a deny included.
    fn encode(&self, answer: &Answer, payload: &Payload) -> Reply {
        let answer = NativeAnswer::of(answer, payload, &VOCABULARY, false);
        let mut top = json!({"systemMessage": answer.message});
        let mut specific = json!({"additionalContext": answer.context});
        match (payload.event.as_str(), answer.deny.as_ref().or(answer.output.as_ref())) {
            (PRE_TOOL_USE, Some(reason)) => {
                (specific["permissionDecision"], specific["permissionDecisionReason"]) =
                    ("deny".into(), reason.as_str().into());
            }
            // Codex treats a bare `allow` as a failure. With a new input, `allow` approves nothing.
            (PRE_TOOL_USE, None) if answer.input.is_some() => {
                (specific["permissionDecision"], specific["updatedInput"]) =
                    ("allow".into(), json!(answer.input));
            }
            (PERMISSION_REQUEST, Some(reason)) => {
                specific["decision"] = json!({"behavior": "deny", "message": reason})
            }
            (PERMISSION_REQUEST, None) if answer.allows => {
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
        Reply::json(object(top))
    }
}

/// Transcripts are filed by year, month and day, until the user archives them. Old ones are
/// compressed. Only a transcript's first lines name its folder.
impl History for Codex {
    fn folders(&self, places: &Places) -> Vec<PathBuf> {
        ["sessions", "archived_sessions"].map(|name| Files.user_folder(places).join(name)).into()
    }

    fn sessions(&self, places: &Places) -> Vec<(PathBuf, Option<PathBuf>)> {
        let folders = self.folders(places);
        let files = folders.iter().flat_map(|it| [0, 3].map(|depth| files_at_depth(it, depth)));
        let is_a_rollout = |file: &PathBuf| {
            file.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"rollout-"))
        };
        let with_start = |file: PathBuf| {
            let folder = opening_of(&file).find_map(|line| folder_in(&line));
            (file, folder)
        };
        files.flatten().filter(is_a_rollout).map(with_start).collect()
    }
}

/// The oldest versions name the folder only in what they tell the model.
fn folder_in(line: &Value) -> Option<PathBuf> {
    let told = || {
        let text = line["content"][0]["text"].as_str()?.strip_prefix("<environment_context>")?;
        let (_, rest) = text.split_once("<cwd>").or(text.split_once("working directory: "))?;
        rest.lines().next()?.split("</cwd>").next()
    };
    line["payload"]["cwd"].as_str().or_else(told).map(Into::into)
}

fn finish(wanted: &mut Value, entry: &Entry) {
    if entry.fails_closed {
        wanted["onFailure"] = "block".into();
    }
    if [SESSION_END, "Interrupt"].contains(&entry.event) {
        wanted["timeout"] = LAST_EVENT_SECONDS.into();
    }
}

fn translate(draft: &mut Draft) {
    draft.set("prompt_id", draft.original["turn_id"].clone());
    if draft.has("agent_id") && draft.event() != SUBAGENT_STOP {
        draft.rename(&[("transcript_path", "agent_transcript_path")]);
        if draft.event() == USER_PROMPT_SUBMIT {
            draft.set("hook_event_name", IN_SUBAGENT_PROMPT);
        }
    }
    let Some(tool) = draft.text("tool_name").map(String::from) else { return };
    match (tool.as_str(), draft.take("tool_input")) {
        ("apply_patch", input) => draft.set_patch(&input["command"]),
        (_, input) => draft.set_tool(&tool, input),
    }
    if draft.has("tool_response") {
        let output = draft.take("tool_response");
        draft.set_response(&output);
    }
}
