//! `hookhost undo` of a loss, a path or one step. Each test makes by hand the change that its command would make.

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
    project.ok("undo --yes").says("Made 2 changes");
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
fn it_walks_back_through_the_losses_and_deletes_nothing() {
    let project = Project::with_unsaved_work();
    project.unseen("rm notes.md; echo new >new.txt");
    project.unseen("rm src/main.py");
    // Neither of these took anything of the user's.
    project.unseen("echo again >new.txt; rm -r dist debug.log; echo more >>src/edited.py");
    project.call("git checkout .", || {});

    project.ok("undo --yes").says("bring back  src/main.py");
    assert!(!project.path("notes.md").exists());
    project.ok("undo --yes").says("bring back  notes.md");
    project.ok("undo --yes").says("No call is known").says("undo --turn");
    assert_eq!(project.read("new.txt"), "again\n");
    project.ok("redo --yes");
    assert!(!project.path("notes.md").exists());
}

#[test]
fn what_the_session_wrote_in_a_lost_files_place_gives_way_and_the_users_does_not() {
    let project = Project::with_unsaved_work();
    project.unseen("rm notes.md drafts/0.md");
    project.unseen("echo from memory >notes.md");
    project.write("drafts/0.md", "typed again");
    project.run("undo --yes").exits(1).says("drafts/0.md stays as it is");
    assert_eq!(
        [project.read("notes.md"), project.read("drafts/0.md")],
        ["unsaved notes.md\n", "typed again"]
    );
}

#[test]
fn a_staged_version_comes_back() {
    let project = Project::with_unsaved_work();
    project.write("src/staged.py", "later\n");
    let told = project.unseen("git checkout HEAD -- src/staged.py; git gc -q --prune=now");
    holds(work::message(&told), "the staged src/staged.py");
    project.ok("undo --yes");
    assert_eq!(
        project.shell("git show :src/staged.py; cat src/staged.py", "").stdout,
        "unsaved src/staged.py\nlater\n"
    );
}

#[test]
fn a_loss_that_was_undone_is_not_undone_again_over_later_work() {
    let project = Project::with_unsaved_work();
    project.call("rm notes.md", || project.remove("notes.md"));
    project.ok("undo --yes");
    project.write("notes.md", "later work");
    project.prompt();
    project.ok("undo --yes").says("No call is known");
    assert_eq!(project.read("notes.md"), "later work");
}

#[test]
fn a_path_or_an_id_picks_what_to_take_back() {
    let project = Project::with_unsaved_work();
    project.unseen("echo second >notes.md; rm drafts/0.md; echo edit >>drafts/5.md");
    let first = project.newest_id();
    project.unseen("rm notes.md drafts/1.md drafts/2.md");
    project.prompt();

    project.at("src").ok("undo ../notes.md ../drafts/1.md --yes");
    assert_eq!(
        [project.read("notes.md"), project.read("drafts/1.md")],
        ["second\n", "unsaved drafts/1.md\n"]
    );
    assert!(!project.path("drafts/2.md").exists());
    // A folder gets back all that it has lost, and keeps its edits.
    project.ok("undo drafts --yes").says("Made 2 changes");
    assert_eq!(project.read("drafts/5.md"), "unsaved drafts/5.md\nedit\n");
    project.ok(&format!("undo {} notes.md --yes", &first[..6]));
    assert_eq!(project.read("notes.md"), "unsaved notes.md\n");
    project.ok(&format!("undo {first} --yes")).says("Made 1 change");

    project.run(&format!("undo {first} README.md --yes")).exits(1).says("did not change README.md");
    project.run("undo nowhere --yes").exits(1).says("no checkpoint has the id or holds the path");
    project.ok("undo .env --yes").says("No call is known to have changed .env");
    // What went outside any call comes back by its name too.
    project.remove("data");
    project.ok("undo data --yes").says("bring back  data/scan.pdf");
}

