//! How long checkpoints are kept.
#![cfg(target_os = "linux")]

use serde_json::{Value, json};

use crate::support::work::*;
use crate::support::*;

fn start_on(day: i64, project: &Project) -> Value {
    project.days_ahead.set(day);
    project.event("SessionStart", json!({"session_id": format!("day-{day}")}))
}

#[test]
fn age_counts_days_of_use_and_an_only_copy_gets_a_notice() {
    let project = Project::with_unsaved_work();
    project.unseen("echo edited >>.env");
    project.unseen("rm notes.md drafts/0.md; git branch -qD unmerged");
    let id = project.newest_id();
    project.script("git reflog expire --expire=now --all; git gc -q --prune=now");
    let has = |name: &str| !project.copies_of(&format!("unsaved {name}\n")).is_empty();

    // A long absence is one day of use.
    for day in [100, 101, 102, 103, 104, 105] {
        assert_eq!((start_on(day, &project), has(".env")), (Value::Null, true));
    }
    let notice = start_on(106, &project);
    holds(message(&notice), "drafts/0.md, notes.md) will be deleted after 3 more days of use");
    holds(message(&notice), &format!("`hookhost undo {id}`"));
    assert_eq!((has(".env"), has("notes.md")), (false, true));

    assert_eq!([start_on(107, &project), start_on(108, &project)], [Value::Null, Value::Null]);
    project.ok(&format!("undo {id} --yes")).says("bring back  branch unmerged");
    assert_eq!(project.read("notes.md"), "unsaved notes.md\n");

    // Expiry goes on once checkpoints are switched off.
    project.policy("");
    (109..116).for_each(|day| drop(start_on(day, &project)));
    assert!(project.timeline().is_empty() && !has("notes.md") && !has("data/app.db"));
}

#[test]
fn another_projects_days_do_not_count() {
    let project = Project::with_unsaved_work();
    project.unseen("echo edited >>.env");
    project.write("~/code/other/notes.md", "theirs");
    (1..10).for_each(|day| drop(start_on(day, &project.at("~/code/other"))));
    project.ok("undo --turn --yes").says("restore     .env");
}

#[test]
fn what_an_undo_overwrote_gets_a_notice_too() {
    let project = Project::with_unsaved_files();
    project.turn(&["echo theirs >made"]);
    project.write("mine", "typed later");
    project.ok("undo --turn --everything --yes");
    (1..7).for_each(|day| drop(start_on(day, &project)));
    holds(message(&start_on(7, &project)), "(mine) will be deleted");
    project.ok("undo mine --yes");
    assert_eq!(project.read("mine"), "typed later");
}
