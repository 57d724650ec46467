//! Undos that meet a database, a damaged store or a kill.

use std::fs;
use std::process::Stdio;

use rustix::fs::{FlockOperation, fcntl_lock};

use crate::support::*;

#[test]
fn a_database_and_its_log_go_back_together_or_not_at_all() {
    let project = Project::with_unsaved_files();
    let files = || ["data/app.db", "data/app.db-wal"].map(|path| project.read(path));
    project.turn(&["echo newer >data/app.db"]);
    // Another program has written to the database since, which touched only its log.
    project.write("data/app.db-wal", "rows of the newer one");
    project.run("undo --turn --yes").exits(1).says("its database has been changed since");
    assert_eq!(files(), ["newer\n", "rows of the newer one"]);

    let call = project.newest_id();
    let open = fs::File::open(project.path("data/app.db")).unwrap();
    fcntl_lock(&open, FlockOperation::LockShared).unwrap();
    project.run(&format!("undo {call} --everything --yes")).exits(1).says("open; stop it");
    drop(open);
    project.ok(&format!("undo {call} --everything --yes"));
    assert_eq!(files(), ["unsaved data/app.db\n", ""]);
    project.ok("redo --yes");
    assert_eq!(files(), ["newer\n", "rows of the newer one"]);
}

#[test]
fn a_log_is_not_restored_without_its_database() {
    let project = Project::with_unsaved_files();
    project.write("data/app.db-wal", "older rows");
    project.turn(&["echo newer >data/app.db; echo newer rows >data/app.db-wal"]);
    fs::remove_file(&project.copies_of("unsaved data/app.db\n")[0]).unwrap();
    project.run("undo --turn --yes").exits(1).says("is missing or damaged");
    assert_eq!(project.read("data/app.db-wal"), "newer rows\n");
}

#[test]
fn a_damaged_copy_or_line_costs_only_itself() {
    let project = Project::with_unsaved_work();
    project.unseen("rm notes.md drafts/0.md");
    fs::write(&project.copies_of("unsaved notes.md\n")[0], "unsaved NOTES.md\n").unwrap();
    let log =
        project.snapshot_files().into_iter().find(|file| file.ends_with("log.jsonl")).unwrap();
    fs::write(&log, fs::read_to_string(&log).unwrap() + r#"{"id":"cut short"#).unwrap();
    project.run("undo --yes").exits(1).says("notes.md was not restored").says("missing or damaged");
    assert!(project.path("drafts/0.md").exists() && !project.path("notes.md").exists());
}

#[test]
fn an_undo_refuses_while_git_is_at_work() {
    let project = Project::with_unsaved_files();
    project.turn(&["echo x >new; git add new"]);
    project.write(".git/index.lock", "");
    project.run("undo --turn --yes").exits(1).says("git is at work");
    assert_eq!(project.read("new"), "x\n");
}

#[test]
fn a_killed_undo_is_finished_by_a_rerun_or_reversed_by_redo() {
    for finishes in [true, false] {
        let project = Project::with_unsaved_files();
        (100..700).for_each(|n| drop(project.write(&format!("many/{n}"), format!("{n}"))));
        project.turn(&["echo earlier >earlier"]);
        let before = project.everything();
        project.turn(&["rm -r many notes.md; mkdir notes.md; git add -A; git commit -qm all; git stash drop -q"]);
        let after = project.everything();

        let mut undo = project.command(BINARY);
        let mut undo =
            undo.args(["undo", "--turn", "--yes"]).stdout(Stdio::null()).spawn().unwrap();
        while !project.path("many/110").exists() {
            assert!(undo.try_wait().unwrap().is_none());
        }
        undo.kill().unwrap();
        // On a busy machine the undo can end before the signal comes, and then needs no rerun.
        if !undo.wait().unwrap().success() && finishes {
            project.write("many/.hookhost-undo.tmp", "half");
            project.ok("undo --turn --yes");
            assert_eq!(project.everything(), before);
        }
        project.ok("redo --yes");
        assert_eq!(project.everything(), after);
    }
}

#[test]
fn a_rerun_spares_what_was_committed_since_the_undo_stopped() {
    let project = Project::with_unsaved_files();
    project.turn(&["rm drafts/0.md; git commit -q --allow-empty -m agents"]);
    project.script("mv drafts ../drafts; ln -s ../drafts drafts");
    project.run("undo --turn --yes").exits(1).says("run the same command again");
    project.script("rm drafts; mv ../drafts drafts; git commit -q --allow-empty -m mine");
    project.run("undo --turn --yes").exits(1).says("branch main stays");
    project.shell("git log -1 --format=%s; cat drafts/0.md", "").says("mine\nunsaved");
}
