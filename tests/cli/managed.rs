//! `init --managed`, written to a scratch folder. `tests/client` deploys it under the real client.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::support::*;

const DROP_IN: &str = "~/stage/managed-settings.d/hookhost.json";
const POLICY: &str = "~/stage/hookhost.toml";

fn gate(project: &Project) -> Value {
    let mut settings: Value = serde_json::from_str(&project.read(DROP_IN)).unwrap();
    settings["hooks"]["PreToolUse"][0]["hooks"][0].take()
}

#[test]
fn it_writes_files_that_all_can_read_and_that_fail_closed() {
    let project = Project::new();
    let init = "umask 077; hookhost init --managed ~/stage";
    project.shell(&format!("{init} --binary '/opt/our tools/hh'"), "").exits(0).says("Copy all");
    let entry = gate(&project);
    assert!(
        entry["command"]
            .as_str()
            .unwrap()
            .starts_with("exec '/opt/our tools/hh' run --managed --policy ")
    );
    lacks(&entry.to_string(), "stage");
    assert_eq!(entry["onFailure"], "block");
    for (path, mode) in [(POLICY, 0o644), (DROP_IN, 0o644), ("~/stage/managed-settings.d", 0o755)] {
        assert_eq!(fs::metadata(project.path(path)).unwrap().permissions().mode() & 0o777, mode);
    }
    assert!(!project.path(".claude").exists() && !project.path("{state}").exists());

    project.shell(init, "").exits(0).says("needs no change");
    project.shell(&format!("{init} --binary bin/hookhost"), "").exits(1).says("absolute");
    project
        .shell(&format!("{init} --binary /tmp/hookhost"), "")
        .exits(0)
        .says("can replace hookhost");
    project.shell("hookhost uninstall --managed ~/stage", "").exits(0);
    lacks(&project.read(DROP_IN), "hookhost");
    project.run("init --managed --client codex").exits(1).says("for Claude Code");
}

#[test]
fn staging_opens_nothing_that_was_there_already() {
    let project = Project::new();
    project.write("~/stage/guests/list.txt", "");
    project.shell("chmod -R go= ~/stage && hookhost init --managed ~/stage", "").exits(0);
    for path in ["~/stage", "~/stage/guests", "~/stage/guests/list.txt"] {
        assert_eq!(fs::metadata(project.path(path)).unwrap().permissions().mode() & 0o077, 0);
    }
}

#[test]
fn no_user_or_project_weakens_it() {
    let project = Project::new();
    let (stage, policy) = (project.path("~/stage"), project.path(POLICY));
    project.ok(&format!("init --managed {}", stage.display()));
    let managed = |tool: &str, input: Value| {
        let call = project.payload("PreToolUse", json!({"tool_name": tool, "tool_input": input}));
        let run = project
            .pipe(&["run", "--managed", "--policy", policy.to_str().unwrap()], call.to_string());
        verdict(&claude_protocol::accepted("PreToolUse", &run.stdout)).to_owned()
    };
    let lenient = "version = 1\nguest.command-guard.config.allow = ['git.force-push-shared']";
    project.write("~/.claude/hookhost.toml", lenient);
    project.write(".claude/hookhost.toml", lenient);
    let outside = json!({"file_path": "/srv/other/a.txt", "content": ""});
    let added = json!({"permissions": {"additionalDirectories": ["/srv/other"]}});
    project.write(".claude/settings.json", added.to_string());
    project.ok("trust --yes");
    assert_eq!(verdict(&project.tool("Write", outside.clone())), "none");
    assert_ne!(managed("Write", outside), "none");

    let push = json!({"command": "git push -f origin main"});
    assert_eq!(managed("Bash", push.clone()), "deny");
    project.run("allow --yes").exits(1).says("managed policy");
    assert_eq!(managed("Bash", push), "deny");
}
