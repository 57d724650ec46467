//! The paths of the user's, the project's and hookhost's own folders.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::{env, fs};

use hookhost_base::disk::{self, real_path_or_given};
use hookhost_base::{Source, platform};

use crate::identity::{Identity, Registry};
use crate::layout::{Family, Repository};

pub const STATE_FOLDER: &str = ".claude-state";
pub const POLICY_FILE: &str = "hookhost.toml";
/// A sibling of the `hookhost` folder, because no grant can write inside that folder.
pub const USER_STATES: &str = "hookhost-state";
pub const ERROR_LOG: &str = "hook-errors.log";
pub const AUDIT_LOG: &str = "security-audit.log";
pub const JOURNAL: &str = "decisions.jsonl";
/// The host's own files in a state's `logs`.
pub const HOST_LOGS: [&str; 3] = [ERROR_LOG, AUDIT_LOG, JOURNAL];
pub const SAFEGUARDS_FILE: &str = "safeguards.json";
const CHECKOUT_NOTES: &str = "hookhost/checkouts";

/// Every path is absolute and free of symlinks, as far as it exists.
#[derive(Clone, Debug)]
pub struct Places {
    pub home: PathBuf,
    /// The client's config folder.
    pub claude: PathBuf,
    pub cache: PathBuf,
    /// Where the client was started.
    pub start: PathBuf,
    /// The git work tree around `start`, or else the nearest folder with a policy, or else `start`.
    pub project: PathBuf,
    /// The checkout that `project` is a worktree of, or the git folder if it has no main checkout,
    /// or else `project`.
    pub main_checkout: PathBuf,
    pub repository: Option<Repository>,
    pub state_home: StateHome,
    /// Set when a command runs over all projects. Sessions of nested projects are then excluded.
    pub excludes_nested_projects: bool,
    /// Looked up when a store first needs it.
    identity: OnceLock<Identity>,
    /// Listed once for all copies, since each hook has a copy.
    worktrees: Arc<OnceLock<Vec<PathBuf>>>,
}

/// Where each project's state is kept, as the user's policy says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StateHome {
    Checkout,
    User,
    /// The policy cannot be read, so the state stays in its current folder.
    Undecided,
}

impl StateHome {
    /// Logs are needed before any policy is checked, so this one key is read by itself.
    fn named_in(policy: &Path) -> Self {
        let text = match Source::read(policy) {
            Ok(source) => source,
            Err(error) if error.kind() == ErrorKind::NotFound && !policy.is_symlink() => {
                return Self::User;
            }
            Err(_) => return Self::Undecided,
        };
        let Ok(table) = toml::de::DeTable::parse(&text.text) else { return Self::Undecided };
        match table.get_ref().get("state").map(|item| item.get_ref().as_str()) {
            // An editor that saves in place leaves the file empty for a moment.
            None if table.get_ref().is_empty() => Self::Undecided,
            Some(Some("project")) => Self::Checkout,
            None | Some(Some("user")) => Self::User,
            Some(_) => Self::Undecided,
        }
    }
}

impl Places {
    /// `last_resort` stands in for a working directory that has been deleted.
    pub fn find(last_resort: Option<&str>) -> Self {
        Self::find_from(None, last_resort)
    }

    /// `start` is where the client says that it started.
    pub fn find_from(start: Option<PathBuf>, last_resort: Option<&str>) -> Self {
        let from_env = |name| env::var_os(name).filter(|path| !path.is_empty()).map(PathBuf::from);
        let home = real_path_or_given(&env::home_dir().unwrap_or_else(|| "/nonexistent".into()));
        let claude = from_env("CLAUDE_CONFIG_DIR").unwrap_or_else(|| home.join(".claude"));
        let start = start
            .or_else(|| from_env("CLAUDE_PROJECT_DIR"))
            .or_else(|| env::current_dir().ok())
            .or_else(|| last_resort.map(PathBuf::from))
            .unwrap_or_else(|| "/nonexistent".into());
        let usual_cache = platform::usual_cache_home(&home).join("hookhost");
        let mut places = Self::new(home, real_path_or_given(&claude), usual_cache, &start);
        places.state_home = StateHome::named_in(&places.user_policy());
        if let Some(chosen) = from_env("XDG_CACHE_HOME").filter(|path| places.can_hold_cache(path))
        {
            places.cache = chosen.join("hookhost");
        }
        places
    }

