//! All code that differs between operating systems. Only Unix is implemented.

mod stat;

use std::ffi::OsStr;
use std::fs::{self, File, Metadata, OpenOptions, Permissions};
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, FileExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::time::{Duration, SystemTime};

use cap_std::fs::OpenOptionsExt as _;
use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::fs::OFlags;
use rustix::process::{FlockType, Pid, Resource, Signal, WaitId, WaitIdOptions};
use rustix::time::ClockId;

pub use self::stat::{FileKind, OpenFolder, Stat};

pub const SHELL: &str = "/bin/sh";

const PRIVATE_FILE: u32 = 0o600;
const PRIVATE_FOLDER: u32 = 0o700;
/// Opening a FIFO would otherwise wait for its other end.
const NO_WAIT: i32 = OFlags::NONBLOCK.bits().cast_signed();
const NO_FOLLOW: i32 = OFlags::NOFOLLOW.bits().cast_signed();

pub fn usual_cache_home(home: &Path) -> PathBuf {
    home.join(if cfg!(target_os = "macos") { "Library/Caches" } else { ".cache" })
}

/// Where an administrator puts the client's managed settings.
pub fn managed_settings_folder() -> &'static Path {
    let on_mac = cfg!(target_os = "macos");
    Path::new(if on_mac { "/Library/Application Support/ClaudeCode" } else { "/etc/claude-code" })
}

/// Lowercases a path for comparison with protected paths: on macOS, `.GIT` is `.git`.
pub fn without_case(path: &Path) -> PathBuf {
    path.as_os_str().to_ascii_lowercase().into()
}

pub fn address_space_is_limited() -> bool {
    rustix::process::getrlimit(Resource::As).current.is_some()
}

/// By default, glibc grows a thread's heap by one system call for each page.
#[allow(unsafe_code)]
pub fn tune_allocator() {
    #[cfg(target_env = "gnu")]
    // SAFETY: these calls only set two allocator parameters, before any other thread exists.
    unsafe {
        libc::mallopt(libc::M_TOP_PAD, 2 << 20);
        libc::mallopt(libc::M_MMAP_THRESHOLD, 2 << 20);
    }
}

pub fn open_without_waiting(path: &Path) -> io::Result<File> {
    OpenOptions::new().read(true).custom_flags(NO_WAIT).open(path)
}

/// Options that create a private file, and neither follow a last symlink nor wait on a FIFO.
pub fn private_options() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.mode(PRIVATE_FILE).custom_flags(NO_WAIT | NO_FOLLOW);
    options
}

/// [`private_options`], for a file beneath a cap-std folder.
pub fn confined_options() -> cap_std::fs::OpenOptions {
    let mut options = cap_std::fs::OpenOptions::new();
    options.mode(PRIVATE_FILE).custom_flags(NO_WAIT | NO_FOLLOW);
    options
}

pub fn private_permissions(metadata: &Metadata) -> Permissions {
    Permissions::from_mode(if metadata.is_dir() { PRIVATE_FOLDER } else { PRIVATE_FILE })
}

pub fn is_private(metadata: &Metadata) -> bool {
    metadata.mode() & 0o777 == private_permissions(metadata).mode()
}

pub fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

pub fn is_own(metadata: &Metadata) -> bool {
    metadata.uid() == rustix::process::geteuid().as_raw()
}

/// Whether anyone but this user and root could change the file.
pub fn others_can_write(metadata: &Metadata) -> bool {
    !(is_own(metadata) || metadata.uid() == 0) || metadata.mode() & 0o022 != 0
}

/// Whether the folder is world-writable like `/tmp`, but has no sticky bit.
pub fn anyone_can_replace_entries(metadata: &Metadata) -> bool {
    metadata.mode() & 0o1002 == 0o002
}

