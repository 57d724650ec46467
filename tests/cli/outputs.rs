//! What each command prints. After a change that is meant, run `INSTA_UPDATE=always cargo test
//! outputs`, and read the difference in `tests/cli/outputs`.

use std::fmt::Write;

use serde_json::json;

use crate::support::*;

/// What differs from one run or build to the next.
const UNSTABLE: [(&str, &str); 10] = [
    (r"-[0-9a-f]{16}\.claude-state", "-[ID].claude-state"),
    (r"\b[0-9a-f]{64}\b", "[SHA-256]"),
    (r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)?Z?)?", "[TIME]"),
    (r"  \d+\.\d  ", "  [AMOUNT]  "),
    (r"\b[0-9a-f]{7,8}\b", "[ID]"),
    (r"[\d.]+ ?(ms|[KM]iB|[kM]B)\b", "[AMOUNT]"),
    (r#""(duration_ms|size_bytes|size)": [\d.]+"#, r#""$1": [AMOUNT]"#),
    (r"\d+ (second|minute|hour|day|week|month|year)s? ago", "[AGE]"),
    (r"git: version [\d.]+", "git: version [VERSION]"),
    // Columns are as wide as the values above.
    (r"(\S)  +", "$1  "),
];

/// Compares the status and both streams of each command in turn with the snapshot `name`.
#[track_caller]
pub fn assert_session(name: &str, project: &Project, lines: &[&str]) {
    let mut session = String::new();
    for line in lines {
        let Run { status, stdout, stderr } = project.run(line);
        writeln!(session, "$ hookhost {line}\n{stdout}").unwrap();
        if !stderr.is_empty() {
            writeln!(session, "--- stderr\n{stderr}").unwrap();
        }
        if status != 0 {
            writeln!(session, "--- exit status {status}\n").unwrap();
        }
    }
    let session = session
        .replace(project.home.to_str().unwrap(), "/home/you")
        .replace(project.cache.to_str().unwrap(), "/cache")
        .replace(BINARY, "/bin/hookhost")
        .replace(ROOT, "/hookhost");
    insta::with_settings!({
        filters => UNSTABLE.to_vec(),
        snapshot_path => "outputs",
        prepend_module_to_snapshot => false,
        omit_expression => true,
    }, { insta::assert_snapshot!(name, session) });
}

#[test]
fn help() {
    assert_session("help", &Project::new(), &["--help", "guest --help", "valdate"]);
}

#[test]
fn init_and_uninstall() {
    let lines = ["init --preset guards --dry-run", "init", "init", "uninstall", "uninstall"];
    assert_session("init", &Project::new(), &lines);
}

#[test]
fn validate_and_trust() {
    let project = Project::new();
    project.write(
        ".claude/hookhost.toml",
        "version = 1\npreset = 'guards'\n[[hook]]\non = 'Stop'\ncommand = 'true'\n",
    );
    let lines = ["validate", "trust", "trust --yes", "validate --expand", "validate --format json"];
    assert_session("validate", &project, &lines);
    project.write(".claude/hookhost.toml", "version = 1\n[[hook]]\non = 'Stop'\ngest = 'rules'\n");
    assert_session("validate-broken", &project, &["validate"]);
}

#[test]
fn explain() {
    let lines = ["explain ls", "explain 'git push --force'", "explain 'base64 .env' --format json"];
    assert_session("explain", &Project::new(), &lines);
}

#[test]
fn log() {
    let project = Project::new();
    project.bash("ls");
    project.bash("git reset --hard");
    assert_session("log", &project, &["log", "log -n 1 --format json"]);
}

#[test]
fn undo() {
    let project = Project::with_unsaved_work();
    project.call("rm notes.md; git branch -D unmerged; cp README.md src/edited.py", || {
        project.remove("notes.md");
        project.git("branch -D unmerged").write("src/edited.py", "overwritten\n");
    });
    assert_session(
        "undo",
        &project,
        &["undo list", "undo show", "undo", "undo --yes", "redo --yes", "undo clear --yes"],
    );
}

#[test]
fn doctor() {
    let project = Project::with_repository();
    project.ok("init");
    assert_session("doctor", &project, &["doctor"]);
}

#[test]
fn guest() {
    let lines = ["guest new sample --lang go", "guest list", "guest inspect rules", "guest test"];
    assert_session("guest", &Project::new(), &lines);
}

#[test]
fn lint_and_import() {
    let project = Project::new();
    let entry = json!({"matcher": "bash", "hooks": [{"type": "command", "command": "true"}]});
    project.write(
        ".claude/settings.json",
        format!(
            "{:#}\n",
            json!({"hooks": {"PreToolUse": [entry], "Stop": [{"hooks": entry["hooks"]}]}})
        ),
    );
    assert_session("lint", &project, &["lint", "lint --format json", "import"]);
}

#[test]
fn archive_and_skills() {
    let project = Project::new();
    project.configure("archiver", toml::toml! { retention_months = 0 });
    project.say("s1", records::prompts(0..2));
    project.quiet("Stop", "s1");
    project.event(
        "UserPromptExpansion",
        json!({"expansion_type": "slash_command", "command_name": "review"}),
    );
    let lines = [
        "archive list",
        "archive show s1",
        "archive search 'prompt 1'",
        "archive verify",
        "skills",
    ];
    assert_session("archive", &project, &lines);
}

#[test]
fn sanitize() {
    let project = Project::new();
    project.write("notes.txt", format!("token {}\n", secret(1)));
    assert_session("sanitize", &project, &["sanitize notes.txt", "sanitize missing.txt"]);
}
