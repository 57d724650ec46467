//! Identifies a checkout's repository. The identity survives a move, and a new clone at the old
//! path does not inherit it. Every store is keyed by [`Entry::name`].

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use hookhost_base::{Record, disk, path_text, platform};
use serde::{Deserialize, Serialize};

use crate::layout::{Family, Repository};

/// This file is in the git folder, which moves with the checkout and survives `git clean`.
pub const MARK_FILE: &str = "hookhost-id";
const MOST_FORMER_PATHS: usize = 16;

/// A repository's record. Each record has its own file, so an event reads only one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    /// The last known path of the main checkout.
    #[serde(with = "path_text")]
    pub project: PathBuf,
    #[serde(with = "path_text")]
    pub state: PathBuf,
    /// The id in the git folder's mark file, or else the checkout folder's file system id.
    #[serde(rename = "identity")]
    mark: Option<String>,
    /// The repository's first known path, made unique if another repository has used that path.
    #[serde(default, with = "path_text")]
    pub name: PathBuf,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    former_paths: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Identity {
    pub record: Entry,
    /// The file that the record came from, and the record as stored in that file.
    stored: Option<(PathBuf, Entry)>,
    /// The mark file, if the record's mark has not been written to it yet.
    unwritten_mark: Option<PathBuf>,
}

/// The folder of records.
pub struct Registry {
    pub folder: PathBuf,
    /// The `notes` folder for [`Repository::around`].
    pub checkout_notes: PathBuf,
}

impl Record for Entry {
    const VERSION: &str = "2.0";
}

impl Entry {
    /// The name of the repository's folder in each store.
    pub fn digest(&self) -> String {
        disk::sha256_of_path(&self.name)[..32].into()
    }

    fn load(file: &Path) -> io::Result<Self> {
        let mut record = Self::read(file)?;
        // Release 1.1 named each store after the checkout's path.
        if record.name.as_os_str().is_empty() {
            record.name.clone_from(&record.project);
        }
        Ok(record)
    }

    pub fn former_paths(&self) -> impl Iterator<Item = PathBuf> {
        self.former_paths.iter().map(|path| path_text::decode(path))
    }

    pub fn has_been_at(&self, path: &Path) -> bool {
        self.project == path || self.former_paths().any(|former| former == path)
    }

    fn moved_to(mut self, checkout: &Path) -> Self {
        if self.project != checkout {
            let former = path_text::encode(std::mem::replace(&mut self.project, checkout.into()));
            let present = path_text::encode(checkout);
            self.former_paths.retain(|path| *path != former && *path != present);
            self.former_paths.insert(0, former);
            self.former_paths.truncate(MOST_FORMER_PATHS);
        }
        self
    }
}

impl Identity {
    pub fn is_recorded(&self) -> bool {
        self.stored.is_some()
    }

    pub fn of_record(file: PathBuf, record: Entry) -> Self {
        Self { stored: Some((file, record.clone())), record, unwritten_mark: None }
    }
}

impl Registry {
    /// Each record with its file, most recently written first.
    pub fn records(&self) -> Vec<(PathBuf, io::Result<Entry>)> {
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let mut files: Vec<PathBuf> = entries.map(|entry| entry.path()).collect();
        files.retain(|file| file.extension().is_some_and(|end| end == "json"));
        files.sort_by_cached_key(|file| {
            std::cmp::Reverse(fs::metadata(file).and_then(|found| found.modified()).ok())
        });
        files.into_iter().map(|file| (file.clone(), Entry::load(&file))).collect()
    }

    pub fn sound_records(&self) -> Vec<(PathBuf, Entry)> {
        self.records().into_iter().filter_map(|(file, record)| Some((file, record.ok()?))).collect()
    }

