//! The store is shared by every branch, worktree and scope, and no one event may weaken it.

use std::collections::BTreeMap;
use std::fs;

use serde_json::json;

use crate::support::records::*;
use crate::support::*;

const POLICY: &str = ".claude/hookhost.toml";

fn policy(months: u32, pattern: &str) -> String {
    format!(
        "version = 1\n[guest.archiver.config]\nretention_months = {months}\n\
         [guest.sanitizer.config]\npatterns = ['{pattern}']\n"
    )
}

fn start_on_day(project: &Project, day: i64) -> String {
    project.days_ahead.set(day);
    project.event("SessionStart", json!({"session_id": format!("day{day}")})).to_string()
}

fn with_one_archive() -> Project {
    let project = Project::new();
    project.configure("archiver", toml::toml! { retention_months = 6 });
    project.say("s1", prompts(0..3));
    project.quiet("SessionEnd", "s1");
    project
}

#[test]
fn an_event_removes_an_archive_only_after_a_week_of_notice() {
    let project = with_one_archive();
    holds(&start_on_day(&project, 400), "will be removed from");
    for day in [401, 402, 406] {
        lacks(&start_on_day(&project, day), "will be removed");
        assert_eq!(project.archived("s1"), prompts(0..3), "day {day}");
    }
    start_on_day(&project, 408);
    assert_eq!(project.archives().len(), 0);
}

#[test]
fn a_clock_that_jumps_about_removes_nothing() {
    let project = with_one_archive();
    for day in [400, 800, 1200, 0, 400, 410, 0, 420, 9000, -9000, 9008] {
        start_on_day(&project, day);
        project.event("SessionEnd", json!({"session_id": "other"}));
        assert_eq!(project.archived("s1"), prompts(0..3), "day {day}");
    }
}

#[test]
fn a_wrong_file_time_makes_no_archive_old() {
    let project = Project::new();
    project.configure("archiver", toml::toml! { retention_months = 6 });
    let now = chrono::DateTime::<chrono::Utc>::from(std::time::SystemTime::now()).to_rfc3339();
    project.say("s1", prompt(0, "today").replace("2026-03-04T09:15:00.000Z", &now));
    project.quiet("SessionEnd", "s1");
    age(&project.archive("s1"), 9000);
    lacks(&project.ok("archive prune").stdout, "Removed");
    holds(&project.archived("s1"), "today");
}

#[test]
fn only_the_user_lowers_what_the_store_remembers() {
    let project = Project::new();
    project.write(POLICY, policy(0, r"ACME-\d+"));
    project.ok("trust --yes");
    project.write(POLICY, "version = 1\nguest.archiver.config.retention_months = 6");
    project.ok("trust --yes");
    project.say("s1", prompt(0, "ACME-918273645"));
    project.quiet("SessionEnd", "s1");
    lacks(&project.everything_stored(), "918273645");
    project.days_ahead.set(400);
    lacks(&project.ok("archive prune").stdout, "Removed");
    project.run("doctor").says("archives are kept for ever, and redaction has 1 pattern more");

    project.run("trust --lower").exits(1).says("--yes");
    project.ok("trust --lower --yes");
    project.say("s2", prompt(0, "ACME-4712"));
    project.quiet("Stop", "s2");
    holds(&project.archived("s2"), "ACME-4712");
    project.ok("archive prune").says("Removed");
}

#[test]
fn a_policy_that_nobody_approved_teaches_the_store_nothing() {
    let project = Project::new();
    project.write(POLICY, policy(1, "prompt"));
    project.event("Stop", json!({}));
    project.write(POLICY, "version = 1");
    project.say("s1", prompts(0..1));
    project.quiet("Stop", "s1");
    assert_eq!(project.archived("s1"), prompts(0..1));
}

#[test]
fn a_damaged_record_keeps_the_archives_and_the_patterns_that_can_be_read() {
    let (project, record) = (with_one_archive(), "{state}/safeguards.json");
    project.write(POLICY, policy(1, r"ACME-\d+"));
    project.ok("trust --yes");
    project.write(POLICY, "version = 1");
    project.write(record, project.read(record).replace('{', ""));
    project.run("doctor").exits(1).says("safeguards.json is damaged");
    project.say("s1", prompt(3, "ACME-918273645"));
    project.event("Stop", json!({}));
    lacks(&project.archived("s1"), "918273645");
    project.days_ahead.set(400);
    lacks(&project.ok("archive prune").stdout, "Removed");
}

/// A repository through its life, and what its store must hold.
struct Life {
    random: fastrand::Rng,
    main: Project,
    worktrees: Vec<Project>,
    /// The prefix of each pattern that was ever approved.
    prefixes: Vec<String>,
    said: BTreeMap<String, String>,
    steps: usize,
}

