//! `hookhost lint`

use serde_json::{Value, json};

use crate::support::*;

const SETTINGS: &str = ".claude/settings.json";

fn findings(project: &Project, arguments: &str) -> Vec<Value> {
    let run = project.run(&format!("lint --format json {arguments}"));
    let findings = run.json()["findings"].as_array().unwrap().clone();
    assert_eq!(
        run.status,
        i32::from(findings.iter().any(|finding| finding["severity"] == "error"))
    );
    findings
}

fn ids(project: &Project, arguments: &str) -> String {
    let in_short = |finding: &Value| {
        format!(
            "{}{}",
            finding["id"].as_str().unwrap(),
            if finding["severity"] == "error" { "!" } else { "" }
        )
    };
    findings(project, arguments).iter().map(in_short).collect::<Vec<_>>().join(" ")
}

fn settings(project: &Project, event: &str, group: Value) {
    project.write(SETTINGS, format!("{:#}", json!({"hooks": {event: [group]}})));
}

fn runs(command: &str, more: Value) -> Value {
    let mut handler = json!({"type": "command", "command": command});
    more.as_object().unwrap().iter().for_each(|(key, value)| handler[key] = value.clone());
    json!({"hooks": [handler]})
}

fn with_script(project: &Project, event: &str, name: &str, text: &str) {
    project.write(&format!(".claude/hooks/{name}"), text);
    let runner = if text.starts_with("#!") {
        ""
    } else if name.ends_with("py") {
        "python3 "
    } else {
        "node "
    };
    settings(
        project,
        event,
        runs(&format!("{runner}\"$CLAUDE_PROJECT_DIR\"/.claude/hooks/{name}"), json!({})),
    );
}

