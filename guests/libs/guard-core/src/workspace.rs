//! Classifies paths as inside the project, in scratch space, or outside.

use std::rc::Rc;

use hookhost_sdk::call::{self, ClientProfile};
use hookhost_sdk::{Event, place};
use hookhost_shell::{Access, Action, Analysis, Machine, Path, Value, globs, is_one_of};

use crate::disk;

#[rustfmt::skip]
const TEMP_FOLDERS: [&str; 8] = [
    "/tmp", "/var/tmp", "/dev/shm", "/private/tmp", "/private/var/tmp", "/var/folders",
    "/private/var/folders", "/data/local/tmp",
];
/// Caches in the home folder, which tools refill.
#[rustfmt::skip]
const CACHE_FOLDERS: &[&str] = &[
    ".cache", ".npm", ".yarn/cache", ".pnpm-store", ".cargo/registry", ".cargo/git",
    ".gradle/caches", ".m2/repository", ".nuget/packages", ".bun/install/cache", "go/pkg",
    "Library/Caches", "Library/Developer/Xcode/DerivedData", "Library/pnpm/store",
    "Library/Developer/CoreSimulator/Caches", "Library/Developer/Xcode/iOS DeviceSupport",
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
    pub fixed: Path,
    /// The remaining components.
    pub rest: Value,
    pub zone: Zone,
    /// The project or worktree that contains the path.
    pub root: Option<Path>,
}

