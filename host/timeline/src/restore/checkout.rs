//! Makes a plan's changes to files and folders, in an order that is safe to interrupt.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::io;
use std::path::{Path, PathBuf};

use hookhost_base::platform::{FileKind, Stat};

use super::files;
use crate::id::Id;
use crate::objects::Objects;
use crate::on_disk::is_on_disk;
use crate::part;
use crate::tree::Entry;
use crate::trees::Change;

#[derive(Default)]
pub struct Restored {
    /// What could not be restored, each with the reason.
    pub failed: BTreeMap<PathBuf, String>,
    /// A cause can be mended, and the same command would then go on with this undo.
    pub is_unfinished: bool,
    /// The modes that folders get last, since a mode can forbid writing into its folder.
    modes: BTreeMap<PathBuf, u32>,
}

impl Restored {
    pub(super) fn note(&mut self, path: &Path, outcome: Result<(), impl Into<anyhow::Error>>) {
        if let Err(error) = outcome {
            self.is_unfinished = true;
            self.failed.insert(path.into(), format!("{:#}", error.into()));
        }
    }

    /// A file whose content is missing stays as it is, and so does the rest of its database.
    pub(super) fn note_missing(&mut self, changes: &[&Change], missing: &HashSet<Id>) {
        let is_missing = |change: &&&Change| {
            change.new.as_ref().and_then(Entry::content).is_some_and(|id| missing.contains(&id))
        };
        let families: HashSet<PathBuf> =
            changes.iter().filter(is_missing).flat_map(|it| part::family_paths(&it.path)).collect();
        for change in changes.iter().filter(|change| families.contains(&change.path)) {
            self.failed.insert(
                change.path.clone(),
                "its copy is missing or damaged, and git has none".into(),
            );
        }
    }

    /// Removes what goes or changes its kind, makes the folders, and moves the tools' folders.
    pub(super) fn clear_the_way(&mut self, changes: &[&Change], moves: &[[&Path; 2]]) {
        let folders = changes.iter().flat_map(|change| change.path.ancestors().take(2));
        for folder in folders.collect::<BTreeSet<_>>() {
            let locked = Stat::of(folder)
                .ok()
                .filter(|it| it.kind == FileKind::Folder && it.mode & 0o700 != 0o700);
            if let Some(Stat { mode, .. }) =
                locked.filter(|it| files::make_folder(folder, it.mode | 0o700).is_ok())
            {
                self.modes.insert(folder.into(), mode);
            }
        }
        self.remove(changes);
        for Change { path, new, .. } in changes {
            if let Some(Entry::Folder { mode, .. }) = new {
                self.note(path, files::make_folder(path, mode | 0o700));
                self.modes.insert(path.clone(), *mode);
            }
        }
        for [from, to] in moves.iter().filter(|[_, to]| !to.exists()) {
            self.note(to, files::rename(from, to));
        }
        if !moves.is_empty() {
            self.remove(changes);
        }
    }

    /// Side files go too, so that no database ever stands beside the log of another moment.
    fn remove(&mut self, changes: &[&Change]) {
        for Change { path, old, new } in changes.iter().rev() {
            let Some(old) = old.as_ref().filter(|_| !self.failed.contains_key(path)) else {
                continue;
            };
            let is_side_file = !old.is_folder()
                && part::database_of(path.as_os_str().as_encoded_bytes()).is_some();
            let changes_kind =
                |new: &Entry| new.is_folder() != old.is_folder() && !is_on_disk(path, new);
            if is_side_file || new.as_ref().is_none_or(changes_kind) {
                match require_known(path, Some(old), new.as_ref())
                    .and_then(|()| files::remove(path, old.is_folder()))
                {
                    Err(error) if error.kind() == io::ErrorKind::DirectoryNotEmpty => {}
                    removed => self.note(path, removed),
                }
            }
        }
    }

    pub(super) fn write_files(&mut self, changes: &[&Change], objects: &Objects) {
        for Change { path, old, new } in changes {
            let family_failed =
                part::family_paths(path).iter().any(|path| self.failed.contains_key(path));
            if let Some(new) = new.as_ref().filter(|new| !new.is_folder() && !family_failed) {
                self.note(
                    path,
                    require_known(path, old.as_ref(), Some(new))
                        .and_then(|()| files::write(objects, path, new)),
                );
            }
        }
        for (folder, mode) in std::mem::take(&mut self.modes).into_iter().rev() {
            if mode & 0o700 != 0o700 && folder.is_dir() {
                self.note(&folder, files::make_folder(&folder, mode));
            }
        }
    }
}

/// Refuses to replace anything but what has been saved, or what an unfinished undo has written.
fn require_known(path: &Path, old: Option<&Entry>, new: Option<&Entry>) -> io::Result<()> {
    match path.symlink_metadata().is_err()
        || old.iter().chain(&new).any(|entry| is_on_disk(path, entry))
    {
        true => Ok(()),
        false => {
            Err(io::Error::other("what stands there now could not be saved first, so it stays"))
        }
    }
}
