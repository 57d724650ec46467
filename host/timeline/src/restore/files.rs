//! Writes and removes files. Each folder on the way is opened by itself, so no symlink is followed,
//! not even one that has only just appeared.

use std::ffi::OsStr;
use std::io;
use std::path::Path;

use cap_std::fs::Dir;
use hookhost_base::platform::{self, path_from_bytes};

use crate::objects::Objects;
use crate::scan::DRAFT;
use crate::tree::Entry;

/// Puts a file or a symlink in place, by a rename.
pub fn write(objects: &Objects, path: &Path, entry: &Entry) -> io::Result<()> {
    let (folder, name) = open_parent(path, true)?;
    // An undo that was killed may have left its draft.
    let _ = folder.remove_file(DRAFT);
    let write = || {
        match entry {
            Entry::Symlink { target } => folder.symlink_contents(path_from_bytes(target), DRAFT)?,
            Entry::File { id, mode, .. } => {
                let options = platform::confined_options().write(true).create_new(true).clone();
                let mut draft = folder.open_with(DRAFT, &options)?.into_std();
                objects.copy(*id, &mut draft)?;
                draft.set_permissions(platform::permissions_of(*mode))?;
            }
            _ => return Err(io::ErrorKind::InvalidInput.into()),
        }
        folder.rename(DRAFT, &folder, name)
    };
    write().inspect_err(|_| drop(folder.remove_file(DRAFT)))
}

/// Removes a file, a symlink or an empty folder. What is gone already is no error.
pub fn remove(path: &Path, is_folder: bool) -> io::Result<()> {
    let remove = || {
        let (folder, name) = open_parent(path, false)?;
        if !is_folder {
            return folder.remove_file(name);
        }
        let _ = platform::open_real_folder(&folder, name).and_then(|own| own.remove_file(DRAFT));
        folder.remove_dir(name)
    };
    remove()
        .or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
}

pub fn rename(from: &Path, to: &Path) -> io::Result<()> {
    let ((source, name), (destination, new_name)) =
        (open_parent(from, false)?, open_parent(to, true)?);
    source.rename(name, &destination, new_name)
}

/// Makes the folder if it is missing, and gives it `mode`.
pub fn make_folder(path: &Path, mode: u32) -> io::Result<()> {
    let permissions = platform::permissions_of(mode);
    match open(path, true) {
        // A folder that may not be read cannot be opened, and its owner can still unlock it.
        Err(error)
            if error.kind() == io::ErrorKind::PermissionDenied
                && !path.is_symlink()
                && path.is_dir() =>
        {
            open_parent(path, false).and_then(|_| std::fs::set_permissions(path, permissions))
        }
        opened => opened?.into_std_file().set_permissions(permissions),
    }
}

pub fn open_parent(path: &Path, creates: bool) -> io::Result<(Dir, &OsStr)> {
    let (parent, name) = path.parent().zip(path.file_name()).ok_or(io::ErrorKind::InvalidInput)?;
    Ok((open(parent, creates)?, name))
}

fn open(path: &Path, creates: bool) -> io::Result<Dir> {
    let mut folder = Dir::open_ambient_dir("/", cap_std::ambient_authority())?;
    for step in path.iter().skip(1) {
        let mut inner = platform::open_real_folder(&folder, step);
        if creates && inner.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::NotFound) {
            inner =
                folder.create_dir(step).and_then(|()| platform::open_real_folder(&folder, step));
        }
        folder = inner.map_err(|error| match folder.symlink_metadata(step) {
            Ok(found) if found.is_symlink() => {
                io::Error::other("a folder on its way is now a symlink; move that away first")
            }
            Ok(found) if !found.is_dir() => {
                io::Error::other("a file stands where its folder was; move that away first")
            }
            _ => error,
        })?;
    }
    Ok(folder)
}
