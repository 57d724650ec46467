//! What the archiver stores.

use std::fs;

use serde_json::{Value, json};
use sha2::Digest;

use crate::support::records::*;
use crate::support::*;

fn subagent_stop(project: &Project, id: &str, agent_type: &str) -> Value {
    let path = project.transcript(&format!("s1/subagents/agent-{id}"));
    project.event(
        "SubagentStop",
        json!({"agent_id": id, "agent_type": agent_type, "agent_transcript_path": path}),
    )
}

on_both_backends! {
    fn a_session_has_every_key_of_its_format(project) {
        project.configure("archiver", toml::toml! { tags = { bugfix = ["FIX"], docs = ["readme"] } });
        let lines = [
            prompt(0, &format!("Fix the\nlogin with {}", secret(1))),
            reply(1, "m", json!({"type": "thinking", "thinking": "Hm"}), 2),
            reply(2, "m", json!({"type": "text", "text": "On it"}), 70),
            call(3, "Edit", json!({"file_path": "src/login.rs"})),
            call(4, "Write", json!({"file_path": "refused.py"})),
            result(5, 4, "denied", true),
            call(6, "Skill", json!({"skill": "review"})),
            call(7, "Task", json!({"subagent_type": "qa"})),
            prompt(8, "<command-name>/compact</command-name>"),
            prompt(0, &format!("Fix the\nlogin with {}", secret(1))),
            "not JSON at all\n".into(),
            prompt(65, "<command-message>ship</command-message>\n<command-name>/ship</command-name>"),
        ];
        project.say("s1", lines.concat());
        project.quiet("Stop", "s1");

        let (path, content) = ("main-session/2026-03/2026-03-04_09-15-00_s1.jsonl", lines.concat().replace(&secret(1), "***REDACTED***"));
        assert_eq!(project.log(path), content);
        let expected = json!({
            "schema_version": "1.0", "session_id": "s1", "type": "main_session", "started_at": "2026-03-04T09:15:00.000Z",
            "ended_at": "2026-03-04T09:16:05.000Z", "duration_seconds": 65, "message_count": 7, "tool_calls": 4,
            "skills_used": ["review", "ship"], "agents_invoked": ["qa"], "files_modified": ["src/login.rs"],
            "summary": "Fix the login with ***REDACTED***", "tags": ["bugfix", "main", "rust"], "sanitized": true, "archive_path": path,
            "size_bytes": content.len(), "hash": format!("sha256:{}", hex::encode(sha2::Sha256::digest(&content))), "subagents": [],
            "models": ["opus"], "tokens": {"input": 50, "output": 74, "cache_read": 0, "cache_write": 0},
        });
        let meta = project.meta("s1");
        expected.as_object().unwrap().iter().for_each(|(key, value)| assert_eq!(&meta[key], value, "{key}"));

        assert_eq!(project.stored("main-session/index.json")["sessions"][0]["archive_path"], path);
        let index = project.stored("archive-index.json");
        let dates = json!({"start": "2026-03-04", "end": "2026-03-04"});
        assert_eq!(index["main_sessions"], json!({"count": 1, "date_range": dates, "by_month": {"2026-03": 1}, "total_size_bytes": content.len()}));
        let search = &index["search_index"];
        assert_eq!(json!([search["by_session_id"]["s1"], search["by_date"]["2026-03-04"], search["by_tag"]["rust"], search["by_skill"]["ship"]]), json!([path, [path], ["s1"], ["s1"]]));

        project.say("s1", "{\"type\":\"ai-title\",\"aiTitle\":\"Login fix\"}\n");
        project.quiet("Stop", "s1");
        assert_eq!((&project.meta("s1")["summary"], project.stored("archive-index.json")), (&json!("Login fix"), index));
        project.quiet("SessionEnd", "s1");
        assert_eq!(project.stored("main-session/index.json")["sessions"][0]["summary"], "Login fix");
        lacks(&project.everything_stored(), "ghp_");
    }

    fn subagents_and_parents_are_linked_both_ways(project) {
        project.say("s1/subagents/agent-a1", prompt(0, "Review it") + &call(1, "Write", json!({"file_path": "review.md"})));
        subagent_stop(project, "a1", "../plugin:reviewer");
        subagent_stop(project, "phantom", "");
        project.say("s1", prompts(0..1));
        project.say("s1/subagents/agent-a1", prompt(2, "written after its SubagentStop"));
        project.quiet("Stop", "s1");

        assert_eq!(project.archives().len(), 2);
        let meta = project.meta("a1");
        assert_eq!(meta["archive_path"], "subagent/%2E%2E%2Fplugin%3Areviewer/2026-03/2026-03-04_09-15-00_a1.jsonl");
        let keys = ["task_id", "agent_type", "parent_session_id", "task_description", "outcome", "deliverables", "message_count"];
        assert_eq!(json!(keys.map(|key| &meta[key])), json!(["a1", "../plugin:reviewer", "s1", "Review it", "completed", ["review.md"], 3]));
        assert_eq!(project.meta("s1")["subagents"], json!([meta["archive_path"]]));
        assert_eq!(project.stored("archive-index.json")["subagent_sessions"]["by_agent"], json!({"../plugin:reviewer": 1}));
    }

    fn the_next_session_catches_up_on_a_killed_client(project) {
        project.quiet("SessionStart", "s1");
        project.say("s1", prompts(0..2) + "{\"type\":\"user\",\"cut");
        project.say("s1/subagents/agent-lost", prompts(0..1));
        project.quiet("SessionStart", "s2");
        assert_eq!(project.archived("s1"), prompts(0..2) + "{\"type\":\"user\",\"cut\n");
        assert_eq!(project.archived("lost"), prompts(0..1));
        project.ok("archive verify");

        project.say("s1", "\":1}\n");
        project.quiet("SessionStart", "s3");
        assert_eq!(project.archived("s1"), prompts(0..2) + "{\"type\":\"user\",\"cut\":1}\n");
    }

    fn any_split_of_a_transcript_gives_the_same_archive(project) {
        project.copy_recorded_transcripts();
        let text = project.read(&project.transcript(RECORDED)) + &prompt(1, &format!("é {}", secret(1)));
        project.say("whole", &text);
        project.quiet("SessionEnd", "whole");
        let comparable = |id: &str| project.meta(id).to_string().replace(&format!("\"{id}\""), "").replace(&format!("_{id}."), "");
        let mut random = fastrand::Rng::with_seed(4);
        for id in ["split0", "split1"] {
            let mut rest = text.as_bytes();
            while !rest.is_empty() {
                project.say(id, rest.split_off(..random.usize(1..25_000).min(rest.len())).unwrap());
                project.quiet(["Stop", "UserPromptSubmit", "SessionEnd", "SessionStart"][random.usize(..4)], id);
            }
            assert_eq!(project.archived(id), project.archived("whole"));
            assert_eq!(comparable(id), comparable("whole"));
        }
    }

    fn a_transcript_that_shrank_or_was_replaced_costs_no_line(project) {
        let mode = "{\"type\":\"mode\"}\n";
        let mut expected = prompts(0..4) + mode;
        project.say("s1", &expected);
        project.quiet("Stop", "s1");
        for (replacement, new) in [
            (prompts(0..2), String::new()),
            (prompts(0..2) + &prompts(10..11), prompts(10..11)),
            (prompts(20..29) + mode + mode, prompts(20..29) + mode),
            (prompt(0, "the same uuid, and other words"), prompt(0, "the same uuid, and other words")),
            (String::new(), String::new()),
        ] {
            project.write(&project.transcript("s1"), replacement);
            project.quiet("Stop", "s1");
            expected += &new;
            assert_eq!(project.archived("s1"), expected);
        }
        fs::remove_file(project.transcript("s1")).unwrap();
        project.quiet("SessionEnd", "s1");
        assert_eq!(project.archived("s1"), expected);
    }

    fn old_archives_are_compressed_then_removed_and_can_be_resumed(project) {
        project.configure("archiver", toml::toml! { retention_months = 6 });
        for id in ["fresh", "s1", "expired"] {
            project.say(id, prompts(0..3));
            project.quiet("SessionEnd", id);
        }
        project.say("s1/subagents/agent-a1", prompts(0..1));
        subagent_stop(project, "a1", "qa");
        [("s1", 40), ("a1", 40), ("expired", 200)].iter().for_each(|(id, days)| age(&project.archive(id), *days));
        let due = project.ok("archive prune --dry-run --format json").json();
        assert_eq!((due["compressed"].as_array().unwrap().len(), due["removed"].as_array().unwrap().len(), project.archives().len()), (2, 1, 4));
        // An event has little time for this, so a busy machine may need several.
        for _ in (0..100).take_while(|_| project.ok("archive prune --dry-run").stdout.contains("Would compress")) {
            project.quiet("SessionEnd", "fresh");
        }
        assert_eq!(project.archives().len(), 4, "an event removes nothing without notice");
        project.ok("archive prune").says("Removed");
        assert_eq!(project.archives().len(), 3);
        assert!(project.archive("s1").to_str().unwrap().ends_with(".gz") && project.archived("s1") == prompts(0..3));
        assert_eq!(project.meta("s1")["subagents"][0], project.meta("a1")["archive_path"]);
        assert_eq!(project.stored("archive-index.json")["main_sessions"]["count"], 2);
        project.ok("archive search 'prompt 2' --session s1").says("prompt 2");
        project.ok("archive verify");

        project.say("s1", prompts(3..4));
        project.quiet("Stop", "s1");
        assert!(project.archive("s1").to_str().unwrap().ends_with(".jsonl") && project.archived("s1") == prompts(0..4));

        project.configure("archiver", toml::toml! { retention_months = 1 });
        project.ok("trust --lower --yes");
        project.ok("archive prune").says("Removed subagent/qa");
        assert_eq!(project.meta("s1")["subagents"], json!([]));
        project.configure("archiver", toml::toml! { retention_months = 0 compress_old_archives = false });
        age(&project.archive("s1"), 4000);
        project.ok("archive prune").says("No archive is due");
    }
}

#[test]
fn a_line_over_the_limit_is_replaced_and_the_rest_goes_on() {
    let project = Project::new();
    let long = result(1, 0, "FILL", false).replace("FILL", &"word ".repeat(16_000_000 / 5));
    let too_long = result(2, 0, "FILL", false).replace("FILL", &"word ".repeat((65 << 20) / 5));
    project.say("s1", prompt(0, "first") + &long + &too_long);
    project.ok("archive import");
    project.say("s1", prompt(3, "the last prompt"));
    project.quiet("Stop", "s1");
    let archived = project.archived("s1");
    let lines: Vec<&str> = archived.split_inclusive('\n').collect();
    assert!(lines.len() == 4 && lines[1] == long);
    holds(lines[2], "longer than the limit of 64 MiB");
    project.ok("archive search 'last prompt'").says("the last prompt");
}
