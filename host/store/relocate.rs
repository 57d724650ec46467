//! Brings state from where it once was to where the project keeps it now. Each step can be done
//! twice, so a kill at any point loses nothing.

use std::collections::HashSet;
use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::Path;

use anyhow::Context;

use super::safeguards::{self, Safeguards};
use crate::places::Places;
use crate::{disk, platform};

/// Files that are rebuilt when they are missing, and would be wrong after a merge.
const VIEWS: [&str; 6] = [
    "index.json",
    "archive-index.json",
    "skill-usage.json",
    "skill-usage-index.json",
    "skill-tally.json",
    "skill-cursor",
];

pub fn gather(places: &Places) -> anyhow::Result<()> {
    // git makes no private folders, so one that a branch ships is left alone.
    let is_ours = |path: &Path| {
        fs::symlink_metadata(path).is_ok_and(|found| {
            found.is_dir() && platform::is_private(&found) && platform::is_own(&found)
        })
    };
    let state = places.state();
    places
        .former_states()
        .iter()
        .filter(|former| is_ours(former))
        .try_for_each(|former| bring(former, &state))
}

pub(super) fn bring(former: &Path, state: &Path) -> anyhow::Result<()> {
    move_state(former, state)
        .with_context(|| format!("cannot move {} to {}", former.display(), state.display()))
}

fn move_state(former: &Path, state: &Path) -> io::Result<()> {
    let lock = match File::open(former) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
        opened => opened?,
    };
    super::make_room_for(state)?;
    // Another process is at it, or has just finished. Some file systems have no locks on folders.
    if matches!(lock.try_lock(), Err(TryLockError::WouldBlock)) || !former.exists() {
        return Ok(());
    }
    if fs::symlink_metadata(state).is_err() && fs::rename(former, state).is_ok() {
        return Ok(());
    }
    super::prepare(state)?;
    Safeguards::merge(former, state)?;
    merge_folder(former, state, false)
}

/// A folder of bookkeeping keeps the files that it has.
fn merge_folder(from: &Path, to: &Path, is_bookkeeping: bool) -> io::Result<()> {
    platform::create_private_folder(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let destination = to.join(entry.file_name());
        if entry.file_type()?.is_dir() {
            merge_folder(
                &entry.path(),
                &destination,
                is_bookkeeping || entry.file_name() == ".work",
            )?;
        } else {
            merge_file(&entry.path(), &destination, is_bookkeeping)?;
        }
    }
    fs::remove_dir(from)
}

fn merge_file(from: &Path, to: &Path, is_bookkeeping: bool) -> io::Result<()> {
    if fs::symlink_metadata(to).is_err() {
        return move_file(from, to);
    }
    let name = to.file_name().unwrap_or_default().to_string_lossy();
    let is_bookkeeping = is_bookkeeping
        || [".gitignore", safeguards::FILE].contains(&&*name)
        || name.ends_with(".lock")
        || name.ends_with(".meta.json");
    if VIEWS.contains(&&*name) {
        fs::remove_file(to)?;
    } else if [".jsonl", ".log", ".jsonl.1", ".log.1"].iter().any(|end| name.ends_with(end)) {
        add_missing_lines(from, to)?;
    } else if !is_bookkeeping && fs::read(from)? != fs::read(to)? {
        let names = (1..).map(|count| to.with_added_extension(format!("moved-{count}")));
        let free = names.into_iter().find(|path| !path.exists()).unwrap_or_default();
        return move_file(from, &free);
    }
    fs::remove_file(from)
}

fn move_file(from: &Path, to: &Path) -> io::Result<()> {
    match fs::rename(from, to) {
        Err(error) if error.kind() == io::ErrorKind::CrossesDevices => {
            disk::replace_private(to, &fs::read(from)?)?;
            // An archive's age counts from this time.
            File::open(to)?.set_modified(fs::metadata(from)?.modified()?)?;
            fs::remove_file(from)
        }
        renamed => renamed,
    }
}

fn add_missing_lines(from: &Path, to: &Path) -> io::Result<()> {
    let (old, present) = (fs::read(from)?, fs::read(to)?);
    let known: HashSet<&[u8]> = present.split(|&byte| byte == b'\n').collect();
    let mut missing =
        Vec::from(if present.last().is_none_or(|&last| last == b'\n') { "" } else { "\n" });
    for line in
        old.split(|&byte| byte == b'\n').filter(|line| !line.is_empty() && !known.contains(line))
    {
        missing.extend_from_slice(line);
        missing.push(b'\n');
    }
    let mut file = platform::private_options().append(true).open(to)?;
    file.write_all(&missing)?;
    file.sync_data()
}
