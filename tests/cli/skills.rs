//! The skill tracker, and `hookhost skills`.

use hookhost_sdk::Checker;
use serde_json::{Value, json};

use crate::support::records::*;
use crate::support::*;

fn called(project: &Project, id: &str, skill: &str, more: Value) {
    let mut fields = json!({"tool_name": "Skill", "tool_input": {"skill": skill}, "tool_use_id": id, "tool_response": {"success": true}});
    more.as_object().unwrap().iter().for_each(|(key, value)| fields[key] = value.clone());
    project
        .event(if more["error"].is_null() { "PostToolUse" } else { "PostToolUseFailure" }, fields);
}

fn typed(project: &Project, prompt_id: &str, skill: &str, arguments: &str) {
    project.event("UserPromptExpansion", json!({"expansion_type": "slash_command", "command_name": skill, "command_args": arguments, "prompt_id": prompt_id}));
}

fn counts(project: &Project, flags: &str) -> Value {
    let report = project.ok(&format!("skills --format json {flags}")).json();
    report["skills"]
        .as_array()
        .unwrap()
        .iter()
        .map(|row| (row["name"].as_str().unwrap(), row["count"].clone()))
        .collect()
}

on_both_backends! {
    fn a_call_of_an_unknown_skill_counts_as_a_failure(project) {
        let call = |id, skill, response| json!({"tool_name": "Skill", "tool_use_id": id, "tool_input": {"skill": skill}, "tool_response": response});
        called(project, "t1", "review", json!({}));
        let calls = [call("t1", "review", "Launching"), call("t2", "typo", "<tool_use_error>Unknown skill</tool_use_error>")];
        project.event("PostToolBatch", json!({"tool_calls": calls}));
        project.quiet("Stop", "s1");
        let skills = &project.stored("skill-usage.json")["skills"];
        assert_eq!(json!([skills["review"]["count"], skills["typo"]["count"], skills["typo"]["success_rate"]]), json!([1, 1, 0.0]));
    }

    fn called_typed_and_failed_skills_count_once_each(project) {
        for _ in 0..2 {
            called(project, "t1", "review", json!({"duration_ms": 30}));
            called(project, "t2", "review", json!({"error": "no", "duration_ms": 10, "session_id": "s2", "agent_id": "a", "agent_type": "qa"}));
            typed(project, "p1", "review", &format!("with {}", secret(1)));
            called(project, "t3", "review", json!({}));
        }
        project.quiet("Stop", "s1");
        let usage = project.stored("skill-usage.json");
        let review = &usage["skills"]["review"];
        assert_eq!(json!([usage["total_invocations"], review["count"], review["success_rate"], review["avg_duration_ms"], review["sessions"]]), json!([4, 4, 0.75, 20.0, ["s1", "s2"]]));
        let listed = review["invocations"].as_array().unwrap().iter().find(|listed| listed["context"] != "").unwrap();
        assert_eq!(json!([listed["context"], listed["success"], listed["duration_ms"], listed["session_id"]]), json!(["with ***REDACTED***", true, null, "s1"]));
        assert_eq!(json!([usage["sessions"]["s1"]["skills_used"], usage["sessions"]["s1"]["total_invocations"]]), json!([["review"], 3]));
        let day = &review["last_used"].as_str().unwrap()[..10];
        assert_eq!(usage["daily_stats"][day]["unique_skills"], 1);

        let index = project.stored("skill-usage-index.json");
        assert_eq!(index["indexes"]["by_skill"]["review"][0], format!("{}|s1", review["last_used"].as_str().unwrap()));
        assert_eq!(json!([index["indexes"]["by_category"], index["indexes"]["by_date"][day], index["stats"]["total_sessions_tracked"]]), json!([{"uncategorized": ["review"]}, ["review"], 2]));
    }

    fn views_follow_in_batches_and_list_only_the_newest(project) {
        project.configure("skill-tracker", toml::toml! { batch_size = 3 max_invocations_per_skill = 2 categories = { quality = ["review"] } });
        let totals = (0..5).map(|number| {
            typed(project, &format!("p{number}"), "review", &number.to_string());
            project.stored("skill-usage.json")["total_invocations"].take()
        });
        assert_eq!(totals.collect::<Vec<_>>(), [1, 1, 1, 4, 4]);
        assert_eq!(counts(project, ""), json!({"review": 5}));
        assert_eq!(project.stored("skill-usage.json")["skills"]["review"]["invocations"][0]["context"], "3");
        assert_eq!(project.stored("skill-usage-index.json")["indexes"]["by_category"], json!({"quality": ["review"]}));
    }

    fn a_plugins_short_and_long_names_are_one_skill(project) {
        project.write(".claude/skills/own/SKILL.md", "");
        for (number, skill) in ["plan", "kit:plan", "own", "kit:own", "both", "a:both", "b:both"].iter().enumerate() {
            called(project, &format!("t{number}"), skill, json!({}));
        }
        assert_eq!(counts(project, ""), json!({"kit:plan": 2, "own": 1, "kit:own": 1, "both": 1, "a:both": 1, "b:both": 1}));
        assert_eq!(project.stored("skill-usage-index.json")["indexes"]["by_category"]["kit"], json!(["kit:own", "kit:plan"]));
    }

    fn an_earlier_scripts_counts_are_kept_through_any_rebuild(project) {
        let listed = json!({"timestamp": "2025-01-02T10:00:00Z", "session_id": "old", "context": "x", "success": true, "duration_ms": 100});
        let old = json!({"total_invocations": 9, "skills": {"review": {"count": 9, "first_used": "2025-01-01T10:00:00Z", "sessions": ["old"], "success_rate": 1, "avg_duration_ms": 100, "invocations": [listed]}},
            "daily_stats": {"2025-01-02": {"invocations": 9, "unique_skills": 1, "sessions": 1}}});
        project.write("{state}/logs/skill-usage.json", old.to_string());
        called(project, "t1", "review", json!({"error": "no"}));
        for view in ["skill-usage.json", "skill-tally.json", "skill-usage-index.json"] {
            project.write(&format!("{{state}}/logs/{view}"), "{ broken");
        }
        project.quiet("Stop", "s1");
        let usage = project.stored("skill-usage.json");
        assert_eq!(json!([usage["total_invocations"], usage["skills"]["review"]["success_rate"], usage["skills"]["review"]["first_used"]]), json!([10, 0.9, "2025-01-01T10:00:00Z"]));
        assert_eq!(usage["daily_stats"]["2025-01-02"], old["daily_stats"]["2025-01-02"]);
        assert_eq!(counts(project, "--since 90m"), json!({"review": 1}));
        assert_eq!((counts(project, "--since 7d"), counts(project, "--since 2025-01-02")), (json!({"review": 1}), json!({"review": 2})));
        assert_eq!(project.everything_stored().matches("{ broken").count(), 2, "corrupt views are kept");
    }

    fn import_counts_past_use_and_never_twice(project) {
        let lines = [
            prompt(0, "<command-message>review</command-message>\n<command-name>/review</command-name>"),
            prompt(1, "<command-name>/compact</command-name>"),
            result(2, 0, "<command-name>/deploy</command-name>", false),
            call(3, "Skill", json!({"skill": "review"})),
            call(4, "Skill", json!({"skill": "missing"})),
            result(5, 4, "Unknown skill", true),
        ];
        project.say("s1", lines.concat());
        project.say("fork", lines.concat());
        called(project, "t3", "review", json!({}));
        project.ok("archive import");
        assert_eq!(project.ok("skills import --format json").json(), json!({"imported": 2, "already_counted": 1}));
        project.ok("skills import").says("imported: 0");
        assert_eq!(counts(project, ""), json!({"review": 2, "missing": 1}));
        assert_eq!(project.stored("skill-usage.json")["skills"]["missing"]["success_rate"], 0.0);
    }

    fn reports_keep_text_as_text(project) {
        project.ok("skills").says("skills import");
        typed(project, "p1", "=cmd|x", "+1, \"two\"\n\u{1b}[2J");
        project.ok("skills").says("=cmd|x     1     100%").says("·············█");
        project.ok("skills --format csv").says("\n'=cmd|x,uncategorized,1,1,,1,");
        project.ok("skills '=cmd|x' --format csv").says("\"'+1, \"\"two\"\"\n\\u{1b}[2J\"");
        lacks(&project.ok("skills '=cmd|x'").says("ARGUMENTS").stdout, "\u{1b}");
        assert_eq!(project.ok("skills '=cmd|x' --format json").json()["count"], 1);
        project.run("skills nothing").exits(1).says("no use of `nothing`");
    }

    fn unused_lists_what_is_installed_and_never_used(project) {
        for file in [".claude/skills/used/SKILL.md", ".claude/skills/idle/SKILL.md", ".claude/skills/no-skill/notes.md", "~/.claude/commands/git/sync.md",
            "~/.claude/plugins/cache/kit/skills/plan/SKILL.md", "~/.claude/plugins/cache/kit/skills/spare/SKILL.md"] {
            project.write(file, "");
        }
        project.write("~/.claude/plugins/installed_plugins.json", json!({"plugins": {"kit@market": [{"installPath": project.path("~/.claude/plugins/cache/kit")}]}}).to_string());
        typed(project, "p1", "used", "");
        called(project, "t1", "plan", json!({}));
        let unused = project.ok("skills --unused --format json").json();
        assert_eq!(unused.as_array().unwrap().iter().map(|skill| skill["name"].as_str().unwrap()).collect::<Vec<_>>(), ["git:sync", "idle", "kit:spare"]);
        project.ok("skills --unused").says("kit:spare  plugin");
    }
}

