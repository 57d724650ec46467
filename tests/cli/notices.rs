//! Notices on the desktop and through the terminal.

use serde_json::{Value, json};

use crate::support::*;

const DESKTOP: &str = "#!/bin/sh\nfor last; do :; done; echo \"$last\" >>~/shown\n";

fn following_the_recipe() -> Project {
    let page = std::fs::read_to_string(format!("{ROOT}/docs/recipes.md")).unwrap();
    let (_, section) = page.split_once("## Say when the agent waits").unwrap();
    let project = Project::new();
    project.write(
        "~/.claude/hookhost.toml",
        format!("version = 1\npreset = 'guards'\n{}", &section.split("```").nth(1).unwrap()[4..]),
    );
    project
}

/// The machine's own desktop is kept off the `PATH`.
fn event(project: &Project, name: &str, fields: Value) -> Value {
    let run = project.shell(
        &format!("PATH=~/bin:$PWD/bin '{BINARY}' run"),
        project.payload(name, fields).to_string(),
    );
    claude_protocol::accepted(name, &run.exits(0).stdout)
}

#[test]
fn the_recipe_says_when_the_agent_waits_or_was_stopped() {
    let project = following_the_recipe();
    ["~/bin/notify-send", "~/bin/osascript"]
        .iter()
        .for_each(|name| drop(project.write(name, DESKTOP)));
    event(
        &project,
        "Notification",
        json!({"notification_type": "permission_prompt", "message": "--help me"}),
    );
    event(
        &project,
        "Notification",
        json!({"notification_type": "auth_success", "message": "Logged in"}),
    );
    event(&project, "Stop", json!({"stop_hook_active": true}));
    for command in ["ls", "rm -rf ~"] {
        let answer = event(
            &project,
            "PreToolUse",
            json!({"tool_name": "Bash", "tool_input": {"command": command}}),
        );
        assert_eq!(verdict(&answer) == "deny", command != "ls");
    }
    let shown = project.read("~/shown");
    assert!(
        shown.starts_with("--help me\nThe agent has finished, and waits for you.\nfs."),
        "{shown}"
    );
    assert!(shown.ends_with(" denied: rm -rf ~\n") && shown.lines().count() == 3, "{shown}");

    project.ok("init --user");
    lacks(&project.read("~/.claude/settings.json"), "CallStopped");
    project.ok("validate").says("0 errors, 0 warnings");
}

#[test]
fn with_no_desktop_the_terminal_gets_one_masked_line() {
    let project = following_the_recipe();
    ["bin/notify-send", "bin/osascript"].iter().for_each(|name| drop(project.write(name, DESKTOP)));
    let message = format!("a\x07\x1b]52;c;x\n{}", secret(1));
    let answer = event(
        &project,
        "Notification",
        json!({"notification_type": "permission_prompt", "message": message}),
    );
    assert_eq!(
        answer["terminalSequence"],
        "\x1b]9;hookhost: app: a\\u{7}\\u{1b}]52;c;x ***REDACTED***\x07\x07"
    );
    assert_eq!(project.read("~/shown"), "");
}

#[test]
fn a_notice_needs_its_right() {
    let project = Project::new();
    project.probe(json!([["notify", "Hello"]]), "");
    holds(&project.outcomes()[0], "lacks `notify = true`");
}

#[test]
fn an_agent_that_is_sent_back_has_not_finished() {
    let done = "[[hook]]\non = 'Stop'\nguest = 'rules'\nnotify = true\n[[guest.rules.config.rule]]\nid = 'done'\non = 'Stop'\nnotify = 'Done.'\n";
    let by_a_rule = "[[guest.rules.config.rule]]\nid = 'back'\non = 'Stop'\ndeny = 'Go on.'\nnotify = 'Sent back.'";
    let by_a_guest = probe_hook("probe", "Stop", json!([["say", "deny", "Go on."]]), "");
    for (sender, notice) in
        [(by_a_rule, json!("\x1b]9;hookhost: app: Sent back.\x07\x07")), (&by_a_guest, Value::Null)]
    {
        let project = Project::new();
        project.policy(&format!("{done}{sender}"));
        assert_eq!(event(&project, "Stop", json!({}))["terminalSequence"], notice);
    }
}
