//! Trying a rule out: on past calls with `replay`, and on new ones with `trial = true`.

use serde_json::{Value, json};

use crate::support::records::call;
use crate::support::*;

const RULE: &str = "[[hook]]\non = 'PreToolUse'\nguest = 'rules'\n[[guest.rules.config.rule]]\nid = 'no-yarn'\nprogram = 'yarn'\ndeny = 'No yarn.'\n";

fn with_past(project: &Project, commands: &[&str]) {
    let calls = commands
        .iter()
        .enumerate()
        .map(|(number, line)| call(number, "Bash", json!({"command": line})));
    project.write(&project.transcript("s1"), calls.collect::<String>());
    project.ok("archive import");
}

fn contents(project: &Project) -> Vec<(std::path::PathBuf, Vec<u8>)> {
    files_under(&project.home)
        .into_iter()
        .map(|file| (file.clone(), std::fs::read(file).unwrap()))
        .collect()
}

#[test]
fn replay_agrees_with_explain_on_each_call() {
    let project = Project::with_unsaved_files();
    let listed = std::fs::read_to_string(format!("{ROOT}/tests/cases/loss/core.txt")).unwrap();
    let lines: Vec<&str> =
        listed.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).collect();
    with_past(&project, &lines);
    let report = project.ok("replay --format json").json();
    assert_eq!(report["calls"], lines.len());
    assert!(report["stopped"].as_u64().unwrap() > 5, "{report}");
    for line in lines {
        let found =
            report["findings"].as_array().unwrap().iter().find(|found| found["command"] == line);
        let explained = project.pipe(&["explain", "--format", "json", "--", line], "").json();
        assert_eq!(
            found.map_or(&json!("none"), |found| &found["verdict"]),
            &explained["verdict"],
            "{line}"
        );
    }
}

#[test]
fn replay_shows_what_a_policy_would_change_and_changes_nothing() {
    let project = Project::with_repository();
    let with_a_secret = format!("API_TOKEN={} make", secret(1));
    with_past(
        &project,
        &["yarn add a", "ls", "yarn add a", "yarn \x1b[2J", "rm -rf ~", &with_a_secret],
    );
    let acting = format!(
        "[[hook]]\non = 'PreToolUse'\ncommand = 'touch ran'\n{}[[guest.rules.config.rule]]\nid = 'touch'\nrun = ['touch', 'ran']\n{}",
        RULE.replace("'rules'\n", "'rules'\nrun = ['touch', 'ran']\nconfine = false\n"),
        probe_hook("probe", "PreToolUse", json!([["count", "project"]]), "")
            .replace("PROBE", PROBE)
    );
    project.write("new.toml", format!("version = 1\npreset = 'none'\n{acting}"));
    let before = contents(&project);
    project
        .ok("replay --policy new.toml")
        .says("no-yarn: 3 calls\n     2  yarn add a\n     1  yarn \\u{1b}[2J")
        .says("newly stopped (deny) by no-yarn: 3 calls")
        .says("no longer stopped by fs.")
        .says("`touch` was left out")
        .says("On 6 calls, `rules` would run a program")
        .says("3 of 6 calls would be stopped")
        .says("today's files");
    assert!(contents(&project) == before);

    let count =
        |flags: &str| project.ok(&format!("replay --format json {flags}")).json()["calls"].clone();
    assert_eq!(["--since 2026-03-04T09:15:04Z", "--since 1d", "--all"].map(count), [2, 0, 6]);
    project.ok("replay").says("1 of 6 calls");
    project.run("replay --policy missing.toml").exits(1).says("missing.toml");
}

#[test]
fn replay_can_compile_a_guest_while_all_its_threads_wait() {
    let mut project = Project::with_repository();
    with_past(&project, &["ls"; 512]);
    project.probe(json!([["say", "deny", "no"]]), "timeout = '5m'");
    // With a cache that others can write to, each guest is compiled in this process.
    project.cache = project.path("~/open");
    project.shell("mkdir -p -m 777 ~/open/hookhost", "").exits(0);
    project.ok("replay").says("512 of 512 calls");
}

#[test]
fn replay_reads_another_clients_calls() {
    let project = Project::with_repository();
    let line = |kind: &str, payload: Value| {
        format!(
            "{}\n",
            json!({"timestamp": "2026-03-04T09:00:00.000Z", "type": kind, "payload": payload})
        )
    };
    let function = |id: &str, name: &str, input: Value| {
        line(
            "response_item",
            json!({"type": "function_call", "call_id": id, "name": name, "arguments": input.to_string()}),
        )
    };
    let patch =
        "*** Begin Patch\n*** Add File: a\n+a\n*** Update File: .git/config\n+a\n*** End Patch\n";
    let transcript = [
        line("session_meta", json!({"id": "c1", "cwd": project.root})),
        function("1", "exec_command", json!({"cmd": "yarn add a"})),
        function("2", "shell", json!({"command": ["bash", "-lc", "yarn add b"]})),
        line(
            "response_item",
            json!({"type": "custom_tool_call", "call_id": "3", "name": "apply_patch", "input": patch}),
        ),
        function("4", "exec_command", json!({"cmd": "ls"})),
    ];
    project.write("~/.codex/sessions/2026/03/04/rollout-c1.jsonl", transcript.concat());
    project.ok("archive import");
    project.write("~/.claude/hookhost.toml", format!("version = 1\n{RULE}"));
    project.ok("replay").says("no-yarn: 2 calls").says(".git/config").says("3 of 4 calls");
}

#[test]
fn a_rule_on_trial_is_logged_and_stops_nothing() {
    let project = Project::with_repository();
    project.write(
        "~/.claude/hookhost.toml",
        format!("version = 1\n{RULE}trial = true\nmessage = 'Hm.'\n"),
    );
    assert_eq!(verdict(&project.bash("rm -rf ~")), "deny");
    assert_eq!(project.bash("yarn add a"), Value::Null);
    let stops = project.ok("log --stopped --format json").json();
    let told = ["outcome", "verdict", "command"].map(|key| stops[1][key].as_str().unwrap());
    assert_eq!((told, &stops[1]["rules"]), (["trial", "deny", "yarn add a"], &json!(["no-yarn"])));
    project.run("allow").says("rm -rf ~");
    project.ok("explain 'yarn add a'").says("on trial: deny by rule no-yarn");
    with_past(&project, &["yarn add a"]);
    project.ok("replay").says("no-yarn (on trial): 1 call").says("0 of 1 call");
}

#[test]
fn putting_a_rule_on_trial_waits_for_trust_and_enforcing_it_does_not() {
    let project = Project::with_repository();
    let verdict_under = |keys: &str| {
        project
            .write(".claude/hookhost.toml", format!("version = 1\npreset = 'none'\n{RULE}{keys}"));
        verdict(&project.bash("yarn")).to_owned()
    };
    assert_eq!(["trial = true", "", "trial = true"].map(verdict_under), ["none", "deny", "deny"]);
}

#[test]
fn a_hook_that_only_logs_is_no_trial_beside_one_that_enforces() {
    let project = Project::new();
    project.policy(&format!("{RULE}[[hook]]\non = 'PreToolUse'\nguest = 'rules'\nmay = []"));
    project.ok("validate").says("enforced-trial").says("trial = true");
}
