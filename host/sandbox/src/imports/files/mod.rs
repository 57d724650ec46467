//! The `files` import. Every function starts by getting a [`Permit`].

mod permits;

use std::fs::{File, Metadata, TryLockError};
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant, SystemTime};

use bytesize::ByteSize;
use cap_std::fs::{Dir, FileType, OpenOptions};
use hookhost_base::limits::{LOCKS_PER_HOOK, READ_BYTES};
use hookhost_base::platform::{self, confined_options};
use hookhost_base::{disk, path_text, text};
use hookhost_policy::grants::Grant;

use self::permits::{Outcome, at, error};
use crate::access::Permit;
use crate::bindings::files as wit;
use crate::bindings::files::{Entry, ErrorKind, FileError, FileKind, Lines};
use crate::lines;
use crate::state::State;

fn too_large(path: &str) -> FileError {
    let limit = ByteSize(READ_BYTES);
    error(ErrorKind::TooLarge, path, format!("over the {limit} that one read returns"))
}

fn not_a_file(path: &str) -> FileError {
    error(ErrorKind::NotAFile, path, "not a regular file")
}

impl State {
    fn open_to_read(&mut self, path: &str) -> Outcome<(Permit, File, u64)> {
        let permit = self.permit(path, Grant::Read)?;
        let (file, metadata) = open(&permit, path, confined_options().read(true))?;
        Ok((permit, file, metadata.len()))
    }

    fn filtered(
        &mut self,
        path: &str,
        permit: &Permit,
        file: &File,
        offset: u64,
        raw: Vec<u8>,
    ) -> Outcome<Vec<u8>> {
        match &mut self.filter {
            Some(filter) if !permit.is_own && !raw.is_empty() => filter
                .read(&raw, file, &permit.real, offset)
                .map(|found| filter.count(found))
                .map_err(|e| error(ErrorKind::Other, path, e)),
            _ => Ok(raw),
        }
    }
}

fn open(permit: &Permit, path: &str, options: &OpenOptions) -> Outcome<(File, Metadata)> {
    let (root, within) = permit.anchor().map_err(at(path))?;
    // Merely opening a device can have an effect.
    regular_file_exists(&root, within, path)?;
    let file = root.open_with(within, options).map_err(at(path))?.into_std();
    let metadata = file.metadata().map_err(at(path))?;
    if metadata.is_file() { Ok((file, metadata)) } else { Err(not_a_file(path)) }
}

fn create(permit: &Permit, path: &str, options: &mut OpenOptions) -> Outcome<File> {
    let (file, metadata) = open(permit, path, options.create(true))?;
    platform::finish_creating(&file, &metadata).map_err(at(path))?;
    Ok(file)
}

/// A unique temporary name, since parallel hooks can write to the same folder.
fn draft_name() -> String {
    static DRAFTS: AtomicU32 = AtomicU32::new(0);
    format!(".hookhost-{}-{}.tmp", std::process::id(), DRAFTS.fetch_add(1, Ordering::Relaxed))
}

/// Whether a regular file is at the path. Any other kind of entry is an error.
fn regular_file_exists(root: &Dir, within: &Path, path: &str) -> Outcome<bool> {
    match root.symlink_metadata(within) {
        Ok(found) if !found.is_file() => Err(not_a_file(path)),
        found => Ok(found.is_ok()),
    }
}

fn kind_of(file_type: FileType) -> FileKind {
    match file_type {
        _ if file_type.is_file() => FileKind::File,
        _ if file_type.is_dir() => FileKind::Folder,
        _ if file_type.is_symlink() => FileKind::Symlink,
        _ => FileKind::Other,
    }
}

impl wit::Host for State {
    fn stat(&mut self, path: String) -> Outcome<wit::Metadata> {
        let permit = self.permit(&path, Grant::Stat)?;
        let (root, within) = permit.anchor().map_err(at(&path))?;
        let found = root.symlink_metadata(within).map_err(at(&path))?;
        let modified = found
            .modified()
            .ok()
            .and_then(|time| time.into_std().duration_since(SystemTime::UNIX_EPOCH).ok());
        let modified_ms = modified.unwrap_or_default().as_millis() as u64;
        Ok(wit::Metadata { kind: kind_of(found.file_type()), size: found.len(), modified_ms })
    }

    fn resolve(&mut self, path: String) -> Outcome<String> {
        self.resolved(&path, &self.real_path(&path)?)
    }

