//! Takes a snapshot within the limits. The manifest lists the paths that did not fit.

use std::collections::{BTreeSet, HashMap};
use std::fs::{self, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use bytesize::ByteSize;
use hookhost_base::limits::{SNAPSHOT_BYTES, SNAPSHOT_FILE_BYTES, SNAPSHOT_FILES, SNAPSHOT_TIME};
use hookhost_base::{Deadline, Failure, disk, platform};
use hookhost_repo::references::RefDeletion;
use hookhost_repo::{Answers, Git};

use super::expire;
use super::folder::Store;
use super::manifest::{Content, SavedFile, SavedFolder, SavedRepository, Snapshot, Trigger};
use super::request::{Request, WantedReferences};

const USUAL_FOLDER_MODE: u32 = 0o755;

/// Fills in `snapshot` and stores it. A snapshot taken before an undo has no size limit.
pub fn take(
    store: &Store,
    mut snapshot: Snapshot,
    request: &Request,
    answers: &Answers,
) -> io::Result<Snapshot> {
    let is_limited = snapshot.trigger != Trigger::Undo;
    let deadline = if is_limited { Deadline::after(SNAPSHOT_TIME) } else { Deadline::default() };
    let lock = store.open_for_writing()?;
    let last_prompt =
        store.last_prompt().and_then(|(listed, read)| Some((listed.path, read.ok()?)));
    let earlier = last_prompt.as_ref().map(|(_, earlier)| earlier);
    let earlier_files = earlier.iter().flat_map(|earlier| &earlier.files);
    let mut copier = Copier {
        store,
        time: snapshot.time.into(),
        deadline: &deadline,
        is_limited,
        known: earlier_files.map(|file| (&*file.path, &file.content)).collect(),
        held: 0,
        added: 0,
    };
    copier.save_files(request, &mut snapshot);
    for wanted in &request.references {
        let git = Git { root: &wanted.root, folder: &wanted.root, deadline: &deadline, answers };
        // Only a prompt reuses the last prompt's pack: a call leaves other references standing.
        let earlier = earlier.filter(|_| snapshot.trigger == Trigger::Prompt);
        match copier.save_references(git, wanted, earlier) {
            Ok(saved) => {
                if let Some(problem) = &saved.problem {
                    let why = format!("its commits were not saved: {problem}");
                    snapshot.leave_out(&saved.root, why);
                }
                snapshot.repositories.push(saved);
            }
            Err(failure) => snapshot.leave_out(&wanted.root, failure.message),
        }
    }
    snapshot.folders = unusual_folders(&snapshot.files);

    let is_prompt = snapshot.trigger == Trigger::Prompt;
    let mut added = copier.added;
    // A prompt's empty snapshot records that there was no unsaved work.
    if is_prompt || !snapshot.is_empty() {
        added += store.add_manifest(&snapshot)?;
    }
    if let Some((path, _)) =
        last_prompt.filter(|(_, earlier)| is_prompt && earlier.holds_the_same_as(&snapshot))
    {
        let _ = fs::remove_file(path);
    }
    drop(lock);
    expire::note_growth(store, Some(added));
    Ok(snapshot)
}

struct Copier<'a> {
    store: &'a Store,
    time: SystemTime,
    deadline: &'a Deadline,
    is_limited: bool,
    /// The files as they were at the last prompt.
    known: HashMap<&'a Path, &'a Content>,
    /// The bytes in this snapshot, and how many of them are new to the store.
    held: u64,
    added: u64,
}

