//! What the client accepts, written down apart from the host's own table.

use serde_json::Value;

#[rustfmt::skip]
const TAKES_CONTEXT: [&str; 13] = [
    "SessionStart", "UserPromptSubmit", "UserPromptExpansion", "PreToolUse", "PostToolUse", "PostToolUseFailure",
    "PostToolBatch", "SubagentStart", "Stop", "SubagentStop", "Setup", "Notification", "PostModelSwitch",
];

/// These take no refusal in JSON, only exit status 2 with the reason on stderr.
#[rustfmt::skip]
pub const BLOCKED_BY_EXIT_STATUS: [&str; 6] =
    ["TaskCreated", "TaskCompleted", "TeammateIdle", "Elicitation", "ElicitationResult", "WorktreeRemove"];

/// Parses an answer, and panics if the client would reject or misread it.
#[track_caller]
pub fn accepted(event: &str, stdout: &str) -> Value {
    if stdout.is_empty() {
        return Value::Null;
    }
    let uses_stdout_as_text = ["PreCompact", "PostCompact", "WorktreeCreate"].contains(&event);
    if uses_stdout_as_text && !stdout.starts_with('{') {
        return stdout.into();
    }
    let answer: Value =
        serde_json::from_str(stdout).unwrap_or_else(|_| panic!("not one JSON value: {stdout}"));
    let fields = answer.as_object().expect("an object");
    assert!(!fields.is_empty(), "no objection is no output");
    assert!(
        !uses_stdout_as_text || answer["decision"] == "block",
        "{event} would take {stdout} for text"
    );
    for (key, value) in fields {
        let is_valid = match key.as_str() {
            "continue" | "suppressOutput" => value.is_boolean(),
            "stopReason" | "reason" | "systemMessage" | "terminalSequence" => value.is_string(),
            "decision" => value == "block" && !BLOCKED_BY_EXIT_STATUS.contains(&event),
            "hookSpecificOutput" => {
                value["hookEventName"] == event
                    && value.as_object().unwrap().iter().all(|(k, v)| is_specific(event, k, v))
            }
            _ => false,
        };
        assert!(is_valid, "`{key}` is not valid on {event}: {stdout}");
    }
    answer
}

fn is_specific(event: &str, key: &str, value: &Value) -> bool {
    let decides = ["PreToolUse", "PreModelSwitch", "PreSkillShellCommand"].contains(&event);
    match key {
        "hookEventName" => true,
        "additionalContext" => TAKES_CONTEXT.contains(&event) && value.is_string(),
        "permissionDecision" => {
            decides && ["allow", "deny", "ask", "defer"].iter().any(|word| value == word)
        }
        "permissionDecisionReason" => decides && value.is_string(),
        "updatedInput" => event == "PreToolUse" && value.is_object(),
        "updatedToolOutput" => event == "PostToolUse" && !value.is_null(),
        "decision" => {
            event == "PermissionRequest"
                && (value["behavior"] == "allow" || value["behavior"] == "deny")
        }
        "action" => {
            event.starts_with("Elicitation")
                && ["accept", "decline", "cancel"].iter().any(|word| value == word)
        }
        "content" => event.starts_with("Elicitation") && value.is_object(),
        "displayContent" => event == "MessageDisplay" && value.is_string(),
        "retry" => event == "PermissionDenied" && value.is_boolean(),
        "classifierContext" => event == "PostToolUse" && value.is_string(),
        "initialUserMessage" => event == "SessionStart" && value.is_string(),
        "reloadSkills" => event == "SessionStart" && value.is_boolean(),
        "suppressOriginalPrompt" => event.starts_with("UserPrompt") && value.is_boolean(),
        "sessionTitle" => {
            ["SessionStart", "UserPromptSubmit"].contains(&event) && value.is_string()
        }
        "watchPaths" => {
            ["SessionStart", "CwdChanged", "FileChanged"].contains(&event) && value.is_array()
        }
        _ => false,
    }
}