#[test]
fn health_checks_find_and_mend_a_corrupt_view() {
    let project = Project::native();
    typed(&project, "p1", "review", "");
    project.say("s1", prompts(0..1));
    project.quiet("SessionEnd", "s1");
    type Health = fn(bool) -> Vec<hookhost_sdk::Check>;
    let guests: [(&str, &str, Health); 2] = [
        ("skill-tracker", "skill-usage.json", skill_tracker::Tracker::check_health),
        ("archiver", "archive-index.json", archiver::Archiver::check_health),
    ];
    for (guest, view, check) in guests {
        project.write(&format!("{{state}}/logs/{view}"), "{ broken");
        native::enter_guest(&project, guest);
        let statuses = [false, true, false].map(|repair| check(repair).pop().unwrap().status);
        use hookhost_sdk::Status::*;
        assert_eq!(statuses, [Failed, Repaired, Healthy], "{guest}");
    }
}

#[test]
fn a_secret_leaves_the_skill_files_as_the_manual_says() {
    let project = Project::new();
    typed(&project, "p1", "review", "ticket ACME-1234567");
    project.configure("sanitizer", toml::toml! { patterns = ["ACME-[0-9]+"] });
    let journal = "{state}/logs/skill-journal.jsonl";
    project.write(journal, project.pipe(&["sanitize"], project.read(journal)).exits(0).stdout);
    std::fs::remove_file(project.path("{state}/logs/skill-tally.json")).unwrap();
    assert_eq!(counts(&project, ""), json!({"review": 1}));
    lacks(&project.everything_stored(), "ACME");
}
