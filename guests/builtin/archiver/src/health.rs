//! Checks for `archive verify` and `doctor`, and the rebuild that fixes most problems.

use std::collections::BTreeMap;

use hookhost_sdk::views::{self, Stored};
use hookhost_sdk::{Check, Result, terminal};
use hookhost_transcript::archives::{self, MAIN, in_logs, is_compressed, plain};
use hookhost_transcript::damage;
use serde::Serialize;
use sha2::{Digest, Sha256};

use crate::archive::{Archive, locate, size_of, subject_of};
use crate::entry::Entry;
use crate::index::{self, FolderIndex, RefreshMode};
use crate::meta::Meta;
use crate::overview::{self, Overview};
use crate::store::{Lock, Store};
use crate::{checkpoint, names, session, stale};

#[derive(Serialize)]
pub struct Problem {
    pub path: String,
    pub problem: String,
    pub fix: Fix,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(into = "&'static str")]
pub enum Fix {
    Reindex,
    MakeReadable,
    Restore,
}

impl From<Fix> for &'static str {
    fn from(fix: Fix) -> Self {
        match fix {
            Fix::Reindex => "run `hookhost archive reindex`",
            Fix::MakeReadable => "make it readable, or restore it from a backup",
            Fix::Restore => {
                "restore it from a backup, or accept it with `hookhost archive reindex --accept-changes`"
            }
        }
    }
}

fn problem(path: &str, problem: impl ToString, fix: Fix) -> Problem {
    Problem { path: path.into(), problem: problem.to_string(), fix }
}

pub fn checks(repair: bool) -> Vec<Check> {
    let checks = || -> Result<Vec<Check>> {
        let (store, paths) = (&Store::open()?, archives::all());
        let (mendable, lasting): (Vec<_>, Vec<_>) =
            problems(store, &paths).into_iter().partition(|found| found.fix == Fix::Reindex);
        if repair && !mendable.is_empty() {
            reindex(store, false)?;
        }
        let in_words = |found: &[Problem]| -> Vec<String> {
            found.iter().take(5).map(|found| format!("{}: {}", found.path, found.problem)).collect()
        };
        let healthy = format!("{} match their hashes", paths.len());
        let archives = match lasting.is_empty() {
            true => Check::mendable("archives", healthy, &[], false),
            false => {
                Check::failed("archives", in_words(&lasting).join("; "), lasting[0].fix.into())
            }
        };
        Ok(vec![
            archives,
            Check::mendable("archive indexes", "in order".into(), &in_words(&mendable), repair),
        ])
    };
    checks().unwrap_or_else(|error| {
        vec![Check::failed("archives", error, "check the folder's permissions")]
    })
}

/// Checks the archives and indexes without changing them.
pub fn problems(store: &Store, paths: &[String]) -> Vec<Problem> {
    let (mut problems, mut entries) = (Vec::new(), BTreeMap::new());
    for (done, path) in paths.iter().enumerate() {
        terminal::progress("Verifying", done as u64 + 1, paths.len() as u64);
        let mut checked = check(path);
        if !matches!(checked, Ok((_, None))) {
            let _lock = wait_for_writer(store, path);
            checked = check(path);
        }
        let (entry, found) = damage::tolerate(path, checked).unwrap_or_default();
        problems.extend(found);
        entries.extend(entry.map(|entry| (plain(path), entry)));
    }
    if !paths.is_empty() {
        let _lock = store.lock("index");
        problems.extend(
            damage::tolerate(overview::FILE, index_problems(store, &entries)).into_iter().flatten(),
        );
    }
    problems.extend(unreadable());
    problems
}

fn unreadable() -> impl Iterator<Item = Problem> {
    damage::take().into_iter().map(|(path, cause)| problem(&path, cause, Fix::MakeReadable))
}

/// An archive looks damaged while a session writes it, so a problem counts only if it persists
/// under the lock. If no lock can be made, as on a read-only disk, nobody is writing.
fn wait_for_writer(store: &Store, path: &str) -> Option<Lock> {
    store.lock(&subject_of(path).ok()?.lock_name()).ok()
}

/// The expected index entry for an archive, and any problem with the archive itself.
fn check(path: &str) -> Result<(Option<Entry>, Option<Problem>)> {
    let Some((path, _)) = locate(path)? else { return Ok((None, None)) };
    let meta_path = names::meta_of(&path);
    Ok(match views::read::<Meta>(&in_logs(&meta_path))? {
        Stored::Sound(meta) => {
            let found = content_problem(&path, &meta)?;
            (Some(meta.into()), found)
        }
        other => (None, other.fault("it").map(|fault| problem(&meta_path, fault, Fix::Reindex))),
    })
}

