//! `archive verify`, `reindex`, `prune`, `remove` and `resanitize`.
//!
//! `remove` leaves a mark in `main-session/.work/removed/`. The mark cannot be rebuilt, and without
//! it `archive import` would bring back a session that the client still has. A removed session's
//! uses of skills still count.

use hookhost_sdk::{Found, Result, cli, files, log, records, terminal};
use hookhost_transcript::{archives, damage};
use serde_json::json;

use super::list;
use super::output::Output;
use crate::archive::Archive;
use crate::health::{self, Problem};
use crate::index::{self, RefreshMode};
use crate::store::Store;
use crate::{copies, names, overview, retention, session, watch};

pub fn verify(store: &Store, output: &Output) -> Result<u8> {
    let paths = archives::all();
    report(output, "Archives checked", paths.len(), &health::problems(store, &paths))
}

pub fn reindex(store: &Store, accepts_changes: bool, output: &Output) -> Result<u8> {
    let (count, damaged) = health::reindex(store, accepts_changes)?;
    report(output, "Archives indexed", count, &damaged)
}

fn report(output: &Output, label: &str, count: usize, problems: &[Problem]) -> Result<u8> {
    let report = json!({"ok": problems.is_empty(), "archives": count, "problems": problems});
    output.print(&report, |_| {
        for Problem { path, problem, fix } in problems {
            let fix: &str = (*fix).into();
            cli::print(cli::printable(&format!("{path}: {problem}; {fix}")))?;
        }
        cli::print(format!("{label}: {count}. Problems: {}.", problems.len()))
    })?;
    Ok(u8::from(!problems.is_empty()))
}

pub fn prune(store: &Store, is_dry_run: bool, output: &Output) -> Result<()> {
    store.config.retention_note.iter().for_each(|note| cli::note(format!("warning: {note}")));
    let pruned = retention::on_request(store, is_dry_run);
    if !is_dry_run {
        index::refresh_if_stale(store)?;
    }
    let retention::Pruned { compressed, removed, .. } = &pruned;
    let report = json!({"dry_run": is_dry_run, "compressed": compressed, "removed": removed});
    output.print(&report, |_| {
        if compressed.is_empty() && removed.is_empty() {
            return cli::print("No archive is due.");
        }
        print_paths(if is_dry_run { "Would compress" } else { "Compressed" }, compressed)?;
        print_paths(if is_dry_run { "Would remove" } else { "Removed" }, removed)
    })
}

pub fn remove(store: &Store, id: &str, output: &Output) -> Result<()> {
    let entries = index::refresh(store, RefreshMode::Listed)?;
    let doomed = entries.iter().filter(|entry| entry.id == id || entry.resume_id() == id);
    let mut removed: Vec<String> = doomed.map(|entry| entry.archive_path.clone()).collect();
    // A damaged archive can be missing from the indexes.
    removed.extend_from_slice(store.archives_named(id));
    // Subagents go first, so that an interrupted removal can be rerun with the session's id.
    removed.sort_by(|a, b| b.cmp(a));
    removed.dedup();
    if removed.is_empty() {
        let whole = &list::find(&entries, id)?.id;
        return Err(format!("removing cannot be undone, so give the whole id: {whole}").into());
    }
    records::forget_session(id)?;
    files::remove(&watch::file_of(id)).found()?;
    removed.retain(|path| damage::tolerate(path, remove_one(store, path, id)).is_some());
    session::update_parents(store);
    index::refresh(store, RefreshMode::Listed)?;
    let ids = removed.iter().map(|path| names::decode(names::id_in(path)));
    copies::forget(&ids.chain([id.to_owned()]).collect::<Vec<_>>());
    output.print(&json!({"removed": removed}), |_| print_paths("Removed", &removed))
}

fn remove_one(store: &Store, path: &str, named_id: &str) -> Result<()> {
    let mut archive = Archive::unread(store, path)?;
    let subject = &archive.checkpoint.subject;
    let is_named = subject.id == named_id;
    if is_named {
        files::append(&archives::in_logs(&subject.tombstone()), &[]).needed()?;
    }
    archive.remove("on request")?;
    // When a whole session is removed, its subagents have no parent left to update.
    if is_named { session::finish(archive) } else { Ok(()) }
}

pub fn resanitize(store: &Store, output: &Output) -> Result<()> {
    let (paths, mut found) = (archives::all(), Vec::new());
    for (done, path) in paths.iter().enumerate() {
        let resanitize = || {
            let mut archive = Archive::at(store, path)?;
            // Redactions made before a failure are still saved.
            let found = archive.resanitize();
            session::finish(archive).and(found)
        };
        found.push((path.clone(), damage::tolerate(path, resanitize()).unwrap_or_default()));
        terminal::progress("Redacting", done as u64 + 1, paths.len() as u64);
    }
    session::update_parents(store);
    damage::tolerate(overview::FILE, index::refresh(store, RefreshMode::Listed));
    found.extend(copies::resanitize());
    found.retain(|(_, count)| *count > 0);
    for (path, count) in &found {
        log::audit(&format!("archive redacted again ({count} secrets): {path}"));
    }
    let redactions: u64 = found.iter().map(|(_, count)| count).sum();
    let changed: Vec<String> = found.into_iter().map(|(path, _)| path).collect();
    let report = json!({"archives": paths.len(), "changed": changed, "redactions": redactions});
    output.print(&report, |_| {
        print_paths("Changed", &changed)?;
        cli::print(format!("Archives checked: {}. Secrets redacted: {redactions}.", paths.len()))
    })?;
    Ok(records::filter_again()?)
}

fn print_paths(verb: &str, paths: &[String]) -> Result<()> {
    paths.iter().try_for_each(|path| cli::print(format!("{verb} {}", cli::printable(path))))
}
