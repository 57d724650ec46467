//! Copies a transcript's new lines into its archive, exactly once.
//!
//! Under the archive's lock, a run cuts the archive back to its checkpoint, appends, syncs, and
//! only then replaces the checkpoint. A transcript that shrank or was replaced costs no archived
//! line. A line that is not JSON is redacted as text and kept. A line that is too long becomes a
//! record of type `hookhost-omitted-line`, which also has `"postponed": 1` if the line was only too
//! slow.

use hookhost_sdk::files::{self, ErrorKind};
use hookhost_sdk::{Found, Result};
use hookhost_transcript::archives::{in_logs, text_of};
use hookhost_transcript::{Record, lines};

use crate::archive::{Archive, size_of};
use crate::checkpoint::Source;
use crate::fingerprint::{Archived, Fingerprint, is_half_record, is_start_of, last_line_of};
use crate::names::ConversationId;
use crate::reader::{BATCH_BYTES, FilteredReader, OMITTED, Omission, Piece};

pub const LEFT_FOR_IMPORT: &str = "Part of a session was too large to archive during an event. \
    Run `hookhost archive import` while the client still has it.";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ClientState {
    /// The client is running, and will finish an incomplete last line.
    Active,
    /// The client may have exited, so an incomplete last line is archived as it is.
    Gone,
}

/// The size and modification time of a transcript, if there is one.
pub fn stamp_of(path: &str) -> Result<Option<(u64, u64)>> {
    Ok(files::stat(path).found()?.map(|found| (found.size, found.modified_ms)))
}

