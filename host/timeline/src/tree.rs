//! What a checkpoint holds: folders of entries, each stored once under its id.
//!
//! A repository's state is in the same tree, beneath `.git`, so one comparison and one way of
//! taking back serve files, the index and references alike. Trees are stored with postcard, which
//! goes by position: add variants at the end, and change no field.

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use bstr::BString;
use bytesize::ByteSize;
use hookhost_base::limits::{CHECKPOINT_BYTES, CHECKPOINT_FILE_BYTES};
use hookhost_base::platform::{Stat, path_from_bytes};
use hookhost_repo::index::Staged;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh64::xxh64;

use crate::id::Id;
use crate::objects::Objects;

/// Sorted by name.
pub type Tree = Vec<(BString, Entry)>;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Entry {
    /// Without `is_copied`, git has the content.
    File {
        id: Id,
        size: u64,
        mode: u32,
        stamp: Stamp,
        is_copied: bool,
    },
    Symlink {
        target: BString,
    },
    Folder {
        tree: Id,
        mode: u32,
        stamp: Stamp,
    },
    /// A file of which there is no copy.
    Unsaved {
        why: Why,
        stamp: Stamp,
    },
    /// A folder whose content is not known.
    Skipped {
        why: Why,
        stamp: Stamp,
    },
    /// As [`hookhost_repo::references::Value`].
    Reference {
        text: String,
        is_elsewhere: bool,
    },
    Staged(Vec<Staged>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Why {
    Generated,
    /// Another worktree, another version control system's folder, or hookhost's own.
    Foreign,
    NotGranted,
    TooLarge,
    TooMany,
    NoRoom,
    NoTime,
    Changing,
    Unreadable,
    /// A file that belongs with it was not saved.
    Incomplete,
    /// A snapshot of release 1.1 did not hold it.
    LeftOut,
}

/// A digest of a file's status. While it matches, the file is not read again. The lowest bit is set
/// if the file was so recent that a further change might have left its status the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Stamp([u8; 8]);

impl Stamp {
    pub const NONE: Self = Self([1; 8]);

    pub fn of(stat: &Stat, now: Duration) -> Self {
        Self::of_all(std::slice::from_ref(stat), now)
    }

    pub fn of_all(stats: &[Stat], now: Duration) -> Self {
        let digest = stats.iter().fold(0, |seed, stat| {
            let fields = [stat.inode, stat.size, stat.mode.into(), stat.changed.as_nanos() as u64];
            xxh64(fields.map(u64::to_le_bytes).as_flattened(), seed)
        });
        let is_recent = !stats.iter().all(|stat| stat.is_settled_at(now));
        Self((digest << 1 | u64::from(is_recent)).to_le_bytes())
    }

    /// It stays the same when a folder is moved or filled.
    pub fn of_identity(stat: &Stat) -> Self {
        Self((stat.inode << 1).to_le_bytes())
    }

    /// Whether the file is sure to be unchanged, given its stamp now.
    pub fn holds(self, now: Self) -> bool {
        self == now && self.0[0] & 1 == 0
    }

    /// Whether the two were made from the same status.
    pub fn matches(self, other: Self) -> bool {
        u64::from_le_bytes(self.0) >> 1 == u64::from_le_bytes(other.0) >> 1
    }
}

impl Why {
    /// Whether the user would expect a copy, and so should hear that there is none.
    pub fn is_a_shortfall(self) -> bool {
        !matches!(self, Self::Generated | Self::Foreign | Self::NotGranted)
    }

    pub fn in_words(self) -> String {
        match self {
            Self::Generated => "a tool makes it".into(),
            Self::Foreign => "it is no part of this checkout".into(),
            Self::NotGranted => "no hook may keep it".into(),
            Self::TooLarge => format!("it is larger than {}", ByteSize(CHECKPOINT_FILE_BYTES)),
            Self::TooMany => "it holds too many files".into(),
            Self::NoRoom => format!("a checkpoint holds {} at most", ByteSize(CHECKPOINT_BYTES)),
            Self::NoTime => "there was no time left to read it".into(),
            Self::Changing => "it changed while it was read".into(),
            Self::Unreadable => "it could not be read".into(),
            Self::Incomplete => "another file of its database could not be saved".into(),
            Self::LeftOut => "the snapshot left it out".into(),
        }
    }
}

impl Entry {
    pub fn folder(tree: Id, stamp: Stamp) -> Self {
        Self::Folder { tree, mode: 0, stamp }
    }

    /// Content that stands for no file on disk.
    pub fn stored(id: Id, size: u64) -> Self {
        Self::File { id, size, mode: 0, stamp: Stamp::NONE, is_copied: true }
    }

    pub fn reference(text: String) -> Self {
        Self::Reference { text, is_elsewhere: false }
    }

    pub fn tree(&self) -> Option<Id> {
        if let Self::Folder { tree, .. } = self { Some(*tree) } else { None }
    }

    pub fn content(&self) -> Option<Id> {
        if let Self::File { id, .. } = self { Some(*id) } else { None }
    }

    /// The id that git gives a file or a symlink.
    pub fn blob(&self) -> Option<Id> {
        match self {
            Self::Symlink { target } => Id::of(target).ok(),
            _ => self.content(),
        }
    }

    pub fn text(&self) -> Option<&str> {
        if let Self::Reference { text, .. } = self { Some(text) } else { None }
    }

    pub fn is_folder(&self) -> bool {
        matches!(self, Self::Folder { .. } | Self::Skipped { .. })
    }

    pub fn why_missing(&self) -> Option<Why> {
        match self {
            Self::Unsaved { why, .. } | Self::Skipped { why, .. } => Some(*why),
            _ => None,
        }
    }
}

/// Whether a path is the same in both, as far as is known. A folder's entries do not count.
pub fn is_same(first: Option<&Entry>, second: Option<&Entry>) -> bool {
    use Entry::{File, Folder, Reference, Skipped, Unsaved};
    let (Some(first), Some(second)) = (first, second) else { return first == second };
    match (first, second) {
        (File { id, mode, .. }, File { id: other, mode: other_mode, .. }) => {
            (id, mode) == (other, other_mode)
        }
        (
            File { stamp, .. } | Unsaved { stamp, .. },
            File { stamp: other, .. } | Unsaved { stamp: other, .. },
        ) => stamp.matches(*other),
        (Folder { mode, .. }, Folder { mode: other, .. }) => mode == other,
        (Folder { .. } | Skipped { .. }, Folder { .. } | Skipped { .. }) => true,
        (Reference { text, .. }, Reference { text: other, .. }) => text == other,
        _ => first == second,
    }
}

pub fn name_of(path: impl AsRef<OsStr>) -> BString {
    path.as_ref().as_encoded_bytes().into()
}

pub fn find<'a>(tree: &'a Tree, name: &[u8]) -> Option<&'a Entry> {
    tree.binary_search_by(|(other, _)| other.as_slice().cmp(name)).ok().map(|at| &tree[at].1)
}

