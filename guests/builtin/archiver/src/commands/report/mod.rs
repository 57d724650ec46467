//! `hookhost report`: joins the archive, the timeline and the stops, session by session.

mod charts;
mod gather;
mod page;
mod session;
mod text;
mod work;

use std::cmp::Reverse;

use clap::Parser;
use hookhost_sdk::{Result, cli, time};
use hookhost_transcript::prices::{AS_OF, Cost};
use hookhost_transcript::{damage, projects};
use serde::Serialize;

use self::gather::Period;
use self::session::{Session, counted};
use super::output::minute_of;

/// Show what the agents did, and what it cost
#[derive(Parser)]
#[command(bin_name = "hookhost report")]
struct Args {
    /// From this date (2026-03-04) or age (7d) on
    #[arg(long, value_name = "WHEN", value_parser = time::parse_since, default_value = "24h")]
    since: String,
    /// Cover every project that hookhost has seen
    // The host handles this flag, and removes it from the arguments.
    #[arg(long)]
    all: bool,
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    /// One page, with charts and each turn's diff
    Html,
}

#[derive(Serialize)]
struct Report {
    since: String,
    #[serde(flatten)]
    cost: Cost,
    list_prices_of: &'static str,
    /// Those that need the user first, and then the newest first.
    sessions: Vec<Session>,
}

pub fn run(arguments: &[String]) -> Result<u8> {
    damage::end_command(cli::run("hookhost report", arguments, |args: Args| {
        let period = Period { since: &args.since, wants_diffs: args.format == Format::Html };
        let of_project = |project| damage::tolerate("report", period.sessions_in(project));
        let projects = projects::all();
        let mut sessions: Vec<Session> = projects.iter().filter_map(of_project).flatten().collect();
        sessions.sort_by_cached_key(|it| {
            (it.losses.is_empty(), it.stops.is_empty(), Reverse(it.ended_at.clone()))
        });
        let mut cost = Cost::default();
        sessions.iter().for_each(|session| cost.join(&session.cost));
        let report = Report { since: args.since, cost, list_prices_of: AS_OF, sessions };
        match args.format {
            Format::Text => text::print(&report),
            Format::Json => cli::print_json(&report),
            Format::Html => page::print(&report),
        }
        .map(|()| 0)
    }))
}

impl Report {
    fn headline(&self) -> String {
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
