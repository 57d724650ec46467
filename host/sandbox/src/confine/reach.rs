//! What a confined program may touch. Each path here is free of `..` and symlinks.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use hookhost_base::disk;
use hookhost_policy::Hook;
use hookhost_policy::grants::{Grant, Variables};
use hookhost_policy::protected::Protected;

use crate::access::Access;
use crate::sandbox::Sandbox;

pub struct Reach<'a> {
    /// Files and folders that may be read and run, with all that is beneath them.
    pub readable: Vec<PathBuf>,
    /// Whether the grants let it read files that `readable` cannot express.
    pub has_partial_areas: bool,
    pub temp: PathBuf,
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
        temp: &Path,
        installed: Vec<PathBuf>,
    ) -> Self {
        let access = Access::new(hook, variables);
        let (mut readable, mut has_partial_areas) = (Vec::new(), false);
        for path in installed.into_iter().filter(|path| !access.is_left_out(path)) {
            // A project or a home folder can lie in a system folder, such as `/usr/src/app`.
            let users = [&sandbox.places.project, &sandbox.places.home, &sandbox.places.claude];
            readable.extend(without(path, &users));
        }
        let is_whole = |area: &&_| access.is_whole(area);
        let whole: Vec<_> =
            access.areas(Grant::Read).filter(is_whole).map(|area| &area.base).collect();
        for area in access.areas(Grant::Read) {
            has_partial_areas |= !whole.iter().any(|base| area.base.starts_with(base));
        }
        readable.extend(whole.into_iter().cloned());
        let (temp, has_network) = (disk::real_path_or_given(temp), hook.rights.network);
        let protected = OnceLock::new();
        Self { readable, has_partial_areas, temp, has_network, access, sandbox, protected }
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

    /// Whether a grant lets it change this file. Its temp folder is not the grants' concern.
    pub fn may_write(&self, path: &Path) -> bool {
        !path.starts_with(&self.temp)
            && self.access.permit(path, Grant::Write).is_some()
            && !self.protected().covers(path)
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
                && !path.starts_with(&self.temp)
                && !self.access.is_left_out(path)
                && !self.protected().covers(path))
    }

    /// Whether it may remove this entry, or put another in its place. Doing that to a folder or a
    /// symlink on the way to a protected file would change that file.
    pub fn may_replace(&self, entry: &Path) -> bool {
        let is_on_the_way =
            |path: &Path| self.protected().lies_beneath(path) || self.temp.starts_with(path);
        let leads_there = || {
            let target = disk::real_path_or_given(entry);
            is_on_the_way(&target) || self.protected().covers(&target)
        };
        self.may_write(entry) && !is_on_the_way(entry) && !(entry.is_symlink() && leads_there())
    }
}

/// `path`, or else the parts of it that hold none of `folders`.
fn without(path: PathBuf, folders: &[&PathBuf]) -> Vec<PathBuf> {
    if folders.contains(&&path) {
        return Vec::new();
    }
    if !folders.iter().any(|folder| folder.starts_with(&path)) {
        return vec![path];
    }
    let entries = std::fs::read_dir(path).into_iter().flatten().flatten();
    entries.flat_map(|entry| without(entry.path(), folders)).collect()
}
