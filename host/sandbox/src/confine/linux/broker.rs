//! Decides a confined program's requests, and carries out those that its grants permit.

use std::ffi::OsStr;
use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::{Component, Path};

use landlock::{AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr};
use rustix::fs::{self, AtFlags, FileType, Mode, OFlags, RenameFlags};
use rustix::io::Errno;
use walkdir::WalkDir;

use super::listener::{Answer, Call};
use super::paths::{open_real, real, split};
use super::request::{Change, Request};
use crate::confine::reach::Reach;

/// What these folders hold depends on who looks, so the broker opens nothing in them.
const NOT_FILES: [&str; 3] = ["/proc", "/sys", "/dev"];

pub fn answer(call: &Call, reach: &Reach) -> Answer {
    let answered = call.request(&reach.own).and_then(|request| match call.is_waiting() {
        true => Broker { reach }.carry_out(request),
        false => Ok(Answer::Failed(Errno::SRCH)),
    });
    answered.unwrap_or_else(|error| {
        Answer::Failed(Errno::from_io_error(&error).unwrap_or(Errno::ACCESS))
    })
}

struct Broker<'a> {
    reach: &'a Reach<'a>,
}

impl Broker<'_> {
    fn carry_out(&self, request: Request) -> io::Result<Answer> {
        let reach = self.reach;
        let only_if = |is_permitted| match is_permitted {
            true => Answer::LeaveToKernel,
            false => Answer::Failed(Errno::ACCESS),
        };
        match request {
            Request::Open { path, flags, mode } => self.open(&path, flags, mode),
            Request::MakeFolder { path, mode } => at_entry(
                &path,
                |path| reach.may_make_folder(path),
                |folder, name| fs::mkdirat(folder, name, mode),
            ),
            Request::Remove { path, flags } => at_entry(
                &path,
                |path| reach.may_replace(path),
                |folder, name| fs::unlinkat(folder, name, flags),
            ),
            Request::Symlink { target, path } => at_entry(
                &path,
                |path| reach.may_replace(path),
                |folder, name| fs::symlinkat(&target, folder, name),
            ),
            Request::Rename { from, to, flags } => {
                self.rename(&real(&from, false)?, &real(&to, false)?, flags)
            }
            Request::Link { from, to, follows } => {
                self.link(&real(&from, follows)?, &real(&to, false)?)
            }
            Request::Change { path, follows, change } => {
                self.change(&real(&path, follows)?, change)
            }
            Request::Socket { family: libc::AF_UNIX } => Ok(only_if(confines_local_sockets())),
            Request::Socket { family } => {
                Ok(only_if(reach.has_network && [libc::AF_INET, libc::AF_INET6].contains(&family)))
            }
            // A datagram socket can send to any address, even if it is one of a pair.
            Request::SocketPair { kind } => {
                Ok(only_if([libc::SOCK_STREAM, libc::SOCK_SEQPACKET].contains(&kind)))
            }
            // Each process stays in the program's group, so that none outlives the program.
            Request::LeaveProcessGroup => Ok(Answer::Done),
            Request::Other => Ok(Answer::Failed(Errno::NOSYS)),
        }
    }

    fn open(&self, path: &Path, flags: OFlags, mode: Mode) -> io::Result<Answer> {
        let reach = self.reach;
        let can_write = flags.intersects(OFlags::WRONLY | OFlags::RDWR);
        // Before Linux 6.2, Landlock would let such a call empty any file that it may read.
        if (flags.contains(OFlags::TRUNC) && !can_write)
            || flags.contains(OFlags::WRONLY | OFlags::RDWR)
        {
            return Ok(Answer::Failed(Errno::ACCESS));
        }
        let changes = can_write || flags.contains(OFlags::CREATE);
        let is_surely_readable = || {
            reach.readable.iter().any(|folder| path.starts_with(folder))
                && path.components().all(|step| step != Component::ParentDir)
        };
        if flags.contains(OFlags::PATH) || is_no_file(path) || (!changes && is_surely_readable()) {
            return Ok(Answer::LeaveToKernel);
        }
        let follows =
            !flags.contains(OFlags::NOFOLLOW) && !flags.contains(OFlags::CREATE | OFlags::EXCL);
        let path = real(path, follows)?;
        let is_permitted = match changes {
            true => reach.may_write(&path),
            false => reach.may_read(&path) || reach.may_list(&path),
        };
        if !is_permitted || is_no_file(&path) {
            return Ok(Answer::LeaveToKernel);
        }
        if flags.contains(OFlags::TMPFILE) {
            return Ok(Answer::Failed(Errno::OPNOTSUPP));
        }
        // Opening a FIFO would otherwise hold up the broker.
        let file = open_real(&path, flags | OFlags::NONBLOCK | OFlags::NOCTTY, mode)?;
        let is_as_checked = match FileType::from_raw_mode(fs::fstat(&file)?.st_mode) {
            FileType::RegularFile => changes || reach.may_read(&path),
            kind => kind == FileType::Directory,
        };
        if !is_as_checked {
            return Ok(Answer::LeaveToKernel);
        }
        fs::fcntl_setfl(&file, flags)?;
        Ok(Answer::Opened { file, closes_on_exec: flags.contains(OFlags::CLOEXEC) })
    }

    fn rename(&self, from: &Path, to: &Path, flags: RenameFlags) -> io::Result<Answer> {
        if let Some(answer) = self.unless_both_are_granted(from, to) {
            return Ok(answer);
        }
        let swaps = flags.contains(RenameFlags::EXCHANGE);
        if flags.contains(RenameFlags::WHITEOUT)
            || !self.may_move(from, to)
            || (swaps && !self.may_move(to, from))
        {
            return Ok(Answer::Failed(Errno::ACCESS));
        }
        let ((old_folder, old_name), (folder, name)) = (split(from)?, split(to)?);
        fs::renameat_with(old_folder, old_name, folder, name, flags)?;
        Ok(Answer::Done)
    }

    /// Moving a folder moves all that it holds, each entry to a new path.
    fn may_move(&self, from: &Path, to: &Path) -> bool {
        let may_move = |entry: walkdir::DirEntry| {
            let moved = entry.path().strip_prefix(from).map(|rest| to.join(rest));
            self.reach.may_replace(entry.path())
                && moved.is_ok_and(|path| self.reach.may_replace(&path))
        };
        let mut held = WalkDir::new(from).follow_root_links(false).min_depth(1).into_iter();
        !from.is_dir() || held.all(|entry| entry.is_ok_and(may_move))
    }

    fn link(&self, from: &Path, to: &Path) -> io::Result<Answer> {
        if let Some(answer) = self.unless_both_are_granted(from, to) {
            return Ok(answer);
        }
        let ((old_folder, old_name), (folder, name)) = (split(from)?, split(to)?);
        fs::linkat(old_folder, old_name, folder, name, AtFlags::empty())?;
        Ok(Answer::Done)
    }

    /// Programs copy a file if they are told that its new name is on another device.
    fn unless_both_are_granted(&self, from: &Path, to: &Path) -> Option<Answer> {
        match [from, to].map(|path| self.reach.may_replace(path)) {
            [true, true] => None,
            [false, true] => Some(Answer::Failed(Errno::XDEV)),
            [true, false] if self.reach.own.hold(to) => Some(Answer::Failed(Errno::XDEV)),
            _ => Some(Answer::LeaveToKernel),
        }
    }

    /// Landlock lets these calls through, so none of them is left to the kernel.
    fn change(&self, path: &Path, change: Change) -> io::Result<Answer> {
        let is_permitted = self.reach.own.hold(path) || self.reach.may_replace(path);
        if !is_permitted || is_no_file(path) {
            return Ok(Answer::Failed(Errno::ACCESS));
        }
        let entry = || open_real(path, OFlags::PATH | OFlags::NOFOLLOW, Mode::empty());
        match change {
            Change::Length(length) => {
                fs::ftruncate(
                    open_real(path, OFlags::WRONLY | OFlags::NONBLOCK, Mode::empty())?,
                    length,
                )?;
            }
            Change::Mode(mode) => {
                let entry = entry()?;
                fs::chmod(format!("/proc/self/fd/{}", entry.as_raw_fd()), mode)?;
            }
            Change::Owner(user, group) => {
                fs::chownat(entry()?, "", user, group, AtFlags::EMPTY_PATH)?
            }
            Change::Times(times) => fs::utimensat(entry()?, "", &times, AtFlags::EMPTY_PATH)?,
        }
        Ok(Answer::Done)
    }
}

/// Makes a change to the folder that holds `path`, if that is permitted.
fn at_entry(
    path: &Path,
    is_permitted: impl FnOnce(&Path) -> bool,
    change: impl FnOnce(OwnedFd, &OsStr) -> rustix::io::Result<()>,
) -> io::Result<Answer> {
    let path = real(path, false)?;
    if !is_permitted(&path) {
        return Ok(Answer::LeaveToKernel);
    }
    let (folder, name) = split(&path)?;
    change(folder, name)?;
    Ok(Answer::Done)
}

/// A local socket can lead to the desktop's bus or to Docker, which run any command. From Linux 7.1
/// on, Landlock lets one lead only to the program's own.
fn confines_local_sockets() -> bool {
    let strict = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
    strict.handle_access(AccessFs::ResolveUnix).is_ok()
}

fn is_no_file(path: &Path) -> bool {
    NOT_FILES.iter().any(|folder| path.starts_with(folder)) && !path.starts_with("/dev/shm")
}
