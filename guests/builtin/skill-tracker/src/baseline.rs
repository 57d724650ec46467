//! The baseline: counts that an earlier script left in a `skill-usage.json` that has no journal.

use hookhost_sdk::{Found, Result, files};
use hookhost_transcript::archives::in_logs;
use hookhost_transcript::skill_files::{CURSOR, TALLY};

use crate::journal;
use crate::usage::{self, Usage};

pub const FILE: &str = "skill-baseline.json";

/// Copies a `skill-usage.json` that has no journal to the baseline, before a refresh overwrites it.
pub fn adopt() -> Result<()> {
    if journal::size()?.is_some() {
        return Ok(());
    }
    let Some(text) = files::read_text(&in_logs(usage::FILE)).found()? else { return Ok(()) };
    // If a journal exists by now, a concurrent hook made it, and may have written these counts.
    if parse(&text).is_none() || journal::size()?.is_some() {
        return Ok(());
    }
    files::replace(&in_logs(FILE), text.as_bytes()).needed()?;
    files::sync(&in_logs(FILE)).needed()?;
    forget()?;
    journal::append(&[])
}

pub fn read() -> Result<Option<Usage>> {
    let Some(text) = files::read_text(&in_logs(FILE)).found()? else { return Ok(None) };
    let corrupt =
        || format!("{} is corrupt; restore it, or remove it to drop its counts", in_logs(FILE));
    Ok(Some(parse(&text).ok_or_else(corrupt)?))
}

fn parse(text: &str) -> Option<Usage> {
    serde_json::from_str(text).ok()
}

/// Makes the next refresh start over from the baseline and the journal.
pub fn forget() -> Result<()> {
    [TALLY, CURSOR].iter().try_for_each(|file| files::remove(&in_logs(file)).found().map(drop))
}
