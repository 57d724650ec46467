//! Compresses and rewrites archives. The new file is written as a draft, then renamed into place.

use std::io::Write;

use flate2::GzBuilder;
use hookhost_sdk::{Found, Result, files, host};
use hookhost_transcript::archives::{self, Corrupt, in_logs, is_compressed, plain};

use crate::archive::{Archive, size_of};
use crate::checkpoint::Compression;
use crate::reader::redact;

const PIECE_BYTES: u32 = 1 << 20;

/// An interrupted compression or decompression leaves both files. The plain one is authoritative.
fn drop_compressed_twin(path: &str) -> Result<()> {
    let twin = format!("{path}.gz");
    size_of(&twin)?.map_or(Ok(()), |_| files::remove(&in_logs(&twin)).needed())
}

impl Archive<'_> {
    /// Returns whether compression finished. Each run adds one gzip member, so the next can resume.
    pub fn compress(&mut self) -> Result<bool> {
        let Some(path) = self.path().filter(|path| !is_compressed(path)) else { return Ok(true) };
        self.compress_as_of(&path, self.store.ages.touched_ms(&path)?.unwrap_or_default())
    }

    fn compress_as_of(&mut self, path: &str, touched: u64) -> Result<bool> {
        self.keep_surplus()?;
        let draft_name = self.checkpoint.subject.work_file("draft");
        let (draft, draft_size) = (in_logs(&draft_name), size_of(&draft_name)?);
        let earlier = self.checkpoint.compression.filter(|c| draft_size >= Some(c.written));
        let Compression { mut read, mut written } = earlier.unwrap_or_default();
        files::truncate(&draft, written).found()?;

        let header = GzBuilder::new().mtime((touched / 1000) as u32);
        let mut encoder = header.write(Vec::new(), flate2::Compression::default());
        let mut store = |packed: Vec<u8>| {
            written += packed.len() as u64;
            files::append(&draft, &packed).needed()
        };
        let is_finished = loop {
            let piece = files::read_at(&in_logs(path), read, PIECE_BYTES).needed()?;
            read += piece.len() as u64;
            encoder.write_all(&piece)?;
            store(std::mem::take(encoder.get_mut()))?;
            if piece.len() < PIECE_BYTES as usize || !self.store.has_time() {
                break piece.len() < PIECE_BYTES as usize;
            }
        };
        store(encoder.finish()?)?;
        files::sync(&draft).needed()?;

        self.checkpoint.compression = (!is_finished).then_some(Compression { read, written });
        self.has_changed = true;
        if is_finished {
            self.move_to(&format!("{path}.gz"), path)?;
        }
        Ok(is_finished)
    }

    /// Makes the archive plain again, so that a resumed session can append to it.
    pub fn decompress(&mut self) -> Result<()> {
        let Some(path) = self.path() else { return Ok(()) };
        if !is_compressed(&path) {
            return drop_compressed_twin(&path);
        }
        match self.draft_from(&path, |batch| Ok(batch.to_vec())) {
            Err(error) if error.is::<Corrupt>() => self.go_on_from_sound_part(&path),
            drafted => drafted.and_then(|()| self.move_to(plain(&path), &path)),
        }
    }

    /// Sets a corrupt archive aside and keeps its readable part. The transcript may have the rest.
    fn go_on_from_sound_part(&mut self, path: &str) -> Result<()> {
        let kept = format!("{path}.corrupt-{}", host::now_ms());
        files::rename(&in_logs(path), &in_logs(&kept)).needed()?;
        self.store.tell_user(&format!(
            "{path} was damaged, and is kept as {kept}. Its session goes on from what could be read."
        ));
        self.checkpoint.source = None;
        self.replace_with_draft(plain(path))
    }

    /// Replaces the archive at `old` with the draft, and rebuilds the counts.
    pub fn replace_with_draft(&mut self, old: &str) -> Result<()> {
        // The checkpoint goes first, so that its old length is never used to truncate the new file.
        self.remove_checkpoint()?;
        self.move_to(plain(old), old)?;
        self.recount()
    }

    /// Redacts the archive with the current filter. Returns the number of secrets found.
    pub fn resanitize(&mut self) -> Result<u64> {
        let Some(path) = self.path() else { return Ok(0) };
        drop_compressed_twin(&path)?;
        let (touched, mut found) = (self.store.ages.touched_ms(&path)?.unwrap_or_default(), 0);
        self.resanitize_description()?;
        self.draft_from(&path, |batch| {
            let (lines, count) = redact(batch)?;
            found += count;
            Ok(lines)
        })?;
        self.has_changed |= std::mem::take(&mut self.checkpoint.has_unsanitized_lines);
        if found == 0 {
            return files::remove(&self.work_path("draft")).needed().map(|()| 0);
        }
        self.replace_with_draft(&path)?;
        if is_compressed(&path) {
            self.compress_as_of(plain(&path), touched)?;
        } else {
            self.store.ages.keep(&path, touched)?;
        }
        Ok(found)
    }

    fn resanitize_description(&mut self) -> Result<()> {
        let agent = self.checkpoint.subject.agent.as_mut();
        if let Some(description) = agent.and_then(|agent| agent.task_description.as_mut()) {
            let filtered = host::apply_filter(description.as_bytes())?;
            self.has_changed |= !filtered.counts.is_empty();
            *description = String::from_utf8_lossy(&filtered.lines).into_owned();
        }
        Ok(())
    }

    pub fn draft_from(
        &mut self,
        path: &str,
        mut change: impl FnMut(&[u8]) -> Result<Vec<u8>>,
    ) -> Result<()> {
        let draft = self.work_path("draft");
        self.checkpoint.compression = None;
        files::replace(&draft, &[]).needed()?;
        archives::read(path, |batch| files::append(&draft, &change(batch)?).needed())?;
        files::sync(&draft).needed()
    }

    /// Puts the draft at `new`, in place of the archive at `old`.
    fn move_to(&mut self, new: &str, old: &str) -> Result<()> {
        files::rename(&self.work_path("draft"), &in_logs(new)).needed()?;
        if new != old {
            files::remove(&in_logs(old)).needed()?;
        }
        self.checkpoint.archive_path = Some(new.into());
        self.has_changed = true;
        self.store.has_changed_shape.set(true);
        Ok(())
    }
}
