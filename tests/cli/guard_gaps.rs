//! A guard runs, or the user knows that it did not.

use std::fs;

use serde_json::{Value, json};

use crate::support::*;

const ASKED_ABOUT: &str = "git push --force origin my-branch";
const DENIED: &str = "git reset --hard";

fn call(command: &str) -> Value {
    json!({"tool_name": "Bash", "tool_input": {"command": command}})
}

#[test]
fn an_ask_is_a_denial_wherever_the_client_would_not_prompt() {
    let project = Project::new();
    project.probe(json!([["say", "ask", "sure?"]]), "may = [\"ask\"]");
    for (mode, expected) in [
        ("default", "ask"),
        ("acceptEdits", "ask"),
        ("plan", "ask"),
        ("bypassPermissions", "deny"),
        ("aModeOfTheFuture", "deny"),
    ] {
        let mut payload = call("ls");
        payload["permission_mode"] = mode.into();
        let answer = project.event("PreToolUse", payload);
        assert_eq!(verdict(&answer), expected, "{mode}");
        holds(&answer.to_string(), "sure?");
    }
}

#[test]
fn each_preset_guards_a_skills_inline_commands() {
    let project = Project::new();
    for preset in ["default", "guards", "strict"] {
        project.write("~/.claude/hookhost.toml", format!("version = 1\npreset = '{preset}'"));
        for (command, expected) in [
            (DENIED, "deny"),
            (ASKED_ABOUT, "deny"),
            ("cat ~/.ssh/id_rsa", "deny"),
            ("git status", "none"),
        ] {
            let answer = project.event("PreSkillShellCommand", call(command));
            assert_eq!(verdict(&answer), expected, "{preset}: {command}");
        }
    }
}

#[test]
fn a_guard_that_awaits_approval_makes_the_call_ask() {
    let project = Project::new();
    fs::copy(PROBE, project.write(".claude/probe.wasm", "")).unwrap();
    let pull = |reads: &str| {
        let keys = format!("on_error = 'deny'\nread = '{{project}}/{reads}'");
        let hook =
            probe_hook("probe", "PreToolUse", json!([]), &keys).replace("PROBE", "probe.wasm");
        project.write(".claude/hookhost.toml", format!("version = 1\n{hook}"));
    };
    pull("a.txt");
    for _ in 0..2 {
        let answer = project.bash("ls");
        assert_eq!(verdict(&answer), "ask");
        holds(&answer["hookSpecificOutput"].to_string(), "hookhost trust");
    }
    project.ok("trust --yes");
    assert_eq!(verdict(&project.bash("ls")), "none");
    // The approved version of the guard still runs, so nothing is left unchecked.
    pull("b.txt");
    assert_eq!(verdict(&project.bash("ls")), "none");
}

#[test]
fn an_imported_gate_still_blocks() {
    for event in
        ["TaskCompleted", "TaskCreated", "TeammateIdle", "Elicitation", "ElicitationResult"]
    {
        let project = Project::new();
        let hook = json!({"type": "command", "command": "echo tests fail >&2; exit 2"});
        project.write(
            ".claude/settings.json",
            json!({"hooks": {event: [{"hooks": [hook]}]}}).to_string(),
        );
        project.ok("import --write");
        project.ok("trust --yes");
        let run = project.pipe(&["run"], project.payload(event, json!({})).to_string());
        holds(&run.exits(2).stderr, "tests fail");
    }
}

#[test]
fn a_rewrite_on_a_permission_request_is_judged() {
    let project = Project::new();
    for (command, expected) in [("git status", "allow"), (DENIED, "deny")] {
        let steps = json!([
            ["say", "rewrite", json!({"command": command}).to_string()],
            ["say", "allow", ""]
        ]);
        let hook = probe_hook("probe", "PermissionRequest", steps, "may = ['rewrite', 'allow']");
        project.write(
            "~/.claude/hookhost.toml",
            format!("version = 1\n{}", hook.replace("PROBE", PROBE)),
        );
        let answer = project.event("PermissionRequest", call("ls"));
        assert_eq!(answer["hookSpecificOutput"]["decision"]["behavior"], expected, "{answer}");
    }
}

