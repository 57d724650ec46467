//! Taking whole turns back, and whose change is whose. `tests/tools/rewind_check.py` makes up more.

use serde_json::json;

use crate::support::*;

const LINES: &str = "one\ntwo\nthree\nfour\nfive\nsix\n";

#[test]
fn each_undo_goes_one_turn_back_and_each_redo_one_forward() {
    let project = Project::with_unsaved_files();
    project.write(".git/info/exclude", "__pycache__\n");
    project.write("src/__pycache__/main.pyc", "built");
    let turns: [&[&str]; 5] = [
        &[
            "sed -i.bak s/first/second/ src/main.py docs/guide.md",
            "chmod 700 notes.md; ln -s notes.md link",
        ],
        &[
            "rm notes.md; mkdir notes.md; echo inner >notes.md/a",
            "git add -A; git commit -qm work; git tag v1",
        ],
        &["git switch -qc topic; git stash drop -q; mv src lib"],
        &[
            "git add -A; git commit -qm moved; git switch -q unmerged; echo x >README.md; git stash -q",
        ],
        &[
            "git branch -qD topic merged; git reset -q --hard HEAD~; git reflog expire --expire=now HEAD; git gc -q --prune=now",
        ],
    ];
    let mut states = vec![project.everything()];
    for scripts in turns {
        project.turn(scripts);
        states.push(project.everything());
    }
    // Neither a question nor a background agent's result is a step back.
    project.turn(&["true"]);
    project.event("UserPromptSubmit", json!({"prompt": "<task-notification>done"}));

    for state in states.iter().rev().skip(1) {
        project.ok("undo --turn --yes");
        assert_eq!(project.everything(), *state);
    }
    project.ok("undo --turn --yes").says("No turn is left");
    for state in &states[1..] {
        project.ok("redo --yes");
        assert_eq!(project.everything(), *state);
    }
    project.ok("redo --yes").says("no undo to take back");
}

#[test]
fn to_takes_back_all_since_and_everything_takes_the_users_changes_too() {
    let project = Project::with_unsaved_files();
    let before = project.everything();
    project.turn(&["echo 1 >one"]);
    let turn = project.timeline()[1]["id"].as_str().unwrap().to_owned();
    project.write("mine", "typed");
    project.turn(&["echo 2 >two", "echo 3 >three"]);

    project.ok(&format!("undo --to {} --yes", project.newest_id())).says("Made 1 change");
    project.ok(&format!("undo --to {turn} --yes")).says("Made 2 changes");
    assert_eq!(project.read("mine"), "typed");
    project.ok(&format!("undo --to {turn} --everything --yes")).says("remove      mine");
    assert_eq!(project.everything(), before);
    project.ok("redo --yes");
    assert_eq!(project.read("mine"), "typed");
}

#[test]
fn the_users_later_edit_is_merged_or_its_file_is_left() {
    let project = Project::committed();
    ["clean", "clash"].iter().for_each(|file| drop(project.write(file, LINES)));
    project.turn(&[
        "for file in clean clash; do sed s/one/ONE/ $file >new; mv new $file; done; echo x >made",
    ]);
    project.write("clean", project.read("clean").replace("six", "SIX"));
    project.write("clash", project.read("clash").replace("ONE", "mine"));
    project.write("made", "x\nand mine\n");

    project
        .run("undo --turn --yes")
        .exits(1)
        .says("merge       clean")
        .says("clash stays as it is")
        .says("made stays");
    assert_eq!(project.read("clean"), LINES.replace("six", "SIX"));
    assert_eq!(
        [project.read("clash"), project.read("made")],
        [LINES.replace("one", "mine"), "x\nand mine\n".into()]
    );
}

#[test]
fn two_sessions_calls_are_told_apart_by_what_they_name() {
    let project = Project::committed();
    let bash = |session, command: &str| project.begin(session, "Bash", json!({"command": command}));
    let long = bash("first", "./tests");
    let edit = project.begin("second", "Edit", json!({"file_path": project.path("README.md")}));
    project.write("README.md", "by the second");
    project.event("PostToolUse", edit);
    project.write("report", "by the first");
    let unseen = bash("second", "./tool");
    project.write("whose", "by either");
    [unseen, long].into_iter().for_each(|call| drop(project.event("PostToolUse", call)));

    project
        .run("undo --turn --yes")
        .exits(1)
        .says("Several sessions are open")
        .says("--session ID");
    project
        .run("undo --turn --session fir --yes")
        .exits(1)
        .says("whose stays as it is: another session's call");
    assert_eq!(
        ["README.md", "report", "whose"].map(|path| project.read(path)),
        ["by the second", "", "by either"]
    );
}