    fn resolve_entry(&mut self, path: String) -> Outcome<String> {
        self.resolved(&path, &self.real_entry(&path)?)
    }

    fn list_folder(&mut self, path: String) -> Outcome<Vec<Entry>> {
        let permit = self.files.access.permit_listing(&self.real_path(&path)?);
        let permit = permit
            .ok_or_else(|| self.refuse(&path, Grant::Read, "no grant covers where it leads"))?;
        let listing =
            permit.anchor().and_then(|(root, within)| root.read_dir(within)).map_err(at(&path))?;
        let access = &self.files.access;
        let visible = listing.flatten().filter_map(|entry| {
            let (name, kind) =
                (path_text::encode(entry.file_name()), kind_of(entry.file_type().ok()?));
            let real = permit.real.join(entry.file_name());
            let leads_on = kind == FileKind::Folder && access.permit_listing(&real).is_some();
            (leads_on || access.permit(&real, Grant::Stat).is_some())
                .then_some(Entry { name, kind })
        });
        let mut entries: Vec<Entry> = visible.collect();
        entries.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(entries)
    }

    fn read(&mut self, path: String) -> Outcome<Vec<u8>> {
        let (permit, file, size) = self.open_to_read(&path)?;
        if size > READ_BYTES {
            return Err(too_large(&path));
        }
        let mut raw = Vec::with_capacity(size as usize);
        (&file).take(READ_BYTES).read_to_end(&mut raw).map_err(at(&path))?;
        self.filtered(&path, &permit, &file, 0, raw)
    }

    fn read_text(&mut self, path: String) -> Outcome<String> {
        Ok(text::decode(&self.read(path)?).into_owned())
    }

    fn read_zstd(&mut self, path: String) -> Outcome<Vec<u8>> {
        let (permit, file, _) = self.open_to_read(&path)?;
        let mut raw = Vec::new();
        let unpacked = disk::unpack_zstd(&file).map_err(at(&path))?;
        unpacked.take(READ_BYTES + 1).read_to_end(&mut raw).map_err(at(&path))?;
        if raw.len() as u64 > READ_BYTES {
            return Err(too_large(&path));
        }
        self.filtered(&path, &permit, &file, 0, raw)
    }

    fn read_at(&mut self, path: String, offset: u64, length: u32) -> Outcome<Vec<u8>> {
        let (permit, mut file, size) = self.open_to_read(&path)?;
        if self.filter.is_some() && !permit.is_own {
            let why = "under `through`, read whole texts or whole lines";
            return Err(self.refuse(&path, Grant::Read, why));
        }
        let length = u64::from(length).min(READ_BYTES).min(size.saturating_sub(offset));
        let mut data = Vec::with_capacity(length as usize);
        file.seek(SeekFrom::Start(offset)).map_err(at(&path))?;
        file.take(length).read_to_end(&mut data).map_err(at(&path))?;
        Ok(data)
    }

    fn read_lines(&mut self, path: String, offset: u64, length: u32) -> Outcome<Lines> {
        let (permit, file, size) = self.open_to_read(&path)?;
        // Starting inside a line would separate a secret from the text that marks it as secret.
        if !lines::follows_newline(&file, offset) {
            return Err(error(ErrorKind::Other, &path, "the offset does not follow a newline"));
        }
        let lines = lines::from(&file, size, offset, length.into()).map_err(at(&path))?;
        Ok(Lines { data: self.filtered(&path, &permit, &file, offset, lines.data)?, ..lines })
    }

    fn read_line_before(&mut self, path: String, offset: u64) -> Outcome<Vec<u8>> {
        let (permit, file, size) = self.open_to_read(&path)?;
        if offset != size && !lines::follows_newline(&file, offset) {
            return Err(error(ErrorKind::Other, &path, "no line ends at the offset"));
        }
        let line =
            lines::before(&file, offset).map_err(at(&path))?.ok_or_else(|| too_large(&path))?;
        let start = offset - line.len() as u64;
        match &mut self.filter {
            // A whole line's redactions were counted when the line was first read.
            Some(filter) if !permit.is_own && line.ends_with(b"\n") => filter
                .read(&line, &file, &permit.real, start)
                .map(|found| found.lines)
                .map_err(|e| error(ErrorKind::Other, &path, e)),
            _ => self.filtered(&path, &permit, &file, start, line),
        }
    }