/// Stores entries, in any order, under their paths from `root`. Those outside keep a whole path.
pub fn put_listing(
    objects: &Objects,
    root: &Path,
    entries: impl IntoIterator<Item = (PathBuf, Entry)>,
) -> io::Result<Id> {
    let named =
        |(path, entry): (PathBuf, _)| (name_of(path.strip_prefix(root).unwrap_or(&path)), entry);
    let mut tree: Tree = entries.into_iter().map(named).collect();
    tree.sort_by(|(first, _), (second, _)| first.cmp(second));
    objects.put_value(&tree)
}

/// Stores entries in nested folders. Their names are paths, and are sorted as bytes.
pub fn put_nested<'a>(
    objects: &Objects,
    entries: impl Iterator<Item = (&'a [u8], Entry)>,
) -> io::Result<Id> {
    fn put<'a>(
        objects: &Objects,
        entries: &mut std::iter::Peekable<impl Iterator<Item = (&'a [u8], Entry)>>,
        prefix: &[u8],
    ) -> io::Result<Id> {
        let mut tree = Tree::new();
        while let Some(path) = entries.peek().map(|(path, _)| *path) {
            let Some(rest) = path.strip_prefix(prefix) else { break };
            match rest.iter().position(|&byte| byte == b'/') {
                Some(end) => {
                    let inner = put(objects, entries, &path[..=prefix.len() + end])?;
                    tree.push((rest[..end].into(), Entry::folder(inner, Stamp::NONE)));
                }
                None => tree.extend(entries.next().map(|(_, entry)| (rest.into(), entry))),
            }
        }
        tree.sort_by(|(first, _), (second, _)| first.cmp(second));
        objects.put_value(&tree)
    }
    put(objects, &mut entries.peekable(), b"")
}

/// The path that a name in a tree stands for. A whole path stands for itself.
pub fn join(folder: &Path, name: &[u8]) -> PathBuf {
    if name.is_empty() { folder.to_owned() } else { folder.join(path_from_bytes(name)) }
}
