//! The stand-in's files.

#![allow(missing_docs)]

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use super::state::{place, with_host};
pub use crate::bindings::hookhost::guest::files::{
    Entry, ErrorKind, FileError, FileKind, Lines, Metadata,
};

type Result<T> = std::result::Result<T, FileError>;

fn on<T>(path: &str, work: impl FnOnce(&Path) -> io::Result<T>) -> Result<T> {
    work(&Path::new(&place("project")).join(path)).map_err(|error| {
        let is_absent =
            matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory);
        FileError {
            kind: if is_absent { ErrorKind::NotFound } else { ErrorKind::Other },
            message: format!("{path}: {error}"),
        }
    })
}

/// Counts a change, and fails if none is left.
fn change(path: &Path) -> io::Result<()> {
    if with_host(|host| {
        host.changes_left.as_mut().map(|left| std::mem::replace(left, left.saturating_sub(1)))
    }) == Some(0)
    {
        return Err(io::ErrorKind::StorageFull.into());
    }
    path.parent().map_or(Ok(()), fs::create_dir_all)
}

fn filtered(path: &str, raw: &[u8]) -> Vec<u8> {
    let filter = with_host(|host| host.filter).filter(|_| !path.starts_with(&place("state")));
    filter.map_or_else(|| raw.to_vec(), |filter| filter(raw).lines)
}

fn kind_of(kind: fs::FileType) -> FileKind {
    match kind {
        _ if kind.is_file() => FileKind::File,
        _ if kind.is_dir() => FileKind::Folder,
        _ if kind.is_symlink() => FileKind::Symlink,
        _ => FileKind::Other,
    }
}

pub fn stat(path: &str) -> Result<Metadata> {
    let found = on(path, |path| fs::metadata(path))?;
    let modified =
        found.modified().ok().and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok());
    Ok(Metadata {
        kind: kind_of(found.file_type()),
        size: found.len(),
        modified_ms: modified.unwrap_or_default().as_millis() as u64,
    })
}

pub fn resolve(path: &str) -> Result<String> {
    on(path, hookhost_base::disk::real_path).map(hookhost_base::path_text::encode)
}

pub fn resolve_entry(path: &str) -> Result<String> {
    on(path, |path| hookhost_base::disk::real_entry_from("/".as_ref(), path))
        .map(hookhost_base::path_text::encode)
}

pub fn list_folder(path: &str) -> Result<Vec<Entry>> {
    let entry = |entry: fs::DirEntry| {
        Ok(Entry {
            name: entry.file_name().to_string_lossy().into(),
            kind: kind_of(entry.file_type()?),
        })
    };
    let mut entries: Vec<Entry> =
        on(path, |path| fs::read_dir(path)?.flatten().map(entry).collect())?;
    entries.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(entries)
}

pub fn read(path: &str) -> Result<Vec<u8>> {
    Ok(filtered(path, &on(path, |path| fs::read(path))?))
}

pub fn read_text(path: &str) -> Result<String> {
    Ok(hookhost_base::text::decode(&read(path)?).into_owned())
}

pub fn read_zstd(path: &str) -> Result<Vec<u8>> {
    on(path, |_| Err(io::Error::other("the stand-in host unpacks nothing")))
}

pub fn read_at(path: &str, offset: u64, length: u32) -> Result<Vec<u8>> {
    let all = on(path, |path| fs::read(path))?;
    let rest = all.get(offset as usize..).unwrap_or_default();
    Ok(rest[..rest.len().min(length as usize)].to_vec())
}

pub fn read_lines(path: &str, offset: u64, length: u32) -> Result<Lines> {
    let rest = read_at(path, offset, u32::MAX)?;
    let mut end = 0;
    for line in rest.split_inclusive(|&byte| byte == b'\n').filter(|line| line.ends_with(b"\n")) {
        if end > 0 && end + line.len() > length as usize {
            break;
        }
        end += line.len();
    }
    Ok(Lines {
        data: filtered(path, &rest[..end]),
        next_offset: offset + end as u64,
        skipped_bytes: 0,
    })
}

pub fn read_line_before(path: &str, offset: u64) -> Result<Vec<u8>> {
    let before = read_at(path, 0, offset as u32)?;
    Ok(filtered(
        path,
        before.split_inclusive(|&byte| byte == b'\n').next_back().unwrap_or_default(),
    ))
}

pub fn line_end(path: &str, offset: u64) -> Result<Option<u64>> {
    let rest = read_at(path, offset, u32::MAX)?;
    Ok(rest.iter().position(|&byte| byte == b'\n').map(|newline| offset + newline as u64 + 1))
}

pub fn append(path: &str, data: &[u8]) -> Result<()> {
    on(path, |path| {
        let changed = change(path);
        let written = if changed.is_ok() { data } else { &data[..data.len() / 2] };
        fs::OpenOptions::new().append(true).create(true).open(path)?.write_all(written).and(changed)
    })
}

pub fn replace(path: &str, data: &[u8]) -> Result<()> {
    on(path, |path| change(path).and_then(|()| fs::write(path, data)))
}

pub fn truncate(path: &str, length: u64) -> Result<()> {
    let length = length.min(stat(path)?.size);
    on(path, |path| {
        change(path).and_then(|()| fs::OpenOptions::new().write(true).open(path)?.set_len(length))
    })
}

pub fn sync(path: &str) -> Result<()> {
    stat(path).map(drop)
}

pub fn rename(source: &str, destination: &str) -> Result<()> {
    let source = on(source, |path| Ok(path.to_owned()))?;
    on(destination, |path| change(path).and_then(|()| fs::rename(source, path)))
}

pub fn remove(path: &str) -> Result<()> {
    on(path, |path| change(path).and_then(|()| fs::remove_file(path)))
}

/// Nothing else runs in a native test, so every lock is free.
pub fn lock(_path: &str, _wait_ms: u32) -> Result<()> {
    Ok(())
}

pub fn unlock(_path: &str) {}
