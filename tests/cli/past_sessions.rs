//! The files of the clients' earlier versions: each is imported and counted, or named.

use serde_json::{Value, json};

use crate::support::records::*;
use crate::support::*;

fn rollout(project: &Project, meta: Value, events: &[(u64, &str, Value)]) -> String {
    let mut meta = meta;
    meta["cwd"] = json!(project.root);
    let line = |(ms, kind, payload): &(u64, &str, Value)| {
        let time = chrono::DateTime::from_timestamp_millis(1_780_000_000_000 + *ms as i64);
        json!({"timestamp": time, "type": kind, "payload": payload})
    };
    as_lines([(0, "session_meta", meta)].iter().chain(events).map(line))
}

fn count(ms: u64, total: u64, last: u64) -> (u64, &'static str, Value) {
    let [total, last] = [total, last].map(|count| json!({"input_tokens": count}));
    let info = json!({"total_token_usage": total, "last_token_usage": last});
    (ms, "event_msg", json!({"type": "token_count", "info": info}))
}

fn model(ms: u64, name: &str) -> (u64, &'static str, Value) {
    (ms, "turn_context", json!({"model": name}))
}

fn inputs(project: &Project) -> Value {
    let stats = project.ok("archive stats --format json").json();
    let models = stats["tokens_by_model"].as_object().unwrap().iter();
    models.map(|(model, tokens)| (model.clone(), tokens["input"].clone())).collect()
}

#[test]
fn codexs_running_totals_count_once_under_each_turns_model_and_not_again_in_a_fork() {
    let project = Project::native();
    let said = json!({"type": "message", "role": "assistant", "content": [{"text": "Done."}]});
    let origin = [
        model(1, "a"),
        (2, "event_msg", json!({"type": "token_count", "info": null})),
        (3_000, "event_msg", json!({"type": "agent_message", "message": "Done."})),
        (3_001, "response_item", said),
        count(3_002, 100, 100),
        count(4_000, 100, 100),
        model(5_000, "b"),
        count(9_000, 130, 30),
        // The session is resumed by a version that counts each request.
        (20_000, "token_usage_record", json!({"model": "b", "usage": {"input_tokens": 7}})),
        count(20_001, 137, 7),
    ];
    let fork =
        [model(1, "a"), count(2, 100, 100), count(3, 130, 30), model(4, "c"), count(6_000, 135, 5)];
    let day = "~/.codex/sessions/2026/05/28";
    project
        .write(&format!("{day}/rollout-1.jsonl"), rollout(&project, json!({"id": "one"}), &origin));
    let meta = json!({"id": "two", "forked_from_id": "one"});
    project.write(&format!("{day}/rollout-2.jsonl"), rollout(&project, meta, &fork));
    project.ok("archive import");
    assert_eq!(inputs(&project), json!({"a": 100, "b": 37, "c": 5}));
    assert_eq!(project.ok("archive show one").stdout.matches("Done.").count(), 1);
}

#[test]
fn a_running_total_is_followed_from_one_event_to_the_next() {
    let project = Project::native();
    let whole = rollout(
        &project,
        json!({"id": "s1"}),
        &[model(1, "a"), count(2, 9, 9), count(3, 9, 9), count(4, 11, 2)],
    );
    for line in whole.split_inclusive('\n') {
        project.say("s1", line);
        project.quiet("Stop", "s1");
    }
    assert_eq!(inputs(&project), json!({"a": 11}));
}

#[test]
fn copilots_totals_at_exit_count_only_where_no_request_has_its_own() {
    let exit = |input: u64| {
        ("session.shutdown", json!({"modelMetrics": {"m": {"usage": {"inputTokens": input}}}}))
    };
    let request = ("session.usage_record", json!({"usage": {"model": "m", "inputTokens": 5}}));
    let cases = [
        (vec![exit(100), exit(250)], 250),
        (vec![exit(100), exit(40)], 140),
        (vec![exit(100), request.clone(), exit(105)], 105),
        (vec![request, exit(900)], 5),
    ];
    for (events, expected) in cases {
        let project = Project::native();
        let start = ("session.start", json!({"sessionId": "c1", "context": {"cwd": project.root}}));
        let line = |(id, (kind, data)): (u32, _)| json!({"type": kind, "data": data, "id": id.to_string()});
        let lines = as_lines((0..).zip([start].into_iter().chain(events)).map(line));
        project.write("~/.copilot/session-state/c1.jsonl", lines);
        project.ok("archive import");
        assert_eq!(inputs(&project), json!({"m": expected}));
    }
}

