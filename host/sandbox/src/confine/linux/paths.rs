//! Resolves a path, and then opens exactly what it was resolved to.

use std::ffi::OsStr;
use std::io;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};

use hookhost_base::disk;
use rustix::fs::{CWD, Mode, OFlags, ResolveFlags};
use rustix::io::Errno;

/// Fails if any step of the path is a symlink, so that the path means what it did when it was checked.
pub fn open_real(path: &Path, flags: OFlags, mode: Mode) -> rustix::io::Result<OwnedFd> {
    rustix::fs::openat2(CWD, path, flags | OFlags::CLOEXEC, mode, ResolveFlags::NO_SYMLINKS)
}

/// The open folder that holds an entry, and the entry's name.
pub fn split(real: &Path) -> io::Result<(OwnedFd, &OsStr)> {
    let (folder, name) = real.parent().zip(real.file_name()).ok_or(Errno::BUSY)?;
    Ok((open_real(folder, OFlags::PATH | OFlags::DIRECTORY, Mode::empty())?, name))
}

/// Where a path leads. Unless `follows` is set, a symlink at its end stands for itself.
pub fn real(path: &Path, follows: bool) -> io::Result<PathBuf> {
    if follows { disk::real_path(path) } else { disk::real_entry_from(Path::new("/"), path) }
}