    /// Writes nothing. `git_folder` is none for a folder that has no repository of its own.
    pub fn identify(&self, checkout: &Path, git_folder: Option<&Path>) -> Identity {
        let written = git_folder.and_then(read_mark);
        let mut mark = written.clone().or_else(|| folder_mark(checkout));
        let usual_file = self.file_for(mark.as_deref(), checkout);
        let usual = Entry::load(&usual_file).ok().filter(|record| record.project == checkout);
        if let Some(record) = usual.filter(|_| written.is_some() || git_folder.is_none()) {
            return Identity::of_record(usual_file, record);
        }

        let records = self.sound_records();
        let with_mark = |mark: &Option<String>| {
            records.iter().find(|(_, record)| mark.is_some() && record.mark == *mark)
        };
        let is_void = match with_mark(&mark) {
            Some((_, original)) => self.is_a_copy(checkout, original),
            // The mark file may be damaged.
            None => with_mark(&folder_mark(checkout)).is_some(),
        };
        if is_void {
            mark = folder_mark(checkout);
        }
        let at_this_path = || records.iter().filter(|(_, record)| record.project == checkout);
        let has_only_its_path = mark.is_none() && git_folder.is_none();
        // Release 1.1 writes a second record, with no mark, if it runs after an upgrade.
        let is_claimed = |name: &Path| {
            records.iter().any(|(_, other)| other.name == name && other.mark.is_some())
        };
        let goes_by_path = |(_, record): &&(_, Entry)| {
            has_only_its_path || (record.mark.is_none() && !is_claimed(&record.name))
        };
        let stored = match checkout.is_dir() {
            true => with_mark(&mark).or_else(|| at_this_path().find(goes_by_path)),
            false => (at_this_path().next())
                .or_else(|| records.iter().find(|(_, record)| record.has_been_at(checkout))),
        };
        if let Some((file, record)) = stored.filter(|_| !checkout.is_dir()) {
            return Identity::of_record(file.clone(), record.clone());
        }

        // On a file system without birth times, only a mark file identifies a repository.
        let mark = mark.or_else(|| git_folder.filter(|git| platform::can_write(git)).map(new_mark));
        let record = match stored {
            Some((_, record)) => record.clone().moved_to(checkout),
            None => {
                let is_taken = records.iter().any(|(_, record)| record.name == checkout);
                let name = unique_name(checkout, mark.as_deref().filter(|_| is_taken));
                Entry { project: checkout.into(), name, ..Entry::default() }
            }
        };
        Identity {
            unwritten_mark: git_folder.filter(|_| written != mark).map(|git| git.join(MARK_FILE)),
            record: Entry { mark, ..record },
            stored: stored.cloned(),
        }
    }

    /// Records where the repository and its state are now.
    pub fn save(&self, identity: &Identity, state: &Path) -> io::Result<()> {
        let record = Entry { state: state.to_owned(), ..identity.record.clone() };
        if let Some((file, mark)) = identity.unwritten_mark.as_ref().zip(record.mark.as_ref()) {
            // If this write fails, the folder's id identifies the repository on this disk only.
            let _ = disk::replace_private(file, mark.as_bytes());
        }
        if identity.stored.as_ref().is_some_and(|(_, stored)| *stored == record) {
            return Ok(());
        }
        let file = self.file_for(record.mark.as_deref(), &record.project);
        record.write(&file)?;
        let outdated = identity.stored.as_ref().filter(|(former, _)| *former != file);
        match outdated.map(|(former, _)| fs::remove_file(former)) {
            Some(Err(error)) if error.kind() != ErrorKind::NotFound => Err(error),
            _ => Ok(()),
        }
    }

    fn file_for(&self, mark: Option<&str>, checkout: &Path) -> PathBuf {
        let digest = mark.map_or_else(|| disk::sha256_of_path(checkout), disk::sha256);
        self.folder.join(&digest[..32]).with_extension("json")
    }

    /// Whether `checkout` is a copy: it has the original's mark, and the original is still there.
    fn is_a_copy(&self, checkout: &Path, original: &Entry) -> bool {
        let there = || Repository::around(&original.project, &self.checkout_notes);
        original.project != checkout
            && folder_mark(checkout) != original.mark
            && there().is_some_and(|repository| {
                let main = match &repository.family {
                    Family::Main(main) => main,
                    Family::NoMain | Family::Unlinked => &repository.git_folder,
                };
                *main == original.project && read_mark(&repository.git_folder) == original.mark
            })
    }
}

fn read_mark(git_folder: &Path) -> Option<String> {
    let mark = disk::read_text(&git_folder.join(MARK_FILE), 128).ok()?;
    Some(mark.trim().to_owned()).filter(|mark| !mark.is_empty())
}

/// The folder's file system id. Events that race to mark a new repository all get this value.
fn folder_mark(checkout: &Path) -> Option<String> {
    platform::identity(&fs::metadata(checkout).ok()?)
}

fn new_mark(git_folder: &Path) -> String {
    disk::sha256(format!("{} {:?}", git_folder.display(), SystemTime::now()))
}

/// The name keeps the checkout's last component, since people find their state folder by it.
fn unique_name(checkout: &Path, mark: Option<&str>) -> PathBuf {
    match mark {
        None => checkout.into(),
        Some(mark) => {
            checkout.join(&disk::sha256(mark)[..16]).join(checkout.file_name().unwrap_or_default())
        }
    }
}
