//! Finds the files in which this project and this user may keep secrets.
//!
//! A search of the whole checkout is too slow for every call. So it is made at each prompt, and its
//! result is kept in an index, which holds paths and no value.

use std::collections::{BTreeSet, VecDeque};

use hookhost_common::disposable;
use hookhost_sdk::files::{self, Entry, FileKind};
use hookhost_sdk::repo::{self, FileState};
use hookhost_sdk::{Result, host, place};
use serde::{Deserialize, Serialize};

use crate::file_names::{self, FileClass, class_of};
use crate::stores::{PROFILES, STORES, STORES_AT_HOME, places_on_a_mac};

/// How many folders one walk lists.
const MOST_FOLDERS: usize = 2_000;
/// How many files one search reads. Those with a secret's name come first.
const MOST_CANDIDATES: usize = 1_000;
/// How many words of a call, or lines of its output, are tried as paths.
const MOST_NAMED: usize = 256;
/// Tracked files are many, so only those that match one of these are looked at.
const TRACKED: [&str; 4] = ["*.env*", "*.dev.vars*", "*secret*", "*credentials*"];
/// In `~/.config/TOOL`, only a file with one of these in its name is looked at.
const TELLING: [&str; 8] = ["auth", "cred", "secret", "token", "key", "config", "settings", "env"];

#[derive(Default, PartialEq, Serialize, Deserialize)]
pub struct Index {
    /// The checkouts that have been searched. Worktrees share one index.
    pub checkouts: BTreeSet<String>,
    pub files: BTreeSet<String>,
}

impl Index {
    fn path(state: &str) -> String {
        format!("{state}/secret-files.json")
    }

    /// A missing or damaged index is empty, which makes the next reader search.
    pub fn read() -> Self {
        Self::read_in(&place("state"))
    }

    pub fn read_in(state: &str) -> Self {
        let text = files::read_text(&Self::path(state)).unwrap_or_default();
        serde_json::from_str(&text).unwrap_or_default()
    }

    pub fn write(&self) -> Result<()> {
        Ok(files::replace(&Self::path(&place("state")), &serde_json::to_vec(self)?)?)
    }
}

/// Whether the hook may read the places where secrets are kept.
pub fn may_be_read() -> bool {
    let refusal = files::stat(&place("project")).err();
    refusal.is_none_or(|error| error.kind != files::ErrorKind::Denied)
}

/// The class of a file that is worth reading for its values.
pub fn class_at(path: &str) -> Option<FileClass> {
    let within =
        path.strip_prefix(&place("project")).or_else(|| path.rsplit_once('/').map(|it| it.1));
    let is_made_up = |class| {
        matches!(class, FileClass::Config | FileClass::Bare)
            && within.is_some_and(file_names::is_sample)
    };
    class_of(path).filter(|&class| !is_made_up(class))
}

/// Every file beneath a folder, but for dependencies and caches. False if the tree is too large.
pub fn walk(root: &str, found: &mut Vec<String>) -> bool {
    let mut folders = VecDeque::from([root.trim_end_matches('/').to_owned()]);
    for _ in 0..MOST_FOLDERS {
        let Some(folder) = folders.pop_front() else { return true };
        for Entry { name, kind } in files::list_folder(&folder).unwrap_or_default() {
            let path = format!("{folder}/{name}");
            match kind {
                FileKind::Folder if is_passed_over(&name) => {}
                FileKind::Folder => folders.push_back(path),
                _ => found.push(path),
            }
        }
    }
    folders.is_empty()
}

fn is_passed_over(folder: &str) -> bool {
    folder == ".git" || disposable::is_always(folder)
}

/// The files right in a folder that are worth reading.
pub(crate) fn in_folder(folder: &str) -> impl Iterator<Item = String> {
    let entries = files::list_folder(folder).unwrap_or_default().into_iter();
    let paths = entries
        .filter(|it| it.kind != FileKind::Folder)
        .map(move |it| format!("{folder}/{}", it.name));
    paths.filter(|path| class_at(path).is_some())
}

