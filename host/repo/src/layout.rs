//! The git repository around a folder, in any layout: plain, bare, with a separate git folder, a
//! submodule, or a worktree of any of those.

use std::fs;
use std::path::{Path, PathBuf};

use gix_discover::upwards::Options;
use hookhost_base::disk::{self, real_path_or_given};

#[derive(Clone, Debug)]
pub struct Repository {
    /// The root of the checkout. Inside a bare repository, its own folder.
    pub work_tree: PathBuf,
    /// The git folder that all worktrees share.
    pub git_folder: PathBuf,
    /// The git folder with this checkout's own index and HEAD.
    own_folder: PathBuf,
    pub family: Family,
}

/// How a checkout relates to the other checkouts of its repository.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Family {
    /// The main checkout is known. It may be this checkout.
    Main(PathBuf),
    /// The repository is bare, or its main checkout has not been seen yet.
    NoMain,
    /// The repository does not point back at this checkout. The checkout was moved or copied, or
    /// its `.git` file is forged, so it shares nothing with the repository's other checkouts.
    Unlinked,
}

impl Repository {
    /// The `notes` folder records the checkout of each separate git folder, which git does not.
    pub fn around(start: &Path, notes: &Path) -> Option<Self> {
        let existing = start.ancestors().find(|folder| folder.is_dir())?;
        // The process's own working directory may have been deleted.
        let options = Options { cross_fs: true, current_dir: Some(existing), ..Options::default() };
        let (found, _) = gix_discover::upwards_opts(existing, options).ok()?;
        let (own_folder, work_tree) = found.into_repository_and_work_tree_directories();
        if let Some(work_tree) = work_tree.as_ref().filter(|tree| own_folder == tree.join(".git"))
            && own_folder.is_dir()
        {
            let (git_folder, family) =
                (real_path_or_given(&own_folder), Family::Main(work_tree.clone()));
            return Some(Self { work_tree: work_tree.clone(), git_folder, own_folder, family });
        }
        let own_folder = real_path_or_given(&own_folder);
        let shared = pointer(&own_folder.join("commondir"));
        let is_linked = shared.is_some();
        let git_folder = shared.unwrap_or_else(|| own_folder.clone());
        let main = main_checkout_of(&git_folder, notes);
        let Some(work_tree) = work_tree.map(|tree| real_path_or_given(&tree)) else {
            let work_tree = main.clone().unwrap_or_else(|| git_folder.clone());
            let family = main.map_or(Family::NoMain, Family::Main);
            return Some(Self { work_tree, git_folder, own_folder, family });
        };
        let is_recorded = || {
            own_folder.parent() == Some(&git_folder.join("worktrees"))
                && worktree_of(&own_folder).as_ref() == Some(&work_tree)
        };
        let family = match main {
            _ if is_linked && !is_recorded() => Family::Unlinked,
            Some(main) if is_linked || main == work_tree => Family::Main(main),
            None if is_linked => Family::NoMain,
            None if !is_bare(&git_folder) => {
                note_main_checkout(&git_folder, &work_tree, notes);
                Family::Main(work_tree.clone())
            }
            _ => Family::Unlinked,
        };
        Some(Self { work_tree, git_folder, own_folder, family })
    }

    /// Whether the index is locked, or an operation has stopped half way.
    pub fn is_busy(&self) -> bool {
        const SIGNS: [&str; 6] = [
            "index.lock",
            "rebase-merge",
            "rebase-apply",
            "MERGE_HEAD",
            "CHERRY_PICK_HEAD",
            "REVERT_HEAD",
        ];
        SIGNS.iter().any(|name| self.own_folder.join(name).exists())
    }

    /// The worktrees made by `git worktree add` that still exist.
    pub fn linked_worktrees(&self) -> Vec<PathBuf> {
        if self.family == Family::Unlinked {
            return Vec::new();
        }
        worktrees_of(&self.git_folder)
    }
}

/// The git folders of the checkout whose root is given. They may have been deleted.
#[derive(Clone, Debug)]
pub struct GitFolders {
    /// It has the checkout's own index and HEAD.
    pub own: PathBuf,
    /// It has the objects and the references.
    pub shared: PathBuf,
}

impl GitFolders {
    pub fn of(root: &Path) -> Self {
        let own = git_folder_named_in(root).unwrap_or_else(|| root.join(".git"));
        let of_worktree = own.parent().filter(|records| records.ends_with("worktrees"));
        let shared = of_worktree.and_then(Path::parent).filter(|_| !own.ends_with(".git"));
        Self { shared: shared.unwrap_or(&own).to_owned(), own }
    }

    pub fn exist(&self) -> bool {
        self.own.join("HEAD").is_file()
            && ["objects", "refs"].iter().all(|name| self.shared.join(name).is_dir())
    }

    pub fn is_linked_worktree(&self) -> bool {
        self.own != self.shared
    }

    /// Whether a linked worktree's own folder points back at `root`.
    pub fn is_record_of(&self, root: &Path) -> bool {
        worktree_of(&self.own).is_some_and(|worktree| worktree == root)
    }

    pub fn linked_worktrees(&self) -> Vec<PathBuf> {
        worktrees_of(&self.shared)
    }

