//! What checkpoints hold, who can reach them, and what happens when one cannot be taken.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::support::work::*;
use crate::support::*;

const STORE: &str = "~/.claude/hookhost/snapshots";

#[test]
fn only_evidence_leaves_a_folder_out_and_git_shows_no_change() {
    let project = Project::committed();
    project.git("worktree add .claude/worktrees/busy");
    project.write("vendor/node_modules/tracked.js", "committed");
    project.git("add -f vendor").git("commit -m vendor");
    let saved =
        ["src/edited.py", ".env", "build/key", "env/prod", "vendor/node_modules/tracked.js"];
    let left_out = [
        "data/node_modules/x.js",
        "out/x.o",
        "py/lib.py",
        ".jj/op",
        ".claude/worktrees/busy/wip.py",
    ];
    for path in saved.iter().chain(&left_out).chain(&["out/CACHEDIR.TAG", "py/pyvenv.cfg"]) {
        project.write(path, format!("in {path}"));
    }
    project.script("mkfifo data/pipe");
    let (before, git_files) =
        (project.shell("git status --short", "").stdout, files_under(&project.path(".git")));
    assert_eq!(project.prompt(), json!(null));
    let copies = |path: &str| project.copies_of(&format!("in {path}")).len();
    assert_eq!((saved.map(copies), left_out.map(copies)), ([1; 5], [0; 5]));
    assert!(project.copies_of("first README.md\n").is_empty(), "git has a clean file");
    let mut now = files_under(&project.path(".git"));
    now.retain(|file| !file.ends_with("hookhost-id"));
    assert_eq!((project.shell("git status --short", "").stdout, now), (before, git_files));
}

#[test]
fn an_unchanged_file_is_not_read_again_and_a_disguised_change_is_found() {
    let project = Project::with_unsaved_files();
    // A file that has just changed could change again within the same tick, and is always read.
    std::thread::sleep(std::time::Duration::from_millis(50));
    project.prompt();
    fs::remove_file(&project.copies_of("unsaved .env\n")[0]).unwrap();
    project
        .turn(&["cp -p notes.md ../was; tr a-z A-Z <../was >notes.md; touch -r ../was notes.md"]);
    assert!(project.copies_of("unsaved .env\n").is_empty());
    assert_eq!(project.timeline()[0]["files"], json!([project.path("notes.md")]));
}

#[test]
fn a_call_that_only_reads_and_explain_look_at_nothing() {
    let project = Project::with_unsaved_work();
    let stored =
        || Vec::from_iter(project.snapshot_files().iter().map(|file| fs::read(file).unwrap()));
    let before = stored();
    project.write("unseen.md", "by the user");
    #[rustfmt::skip]
    let reading = [
        "ls -la | head", "git status && git diff", "sed -n 1,5p notes.md", "grep -rn x . 2>/dev/null", "git branch -a",
        "cd src && find . -name '*.py' | xargs wc -l",
    ];
    reading.iter().for_each(|line| drop(project.call(line, || {})));
    project.event(
        "PostToolUse",
        project.begin("s1", "Read", json!({"file_path": project.path("notes.md")})),
    );
    project.ok("explain 'rm notes.md'").says("no objection");
    assert_eq!(stored(), before);

    #[rustfmt::skip]
    let writing = [
        "ls > out", "sed -n 'w out' notes.md", "git branch new", "git diff --output=out", "sort -o out notes.md",
        "find . -exec ./tool {} +", "cat $(./tool)", "uniq a b", "awk '{ print > \"out\" }' notes.md",
    ];
    for line in writing {
        let before = stored();
        project.bash(line);
        assert_ne!(stored(), before, "{line}");
    }
}

#[test]
fn what_does_not_fit_is_said_once_and_deleting_it_asks() {
    let project = Project::with_unsaved_work();
    let grow = || fs::File::create(project.path("video.mov")).unwrap().set_len(513 << 20).unwrap();
    holds(message(&project.call("./record", grow)), "No undo can bring back video.mov");
    assert_eq!(project.prompt(), json!(null));
    project.run("doctor").says("lacks video.mov");
    holds(
        reason(&project.bash("rm video.mov")),
        "video.mov, which is more than a checkpoint holds",
    );
    project.write(".git/index.lock", "");
    project.assert_verdicts("ask", &["rm video.mov"]);
    project.remove(".git/index.lock");

    holds(message(&project.unseen("rm video.mov")), "There is no copy of it");
    project.run("undo --turn --yes").exits(1).says("video.mov stays as it is: there is no copy");
}

#[test]
fn a_call_asks_when_the_copy_that_it_relied_on_fails() {
    let project = Project::with_unsaved_work();
    project.remove(STORE);
    project.write(STORE, "a file in the folder's place");
    let answer = project.bash("rm notes.md");
    assert_eq!(verdict(&answer), "ask");
    holds(reason(&answer), "(notes.md), and no copy of it could be made");
    let unprompted = json!({"permission_mode": "bypassPermissions", "tool_name": "Bash", "tool_input": {"command": "rm notes.md"}});
    assert_eq!(verdict(&project.event("PreToolUse", unprompted)), "deny");
    holds(message(&project.prompt()), "No checkpoint could be saved");
    assert_eq!([project.prompt(), project.bash("rm -rf dist")], [json!(null), json!(null)]);
}

