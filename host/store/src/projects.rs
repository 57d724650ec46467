//! The projects that hookhost has seen, and where each keeps its state.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use hookhost_repo::Places;
use hookhost_repo::identity::{Entry, Identity};

use crate::relocate;

/// A project's main checkout, which may no longer exist, and its state folder.
#[derive(Clone, Debug)]
pub struct Project {
    pub path: PathBuf,
    pub state: PathBuf,
    identity: Identity,
}

/// Moves the project's state to its current location, and then [`record`]s the project.
pub fn settle(places: &mut Places, will_store: bool) -> anyhow::Result<()> {
    let gathered = relocate::gather(places, None);
    record(places, will_store);
    gathered
}

/// Records the paths of the project and its state, if state exists or is about to.
pub fn record(places: &Places, will_store: bool) {
    let (identity, state) = (places.identity(), places.state());
    let is_worth_a_record = match identity.is_recorded() {
        true => places.main_checkout.is_dir(),
        false => will_store || state.is_dir(),
    };
    if is_worth_a_record {
        // If saving fails, the checkout's path identifies the project until a later save.
        let _ = places.registry().save(identity, &state);
    }
}

/// The projects that have state, sorted by path, and an error for each unreadable project.
pub fn all(places: &Places) -> (Vec<Project>, Vec<String>) {
    let (mut projects, mut faults) = (Vec::<Project>::new(), Vec::new());
    for (file, record) in places.registry().records() {
        let project = record.map(|record| Project::of(file.clone(), record));
        match project.map(|project| (fs::read_dir(project.state.join("logs")), project)) {
            Ok((_, project)) if projects.iter().any(|newer| newer.state == project.state) => {}
            Ok((Ok(_), project)) => projects.push(project),
            Ok((Err(error), _)) if error.kind() == ErrorKind::NotFound => {}
            Ok((Err(error), Project { path, state, .. })) => {
                faults.push(format!(
                    "the store of {} cannot be read: {}: {error}",
                    path.display(),
                    state.display()
                ));
            }
            Err(error) => faults.push(format!(
                "{} is damaged ({error}); any event in its project writes it again",
                file.display()
            )),
        }
    }
    projects.sort_by(|a, b| a.path.cmp(&b.path));
    (projects, faults)
}

/// The other repositories that have been at one of this repository's paths.
pub fn others_at_same_path(places: &Places) -> Vec<Project> {
    let own = &places.identity().record;
    let paths: Vec<PathBuf> = own.former_paths().chain([places.main_checkout.clone()]).collect();
    let mut records = places.registry().sound_records();
    records.retain(|(_, other)| {
        other.name != own.name && paths.iter().any(|path| other.has_been_at(path))
    });
    records.into_iter().map(|(file, record)| Project::of(file, record)).collect()
}

impl Project {
    pub fn here(places: &Places) -> Self {
        let (path, state) = (places.main_checkout.clone(), places.state());
        Self { path, state, identity: places.identity().clone() }
    }

    fn of(file: PathBuf, record: Entry) -> Self {
        let (path, state) = (record.project.clone(), record.state.clone());
        Self { path, state, identity: Identity::of_record(file, record) }
    }

    /// Whether another repository has taken the project's path.
    pub fn is_displaced(&self, user: &Places) -> bool {
        self.path.is_dir()
            && places_of(&self.path, user).identity().record.name != self.identity.record.name
    }

    /// The project's places, for a command that works on each project in turn.
    pub fn places(&self, user: &Places) -> Places {
        if self.path.is_dir() && !self.is_displaced(user) {
            return places_of(&self.path, user);
        }
        // A search would find the enclosing project, as it would for a removed submodule.
        self.without_checkout(user)
    }

    /// Places for reaching only the project's data in the user's home.
    pub fn without_checkout(&self, user: &Places) -> Places {
        let mut places = user.for_missing_project(&self.path, Some(self.identity.clone()));
        places.excludes_nested_projects = true;
        places
    }
}

/// The project in which a session started, even if its folder no longer exists.
pub fn places_of(start: &Path, user: &Places) -> Places {
    let found = user.starting_in(start);
    let mut places = match found.project.is_dir() {
        true => user.starting_in(&found.project),
        false => moved_from(start, user).unwrap_or_else(|| user.for_missing_project(start, None)),
    };
    places.excludes_nested_projects = true;
    places
}

/// The project that contained `start` before the project moved.
fn moved_from(start: &Path, user: &Places) -> Option<Places> {
    let (file, record) = user.registry().sound_records().into_iter().find(|(_, record)| {
        record.former_paths().any(|former| start.starts_with(&former) && !former.exists())
    })?;
    Some(Project::of(file, record).places(user))
}