impl Life {
    fn any_checkout(&mut self) -> Project {
        let index = self.random.usize(..=self.worktrees.len());
        self.worktrees.get(index).unwrap_or(&self.main).clone()
    }

    fn change_config(&mut self, is_approved: bool) {
        let (checkout, prefix) = (self.any_checkout(), format!("CODE{}", self.steps));
        let months = [0, 1, 1, 6][self.random.usize(..4)];
        checkout.write(POLICY, policy(months, &format!(r"{prefix}-\d+")));
        checkout.git("add .claude").git("commit -m policy");
        if is_approved {
            checkout.ok("trust --yes");
            self.prefixes.push(prefix);
        }
    }

    fn switch_branch(&mut self) {
        let back = self.random.usize(..=self.steps);
        let start = format!("$(git rev-list --all | tail -n {} | head -n 1)", back + 1);
        self.any_checkout().git(&format!("switch -c branch{} {start}", self.steps));
    }

    fn add_worktree(&mut self) {
        let folder = format!("~/trees/tree{}", self.steps);
        self.main.git(&format!("worktree add --detach {folder} HEAD"));
        self.worktrees.push(self.main.at(&folder));
    }

    fn remove_worktree(&mut self) {
        let Some(worktree) = self.worktrees.pop() else { return };
        if self.random.bool() {
            self.main.git(&format!("worktree remove --force {}", worktree.root.display()));
        } else {
            fs::remove_dir_all(&worktree.root).unwrap();
        }
    }

    fn move_project(&mut self) {
        let moved = self.main.at(&format!("~/code/moved{}", self.steps));
        fs::rename(&self.main.root, &moved.root).unwrap();
        moved.git("worktree repair");
        self.main = moved;
    }

    /// Says one code for each pattern, from a checkout's root or from a subfolder.
    fn hold_session(&mut self) {
        let mut checkout = self.any_checkout();
        if self.random.bool() {
            checkout = checkout.at("src");
            fs::create_dir_all(&checkout.root).unwrap();
        }
        let session = format!("session{}", self.steps);
        let codes: Vec<_> =
            self.prefixes.iter().map(|prefix| format!("{prefix}-918273645")).collect();
        let line = |codes: String| prompt(0, &format!("{session} says {codes}")) + &prompts(1..2);
        checkout.event("SessionStart", json!({"session_id": session}));
        checkout.say(&session, line(codes.join(" ")));
        checkout.event("SessionEnd", json!({"session_id": session}));
        let redacted = line(vec!["***REDACTED***"; codes.len()].join(" "));
        self.said.insert(session, redacted);
    }

    fn step(&mut self) {
        self.steps += 1;
        match self.random.usize(..8) {
            0 => self.change_config(true),
            1 => self.change_config(false),
            2 | 3 => self.switch_branch(),
            4 => self.add_worktree(),
            5 => self.remove_worktree(),
            6 => self.move_project(),
            _ => self.main.days_ahead.set(self.random.i64(-10..30) * 200),
        }
        self.hold_session();
    }
}

#[test]
fn no_order_of_changes_loses_a_line_or_forgets_a_pattern() {
    for seed in 0..6 {
        let (random, main) = (fastrand::Rng::with_seed(seed), Project::with_repository());
        let (worktrees, prefixes, said) = Default::default();
        let mut life = Life { random, main, worktrees, prefixes, said, steps: 0 };
        life.change_config(true);
        for _ in 0..16 {
            life.step();
            for (session, lines) in &life.said {
                assert_eq!(life.main.archived(session), *lines, "seed {seed}, step {}", life.steps);
            }
        }
        lacks(&life.main.everything_stored(), "918273645");
        life.main.ok("trust --yes");
        life.main.ok("archive verify");
    }
}

#[test]
fn nothing_is_removed_unless_a_policy_sets_a_retention() {
    // Release 1.1 had each store remember its default, with no sign of whether it was chosen.
    let remembered = r#"{"schema_version": "1.0", "retention_months": 6, "patterns_hex": []}"#;
    for record in [None, Some(remembered)] {
        let project = Project::new();
        project.say("s1", prompts(0..3));
        project.quiet("SessionEnd", "s1");
        record.map(|text| project.write("{state}/safeguards.json", text));
        for day in [400, 404, 408, 412] {
            lacks(&start_on_day(&project, day), "will be removed");
        }
        lacks(&project.ok("archive prune").stdout, "Removed");
        project.run("doctor").says("ok      safeguards");
        assert!(project.archive("s1").extension().is_some_and(|end| end == "gz"));
        assert_eq!(project.archived("s1"), prompts(0..3));
    }
}
