//! Totals of the journal up to some offset. Skills are keyed by their reported names, since a later
//! line can show that two names mean the same skill.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use hookhost_sdk::time::day_of;
use serde::{Deserialize, Serialize};

use crate::journal::{Invocation, short_name};
use crate::usage::{DayCounts, Listed, Session, Usage};

/// How many keys are kept to detect duplicates. A hook registered twice repeats itself at once.
const REPEAT_WINDOW: usize = 1_000;
/// How many invocations the index lists per skill, regardless of `max_invocations_per_skill`.
pub const INDEXED_PER_SKILL: usize = 100;

#[derive(Default, Serialize, Deserialize)]
pub struct Tally {
    pub schema_version: String,
    pub offset: u64,
    /// How many invocations of each skill are listed.
    pub kept: usize,
    pub skills: BTreeMap<String, Skill>,
    pub sessions: BTreeMap<String, Session>,
    pub days: BTreeMap<String, Day>,
    recent_keys: VecDeque<u64>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Skill {
    pub count: u64,
    /// Fractional only where it comes from a baseline's rate.
    pub successes: f64,
    pub timed: u64,
    pub total_ms: f64,
    pub first_used: Option<String>,
    pub last_used: Option<String>,
    pub sessions: BTreeSet<String>,
    /// Oldest first.
    pub invocations: VecDeque<Listed>,
    pub by_day: BTreeMap<String, u64>,
    pub is_local: bool,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Day {
    pub invocations: u64,
    pub skills: BTreeSet<String>,
    pub sessions: BTreeSet<String>,
    /// A baseline has only counts for a day, not names, so they serve as lower bounds.
    pub baseline: DayCounts,
}

impl Tally {
    pub fn add(&mut self, invocation: Invocation) {
        if let Some(key) = invocation.key() {
            if self.recent_keys.contains(&key) {
                return;
            }
            self.recent_keys.push_front(key);
            self.recent_keys.truncate(REPEAT_WINDOW);
        }
        let Invocation { timestamp, skill: name, session_id, success, duration_ms, .. } =
            invocation;
        let date = day_of(&timestamp).to_owned();

        let day = self.days.entry(date.clone()).or_default();
        day.invocations += 1;
        day.skills.insert(name.clone());
        day.sessions.insert(session_id.clone());

        let session = self.sessions.entry(session_id.clone()).or_default();
        session.total_invocations += 1;
        session.skills_used.insert(name.clone());
        session.started = earliest(session.started.take(), Some(timestamp.clone()));
        session.ended = session.ended.take().max(Some(timestamp.clone()));

        let skill = self.skills.entry(name).or_default();
        skill.count += 1;
        skill.successes += f64::from(u8::from(success));
        skill.timed += u64::from(duration_ms.is_some());
        skill.total_ms += duration_ms.unwrap_or_default() as f64;
        skill.is_local |= invocation.is_local;
        skill.first_used = earliest(skill.first_used.take(), Some(timestamp.clone()));
        skill.last_used = skill.last_used.take().max(Some(timestamp.clone()));
        skill.sessions.insert(session_id.clone());
        *skill.by_day.entry(date).or_default() += 1;
        let (context, duration_ms) = (Some(invocation.context), duration_ms.map(Into::into));
        skill.list(Listed { timestamp, session_id, context, success, duration_ms }, self.kept);
    }

    pub fn start_from(&mut self, baseline: Usage) {
        for (date, counts) in baseline.daily_stats {
            self.days.insert(
                date,
                Day { invocations: counts.invocations, baseline: counts, ..Day::default() },
            );
        }
        for (name, old) in baseline.skills {
            let timed = old.avg_duration_ms.map_or(0, |_| old.count);
            let mut skill = Skill {
                count: old.count,
                successes: old.success_rate.unwrap_or(1.0) * old.count as f64,
                timed,
                total_ms: old.avg_duration_ms.unwrap_or_default() * timed as f64,
                first_used: old.first_used,
                last_used: old.last_used,
                sessions: old.sessions,
                ..Skill::default()
            };
            for listed in old.invocations {
                let date = day_of(&listed.timestamp).to_owned();
                let day = self.days.entry(date.clone()).or_default();
                day.skills.insert(name.clone());
                day.sessions.insert(listed.session_id.clone());
                *skill.by_day.entry(date).or_default() += 1;
                skill.list(listed, self.kept);
            }
            self.skills.insert(name, skill);
        }
        self.sessions = baseline.sessions;
    }

    /// Maps each name to its full form. A short name gets a prefix if exactly one plugin has it.
    pub fn full_names(&self) -> BTreeMap<&str, &str> {
        let mut owners = BTreeMap::<&str, Vec<&str>>::new();
        for name in self.skills.keys().filter(|name| name.contains(':')) {
            owners.entry(short_name(name)).or_default().push(name);
        }
        let named = self.skills.iter().map(|(name, skill)| {
            match owners.get(name.as_str()).map(Vec::as_slice) {
                Some([only]) if !skill.is_local => (name.as_str(), *only),
                _ => (name.as_str(), name.as_str()),
            }
        });
        named.collect()
    }

    /// The skills under their full names.
    pub fn merged_skills(&self) -> BTreeMap<String, Skill> {
        let mut merged = BTreeMap::<String, Skill>::new();
        for (name, full_name) in self.full_names() {
            merged
                .entry(full_name.into())
                .or_default()
                .absorb(self.skills[name].clone(), self.kept);
        }
        merged
    }
}

impl Skill {
    fn list(&mut self, listed: Listed, kept: usize) {
        let place =
            self.invocations.partition_point(|earlier| earlier.timestamp <= listed.timestamp);
        self.invocations.insert(place, listed);
        if self.invocations.len() > kept {
            self.invocations.pop_front();
        }
    }

    pub fn absorb(&mut self, other: Self, kept: usize) {
        self.count += other.count;
        self.successes += other.successes;
        self.timed += other.timed;
        self.total_ms += other.total_ms;
        self.first_used = earliest(self.first_used.take(), other.first_used);
        self.last_used = self.last_used.take().max(other.last_used);
        self.sessions.extend(other.sessions);
        for (day, count) in other.by_day {
            *self.by_day.entry(day).or_default() += count;
        }
        other.invocations.into_iter().for_each(|listed| self.list(listed, kept));
    }
}

fn earliest(a: Option<String>, b: Option<String>) -> Option<String> {
    a.into_iter().chain(b).min()
}
