//! Reads one of the client's files through the filter. A line that is too slow to redact within an
//! event's time limit is postponed, and does not block the lines after it.
//!
//! A hook that times out is killed without warning. So each read is logged beforehand, and an entry
//! that the next event still finds shows which read was fatal. A fatal batch is read again line by
//! line, and a fatal line is left to `archive import`, which has no time limit.

use hookhost_sdk::{Found, Result, files, host};
use hookhost_transcript::Record;
use hookhost_transcript::archives::in_logs;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::fingerprint::hash;
use crate::names::WORK;

pub const BATCH_BYTES: u64 = 1 << 20;
/// Reads smaller than this are not logged, since they cannot take seconds.
const RISKY_BYTES: u64 = 64 << 10;
/// How many events must die on a line shorter than `RISKY_BYTES` before it counts as slow. A hook
/// that is killed from outside leaves the same log entry as one that times out.
const TRIES_OF_A_SHORT_LINE: usize = 3;
/// The `type` of the placeholder record that replaces an omitted line.
pub const OMITTED: &str = "hookhost-omitted-line";

pub struct FilteredReader<'a> {
    path: &'a str,
    /// The file in which reads are logged. None when there is no risk of a timeout.
    notes: Option<String>,
    fatal: Vec<Attempt>,
    /// Everything before this offset has been read.
    position: u64,
    has_failed: bool,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Attempt {
    offset: u64,
    is_one_line: bool,
    was_fatal: bool,
}

pub enum Piece {
    /// Whole lines.
    Lines(Vec<u8>),
    Omitted(Omission),
}

/// A line that was not read.
#[derive(Clone, Copy)]
pub enum Omission {
    TooLong { bytes: u64 },
    Postponed { offset: u64, bytes: u64 },
}

impl<'a> FilteredReader<'a> {
    /// Prepares to read the file at `path` from `offset` up to `size`.
    pub fn open(path: &'a str, offset: u64, size: u64) -> Result<Self> {
        let mut reader =
            Self { path, notes: None, fatal: Vec::new(), position: offset, has_failed: false };
        if host::time_left_ms().is_none() || size.saturating_sub(offset) < RISKY_BYTES {
            return Ok(reader);
        }
        let notes = in_logs(&format!("{WORK}/attempts/{:016x}", hash(path.as_bytes())));
        let logged = files::read_text(&notes).found()?.unwrap_or_default();
        reader.fatal = logged.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
        if let Some(last) = reader.fatal.last_mut() {
            last.was_fatal = true;
            reader.fatal.retain(|attempt| attempt.was_fatal);
            files::replace(&notes, &as_lines(&reader.fatal)).needed()?;
        }
        reader.notes = Some(notes);
        Ok(reader)
    }

    pub fn position(&self) -> u64 {
        self.position
    }

    /// None once no whole line is left.
    pub fn next(&mut self) -> Result<Option<Piece>> {
        let (offset, mut length) = (self.position, BATCH_BYTES);
        if self.notes.is_some() {
            let Some(end) = files::line_end(self.path, offset).needed()? else { return Ok(None) };
            if self.is_at_slow_line(end) {
                self.position = end;
                let bytes = end - offset - 1;
                return Ok(Some(Piece::Omitted(Omission::Postponed { offset, bytes })));
            }
            length = self.length_at(offset);
            self.note(end - offset >= length)?;
        }
        let read = files::read_lines(self.path, offset, length as u32).needed();
        let batch = read.inspect_err(|_| self.has_failed = true)?;
        self.position = batch.next_offset;
        Ok(match batch.skipped_bytes {
            _ if batch.next_offset == offset => None,
            0 => Some(Piece::Lines(batch.data)),
            bytes => Some(Piece::Omitted(Omission::TooLong { bytes })),
        })
    }

    /// The last line of a file of `size` bytes, which has no newline. None if the client has
    /// written more in the meantime, or if the line is too slow or too long.
    pub fn unfinished_line(&mut self, size: u64) -> Result<Option<Vec<u8>>> {
        if self.is_at_slow_line(size) {
            return Ok(None);
        }
        self.note(true)?;
        Ok(files::read_line_before(self.path, size).ok().filter(|line| !line.ends_with(b"\n")))
    }

    /// Whether the next line, which ends at `end`, has made earlier events time out.
    pub fn is_at_slow_line(&self, end: u64) -> bool {
        let is_of_line =
            |attempt: &&Attempt| attempt.is_one_line && attempt.offset == self.position;
        let is_short = end.saturating_sub(self.position) < RISKY_BYTES;
        let tries = if is_short { TRIES_OF_A_SHORT_LINE } else { 1 };
        self.fatal.iter().filter(is_of_line).count() >= tries
    }

    /// A batch stops short of a fatal read, and a fatal batch is read one line at a time.
    fn length_at(&self, offset: u64) -> u64 {
        let length_beside = |fatal: &Attempt| match fatal.offset.checked_sub(offset) {
            Some(distance @ 1..) => distance.min(BATCH_BYTES),
            _ if !fatal.is_one_line && offset < fatal.offset + BATCH_BYTES => 1,
            _ => BATCH_BYTES,
        };
        self.fatal.iter().map(length_beside).min().unwrap_or(BATCH_BYTES)
    }

    fn note(&self, is_one_line: bool) -> Result<()> {
        let Some(notes) = &self.notes else { return Ok(()) };
        let attempt = Attempt { offset: self.position, is_one_line, was_fatal: false };
        files::append(notes, &as_lines(&[attempt])).needed()
    }
}

/// Clears the read log. A hook that is killed never gets here, and so leaves its last entry.
impl Drop for FilteredReader<'_> {
    fn drop(&mut self) {
        let Some(notes) = self.notes.as_ref().filter(|_| !self.has_failed) else { return };
        self.fatal.retain(|attempt| {
            attempt.offset + if attempt.is_one_line { 1 } else { BATCH_BYTES } > self.position
        });
        // An error is ignored, since a leftover entry only postpones a line.
        let _ = match self.fatal.is_empty() {
            true => files::remove(notes),
            false => files::replace(notes, &as_lines(&self.fatal)),
        };
    }
}

/// Passes `text` through the filter. Also returns the number of secrets that it found.
pub fn redact(text: &[u8]) -> Result<(Vec<u8>, u64)> {
    let filtered = host::apply_filter(text)?;
    let found = filtered.counts.iter().map(|kind| u64::from(kind.count)).sum();
    Ok((filtered.lines, found))
}

fn as_lines(attempts: &[Attempt]) -> Vec<u8> {
    attempts.iter().flat_map(|attempt| format!("{}\n", json!(attempt)).into_bytes()).collect()
}

impl Omission {
    /// The placeholder record that replaces the line.
    pub fn placeholder(self) -> Vec<u8> {
        let record = match self {
            Self::TooLong { bytes } => {
                let note = "This line was longer than the limit of 64 MiB, and was left out.";
                json!({"type": OMITTED, "bytes": bytes, "note": note})
            }
            Self::Postponed { offset, bytes } => {
                let note = "This line was too slow to redact during an event. \
                            `hookhost archive import` puts it here while the client still has it.";
                json!({"type": OMITTED, "bytes": bytes, "offset": offset, "postponed": 1, "note": note})
            }
        };
        format!("{record}\n").into()
    }

    /// The offset and length of the postponed line, if `record` is its placeholder.
    pub fn postponed_in(record: &Record) -> Option<(u64, u64)> {
        let is_postponed = record.is(OMITTED) && record.count("postponed") > 0;
        is_postponed.then(|| (record.count("offset"), record.count("bytes")))
    }
}