    pub fn new(home: PathBuf, claude: PathBuf, cache: PathBuf, start: &Path) -> Self {
        let start = real_path_or_given(start);
        // A home folder under git holds dotfiles, and is no project's root.
        let is_a_project = |root: &Path| !(start.starts_with(&home) && home.starts_with(root));
        let repository = Repository::around(&start, &claude.join(CHECKOUT_NOTES))
            .filter(|repository| is_a_project(&repository.work_tree));
        let project = match &repository {
            Some(repository) => repository.work_tree.clone(),
            None => {
                let mut around = start.ancestors().take_while(|folder| is_a_project(folder));
                around.find(|folder| is_marked_as_project(folder, &claude)).unwrap_or(&start).into()
            }
        };
        let main_checkout =
            match repository.as_ref().map(|found| (&found.family, &found.git_folder)) {
                Some((Family::Main(checkout), _)) => checkout.clone(),
                Some((Family::NoMain, git_folder)) => git_folder.clone(),
                Some((Family::Unlinked, _)) | None => project.clone(),
            };
        Self {
            project,
            main_checkout,
            repository,
            home,
            claude,
            cache,
            start,
            state_home: StateHome::User,
            excludes_nested_projects: false,
            identity: OnceLock::new(),
            worktrees: Arc::default(),
        }
    }

    /// The same user's places, for a client that starts in another folder.
    pub fn starting_in(&self, start: &Path) -> Self {
        let places = Self::new(self.home.clone(), self.claude.clone(), self.cache.clone(), start);
        Self { state_home: StateHome::named_in(&self.user_policy()), ..places }
    }

    /// The same user's places, for a project whose folder is gone and so can hold no state.
    /// Without `identity`, the project is the repository that was last seen at that path.
    pub fn for_missing_project(&self, project: &Path, identity: Option<Identity>) -> Self {
        let [start, project, main_checkout] = [project; 3].map(PathBuf::from);
        Self {
            start,
            project,
            main_checkout,
            repository: None,
            state_home: StateHome::User,
            identity: identity.map_or_else(OnceLock::new, OnceLock::from),
            ..self.clone()
        }
    }

    /// Whether a session that started in `folder` belongs to this project, given its worktrees.
    pub fn has_session_in(&self, folder: &Path, worktrees: &[PathBuf]) -> bool {
        let real = real_path_or_given(folder);
        let is_its_own = || {
            real == self.main_checkout
                || self.starting_in(&real).main_checkout == self.main_checkout
                || self.vacated_paths().any(|former| real.starts_with(former))
        };
        folder.is_absolute()
            && worktrees.iter().any(|root| real.starts_with(root))
            && (!self.excludes_nested_projects || is_its_own())
    }

    /// The cache holds native code, so it must not be where a cloned repository could supply it.
    fn can_hold_cache(&self, folder: &Path) -> bool {
        let real = disk::real_path_from(&self.main_checkout, folder).unwrap_or(folder.into());
        let is_in =
            |checkout: &PathBuf| real.starts_with(checkout) && !self.home.starts_with(checkout);
        folder.is_absolute() && !is_in(&self.project) && !is_in(&self.main_checkout)
    }

    /// An empty home and project in `folder`, for trying a hook out. The cache is unchanged.
    pub fn in_scratch(&self, folder: &Path) -> std::io::Result<Self> {
        let [home, project] = ["home", "project"].map(|name| real_path_or_given(folder).join(name));
        [&home, &project].into_iter().try_for_each(fs::create_dir_all)?;
        let (claude, cache) = (home.join(".claude"), self.cache.clone());
        Ok(Self {
            home,
            claude,
            cache,
            start: project.clone(),
            main_checkout: project.clone(),
            project,
            repository: None,
            state_home: StateHome::Checkout,
            excludes_nested_projects: false,
            identity: OnceLock::new(),
            worktrees: Arc::default(),
        })
    }