    fn line_end(&mut self, path: String, offset: u64) -> Outcome<Option<u64>> {
        let (_, file, _) = self.open_to_read(&path)?;
        lines::end_of_line(&file, offset).map_err(at(&path))
    }

    fn append(&mut self, path: String, data: Vec<u8>) -> Outcome<()> {
        let permit = self.permit_change(&path, Grant::Append, data.len(), true)?;
        create(&permit, &path, confined_options().append(true))?.write_all(&data).map_err(at(&path))
    }

    fn replace(&mut self, path: String, data: Vec<u8>) -> Outcome<()> {
        let permit = self.permit_change(&path, Grant::Write, data.len(), true)?;
        let (root, within) = permit.anchor().map_err(at(&path))?;
        let keeps_permissions = regular_file_exists(&root, within, &path)?
            && !permit.real.starts_with(self.sandbox.places.state());
        let draft = within.with_file_name(draft_name());
        let write = || {
            let _ = root.remove_file(&draft);
            let mut file =
                root.open_with(&draft, confined_options().write(true).create_new(true))?.into_std();
            platform::finish_creating(&file, &file.metadata()?)?;
            file.write_all(&data)?;
            if keeps_permissions {
                root.set_permissions(&draft, root.metadata(within)?.permissions())?;
            }
            root.rename(&draft, &root, within)
        };
        write().inspect_err(|_| drop(root.remove_file(&draft))).map_err(at(&path))
    }

    fn truncate(&mut self, path: String, length: u64) -> Outcome<()> {
        let permit = self.permit_change(&path, Grant::Write, 0, false)?;
        let (file, metadata) = open(&permit, &path, confined_options().write(true))?;
        file.set_len(length.min(metadata.len())).map_err(at(&path))
    }

    fn sync(&mut self, path: String) -> Outcome<()> {
        let permit = self.permit(&path, Grant::Write)?;
        open(&permit, &path, confined_options().read(true))?.0.sync_data().map_err(at(&path))
    }

    fn rename(&mut self, source: String, destination: String) -> Outcome<()> {
        let from = self.permit_change(&source, Grant::Write, 0, false)?;
        let to = self.permit_change(&destination, Grant::Write, 0, true)?;
        let (from_root, from) = from.anchor().map_err(at(&source))?;
        let (to_root, to) = to.anchor().map_err(at(&destination))?;
        regular_file_exists(&from_root, from, &source)?;
        regular_file_exists(&to_root, to, &destination)?;
        from_root.rename(from, &to_root, to).map_err(at(&source))
    }

    fn remove(&mut self, path: String) -> Outcome<()> {
        let permit = self.permit_change(&path, Grant::Write, 0, false)?;
        let (root, within) = permit.anchor().map_err(at(&path))?;
        regular_file_exists(&root, within, &path)?;
        root.remove_file(within).map_err(at(&path))
    }

    fn lock(&mut self, path: String, wait_ms: u32) -> Outcome<()> {
        if self.files.locks.len() >= LOCKS_PER_HOOK {
            return Err(error(ErrorKind::TooLarge, &path, "the hook holds too many locks"));
        }
        // Locking an existing file changes nothing, so a read-only health check may lock it.
        let permit = self.permit_unprotected(&path, Grant::Write)?;
        let file = match open(&permit, &path, confined_options().write(true)) {
            Err(error) if error.kind == ErrorKind::NotFound => {
                let permit = self.permit_change(&path, Grant::Write, 0, true)?;
                create(&permit, &path, confined_options().write(true))?
            }
            opened => opened?.0,
        };
        let wait = Duration::from_millis(wait_ms.into())
            .min(self.deadline.remaining().unwrap_or(Duration::MAX));
        let (start, mut pause) = (Instant::now(), Duration::from_micros(500));
        loop {
            match file.try_lock() {
                Ok(()) => break,
                Err(TryLockError::Error(cause)) => return Err(at(&path)(cause)),
                Err(TryLockError::WouldBlock) if start.elapsed() >= wait => {
                    return Err(error(ErrorKind::Busy, &path, "another process holds the lock"));
                }
                Err(TryLockError::WouldBlock) => std::thread::sleep(pause),
            }
            pause = (pause * 2).min(Duration::from_millis(16));
        }
        self.files.locks.push((path, file));
        Ok(())
    }

    fn unlock(&mut self, path: String) {
        self.files.locks.retain(|(locked, _)| *locked != path);
    }
}
