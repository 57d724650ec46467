//! Git, as a test states it in [`Host::checkout`](super::Host::checkout). It knows no commits.
#![allow(missing_docs)]

use std::path::Path;

pub use crate::bindings::hookhost::guest::repo::{Checkout, FileState, FileStatus, Reference};
use crate::place;

/// A checkout at `{project}`.
#[derive(Clone, Default)]
pub struct Pretended {
    /// None for a detached HEAD.
    pub branch: Option<String>,
    /// Each path starts at the project, and that of a folder ends with a slash.
    pub files: Vec<(String, FileState)>,
}

fn unknown<T>() -> Result<T, String> {
    Err("the stand-in host asks git nothing".into())
}

fn pretended() -> Result<Pretended, String> {
    super::with_host(|host| host.checkout.clone()).map_or_else(unknown, Ok)
}

pub fn checkout_of(path: &str) -> Result<Option<Checkout>, String> {
    let (_, root) = (pretended()?, place("project"));
    let is_inside = Path::new(&root).join(path).starts_with(&root);
    Ok(is_inside.then_some(Checkout { root, is_busy: false }))
}

pub fn branch(_folder: &str) -> Result<Option<String>, String> {
    Ok(pretended()?.branch)
}

/// A pathspec is taken as a plain path.
pub fn files(
    folder: &str,
    pathspecs: &[String],
    states: &[FileState],
) -> Result<Vec<FileStatus>, String> {
    let project = place("project");
    let status = |(path, state): (String, FileState)| FileStatus {
        is_folder: path.ends_with('/'),
        path: format!("{project}/{}", path.trim_end_matches('/')),
        state,
    };
    let is_wanted = |file: &FileStatus| {
        let is_beneath =
            |spec| Path::new(&file.path).starts_with(Path::new(&project).join(folder).join(spec));
        states.contains(&file.state) && (pathspecs.is_empty() || pathspecs.iter().any(is_beneath))
    };
    Ok(pretended()?.files.into_iter().map(status).filter(is_wanted).collect())
}

pub fn is_ignored(path: &str) -> Result<bool, String> {
    let path = Path::new(&place("project")).join(path);
    Ok(files("", &[], &[FileState::Ignored])?.iter().any(|ignored| path.starts_with(&ignored.path)))
}

pub fn files_in(_folder: &str, _revision: &str) -> Result<Vec<String>, String> {
    unknown()
}

pub fn references(_folder: &str) -> Result<Vec<Reference>, String> {
    unknown()
}

pub fn resolve(_folder: &str, _revision: &str) -> Result<Option<String>, String> {
    unknown()
}

pub fn commits_only_on(
    _folder: &str,
    _names: &[String],
    _surviving: &[String],
) -> Result<u32, String> {
    unknown()
}
