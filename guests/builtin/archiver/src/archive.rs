//! One archive, locked: its file, its checkpoint and its metadata, kept in step.

use std::cmp::Ordering;

use chrono::TimeDelta;
use hookhost_sdk::views::{self, SCHEMA_VERSION};
use hookhost_sdk::{Found, Result, files, host, log, time};
use hookhost_transcript::archives::{self, Corrupt, MAIN, SUBAGENT, in_logs, is_compressed, plain};
use hookhost_transcript::{Record, damage};

use crate::checkpoint::{Checkpoint, Content, Link, Source};
use crate::fingerprint::{Fingerprint, is_half_record, last_line_of};
use crate::meta::Meta;
use crate::names::{self, Agent, ConversationId};
use crate::seen::Seen;
use crate::stale;
use crate::store::{Lock, Store};

pub struct Archive<'a> {
    pub store: &'a Store,
    pub checkpoint: Checkpoint,
    /// Whether there is anything for [`Self::save`] to do.
    pub has_changed: bool,
    is_unsynced: bool,
    /// The keys of the counted records, loaded when the first line is counted.
    seen: Option<Seen>,
    _lock: Lock,
}

/// How to treat an archive that has changed since it was written.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Edits {
    Unexplained,
    /// Missing lines were deleted on purpose, and are not restored from the transcript.
    Accepted,
}

impl<'a> Archive<'a> {
    /// The archive of `subject`, which need not exist yet.
    pub fn open(store: &'a Store, subject: &ConversationId) -> Result<Self> {
        Self::open_with(store, subject, None, Edits::Unexplained)
    }

    /// The archive at `path`, even if its checkpoint or metadata is missing or damaged.
    pub fn at(store: &'a Store, path: &str) -> Result<Self> {
        Self::open_with(store, &subject_of(path)?, Some(path), Edits::Unexplained)
    }

    /// The archive at `path`, with the user's edits accepted.
    pub fn edited(store: &'a Store, path: &str) -> Result<Self> {
        Self::open_with(store, &subject_of(path)?, Some(path), Edits::Accepted)
    }

    /// Opens the archive at `path` only for removal. It is not loaded, so it may be damaged.
    pub fn unread(store: &'a Store, path: &str) -> Result<Self> {
        let subject = subject_of(path)?;
        let _lock = store.lock(&subject.lock_name())?;
        let archive_path = Some(path.into());
        let checkpoint = Checkpoint { subject, archive_path, ..Checkpoint::default() };
        Ok(Self { store, checkpoint, has_changed: false, is_unsynced: false, seen: None, _lock })
    }

    fn open_with(
        store: &'a Store,
        subject: &ConversationId,
        path: Option<&str>,
        edits: Edits,
    ) -> Result<Self> {
        let _lock = store.lock(&subject.lock_name())?;
        let stored = Checkpoint::read(subject)?;
        let is_for_path = |stored: &Checkpoint| {
            path.is_none() || stored.archive_path.as_deref().map(plain) == path.map(plain)
        };
        let stored = stored.filter(|c| c.schema_version == SCHEMA_VERSION).filter(is_for_path);
        let is_lost = stored.is_none();
        let checkpoint = stored.unwrap_or_else(|| Checkpoint {
            schema_version: SCHEMA_VERSION.into(),
            subject: subject.clone(),
            ..Checkpoint::default()
        });
        let mut archive =
            Self { store, checkpoint, has_changed: false, is_unsynced: false, seen: None, _lock };
        if is_lost {
            archive.checkpoint.archive_path = match path {
                Some(path) => Some(path.into()),
                None => find(store, subject)?,
            };
        }
        archive.mend(is_lost, edits)?;

        let known = archive.checkpoint.subject.clone();
        archive.checkpoint.subject.learn(subject);
        archive.has_changed |= archive.checkpoint.subject != known;
        Ok(archive)
    }

    pub fn path(&self) -> Option<String> {
        self.checkpoint.archive_path.clone()
    }

    /// The size of the file, unless it is compressed.
    pub fn size(&self) -> Result<Option<u64>> {
        self.path().filter(|path| !is_compressed(path)).map_or(Ok(None), |path| size_of(&path))
    }

