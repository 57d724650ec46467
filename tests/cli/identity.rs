//! One identity per repository serves its archive, its approvals and its timeline.

use std::fs;

use serde_json::json;

use crate::support::records::*;
use crate::support::*;

const WITH_A_SCRIPT: &str = "version = 1\n[[hook]]\non = 'Notification'\ncommand = 'true'";

/// With a trusted script, an approval for the session, an archive and a timeline.
fn lived_in() -> Project {
    let project = Project::committed();
    project.write(".claude/hookhost.toml", WITH_A_SCRIPT);
    project.git("add -A").git("commit -m policy");
    project.ok("trust --yes");
    project.bash("pkill node");
    project.ok("allow --session --yes");
    project.say("s1", prompt(0, "words of the first"));
    project.quiet("Stop", "s1");
    project.write("notes.md", "unsaved");
    project.call("rm notes.md", || project.remove("notes.md"));
    project
}

/// Which of those four a checkout has.
fn belongings(project: &Project) -> [bool; 4] {
    [
        project.run("trust").stdout.contains("Nothing in"),
        verdict(&project.bash("pkill node")) == "none",
        project.run("archive search 'words of the first'").stdout.contains("s1"),
        !project.timeline().is_empty(),
    ]
}

#[test]
fn nothing_is_stored_in_the_checkout() {
    let project = lived_in();
    let ignored = project.shell("git status --porcelain --ignored", "").stdout;
    assert_eq!(ignored, "!! debug.log\n!! dist/\n!! node_modules/\n");
}

#[test]
fn all_follows_a_rename_and_a_move_between_disks() {
    for line in ["mv app renamed", "cp -a app renamed && rm -rf app"] {
        let project = lived_in();
        project.at("~/code").shell(line, "").exits(0);
        let renamed = project.at("~/code/renamed");
        assert_eq!(belongings(&renamed), [true; 4], "{line}");
        renamed.ok("undo --yes");
        assert_eq!(renamed.read("notes.md"), "unsaved");
        assert!(!project.root.exists());
    }
}

#[test]
fn a_copy_and_a_new_clone_at_the_old_path_get_nothing() {
    let project = lived_in();
    let code = project.at("~/code");
    code.shell("cp -a app copy", "").exits(0);
    assert_eq!(belongings(&project.at("~/code/copy")), [false; 4]);
    assert_eq!(belongings(&project), [true; 4]);

    // The new clone is seen before the old one is.
    code.shell("mv app old && git clone -q old app", "").exits(0);
    assert_eq!(belongings(&project), [false; 4]);
    assert_eq!(belongings(&project.at("~/code/old")), [true; 4]);
}

#[test]
fn what_a_deleted_clone_stored_stays_within_reach() {
    let project = lived_in();
    let id = project.newest_id();
    project.at("~/code").shell("git clone -q app new && rm -rf app && mv new app", "").exits(0);
    project.bash("ls");
    project.ok("archive search 'words of the first' --all").says("s1");
    project.ok(&format!("undo {id} --yes"));
    assert_eq!(project.read("notes.md"), "unsaved");
}

#[test]
fn remove_reaches_the_stops_and_the_timeline() {
    let project = Project::committed();
    project.write("notes.md", "unsaved");
    project.bash("git push -f origin main # BLUEBIRD");
    project.call("rm notes.md # BLUEBIRD", || project.remove("notes.md"));
    project.say("s1", prompt(0, "BLUEBIRD"));
    project.quiet("SessionEnd", "s1");
    fs::remove_file(project.transcript("s1")).unwrap();
    let holders = || -> Vec<_> {
        let files = files_under(&project.path("~/.claude")).into_iter();
        files
            .filter(|file| String::from_utf8_lossy(&fs::read(file).unwrap()).contains("BLUEBIRD"))
            .collect()
    };
    assert!(holders().len() >= 3);
    project.ok("archive remove s1");
    assert_eq!(holders(), [] as [std::path::PathBuf; 0]);
    project.ok("undo --yes");
    assert_eq!(project.read("notes.md"), "unsaved");
}

#[test]
fn remove_reaches_the_stops_of_a_session_with_a_long_id() {
    let (project, id) = (Project::committed(), "s".repeat(140));
    project.write("notes.md", "unsaved");
    for command in ["git push -f origin main # BLUEBIRD", "rm notes.md # BLUEBIRD"] {
        let call =
            json!({"session_id": id, "tool_name": "Bash", "tool_input": {"command": command}});
        project.event("PreToolUse", call);
    }
    project.say(&id, prompt(0, "hello"));
    project.quiet("SessionEnd", &id);
    project.ok(&format!("archive remove {id}"));
    for file in files_under(&project.path("~/.claude")) {
        lacks(&String::from_utf8_lossy(&fs::read(file).unwrap()), "BLUEBIRD");
    }
}

#[test]
fn state_in_a_checkout_moves_home_on_the_next_event() {
    let project = Project::committed();
    project.keep_state_in_checkout();
    project.say("s1", prompts(0..3));
    project.quiet("Stop", "s1");
    project.remove("~/.claude/hookhost.toml");
    project.event("SessionStart", json!({"session_id": "s2"}));
    assert!(!project.path(".claude-state").exists());
    assert_eq!(project.archived("s1"), prompts(0..3));
    let folder = project.state().strip_prefix(&project.home).unwrap().display().to_string();
    project.run("doctor").says(&folder);
}

#[test]
fn a_damaged_mark_loses_nothing() {
    for text in ["", "junk"] {
        let project = lived_in();
        project.write(".git/hookhost-id", text);
        assert_eq!(belongings(&project), [true; 4], "{text:?}");
    }
}

#[test]
fn a_record_that_an_earlier_release_adds_gives_a_new_clone_nothing() {
    let project = lived_in();
    let record = json!({"schema_version": "1.1", "project": project.root, "state": project.state(), "identity": null});
    project.write("~/.claude/hookhost/projects/app.json", record.to_string());
    project.at("~/code").shell("mv app old && git clone -q old app", "").exits(0);
    assert_eq!(belongings(&project.at("~/code/old")), [true; 4]);
    assert_eq!(belongings(&project), [false; 4]);
}
