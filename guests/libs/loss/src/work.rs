//! Unsaved work, and the part of it that one step of a call would lose.

use std::collections::BTreeSet;

use hookhost_guard_core::file_names::FileClass;
use hookhost_guard_core::{disposable, file_names};
use hookhost_sdk::files;
use hookhost_shell::Path;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// Tracked, with changes that are staged or not.
    Changed,
    /// Tracked, and marked so that git does not look for changes in it.
    Hidden,
    Untracked,
    Ignored,
    /// Outside any repository, or in one that git could not report on.
    Unversioned,
    /// hookhost's own archive of sessions.
    Archive,
    /// The git folder of another repository.
    History,
    /// A folder too large to scan.
    Unlisted,
}

/// How much the loss of a file matters.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Importance {
    Users,
    /// This session has changed a file that was clean, or the line makes a copy that could fail.
    Replaceable,
    /// The session created the file, or its name marks it as a by-product.
    Expendable,
}

#[derive(Clone)]
pub struct UnsavedFile {
    pub path: Path,
    pub kind: Kind,
    pub importance: Importance,
}

impl UnsavedFile {
    /// Whether losing this one file justifies a prompt.
    pub fn is_precious(&self) -> bool {
        match self.kind {
            Kind::Archive | Kind::History | Kind::Unlisted => true,
            _ => {
                has_precious_name(&self.path)
                    && files::stat(&self.path).is_ok_and(|found| found.size > 0)
            }
        }
    }

    pub fn is_dotenv(&self) -> bool {
        self.kind != Kind::Archive && file_names::class_of(&self.path) == Some(FileClass::Dotenv)
    }
}

/// Whether the name is that of a secret file or a database.
pub fn has_precious_name(path: &Path) -> bool {
    let name = path.name().to_lowercase();
    disposable::is_database(&name) || file_names::classify(&name, &path.parent()).is_some()
}

/// A ref that would be deleted, or moved away from its commits.
pub struct Dropped {
    pub folder: Path,
    /// `refs/heads/topic`, `stash@{0}` or `HEAD`.
    pub name: String,
    pub tip: String,
    /// The number of commits that no other ref reaches.
    pub commits: usize,
    /// The session made them, or their work is somewhere else too.
    pub is_expendable: bool,
}

#[derive(Default)]
pub struct Loss {
    /// The loss comes from writing one file, not from a deletion.
    pub is_a_write: bool,
    /// The write changes some lines, as `sed -i` does, and does not replace the file.
    pub is_an_edit: bool,
    pub files: Vec<UnsavedFile>,
    pub references: Vec<Dropped>,
    /// The step covers a whole checkout, so its author did not choose the files.
    pub is_sweep: bool,
    /// The step drops the stash or the commit in which the line itself has put the files.
    pub drops_own_copy: bool,
    /// The branches come from a listing, which would take in a new one too.
    pub is_from_a_list: bool,
    /// More may be lost than is listed, because something could not be looked up.
    pub is_unsure: bool,
    /// The checkouts that git was asked about.
    pub checkouts: BTreeSet<Path>,
}
