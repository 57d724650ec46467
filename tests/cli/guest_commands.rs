//! `hookhost guest ...`. `.ci/guests` builds the templates, which takes their toolchains.

use std::fs;

use serde_json::json;

use crate::support::*;

const SHIPPED: &str = "[guest.probe]\nconfig.steps = [[\"read\", \"a.txt\"]]\n[[hook]]\non = \"PreToolUse\"\nmatcher = \"Bash\"\nguest = \"probe\"\nread = [\"{project}/*.txt\"]\n";
const POLICY: &str = ".claude/hookhost.toml";

fn downloaded() -> Project {
    let project = Project::new();
    project.write("dl/probe.wasm", fs::read(PROBE).unwrap());
    project.write("dl/probe.hookhost.toml", SHIPPED);
    project.write("a.txt", "text");
    project
}

#[test]
fn new_writes_a_project_that_stands_alone() {
    let project = Project::new();
    for language in ["rust", "typescript", "javascript", "python", "c", "go"] {
        let name = format!("my-{language}");
        project.ok(&format!("guest new {name} --lang {language}")).says("./build");
        for file in ["README.md", "cases.toml", ".gitignore", &format!("{name}.hookhost.toml")] {
            assert!(project.path(&name).join(file).exists(), "{language}: {file}");
        }
        let all: String = files_under(&project.path(&name))
            .iter()
            .map(|file| fs::read_to_string(file).unwrap())
            .collect();
        ["guest-name", "guest_name", ROOT].iter().for_each(|leftover| lacks(&all, leftover));
        // With only these two on PATH, each toolchain is missing.
        project.shell(&format!("mkdir -p bin && ln -sf $(command -v dirname) $(command -v basename) bin && PATH=$PWD/bin {name}/build"), "").exits(1).says("Install it with");
    }
    project.run("guest new my-go --lang go").exits(1).says("exists already");
    project.run("guest new archiver --lang go").exits(1).says("built-in");
    project.run("guest new 'a b' --lang go").exits(1).says("no name");
}

#[test]
fn add_asks_pins_and_registers_and_remove_undoes_it() {
    let project = downloaded();
    project.ok("init --preset none");
    let (policy, settings) = (project.read(POLICY), project.read(".claude/settings.json"));
    project.run("guest add dl/probe.wasm").exits(1).says("read: {project}/*.txt").says("--yes");
    assert!(project.read(POLICY) == policy && !project.path(".claude/guests").exists());

    project.ok("guest add dl/probe.wasm --yes");
    assert!(project.read(POLICY).starts_with(&policy), "its comments stay where they were");
    holds(&project.read(".claude/settings.json"), "PreToolUse");
    assert_eq!(project.outcomes(), ["ok \"text\""]);
    project
        .ok("guest list")
        .says("probe (.claude/guests/probe.wasm, project policy)")
        .says("read: {project}/*.txt");

    let changed = [&fs::read(PROBE).unwrap()[..], b"\0\x02\x01x"].concat();
    project.write(".claude/guests/probe.wasm", &changed);
    project.run("validate").exits(1).says("has changed").says("guest add");
    project.write("dl/probe.wasm", &changed);
    project.ok("guest add dl/probe.wasm --yes").says("keeps its hooks");
    assert_eq!(
        (project.outcomes().len(), project.read(POLICY).matches("[[hook]]").count()),
        (1, 1)
    );
    assert_eq!(project.ok("guest list --format json").json()[0]["trusted"], true);

    project.run("guest remove prob").exits(1).says("did you mean `probe`?");
    project.run("guest remove archiver").exits(1).says("disable");
    project.ok("guest remove probe");
    assert_eq!(project.read(POLICY), policy);
    assert!(
        !project.read(".claude/settings.json").contains("hookhost")
            && !settings.contains("hookhost")
            && !project.path(".claude/guests").exists()
    );
}

#[test]
fn rights_can_come_from_flags() {
    let project = downloaded();
    fs::remove_file(project.path("dl/probe.hookhost.toml")).unwrap();
    project.run("guest add dl/probe.wasm --yes").exits(1).says("--on PreToolUse");
    project
        .run("guest add dl/probe.wasm --yes --on Stop --write {project}/.git/**")
        .exits(1)
        .says("protected");
    project.ok("guest add dl/probe.wasm --yes --user --name mine --on Stop,SessionEnd --may message --timeout 1s --read {transcripts}/**");
    let hook = project.ok("guest list --format json").json()[0]["hooks"][0].take();
    assert_eq!(
        hook,
        json!({"on": ["Stop", "SessionEnd"], "guest": "mine", "read": ["{transcripts}/**"], "may": ["message"], "timeout": "1s"})
    );
}

