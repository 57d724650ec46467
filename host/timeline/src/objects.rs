//! A repository's stored content: one file per object, named after its [`Id`].
//!
//! An object gets its name by a rename, so a kill leaves none half written. Every read checks the
//! content against its id, and every write replaces a copy that differs.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};

use fastcdc::v2020::StreamCDC;
use hookhost_base::disk;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::id::{Hasher, Id};

/// Content past the largest chunk is cut where its bytes say, so that a change costs its chunks.
const SMALLEST_CHUNK: usize = 16 << 10;
const USUAL_CHUNK: usize = 64 << 10;
const LARGEST_CHUNK: usize = 256 << 10;
const CHUNK_LIST: &str = "chunks";
/// What a file takes on disk is a multiple of this.
pub const BLOCK: u64 = 4096;

pub struct Objects {
    pub folder: PathBuf,
    added: AtomicU64,
}

#[derive(Serialize, Deserialize)]
struct ChunkList {
    size: u64,
    chunks: Vec<Id>,
}

impl Objects {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, added: AtomicU64::new(0) }
    }

    /// The bytes that have been written since the last call.
    pub fn take_growth(&self) -> u64 {
        self.added.swap(0, Ordering::Relaxed)
    }

    pub fn put(&self, bytes: &[u8]) -> io::Result<Id> {
        if bytes.len() > LARGEST_CHUNK {
            return self.put_stream(bytes, bytes.len() as u64);
        }
        let id = Id::of(bytes)?;
        self.write(self.path(id), bytes).map(|()| id)
    }

    /// Stores the next `size` bytes. Fails if there are fewer.
    pub fn put_stream(&self, mut content: impl Read, size: u64) -> io::Result<Id> {
        if size <= LARGEST_CHUNK as u64 {
            let mut bytes = vec![0; size as usize];
            content.read_exact(&mut bytes)?;
            return self.put(&bytes);
        }
        let (mut whole, mut chunks, mut length) = (Hasher::new(size), Vec::new(), 0);
        for chunk in StreamCDC::new(content.take(size), SMALLEST_CHUNK, USUAL_CHUNK, LARGEST_CHUNK)
        {
            let bytes = chunk?.data;
            whole.write_all(&bytes)?;
            chunks.push(self.put(&bytes)?);
            length += bytes.len() as u64;
        }
        if length != size {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        let (id, list) = (whole.finish()?, encode(&ChunkList { size, chunks })?);
        self.write(self.path(id).with_extension(CHUNK_LIST), &list).map(|()| id)
    }

    pub fn put_value(&self, value: &impl Serialize) -> io::Result<Id> {
        self.put(&encode(value)?)
    }

    pub fn value<T: DeserializeOwned>(&self, id: Id) -> io::Result<T> {
        postcard::from_bytes(&self.read(id)?).map_err(|_| self.damaged(id))
    }

    pub fn read(&self, id: Id) -> io::Result<Vec<u8>> {
        self.read_whole(id).or_else(|_| {
            let mut bytes = Vec::new();
            self.copy(id, &mut bytes).map(|()| bytes)
        })
    }

    /// If this fails, `output` may have been given a part of the content.
    pub fn copy(&self, id: Id, output: &mut impl Write) -> io::Result<()> {
        let Some(ChunkList { size, chunks }) = self.chunk_list(id) else {
            return output.write_all(&self.read_whole(id)?);
        };
        let mut whole = Hasher::new(size);
        for chunk in chunks {
            let bytes = self.read_whole(chunk)?;
            whole.write_all(&bytes)?;
            output.write_all(&bytes)?;
        }
        if whole.finish()? == id { Ok(()) } else { Err(self.damaged(id)) }
    }

    pub fn is_sound(&self, id: Id) -> bool {
        self.copy(id, &mut io::sink()).is_ok()
    }

    /// The files that make up an object.
    pub fn files_of(&self, id: Id) -> Vec<PathBuf> {
        let Some(list) = self.chunk_list(id) else { return vec![self.path(id)] };
        let chunks: HashSet<Id> = list.chunks.into_iter().collect();
        let list = self.path(id).with_extension(CHUNK_LIST);
        chunks.into_iter().map(|chunk| self.path(chunk)).chain([list]).collect()
    }

    /// A file with no name, on the store's disk.
    pub fn scratch_file(&self) -> io::Result<File> {
        tempfile::tempfile_in(&self.folder)
    }

    fn read_whole(&self, id: Id) -> io::Result<Vec<u8>> {
        let bytes = disk::read(&self.path(id), LARGEST_CHUNK as u64).ok();
        bytes
            .filter(|bytes| Id::of(bytes).is_ok_and(|found| found == id))
            .ok_or_else(|| self.damaged(id))
    }

    fn chunk_list(&self, id: Id) -> Option<ChunkList> {
        postcard::from_bytes(&fs::read(self.path(id).with_extension(CHUNK_LIST)).ok()?).ok()
    }

    fn write(&self, path: PathBuf, bytes: &[u8]) -> io::Result<()> {
        if !disk::read(&path, bytes.len() as u64).is_ok_and(|stored| stored == bytes) {
            disk::private_temp_file(&self.folder, bytes)?.persist(path)?;
            self.added.fetch_add((bytes.len() as u64).next_multiple_of(BLOCK), Ordering::Relaxed);
        }
        Ok(())
    }

    fn path(&self, id: Id) -> PathBuf {
        self.folder.join(id.to_string())
    }

    fn damaged(&self, id: Id) -> io::Error {
        let message = format!("its copy, {}, is missing or damaged", self.path(id).display());
        io::Error::new(io::ErrorKind::InvalidData, message)
    }
}

fn encode(value: &impl Serialize) -> io::Result<Vec<u8>> {
    postcard::to_stdvec(value).map_err(io::Error::other)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_to_a_large_file_costs_its_chunks_and_a_damaged_chunk_is_replaced() {
        let scratch = tempfile::tempdir().unwrap();
        let objects = Objects::new(scratch.path().into());
        let mut bytes = vec![0; 8 << 20];
        fastrand::Rng::with_seed(1).fill(&mut bytes);
        let first = objects.put(&bytes).unwrap();
        assert_eq!(first, Id::of(&bytes).unwrap());
        assert!(objects.take_growth() >= 8 << 20);

        bytes.splice(5_000_000..5_000_000, *b"a new row");
        let second = objects.put(&bytes).unwrap();
        assert!(objects.take_growth() < 600 << 10);
        assert_eq!(objects.read(second).unwrap(), bytes);

        let chunk = objects.files_of(second).remove(0);
        fs::write(&chunk, vec![0; fs::read(&chunk).unwrap().len()]).unwrap();
        assert!(!objects.is_sound(second));
        objects.put(&bytes).unwrap();
        assert!(objects.is_sound(second));
    }

    #[test]
    fn an_id_is_gits() {
        assert_eq!(Id::of(b"").unwrap().to_string(), "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391");
    }
}