#[test]
fn a_session_that_has_ended_is_not_asked_about() {
    let project = Project::committed();
    let call = project.begin("earlier", "Bash", json!({"command": "./tool"}));
    project.write("first", "x");
    project.event("PostToolUse", call);
    project.event("SessionEnd", json!({"session_id": "earlier"}));
    project.turn(&["echo x >second"]);
    project.ok("undo --turn --yes").says("remove      second").says("Made 1 change");
}

#[test]
fn a_call_runs_as_long_as_it_may_have() {
    let bash = |input| ("Bash", input);
    for ((tool, input), ends, is_the_calls) in [
        (bash(json!({"command": "./tool"})), true, false),
        (bash(json!({"command": "./tool"})), false, true),
        (bash(json!({"command": "./server &"})), true, true),
        (bash(json!({"command": "./server", "run_in_background": true})), true, true),
        (bash(json!({"command": "pkill node"})), false, false),
    ] {
        let project = Project::committed();
        project.prompt();
        let call = project.begin("s1", tool, input.clone());
        if ends {
            project.event("PostToolUse", call);
        }
        project.write("late", "x");
        project.event("Stop", json!({}));
        project.write("after-the-turn", "x");
        project.ok("undo --turn --yes");
        assert_eq!(
            (project.read("late").is_empty(), project.read("after-the-turn")),
            (is_the_calls, "x".into()),
            "{input}"
        );
    }
}

#[test]
fn a_call_with_no_reported_end_keeps_its_changes_whatever_call_comes_next() {
    let project = Project::committed();
    let before = project.everything();
    let begin = |tool, path: &str| match tool {
        "Bash" => project.begin("s1", tool, json!({"command": "./tool"})),
        _ => project.begin("s1", tool, json!({"file_path": project.path(path)})),
    };
    for (first, next) in [("Write", "Write"), ("Write", "Bash"), ("Bash", "Write")] {
        project.prompt();
        begin(first, "README.md");
        project.write("README.md", "by the first");
        let call = begin(next, "second");
        project.write("second", "by the next");
        project.event("PostToolUse", call);
        project.event("Stop", json!({}));
        project.ok("undo --turn --yes");
        assert_eq!(project.everything(), before, "{first}, then {next}");
    }
}

#[test]
fn what_the_user_saves_while_a_call_waits_for_approval_stays_theirs() {
    let project = Project::committed();
    let mut call = project.begin("s1", "Bash", json!({"command": "./tool"}));
    project.write("README.md", "typed while the prompt was shown");
    std::thread::sleep(std::time::Duration::from_millis(2_200));
    project.write("made", "x");
    call["duration_ms"] = 10.into();
    project.event("PostToolUse", call);
    assert_eq!(project.timeline()[0]["files"], json!([project.path("made")]));
}

#[test]
fn a_subagent_belongs_to_its_turn_and_a_worktree_has_its_own() {
    let project = Project::committed();
    project.git("worktree add -b side .claude/worktrees/side").prompt();
    let tree = project.at(".claude/worktrees/side");
    for (cwd, agent) in [(&project.root, "a1"), (&tree.root, "a2")] {
        let call = json!({"agent_id": agent, "cwd": cwd, "tool_name": "Bash", "tool_input": {"command": "./tool"}});
        project.event("PreToolUse", call.clone());
        std::fs::write(cwd.join("made"), agent).unwrap();
        project.event("PostToolUse", call);
    }
    // The other worktree's commit moves a branch, and is no change of this checkout.
    project.call("./tests", || tree.script("git commit -q --allow-empty -m theirs"));
    project.ok("undo list").says("worktree side").says("(subagent)");
    project
        .ok("undo --turn --yes")
        .says("Made 1 change")
        .says("also changed .claude/worktrees/side");
    assert_eq!([project.read("made"), tree.read("made")], ["", "a2"]);
    tree.ok("undo --turn --yes").says("remove      made");
}

