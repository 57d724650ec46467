//! The `run` grant, the rule key `run`, and what the user is told before approving either.

use serde_json::{Value, json};

use crate::support::work::message;
use crate::support::*;

const POLICY: &str = ".claude/hookhost.toml";
/// The profile for macOS is untested, so there only the test of confinement depends on it.
const IS_CONFINED: bool = cfg!(target_os = "linux");

/// The keys of a hook whose programs the test really runs.
fn running(keys: &str) -> String {
    if IS_CONFINED { keys.into() } else { format!("{keys}\nconfine = false") }
}

fn rules(hook: &str, rule: &str) -> String {
    format!(
        "[[hook]]\non = ['PreToolUse', 'PostToolUse']\nguest = 'rules'\n{hook}\n[[guest.rules.config.rule]]\nid = 'check'\n{rule}\n"
    )
}

fn after(project: &Project, tool: &str, input: Value) -> String {
    let answer = project.event("PostToolUse", json!({"tool_name": tool, "tool_input": input}));
    answer["hookSpecificOutput"]["additionalContext"].as_str().unwrap_or_default().into()
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "the profile for macOS is untested")]
fn a_confined_program_starts_and_gets_only_its_grants() {
    let project = Project::new();
    project.write("in/a", "granted");
    project.write("b", "hidden");
    let steps = json!([["run", "cat", "in/a"], ["run", "cat", "b"], ["run", "touch", "in/c"]]);
    project.probe(steps, "run = [['cat', '*'], ['touch', '*']]\nread = '{project}/in/**'");
    let outcomes = project.outcomes();
    assert_eq!(outcomes[0], r#"Some(0) "granted""#);
    outcomes[1..3].iter().for_each(|outcome| holds(outcome, "Some(1)"));
    assert!(!project.path("in/c").exists());
}

#[test]
fn a_guest_runs_only_what_is_listed() {
    let project = Project::new();
    let steps = json!([
        ["run", "cat"],
        ["run", "echo", "a; $(b)"],
        ["run", "false"],
        ["run", "echo", "-n"],
        ["run", "ls"],
        ["run", "absent"]
    ]);
    project.probe(steps, &running("run = [['cat'], ['echo', '*'], ['false'], ['absent']]"));
    let outcomes = project.outcomes();
    assert_eq!(
        outcomes[..3],
        [r#"Some(0) "from the guest""#, r#"Some(0) "a; $(b)\n""#, r#"Some(1) """#]
    );
    outcomes[3..5].iter().for_each(|outcome| holds(outcome, "is not in the hook's `run`"));
    holds(&outcomes[5], "no such program was found");
    holds(&outcomes[6], "[hookhost] In the hook `probe`, `absent` did not run");
    assert_eq!(project.outcomes().len(), 6);
    holds(&project.log("security-audit.log"), "program refused: `ls`");
}

#[test]
fn a_programs_output_is_capped_masked_and_plain() {
    let (project, token) = (Project::new(), secret(1));
    let coloured =
        format!("\x1b]0;title\x07\x1b[31m{}\x1b[0m{}\r\nnext\u{202e}", &token[..10], &token[10..]);
    project.write("coloured", coloured);
    project.write("long", "a line\n".repeat(200_000));
    project.probe(
        json!([["run", "cat", "coloured"], ["run", "cat", "long"]]),
        &running("run = ['cat', '*']\nread = '{project}/**'"),
    );
    assert_eq!(
        project.outcomes(),
        [r#"Some(0) "***REDACTED***\nnext\\u{202e}""#, "cut to 1048576"]
    );
}

#[test]
fn a_rule_gives_each_file_as_one_argument_that_is_no_option() {
    let project = Project::new();
    project.write("check", "#!/bin/sh\necho \"$# <${1#\"$PWD\"}>\"; exit 1\n");
    let rule = "on = 'PostToolUse'\npath = '*.py'\nunless = { path = 'vendor/**' }\nrun = ['./check', '{file}']\ncontext = 'Bad:'";
    project.policy(&rules(&running("run = [['./check', '*']]\nread = '{project}/**'"), rule));
    for name in ["-rf.py", "a b'; $(c).py", "{home}/[id]*.py", "é.py"] {
        project.write(name, "");
        assert_eq!(
            after(&project, "Write", json!({"file_path": name})),
            format!("[rules] Bad:\n1 </{name}>")
        );
    }
    ["a.py", "b.py", "a.txt", "vendor/a.py", "~/a.py"]
        .iter()
        .for_each(|name| drop(project.write(name, "")));
    for name in ["a.txt", "gone.py", "vendor/a.py", "~/a.py"] {
        assert_eq!(after(&project, "Write", json!({"file_path": name})), "", "{name}");
    }
    let line = "sed -i s/a/b/ a.py b.py vendor/a.py $X.py; cat é.py";
    assert_eq!(
        after(&project, "Bash", json!({"command": line})),
        "[rules] Bad:\n1 </a.py>\n1 </b.py>"
    );
}

#[test]
fn a_rule_has_its_effect_only_if_its_program_fails() {
    let project = Project::new();
    let rule = "program = 'git'\nsubcommand = 'commit'\nrun = ['sh', '-c', 'seq 5000; test -e ok']\ndeny = 'Not yet.'\nexamples = { matches = ['git commit'], passes = ['git log commit'] }";
    project.policy(&rules(&running("run = [['sh', '-c', '*']]\nread = '{project}/**'"), rule));
    let answer = project.bash("git -C . commit");
    assert_eq!(verdict(&answer), "deny");
    holds(&answer.to_string(), r"4999\n5000\n");
    project.ok("explain 'git commit'").says("would run: sh -c").says("no objection");
    project.ok("guest test").says("2 cases passed");
    project.write("ok", "");
    assert_eq!(verdict(&project.bash("git commit")), "none");

    project.policy(&rules("", &format!("{rule}\nnotify = 'No.'")));
    project
        .run("validate")
        .exits(1)
        .says(r#"add `run = [["sh", "-c", "seq 5000; test -e ok"]]`"#)
        .says("add `notify = true`");
}

#[test]
fn the_end_of_a_programs_output_survives_on_each_event() {
    let project = Project::new();
    for (event, is_long) in [
        ("UserPromptSubmit", false),
        ("PostToolBatch", false),
        ("TaskCompleted", false),
        ("PostToolUseFailure", true),
        ("SubagentStop", true),
    ] {
        let run = "run = ['sh', '-c', 'seq 5000; exit 1']";
        let keys = running(run);
        project.policy(&format!(
            "[[hook]]\non = '{event}'\nguest = 'rules'\n{keys}\n[[guest.rules.config.rule]]\nid = 'a'\non = '{event}'\n{run}\ndeny = 'No.'"
        ));
        let call = json!({"tool_name": "Bash", "tool_input": {"command": "ls"}});
        let told = project.event(event, call).to_string();
        holds(&told, "5000");
        assert_eq!(told.contains("4300"), is_long, "{event}");
    }
}

#[test]
fn a_projects_programs_wait_for_trust() {
    let project = Project::with_repository();
    let policy = |file: &str| {
        let rule = format!("run = ['touch', '{file}']");
        format!(
            "version = 1\npreset = 'none'\n{}",
            rules(&running("run = [['touch', '*']]\nwrite = '{project}/**'"), &rule)
        )
    };
    project.write(POLICY, policy("first"));
    project.bash("ls");
    assert!(!project.path("first").exists());
    let caution = if IS_CONFINED { "It can run code" } else { "code with all your rights" };
    project.ok("trust --yes").says("run: touch *").says(caution);
    project.write(
        POLICY,
        policy("first") + "[[guest.rules.config.rule]]\nid = 'new'\nrun = ['touch', 'second']\n",
    );
    holds(message(&project.bash("ls")), "hookhost trust");
    assert!(project.path("first").exists() && !project.path("second").exists());
}

#[test]
fn an_approval_says_what_amounts_to_running_code_or_reading_secrets() {
    let (code, secrets) = ("code with all your rights", "read secrets");
    for (keys, expected) in [
        ("may = ['rewrite']", &[code][..]),
        ("may = ['allow']", &[code]),
        ("may = ['allow']\nmatcher = 'Read'", &[]),
        ("write = '{project}/src/**'", &[code]),
        ("append = '{home}/.bashrc'", &[code]),
        (
            "write = ['{state}/a/**', '{project}/NOTES.md']\nread = '{project}/src/**'\nenv = 'CI'",
            &[],
        ),
        ("read = '{home}/**'", &[secrets, "~/.ssh"]),
        ("read = '{project}/**'", &[secrets, ".env"]),
        ("read = '{project}/**'\nexcept = '{project}/.env*'", &[]),
        ("read = '{transcripts}/**'", &[secrets]),
        ("read = '{transcripts}/**'\nthrough = 'sanitizer'", &[]),
        ("env = 'ANTHROPIC_API_KEY'", &[secrets]),
        ("env = '*'", &[secrets]),
        ("run = 'curl'\nnetwork = true", &["can run code", "any host"]),
        ("run = 'make'\nconfine = false", &[code, "your secrets"]),
    ] {
        let project = Project::new();
        project.write("dl/probe.wasm", std::fs::read(PROBE).unwrap());
        project.write(
            "dl/probe.hookhost.toml",
            format!("[[hook]]\non = 'PreToolUse'\nguest = 'probe'\n{keys}"),
        );
        let shown = project.run("guest add dl/probe.wasm").exits(1).stdout;
        let cautions: String = shown.lines().filter(|line| line.starts_with("      ! ")).collect();
        expected.iter().for_each(|words| holds(&cautions, words));
        assert_eq!(cautions.is_empty(), expected.is_empty(), "{keys}: {shown}");
    }
}

#[test]
fn a_case_can_have_several_events_and_stand_ins_and_check_what_was_done() {
    let project = Project::new();
    project.write("dl/probe.wasm", std::fs::read(PROBE).unwrap());
    project.write("dl/probe.hookhost.toml", "[[hook]]\non = ['PreToolUse', 'Stop']\nguest = 'probe'\nrun = ['touch', '*']\nnotify = true\nread = '{state}/**'");
    let cases = r#"
        [[case]]
        name = "counts"
        config.steps = [["count", "session"], ["read", "{state}/a"], ["run", "touch", "{project}/real"], ["notify", "Hello"]]
        files = { "{state}/a" = "stored" }
        programs = [{ run = ["touch", "*"], status = 3, stderr = "said", writes = { b = "made" }, expect_stdin = "guest" }]
        expect = ["message", { kind = "message", contains = "stored" }, { kind = "message", contains = 'Some(3) "said"' }, "message"]
        expect_runs = [["touch", "{project}/real"]]
        expect_files = { b = "made", "{state}/a" = { contains = "sto" }, real = false }
        expect_notices = ["Hell"]
        [[case.then]]
        event = "Stop"
        programs = [{ run = ["touch", "**"] }]
        expect = [{ kind = "message", contains = "2" }, "message", "message", "message"]"#;
    project.write("dl/cases.toml", cases);
    project.ok("guest test dl/probe.wasm").says("1 case passed");
    for (right, wrong, told) in [
        (r#"contains = "2""#, r#"contains = "1""#, "in event 2, Stop"),
        (r#"["touch", "**"]"#, r#"["other"]"#, "nothing under `programs` stands in"),
        (r#"stdin = "guest""#, r#"stdin = "host""#, "lacks \"host\""),
        (r#"runs = [["touch", "#, r#"runs = [["rm", "#, "expected: the runs"),
        ("real = false", "real = true", "at real, any text"),
        (r#"files = { b = "made""#, r#"files = { b = "mad""#, "at b, \"mad\""),
        (r#"["Hell"]"#, "[]", "notices containing"),
        ("writes = { b", "writes = { \"../../b\"", "outside the scratch folders"),
    ] {
        project.write("dl/cases.toml", cases.replace(right, wrong));
        project.run("guest test dl/probe.wasm").exits(1).says(told);
    }
}

#[test]
fn a_task_that_a_stop_hook_gives_back_is_not_cut_short() {
    let project = Project::new();
    project.policy(&probe_hook("probe", "Stop", json!([["say", "deny", "a step. ", "4000"]]), ""));
    assert_eq!(
        project.event("Stop", json!({}))["reason"].as_str().unwrap().matches("a step.").count(),
        4000
    );
}

#[test]
fn the_agent_asks_before_it_changes_a_program_that_runs_unconfined() {
    let project = Project::with_repository();
    let script = project.write("tools/check", "#!/bin/sh\n");
    for (confine, is_stopped) in [(true, false), (false, true)] {
        let hook = format!("run = [['tools/check']]\nconfine = {confine}");
        project.write(
            "~/.claude/hookhost.toml",
            format!("version = 1\n{}", rules(&hook, "on = 'PostToolUse'\nrun = ['tools/check']")),
        );
        let answer = project.tool("Write", json!({"file_path": script, "content": ""}));
        assert_eq!(verdict(&answer) != "none", is_stopped, "{answer}");
    }
}

#[test]
fn what_a_formatter_changes_goes_back_with_the_turn() {
    let project = Project::with_unsaved_files();
    let formats_all = rules(
        &running("run = [['sh', '**']]\nwrite = '{project}/**'"),
        "on = 'PostToolUse'\nrun = ['sh', '-c', 'echo formatted >notes.md']",
    );
    project.write("~/.claude/hookhost.toml", format!("version = 1\n{formats_all}"));
    project.prompt();
    let call =
        project.begin("s1", "Write", json!({"file_path": project.path("new.py"), "content": ""}));
    project.write("new.py", "");
    project.event("PostToolUse", call);
    project.event("Stop", json!({}));
    assert_eq!(project.read("notes.md"), "formatted\n");
    project.ok("undo --turn --yes");
    assert_eq!(project.read("notes.md"), "unsaved notes.md\n");
}