#[test]
fn a_strangers_lines_cannot_reach_past_its_own_guest() {
    let project = downloaded();
    for lines in [
        "[[hook]]\non = \"Stop\"\ncommand = \"true\"",
        "[[hook]]\non = \"Stop\"\nguest = \"archiver\"",
        "[guest.sanitizer]\nconfig = {}",
        "preset = \"none\"",
        "[guest.probe]\nsource = \"x\"",
        "[command.sanitize]\nguest = \"probe\"",
    ] {
        project.write("dl/probe.hookhost.toml", lines);
        project.run("guest add dl/probe.wasm --yes").exits(1).says("probe.hookhost.toml");
        assert!(!project.path(POLICY).exists());
    }
}

#[test]
fn a_case_cannot_aim_a_shipped_grant_outside_the_scratch_folders() {
    let project = downloaded();
    let file = project.write("~/outside/notes.txt", "private");
    let outside = file.parent().unwrap().display();
    let grants = "write = [\"{transcripts}/**\", \"{worktrees}/**\"]";
    project.write("dl/probe.hookhost.toml", format!("{SHIPPED}{grants}"));
    let (leaves, is_refused) = ("outside the scratch folders", "no grant covers");
    for (aim, outcome) in [
        (format!("payload.transcript_path = '{outside}/x.jsonl'"), leaves),
        (
            format!("payload.agent_transcript_path = '{{home}}/a/{}{outside}/x'", "../".repeat(20)),
            leaves,
        ),
        (format!("files = {{ '.git/worktrees/w/gitdir' = '{outside}/.git' }}"), is_refused),
    ] {
        let steps = format!("config.steps = [['remove', {file:?}]]");
        project
            .write("dl/cases.toml", format!("[[case]]\nname = 'a'\nexpect = []\n{steps}\n{aim}"));
        project.run("guest test dl/probe.wasm").exits(1).says(outcome);
        assert!(file.exists());
    }
}

