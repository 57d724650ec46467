//! Copies objects out of a repository, and back in.

use std::fs::File;
use std::path::PathBuf;
use std::process::Stdio;

use hookhost_base::Failure;
use hookhost_base::platform::path_from_bytes;

use crate::git::{Git, records};

/// Writes a pack of `blobs`, and of all that `tips` reach and neither a remote branch nor one of
/// `known` does. Returns false if there is nothing to pack.
pub fn pack_unpushed(
    git: Git,
    tips: &[&str],
    known: &[&str],
    blobs: &[String],
    pack: File,
) -> Result<bool, Failure> {
    let mut objects = lines(blobs);
    if !tips.is_empty() {
        #[rustfmt::skip]
        let arguments = [
            "rev-list", "--objects", "--ignore-missing", "--missing=allow-any", "--stdin", "--not", "--remotes",
        ];
        objects.extend(&git.feed(&arguments, &range(tips, known), Stdio::piped())?.stdout);
    }
    if objects.is_empty() {
        return Ok(false);
    }
    let arguments = ["pack-objects", "--quiet", "--stdout", "--window=0", "--compression=1"];
    git.feed(&arguments, &objects, pack).map(|_| true)
}

pub fn add_pack(git: Git, pack: &[u8]) -> Result<(), Failure> {
    git.run(&["index-pack", "--stdin"], pack).map(drop)
}

/// Writes the blobs as `git cat-file --batch` prints them.
pub fn copy_blobs(git: Git, ids: &[String], output: File) -> Result<(), Failure> {
    git.feed(&["cat-file", "--batch"], &lines(ids), output).map(drop)
}

/// The id of each object, such as `HEAD:README.md`, if git has it. No name holds a line break.
pub fn look_up(git: Git, names: &[String]) -> Result<Vec<Option<String>>, Failure> {
    let arguments = ["cat-file", "--batch-check=%(objectname)"];
    let listing = git.feed(&arguments, &lines(names), Stdio::piped())?;
    let text = String::from_utf8_lossy(&listing.stdout);
    Ok(text.lines().map(|line| (!line.contains(' ')).then(|| line.into())).collect())
}

/// Whether git has all that these commits reach. A reference to less would break its commands.
pub fn are_whole(git: Git, tips: &[&str]) -> bool {
    let arguments = [
        "rev-list",
        "--objects",
        "--quiet",
        "--missing=allow-promisor",
        "--stdin",
        "--not",
        "--all",
    ];
    git.feed(&arguments, &lines(tips), Stdio::piped()).is_ok()
}

/// Whether `tip` reaches a commit that none of `known` does.
pub fn has_new_commits(git: Git, tip: &str, known: &[&str]) -> Result<bool, Failure> {
    let arguments = ["rev-list", "--max-count=1", "--ignore-missing", "--stdin"];
    Ok(!git.feed(&arguments, &range(&[tip], known), Stdio::piped())?.stdout.is_empty())
}

pub struct Commit {
    pub id: String,
    /// The first parent, if there is one.
    pub parent: String,
    /// The files that it changes. A merge lists none.
    pub files: Vec<PathBuf>,
}

/// At most `most` of the commits that `tip` reaches and none of `known` does.
pub fn new_commits(
    git: Git,
    tip: &str,
    known: &[&str],
    most: usize,
) -> Result<Vec<Commit>, Failure> {
    #[rustfmt::skip]
    let arguments = [
        "log", "-z", "--format=/%H %P", "--name-only", "--no-renames", "--root", "--ignore-missing",
        &format!("--max-count={most}"), "--stdin",
    ];
    let listing = git.feed(&arguments, &range(&[tip], known), Stdio::piped())?;
    let mut commits = Vec::<Commit>::new();
    for record in records(&listing).map(|record| record.strip_prefix(b"\n").unwrap_or(record)) {
        // No file's name starts with a slash.
        if let Some(ids) = record.strip_prefix(b"/").map(String::from_utf8_lossy) {
            let mut ids = ids.split(' ').map(String::from);
            let (id, parent) = (ids.next().unwrap_or_default(), ids.next().unwrap_or_default());
            commits.push(Commit { id, parent, files: Vec::new() });
        } else if let Some(commit) = commits.last_mut() {
            commit.files.push(git.root.join(path_from_bytes(record)));
        }
    }
    Ok(commits)
}

pub struct Summary {
    pub id: String,
    /// When it was committed, in seconds since 1970.
    pub time: i64,
    pub subject: String,
}

/// At most `most` of the newest commits that `tips` reach and none of `known` does, oldest first.
pub fn summaries(
    git: Git,
    tips: &[&str],
    known: &[&str],
    most: usize,
) -> Result<Vec<Summary>, Failure> {
    #[rustfmt::skip]
    let arguments = [
        "log", "-z", "--format=%H %ct %s", "--topo-order", "--reverse", "--ignore-missing",
        &format!("--max-count={most}"), "--stdin",
    ];
    let listing = git.feed(&arguments, &range(tips, known), Stdio::piped())?;
    let summary = |record: &[u8]| {
        let record = String::from_utf8_lossy(record);
        let (id, rest) = record.split_once(' ')?;
        let (time, subject) = rest.split_once(' ')?;
        Some(Summary { id: id.into(), time: time.parse().ok()?, subject: subject.into() })
    };
    Ok(records(&listing).filter_map(summary).collect())
}

/// The commits that these reach, and no reference or worktree does.
pub fn unreachable(git: Git, tips: &[&str]) -> Result<Vec<String>, Failure> {
    if tips.is_empty() {
        return Ok(Vec::new());
    }
    let listing =
        git.feed(&["rev-list", "--stdin", "--not", "--all"], &lines(tips), Stdio::piped())?;
    Ok(String::from_utf8_lossy(&listing.stdout).lines().map(Into::into).collect())
}

/// The input with which `rev-list` lists what `tips` reach and none of `known` does.
fn range(tips: &[&str], known: &[&str]) -> Vec<u8> {
    [lines(tips), lines(known.iter().map(|tip| format!("^{tip}")))].concat()
}

fn lines(items: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<u8> {
    items.into_iter().flat_map(|item| format!("{}\n", item.as_ref()).into_bytes()).collect()
}
