//! The archiver under crashes, full disks, races and damage.

use std::fs;

use hookhost_sdk::testing::with_host;
use rustix::process::{Resource, getrlimit, setrlimit};
use serde_json::json;

use crate::support::records::*;
use crate::support::*;

/// Fails `work` at its first change to a file, then at its second, and so on. `check` runs once
/// the disk works again.
fn at_every_point(
    set_up: impl Fn(&Project),
    work: impl Fn(&Project) -> bool,
    check: impl Fn(&Project),
) {
    for changes in 0.. {
        let project = Project::native();
        set_up(&project);
        with_host(|host| host.changes_left = Some(changes));
        let has_finished = work(&project);
        with_host(|host| host.changes_left = None);
        check(&project);
        project.ok("archive verify");
        if has_finished {
            return assert!(changes > 3);
        }
    }
}

fn ends(project: &Project) -> bool {
    native::event(project, &project.payload("SessionEnd", json!({}))).is_ok()
}

#[test]
fn a_failure_at_any_write_loses_and_repeats_nothing() {
    for is_first in [true, false] {
        let set_up = |project: &Project| {
            project.say("s1", prompts(0..2));
            if !is_first {
                project.quiet("Stop", "s1");
            }
            project.say("s1", prompts(2..5));
            project.say("s1/subagents/agent-a1", prompts(0..2));
        };
        at_every_point(set_up, ends, |project| {
            project.say("s1", prompts(5..6));
            assert!(ends(project));
            assert_eq!(
                (project.archived("s1"), project.archived("a1")),
                (prompts(0..6), prompts(0..2))
            );
            assert_eq!(
                (
                    &project.meta("s1")["message_count"],
                    project.meta("s1")["subagents"].as_array().unwrap().len()
                ),
                (&json!(6), 1)
            );
            assert_eq!(project.stored("archive-index.json")["subagent_sessions"]["count"], 1);
        });
    }
}

#[test]
fn half_a_line_that_a_failed_run_copied_gives_way_to_the_whole() {
    let line = prompt(2, &format!("use {} to log in", secret(1)));
    let in_secret = line.find("ghp_").unwrap() + 10;
    let expected = prompts(0..1) + &line.replace(&secret(1), "***REDACTED***") + &prompts(3..4);
    for cut in [5, in_secret, line.len() - 5] {
        for event_between in [None, Some("Stop"), Some("SessionEnd")] {
            let set_up = |project: &Project| {
                project.say("s1", prompts(0..1));
                project.quiet("Stop", "s1");
                project.say("s1", &line[..cut]);
            };

            at_every_point(set_up, ends, |project| {
                if let Some(event) = event_between {
                    project.quiet(event, "s1");
                }
                project.say("s1", line[cut..].to_owned() + &prompts(3..4));
                assert!(ends(project));
                assert_eq!(project.archived("s1"), expected, "cut at {cut}, {event_between:?}");
            });
        }
    }
}

/// More than one batch, so that an event with no time left cannot read it all.
fn long_history() -> String {
    (100..112).map(|number| prompt(number, &"word ".repeat(20_000))).collect()
}

#[test]
fn no_failure_at_an_unfinished_line_makes_the_next_event_read_everything() {
    let (history, line) = (long_history(), prompts(0..1));
    for cut in [20, line.len() - 1] {
        for is_copied_before in [false, true] {
            let finish = |project: &Project| project.say("s1", &line[cut..]);
            let set_up = |project: &Project| {
                project.say("s1", &history);
                project.quiet("Stop", "s1");
                project.say("s1", &line[..cut]);
                if is_copied_before {
                    project.quiet("SessionEnd", "s1");
                    finish(project);
                }
            };
            at_every_point(set_up, ends, |project| {
                if !is_copied_before {
                    finish(project);
                }
                with_host(|host| host.time_left_ms = Some(0));
                project.quiet("Stop", "s1");
                with_host(|host| host.time_left_ms = None);
                let archived = project.archived("s1");
                assert_eq!(
                    archived.strip_prefix(&history),
                    Some(&*line),
                    "{cut}, {is_copied_before}"
                );
            });
        }
    }
}

