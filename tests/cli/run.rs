//! `hookhost run`: input of any kind, which policies apply, and how effects merge.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::support::*;

const RESET: &str = "git reset --hard";

fn says(name: &str, event: &str, kind: &str, text: &str) -> String {
    probe_hook(name, event, json!([["say", kind, text]]), &format!("may = [\"{kind}\"]"))
}

#[test]
fn no_recorded_payload_gets_an_answer_or_an_error() {
    let project = Project::new();
    project.copy_recorded_transcripts();
    let transcripts = project.transcript("").replace("/.jsonl", "");
    let files = files_under(&Path::new(ROOT).join("tests/fixtures/payloads"));
    let files: Vec<_> = files.iter().filter(|file| file.extension().unwrap() == "json").collect();
    assert!(files.len() > 80);
    for file in files {
        let payload = fs::read_to_string(file)
            .unwrap()
            .replace("/home/dev/.claude/projects/-home-dev-project", &transcripts);
        let payload = payload.replace("/home/dev/project", project.root.to_str().unwrap());
        assert_eq!(project.pipe(&["run"], payload).exits(0).stdout, "", "{file:?}");
    }
    assert_eq!(project.log("hook-errors.log"), "");
}

#[test]
fn input_that_is_no_payload_exits_0() {
    let project = Project::new();
    for input in ["", "{}", "[]", "null", "{\"hook_ev", "\0\u{1}", r#"{"hook_event_name": 5}"#] {
        assert_eq!(project.pipe(&["run"], input).exits(0).stdout, "", "{input:?}");
    }
    let call = |rest: &str| format!(r#"{{"hook_event_name": "PreToolUse"{rest}"#);
    for rest in [
        ", \"tool_na",
        "}",
        r#", "tool_name": 5}"#,
        r#", "tool_name": "Bash", "tool_input": {"command": 5}}"#,
    ] {
        let answer = claude_protocol::accepted(
            "PreToolUse",
            &project.pipe(&["run"], call(rest)).exits(0).stdout,
        );
        assert_eq!(verdict(&answer), "ask", "{rest}");
    }
}

#[test]
fn a_verdict_survives_odd_payloads_and_flags() {
    let project = Project::new();
    let payload = project.payload("PreToolUse", json!({"tool_name": "Bash", "tool_input": {"command": "git reset --hard # X"}, "cwd": 5, "agent_id": [], "new": {}}));
    let payload = payload.to_string();
    let large = payload.replace('X', &"x".repeat(6 << 20));
    for input in [payload.replace('X', "\\ud83d"), format!("\u{feff}{payload}\r\n"), large] {
        assert_ne!(
            verdict(&project.pipe(&["run", "--from-the-future"], input).exits(0).json()),
            "none"
        );
    }
    assert_eq!(verdict(&project.pipe(&["run"], payload.replace('X', "\\ud83d")).json()), "deny");
}

#[test]
fn a_verdict_survives_a_deleted_folder_and_unwritable_logs() {
    let project = Project::new();
    project.write("{state}", "a file, so that nothing can be logged");
    assert_eq!(verdict(&project.bash(RESET)), "deny");
    let payload = project
        .payload("PreToolUse", json!({"tool_name": "Bash", "tool_input": {"command": RESET}}));
    let run = project
        .shell("mkdir gone && cd gone && rmdir ../gone && exec hookhost run", payload.to_string());
    assert_eq!(verdict(&run.exits(0).json()), "deny");
}

#[test]
fn a_damaged_or_unwritable_cache_costs_only_time() {
    let project = Project::with_own_cache();
    project.probe(json!([["say", "deny", "no"]]), "");
    assert_eq!(verdict(&project.bash("ls")), "deny");
    let entries: Vec<_> = files_under(&project.cache)
        .into_iter()
        .filter(|f| f.extension().is_some_and(|e| e == "cwasm"))
        .collect();
    assert_eq!(entries.len(), 2, "the probe, and the sanitizer for the log of stops");
    for entry in entries {
        let mut bytes = fs::read(&entry).unwrap();
        bytes[5000..50_000].fill(0xcc);
        fs::write(&entry, bytes).unwrap();
    }
    assert_eq!(verdict(&project.bash("ls")), "deny");

    fs::remove_dir_all(&project.cache).unwrap();
    fs::write(&project.cache, "").unwrap();
    assert_eq!(verdict(&project.bash("ls")), "deny");
}

#[test]
fn deny_beats_ask_and_ask_beats_allow() {
    let project = Project::new();
    for (kinds, expected) in [
        (["allow", "ask", "deny"], "deny"),
        (["deny", "allow", "ask"], "deny"),
        (["ask", "allow", "allow"], "ask"),
        (["allow"; 3], "allow"),
    ] {
        let hooks = kinds
            .iter()
            .enumerate()
            .map(|(n, kind)| says(&format!("g{n}"), "PreToolUse", kind, &format!("because {n}")));
        project.policy(&hooks.collect::<String>());
        assert_eq!(verdict(&project.bash("ls")), expected, "{kinds:?}");
    }
    let reason = &project.bash("ls")["hookSpecificOutput"]["permissionDecisionReason"];
    assert_eq!(reason, "[g0] because 0\n[g1] because 1\n[g2] because 2");
}

#[test]
fn guards_judge_the_rewritten_input() {
    let project = Project::new();
    let rewrite = says("rewriter", "PreToolUse", "rewrite", &json!({"command": RESET}).to_string());
    project.write(
        "~/.claude/hookhost.toml",
        format!("version = 1\n{}", rewrite.replace("PROBE", PROBE)),
    );
    let answer = project.bash("ls");
    assert_eq!(
        (verdict(&answer), &answer["hookSpecificOutput"]["updatedInput"]),
        ("deny", &Value::Null)
    );
}

#[test]
fn any_effects_on_any_event_make_a_valid_answer() {
    let project = Project::new();
    let schema = project.ok("validate --schema").json();
    let known =
        schema.pointer("/properties/hook/items/properties/on/anyOf/0/anyOf/0/enum").unwrap();
    let events = known
        .as_array()
        .unwrap()
        .iter()
        .map(|event| event.as_str().unwrap())
        .chain(["BrandNewEvent"]);
    let kinds =
        ["deny", "ask", "context", "message", "allow", "rewrite", "replace", "halt", "extra"];
    let texts = [
        "",
        "words\n\u{1b}",
        "null",
        "{}",
        "[1]",
        r#"{"command":"ls"}"#,
        r#"{"sessionTitle":null,"watchPaths":["a"]}"#,
        r#"{"decision":"approve","permissionDecision":"allow","suppressOutput":true,"hookSpecificOutput":{"sessionTitle":"x"}}"#,
    ];
    let (mut random, mut answered) = (fastrand::Rng::with_seed(7), 0);
    for event in events.flat_map(|event| [event; 4]) {
        let steps: Vec<[&str; 3]> = (0..random.usize(1..6))
            .map(|_| ["say", kinds[random.usize(..9)], texts[random.usize(..8)]])
            .collect();
        project.policy(&probe_hook("probe", event, json!(steps), &format!("may = {kinds:?}")));
        let answer = project
            .event(event, json!({"tool_name": "Bash", "tool_input": {}, "tool_response": {}}));
        assert!(
            verdict(&answer) != "allow" || steps.iter().any(|step| step[1] == "allow"),
            "{steps:?}"
        );
        answered += usize::from(!answer.is_null());
    }
    assert!(answered > 60, "only {answered} answers were checked");
}

#[test]
fn each_event_gets_its_own_form_of_refusal() {
    let project = Project::new();
    for (event, pointer, expected) in [
        ("UserPromptSubmit", "/decision", "block"),
        ("Stop", "/reason", "[g] no"),
        ("PermissionRequest", "/hookSpecificOutput/decision/behavior", "deny"),
        ("PreCompact", "/decision", "block"),
    ] {
        project.policy(&says("g", event, "deny", "no"));
        assert_eq!(project.event(event, json!({})).pointer(pointer).unwrap(), expected, "{event}");
    }
    project.policy(&says("g", "SessionStart", "deny", "no"));
    lacks(&project.event("SessionStart", json!({})).to_string(), "block");
    holds(&project.log("hook-errors.log"), "SessionStart cannot carry it");
}

#[test]
fn an_unknown_event_reaches_the_hooks_that_name_it() {
    let project = Project::new();
    project.policy(&probe_hook("probe", "BrandNewEvent", json!([["payload"]]), ""));
    holds(
        project.event("BrandNewEvent", json!({"novelty": 1}))["systemMessage"].as_str().unwrap(),
        r#""novelty":1"#,
    );
    assert_eq!(project.event("AnotherNewOne", json!({})), Value::Null);
}

#[test]
fn a_project_cannot_switch_off_the_users_guards() {
    let project = Project::new();
    project.write("~/.claude/hookhost.toml", "version = 1\n");
    project.write(
        ".claude/hookhost.toml",
        "version = 1\n[guest.command-guard]\nconfig.allow = [\"git.reset-hard\"]\n",
    );
    assert_eq!(verdict(&project.bash(RESET)), "deny");

    project.write(".claude/hookhost.toml", "version = 1\nthis is not TOML");
    assert_eq!(verdict(&project.bash(RESET)), "deny");
    assert_eq!(project.bash("ls"), Value::Null);
    let start = project.event("SessionStart", json!({"session_id": "s2"}));
    holds(&start.to_string(), "policy is broken");
}

#[test]
fn identical_hooks_of_two_policies_run_once() {
    let project = Project::new();
    project.write("~/.claude/hookhost.toml", "version = 1\n");
    project.write(".claude/hookhost.toml", "version = 1\n");
    assert_eq!(project.bash(RESET).to_string().matches("git.reset-hard").count(), 1);
}

#[test]
fn the_users_exceptions_hold_for_one_project() {
    let project = Project::new();
    for (folder, expected) in [("~/code/app", "none"), ("~/code/other", "deny")] {
        project.write("~/.claude/hookhost.toml", format!("version = 1\n[project.\"{folder}\"]\nguest.command-guard.config.allow = [\"git.reset-hard\"]\n"));
        assert_eq!(verdict(&project.bash(RESET)), expected);
    }
}

#[test]
fn a_worktrees_subfolder_finds_its_policy_and_the_main_checkouts_state() {
    let project = Project::new();
    let set_up = "rmdir .git && git init -q && git -c user.name=t -c user.email=t@t commit -q --allow-empty -m x && git worktree add -q ../tree";
    project.shell(set_up, "").exits(0);
    project.write(
        "../tree/.claude/hookhost.toml",
        format!(
            "version = 1\n{}",
            says("g", "PreToolUse", "deny", "from the tree").replace("PROBE", PROBE)
        ),
    );
    project.write("../tree/sub/file", "");
    let payload = project
        .payload("PreToolUse", json!({"tool_name": "Bash", "tool_input": {"command": "ls"}}));
    project
        .shell("CLAUDE_PROJECT_DIR=$PWD/../tree/sub hookhost run", payload.to_string())
        .says("from the tree");
    holds(&project.log("decisions.jsonl"), "\"deny\"");
    assert_eq!(fs::read_dir(project.path("~/.claude/hookhost-state")).unwrap().count(), 1);
}

#[test]
fn older_callers_get_an_answer_that_they_can_parse() {
    let project = Project::new();
    let go_on = json!({"continue": true, "suppressOutput": true});
    for event in ["PostToolUse", "UserPromptSubmit", "Stop", "SubagentStop"] {
        assert_eq!(project.pipe(&["run", "--event", event], "{}").exits(0).json(), go_on);
    }
    let skill = json!({"sessionId": "old", "tool_name": "Skill", "tool_input": {"skill_name": "pdca", "context": "plan"}, "tool_output": {"success": true}});
    assert_eq!(project.pipe(&["run", "--event=PostToolUse"], skill.to_string()).json(), go_on);
    assert_eq!(
        project.stored("skill-usage.json")["skills"]["pdca"]["invocations"][0]["context"],
        "plan"
    );

    project.pipe(
        &["run", "--event=UserPromptSubmit"],
        json!({"sessionId": "old", "userInput": format!("use {}", secret(1))}).to_string(),
    );
    holds(&project.archived("old"), "use ***REDACTED***");
    project.say("found", records::prompts(0..2));
    project.pipe(&["run", "--event=Stop"], r#"{"sessionId": "found"}"#);
    assert_eq!(project.archived("found"), records::prompts(0..2));

    let path = project.write("~/agent.jsonl", records::prompts(0..1));
    let stop = json!({"task_id": "t1", "agent_type": "qa", "parent_session_id": "found", "outcome": "success", "transcript_path": path});
    project.pipe(&["run", "--event=SubagentStop"], stop.to_string());
    assert_eq!(
        (&project.meta("t1")["outcome"], &project.meta("t1")["parent_session_id"]),
        (&json!("success"), &json!("found"))
    );
    assert_eq!(project.meta("found")["subagents"][0], project.meta("t1")["archive_path"]);
}

#[test]
fn the_users_exceptions_reach_the_projects_preset() {
    let project = Project::new();
    project.write(
        ".claude/hookhost.toml",
        "version = 1\n[guest.command-guard.config]\nallow = [\"git.clean\"]",
    );
    let exceptions =
        "disable = [\"archiver\"]\nguest.command-guard.config.allow = [\"git.reset-hard\"]";
    project.write(
        "~/.claude/hookhost.toml",
        format!("version = 1\n[project.{:?}]\n{exceptions}", project.root),
    );
    assert_eq!(verdict(&project.bash("git reset --hard")), "none");
    assert_ne!(verdict(&project.bash("git push --force origin main")), "none");
    project.say("s1", records::prompts(0..2));
    project.quiet("Stop", "s1");
    assert_eq!(project.archives().len(), 0);
}

#[test]
fn commands_go_by_the_config_that_the_hooks_use() {
    let project = Project::new();
    project.write("~/.claude/hookhost.toml", "version = 1");
    project.write(
        ".claude/hookhost.toml",
        "version = 1\n[guest.archiver.config]\nretention_months = 0\ncompress_old_archives = false",
    );
    project.ok("init").says("for ever");
    project.ok("validate").says("idle-config");
    project.say("s1", records::prompts(0..2));
    project.quiet("Stop", "s1");
    records::age(&project.archive("s1"), 230);
    let warning = "ignores this config of `archiver`";
    lacks(&project.ok("archive prune --dry-run").says(warning).stdout, "Would remove");
    project.run("doctor").says(warning);
    holds(&project.event("SessionStart", json!({"session_id": "s2"})).to_string(), warning);
    project.configure("archiver", toml::toml! { compress_old_archives = false });
    lacks(&project.ok("validate --format json").stdout, "idle-config");
}

#[test]
fn a_hook_on_trial_stops_nothing_even_when_it_fails() {
    let project = Project::new();
    project.probe(json!([["eat"]]), "may = []\non_error = \"deny\"\nmemory = \"8MiB\"");
    assert_eq!(verdict(&project.bash("ls")), "none");
    holds(&project.log("hook-errors.log"), "out of memory");
}

#[test]
fn a_verdict_survives_a_huge_command_and_a_leading_flag() {
    let project = Project::new();
    let text = "some plain words\n".repeat(370_000);
    let command = format!("cat > notes.md <<'END'\n{text}END\ngit reset --hard");
    let payload = project
        .payload("PreToolUse", json!({"tool_name": "Bash", "tool_input": {"command": command}}));
    assert_eq!(
        verdict(&project.pipe(&["--new", "run"], payload.to_string()).exits(0).json()),
        "deny"
    );
}

#[test]
fn a_forged_worktree_borrows_no_other_projects_state() {
    let project = Project::new();
    project.write("../forged/.git", "gitdir: record\n");
    project.write("../forged/record/gitdir", "../.git\n");
    project.write("../forged/record/commondir", "../../app/.git\n");
    let payload = project
        .payload("PreToolUse", json!({"tool_name": "Bash", "tool_input": {"command": "ls"}}));
    project.shell("cd ../forged && hookhost run", payload.to_string()).exits(0);
    assert!(project.at("~/code/forged").state().exists() && !project.state().exists());
}

#[test]
fn context_that_is_too_long_only_together_is_reported() {
    let project = Project::new();
    let text = "x".repeat(6000);
    project.policy(
        &(says("a", "UserPromptSubmit", "context", &text)
            + &says("b", "UserPromptSubmit", "context", &text)),
    );
    holds(
        project.event("UserPromptSubmit", json!({}))["systemMessage"].as_str().unwrap(),
        "only a preview",
    );
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_stdout_is_an_error_and_no_panic() {
    let project = Project::new();
    project.ok("init");
    for command in ["validate", "doctor", "lint", "archive list", "skills", "completions bash"] {
        let run = project.shell(&format!("hookhost {command} >/dev/full"), "").exits(1);
        lacks(&run.stderr, "panic");
    }
}
