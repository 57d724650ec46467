//! Unsaved work, and what one step of a call would lose of it.

use std::collections::BTreeSet;

use hookhost_guard_core::secret_names;
use hookhost_sdk::files;
use hookhost_shell::{Step, is_one_of, paths};

const DATABASE_EXTENSIONS: &[&str] = &[
    "db",
    "db3",
    "sqlite",
    "sqlite3",
    "duckdb",
    "mdb",
    "accdb",
    "rdb",
    "db-wal",
    "sqlite-wal",
    "sqlite3-wal",
];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// Tracked, with changes that are staged or not.
    Changed,
    Untracked,
    Ignored,
    /// In no repository, or in one of which git says nothing.
    Unversioned,
    /// hookhost's own archive of sessions.
    Archive,
    /// The git folder of another repository.
    History,
    /// A folder with more in it than can be looked through.
    Unlisted,
}

/// Whose loss it would be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Worth {
    Users,
    /// A change that this session made to a file that was clean.
    SessionsEdit,
    /// The line first puts a copy elsewhere, and that step can fail.
    Copied,
    /// The session made it, or its name marks it as a by-product.
    Expendable,
}

#[derive(Clone)]
pub struct Work {
    pub path: String,
    pub kind: Kind,
    pub worth: Worth,
}

impl Work {
    /// Whether the loss of this alone is worth a question.
    pub fn is_precious(&self) -> bool {
        match self.kind {
            Kind::Archive | Kind::History | Kind::Unlisted => true,
            _ => {
                has_precious_name(&self.path)
                    && files::stat(&self.path).is_ok_and(|found| found.size > 0)
            }
        }
    }
}

/// A secret file or a database.
pub fn has_precious_name(path: &str) -> bool {
    let name = paths::name(path).to_lowercase();
    let is_database =
        name.rsplit_once('.').is_some_and(|(_, end)| is_one_of(end, DATABASE_EXTENSIONS));
    (is_database && name != "thumbs.db")
        || secret_names::classify(&name, paths::parent(path)).is_some()
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Manner {
    #[default]
    Destroys,
    /// It rewrites files, as an ordinary edit does.
    Edits,
    /// It may well lose nothing. A snapshot is in order, and a verdict is not.
    Endangers,
}

/// References that would go, or move away from their commits.
pub struct Dropped {
    pub folder: String,
    pub names: Vec<String>,
    pub surviving: Vec<String>,
    /// The commits that nothing else holds.
    pub commits: u32,
}

#[derive(Default)]
pub struct Loss {
    pub manner: Manner,
    pub step: Step,
    /// It comes of writing one file, and not of removing any.
    pub is_a_write: bool,
    pub files: Vec<Work>,
    pub references: Vec<Dropped>,
    /// It takes in a whole checkout, so its author has not looked at the files.
    pub is_sweep: bool,
    /// More may be lost than is listed, because something could not be looked up.
    pub is_unsure: bool,
    /// The checkouts that git was asked about.
    pub checkouts: BTreeSet<String>,
}