fn content_problem(path: &str, meta: &Meta) -> Result<Option<Problem>> {
    let (mut hash, mut size) = (Sha256::new(), 0);
    let read = archives::read(path, |batch| {
        let covered = meta.size_bytes.saturating_sub(size).min(batch.len() as u64);
        hash.update(&batch[..covered as usize]);
        size += batch.len() as u64;
        Ok(())
    });
    Ok(match read {
        Err(error) if is_compressed(path) && size_of(path)?.is_some() => {
            Some(problem(path, error, Fix::Restore))
        }
        Err(error) => return Err(error),
        Ok(()) if checkpoint::finish(hash) != meta.hash => {
            Some(problem(path, "its content is not what was archived", Fix::Restore))
        }
        Ok(()) if size > meta.size_bytes || meta.archive_path != path => {
            Some(problem(path, "its metadata is out of date", Fix::Reindex))
        }
        Ok(()) => None,
    })
}

fn index_problems(store: &Store, expected: &BTreeMap<&str, Entry>) -> Result<Vec<Problem>> {
    let (mut problems, mut indexed, stale_paths) = (Vec::new(), Vec::new(), stale::stale_paths()?);
    for index_folder in archives::index_folders() {
        let file = index::file_of(&index_folder);
        let stored = views::read::<FolderIndex>(&in_logs(&file))?;
        let is_on_its_way = matches!(stored, Stored::Missing)
            && (index_folder == MAIN && !stale_paths.is_empty()
                || archives::in_index_folder(&index_folder)
                    .iter()
                    .all(|path| is_awaited(store, path)));
        if !is_on_its_way {
            problems.extend(stored.fault("it").map(|fault| problem(&file, fault, Fix::Reindex)));
        }
        indexed.extend(stored.sound().into_iter().flat_map(|index| index.sessions));
    }
    let stored = views::read::<Overview>(&in_logs(overview::FILE))?;
    if stale_paths.is_empty() || !matches!(stored, Stored::Missing) {
        problems
            .extend(stored.fault("it").map(|fault| problem(overview::FILE, fault, Fix::Reindex)));
    }
    let Some(overview) = stored.sound().filter(|_| problems.is_empty()) else {
        return Ok(problems);
    };

    indexed.sort_by(|a, b| a.started_at.cmp(&b.started_at));
    let mut derived = Overview::of(&indexed);
    derived.generated_at.clone_from(&overview.generated_at);
    if derived != overview && stale_paths.is_empty() {
        problems.push(problem(overview::FILE, "it disagrees with the other indexes", Fix::Reindex));
    }
    let indexed: BTreeMap<&str, &Entry> =
        indexed.iter().map(|e| (plain(&e.archive_path), e)).collect();
    let unlisted = expected.iter().filter(|(path, entry)| indexed.get(*path) != Some(entry));
    let unlisted = unlisted.map(|(path, _)| (path, "its index entry is missing or wrong"));
    let gone = indexed.keys().filter(|path| !expected.contains_key(*path));
    let gone = gone.map(|path| (path, "it is in the index, and has no archive or no metadata"));
    let is_still_wrong = |path: &str| {
        let current = || Meta::read(path).ok().flatten().map(Entry::from);
        let is_there = locate(path).is_ok_and(|found| found.is_some());
        !is_awaited(store, path)
            && current().filter(|_| is_there).as_ref() != indexed.get(path).copied()
    };
    let wrong = unlisted
        .chain(gone)
        .filter(|(path, _)| !stale_paths.contains(**path) && is_still_wrong(path));
    problems.extend(wrong.map(|(path, words)| problem(path, words, Fix::Reindex)));
    Ok(problems)
}

/// Waits for the archive's writer, then returns whether its index entry is marked stale.
fn is_awaited(store: &Store, path: &str) -> bool {
    let _lock = wait_for_writer(store, path);
    subject_of(path).is_ok_and(|subject| stale::is_stale(&subject))
}

/// Rebuilds all metadata and indexes from the archives. Returns the number of archives, and those
/// that were left alone because recounting would hide that they are damaged.
pub fn reindex(store: &Store, accepts_changes: bool) -> Result<(usize, Vec<Problem>)> {
    let (paths, mut damaged) = (archives::all(), Vec::new());
    for (done, path) in paths.iter().enumerate() {
        terminal::progress("Reindexing", done as u64 + 1, paths.len() as u64);
        damaged.extend(damage::tolerate(path, rebuild(store, path, accepts_changes)).flatten());
    }
    session::update_parents(store);
    index::refresh(store, RefreshMode::Rebuilt)?;
    damaged.extend(unreadable());
    Ok((paths.len(), damaged))
}

/// Rebuilds one archive's metadata, or returns the problem that prevents the rebuild.
fn rebuild(store: &Store, path: &str, accepts_changes: bool) -> Result<Option<Problem>> {
    let meta = views::read_or_set_aside::<Meta>(&in_logs(&names::meta_of(path)))?;
    let found = meta.map(|meta| content_problem(path, &meta)).transpose()?.flatten();
    let change = found.filter(|found| found.fix == Fix::Restore);
    if change.is_some() && !accepts_changes {
        return Ok(change);
    }
    let mut archive = match change {
        Some(_) => Archive::edited(store, path)?,
        None => Archive::at(store, path)?,
    };
    archive.recount()?;
    session::finish(archive).map(|()| None)
}
