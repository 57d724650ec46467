//! Reads what a system call asks for. Each path is copied out of the caller's memory once, so the
//! caller cannot change it between the check and the deed.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use hookhost_base::platform::path_from_bytes;
use libc::{AT_FDCWD, AT_REMOVEDIR, AT_SYMLINK_FOLLOW, AT_SYMLINK_NOFOLLOW, PATH_MAX};
use rustix::fs::{AtFlags, Gid, Mode, OFlags, RenameFlags, Timespec, Timestamps, Uid};

use super::listener::Call;
use crate::confine::own_folders::OwnFolders;

/// Paths are absolute, and may hold `..` and symlinks.
pub enum Request {
    Open { path: PathBuf, flags: OFlags, mode: Mode },
    MakeFolder { path: PathBuf, mode: Mode },
    Remove { path: PathBuf, flags: AtFlags },
    Rename { from: PathBuf, to: PathBuf, flags: RenameFlags },
    Link { from: PathBuf, to: PathBuf, follows: bool },
    Symlink { target: PathBuf, path: PathBuf },
    Change { path: PathBuf, follows: bool, change: Change },
    Socket { family: i32 },
    SocketPair { kind: i32 },
    LeaveProcessGroup,
    Other,
}

pub enum Change {
    Length(u64),
    Mode(Mode),
    Owner(Option<Uid>, Option<Gid>),
    Times(Timestamps),
}

const HERE: u64 = AT_FDCWD as u64;

