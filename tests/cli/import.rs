//! `hookhost import`

use serde_json::{Value, json};

use crate::support::*;

const SETTINGS: &str = ".claude/settings.json";

fn hooks(project: &Project, policy: &str) -> Value {
    json!(project.read(policy).parse::<toml::Table>().unwrap()["hook"])
}

fn snapshot(project: &Project) -> Vec<(std::path::PathBuf, String)> {
    files_under(&project.root)
        .into_iter()
        .map(|file| (file.clone(), project.read(file.to_str().unwrap())))
        .collect()
}

fn front_matter(name: &str, hooks: &str) -> String {
    format!("---\nname: {name}\nhooks:\n{hooks}# stays\nmodel: haiku\n---\n\nBody é\n")
}

const ON_STOP: &str = "  Stop:\n    - hooks:\n        - type: command\n          command: sh ${CLAUDE_PLUGIN_ROOT}/stop.sh\n          timeout: 5000\n";

#[test]
fn settings_hooks_move_and_keep_working() {
    let project = Project::new();
    project.write(".claude/hooks/guard.sh", "#!/bin/sh\necho no >&2; exit 2\n");
    let guard = json!({"type": "command", "command": "\"$CLAUDE_PROJECT_DIR\"/.claude/hooks/guard.sh", "timeout": 10, "onFailure": "block"});
    let staying = json!([{"type": "prompt", "prompt": "Done?"}, {"type": "command", "command": "x", "async": true}, {"type": "command", "command": "y", "if": "Bash(ls)"}]);
    let original = format!(
        "{:#}\n",
        json!({"model": "opus", "hooks": {
        "PreToolUse": [{"matcher": "Bash", "hooks": [guard, staying[0], staying[1], staying[2]]}, {"matcher": "Bash", "hooks": [guard]}],
        "UserPromptSubmit": [{"command": "echo hint", "once": true}],
        "WorktreeCreate": [{"hooks": [{"type": "command", "command": "z"}]}],
    }, "permissions": {"deny": ["Read(.env)"]}})
    );
    project.write(SETTINGS, &original);

    let before = snapshot(&project);
    let run = project.ok("import").says("+[[hook]]").says("would move 3 hooks");
    assert_eq!(run.stdout.matches("\n  .claude/settings.json:").count(), 4, "{}", run.stdout);
    assert_eq!(snapshot(&project), before);

    project.ok("import --write");
    assert_eq!(project.read(".claude/settings.json.bak"), original);
    let (moved, settings): (_, Value) =
        (hooks(&project, ".claude/hookhost.toml"), project.read(SETTINGS).parse().unwrap());
    assert_eq!(
        json!([
            moved.as_array().unwrap().len(),
            moved[0]["timeout"],
            moved[0]["on_error"],
            moved[1]["timeout"],
            moved[1]["once"]
        ]),
        json!([2, "10s", "deny", "30s", true])
    );
    assert_eq!(
        json!([settings["hooks"]["PreToolUse"][0]["hooks"], settings["permissions"]["deny"]]),
        json!([staying, ["Read(.env)"]])
    );
    assert_eq!(settings["hooks"]["UserPromptSubmit"].as_array().unwrap().len(), 1);

    let call = project.payload("PreToolUse", json!({"tool_name": "Bash", "tool_input": {}}));
    assert_eq!(
        verdict(&project.shell("CLAUDE_PROJECT_DIR=$PWD hookhost run", call.to_string()).json()),
        "deny"
    );
    project.ok("validate").says("0 errors, 0 warnings");
    let after = snapshot(&project);
    project.ok("import --write").says("nothing to import");
    assert_eq!(snapshot(&project), after);
}

#[test]
fn a_plugins_front_matter_becomes_conditions() {
    for newline in ["\n", "\r\n"] {
        let project = Project::new();
        project.write("kit/.claude-plugin/plugin.json", "{\"name\": \"kit\"}");
        project.write("kit/stop.sh", "");
        for file in ["kit/skills/a/SKILL.md", "kit/skills/b/SKILL.md", "kit/agents/qa.md"] {
            let name = file.split(['/', '.']).nth(2).unwrap();
            project.write(file, front_matter(name, ON_STOP).replace('\n', newline));
        }
        project.ok("import kit --write").says("Moved 3 hooks");
        assert_eq!(
            project.read("kit/skills/a/SKILL.md"),
            "---\nname: a\n# stays\nmodel: haiku\n---\n\nBody é\n".replace('\n', newline)
        );
        let moved = hooks(&project, "kit/hooks/hookhost.toml");
        let summary: Vec<Value> = moved
            .as_array()
            .unwrap()
            .iter()
            .map(|hook| json!([hook["on"], hook["when"], hook["timeout"]]))
            .collect();
        assert_eq!(
            json!(summary),
            json!([["SubagentStop", {"agent": "kit:qa"}, "5s"], ["Stop", {"skill": ["kit:a", "kit:b"], "scope": "session"}, "5s"]])
        );
        holds(&project.read("kit/hooks/hooks.json"), "UserPromptExpansion");
        std::fs::remove_file(project.path("kit/stop.sh")).unwrap();
        project.run("lint kit").exits(1).says("missing-script").says("kit/hooks/hookhost.toml");
        project.write("kit/stop.sh", "echo '{\"decision\": \"continue\"}'");
        project.ok("lint kit").says("0 errors");
    }
}

