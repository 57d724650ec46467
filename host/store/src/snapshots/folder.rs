//! The snapshot folder: one manifest per snapshot, and one object per distinct content.
//!
//! Files appear by rename, and objects before their manifest, so a killed process leaves only whole
//! snapshots. An object's modification time is that of the last snapshot to use the object, so
//! expiry need not read any manifest.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Context;
use chrono::{DateTime, Utc};
use hookhost_base::limits::STORED_NAME_CHARS;
use hookhost_base::{Record, disk, platform};
use hookhost_repo::Places;

use super::manifest::{Snapshot, Trigger};

pub struct Store {
    pub folder: PathBuf,
    /// The manifests of this repository, from all of its worktrees.
    manifests: PathBuf,
    pub project: PathBuf,
    main_checkout: PathBuf,
    /// The path that the repository's stores are named after.
    first_checkout: PathBuf,
}

/// The parts of a manifest's file name, `MICROSECONDS-TRIGGER-ID.json`.
pub struct Listed {
    pub path: PathBuf,
    pub time: DateTime<Utc>,
    pub trigger: Trigger,
    pub id: String,
}

impl Listed {
    pub fn parse(path: PathBuf) -> Option<Self> {
        let name = path.file_name()?.to_str()?.strip_suffix(".json")?;
        let [time, trigger, id] = name.split('-').collect::<Vec<_>>()[..] else { return None };
        let time = DateTime::from_timestamp_micros(time.parse().ok()?)?;
        let (trigger, id) = (serde_json::from_value(trigger.into()).ok()?, id.to_owned());
        Some(Self { path, time, trigger, id })
    }
}

impl Store {
    pub fn of(places: &Places) -> Self {
        let folder = places.snapshots();
        Self {
            manifests: folder.join("projects").join(places.digest()),
            folder,
            project: places.project.clone(),
            main_checkout: places.main_checkout.clone(),
            first_checkout: places.identity().record.name.clone(),
        }
    }

    /// Reads a snapshot, and updates its paths if the repository has moved.
    pub fn read(&self, listed: &Listed) -> anyhow::Result<Snapshot> {
        let mut snapshot = Snapshot::read(&listed.path)
            .with_context(|| format!("cannot read the snapshot {}", listed.path.display()))?;
        if snapshot.main_checkout.as_os_str().is_empty() {
            snapshot.main_checkout.clone_from(&self.first_checkout);
        }
        snapshot.follow_move(&self.main_checkout);
        Ok(snapshot)
    }

    /// Starts a snapshot of this checkout.
    pub fn new_snapshot(&self, trigger: Trigger, before: String) -> Snapshot {
        let main_checkout = self.main_checkout.clone();
        Snapshot { main_checkout, ..Snapshot::new(trigger, &self.project, before) }
    }

    /// Removes a session's commands from its snapshots. The saved files stay.
    pub fn forget_commands_of(&self, session: &str) -> io::Result<()> {
        let session = Some(hookhost_base::text::clip(session, STORED_NAME_CHARS));
        for snapshot in self.list().iter().filter_map(|listed| self.read(listed).ok()) {
            if snapshot.session == session && snapshot.trigger == Trigger::Call {
                let before = "a call of a removed session".into();
                self.add_manifest(&Snapshot { before, session: None, ..snapshot })?;
            }
        }
        Ok(())
    }

    /// This repository's snapshots, newest first.
    pub fn list(&self) -> Vec<Listed> {
        let mut listed: Vec<Listed> = paths_in(&self.manifests).filter_map(Listed::parse).collect();
        listed.sort_by_key(|snapshot| std::cmp::Reverse(snapshot.time));
        listed
    }

    /// The snapshot of the last prompt in this checkout.
    pub fn last_prompt(&self) -> Option<(Listed, anyhow::Result<Snapshot>)> {
        let prompts = self.list().into_iter().filter(|listed| listed.trigger == Trigger::Prompt);
        let mut read = prompts.map(|listed| {
            let snapshot = self.read(&listed);
            (listed, snapshot)
        });
        read.find(|(_, snapshot)| {
            !snapshot.as_ref().is_ok_and(|found| found.project != self.project)
        })
    }

    /// The total size of all projects' snapshots, in bytes.
    pub fn size(&self) -> u64 {
        let files = self.all_objects().chain(self.all_manifests());
        files.filter_map(|path| fs::symlink_metadata(path).ok()).map(|found| found.len()).sum()
    }

