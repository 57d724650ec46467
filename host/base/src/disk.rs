//! The host's own file access: bounded reads, atomic writes and symlink resolution.

use std::ffi::OsString;
use std::fs::{self, File, Metadata, TryLockError};
use std::io::{self, BufRead, Read, Write};
use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use anyhow::Context;
use bytesize::ByteSize;
use sha2::{Digest, Sha256};

use crate::{Deadline, platform, text};

/// Linux's own limit on symlinks in one path.
const MOST_SYMLINKS: usize = 40;

pub fn open_regular(path: &Path) -> io::Result<(File, Metadata)> {
    require_regular(platform::open_without_waiting(path)?)
}

fn require_regular(file: File) -> io::Result<(File, Metadata)> {
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    Ok((file, metadata))
}

/// Reads a regular file of at most `limit` bytes.
pub fn read(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let (file, metadata) = open_regular(path)?;
    if metadata.len() > limit {
        let message = format!("it is larger than the limit of {}", ByteSize(limit));
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize);
    file.take(limit).read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub fn read_text(path: &Path, limit: u64) -> io::Result<String> {
    Ok(text::decode(&read(path, limit)?).into_owned())
}

/// The content of a file that Zstandard has compressed into one frame.
pub fn unpack_zstd(file: impl Read) -> io::Result<impl Read> {
    ruzstd::decoding::StreamingDecoder::new(io::BufReader::new(file)).map_err(io::Error::other)
}

/// Replaces a user's file atomically. The file keeps its permissions, and a symlink is followed.
pub fn save(path: &Path, bytes: &[u8]) -> anyhow::Result<()> {
    let write = || -> io::Result<()> {
        let target = real_path(&std::path::absolute(path)?)?;
        let folder = target.parent().unwrap_or(Path::new("/"));
        fs::create_dir_all(folder)?;
        let mut draft = tempfile::Builder::new()
            .permissions(platform::shared_permissions())
            .tempfile_in(folder)?;
        if let Ok(existing) = fs::metadata(&target) {
            draft.as_file().set_permissions(existing.permissions())?;
        }
        draft.write_all(bytes)?;
        draft.as_file().sync_all()?;
        draft.persist(&target)?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// Opens one of the host's own files, and makes it and its folder if they are missing.
pub fn open_private(
    path: &Path,
    mode: impl FnOnce(&mut fs::OpenOptions) -> &mut fs::OpenOptions,
) -> io::Result<File> {
    let mut options = platform::private_options();
    let options = mode(options.create(true));
    let file = options.open(path).or_else(|_| {
        path.parent().map_or(Ok(()), create_private_folders)?;
        options.open(path)
    })?;
    let (file, metadata) = require_regular(file)?;
    platform::finish_creating(&file, &metadata)?;
    Ok(file)
}

/// Opens a private lock file. The file is never removed, since another process may be waiting.
pub fn open_lock(path: &Path) -> io::Result<File> {
    open_private(path, |options| options.write(true))
}

/// Tries a lock again and again. `WouldBlock` means that it was still held at the deadline.
pub fn wait_for_lock(
    deadline: &Deadline,
    try_lock: impl Fn() -> Result<(), TryLockError>,
) -> Result<(), TryLockError> {
    loop {
        match try_lock() {
            Err(TryLockError::WouldBlock) if !deadline.has_passed() => {
                std::thread::sleep(Duration::from_millis(2));
            }
            outcome => return outcome,
        }
    }
}

/// Replaces one of the host's own files atomically. The file's folder must exist.
pub fn replace_private(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let draft = private_temp_file(path.parent().unwrap_or(path), bytes)?;
    draft.as_file().sync_data()?;
    draft.persist(path)?;
    Ok(())
}

/// A private temporary file in `folder`, deleted unless persisted. Its name starts with a dot.
pub fn private_temp_file(folder: &Path, bytes: &[u8]) -> io::Result<tempfile::NamedTempFile> {
    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    platform::finish_creating(draft.as_file(), &draft.as_file().metadata()?)?;
    draft.write_all(bytes)?;
    Ok(draft)
}

pub fn create_private_folders(path: &Path) -> io::Result<()> {
    let missing: Vec<&Path> = path.ancestors().take_while(|folder| !folder.exists()).collect();
    missing.into_iter().rev().try_for_each(platform::create_private_folder)
}

/// Where an absolute path leads once `..` and every symlink are followed. Unlike
/// [`fs::canonicalize`], the path need not exist, and dangling symlinks are followed.
pub fn real_path(path: &Path) -> io::Result<PathBuf> {
    real_path_from(Path::new("/"), path)
}

/// [`real_path`], skipping the components that `path` shares with the resolved folder `known`.
pub fn real_path_from(known: &Path, path: &Path) -> io::Result<PathBuf> {
    fn steps(path: &Path) -> impl Iterator<Item = OsString> {
        let named = path.components().filter(|step| *step != Component::CurDir);
        named.rev().map(|step| step.as_os_str().to_owned())
    }
    let shared = known.components().zip(path.components()).take_while(|(a, b)| a == b);
    let mut real: PathBuf = shared.map(|(step, _)| step).collect();
    let mut pending: Vec<OsString> = steps(path.strip_prefix(&real).unwrap_or(path)).collect();
    let mut symlinks = 0;
    while let Some(step) = pending.pop() {
        if step == ".." {
            real.pop();
            continue;
        }
        real.push(step);
        let target = match fs::read_link(&real) {
            Ok(target) => target,
            // The path is too long to check, but may be a symlink reachable by a relative path.
            Err(error) if error.kind() == io::ErrorKind::InvalidFilename => return Err(error),
            Err(_) => continue,
        };
        symlinks += 1;
        if symlinks > MOST_SYMLINKS {
            return Err(io::Error::other("too many levels of symbolic links"));
        }
        real.pop();
        pending.extend(steps(&target));
    }
    Ok(real)
}

/// [`real_path`] from the working directory, or the path as given if it cannot be followed.
pub fn real_path_or_given(path: &Path) -> PathBuf {
    std::path::absolute(path).and_then(|path| real_path(&path)).unwrap_or_else(|_| path.to_owned())
}

/// Whether someone else could put a file into a folder, or swap the folder for another.
pub fn is_exposed(folder: &Path) -> bool {
    let can_be_swapped = |parent: &Path| {
        fs::metadata(parent).is_ok_and(|found| platform::anyone_can_replace_entries(&found))
    };
    fs::metadata(folder).is_ok_and(|found| platform::others_can_write(&found))
        || folder.parent().is_some_and(can_be_swapped)
}

/// Looks a program up on `PATH`.
pub fn find_program(name: &str) -> Option<PathBuf> {
    programs_named(name).next()
}

/// Every program of this name on `PATH`, in order.
pub fn programs_named(name: &str) -> impl Iterator<Item = PathBuf> {
    let folders: Vec<PathBuf> =
        std::env::var_os("PATH").iter().flat_map(std::env::split_paths).collect();
    let candidates = folders.into_iter().map(move |folder| folder.join(name));
    candidates.filter(|path| fs::metadata(path).is_ok_and(|found| platform::is_executable(&found)))
}

pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// Whether `text` has the form of a [`sha256`], in upper or lower case.
pub fn is_sha256(text: &str) -> bool {
    text.len() == 64 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// [`sha256`] of the path itself, for use as a file's name.
pub fn sha256_of_path(path: &Path) -> String {
    sha256(path.as_os_str().as_encoded_bytes())
}

/// [`sha256`] of a regular file of any size.
pub fn sha256_of_file(path: &Path) -> io::Result<String> {
    let (file, metadata) = open_regular(path)?;
    let capacity = metadata.len().clamp(1, 1 << 18) as usize;
    let (mut reader, mut hash) = (io::BufReader::with_capacity(capacity, file), Sha256::new());
    loop {
        let chunk = reader.fill_buf()?;
        if chunk.is_empty() {
            return Ok(hex::encode(hash.finalize()));
        }
        hash.update(chunk);
        let length = chunk.len();
        reader.consume(length);
    }
}

/// [`real_path_from`], but a symlink in the last component is not followed.
pub fn real_entry_from(known: &Path, path: &Path) -> io::Result<PathBuf> {
    match path.parent().zip(path.file_name()) {
        Some((folder, name)) => Ok(real_path_from(known, folder)?.join(name)),
        None => real_path_from(known, path),
    }
}

/// The deepest component of `path` that someone other than root could change.
pub fn first_non_root_writable(path: &Path) -> Option<PathBuf> {
    let real = real_path_or_given(path);
    let is_weak =
        |step: &&Path| fs::metadata(step).is_ok_and(|found| !platform::is_roots_alone(&found));
    real.ancestors().chain(path.ancestors()).find(is_weak).map(Path::to_owned)
}
