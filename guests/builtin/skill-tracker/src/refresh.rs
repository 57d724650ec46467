//! Keeps the views up to date. If no refresh is due, an event reads only a few bytes.

use hookhost_sdk::views::{self, SCHEMA_VERSION};
use hookhost_sdk::{Check, Found, Result, cli, files, log};
use hookhost_transcript::archives::in_logs;
use hookhost_transcript::damage;
use hookhost_transcript::skill_files::{CURSOR, JOURNAL, TALLY, VIEWS_LOCK as LOCK};

use crate::config::Config;
use crate::tally::{INDEXED_PER_SKILL, Tally};
use crate::usage::{self, Usage};
use crate::views::views_of;
use crate::{baseline, journal};

const EVENT_LOCK_TIMEOUT_MS: u32 = 300;
const COMMAND_LOCK_TIMEOUT_MS: u32 = 10_000;
/// Up to this size of the journal, about 2,000 invocations, any event can afford a refresh.
const SMALL_BYTES: u64 = 512 << 10;
/// A larger journal must grow by this fraction first, so the cost per invocation stays constant.
const GROWTH_DIVISOR: u64 = 8;
/// Past this size, a refresh would not fit into an event, and is left to the reports.
const HUGE_BYTES: u64 = 32 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Trigger {
    Invocation,
    EndOfTurn,
    EndOfSession,
}

fn is_due(config: &Config, trigger: Trigger) -> Result<bool> {
    let Some(size) = journal::size()?.filter(|size| *size <= HUGE_BYTES) else { return Ok(false) };
    let cursor = files::read_text(&in_logs(CURSOR)).found()?.and_then(|text| text.parse().ok());
    let cursor: u64 = cursor.unwrap_or_default();
    let are_whole =
        [usage::FILE, usage::INDEX_FILE].iter().all(|f| views::looks_whole(&in_logs(f)));
    let Some(unread) = size.checked_sub(cursor).filter(|_| are_whole) else { return Ok(true) };
    Ok(match trigger {
        Trigger::EndOfSession => unread > 0,
        _ if size > SMALL_BYTES => unread > size / GROWTH_DIVISOR,
        Trigger::EndOfTurn => unread > 0,
        Trigger::Invocation => {
            let new = files::read_at(&in_logs(JOURNAL), cursor, unread as u32).needed()?;
            memchr::memchr_iter(b'\n', &new).count() >= config.batch_size.get()
        }
    })
}

/// Refreshes the views if one is damaged, or if they lack enough invocations for the trigger.
pub fn when_due(config: &Config, trigger: Trigger) -> Result<()> {
    if !is_due(config, trigger)? {
        return Ok(());
    }
    match files::lock(&in_logs(LOCK), EVENT_LOCK_TIMEOUT_MS) {
        Err(error) if error.kind == files::ErrorKind::Busy => {
            log::write(log::Level::Info, "the views are locked, and catch up at a later event");
            Ok(())
        }
        locked => locked.needed().and_then(|()| write_views(config)).map(drop),
    }
}

/// Takes the views' lock, and holds it until the command ends.
pub fn lock() -> Result<()> {
    files::unlock(&in_logs(LOCK));
    files::lock(&in_logs(LOCK), COMMAND_LOCK_TIMEOUT_MS).needed()
}

/// The tally for a report. Works without writing the views, so the store may be read-only.
pub fn for_report(config: &Config) -> Result<Tally> {
    now(config).or_else(|error| {
        cli::note(cli::printable(&format!("warning: the views were not updated: {error}")));
        unwritten(config)
    })
}

/// Computes the tally without writing the views, which follow their own project's config.
pub fn unwritten(config: &Config) -> Result<Tally> {
    catch_up(damage::tolerate(baseline::FILE, start(config)).unwrap_or_else(|| empty(config)))
}

fn now(config: &Config) -> Result<Tally> {
    baseline::adopt()?;
    if journal::size()?.is_none() {
        return Ok(Tally::default());
    }
    lock().and_then(|()| write_views(config))
}

fn write_views(config: &Config) -> Result<Tally> {
    let size = journal::size()?.unwrap_or_default();
    let fits = |tally: &Tally| {
        (tally.schema_version == SCHEMA_VERSION && tally.kept == kept(config))
            && (tally.offset <= size
                && files::read_line_before(&in_logs(JOURNAL), tally.offset).is_ok())
    };
    let stored = views::read(&in_logs(TALLY))?.sound().filter(fits);
    let tally = catch_up(stored.map_or_else(|| start(config), Ok)?)?;

    let (usage, index) = views_of(&tally, config);
    views::overwrite(&in_logs(usage::FILE), &usage)?;
    views::overwrite(&in_logs(usage::INDEX_FILE), &index)?;
    files::replace(&in_logs(TALLY), &serde_json::to_vec(&tally)?).needed()?;
    files::replace(&in_logs(CURSOR), tally.offset.to_string().as_bytes()).needed()?;
    Ok(tally)
}

pub fn kept(config: &Config) -> usize {
    config.max_invocations_per_skill.max(INDEXED_PER_SKILL)
}

pub fn empty(config: &Config) -> Tally {
    let mut tally = Tally::default();
    (tally.schema_version, tally.kept) = (SCHEMA_VERSION.into(), kept(config));
    tally
}

fn start(config: &Config) -> Result<Tally> {
    let mut tally = empty(config);
    baseline::read()?.into_iter().for_each(|baseline| tally.start_from(baseline));
    Ok(tally)
}

fn catch_up(mut tally: Tally) -> Result<Tally> {
    tally.offset = journal::read(tally.offset, |invocation| tally.add(invocation))?;
    Ok(tally)
}

/// The check for `doctor`. Views may lag behind the journal, but must not be ahead of it.
pub fn check(repair: bool) -> Result<Check> {
    let config: Config = hookhost_sdk::config::load()?;
    let total: u64 = catch_up(start(&config)?)?.skills.values().map(|skill| skill.count).sum();
    let usage = views::read::<Usage>(&in_logs(usage::FILE))?;
    let index = views::read::<serde_json::Map<_, _>>(&in_logs(usage::INDEX_FILE))?;
    let mut faults = Vec::new();
    if journal::size()?.is_some() {
        faults.extend(usage.fault(usage::FILE).into_iter().chain(index.fault(usage::INDEX_FILE)));
        let is_ahead = usage.sound().is_some_and(|usage| usage.total_invocations > total);
        faults.extend(is_ahead.then(|| format!("{} disagrees with the journal", usage::FILE)));
    } else if matches!(usage, views::Stored::Corrupt) {
        faults.extend(usage.fault(usage::FILE));
    }
    if repair && !faults.is_empty() {
        lock().and_then(|()| baseline::forget()).and_then(|()| journal::append(&[]))?;
        write_views(&config)?;
    }
    Ok(Check::mendable("skill usage", format!("invocations on record: {total}"), &faults, repair))
}
