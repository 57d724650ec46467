//! Moves a project's state from its former locations to the current one. Each step is idempotent,
//! so killing the process at any point loses nothing.
//!
//! The old folder stays in use until a copy to another disk is whole, and a read-only folder is
//! read where it is. If both places hold files, logs and journals are joined. Of two other files
//! that differ, the moved one is kept as `NAME.moved-1`.

use std::collections::HashSet;
use std::fs::{self, File, Metadata, TryLockError};
use std::io::{self, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Context;
use hookhost_base::limits::MIB;
use hookhost_base::{disk, platform};
use hookhost_repo::places::{SAFEGUARDS_FILE, StateHome};
use hookhost_repo::{Places, status};

use crate::safeguards::Safeguards;
use crate::state_folder;

/// Files that are rebuilt when they are missing, and would be wrong after a merge.
#[rustfmt::skip]
const VIEWS: [&str; 6] = [
    "index.json", "archive-index.json", "skill-usage.json", "skill-usage-index.json",
    "skill-tally.json", "skill-cursor",
];

/// A copy to another disk stops after `patience`, and the next call resumes the copy.
pub fn gather(places: &mut Places, patience: Option<Duration>) -> anyhow::Result<()> {
    let (state, stop_at) = (places.state(), patience.map(|patience| Instant::now() + patience));
    let mut outcome = Ok(());
    for former in places.former_states() {
        if !is_ours(&former, places) {
            continue;
        }
        let moved = move_state(&former, &state, stop_at);
        outcome =
            outcome.and(moved.with_context(|| {
                format!("cannot move {} to {}", former.display(), state.display())
            }));
    }
    follow(places);
    outcome
}

/// Points `places` at a state folder that has not moved yet. Writes nothing.
pub fn follow(places: &mut Places) {
    let (other, home) = match places.state_home {
        StateHome::User => (places.state_in_checkout(), StateHome::Checkout),
        StateHome::Checkout => (places.state_with_user(), StateHome::User),
        StateHome::Undecided => return,
    };
    if !places.state().exists() && is_ours(&other, places) {
        places.state_home = home;
    }
}

/// False for a folder that a branch ships. Git creates no private folders, so git is asked only
/// about a state folder in the usual place that has lost its permissions, as in a backup.
fn is_ours(former: &Path, places: &Places) -> bool {
    let is_shipped = || {
        let around =
            places.repository.as_ref().filter(|_| former.starts_with(&places.main_checkout));
        around.is_some() && status::is_tracked(&places.main_checkout, former).unwrap_or(true)
    };
    let is_usual = || former == places.state_in_checkout() || former == places.state_with_user();
    fs::symlink_metadata(former).is_ok_and(|found| {
        found.is_dir()
            && platform::is_own(&found)
            && (platform::is_private(&found) || (is_usual() && !is_shipped()))
    })
}

fn move_state(former: &Path, state: &Path, stop_at: Option<Instant>) -> io::Result<()> {
    let lock = match File::open(former) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
        opened => opened?,
    };
    // A backup that is mounted read-only is read in place.
    if !platform::can_write(former) || !former.parent().is_some_and(platform::can_write) {
        return Ok(());
    }
    state_folder::make_room_for(state)?;
    // Another process is moving the folder, or just has. Some file systems cannot lock folders.
    if matches!(lock.try_lock(), Err(TryLockError::WouldBlock)) || !former.exists() {
        return Ok(());
    }
    fs::set_permissions(former, platform::private_permissions(&lock.metadata()?))?;
    if fs::symlink_metadata(state).is_err() {
        if fs::rename(former, state).is_ok() {
            return Ok(());
        }
        // The new folder appears atomically, so a full disk leaves the old folder in use.
        let copy = state.with_added_extension("moving");
        match mirror(former, &copy, stop_at) {
            Ok(()) => fs::rename(&copy, state)?,
            Err(error) if error.kind() == io::ErrorKind::TimedOut => return Ok(()),
            Err(error) => {
                let _ = fs::remove_dir_all(&copy);
                return Err(error);
            }
        }
    }
    state_folder::prepare(state)?;
    Safeguards::merge(former, state)?;
    merge_folder(former, state, false)
}

/// Makes `to` a copy of `from`, and skips the files that an earlier call has copied.
fn mirror(from: &Path, to: &Path, stop_at: Option<Instant>) -> io::Result<()> {
    platform::create_private_folder(to)?;
    for entry in fs::read_dir(to)? {
        let entry = entry?;
        match (from.join(entry.file_name()).exists(), entry.file_type()?.is_dir()) {
            (true, _) => {}
            (false, true) => fs::remove_dir_all(entry.path())?,
            (false, false) => fs::remove_file(entry.path())?,
        }
    }
    for entry in fs::read_dir(from)? {
        let source = entry?;
        let (metadata, destination) = (source.metadata()?, to.join(source.file_name()));
        if metadata.is_dir() {
            mirror(&source.path(), &destination, stop_at)?;
        } else if !is_a_copy(&destination, &metadata) {
            if stop_at.is_some_and(|end| Instant::now() > end) {
                return Err(io::ErrorKind::TimedOut.into());
            }
            copy_file(&source.path(), &destination)?;
        }
    }
    Ok(())
}