/// When the file was last written or renamed. No program can set this time, whereas on macOS
/// backdating the modification time also backdates the birth time.
pub fn change_time(metadata: &Metadata) -> SystemTime {
    let seconds = metadata.ctime().try_into().unwrap_or_default();
    let nanoseconds = metadata.ctime_nsec().try_into().unwrap_or_default();
    SystemTime::UNIX_EPOCH + Duration::new(seconds, nanoseconds)
}

/// Gives a newly created file the owner permissions that the umask removed.
pub fn finish_creating(file: &File, metadata: &Metadata) -> io::Result<()> {
    if metadata.len() > 0 || metadata.mode() & PRIVATE_FILE == PRIVATE_FILE {
        return Ok(());
    }
    file.set_permissions(private_permissions(metadata))
}

/// The permissions that an editor would give a new file, before the umask.
pub fn shared_permissions() -> Permissions {
    Permissions::from_mode(0o666)
}

/// Succeeds if the path already exists.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    match fs::DirBuilder::new().mode(PRIVATE_FOLDER).create(path) {
        Ok(()) => fs::set_permissions(path, Permissions::from_mode(PRIVATE_FOLDER)),
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(()),
        Err(error) => Err(error),
    }
}

/// [`create_private_folder`], beneath a cap-std folder.
pub fn create_confined_folder(root: &cap_std::fs::Dir, path: &Path) -> io::Result<()> {
    use cap_std::fs::{DirBuilder, DirBuilderExt as _, Permissions, PermissionsExt as _};
    match root.create_dir_with(path, DirBuilder::new().mode(PRIVATE_FOLDER)) {
        Ok(()) => root.set_permissions(path, Permissions::from_mode(PRIVATE_FOLDER)),
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(()),
        Err(error) => Err(error),
    }
}

pub fn is_roots_alone(metadata: &Metadata) -> bool {
    metadata.uid() == 0 && metadata.mode() & 0o022 == 0
}

/// A container's user may have no entry in the system's list.
pub fn user_name() -> Option<String> {
    std::env::var_os("USER").or_else(uzers::get_current_username)?.into_string().ok()
}

pub fn host_name() -> String {
    rustix::system::uname().nodename().to_string_lossy().into_owned()
}

pub fn is_executable(metadata: &Metadata) -> bool {
    metadata.is_file() && metadata.mode() & 0o111 != 0
}

/// Adds execute permission for everyone who has read permission.
pub fn make_executable(path: &Path) -> io::Result<()> {
    let mode = fs::metadata(path)?.mode();
    fs::set_permissions(path, Permissions::from_mode(mode | (mode & 0o444) >> 2))
}

pub fn link(target: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}

pub fn read_exact_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<()> {
    file.read_exact_at(buffer, offset)
}

/// A folder's id, which survives a rename and differs for a new folder that reuses the inode.
/// None where the file system keeps no birth times.
pub fn identity(metadata: &Metadata) -> Option<String> {
    let born = metadata.created().ok()?.duration_since(SystemTime::UNIX_EPOCH).ok()?;
    Some(format!("{}-{}", metadata.ino(), born.as_nanos())).filter(|_| metadata.is_dir())
}

/// False on a read-only mount too.
pub fn can_write(path: &Path) -> bool {
    rustix::fs::access(path, rustix::fs::Access::WRITE_OK).is_ok()
}

pub fn is_same_file(a: &Metadata, b: &Metadata) -> bool {
    (a.dev(), a.ino()) == (b.dev(), b.ino())
}

/// A stamp that any later change to the file alters, because no program can set the change time.
/// None while the last change is so recent that a further change could share its timestamp.
pub fn change_stamp(metadata: &Metadata) -> Option<String> {
    let (seconds, nanoseconds) = (metadata.ctime(), metadata.ctime_nsec());
    let changed = Duration::new(seconds.try_into().ok()?, nanoseconds.try_into().ok()?);
    let settled = is_settled(changed, SystemTime::UNIX_EPOCH.elapsed().ok()?);
    let (device, inode, size) = (metadata.dev(), metadata.ino(), metadata.len());
    settled.then(|| format!("{device}-{inode}-{size}-{seconds}.{nanoseconds}"))
}

