//! A scan's settings, and the tree that it builds in memory.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, SystemTime};

use bstr::BString;
use hookhost_base::Deadline;
use hookhost_base::platform::Stat;
use hookhost_repo::GitFolders;
use hookhost_repo::index::Index;

use crate::id::Id;
use crate::store::MayKeep;
use crate::tree::{Entry, Stamp};
use crate::trees::Trees;

pub static NO_FILES: BTreeSet<PathBuf> = BTreeSet::new();

/// What a scan may copy, and how hard it tries.
#[derive(Clone, Copy)]
pub struct Limits<'a> {
    pub may_keep: MayKeep<'a>,
    /// The files that are read first, and whatever the time.
    pub urgent: &'a BTreeSet<PathBuf>,
    /// The time for finding files, and again for reading them.
    pub time: Duration,
    /// Whether to read the files for which earlier scans had no time or room.
    pub catches_up: bool,
}

pub struct Scan<'a> {
    pub trees: &'a Trees<'a>,
    /// hookhost's own folders, which are never entered.
    pub closed: &'a [PathBuf],
    pub limits: Limits<'a>,
    /// A call is running, so what is new may be its doing.
    pub(super) is_in_call: bool,
    pub(super) deadline: Deadline,
    pub(super) now: Duration,
    pub(super) entries: AtomicUsize,
    /// The bytes of the files that are copied, and not left to git.
    pub(super) copied: AtomicU64,
}

impl<'a> Scan<'a> {
    pub fn new(
        trees: &'a Trees<'a>,
        closed: &'a [PathBuf],
        limits: Limits<'a>,
        is_in_call: bool,
    ) -> Self {
        let (deadline, now) = (Deadline::after(limits.time), SystemTime::UNIX_EPOCH.elapsed());
        let (now, (entries, copied)) = (now.unwrap_or_default(), Default::default());
        Self { trees, closed, limits, is_in_call, deadline, now, entries, copied }
    }

    pub(super) fn stamp(&self, stat: &Stat) -> Stamp {
        Stamp::of(stat, self.now)
    }
}

pub enum Node {
    Known(Entry),
    Unread(Box<Unread>),
    /// A folder with a change somewhere beneath it.
    Folder {
        path: PathBuf,
        mode: u32,
        stamp: Stamp,
        children: Vec<(BString, Node)>,
    },
}

pub struct Unread {
    pub path: PathBuf,
    pub stat: Stat,
    pub earlier: Option<Entry>,
    pub checkout: Option<Arc<Checkout>>,
}

/// The innermost checkout around a path.
pub struct Checkout {
    pub root: PathBuf,
    pub folders: GitFolders,
    /// The index, as a stored tree.
    pub staged: Option<Id>,
    pub index: OnceLock<Option<Index>>,
}

impl Checkout {
    pub fn new(root: &Path, folders: GitFolders) -> Self {
        Self { root: root.into(), folders, staged: None, index: OnceLock::new() }
    }

    pub fn index(&self) -> Option<&Index> {
        self.index.get_or_init(|| Index::read(&self.folders).ok()).as_ref()
    }
}
