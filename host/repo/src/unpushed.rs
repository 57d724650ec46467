//! The lines that a push would publish.

use std::path::{Path, PathBuf};

use hookhost_base::limits::{UNPUSHED_BYTES, UNPUSHED_COMMITS};
use hookhost_base::{Failure, platform};

use crate::git::Git;
use crate::references;

/// The lines that one commit adds to one file.
pub struct Addition {
    pub commit: String,
    pub path: PathBuf,
    /// Empty for a new binary file.
    pub text: String,
}

/// These options keep the config from running a program or changing the form of the output. With
/// `>` before each added line, no content can pass for a `+++` header. A file over 1 MiB counts as
/// binary, so that git does not unpack it.
#[rustfmt::skip]
const PLAIN_PATCHES: [&str; 17] = [
    "-c", "core.quotePath=false", "-c", "core.bigFileThreshold=1m",
    "log", "--format=commit %H", "--patch", "--unified=0", "--root",
    "--output-indicator-new=>", "--no-prefix", "--no-color", "--no-ext-diff", "--no-textconv",
    "--no-show-signature", "--ignore-submodules", "--no-merges",
];

/// What the commits add that `tips` reach and no remote has, newest first.
pub fn additions(git: Git, tips: &[String]) -> Result<Vec<Addition>, Failure> {
    let mut starts = Vec::new();
    for tip in tips {
        match tip.as_str() {
            "--branches" | "--tags" => starts.push(tip.clone()),
            revision => starts.extend(references::resolve(git, revision)?),
        }
    }
    if starts.is_empty() {
        return Ok(Vec::new());
    }
    let mut arguments = Vec::from(PLAIN_PATCHES.map(String::from));
    arguments.push(format!("--max-count={UNPUSHED_COMMITS}"));
    arguments.extend(starts.into_iter().chain(["--not", "--remotes", "--"].map(String::from)));
    Ok(parse(&Git { folder: git.root, ..git }.ask(&arguments)?.stdout, git.root))
}

/// Reads the output of `git log`, as [`additions`] runs it.
pub fn parse(log: &[u8], root: &Path) -> Vec<Addition> {
    let (mut additions, mut binaries, mut commit) = (Vec::new(), Vec::new(), String::new());
    for line in log.split_inclusive(|byte| *byte == b'\n') {
        let file = |name: &[u8]| Addition {
            commit: commit.clone(),
            path: root.join(platform::path_from_bytes(name)),
            text: String::new(),
        };
        if let Some(id) = line.strip_prefix(b"commit ") {
            commit = String::from_utf8_lossy(id.trim_ascii_end()).into();
        } else if let Some(name) = line.strip_prefix(b"+++ ") {
            additions.push(file(name.trim_ascii_end()));
        } else if let Some(rest) = line.strip_prefix(b"Binary files /dev/null and ") {
            binaries.extend(rest.strip_suffix(b" differ\n").map(file));
        } else if let Some((added, file)) = line.strip_prefix(b">").zip(additions.last_mut()) {
            file.text += &String::from_utf8_lossy(added);
        }
    }
    // One large file must not crowd the other files out.
    let mut room = UNPUSHED_BYTES;
    additions.retain(|Addition { text, .. }| {
        !text.is_empty() && room.checked_sub(text.len()).inspect(|left| room = *left).is_some()
    });
    additions.extend(binaries);
    additions
}
