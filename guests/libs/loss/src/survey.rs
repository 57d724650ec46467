//! Lists the unsaved work at given paths. Git names what is changed, untracked and ignored; ignored
//! folders, and those in no repository, are then walked.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use hookhost_guard_core::{Surroundings, disposable};
use hookhost_sdk::files::{self, FileKind};
use hookhost_sdk::host;
use hookhost_sdk::repo::{self, FileState, FileStatus};
use hookhost_sdk::session::{self, Authorship};
use hookhost_shell::paths::{self, beneath};
use hookhost_shell::{Origin, Step};

use crate::disk;
use crate::work::{Kind, Work, Worth, has_precious_name};

/// A walk ends after this many entries, or with this much of the hook's time left.
const MOST_ENTRIES: usize = 10_000;
const RESERVE_MS: u64 = 500;
/// With more paths than this, git is faster on the whole checkout.
const MOST_PATHSPECS: usize = 200;
/// A folder that holds one of these is a tool's own.
const TOOL_MARKERS: [&str; 2] = ["CACHEDIR.TAG", "pyvenv.cfg"];
const STATE_FOLDER: &str = ".claude-state";
const ARCHIVE_FOLDERS: [&str; 2] = ["logs/main-session", "logs/subagent"];
const UNSAVED: [FileState; 5] = [
    FileState::Staged,
    FileState::Changed,
    FileState::Unchecked,
    FileState::Untracked,
    FileState::Ignored,
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// By-products do not count.
    Verdict,
    /// A snapshot before a call takes by-products too, in case they are more than their names say.
    Rescue,
    /// A snapshot of everything leaves out by-products, and the archive, which only grows.
    Inventory,
}

impl Purpose {
    /// What may not be reached is worth a snapshot, and no question.
    pub fn takes_in(self, step: Step) -> bool {
        self != Self::Verdict || (step.origin != Origin::ScriptBranch && !step.is_ruled_out)
    }
}

pub struct Survey<'a> {
    pub surroundings: &'a Surroundings,
    pub purpose: Purpose,
    found: Found,
    pending: VecDeque<Pending>,
    entries_seen: usize,
}

#[derive(Default)]
pub struct Found {
    pub files: BTreeMap<String, Work>,
    pub checkouts: BTreeSet<String>,
    pub is_unsure: bool,
}

enum Pending {
    Checkout(String),
    Folder { path: String, kind: Kind, is_expendable: bool },
}

impl<'a> Survey<'a> {
    pub fn new(surroundings: &'a Surroundings, purpose: Purpose) -> Self {
        Self {
            surroundings,
            purpose,
            found: Found::default(),
            pending: VecDeque::new(),
            entries_seen: 0,
        }
    }

    /// Takes in files, symlinks and folders. Their own folders must be free of symlinks.
    pub fn add_paths(&mut self, wanted: impl IntoIterator<Item = String>) {
        let mut by_checkout = BTreeMap::<Option<String>, Vec<String>>::new();
        let mut roots = BTreeMap::new();
        for path in wanted {
            let Some(kind) = disk::kind_at(&path).filter(|kind| *kind != FileKind::Other) else {
                continue;
            };
            let folder = if kind == FileKind::Folder { &path } else { paths::parent(&path) };
            match roots.entry(folder.to_owned()).or_insert_with(|| repo::checkout_of(folder)) {
                Ok(checkout) => by_checkout
                    .entry(checkout.as_ref().map(|found| found.root.clone()))
                    .or_default()
                    .push(path),
                // Without `repo`, the hook has only the words to go by.
                Err(_) => self.found.is_unsure = true,
            }
        }
        for (root, wanted) in by_checkout {
            match root {
                Some(root) => self.add_in_checkout(&root, &wanted),
                None => wanted.into_iter().for_each(|path| self.add_unversioned(path)),
            }
        }
    }

    /// Takes in what git has listed. `wanted` narrows an ignored folder to the paths within it.
    pub fn add_statuses(&mut self, root: &str, statuses: Vec<FileStatus>, wanted: &[String]) {
        self.found.checkouts.insert(root.to_owned());
        for FileStatus { path, state, is_folder } in statuses {
            let within = beneath(&path, root).unwrap_or_default().to_owned();
            match state {
                FileState::Ignored => self.add_ignored(path, &within, is_folder, wanted),
                FileState::Untracked if is_in_a_tools_folder(root, &within) => {
                    self.add_moved_work(&path)
                }
                _ if is_folder => self.pending.push_back(Pending::Checkout(path)),
                FileState::Untracked => self.add_file(path, Kind::Untracked, false),
                _ => self.add_file(path, Kind::Changed, false),
            }
        }
    }

    /// Takes in the user's work that the session has moved to where nothing else counts.
    pub fn add_moved_work(&mut self, path: &str) {
        if self.purpose != Purpose::Inventory {
            for path in session::work_moved_to(path) {
                self.found.files.insert(
                    path.clone(),
                    Work { path, kind: Kind::Unversioned, worth: Worth::Users },
                );
            }
        }
    }