#[test]
fn a_store_that_a_power_cut_has_zeroed_is_written_again() {
    let project = Project::with_unsaved_work();
    for file in
        project.snapshot_files().iter().filter(|file| file.parent().unwrap().ends_with("objects"))
    {
        fs::write(file, vec![0; fs::read(file).unwrap().len()]).unwrap();
    }
    project.call("rm notes.md", || project.remove("notes.md"));
    project.ok("undo --yes");
    assert_eq!(project.read("notes.md"), "unsaved notes.md\n");
}

#[test]
fn after_a_restart_a_damaged_copy_is_made_again_before_any_call_needs_it() {
    let project = Project::with_unsaved_files();
    std::thread::sleep(std::time::Duration::from_millis(50));
    project.turn(&[]);
    fs::write(&project.copies_of("unsaved notes.md\n")[0], "zeroed").unwrap();
    let ledger = format!("{STORE}/ledger.json");
    let mut last_pass: serde_json::Value = serde_json::from_str(&project.read(&ledger)).unwrap();
    last_pass["last_pass"] = "2000-01-01T00:00:00Z".into();
    project.write(&ledger, last_pass.to_string());
    project.turn(&["rm notes.md"]);
    project.ok("undo --yes");
    assert_eq!(project.read("notes.md"), "unsaved notes.md\n");
}

/// Rewrites the log as if its scans had been slow.
fn make_slow(project: &Project) {
    let log =
        project.snapshot_files().into_iter().find(|file| file.ends_with("log.jsonl")).unwrap();
    fs::write(
        &log,
        fs::read_to_string(&log).unwrap().replace(r#""window""#, r#""slow_scans":2,"window""#),
    )
    .unwrap();
}

#[test]
fn a_call_keeps_its_changes_in_a_checkout_that_is_or_becomes_slow() {
    for (is_slow_before, ends) in [(false, true), (false, false), (true, false)] {
        let project = Project::with_unsaved_work();
        let before = project.everything();
        if is_slow_before {
            make_slow(&project);
        }
        let call = project.begin("s1", "Bash", json!({"command": "./tool"}));
        if !is_slow_before {
            make_slow(&project);
        }
        project.write("made", "x");
        if ends {
            project.event("PostToolUse", call);
        }
        project.begin("s1", "Write", json!({"file_path": project.path("next")}));
        project.event("Stop", json!({}));
        project.ok("undo --turn --yes");
        assert_eq!(project.everything(), before, "slow before: {is_slow_before}, ends: {ends}");
    }
}

#[test]
fn a_slow_checkout_is_scanned_only_at_the_ends_of_a_turn() {
    let project = Project::with_unsaved_work();
    make_slow(&project);
    project.run("doctor").says("too slow to scan on each call");
    assert_eq!(project.unseen("rm notes.md; echo new >made"), json!(null));
    assert!(project.copies_of("new\n").is_empty());
    holds(message(&project.event("Stop", json!({}))), "notes.md");
    project.ok("undo --turn --yes").says("Made 2 changes");
}

#[test]
fn a_denied_call_has_nothing_outside_the_project_copied() {
    let project = Project::with_unsaved_work();
    project.write("~/.ssh/id_ed25519", "a key");
    project.assert_verdicts("deny", &["rm -rf ~/.ssh; git reset --hard"]);
    assert!(project.copies_of("a key").is_empty());
}

#[test]
fn snapshots_are_private_and_closed_to_every_grant() {
    let project = Project::with_unsaved_work();
    for file in project.snapshot_files() {
        let mode =
            |path: &std::path::Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
        assert_eq!((mode(&file), mode(file.parent().unwrap())), (0o600, 0o700), "{file:?}");
    }
    let object = project.copies_of("unsaved .env\n").remove(0);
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
    assert_eq!(outcomes[..5], ["denied", "denied", "denied", "denied", "ok \"projects\""]);
    holds(&outcomes[5], "no `keep`");

    project.write("~/.claude/hookhost.toml", "version = 1");
    project.assert_verdicts("deny", &["cat way-in/timelines/*", "hookhost undo show --turn"]);
}

#[test]
fn any_guest_can_keep_what_its_grant_covers() {
    let project = Project::committed();
    project.probe(
        json!([["keep", "src"], ["keep", "README.md"]]),
        "keep = '{project}/src/**'\nexcept = '{project}/src/old'",
    );
    holds(&project.outcomes()[1], "no `keep`");
    let copies = ["src/main.py", "src/old/a.py", "README.md"]
        .map(|path| project.copies_of(&format!("first {path}\n")).len());
    assert_eq!(copies, [1, 0, 0]);
    project.remove("src/main.py");
    project.ok("undo --yes").says("bring back  src/main.py");

    project.probe(json!([["rely-on", "README.md"]]), "stat = '{project}/**'");
    holds(reason(&project.bash("ls")), "no hook may keep it");
}

#[test]
fn a_session_in_the_home_folder_saves_only_what_its_calls_name() {
    let project = Project::new().at("~/");
    project.write("Documents/taxes.md", "unsaved");
    project.prompt();
    assert!(project.copies_of("unsaved").is_empty());
    let told = project.call("rm Documents/taxes.md", || project.remove("Documents/taxes.md"));
    holds(message(&told), "Documents/taxes.md");
    project.ok("undo --turn --yes");
    assert_eq!(project.read("Documents/taxes.md"), "unsaved");
}
