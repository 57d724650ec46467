//! One session's block in the report. These types are also its JSON.

use std::collections::{BTreeMap, BTreeSet};

use hookhost_common::words::counted;
use hookhost_sdk::{Result, host, place};
use hookhost_transcript::archives::text_of;
use hookhost_transcript::prices::Cost;
use serde::Serialize;

use crate::commands::output::minute_of;

const SHARED: &str = "perhaps by another session";

#[derive(Default, Serialize)]
pub struct Session {
    pub id: String,
    /// None if only the timeline knows the session.
    pub client: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub project: Option<String>,
    pub worktree: Option<String>,
    pub task: Option<String>,
    pub started_at: String,
    pub ended_at: String,
    pub duration_seconds: i64,
    pub subagents: usize,
    #[serde(flatten)]
    pub cost: Cost,
    /// By day and then by model, for the models that have a price.
    pub cost_usd_by_day: BTreeMap<String, BTreeMap<String, f64>>,
    pub losses: Vec<Loss>,
    pub stops: Vec<Stop>,
    pub files: Vec<File>,
    pub commits: Vec<Commit>,
    /// What no undo can take back.
    pub lasting: BTreeSet<String>,
    /// How many of its calls have been taken back. Their changes are not among `files`.
    pub undone_calls: usize,
    pub last_words: Option<String>,
    pub missing: Vec<Missing>,
    /// Only the page has these.
    #[serde(skip)]
    pub turns: Vec<Turn>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Missing {
    Archive,
    Timeline,
    /// The session's first days have expired, or were not watched.
    StartOfTimeline,
    /// Some calls' checkpoints are damaged.
    PartOfTimeline,
}

#[derive(Serialize)]
pub struct Loss {
    pub id: String,
    pub call: String,
    pub files: Vec<String>,
    /// The command that brings the work back.
    pub answer: String,
}

#[derive(Serialize)]
pub struct Stop {
    pub id: String,
    pub call: String,
    pub rules: Vec<String>,
    pub outcome: String,
    /// The command that lifts it. None if there is none.
    pub answer: Option<String>,
}

#[derive(Default, Serialize)]
pub struct File {
    /// From the session's worktree, or absolute if it lies outside.
    pub path: String,
    pub action: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub moved_from: Option<String>,
    pub lines_added: Option<u32>,
    pub lines_removed: Option<u32>,
    /// Another session's call may have made the change instead.
    pub is_shared: bool,
    #[serde(skip)]
    pub diff: Option<String>,
}

#[derive(Default, Serialize)]
pub struct Commit {
    pub id: String,
    pub subject: String,
    /// No branch has it any more, as after an amend.
    pub is_dropped: bool,
    pub is_shared: bool,
}

#[derive(Default)]
pub struct Turn {
    /// None if it is known only from the archive.
    pub id: Option<String>,
    pub time: String,
    pub prompt: Option<String>,
    pub files: Vec<File>,
    pub is_undone: bool,
}

impl Session {
    pub fn needs_the_user(&self) -> bool {
        !self.losses.is_empty() || !self.stops.is_empty()
    }

    pub fn title(&self) -> &str {
        self.task.as_deref().unwrap_or("(no prompt is known)")
    }

    /// The client, the id, the place, the time and the cost.
    pub fn facts(&self) -> Vec<String> {
        let place = self.worktree.as_ref().or(self.project.as_ref());
        let mut facts = Vec::from_iter(self.client.clone());
        facts.push(self.id.clone());
        facts.extend(place.map(|place| from_home(place)));
        facts.push(format!(
            "{} UTC for {}",
            minute_of(&self.started_at),
            in_words(self.duration_seconds)
        ));
        facts.extend((self.subagents > 0).then(|| counted(self.subagents, "subagent")));
        facts.push(if self.cost.usd().is_some() {
            self.cost.to_string()
        } else {
            "cost unknown".into()
        });
        facts
    }

    /// What the block lacks or leaves out, in sentences.
    pub fn notes(&self, since: &str) -> Vec<String> {
        let missing = self.missing.iter().map(|missing| match missing {
            Missing::Archive => "No archive, so the cost and the last words are unknown. `hookhost archive import` adds what the client still has.",
            Missing::Timeline => "No timeline, so changes and losses are unknown. Any files and commits here are from the transcript.",
            Missing::StartOfTimeline => "The timeline lacks its first days, so their changes are not here.",
            Missing::PartOfTimeline => "Part of its timeline is damaged, so some changes and losses may not be here.",
        });
        let began_earlier = (*self.started_at < *since).then(|| {
            "It began before this period. The changes are from the period, and the cost from its days.".into()
        });
        let undone = (self.undone_calls > 0).then(|| {
            format!("{} taken back, and left out here.", counted(self.undone_calls, "call"))
        });
        missing.map(String::from).chain(began_earlier).chain(undone).collect()
    }

