//! Copies objects out of a repository, and back in.

use std::fs::File;
use std::process::Stdio;

use hookhost_base::Failure;

use crate::git::Git;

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

/// The input with which `rev-list` lists what `tips` reach and none of `known` does.
fn range(tips: &[&str], known: &[&str]) -> Vec<u8> {
    [lines(tips), lines(known.iter().map(|tip| format!("^{tip}")))].concat()
}

fn lines(items: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<u8> {
    items.into_iter().flat_map(|item| format!("{}\n", item.as_ref()).into_bytes()).collect()
}
