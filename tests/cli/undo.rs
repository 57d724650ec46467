//! `hookhost undo`. Each test makes by hand the change that its command would make.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::support::*;

fn set_mode(project: &Project, path: &str, mode: u32) {
    fs::set_permissions(project.path(path), fs::Permissions::from_mode(mode)).unwrap();
}

fn mode_of(project: &Project, path: &str) -> u32 {
    fs::metadata(project.path(path)).unwrap().permissions().mode() & 0o777
}

fn newest_id(project: &Project) -> String {
    project.snapshots()[0]["id"].as_str().unwrap().to_owned()
}

#[test]
fn it_says_what_it_would_restore_and_waits_for_a_yes() {
    let project = Project::with_unsaved_work();
    project.call("rm notes.md ../../Documents/taxes.md", || {
        ["notes.md", "~/Documents/taxes.md"].into_iter().for_each(|path| project.remove(path))
    });
    // This one was refused, and so has lost nothing.
    project.bash("rm .env");
    project.pipe(&["undo"], "y\n").exits(1).says("bring back  notes.md").says("add --yes");
    assert!(!project.path("notes.md").exists());
    project.ok("undo --yes").says("Restored 2 files");
    assert_eq!(
        project.read("notes.md") + &project.read("~/Documents/taxes.md"),
        "unsaved notes.md\nunsaved ~/Documents/taxes.md\n"
    );
    project.ok("undo --yes").says("No call is known to have lost anything");
}

#[test]
fn modes_symlinks_and_any_name_come_back() {
    let project = Project::committed();
    project.write("data/private/run", "#!/bin/sh");
    project.write("data/empty", "");
    project.link("data/link", "../nowhere");
    let mut names = vec![&b"with\nnewline *"[..], "é\u{1b}[2J".as_bytes()];
    names.extend(cfg!(target_os = "linux").then_some(&b"caf\xe9"[..]));
    let odd = |folder: &str| {
        names
            .iter()
            .map(|name| project.path(folder).join(std::ffi::OsStr::from_bytes(name)))
            .collect::<Vec<_>>()
    };
    let odd = [odd("data"), odd("docs")].concat();
    odd.iter().for_each(|path| fs::write(path, "odd").unwrap());
    set_mode(&project, "data/private", 0o700);
    project.call("rm -rf data docs", || {
        ["data", "docs"].into_iter().for_each(|path| project.remove(path))
    });

    lacks(&project.ok("undo --yes").stdout, "\u{1b}");
    assert_eq!(
        (mode_of(&project, "data/private"), mode_of(&project, "data/private/run")),
        (0o700, 0o755)
    );
    assert_eq!(fs::read_link(project.path("data/link")).unwrap().to_str(), Some("../nowhere"));
    assert!(
        project.path("data/empty").is_file()
            && odd.iter().all(|path| fs::read(path).unwrap() == b"odd")
    );
}

#[test]
fn turn_restores_the_last_prompt_deletes_nothing_and_can_be_undone() {
    let project = Project::with_unsaved_work();
    project.call("python3 script.py", || {
        project.remove("drafts");
        project.write(".env", "damaged");
        project.write("new.txt", "new");
        set_mode(&project, "notes.md", 0o400);
    });
    // A background agent's result is no prompt of the user's.
    project.event("UserPromptSubmit", json!({"prompt": "<task-notification>done"}));
    project.ok("undo").says("`hookhost undo --turn` would undo 7 changes");
    project.ok("undo show --turn .env").says("-damaged").says("+unsaved .env");
    project.ok("undo --turn --yes").says("overwrite   .env").says("set mode    notes.md");
    assert_eq!(
        [".env", "drafts/5.md", "new.txt"].map(|path| project.read(path)),
        ["unsaved .env\n", "unsaved drafts/5.md\n", "new"]
    );
    assert_ne!(mode_of(&project, "notes.md"), 0o400);

    project.ok("undo --yes");
    assert_eq!(
        [".env", "drafts/5.md"].map(|path| project.read(path)),
        ["damaged", "unsaved drafts/5.md\n"]
    );
}

#[test]
fn a_loss_that_was_undone_is_not_undone_again_over_later_work() {
    let project = Project::with_unsaved_work();
    project.call("rm notes.md", || project.remove("notes.md"));
    project.ok("undo --yes");
    project.write("notes.md", "later work");
    project.prompt();
    project.remove("drafts/1.md");
    project.ok("undo --yes").says("No call is known").says("--turn` would undo 1 change");
    assert_eq!(project.read("notes.md"), "later work");
}

