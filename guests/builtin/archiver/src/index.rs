//! The indexes. The cost of rewriting them grows with the number of archives, so a changed archive
//! only leaves a note that marks its entry stale, and a later refresh processes the notes.
//!
//! A command always refreshes the indexes first, and so does SessionEnd. While the overview is
//! small, so do SessionStart and any event that makes, moves or removes an archive.

use std::collections::{BTreeMap, BTreeSet};

use hookhost_sdk::files::{self, FileKind};
use hookhost_sdk::views::{self, SCHEMA_VERSION};
use hookhost_sdk::{Found, Result, cli, time};
use hookhost_transcript::archives::{self, MAIN, in_logs, names_in, plain};
use hookhost_transcript::damage;
use serde::{Deserialize, Serialize};

use crate::archive::{Archive, locate, size_of, subject_of};
use crate::checkpoint::{Checkpoint, Content};
use crate::entry::Entry;
use crate::latest::{self, Latest};
use crate::meta::Meta;
use crate::names;
use crate::overview::{self, Overview};
use crate::seen::Seen;
use crate::stale::{notes_folder, take_notes};
use crate::store::Store;

/// Up to this overview size (a few hundred archives), any event has time for a refresh.
const SMALL_BYTES: u64 = 128 << 10;

#[derive(Serialize, Deserialize)]
pub struct FolderIndex {
    schema_version: String,
    generated_at: String,
    /// It comes before the sessions, so that it can be read without them.
    #[serde(default)]
    latest: Option<Latest>,
    pub sessions: Vec<Entry>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum RefreshMode {
    /// Refreshes only the archives that are marked stale.
    Stale,
    /// Also lists the folders, to find archives that were added or removed by hand.
    Listed,
    /// Rebuilds every entry from the metadata.
    Rebuilt,
}

pub fn file_of(index_folder: &str) -> String {
    format!("{index_folder}/index.json")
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
    refresh(store, RefreshMode::Listed).unwrap_or_else(|error| {
        cli::note(cli::printable(&format!("warning: the indexes were not updated: {error}")));
        let entry = |path: &String| damage::tolerate(path, read_meta(store, path)).flatten();
        let mut all: Vec<Entry> =
            archives::all().iter().filter_map(entry).map(Entry::from).collect();
        all.sort_by(|a, b| a.started_at.cmp(&b.started_at));
        all
    })
}

/// The entries that ended on or after a day, oldest first. For the last days, the cost does not
/// follow the size of the store.
pub fn ended_since(store: &Store, day: &str) -> Vec<Entry> {
    let paths = latest::ended_since(day).filter(|_| looks_whole());
    let entry = |path: &String| damage::tolerate(path, read_meta(store, path)).flatten();
    let mut entries: Vec<Entry> = match paths {
        Some(paths) => paths.iter().filter_map(entry).map(Entry::from).collect(),
        None => for_report(store),
    };
    entries.retain(|entry| *entry.ended_at >= *day);
    entries.sort_by(Entry::by_age);
    entries
}

pub fn refresh_if_stale(store: &Store) -> Result<()> {
    let index_folders = archives::index_folders();
    let is_whole = |index_folder: &String| views::looks_whole(&in_logs(&file_of(index_folder)));
    let is_sound = looks_whole() && index_folders.iter().all(is_whole);
    let is_needed = !names_in(&notes_folder(), FileKind::File)?.is_empty()
        || (!is_sound && !archives::all().is_empty());
    if is_needed { refresh(store, RefreshMode::Stale).map(drop) } else { Ok(()) }
}

/// Brings every index up to date, and returns the entries, oldest first.
pub fn refresh(store: &Store, mode: RefreshMode) -> Result<Vec<Entry>> {
    if files::stat(&in_logs(MAIN)).found()?.is_none() && archives::all().is_empty() {
        return Ok(Vec::new());
    }
    let _lock = store.lock("index")?;
    let notes = take_notes()?;
    let stale_paths: BTreeSet<&str> = notes.values().map(|path| plain(path)).collect();
    let (mut all, mut has_changed) = (Vec::new(), false);
    for index_folder in archives::index_folders() {
        let file = in_logs(&file_of(&index_folder));
        let stored = views::read_or_set_aside::<FolderIndex>(&file)?;
        let lacks_latest = stored.as_ref().is_some_and(|index| index.latest.is_none());
        let stored = stored.map(|index| index.sessions);
        let mode = if stored.is_some() { mode } else { RefreshMode::Rebuilt };
        let known = stored.as_deref().unwrap_or_default();
        let sessions = entries_of(store, &index_folder, known, &stale_paths, mode);
        let (schema_version, generated_at) = (SCHEMA_VERSION.into(), time::format(time::now()));
        let latest = Some(Latest::of(&sessions));
        let index = FolderIndex { schema_version, generated_at, latest, sessions };
        if mode == RefreshMode::Rebuilt || lacks_latest || stored.as_ref() != Some(&index.sessions)
        {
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

fn entries_of(
    store: &Store,
    index_folder: &str,
    stored: &[Entry],
    stale_paths: &BTreeSet<&str>,
    mode: RefreshMode,
) -> Vec<Entry> {
    let known: BTreeMap<&str, &Entry> =
        stored.iter().map(|e| (plain(&e.archive_path), e)).collect();
    let paths = if mode >= RefreshMode::Listed {
        archives::in_index_folder(index_folder)
    } else {
        let new = stale_paths
            .iter()
            .filter(|p| names::index_folder_of(p) == index_folder && !known.contains_key(*p));
        let mut paths: Vec<String> = stored.iter().map(|e| e.archive_path.clone()).collect();
        paths.extend(new.map(|path| (*path).to_owned()));
        paths.sort();
        paths
    };
    let mut entries = Vec::with_capacity(paths.len());
    for path in &paths {
        let previous = known.get(plain(path)).copied();
        let is_current = mode != RefreshMode::Rebuilt
            && previous.is_some_and(|entry| entry.archive_path == *path)
            && !stale_paths.contains(plain(path));
        let reread = if is_current { None } else { damage::tolerate(path, meta_of(store, path)) };
        // A damaged archive keeps its previous entry too.
        entries.extend(reread.map_or_else(|| previous.cloned(), |meta| meta.map(Entry::from)));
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
