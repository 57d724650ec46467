//! Events under the other clients. Every command here is data, and none is ever run.

use serde_json::{Value, json};

use crate::support::clients::*;
use crate::support::*;

#[rustfmt::skip]
const EVENTS: [&str; 12] = [
    "PreToolUse", "PermissionRequest", "PostToolUse", "PostToolUseFailure", "UserPromptSubmit", "Stop",
    "SessionStart", "SessionEnd", "SubagentStart", "SubagentStop", "PreCompact", "Notification",
];

/// `native/preToolUse.bash` is a `preToolUse`.
fn event_of(name: &str) -> &str {
    let name = name.rsplit('/').next().unwrap().trim_start_matches("event.");
    name.rsplit_once('.').unwrap().0
}

fn bash(project: &Project, client: &str, command: &str) -> Value {
    before_call(project, client, "Bash", &json!({"command": command})).unwrap()
}

/// A policy whose script writes down each payload that it gets.
fn record_payloads(project: &Project, events: &[&str]) {
    project.policy(&format!(
        "[[hook]]\non = {events:?}\ncommand = 'cat >> \"$CLAUDE_PROJECT_DIR/seen.jsonl\"'\n"
    ));
}

fn recorded(project: &Project) -> Vec<Value> {
    project.read("seen.jsonl").lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn every_captured_payload_decodes_and_only_the_unreadable_or_outside_is_stopped() {
    for client in OTHERS {
        let project = Project::new();
        for (name, payload) in captured(&project, client) {
            let errors = project.log("hook-errors.log");
            let stop = stop_in(client, &project.answer_under(client, event_of(&name), &payload));
            let is_unreadable = name.to_lowercase().ends_with("pretooluse.bash-invalid-input");
            assert_eq!(stop.is_some(), is_unreadable, "{client} {name}: {stop:?}");
            let new_errors = project.log("hook-errors.log").split_off(errors.len());
            assert!(
                is_unreadable || !new_errors.contains("[ERROR]"),
                "{client} {name}: {new_errors}"
            );
        }
    }
}

#[test]
fn any_effects_on_any_event_make_an_answer_that_the_client_takes() {
    let kinds =
        ["deny", "ask", "context", "message", "allow", "rewrite", "replace", "halt", "extra"];
    let texts =
        ["", "words\n\u{1b}", "null", "{}", r#"{"command":"ls"}"#, r#"{"suppressOutput":true}"#];
    let mut random = fastrand::Rng::with_seed(14);
    for client in OTHERS {
        let (project, mut answered) = (Project::new(), 0);
        let payloads = captured(&project, client);
        for (name, payload) in payloads.iter().cycle().take(120) {
            let steps: Vec<[&str; 3]> = (0..random.usize(1..6))
                .map(|_| ["say", kinds[random.usize(..9)], texts[random.usize(..6)]])
                .collect();
            let hook = probe_hook("probe", "EVENTS", json!(steps), &format!("may = {kinds:?}"));
            project.policy(&hook.replace("\"EVENTS\"", &format!("{EVENTS:?}")));
            let answer = project.answer_under(client, event_of(name), payload);
            let is_before_a_call = ["pretooluse", "beforetool", "tool.execute.before"]
                .contains(&event_of(name).to_lowercase().as_str());
            let objects = steps.iter().any(|step| ["deny", "ask"].contains(&step[1]));
            let is_lost = is_before_a_call && objects && stop_in(client, &answer).is_none();
            assert!(!is_lost, "{client} {name} {steps:?}: {answer}");
            answered += usize::from(answer.as_object().is_some_and(|fields| !fields.is_empty()));
        }
        assert!(answered > 25, "only {answered} of {client}'s answers were checked");
    }
}

fn gets_the_same_stops(client: &str) {
    let project = Project::new();
    let layout = include_str!("../../tests/cases/layout.txt");
    layout.split_whitespace().for_each(|file| drop(project.write(file, "")));
    let cases = include_str!("../cases/guards/core.jsonl")
        .replace("${HOME}", "\0")
        .replace("{HOME}", project.home.to_str().unwrap())
        .replace('\0', "${HOME}")
        .replace("{PROJECT}", project.root.to_str().unwrap());
    let mut tried = 0;
    for case in cases.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()) {
        let tool = case["tool_name"].as_str().unwrap();
        if let Some(payload) = before_call(&project, client, tool, &case["tool_input"]) {
            let stop = project.stop_under(client, &payload);
            assert_eq!(stop.is_some(), case["expect"] == "stop", "{case}: {stop:?}");
            stop.inspect(|reason| holds(reason, "hookhost allow"));
            tried += 1;
        }
    }
    assert!(tried > 430, "only {tried} cases were tried");
}

mod the_guard_cases_get_the_same_stops {
    macro_rules! under {
        ($($client:ident)*) => {$(
            #[test]
            fn $client() {
                super::gets_the_same_stops(stringify!($client));
            }
        )*};
    }
    under!(codex gemini copilot opencode cursor);
}

#[test]
fn every_path_of_a_patch_is_judged() {
    let project = Project::new();
    let patch = |second: &str| {
        format!("*** Begin Patch\n*** Update File: a.txt\n{second}\n@@\n-a\n+b\n*** End Patch\n")
    };
    for (second, is_stopped) in [
        ("*** Add File: b.txt", false),
        ("*** Move to: .claude/hookhost.toml", true),
        ("  *** Delete File: ../../.bashrc \r", true),
    ] {
        let text = patch(second);
        for (client, input) in [
            ("codex", json!({"command": text})),
            ("copilot", json!(text)),
            ("opencode", json!({"patchText": text})),
        ] {
            let payload = before_native_call(&project, client, "apply_patch", input);
            assert_eq!(
                project.stop_under(client, &payload).is_some(),
                is_stopped,
                "{client} {second}"
            );
        }
    }
}

#[test]
fn each_file_of_a_patch_comes_with_the_output_that_an_earlier_hook_has_left() {
    let project = Project::new();
    let masked = json!({"hookSpecificOutput": {"hookEventName": "PostToolUse", "updatedToolOutput": "masked"}});
    project.write("masked.json", masked.to_string());
    project.policy(
        "[[hook]]\non = 'PostToolUse'\ncommand = 'cat masked.json'\nmay = ['replace']\n\
         [[hook]]\non = 'PostToolUse'\ncommand = 'cat >> seen.jsonl'\nmay = []\n",
    );
    let patch =
        "*** Begin Patch\n*** Add File: a.txt\n+a\n*** Add File: b.txt\n+b\n*** End Patch\n";
    let mut payload =
        before_native_call(&project, "codex", "apply_patch", json!({"command": patch}));
    payload["hook_event_name"] = "PostToolUse".into();
    payload["tool_response"] = "as it came".into();
    project.answer_under("codex", "PostToolUse", &payload.to_string());
    let outputs: Vec<Value> =
        recorded(&project).iter().map(|part| part["tool_response"].clone()).collect();
    assert_eq!(outputs, ["masked", "masked"]);
}

#[test]
fn a_call_is_judged_in_its_own_folder() {
    let project = Project::new();
    project.write("~/Documents/build/thesis.md", "mine");
    let (command, folder) = ("rm -rf build", project.path("~/Documents"));
    let mut from_codex = bash(&project, "codex", command);
    from_codex["cwd"] = json!(folder);
    let call = |client, tool, key: &str| {
        (
            client,
            before_native_call(&project, client, tool, json!({"command": command, key: folder})),
        )
    };
    for (client, payload) in [
        ("codex", from_codex),
        call("gemini", "run_shell_command", "dir_path"),
        call("opencode", "bash", "workdir"),
        call("cursor", "Shell", "cwd"),
    ] {
        assert!(project.stop_under(client, &payload).is_some(), "{client}");
        assert_eq!(project.stop_under(client, &bash(&project, client, command)), None);
    }
}

#[test]
fn each_clients_switches_are_protected_under_all_and_its_notes_are_not() {
    let project = Project::new();
    #[rustfmt::skip]
    let switches = [
        ".codex/hooks.json", "~/.codex/config.toml", ".gemini/settings.json", ".github/hooks/hookhost.json",
        "~/.copilot/config.json", ".opencode/plugins/hookhost.js", "opencode.json", ".cursor/hooks.json",
        ".claude/settings.json",
    ];
    let notes = [
        ("codex", "~/.codex/memories/a.md"),
        ("gemini", "~/.gemini/tmp/app/s1/plans/a.md"),
        ("copilot", "~/.copilot/session-state/s1/plan.md"),
        ("opencode", "~/.local/share/opencode/plans/a.md"),
        ("cursor", "~/.cursor/plans/a.md"),
    ];
    let input = |path| json!({"file_path": project.path(path), "content": "{}"});
    let stop = |client, path| {
        project.stop_under(client, &before_call(&project, client, "Write", &input(path)).unwrap())
    };
    for path in switches {
        assert_ne!(verdict(&project.tool("Write", input(path))), "none", "{path}");
        OTHERS
            .into_iter()
            .for_each(|client| assert!(stop(client, path).is_some(), "{client} {path}"));
    }
    for (client, path) in notes {
        assert_eq!(stop(client, path), None);
        assert_eq!(stop(client, ".github/workflows/test.yml"), None);
    }
}

#[test]
fn an_ask_that_would_be_dropped_is_a_deny_that_allow_lifts() {
    for client in OTHERS {
        let project = Project::new();
        let call = || project.stop_under(client, &bash(&project, client, "git clean -fd"));
        holds(&call().unwrap(), "hookhost allow");
        project.ok("allow --yes");
        assert_eq!(call(), None, "{client}");
        assert!(call().is_some(), "{client}");
    }
}

#[test]
fn a_script_gets_claude_codes_names_and_what_is_unknown_as_it_came() {
    for client in OTHERS {
        let project = Project::new();
        record_payloads(&project, &["PreToolUse"]);
        let input = json!({"file_path": project.path("a.txt"), "content": "x\n"});
        project.stop_under(client, &before_call(&project, client, "Write", &input).unwrap());
        project
            .stop_under(client, &before_native_call(&project, client, "novel", json!({"key": 1})));
        let [write, novel] = &recorded(&project)[..] else {
            panic!("{client}: {}", project.log("hook-errors.log"))
        };
        assert_eq!((&write["tool_name"], &write["session_id"]), (&json!("Write"), &json!("s1")));
        assert_eq!(write["tool_input"], input, "{client}");
        assert_eq!(
            (&novel["tool_name"], &novel["tool_input"]),
            (&json!("novel"), &json!({"key": 1}))
        );
    }
}

#[test]
fn copilot_and_cursor_are_recognised_in_claude_codes_settings() {
    let project = Project::new();
    let answer = |client, name: &str, edit: fn(&str) -> String| {
        let payload = moved_into(&project, &fixtures(client, "payloads").join(name));
        let run = project.pipe(&["run"], edit(&payload)).exits(0);
        stop_in(client, &accepted(client, "preToolUse", &run.stdout))
    };
    let dangerous = |payload: &str| payload.replace("echo hi", "git reset --hard");
    for tool in ["Read", "Write", "Edit", "Edit-apply_patch", "Grep"] {
        assert_eq!(
            answer("copilot", &format!("claude-settings/PreToolUse.{tool}.json"), str::to_owned),
            None
        );
    }
    assert!(answer("copilot", "claude-settings/PreToolUse.Bash.json", dangerous).is_some());
    assert!(answer("cursor", "reported/preToolUse.Shell-empty-cwd.json", dangerous).is_some());
}

#[test]
fn a_call_that_comes_through_two_registrations_counts_once() {
    let project = Project::new();
    project.ok("init");
    project.ok("init --client copilot");
    record_payloads(&project, &["PreToolUse"]);
    let native = bash(&project, "copilot", "git reset --hard");
    let pascal = json!({
        "hook_event_name": "PreToolUse", "session_id": "s1", "timestamp": "2026-03-04T09:15:30.000Z",
        "cwd": project.root, "tool_name": "Bash", "tool_input": native["toolArgs"],
    });
    assert!(project.stop_under("copilot", &native).is_some());
    assert!(stop_in("copilot", &project.pipe(&["run"], pascal.to_string()).json()).is_some());
    assert_eq!(recorded(&project).len(), 1);
    assert_eq!(project.ok("log --stopped --format json").json().as_array().unwrap().len(), 1);
}

#[test]
fn an_effect_that_a_client_cannot_carry_is_logged_and_validate_names_it() {
    let project = Project::new();
    project.probe(json!([["say", "context", "mind the gap"]]), "may = [\"context\"]");
    let payload = bash(&project, "gemini", "ls");
    assert_eq!(project.answer_under("gemini", "BeforeTool", &payload.to_string()), Value::Null);
    ["gemini", "context"].iter().for_each(|word| holds(&project.log("hook-errors.log"), word));
    project.ok("validate --client gemini").says("context").says("gemini");
}

#[test]
fn a_payload_that_cannot_be_read_is_no_silent_pass() {
    for client in OTHERS {
        let project = Project::new();
        let payload = before_call(&project, client, "Bash", &json!({"command": ["ls"]})).unwrap();
        assert!(project.stop_under(client, &payload).is_some(), "{client}");
    }
}
