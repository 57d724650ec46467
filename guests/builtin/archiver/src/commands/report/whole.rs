//! The whole report: its sessions in order, and their sum.

use std::cmp::Reverse;

use hookhost_common::words::counted;
use hookhost_transcript::prices::{AS_OF, Cost};
use serde::Serialize;

use super::session::Session;
use crate::commands::output::minute_of;

#[derive(Serialize)]
pub struct Report {
    pub since: String,
    #[serde(flatten)]
    pub cost: Cost,
    list_prices_of: &'static str,
    /// Those that need the user first, and then the newest first.
    pub sessions: Vec<Session>,
}

impl Report {
    pub fn new(since: String, mut sessions: Vec<Session>) -> Self {
        sessions.sort_by_cached_key(|it| {
            (it.losses.is_empty(), it.stops.is_empty(), Reverse(it.ended_at.clone()))
        });
        let mut cost = Cost::default();
        sessions.iter().for_each(|session| cost.join(&session.cost));
        Self { since, cost, list_prices_of: AS_OF, sessions }
    }

    pub fn headline(&self) -> String {
        let since = minute_of(&self.since);
        if self.sessions.is_empty() {
            return format!(
                "No session since {since} UTC. --since 7d looks further back, and `hookhost archive import` adds the sessions from before hookhost."
            );
        }
        let needs = match self.sessions.iter().filter(|session| session.needs_the_user()).count() {
            0 => "Nothing needs you.".into(),
            1 => "1 needs you.".into(),
            count => format!("{count} need you."),
        };
        let count = counted(self.sessions.len(), "session");
        format!("{count} since {since} UTC. Cost: {}. {needs}", self.cost)
    }
}
