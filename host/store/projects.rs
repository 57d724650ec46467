//! The projects that hookhost has seen: one small record each, so that an event reads only its own.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::relocate;
use crate::places::{Places, StateHome};
use crate::{disk, path_text, platform};

/// In the git folder, which moves with the checkout and outlives `git clean`.
const MARK_FILE: &str = "hookhost-id";
const RECORD_BYTES: u64 = 64 << 10;

#[derive(PartialEq, Serialize, Deserialize)]
struct Record {
    schema_version: String,
    project: String,
    state: String,
    /// What tells the project after a move. Only state outside the checkout needs it.
    identity: Option<String>,
}

/// A project's main checkout, which may have gone, and its state.
#[derive(Clone, Debug)]
pub struct Project {
    pub path: PathBuf,
    pub state: PathBuf,
}

fn folder(places: &Places) -> PathBuf {
    places.user_state().join("projects")
}

fn file_of(places: &Places) -> PathBuf {
    folder(places).join(places.label() + ".json")
}

fn read(file: &Path) -> io::Result<Record> {
    Ok(serde_json::from_slice(&disk::read(file, RECORD_BYTES)?)?)
}

fn records(places: &Places) -> impl Iterator<Item = (PathBuf, io::Result<Record>)> {
    let files =
        fs::read_dir(folder(places)).into_iter().flatten().flatten().map(|entry| entry.path());
    files.filter(|file| file.extension().is_some_and(|end| end == "json")).map(|file| {
        let record = read(&file);
        (file, record)
    })
}

fn identity_of(places: &Places) -> Option<String> {
    let mark = places.git_folder().and_then(|git| disk::read(&git.join(MARK_FILE), 128).ok());
    let mark = mark.and_then(|mark| String::from_utf8(mark).ok()).filter(|mark| !mark.is_empty());
    mark.or_else(|| platform::identity(&fs::metadata(&places.main_checkout).ok()?))
}

/// Brings the project's state to where it now belongs, and notes the project if it has any or is
/// about to.
pub fn settle(places: &Places, will_store: bool) -> anyhow::Result<()> {
    relocate::gather(places)?;
    let (file, state) = (file_of(places), places.state());
    let identity = identity_of(places);
    let record = Record {
        schema_version: "1.0".into(),
        project: path_text::encode(places.main_checkout.clone()),
        state: path_text::encode(state.clone()),
        identity: identity.clone().filter(|_| state == places.state_with_user()),
    };
    let known = read(&file).ok();
    if known.as_ref() == Some(&record) || (known.is_some() && identity.is_none()) {
        return Ok(());
    }
    if let Some(identity) = &identity {
        take_over_from_former_paths(places, identity)?;
    }
    if !will_store && !state.is_dir() {
        return Ok(());
    }
    // A file system can give a folder another identity, as when it is moved to another disk.
    let unmarked = places.git_folder().map(|git| git.join(MARK_FILE)).filter(|mark| !mark.exists());
    if let Some((mark, identity)) = unmarked.zip(record.identity.as_ref()) {
        let _ = disk::replace_private_unsynced(&mark, identity.as_bytes());
    }
    let text = serde_json::to_vec_pretty(&record)?;
    // Without a record, only `--all` misses the project.
    let _ = disk::create_private_folders(&folder(places))
        .and_then(|()| disk::replace_private_unsynced(&file, &text));
    Ok(())
}

/// The record goes last, so that a kill leaves this to be done again.
fn take_over_from_former_paths(places: &Places, identity: &str) -> anyhow::Result<()> {
    if places.state_home == StateHome::Undecided {
        return Ok(());
    }
    for (file, record) in records(places) {
        let Some(record) =
            record.ok().filter(|record| record.identity.as_deref() == Some(identity))
        else {
            continue;
        };
        let former = path_text::decode(&record.project);
        // If it is still there, this is a copy of it.
        let is_still_there = former.exists()
            && identity_of(&places.starting_in(&former)).as_deref() == Some(identity);
        let state = places.of_lost(&former).state();
        if former != places.main_checkout && !is_still_there {
            relocate::bring(&state, &places.state())?;
            if !state.exists() {
                fs::remove_file(file).or_else(|error| {
                    if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) }
                })?;
            }
        }
    }
    Ok(())
}

/// Those that have state, in the order of their paths; and what is wrong with the others.
pub fn all(places: &Places) -> (Vec<Project>, Vec<String>) {
    let (mut projects, mut faults) = (Vec::new(), Vec::new());
    for (file, record) in records(places) {
        let project = record.map(|record| Project {
            path: path_text::decode(&record.project),
            state: path_text::decode(&record.state),
        });
        match project.map(|project| (fs::read_dir(project.state.join("logs")), project)) {
            Ok((Ok(_), project)) => projects.push(project),
            Ok((Err(error), _)) if error.kind() == ErrorKind::NotFound => {}
            Ok((Err(error), Project { path, state })) => {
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

impl Project {
    /// For a command that works on each project in turn.
    pub fn places(&self, user: &Places) -> Places {
        if self.path.is_dir() {
            return places_of(&self.path, user);
        }
        // Looking for it would find the project around it, as for a submodule that was removed.
        Places { is_one_of_all: true, ..user.of_lost(&self.path) }
    }
}

/// The project in which a session started, whether or not its folder is still there.
pub fn places_of(start: &Path, user: &Places) -> Places {
    let found = user.starting_in(start);
    let places =
        if found.project.is_dir() { user.starting_in(&found.project) } else { user.of_lost(start) };
    Places { is_one_of_all: true, ..places }
}
