//! Branches and stashes: finding, saving and restoring the commits that only they reach.

use std::sync::Arc;

use hookhost_base::Failure;
use hookhost_base::process::Output;
use serde::{Deserialize, Serialize};

use crate::git::Git;

const STASH: &str = "refs/stash";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reference {
    /// `refs/heads/main`, `stash@{0}` or `HEAD`.
    pub name: String,
    pub commit: String,
    /// A stash's description in `git stash list`.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub message: String,
}

impl Reference {
    pub fn is_stash(&self) -> bool {
        self.name.starts_with("stash@{")
    }
}

pub fn branch(git: Git) -> Result<Option<String>, Failure> {
    let name = git.look_up(&["symbolic-ref", "--quiet", "HEAD"])?;
    Ok(name.and_then(|name| name.strip_prefix("refs/heads/").map(Into::into)))
}

pub fn resolve(git: Git, revision: &str) -> Result<Option<String>, Failure> {
    // git would read `-` as an option, and `^` as an exclusion.
    if revision.starts_with(['-', '^']) {
        return Ok(None);
    }
    git.look_up(&["rev-parse", "--quiet", "--verify", &format!("{revision}^{{commit}}")])
}

/// The local branches, then the stashes, newest stash first.
pub fn local(git: Git) -> Result<Vec<Reference>, Failure> {
    let listing =
        git.ask(&["for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", STASH])?;
    let named = |(commit, name)| Reference { name, commit, message: String::new() };
    let mut references: Vec<Reference> = pairs(&listing).into_iter().map(named).collect();
    if references.pop_if(|last| last.name == STASH).is_some() {
        let stashes = git.ask(&["log", "--walk-reflogs", "--format=%H %gs", STASH, "--"])?;
        for (index, (commit, message)) in pairs(&stashes).into_iter().enumerate() {
            references.push(Reference { name: format!("stash@{{{index}}}"), commit, message });
        }
    }
    Ok(references)
}

/// The references with these names. A missing reference is an error.
pub fn named(git: Git, names: &[String]) -> Result<Vec<Reference>, Failure> {
    let local = local(git)?;
    let find = |name: &String| {
        if let Some(found) = local.iter().find(|reference| reference.name == *name) {
            return Ok(found.clone());
        }
        let is_full_name = name == "HEAD" || name.starts_with("refs/");
        let commit = resolve(git, name)?.filter(|_| is_full_name);
        let commit =
            commit.ok_or_else(|| Failure::unusable(format!("there is no reference {name}")))?;
        Ok(Reference { name: name.clone(), commit, message: String::new() })
    };
    names.iter().map(find).collect()
}

/// The commits that would become unreachable if some references were deleted.
pub struct RefDeletion {
    pub references: Vec<Reference>,
    /// Commits that stay reachable, in addition to those on the other references.
    surviving: Vec<String>,
}

impl RefDeletion {
    pub fn new(git: Git, names: &[String], surviving: &[String]) -> Result<Self, Failure> {
        let commit = |revision: &String| {
            resolve(git, revision)?
                .ok_or_else(|| Failure::unusable(format!("there is no commit {revision}")))
        };
        let surviving = surviving.iter().map(commit).collect::<Result<_, _>>()?;
        Ok(Self { references: named(git, names)?, surviving })
    }

    /// The tip commits of the references, except those listed in `surviving`.
    pub fn tips(&self) -> Vec<&str> {
        let commits = self.references.iter().map(|reference| &reference.commit);
        commits.filter(|commit| !self.surviving.contains(commit)).map(String::as_str).collect()
    }

    pub fn count_commits(&self, git: Git) -> Result<u32, Failure> {
        let count = self.list(git, "--count")?;
        String::from_utf8_lossy(&count.stdout).trim().parse().map_err(Failure::unusable)
    }

    /// A pack of the dropped commits with their trees and files. None if there are no such commits.
    pub fn pack(&self, git: Git) -> Result<Option<Arc<Output>>, Failure> {
        let objects = self.list(git, "--objects")?;
        if objects.stdout.is_empty() {
            return Ok(None);
        }
        let arguments = ["pack-objects", "--quiet", "--stdout", "--threads=1", "--window=0"];
        git.run(&arguments, &objects.stdout).map(Some)
    }

    fn list(&self, git: Git, form: &str) -> Result<Arc<Output>, Failure> {
        let mut arguments = vec!["rev-list".to_owned(), form.to_owned()];
        arguments.extend(self.references.iter().map(|reference| reference.commit.clone()));
        arguments.push("--not".into());
        for reference in &self.references {
            let name = if reference.is_stash() { STASH } else { &reference.name };
            arguments.push(format!("--exclude={name}"));
        }
        arguments.push("--glob=refs/*".into());
        arguments.extend(self.surviving.iter().cloned().chain(["--".into()]));
        git.ask(&arguments)
    }
}

/// Whether any reference reaches `commit`. False if git no longer has the commit.
pub fn is_reachable(git: Git, commit: &str) -> Result<bool, Failure> {
    if resolve(git, commit)?.is_none() {
        return Ok(false);
    }
    Ok(git.ask(&["rev-list", "--max-count=1", commit, "--not", "--all", "--"])?.stdout.is_empty())
}

pub fn unpack(git: Git, pack: &[u8]) -> Result<(), Failure> {
    git.run(&["unpack-objects", "-q"], pack).map(drop)
}

/// Makes a reference that does not exist, or pushes a stash.
pub fn create(git: Git, reference: &Reference) -> Result<(), Failure> {
    let Reference { name, commit, message } = reference;
    // A reference to a history with missing objects would break git commands.
    git.run(&["rev-list", "--objects", "--quiet", commit, "--not", "--all", "--"], &[])?;
    let message = if message.is_empty() { "hookhost undo" } else { message };
    let update: &[&str] = if reference.is_stash() { &[STASH, commit] } else { &[name, commit, ""] };
    git.run(&[&["update-ref", "--create-reflog", "-m", message], update].concat(), &[]).map(drop)
}

/// Each line, split at its first space.
fn pairs(listing: &Output) -> Vec<(String, String)> {
    let text = String::from_utf8_lossy(&listing.stdout);
    let pairs = text.lines().filter_map(|line| line.split_once(' '));
    pairs.map(|(first, rest)| (first.to_owned(), rest.to_owned())).collect()
}