impl Call<'_> {
    pub fn request(&self, own: &OwnFolders) -> io::Result<Request> {
        let (number, [a, b, c, d, e, _]) = self.in_modern_form();
        let path = |folder, address| self.path(folder, address).map(|path| own.redirect(path));
        let has = |flags: u64, flag: i32| flags as i32 & flag != 0;
        let change = |path, flags, change| Request::Change {
            path,
            follows: !has(flags, AT_SYMLINK_NOFOLLOW),
            change,
        };
        Ok(match number {
            libc::SYS_openat => {
                let flags = OFlags::from_bits_retain(c as u32);
                let mode =
                    if flags.contains(OFlags::CREATE) { self.new_mode(d)? } else { Mode::empty() };
                Request::Open { path: path(a, b)?, flags, mode }
            }
            libc::SYS_mkdirat => Request::MakeFolder { path: path(a, b)?, mode: self.new_mode(c)? },
            libc::SYS_unlinkat => {
                let flags =
                    if has(c, AT_REMOVEDIR) { AtFlags::REMOVEDIR } else { AtFlags::empty() };
                Request::Remove { path: path(a, b)?, flags }
            }
            libc::SYS_renameat2 => {
                let flags = RenameFlags::from_bits_retain(e as u32);
                Request::Rename { from: path(a, b)?, to: path(c, d)?, flags }
            }
            libc::SYS_linkat => {
                let follows = has(e, AT_SYMLINK_FOLLOW);
                Request::Link { from: path(a, b)?, to: path(c, d)?, follows }
            }
            libc::SYS_symlinkat => Request::Symlink { target: self.text(a)?, path: path(b, c)? },
            libc::SYS_truncate => change(path(HERE, a)?, 0, Change::Length(b)),
            libc::SYS_fchmod => change(self.opened(a)?, 0, Change::Mode(plain(b))),
            libc::SYS_fchmodat => change(path(a, b)?, 0, Change::Mode(plain(c))),
            libc::SYS_fchown => change(self.opened(a)?, 0, owner(b, c)),
            libc::SYS_fchownat => change(self.path_or_opened(a, b, e)?, e, owner(c, d)),
            libc::SYS_utimensat => {
                change(self.path_or_opened(a, b, d)?, d, Change::Times(self.times(c)?))
            }
            libc::SYS_socket => Request::Socket { family: a as i32 },
            libc::SYS_socketpair => Request::SocketPair { kind: b as i32 & 0xf },
            libc::SYS_setsid | libc::SYS_setpgid => Request::LeaveProcessGroup,
            _ => Request::Other,
        })
    }

    /// An older call as the newer one that does the same.
    fn in_modern_form(&self) -> (libc::c_long, [u64; 6]) {
        let [a, b, c, d, ..] = self.arguments;
        match self.number {
            libc::SYS_renameat => (libc::SYS_renameat2, [a, b, c, d, 0, 0]),
            #[cfg(target_arch = "x86_64")]
            number => {
                let creates = (libc::O_CREAT | libc::O_WRONLY | libc::O_TRUNC) as u64;
                match number {
                    libc::SYS_open => (libc::SYS_openat, [HERE, a, b, c, 0, 0]),
                    libc::SYS_creat => (libc::SYS_openat, [HERE, a, creates, b, 0, 0]),
                    libc::SYS_mkdir => (libc::SYS_mkdirat, [HERE, a, b, 0, 0, 0]),
                    libc::SYS_rmdir => {
                        (libc::SYS_unlinkat, [HERE, a, AT_REMOVEDIR as u64, 0, 0, 0])
                    }
                    libc::SYS_unlink => (libc::SYS_unlinkat, [HERE, a, 0, 0, 0, 0]),
                    libc::SYS_rename => (libc::SYS_renameat2, [HERE, a, HERE, b, 0, 0]),
                    libc::SYS_link => (libc::SYS_linkat, [HERE, a, HERE, b, 0, 0]),
                    libc::SYS_symlink => (libc::SYS_symlinkat, [a, HERE, b, 0, 0, 0]),
                    libc::SYS_chmod => (libc::SYS_fchmodat, [HERE, a, b, 0, 0, 0]),
                    libc::SYS_chown => (libc::SYS_fchownat, [HERE, a, b, c, 0, 0]),
                    libc::SYS_lchown => {
                        (libc::SYS_fchownat, [HERE, a, b, c, AT_SYMLINK_NOFOLLOW as u64, 0])
                    }
                    _ => (number, self.arguments),
                }
            }
            #[cfg(not(target_arch = "x86_64"))]
            number => (number, self.arguments),
        }
    }

    fn in_proc(&self, entry: impl AsRef<Path>) -> PathBuf {
        Path::new("/proc").join(self.thread.to_string()).join(entry)
    }

    fn text(&self, address: u64) -> io::Result<PathBuf> {
        let mut bytes = [0; PATH_MAX as usize];
        let length = File::open(self.in_proc("mem"))?.read_at(&mut bytes, address)?;
        let end = memchr::memchr(0, &bytes[..length]).ok_or(io::ErrorKind::InvalidFilename)?;
        Ok(path_from_bytes(&bytes[..end]).into())
    }

    /// The path of a file or folder that the caller has open.
    fn opened(&self, descriptor: u64) -> io::Result<PathBuf> {
        let path = fs::read_link(match descriptor as i32 {
            AT_FDCWD => self.in_proc("cwd"),
            descriptor => self.in_proc(format!("fd/{descriptor}")),
        })?;
        // A pipe or a socket has a name that is no path.
        if path.is_absolute() { Ok(path) } else { Err(io::ErrorKind::NotFound.into()) }
    }

    fn path(&self, folder: u64, address: u64) -> io::Result<PathBuf> {
        let path = self.text(address)?;
        match path.strip_prefix("/proc/self") {
            Ok(entry) => Ok(self.in_proc(entry)),
            _ if path.is_absolute() => Ok(path),
            _ if path.as_os_str().is_empty() => Err(rustix::io::Errno::NOENT.into()),
            _ => Ok(self.opened(folder)?.join(path)),
        }
    }

    fn path_or_opened(&self, folder: u64, address: u64, flags: u64) -> io::Result<PathBuf> {
        let may_be_empty = flags as i32 & libc::AT_EMPTY_PATH != 0;
        match address == 0 || (may_be_empty && self.text(address)?.as_os_str().is_empty()) {
            true => self.opened(folder),
            false => self.path(folder, address),
        }
    }

    /// The mode that a new file gets under the caller's umask.
    fn new_mode(&self, wanted: u64) -> io::Result<Mode> {
        let status = fs::read(self.in_proc("status"))?;
        let status = String::from_utf8_lossy(&status);
        let umask = status.lines().find_map(|line| line.strip_prefix("Umask:"));
        let umask = umask.and_then(|octal| u64::from_str_radix(octal.trim(), 8).ok());
        Ok(plain(wanted & !umask.ok_or(io::ErrorKind::InvalidData)?))
    }

    fn times(&self, address: u64) -> io::Result<Timestamps> {
        let mut numbers = [0, libc::UTIME_NOW, 0, libc::UTIME_NOW].map(i64::to_ne_bytes);
        if address != 0 {
            File::open(self.in_proc("mem"))?.read_exact_at(numbers.as_flattened_mut(), address)?;
        }
        let [a, b, c, d] = numbers.map(i64::from_ne_bytes);
        let time = |tv_sec, tv_nsec| Timespec { tv_sec, tv_nsec };
        Ok(Timestamps { last_access: time(a, b), last_modification: time(c, d) })
    }
}

/// Without the bits that would let a file run as its owner.
fn plain(mode: u64) -> Mode {
    Mode::from_bits_truncate(mode as u32) - Mode::SUID - Mode::SGID
}

fn owner(user: u64, group: u64) -> Change {
    let given = |id: u64| Some(id as u32).filter(|id| *id != u32::MAX);
    Change::Owner(given(user).map(Uid::from_raw), given(group).map(Gid::from_raw))
}
