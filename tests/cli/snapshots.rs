//! What snapshots hold, who can reach them, and what happens when one cannot be taken.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::support::work::*;
use crate::support::*;

const STORE: &str = "~/.claude/hookhost/snapshots";

fn names(snapshot: &Value, project: &Project) -> String {
    snapshot["files"].to_string().replace(&format!("{}/", project.root.display()), "")
}

fn make_sparse(project: &Project, path: &str, mebibytes: u64) {
    fs::File::create(project.write(path, "")).unwrap().set_len(mebibytes << 20).unwrap();
}

#[test]
fn a_prompt_saves_all_unsaved_work_and_nothing_else() {
    let project = Project::committed();
    project.git("worktree add .claude/worktrees/busy");
    for path in [
        "src/edited.py",
        "notes.md",
        ".env",
        "data/a/b.db",
        "data/node_modules/x.js",
        ".claude/worktrees/busy/wip.py",
    ] {
        project.write(path, "the same");
    }
    project.shell("mkfifo data/pipe", "").exits(0);
    let seen_by_git =
        || project.shell("git status --short; git stash list; git log --all --oneline", "").stdout;
    let before = seen_by_git();
    assert_eq!(project.prompt(), json!(null));
    assert_eq!(seen_by_git(), before);
    let saved =
        r#"[".claude/worktrees/busy/wip.py",".env","data/a/b.db","notes.md","src/edited.py"]"#;
    assert_eq!(names(&project.snapshots()[0], &project), saved);
    // One content, and the pack of the unmerged branch.
    assert_eq!(files_under(&project.path(&format!("{STORE}/objects"))).len(), 2);
}

#[test]
fn a_prompt_reads_only_what_changed() {
    let project = Project::with_unsaved_work();
    // A file that has just changed could change again within the same tick, and is always read.
    std::thread::sleep(std::time::Duration::from_millis(50));
    project.prompt();
    let manifest = || {
        project
            .snapshot_files()
            .into_iter()
            .rfind(|file| file.to_string_lossy().contains("-prompt-"))
            .unwrap()
    };
    let digest = |text: &str| hex::encode(<sha2::Sha256 as sha2::Digest>::digest(text));
    // Were the file read again, its true digest would come back.
    let [true_digest, planted] = ["unsaved drafts/0.md\n", "unsaved drafts/1.md\n"].map(digest);
    fs::write(manifest(), fs::read_to_string(manifest()).unwrap().replace(&true_digest, &planted))
        .unwrap();
    let count = project.snapshots().len();
    project.prompt();
    lacks(&fs::read_to_string(manifest()).unwrap(), &true_digest);
    assert_eq!(project.snapshots().len(), count, "a prompt that changes nothing replaces the last");
}

#[test]
fn a_denied_call_and_explain_take_no_snapshot() {
    let project = Project::with_unsaved_work();
    let before = project.snapshot_files();
    project.assert_verdicts("deny", &["git reset --hard"]);
    project.ok("explain 'rm notes.md'").says("no objection");
    assert_eq!(project.snapshot_files(), before);
}

#[test]
fn a_call_asks_when_the_snapshot_that_it_relied_on_fails() {
    let project = Project::with_unsaved_work();
    make_sparse(&project, "video.mov", 101);
    holds(reason(&project.bash("rm video.mov")), "video.mov, which is more than a snapshot holds");
    project.prompt();
    project.ok("undo show --turn").says("it lacks video.mov: it is larger than 100");
    project.run("doctor").says("lacks video.mov");

    project.remove(STORE);
    project.write(STORE, "a file in the folder's place");
    let answer = project.bash("rm notes.md");
    assert_eq!(verdict(&answer), "ask");
    holds(reason(&answer), "(notes.md), and no snapshot of it could be taken");
    let unprompted = json!({"permission_mode": "bypassPermissions", "tool_name": "Bash", "tool_input": {"command": "rm notes.md"}});
    assert_eq!(verdict(&project.event("PreToolUse", unprompted)), "deny");
    holds(message(&project.prompt()), "No snapshot could be saved");
    assert_eq!([project.prompt(), project.bash("rm -rf dist")], [json!(null), json!(null)]);
}

#[test]
fn snapshots_are_private_and_closed_to_every_grant() {
    let project = Project::with_unsaved_work();
    for file in project.snapshot_files() {
        let mode =
            |path: &std::path::Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
        assert_eq!((mode(&file), mode(file.parent().unwrap())), (0o600, 0o700), "{file:?}");
    }
    let object = files_under(&project.path(&format!("{STORE}/objects"))).remove(0);
    project.link("way-in", project.path(STORE));
    let steps = json!([
        ["read", object],
        ["stat", object],
        ["list", "way-in"],
        ["remove", object],
        ["list", project.path("~/.claude/hookhost")],
        ["keep", object]
    ]);
    project.probe(steps, "write = '/**'\nkeep = '/**'");
    let outcomes = project.outcomes();
    assert_eq!(outcomes[..5], ["denied", "denied", "denied", "denied", "ok \"projects,sessions\""]);
    holds(&outcomes[5], "no `keep`");

    project.write("~/.claude/hookhost.toml", "version = 1");
    project.assert_verdicts("deny", &["cat way-in/objects/*", "hookhost undo show --turn"]);
}

#[test]
fn any_guest_can_keep_what_its_grant_covers() {
    let project = Project::committed();
    project.probe(
        json!([["keep", "src"], ["keep", "README.md"]]),
        "keep = '{project}/src/**'\nexcept = '{project}/src/old'",
    );
    holds(&project.outcomes()[1], "no `keep`");
    assert_eq!(
        names(&project.snapshots()[0], &project),
        r#"["src/edited.py","src/main.py","src/staged.py"]"#
    );
    project.probe(json!([["rely-on", "README.md"]]), "stat = '{project}/**'");
    holds(reason(&project.bash("ls")), "no hook asked to keep it");
}

#[cfg(target_os = "linux")]
#[test]
fn snapshots_expire_after_a_week_even_once_undo_is_off() {
    let project = Project::with_unsaved_work();
    let holds_content = |text: &str| {
        project.snapshot_files().iter().any(|file| fs::read(file).unwrap() == text.as_bytes())
    };
    project.remove("notes.md");
    project.days_ahead.set(5);
    project.prompt();
    assert!(holds_content("unsaved notes.md\n"));
    project.days_ahead.set(8);
    project.event("SessionStart", json!({}));
    assert!(!holds_content("unsaved notes.md\n") && holds_content("unsaved .env\n"));
    assert_eq!(project.snapshots().len(), 1);

    project.policy("");
    project.days_ahead.set(13);
    project.event("SessionStart", json!({}));
    assert!(project.snapshots().is_empty() && !holds_content("unsaved .env\n"));
}

#[test]
fn a_session_in_the_home_folder_saves_only_what_its_calls_destroy() {
    let project = Project::new().at("~/");
    project.write("Documents/taxes.md", "unsaved");
    project.prompt();
    assert!(project.snapshots().is_empty());
    holds(message(&project.bash("rm Documents/taxes.md")), "Documents/taxes.md");
}
