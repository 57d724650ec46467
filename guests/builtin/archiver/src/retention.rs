//! Compresses and removes old archives.
//!
//! The clock or a file's time can be wrong, so no single reading of either removes anything. An
//! archive is old only if both its file and its last record are old. Even then, an event removes it
//! only after a [`Notice`] period has ended.

use std::collections::BTreeSet;

use chrono::Months;
use hookhost_sdk::time::{self, Time};
use hookhost_sdk::{Found, Result, files, host, views};
use hookhost_transcript::archives::{self, in_logs, is_compressed, plain};
use hookhost_transcript::damage;
use serde::{Deserialize, Serialize};

use crate::archive::Archive;
use crate::names::WORK;
use crate::store::Store;
use crate::{index, session};

const DAY_MS: u64 = 24 * 60 * 60 * 1000;
const NOTICE_DAYS: u64 = 7;
/// A notice ends only after sessions have started on this many days, with a plausible clock.
const LEAST_DAYS_SEEN: u32 = 3;
/// A longer gap between sessions may be a clock jump, so the notice restarts.
const LONGEST_GAP_DAYS: u64 = 31;

#[derive(Default)]
pub struct Pruned {
    pub compressed: Vec<String>,
    pub removed: Vec<String>,
    /// Archives that are old enough to be removed, but are kept for now.
    spared: BTreeSet<String>,
}

/// A warning given to the user that these archives will be removed.
#[derive(Serialize, Deserialize)]
struct Notice {
    archives: BTreeSet<String>,
    given_ms: u64,
    last_seen_ms: u64,
    days_seen: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Due {
    Compression,
    Removal,
}

/// For `archive prune`, which is the user's own decision and waits for no notice.
pub fn on_request(store: &Store, is_dry_run: bool) -> Pruned {
    apply(store, is_dry_run, |_| true)
}

/// Only a session's start advances a notice, since only then does the user see a message.
pub fn on_event(store: &Store, is_start: bool) -> Result<()> {
    let (file, now) = (in_logs(&format!("{WORK}/expiry-notice")), host::now_ms());
    let stored: Option<Notice> = views::read(&file)?.sound();
    let had_notice = stored.is_some();
    let mut notice = stored.filter(|notice| is_start && notice.agrees_with(now));
    if let Some(notice) = notice.as_mut().filter(|notice| now - notice.last_seen_ms >= DAY_MS / 2) {
        (notice.last_seen_ms, notice.days_seen) = (now, notice.days_seen + 1);
        views::write(&file, notice)?;
    }
    let ended = notice.as_ref().filter(|notice| notice.has_ended(now));
    let pruned =
        apply(store, false, |path| ended.is_some_and(|n| n.archives.contains(plain(path))));

    let is_running = notice.is_some() && (ended.is_none() || !store.has_time());
    if !is_start || is_running {
        return Ok(());
    }
    if pruned.spared.is_empty() {
        return if had_notice { files::remove(&file).found().map(drop) } else { Ok(()) };
    }
    store.tell_user(&format!(
        "Archives past the retention of {} months will be removed from {} on: {}. \
         `hookhost archive prune --dry-run` lists them. To keep them, raise `retention_months`.",
        store.config.retention_months,
        time::from_ms(now + NOTICE_DAYS * DAY_MS).date_naive(),
        pruned.spared.len(),
    ));
    let notice = Notice { archives: pruned.spared, given_ms: now, last_seen_ms: now, days_seen: 1 };
    views::write(&file, &notice)
}

impl Notice {
    fn agrees_with(&self, now: u64) -> bool {
        now.checked_sub(self.last_seen_ms).is_some_and(|gap| gap <= LONGEST_GAP_DAYS * DAY_MS)
    }

    fn has_ended(&self, now: u64) -> bool {
        now >= self.given_ms + NOTICE_DAYS * DAY_MS && self.days_seen >= LEAST_DAYS_SEEN
    }
}

/// Compresses and removes the archives that are due, until the run's time is up.
fn apply(store: &Store, is_dry_run: bool, may_remove: impl Fn(&str) -> bool) -> Pruned {
    let (mut pruned, mut paths) = (Pruned::default(), archives::all());
    // An event may lack the time for every archive, so each event starts at a different one.
    let start = host::time_left_ms().map_or(0, |_| host::now_ms() as usize % paths.len().max(1));
    paths.rotate_left(start);
    for path in paths.into_iter().take_while(|_| store.has_time()) {
        let mut tend = || -> Result<()> {
            let Some(touched) = store.ages.touched_ms(&path)? else { return Ok(()) };
            let is_expired = has_expired(store, &path, touched)?;
            let due = if is_expired && may_remove(&path) {
                Due::Removal
            } else {
                if is_expired {
                    pruned.spared.insert(plain(&path).into());
                }
                let is_wanted = store.config.compress_old_archives && !is_compressed(&path);
                if !is_wanted || !is_older_than(1, time::from_ms(touched)) {
                    return Ok(());
                }
                Due::Compression
            };
            if is_dry_run || carry_out(store, &path, due, touched)? {
                match due {
                    Due::Removal => pruned.removed.push(path.clone()),
                    Due::Compression => pruned.compressed.push(path.clone()),
                }
            }
            Ok(())
        };
        damage::tolerate(&path, tend());
    }
    session::update_parents(store);
    pruned
}

fn is_older_than(months: u32, moment: Time) -> bool {
    moment.checked_add_months(Months::new(months)).is_some_and(|end| end < time::now())
}

fn has_expired(store: &Store, path: &str, touched_ms: u64) -> Result<bool> {
    let months = store.config.retention_months;
    if months == 0 || !is_older_than(months, time::from_ms(touched_ms)) {
        return Ok(false);
    }
    let last_record = index::read_meta(store, path)?.and_then(|meta| time::parse(&meta.ended_at));
    Ok(last_record.is_some_and(|time| is_older_than(months, time)))
}

/// Returns whether the compression or removal was completed.
fn carry_out(store: &Store, path: &str, work: Due, touched_ms: u64) -> Result<bool> {
    let mut archive = Archive::at(store, path)?;
    // The archive's session may have been resumed before the lock was taken.
    let is_done = match work {
        _ if store.ages.touched_ms(path)? != Some(touched_ms) => false,
        Due::Compression => archive.compress()?,
        Due::Removal => archive.remove("expired").map(|()| true)?,
    };
    session::finish(archive).map(|()| is_done)
}
