//! `init`, `uninstall`, `doctor` and `completions`.

use std::fs;

use serde_json::{Value, json};

use crate::support::*;

const SETTINGS: &str = ".claude/settings.json";
const COMMAND: &str = "command -v hookhost >/dev/null || exit 0; exec hookhost run";

fn hooks(project: &Project, file: &str) -> Value {
    serde_json::from_str::<Value>(project.read(file).trim_start_matches('\u{feff}')).unwrap()["hooks"].take()
}

fn events(project: &Project, file: &str) -> String {
    hooks(project, file).as_object().unwrap().keys().cloned().collect::<Vec<_>>().join(" ")
}

#[test]
fn init_registers_what_the_policy_needs_and_then_changes_nothing() {
    let project = Project::new();
    project.ok("init --dry-run").says("+preset = \"default\"");
    assert!(!project.path(".claude").exists());
    project.ok("init").says("redacted, for ever").says("~/.claude/hookhost-state/app-");
    holds(&project.read(".claude/hookhost.toml"), "# retention_months = 6");
    assert_eq!(
        events(&project, SETTINGS),
        "PostToolBatch PostToolUse PostToolUseFailure PreSkillShellCommand PreToolUse SessionEnd SessionStart Stop SubagentStop UserPromptExpansion UserPromptSubmit"
    );
    let entry = &hooks(&project, SETTINGS)["SessionEnd"][0]["hooks"][0];
    assert!(entry["command"] == COMMAND && entry["timeout"].as_u64().unwrap() > 10);
    project.ok("validate").says("0 errors, 0 warnings");
    project.ok("lint").says("0 errors, 0 warnings");

    let before = project.read(SETTINGS);
    project.write(".claude/hookhost.toml", "version = 1 # mine\n");
    project.ok("init --preset strict").says("needs no change").says("--preset is for a new policy");
    assert_eq!(
        (project.read(SETTINGS), project.read(".claude/hookhost.toml")),
        (before, "version = 1 # mine\n".into())
    );

    project.write(".claude/hookhost.toml", "version = 1\npreset = \"guards\"\n");
    project.ok("trust --yes");
    project.ok("init");
    assert_eq!(
        events(&project, SETTINGS),
        "PostToolUse PostToolUseFailure PreSkillShellCommand PreToolUse SessionEnd SessionStart Stop UserPromptSubmit"
    );
}

#[test]
fn uninstall_gives_the_settings_back_byte_for_byte() {
    let own = "{\n\t\"z\": 1.50,\n\t\"hooks\": {\n\t\t\"Stop\": [\n\t\t\t{\"hooks\": [{\"type\": \"command\", \"command\": \"echo é\"}]}\n\t\t]\n\t},\n\t\"a\": []\n}";
    for text in [own.to_owned(), format!("\u{feff}{}\r\n", own.replace('\n', "\r\n"))] {
        let project = Project::new();
        project.write(SETTINGS, &text);
        project.ok("init");
        assert_eq!(hooks(&project, SETTINGS)["Stop"].as_array().unwrap().len(), 2);
        project.bash("ls");
        project.ok("uninstall --dry-run").says("exec hookhost run");
        project.ok("uninstall");
        assert_eq!(project.read(SETTINGS), text);
        assert!(
            project.path(".claude/hookhost.toml").exists()
                && !project.log("decisions.jsonl").is_empty()
        );
        project.ok("uninstall").says("has no entry");
    }
}

#[test]
fn broken_settings_are_left_alone() {
    let project = Project::new();
    for (text, cause) in [
        ("{\n  \"a\": 1,\n}", "settings.json:3"),
        ("[]", "not a JSON object"),
        ("{\"hooks\": []}", "not an object"),
    ] {
        project.write(SETTINGS, text);
        project.run("init").exits(1).says(cause);
        assert_eq!(project.read(SETTINGS), text);
        assert!(!project.path(".claude/hookhost.toml").exists());
    }
}

#[test]
fn init_has_a_place_for_each_audience() {
    let project = Project::new();
    project.ok("init --local --preset guards --fail-closed");
    let entry = &hooks(&project, ".claude/settings.local.json")["PreToolUse"][0]["hooks"][0];
    assert_eq!(
        (&entry["command"], &entry["onFailure"]),
        (&json!("exec hookhost run"), &json!("block"))
    );
    project.ok("init --user --preset guards");
    assert!(project.path("~/.claude/hookhost.toml").exists() && !project.path(SETTINGS).exists());

    project.write(
        "plugin/hooks/hookhost.toml",
        "version = 1\npreset = \"none\"\n[[hook]]\non = \"Stop\"\ncommand = \"true\"\n",
    );
    project.ok("init --plugin plugin");
    assert_eq!(events(&project, "plugin/hooks/hooks.json"), "SessionStart Stop");
    holds(
        &project.read("plugin/hooks/hooks.json"),
        r#"--policy \"${CLAUDE_PLUGIN_ROOT}/hooks/hookhost.toml\""#,
    );
    project.run("init --plugin nowhere").exits(1).says("is not a folder");
}