#[test]
fn no_run_of_failures_makes_an_event_read_from_the_start() {
    for seed in 0..12 {
        let mut random = fastrand::Rng::with_seed(seed);
        let project = Project::native();
        project.say("s1", prompts(0..2));
        project.quiet("Stop", "s1");
        // An event that starts again would archive this line.
        project.write(&project.transcript("s1"), prompts(0..2).replacen("prompt 0", "changed!", 1));

        for line in (2..40).map(|number| prompts(number..number + 1)) {
            let cut = if random.bool() { line.len() - 1 } else { random.usize(1..line.len()) };
            for part in [&line[..cut], &line[cut..]] {
                project.say("s1", part);
                for _ in 0..random.usize(0..3) {
                    let event = random.choice(["Stop", "SessionEnd"]).unwrap();
                    with_host(|host| host.changes_left = Some(random.usize(0..16)));
                    let _ = native::event(&project, &project.payload(event, json!({})));
                    with_host(|host| host.changes_left = None);
                }
            }
        }
        assert!(ends(&project));
        assert_eq!(project.archived("s1"), prompts(0..40), "seed {seed}");
    }
}

#[test]
fn a_line_typed_after_an_unfinished_one_stays() {
    let project = Project::native();
    project.say("s1", prompts(0..2).trim_end());
    project.quiet("Stop", "s1");
    fs::write(project.archive("s1"), prompts(0..2) + "my note\n").unwrap();
    project.say("s1", "\n".to_owned() + &prompts(2..3));
    project.quiet("Stop", "s1");
    assert_eq!(project.archived("s1"), prompts(0..2) + "my note\n" + &prompts(2..3));
}

#[test]
fn two_failures_in_a_row_do_not_make_a_short_line_a_slow_one() {
    let history = prompts(0..2) + &prompt(2, &"word ".repeat(12_000)) + &prompts(3..60);
    for second in 0..8 {
        let set_up = |project: &Project| {
            project.say("s1", &history);
            with_host(|host| host.time_left_ms = Some(60_000));
        };
        at_every_point(set_up, ends, |project| {
            with_host(|host| host.changes_left = Some(second));
            ends(project);
            with_host(|host| host.changes_left = None);
            project.quiet("Stop", "s1");
            assert!(project.archived("s1") == history);
        });
    }
}

#[test]
fn a_failure_while_compressing_resuming_or_redacting_loses_nothing() {
    let old = |project: &Project| {
        project.say("s1", prompts(0..4));
        project.quiet("SessionEnd", "s1");
        age(&project.archive("s1"), 40);
    };
    let compressed = |project: &Project| {
        old(project);
        project.ok("archive prune");
        project.say("s1", prompts(4..5));
    };
    let goes_on = |project: &Project| {
        project.write(&project.transcript("s1"), prompts(0..6));
        assert!(ends(project));
        assert_eq!(project.archived("s1").replace("***REDACTED***", "prompt 1"), prompts(0..6));
    };
    at_every_point(old, |project| project.run("archive prune").status == 0, goes_on);
    at_every_point(compressed, ends, goes_on);
    let stricter = |project: &Project| {
        old(project);
        project.configure("sanitizer", toml::toml! { patterns = ["prompt 1"] });
    };
    at_every_point(stricter, |project| project.run("archive resanitize").status == 0, goes_on);
}

#[test]
fn work_that_outlasts_an_event_goes_on_in_the_next() {
    let project = Project::native();
    let text: String = (0..30).map(|number| prompt(number, &"word ".repeat(20_000))).collect();
    project.say("s1", &text);
    with_host(|host| host.time_left_ms = Some(0));
    project.quiet("Stop", "s1");
    assert!(project.archived("s1").len() < text.len());
    (0..3).for_each(|_| project.quiet("Stop", "s1"));
    assert!(project.archived("s1") == text);
}

