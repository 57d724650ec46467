//! Classifies paths as inside the project, in scratch space, or outside.

use hookhost_sdk::call::{self, ClientProfile};
use hookhost_sdk::files::{self, FileKind};
use hookhost_sdk::{Event, host, place};
use hookhost_shell::paths::{self, beneath, is_glob};
use hookhost_shell::{Access, Action, Analysis, Machine, is_known, is_one_of};

const TEMP_FOLDERS: [&str; 7] = [
    "/tmp",
    "/var/tmp",
    "/dev/shm",
    "/private/tmp",
    "/private/var/tmp",
    "/var/folders",
    "/private/var/folders",
];
/// Caches in the home folder, which tools refill.
#[rustfmt::skip]
const CACHE_FOLDERS: &[&str] = &[
    ".cache", ".npm", ".yarn/cache", ".pnpm-store", ".cargo/registry", ".cargo/git",
    ".gradle/caches", ".m2/repository", ".nuget/packages", ".bun/install/cache", "go/pkg",
    "Library/Caches", "Library/Developer/Xcode/DerivedData",
];
/// These folders never belong to a project, even when the session started in `/`.
const SYSTEM_FOLDERS: &[&str] = &[
    "bin", "boot", "dev", "etc", "lib", "lib64", "proc", "sbin", "sys", "tmp", "usr", "var",
    "private", "System", "Library",
];
/// Devices under `/dev` that are harmless to write to.
const SINKS: &[&str] = &[
    "null", "zero", "full", "random", "urandom", "stdin", "stdout", "stderr", "tty", "fd", "pts",
    "tcp", "udp",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Zone {
    Project,
    /// Temp folders and caches, and streams such as `/dev/null`.
    Scratch,
    Device,
    Outside,
    /// The path starts with something that is not known.
    Unknown,
}

/// A path with its symlinks resolved and its zone determined.
#[derive(Debug)]
pub struct Target {
    /// The literal prefix, up to the first component with a glob or an unknown part.
    pub fixed: String,
    /// The remaining components.
    pub rest: String,
    pub zone: Zone,
    /// The project or worktree that contains the path.
    pub root: Option<String>,
}

impl Target {
    pub fn path(&self) -> String {
        match (self.fixed.as_str(), self.rest.as_str()) {
            (only, "") | ("", only) => only.to_owned(),
            (fixed, rest) => paths::join(fixed, &format!("./{rest}")).replace("/./", "/"),
        }
    }

    /// Whether the target covers everything in `fixed`: the folder itself, or its `*`.
    pub fn is_everything(&self) -> bool {
        self.rest.split('/').all(|step| {
            step.is_empty()
                || is_one_of(step, &["*", "**", ".*", "*.*", ".[!.]*", ".[^.]*", ".??*", "..?*"])
        })
    }
}

pub struct Surroundings {
    pub project: String,
    pub home: String,
    /// The project, and the other worktrees of its repository.
    pub roots: Vec<String>,
    /// The call's initial working directory.
    pub cwd: String,
    pub clients: Vec<ClientProfile>,
    /// The repository's git folders, whatever their names and locations.
    git_folders: Vec<String>,
}

impl Surroundings {
    pub fn survey(event: &Event) -> Self {
        let project = place("project");
        let mut roots = host::variable("worktrees");
        roots.push(project.clone());
        // Longest first, since a worktree can lie inside the main checkout.
        roots.sort_by_key(|root| std::cmp::Reverse(root.len()));
        let cwd = event.cwd.clone().filter(|cwd| cwd.starts_with('/')).unwrap_or(project.clone());
        let (clients, git_folders) = (call::known_clients(), host::variable("git"));
        Self { project, home: place("home"), roots, cwd, clients, git_folders }
    }

    /// Treats the worktrees that the line would add as if they already existed.
    pub fn add_new_worktrees(&mut self, analysis: &Analysis) {
        for (repository, folder) in &analysis.new_worktrees {
            let is_new = files::stat(folder).is_err() && is_known(folder);
            if is_new
                && self.root_of(&files::resolve(repository).unwrap_or(repository.clone())).is_some()
            {
                self.roots.insert(0, files::resolve(folder).unwrap_or(folder.clone()));
            }
        }
    }

    /// The root of the repository around a path. A home folder under git does not count.
    pub fn repository_around(&self, path: &str) -> Option<String> {
        let folders = std::iter::successors(Some(path), |path| Some(paths::parent(path)));
        let mut folders =
            folders.take_while(|folder| folder.starts_with('/') && !self.holds_home(folder));
        folders.find(|folder| files::stat(&format!("{folder}/.git")).is_ok()).map(Into::into)
    }

    /// Whether `root` is the home folder or above it. A session started there has no project.
    pub fn holds_home(&self, root: &str) -> bool {
        beneath(&self.home, root).is_some()
    }

    /// The project or worktree that a path belongs to. The user's settings and keys are not part of
    /// the project, even when the session starts in the home folder.
    pub fn root_of(&self, path: &str) -> Option<&String> {
        let first_step = |within: &str| within.split('/').next().unwrap_or_default().to_owned();
        let is_nobodys_work = || match beneath(path, &self.home).map(first_step) {
            Some(step) => step.starts_with('.') || step.eq_ignore_ascii_case("Library"),
            None => is_one_of(&first_step(path.trim_start_matches('/')), SYSTEM_FOLDERS),
        };
        let root = self.roots.iter().find(|root| beneath(path, root).is_some())?;
        (!self.holds_home(root) || !is_nobodys_work()).then_some(root)
    }

    /// The part of a path that is inside a git folder, in lower case: empty for the folder itself.
    pub fn within_git(&self, target: &Target) -> Option<String> {
        let path = target.path().to_lowercase();
        let known =
            self.git_folders.iter().find_map(|folder| beneath(&path, &folder.to_lowercase()));
        if let Some(within) = known {
            return Some(within.into());
        }
        let root = target.root.as_ref()?;
        let steps = beneath(&path, &root.to_lowercase())?.split('/');
        let mut steps = steps.skip_while(|step| *step == "**");
        // When the root is the home folder, a `.git` can be at any depth.
        let is_git = match self.holds_home(root) {
            true => steps.any(|step| step == ".git"),
            false => steps.next().is_some_and(|step| paths::expands_to(step, ".git")),
        };
        is_git.then(|| steps.collect::<Vec<_>>().join("/"))
    }

    /// The length of the path's prefix that is a known folder, in whose name `?` and `*` are
    /// literal characters.
    fn known_length(&self, path: &str) -> usize {
        let known = self.roots.iter().chain(&self.git_folders).chain([&self.home, &self.cwd]);
        let length = |folder: &String| beneath(path, folder).map(|rest| path.len() - rest.len());
        known.filter(|folder| is_glob(folder)).filter_map(length).max().unwrap_or_default()
    }

    /// Splits a path from config into its base folder and the remainder.
    pub fn split_configured<'a>(&'a self, path: &'a str) -> (&'a str, &'a str) {
        let (first, rest) = path.split_once('/').unwrap_or((path, ""));
        match first {
            "" => ("/", rest),
            "~" | "{home}" => (&self.home, rest),
            "." | "{project}" => (&self.project, rest),
            ".." => (paths::parent(&self.project), rest),
            _ => (&self.project, path),
        }
    }

    pub fn locate(&self, access: &Access) -> Target {
        let mut path = access.path.clone();
        let is_local = access.machine == Machine::Local;
        if let Some(source) = access.counterpart.as_ref().filter(|_| access.action == Action::Write)
            && (path.ends_with('/')
                || is_local && files::stat(&path).is_ok_and(|found| found.kind == FileKind::Folder))
        {
            path = format!("{path}/{}", paths::name(source));
        }
        let is_plain = |step: &str| is_known(step) && !is_glob(step);
        let known_length = self.known_length(&path);
        let plain_steps =
            path[known_length..].split_inclusive('/').take_while(|step| is_plain(step));
        let (fixed, rest) = path.split_at(known_length + plain_steps.map(str::len).sum::<usize>());
        if fixed.is_empty() {
            return Target {
                fixed: String::new(),
                rest: rest.into(),
                zone: Zone::Unknown,
                root: None,
            };
        }
        if rest.split('/').any(|step| step == "..") && is_known(rest) {
            return self.locate(&Access {
                path: paths::normalize(&path),
                counterpart: None,
                ..access.clone()
            });
        }

        let lexical = paths::normalize(fixed);
        // Deleting or moving a symlink spares its target, unless a slash follows its name.
        let spares_link =
            matches!(access.action, Action::Delete | Action::Move) && !fixed.ends_with(['/', '.']);
        let fixed = match spares_link {
            // Symlinks under `/dev` and `/proc` would resolve to the host's own streams.
            _ if !is_local || lexical.starts_with("/dev/") || lexical.starts_with("/proc/") => None,
            true => files::resolve(paths::parent(fixed))
                .ok()
                .map(|folder| paths::join(&folder, paths::name(fixed))),
            false => files::resolve(fixed).ok(),
        };
        let fixed = fixed.unwrap_or(lexical);
        let root = self.root_of(&fixed).filter(|_| is_local).cloned();
        let zone = if root.is_some() { Zone::Project } else { self.zone_outside(&fixed) };
        Target { fixed, rest: rest.trim_end_matches('/').into(), zone, root }
    }

    pub fn is_scratch(&self, path: &str) -> bool {
        self.root_of(path).is_none() && self.zone_outside(path) == Zone::Scratch
    }

    fn zone_outside(&self, path: &str) -> Zone {
        if let Some(in_home) = beneath(path, &self.home) {
            let is_cache = CACHE_FOLDERS.iter().any(|folder| beneath(in_home, folder).is_some());
            return if is_cache { Zone::Scratch } else { Zone::Outside };
        }
        match beneath(path, "/dev").and_then(|device| device.split('/').next()) {
            _ if TEMP_FOLDERS.iter().any(|folder| beneath(path, folder).is_some()) => Zone::Scratch,
            Some(device) if is_one_of(device, SINKS) => Zone::Scratch,
            Some(_) => Zone::Device,
            None if path.starts_with("/proc/self/fd/") => Zone::Scratch,
            None => Zone::Outside,
        }
    }

    /// Whether removing `target` would take a whole project or the home folder with it.
    pub fn holds_everything(&self, target: &Target) -> bool {
        // A git folder inside a checkout has a rule of its own.
        let apart = self.git_folders.iter().filter(|folder| self.root_of(folder).is_none());
        self.roots.iter().chain(apart).chain([&self.home]).any(|precious| {
            match beneath(precious, &target.fixed) {
                None => false,
                Some(_) if target.is_everything() => true,
                Some(way) => {
                    !way.is_empty()
                        && target.rest.split('/').count() <= way.split('/').count()
                        && target
                            .rest
                            .split('/')
                            .zip(way.split('/'))
                            .all(|(glob, step)| paths::expands_to(glob, step))
                }
            }
        })
    }

    pub fn is_temp_root(path: &str) -> bool {
        TEMP_FOLDERS.contains(&path)
    }
}
