//! The indexes. The cost of rewriting them grows with the number of archives, so a changed archive
//! only leaves a note that marks its entry stale, and a later refresh processes the notes.

use std::collections::{BTreeMap, BTreeSet};

use hookhost_sdk::files::{self, FileKind};
use hookhost_sdk::views::{self, SCHEMA_VERSION};
use hookhost_sdk::{Found, Result, cli, time};
use hookhost_transcript::archives::{self, MAIN, in_logs, names_in, plain};
use hookhost_transcript::damage;
use serde::{Deserialize, Serialize};

use crate::archive::{Archive, locate, size_of, subject_of};
use crate::checkpoint::{Checkpoint, Content};
use crate::meta::Meta;
use crate::names::{self, Agent, Subject, WORK};
use crate::overview::{self, Overview};
use crate::seen::Seen;
use crate::store::Store;

const TAKEN: &str = ".taken";
/// Up to this overview size (a few hundred archives), any event has time for a refresh.
const SMALL_BYTES: u64 = 128 << 10;

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    /// Set only in a report on all projects.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub project: Option<String>,
    /// The index of the entry's store in a report. Two repositories can have had the same path.
    #[serde(skip)]
    pub store: usize,
    pub id: String,
    #[serde(default = "crate::meta::claude")]
    pub client: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub summary: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub task_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent_type: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent_session_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub task_description: Option<String>,
    pub started_at: String,
    pub ended_at: String,
    pub message_count: u64,
    pub size_bytes: u64,
    pub tags: BTreeSet<String>,
    pub skills_used: BTreeSet<String>,
    pub archive_path: String,
}

#[derive(Serialize, Deserialize)]
pub struct ShelfIndex {
    schema_version: String,
    generated_at: String,
    pub sessions: Vec<Entry>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Depth {
    /// Refreshes only the archives that are marked stale.
    Noted,
    /// Also lists the folders, to find archives that were added or removed by hand.
    Listed,
    /// Rebuilds every entry from the metadata.
    Rebuilt,
}

impl From<Meta> for Entry {
    fn from(meta: Meta) -> Self {
        Self {
            project: None,
            store: 0,
            id: meta.id().into(),
            client: meta.client,
            session_id: meta.session_id,
            summary: meta.summary,
            task_id: meta.task_id,
            agent_type: meta.agent_type,
            parent_session_id: meta.parent_session_id,
            task_description: meta.task_description,
            started_at: meta.started_at,
            ended_at: meta.ended_at,
            message_count: meta.message_count,
            size_bytes: meta.size_bytes,
            tags: meta.tags,
            skills_used: meta.skills_used,
            archive_path: meta.archive_path,
        }
    }
}

impl Entry {
    /// The id that the client resumes the session by.
    pub fn resume_id(&self) -> &str {
        self.parent_session_id.as_deref().unwrap_or(&self.id)
    }

    /// A subject with only its ids set, which is enough to name its work files.
    pub fn subject(&self) -> Subject {
        let agent = |parent_session_id| Agent { parent_session_id, ..Agent::default() };
        Subject { id: self.id.clone(), agent: self.parent_session_id.clone().map(agent) }
    }

