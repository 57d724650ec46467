//! Builds the two views from the tally.

use std::collections::BTreeMap;

use hookhost_sdk::time;
use hookhost_sdk::views::SCHEMA_VERSION;
use serde::Serialize;

use crate::config::Config;
use crate::journal::short_name;
use crate::tally::{INDEXED_PER_SKILL, Skill, Tally};
use crate::usage::{DayCounts, Names, SkillUsage, Usage};

#[derive(Serialize)]
pub struct Index {
    schema_version: &'static str,
    generated_at: String,
    indexes: Indexes,
    stats: serde_json::Value,
}

#[derive(Default, Serialize)]
struct Indexes {
    by_skill: BTreeMap<String, Vec<String>>,
    by_session: BTreeMap<String, Names>,
    by_date: BTreeMap<String, Names>,
    by_category: BTreeMap<String, Names>,
}

impl SkillUsage {
    pub fn of(skill: &Skill, most_listed: usize) -> Self {
        let unlisted = skill.invocations.len().saturating_sub(most_listed);
        Self {
            count: skill.count,
            first_used: skill.first_used.clone(),
            last_used: skill.last_used.clone(),
            invocations: skill.invocations.iter().skip(unlisted).cloned().collect(),
            sessions: skill.sessions.clone(),
            success_rate: (skill.count > 0).then(|| skill.successes / skill.count as f64),
            avg_duration_ms: (skill.timed > 0).then(|| skill.total_ms / skill.timed as f64),
        }
    }
}

pub fn category_of<'a>(skill: &'a str, config: &'a Config) -> &'a str {
    let lists_it =
        |names: &[String]| names.iter().any(|name| name == skill || name == short_name(skill));
    let configured = config.categories.iter().find(|(_, names)| lists_it(names));
    let plugin = skill.split_once(':').map(|(plugin, _)| plugin);
    configured.map(|(category, _)| category.as_str()).or(plugin).unwrap_or("uncategorized")
}

pub fn views_of(tally: &Tally, config: &Config) -> (Usage, Index) {
    let (now, full_names, mut indexes) =
        (time::format(time::now()), tally.full_names(), Indexes::default());
    let in_full = |names: &Names| -> Names {
        names
            .iter()
            .map(|name| full_names.get(name.as_str()).map_or(name.clone(), |full| (*full).into()))
            .collect()
    };
    let mut usage = Usage {
        schema_version: SCHEMA_VERSION.into(),
        last_updated: Some(now.clone()),
        total_invocations: tally.skills.values().map(|skill| skill.count).sum(),
        skills: BTreeMap::new(),
        sessions: tally.sessions.clone(),
        daily_stats: BTreeMap::new(),
    };
    for (name, skill) in tally.merged_skills() {
        let newest = skill.invocations.iter().rev().take(INDEXED_PER_SKILL);
        let newest = newest.map(|listed| format!("{}|{}", listed.timestamp, listed.session_id));
        indexes.by_skill.insert(name.clone(), newest.collect());
        let category = category_of(&name, config).to_owned();
        indexes.by_category.entry(category).or_default().insert(name.clone());
        usage.skills.insert(name, SkillUsage::of(&skill, config.max_invocations_per_skill));
    }
    for (id, session) in &mut usage.sessions {
        session.skills_used = in_full(&session.skills_used);
        indexes.by_session.insert(id.clone(), session.skills_used.clone());
    }
    for (date, day) in &tally.days {
        let skills = in_full(&day.skills);
        let counts = DayCounts {
            invocations: day.invocations,
            unique_skills: skills.len().max(day.baseline.unique_skills),
            sessions: day.sessions.len().max(day.baseline.sessions),
        };
        usage.daily_stats.insert(date.clone(), counts);
        indexes.by_date.insert(date.clone(), skills);
    }
    let stats = serde_json::json!({
        "total_skills_ever_used": usage.skills.len(),
        "total_sessions_tracked": usage.sessions.len(),
        "date_range": {"start": tally.days.keys().next(), "end": tally.days.keys().next_back()},
    });
    (usage, Index { schema_version: SCHEMA_VERSION, generated_at: now, indexes, stats })
}
