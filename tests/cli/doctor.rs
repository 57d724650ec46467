//! `doctor` says why no hook would run, and what to do about it.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::support::*;

const SETTINGS: &str = ".claude/settings.json";

fn edit_settings(project: &Project, edit: impl FnOnce(&mut Value)) {
    let mut settings = serde_json::from_str(&project.read(SETTINGS)).unwrap();
    edit(&mut settings);
    project.write(SETTINGS, settings.to_string());
}

#[test]
fn a_registration_of_the_first_release_needs_init_again() {
    let project = Project::new();
    project.ok("init");
    edit_settings(&project, |settings| {
        settings["hooks"].as_object_mut().unwrap().remove("PreSkillShellCommand");
    });
    project.run("doctor").exits(1).says("PreSkillShellCommand").says("`hookhost init` again");
    project.ok("init");
    project.ok("doctor");
}

#[test]
fn a_start_in_a_subfolder_loads_only_personal_settings() {
    let project = Project::with_repository();
    project.ok("init");
    project.write("src/main.rs", "");
    project.at("src").ok("doctor");
    project.remove(".claude/settings.local.json");
    project.at("src").run("doctor").exits(1).says("does not load the hooks");
    project.ok("init");
    project.at("src").ok("doctor");
}

#[test]
fn the_main_checkouts_personal_settings_reach_its_worktrees() {
    let project = Project::with_repository();
    project.ok("init");
    project.git("add .claude").git("commit -m hooks").git("worktree add ~/tree");
    project.at("~/tree").ok("doctor");
    project.write(".claude/settings.local.json", r#"{"disableAllHooks": true}"#);
    project.at("~/tree").run("doctor").exits(1).says("switches all hooks off");
}

#[test]
fn a_field_that_makes_the_client_drop_the_file_fails_lint_and_doctor() {
    for hook in [
        json!({"type": "command", "command": "true", "async": "yes"}),
        json!({"type": "command", "command": "true", "args": [1]}),
        json!({"type": "command", "command": "true", "statusMessage": 1}),
        json!({"type": "http", "url": "not a url"}),
        json!({"type": "http", "url": "http://127.0.0.1/", "headers": {"a": 1}}),
        json!({"type": "prompt", "prompt": "p", "model": false}),
        json!({"type": "mcp_tool", "server": "s"}),
    ] {
        let project = Project::new();
        project.ok("init");
        edit_settings(&project, |settings| {
            settings["hooks"]["PreToolUse"].as_array_mut().unwrap().push(json!({"hooks": [hook]}));
        });
        project.run("lint").exits(1);
        project.run("doctor").exits(1).says("the client ignores all of");
    }
}

#[test]
fn native_code_is_not_loaded_from_a_cache_that_others_can_write() {
    let project = Project::with_own_cache();
    project.probe(json!([["say", "message", "ran"]]), "may = [\"message\"]");
    assert_eq!(project.outcomes(), ["ran"]);
    let cache = project.cache.join("hookhost");
    fs::set_permissions(&cache, fs::Permissions::from_mode(0o777)).unwrap();
    let entries = files_under(&cache);
    entries.iter().for_each(|entry| fs::write(entry, "planted").unwrap());
    assert_eq!(project.outcomes(), ["ran"]);
    assert!(
        entries.iter().all(|entry| fs::read(entry).unwrap() == b"planted"),
        "the cache was used"
    );
    project.run("doctor").exits(1).says("others can write");
    lacks(&project.run("doctor --fix").stdout, "others can write");
}
