//! Which paths may be looked at: those inside the boundary that are not secret.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

use hookhost_guard_core::{Workspace, disk};
use hookhost_sdk::files::{self, ErrorKind, FileKind};
use hookhost_shell::{Path, globs};

use crate::git_config;
use crate::proof::require;

/// The most commands and paths that are looked at for one line.
const MOST_STEPS: usize = 10_000;

pub struct Boundary {
    pub workspace: Workspace,
    secrets: Vec<String>,
    added: Vec<Path>,
    steps: Cell<usize>,
    /// The checkouts already known to track no secret file.
    without_secrets: RefCell<BTreeSet<Path>>,
}

/// A folder that a program traverses recursively.
#[derive(Clone, Default)]
pub struct Tree {
    /// The folder as spelled in the program's arguments.
    pub root: String,
    /// Globs for file names. Unless empty, only matching files count.
    pub names: Vec<String>,
    pub skipped_folders: Vec<String>,
    /// Whether paths are printed without a leading `./`.
    pub is_bare: bool,
}

/// The folder in which a command runs, as the shell spells it.
#[derive(Clone)]
pub struct Folder<'a> {
    pub path: Path,
    pub boundary: &'a Boundary,
}

impl Boundary {
    pub fn new(workspace: Workspace, secrets: Vec<String>) -> Self {
        let (steps, without_secrets) = Default::default();
        Self { workspace, secrets, added: disk::places("added"), steps, without_secrets }
    }

    pub fn step(&self) -> Option<()> {
        require(self.steps.replace(self.steps.get() + 1) < MOST_STEPS)
    }

    pub fn is_secret(&self, path: &Path) -> bool {
        path_guard::is_secret(path, &self.workspace)
            || self.secrets.iter().any(|glob| self.workspace.covers(glob, path))
    }

    /// Git is asked once for each checkout, however many commands print from it.
    pub fn tracks_no_secret(&self, root: &Path) -> Option<()> {
        if !self.without_secrets.borrow().contains(root) {
            require(!git_config::tracked_files(root)?.iter().any(|path| self.is_secret(path)))?;
            self.without_secrets.borrow_mut().insert(root.clone());
        }
        Some(())
    }

    fn is_open(&self, real: &Path) -> bool {
        let is_added = || self.added.iter().any(|folder| real.is_within(folder));
        (self.workspace.root_of(real).is_some() || is_added()) && !self.is_secret(real)
    }
}

impl Folder<'_> {
    /// Resolves a path, if it is inside the boundary and not secret.
    pub fn look_at(&self, path: &str) -> Option<Path> {
        self.boundary.step()?;
        let given = self.path.child(path);
        let lexical = given.normalized();
        // Symlinks under `/dev` and `/proc` resolve differently for each process.
        require(["/dev", "/proc"].iter().all(|folder| lexical.beneath(folder).is_none()))?;
        let real = disk::resolve(&given)?;
        let is_secret_by_name = lexical != real && self.boundary.is_secret(&lexical);
        (self.boundary.is_open(&real) && !is_secret_by_name).then_some(real)
    }

    /// Checks that a path may be opened, and returns whether it is a folder.
    pub fn open(&self, path: &str) -> Option<bool> {
        let real = self.look_at(path)?;
        // A repository's config can hold a token.
        require(!real.to_lowercase().split('/').any(|step| step == ".git"))?;
        match files::stat(&real) {
            Ok(found) => (found.kind != FileKind::Other).then_some(found.kind == FileKind::Folder),
            Err(error) => (error.kind == ErrorKind::NotFound).then_some(false),
        }
    }

    /// Follows a `cd` that must succeed. `..` must mean the same lexically (the shell) and on disk.
    pub fn enter(&self, path: &str) -> Option<Self> {
        let folded = self.path.child(path).normalized();
        require(self.open(path)? && self.look_at(path)? == self.look_at(&folded)?)?;
        files::list_folder(&folded).ok()?;
        Some(Self { path: folded, ..*self })
    }

    /// A superset of the shell's expansion of a glob. It includes the unexpanded glob itself.
    pub fn expand(&self, glob: &str) -> Option<Vec<String>> {
        require(!glob.contains("**"))?;
        let mut found = vec![String::new()];
        for step in glob.split_inclusive('/') {
            let pattern = step.trim_end_matches('/');
            if !globs::is_glob(pattern) {
                found.iter_mut().for_each(|path| path.push_str(step));
                continue;
            }
            // In older shells, `.*` and `.?` also match `..`.
            require(!pattern.starts_with(".*") && !pattern.starts_with(".?"))?;
            let mut next = Vec::new();
            for folder in found {
                for entry in files::list_folder(&self.look_at(&folder)?).unwrap_or_default() {
                    let is_hidden = entry.name.starts_with('.') && !pattern.starts_with('.');
                    let can_go_on = pattern == step || entry.kind != FileKind::File;
                    if !is_hidden && can_go_on && may_match(pattern, &entry.name) {
                        self.boundary.step()?;
                        next.push(format!("{folder}{}{}", entry.name, &step[pattern.len()..]));
                    }
                }
            }
            found = next;
        }
        found.push(glob.into());
        found.iter().all(|path| !path.starts_with(['-', '+'])).then_some(found)
    }

    /// The paths in a tree, including its root. No symlink is followed, except the root.
    pub fn walk(&self, tree: &Tree) -> Option<Vec<String>> {
        // Searching for a secret file's name counts as reading it, whether or not it exists.
        let root = self.look_at(&tree.root)?;
        require(!tree.names.iter().any(|name| self.boundary.is_secret(&root.child(name))))?;
        let (mut found, mut pending) = (vec![tree.root.clone()], Vec::new());
        if self.open(&tree.root)? {
            let start = if tree.is_bare {
                String::new()
            } else {
                format!("{}/", tree.root.trim_end_matches('/'))
            };
            pending.push(start);
        }
        while let Some(folder) = pending.pop() {
            let real = self.look_at(&folder)?;
            for entry in files::list_folder(&real).ok()? {
                self.boundary.step()?;
                let path = format!("{folder}{}", entry.name);
                if entry.kind == FileKind::Folder && tree.skipped_folders.contains(&entry.name) {
                    continue;
                }
                if entry.kind == FileKind::Folder && entry.name == ".git" {
                    git_config::has_plain_config(&real.join(".git"))?;
                    continue;
                }
                if entry.kind == FileKind::Folder {
                    pending.push(format!("{path}/"));
                }
                if tree.names.is_empty()
                    || tree.names.iter().any(|glob| may_match(glob, &entry.name))
                {
                    found.push(path);
                }
            }
        }
        Some(found)
    }
}

/// False only if no program, locale or setting could match the name with this glob.
pub fn may_match(glob: &str, name: &str) -> bool {
    if glob.contains(['[', '{', '\\', '/']) || !glob.is_ascii() {
        return true;
    }
    let (glob, name) = (glob.to_lowercase(), name.to_lowercase());
    let pieces: Vec<&str> = glob.split(['*', '?']).collect();
    match pieces[..] {
        [first, .., last] => {
            name.starts_with(first)
                && name.ends_with(last)
                && pieces.iter().all(|piece| name.contains(piece))
        }
        _ => glob == name,
    }
}