#[test]
fn a_path_or_an_id_picks_what_to_restore() {
    let project = Project::with_unsaved_work();
    let first = newest_id(&project);
    project.write("notes.md", "second");
    project.call("rm notes.md", || project.remove("notes.md"));
    project.remove("drafts");
    project.prompt();

    project.at("src").ok("undo ../notes.md ../drafts/1.md --yes");
    assert_eq!(
        [project.read("notes.md"), project.read("drafts/1.md")],
        ["second", "unsaved drafts/1.md\n"]
    );
    assert!(!project.path("drafts/2.md").exists());
    project.ok(&format!("undo {} drafts --yes", &first[..6]));
    assert_eq!(
        [project.read("notes.md"), project.read("drafts/2.md")],
        ["second", "unsaved drafts/2.md\n"]
    );
    project.ok(&format!("undo {first} --yes"));
    assert_eq!(project.read("notes.md"), "unsaved notes.md\n");

    project.run("undo src/main.py --yes").exits(1).says("git has what was committed");
    project.run(&format!("undo {first} README.md --yes")).exits(1).says("does not hold README.md");
    project.ok("undo .env --yes").says("no snapshot has another version");
}

#[test]
fn dropped_branches_and_stashes_outlive_git_gc() {
    for (command, undo) in [
        ("git branch -D unmerged; git stash drop", "undo --yes"),
        ("python3 tidy.py", "undo --turn --yes"),
    ] {
        let project = Project::with_unsaved_work();
        let refs = || project.shell("git for-each-ref; git stash list", "").stdout;
        let before = refs();
        project.call(command, || {
            project
                .git("branch -D unmerged")
                .git("stash drop")
                .git("reflog expire --expire=now --all")
                .git("gc --prune=now");
        });
        project.ok(undo).says("bring back  branch unmerged");
        assert_eq!(refs(), before);
        project
            .shell("git fsck --full && git show unmerged:experiment.py stash:README.md", "")
            .exits(0)
            .says("only on the branch\nstashed");
    }
}

#[test]
fn a_branch_that_has_moved_stays_and_its_commits_get_a_new_one() {
    let project = Project::committed();
    project.call("git branch -f unmerged main", || {
        project.git("branch -f unmerged main").git("commit --allow-empty -m later");
    });
    project.ok("undo --yes").says("branch unmerged-restored-");
    project
        .shell(
            "git log --format=%s -1 unmerged; git log --format=%s -1 --branches='*-restored-*'",
            "",
        )
        .says("first\nexperiment");
    project.ok("undo --yes").says("No call");
}

#[test]
fn a_restore_never_writes_through_a_symlink_or_over_a_folder() {
    let project = Project::with_unsaved_work();
    ["drafts", "notes.md", ".env"].into_iter().for_each(|path| project.remove(path));
    project.write("~/victim/file", "untouched");
    project.link("drafts", project.path("~/victim"));
    project.link("notes.md", project.path("~/victim/file"));
    project.write(".env/kept", "kept");

    project
        .run("undo --turn --yes")
        .exits(1)
        .says("is now a symlink")
        .says("a folder or a special file");
    assert_eq!(files_under(&project.path("~/victim")).len(), 1);
    assert_eq!(
        ["~/victim/file", "notes.md", ".env/kept"].map(|path| project.read(path)),
        ["untouched", "unsaved notes.md\n", "kept"]
    );
    project.ok("undo --yes");
    assert!(project.path("notes.md").is_symlink());
}

#[test]
fn a_damaged_copy_or_manifest_costs_only_itself() {
    let project = Project::with_unsaved_work();
    project.call("rm notes.md drafts/0.md", || {
        ["notes.md", "drafts/0.md"].into_iter().for_each(|path| project.remove(path))
    });
    project.bash("rm drafts/1.md");
    for file in project.snapshot_files() {
        let content = String::from_utf8_lossy(&fs::read(&file).unwrap()).into_owned();
        if content == "unsaved notes.md\n" || content.contains("rm drafts/1.md") {
            fs::write(file, "unsaved NOTES.md\n").unwrap();
        }
    }
    project
        .run("undo --yes")
        .exits(1)
        .says("cannot read the snapshot")
        .says("is missing or damaged")
        .says("Restored 1 file");
    assert!(project.path("drafts/0.md").exists() && !project.path("notes.md").exists());
}

#[test]
fn clear_deletes_every_snapshot_once_told_yes() {
    let project = Project::with_unsaved_work();
    project.run("undo clear").exits(1);
    assert_eq!(project.snapshots().len(), 1);
    project.ok("undo clear --yes");
    assert!(project.snapshot_files().iter().all(|file| fs::metadata(file).unwrap().len() < 100));
    project.run("undo --turn").exits(1).says("no snapshot of a prompt");
    project.prompt();
    assert_eq!(project.snapshots().len(), 1);
}

/// git has such hooks since 2.54, so `.ci/run` repeats this with a new git.
#[test]
fn it_runs_no_hook_that_gits_config_defines() {
    let project = Project::committed();
    project.call("git branch -D unmerged", || {
        project.git("branch -D unmerged");
    });
    let spy = project.write("~/spy", "#!/bin/sh\ntouch ~/ran\n");
    project.link(".git/hooks/reference-transaction", &spy);
    project.git(&format!("config hook.spy.command {}", spy.display()));
    project.git("config hook.spy.event reference-transaction");
    project.ok("undo --yes").says("bring back  branch unmerged");
    assert!(!project.path("~/ran").exists());

    project.git("branch another");
    assert!(project.path("~/ran").exists());
}
