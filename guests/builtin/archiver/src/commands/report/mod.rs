//! `hookhost report`: joins the archive, the timeline and the stops, session by session.

mod charts;
mod gather;
mod page;
mod secret_files;
mod session;
mod text;
mod whole;
mod work;

use clap::Parser;
use hookhost_sdk::{Result, cli, time};
use hookhost_transcript::{damage, projects};

use self::gather::Period;
use self::whole::Report;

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

pub fn run(arguments: &[String]) -> Result<u8> {
    damage::end_command(cli::run("hookhost report", arguments, |args: Args| {
        let period = Period { since: &args.since, wants_diffs: args.format == Format::Html };
        let of_project = |project| damage::tolerate("report", period.sessions_in(project));
        let projects = projects::all();
        let sessions = projects.iter().filter_map(of_project).flatten().collect();
        let report = Report::new(args.since, sessions);
        match args.format {
            Format::Text => text::print(&report),
            Format::Json => cli::print_json(&report),
            Format::Html => page::print(&report),
        }
        .map(|()| 0)
    }))
}