#[test]
fn each_mistake_in_an_entry_is_found() {
    let project = Project::new();
    project.write("plain.sh", "echo");
    let (fine, matching) = (
        |more| runs("true", more),
        |matcher: &str| json!({"matcher": matcher, "hooks": [{"type": "command", "command": "true"}]}),
    );
    for (event, group, expected) in [
        ("Stop", fine(json!({"timeout": 600, "statusMessage": "x", "novelty": 1})), ""),
        ("PreToolUse", matching("Write|Edit|mcp__notes__.*"), ""),
        ("PreToolUse", matching("^(?!Read)"), ""),
        ("PreToolUse", fine(json!({"if": "Bash(git *)", "timeout": 3600})), ""),
        ("Stop", json!({"hooks": [{"type": "prompt", "prompt": "Done?"}]}), ""),
        (
            "Stop",
            runs("[ -f \"$CLAUDE_PROJECT_DIR/x.sh\" ] && \"$CLAUDE_PROJECT_DIR/x.sh\"", json!({})),
            "",
        ),
        ("Stop", json!({"command": "true"}), "flat-entry!"),
        ("Stop", json!("true"), "malformed-entry!"),
        ("Stop", fine(json!({"timeout": "5"})), "malformed-entry!"),
        ("Stop", fine(json!({"type": "comand"})), "malformed-entry!"),
        ("stop", fine(json!({})), "unknown-event!"),
        ("BrandNewEvent", fine(json!({})), "unknown-event"),
        ("PreToolUse", matching("Bash(git *)"), "dead-matcher!"),
        ("PreToolUse", matching("bash"), "dead-matcher!"),
        ("PreToolUse", matching("(Bash"), "dead-matcher!"),
        ("PreToolUse", matching("mcp__notes"), "dead-matcher"),
        ("Stop", matching("Bash"), "ignored-matcher"),
        ("Stop", fine(json!({"timeout": 5000})), "timeout-in-milliseconds"),
        ("Stop", fine(json!({"once": true})), "ignored-once"),
        ("Stop", fine(json!({"if": "Bash(ls)"})), "ignored-if!"),
        ("Stop", runs("\"${CLAUDE_PLUGIN_ROOT}/x.sh\"", json!({})), "empty-plugin-root!"),
        ("Stop", runs("node \"$CLAUDE_PROJECT_DIR/gone.js\"", json!({})), "missing-script!"),
        ("Stop", runs("${CLAUDE_PROJECT_DIR}/plain.sh", json!({"args": []})), "not-executable!"),
        ("Stop", runs("sh $CLAUDE_PROJECT_DIR/plain.sh", json!({})), "unquoted-path"),
        ("Stop", runs("echo done > $HOMEBREW_PREFIX/log", json!({})), ""),
        ("Stop", runs("true|node \"$CLAUDE_PROJECT_DIR/gone.js\"", json!({})), "missing-script!"),
        ("Stop", runs("sh plain.sh", json!({})), "relative-path"),
        ("Stop", runs("if true; then echo", json!({})), "shell-syntax!"),
        ("Stop", runs(r#"echo '{"decision": "continue"}'"#, json!({})), "invalid-decision!"),
    ] {
        settings(&project, event, group.clone());
        assert_eq!(ids(&project, ""), expected, "{event}: {group}");
    }
}

#[test]
fn a_finding_has_a_place_a_consequence_and_a_fix_in_every_format() {
    let project = Project::new();
    settings(&project, "PreToolUse", json!({"command": "true"}));
    let finding = findings(&project, "").remove(0);
    assert_eq!(json!([finding["file"], finding["line"]]), json!([SETTINGS, 5]));
    holds(finding["consequence"].as_str().unwrap(), "the whole file");
    project
        .run("lint")
        .exits(1)
        .says("settings.json:5:9")
        .says("effect: the client ignores")
        .says("fix: wrap it");
    let result = project.run("lint --format sarif").json()["runs"][0]["results"][0].take();
    assert_eq!(
        json!([
            result["ruleId"],
            result["level"],
            result["locations"][0]["physicalLocation"]["region"]["startLine"]
        ]),
        json!(["flat-entry", "error", 5])
    );
    project.write(SETTINGS, "{\n  // no comments\n}");
    assert_eq!(
        json!([ids(&project, ""), findings(&project, "")[0]["line"]]),
        json!(["invalid-json!", 2])
    );
}

#[test]
fn answers_are_found_in_the_text_of_scripts() {
    let project = Project::new();
    let allow =
        r#"{"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "allow"}}"#;
    for (name, text, expected) in [
        (
            "a.sh",
            r#"#!/bin/sh
echo "{\"decision\": \"allow\", \"reason\": \"$WHY\"}""#,
            "invalid-decision!",
        ),
        (
            "a.sh",
            "#!/bin/sh\ncat <<END\n{\n  \"hookSpecificOutput\": {\"permissionDecision\": \"deny\"}\n}\nEND\n",
            "missing-event-name!",
        ),
        ("a.sh", &format!("#!/bin/sh\necho '{allow}'\n"), "blanket-allow"),
        ("a.sh", &format!("#!/bin/sh\nif safe; then\n  echo '{allow}'\nfi\n"), ""),
        (
            "a.sh",
            "#!/bin/sh\n# echo '{\"decision\": \"allow\"}'\necho '{\"decision\": \"allow\"}' >> log\n",
            "",
        ),
        ("a.sh", "#!/bin/sh\r\nexit 0\r\n", "crlf-script!"),
        ("a.sh", "#!/bin/sh\ncase x in\n", "shell-syntax!"),
        (
            "a.js",
            "console.log(JSON.stringify({ decision: 'deny', reason: why(a, b) }));",
            "invalid-decision!",
        ),
        (
            "a.js",
            "console.log(JSON.stringify({ permissionDecision: 'deny' }));",
            "misplaced-field!",
        ),
        (
            "a.js",
            "console.log(JSON.stringify({ systemMessage: `Read ${notes}` }));",
            "message-for-context",
        ),
        (
            "a.js",
            "const rule = { decision: 'allow', pattern };\nconsole.log(JSON.stringify({ hookSpecificOutput: { hookEventName: input.name, permissionDecision: rule.decision, permissionDecisionReason } }));",
            "",
        ),
        (
            "a.py",
            "answer = {\n  'decision': 'block',  # why not\n  'reason': None,\n}\nprint(json.dumps(answer))",
            "null-field!",
        ),
    ] {
        with_script(&project, "PreToolUse", name, text);
        assert_eq!(ids(&project, ""), expected, "{text}");
    }
}

#[test]
fn front_matter_is_read_as_people_save_it() {
    let project = Project::new();
    project.write("my plugin/.claude-plugin/plugin.json", "{\"name\": \"kit\"}");
    let text = "---\nname: café # a comment\nhooks:\n  Stop:\n    - hooks:\n        - type: command\n          command: 'true'\n          timeout: 5000\n---";
    for saved in [text.to_owned(), format!("\u{feff}{}\r\nBody", text.replace('\n', "\r\n"))] {
        project.write("my plugin/agents/é.md", saved);
        let lines: Vec<Value> = findings(&project, "")
            .iter()
            .map(|finding| json!([finding["id"], finding["line"]]))
            .collect();
        assert_eq!(
            json!(lines),
            json!([["plugin-agent-hooks", 3], ["timeout-in-milliseconds", 8]])
        );
    }
    project
        .write("my plugin/agents/é.md", "---\ndescription: not: YAML, and no hooks either\n---\n");
    project.write("my plugin/skills/a/SKILL.md", "---\nhooks:\n  Stop: [\n---\n");
    assert_eq!(ids(&project, "'my plugin'"), "invalid-yaml!");
}

#[test]
fn two_spellings_of_one_script_are_duplicates_across_files() {
    let project = Project::new();
    with_script(&project, "Stop", "a.sh", "#!/bin/sh\n");
    project.write(".claude/settings.local.json", json!({"hooks": {"Stop": [runs("sh \"${CLAUDE_PROJECT_DIR}/.claude/hooks/a.sh\"", json!({}))]}}).to_string());
    project
        .ok("lint")
        .says("this repeats the hook at .claude/settings.json:8")
        .says("it runs twice");
}

#[test]
fn one_answer_can_be_checked() {
    let project = Project::new();
    let check = |event, answer| project.pipe(&["lint", "--answer", event], answer);
    check("PreToolUse", r#"{"decision": "block", "reason": "no"}"#)
        .exits(0)
        .says("Read as deny: 0 errors, 0 warnings");
    check("PreToolUse", r#"{"decision": "allow"}"#).exits(1).says("invalid-decision");
    check("PreToolUse", r#"{"decision": "approve"}"#).exits(0).says("blanket-allow");
    check("PreToolUse", "text").exits(0).says("dropped-text");
    check("SessionStart", r#"{"decision": "block"}"#).exits(0).says("cannot carry");
    check("PreCompact", r#"{"continue": true}"#).says("json-as-text");
    check("PreTooluse", "").exits(1).says("did you mean `PreToolUse`?");
}

#[test]
fn scripts_run_only_on_request_and_in_a_scratch_project() {
    let project = Project::new();
    project.write(".claude/hooks/word", "allow");
    let text = "#!/bin/sh\ntouch here \"$CLAUDE_PROJECT_DIR/there\" \"$HOME/ran\"\ngrep -q tool_input || exit 3\nprintf '{\"%s\": \"%s\"}' decision \"$(cat \"$(dirname \"$0\")/word\")\"\n";
    with_script(&project, "PreToolUse", "a.sh", text);
    assert_eq!((ids(&project, ""), project.path("~/ran").exists()), (String::new(), false));
    assert_eq!(ids(&project, "--run"), "invalid-decision! fails-on-bad-input");
    assert!(
        project.path("~/ran").exists()
            && !project.path("here").exists()
            && !project.path("there").exists()
    );

    settings(&project, "Stop", runs("sleep 60", json!({"timeout": 0.1})));
    assert_eq!(ids(&project, "--run"), "script-fails!");
}

#[test]
fn commands_are_judged_as_the_clients_shell_runs_them() {
    let project = Project::new();
    project.write("tools/check.py", "");
    for (event, command, more, expected) in [
        ("Stop", r#"uv run --directory "$CLAUDE_PROJECT_DIR/tools" check.py"#, json!({}), ""),
        ("Stop", r#""$CLAUDE_PROJECT_DIR/optional.sh" || true"#, json!({}), "missing-script"),
        ("Stop", r#""$CLAUDE_PROJECT_DIR/node_modules/.bin/x""#, json!({}), "missing-script"),
        ("Stop", r#"echo '{"decision":"allow"}' > /tmp/state.json"#, json!({}), ""),
        ("Stop", "node a.js", json!({"args": []}), "missing-script!"),
        ("PostToolUse", "echo 'Update the plan'", json!({}), "dropped-text"),
        ("SessionStart", "echo 'Read the plan'", json!({}), ""),
        ("PreToolUse", r#"echo '{"continue": false}'"#, json!({}), "halt-for-refusal"),
        ("PreToolUse", "true", json!({"matcher": "Bash"}), "ignored-matcher"),
        ("PreToolUse", "cat <<< x", json!({"shell": "bash"}), ""),
    ] {
        settings(&project, event, runs(command, more));
        assert_eq!(ids(&project, ""), expected, "{command}");
    }
    settings(&project, "Stop", runs(r#"python3 "$CLAUDE_PROJECT_DIR/gone.py""#, json!({})));
    project.run("lint").exits(1).says("takes for a block");

    // On some systems, sh is bash.
    let is_bash = project.shell("cat <<< x", "").status == 0;
    settings(&project, "Stop", runs("cat <<< x", json!({})));
    assert_eq!(ids(&project, ""), if is_bash { "" } else { "shell-syntax!" });
}

#[test]
fn a_refusal_that_does_nothing_is_found() {
    let project = Project::new();
    for (event, answer, expected) in [
        ("PermissionRequest", r#"{"decision": "block"}"#, "misplaced-field"),
        ("PreToolUse", r#"{"block": true}"#, "unknown-field"),
        ("PreToolUse", r#"{"permissionDecison": "deny"}"#, "did you mean `permissionDecision`?"),
    ] {
        project.pipe(&["lint", "--answer", event], answer).says(expected);
    }
}

#[test]
fn real_tools_and_matchers_are_known() {
    let project = Project::new();
    for (event, matcher) in
        [("PreToolUse", "Workflow|ListAgents"), ("DirectoryAdded", "slash_command")]
    {
        let hooks = json!([{"type": "command", "command": "true"}]);
        settings(&project, event, json!({"matcher": matcher, "hooks": hooks}));
        assert_eq!(ids(&project, ""), "", "{matcher}");
    }
}

#[test]
fn a_variable_that_the_client_never_sets_is_found() {
    let project = Project::new();
    for (command, expected) in [
        ("echo \"$CLAUDE_FILE_PATHS\" >> log", "unset-variable"),
        ("echo \"$TOOL_INPUT\" >> log", "unset-variable"),
        ("TOOL_INPUT=$(cat); echo \"$TOOL_INPUT\" >> log", ""),
        ("echo \"$CLAUDE_PROJECT_DIR\" >> log", ""),
    ] {
        settings(&project, "PostToolUse", runs(command, json!({})));
        assert_eq!(ids(&project, ""), expected, "{command}");
    }
}

#[test]
fn a_plugin_that_names_its_usual_hook_file_again_is_told() {
    let project = Project::new();
    project.write(
        "kit/.claude-plugin/plugin.json",
        r#"{"name": "kit", "hooks": "./hooks/hooks.json"}"#,
    );
    project.write(
        "kit/hooks/hooks.json",
        json!({"hooks": {"Stop": [runs("true", json!({}))]}}).to_string(),
    );
    assert_eq!(ids(&project, "kit"), "duplicate-hook-file");
}

#[test]
fn braces_in_a_sarif_message_are_doubled() {
    let project = Project::new();
    settings(&project, "Stop{0}", runs("true", json!({})));
    let report = project.run("lint --format sarif").json();
    holds(report["runs"][0]["results"][0]["message"]["text"].as_str().unwrap(), "Stop{{0}}");
}