impl Copier<'_> {
    fn save_files(&mut self, request: &Request, snapshot: &mut Snapshot) {
        let found =
            request.files.keys().filter_map(|path| Some((path, fs::symlink_metadata(path).ok()?)));
        // FIFOs, sockets and devices have no content to copy.
        let mut files: Vec<_> =
            found.filter(|(_, found)| found.is_file() || found.is_symlink()).collect();
        files.sort_by_cached_key(|(path, found)| (!request.relied_on.contains(*path), found.len()));
        for (path, found) in files {
            match self.save_file(path, &found) {
                Ok(content) => snapshot.files.push(SavedFile { path: path.clone(), content }),
                Err(error) => snapshot.leave_out(path, error.to_string()),
            }
        }
        snapshot.files.sort_by(|a, b| a.path.cmp(&b.path));
        for path in &request.overflow {
            snapshot.leave_out(path, format!("a snapshot holds {SNAPSHOT_FILES} files at most"));
        }
    }

    fn save_file(&mut self, path: &Path, found: &Metadata) -> io::Result<Content> {
        if found.is_symlink() {
            return Ok(Content::Symlink { target: fs::read_link(path)? });
        }
        self.make_room(found.len())?;
        let (stamp, mode) = (platform::change_stamp(found), platform::mode_of(found));
        let sha256 = match self.known.get(path) {
            Some(Content::File { sha256, stamp: known @ Some(_), .. }) if *known == stamp => {
                sha256.clone()
            }
            _ => self.require_time().and_then(|()| disk::sha256_of_file(path))?,
        };
        if self.store.reuse(&sha256, Some(found.len()), self.time) {
            return Ok(Content::File { sha256, size: found.len(), mode, stamp });
        }
        self.require_time()?;
        let (sha256, size) = self.store.add_file(path, self.time)?;
        self.added += size;
        Ok(Content::File { sha256, size, mode, stamp })
    }

    fn save_references(
        &mut self,
        git: Git,
        wanted: &WantedReferences,
        earlier: Option<&Snapshot>,
    ) -> Result<SavedRepository, Failure> {
        let dropping = RefDeletion::new(git, &wanted.names, &wanted.surviving)?;
        let tips = disk::sha256(dropping.tips().join(" "));
        let is_current = |saved: &&SavedRepository| {
            (&saved.root, &saved.tips) == (&wanted.root, &tips)
                && saved.pack.as_ref().is_none_or(|pack| self.store.reuse(pack, None, self.time))
        };
        let (pack, problem) =
            match earlier.and_then(|earlier| earlier.repositories.iter().find(is_current)) {
                Some(saved) => (saved.pack.clone(), saved.problem.clone()),
                None if dropping.tips().is_empty() => (None, None),
                None => match self.save_commits(git, &dropping) {
                    Ok(pack) => (pack, None),
                    Err(error) => (None, Some(error.to_string())),
                },
            };
        Ok(SavedRepository {
            root: wanted.root.clone(),
            references: dropping.references,
            pack,
            tips,
            problem,
        })
    }

    fn save_commits(&mut self, git: Git, dropping: &RefDeletion) -> anyhow::Result<Option<String>> {
        let Some(pack) = dropping.pack(git)? else { return Ok(None) };
        self.make_room(pack.stdout.len() as u64)?;
        self.added += pack.stdout.len() as u64;
        Ok(Some(self.store.add_bytes(&pack.stdout, self.time)?))
    }

    fn make_room(&mut self, size: u64) -> io::Result<()> {
        if self.is_limited && size > SNAPSHOT_FILE_BYTES {
            let limit = ByteSize(SNAPSHOT_FILE_BYTES);
            return Err(io::Error::other(format!("it is larger than {limit}")));
        }
        if self.is_limited && self.held + size > SNAPSHOT_BYTES {
            let limit = ByteSize(SNAPSHOT_BYTES);
            return Err(io::Error::other(format!("a snapshot holds {limit} at most")));
        }
        self.held += size;
        Ok(())
    }

    fn require_time(&self) -> io::Result<()> {
        if self.deadline.has_passed() {
            Err(io::Error::other("there was no time left to copy it"))
        } else {
            Ok(())
        }
    }
}

fn unusual_folders(files: &[SavedFile]) -> Vec<SavedFolder> {
    let mut folders = BTreeSet::<&Path>::new();
    for file in files {
        // Stop at the first known folder, whose ancestors are already in the set.
        file.path.ancestors().skip(1).all(|folder| folders.insert(folder));
    }
    let saved = |folder: &Path| {
        let mode = platform::mode_of(&fs::metadata(folder).ok()?);
        (mode != USUAL_FOLDER_MODE).then(|| SavedFolder { path: PathBuf::from(folder), mode })
    };
    folders.into_iter().filter_map(saved).collect()
}
