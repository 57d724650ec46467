//! What the other clients send and accept, written down apart from the host's own tables.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{Project, ROOT, files_under};

pub const OTHERS: [&str; 5] = ["codex", "gemini", "copilot", "opencode", "cursor"];

pub fn fixtures(client: &str, folder: &str) -> PathBuf {
    Path::new(ROOT).join("tests/fixtures/clients").join(client).join(folder)
}

/// A fixture's text, moved into the scratch project.
pub fn moved_into(project: &Project, file: &Path) -> String {
    let text = std::fs::read_to_string(file).unwrap();
    text.replace("/home/user/project", project.root.to_str().unwrap())
        .replace("/home/user", project.home.to_str().unwrap())
}

/// Each captured payload, by the name of its file, which starts with the client's own event.
pub fn captured(project: &Project, client: &str) -> Vec<(String, String)> {
    let folder = fixtures(client, "payloads");
    let named = |file: PathBuf| {
        let name = file.strip_prefix(&folder).unwrap().with_extension("");
        (name.to_str().unwrap().to_owned(), moved_into(project, &file))
    };
    files_under(&folder).into_iter().map(named).collect()
}

/// One of Claude Code's calls as the client would make it. None if it has no such tool.
pub fn before_call(project: &Project, client: &str, tool: &str, input: &Value) -> Option<Value> {
    let (command, path) = (&input["command"], &input["file_path"]);
    let (content, old, new) = (&input["content"], &input["old_string"], &input["new_string"]);
    let patch = |action: &str| json!({"command": format!("*** Begin Patch\n*** {action} File: {}\n+x\n*** End Patch\n", path.as_str().unwrap())});
    #[rustfmt::skip]
    let (name, input) = match (client, tool) {
        ("codex", "Bash") => ("Bash", json!({"command": command})),
        ("codex", "Write") => ("apply_patch", patch("Add")),
        ("codex", "Edit") => ("apply_patch", patch("Update")),
        ("codex", "Read") => ("view_image", json!({"path": path})),
        ("gemini", "Bash") => ("run_shell_command", json!({"command": command})),
        ("gemini", "Write") => ("write_file", json!({"file_path": path, "content": content})),
        ("gemini", "Edit") => ("replace", json!({"file_path": path, "old_string": old, "new_string": new})),
        ("gemini", "Read") => ("read_file", json!({"file_path": path})),
        ("copilot" | "opencode", "Bash") => ("bash", json!({"command": command})),
        ("copilot", "Write") => ("create", json!({"path": path, "file_text": content})),
        ("copilot", "Edit") => ("edit", json!({"path": path, "old_str": old, "new_str": new})),
        ("copilot", "Read") => ("view", json!({"path": path})),
        ("opencode", "Write") => ("write", json!({"filePath": path, "content": content})),
        ("opencode", "Edit") => ("edit", json!({"filePath": path, "oldString": old, "newString": new})),
        ("opencode", "Read") => ("read", json!({"filePath": path})),
        ("cursor", "Bash") => ("Shell", json!({"command": command, "cwd": ""})),
        ("cursor", "Write") => ("Write", json!({"file_path": path, "content": content})),
        ("cursor", "Edit") => ("StrReplace", json!({"file_path": path, "old_string": old, "new_string": new})),
        ("cursor", "Read") => ("Read", json!({"file_path": path})),
        _ => return None,
    };
    Some(before_native_call(project, client, name, input))
}

pub fn before_native_call(project: &Project, client: &str, name: &str, input: Value) -> Value {
    let (cwd, id) = (&project.root, format!("call-{}", fastrand::u64(..)));
    match client {
        "codex" => {
            json!({"hook_event_name": "PreToolUse", "session_id": "s1", "turn_id": "t1", "cwd": cwd, "tool_name": name, "tool_input": input, "tool_use_id": id})
        }
        "gemini" => {
            json!({"hook_event_name": "BeforeTool", "session_id": "s1", "timestamp": "2026-03-04T09:15:30.000Z", "cwd": cwd, "tool_name": name, "tool_input": input})
        }
        "copilot" => {
            json!({"sessionId": "s1", "timestamp": 1_772_615_730_000_u64, "cwd": cwd, "toolName": name, "toolArgs": input})
        }
        "opencode" => {
            json!({"hook": "tool.execute.before", "directory": cwd, "input": {"tool": name, "sessionID": "s1", "callID": id}, "output": {"args": input}})
        }
        _ => {
            json!({"hook_event_name": "preToolUse", "conversation_id": "s1", "cursor_version": "3.30.14", "workspace_roots": [cwd], "cwd": "", "tool_name": name, "tool_input": input, "tool_use_id": id})
        }
    }
}

impl Project {
    /// The answer, which is checked against the client's protocol. `event` is the client's own.
    #[track_caller]
    pub fn answer_under(&self, client: &str, event: &str, payload: &str) -> Value {
        let run = self.pipe(&["run", "--client", client], payload).exits(0);
        accepted(client, event, &run.stdout)
    }

    /// The reason for which the client would not just run the call.
    #[track_caller]
    pub fn stop_under(&self, client: &str, payload: &Value) -> Option<String> {
        let event = payload.get("hook_event_name").or(payload.get("hook"));
        let event = event.and_then(Value::as_str).unwrap_or("preToolUse");
        stop_in(client, &self.answer_under(client, event, &payload.to_string()))
    }
}