    /// The repository's one state folder, which is never inside the git folder.
    pub fn state(&self) -> PathBuf {
        match self.state_home {
            StateHome::User => self.state_with_user(),
            StateHome::Checkout => self.state_in_checkout(),
            StateHome::Undecided => {
                let (with_user, in_checkout) = (self.state_with_user(), self.state_in_checkout());
                if in_checkout.is_dir() && !with_user.is_dir() { in_checkout } else { with_user }
            }
        }
    }

    pub fn registry(&self) -> Registry {
        Registry {
            folder: self.user_state().join("projects"),
            checkout_notes: self.checkout_notes(),
        }
    }

    pub fn identity(&self) -> &Identity {
        self.identity.get_or_init(|| {
            let own = self.repository.as_ref().filter(|found| found.family != Family::Unlinked);
            self.registry().identify(&self.main_checkout, own.map(|found| &*found.git_folder))
        })
    }

    /// Identifies the repository in a file name.
    pub fn digest(&self) -> String {
        self.identity().record.digest()
    }

    /// As [`Self::digest`], but shorter and prefixed with the project's name, for people.
    fn label(&self) -> String {
        let name = self.identity().record.name.file_name().unwrap_or_default().to_string_lossy();
        let plain = name.chars().filter(|c| c.is_ascii_alphanumeric() || "-_".contains(*c));
        format!("{}-{}", plain.take(40).collect::<String>(), &self.digest()[..16])
    }

    pub fn state_with_user(&self) -> PathBuf {
        self.claude.join(USER_STATES).join(self.label() + STATE_FOLDER)
    }

    pub fn state_in_checkout(&self) -> PathBuf {
        match &self.repository {
            Some(Repository { family: Family::NoMain, git_folder, .. }) => state_beside(git_folder),
            _ => self.main_checkout.join(STATE_FOLDER),
        }
    }

    /// Other folders that may hold this project's state, written before the repository's layout
    /// was known. Release 1.0 did not detect layouts.
    pub fn former_states(&self) -> Vec<PathBuf> {
        let folders = self.start.ancestors().take_while(|folder| folder.starts_with(&self.project));
        let mut states: Vec<PathBuf> = folders.map(|folder| folder.join(STATE_FOLDER)).collect();
        if let Some(git_folder) = self.separate_git_folder() {
            states.extend([git_folder.join(STATE_FOLDER), state_beside(git_folder)]);
        }
        if self.state_home != StateHome::Undecided {
            states.extend([self.state_in_checkout(), self.state_with_user()]);
        }
        let current = self.state();
        states.dedup();
        states.retain(|state| *state != current);
        states
    }

    /// The repository's git folder, unless it is a checkout's `.git`. Release 1.0 stored state and
    /// approvals under such a folder as if it were the main checkout.
    pub fn separate_git_folder(&self) -> Option<&Path> {
        let own = self.repository.as_ref().filter(|found| found.family != Family::Unlinked)?;
        Some(own.git_folder.as_path()).filter(|folder| !folder.ends_with(".git"))
    }

    pub fn git_folder(&self) -> Option<PathBuf> {
        self.repository.as_ref().map(|repository| repository.git_folder.clone())
    }

    /// The folder for trust and session state, which no repository can supply.
    pub fn user_state(&self) -> PathBuf {
        self.claude.join("hookhost")
    }

    /// Unredacted copies of the user's files. No grant gives access to this folder.
    pub fn snapshots(&self) -> PathBuf {
        self.user_state().join("snapshots")
    }

    /// The calls that were blocked, and the user's approvals of them.
    pub fn approvals(&self) -> PathBuf {
        self.user_state().join("approvals")
    }

    /// Each repository's policy, as the user last approved it.
    pub fn approved_policies(&self) -> PathBuf {
        self.user_state().join("policies")
    }