    /// Brings the checkpoint in line with the files that are really there.
    fn mend(&mut self, is_lost: bool, edits: Edits) -> Result<()> {
        let Some(recorded) = self.path() else { return Ok(()) };
        let Some((path, size)) = locate(&recorded)? else {
            // The user removed the archive, or a run was killed before it created the file.
            self.checkpoint.archive_path = None;
            return self.recount();
        };
        self.checkpoint.archive_path = Some(path.clone());
        if is_lost {
            let meta = Meta::read(&path)?;
            if let Some(meta) = &meta {
                self.checkpoint.subject.learn(&meta.subject());
                self.checkpoint.has_unsanitized_lines = !meta.sanitized;
            }
            self.find_subagents(meta)?;
        }
        let expected = self.checkpoint.content.bytes + self.checkpoint.provisional_bytes;
        if is_lost || edits == Edits::Accepted {
            match self.count_again(edits) {
                Err(error) if error.is::<Corrupt>() && edits == Edits::Accepted => {
                    self.decompress()?
                }
                counted => counted?,
            }
        } else if !is_compressed(&path)
            && (size < expected || (size > expected && !ends_a_line(&path, expected)?))
        {
            log::write(
                log::Level::Warning,
                &format!("{path} has been changed, and is kept as it now is"),
            );
            self.recount()?;
        }
        let meta = in_logs(&names::meta_of(&path));
        if !views::looks_whole(&meta) {
            views::read_or_set_aside::<Meta>(&meta)?;
            self.has_changed = true;
        }
        self.has_changed |= path != recorded;
        Ok(())
    }

    fn find_subagents(&mut self, recorded: Option<Meta>) -> Result<()> {
        if self.checkpoint.subject.agent.is_some() {
            return Ok(());
        }
        let candidates = recorded.map_or_else(archives::all, |meta| meta.subagents);
        for path in candidates.iter().filter(|path| path.starts_with(SUBAGENT)) {
            let Some((archive_path, _)) = locate(path)? else { continue };
            let Some(ConversationId { id, agent }) =
                damage::tolerate(path, subject_of(&archive_path))
            else {
                continue;
            };
            if let Some(agent) = agent.filter(|a| a.parent_session_id == self.checkpoint.subject.id)
            {
                let link =
                    Link { archive_path, agent_type: agent.type_name().into(), ..Link::default() };
                self.checkpoint.subagents.insert(id, link);
            }
        }
        Ok(())
    }

    /// Rebuilds the counts from the archive, keeping every complete line.
    pub fn recount(&mut self) -> Result<()> {
        self.count_again(Edits::Unexplained)
    }

    fn count_again(&mut self, edits: Edits) -> Result<()> {
        let is_accepted = edits == Edits::Accepted;
        let (mut content, mut seen) = (Content::default(), Seen::default());
        let (mut last_line, mut is_cut_short) = (None, false);
        if let Some(path) = self.path() {
            let mut unfinished = Vec::new();
            archives::read(&path, |batch| {
                if batch.ends_with(b"\n") || is_compressed(&path) {
                    content.add(batch, &mut seen, &self.store.config);
                    last_line = last_line_of(batch).map(Fingerprint::of).or(last_line);
                } else {
                    unfinished.extend_from_slice(batch);
                }
                Ok(())
            })?;
            // An interrupted append leaves half a record after the known lines. Any other line
            // without a newline comes from a manual edit.
            let is_half = is_half_record(&unfinished);
            let is_known = content.lines < self.checkpoint.content.lines;
            if !unfinished.is_empty() && (!is_half || is_known || is_accepted) {
                files::append(&in_logs(&path), b"\n").needed()?;
                unfinished.push(b'\n');
                content.add(&unfinished, &mut seen, &self.store.config);
                (last_line, is_cut_short) = (Some(Fingerprint::of(&unfinished)), is_half);
            }
        }
        // Without this, a kill before the next save would pair the old counts with new keys.
        self.remove_checkpoint()?;
        let checkpoint = &mut self.checkpoint;
        // Lines that the user edited or deleted must not be restored from the transcript. Lines
        // lost from the end must be, since such a loss suggests damage.
        let is_deliberate = |source: &Source| match content.lines.cmp(&checkpoint.content.lines) {
            Ordering::Greater => false,
            _ if is_accepted => true,
            Ordering::Equal => !is_cut_short,
            Ordering::Less => {
                source.last_line.zip(last_line).is_some_and(|(a, b)| a.is_same_line(&b))
            }
        };
        let source = checkpoint.source.take().filter(|_| checkpoint.provisional_bytes == 0);
        checkpoint.source = source.filter(is_deliberate);
        (checkpoint.content, checkpoint.seen_bytes, checkpoint.compression) = (content, 0, None);
        (self.seen, self.has_changed) = (Some(seen), true);
        self.cut_back()
    }

    /// Truncates the archive to the lines that the checkpoint covers.
    pub fn cut_back(&mut self) -> Result<()> {
        self.checkpoint.provisional_bytes = 0;
        let length = self.checkpoint.content.bytes;
        match self.path().zip(self.size()?) {
            Some((path, size)) if size > length => {
                files::truncate(&in_logs(&path), length).needed()
            }
            _ => Ok(()),
        }
    }