#[test]
fn what_an_opencode_fork_repeats_under_new_ids_counts_once() {
    let project = Project::native();
    for (id, replies) in [
        ("first", &[(1, 10), (2, 20)][..]),
        ("fork", &[(1, 10), (2, 20), (3, 4)]),
        ("other", &[(1, 300)]),
    ] {
        let message = |(ms, input): &(u64, u64)| {
            let info = json!({"id": format!("{id}{ms}"), "role": "assistant", "modelID": "m", "time": {"created": ms}, "tokens": {"input": input}});
            json!({"info": info, "parts": []})
        };
        let export =
            json!({"info": {"id": id}, "messages": Value::from_iter(replies.iter().map(message))});
        project.write(&format!("~/exports/{id}.json"), export.to_string());
    }
    project.ok(&format!("archive import {}", project.path("~/exports").display()));
    assert_eq!(inputs(&project), json!({"m": 334}));
}

#[test]
fn archived_compressed_and_bare_files_are_imported_redacted_and_only_once() {
    let (project, key) = (Project::new(), secret(1));
    let asking = |id: &str| {
        let prompt = json!({"type": "user_message", "message": format!("{id} {key}")});
        rollout(&project, json!({"id": id}), &[(1, "event_msg", prompt)])
    };
    project.write("~/.codex/archived_sessions/rollout-1.jsonl", asking("shelved"));
    let level = ruzstd::encoding::CompressionLevel::Fastest;
    let packed = ruzstd::encoding::compress_to_vec(asking("packed").as_bytes(), level);
    project.write("~/.codex/sessions/2026/03/01/rollout-2.jsonl.zst", &packed);
    let message =
        |text: String| json!({"type": "message", "role": "user", "content": [{"text": text}]});
    let bare = [
        json!({"id": "bare", "timestamp": "2025-08-01T10:00:00Z", "instructions": null}),
        json!({"record_type": "state"}),
        message(format!("<environment_context>\n  <cwd>{}</cwd>\n", project.root.display())),
        message(format!("bare {key}")),
    ];
    project.write("~/.codex/sessions/2025/08/01/rollout-3.jsonl", as_lines(bare));
    let prompt = json!({"id": "1", "type": "user", "content": format!("whole {key}")});
    let whole = json!({"sessionId": "whole", "projectHash": "0", "messages": [prompt]});
    let hash = hookhost_base::disk::sha256_of_path(&project.root);
    project.write(&format!("~/.gemini/tmp/{hash}/chats/session-1.json"), format!("{whole:#}"));

    project.ok("archive import").says("Archives added: 4");
    project.ok("archive import").says("Archives added: 0. Extended: 0");
    for (id, client) in
        [("shelved", "codex"), ("packed", "codex"), ("bare", "codex"), ("whole", "gemini")]
    {
        let meta = project.meta(id);
        assert_eq!((&meta["client"], &meta["prompt_count"]), (&json!(client), &json!(1)), "{id}");
    }
    lacks(&project.everything_stored(), &key);

    let cut = project.write("~/cut.jsonl.zst", &packed[..packed.len() / 2]);
    project.run(&format!("archive import {}", cut.display())).exits(1).says("cut.jsonl.zst");
}

#[test]
fn a_file_that_names_no_project_is_named_until_it_is_imported() {
    let (project, id) = (Project::new(), "0198a1b2-0000-7000-8000-000000000001");
    let header = json!({"id": id, "timestamp": "2025-05-01T10:00:00Z", "instructions": ""});
    let file = project
        .write(&format!("~/.codex/sessions/rollout-2025-05-01-{id}.jsonl"), as_lines([header]));
    project.write("~/.local/share/opencode/opencode.db", "");
    let path = file.to_str().unwrap();
    project.ok("archive import").says(&format!("skipped: {path}")).says("opencode export");
    project.ok(&format!("archive import {path}"));
    lacks(&project.ok("archive import").stderr, path);
}

#[test]
fn the_first_formats_are_named_and_codexs_is_then_imported() {
    let project = Project::new();
    let said = json!({"type": "message", "role": "user", "content": [{"text": "Hello"}]});
    let whole =
        json!({"session": {"id": "first", "timestamp": "2025-04-20T10:00:00Z"}, "items": [said]});
    let file =
        project.write("~/.codex/sessions/rollout-2025-04-20-first.json", format!("{whole:#}"));
    project.write("~/.copilot/history-session-state/session_1.json", "{}");
    project
        .ok("archive import")
        .says("first.json: it names no")
        .says("session_1.json: hookhost cannot");
    project.ok(&format!("archive import {}", file.display()));
    project.ok("archive list --client codex").says("Hello");
}