#[test]
fn one_branchs_files_are_not_written_onto_another() {
    let project = Project::committed();
    project.git("switch unmerged");
    project.turn(&["rm experiment.py"]);
    project.git("switch main");
    project.run("undo --turn --yes").exits(1).says("it was changed on unmerged");
    assert!(!project.path("experiment.py").exists());

    project.git("switch unmerged").git("checkout .");
    project.turn(&["git rm -q experiment.py; git commit -qm gone"]);
    project.git("switch main");
    project
        .run("undo --turn --yes")
        .exits(1)
        .says("restore     branch unmerged")
        .says("experiment.py stays");
    assert_eq!(project.shell("git status --short", "").stdout, "");

    project.turn(&["git switch -q unmerged"]);
    project.git("switch merged");
    let before = project.everything();
    project.run("undo --turn --yes").exits(1).says("has been switched again");
    assert_eq!(project.everything(), before);
}

#[test]
fn a_commit_of_the_users_keeps_its_branch_and_its_new_repository() {
    let project = Project::committed();
    project.turn(&["git commit -q --allow-empty -m agents; git init -q inner; echo x >inner/a"]);
    project.script("git commit -q --allow-empty -m mine; echo mine >inner/b");
    let before = project.everything();
    project.run("undo --turn --yes").exits(1).says("branch main stays").says("inner stays");
    assert_eq!(project.everything(), before);
}

#[test]
fn a_push_is_named_as_staying() {
    let project = Project::committed();
    project.script(
        "git clone -q --bare . ../remote.git; git remote add origin ../remote.git; git fetch -q",
    );
    project.turn(&["git commit -q --allow-empty -m work", "git push -q origin main"]);
    project.call("npm publish", || {});
    project
        .ok("undo --turn --yes")
        .says("cannot take back a push to origin/main")
        .says("a published package");
}

#[test]
fn a_folder_that_is_no_repository_has_turns_too() {
    let project = Project::new();
    project.remove(".git");
    project.write("essay.md", "mine");
    let before = project.everything();
    project.turn(&["echo theirs >essay.md; git init -q; git add -A; git commit -qm first"]);
    let after = project.everything();
    project.ok("undo --turn --yes").says("remove      the repository");
    assert_eq!(project.everything(), before);
    project.ok("redo --yes");
    assert_eq!(project.everything(), after);
}

#[cfg(target_os = "linux")]
#[test]
fn the_order_of_turns_is_not_the_clocks() {
    let project = Project::committed();
    project.turn(&["echo 1 >first"]);
    project.days_ahead.set(-1);
    project.turn(&["echo 2 >second"]);
    assert_eq!(project.timeline()[0]["files"], json!([project.path("second")]));
    project.ok("undo --turn --yes").says("remove      second");
}

#[test]
fn what_an_undo_left_is_not_forgotten() {
    let project = Project::committed();
    project.git("switch unmerged");
    let before = project.shell("git rev-parse unmerged", "").stdout;
    project.turn(&["git reset -q --hard HEAD~"]);
    project.ok("undo --yes").says("branch unmerged-restored-");
    project.ok("undo --turn --yes").says("restore     branch unmerged");

    project.turn(&["echo 1 >one; git add one; git commit -qm one"]);
    let first = project.newest_id();
    project.turn(&["git commit -q --allow-empty -m two"]);
    project.run(&format!("undo {first} --yes")).exits(1).says("branch unmerged stays");
    project.ok(&format!("undo --to {first} --yes"));
    assert_eq!(project.shell("git rev-parse unmerged; git status --short", "").stdout, before);
}

#[test]
fn an_interrupted_call_ends_with_its_undo_and_blocks_no_other_session() {
    let project = Project::committed();
    project.prompt();
    project.begin("s1", "Bash", json!({"command": "./tool"}));
    project.write("made", "x");
    project.ok("undo --turn --yes").says("remove      made");
    project.write("mine", "typed afterwards");
    project.ok("undo --turn --yes").says("No turn is left");

    project.begin("killed", "Bash", json!({"command": "./tool"}));
    project.turn(&["echo x >later"]);
    project.event("SessionEnd", json!({"session_id": "killed"}));
    project.ok("undo --turn --yes").says("remove      later");
}