pub fn stop_in(client: &str, answer: &Value) -> Option<String> {
    let specific = &answer["hookSpecificOutput"];
    let (is_stop, reason) = match client {
        "codex" => {
            (specific["permissionDecision"] == "deny", &specific["permissionDecisionReason"])
        }
        "gemini" => (answer["decision"] == "deny", &answer["reason"]),
        "copilot" => {
            let decision = &answer["permissionDecision"];
            (decision == "deny" || decision == "ask", &answer["permissionDecisionReason"])
        }
        "opencode" => (answer["error"].is_string(), &answer["error"]),
        _ => (answer["permission"] == "deny", &answer["agent_message"]),
    };
    is_stop.then(|| reason.as_str().unwrap().to_owned())
}

/// Parses an answer, and panics if the client would reject or misread it.
#[track_caller]
pub fn accepted(client: &str, event: &str, stdout: &str) -> Value {
    if stdout.is_empty() {
        assert_ne!(client, "cursor", "Cursor can take silence for a failure");
        return Value::Null;
    }
    let answer: Value =
        serde_json::from_str(stdout).unwrap_or_else(|_| panic!("no JSON: {stdout}"));
    let mut fields = answer.as_object().unwrap().clone();
    if let Some(Value::Object(specific)) = fields.remove("hookSpecificOutput") {
        assert!(client != "codex" || specific["hookEventName"] == event, "{stdout}");
        fields.extend(specific.into_iter().map(|(key, value)| (format!("specific.{key}"), value)));
    }
    for (key, value) in &fields {
        let is_valid = !value.is_null() && value != "" && takes(client, event, key, value, &answer);
        assert!(is_valid, "{client} does not take `{key}` on {event}: {stdout}");
    }
    answer
}

#[rustfmt::skip]
fn takes(client: &str, event: &str, key: &str, value: &Value, answer: &Value) -> bool {
    let on = |events: &[&str]| events.iter().any(|known| known.eq_ignore_ascii_case(event));
    let specific = &answer["hookSpecificOutput"];
    match (client, key) {
        ("codex", "specific.hookEventName") | ("codex" | "gemini", "systemMessage" | "reason" | "stopReason") => value.is_string(),
        ("codex", "specific.permissionDecision") => on(&["PreToolUse"]) && match value.as_str() {
            Some("deny") => specific["permissionDecisionReason"].is_string() && specific["updatedInput"].is_null(),
            Some("allow") => specific["updatedInput"].is_object(),
            _ => false,
        },
        ("codex", "specific.permissionDecisionReason") => on(&["PreToolUse"]),
        ("codex", "specific.updatedInput") => specific["permissionDecision"] == "allow",
        ("codex", "specific.additionalContext") => on(&["PreToolUse", "PostToolUse", "UserPromptSubmit", "SessionStart"]),
        ("codex", "specific.decision") => on(&["PermissionRequest"]) && (value["behavior"] == "allow" || value["message"].is_string()),
        ("codex", "decision") => value == "block" && answer["reason"].is_string() && on(&["PostToolUse", "UserPromptSubmit", "Stop", "SubagentStop"]),
        ("codex", "continue") => on(&["PreCompact"]),
        ("gemini", "decision") => value == "deny" && on(&["BeforeTool", "AfterTool", "BeforeAgent", "AfterAgent"]),
        ("gemini", "continue") => on(&["BeforeTool"]),
        ("gemini", "specific.tool_input") => on(&["BeforeTool"]) && value.is_object(),
        ("gemini", "specific.additionalContext") => on(&["AfterTool", "BeforeAgent", "SessionStart"]),
        ("copilot", "permissionDecision") => on(&["preToolUse"]) && (value == "allow" || answer["permissionDecisionReason"].is_string()),
        ("copilot", "permissionDecisionReason" | "modifiedArgs") => on(&["preToolUse"]),
        ("copilot", "behavior" | "message") => on(&["permissionRequest"]),
        ("copilot", "decision" | "reason") => on(&["userPromptSubmitted", "UserPromptSubmit", "agentStop", "Stop", "subagentStop"]),
        ("copilot", "additionalContext") => value.is_string() && !on(&["agentStop", "Stop", "subagentStop", "sessionEnd", "permissionRequest"]),
        ("copilot", "modifiedResult") => on(&["postToolUse"]) && value["textResultForLlm"].is_string(),
        ("opencode", "error") => on(&["tool.execute.before", "chat.message"]),
        ("opencode", "args") => on(&["tool.execute.before"]) && value.is_object(),
        ("opencode", "output") => on(&["tool.execute.after"]) && value.is_string(),
        ("opencode", "context" | "message") => value.is_string(),
        ("cursor", "permission") => value == "deny" && (on(&["preToolUse"]) || event.starts_with("before")),
        ("cursor", "user_message" | "agent_message") => value.is_string(),
        ("cursor", "updated_input") => value.is_object(),
        ("cursor", "continue") => on(&["beforeSubmitPrompt"]),
        ("cursor", "additional_context") => on(&["sessionStart", "beforeSubmitPrompt", "postToolUse"]),
        ("cursor", "updated_mcp_tool_output") => on(&["postToolUse"]),
        ("cursor", "followup_message") => on(&["stop", "subagentStop"]),
        _ => false,
    }
}