    /// The URL of `origin` or else of any remote, without its credentials.
    pub fn remote(&self) -> Option<String> {
        let url = config_value(&self.shared, |config| {
            let any = || config.sections_by_name("remote")?.find_map(|remote| remote.value("url"));
            config.string("remote.origin.url").or_else(any).map(|url| url.to_string())
        })?;
        let Some((scheme, rest)) = url.split_once("://") else { return Some(url) };
        let authority = rest.split(['/', '?', '#']).next().unwrap_or_default();
        // What looks like a port and is no number is the start of a password with a slash in it.
        let is_cut =
            authority.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_err());
        let at = authority.rfind('@').or_else(|| rest.rfind('@').filter(|_| is_cut));
        let (user, place) = at.map_or(("", rest), |at| (&rest[..at], &rest[at + 1..]));
        Some(if scheme == "ssh" && !user.contains(':') {
            url
        } else {
            format!("{scheme}://{place}")
        })
    }

    /// Writes what git needs to accept the folders again, and keeps whatever is still there.
    pub fn recreate(&self, root: &Path) -> std::io::Result<()> {
        let write = |name: &str, text: &[u8]| match self.own.join(name) {
            file if file.symlink_metadata().is_ok() => Ok(()),
            file => fs::write(file, [text, b"\n"].concat()),
        };
        if self.is_linked_worktree() && !self.shared.join("objects").is_dir() {
            return Err(std::io::Error::other("its repository is gone; restore that first"));
        }
        fs::create_dir_all(&self.own)?;
        if self.is_linked_worktree() {
            write("commondir", b"../..")?;
            write("gitdir", root.join(".git").as_os_str().as_encoded_bytes())?;
        }
        for folder in ["objects/pack", "refs"] {
            fs::create_dir_all(self.shared.join(folder))?;
        }
        write("HEAD", b"ref: refs/heads/main")
    }

    pub(crate) fn hash_kind(&self) -> gix_hash::Kind {
        match config_value(&self.shared, |config| config.string("extensions.objectFormat")) {
            Some(format) if format == "sha256" => gix_hash::Kind::Sha256,
            _ => gix_hash::Kind::Sha1,
        }
    }
}

fn worktrees_of(git_folder: &Path) -> Vec<PathBuf> {
    let records = fs::read_dir(git_folder.join("worktrees")).into_iter().flatten().flatten();
    records.filter_map(|record| worktree_of(&record.path())).collect()
}

/// The checkout of a record under `worktrees`, if the checkout still points back at the record.
fn worktree_of(record: &Path) -> Option<PathBuf> {
    let work_tree = pointer(&record.join("gitdir"))?.parent()?.to_owned();
    (git_folder_named_in(&work_tree)? == record).then_some(work_tree)
}

fn main_checkout_of(git_folder: &Path, notes: &Path) -> Option<PathBuf> {
    if git_folder.ends_with(".git") {
        return git_folder.parent().map(Path::to_owned);
    }
    let of_submodule = config_value(git_folder, |config| config.string("core.worktree"))
        .map(|path| real_path_or_given(&git_folder.join(path.to_string())));
    let beside = git_folder.parent().map(Path::to_owned);
    let noted = || pointer(&note_for(git_folder, notes));
    let is_its = |checkout: &PathBuf| git_folder_named_in(checkout).as_deref() == Some(git_folder);
    of_submodule.filter(is_its).or(beside.filter(is_its)).or_else(|| noted().filter(is_its))
}

fn is_bare(git_folder: &Path) -> bool {
    config_value(git_folder, |config| config.boolean("core.bare").ok()?) == Some(true)
}

/// With per-worktree config switched on, the main checkout's settings move to a file of their own.
fn config_value<T>(git_folder: &Path, read: impl Fn(&gix_config::File) -> Option<T>) -> Option<T> {
    ["config.worktree", "config"].iter().find_map(|name| {
        let path = Some(git_folder.join(name)).filter(|path| path.is_file())?;
        read(&gix_config::File::from_path_no_includes(path, gix_config::Source::Local).ok()?)
    })
}

fn note_for(git_folder: &Path, notes: &Path) -> PathBuf {
    notes.join(disk::sha256_of_path(git_folder))
}

/// If this write fails, linked worktrees keep separate state until a later event writes the note.
fn note_main_checkout(git_folder: &Path, checkout: &Path, notes: &Path) {
    let _ = disk::create_private_folders(notes).and_then(|()| {
        disk::replace_private(&note_for(git_folder, notes), checkout.as_os_str().as_encoded_bytes())
    });
}

/// The git folder that a checkout's `.git` file points to.
fn git_folder_named_in(checkout: &Path) -> Option<PathBuf> {
    let file = Some(checkout.join(".git")).filter(|file| file.is_file())?;
    disk::real_path(&gix_discover::path::from_gitdir_file(&file).ok()?).ok()
}

/// Resolves the single path that `file` contains.
fn pointer(file: &Path) -> Option<PathBuf> {
    let file = Some(file).filter(|file| file.is_file())?;
    disk::real_path(&gix_discover::path::from_plain_file_relative_to_file(file)?.ok()?).ok()
}