impl Archive<'_> {
    /// Returns whether the transcript's end was reached. If time runs out, the next run resumes.
    pub fn sync(&mut self, path: &str, client_state: ClientState) -> Result<bool> {
        let Some(stamp) = stamp_of(path)? else {
            return self.keep_surplus_of_interrupted_run().map(|()| true);
        };
        if self.path().is_none() && self.was_removed()? {
            return Ok(true);
        }
        if self.checkpoint.content.digest.postponed_lines > 0 && self.store.is_command() {
            self.fill_in_postponed_lines(path)?;
        }
        let is_unchanged =
            |source: &Source| source.path == path && source.caught_up_at == Some(stamp);
        if self.checkpoint.source.as_ref().is_some_and(is_unchanged) {
            return self.keep_surplus_of_interrupted_run().map(|()| true);
        }
        self.decompress()?;
        self.prepare_to_count()?;
        self.keep_edited_end()?;
        self.has_changed = true;

        let (mut source, mut archived) = match self.position_in(path, stamp.0)? {
            Some(source) => (source, None),
            None => {
                self.keep_surplus()?;
                let archived = self.path().map(|path| Archived::read(&path)).transpose()?;
                (Source::default(), archived)
            }
        };
        self.withdraw_provisional_line()?;
        self.cut_back()?;
        (source.path, source.caught_up_at) = (path.into(), None);
        self.checkpoint.source = None;

        let mut reader = FilteredReader::open(path, source.offset, stamp.0)?;
        while source.offset < stamp.0 {
            let Some(piece) = reader.next()? else { break };
            let new = self.lines_of(piece, &mut source, reader.position());
            let new = without(&mut archived, self.without_subagents_lines(new)?);
            self.drop_half_line_of(&new, &mut archived)?;
            self.append(&new)?;
            if source.offset < stamp.0 && !self.store.has_time() {
                return self.pause(source, archived.is_some());
            }
        }
        if source.offset >= stamp.0
            || self.add_unfinished_line(&mut reader, stamp.0, client_state, &mut archived)?
        {
            source.caught_up_at = Some(stamp);
        }
        self.checkpoint.source = Some(source);
        Ok(true)
    }

    /// Returns the bytes to archive for a piece that ends at `end`, and moves `source` past it.
    fn lines_of(&self, piece: Piece, source: &mut Source, end: u64) -> Vec<u8> {
        let start = std::mem::replace(&mut source.offset, end);
        (source.last_line, source.long_line_start) = (None, None);
        match piece {
            Piece::Lines(lines) if end - start <= BATCH_BYTES => {
                source.last_line = last_line_of(&lines).map(Fingerprint::of);
                lines
            }
            Piece::Lines(long_line) => {
                source.long_line_start = Some(start);
                long_line
            }
            Piece::Omitted(omission) => {
                if matches!(omission, Omission::Postponed { .. }) {
                    self.store.tell_user(LEFT_FOR_IMPORT);
                }
                source.long_line_start = Some(start);
                omission.placeholder()
            }
        }
    }

    /// Replaces the placeholders of postponed lines with the redacted lines themselves.
    fn fill_in_postponed_lines(&mut self, transcript: &str) -> Result<()> {
        let Some(path) = self.path() else { return Ok(()) };
        let mut archived = Archived::read(&path)?;
        let mut filled_in = |line: &[u8]| -> Result<Vec<u8>> {
            let text = text_of(line);
            let postponed = Record::parse(&text).as_ref().and_then(Omission::postponed_in);
            let Some((offset, bytes)) = postponed else { return Ok(line.into()) };
            Ok(match files::read_lines(transcript, offset, 1) {
                Ok(read) if read.skipped_bytes == bytes => {
                    Omission::TooLong { bytes }.placeholder()
                }
                Ok(read) if read.next_offset == offset + bytes + 1 => {
                    archived.take_out_of(read.data)
                }
                // The transcript has changed, and lacks the line at this offset.
                _ => line.into(),
            })
        };
        self.draft_from(&path, |batch| {
            Ok(lines(batch).map(&mut filled_in).collect::<Result<Vec<_>>>()?.concat())
        })?;
        self.replace_with_draft(&path)
    }

    pub fn was_removed(&self) -> Result<bool> {
        let subject = &self.checkpoint.subject;
        let parent =
            subject.agent.as_ref().map(|agent| ConversationId::session(&agent.parent_session_id));
        let has_tombstone =
            |subject: &ConversationId| size_of(&subject.tombstone()).map(|size| size.is_some());
        Ok(has_tombstone(subject)? || parent.as_ref().map_or(Ok(false), has_tombstone)?)
    }

    /// The position to resume from, unless the transcript has been replaced or truncated.
    fn position_in(&self, path: &str, size: u64) -> Result<Option<Source>> {
        let Some(source) = self.checkpoint.source.clone() else { return Ok(None) };
        if size < source.offset.max(source.caught_up_at.unwrap_or_default().0) {
            return Ok(None);
        }
        let goes_on =
            ends_as_recorded(path, &source)? && self.surplus_is_from(path, size, &source)?;
        Ok(goes_on.then_some(source))
    }

    /// Whether the bytes after the checkpoint were copied by an interrupted run, and so may be
    /// truncated. Any other bytes were added by hand, and the transcript cannot restore them.
    fn surplus_is_from(&self, transcript: &str, size: u64, source: &Source) -> Result<bool> {
        let covered = self.checkpoint.content.bytes;
        let expected = covered + self.checkpoint.provisional_bytes;
        let has_surplus = self.size()?.is_some_and(|size| size > expected);
        let Some(path) = self.path().filter(|_| has_surplus) else { return Ok(true) };
        // A run withdraws a provisional line before it copies anything.
        if self.checkpoint.provisional_bytes > 0 {
            return Ok(false);
        }
        let own = files::read_lines(&in_logs(&path), covered, 1).needed()?.data;
        if own.is_empty() {
            return Ok(files::read_at(&in_logs(&path), covered, 1).needed()? == b"{");
        }
        // Nobody types a line this long, and filtering its original again could be slow.
        let is_too_long_to_type = own.len() as u64 > BATCH_BYTES;
        if is_too_long_to_type || Record::parse(&text_of(&own)).is_some_and(|r| r.is(OMITTED)) {
            return Ok(true);
        }
        let mut next = files::read_lines(transcript, source.offset, 1).needed()?.data;
        if next.is_empty() && size > source.offset {
            next = files::read_line_before(transcript, size).unwrap_or_default();
        }
        let is_all = self.size()? == Some(covered + own.len() as u64);
        let is_half_of_next = is_half_record(&own) && is_start_of(own.trim_ascii_end(), &next);
        Ok(Fingerprint::of(&own).is_same_line(&Fingerprint::of(&next))
            || (is_all && is_half_of_next))
    }

    /// Removes the line from the checkpoint before the file is truncated. In the other order, a
    /// failure would look like an edit, and force a full comparison with the transcript.
    fn withdraw_provisional_line(&mut self) -> Result<()> {
        if self.checkpoint.provisional_bytes > 0 {
            self.checkpoint.forget_provisional_line();
            self.save()?;
            self.has_changed = true;
        }
        Ok(())
    }

    fn keep_surplus_of_interrupted_run(&mut self) -> Result<()> {
        let expected = self.checkpoint.content.bytes + self.checkpoint.provisional_bytes;
        if self.size()?.is_some_and(|size| size != expected) { self.recount() } else { Ok(()) }
    }

    fn pause(&mut self, source: Source, is_comparing: bool) -> Result<bool> {
        if is_comparing {
            // A comparison cannot be resumed, since the set of matched lines is not saved.
            self.store.tell_user(LEFT_FOR_IMPORT);
        }
        self.checkpoint.source = (!is_comparing).then_some(source);
        Ok(false)
    }

    /// Drops an incomplete line that an interrupted run left without marking it provisional.
    fn drop_half_line_of(&mut self, next: &[u8], archived: &mut Option<Archived>) -> Result<()> {
        let half = archived.as_mut().and_then(|archived| archived.take_half_line_of(next));
        let Some((path, length)) = self.path().zip(half) else { return Ok(()) };
        files::truncate(&in_logs(&path), self.checkpoint.content.bytes - length).needed()?;
        self.recount()
    }

    /// Archives a last line that has no newline. Returns whether the whole transcript is archived.
    fn add_unfinished_line(
        &mut self,
        reader: &mut FilteredReader,
        size: u64,
        client_state: ClientState,
        archived: &mut Option<Archived>,
    ) -> Result<bool> {
        let Some(mut line) = reader.unfinished_line(size)? else {
            if reader.is_at_slow_line(size) {
                self.store.tell_user(LEFT_FOR_IMPORT);
            }
            return Ok(false);
        };
        self.drop_half_line_of(&line, archived)?;
        if client_state == ClientState::Active && Record::parse(&text_of(&line)).is_none() {
            return Ok(false);
        }
        line.push(b'\n');
        self.append_provisional(&without(archived, line))?;
        Ok(true)
    }
}

/// Whether the line before `source.offset` is still the last one that was read.
fn ends_as_recorded(path: &str, source: &Source) -> Result<bool> {
    if let Some(start) = source.long_line_start {
        return Ok(files::line_end(path, start).needed()? == Some(source.offset));
    }
    Ok(match (files::read_line_before(path, source.offset), source.last_line) {
        (Ok(line), Some(mark)) => {
            line.ends_with(b"\n") && mark.is_same_line(&Fingerprint::of(&line))
        }
        (Ok(_), None) => source.offset == 0,
        (Err(error), mark) => error.kind == ErrorKind::TooLarge && mark.is_none(),
    })
}

fn without(archived: &mut Option<Archived>, batch: Vec<u8>) -> Vec<u8> {
    match archived {
        Some(archived) => archived.take_out_of(batch),
        None => batch,
    }
}
