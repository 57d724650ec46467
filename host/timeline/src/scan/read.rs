//! Reads the files that a walk found changed, the user's edits first, and stores the trees.

use std::collections::BTreeSet;
use std::io::{self, Seek};
use std::path::Path;
use std::sync::atomic::Ordering;

use bstr::BString;
use hookhost_base::limits::{CHECKPOINT_BYTES, CHECKPOINT_FILE_BYTES, MIB};
use hookhost_base::platform::Stat;
use hookhost_base::{Deadline, disk};
use hookhost_common::disposable;
use rayon::prelude::*;

use super::node::{Node, Scan, Unread};
use crate::id::Id;
use crate::part::{self, SHARED_MEMORY};
use crate::tree::{self, Entry, Tree, Why};

/// Copying this many small files is quicker than reading the index to learn whether git has them.
const FEW: usize = 8;

/// The order in which files are read.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Urgent,
    Edited,
    Untracked,
    Clean,
    ByProduct,
}

impl Scan<'_> {
    /// Turns each file beneath `node` into an entry.
    pub(super) fn read_files(&self, node: &mut Node) -> io::Result<()> {
        let mut files = Vec::new();
        collect_unread(node, &mut files);
        let (count, deadline) = (files.len(), Deadline::after(self.limits.time));
        let mut ranked = Vec::new();
        for node in files {
            let Node::Unread(file) = &*node else { continue };
            let (rank, blob) = self.rank(file, count > FEW || file.stat.size > MIB);
            ranked.push(((rank, file.stat.size), blob, node));
        }
        ranked.sort_by_key(|(order, ..)| *order);
        let read = |((rank, _), blob, node): (_, _, &mut Node)| {
            if let Node::Unread(file) = &*node {
                *node = Node::Known(self.read_file(file, rank, blob, &deadline)?);
            }
            Ok::<_, io::Error>(())
        };
        match count > FEW {
            true => ranked.into_iter().par_bridge().try_for_each(read),
            false => ranked.into_iter().try_for_each(read),
        }
    }

    /// A file's rank, and the blob that the index has for it.
    fn rank(&self, file: &Unread, asks_index: bool) -> (Rank, Option<Id>) {
        let staged = file.checkout.as_ref().filter(|_| asks_index).and_then(|checkout| {
            checkout.index()?.blob_at(file.path.strip_prefix(&checkout.root).ok()?, &file.stat)
        });
        let within = file.path.strip_prefix(self.trees.root).unwrap_or(Path::new(""));
        let rank = match staged {
            _ if self.limits.urgent.contains(&file.path) => Rank::Urgent,
            Some((_, false)) => Rank::Edited,
            Some((_, true)) => Rank::Clean,
            None if disposable::is_by_product(&within.to_string_lossy()) => Rank::ByProduct,
            None => Rank::Untracked,
        };
        (rank, staged.and_then(|(blob, _)| blob.try_into().ok()).map(Id))
    }

    /// Fails only if the store cannot be written.
    fn read_file(
        &self,
        file: &Unread,
        rank: Rank,
        blob: Option<Id>,
        deadline: &Deadline,
    ) -> io::Result<Entry> {
        let Unread { path, stat, earlier, .. } = file;
        let (size, mode, stamp) = (stat.size, stat.mode, self.stamp(stat));
        let unsaved = |why| Ok(Entry::Unsaved { why, stamp });
        if !(self.limits.may_keep)(path) {
            return unsaved(Why::NotGranted);
        } else if size > CHECKPOINT_FILE_BYTES {
            return unsaved(Why::TooLarge);
        } else if deadline.has_passed() && rank != Rank::Urgent {
            return unsaved(Why::NoTime);
        }
        let Ok((mut content, _)) = disk::open_regular(path) else {
            return unsaved(Why::Unreadable);
        };

        // Hashing is enough for a file that git has, or that was only too recent to trust.
        let probable = match earlier {
            Some(Entry::File { id, stamp: then, is_copied, .. }) if then.matches(stamp) => {
                Some((*id, *is_copied))
            }
            _ => blob.map(|blob| (blob, false)),
        };
        let is_right =
            |(id, _): &(Id, bool)| Id::of_stream(&content, size).is_ok_and(|found| found == *id);
        let (id, is_copied) = match probable.filter(is_right) {
            Some(known) => known,
            None if !self.has_room(size, rank) => return unsaved(Why::NoRoom),
            None => {
                match content.rewind().and_then(|()| self.trees.objects.put_stream(&content, size))
                {
                    Ok(id) => (id, true),
                    Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                        return unsaved(Why::Changing);
                    }
                    Err(error) => return Err(error),
                }
            }
        };
        self.copied.fetch_add(if is_copied { size } else { 0 }, Ordering::Relaxed);
        match Stat::of(path).is_ok_and(|now| now == *stat) {
            true => Ok(Entry::File { id, size, mode, stamp, is_copied }),
            false => unsaved(Why::Changing),
        }
    }

    /// Bulk must not crowd out a small file of the user's.
    fn has_room(&self, size: u64, rank: Rank) -> bool {
        let goes_first = rank == Rank::Urgent || (size <= MIB && rank != Rank::ByProduct);
        let room = if goes_first { 2 * CHECKPOINT_BYTES } else { CHECKPOINT_BYTES };
        self.copied.load(Ordering::Relaxed) + size <= room
    }

    /// Stores the trees of a node whose files have been read.
    pub(super) fn store(&self, node: Node) -> io::Result<Entry> {
        let (path, mode, stamp, children) = match node {
            Node::Known(entry) => return Ok(entry),
            Node::Unread(file) => {
                return Ok(Entry::Unsaved { why: Why::NoTime, stamp: self.stamp(&file.stat) });
            }
            Node::Folder { path, mode, stamp, children } => (path, mode, stamp, children),
        };
        let stored = |(name, node): (BString, Node)| Ok((name, self.store(node)?));
        let mut tree = children.into_iter().map(stored).collect::<io::Result<Tree>>()?;
        tree.sort_by(|(first, _), (second, _)| first.cmp(second));
        self.drop_torn_databases(&path, &mut tree);
        Ok(Entry::Folder { tree: self.trees.objects.put_value(&tree)?, mode, stamp })
    }

    /// A database and its side files are saved as they were at one moment, or not at all.
    fn drop_torn_databases(&self, folder: &Path, tree: &mut Tree) {
        let databases = tree.iter().filter_map(|(name, _)| part::database_of(name));
        let databases: BTreeSet<Vec<u8>> = databases.map(Into::into).collect();
        for database in databases {
            let family = part::family_of(&database);
            let is_torn = |name: &Vec<u8>| match tree::find(tree, name) {
                _ if name.ends_with(SHARED_MEMORY.as_bytes()) => false,
                Some(Entry::File { stamp, .. }) => !Stat::of(&tree::join(folder, name))
                    .is_ok_and(|now| stamp.matches(self.stamp(&now))),
                entry => matches!(entry, Some(Entry::Unsaved { .. })),
            };
            if tree::find(tree, &database).is_some() && family.iter().any(is_torn) {
                for (_, entry) in tree.iter_mut().filter(|(name, _)| family.contains(name)) {
                    if let Entry::File { stamp, .. } = *entry {
                        *entry = Entry::Unsaved { why: Why::Incomplete, stamp };
                    }
                }
            }
        }
    }
}

fn collect_unread<'a>(node: &'a mut Node, files: &mut Vec<&'a mut Node>) {
    match node {
        Node::Known(_) => {}
        Node::Unread(_) => files.push(node),
        Node::Folder { children, .. } => {
            children.iter_mut().for_each(|(_, child)| collect_unread(child, files))
        }
    }
}
