//! Keeps a sanitized copy of every transcript. `docs/archive.md` describes the files.
//!
//! The archives are the source of truth. Checkpoints, metadata and indexes are rebuilt from them
//! when inconsistent. Lines are truncated from an archive only if its transcript still holds them.

mod ages;
mod archive;
mod checkpoint;
mod commands;
mod commits;
mod compress;
mod config;
mod copies;
mod digest;
mod entry;
mod fingerprint;
mod health;
mod hook;
mod index;
mod inline;
mod latest;
mod meta;
mod names;
mod overview;
mod paths;
mod reader;
mod retention;
mod seen;
mod session;
mod side_files;
mod stale;
mod store;
mod sync;
mod watch;

use hookhost_sdk::{Check, Checker, Fault};

pub use self::commands::{report, run};
pub use self::hook::handle;

pub struct Archiver;

impl Checker for Archiver {
    fn check_config(_events: &[String]) -> Vec<Fault> {
        hookhost_sdk::config::parse::<config::Config>().err().into_iter().collect()
    }

    fn check_health(repair: bool) -> Vec<Check> {
        health::checks(repair)
    }
}

hookhost_sdk::export_handler!(handle);
hookhost_sdk::export_checker!(Archiver);