#[test]
fn a_marker_is_not_written_over_the_secret_that_it_masked() {
    let project = Project::new();
    project.write("~/.claude/hookhost.toml", "version = 1\npreset = 'strict'");
    let file = project.write("config.py", format!("token = '{}'\n", secret(1)));
    let write =
        |content: &str| project.tool("Write", json!({"file_path": file, "content": content}));
    let answer = write("token = '***REDACTED***'\nport = 1\n");
    assert_eq!(verdict(&answer), "deny");
    holds(&answer.to_string(), "around");
    assert_eq!(verdict(&write("port = 1\n")), "none");

    project.write("sub/app.ini", format!("token = '{}'\n", secret(2)));
    #[rustfmt::skip]
    let cases = [
        ("deny", "echo MARKER > config.py"), ("deny", "cd sub && echo MARKER > app.ini"),
        ("deny", "echo MARKER > config.py; echo x >> config.py"), ("deny", "f=sub/app.ini; echo MARKER | tee $f"),
        ("deny", "sed --in-place 's/token.*/'MARKER/ config.py"), ("deny", "echo MARKER > new && mv new config.py"),
        ("none", "echo MARKER >> config.py"), ("none", "echo MARKER | tee config.py -a"),
        ("none", "grep -i MARKER config.py"), ("none", "cd sub && echo MARKER > config.py"),
        ("none", "echo MARKER > notes.md; echo x > config.py"),
    ];
    for (expected, command) in cases {
        let command = command.replace("MARKER", "'token = ***REDACTED***'");
        assert_eq!(verdict(&project.bash(&command)), expected, "{command}");
    }
}

#[test]
fn rules_see_paths_as_the_guards_do() {
    let project = Project::new();
    let policy = "[[guest.rules.config.rule]]\nid = 'keep'\npath = 'db/migrations/**'\ndeny = 'no'\n\
         [[hook]]\non = 'PreToolUse'\nguest = 'rules'\non_error = 'ask'";
    project.write("db/migrations/1.sql", "");
    project.link("shortcut", "db/migrations");

    // No grant is implied. Without `stat` the rule goes by the path as written, and the user is told.
    project.policy(policy);
    project.assert_verdicts("deny", &["rm db/migrations/1.sql"]);
    project.assert_verdicts("none", &["rm shortcut/1.sql"]);
    project.ok("validate").says("no-stat");
    holds(work::message(&project.event("SessionStart", json!({}))), "add `stat = ");
    assert!(!project.log("security-audit.log").contains("refused"));

    project.policy(&format!("{policy}\nstat = '/**'"));
    for (command, expected) in
        [("rm shortcut/1.sql", "deny"), ("rm -r db", "deny"), ("rm -r docs", "none")]
    {
        assert_eq!(verdict(&project.bash(command)), expected, "{command}");
    }
}

on_both_backends! {
    fn doubt_about_one_part_of_a_line_weakens_no_other(project) {
        for rest in ["echo 'unclosed", "if then", "echo $((", &format!("echo {}", "{ ".repeat(5000)), &"(".repeat(5000)] {
            assert_eq!(verdict(&project.bash(&format!("{DENIED}\n{rest}"))), "deny", "{rest:.20}");
        }
    }

    fn protected_names_match_in_any_case(project) {
        for path in [".GIT/config", ".Claude/Settings.json", "~/.AWS/credentials", ".claude/worktrees/w/.claude/settings.json"] {
            let write = json!({"file_path": project.path(path), "content": ""});
            assert_ne!(verdict(&project.tool("Write", write)), "none", "{path}");
        }
    }
}

#[test]
fn verdicts_do_not_depend_on_where_the_session_starts() {
    let project = Project::new();
    for start in ["~/", "~/what?/app", "~/[old]/app*", "src"] {
        let session = project.at(start);
        fs::create_dir_all(&session.root).unwrap();
        for path in
            ["~/.claude/settings.json", "~/.claude/hookhost.toml", ".claude/settings.local.json"]
        {
            let write = json!({"file_path": session.path(path), "content": ""});
            assert_ne!(verdict(&session.tool("Write", write)), "none", "{path} from {start}");
        }
        assert_ne!(verdict(&session.bash("rm -rf .claude")), "none", "{start}");
        assert_eq!(verdict(&session.bash("rm notes.txt")), "none", "{start}");
    }
}

#[test]
fn many_findings_on_a_long_line_cost_no_denial() {
    let (commits, padding) = ("git commit -n; ".repeat(400), "x".repeat(1 << 20));
    let answer = Project::new().bash(&format!("{commits}git push -f origin main # {padding}"));
    assert_eq!(verdict(&answer), "deny");
}