#[test]
fn a_teammate_without_hookhost_gets_one_hint() {
    let project = Project::new();
    project
        .shell(&format!("PATH=/nonexistent {BINARY} init --preset guards"), "")
        .exits(0)
        .says("not on PATH");
    let entries = hooks(&project, SETTINGS)["SessionStart"][0]["hooks"].take();
    let printed = |entry: &Value| {
        project
            .shell(&format!("PATH=/nonexistent; {}", entry["command"].as_str().unwrap()), "")
            .exits(0)
            .stdout
    };
    assert_eq!(printed(&entries[0]), "");
    holds(
        claude_protocol::accepted("SessionStart", &printed(&entries[1]))["systemMessage"]
            .as_str()
            .unwrap(),
        "not on the PATH that this client started with",
    );
}

#[test]
fn the_first_releases_hint_is_replaced_and_removed() {
    let project = Project::new();
    project.ok("init");
    let current = project.read(SETTINGS);
    let (start, end) =
        (current.find("hookhost is not on").unwrap(), current.find("that PATH.").unwrap());
    let former = "The hooks here need hookhost, which is not on PATH. Its guards are off until you install it.";
    let former = current.replace(&current[start..end + "that PATH.".len()], former);
    project.write(SETTINGS, &former);
    project.ok("init");
    assert_eq!(project.read(SETTINGS), current);
    project.write(SETTINGS, &former);
    project.ok("uninstall");
    lacks(&project.read(SETTINGS), "hookhost");
}

#[test]
fn session_start_tells_of_events_that_nothing_registers() {
    let project = Project::new();
    project.ok("init --preset guards");
    assert_eq!(project.event("SessionStart", json!({})), Value::Null);
    project.write(".claude/hookhost.toml", "version = 1\n");
    holds(&project.event("SessionStart", json!({})).to_string(), "Run `hookhost init`");
}

#[test]
fn doctor_names_each_cure_and_applies_the_safe_ones() {
    let project = Project::new();
    project.run("doctor").exits(1).says("cure: run `hookhost init`");
    project.ok("init");
    project.say("s1", records::prompts(0..3));
    project.event("UserPromptExpansion", json!({"command_name": "review"}));
    project.quiet("SessionEnd", "s1");
    assert_eq!(project.ok("doctor --format json").json()["healthy"], true);

    project.write("{state}/logs/skill-usage.json", "{ broken");
    project.write("{state}/logs/archive-index.json", "{ broken");
    project.at("{state}").shell("chmod 755 . && rm .gitignore", "").exits(0);
    let before = project.everything_stored();
    let report = project
        .run("doctor")
        .exits(1)
        .says("failed  folders")
        .says("failed  skill usage")
        .says("failed  archive indexes");
    assert_eq!(report.stdout.matches("doctor --fix").count(), 3);
    assert_eq!(project.everything_stored(), before, "without --fix, nothing changes");
    project.ok("doctor --fix").says("fixed");
    project.ok("doctor");
    assert_eq!(project.stored("skill-usage.json")["total_invocations"], 1);

    fs::write(project.archive("s1"), records::prompts(3..6)).unwrap();
    project.run("doctor --fix").exits(1).says("not what was archived");
    project.pipe(&["run"], "{");
    project.run("doctor").says("1 in the last day");
}

#[test]
fn output_minds_no_color_and_a_closed_pipe() {
    let project = Project::new();
    holds(&project.shell("CLICOLOR_FORCE=1 hookhost validate", "").stdout, "\u{1b}[");
    lacks(&project.shell("CLICOLOR_FORCE=1 NO_COLOR=1 hookhost validate", "").stdout, "\u{1b}[");
    project.write("long.txt", "line\n".repeat(500_000));
    for command in ["completions bash", "sanitize long.txt", "validate --schema"] {
        let run = project.shell(&format!("(hookhost {command}; echo status $? >&2) | true"), "");
        assert_eq!(run.stderr, "status 0\n", "{command}");
    }
    project.ok("completions zsh").says("#compdef hookhost");
}

#[test]
fn init_and_doctor_see_why_the_client_would_not_call() {
    let ours = json!({"type": "command", "command": "hookhost run"});
    for (group, said, status) in [
        (json!({"command": "flat"}), "the client ignores all of .claude/settings.json", 1),
        (json!({"matcher": "Write", "hooks": [ours]}), "only some PreToolUse events", 0),
    ] {
        let project = Project::new();
        project
            .write(".claude/settings.json", json!({"hooks": {"PreToolUse": [group]}}).to_string());
        project.ok("init").says(said);
        project.run("doctor").exits(status).says(said);
    }
}

#[test]
fn an_entry_for_another_policy_is_no_registration() {
    let project = Project::new();
    let other = json!({"type": "command", "command": "hookhost run --policy other.toml"});
    project.write(
        ".claude/settings.json",
        json!({"hooks": {"PreToolUse": [{"hooks": [other]}]}}).to_string(),
    );
    project.ok("init");
    let settings: serde_json::Value = project.read(".claude/settings.json").parse().unwrap();
    assert_eq!(settings["hooks"]["PreToolUse"].as_array().unwrap().len(), 2);
}

#[test]
fn the_user_hears_at_once_that_nothing_is_archived() {
    let project = Project::new();
    project.write(
        "~/.claude/hookhost.toml",
        "version = 1\n[guest.archiver.config]\nretention_month = 0",
    );
    holds(&project.event("SessionStart", json!({})).to_string(), "`archiver` failed");
    project.run("validate").exits(1).says("did you mean `retention_months`?");
}

#[test]
fn init_in_the_home_folder_asks_for_the_user_flag() {
    let project = Project::new();
    project.shell("cd && hookhost init", "").exits(1).says("add --user");
    assert!(!project.path("~/.claude").exists());
}
