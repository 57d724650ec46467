//! State outside the checkout, `--all`, and `archive restore`.

use std::fs;

use serde_json::{Value, json};

use crate::support::records::*;
use crate::support::*;

const WITH_USER: &str = "version = 1\nstate = 'user'\n";
const IN_CHECKOUT: &str = "version = 1\nstate = 'project'\n";

/// A repository in `folder`, with one archived session.
fn with_session(top: &Project, folder: &str, session: &str) -> Project {
    top.write(&format!("{folder}/file"), "");
    let project = top.at(folder);
    project.git("init -q");
    let record = json!({"type": "user", "uuid": session, "cwd": project.root, "message": {"content": format!("about {session}")}});
    project.say(session, format!("{record}\n"));
    project.quiet("Stop", session);
    project
}

fn listed(project: &Project, flags: &str, key: &str) -> Vec<String> {
    let rows = project.run(&format!("archive list --format json {flags}")).json();
    let mut values: Vec<String> =
        rows.as_array().unwrap().iter().map(|row| row[key].as_str().unwrap().into()).collect();
    values.sort();
    values
}

#[test]
fn state_moves_with_the_key_both_ways_and_stays_put_under_a_broken_policy() {
    let top = Project::new();
    let project = with_session(&top, "~/app", "one");
    for (policy, is_in_checkout) in [
        (WITH_USER, false),
        ("state = 'user", false),
        (IN_CHECKOUT, true),
        ("state = 'project", true),
        ("version = 1", false),
    ] {
        top.write("~/.claude/hookhost.toml", policy);
        // A tool call logs to the state where it is, and moves nothing.
        let states = || {
            [".claude-state", "~/.claude/hookhost-state"]
                .map(|state| files_under(&project.path(state)).is_empty())
        };
        let before = states();
        project.bash("ls");
        assert_eq!(states(), before, "{policy}");
        project.prompt();
        assert_eq!(project.path(".claude-state").exists(), is_in_checkout, "{policy}");
    }
    assert_eq!(listed(&project, "", "id"), ["one"]);
    project.ok("archive verify");
}

#[test]
fn a_move_that_was_killed_at_any_file_is_finished() {
    let top = Project::new();
    top.keep_state_in_checkout();
    let project = with_session(&top, "~/app", "one");
    let (inside, archived) = (project.path(".claude-state"), project.archived("one"));
    top.write("~/.claude/hookhost.toml", WITH_USER);
    project.ok("archive list");
    let outside =
        fs::read_dir(top.path("~/.claude/hookhost-state")).unwrap().next().unwrap().unwrap().path();
    for done in (0..files_under(&outside).len()).step_by(3) {
        // As between two disks: the files before this one have moved, and it is in both places.
        make_private_folder(&inside);
        for (index, file) in files_under(&outside).iter().enumerate().skip(done) {
            let former = inside.join(file.strip_prefix(&outside).unwrap());
            fs::create_dir_all(former.parent().unwrap()).unwrap();
            fs::copy(file, former).unwrap();
            if index > done {
                fs::remove_file(file).unwrap();
            }
        }
        project.ok("archive verify");
        let archive = files_under(&outside)
            .into_iter()
            .find(|file| file.to_str().unwrap().ends_with("_one.jsonl"));
        assert_eq!(content_of(&archive.unwrap()), archived);
        assert!(!inside.exists());
    }
}

fn make_private_folder(path: &std::path::Path) {
    std::os::unix::fs::DirBuilderExt::mode(&mut fs::DirBuilder::new(), 0o700).create(path).unwrap();
}

#[test]
fn history_follows_a_move_and_not_a_copy_and_outlives_the_checkout() {
    let top = Project::new();
    top.write("~/.claude/hookhost.toml", WITH_USER);
    with_session(&top, "~/app", "one").git("clean -qfdx");
    top.shell("cp -R ~/app ~/copy && mv ~/copy ~/other && mv ~/app ~/renamed", "").exits(0);
    let renamed = top.at("~/renamed");
    assert_eq!(listed(&renamed, "", "id"), ["one"]);
    assert!(listed(&top.at("~/other"), "", "id").is_empty());

    fs::remove_dir_all(&renamed.root).unwrap();
    assert_eq!(listed(&top, "--all", "project"), [renamed.root.to_str().unwrap()]);
    top.ok("archive search --all about").says("renamed");
    top.ok("archive show one --all").says("about one");
    top.ok("archive verify --all");
    assert!(!renamed.root.exists());
}

