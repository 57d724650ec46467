//! The status of files, read quickly enough to cover a whole checkout on each call.

use std::ffi::OsStr;
use std::io;
use std::os::fd::OwnedFd;
use std::path::Path;
use std::time::Duration;

use rustix::fs::{AtFlags, FileType, Mode, OFlags};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    File,
    Folder,
    Symlink,
    /// A FIFO, a socket or a device.
    Special,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stat {
    pub kind: FileKind,
    /// The permission bits.
    pub mode: u32,
    pub size: u64,
    pub inode: u64,
    /// The file has another name too.
    pub is_hard_linked: bool,
    /// The time of the last change, since 1970. No program can set it.
    pub changed: Duration,
}

impl Stat {
    /// Does not follow a last symlink.
    pub fn of(path: &Path) -> io::Result<Self> {
        Ok(rustix::fs::lstat(path)?.into())
    }

    /// Whether a further change at `now` would be sure to get another change time.
    pub fn is_settled_at(&self, now: Duration) -> bool {
        super::is_settled(self.changed, now)
    }
}

impl From<rustix::fs::Stat> for Stat {
    #[allow(clippy::useless_conversion, reason = "the fields' types differ between systems")]
    fn from(found: rustix::fs::Stat) -> Self {
        let kind = match FileType::from_raw_mode(found.st_mode) {
            FileType::RegularFile => FileKind::File,
            FileType::Directory => FileKind::Folder,
            FileType::Symlink => FileKind::Symlink,
            _ => FileKind::Special,
        };
        Self {
            kind,
            mode: u32::from(found.st_mode) & 0o7777,
            size: found.st_size.try_into().unwrap_or_default(),
            inode: found.st_ino,
            is_hard_linked: kind == FileKind::File && found.st_nlink > 1,
            changed: Duration::new(
                found.st_ctime.try_into().unwrap_or_default(),
                found.st_ctime_nsec.try_into().unwrap_or_default(),
            ),
        }
    }
}

/// An open folder. A look-up in it costs one step, however deep the folder lies.
pub struct OpenFolder(OwnedFd);

impl OpenFolder {
    pub fn at(path: &Path) -> io::Result<Self> {
        let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        Ok(Self(rustix::fs::open(path, flags, Mode::empty())?))
    }

    pub fn stat(&self, name: &OsStr) -> io::Result<Stat> {
        Ok(rustix::fs::statat(&self.0, name, AtFlags::SYMLINK_NOFOLLOW)?.into())
    }
}
