//! Compares one entry with what is on disk now.

use std::fs;
use std::path::Path;
use std::time::{Duration, SystemTime};

use hookhost_base::disk;
use hookhost_base::platform::{FileKind, Stat};

use crate::id::Id;
use crate::tree::{Entry, Stamp, name_of};

/// [`is_on_disk`], with the mode too. No entry stands for a missing file.
pub fn is_as_on_disk(path: &Path, entry: Option<&Entry>) -> bool {
    let has_mode = |entry: &Entry| match entry {
        Entry::File { mode, .. } => Stat::of(path).is_ok_and(|it| it.mode == *mode),
        _ => true,
    };
    entry.map_or_else(
        || path.symlink_metadata().is_err(),
        |entry| is_on_disk(path, entry) && has_mode(entry),
    )
}

/// Whether a path still has the content of its entry.
pub fn is_on_disk(path: &Path, entry: &Entry) -> bool {
    let Ok(stat) = Stat::of(path) else { return false };
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or(Duration::ZERO);
    match entry {
        Entry::File { id, size, stamp, .. } => {
            let is_equal = || {
                let found =
                    disk::open_regular(path).and_then(|(file, _)| Id::of_stream(file, *size));
                found.is_ok_and(|found| found == *id)
            };
            stat.kind == FileKind::File
                && stat.size == *size
                && (stamp.holds(Stamp::of(&stat, now)) || is_equal())
        }
        Entry::Symlink { target } => fs::read_link(path).is_ok_and(|now| name_of(now) == *target),
        _ => entry.is_folder() && stat.kind == FileKind::Folder,
    }
}