    pub fn title(&self) -> &str {
        self.summary.as_ref().or(self.task_description.as_ref()).map_or("", String::as_str)
    }
}

fn notes_folder() -> String {
    format!("{WORK}/stale")
}

pub fn file_of(shelf: &str) -> String {
    format!("{shelf}/index.json")
}

pub fn mark_stale(subject: &Subject, archive_path: &str) -> Result<()> {
    let note = in_logs(&format!("{}/{}", notes_folder(), subject.key()));
    if files::stat(&note).is_ok() {
        Ok(())
    } else {
        files::replace(&note, archive_path.as_bytes()).needed()
    }
}

pub fn is_noted(subject: &Subject) -> bool {
    files::stat(&in_logs(&format!("{}/{}", notes_folder(), subject.key()))).is_ok()
}

/// The uncompressed paths of the archives whose index entries are marked stale.
pub fn noted() -> Result<BTreeSet<String>> {
    let read =
        |name: &String| files::read_text(&in_logs(&format!("{}/{name}", notes_folder()))).ok();
    let paths = names_in(&notes_folder(), FileKind::File)?;
    Ok(paths.iter().filter_map(read).map(|path| plain(&path).into()).collect())
}

/// Checks in constant time that the overview and the main index look complete.
pub fn looks_whole() -> bool {
    [overview::FILE, &file_of(MAIN)].iter().all(|file| views::looks_whole(&in_logs(file)))
}

pub fn is_small() -> bool {
    size_of(overview::FILE).is_ok_and(|size| size < Some(SMALL_BYTES))
}

/// The entries for a report, oldest first. Works without an index, so the store may be read-only.
pub fn for_report(store: &Store) -> Vec<Entry> {
    refresh(store, Depth::Listed).unwrap_or_else(|error| {
        cli::note(cli::printable(&format!("warning: the indexes were not updated: {error}")));
        let entry = |path: &String| damage::tolerate(path, read_meta(store, path)).flatten();
        let mut all: Vec<Entry> =
            archives::all().iter().filter_map(entry).map(Entry::from).collect();
        all.sort_by(|a, b| a.started_at.cmp(&b.started_at));
        all
    })
}

pub fn refresh_if_stale(store: &Store) -> Result<()> {
    let shelves = archives::shelves();
    let is_whole = |shelf: &String| views::looks_whole(&in_logs(&file_of(shelf)));
    let is_sound = looks_whole() && shelves.iter().all(is_whole);
    let is_needed = !names_in(&notes_folder(), FileKind::File)?.is_empty()
        || (!is_sound && !archives::all().is_empty());
    if is_needed { refresh(store, Depth::Noted).map(drop) } else { Ok(()) }
}

/// Brings every index up to date, and returns the entries, oldest first.
pub fn refresh(store: &Store, depth: Depth) -> Result<Vec<Entry>> {
    if files::stat(&in_logs(MAIN)).found()?.is_none() && archives::all().is_empty() {
        return Ok(Vec::new());
    }
    let _lock = store.lock("index")?;
    let notes = take_notes()?;
    let noted: BTreeSet<&str> = notes.values().map(|path| plain(path)).collect();
    let (mut all, mut has_changed) = (Vec::new(), false);
    for shelf in archives::shelves() {
        let file = in_logs(&file_of(&shelf));
        let stored = views::read_or_set_aside::<ShelfIndex>(&file)?.map(|index| index.sessions);
        let depth = if stored.is_some() { depth } else { Depth::Rebuilt };
        let sessions =
            entries_of(store, &shelf, stored.as_deref().unwrap_or_default(), &noted, depth);
        let (schema_version, generated_at) = (SCHEMA_VERSION.into(), time::format(time::now()));
        let index = ShelfIndex { schema_version, generated_at, sessions };
        if depth == Depth::Rebuilt || stored.as_ref() != Some(&index.sessions) {
            views::write(&file, &index)?;
            has_changed = true;
        }
        all.extend(index.sessions);
    }
    all.sort_by(|a, b| a.started_at.cmp(&b.started_at));
    let file = in_logs(overview::FILE);
    if has_changed || !notes.is_empty() || views::read::<Overview>(&file)?.sound().is_none() {
        views::overwrite(&file, &Overview::of(&all))?;
    }
    notes.keys().try_for_each(|note| files::remove(note).found().map(drop))?;
    Ok(all)
}

/// Claims the notes, and maps each note's file to its archive's path. A note is renamed before the
/// metadata is read, so that a concurrent change leaves a new note.
fn take_notes() -> Result<BTreeMap<String, String>> {
    let mut notes = BTreeMap::new();
    for name in names_in(&notes_folder(), FileKind::File)? {
        let note = in_logs(&format!("{}/{name}", notes_folder()));
        let taken = format!("{}{TAKEN}", note.trim_end_matches(TAKEN));
        if note != taken {
            files::rename(&note, &taken).needed()?;
        }
        notes.insert(taken.clone(), files::read_text(&taken).needed()?);
    }
    Ok(notes)
}

fn entries_of(
    store: &Store,
    shelf: &str,
    stored: &[Entry],
    noted: &BTreeSet<&str>,
    depth: Depth,
) -> Vec<Entry> {
    let known: BTreeMap<&str, &Entry> =
        stored.iter().map(|e| (plain(&e.archive_path), e)).collect();
    let paths = if depth >= Depth::Listed {
        archives::on_shelf(shelf)
    } else {
        let new = noted.iter().filter(|p| names::shelf_of(p) == shelf && !known.contains_key(*p));
        let mut paths: Vec<String> = stored.iter().map(|e| e.archive_path.clone()).collect();
        paths.extend(new.map(|path| (*path).to_owned()));
        paths.sort();
        paths
    };
    let mut entries = Vec::with_capacity(paths.len());
    for path in &paths {
        let is_current = |entry: &&&Entry| {
            depth != Depth::Rebuilt && entry.archive_path == *path && !noted.contains(plain(path))
        };
        match known.get(plain(path)).filter(is_current) {
            Some(entry) => entries.push((*entry).clone()),
            None => match damage::tolerate(path, meta_of(store, path)) {
                Some(meta) => entries.extend(meta.map(Entry::from)),
                // A damaged archive keeps its previous entry.
                None => entries.extend(known.get(plain(path)).map(|entry| (*entry).clone())),
            },
        }
    }
    entries
}

/// Like [`meta_of`], but writes nothing.
pub fn read_meta(store: &Store, path: &str) -> Result<Option<Meta>> {
    let Some((path, _)) = locate(path)? else { return Ok(None) };
    if let Some(meta) = Meta::read(&path)? {
        return Ok(Some(Meta { archive_path: path, ..meta }));
    }
    let (mut content, mut seen) = (Content::default(), Seen::default());
    archives::read(&path, |batch| {
        content.add(batch, &mut seen, &store.config);
        Ok(())
    })?;
    let checkpoint = Checkpoint { subject: subject_of(&path)?, ..Checkpoint::default() };
    Ok(Some(Meta::of(&checkpoint, content, &path)))
}

/// An archive's metadata, rebuilt if need be. None if the archive is gone.
fn meta_of(store: &Store, path: &str) -> Result<Option<Meta>> {
    let Some((path, _)) = locate(path)? else { return Ok(None) };
    if let Some(meta) = Meta::read(&path)?.filter(|meta| meta.archive_path == path) {
        return Ok(Some(meta));
    }
    let mut archive = Archive::at(store, &path)?;
    views::read_or_set_aside::<Meta>(&in_logs(&names::meta_of(&path)))?;
    archive.has_changed = true;
    archive.save()?;
    archive.meta(&path).map(Some)
}