    /// The rights and folders that the user has approved.
    pub fn trust(&self) -> PathBuf {
        self.user_state().join("trust")
    }

    /// Exists once `init` has registered hookhost with this client for this repository.
    pub fn set_up_marker(&self, client: &str) -> PathBuf {
        self.set_up_markers().join(client).join(self.digest())
    }

    fn set_up_markers(&self) -> PathBuf {
        self.user_state().join("set-up")
    }

    /// Every folder that records the user's approvals, or the repository that they apply to.
    pub fn approval_folders(&self) -> [PathBuf; 5] {
        let (policies, markers) = (self.approved_policies(), self.set_up_markers());
        [self.approvals(), self.trust(), policies, markers, self.registry().folder]
    }

    /// The folder that records the checkout of each separate git folder, which git does not.
    pub fn checkout_notes(&self) -> PathBuf {
        self.claude.join(CHECKOUT_NOTES)
    }

    pub fn user_policy(&self) -> PathBuf {
        self.claude.join(POLICY_FILE)
    }

    /// Where a project's policy can be, from where the client started up to the project's root.
    pub fn project_policy_paths(&self) -> impl Iterator<Item = PathBuf> {
        let folders = self.start.ancestors().take_while(|folder| folder.starts_with(&self.project));
        let paths = folders.map(|folder| folder.join(".claude").join(POLICY_FILE));
        paths.take_while(|path| *path != self.user_policy() && self.project != self.home)
    }

    /// The nearest of [`Self::project_policy_paths`] that exists.
    pub fn project_policy(&self) -> Option<PathBuf> {
        self.project_policy_paths().find(|path| fs::symlink_metadata(path).is_ok())
    }

    /// The `.claude` folder that has the project's policy, or should get it.
    pub fn project_config(&self) -> PathBuf {
        let existing = self.project_policy().and_then(|path| path.parent().map(Path::to_owned));
        existing.unwrap_or_else(|| self.project.join(".claude"))
    }

    /// The main checkout and all of its worktrees, as they were when first asked for.
    pub fn worktrees(&self) -> Vec<PathBuf> {
        let Some(repository) = &self.repository else { return vec![self.project.clone()] };
        let main = Some(self.main_checkout.clone()).filter(|_| repository.family != Family::NoMain);
        let list = || main.into_iter().chain(repository.linked_worktrees()).collect();
        self.worktrees.get_or_init(list).clone()
    }

    /// The folders under which the clients have filed this project's sessions.
    pub fn session_roots(&self) -> Vec<PathBuf> {
        self.worktrees().into_iter().chain(self.vacated_paths()).collect()
    }

    /// The main checkout's former paths that no longer exist.
    fn vacated_paths(&self) -> impl Iterator<Item = PathBuf> {
        self.identity().record.former_paths().filter(|path| !path.exists())
    }

    /// A path as the user would type it.
    pub fn show(&self, path: &Path) -> String {
        let cwd = env::current_dir().unwrap_or_default();
        let shown = match (path.strip_prefix(&cwd), path.strip_prefix(&self.home)) {
            (Ok(inside), _) if !inside.as_os_str().is_empty() => inside.to_owned(),
            (_, Ok(inside)) => Path::new("~").join(inside),
            _ => path.to_owned(),
        };
        hookhost_base::text::one_line(&shown.to_string_lossy())
    }
}

fn state_beside(git_folder: &Path) -> PathBuf {
    git_folder.with_added_extension(STATE_FOLDER.trim_start_matches('.'))
}

/// Whether a folder outside any valid repository is still a project's root. Another user's
/// policy, say in `/tmp`, does not count.
fn is_marked_as_project(folder: &Path, claude: &Path) -> bool {
    let config = folder.join(".claude");
    let is_own =
        |path: PathBuf| fs::symlink_metadata(path).is_ok_and(|found| platform::is_own(&found));
    is_own(folder.join(".git")) || (config != claude && is_own(config.join(POLICY_FILE)))
}
