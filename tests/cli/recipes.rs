//! The recipes that run a script. Those that are rules bring examples, which `docs.rs` runs.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::support::*;

fn following(recipe: &str) -> Project {
    let page = fs::read_to_string(format!("{ROOT}/docs/recipes.md")).unwrap();
    let (_, section) = page.split_once(&format!("## {recipe}\n")).unwrap();
    let project = Project::new();
    project.policy(section.split("```").nth(1).unwrap().trim_start_matches("toml"));
    project.write(
        "Makefile",
        "format:\n\techo formatted >result\ntest:\n\techo 1 failed; test -e fixed\n",
    );
    project
}

#[test]
fn an_edit_is_formatted() {
    let project = following("Format after an edit");
    project.event("PostToolUse", json!({"tool_name": "Edit", "tool_input": {"file_path": "a"}}));
    assert_eq!(project.read("result"), "formatted\n");
}

#[test]
fn failing_tests_send_the_model_back_once() {
    let project = following("Run the tests before stopping");
    let stop = |is_second| project.event("Stop", json!({"stop_hook_active": is_second}));
    holds(stop(false)["reason"].as_str().unwrap(), "1 failed");
    assert!(stop(true)["decision"].is_null());
    project.write("fixed", "");
    assert!(stop(false)["decision"].is_null());
}

#[test]
fn a_waiting_agent_notifies() {
    let project = following("Notify when the agent waits");
    let program = project.write("bin/notify-send", "#!/bin/sh\necho \"$1\" >\"$0.said\"\n");
    fs::set_permissions(&program, fs::Permissions::from_mode(0o755)).unwrap();
    let payload = project.payload("Notification", json!({"notification_type": "idle_prompt"}));
    project.shell("PATH=$PWD/bin:$PATH hookhost run", payload.to_string()).exits(0);
    assert_eq!(project.read("bin/notify-send.said"), "The agent is waiting\n");
}