    /// Looks into one more folder or nested checkout. False once there is none.
    pub fn step(&mut self) -> bool {
        let Some(pending) = self.pending.pop_front() else { return false };
        let is_out_of_time = host::time_left_ms().is_some_and(|left| left < RESERVE_MS);
        match pending {
            Pending::Checkout(path) | Pending::Folder { path, is_expendable: false, .. }
                if is_out_of_time || self.entries_seen > MOST_ENTRIES =>
            {
                self.add_file(path, Kind::Unlisted, false);
            }
            Pending::Folder { .. } if is_out_of_time || self.entries_seen > MOST_ENTRIES => {}
            Pending::Checkout(path) if disk::exists(&format!("{path}/.git")) => {
                self.add_in_checkout(&path.clone(), &[path])
            }
            Pending::Checkout(_) => {}
            Pending::Folder { path, kind, is_expendable } => self.walk(path, kind, is_expendable),
        }
        true
    }

    /// The paths of the files that have been found since the last time.
    pub fn take_files(&mut self) -> impl Iterator<Item = String> + use<> {
        std::mem::take(&mut self.found.files).into_keys()
    }

    pub(crate) fn finish(&mut self) -> Found {
        while self.step() {}
        std::mem::take(&mut self.found)
    }

    fn add_in_checkout(&mut self, root: &str, wanted: &[String]) {
        let is_whole = wanted.iter().any(|path| path == root);
        let git_folder = format!("{root}/.git");
        if is_whole && self.purpose != Purpose::Inventory && disk::is_folder(&git_folder) {
            self.add_file(git_folder, Kind::History, false);
        }
        let literal =
            |path: &String| format!(":(literal){}", beneath(path, root).unwrap_or_default());
        let pathspecs: Vec<String> = match is_whole || wanted.len() > MOST_PATHSPECS {
            true => Vec::new(),
            false => wanted.iter().map(literal).collect(),
        };
        match repo::files(root, &pathspecs, &UNSAVED) {
            Ok(mut statuses) => {
                let wanted_set: BTreeSet<&str> = wanted.iter().map(String::as_str).collect();
                statuses.retain(|status| {
                    status.is_folder
                        || ancestors(&status.path).any(|path| wanted_set.contains(path))
                });
                let is_related = |folder: &str| {
                    wanted
                        .iter()
                        .any(|path| beneath(path, folder).or(beneath(folder, path)).is_some())
                };
                statuses.retain(|status| !status.is_folder || is_related(&status.path));
                self.add_statuses(root, statuses, wanted);
            }
            Err(_) => {
                self.found.is_unsure = true;
                self.found.checkouts.insert(root.to_owned());
                wanted.iter().cloned().for_each(|path| self.add_unversioned(path));
            }
        }
    }

    fn add_unversioned(&mut self, path: String) {
        match disk::kind_at(&path) {
            Some(FileKind::Folder) if disposable::is_tool_folder(paths::name(&path)) => {
                self.add_moved_work(&path)
            }
            Some(FileKind::Folder) => self.pending.push_back(Pending::Folder {
                path,
                kind: Kind::Unversioned,
                is_expendable: false,
            }),
            _ => self.add_file(path, Kind::Unversioned, false),
        }
    }

    fn add_ignored(&mut self, path: String, within: &str, is_folder: bool, wanted: &[String]) {
        // A file is not build output for having `log` or `build` in its own name.
        let is_generated =
            disposable::is_within_project(if is_folder { within } else { paths::parent(within) });
        let inside: Vec<&String> =
            wanted.iter().filter(|wanted| beneath(wanted, &path).is_some()).collect();
        let is_whole =
            inside.is_empty() || wanted.iter().any(|wanted| beneath(&path, wanted).is_some());
        for path in if is_whole { vec![&path] } else { inside } {
            let is_folder =
                is_folder && (is_whole || disk::kind_at(path) == Some(FileKind::Folder));
            if let Some(state) = ancestors(path).find(|step| paths::name(step) == STATE_FOLDER) {
                self.add_archive(state, path);
            } else if !is_folder {
                let is_a_tools = within.split('/').any(disposable::is_tool_folder);
                self.add_file(
                    path.clone(),
                    Kind::Ignored,
                    is_generated && (is_a_tools || !has_precious_name(path)),
                );
            } else if is_generated || disposable::is_tool_folder(paths::name(path)) {
                self.add_generated(path, disposable::may_hold_results(within));
            } else {
                self.pending.push_back(Pending::Folder {
                    path: path.clone(),
                    kind: Kind::Ignored,
                    is_expendable: false,
                });
            }
        }
    }

    fn add_generated(&mut self, folder: &str, may_hold_results: bool) {
        self.add_moved_work(folder);
        let worktrees =
            self.surroundings.roots.iter().filter(|root| beneath(root, folder).is_some());
        self.pending.extend(worktrees.cloned().map(Pending::Checkout));
        if may_hold_results && self.purpose == Purpose::Rescue {
            self.pending.push_back(Pending::Folder {
                path: folder.into(),
                kind: Kind::Ignored,
                is_expendable: true,
            });
        }
    }