    /// Extends the checkpoint over any lines after it, since the transcript may not have them.
    pub fn keep_surplus(&mut self) -> Result<()> {
        let has_surplus = self.size()?.is_some_and(|size| size != self.checkpoint.content.bytes);
        if has_surplus { self.recount() } else { Ok(()) }
    }

    /// Repairs an edit that kept the size but removed the last newline, which would join two lines.
    pub fn keep_edited_end(&mut self) -> Result<()> {
        match self.path().filter(|path| !is_compressed(path)) {
            Some(path) if !ends_a_line(&path, self.checkpoint.content.bytes)? => self.recount(),
            _ => Ok(()),
        }
    }

    /// Loads the keys of the counted records. If the keys are gone, the archive is recounted.
    pub fn prepare_to_count(&mut self) -> Result<()> {
        if self.seen.is_none() {
            match stored_keys(&self.checkpoint)? {
                Some(stored) => self.seen = Some(Seen::from_stored(stored)),
                None => self.recount()?,
            }
        }
        Ok(())
    }

    /// Appends whole lines. Call [`Self::prepare_to_count`] first.
    pub fn append(&mut self, lines: &[u8]) -> Result<()> {
        let mut content = self.checkpoint.content.clone();
        content.add(lines, self.seen.get_or_insert_default(), &self.store.config);
        self.write(lines, &content)?;
        self.checkpoint.content = content;
        Ok(())
    }

    pub fn append_provisional(&mut self, line: &[u8]) -> Result<()> {
        self.write(line, &self.content_with(line))?;
        self.checkpoint.provisional_bytes = line.len() as u64;
        Ok(())
    }

    fn content_with(&self, provisional: &[u8]) -> Content {
        let mut content = self.checkpoint.content.clone();
        content.add(provisional, &mut Seen::default(), &self.store.config);
        content
    }

    fn write(&mut self, lines: &[u8], content: &Content) -> Result<()> {
        if lines.is_empty() {
            return Ok(());
        }
        let path = match self.path() {
            Some(path) => path,
            None => self.create(content.digest.started_at.as_deref())?,
        };
        self.checkpoint.has_unsanitized_lines |= host::filter_name().is_none();
        self.checkpoint.compression = None;
        (self.has_changed, self.is_unsynced) = (true, true);
        files::append(&in_logs(&path), lines).needed()
    }

    fn create(&mut self, started_at: Option<&str>) -> Result<String> {
        let subject = &self.checkpoint.subject;
        let mut start = started_at.and_then(time::parse).unwrap_or_else(time::now);
        // Two sessions can each have a subagent of one name.
        while locate(&subject.archive_path(start))?.is_some() {
            start += TimeDelta::seconds(1);
        }
        let path = subject.archive_path(start);
        self.checkpoint.archive_path = Some(path.clone());
        // The name is saved before the file exists, so that a kill cannot lead to a second archive.
        let source = self.checkpoint.source.take();
        self.write_checkpoint()?;
        self.checkpoint.source = source;
        self.store.has_changed_shape.set(true);
        log::audit(&format!("archive created: {path}"));
        Ok(path)
    }

    /// The checkpoint is written last, so that the next run repeats an interrupted save.
    pub fn save(&mut self) -> Result<()> {
        let is_empty = self.path().is_none() && self.checkpoint.subagents.is_empty();
        if !std::mem::take(&mut self.has_changed) || is_empty {
            return Ok(());
        }
        if let Some(path) = self.path() {
            if std::mem::take(&mut self.is_unsynced) {
                files::sync(&in_logs(&path)).needed()?;
            }
            self.save_keys()?;
            views::write(&in_logs(&names::meta_of(&path)), &self.meta(&path)?)?;
            stale::mark_stale(&self.checkpoint.subject, &path)?;
        }
        self.write_checkpoint()
    }

    pub fn meta(&self, path: &str) -> Result<Meta> {
        let (offset, length) = (self.checkpoint.content.bytes, self.checkpoint.provisional_bytes);
        let read = || files::read_at(&in_logs(path), offset, length as u32).needed();
        let provisional = if length > 0 { read()? } else { Vec::new() };
        Ok(Meta::of(&self.checkpoint, self.content_with(&provisional), path))
    }

    fn save_keys(&mut self) -> Result<()> {
        let added = self.seen.as_mut().map(|seen| std::mem::take(&mut seen.added));
        let Some(added) = added.filter(|added| !added.is_empty()) else { return Ok(()) };
        let file = self.checkpoint.subject.work_file("seen");
        if size_of(&file)? > Some(self.checkpoint.seen_bytes) {
            files::truncate(&in_logs(&file), self.checkpoint.seen_bytes).needed()?;
        }
        self.checkpoint.seen_bytes += added.len() as u64;
        files::append(&in_logs(&file), &added).needed()
    }

