//! Counts that an earlier script kept, in a `skill-usage.json` with no journal behind it.

use hookhost_sdk::{Found, Result, files};
use hookhost_transcript::archives::in_logs;

use crate::usage::{self, Usage};
use crate::{journal, refresh};

pub const FILE: &str = "skill-baseline.json";

/// Makes such a file a source, before anything can replace it.
pub fn adopt() -> Result<()> {
    if journal::size()?.is_some() {
        return Ok(());
    }
    let Some(bytes) = files::read(&in_logs(usage::FILE)).found()? else { return Ok(()) };
    // If there is a journal by now, a racing hook has been here, and these may be its counts.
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