impl Target {
    pub fn path(&self) -> Path {
        match (self.fixed.is_empty(), self.rest.is_empty()) {
            (_, true) => self.fixed.clone(),
            (true, _) => Path::new(&self.rest),
            _ => Path::new(self.fixed.join(Value::from("./") + &self.rest).replaced("/./", "/")),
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

pub struct Workspace {
    pub project: Path,
    pub home: Path,
    /// The project, and the other worktrees of its repository.
    pub roots: Vec<Path>,
    /// The call's initial working directory.
    pub cwd: Path,
    pub clients: Rc<[ClientProfile]>,
    /// The repository's git folders, whatever their names and locations.
    git_folders: Vec<Path>,
    /// The call would remove a worktree even if that has changes.
    pub(crate) discards_changes: bool,
}

/// The guests that share an instance ask only once. A native test can change its stand-in host.
fn known_clients() -> Rc<[ClientProfile]> {
    thread_local!(static KNOWN: Rc<[ClientProfile]> = call::known_clients().into());
    if cfg!(target_family = "wasm") { KNOWN.with(Rc::clone) } else { call::known_clients().into() }
}

impl Workspace {
    pub fn of(event: &Event) -> Self {
        let project = Path::literal(place("project"));
        let mut roots = disk::places("worktrees");
        roots.push(project.clone());
        // Longest first, since a worktree can lie inside the main checkout.
        roots.sort_by_key(|root| std::cmp::Reverse(root.len()));
        let given = event.cwd.clone().map(Path::literal).filter(Path::is_absolute);
        let cwd = given.unwrap_or(project.clone());
        let (clients, git_folders) = (known_clients(), disk::places("git"));
        let discards = |input: serde_json::Value| input["tool_input"]["discard_changes"] == true;
        let discards_changes =
            event.tool_name.as_deref() == Some("ExitWorktree") && event.parse().is_ok_and(discards);
        let home = Path::literal(place("home"));
        Self { project, home, roots, cwd, clients, git_folders, discards_changes }
    }

    /// Treats the worktrees that the line would add as if they already existed.
    pub fn add_new_worktrees(&mut self, analysis: &Analysis) {
        for (repository, folder) in &analysis.new_worktrees {
            let is_new = folder.is_known() && !disk::exists(folder);
            if is_new && self.root_of(&disk::real(repository)).is_some() {
                self.roots.insert(0, disk::real(folder));
            }
        }
    }

    /// The root of the repository around a path. A home folder under git does not count.
    pub fn repository_around(&self, path: &Path) -> Option<Path> {
        let mut folders =
            path.ancestors().take_while(|it| it.is_absolute() && !self.holds_home(it));
        folders.find(|folder| disk::exists(&folder.join(".git")))
    }

    /// Whether `root` is the home folder or above it. A session started there has no project.
    pub fn holds_home(&self, root: &Path) -> bool {
        self.home.is_within(root)
    }

    /// The project or worktree that a path belongs to. The user's settings and keys are not part of
    /// the project, even when the session starts in the home folder.
    pub fn root_of(&self, path: &Path) -> Option<&Path> {
        let first_step = |within: &str| within.split('/').next().unwrap_or_default().to_owned();
        let is_settings_or_system = || match path.beneath(&self.home).map(first_step) {
            Some(step) => step.starts_with('.') || step.eq_ignore_ascii_case("Library"),
            None => is_one_of(&first_step(path.trim_start_matches('/')), SYSTEM_FOLDERS),
        };
        let root = self.roots.iter().find(|root| path.is_within(root))?;
        (!self.holds_home(root) || !is_settings_or_system()).then_some(root)
    }

    /// The part of a path that is inside a git folder, in lower case: empty for the folder itself.
    pub fn within_git(&self, target: &Target) -> Option<String> {
        let path = target.path().ignoring_case();
        if let Some(within) = self.git_folders.iter().find_map(|folder| path.beneath(folder)) {
            return Some(within.to_lowercase());
        }
        let root = target.root.as_ref()?;
        let within = path.beneath(root)?.to_lowercase();
        let mut steps = within.split('/').skip_while(|step| *step == "**");
        // When the root is the home folder, a `.git` can be at any depth.
        let is_git = match self.holds_home(root) {
            true => steps.any(|step| step == ".git"),
            false => steps.next().is_some_and(|step| globs::expands_to(step, ".git")),
        };
        is_git.then(|| steps.collect::<Vec<_>>().join("/"))
    }

    /// The length of the path's prefix that is a known folder, in whose name `?` and `*` are
    /// literal characters.
    fn known_length(&self, path: &Path) -> usize {
        let known = self.roots.iter().chain(&self.git_folders).chain([&self.home, &self.cwd]);
        let length = |folder: &Path| path.beneath(folder).map(|rest| path.len() - rest.len());
        known.filter(|folder| globs::is_glob(folder)).filter_map(length).max().unwrap_or_default()
    }

    /// Splits a path from config into its base folder and the remainder.
    pub fn split_configured<'a>(&self, path: &'a str) -> (Path, &'a str) {
        let (first, rest) = path.split_once('/').unwrap_or((path, ""));
        match first {
            "" => (Path::new("/"), rest),
            "~" | "{home}" => (self.home.clone(), rest),
            "." | "{project}" => (self.project.clone(), rest),
            ".." => (self.project.parent(), rest),
            _ => (self.project.clone(), path),
        }
    }

    /// Whether a glob from config matches `path` or a folder that it is in. A relative glob starts
    /// at the project.
    pub fn covers(&self, glob: &str, path: &Path) -> bool {
        let (root, glob) = self.split_configured(glob);
        let Some(within) = path.beneath(&root) else { return false };
        let glob = glob.trim_end_matches("/**").trim_end_matches('/');
        let mut folders = within.match_indices('/').map(|(end, _)| &within[..end]).chain([within]);
        matches!(glob, "" | "**") || folders.any(|folder| globs::matches(glob, folder))
    }

    pub fn locate(&self, access: &Access) -> Target {
        let mut path = access.path.clone();
        let is_local = access.machine == Machine::Local;
        if let Some(source) = access.counterpart.as_ref().filter(|_| access.action == Action::Write)
            && (path.ends_with('/') || is_local && disk::is_folder(&path))
        {
            path = Path::new(Value::from(path) + "/" + source.name());
        }
        let is_plain = |step: &str| path.part(step).is_known() && !globs::is_glob(step);
        let known_length = self.known_length(&path);
        let plain_steps =
            path[known_length..].split_inclusive('/').take_while(|step| is_plain(step));
        let (fixed, rest) = path.split_at(known_length + plain_steps.map(str::len).sum::<usize>());
        let (fixed, rest) = (Path::new(path.part(fixed)), path.part(rest));
        if fixed.is_empty() {
            return Target { fixed, rest, zone: Zone::Unknown, root: None };
        }
        if rest.split('/').any(|step| step == "..") && rest.is_known() {
            return self.locate(&Access {
                path: path.normalized(),
                counterpart: None,
                ..access.clone()
            });
        }

        let lexical = fixed.normalized();
        // Deleting or moving a symlink spares its target, unless a slash follows its name.
        let spares_link =
            matches!(access.action, Action::Delete | Action::Move) && !fixed.ends_with(['/', '.']);
        let fixed = match spares_link {
            // Symlinks under `/dev` and `/proc` would resolve to the host's own streams.
            _ if !is_local || lexical.starts_with("/dev/") || lexical.starts_with("/proc/") => None,
            true => {
                disk::resolve(&fixed.parent()).map(|folder| disk::entry(&folder.join(fixed.name())))
            }
            false => disk::resolve(&fixed),
        };
        let fixed = fixed.unwrap_or(lexical);
        let root = self.root_of(&fixed).filter(|_| is_local).cloned();
        let zone = if root.is_some() { Zone::Project } else { self.zone_outside(&fixed) };
        Target { fixed, rest: rest.part(rest.trim_end_matches('/')), zone, root }
    }

    pub fn is_scratch(&self, path: &Path) -> bool {
        self.root_of(path).is_none() && self.zone_outside(path) == Zone::Scratch
    }

    fn zone_outside(&self, path: &Path) -> Zone {
        if path.is_within(&self.home) {
            let is_cache =
                CACHE_FOLDERS.iter().any(|folder| path.is_within(&self.home.join(*folder)));
            return if is_cache { Zone::Scratch } else { Zone::Outside };
        }
        match path.beneath("/dev").and_then(|device| device.split('/').next()) {
            _ if TEMP_FOLDERS.iter().any(|folder| path.is_within(folder)) => Zone::Scratch,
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
        let precious = self.roots.iter().chain(apart).chain([&self.home]);
        precious.filter_map(|folder| folder.beneath(&target.fixed)).any(|way| {
            let mut steps = way.split_terminator('/');
            let is_next = |glob| steps.next().is_some_and(|step| globs::expands_to(glob, step));
            target.is_everything() || target.rest.split('/').all(is_next)
        })
    }

    pub fn is_temp_root(path: &Path) -> bool {
        let on_a_mac = |glob| globs::matches(glob, path.trim_start_matches("/private"));
        TEMP_FOLDERS.contains(&path.as_str())
            || ["/var/folders/*", "/var/folders/*/*", "/var/folders/*/*/?"]
                .into_iter()
                .any(on_a_mac)
    }

    /// What `$TMPDIR` stands for. One in an unusual place counts as `/tmp`, with the same ending.
    pub fn temp(&self) -> Option<Path> {
        let given = disk::places("temp").pop()?;
        let is_usual = given.is_absolute() && self.is_scratch(&given.normalized());
        Some(if is_usual {
            given
        } else {
            Path::new(if given.ends_with('/') { "/tmp/" } else { "/tmp" })
        })
    }
}
