//! The folders of the timelines: one for each repository, with a log for each of its worktrees.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hookhost_base::{Deadline, Log, Record, disk, path_text};
use hookhost_repo::{GitFolders, Places};
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use crate::checkpoint::{Checkpoint, Event, Snapshot};
use crate::objects::{BLOCK, Objects};
use crate::trees::Trees;

/// Whether the hooks' grants allow a copy of a file.
pub type MayKeep<'a> = &'a (dyn Fn(&Path) -> bool + Sync);

/// The id of a session that was removed starts with this.
pub const FORGOTTEN: &str = "removed-";
const LOG: &str = "log.jsonl";
const NOTE: &str = "worktree.json";

/// The timelines of all repositories.
#[derive(Clone)]
pub struct Store {
    pub folder: PathBuf,
    /// hookhost's own folders. A checkout can hold them, and no checkpoint may.
    closed: Vec<PathBuf>,
}

#[derive(Clone)]
pub struct Timeline {
    pub store: Store,
    pub(crate) folder: PathBuf,
    pub main_checkout: PathBuf,
    pub(crate) objects: Arc<Objects>,
}

#[derive(Clone)]
pub struct Worktree {
    pub timeline: Timeline,
    pub root: PathBuf,
    pub(crate) folder: PathBuf,
}

#[derive(Serialize, Deserialize)]
struct Note {
    /// From the main checkout, so that it moves with it, or absolute if it lies outside.
    #[serde(with = "path_text")]
    path: PathBuf,
}

/// Its version stands for that of the log, and of the objects that the log names.
impl Record for Note {
    const VERSION: &str = "1.0";
}

impl Store {
    pub fn of(places: &Places) -> Self {
        let states = places.claude.join(hookhost_repo::places::USER_STATES);
        let closed = vec![places.user_state(), states, places.cache.clone()];
        Self { folder: places.snapshots(), closed }
    }

    /// What all timelines take on disk, in bytes.
    pub fn size(&self) -> u64 {
        self.parts().iter().map(|part| size_of(part)).sum()
    }

    pub fn clear(&self) -> io::Result<()> {
        let lock = self.open_lock()?;
        lock.lock()?;
        self.parts().iter().filter(|part| part.exists()).try_for_each(fs::remove_dir_all)
    }

    /// The last two are release 1.1's, until they are migrated.
    fn parts(&self) -> [PathBuf; 3] {
        ["timelines", "projects", "objects"].map(|name| self.folder.join(name))
    }

    /// Writers share this lock. Expiry takes it alone.
    pub(crate) fn open_lock(&self) -> io::Result<File> {
        disk::open_lock(&self.folder.join("lock"))
    }

    pub(crate) fn digests(&self) -> Vec<String> {
        let folders = paths_in(&self.folder.join("timelines"));
        folders.filter_map(|folder| Some(folder.file_name()?.to_str()?.to_owned())).collect()
    }

    pub(crate) fn timeline(&self, digest: &str, main_checkout: &Path) -> Timeline {
        let folder = self.folder.join("timelines").join(digest);
        let objects = Arc::new(Objects::new(folder.join("objects")));
        Timeline { store: self.clone(), folder, main_checkout: main_checkout.into(), objects }
    }
}

impl Timeline {
    pub fn of(places: &Places) -> Self {
        Store::of(places).timeline(&places.digest(), &places.main_checkout)
    }

    pub fn worktree(&self, root: &Path) -> Worktree {
        let path = root.strip_prefix(&self.main_checkout).unwrap_or(root);
        let folder = self.folder.join("worktrees").join(&disk::sha256_of_path(path)[..16]);
        Worktree { timeline: self.clone(), root: root.into(), folder }
    }

    /// Every worktree that has a log, whether or not it still exists.
    pub fn worktrees(&self) -> io::Result<Vec<Worktree>> {
        let mut worktrees = Vec::new();
        for folder in paths_in(&self.folder.join("worktrees")) {
            match Note::read(&folder.join(NOTE)) {
                Ok(Note { path }) => {
                    let root = self.main_checkout.join(path).components().collect();
                    worktrees.push(Worktree { timeline: self.clone(), root, folder });
                }
                Err(error) if error.kind() == io::ErrorKind::Unsupported => return Err(error),
                // The worktree's next event writes its note again.
                Err(_) => {}
            }
        }
        worktrees.sort_by(|first, second| first.root.cmp(&second.root));
        Ok(worktrees)
    }

    /// Removes a session's prompts and commands. What it changed can still be taken back.
    pub fn forget_session(&self, session: &str) -> io::Result<()> {
        let stand_in = format!("{FORGOTTEN}{:.8}", disk::sha256(session));
        for worktree in self.worktrees()? {
            let _locks = worktree.lock(&Deadline::default())?;
            let mut checkpoints = worktree.checkpoints()?;
            let mut own = checkpoints
                .iter_mut()
                .filter(|it| it.session.as_deref() == Some(session))
                .peekable();
            if own.peek().is_none() {
                continue;
            }
            for checkpoint in own {
                checkpoint.session = Some(stand_in.clone());
                match &mut checkpoint.event {
                    Event::Prompt { words } => *words = "a prompt of a removed session".into(),
                    Event::Call(call) => call.words = "a call of a removed session".into(),
                    Event::Snapshot(Snapshot { words, .. }) => {
                        *words = "a call of a removed session".into()
                    }
                    _ => {}
                }
            }
            worktree.rewrite(&checkpoints)?;
        }
        Ok(())
    }