on_both_backends! {
    fn every_view_and_checkpoint_is_rebuilt_from_the_archives(project) {
        project.copy_recorded_transcripts();
        project.quiet("SessionEnd", RECORDED);
        let (content, mut meta) = (project.archived(RECORDED), project.meta(RECORDED));
        let sources = project.archives();
        let views = || files_under(&project.path("{state}/logs")).into_iter().filter(|file| !sources.contains(file) && file.extension().is_some_and(|e| e == "json" || e == "seen"));

        views().for_each(|view| fs::write(view, "{ broken").unwrap());
        project.run("archive verify").exits(1).says("hookhost archive reindex");
        project.quiet("SessionEnd", RECORDED);
        assert_eq!((project.archived(RECORDED), project.meta(RECORDED)), (content.clone(), meta.clone()));
        project.ok("archive verify");
        assert!(files_under(&project.path("{state}/logs")).iter().any(|file| file.to_str().unwrap().contains("archive-index.json.corrupt")));

        views().for_each(|view| fs::remove_file(view).unwrap());
        fs::remove_dir_all(project.path("~/.claude/projects")).unwrap();
        assert_eq!(project.ok("archive list --format json").json().as_array().unwrap().len(), 3);
        assert_eq!((project.archived(RECORDED), project.meta(RECORDED)), (content, meta.take()));
    }

    fn an_edit_by_hand_stays_and_costs_no_line(project) {
        for (session, edit) in [("shorter", "x"), ("same", "prompt X"), ("longer", "removed by its owner")] {
            project.say(session, prompts(0..3));
            project.quiet("Stop", session);
            fs::write(project.archive(session), prompts(0..3).replace("prompt 1", edit)).unwrap();
            if session == "same" {
                project.ok("archive reindex --accept-changes");
            }
            project.say(session, prompts(3..4));
            project.quiet("Stop", session);
            project.ok("archive import");
            assert_eq!(project.archived(session), prompts(0..4).replace("prompt 1", edit));
        }
        project.ok("archive verify");
    }

    fn verify_sees_a_changed_archive_and_reindex_does_not_hide_it(project) {
        project.say("s1", prompts(0..3));
        project.quiet("SessionEnd", "s1");
        fs::write(project.archive("s1"), prompts(0..3).replace("prompt 1", "prompt X")).unwrap();
        assert_eq!(project.run("archive verify --format json").exits(1).json()["ok"], false);
        project.run("archive reindex").exits(1).says("--accept-changes");
        project.run("archive verify").exits(1);
        project.ok("archive reindex --accept-changes");
        project.ok("archive verify");
    }
}

#[test]
fn fifty_hooks_at_once_lose_no_line_and_no_invocation() {
    // A Mac lets a process open only 256 files, and each hook has three pipes.
    let mut limit = getrlimit(Resource::Nofile);
    if limit.current.is_some_and(|files| files < 1024) {
        limit.current = Some(1024);
        setrlimit(Resource::Nofile, limit).unwrap();
    }
    let project = Project::new();
    project.ok("init");
    project.say("s1", prompts(0..20));
    std::thread::scope(|scope| {
        for number in 0..50 {
            let payload = match number % 3 {
                0 => project.payload("Stop", json!({})),
                1 => project.payload("PostToolUse", json!({"tool_name": "Skill", "tool_input": {"skill": "review"}, "tool_use_id": format!("t{number}")})),
                _ => {
                    project.say(&format!("s1/subagents/agent-a{number}"), prompts(0..2));
                    let path = project.transcript(&format!("s1/subagents/agent-a{number}"));
                    project.payload("SubagentStop", json!({"agent_id": format!("a{number}"), "agent_type": "qa", "agent_transcript_path": path}))
                }
            };
            let mut command = project.command(BINARY);
            command.arg("run");
            scope.spawn(move || finish(command, payload.to_string()).exits(0));
        }
    });
    project.ok("archive import");
    assert_eq!((project.archived("s1"), project.archives().len()), (prompts(0..20), 17));
    assert_eq!(project.meta("s1")["subagents"].as_array().unwrap().len(), 16);
    assert_eq!(project.ok("skills --format json").json()["total_invocations"], 17);
    project.ok("archive verify");
}

#[test]
fn a_held_lock_delays_the_archive_and_loses_nothing() {
    let project = Project::new();
    project.say("s1", prompts(0..1));
    project.quiet("Stop", "s1");
    let locks = files_under(&project.path("{state}/logs/main-session/.work/locks"));
    let held: Vec<_> = locks
        .iter()
        .map(|lock| fs::File::open(lock).unwrap())
        .inspect(|file| file.lock().unwrap())
        .collect();
    project.say("s1", prompts(1..2));
    project.event("Stop", json!({}));
    holds(&project.log("hook-errors.log"), "another process holds the lock");
    drop(held);
    project.event("UserPromptSubmit", json!({}));
    assert_eq!(project.archived("s1"), prompts(0..2));
}
