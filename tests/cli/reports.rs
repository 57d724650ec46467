//! `explain` and `log`.

use serde_json::json;

use crate::support::*;

#[test]
fn explain_gives_config_that_really_changes_the_verdict() {
    let project = Project::new();
    let explained =
        project.ok("explain 'git reset --hard'").says("deny by rule git.reset-hard").stdout;
    let offers: Vec<&str> =
        explained.split("put this in ~/.claude/hookhost.toml:\n").skip(1).collect();
    assert_eq!(offers.len(), 3, "{explained}");
    holds(offers[0], r#"commands = ["git reset --hard"]"#);
    for offer in offers {
        project.write("~/.claude/hookhost.toml", offer.split("\n\n").next().unwrap());
        assert_eq!(
            project.ok("explain 'git reset --hard' --format json").json()["verdict"],
            "none"
        );
        project.ok("explain 'git push -f origin main'").says("Verdict: deny");
    }
    assert!(!project.path("{state}").exists());
}

#[test]
fn explain_runs_nothing_that_can_change_things() {
    let project = Project::new();
    project.write(
        "~/.claude/hookhost.toml",
        "version = 1\n[[hook]]\non = \"Stop\"\ncommand = \"touch ran\"\n",
    );
    project.say("s1", records::prompts(0..1));
    project
        .pipe(&["explain"], project.payload("Stop", json!({})).to_string())
        .exits(0)
        .says("script, not sandboxed")
        .says("archiver");
    assert!(!project.path("ran").exists() && project.archives().is_empty());
    project
        .pipe(&["explain"], project.payload("Setup", json!({})).to_string())
        .says("No hook matches");
    project.pipe(&["explain", "--event", "pretooluse"], "{}").says("Did you mean `PreToolUse`?");
    project.pipe(&["explain"], "nonsense").exits(1).says("not a JSON object");
}

#[test]
fn the_journal_has_outcomes_and_no_content() {
    let project = Project::new();
    project.bash("git reset --hard personal-ref");
    project.tool("Read", json!({"file_path": "personal-file"}));
    project.event("UserPromptSubmit", json!({"prompt": "personal words", "session_id": "other"}));
    project.event("Notification", json!({}));
    lacks(&(project.log("decisions.jsonl") + &project.log("security-audit.log")), "personal");

    project.ok("log").says("command-guard (deny git.reset-hard)");
    let count = |filter: &str| {
        project.ok(&format!("log --format json {filter}")).json().as_array().unwrap().len()
    };
    let filters = [
        "",
        "--verdict deny",
        "--tool Read",
        "--event PreToolUse",
        "--session oth",
        "--hook path-guard",
        "--failed",
        "--since 1h",
        "--since 3mo",
        "--since 2999-01-01",
        "-n 1",
    ];
    assert_eq!(filters.map(count), [3, 1, 1, 2, 1, 2, 0, 3, 3, 0, 1]);
}

#[test]
fn logs_rotate_by_size() {
    let project = Project::new();
    project.bash("ls");
    let line = project.log("decisions.jsonl");
    project.write("{state}/logs/decisions.jsonl", line.repeat((5 << 20) / line.len() + 1));
    project.bash("ls");
    project.bash("git reset --hard");
    assert_eq!(project.log("decisions.jsonl").lines().count(), 1);
    assert_eq!(project.ok("log -n 2 --format json").json()[0]["verdict"], "none");
}

#[test]
fn half_a_line_from_a_full_disk_spoils_no_later_line() {
    let project = Project::new();
    let logs = ["decisions.jsonl", "security-audit.log", "skill-journal.jsonl"];
    for log in logs {
        project.write(&format!("{{state}}/logs/{log}"), "{half");
    }
    project.bash("git reset --hard");
    project.event(
        "UserPromptExpansion",
        json!({"expansion_type": "slash_command", "command_name": "review"}),
    );
    for log in logs.map(|log| project.log(log)) {
        assert!(log.starts_with("{half\n") && log.lines().count() > 1, "{log}");
    }
}

#[test]
fn an_exception_for_yourself_changes_nothing_else() {
    let project = Project::new();
    let config = "[guest.command-guard.config]\nallow = ['git.clean']";
    project.write(".claude/hookhost.toml", format!("version = 1\npreset = 'guards'\n{config}"));
    let explained = project.ok("explain 'git reset --hard'").stdout;
    let (_, offer) = explained.split_once("alone, put this in ~/.claude/hookhost.toml:\n").unwrap();
    lacks(offer, "git.clean");
    project.write("~/.claude/hookhost.toml", offer.split("\n\n").next().unwrap());
    assert_eq!(verdict(&project.bash("git reset --hard; git clean -fd")), "none");
    lacks(&project.ok("validate --expand").stdout, "SubagentStop");
}
