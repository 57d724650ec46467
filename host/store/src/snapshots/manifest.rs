//! A snapshot's manifest. Later releases must be able to read every field.

use std::path::{Path, PathBuf};

use chrono::{DateTime, SubsecRound, Utc};
use hookhost_base::{Record, disk, path_text};
use hookhost_repo::references::Reference;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub struct Snapshot {
    pub schema_version: String,
    pub id: String,
    pub time: DateTime<Utc>,
    #[serde(rename = "occasion")]
    pub trigger: Trigger,
    /// The checkout in which the snapshot was taken.
    #[serde(with = "path_text")]
    pub project: PathBuf,
    /// The main checkout's path. Release 1.1 omitted it, and named the manifest folder after it.
    #[serde(default, with = "path_text")]
    pub main_checkout: PathBuf,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
    /// The command or the tool that was about to run.
    pub before: String,
    pub files: Vec<SavedFile>,
    /// The files' ancestor folders that have unusual permissions.
    pub folders: Vec<SavedFolder>,
    pub repositories: Vec<SavedRepository>,
    pub left_out: Vec<LeftOut>,
    /// The snapshot was fully restored once, so later differences are not the call's doing.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_undone: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Trigger {
    Prompt,
    Call,
    /// `hookhost undo` was about to overwrite the files.
    Undo,
    /// Any other event.
    Event,
}

impl Trigger {
    pub fn name(self) -> &'static str {
        match self {
            Self::Prompt => "prompt",
            Self::Call => "call",
            Self::Undo => "undo",
            Self::Event => "event",
        }
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct SavedFile {
    /// No folder on this path was a symlink.
    #[serde(with = "path_text")]
    pub path: PathBuf,
    #[serde(flatten)]
    pub content: Content,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Content {
    File {
        sha256: String,
        size: u64,
        mode: u32,
        /// The file is not reread while its [stamp](hookhost_base::platform::change_stamp) matches.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        stamp: Option<String>,
    },
    Symlink {
        #[serde(with = "path_text")]
        target: PathBuf,
    },
}

#[derive(PartialEq, Serialize, Deserialize)]
pub struct SavedFolder {
    #[serde(with = "path_text")]
    pub path: PathBuf,
    pub mode: u32,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct SavedRepository {
    #[serde(with = "path_text")]
    pub root: PathBuf,
    pub references: Vec<Reference>,
    /// A git pack of the commits that no other reference held, safe from `git gc`.
    pub pack: Option<String>,
    /// The digest of the references' tip commits. The pack is reused while the digest matches.
    pub tips: String,
    /// Why the pack could not be made, if one was needed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub struct LeftOut {
    #[serde(with = "path_text")]
    pub path: PathBuf,
    pub why: String,
}

impl Record for Snapshot {
    const VERSION: &str = "1.0";
}

impl Snapshot {
    pub(super) fn new(trigger: Trigger, project: &Path, before: String) -> Self {
        let now = Utc::now();
        Self {
            schema_version: Self::VERSION.into(),
            id: disk::sha256(format!("{now:?} {}", std::process::id()))[..8].to_owned(),
            time: now.trunc_subsecs(6),
            trigger,
            project: project.to_owned(),
            main_checkout: PathBuf::new(),
            session: None,
            before,
            files: Vec::new(),
            folders: Vec::new(),
            repositories: Vec::new(),
            left_out: Vec::new(),
            is_undone: false,
        }
    }

    pub(super) fn leave_out(&mut self, path: &Path, why: String) {
        self.left_out.push(LeftOut { path: path.to_owned(), why });
    }

    /// Rewrites the paths inside the old main checkout to lie inside `to`.
    pub(super) fn follow_move(&mut self, to: &Path) {
        let from = std::mem::replace(&mut self.main_checkout, to.to_owned());
        let paths = (self.files.iter_mut().map(|file| &mut file.path))
            .chain(self.folders.iter_mut().map(|folder| &mut folder.path))
            .chain(self.repositories.iter_mut().map(|repository| &mut repository.root))
            .chain(self.left_out.iter_mut().map(|file| &mut file.path))
            .chain([&mut self.project]);
        for path in paths.filter(|_| from != to) {
            if let Ok(within) = path.strip_prefix(&from) {
                *path = to.components().chain(within.components()).collect();
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty() && self.repositories.is_empty() && self.left_out.is_empty()
    }

    pub fn holds_the_same_as(&self, other: &Self) -> bool {
        (&self.files, &self.folders, &self.repositories, &self.left_out)
            == (&other.files, &other.folders, &other.repositories, &other.left_out)
    }
}
