//! The archive and the skill counts, from the other clients' real transcripts.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::clients::*;
use crate::support::*;

const CODEX: &str = "01a2b32d-2168-7151-be3f-090f9e64e9ec";
const GEMINI: &str = "ff238700-32d9-4651-a250-ac06b5057416";
const COPILOT: &str = "d155e9a1-beed-4c65-9b91-d67060ab25ad";

/// Puts a client's transcripts where it keeps them, with a token planted, and returns the session's.
fn lay_out(project: &Project, client: &str) -> PathBuf {
    let folder = match client {
        "codex" => "~/.codex/sessions/2026/12/26".into(),
        "gemini" => "~/.gemini/tmp/app/chats".into(),
        "copilot" => format!("~/.copilot/session-state/{COPILOT}"),
        _ => "exports".into(),
    };
    project.write(
        "~/.gemini/projects.json",
        json!({"projects": {project.root.to_str().unwrap(): "app"}}).to_string(),
    );
    let originals = fixtures(client, "transcripts");
    let copy = |file: PathBuf| {
        let text = ["Run one command", "List the files here", "Tidy the notes", "then change"]
            .iter()
            .fold(moved_into(project, &file), |text, words| {
                text.replace(words, &format!("{words}\\n{}", secret(3)))
            });
        project
            .write(&format!("{folder}/{}", file.strip_prefix(&originals).unwrap().display()), text)
    };
    let copies = files_under(&originals).into_iter().map(copy);
    copies.max_by_key(|file| file.metadata().unwrap().len()).unwrap()
}

fn counts(project: &Project, client: &str) -> Value {
    let stats = project.ok(&format!("archive stats --client {client} --format json")).json();
    let keys = ["sessions", "subagents", "prompts", "replies", "tool_calls"];
    keys.iter().map(|key| &stats[key]).chain([&stats["tokens"]["output"]]).cloned().collect()
}

/// Sessions, subagents, prompts, replies, tool calls and output tokens, as `jq` counts them.
fn expected(client: &str) -> Value {
    match client {
        "codex" => json!([1, 1, 3, 10, 6, 100]),
        "gemini" => json!([1, 1, 3, 9, 7, 90]),
        "copilot" => json!([1, 1, 3, 12, 9, 120]),
        _ => json!([1, 1, 2, 15, 13, 150]),
    }
}

fn assert_no_secret_is_stored(project: &Project) {
    for file in files_under(&project.path("{state}")) {
        lacks(&String::from_utf8_lossy(&std::fs::read(file).unwrap()), &secret(3));
    }
}

#[test]
fn import_takes_every_clients_past_sessions_once() {
    let project = Project::new();
    OTHERS[..4].iter().for_each(|client| drop(lay_out(&project, client)));
    for added in [(6, 2), (0, 0)] {
        let report = |paths| project.ok(&format!("archive import {paths} --format json")).json();
        assert_eq!(
            (&report("")["added"], &report("exports")["added"]),
            (&json!(added.0), &json!(added.1))
        );
    }
    for client in &OTHERS[..4] {
        assert_eq!(counts(&project, client), expected(client), "{client}");
        let listed = project.ok(&format!("archive list --client {client} --format json")).json();
        let [subagent, session] = &listed.as_array().unwrap()[..] else { panic!("{listed}") };
        assert_eq!(subagent["parent_session_id"], session["id"]);
        assert_ne!(subagent["agent_type"], "unknown", "{client}");
        assert_eq!(session["skills_used"], json!(["greet"]), "{client}");
    }
    let hits = project.ok("archive search 'nothing left' --client gemini --format json").json();
    assert_eq!((&hits[0]["id"], &hits[0]["match_count"]), (&json!(GEMINI), &json!(1)));
    project.ok(&format!("archive show {CODEX}")).says("Assistant").says("Changed.");
    project.run(&format!("archive show {CODEX} --client gemini")).exits(1);
    project.ok("archive verify");
    assert_no_secret_is_stored(&project);

    for _ in 0..2 {
        project.ok("skills import");
        assert_eq!(project.stored("skill-usage.json")["skills"]["greet"]["count"], 4);
    }
}

#[test]
fn events_archive_a_growing_transcript_as_import_would() {
    for (client, session, event) in [("gemini", GEMINI, "AfterAgent"), ("copilot", COPILOT, "Stop")]
    {
        let project = Project::new();
        let transcript = lay_out(&project, client);
        let whole = std::fs::read_to_string(&transcript).unwrap();
        let payload = json!({"hook_event_name": event, "session_id": session, "cwd": project.root, "transcript_path": transcript});
        let ends = whole.match_indices('\n').map(|(index, _)| index + 1).step_by(7);
        for end in ends.chain([whole.len()]) {
            std::fs::write(&transcript, &whole[..end]).unwrap();
            project.answer_under(client, event, &payload.to_string());
        }
        assert_eq!(counts(&project, client), expected(client), "{client}");
        project.ok("archive import").says("added: 0. Extended: 0");
        assert_no_secret_is_stored(&project);
    }
}

#[test]
fn opencodes_messages_are_archived_once_however_often_they_come() {
    let project = Project::new();
    lay_out(&project, "opencode");
    for (hook, file) in [
        ("session.idle", "subagent"),
        ("session.idle", "main"),
        ("dispose", "main"),
        ("dispose", "subagent"),
    ] {
        let export: Value =
            serde_json::from_str(&project.read(&format!("exports/{file}.export.json"))).unwrap();
        let payload = json!({"hook": hook, "directory": project.root, "session": export["info"], "messages": export["messages"]});
        project.answer_under("opencode", hook, &payload.to_string());
    }
    project.ok("archive import exports").says("added: 0. Extended: 0");
    assert_eq!(counts(&project, "opencode"), expected("opencode"));
    assert_no_secret_is_stored(&project);
}

#[test]
fn a_skill_that_was_counted_live_is_not_imported_again() {
    let project = Project::new();
    lay_out(&project, "gemini");
    let payload = json!({
        "hook_event_name": "AfterTool", "session_id": GEMINI, "cwd": project.root,
        "tool_name": "activate_skill", "tool_input": {"name": "greet"}, "tool_response": {"llmContent": "Say hello"},
    });
    project.answer_under("gemini", "AfterTool", &payload.to_string());
    project.ok("archive import");
    project.ok("skills import");
    assert_eq!(project.stored("skill-usage.json")["skills"]["greet"]["count"], 1);
}

#[test]
fn cursors_transcripts_are_kept_redacted_and_searched_as_text() {
    let project = Project::new();
    let lines = [
        json!({"role": "user", "message": {"content": [{"type": "text", "text": secret(3)}]}}),
        json!({"novel": {"words": "a needle"}}),
    ];
    let text: String = lines.iter().map(|line| format!("{line}\n")).collect();
    let transcript = project.write("~/.cursor/projects/app/agent-transcripts/c1/c1.jsonl", &text);
    project.write("~/.cursor/projects/app/agent-transcripts/c1/subagents/a1.jsonl", &text);
    let payload = json!({
        "hook_event_name": "sessionEnd", "conversation_id": "c1", "cursor_version": "3",
        "workspace_roots": [project.root], "transcript_path": transcript,
    });
    project.answer_under("cursor", "sessionEnd", &payload.to_string());
    let hits = project.ok("archive search needle --client cursor --format json").json();
    assert_eq!(hits.as_array().unwrap().len(), 2);
    assert_no_secret_is_stored(&project);
}