    /// Makes the paths relative to the worktree.
    pub fn shorten_paths(&mut self) {
        let Some(root) = self.worktree.as_ref().map(|root| format!("{root}/")) else { return };
        for path in self.paths() {
            if let Some(within) = path.strip_prefix(&root) {
                *path = within.into();
            }
        }
    }

    /// Passes each text through the sanitizer, since a pattern can be newer than a record.
    pub fn redact(&mut self) -> Result<()> {
        let redact = |text: &mut String| -> Result<()> {
            *text = text_of(&host::apply_filter(text.as_bytes())?.lines).into();
            Ok(())
        };
        if host::filter_name().is_none() {
            return Ok(());
        }
        self.paths().try_for_each(redact)?;
        let diffs = self.turns.iter_mut().filter(|turn| turn.id.is_none()).flat_map(|turn| {
            turn.prompt.iter_mut().chain(turn.files.iter_mut().flat_map(|file| &mut file.diff))
        });
        let subjects = self.commits.iter_mut().map(|commit| &mut commit.subject);
        let rules = self.stops.iter_mut().flat_map(|stop| &mut stop.rules);
        // The host has filtered the texts of the timeline and of the stops.
        let said = [&mut self.task, &mut self.last_words, &mut self.worktree].into_iter().flatten();
        said.chain(diffs).chain(subjects).chain(rules).try_for_each(redact)
    }

    fn paths(&mut self) -> impl Iterator<Item = &mut String> {
        let of_turns = self.turns.iter_mut().flat_map(|turn| &mut turn.files);
        let files = self.files.iter_mut().chain(of_turns);
        let files = files.flat_map(|file| file.moved_from.iter_mut().chain([&mut file.path]));
        files.chain(self.losses.iter_mut().flat_map(|loss| &mut loss.files))
    }
}

impl Loss {
    pub fn in_words(&self) -> String {
        const MOST_NAMED: usize = 5;
        let more = self.files.len().saturating_sub(MOST_NAMED);
        let names = self.files.iter().take(MOST_NAMED).cloned();
        Vec::from_iter(names.chain((more > 0).then(|| format!("and {more} more")))).join(", ")
    }
}

impl Stop {
    pub fn label(&self) -> &'static str {
        match &*self.outcome {
            "overruled" => "overruled",
            "denied" => "denied",
            _ => "asked",
        }
    }

    /// Stands in for the command that would answer it.
    pub fn why_unanswerable(&self) -> &'static str {
        match &*self.outcome {
            "overruled" => "It was denied, and has run all the same.",
            _ => "It cannot be lifted. If you want it, run it yourself.",
        }
    }
}

impl Commit {
    pub fn remarks(&self) -> String {
        let remarks = [(self.is_dropped, "no longer on any branch"), (self.is_shared, SHARED)];
        remarks.iter().filter(|(holds, _)| *holds).map(|(_, words)| format!(" ({words})")).collect()
    }
}

impl File {
    pub fn remarks(&self) -> String {
        let source = self.moved_from.iter().map(|path| format!(" from {path}"));
        let doubt = self.is_shared.then(|| format!(", {SHARED}"));
        self.action.to_owned() + &source.chain(doubt).collect::<String>()
    }

    /// As in `+3 -1`. Empty if the lines were not counted.
    pub fn lines(&self) -> String {
        let counts = self.lines_added.zip(self.lines_removed);
        counts.map(|(added, removed)| format!("+{added} -{removed}")).unwrap_or_default()
    }
}

/// As in `3 files, +12 -4`.
pub fn sum_of(files: &[File]) -> String {
    let sum = |count: fn(&File) -> Option<u32>| {
        files.iter().filter_map(count).reduce(u32::saturating_add)
    };
    let (lines_added, lines_removed) = (sum(|it| it.lines_added), sum(|it| it.lines_removed));
    let lines = File { lines_added, lines_removed, ..File::default() }.lines();
    let all = counted(files.len(), "file");
    match files.iter().filter(|file| file.lines_added.is_none()).count() {
        _ if lines.is_empty() => all,
        0 => format!("{all}, {lines}"),
        uncounted => format!("{all}, {lines}, with no lines counted in {uncounted}"),
    }
}

fn from_home(path: &str) -> String {
    let within = path.strip_prefix(&place("home")).filter(|rest| rest.starts_with('/'));
    within.map_or(path.into(), |rest| format!("~{rest}"))
}

fn in_words(seconds: i64) -> String {
    match seconds {
        ..60 => format!("{seconds} s"),
        60..3_600 => format!("{} min", seconds / 60),
        3_600..172_800 => format!("{} h {} min", seconds / 3_600, seconds % 3_600 / 60),
        _ => format!("{} days", seconds / 86_400),
    }
}
