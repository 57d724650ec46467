//! `when` and `once`.

use serde_json::{Value, json};

use crate::support::*;

fn watch(project: &Project, keys: &str) {
    project.policy(&probe_hook("probe", "Notification", json!([["active"]]), keys));
}

fn runs(project: &Project, fields: Value) -> bool {
    !project.event("Notification", fields).is_null()
}

fn load(project: &Project, skill: &str, mut fields: Value) {
    (fields["tool_name"], fields["tool_input"]) = ("Skill".into(), json!({"skill": skill}));
    project.event("PreToolUse", fields.clone());
    project.event("PostToolUse", fields);
}

#[test]
fn a_skill_is_active_from_its_loading_to_the_next_real_prompt() {
    let project = Project::new();
    watch(&project, "when = { skill = [\"review\", \"ship\"] }");
    assert!(!runs(&project, json!({})));
    load(&project, "kit:review", json!({"prompt_id": "p1"}));
    load(&project, "other", json!({"prompt_id": "p1"}));
    holds(
        project.event("Notification", json!({}))["systemMessage"].as_str().unwrap(),
        r#"[\"kit:review\", \"other\"]"#,
    );
    assert!(!runs(&project, json!({"session_id": "s2"})));
    project
        .event("UserPromptSubmit", json!({"prompt": "<task-notification>done", "prompt_id": "p2"}));
    assert!(runs(&project, json!({})));
    project.event("UserPromptSubmit", json!({"prompt": "next", "prompt_id": "p3"}));
    assert!(!runs(&project, json!({})));
    project.ok("log").says("for skill kit:review");

    watch(&project, "when = { skill = \"review\", scope = \"session\" }");
    assert!(runs(&project, json!({})));
}

#[test]
fn a_typed_skill_and_its_prompt_may_come_in_either_order() {
    for events in
        [["UserPromptSubmit", "UserPromptExpansion"], ["UserPromptExpansion", "UserPromptSubmit"]]
    {
        let project = Project::new();
        watch(&project, "when.skill = \"ship\"");
        for event in events {
            project.event(
                event,
                json!({"prompt": "/ship now", "command_name": "ship", "prompt_id": "p1"}),
            );
        }
        assert!(runs(&project, json!({})), "{events:?}");
    }
}

#[test]
fn a_subagents_skills_are_its_own() {
    let project = Project::new();
    watch(&project, "when = { skill = \"review\", agent = \"qa\" }");
    load(&project, "review", json!({"agent_id": "a1"}));
    let places = [
        json!({"agent_id": "a1"}),
        json!({"agent_id": "a2"}),
        json!({}),
        json!({"agent_id": "a2", "agent_type": "kit:qa"}),
    ];
    assert_eq!(places.map(|fields| runs(&project, fields)), [true, false, false, true]);
}

#[test]
fn once_holds_when_events_race() {
    let project = Project::new();
    project.policy(
        "[[hook]]\non = \"Stop\"\ncommand = \"echo ran >> runs\"\nonce = true\ntimeout = \"60s\"",
    );
    std::thread::scope(|scope| {
        for session in ["s1", "s2"].repeat(8) {
            let (mut command, payload) =
                (project.command(BINARY), project.payload("Stop", json!({"session_id": session})));
            command.arg("run");
            scope.spawn(move || finish(command, payload.to_string()));
        }
    });
    assert_eq!(project.read("runs"), "ran\nran\n");
}

#[test]
fn init_registers_tracking_and_old_state_is_cleared() {
    let project = Project::new();
    watch(&project, "when.skill = \"review\"");
    project.ok("init --user").says("Notification, PostToolUse, PreToolUse, SessionStart, UserPromptExpansion, UserPromptSubmit");
    load(&project, "review", json!({}));
    for file in files_under(&project.path("~/.claude/hookhost/sessions")) {
        [&*file, file.parent().unwrap()].iter().for_each(|path| records::age(path, 31));
    }
    project.event("SessionStart", json!({"session_id": "later"}));
    assert!(runs(&project, json!({})), "the newest sessions stay, since the clock may be wrong");
    for session in 0..100 {
        project.write(&format!("~/.claude/hookhost/sessions/newer-{session}/skills.jsonl"), "");
    }
    project.event("SessionStart", json!({"session_id": "later"}));
    assert!(!runs(&project, json!({})));
}
