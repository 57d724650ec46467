//! Undos among worktrees, inner repositories, sparse checkouts and locked folders.

use crate::support::work::*;
use crate::support::*;

#[test]
fn a_new_worktree_goes_with_its_branch_and_a_copy_of_one_spares_the_original() {
    let project = Project::committed();
    project.git("worktree add ../tree");
    let everything = || {
        project.everything() + &project.shell("git worktree list; git -C ../tree status", "").stdout
    };
    let before = everything();
    project.prompt();
    project.unseen("git worktree add -q -b new ../new");
    project.call("cp -r ../tree ../copy", || project.script("cp -r ../tree ../copy"));
    let after = everything();
    project.ok("undo --turn --yes");
    assert_eq!(everything(), before);
    assert!(!project.path("../copy").exists());
    project.ok("redo --yes");
    assert_eq!(everything(), after);
}

#[test]
fn another_worktree_keeps_its_branch_and_its_stash() {
    let project = Project::committed();
    project.git("worktree add ../tree");
    let tree = project.at("~/code/tree");
    project.call("./tool", || {
        project.git("branch feature");
        tree.script("echo theirs >README.md; git stash -q");
    });
    std::thread::sleep(std::time::Duration::from_millis(50));
    project.prompt();
    tree.git("switch feature");
    project.run("undo --turn --yes").exits(1).says("another worktree has it checked out");
    tree.script("git stash pop -q; git log -1");
}

#[test]
fn what_a_call_names_in_another_worktree_comes_back() {
    let project = Project::committed();
    project
        .git("worktree add .claude/worktrees/busy")
        .write(".claude/worktrees/busy/wip.py", "unsaved");
    let line = "cd .claude/worktrees/busy && git clean -fdq";
    holds(message(&project.call(line, || project.script(line))), "busy/wip.py");
    project.ok("undo --yes");
    assert_eq!(project.read(".claude/worktrees/busy/wip.py"), "unsaved");
}

#[test]
fn an_inner_repository_that_was_mended_or_has_a_new_branch_stays() {
    let project = Project::committed();
    project.script("git clone -q . broken; mv broken/.git/HEAD ../HEAD");
    project.turn(&["mv ../HEAD broken/.git/HEAD; git clone -q . lib"]);
    project.script(
        "cd lib; git switch -qc mine; git commit -q --allow-empty -m mine; git switch -q -",
    );
    project.run("undo --turn --yes").exits(1).says("lib stays");
    project
        .script("git -C broken rev-parse -q --verify main; git -C lib rev-parse -q --verify mine");
}

#[test]
fn a_sparse_checkout_shrinks_again_without_a_deletion() {
    let project = Project::committed();
    project.git("sparse-checkout set --sparse-index docs");
    project.turn(&["git sparse-checkout add src"]);
    project.ok("undo --turn --yes");
    assert_eq!(
        project.shell("git status --short; ls", "").stdout,
        "README.md\ndebug.log\ndist\ndocs\nnode_modules\n"
    );
}

#[test]
fn a_calls_marker_hides_no_file_that_was_there() {
    let project = Project::with_unsaved_work();
    project.unseen("mkdir drafts/lib; echo tool >drafts/lib/site.py; touch drafts/pyvenv.cfg");
    assert!(project.copies_of("tool\n").is_empty());
    holds(message(&project.unseen("rm -r drafts")), "drafts/0.md");
}

#[test]
fn a_locked_folder_is_written_into_and_locked_again() {
    let project = Project::with_unsaved_files();
    project.script("chmod 555 drafts");
    project.turn(&["echo other >drafts/0.md; chmod 000 docs"]);
    project.ok("undo --turn --yes");
    project
        .shell("cat drafts/0.md; ls -ld docs drafts; chmod 755 drafts", "")
        .says("unsaved")
        .says("drwxr-xr-x")
        .says("dr-xr-xr-x");
}

#[test]
fn a_deleted_project_is_found_from_the_folder_around_it() {
    let project = Project::with_unsaved_work();
    let code = project.at("~/code");
    project.begin("s1", "Bash", serde_json::json!({"command": "./tool"}));
    code.script("rm -rf app");
    let said = code.ok("undo").says("An earlier checkout at app").stdout;
    code.ok(&format!("{} --yes", said.split('`').nth(1).unwrap().trim_start_matches("hookhost ")));
    project.shell("git log --oneline; cat notes.md", "").says("first").says("unsaved notes.md");
}

#[test]
fn the_flags_of_the_index_come_back_even_for_a_file_that_is_gone() {
    let project = Project::committed();
    project.script("echo x >gone; echo x >'odd *'; chmod +x gone; git add -N gone odd*; rm gone");
    project
        .git("update-index --assume-unchanged README.md")
        .git("update-index --skip-worktree docs/guide.md");
    let before = project.everything();
    project.turn(&["rm .git/index; git reset -q"]);
    project.ok("undo --turn --yes");
    assert_eq!(project.everything(), before);
}

#[test]
fn a_file_tools_write_is_taken_back_under_each_of_the_files_names() {
    let project = Project::committed();
    project.script("ln README.md docs/same.md");
    project.prompt();
    let write =
        project.begin("s1", "Write", serde_json::json!({"file_path": project.path("README.md")}));
    project.write("README.md", "rewritten");
    project.event("PostToolUse", write);
    project.ok("undo --turn --yes");
    assert_eq!(project.read("docs/same.md"), "first README.md\n");
}