#[test]
fn upkeep_reaches_a_project_that_has_gone_from_inside_another() {
    let top = Project::new();
    top.write("~/.claude/hookhost.toml", WITH_USER);
    with_session(&top, "~/outer", "one");
    fs::remove_dir_all(with_session(&top, "~/outer/inner", "two").root).unwrap();
    top.write(
        "~/.claude/hookhost.toml",
        format!("{WITH_USER}guest.sanitizer.config.patterns = ['about']"),
    );
    top.ok("archive resanitize --all");
    lacks(&top.ok("archive show two --all").stdout, "about");
}

#[test]
fn all_covers_both_kinds_of_state_and_names_a_damaged_store() {
    let top = Project::new();
    let inside = with_session(&top, "~/inside", "same-1");
    let damaged = with_session(&top, "~/damaged", "lost");
    top.write("~/.claude/hookhost.toml", WITH_USER);
    let outside = with_session(&top, "~/outside", "same-2");
    outside.event("UserPromptExpansion", json!({"command_name": "review", "prompt_id": "p"}));
    outside.bash("git push --force origin main");

    let stats = top.ok("archive stats --all --by project,client --format json").json();
    assert_eq!(
        (&stats["sessions"], &stats["groups"][1]["project"]),
        (&json!(3), &json!(inside.root))
    );
    top.run("archive show same --all").exits(1).says("same-1").says("same-2");
    top.ok("skills --all").says("outside").says("review");
    top.ok("log --all --stopped").says("outside").says("force-push");

    fs::remove_dir_all(damaged.path("{state}/logs")).unwrap();
    damaged.write("{state}/logs", "");
    top.run("archive list --all").exits(1).says("damaged").says("same-1").says("same-2");
    top.run("log --all").exits(1).says("cannot be read").says("inside");
}

#[test]
fn import_all_gives_each_session_to_its_own_project_even_one_that_has_gone() {
    let top = Project::new();
    for (folder, session) in [("~/code", "outer"), ("~/code/app", "inner"), ("~/gone", "orphan")] {
        top.write(&format!("{folder}/file"), "");
        let project = top.at(folder);
        let record = json!({"type": "user", "cwd": project.root, "message": {"content": "hello"}});
        project.say(session, format!("{record}\n"));
    }
    fs::remove_dir_all(top.path("~/gone")).unwrap();
    assert_eq!(top.ok("archive import --all --format json").json()["added"], 3);
    assert_eq!(listed(&top, "--all", "id"), ["inner", "orphan", "outer"]);
}

#[test]
fn restore_puts_a_session_and_its_subagents_back_and_overwrites_nothing() {
    let project = Project::new();
    project.copy_recorded_transcripts();
    let key = secret(1);
    let thought = json!({"type": "thinking", "thinking": key, "signature": "c2lnbg=="});
    project.say(RECORDED, reply(900, "m900", thought, 1));
    project.ok("archive import");
    let (transcript, archived) = (project.transcript(RECORDED), project.archived(RECORDED));
    project.run(&format!("archive restore {RECORDED}")).exits(1).says("is there already");
    holds(&fs::read_to_string(&transcript).unwrap(), &key);

    fs::remove_dir_all(project.path("~/.claude/projects")).unwrap();
    project
        .ok("archive restore f2997")
        .says("redacted")
        .says(&format!("claude --resume {RECORDED}"));
    let restored = fs::read_to_string(&transcript).unwrap();
    let last: Value = serde_json::from_str(restored.lines().last().unwrap()).unwrap();
    assert_eq!(last["message"]["content"], json!([{"type": "text", "text": "***REDACTED***"}]));
    assert_eq!(restored.lines().count(), archived.lines().count());
    assert_eq!(files_under(&project.path("~/.claude/projects")).len(), 5);

    project.say(RECORDED, prompt(901, "Go on"));
    project.quiet("Stop", RECORDED);
    assert_eq!(project.archived(RECORDED).lines().count(), archived.lines().count() + 1);
}