fn is_a_copy(path: &Path, original: &Metadata) -> bool {
    let stamp = |found: &Metadata| (found.len(), found.modified().ok());
    fs::symlink_metadata(path).is_ok_and(|found| stamp(&found) == stamp(original))
}

fn copy_file(from: &Path, to: &Path) -> io::Result<()> {
    let (mut original, metadata) = disk::open_regular(from)?;
    let mut draft = disk::private_temp_file(to.parent().unwrap_or(to), &[])?;
    io::copy(&mut original, draft.as_file_mut())?;
    // An archive's age counts from its modification time.
    draft.as_file().set_modified(metadata.modified()?)?;
    draft.as_file().sync_all()?;
    draft.persist(to)?;
    Ok(())
}

/// In a bookkeeping folder, the files already in `to` win.
fn merge_folder(from: &Path, to: &Path, is_bookkeeping: bool) -> io::Result<()> {
    platform::create_private_folder(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let destination = to.join(entry.file_name());
        if entry.file_type()?.is_dir() {
            let is_bookkeeping = is_bookkeeping || entry.file_name() == ".work";
            merge_folder(&entry.path(), &destination, is_bookkeeping)?;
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
        || [".gitignore", SAFEGUARDS_FILE].contains(&&*name)
        || name.ends_with(".lock")
        || name.ends_with(".meta.json");
    // Two small files can well agree in size and time by chance.
    let original = fs::metadata(from)?;
    if is_a_copy(to, &original) && (original.len() > MIB || fs::read(from)? == fs::read(to)?) {
        return fs::remove_file(from);
    }
    if VIEWS.contains(&&*name) {
        fs::remove_file(to)?;
    } else if [".jsonl", ".log", ".jsonl.1", ".log.1"].iter().any(|end| name.ends_with(end)) {
        add_missing_lines(from, to)?;
    } else if !is_bookkeeping && fs::read(from)? != fs::read(to)? {
        let mut names = (1..).map(|count| to.with_added_extension(format!("moved-{count}")));
        let free = names.find(|path| !path.exists()).unwrap_or_default();
        return move_file(from, &free);
    }
    fs::remove_file(from)
}

fn move_file(from: &Path, to: &Path) -> io::Result<()> {
    match fs::rename(from, to) {
        Err(error) if error.kind() == io::ErrorKind::CrossesDevices => {
            copy_file(from, to).and_then(|()| fs::remove_file(from))
        }
        renamed => renamed,
    }
}

fn add_missing_lines(from: &Path, to: &Path) -> io::Result<()> {
    let present = fs::read(to)?;
    let mut file = platform::private_options().append(true).open(to)?;
    let written = file.write_all(&missing_lines(&fs::read(from)?, &present));
    if written.is_err() {
        // A full disk must leave no half line.
        file.set_len(present.len() as u64)?;
    }
    written.and_then(|()| file.sync_data())
}

/// The bytes to append to `present`, starting with the end of a truncated last line.
fn missing_lines(old: &[u8], present: &[u8]) -> Vec<u8> {
    let mut known: Vec<&[u8]> = present.split(|&byte| byte == b'\n').collect();
    let unfinished = known.pop().unwrap_or_default();
    let known: HashSet<&[u8]> = known.into_iter().collect();
    let mut lines: Vec<&[u8]> =
        old.split(|&byte| byte == b'\n').filter(|l| !l.is_empty() && !known.contains(l)).collect();
    if !unfinished.is_empty() {
        let whole = lines.iter().position(|line| line.starts_with(unfinished));
        let rest = whole.map(|index| &lines.remove(index)[unfinished.len()..]);
        lines.insert(0, rest.unwrap_or_default());
    }
    lines.into_iter().flat_map(|line| [line, b"\n"]).flatten().copied().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_merge_that_was_cut_at_any_byte_ends_as_a_whole_one_does() {
        let (old, present) = (b"{\"a\":1}\n{\"b\":2}\n{\"b\":3}\n", b"{\"a\":1}\n{\"c\":4}\n");
        let whole = [present, &missing_lines(old, present)[..]].concat();
        assert_eq!(whole, b"{\"a\":1}\n{\"c\":4}\n{\"b\":2}\n{\"b\":3}\n");
        for cut in present.len()..=whole.len() {
            let torn = &whole[..cut];
            assert_eq!([torn, &missing_lines(old, torn)].concat(), whole, "cut at {cut}");
        }
    }

    #[test]
    fn a_copy_that_ran_out_of_time_goes_on_and_drops_what_has_gone() {
        let scratch = tempfile::tempdir().unwrap();
        let [from, to] = ["from", "to"].map(|name| scratch.path().join(name));
        fs::create_dir_all(from.join("logs")).unwrap();
        for name in ["logs/kept", "logs/removed"] {
            fs::write(from.join(name), "one").unwrap();
        }
        let too_late = mirror(&from, &to, Some(Instant::now() - Duration::from_secs(1)));
        assert_eq!(too_late.unwrap_err().kind(), io::ErrorKind::TimedOut);
        mirror(&from, &to, None).unwrap();
        fs::remove_file(from.join("logs/removed")).unwrap();
        fs::write(from.join("logs/kept"), "one more").unwrap();
        mirror(&from, &to, None).unwrap();
        assert_eq!(fs::read_dir(to.join("logs")).unwrap().count(), 1);
        assert_eq!(fs::read(to.join("logs/kept")).unwrap(), b"one more");
    }
}
