//! Each layout that git can make has one store, outside its git folder, and guarded alike.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use serde_json::json;

use crate::support::records::*;
use crate::support::*;

struct Layout {
    /// Arguments for git, which runs in a plain repository.
    steps: &'static [&'static str],
    checkouts: [&'static str; 2],
    git_folder: &'static str,
    state: &'static str,
}

const LAYOUTS: [Layout; 5] = [
    Layout {
        steps: &["clone . ~/one", "-C ~/one worktree add ~/two"],
        checkouts: ["~/one", "~/two"],
        git_folder: "~/one/.git",
        state: "~/one/.claude-state",
    },
    Layout {
        steps: &[
            "clone --bare . ~/repo.git",
            "-C ~/repo.git worktree add ~/one",
            "-C ~/repo.git worktree add ~/two",
        ],
        checkouts: ["~/one", "~/two"],
        git_folder: "~/repo.git",
        state: "~/repo.git.claude-state",
    },
    Layout {
        steps: &["clone --separate-git-dir ~/meta . ~/one", "-C ~/one worktree add ~/two"],
        checkouts: ["~/one", "~/two"],
        git_folder: "~/meta",
        state: "~/one/.claude-state",
    },
    Layout {
        steps: &[
            "clone . ~/library",
            "submodule add ~/library vendor",
            "-C vendor worktree add ~/two",
        ],
        checkouts: ["vendor", "~/two"],
        git_folder: ".git/modules/vendor",
        state: "vendor/.claude-state",
    },
    Layout {
        steps: &[
            "init --separate-git-dir ~/meta ~/one",
            "-C ~/one commit --allow-empty -m first",
            "-C ~/one worktree add ~/one/.claude/worktrees/two",
        ],
        checkouts: ["~/one", "~/one/.claude/worktrees/two"],
        git_folder: "~/meta",
        state: "~/one/.claude-state",
    },
];

fn lay_out(layout: &Layout) -> (Project, [Project; 2]) {
    let project = Project::with_repository();
    for step in layout.steps {
        project.git(step);
    }
    let checkouts = layout.checkouts.map(|checkout| project.at(checkout));
    (project, checkouts)
}

fn stores(project: &Project) -> Vec<PathBuf> {
    let files = files_under(&project.home);
    let in_store = |file: &PathBuf| {
        let is_store =
            |folder: &&std::path::Path| folder.to_str().unwrap().ends_with(".claude-state");
        file.ancestors().find(is_store).map(PathBuf::from)
    };
    let mut stores: Vec<_> = files.iter().filter_map(in_store).collect();
    stores.dedup();
    stores
}

fn hold_session(checkout: &Project, session: &str) {
    checkout.say(session, prompt(0, &format!("words of {session}")));
    checkout.quiet("SessionEnd", session);
}

#[test]
fn all_checkouts_share_one_store() {
    for layout in &LAYOUTS {
        let (project, [one, two]) = lay_out(layout);
        hold_session(&one, "first");
        hold_session(&two, "second");
        let parents: Vec<_> =
            stores(&project).iter().map(|store| store.with_file_name("")).collect();
        assert_eq!(parents, [project.path("~/.claude/hookhost-state")]);
        project.keep_state_in_checkout();
        two.ok("archive list");
        assert_eq!(stores(&project), [project.path(layout.state)]);
        one.ok("archive search 'words of'").says("first").says("second");
        two.ok("archive search 'words of'").says("first").says("second");
    }
}

#[test]
fn the_other_checkout_is_inside_and_the_git_folder_is_guarded() {
    for layout in &LAYOUTS {
        let (project, [one, two]) = lay_out(layout);
        // git keeps no record of a separate git folder's checkout, so one session must show it.
        hold_session(&one, "first");
        let git_folder = project.path(layout.git_folder);
        let write = |path: PathBuf| two.tool("Write", json!({"file_path": path, "content": ""}));
        assert_eq!(verdict(&write(one.path("notes.md"))), "none", "{}", layout.git_folder);
        assert_ne!(verdict(&write(git_folder.join("hooks/pre-commit"))), "none");
        assert_ne!(verdict(&two.bash(&format!("rm -rf {}/objects", git_folder.display()))), "none");

        let hook = git_folder.join("hooks/pre-commit");
        one.probe(json!([["append", hook, "x"]]), "write = \"{home}/**\"");
        assert_eq!(one.outcomes(), ["denied"], "{}", layout.git_folder);
    }
}

#[test]
fn a_store_that_the_first_release_put_in_the_git_folder_is_found() {
    for layout in &LAYOUTS[1..] {
        let (project, [one, two]) = lay_out(layout);
        project.keep_state_in_checkout();
        hold_session(&one, "misplaced");
        let former = project.path(layout.git_folder).join(".claude-state");
        fs::rename(project.path(layout.state), &former).unwrap();
        two.ok("archive search 'words of'").says("misplaced");

        // Both places can hold sessions.
        fs::rename(project.path(layout.state), project.path("~/aside")).unwrap();
        hold_session(&one, "in-place");
        fs::rename(project.path("~/aside"), &former).unwrap();
        one.ok("archive search 'words of'").says("misplaced").says("in-place");
        one.ok("archive verify");
        assert_eq!(stores(&project), [project.path(layout.state)]);
    }
}

#[test]
fn a_store_that_a_branch_ships_is_not_taken_in() {
    let project = Project::with_repository();
    project.write("src/.claude-state/safeguards.json", "{}");
    fs::set_permissions(project.path("src/.claude-state"), fs::Permissions::from_mode(0o755))
        .unwrap();
    hold_session(&project.at("src"), "s1");
    assert_eq!(project.read("src/.claude-state/safeguards.json"), "{}");
}

#[test]
fn a_stale_worktree_record_opens_no_folder() {
    let project = Project::with_repository();
    project.git("worktree add ~/tree");
    fs::remove_dir_all(project.path("~/tree")).unwrap();
    project.git("init ~/tree");
    let write = json!({"file_path": project.path("~/tree/a"), "content": ""});
    assert_eq!(verdict(&project.tool("Write", write)), "ask");
}

#[test]
fn the_end_of_a_session_whose_worktree_has_gone_is_archived() {
    for catch_up in ["archive import", "the next session"] {
        let project = Project::with_repository();
        let worktree = project.git("worktree add ~/tree").at("~/tree");
        worktree.say("s1", prompts(0..1));
        worktree.quiet("Stop", "s1");
        worktree.say("s1", prompts(1..3));
        project.git("worktree remove ~/tree");
        match catch_up {
            "archive import" => drop(project.ok(catch_up)),
            _ => project.quiet("SessionStart", "s2"),
        }
        assert_eq!(project.archived("s1"), prompts(0..3), "{catch_up}");
    }
}