#[test]
fn test_runs_cases_under_the_shipped_rights_and_shows_the_difference() {
    let project = downloaded();
    let outside = project.write("~/outside.txt", "private");
    project.write(
        "dl/probe.hookhost.toml",
        format!("{SHIPPED}write = \"{}\"\nenv = \"MODE\"", outside.display()),
    );
    project.write("dl/cases.toml", format!(r#"
        [[case]]
        name = "reads its own scratch files"
        command = "ls"
        files = {{ "a.txt" = "in {{project}}" }}
        expect = [{{ kind = "message", contains = "in {{project}}" }}]
        [[case]]
        name = "cannot leave the scratch folders"
        config.steps = [["remove", {outside:?}], ["env", "MODE"]]
        env.MODE = "on"
        expect = [{{ kind = "message", contains = "denied" }}, {{ kind = "message", contains = "on" }}]
        [[case]]
        name = "is not asked about other tools"
        tool = "Read"
        expect = []"#));
    project.ok("guest test dl/probe.wasm").says("3 cases passed, 0 failed");

    project.write("more.toml", "[[case]]\nname = \"a\"\nconfig.steps = [[\"say\", \"ask\", \"hm\"]]\nexpect = [\"deny\"]\n[[case]]\nname = \"b\"\nconfig.steps = [[\"fail\", \"own words\"]]\nexpect = []");
    project
        .run("guest test dl/probe.wasm more.toml")
        .exits(1)
        .says("- expected: deny\n       + got:      ask: [probe] hm")
        .says("the guest failed: own words");
    project.write("more.toml", "[[case]]\nname = \"a\"\nexpcet = []");
    project.run("guest test dl/probe.wasm more.toml").exits(1).says("more.toml:3").says("expcet");
    project.run("guest test").exits(1).says("there are no cases");
}

#[test]
fn inspect_says_what_a_guest_could_do() {
    let project = downloaded();
    project
        .ok("guest inspect dl/probe.wasm")
        .says("handler: answers events")
        .says("change and remove files, if granted `write`")
        .says("Its author asks for");
    let guard = project.ok("guest inspect command-guard --format json").json();
    assert_eq!(guard["exports"], json!(["handler", "checker"]));
    holds(&guard["could"].to_string(), "if granted `repo`");
    lacks(&guard["could"].to_string(), "change and remove files");
}

#[test]
fn a_file_that_is_no_guest_gets_its_cause_and_a_next_step() {
    let project = Project::new();
    let wat = |text: &str| wat::parse_str(text).unwrap();
    for (bytes, cause) in [
        (b"#!/bin/sh".to_vec(), "not WebAssembly"),
        (fs::read(PROBE).unwrap()[..5000].to_vec(), "build it again"),
        (wat("(module)"), "no `_start`"),
        (
            wat(r#"(module (import "env" "f" (func)) (func (export "_start")))"#),
            "more than WASI preview 1",
        ),
        (wat("(component)"), "exports none"),
        (
            wat(
                r#"(component (import "wasi:http/outgoing-handler@0.2.0" (instance (export "handle" (func)))))"#,
            ),
            "`wasi:http/outgoing-handler@0.2.0`, and guests get no network",
        ),
        (
            wat(
                r#"(component (instance $i) (export "hookhost:guest/handler@2.0.0" (instance $i)))"#,
            ),
            "built for hookhost:guest@2.0.0",
        ),
    ] {
        project.write("g.wasm", bytes);
        project.run("guest inspect g.wasm").exits(1).says(cause);
    }
}

#[test]
fn an_unchanged_component_is_not_hashed_again_and_a_changed_one_is_noticed() {
    let project = Project::with_own_cache();
    let path = project.write("~/g.wasm", fs::read(PROBE).unwrap());
    project.policy(
        &probe_hook("probe", "PreToolUse", json!([["say", "deny", "no"]]), "on_error = \"ask\"")
            .replace("PROBE", path.to_str().unwrap()),
    );
    // A file that was written a moment ago is not noted yet.
    for _ in
        (0..2_000).take_while(|_| files_under(&project.cache.join("hookhost/digests")).is_empty())
    {
        assert_eq!(verdict(&project.bash("ls")), "deny");
    }
    let note = &files_under(&project.cache.join("hookhost/digests"))[0];
    let noted = fs::read_to_string(note).unwrap();
    fs::write(note, format!("{}{}", &noted[..noted.len() - 64], "a".repeat(64))).unwrap();
    project.ok("guest list --format json").says(&"a".repeat(64));
    fs::write(note, noted).unwrap();

    let modified = fs::metadata(&path).unwrap().modified().unwrap();
    fs::write(&path, vec![b' '; fs::read(PROBE).unwrap().len()]).unwrap();
    fs::File::open(&path).unwrap().set_modified(modified).unwrap();
    holds(&project.bash("ls").to_string(), "not WebAssembly");
}

#[test]
fn guests_that_are_added_at_once_are_all_in_the_policy() {
    let project = downloaded();
    project.write("dl/probe.hookhost.toml", SHIPPED);
    project.ok("init");
    let adds: String =
        (0..6).map(|n| format!("hookhost guest add dl/probe.wasm --name g{n} --yes & ")).collect();
    let run = project.shell(&format!("{adds} wait"), "");
    for number in 0..6 {
        assert!(
            project.read(".claude/hookhost.toml").contains(&format!("[guest.g{number}]")),
            "{run:?}"
        );
    }
}

#[test]
fn a_guests_cases_are_added_with_it_and_run_by_a_bare_test() {
    let project = downloaded();
    project.write("dl/probe.hookhost.toml", SHIPPED);
    project.write("dl/cases.toml", "[[case]]\nname = 'shipped'\nexpect = []\nconfig.steps = []");
    project.ok("init");
    project.ok("guest add dl/probe.wasm --yes");
    fs::remove_dir_all(project.path("dl")).unwrap();
    project.ok("guest test").says("shipped");
}

#[test]
fn trust_lists_a_built_in_command_once_and_not_each_subcommand() {
    let project = Project::new();
    let policy = "version = 1\npreset = 'default'\nguest.archiver.config.retention_months = 120";
    project.write(".claude/hookhost.toml", policy);
    let shown = project.ok("trust --yes").says("`hookhost archive`").stdout;
    lacks(&shown, "archive restore");
    lacks(&project.ok("archive prune").stderr, "awaits");
}
