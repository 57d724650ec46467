//! Reads and writes branches, tags, stashes and HEAD.

use std::collections::BTreeMap;
use std::path::PathBuf;

use hookhost_base::Failure;
use hookhost_base::platform::path_from_bytes;
use hookhost_base::process::Output;
use serde::{Deserialize, Serialize};

use crate::git::{Git, records};

pub const STASH: &str = "refs/stash";
/// The start of a value that names a branch, where others name a commit.
pub const SYMBOLIC: &str = "ref: ";
const REFLOG_MESSAGE: &str = "hookhost undo";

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
fn named(git: Git, names: &[String]) -> Result<Vec<Reference>, Failure> {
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

/// How many commits only the named references reach. Those of `surviving` do not count.
pub fn commits_only_on(git: Git, names: &[String], surviving: &[String]) -> Result<u32, Failure> {
    let references = named(git, names)?;
    let mut arguments = vec!["rev-list".to_owned(), "--count".into()];
    arguments.extend(references.iter().map(|reference| reference.commit.clone()));
    arguments.push("--not".into());
    for reference in &references {
        let name = if reference.is_stash() { STASH } else { &reference.name };
        arguments.push(format!("--exclude={name}"));
    }
    arguments.push("--glob=refs/*".into());
    for revision in surviving {
        let missing = || Failure::unusable(format!("there is no commit {revision}"));
        arguments.push(resolve(git, revision)?.ok_or_else(missing)?);
    }
    arguments.push("--".into());
    String::from_utf8_lossy(&git.ask(&arguments)?.stdout).trim().parse().map_err(Failure::unusable)
}

/// Whether any reference reaches `commit`. False if git no longer has the commit.
pub fn is_reachable(git: Git, commit: &str) -> Result<bool, Failure> {
    if resolve(git, commit)?.is_none() {
        return Ok(false);
    }
    Ok(git.ask(&["rev-list", "--max-count=1", commit, "--not", "--all", "--"])?.stdout.is_empty())
}

/// A reference's value: an object's id, or [`SYMBOLIC`] and a branch. That of [`STASH`] has a line
/// for each stash, newest first, with its commit and its message.
pub struct Value {
    pub text: String,
    /// Another worktree has the branch checked out.
    pub is_elsewhere: bool,
}

/// HEAD, the stashes, and all branches, tags and remote branches, by their full names.
pub fn all(git: Git) -> Result<BTreeMap<String, Value>, Failure> {
    let format = "--format=%(refname)%00%(objectname)%00%(HEAD)%00%(symref)%00%(worktreepath)%00";
    let listing =
        git.ask(&["for-each-ref", format, "refs/heads", "refs/tags", "refs/remotes", STASH])?;
    let (mut values, mut head) = (BTreeMap::new(), None);
    for line in String::from_utf8_lossy(&listing.stdout).split("\0\n") {
        let [name, id, mark, "", worktree] = line.split('\0').collect::<Vec<_>>()[..] else {
            continue;
        };
        head = head.or((mark == "*").then(|| format!("{SYMBOLIC}{name}")));
        let is_elsewhere = mark != "*" && !worktree.is_empty();
        values.insert(name.to_owned(), Value { text: id.into(), is_elsewhere });
    }
    if let Some(stashes) = values.get_mut(STASH) {
        let listing = git.ask(&["log", "--walk-reflogs", "--format=%H %gs", STASH, "--"])?;
        stashes.text = String::from_utf8_lossy(&listing.stdout).into_owned();
    }
    // `git reflog expire` can leave the reference with no list.
    values.retain(|_, value| !value.text.is_empty());
    let text = match head {
        Some(text) => text,
        None => match branch(git)? {
            Some(unborn) => format!("{SYMBOLIC}refs/heads/{unborn}"),
            None => resolve(git, "HEAD")?.ok_or_else(|| Failure::unusable("HEAD is damaged"))?,
        },
    };
    values.insert("HEAD".into(), Value { text, is_elsewhere: false });
    Ok(values)
}

/// The ids in a [`Value`]'s text.
pub fn ids_in(text: &str) -> impl Iterator<Item = &str> {
    text.lines()
        .filter(|line| !line.starts_with(SYMBOLIC))
        .filter_map(|line| line.split(' ').next())
}

/// Gives references new values, and deletes those with none.
pub fn set(git: Git, values: &BTreeMap<String, Option<String>>) -> Result<(), Failure> {
    let (mut deletions, mut updates) = (String::new(), String::new());
    for (name, value) in values.iter().filter(|(name, _)| *name != "HEAD" && *name != STASH) {
        match value {
            Some(id) => updates += &format!("update {name} {id}\n"),
            None => deletions += &format!("delete {name}\n"),
        }
    }
    // One transaction cannot replace the branch `a` with `a/b`.
    for commands in [deletions, updates].iter().filter(|commands| !commands.is_empty()) {
        git.run(
            &["update-ref", "-m", REFLOG_MESSAGE, "--no-deref", "--stdin"],
            commands.as_bytes(),
        )?;
    }
    if let Some(Some(head)) = values.get("HEAD") {
        match head.strip_prefix(SYMBOLIC) {
            Some(branch) => {
                git.run(&["symbolic-ref", "-m", REFLOG_MESSAGE, "HEAD", branch], &[])?
            }
            None => {
                git.run(&["update-ref", "-m", REFLOG_MESSAGE, "--no-deref", "HEAD", head], &[])?
            }
        };
    }
    let Some(stashes) = values.get(STASH) else { return Ok(()) };
    git.run(&["update-ref", "-d", STASH], &[])?;
    for line in stashes.iter().flat_map(|text| text.lines().rev()) {
        let (commit, message) = line.split_once(' ').unwrap_or((line, ""));
        let message = if message.is_empty() { REFLOG_MESSAGE } else { message };
        git.run(&["update-ref", "--create-reflog", "-m", message, STASH, commit], &[])?;
    }
    Ok(())
}

/// Each file that a stash changes, with its blob there. That of a deleted file is all zeros.
pub fn stashed_files(git: Git, stash: &str) -> Result<Vec<(PathBuf, String)>, Failure> {
    let diff = ["diff-tree", "-r", "-z", "--no-renames", "--no-commit-id", "--root"];
    let tracked = git.ask(&[&diff[..], &[&format!("{stash}^"), stash]].concat())?;
    // The third parent has the untracked files, if there are any.
    let untracked = git.ask(&[&diff[..], &[&format!("{stash}^3")]].concat()).ok();
    let fields: Vec<&[u8]> =
        [&tracked].into_iter().chain(&untracked).flat_map(|it| records(it)).collect();
    let file = |pair: &[&[u8]]| {
        let blob = String::from_utf8_lossy(pair[0]).split(' ').nth(3)?.to_owned();
        Some((git.root.join(path_from_bytes(pair[1])), blob))
    };
    Ok(fields.chunks_exact(2).filter_map(file).collect())
}

/// Whether a remote branch was last moved by a push from here.
pub fn was_pushed(git: Git, name: &str) -> Result<bool, Failure> {
    let last = git.ask(&["log", "--walk-reflogs", "--max-count=1", "--format=%gs", name, "--"])?;
    Ok(last.stdout.starts_with(b"update by push"))
}

/// Each line, split at its first space.
fn pairs(listing: &Output) -> Vec<(String, String)> {
    let text = String::from_utf8_lossy(&listing.stdout);
    let pairs = text.lines().filter_map(|line| line.split_once(' '));
    pairs.map(|(first, rest)| (first.to_owned(), rest.to_owned())).collect()
}

/// The commits that `git commit` has made in this worktree, as far as git's log of HEAD goes back.
pub fn committed_here(git: Git) -> Result<Vec<String>, Failure> {
    let log = git.ask(&["log", "--walk-reflogs", "--format=%H %gs", "HEAD", "--"])?;
    let log = String::from_utf8_lossy(&log.stdout);
    let entries = log.lines().filter_map(|line| line.split_once(' '));
    Ok(entries.filter(|(_, deed)| deed.starts_with("commit")).map(|(id, _)| id.into()).collect())
}