    /// Removes the snapshots of all projects.
    pub fn clear(&self) -> io::Result<()> {
        let lock = self.open_lock()?;
        lock.lock()?;
        for part in ["projects", "objects"].map(|name| self.folder.join(name)) {
            if part.exists() {
                fs::remove_dir_all(part)?;
            }
        }
        Ok(())
    }

    /// The path of an object, after checking its content against its digest.
    pub fn verified_object(&self, sha256: &str) -> io::Result<PathBuf> {
        let path = self.object(sha256);
        match disk::sha256_of_file(&path) {
            Ok(digest) if digest == sha256 => Ok(path),
            _ => Err(io::Error::other(format!(
                "its copy, {}, is missing or damaged",
                path.display()
            ))),
        }
    }

    pub(super) fn all_objects(&self) -> impl Iterator<Item = PathBuf> {
        paths_in(&self.folder.join("objects"))
    }

    pub(super) fn all_manifests(&self) -> impl Iterator<Item = PathBuf> {
        paths_in(&self.folder.join("projects")).flat_map(|project| paths_in(&project))
    }

    /// Creates the folders and returns a lock. No snapshot expires while the lock is held.
    pub(super) fn open_for_writing(&self) -> io::Result<File> {
        let lock = self.open_lock()?;
        lock.lock_shared()?;
        disk::create_private_folders(&self.folder.join("objects"))?;
        disk::create_private_folders(&self.manifests)?;
        // Some people keep the client's folder in a repository of dotfiles.
        let ignore = self.folder.join(".gitignore");
        if !ignore.exists() {
            self.write(&ignore, b"*\n")?;
        }
        Ok(lock)
    }

    pub(super) fn open_lock(&self) -> io::Result<File> {
        disk::open_lock(&self.folder.join("lock"))
    }

    /// Marks an object as used at `time`. False if the object is missing or has another size.
    pub(super) fn reuse(&self, sha256: &str, size: Option<u64>, time: SystemTime) -> bool {
        let Ok((object, found)) = disk::open_regular(&self.object(sha256)) else { return false };
        size.is_none_or(|size| size == found.len())
            && (found.modified().is_ok_and(|last| last >= time)
                || object.set_modified(time).is_ok())
    }

    /// Stores a file, as a clone if the file system allows. Returns its digest and size.
    pub(super) fn add_file(&self, path: &Path, time: SystemTime) -> io::Result<(String, u64)> {
        let draft = self.folder.join("objects").join(format!(".draft-{}", std::process::id()));
        let add = || {
            let size = fs::copy(path, &draft)?;
            fs::set_permissions(&draft, platform::private_permissions(&fs::metadata(&draft)?))?;
            // Hash the copy, since the original may be changing.
            let sha256 = disk::sha256_of_file(&draft)?;
            File::open(&draft)?.set_modified(time.max(SystemTime::now()))?;
            fs::rename(&draft, self.object(&sha256))?;
            Ok((sha256, size))
        };
        add().inspect_err(|_| drop(fs::remove_file(&draft)))
    }

    pub(super) fn add_bytes(&self, bytes: &[u8], time: SystemTime) -> io::Result<String> {
        let sha256 = disk::sha256(bytes);
        if !self.reuse(&sha256, Some(bytes.len() as u64), time) {
            self.write(&self.object(&sha256), bytes)?;
            self.reuse(&sha256, None, time);
        }
        Ok(sha256)
    }

    pub(super) fn listing_of(&self, snapshot: &Snapshot) -> Listed {
        let (time, trigger, id) = (snapshot.time, snapshot.trigger, snapshot.id.clone());
        let name = format!("{}-{}-{id}.json", time.timestamp_micros(), trigger.name());
        Listed { path: self.manifests.join(name), time, trigger, id }
    }

    /// Returns the manifest's size.
    pub(super) fn add_manifest(&self, snapshot: &Snapshot) -> io::Result<u64> {
        let json = serde_json::to_vec(snapshot)?;
        self.write(&self.listing_of(snapshot).path, &json)?;
        Ok(json.len() as u64)
    }

    /// Does not sync, which would delay a prompt more than the rest of the snapshot does.
    pub(super) fn write(&self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        disk::private_temp_file(&self.folder.join("objects"), bytes)?.persist(path)?;
        Ok(())
    }

    fn object(&self, sha256: &str) -> PathBuf {
        self.folder.join("objects").join(sha256)
    }
}

fn paths_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}
