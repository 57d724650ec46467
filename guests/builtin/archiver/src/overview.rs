//! `archive-index.json`: totals and look-up tables over all archives.

use std::collections::{BTreeMap, BTreeSet};

use hookhost_sdk::time::{self, day_of};
use hookhost_sdk::views::SCHEMA_VERSION;
use serde::{Deserialize, Serialize};

use crate::entry::Entry;

pub const FILE: &str = "archive-index.json";

type Table = BTreeMap<String, BTreeSet<String>>;

#[derive(Default, PartialEq, Serialize, Deserialize)]
pub struct Overview {
    schema_version: String,
    pub generated_at: String,
    main_sessions: MainSessions,
    subagent_sessions: SubagentSessions,
    search_index: SearchIndex,
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
struct MainSessions {
    count: u64,
    date_range: DateRange,
    by_month: BTreeMap<String, u64>,
    total_size_bytes: u64,
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
struct DateRange {
    start: Option<String>,
    end: Option<String>,
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
struct SubagentSessions {
    count: u64,
    by_agent: BTreeMap<String, u64>,
    total_size_bytes: u64,
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
struct SearchIndex {
    by_session_id: BTreeMap<String, String>,
    by_date: Table,
    by_tag: Table,
    by_skill: Table,
}

impl Overview {
    /// `entries` must be sorted oldest first.
    pub fn of(entries: &[Entry]) -> Self {
        let (schema_version, generated_at) = (SCHEMA_VERSION.into(), time::format(time::now()));
        let mut overview = Self { schema_version, generated_at, ..Self::default() };
        entries.iter().for_each(|entry| overview.add(entry));
        overview
    }

    fn add(&mut self, entry: &Entry) {
        let (day, search) = (day_of(&entry.started_at), &mut self.search_index);
        let file = |table: &mut Table, key: &str, value: &str| {
            table.entry(key.into()).or_default().insert(value.into());
        };
        file(&mut search.by_date, day, &entry.archive_path);
        entry.tags.iter().for_each(|tag| file(&mut search.by_tag, tag, entry.resume_id()));
        entry
            .skills_used
            .iter()
            .for_each(|skill| file(&mut search.by_skill, skill, entry.resume_id()));

        if let Some(agent_type) = &entry.agent_type {
            let subagents = &mut self.subagent_sessions;
            subagents.count += 1;
            subagents.total_size_bytes += entry.size_bytes;
            *subagents.by_agent.entry(agent_type.clone()).or_default() += 1;
            return;
        }
        search.by_session_id.insert(entry.id.clone(), entry.archive_path.clone());
        let main = &mut self.main_sessions;
        main.count += 1;
        main.total_size_bytes += entry.size_bytes;
        *main.by_month.entry(day.get(..7).unwrap_or(day).into()).or_default() += 1;
        main.date_range.start.get_or_insert_with(|| day.into());
        main.date_range.end = Some(day.into());
    }
}