    /// Of hookhost's own state, only the archives are work.
    fn add_archive(&mut self, state: &str, wanted: &str) {
        if self.purpose == Purpose::Inventory {
            return;
        }
        for folder in ARCHIVE_FOLDERS {
            let folder = format!("{state}/{folder}");
            let path = match (beneath(&folder, wanted), beneath(wanted, &folder)) {
                (Some(_), _) => folder.clone(),
                (None, Some(_)) => wanted.to_owned(),
                (None, None) => continue,
            };
            match disk::kind_at(&path) {
                Some(FileKind::Folder) => self.pending.push_back(Pending::Folder {
                    path,
                    kind: Kind::Archive,
                    is_expendable: false,
                }),
                Some(_) => self.add_file(path, Kind::Archive, false),
                None => {}
            }
        }
    }

    fn walk(&mut self, folder: String, kind: Kind, is_expendable: bool) {
        let Ok(entries) = files::list_folder(&folder) else { return self.found.is_unsure = true };
        let has = |name: &str| entries.iter().any(|entry| entry.name == name);
        if has(".git") && !self.found.checkouts.contains(&folder) {
            return self.pending.push_back(Pending::Checkout(folder));
        }
        if TOOL_MARKERS.into_iter().any(has) {
            return self.add_moved_work(&folder);
        }
        self.entries_seen += entries.len();
        if entries.len() > MOST_ENTRIES {
            return self.add_file(folder, Kind::Unlisted, is_expendable);
        }
        for entry in entries {
            let (name, path) = (entry.name.as_str(), paths::join(&folder, &entry.name));
            match entry.kind {
                FileKind::Folder if name == STATE_FOLDER => self.add_archive(&path, &path),
                FileKind::Folder
                    if name == ".git" || (kind == Kind::Archive && name.starts_with('.')) => {}
                FileKind::Folder if disposable::is_tool_folder(name) => self.add_moved_work(&path),
                FileKind::Folder if kind == Kind::Unversioned && self.is_build_output(&path) => {
                    self.add_generated(&path, false)
                }
                FileKind::Folder => {
                    self.pending.push_back(Pending::Folder { path, kind, is_expendable })
                }
                FileKind::File | FileKind::Symlink => self.add_file(path, kind, is_expendable),
                FileKind::Other => {}
            }
        }
    }

    /// In a project without git, only its name tells what a build has made.
    fn is_build_output(&self, folder: &str) -> bool {
        let within = beneath(folder, &self.surroundings.project);
        within.is_some_and(|within| {
            disposable::is_within_project(within) && !disposable::may_hold_results(within)
        })
    }

    fn add_file(&mut self, path: String, kind: Kind, is_expendable: bool) {
        let is_loose = matches!(kind, Kind::Untracked | Kind::Ignored | Kind::Unversioned);
        let is_restored =
            || path.contains("/.claude/") && host::variable("restored").contains(&path);
        let is_by_product = is_expendable
            || (kind == Kind::Ignored && is_restored())
            || (is_loose && disposable::is_always(paths::name(&path)) && !has_precious_name(&path));
        let worth = match self.purpose {
            Purpose::Inventory if is_by_product && kind != Kind::Untracked => return,
            Purpose::Inventory => Worth::Users,
            _ if is_by_product && session::work_moved_to(&path).is_empty() => Worth::Expendable,
            _ => match (session::authorship_of(&path), kind) {
                (Authorship::Made | Authorship::Changed, Kind::Changed) => Worth::SessionsEdit,
                // The user's work can have been moved into a folder that the session made.
                (Authorship::Made, Kind::Unlisted) if !session::work_moved_to(&path).is_empty() => {
                    Worth::Users
                }
                (Authorship::Made, _) if kind != Kind::Archive => Worth::Expendable,
                _ if self.is_copy_in_a_worktree(&path) => Worth::Copied,
                _ => Worth::Users,
            },
        };
        self.found.files.entry(path.clone()).or_insert(Work { path, kind, worth });
    }

    /// A worktree is often given a copy of the project's dotenv file.
    fn is_copy_in_a_worktree(&self, path: &str) -> bool {
        let project = &self.surroundings.project;
        let worktree = self
            .surroundings
            .root_of(path)
            .filter(|root| *root != project && has_precious_name(path));
        let within = worktree.and_then(|root| beneath(path, root));
        within.is_some_and(|within| disk::have_same_content(path, &paths::join(project, within)))
    }
}

/// For a path that git does not ignore, only an unmistakable name or a marker will do.
fn is_in_a_tools_folder(root: &str, within: &str) -> bool {
    let top = within.split('/').next().unwrap_or_default();
    let is_marked =
        || TOOL_MARKERS.iter().any(|marker| disk::exists(&format!("{root}/{top}/{marker}")));
    paths::parent(within).split('/').any(disposable::is_tool_folder)
        || (disposable::is_within_project(top) && is_marked())
}

/// A path, and then each folder that it is in.
pub fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    [path].into_iter().chain(path.rmatch_indices('/').map(|(at, _)| &path[..at]))
}
