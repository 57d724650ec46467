//! Keeping a personal file out of git, with no change that the team would see.

use std::io;
use std::path::Path;

use hookhost_base::disk;
use hookhost_base::limits::CONFIG_FILE_BYTES;

/// Adds a pattern to `info/exclude`, which applies to every worktree.
pub fn add(git_folder: &Path, pattern: &str) -> anyhow::Result<()> {
    let file = git_folder.join("info/exclude");
    let mut text = match disk::read(&file, CONFIG_FILE_BYTES) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
        read => read?,
    };
    if text.split(|&byte| byte == b'\n').any(|line| line.trim_ascii_end() == pattern.as_bytes()) {
        return Ok(());
    }
    if text.last().is_some_and(|&last| last != b'\n') {
        text.push(b'\n');
    }
    text.extend(format!("{pattern}\n").bytes());
    disk::save(&file, &text)
}
