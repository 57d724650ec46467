//! Nothing that a session wrote is dropped, and every copy of it can be reached.

use std::fs;

use serde_json::json;

use crate::support::records::*;
use crate::support::*;

fn beside_transcript(project: &Project, name: &str) -> String {
    project.transcript("s1").replace(".jsonl", &format!("/{name}"))
}

fn load_skill(project: &Project, arguments: &str) {
    let input = json!({"skill": "review", "args": arguments});
    let call = json!({"tool_name": "Skill", "tool_input": input, "tool_use_id": "t1", "tool_response": {"success": true}});
    project.event("PostToolUse", call);
}

/// Leaves the text in an archive, a damaged file that was set aside, a side file and a skill's log.
fn spread(project: &Project, text: &str) {
    project.say("s1", prompt(0, text));
    project.write(&beside_transcript(project, "tool-results/t1.txt"), format!("{text}\n"));
    load_skill(project, text);
    project.quiet("SessionEnd", "s1");
    let meta = project.meta_path("s1");
    fs::write(&meta, fs::read_to_string(&meta).unwrap().replacen('{', "", 1)).unwrap();
    project.run("archive reindex");
    project.say("s1", prompts(1..2));
    project.event("SessionEnd", json!({}));
}

#[test]
fn resanitize_reaches_every_copy() {
    let project = Project::new();
    spread(&project, "code TICKET-4711");
    assert!(project.everything_stored().matches("4711").count() >= 4);
    project.configure("sanitizer", toml::toml! { patterns = ["TICKET-\\d+"] });
    project.ok("archive resanitize");
    lacks(&project.everything_stored(), "TICKET-4711");
    project.ok("archive verify");
    project.ok("skills").says("review");
}

#[test]
fn remove_reaches_every_copy() {
    let project = Project::new();
    spread(&project, "code TICKET-4711");
    project.ok("archive remove s1");
    project.ok("archive import");
    lacks(&project.everything_stored(), "TICKET-4711");
}

#[test]
fn side_files_are_kept_redacted_and_are_no_sessions() {
    let project = Project::new();
    project.say("s1", prompts(0..1));
    project.write(
        &beside_transcript(&project, "tool-results/t1.txt"),
        format!("long output {}", secret(1)),
    );
    project.write(
        &beside_transcript(&project, "subagents/workflows/w1/journal.jsonl"),
        "{\"step\":\"planned\"}\n",
    );
    project.quiet("SessionEnd", "s1");
    let stored = project.everything_stored();
    holds(&stored, "long output ***REDACTED***");
    holds(&stored, "planned");
    assert_eq!(project.archives().len(), 1);
    project.ok("archive search 'long output'").says("s1");
}

#[test]
fn one_damaged_archive_costs_only_itself() {
    let project = Project::new();
    for id in ["before", "damaged", "later"] {
        project.say(id, prompt(0, "code TICKET-4711") + &prompts(1..200));
        project.quiet("SessionEnd", id);
        age(&project.archive(id), 40);
    }
    project.ok("archive prune");
    let packed = fs::read(project.archive("damaged")).unwrap();
    fs::write(project.archive("damaged"), &packed[..packed.len() / 2]).unwrap();
    project.configure("sanitizer", toml::toml! { patterns = ["TICKET-\\d+"] });
    project
        .run("archive search 'prompt 199'")
        .exits(1)
        .says("_damaged")
        .says("before")
        .says("later");
    for command in ["archive verify", "archive resanitize"] {
        project.run(command).exits(1).says("_damaged");
    }
    lacks(&(project.archived("before") + &project.archived("later")), "4711");
}

#[test]
fn an_archive_that_lost_its_last_newline_loses_no_line() {
    let project = Project::new();
    project.say("s1", prompts(0..2));
    project.quiet("Stop", "s1");
    fs::write(project.archive("s1"), prompts(0..2).trim_end()).unwrap();
    project.say("s1", prompts(2..3));
    project.event("Stop", json!({}));
    assert_eq!(project.archived("s1"), prompts(0..3));
}

#[test]
fn a_line_that_is_too_slow_for_an_event_waits_for_import() {
    let project = Project::new();
    // The pattern needs time in proportion to its own size for each byte of the line.
    project.policy(
        "[guest.sanitizer.config]\npatterns = ['(?:a|b){400}c']\n\
         [[hook]]\non = 'Stop'\nguest = 'archiver'\nthrough = 'sanitizer'\ntimeout = '500ms'\n\
         read = '{transcripts}/**'\nwrite = '{state}/logs/**'",
    );
    let slow = prompt(1, &"a".repeat(100_000));
    project.say("s1", prompts(0..1) + &slow + &prompts(2..4));
    let is_past_it = || project.everything_stored().contains("prompt 3");
    for _ in (0..20).take_while(|_| !is_past_it()) {
        project.event("Stop", json!({}));
    }
    holds(&project.archived("s1"), "too slow to redact");
    holds(&project.archived("s1"), &prompts(2..4));
    project.ok("archive import");
    assert_eq!(project.archived("s1"), prompts(0..1) + &slow + &prompts(2..4));
}

#[test]
fn times_and_tokens_are_read_in_each_form_that_the_client_writes() {
    let project = Project::new();
    let advisor = json!({"type": "advisor_message", "model": "big", "input_tokens": 500, "output_tokens": 70});
    let usage = json!({"input_tokens": 10, "output_tokens": 5, "iterations": [advisor]});
    let answer =
        record(1, "assistant", json!({"id": "m1", "model": "opus", "content": [], "usage": usage}));
    project.say("s1", (prompts(0..1) + &answer).replace(".000Z", "+0000"));
    project.quiet("Stop", "s1");
    holds(project.archive("s1").to_str().unwrap(), "2026-03-04");
    assert_eq!(project.meta("s1")["tokens"]["output"], 75);
    for command in ["archive list", "skills", "log"] {
        for since in ["1y", "90s", "yesterday"] {
            project.ok(&format!("{command} --since {since}"));
        }
    }
}
