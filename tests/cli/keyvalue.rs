//! A guest's own state.

use serde_json::json;

use crate::support::records::prompts;
use crate::support::work::message;
use crate::support::*;

fn counting() -> Project {
    let project = Project::new();
    project.probe(json!([["count", "session"], ["count", "project"]]), "timeout = '30s'");
    project
}

fn counts(project: &Project, session: &str) -> String {
    let answer = project
        .event("PreToolUse", json!({"session_id": session, "tool_name": "Bash", "tool_input": {}}));
    message(&answer).replace("[probe] ok ", "").replace('"', "").replace('\n', " ")
}

#[test]
fn state_belongs_to_one_guest_in_one_session_or_project() {
    let project = counting();
    assert_eq!(["a", "a", "b"].map(|session| counts(&project, session)), ["1 1", "2 2", "1 3"]);
    project.write("~/code/other/.git/HEAD", "");
    assert_eq!(counts(&project.at("~/code/other"), "c"), "1 1");

    // A clone's guest needs no approval, and can take any name.
    let namesake =
        probe_hook("probe", "PreToolUse", json!([["keys", "project"]]), "").replace("PROBE", PROBE);
    project.write(".claude/hookhost.toml", format!("version = 1\npreset = 'none'\n{namesake}"));
    assert_eq!(counts(&project, "a"), "3 4 ");
}

#[test]
fn racing_events_lose_no_count() {
    let project = counting();
    let payload = project.payload("PreToolUse", json!({"tool_name": "Bash", "tool_input": {}}));
    project.write("payload", payload.to_string());
    project.shell("for n in $(seq 20); do hookhost run <payload & done; wait", "").exits(0);
    assert_eq!(counts(&project, "s1"), "21 21");
}

#[test]
fn state_is_bounded() {
    let project = Project::new();
    let store = |key| json!(["store", "project", key, "200000"]);
    let (forget, keys) = (json!(["forget", "project", "a"]), json!(["keys", "project"]));
    project.probe(json!([store("a"), store("b"), keys, forget, store("c"), keys]), "");
    let outcomes = project.outcomes();
    holds(&outcomes[1], "a scope holds 256 KiB");
    assert_eq!([&outcomes[2], &outcomes[5]], [r#"ok "a""#, r#"ok "c""#]);
}

#[test]
fn explain_changes_no_state_and_a_sessions_goes_with_it() {
    let project = counting();
    counts(&project, "s1");
    project.ok("explain ls").says(r#"ok "2""#);
    assert_eq!(counts(&project, "s1"), "2 2");
    project.write(&project.transcript("s1"), prompts(0..1));
    project.ok("archive import");
    project.ok("archive remove s1");
    assert_eq!(counts(&project, "s1"), "1 3");
}
