//! Compares a snapshot with the current files and references.

use std::path::{Path, PathBuf};
use std::{fs, io};

use hookhost_base::{Deadline, Failure, disk, platform};
use hookhost_repo::references::{self, Reference};
use hookhost_repo::{Answers, Git};

use super::manifest::{Content, SavedFile, SavedRepository, Snapshot};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Difference {
    Missing,
    Content,
    Mode,
}

/// What restoring a snapshot would do.
pub struct Plan {
    pub snapshot: Snapshot,
    pub files: Vec<(SavedFile, Difference)>,
    /// The references to create in each repository, under the names that they will get.
    pub repositories: Vec<SavedRepository>,
    /// The lost paths that cannot be restored, each with the reason.
    pub blocked: Vec<(PathBuf, String)>,
}

impl Plan {
    /// Covers only the files beneath `paths`, or the whole snapshot if `paths` is empty.
    pub fn new(snapshot: Snapshot, paths: &[PathBuf]) -> Self {
        let (mut files, mut repositories, mut blocked) = (Vec::new(), Vec::new(), Vec::new());
        let is_wanted = |file: &&SavedFile| {
            paths.is_empty() || paths.iter().any(|path| file.path.starts_with(path))
        };
        for file in snapshot.files.iter().filter(is_wanted) {
            match difference(file) {
                Ok(found) => files.extend(found.map(|difference| (file.clone(), difference))),
                Err(error) => blocked.push((file.path.clone(), error.to_string())),
            }
        }
        for saved in snapshot.repositories.iter().filter(|_| paths.is_empty()) {
            match with_git(&saved.root, |git| lost_references(git, &saved.references)) {
                Ok(references) if references.is_empty() => {}
                Ok(references) => {
                    repositories.push(SavedRepository { references, ..saved.clone() })
                }
                Err(failure) => blocked.push((saved.root.clone(), failure.message)),
            }
        }
        Self { snapshot, files, repositories, blocked }
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty() && self.repositories.is_empty() && self.blocked.is_empty()
    }

    /// Whether the plan has a differing or blocked entry at or beneath `path`.
    pub fn concerns(&self, path: &Path) -> bool {
        self.files.iter().any(|(file, _)| file.path.starts_with(path))
            || self.blocked.iter().any(|(blocked, _)| blocked.starts_with(path))
    }

    /// Adds the files of an older snapshot's plan, for the paths that this plan does not cover.
    pub fn extend(&mut self, mut older: Self) {
        older.files.retain(|(file, _)| !self.concerns(&file.path));
        self.files.extend(older.files);
        self.blocked.extend(older.blocked);
        self.snapshot.folders.extend(older.snapshot.folders);
    }

    /// How many files and references have lost their content. A changed mode loses nothing.
    pub fn count_lost(&self) -> usize {
        let files = self.files.iter().filter(|(_, difference)| *difference != Difference::Mode);
        files.count()
            + self.repositories.iter().map(|saved| saved.references.len()).sum::<usize>()
            + self.blocked.len()
    }
}

/// Runs git with no deadline and no cached answers, since a command must see its own changes.
pub(super) fn with_git<T>(
    root: &Path,
    work: impl FnOnce(Git) -> Result<T, Failure>,
) -> Result<T, Failure> {
    // Without `.git` here, git would use an enclosing repository.
    if !root.join(".git").exists() {
        return Err(Failure::unusable(
            "it is no longer a repository, so its branches cannot be restored",
        ));
    }
    work(Git { root, folder: root, deadline: &Deadline::default(), answers: &Answers::default() })
}

fn difference(file: &SavedFile) -> io::Result<Option<Difference>> {
    if disk::real_entry_from(Path::new("/"), &file.path)? != file.path {
        return Err(io::Error::other("a folder on its way is now a symlink; move that away first"));
    }
    let found = match fs::symlink_metadata(&file.path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            return Ok(Some(Difference::Missing));
        }
        Err(error) if error.kind() == io::ErrorKind::NotADirectory => {
            return Err(io::Error::other(
                "a file stands where its folder was; move that away first",
            ));
        }
        found => found?,
    };
    if !found.is_file() && !found.is_symlink() {
        return Err(io::Error::other(
            "a folder or a special file stands in its place; move that away first",
        ));
    }
    Ok(match &file.content {
        Content::Symlink { target } => (!fs::read_link(&file.path).is_ok_and(|now| now == *target))
            .then_some(Difference::Content),
        Content::File { stamp: stamp @ Some(_), .. }
            if *stamp == platform::change_stamp(&found) =>
        {
            None
        }
        Content::File { sha256, size, mode, .. } => {
            if !found.is_file()
                || found.len() != *size
                || disk::sha256_of_file(&file.path)? != *sha256
            {
                Some(Difference::Content)
            } else {
                (platform::mode_of(&found) != *mode).then_some(Difference::Mode)
            }
        }
    })
}

/// A branch that has moved stays where it is, and its old commits get a new branch.
fn lost_references(git: Git, saved: &[Reference]) -> Result<Vec<Reference>, Failure> {
    let (present, mut lost) = (references::local(git)?, Vec::new());
    // Restore the oldest stash first.
    for reference in saved.iter().rev() {
        let is_unchanged = |now: &Reference| {
            now.commit == reference.commit
                && (now.name == reference.name || (now.is_stash() && reference.is_stash()))
        };
        if present.iter().any(is_unchanged) {
            continue;
        }
        if reference.is_stash() || references::resolve(git, &reference.name)?.is_none() {
            lost.push(reference.clone());
        } else if !references::is_reachable(git, &reference.commit)? {
            let branch = reference.name.strip_prefix("refs/heads/").unwrap_or("commits");
            let name = format!("refs/heads/{branch}-restored-{:.7}", reference.commit);
            lost.push(Reference { name, ..reference.clone() });
        }
    }
    Ok(lost)
}
