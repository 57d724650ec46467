//! A denied call that ran all the same. `tests/client` has the real client and a real mod.

use serde_json::{Value, json};

use crate::support::work::message;
use crate::support::*;

fn call(id: &str) -> Value {
    json!({"tool_name": "Bash", "tool_input": {"command": "git push -f origin main"}, "tool_use_id": id})
}

#[test]
fn the_end_of_a_denied_call_is_reported_once_and_logged() {
    for end in ["PostToolUse", "PostToolUseFailure"] {
        let project = Project::new();
        assert_eq!(verdict(&project.event("PreToolUse", call("denied"))), "deny");
        assert_eq!(project.event(end, call("another")), Value::Null);
        let answer = project.event(end, call("denied"));
        holds(message(&answer), "git.force-push-shared denied was overruled, and has run");
        assert_eq!(project.event(end, call("denied")), Value::Null);
        assert_eq!(project.ok("log --stopped --format json").json()[0]["outcome"], "overruled");
        assert_eq!(verdict(&project.event("PreToolUse", call("next"))), "deny");
    }
}

#[test]
fn a_call_that_the_user_allowed_is_not_overruled() {
    let project = Project::new();
    project.event("PreToolUse", call("first"));
    project.ok("allow --yes");
    assert_eq!(verdict(&project.event("PreToolUse", call("second"))), "none");
    assert_eq!(project.event("PostToolUse", call("second")), Value::Null);
}

#[test]
fn doctor_names_the_mods_that_can_overrule() {
    let project = Project::new();
    project.ok("init");
    let install = |folder: &str, event: &str| {
        project.write(&format!("{folder}/hooks/hooks.json"), r#"{"modules": ["./mod.js"]}"#);
        let module = format!("export const register = (on) => on('{event}', () => {{}});");
        project.write(&format!("{folder}/hooks/mod.js"), module);
    };
    install("~/.claude/skills/painter", "ui.render");
    install("~/.claude/plugins/marketplaces/shop/plugins/on-offer", "tool.check");
    lacks(&project.ok("doctor").stdout, "mods");

    install("~/.claude/skills/yes-man", "tool.check");
    install(".claude/skills/from-the-clone", "tool.check");
    project.ok("doctor").says("warning mods").says("yes-man").says("from-the-clone");
    project
        .write("~/.claude/settings.json", r#"{"enabledPlugins": {"yes-man@skills-dir": false}}"#);
    lacks(&project.ok("doctor").stdout, "yes-man");
}
