//! The paths that no grant can write: any path that would let a guest change its own rights, run
//! native code, or alter the logs.

use std::path::{Path, PathBuf};

use hookhost_base::disk::real_path_from;
use hookhost_base::platform::without_case;
use hookhost_clients as clients;
use hookhost_repo::Places;
use hookhost_repo::places::{HOST_LOGS, POLICY_FILE, SAFEGUARDS_FILE, STATE_FOLDER};

use crate::grants::Area;

/// The files and folders that decide what hookhost does here, with symlinks unresolved.
pub fn controls(places: &Places, policy_files: &[PathBuf]) -> Vec<PathBuf> {
    let mut paths = vec![places.user_policy(), places.project.join(".claude").join(POLICY_FILE)];
    paths.extend(clients::ALL.iter().flat_map(|client| client.control_files(places)));
    paths.extend([places.user_state(), places.cache.clone(), places.state().join(SAFEGUARDS_FILE)]);
    paths.extend_from_slice(policy_files);
    paths.extend(std::env::current_exe());
    paths
}

/// The names that are protected wherever they are, as regexes for a sandbox that takes those.
pub const NAME_PATTERNS: [&str; 4] = [
    r"/(\.git|hookhost\.toml)(/|$)",
    r"/\.claude(/settings[^/]*\.json(/|$)|$)",
    r"\.claude-state(/\.gitignore|/safeguards\.json|/logs)?$",
    r"\.claude-state/logs/(hook-errors\.log|security-audit\.log|decisions\.jsonl)",
];

pub struct Protected {
    /// The protected paths with symlinks resolved, since dotfiles are often symlinks.
    paths: Vec<PathBuf>,
}

impl Protected {
    pub fn new(places: &Places, policy_files: &[PathBuf]) -> Self {
        let mut paths = controls(places, policy_files);
        paths.extend(clients::ALL.iter().flat_map(|client| client.settings_files(places)));
        paths.extend(places.git_folder());
        let real = |path: &PathBuf| {
            let absolute = std::path::absolute(path);
            absolute
                .and_then(|path| real_path_from(&places.main_checkout, &path))
                .unwrap_or(path.clone())
        };
        paths.sort();
        paths.dedup();
        Self { paths: paths.iter().map(|path| without_case(&real(path))).collect() }
    }

    /// In lower case.
    pub fn paths(&self) -> &[PathBuf] {
        &self.paths
    }

    /// Whether a glob within one folder, such as `.claude/settings*`, matches a protected file.
    pub fn has_a_file_in(&self, area: &Area) -> bool {
        let beside =
            self.paths.iter().filter(|path| path.parent() == Some(&without_case(&area.base)));
        beside.filter_map(|path| path.file_name()).any(|name| area.contains(&area.base.join(name)))
    }

    /// Whether putting another folder or a symlink at this path could change a protected file.
    pub fn lies_beneath(&self, real_path: &Path) -> bool {
        let path = without_case(real_path);
        let holders = [".claude", STATE_FOLDER, &format!("{STATE_FOLDER}/logs")];
        holders.iter().any(|end| path.to_string_lossy().ends_with(end))
            || self.paths.iter().any(|protected| protected.starts_with(&path))
    }

    pub fn covers(&self, real_path: &Path) -> bool {
        let path = without_case(real_path);
        // Check ancestors too: a folder with a protected file's name would block writing that file.
        path.ancestors().any(has_protected_name)
            || self.paths.iter().any(|protected| path.starts_with(protected))
    }
}

fn has_protected_name(path: &Path) -> bool {
    let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    let folder = path.parent().unwrap_or(path);
    // Beside a bare repository, the state folder's name starts with the repository's name.
    let is_state = |folder: &Path| folder.to_string_lossy().ends_with(STATE_FOLDER);
    let is_logs = folder.ends_with("logs") && folder.parent().is_some_and(is_state);
    let is_settings = name.starts_with("settings") && name.ends_with(".json");
    name == ".git"
        || name == POLICY_FILE
        || (is_settings && folder.ends_with(".claude"))
        || ([".gitignore", SAFEGUARDS_FILE].contains(&name) && is_state(folder))
        || (HOST_LOGS.iter().any(|log| name.starts_with(log)) && is_logs)
}
