//! The state that guests keep through `keyvalue`: one JSON file for each guest and scope.
//!
//! The file is `values-DIGEST.json`, with `schema_version` and `values`, in
//! `~/.claude/hookhost/values` or in the session's folder. The digest covers the repository, the
//! kind of policy and the guest's name. The scope `policy` uses `policy-values-DIGEST.json`, whose
//! digest leaves the repository out unless the policy is a project's.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::fs::File;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use hookhost_base::limits::KEYVALUE_BYTES;
use hookhost_base::{Deadline, Record, disk};
use hookhost_repo::Places;
use serde::{Deserialize, Serialize};

/// What an entry counts for beyond its text, so that the limit also bounds the number of entries.
const ENTRY_BYTES: usize = 16;

pub struct Owner<'a> {
    pub policy: &'a str,
    pub guest: &'a str,
    /// The policy is not a project's.
    pub spans_projects: bool,
    pub keeps_changes: bool,
}

/// Who shares a table.
pub enum Sharing<'a> {
    /// The session that has this folder.
    Session(&'a Path),
    Project,
    Policy,
}

/// The tables that one hook has opened.
#[derive(Default)]
pub struct Values {
    /// One lock covers all scopes, so that two hooks cannot wait for each other.
    lock: Option<File>,
    tables: BTreeMap<PathBuf, Table>,
}

pub struct Table {
    /// None if changes are not kept.
    file: Option<PathBuf>,
    stored: Stored,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Stored {
    values: BTreeMap<String, String>,
}

impl Record for Stored {
    const VERSION: &str = "1.0";
}

impl Values {
    pub fn open(
        &mut self,
        owner: &Owner,
        sharing: Sharing,
        places: &Places,
        deadline: &Deadline,
    ) -> anyhow::Result<&mut Table> {
        let name_within = |project: &str| {
            let id = disk::sha256(format!("{project}\0{}\0{}", owner.policy, owner.guest));
            format!("values-{}.json", &id[..32])
        };
        let (folder, project) = (places.user_state().join("values"), places.digest());
        let widest = name_within(if owner.spans_projects { "" } else { &project });
        if self.lock.is_none() && owner.keeps_changes {
            let path = folder.join(&widest).with_extension("lock");
            let locked = lock(&path, deadline);
            self.lock = Some(locked.with_context(|| format!("cannot lock {}", path.display()))?);
        }
        let file = match sharing {
            Sharing::Session(folder) => folder.join(name_within(&project)),
            Sharing::Project => folder.join(name_within(&project)),
            Sharing::Policy => folder.join(format!("policy-{widest}")),
        };
        let entry = match self.tables.entry(file) {
            Entry::Occupied(known) => return Ok(known.into_mut()),
            Entry::Vacant(entry) => entry,
        };
        let file = entry.key();
        let stored = match Stored::read(file) {
            Err(error) if error.kind() == ErrorKind::NotFound => Stored::default(),
            read => read.with_context(|| {
                format!("cannot read {}; to start afresh, remove it", file.display())
            })?,
        };
        let file = owner.keeps_changes.then(|| file.clone());
        Ok(entry.insert(Table { file, stored }))
    }

    /// Lets other hooks at the tables, which are read again when they are next opened.
    pub fn release(&mut self) {
        if self.lock.take().is_some() {
            self.tables.clear();
        }
    }
}

fn lock(path: &Path, deadline: &Deadline) -> anyhow::Result<File> {
    let file = disk::open_lock(path)?;
    disk::wait_for_lock(deadline, || file.try_lock())?;
    Ok(file)
}

impl Table {
    pub fn values(&self) -> &BTreeMap<String, String> {
        &self.stored.values
    }

    /// None removes the key.
    pub fn set(&mut self, key: String, value: Option<String>) -> anyhow::Result<()> {
        if self.values().get(&key) == value.as_ref() {
            return Ok(());
        }
        let mut changed = self.stored.clone();
        match value {
            Some(value) => changed.values.insert(key, value),
            None => changed.values.remove(&key),
        };
        let sizes = changed.values.iter().map(|(key, value)| key.len() + value.len() + ENTRY_BYTES);
        ensure!(
            sizes.sum::<usize>() <= KEYVALUE_BYTES,
            "a scope holds {} KiB; remove some keys, or use a file under `{{state}}`",
            KEYVALUE_BYTES >> 10
        );
        if let Some(file) = &self.file {
            changed.write(file).with_context(|| format!("cannot write {}", file.display()))?;
        }
        self.stored = changed;
        Ok(())
    }
}