    pub(crate) fn logs(&self) -> impl Iterator<Item = Log> {
        paths_in(&self.folder.join("worktrees")).map(|folder| Log::new(folder.join(LOG)))
    }

    pub(crate) fn sessions(&self) -> PathBuf {
        self.folder.join("sessions")
    }

    pub(crate) fn session_file(&self, session: &str, extension: &str) -> PathBuf {
        self.sessions().join(&disk::sha256(session)[..32]).with_extension(extension)
    }

    /// Replaces a session's file by a rename. It is not flushed, since a session can do without it.
    pub(crate) fn write_session_file(
        &self,
        session: &str,
        extension: &str,
        bytes: &[u8],
    ) -> io::Result<()> {
        disk::create_private_folders(&self.sessions())?;
        disk::private_temp_file(&self.sessions(), bytes)?
            .persist(self.session_file(session, extension))?;
        Ok(())
    }

    /// The git folders that undos have taken out of the checkout.
    pub(crate) fn repositories(&self) -> PathBuf {
        self.folder.join("repositories")
    }
}

impl Worktree {
    pub fn checkpoints(&self) -> io::Result<Vec<Checkpoint>> {
        self.log().last_entries(usize::MAX)
    }

    /// The checkpoints since the calls that are under way began, and at least the last one.
    pub fn recent(&self) -> io::Result<Vec<Checkpoint>> {
        let last: Vec<Checkpoint> = self.log().last_entries(1)?;
        match last.first().map(|last| last.window) {
            Some(window @ 2..) => self.log().last_entries(window),
            _ => Ok(last),
        }
    }

    pub(crate) fn log(&self) -> Log {
        Log::new(self.folder.join(LOG))
    }

    pub(crate) fn trees(&self) -> Trees<'_> {
        Trees::new(&self.timeline.objects, &self.root)
    }

    /// The roots of the repository's linked worktrees.
    pub(crate) fn linked(&self) -> Vec<PathBuf> {
        GitFolders::of(&self.root).linked_worktrees()
    }

    pub(crate) fn closed(&self) -> &[PathBuf] {
        &self.timeline.store.closed
    }

    /// The form in which a path is stored, which survives a move of the checkout.
    pub(crate) fn relative<'a>(&self, path: &'a Path) -> &'a Path {
        path.strip_prefix(&self.root).unwrap_or(path)
    }

    pub(crate) fn absolute(&self, stored: &Path) -> PathBuf {
        self.root.join(stored).components().collect()
    }

    /// Makes the folders, and waits until no other process writes this log.
    pub(crate) fn lock(&self, deadline: &Deadline) -> io::Result<[File; 2]> {
        let store = self.timeline.store.open_lock()?;
        wait_for(deadline, || store.try_lock_shared())?;
        let own = disk::open_lock(&self.folder.join("lock"))?;
        wait_for(deadline, || own.try_lock())?;
        self.prepare()?;
        Ok([store, own])
    }

    pub(crate) fn prepare(&self) -> io::Result<()> {
        let note = self.folder.join(NOTE);
        if Note::read(&note).is_err() {
            // Some people keep the client's folder in a repository of dotfiles.
            disk::replace_private(&self.timeline.store.folder.join(".gitignore"), b"*\n")?;
            let path = self.root.strip_prefix(&self.timeline.main_checkout).unwrap_or(&self.root);
            Note { path: path.into() }.write(&note)?;
        }
        disk::create_private_folders(&self.timeline.objects.folder)
    }

    pub(crate) fn rewrite(&self, checkpoints: &[Checkpoint]) -> io::Result<()> {
        let lines =
            checkpoints.iter().map(|checkpoint| Ok(serde_json::to_string(checkpoint)? + "\n"));
        disk::replace_private(&self.log().path, lines.collect::<io::Result<String>>()?.as_bytes())
    }
}

fn wait_for(
    deadline: &Deadline,
    try_lock: impl Fn() -> Result<(), TryLockError>,
) -> io::Result<()> {
    disk::wait_for_lock(deadline, try_lock).map_err(|error| match error {
        TryLockError::WouldBlock => {
            io::Error::other("another hookhost process was using the timeline")
        }
        TryLockError::Error(error) => error,
    })
}

pub(crate) fn paths_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

pub(crate) fn size_of(folder: &Path) -> u64 {
    let entries = WalkDir::new(folder).into_iter().flatten().filter(|it| it.file_type().is_file());
    entries.filter_map(|file| file.metadata().ok()).map(|it| it.len().next_multiple_of(BLOCK)).sum()
}
