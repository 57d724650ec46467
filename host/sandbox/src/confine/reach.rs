//! What a confined program may touch. Each path here is free of `..` and symlinks.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use hookhost_policy::Hook;
use hookhost_policy::grants::{Area, Grant, Variables};
use hookhost_policy::protected::Protected;

use super::own_folders::OwnFolders;
use crate::access::Access;
use crate::sandbox::Sandbox;

pub struct Reach<'a> {
    /// Files and folders that may be read and run, with all that is beneath them.
    pub readable: Vec<PathBuf>,
    /// Whether the grants let it read files that `readable` cannot express.
    pub has_partial_areas: bool,
    pub own: OwnFolders,
    pub has_network: bool,
    pub access: Access,
    sandbox: &'a Sandbox,
    protected: OnceLock<Protected>,
}

impl<'a> Reach<'a> {
    pub fn new(
        sandbox: &'a Sandbox,
        hook: &Hook,
        variables: &Variables,
        own: OwnFolders,
        programs: &[PathBuf],
    ) -> Self {
        let (access, places) = (Access::new(hook, variables), &sandbox.places);
        let checkouts = [variables.project(), &places.main_checkout];
        let mut readable = sandbox.installations().readable_by(programs, checkouts);
        // In a worktree, `.git` is only a file that names the repository's folder.
        if access.permit(&variables.project().join(".git"), Grant::Read).is_some() {
            readable.extend(
                places.git_folder().filter(|folder| !folder.starts_with(variables.project())),
            );
        }
        readable.retain(|path| !access.is_left_out(path));

        let whole = access.areas(Grant::Read).filter(|area| {
            area.is_whole_folder() || (area.glob().is_none() && area.base.is_file())
        });
        let granted: Vec<PathBuf> = whole.flat_map(|area| access.whole_parts(&area.base)).collect();
        let is_covered = |area: &Area| granted.iter().any(|part| area.base.starts_with(part));
        let has_partial_areas = !access.areas(Grant::Read).all(is_covered);
        // A grant covers files, and no devices.
        readable.extend(granted.into_iter().filter(|part| !part.starts_with("/dev")));
        let (has_network, protected) = (hook.rights.network, OnceLock::new());
        Self { readable, has_partial_areas, own, has_network, access, sandbox, protected }
    }

    pub fn may_read(&self, path: &Path) -> bool {
        self.access.permit(path, Grant::Read).is_some()
    }

    pub fn protected(&self) -> &Protected {
        let sandbox = self.sandbox;
        self.protected.get_or_init(|| Protected::new(&sandbox.places, sandbox.policy_files()))
    }
}

#[cfg(target_os = "linux")]
impl Reach<'_> {
    pub fn may_list(&self, path: &Path) -> bool {
        self.access.permit_listing(path).is_some() && path.is_dir()
    }

    /// Whether a grant lets it change this file. Its own folders are not the grants' concern.
    pub fn may_write(&self, path: &Path) -> bool {
        let is_granted = !self.own.hold(path) && self.access.permit(path, Grant::Write).is_some();
        self.own.is_shared_memory(path) || (is_granted && !self.protected().covers(path))
    }

    /// Also true for the missing folders on the way to a grant.
    pub fn may_make_folder(&self, path: &Path) -> bool {
        let mut areas = self.access.areas(Grant::Write);
        let is_on_the_way = areas.any(|area| {
            area.reaches_into(path)
                || (area.base != path
                    && area.base.starts_with(path)
                    && path.starts_with(&area.root))
        });
        self.may_write(path)
            || (is_on_the_way
                && !self.own.hold(path)
                && !self.access.is_left_out(path)
                && !self.protected().covers(path))
    }

    /// Whether it may remove this entry, or put another in its place. Doing that to a folder or a
    /// symlink on the way to a protected file would change that file.
    pub fn may_replace(&self, entry: &Path) -> bool {
        let is_on_the_way = |path: &Path| {
            self.protected().lies_beneath(path)
                || self.own.both().iter().any(|own| own.starts_with(path))
        };
        let leads_there = || {
            let target = hookhost_base::disk::real_path_or_given(entry);
            is_on_the_way(&target) || self.protected().covers(&target)
        };
        self.may_write(entry) && !is_on_the_way(entry) && !(entry.is_symlink() && leads_there())
    }
}
