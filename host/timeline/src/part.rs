//! What a path in a checkpoint stands for.

use std::path::{Path, PathBuf};

use hookhost_base::text::one_line;
use hookhost_common::disposable;
use hookhost_repo::identity::MARK_FILE;
use hookhost_repo::references::STASH;

pub const GIT: &str = ".git";
/// The entries of `.git` in a tree that are no files of the git folder.
pub const INDEX: &str = "index";
pub const REFS: &str = "refs";
pub const PACKS: &str = "packs";
/// The ids of the index's blobs that HEAD lacks.
pub const STAGED: &str = "staged";
/// The `.git` file of a submodule or a linked worktree.
pub const LINK: &str = "link";
/// These files are restored only into a repository that has been deleted.
const FOR_RECREATING: [&str; 3] = [LINK, MARK_FILE, "shallow"];
/// The files that SQLite and DuckDB keep beside a database.
const SIDE_FILES: [&str; 4] = ["-wal", "-journal", ".wal", SHARED_MEMORY];
/// SQLite builds this file again from the others.
pub const SHARED_MEMORY: &str = "-shm";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Part<'a> {
    /// A file, a symlink or a folder of the checkout.
    File,
    /// The repository as a whole.
    Repository,
    /// A path in the index.
    Staged(&'a Path),
    /// HEAD, the stashes, a branch or a tag, by its full name.
    Reference(String),
    RemoteBranch(String),
    /// A file in the git folder, such as the config or the state of a rebase.
    GitFile(&'a Path),
    /// It is never taken back by itself.
    Bookkeeping,
}

/// The part that a path stands for, and for a part of a repository, the root of its checkout.
pub fn part_of(path: &Path) -> (Part<'_>, &Path) {
    let Some(git) = path.ancestors().filter(|folder| folder.ends_with(GIT)).last() else {
        return (Part::File, path);
    };
    let within = path.strip_prefix(git).unwrap_or(path);
    let mut steps = within.iter();
    let part = match (steps.next().and_then(|step| step.to_str()), steps.as_path()) {
        (None, _) => Part::Repository,
        (Some(INDEX), file) => Part::Staged(file),
        (Some(REFS), name) if name == Path::new("HEAD") => Part::Reference("HEAD".into()),
        (Some(REFS), name) if name.starts_with("remotes") => {
            Part::RemoteBranch(within.to_string_lossy().into())
        }
        (Some(REFS), _) => Part::Reference(within.to_string_lossy().into()),
        (Some(name), _) if [PACKS, STAGED].contains(&name) || FOR_RECREATING.contains(&name) => {
            Part::Bookkeeping
        }
        _ => Part::GitFile(within),
    };
    (part, git.parent().unwrap_or(git))
}

pub fn is_file(path: &Path) -> bool {
    part_of(path).0 == Part::File
}

/// Of a path outside `root`, only the last name counts.
pub fn is_named_as_by_product(path: &Path, root: &Path) -> bool {
    let within = path.strip_prefix(root).unwrap_or(Path::new(path.file_name().unwrap_or_default()));
    disposable::is_by_product(&within.to_string_lossy())
}

/// `name` is `HEAD`, `stash@{N}` or a full name.
pub fn reference_path(root: &Path, name: &str) -> PathBuf {
    let name = if name.starts_with("stash@") { STASH } else { name };
    root.join(GIT).join(REFS).join(name.strip_prefix("refs/").unwrap_or(name))
}

pub fn index_path(root: &Path, file: &Path) -> PathBuf {
    root.join(GIT).join(INDEX).join(file.strip_prefix(root).unwrap_or(file))
}

/// The name of the database that a side file with this name would belong to.
pub fn database_of(name: &[u8]) -> Option<&[u8]> {
    SIDE_FILES.iter().find_map(|end| name.strip_suffix(end.as_bytes()))
}

/// The names that would belong together with this one: a database, and then its side files.
pub fn family_of(name: &[u8]) -> Vec<Vec<u8>> {
    let database = database_of(name).unwrap_or(name);
    [""].iter().chain(&SIDE_FILES).map(|end| [database, end.as_bytes()].concat()).collect()
}

/// [`family_of`], for a path.
pub fn family_paths(path: &Path) -> Vec<PathBuf> {
    let family = family_of(path.as_os_str().as_encoded_bytes());
    family.iter().map(|name| hookhost_base::platform::path_from_bytes(name).into()).collect()
}

/// What a path stands for, as in `the branch topic`. `show` writes the path of a file.
pub fn in_words(path: &Path, show: &dyn Fn(&Path) -> String) -> String {
    let (part, root) = part_of(path);
    let words = match part {
        Part::File | Part::GitFile(_) => return show(path),
        Part::Staged(file) => return format!("the staged {}", show(&root.join(file))),
        Part::Repository => return format!("the repository {}", show(path)),
        Part::Bookkeeping => "the commits that no remote has".into(),
        Part::Reference(name) if name == STASH => "the stashes".into(),
        Part::Reference(name) | Part::RemoteBranch(name) => {
            name.replacen("refs/heads/", "branch ", 1).replacen("refs/tags/", "tag ", 1)
        }
    };
    match show(&root.join(GIT)).strip_suffix("/.git") {
        Some(checkout) => format!("{} in {checkout}", one_line(&words)),
        None => one_line(&words),
    }
}
