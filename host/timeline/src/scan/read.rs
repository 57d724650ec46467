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
        let last_seen = earlier
            .as_ref()
            .filter(|it| matches!(it, Entry::File { stamp: then, .. } if then.matches(stamp)));
        let unsaved = |why| Ok(Entry::Unsaved { why, stamp });
        // A second look that is cut short must not cost the first one's copy.
        let unread = |why| match last_seen.filter(|_| rank != Rank::Urgent) {
            Some(entry) => Ok(entry.clone()),
            None => unsaved(why),
        };
        if !(self.limits.may_keep)(path) {
            return unsaved(Why::NotGranted);
        } else if size > CHECKPOINT_FILE_BYTES {
            return unsaved(Why::TooLarge);
        } else if deadline.has_passed() && rank != Rank::Urgent {
            return unread(Why::NoTime);
        }
        let mut content = match disk::open_regular(path) {
            Ok((content, _)) => content,
            Err(error) if error.kind() == io::ErrorKind::NotFound => return unread(Why::Changing),
            Err(_) => return unread(Why::Unreadable),
        };

        // Hashing is enough for a file that git has, or that was only too recent to trust.
        let probable = match last_seen {
            Some(Entry::File { id, is_copied, .. }) => Some((*id, *is_copied)),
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
                        return unread(Why::Changing);
                    }
                    Err(error) => return Err(error),
                }
            }
        };
        self.copied.fetch_add(if is_copied { size } else { 0 }, Ordering::Relaxed);
        match Stat::of(path).is_ok_and(|now| now == *stat) {
            true => Ok(Entry::File { id, size, mode, stamp, is_copied }),
            false => unread(Why::Changing),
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

#[cfg(test)]
mod tests {
    use std::fs;
    use std::time::Duration;

    use super::*;
    use crate::objects::Objects;
    use crate::scan::{Limits, NO_FILES};
    use crate::tree::Stamp;
    use crate::trees::Trees;

    #[test]
    fn a_file_that_goes_while_it_is_read_again_keeps_its_copy() {
        let scratch = tempfile::tempdir().unwrap();
        let (objects, path) = (Objects::new(scratch.path().into()), scratch.path().join("notes"));
        let trees = Trees::new(&objects, scratch.path());
        let limits = Limits {
            may_keep: &|_| true,
            urgent: &NO_FILES,
            time: Duration::from_secs(60),
            catches_up: false,
        };
        let scan = Scan::new(&trees, &[], limits, false);
        let read = |stat, earlier: &Option<Entry>, rank| {
            let file =
                Unread { path: path.clone(), stat, earlier: earlier.clone(), checkout: None };
            scan.read_file(&file, rank, None, &Deadline::default()).unwrap()
        };
        let harms: [fn(&Path) -> io::Result<()>; 2] =
            [|it| fs::remove_file(it), |it| fs::write(it, "")];
        for harm in harms {
            fs::write(&path, "mine").unwrap();
            let stat = Stat::of(&path).unwrap();
            let saved = Some(read(stat, &None, Rank::Untracked));
            harm(&path).unwrap();

            assert_eq!(read(stat, &saved, Rank::Untracked).content(), Id::of(b"mine").ok());
            // A verdict must not rely on that copy, nor may an older version pass for this one.
            let older = Some(Entry::File {
                id: Id::of(b"old").unwrap(),
                size: 3,
                mode: 0,
                stamp: Stamp::NONE,
                is_copied: true,
            });
            for (earlier, rank) in [(&saved, Rank::Urgent), (&older, Rank::Untracked)] {
                assert_eq!(read(stat, earlier, rank).why_missing(), Some(Why::Changing));
            }
        }
    }
}