#[test]
fn only_what_moved_leaves_the_front_matter() {
    let project = Project::new();
    let (moves, stays) = ("{type: command, command: 'true'}", "{type: prompt, prompt: Done}");
    for (hooks, left) in [
        (
            format!(
                "  Stop:\n  - hooks:\n    - {moves}\n    # why\n    - {stays}\n  Setup:\n  - hooks:\n    - {moves}\n"
            ),
            format!("hooks:\n  Stop:\n  - hooks:\n    # why\n    - {stays}\n"),
        ),
        (
            format!(
                "  PreToolUse:\n    - matcher: Bash\n      hooks: [{moves}]\n    - hooks: [{stays}]\n"
            ),
            format!("hooks:\n  PreToolUse:\n    - hooks: [{stays}]\n"),
        ),
        (
            format!("  Stop: [{{hooks: [{moves}, {stays}]}}]\n"),
            "hooks: {\"Stop\":[{\"hooks\":[{\"type\":\"prompt\",\"prompt\":\"Done\"}]}]}\n".into(),
        ),
    ] {
        project.write(".claude/skills/a/SKILL.md", front_matter("a", &hooks));
        project.ok("import --write --scope prompt").says("only the client can run `prompt` hooks");
        assert_eq!(
            project.read(".claude/skills/a/SKILL.md"),
            format!("---\nname: a\n{left}# stays\nmodel: haiku\n---\n\nBody é\n")
        );
    }
    assert_eq!(hooks(&project, ".claude/hookhost.toml").as_array().unwrap().len(), 3);
}

#[test]
fn a_project_skills_script_is_still_told_its_folder() {
    let project = Project::new();
    project.write(".claude/skills/a/SKILL.md", front_matter("a", ON_STOP));
    project.write(".claude/skills/a/stop.sh", "echo '{\"continue\": false}'");
    project.ok("import --write");
    assert_eq!(project.event("Stop", json!({})), Value::Null);
    project.event("UserPromptExpansion", json!({"command_name": "a"}));
    assert_eq!(project.event("Stop", json!({})), json!({"continue": false}));
}

#[test]
fn personal_hooks_go_into_the_teams_policy_only_by_name() {
    let project = Project::new();
    let file = |commands: &[&str]| {
        json!({"hooks": {"Stop": [{"hooks": commands.iter().map(|c| json!({"type": "command", "command": c})).collect::<Value>()}]}}).to_string()
    };
    project.write(SETTINGS, file(&["shared"]));
    project.write(".claude/settings.local.json", file(&["shared", "mine"]));
    project.ok("import --write").says("it is yours alone");
    lacks(&project.read(".claude/settings.local.json"), "shared");
    lacks(&project.read(".claude/hookhost.toml"), "mine");
    project
        .ok("import --write .claude/settings.local.json")
        .says("Check their commands for secrets");
    holds(&project.read("{state}/settings.local.json.bak"), "shared");
    assert!(!project.path(".claude/settings.local.json.bak").exists());
    project.ok("uninstall").says("no longer run");
    holds(&project.read(".claude/hookhost.toml"), "mine");
}

#[test]
fn a_broken_file_changes_nothing() {
    for (file, text, place) in [
        (SETTINGS, "{\n,}", "settings.json:2"),
        (".claude/agents/x.md", "---\nhooks:\n\t- x: [\n---\n", "x.md:3"),
        (".claude/hookhost.toml", "version = 1\n= 2", "hookhost.toml:2"),
    ] {
        let project = Project::new();
        project.write(".claude/skills/a/SKILL.md", front_matter("a", ON_STOP));
        project.write(file, text);
        let before = snapshot(&project);
        project.run("import --write").exits(1).says(place);
        assert_eq!(snapshot(&project), before);
    }
}

fn on(event: &str, commands: &[&str]) -> String {
    let entries: Vec<Value> =
        commands.iter().map(|line| json!({"type": "command", "command": line})).collect();
    json!({"hooks": {event: [{"hooks": entries}]}, "model": "opus"}).to_string()
}