    fn write_checkpoint(&self) -> Result<()> {
        files::replace(&self.work_path("json"), &serde_json::to_vec(&self.checkpoint)?).needed()
    }

    pub fn remove_checkpoint(&self) -> Result<()> {
        files::remove(&self.work_path("json")).found().map(drop)
    }

    /// The absolute path of one of this archive's work files.
    pub fn work_path(&self, extension: &str) -> String {
        in_logs(&self.checkpoint.subject.work_file(extension))
    }

    /// The entry for this subagent in its parent's checkpoint.
    pub fn link(&self) -> Option<Link> {
        let source = self.checkpoint.source.as_ref();
        Some(Link {
            archive_path: self.path()?,
            agent_type: self.checkpoint.subject.agent.as_ref()?.type_name().into(),
            source_path: source.map(|source| source.path.clone()),
            caught_up_at: source.and_then(|source| source.caught_up_at),
        })
    }

    pub fn set_link(&mut self, task_id: &str, link: Option<Link>) {
        let links = &mut self.checkpoint.subagents;
        let earlier = match link.clone() {
            Some(link) => links.insert(task_id.into(), link),
            None => links.remove(task_id),
        };
        self.has_changed |= earlier != link;
    }

    /// Removes the archive with its metadata, side files and work files.
    pub fn remove(&mut self, why: &str) -> Result<()> {
        let (subject, path) = (&self.checkpoint.subject, self.path());
        let mut doomed = ["json", "seen", "draft"].map(|kind| subject.work_file(kind)).to_vec();
        if let Some(path) = &path {
            stale::mark_stale(subject, path)?;
            // The archive goes last, so that an interrupted removal is found and finished.
            let mut beside = self.store.files_of(path);
            beside.retain(|file| plain(file) != plain(path));
            doomed.extend(beside);
            doomed.extend([
                names::meta_of(path),
                format!("{}.gz", plain(path)),
                plain(path).into(),
            ]);
        }
        doomed.iter().try_for_each(|file| files::remove(&in_logs(file)).found().map(drop))?;
        path.inspect(|path| log::audit(&format!("archive removed ({why}): {path}")));
        self.checkpoint.archive_path = None;
        self.store.has_changed_shape.set(true);
        Ok(())
    }
}

pub fn size_of(path: &str) -> Result<Option<u64>> {
    Ok(files::stat(&in_logs(path)).found()?.map(|found| found.size))
}

/// Tells an interrupted run, which only appends, from an edit, which moves the ends of lines.
fn ends_a_line(path: &str, offset: u64) -> Result<bool> {
    Ok(offset == 0 || files::read_at(&in_logs(path), offset - 1, 1).needed()? == b"\n")
}

/// The actual path of an archive, plain or compressed, and its size.
pub fn locate(path: &str) -> Result<Option<(String, u64)>> {
    for form in [plain(path).to_owned(), format!("{}.gz", plain(path))] {
        if let Some(size) = size_of(&form)? {
            return Ok(Some((form, size)));
        }
    }
    Ok(None)
}

/// The keys of the records that a checkpoint has counted. None if some keys are missing.
pub fn stored_keys(checkpoint: &Checkpoint) -> Result<Option<Vec<u8>>> {
    let (path, length) = (in_logs(&checkpoint.subject.work_file("seen")), checkpoint.seen_bytes);
    let stored = files::read_at(&path, 0, length as u32).found()?.unwrap_or_default();
    Ok((stored.len() as u64 == length).then_some(stored))
}

fn find(store: &Store, subject: &ConversationId) -> Result<Option<String>> {
    for path in store.archives_named(&subject.id) {
        let is_same_kind = path.starts_with(MAIN) == subject.agent.is_none();
        if is_same_kind && Meta::read(path)?.is_none_or(|m| m.subject().key() == subject.key()) {
            return Ok(Some(path.clone()));
        }
    }
    Ok(None)
}

/// Identifies an archive's session or subagent from its metadata, or else its name and records.
pub fn subject_of(path: &str) -> Result<ConversationId> {
    if let Some(meta) = Meta::read(path)? {
        return Ok(meta.subject());
    }
    let id = names::decode(names::id_in(path));
    let Some((_, agent_type)) = names::index_folder_of(path).split_once('/') else {
        return Ok(ConversationId::session(&id));
    };
    let mut parent = None;
    let read = archives::read_lines(path, |line| {
        parent = parent.take().or_else(|| Some(Record::parse(line)?.text("sessionId")?.into()));
        Ok(())
    });
    // A read error does not matter once the parent's id has been found.
    if parent.is_none() {
        read?;
    }
    let parent_session_id = parent.unwrap_or_default();
    let agent = Agent {
        parent_session_id,
        agent_type: Some(names::decode(agent_type)),
        ..Agent::default()
    };
    Ok(ConversationId { id, agent: Some(agent) })
}