/// A change time far in the future is settled too: the clock has been set back since.
fn is_settled(changed: Duration, now: Duration) -> bool {
    let clock_step = Duration::from_millis(if changed.subsec_nanos() == 0 { 2_000 } else { 25 });
    changed + clock_step < now || changed > now + Duration::from_secs(60)
}

/// Whether another process holds a record lock on the file, as a database's user does.
pub fn is_locked(path: &Path) -> bool {
    let holder = |file| rustix::process::fcntl_getlk(file, &FlockType::WriteLock.into());
    open_without_waiting(path).is_ok_and(|file| matches!(holder(file), Ok(Some(_))))
}

/// How long the machine has been running, sleep included.
pub fn uptime() -> Duration {
    #[cfg(target_os = "linux")]
    let clock = ClockId::Boottime;
    #[cfg(not(target_os = "linux"))]
    let clock = ClockId::Monotonic;
    rustix::time::clock_gettime(clock).try_into().unwrap_or_default()
}

/// Waits until the disk has these files, and the entries of `folder`.
pub fn flush(files: &[PathBuf], folder: &Path) -> io::Result<()> {
    let folder = File::open(folder)?;
    // Each `fsync` waits for the disk, so one call for the file system beats many for its files.
    #[cfg(target_os = "linux")]
    if files.len() > 64 {
        return Ok(rustix::fs::syncfs(folder)?);
    }
    files.iter().try_for_each(|file| Ok::<_, io::Error>(rustix::fs::fsync(File::open(file)?)?))?;
    // On macOS, only this last call empties the drive's own cache.
    folder.sync_all()
}

pub fn path_from_bytes(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

pub fn permissions_of(mode: u32) -> Permissions {
    Permissions::from_mode(mode)
}

/// Opens the folder `name` in `parent`. Fails if `name` is a symlink.
pub fn open_real_folder(parent: &cap_std::fs::Dir, name: &OsStr) -> io::Result<cap_std::fs::Dir> {
    let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    Ok(rustix::fs::openat(parent, name, flags, rustix::fs::Mode::empty())?.into())
}

/// Signals sent to this process's group then do not reach the child, and vice versa.
pub fn in_own_process_group(command: &mut Command) -> &mut Command {
    command.process_group(0)
}

/// The child must not have been waited for, or its id could belong to another process by now.
pub fn kill_process_group(child: &Child) {
    let _ = rustix::process::kill_process_group(Pid::from_child(child), Signal::KILL);
}

/// Leaves the child to be waited for, so that its id stays its own.
pub fn has_exited(child: &Child) -> io::Result<bool> {
    let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
    Ok(rustix::process::waitid(WaitId::Pid(Pid::from_child(child)), options)?.is_some())
}

/// Stdout and stderr, as one type.
pub fn take_output_pipes(child: &mut Child) -> [Option<io::PipeReader>; 2] {
    let pipes = [child.stdout.take().map(OwnedFd::from), child.stderr.take().map(OwnedFd::from)];
    pipes.map(|pipe| pipe.map(Into::into))
}

pub fn set_nonblocking(pipe: impl AsFd) -> io::Result<()> {
    Ok(rustix::io::ioctl_fionbio(pipe, true)?)
}

/// Sleeps until one of the pipes is ready, or `timeout` has passed.
pub fn wait_for_pipes(readers: &[impl AsFd], writer: Option<impl AsFd>, timeout: Duration) {
    let mut pipes: Vec<_> = readers.iter().map(|pipe| PollFd::new(pipe, PollFlags::IN)).collect();
    pipes.extend(writer.iter().map(|pipe| PollFd::new(pipe, PollFlags::OUT)));
    // An interrupted wait only returns early, so the error is ignored.
    let _ = rustix::event::poll(&mut pipes, Timespec::try_from(timeout).ok().as_ref());
}
