//! The built-in guests on the SDK's stand-in host, wired as the default preset wires them.

use hookhost_sdk::testing::{self, Host, with_host};
use hookhost_sdk::{Effect, EffectKind, Filtered, Result};
use serde_json::{Value, json};

use super::{Project, Run};

fn config_of(project: &Project, guest: &str) -> Value {
    json!(project.configs.borrow().get(guest).map(|table| &table["config"]))
}

/// Sets the stand-in up for one guest. What a test has set for its faults stays.
pub fn enter(project: &Project, guest: &str, arguments: &[&str]) {
    let text = |path: &str| project.path(path).to_str().unwrap().trim_end_matches('/').to_owned();
    let transcripts = project.transcript("").trim_end_matches("/.jsonl").to_owned();
    let transcripts = Vec::from_iter(std::fs::exists(&transcripts).unwrap().then_some(transcripts));
    let variables = [
        ("project", vec![text("")]),
        ("worktrees", vec![text("")]),
        ("state", vec![text("{state}")]),
        ("home", vec![text("~/")]),
        ("claude", vec![text("~/.claude")]),
        ("transcripts", transcripts.clone()),
        ("past-transcripts", transcripts),
        ("histories", vec![text("~/.claude/projects")]),
        ("args", arguments.iter().map(|argument| text(argument)).collect()),
        (
            "protected",
            ["~/.claude/hookhost", "~/.claude.json", "~/.cache/hookhost"].map(text).into(),
        ),
    ];
    with_host(|host| {
        *host = Host {
            config: config_of(project, guest),
            variables: variables.map(|(name, paths)| (name.to_owned(), paths)).into(),
            now_ms: std::time::UNIX_EPOCH.elapsed().unwrap().as_millis() as u64,
            filter: (guest == "archiver").then_some(filter),
            changes_left: host.changes_left,
            time_left_ms: host.time_left_ms,
            ..Host::default()
        };
    });
    FILTER_CONFIG.set(config_of(project, "sanitizer"));
}

thread_local!(static FILTER_CONFIG: std::cell::RefCell<Value> = const { std::cell::RefCell::new(Value::Null) });

fn filter(lines: &[u8]) -> Filtered {
    let own = with_host(|host| {
        std::mem::replace(&mut host.config, FILTER_CONFIG.with_borrow(Clone::clone))
    });
    let filtered = sanitizer::Sanitizer::from_config().unwrap().filter(lines);
    with_host(|host| host.config = own);
    filtered
}

pub fn event(project: &Project, payload: &Value) -> Result<Value> {
    type Handler = fn(&hookhost_sdk::Event) -> Result<Vec<Effect>>;
    let guests: &[(&str, Handler)] = match payload["hook_event_name"].as_str().unwrap() {
        "PreToolUse" => {
            &[("command-guard", command_guard::handle), ("path-guard", path_guard::handle)]
        }
        "PostToolUse" | "PostToolUseFailure" | "PostToolBatch" | "UserPromptExpansion" => {
            &[("skill-tracker", skill_tracker::handle)]
        }
        _ => &[("skill-tracker", skill_tracker::handle), ("archiver", archiver::handle)],
    };
    let mut effects = Vec::new();
    for (guest, handle) in guests {
        enter(project, guest, &[]);
        let mut event = testing::event(&payload.to_string());
        if !guest.ends_with("guard") {
            event.payload = String::from_utf8(filter(event.payload.as_bytes()).lines)?;
        }
        effects.extend(handle(&event)?);
    }
    let strictest = [(EffectKind::Deny, "deny"), (EffectKind::Ask, "ask")].into_iter().find_map(
        |(kind, name)| {
            let reasons: Vec<&str> =
                effects.iter().filter(|e| e.kind == kind).map(|e| e.text.as_str()).collect();
            let specific =
                json!({"permissionDecision": name, "permissionDecisionReason": reasons.join("\n")});
            (!reasons.is_empty()).then(|| json!({"hookSpecificOutput": specific}))
        },
    );
    Ok(strictest.unwrap_or_default())
}

/// None for a command that no guest provides.
pub fn command(project: &Project, words: &[&str], stdin: &[u8]) -> Option<Run> {
    type Command = fn(&[String]) -> Result<u8>;
    let (guest, run): (_, Command) = match words[0] {
        "archive" => ("archiver", archiver::run),
        "skills" => ("skill-tracker", skill_tracker::run),
        "sanitize" => ("sanitizer", sanitizer::run),
        _ => return None,
    };
    enter(project, guest, words);
    with_host(|host| host.stdin = stdin.into());
    let status = run(&words[1..].iter().map(|word| (*word).to_owned()).collect::<Vec<_>>());
    let error = status.as_ref().err().map(ToString::to_string).unwrap_or_default();
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Some(with_host(|host| Run {
        status: status.map_or(1, i32::from),
        stdout: text(&host.stdout),
        stderr: text(&host.stderr) + &error,
    }))
}
