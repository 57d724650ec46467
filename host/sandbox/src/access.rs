//! The one place that decides whether a guest may touch a path.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cap_std::fs::Dir;
use hookhost_base::platform::without_case;
use hookhost_policy::Hook;
use hookhost_policy::grants::{Area, Grant, Variables};
use hookhost_repo::Places;

pub struct Access {
    granted: Vec<(Grant, Area)>,
    /// Indexes into `granted`, by each area's base path. `--all` creates thousands of areas.
    by_base: HashMap<PathBuf, Vec<usize>>,
    kept: Vec<Area>,
    except: Vec<Area>,
    /// The snapshot folder. Snapshots hold raw secrets, so no grant reaches into this folder.
    closed: PathBuf,
}

/// The permission to use one path.
pub struct Permit {
    /// Free of `..` and symlinks.
    pub real: PathBuf,
    /// The folder that the grant starts at.
    pub root: PathBuf,
    /// Whether the hook could have written the file itself, which makes filtering pointless.
    pub is_own: bool,
}

impl Access {
    pub fn new(hook: &Hook, variables: &Variables) -> Self {
        let rights = &hook.rights;
        let granted = rights.files.iter().flat_map(|(grant, pattern)| {
            pattern.areas(variables).into_iter().map(|area| (*grant, area))
        });
        let granted: Vec<(Grant, Area)> = granted.collect();
        let mut by_base: HashMap<PathBuf, Vec<usize>> = HashMap::new();
        for (place, (_, area)) in granted.iter().enumerate() {
            by_base.entry(area.base.clone()).or_default().push(place);
        }
        let mut except: Vec<Area> = rights.except.iter().flat_map(|p| p.areas(variables)).collect();
        // An excluded symlink also excludes its target, even if the target is granted.
        for mut area in except.clone() {
            area.base = hookhost_base::disk::real_path_or_given(&area.base);
            except.push(area);
        }
        Self {
            granted,
            by_base,
            kept: rights.keep.iter().flat_map(|pattern| pattern.areas(variables)).collect(),
            closed: without_case(&variables.snapshots()),
            except: except.into_iter().map(Area::without_case).collect(),
        }
    }

    /// `real` must be free of `..` and symlinks.
    pub fn permit(&self, real: &Path, needed: Grant) -> Option<Permit> {
        self.find(real, needed, Area::contains)
    }

    /// A folder may be listed if a `read` grant covers it or could cover something in it.
    pub fn permit_listing(&self, real: &Path) -> Option<Permit> {
        self.find(real, Grant::Read, |area, real| area.contains(real) || area.reaches_into(real))
    }

    /// Whether `real` is in the snapshot folder, and a grant would otherwise cover it.
    pub fn may_resolve_to_snapshots(&self, real: &Path) -> bool {
        without_case(real).starts_with(&self.closed)
            && self
                .granted
                .iter()
                .any(|(grant, area)| grant.includes(Grant::Stat) && area.contains(real))
    }

    pub fn may_read_all_of(&self, folder: &Path) -> bool {
        let covers_all =
            |area: &Area, folder: &Path| area.is_whole_folder() && area.contains(folder);
        self.except.is_empty() && self.find(folder, Grant::Read, covers_all).is_some()
    }

    /// The areas in which the hook has this grant, or one that includes it.
    pub fn areas(&self, needed: Grant) -> impl Iterator<Item = &Area> {
        self.granted.iter().filter(move |(grant, _)| grant.includes(needed)).map(|(_, area)| area)
    }

    /// The largest files and folders at or beneath `path` of which nothing is left out. A folder in
    /// which a `**` could leave something out at any depth has none.
    pub fn whole_parts(&self, path: &Path) -> Vec<PathBuf> {
        let found = path.symlink_metadata().ok().filter(|_| !self.is_left_out(path));
        let Some(found) = found.filter(|found| found.is_file() || found.is_dir()) else {
            return Vec::new();
        };
        let folded = without_case(path);
        let cuts_in =
            |except: &Area| except.base.starts_with(&folded) || except.reaches_into(&folded);
        if found.is_file() || !(self.closed.starts_with(&folded) || self.except.iter().any(cuts_in))
        {
            return vec![path.into()];
        }
        let at_any_depth = |except: &Area| {
            folded.starts_with(&except.base)
                && except.glob().is_some_and(|glob| glob.contains("**"))
        };
        let entries =
            std::fs::read_dir(path).ok().filter(|_| !self.except.iter().any(at_any_depth));
        entries
            .into_iter()
            .flatten()
            .flatten()
            .flat_map(|entry| self.whole_parts(&entry.path()))
            .collect()
    }

    /// What is left out of every grant, in lower case.
    #[cfg(any(test, not(target_os = "linux")))]
    pub fn left_out(&self) -> (&[Area], &Path) {
        (&self.except, &self.closed)
    }

    pub fn may_keep(&self, real: &Path) -> bool {
        self.kept.iter().any(|area| area.contains(real)) && !self.is_left_out(real)
    }

    /// Excluding a folder also excludes its contents.
    pub fn is_left_out(&self, real: &Path) -> bool {
        let folded = without_case(real);
        folded.starts_with(&self.closed)
            || self.except.iter().any(|area| folded.ancestors().any(|path| area.contains(path)))
    }

    fn find(
        &self,
        real: &Path,
        needed: Grant,
        covers: impl Fn(&Area, &Path) -> bool,
    ) -> Option<Permit> {
        if self.is_left_out(real) {
            return None;
        }
        let above = real.ancestors().filter_map(|folder| self.by_base.get(folder)).flatten();
        let covering = above
            .map(|&place| (place, &self.granted[place]))
            .filter(|(_, (grant, area))| grant.includes(needed) && covers(area, real));
        let (_, (grant, area)) = covering.max_by_key(|(place, (grant, _))| (*grant, *place))?;
        Some(Permit {
            real: real.to_owned(),
            root: area.root.clone(),
            is_own: *grant == Grant::Write,
        })
    }
}

impl Permit {
    /// The grant's folder, and the path within it. cap-std keeps every step of an open beneath that
    /// folder, even if a symlink has appeared since the check.
    pub fn anchor(&self) -> io::Result<(Dir, &Path)> {
        // A variable can stand for the file itself, as `{args}` does.
        let root = if self.real == self.root {
            self.root.parent().unwrap_or(&self.root)
        } else {
            &self.root
        };
        let within = self.real.strip_prefix(root).map_err(io::Error::other)?;
        let within = if within.as_os_str().is_empty() { Path::new(".") } else { within };
        Ok((Dir::open_ambient_dir(root, cap_std::ambient_authority())?, within))
    }
}

/// A test for whether any of these hooks may have a file saved.
pub fn may_keep(hooks: &[Arc<Hook>], places: &Places) -> impl Fn(&Path) -> bool + Sync + use<> {
    let access =
        |hook: &Arc<Hook>| Access::new(hook, &Variables::without_transcripts(places, &hook.folder));
    let all: Vec<Access> = hooks.iter().map(access).collect();
    move |file| all.iter().any(|access| access.may_keep(file))
}
