//! Side files are the files in a session's folder other than transcripts: large tool outputs, and a
//! workflow's journal. Each gets a redacted copy beside the session's archive.
//!
//! The copy is named `START_ID.NAME.txt`, where `NAME` is the file's path in the session's folder,
//! with `+` for `/`. Binary files are left out.

use hookhost_sdk::{Found, Result, files, log};
use hookhost_transcript::archives::in_logs;

use crate::archive::{Archive, size_of};
use crate::checkpoint::{Progress, SideFile};
use crate::names;
use crate::reader::{FilteredReader, Omission, Piece};
use crate::sync::{ClientState, LEFT_FOR_IMPORT, stamp_of};

/// The extension of a copy that is still being written.
pub const DRAFT: &str = "side-draft";

impl Archive<'_> {
    /// Copies the file at `source`, called `name` in the session's folder, unless it is already
    /// copied. Returns false if time ran out.
    pub fn keep_side_file(
        &mut self,
        name: &str,
        source: &str,
        client_state: ClientState,
    ) -> Result<bool> {
        let Some(archive_path) = self.path() else { return Ok(true) };
        let known = self.checkpoint.side_files.get(name).copied();
        let is_settled = |known: SideFile| match known.progress {
            Progress::Done => true,
            Progress::Postponed => !self.store.is_command(),
            Progress::Paused { .. } => false,
        };
        // Few side files grow, so a copied one is checked again only when the session ends.
        if client_state == ClientState::Active && known.is_some_and(is_settled) {
            return Ok(true);
        }
        let Some(stamp) = stamp_of(source)? else { return Ok(true) };
        // If the original has shrunk, the longer copy is kept.
        let is_no_longer = |known: SideFile| known.stamp == stamp || known.stamp.0 > stamp.0;
        if known.is_some_and(|known| is_settled(known) && is_no_longer(known)) {
            return Ok(true);
        }
        if !self.store.has_time() {
            return Ok(false);
        }
        let earlier = known.filter(|known| known.stamp == stamp).map(|known| known.progress);
        let copy = names::side_file_of(&archive_path, name);
        let progress = self.copy(source, stamp.0, &copy, earlier)?;
        self.checkpoint.side_files.insert(name.into(), SideFile { stamp, progress });
        self.has_changed = true;
        Ok(!matches!(progress, Progress::Paused { .. }))
    }

    fn copy(
        &self,
        source: &str,
        size: u64,
        copy: &str,
        earlier: Option<Progress>,
    ) -> Result<Progress> {
        let draft_name = format!("{copy}.{DRAFT}");
        let draft = in_logs(&draft_name);
        let (read, mut written) = match earlier {
            Some(Progress::Paused { read, written }) if size_of(&draft_name)? == Some(written) => {
                (read, written)
            }
            _ => files::replace(&draft, &[]).needed().map(|()| (0, 0))?,
        };
        let give_up = |progress| files::remove(&draft).needed().map(|()| progress);
        let mut reader = FilteredReader::open(source, read, size)?;
        let mut is_at_end = size == 0;
        while !is_at_end {
            let piece = reader.next()?;
            is_at_end = piece.is_none() || reader.position() >= size;
            let text = match piece {
                Some(Piece::Lines(lines)) => Some(lines),
                Some(Piece::Omitted(omission @ Omission::TooLong { .. })) => {
                    Some(omission.placeholder())
                }
                Some(Piece::Omitted(Omission::Postponed { .. })) => None,
                None => reader.unfinished_line(size)?,
            };
            let Some(text) = text else {
                self.store.tell_user(LEFT_FOR_IMPORT);
                return give_up(Progress::Postponed);
            };
            if written == 0 && is_binary(&text) {
                let message = format!("{source} is not archived: only text can be redacted");
                log::write(log::Level::Info, &message);
                return give_up(Progress::Done);
            }
            files::append(&draft, &text).needed()?;
            written += text.len() as u64;
            if !is_at_end && !self.store.has_time() {
                return Ok(Progress::Paused { read: reader.position(), written });
            }
        }
        files::sync(&draft).needed()?;
        files::rename(&draft, &in_logs(copy)).needed().map(|()| Progress::Done)
    }
}

/// Detects images, PDFs and UTF-16. The output of `find -print0` has zero bytes too, but far fewer.
fn is_binary(start: &[u8]) -> bool {
    let start = &start[..start.len().min(8192)];
    let invalid: usize = start.utf8_chunks().map(|chunk| chunk.invalid().len()).sum();
    let zeros = memchr::memchr_iter(0, start).count();
    start.starts_with(b"%PDF") || (zeros > 0 && (zeros + invalid) * 4 > start.len())
}