#[test]
fn spellings_of_one_script_become_one_hook() {
    let project = Project::new();
    project.write("a.sh", "#!/bin/sh\n");
    let spellings = [r#""$CLAUDE_PROJECT_DIR/a.sh""#, r#"bash "${CLAUDE_PROJECT_DIR}"/a.sh"#];
    project.write(SETTINGS, on("Stop", &spellings));
    project.ok("import --write").says("hookhost trust");
    assert_eq!(hooks(&project, ".claude/hookhost.toml").as_array().unwrap().len(), 1);
    assert!(project.read(SETTINGS).starts_with("{\"hooks\""));
}

#[test]
fn only_scripts_that_could_rewrite_may() {
    let project = Project::new();
    project.write("plain/a.js", "// see b.js\nrequire('./lib')");
    project.write("indirect/a.js", "require('./lib')");
    project.write("indirect/lib.js", "exports.say = { updatedInput }");
    let plain = [
        "sleep 1; true",
        "node plain/a.js 2>&1 || true",
        "if [ -f a ]; then date; fi",
        "jq -r '.tool_input | .file_path' | xargs npx prettier --write",
        "uv run ruff check . && npm run lint",
    ];
    let unknown = [
        "node indirect/a.js",
        "some-tool hook",
        "[ -f indirect/a.js ] && node indirect/a.js",
        "if test -x tool; then tool hook; fi",
        "node plain/a.js | some-tool",
        "npx some-tool",
        "echo \"it's\"; some-tool \"it's\"",
    ];
    project.write(SETTINGS, on("PreToolUse", &[&plain[..], &unknown].concat()));
    project.ok("import --write").says("one after another");
    let moved = hooks(&project, ".claude/hookhost.toml");
    let rewrites =
        moved.as_array().unwrap().iter().map(|hook| hook["may"].to_string().contains("rewrite"));
    assert_eq!(rewrites.collect::<Vec<_>>(), [&[false; 5][..], &[true; 7]].concat());
}

#[test]
fn import_wakes_no_approval_and_no_stray_file() {
    let project = Project::new();
    let allow = r#"echo '{"decision": "approve"}'"#;
    project.write(SETTINGS, json!({"hooks": {"PreToolUse": [{"command": allow}]}}).to_string());
    let strays = [
        ("examples/x/SKILL.md", front_matter("x", ON_STOP)),
        ("fixtures/.claude/settings.json", on("Stop", &["x"])),
    ];
    strays.iter().for_each(|(path, text)| drop(project.write(path, text)));
    project
        .ok("import --write")
        .says("Moved 1 hook")
        .says("never ran")
        .says("does not load it here");
    assert_eq!(verdict(&project.bash("ls")), "none");
    strays.iter().for_each(|(path, text)| assert_eq!(project.read(path), *text));
}

#[test]
fn a_guard_that_failed_closed_still_does() {
    let project = Project::new();
    let guard = json!({"type": "command", "command": "guard", "onFailure": "block"});
    project.write(SETTINGS, json!({"hooks": {"PreToolUse": [{"hooks": [guard]}]}}).to_string());
    project.ok("import --write").says("blocked wherever hookhost is missing");
    let settings: Value = project.read(SETTINGS).parse().unwrap();
    assert_eq!(settings["hooks"]["PreToolUse"][0]["hooks"][0]["onFailure"], "block");
}

#[test]
fn files_are_known_by_their_place_in_the_plugin() {
    let project = Project::new();
    project
        .write("kit/.claude-plugin/plugin.json", r#"{"name": "kit", "hooks": "./cfg/own.json"}"#);
    project.write("kit/cfg/own.json", on("SessionStart", &["echo hello"]));
    project.write("kit/stop.sh", "");
    project.write("kit/commands/agents/tidy.md", front_matter("tidy", ON_STOP));
    project.ok("import kit --write").says("Moved 2 hooks");
    assert_eq!(hooks(&project, "kit/hooks/hookhost.toml")[0]["when"]["skill"], "kit:tidy");
    let registered: Value = project.read("kit/hooks/hooks.json").parse().unwrap();
    assert_eq!(registered["hooks"]["SessionStart"][0]["hooks"].as_array().unwrap().len(), 1);
    project.ok("init --plugin kit").says("needs no change");
    project.ok("uninstall --plugin kit");
    lacks(&project.read("kit/hooks/hooks.json"), "hookhost");
}

#[test]
fn moved_hooks_have_distinct_names_and_broken_ones_stay() {
    let project = Project::new();
    let commands = [
        "npm run lint",
        "npm run format",
        "# tidy\ntrue -a",
        "true -b",
        "\"$CLAUDE_PROJECT_DIR/gone.sh\"",
        "curl example.com",
    ];
    project.write(SETTINGS, on("Stop", &commands));
    project
        .ok("import --write")
        .says("gone.sh; correct the path")
        .says("the project: npm, true.")
        .says("confine = true");
    holds(&project.read(SETTINGS), "gone.sh");
    let report = project.ok("validate --format json").json();
    let names: Vec<_> = report["policies"][0]["hooks"]
        .as_array()
        .unwrap()
        .iter()
        .map(|hook| &hook["name"])
        .collect();
    assert_eq!(names, ["npm run lint", "npm run format", "true", "true 2", "curl"]);
    lacks(&project.ok("validate").stdout, "Under ");
}

#[test]
fn front_matter_that_the_client_quotes_for_itself_is_read() {
    let project = Project::new();
    let loose = "argument-hint: [ticket] [owner]\ndescription: Use when: é\n";
    project.write(".claude/commands/stop.sh", "");
    project.write(".claude/commands/plan.md", format!("---\n{loose}hooks:\n{ON_STOP}---\nPlan.\n"));
    project.ok("lint");
    project.ok("import --write").says("Moved 1 hook");
    assert_eq!(project.read(".claude/commands/plan.md"), format!("---\n{loose}---\nPlan.\n"));
}
