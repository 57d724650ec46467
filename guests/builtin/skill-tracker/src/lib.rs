//! Counts skill use. An append-only journal is the source; `skill-usage.json` and its index are
//! views of it. `docs/archive.md` describes the files.

mod baseline;
mod command;
mod config;
mod hook;
mod import;
mod installed;
mod journal;
mod refresh;
mod tally;
mod usage;
mod views;

use hookhost_sdk::{Check, Checker, Fault};

pub use self::command::run;
pub use self::hook::handle;

pub struct Tracker;

impl Checker for Tracker {
    fn check_config(_events: &[String]) -> Vec<Fault> {
        hookhost_sdk::config::parse::<config::Config>().err().into_iter().collect()
    }

    fn check_health(repair: bool) -> Vec<Check> {
        let fix = "make the file readable, or restore it from a backup";
        vec![
            refresh::check(repair).unwrap_or_else(|error| Check::failed("skill usage", error, fix)),
        ]
    }
}

hookhost_sdk::export_handler!(handle);
hookhost_sdk::export_command!(run);
hookhost_sdk::export_checker!(Tracker);