#[test]
fn list_and_show_redact_prompts_and_commands_and_keep_text_as_text() {
    let (project, token) = (Project::with_unsaved_work(), secret(7));
    project.event("UserPromptSubmit", json!({"prompt": format!("Use {token} \u{1b}[2J")}));
    assert!(
        project
            .snapshot_files()
            .iter()
            .all(|file| !String::from_utf8_lossy(&fs::read(file).unwrap()).contains(&token))
    );
    project.call(&format!("TOKEN={token} ./tool"), || {
        project.script("printf 'new \\033[2J' >notes.md")
    });
    for command in ["undo list", "undo list --format json", "undo show --turn", "undo --turn --yes"]
    {
        let run = project.ok(command).says("./tool").says("notes.md");
        [&token[4..20], "\u{1b}"].iter().for_each(|raw| lacks(&run.stdout, raw));
    }
}

#[test]
fn a_deleted_project_comes_back_as_far_as_no_remote_has_it() {
    let project = Project::with_unsaved_work();
    let (before, code) = (project.everything(), project.at("~/code"));
    project.begin("s1", "Bash", json!({"command": "./tool"}));
    code.script("rm -rf app; mkdir app");
    project.ok("undo --yes").says("bring back  the repository");
    let built = "mkdir -p node_modules/pad; echo first node_modules/pad/index.js >node_modules/pad/index.js";
    project.script(built);
    assert_eq!(project.everything(), before);
    project.script("git fsck --full");

    code.script("git clone -q --bare app remote.git; git clone -q remote.git clone; cd clone; git commit -q --allow-empty -m unpushed");
    let clone = project.at("~/code/clone");
    clone.write("notes.md", "mine");
    let before = clone.everything();
    holds(
        work::message(&clone.unseen("rm -rf .git .gitignore .env.example ./*")),
        "the repository",
    );
    clone.run("undo --yes").exits(1).says("remote.git; run `git fetch`");
    assert_eq!(clone.read("notes.md"), "mine");
    clone.script("git fetch -q; git remote set-head origin main");
    clone.ok("undo --yes");
    assert_eq!(clone.everything(), before);
}

#[test]
fn a_removed_worktree_comes_back_with_its_work_and_its_branch() {
    let project = Project::committed();
    project.git("worktree add -b topic ../tree");
    let tree = project.at("~/code/tree");
    tree.script("git commit -q --allow-empty -m only-here; echo wip >wip.py");
    let (before, line) =
        (tree.everything(), "git worktree remove --force ../tree && git branch -D topic");
    holds(work::message(&project.call(line, || project.script(line))), "wip.py");
    project.ok("undo --yes");
    assert_eq!(tree.everything(), before);
}

#[test]
fn dropped_branches_and_stashes_outlive_git_gc() {
    for (command, undo) in [
        ("git branch -D unmerged; git stash drop", "undo --yes"),
        ("python3 tidy.py", "undo --turn --yes"),
        ("python3 tidy.py", "undo --yes"),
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
fn an_undo_never_writes_through_a_symlink_or_over_a_folder() {
    let project = Project::with_unsaved_work();
    project.unseen("rm drafts/0.md notes.md .env");
    project.remove("drafts");
    project.write("~/victim/file", "untouched");
    project.link("drafts", project.path("~/victim"));
    project.link("notes.md", project.path("~/victim/file"));
    project.write(".env/kept", "kept");

    project
        .run("undo --everything --yes")
        .exits(1)
        .says("is now a symlink")
        .says("a folder stands in its place");
    assert_eq!(files_under(&project.path("~/victim")).len(), 1);
    assert_eq!(
        ["~/victim/file", "notes.md", ".env/kept"].map(|path| project.read(path)),
        ["untouched", "unsaved notes.md\n", "kept"]
    );
    project.ok("redo --yes");
    assert!(project.path("notes.md").is_symlink());
}

#[test]
fn clear_deletes_every_timeline_once_told_yes() {
    let project = Project::with_unsaved_work();
    project.run("undo clear").exits(1);
    assert_eq!(project.timeline().len(), 1);
    project.ok("undo clear --yes");
    assert!(project.copies_of("unsaved .env\n").is_empty());
    project.run("undo --turn").exits(1).says("has no checkpoints");
    project.prompt();
    assert_eq!(project.copies_of("unsaved .env\n").len(), 1);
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