/// `with_tracked` costs two more runs of git, for files that seldom change.
pub(crate) fn in_project(with_tracked: bool) -> Vec<String> {
    let (project, mut found) = (place("project"), Vec::new());
    match repo::files(&project, &[], &[FileState::Untracked, FileState::Ignored]) {
        Ok(listed) => {
            for file in listed {
                let within =
                    file.path.strip_prefix(&project).unwrap_or_default().trim_start_matches('/');
                match file.is_folder {
                    true if disposable::is_within_project(within)
                        || within.split('/').any(is_passed_over) => {}
                    true => drop(walk(&file.path, &mut found)),
                    false => found.push(file.path),
                }
            }
            let states = [FileState::Clean, FileState::Staged, FileState::Changed];
            let tracked =
                with_tracked.then(|| repo::files(&project, &TRACKED.map(Into::into), &states));
            found.extend(tracked.into_iter().flatten().flatten().map(|file| file.path));
        }
        Err(_) => drop(walk(&project, &mut found)),
    }
    let mut classed: Vec<_> =
        found.into_iter().filter_map(|path| Some((class_at(&path)?, path))).collect();
    classed.sort_by_key(|(class, path)| (*class == FileClass::Config, path.matches('/').count()));
    classed.into_iter().map(|(_, path)| path).take(MOST_CANDIDATES).collect()
}

/// The remotes' URLs are in git's config.
pub(crate) fn of_git() -> impl Iterator<Item = String> {
    host::variable("git").into_iter().map(|folder| folder + "/config")
}

pub(crate) fn in_home() -> Vec<String> {
    let home = place("home");
    let names =
        |folder: &str| files::list_folder(folder).unwrap_or_default().into_iter().map(|it| it.name);
    let top: BTreeSet<String> = names(&home).collect();
    let listed = [STORES, STORES_AT_HOME, PROFILES].concat();
    let on_a_mac =
        listed.iter().filter(|_| top.contains("Library")).flat_map(|path| places_on_a_mac(path));
    let listed = listed.iter().map(|&path| path.to_owned()).chain(on_a_mac);
    let present =
        listed.filter(|path| path.split('/').next().is_some_and(|first| top.contains(first)));
    let mut found: Vec<String> = present.map(|path| format!("{home}/{path}")).collect();
    found.extend(
        top.iter()
            .filter(|name| name.starts_with('.'))
            .map(|name| format!("{home}/{name}"))
            .filter(|path| class_of(path).is_some()),
    );
    let config = format!("{home}/.config");
    for tool in names(&config).take(MOST_NAMED) {
        let is_telling = |path: &String| {
            TELLING.iter().any(|word| path[config.len() + tool.len()..].contains(word))
        };
        found.extend(in_folder(&format!("{config}/{tool}")).filter(is_telling));
    }
    found
}

/// The files worth reading that these words could name, from any of `folders`.
pub fn named<'a>(words: impl Iterator<Item = &'a str>, folders: &[String]) -> Vec<String> {
    let mut last = "";
    let words = words.filter(|word| {
        word.len() < 1024 && word.contains('.') && std::mem::replace(&mut last, word) != *word
    });
    let telling = words.filter(|word| class_of(word).is_some());
    let mut words: Vec<&str> = telling.take(16 * MOST_NAMED).collect();
    words.sort_unstable();
    words.dedup();
    let paths_of = |word: &str| match word.strip_prefix('~').or(word.strip_prefix("$HOME")) {
        Some(rest) => vec![place("home") + rest],
        None if word.starts_with('/') => vec![word.to_owned()],
        None => folders
            .iter()
            .map(|folder| format!("{folder}/{}", word.trim_start_matches("./")))
            .collect(),
    };
    words
        .into_iter()
        .take(MOST_NAMED)
        .flat_map(paths_of)
        .filter(|path| class_at(path).is_some())
        .collect()
}
