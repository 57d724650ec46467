//! The days on which each repository was used, and how much the store has grown since it was trimmed.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::path::PathBuf;
use std::{fs, io};

use chrono::{DateTime, NaiveDate, TimeDelta, Utc};
use hookhost_base::limits::{IDLE_TIMELINE_DAYS, MIB};
use hookhost_base::{Record, disk, platform};
use serde::{Deserialize, Serialize};

use crate::store::Store;

/// A pass over the store is due after this much time, or after this many MiB of growth.
const INTERVAL: TimeDelta = TimeDelta::hours(1);
const GROWTH_MIB: u64 = 128;

#[derive(Default, Serialize, Deserialize)]
pub struct Ledger {
    pub last_pass: DateTime<Utc>,
    /// By the repository's digest.
    days: BTreeMap<String, BTreeSet<NaiveDate>>,
    all_days: BTreeSet<NaiveDate>,
}

impl Record for Ledger {
    const VERSION: &str = "1.0";
}

impl Ledger {
    pub fn of(store: &Store) -> Self {
        Self::read(&store.folder.join("ledger.json")).unwrap_or_default()
    }

    pub fn save(&self, store: &Store) -> io::Result<()> {
        self.write(&store.folder.join("ledger.json"))
    }

    pub fn has_day(&self, digest: &str, day: NaiveDate) -> bool {
        self.days.get(digest).is_some_and(|days| days.contains(&day))
    }

    pub fn add_day(&mut self, digest: &str, day: NaiveDate) {
        for days in [self.days.entry(digest.into()).or_default(), &mut self.all_days] {
            days.insert(day);
            if days.len() > 2 * IDLE_TIMELINE_DAYS {
                days.pop_first();
            }
        }
    }

    /// Whether the repository has been used on `count` days since `day`, or has long lain idle.
    pub fn has_aged(&self, digest: &str, day: NaiveDate, count: usize) -> bool {
        // The days of a clock that has since been set back do not count.
        let today = Utc::now().date_naive();
        let since = |days: &BTreeSet<NaiveDate>| {
            days.iter().filter(|it| day < **it && **it <= today).count()
        };
        self.days.get(digest).is_some_and(|days| since(days) >= count)
            || since(&self.all_days) >= IDLE_TIMELINE_DAYS
    }

    pub fn is_pass_due(&self) -> bool {
        (Utc::now() - self.last_pass).abs() > INTERVAL || self.has_restarted()
    }

    /// Whether the machine has been started since the last pass.
    pub fn has_restarted(&self) -> bool {
        (Utc::now() - self.last_pass).to_std().is_ok_and(|since| since > platform::uptime())
    }
}

/// The file gets a byte for each MiB, so that racing events need no lock.
fn growth_file(store: &Store) -> PathBuf {
    store.folder.join("growth")
}

/// If the note fails, the pass only comes later.
pub fn note_growth(store: &Store, bytes: u64) {
    if bytes >= MIB {
        let file = disk::open_private(&growth_file(store), |options| options.append(true));
        let _ = file.and_then(|mut file| file.write_all(&vec![b'.'; (bytes / MIB) as usize]));
    }
}

pub fn has_grown(store: &Store) -> bool {
    fs::metadata(growth_file(store)).is_ok_and(|found| found.len() >= GROWTH_MIB)
}

pub fn forget_growth(store: &Store) {
    let _ = fs::remove_file(growth_file(store));
}
