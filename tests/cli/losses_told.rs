//! The line that the user and the model get when a call turns out to have destroyed work.

use serde_json::json;

use crate::support::work::*;
use crate::support::*;

const PROSE: &str = "The plan has three parts, and each of them needs a week of careful work.\n";

#[test]
fn a_loss_is_told_to_both_whatever_program_did_it() {
    let project = Project::with_unsaved_files();
    project.write("plan.md", PROSE);
    let before = project.everything();
    for (script, named) in [
        ("rm notes.md", "notes.md"),
        ("rm -r drafts", "drafts/0.md, drafts/1.md, drafts/2.md and 3 more"),
        (": >.env", ".env"),
        ("echo Lorem ipsum >plan.md", "plan.md"),
        ("git checkout -q src/edited.py", "src/edited.py"),
        ("git branch -qD unmerged", "branch unmerged"),
        ("git branch -qf unmerged main", "branch unmerged"),
        ("git stash drop -q", "the stashes"),
    ] {
        project.prompt();
        let answer = project.unseen(script);
        let line = format!("destroyed unsaved work ({named})");
        holds(message(&answer), &format!("{line}. `hookhost undo {}`", project.newest_id()));
        holds(answer["hookSpecificOutput"]["additionalContext"].as_str().unwrap(), &line);
        assert_eq!(message(&answer).lines().count(), 1);
        assert_eq!(project.event("Stop", json!({})), json!(null));
        project.ok("undo --turn --yes");
        assert_eq!(project.everything(), before, "{script}");
    }
}

#[test]
fn what_loses_nothing_gets_no_line() {
    let project = Project::with_unsaved_files();
    project.write("plan.md", PROSE);
    project.write("data/app.db-wal", "a log");
    project.prompt();
    for script in [
        "echo more >>notes.md; fold -w 20 plan.md | sed s/three/four/ >new; mv new plan.md",
        "mv notes.md docs/; mv drafts chapters",
        "cp .env .env.bak; echo other >.env",
        "rm -r dist node_modules debug.log data/app.db-wal",
        "rm docs/guide.md",
        "echo made >probe.txt",
        "rm probe.txt",
        "git stash -qu",
        "git stash pop -q",
        "git stash -qu",
        "git stash apply -q",
        "git stash drop -q",
        "git add -A; git commit -qm work; git switch -q merged",
        "git switch -q main; git commit -q --amend -m again; git rebase -q unmerged",
        "git reset -q --soft HEAD~; git branch -qd merged",
    ] {
        assert_eq!(project.unseen(script), json!(null), "{script}");
    }
}

#[test]
fn a_stashed_symlink_is_lost_only_if_the_checkout_lacks_it() {
    for (target, is_lost) in [("README.md", false), ("docs", true)] {
        let project = Project::committed();
        project.script(&format!("ln -s README.md link; git stash -qu; ln -s {target} link"));
        project.prompt();
        assert_eq!(!project.unseen("git stash drop -q").is_null(), is_lost, "{target}");
    }
}

#[test]
fn work_that_was_moved_among_build_output_is_still_work() {
    for script in ["rm -r dist", "rm -rf dist .git"] {
        let project = Project::with_unsaved_work();
        project.unseen("mv notes.md dist/");
        project.unseen("mv dist/notes.md dist/a.md");
        project.unseen(script);
        let lost = project.timeline()[0]["lost"].to_string();
        holds(&lost, "dist/a.md");
    }
}

#[test]
fn output_that_a_build_has_renamed_is_still_output() {
    let project = Project::with_unsaved_files();
    project.write("dist/app.1.js", "built");
    project.prompt();
    project.unseen("mv dist/app.1.js dist/app.2.js");
    assert_eq!(project.unseen("rm -r dist"), json!(null));
}

#[test]
fn a_file_tool_is_told_of_when_it_empties_a_file_or_replaces_pages() {
    let project = Project::committed();
    let pages = PROSE.repeat(10);
    for (number, (old, new, is_told)) in [
        (PROSE, "Something else", false),
        (&pages, &*pages.replace("three", "four"), false),
        (PROSE, "", true),
        (&pages, "Something else", true),
    ]
    .into_iter()
    .enumerate()
    {
        let path = project.write(&format!("{number}.md"), old);
        let write = project.begin("s1", "Write", json!({"file_path": path}));
        std::fs::write(path, new).unwrap();
        assert_eq!(!project.event("PostToolUse", write).is_null(), is_told, "{number}");
    }
}

#[test]
fn a_checkout_of_files_that_git_converts_is_no_loss() {
    let project = Project::committed();
    project.script("git config core.autocrlf true; git switch -q unmerged");
    assert_eq!(project.read("experiment.py"), "only on the branch\r\n");
    assert_eq!(project.unseen("git switch -q main"), json!(null));
}

#[test]
fn a_call_that_never_ends_is_told_of_at_the_next_event() {
    let project = Project::with_unsaved_work();
    project.begin("s1", "Bash", json!({"command": "./tool"}));
    project.remove("notes.md");
    holds(message(&project.prompt()), "An earlier call destroyed unsaved work (notes.md)");
}
