//! Git. The host's own code asks it about the real files, under `{home}` as the home folder, unless
//! a test states a checkout in [`Host::checkout`](super::Host::checkout).
#![allow(missing_docs)]

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use hookhost_base::platform::path_from_bytes;
use hookhost_base::{Deadline, Failure, disk, path_text};
use hookhost_repo::references;
use hookhost_repo::{Answers, Git, Repository, contents, query, status, unpushed, version};

pub use super::state::Pretended;
use super::state::{place, with_host};
pub use crate::bindings::hookhost::guest::repo::{
    Addition, Answer, Checkout, FileState, FileStatus, Reference,
};

const STATES: [(FileState, status::FileState); 7] = [
    (FileState::Clean, status::FileState::Clean),
    (FileState::Staged, status::FileState::Staged),
    (FileState::Changed, status::FileState::Changed),
    (FileState::Deleted, status::FileState::Deleted),
    (FileState::Unchecked, status::FileState::Unchecked),
    (FileState::Untracked, status::FileState::Untracked),
    (FileState::Ignored, status::FileState::Ignored),
];

fn pretended() -> Option<Pretended> {
    with_host(|host| host.checkout.clone())
}

fn absolute(path: &str) -> PathBuf {
    Path::new(&place("project")).join(path_text::decode(path))
}

fn repository(path: &str) -> Option<Repository> {
    Repository::around(&disk::real_path_or_given(&absolute(path)), "/nonexistent".as_ref())
}

fn ask<T>(folder: &str, question: impl FnOnce(Git) -> Result<T, Failure>) -> Result<T, String> {
    let root = &repository(folder).ok_or("the folder is in no repository")?.work_tree;
    let (deadline, answers) =
        (&Deadline::after(Duration::from_secs(60)), &Answers::at_home(place("home").into()));
    let folder = &disk::real_path_or_given(&absolute(folder));
    question(Git { root, folder, deadline, answers }).map_err(|failure| failure.message)
}

pub fn checkout_of(path: &str) -> Result<Option<Checkout>, String> {
    let root = place("project");
    Ok(match pretended() {
        Some(_) => absolute(path).starts_with(&root).then_some(Checkout { root, is_busy: false }),
        None => repository(path).map(|found| Checkout {
            is_busy: found.is_busy(),
            root: path_text::encode(found.work_tree),
        }),
    })
}

pub fn branch(folder: &str) -> Result<Option<String>, String> {
    pretended().map_or_else(|| ask(folder, references::branch), |checkout| Ok(checkout.branch))
}

/// In a checkout that a test states, a pathspec is taken as a plain path.
pub fn files(
    folder: &str,
    pathspecs: &[String],
    states: &[FileState],
) -> Result<Vec<FileStatus>, String> {
    if let Some(checkout) = pretended() {
        let is_wanted = |(path, state): &(String, FileState)| {
            let is_beneath = |spec| absolute(path).starts_with(absolute(folder).join(spec));
            states.contains(state) && (pathspecs.is_empty() || pathspecs.iter().any(is_beneath))
        };
        let status = |(path, state): (String, _)| FileStatus {
            is_folder: path.ends_with('/'),
            path: path_text::encode(absolute(path.trim_end_matches('/'))),
            state,
        };
        return Ok(checkout.files.into_iter().filter(is_wanted).map(status).collect());
    }
    let pathspecs: Vec<OsString> =
        pathspecs.iter().map(|spec| path_text::decode(spec).into()).collect();
    let wanted: Vec<_> =
        STATES.iter().filter(|(state, _)| states.contains(state)).map(|pair| pair.1).collect();
    let status = |status::FileStatus { path, state, is_folder }| {
        let (state, _) = *STATES.iter().find(|pair| pair.1 == state)?;
        Some(FileStatus { path: path_text::encode(path), state, is_folder })
    };
    Ok(ask(folder, |git| status::files(git, &pathspecs, &wanted))?
        .into_iter()
        .filter_map(status)
        .collect())
}

pub fn is_ignored(path: &str) -> Result<bool, String> {
    if pretended().is_some() {
        return Ok(files("", &[], &[FileState::Ignored])?
            .iter()
            .any(|ignored| absolute(path).starts_with(&ignored.path)));
    }
    let root = repository(path).ok_or("the path is in no repository")?.work_tree;
    ask(&path_text::encode(root), |git| {
        status::is_ignored(git, &disk::real_path_or_given(&absolute(path)))
    })
}

pub fn files_in(folder: &str, revision: &str) -> Result<Vec<String>, String> {
    let commit = resolve(folder, revision)?.ok_or("there is no such commit")?;
    Ok(ask(folder, |git| status::files_in(git, &commit))?
        .into_iter()
        .map(path_text::encode)
        .collect())
}

pub fn staged_files(folder: &str) -> Result<Vec<String>, String> {
    Ok(ask(folder, status::staged)?.into_iter().map(path_text::encode).collect())
}

pub fn text_in(path: &str, revision: &str) -> Result<Option<String>, String> {
    let root = repository(path).ok_or("the path is in no repository")?.work_tree;
    let file = disk::real_path_or_given(&absolute(path));
    ask(&path_text::encode(root), |git| contents::text_at(git, revision, &file))
}

pub fn unpushed(folder: &str, tips: &[String]) -> Result<Vec<Addition>, String> {
    let addition = |unpushed::Addition { commit, path, text }| Addition {
        commit,
        path: path_text::encode(path),
        text,
    };
    Ok(ask(folder, |git| unpushed::additions(git, tips))?.into_iter().map(addition).collect())
}

pub fn references(folder: &str) -> Result<Vec<Reference>, String> {
    let reference = |references::Reference { name, commit, .. }| Reference { name, commit };
    Ok(ask(folder, references::local)?.into_iter().map(reference).collect())
}

pub fn resolve(folder: &str, revision: &str) -> Result<Option<String>, String> {
    ask(folder, |git| references::resolve(git, revision))
}

pub fn commits_only_on(
    folder: &str,
    names: &[String],
    surviving: &[String],
) -> Result<u32, String> {
    ask(folder, |git| references::commits_only_on(git, names, surviving))
}

pub fn query(folder: &str, arguments: &[String]) -> Result<Answer, String> {
    let output = ask(folder, |git| query::run(git, arguments))?;
    let text = path_text::encode(path_from_bytes(&output.stdout));
    Ok(Answer { text, succeeded: output.status == Some(0) })
}

pub fn version(folder: &str) -> Result<(u32, u32), String> {
    ask(folder, version::supported).map(Into::into)
}
