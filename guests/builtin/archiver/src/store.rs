//! The state shared within one run of the archiver: its config, deadline and locks.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet};

use hookhost_sdk::files::{self, FileKind};
use hookhost_sdk::{Found, Result, config, host, log};
use hookhost_transcript::archives::{self, in_logs};

use crate::ages::Ages;
use crate::checkpoint::Link;
use crate::config::Config;
use crate::names::{self, WORK};

/// The total time that an event may wait for locks. If it gives up, the next event catches up.
const EVENT_LOCK_TIMEOUT_MS: u64 = 300;
/// The total time that a session's last event may wait for locks.
const LAST_EVENT_LOCK_TIMEOUT_MS: u64 = 1_000;
/// How long a command may wait for each lock. A hook holds one for 5 s at most.
const COMMAND_LOCK_TIMEOUT_MS: u64 = 10_000;

#[derive(Default)]
pub struct Store {
    pub config: Config,
    /// The deadline for starting new work. None in a command.
    stop_at_ms: Cell<Option<u64>>,
    lock_timeout_ms: Cell<u64>,
    /// Archive paths by the id in their name, cached on first use.
    catalog: OnceCell<BTreeMap<String, Vec<String>>>,
    /// Set when an archive was made, moved or removed, which the indexes must show at once.
    pub has_changed_shape: Cell<bool>,
    /// The names in each month's folder, cached on first use.
    listings: RefCell<BTreeMap<String, Vec<String>>>,
    pub ages: Ages,
    /// Changed subagent archives by session id, so that each parent is updated only once.
    pub changed_subagents: RefCell<BTreeMap<String, Vec<ChangedSubagent>>>,
    pub messages: RefCell<BTreeSet<String>>,
}

/// A subagent's task id, and the link to its archive if the archive still exists.
type ChangedSubagent = (String, Option<Link>);

/// Held until dropped.
pub struct Lock(String);

impl Drop for Lock {
    fn drop(&mut self) {
        files::unlock(&self.0);
    }
}

impl Store {
    pub fn open() -> Result<Self> {
        // The remaining time is for finishing a batch and saving the checkpoint.
        let stop_at_ms = host::time_left_ms().map(|left| host::now_ms() + left * 6 / 10);
        Ok(Self {
            config: config::load()?,
            stop_at_ms: stop_at_ms.into(),
            lock_timeout_ms: EVENT_LOCK_TIMEOUT_MS.into(),
            ..Self::default()
        })
    }

    pub fn is_command(&self) -> bool {
        self.stop_at_ms.get().is_none()
    }

    /// For a session's last event, since no later event of that session can catch up.
    pub fn wait_longer_for_locks(&self) {
        self.lock_timeout_ms.set(LAST_EVENT_LOCK_TIMEOUT_MS);
    }

    /// Queues a message for the user. It is also logged, since not every hook may show messages.
    pub fn tell_user(&self, message: &str) {
        if self.messages.borrow_mut().insert(message.into()) {
            log::write(log::Level::Warning, message);
        }
    }

    pub fn has_time(&self) -> bool {
        self.stop_at_ms.get().is_none_or(|stop| host::now_ms() < stop)
    }

    /// Leaves at most `milliseconds` for all further work of this event.
    pub fn hurry(&self, milliseconds: u64) {
        self.stop_at_ms.update(|stop| stop.map(|stop| stop.min(host::now_ms() + milliseconds)));
    }

    pub fn lock(&self, name: &str) -> Result<Lock> {
        let (path, start) = (in_logs(&format!("{WORK}/locks/{name}.lock")), host::now_ms());
        let lock_timeout =
            if self.is_command() { COMMAND_LOCK_TIMEOUT_MS } else { self.lock_timeout_ms.get() };
        let locked = files::lock(&path, lock_timeout as u32).needed();
        self.lock_timeout_ms
            .update(|left| left.saturating_sub(host::now_ms().saturating_sub(start)));
        locked.map(|()| Lock(path))
    }

    pub fn archives_named(&self, id: &str) -> &[String] {
        let catalog = self.catalog.get_or_init(|| {
            let mut catalog = BTreeMap::<String, Vec<String>>::new();
            for path in archives::all() {
                catalog.entry(names::id_in(&path).to_owned()).or_default().push(path);
            }
            catalog
        });
        catalog.get(&names::encode(id)).map_or(&[], |found| found)
    }

    /// An archive, and all files that are named after it: metadata, side files, damaged copies.
    pub fn files_of(&self, archive_path: &str) -> Vec<String> {
        let Some((folder, stem)) = names::stem(archive_path).rsplit_once('/') else {
            return Vec::new();
        };
        let mut listings = self.listings.borrow_mut();
        let names = listings
            .entry(folder.into())
            .or_insert_with(|| archives::readable_names_in(folder, FileKind::File));
        let prefix = format!("{stem}.");
        let from = &names[names.partition_point(|name| *name < prefix)..];
        let own = from.iter().take_while(|name| name.starts_with(&prefix));
        own.map(|name| format!("{folder}/{name}")).collect()
    }

    pub fn side_files_of(&self, archive_path: &str) -> Vec<String> {
        let mut paths = self.files_of(archive_path);
        paths.retain(|path| path.ends_with(".txt"));
        paths
    }
}
