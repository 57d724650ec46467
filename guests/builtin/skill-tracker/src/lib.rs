//! Counts skill use. An append-only journal is the source; `skill-usage.json` and its index are
//! views of it. `docs/archive.md` describes the files.

mod baseline;
mod command;
mod hook;
mod import;
mod installed;
mod journal;
mod refresh;
mod tally;
mod usage;

use std::collections::BTreeMap;
use std::num::NonZeroUsize;

use hookhost_sdk::{Check, Checker, Fault, config};
use serde::Deserialize;

pub use self::command::run;
pub use self::hook::handle;

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Config {
    batch_size: NonZeroUsize,
    max_invocations_per_skill: usize,
    /// Skill names by category.
    categories: BTreeMap<String, Vec<String>>,
}

impl Default for Config {
    fn default() -> Self {
        let batch_size = const { NonZeroUsize::new(10).unwrap() };
        Self { batch_size, max_invocations_per_skill: 100, categories: BTreeMap::new() }
    }
}

/// A skill's name without its `plugin:` prefix.
fn short_name(name: &str) -> &str {
    name.split_once(':').map_or(name, |(_, short)| short)
}

pub struct Tracker;

impl Checker for Tracker {
    fn check_config(_events: &[String]) -> Vec<Fault> {
        config::parse::<Config>().err().into_iter().collect()
    }

    fn check_health(repair: bool) -> Vec<Check> {
        let cure = "make the file readable, or restore it from a backup";
        vec![
            refresh::check(repair)
                .unwrap_or_else(|error| Check::failed("skill usage", error, cure)),
        ]
    }
}

hookhost_sdk::export_handler!(handle);
hookhost_sdk::export_command!(run);
hookhost_sdk::export_checker!(Tracker);
