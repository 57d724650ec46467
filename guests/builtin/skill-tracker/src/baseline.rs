//! The baseline: counts that an earlier script left in a `skill-usage.json` that has no journal.

use hookhost_sdk::{Found, Result, files};
use hookhost_transcript::archives::in_logs;

use crate::usage::{self, Usage};
use crate::{journal, refresh};

pub const FILE: &str = "skill-baseline.json";

/// Copies a `skill-usage.json` that has no journal to the baseline, before a refresh overwrites it.
pub fn adopt() -> Result<()> {
    if journal::size()?.is_some() {
        return Ok(());
    }
    let Some(bytes) = files::read(&in_logs(usage::FILE)).found()? else { return Ok(()) };
    // If a journal exists by now, a concurrent hook made it, and may have written these counts.
    if parse(&bytes).is_none() || journal::size()?.is_some() {
        return Ok(());
    }
    files::replace(&in_logs(FILE), &bytes).needed()?;
    files::sync(&in_logs(FILE)).needed()?;
    refresh::forget()?;
    journal::append(&[])
}

pub fn read() -> Result<Option<Usage>> {
    let Some(bytes) = files::read(&in_logs(FILE)).found()? else { return Ok(None) };
    let corrupt =
        || format!("{} is corrupt; restore it, or remove it to drop its counts", in_logs(FILE));
    Ok(Some(parse(&bytes).ok_or_else(corrupt)?))
}

fn parse(bytes: &[u8]) -> Option<Usage> {
    serde_json::from_slice(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)).ok()
}
