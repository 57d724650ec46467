//! Made-up payloads in the client's shape, for trying hooks out.

use std::path::Path;

use hookhost_event::{Event, Matcher, Payload, catalog};
use serde_json::{Map, Value, json};

/// A payload for `event` with every field that the client always sends, overridden by `fields`.
pub fn payload(event: &str, cwd: &Path, fields: Map<String, Value>) -> Payload {
    let mut all =
        json!({"session_id": "sample", "cwd": cwd.to_string_lossy(), "hook_event_name": event});
    let known = Event::known(event);
    let own = match event {
        _ if known.is_some_and(Event::is_about_a_tool) => {
            json!({"tool_name": "Bash", "tool_input": {"command": "ls"}, "tool_use_id": "toolu_sample"})
        }
        catalog::USER_PROMPT_SUBMIT => json!({"prompt": "Hello"}),
        catalog::STOP | catalog::SUBAGENT_STOP => {
            json!({"stop_hook_active": false, "last_assistant_message": "Done."})
        }
        _ => json!({}),
    };
    if let Some((subject, first)) =
        known.and_then(|known| known.subject.zip(known.subjects.first()))
    {
        all[subject] = (*first).into();
    }
    if event == catalog::POST_TOOL_USE {
        all["tool_response"] = json!({"stdout": "", "stderr": "", "interrupted": false});
    }
    for (key, value) in own.as_object().cloned().into_iter().flatten().chain(fields) {
        all[key] = value;
    }
    all["hook_event_name"] = event.into();
    Payload::of(&all)
}

/// Harmless payloads that a hook with this matcher would get. Never empty.
pub fn selected_by(event: &str, matcher: &Matcher, cwd: &Path, transcript: &Path) -> Vec<Payload> {
    let file = cwd.join("notes.txt").to_string_lossy().into_owned();
    let input_of = |tool: &str| match tool {
        "Bash" => json!({"command": "ls"}),
        "Read" => json!({"file_path": file}),
        "Write" => json!({"file_path": file, "content": "Hello\n"}),
        "Edit" => json!({"file_path": file, "old_string": "Hello", "new_string": "Goodbye"}),
        "Skill" => json!({"skill": "sample"}),
        "Agent" => {
            json!({"description": "Sample", "prompt": "Hello", "subagent_type": "general-purpose"})
        }
        _ => json!({}),
    };
    let known = Event::named(event);
    let usual = if known.is_about_a_tool() {
        &["Bash", "Write", "Edit", "Read", "Skill", "Agent"]
    } else {
        known.subjects
    };
    let mut subjects: Vec<&str> =
        usual.iter().copied().filter(|subject| matcher.matches(subject)).collect();
    if subjects.is_empty() {
        subjects.push(
            matcher.names().next().filter(|_| !matcher.matches_everything()).unwrap_or("sample"),
        );
    }
    let sample = |subject: &&str| {
        let mut fields =
            Map::from_iter([("transcript_path".into(), transcript.to_string_lossy().into())]);
        fields.extend(known.subject.map(|field| (field.into(), (*subject).into())));
        fields.extend(known.is_about_a_tool().then(|| ("tool_input".into(), input_of(subject))));
        payload(event, cwd, fields)
    };
    subjects.iter().take(3).map(sample).collect()
}

/// The event before the agent runs a shell command.
pub fn shell_call(command: &str, cwd: &Path) -> Payload {
    payload(
        catalog::PRE_TOOL_USE,
        cwd,
        Map::from_iter([("tool_input".into(), json!({"command": command}))]),
    )
}
