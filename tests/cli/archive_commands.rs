//! `hookhost archive ...`

use serde_json::{Value, json};

use crate::support::records::*;
use crate::support::*;

fn ids(project: &Project, command: &str) -> Vec<String> {
    let found = project.ok(&format!("archive {command} --format json")).json();
    found
        .as_array()
        .unwrap()
        .iter()
        .map(|entry| entry["id"].as_str().unwrap()[..2].to_owned())
        .collect()
}

fn import_recorded(project: &Project) {
    project.copy_recorded_transcripts();
    assert_eq!(project.ok("archive import --format json").json()["added"], 4);
}

on_both_backends! {
    fn import_adds_each_transcript_once(project) {
        project.ok("archive list").says("archive import");
        import_recorded(project);
        project.ok("archive import").says("Archives added: 0. Extended: 0.");
        project.quiet("SessionEnd", RECORDED);
        assert_eq!(project.archived(RECORDED).lines().count(), project.read(&project.transcript(RECORDED)).lines().count());
        assert_eq!(project.meta("a9f9de3aa98de69b3")["task_description"], "Review the fix");

        project.write("saved/my copy.jsonl", format!("\u{feff}{}", prompts(0..2).replace('\n', "\r\n").trim_end()));
        project.write("saved/agent-old.jsonl", prompts(0..1));
        project.ok("archive import saved").says("Archives added: 2");
        assert_eq!((&project.meta("s1")["message_count"], &project.meta("old")["parent_session_id"]), (&json!(2), &json!("s1")));
        project.run("archive import nowhere").exits(1).says("nowhere");
        project.write("wide.jsonl", b"\xff\xfe{\0}\0\n\0");
        project.run("archive import wide.jsonl").exits(1).says("UTF-16");
    }

    fn list_selects_by_date_skill_tag_agent_and_file(project) {
        import_recorded(project);
        project.say("s1", prompts(0..1));
        project.quiet("Stop", "s1");
        project.ok("archive list").says("Fix the answer and write release notes");
        assert_eq!(ids(project, "list --until 2026-03-04"), ["s1"]);
        assert_eq!(ids(project, "list --date 2026-03-04"), ["s1"]);
        assert_eq!(ids(project, "list --since 2026-03-05").len(), 4);
        assert_eq!(ids(project, "list --tag rust"), ["f2"]);
        assert_eq!(ids(project, "list --skill release-notes"), ["a9", "f2"]);
        assert_eq!(ids(project, "list --agent reviewer"), ["a9", "a9", "f2"]);
        assert_eq!(ids(project, "list --file ./CHANGES.md"), ["f2"]);
        assert_eq!(ids(project, "list -n 1"), ["7c"]);
        project.run("archive list --since yesteryear").exits(2).says("7d");
    }

    fn search_looks_at_what_was_said_and_not_at_json(project) {
        let said = prompt(0, "He said \"Größe\"\nat C:\\dir") + &call(1, "Bash", json!({"command": "cargo test --all"})) + &result(2, 1, "42 passed", false);
        project.say("s1", said.replace('ö', "\\u00f6") + &result(2, 1, "42 passed", false));
        project.quiet("Stop", "s1");
        for query in ["'said \"größe\"'", "'C:\\dir'", "ö", "'CARGO TEST'", "-- --all", "-e '\\d+ (passed|failed)'", "-e '^at'", "-e 'nothing|cargo'", "-s He"] {
            let found = project.ok(&format!("archive search --format json {query}")).json();
            assert_eq!((&found[0]["resume_id"], &found[0]["match_count"]), (&json!("s1"), &json!(1)), "{query}");
        }
        for query in ["uuid", "tool_use", "u00f6", "-s CARGO", "'\\d+'", "passed --tag nothing"] {
            project.ok(&format!("archive search {query}")).says("No archive matches");
        }
        project.ok("archive search passed").says("s1  2026-03-04 09:15").says("Result: 42 passed");
        project.run("archive search -e '('").exits(1).says("leave out --regex");
    }

    fn show_keeps_text_as_text_in_every_form(project) {
        let hostile = "<script>alert(1)</script> ![x](http://a/b) ``` \u{1b}[2J";
        project.say("s1", prompt(0, hostile) + &call(1, "<img>", json!({"command": hostile})) + &result(2, 1, &"line\n".repeat(30), true) + "stray text\n");
        project.quiet("Stop", "s1");
        let [text, markdown, html] = ["text", "markdown", "html"].map(|format| project.ok(&format!("archive show s --format {format}")).stdout);
        [&text, &markdown, &html, &project.ok("archive list").stdout, &project.ok("archive search alert").stdout].iter().for_each(|shown| lacks(shown, "\u{1b}"));
        holds(&text, "[18 more lines; --full shows them]");
        holds(&text, "stray text");
        holds(&markdown, "````\n<script>");
        holds(&markdown, "# &lt;script>");
        assert!(!html.contains("<script") && !html.contains("<img") && html.contains("<details class=\"failed\">"));
        assert_eq!(project.ok("archive show s1 --format json").json()["turns"][1]["failed"], true);
        project.run("archive show zz").exits(1).says("archive list");

        import_recorded(project);
        project.ok("archive show f29 --format html").says("href=\"#subagent-1\"").says("<section id=\"subagent-1\">");
        project.run("archive show a9").exits(1).says("give more of it");
    }

    fn stats_count_what_a_fork_repeats_once(project) {
        let turn = prompt(0, "go") + &reply(1, "m", json!({"type": "text", "text": "a"}), 2) + &reply(2, "m", json!({"type": "tool_use", "id": "t", "name": "Read", "input": {}}), 70);
        project.say("s1", &turn);
        project.say("s2", turn + &call(3, "Bash", json!({})));
        project.ok("archive import");
        let stats = project.ok("archive stats --format json").json();
        assert_eq!(json!([stats["sessions"], stats["replies"], stats["tools"]]), json!([2, 2, {"Bash": 1, "Read": 1}]));
        assert_eq!(stats["tokens_by_day"]["2026-03-04"]["opus"]["output"], 71);
        project.ok("archive stats").says("Replies: 2");
    }

    fn a_removed_session_stays_away_until_its_file_is_named(project) {
        project.say("s1", records::prompts(0..2));
        project.quiet("Stop", "s1");
        project.ok("archive remove s1");
        project.say("s1", records::prompts(2..4));
        project.quiet("SessionEnd", "s1");
        project.ok("archive import");
        assert_eq!(project.archives().len(), 0);
        project.ok(&format!("archive import {}", project.transcript("s1")));
        assert_eq!(project.archived("s1"), records::prompts(0..4));
    }

    fn a_file_that_is_no_transcript_is_refused(project) {
        for text in ["[core]\n", "{\"a\": 1}\n", "[{\"type\": \"user\"}]\n"] {
            let path = project.write("other.jsonl", text);
            project.run(&format!("archive import {}", path.display())).exits(1).says("no transcript");
        }
        assert_eq!(project.archives().len(), 0);
    }

    fn remove_takes_a_session_with_its_subagents_for_good(project) {
        import_recorded(project);
        project.quiet("Stop", RECORDED);
        project.run("archive remove f29").exits(1).says(RECORDED);
        project.ok("archive remove a99766fa9a5e579cb");
        assert_eq!(project.meta(RECORDED)["subagents"].as_array().unwrap().len(), 1);
        assert_eq!(project.ok(&format!("archive remove {RECORDED} --format json")).json()["removed"].as_array().unwrap().len(), 2);
        project.quiet("SessionStart", "next");
        assert_eq!(project.archives(), [project.archive(FORK)]);
        lacks(&project.everything_stored(), "Fix the answer and write");
        project.ok("archive verify");
    }

    fn resanitize_applies_todays_rules_everywhere(project) {
        for id in ["s1", "packed"] {
            project.say(id, prompt(0, "the code is TICKET-4711") + &prompts(1..2));
            project.quiet("SessionEnd", id);
        }
        age(&project.archive("packed"), 40);
        project.ok("archive prune").says("Compressed");
        project.configure("sanitizer", toml::toml! { patterns = ["TICKET-\\d+"] });
        assert_eq!(project.ok("archive resanitize --format json").json()["redactions"], 2);
        lacks(&project.everything_stored(), "4711");
        project.configure("archiver", toml::toml! { retention_months = 1 });
        project.ok("trust --lower --yes");
        assert_eq!(project.ok("archive prune --dry-run --format json").json()["removed"].as_array().unwrap().len(), 1);
        project.configure("archiver", toml::Table::new());
        assert_eq!(project.ok("archive resanitize --format json").json()["changed"], Value::Array(Vec::new()));

        project.say("s1", prompts(2..3));
        project.quiet("SessionEnd", "s1");
        assert_eq!(project.archived("s1"), prompt(0, "the code is ***REDACTED***") + &prompts(1..3));
        project.ok("archive verify");
    }
}

#[test]
fn import_leaves_other_projects_transcripts_alone() {
    let project = Project::new();
    let folder = project.transcript("").replace("/.jsonl", "");
    for (suffix, cwd) in [("-web", "web"), ("-next-door", "../app-next-door")] {
        project.write(
            &format!("{folder}{suffix}/in{suffix}.jsonl"),
            format!("{}\n", json!({"cwd": project.path(cwd)})),
        );
    }
    project.ok("archive import");
    assert_eq!(project.archives(), [project.archive("in-web")]);
}
